import csv
import json
from datetime import date

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.exported import write_csv
from tests.tables import CASES, FULL_FLAGS, real_frame

WITH_PREDICTIONS = [
    path.parent
    for path in sorted(CASES.glob("*/case.json"))
    if b"expect_predictions" in path.read_bytes()
]


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def project(cli, tmp_path):
    """Red is high at any size; blue is low up to a size of 2 and high above."""
    cells = {
        "colour": ["red", "red", "red", "blue", "blue", "blue", "blue"] * 2,
        "size": [1, 2, 1, 1, 2, 2, 3] * 2,
        "y": ["=high", "=high", "=high", "low", "low", "low", "=high"] * 2,
    }
    path = tmp_path / "p.treewright"
    made = cli(
        "fit", write_csv(tmp_path / "t.csv", cells), "--target", "y", "-o", path, *FULL_FLAGS
    )
    assert made.status == 0
    return path


@pytest.mark.parametrize("case", WITH_PREDICTIONS, ids=lambda case: case.name)
def test_the_hard_cases(cli, case, tmp_path):
    expected = json.loads((case / "case.json").read_bytes())
    project, out = tmp_path / "p.treewright", tmp_path / "out.parquet"
    cli("fit", case / "train.csv", "--target", expected["target"], "-o", project, *FULL_FLAGS)
    assert cli("predict", project, min(case.glob("*.csv")), "-o", out).status == 0
    predicted = parquet.read_table(out)["predicted"].to_pylist()
    pairs = zip(predicted, expected["expect_predictions"], strict=True)
    assert [(got, wanted) for got, wanted in pairs if wanted not in (got, None)] == []


def test_every_row_and_column_comes_back_and_gaps_are_counted(cli, project, tmp_path):
    cells = {
        "id": ["007", "008", "009", "010"],
        "size": ["1.50", "", "-3", "3"],
        "note": [' a, "b"\nc', "", "é", "NA"],
        "colour": ["blue", "red", "green", "BLUE"],
    }
    out = tmp_path / "out.csv"
    result = cli("predict", project, write_csv(tmp_path / "new.csv", cells), "-o", out, "--json")
    rows = rows_of(out)
    assert list(rows[0]) == [*cells, "predicted", "p(=high)", "p(low)", "leaf"]
    assert {name: [row[name] for row in rows] for name in cells} == cells
    assert [rows[at]["predicted"] for at in (0, 1, 3)] == ["low", "'=high", "'=high"]
    assert (rows[0]["p(=high)"], rows[0]["p(low)"]) == ("0", "1")
    assert result.json["rows"] == 4
    assert (result.json["unseen"], result.json["missing"]) == ({"colour": 1}, {"size": 1})
    assert "green" in result.err


def test_a_workbook_has_numbers_as_numbers_and_codes_as_text(cli, project, tmp_path):
    cells = {"id": ["007"], "size": ["-1.5"], "count": ["12"], "version": ["1.10"]}
    source = write_csv(tmp_path / "new.csv", cells | {"colour": ["red"], "note": ["=A1"]})
    cli("predict", project, source, "-o", tmp_path / "out.xlsx")
    row = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [cell.value for cell in row[:7]] == ["007", -1.5, 12, "1.10", "red", "=A1", "=high"]
    assert "f" not in {cell.data_type for cell in row}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_typed_columns_pass_through(cli, project, tmp_path, suffix):
    table = pa.table(
        {
            "size": pa.array([1, None], pa.int16()),
            "colour": pa.array(["red", "blue"]).dictionary_encode(),
            "day": [date(2024, 2, 29), None],
            "paid": [True, False],
        }
    )
    parquet.write_table(table, tmp_path / "new.parquet")
    out = tmp_path / f"out{suffix}"
    assert cli("predict", project, tmp_path / "new.parquet", "-o", out).status == 0
    if suffix == ".parquet":
        assert parquet.read_table(out).select(table.column_names).to_pydict() == table.to_pydict()
    elif suffix == ".csv":
        assert list(rows_of(out)[0].values())[:4] == ["1", "red", "2024-02-29", "true"]
    else:
        size, colour, day, paid, *_ = list(openpyxl.load_workbook(out).active.values)[1]
        assert (size, colour, day.date(), paid) == (1, "red", date(2024, 2, 29), True)


def test_an_input_column_keeps_its_name(cli, project, tmp_path):
    cells = {"colour": ["blue"], "size": [1], "predicted": ["mine"], "leaf": ["oak"]}
    result = cli("predict", project, write_csv(tmp_path / "n.csv", cells), "-o", tmp_path / "o.csv")
    (row,) = rows_of(tmp_path / "o.csv")
    assert (row["predicted"], row["leaf"], row["predicted (2)"]) == ("mine", "oak", "low")
    assert "predicted (2)" in result.err


@pytest.mark.parametrize(
    ("source", "output", "more", "cause"),
    [
        ("sizes.csv", "old.csv", (), "colour"),
        ("absent.csv", "old.csv", (), "absent.csv"),
        ("t.csv", "t.csv", (), "t.csv is the"),
        ("t.csv", "out.json", (), ".parquet"),
        ("t.csv", "nowhere/out.csv", (), "Cannot write"),
        ("t.csv", "old.csv", ("--model", "Oak"), "Oak"),
    ],
)
def test_bad_input_gets_one_line_and_harms_nothing(cli, project, source, output, more, cause):
    folder = project.parent
    write_csv(folder / "sizes.csv", {"size": [1, 2], "other": [3, 4]})
    (folder / "old.csv").write_text("old")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = cli("predict", project, folder / source, "-o", folder / output, *more)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert cause in result.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("flags", "added"),
    [
        (("--target", "age"), ["predicted", "leaf"]),
        (("--target", "sex", "--model", "forest", "--trees", 5), ["predicted", "p(1)", "p(2)"]),
        (
            ("--target", "time", "--model", "cox", "--event", "status"),
            ["predicted", "relative hazard", "median survival"],
        ),
    ],
)
def test_each_kind_of_model_adds_its_own_columns(cli, tmp_path, flags, added):
    frame, source = real_frame("survival", "cancer"), tmp_path / "t.csv"
    frame.to_csv(source, index=False)
    assert cli("fit", source, "-o", tmp_path / "p.treewright", *flags).status == 0
    cli("predict", tmp_path / "p.treewright", source, "-o", tmp_path / "out.csv")
    rows = rows_of(tmp_path / "out.csv")
    assert list(rows[0]) == [*frame, *added]
    assert len(rows) == len(frame) and all(row["predicted"] for row in rows)
