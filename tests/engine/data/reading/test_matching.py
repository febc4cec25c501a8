"""Files to be scored, and typed records."""

import pyarrow as pa
import pyarrow.parquet
import pytest

from engine.data.core.options import AmbiguousFile
from engine.data.core.table import Kind
from engine.data.reading.conversion import with_kind, with_missing_codes
from engine.data.reading.matching import read_like, record_table
from engine.data.reading.read import read_table
from engine.errors import UserError
from tests.reading_helpers import cells, contents, read, written

TRAINING = (
    "code;price;day;answer;y\n"
    "01;1.200,5;25/01/2024;yes;0\n1;-200;03/02/2024;Yes;1\n10;3;04/02/2024;yes;1\n1;4;;no;0\n"
)


@pytest.fixture
def trained(tmp_path):
    table = with_missing_codes(read(tmp_path, TRAINING), "price", ["-200"])
    return with_kind(table, "y", Kind.NOMINAL)


def scored(folder, table, text, needed=()):
    return read_like(written(folder, text, "new.csv"), table.specs, needed)


def test_the_training_file_matches_itself(tmp_path, trained):
    matched = scored(tmp_path, trained, TRAINING)
    assert matched.table.specs == trained.specs
    assert contents(matched.table) == contents(trained)
    assert (matched.unseen, matched.absent) == ({}, ())


def test_training_kinds_and_formats_settle_what_is_ambiguous(tmp_path, trained):
    text = "extra;Day;price;code\n a ;03/04/2025;1.234;1\nb;01/02/2025;-200;10\n"
    matched = scored(tmp_path, trained, text, needed=[0, 1, 2])
    assert [cells(column) for column in matched.table.columns] == [
        ["1", "10"], ["1234", ""], ["2025-04-03", "2025-02-01"], ["", ""], ["", ""],
    ]  # fmt: skip
    assert matched.absent == ("answer", "y")
    assert matched.missing == {"price": 1}
    assert matched.raw.to_pylist()[0] == {
        "extra": " a ", "Day": "03/04/2025", "price": "1.234", "code": "1",
    }  # fmt: skip


def test_a_file_that_proves_another_format_is_believed(tmp_path, trained):
    table = scored(tmp_path, trained, "price,day\n1.234,03/04/2025\n2.5,12/31/2025\n").table
    assert cells(table["price"]) == ["1.234", "2.5"]
    assert cells(table["day"])[0] == "2025-03-04"


def test_unseen_levels_are_counted_apart_from_missing_ones(tmp_path, trained):
    matched = scored(tmp_path, trained, "answer,y\nYES,1.0\nmaybe,0\n,1\n no ,2\n", needed=[3])
    assert cells(matched.table["answer"]) == ["yes", "", "", "no"]
    assert cells(matched.table["y"]) == ["1", "0", "1", ""]
    assert (matched.unseen, matched.missing) == ({"answer": 1, "y": 1}, {"answer": 1})
    assert "“maybe” in row 2" in matched.notes[0] and "row 3" in matched.notes[1]


def test_codes_match_only_as_written(tmp_path, trained):
    assert cells(scored(tmp_path, trained, "code\n001\n01\n1.0\n").table["code"]) == ["", "01", ""]


def test_empty_rows_between_others_are_scored(tmp_path, trained):
    assert scored(tmp_path, trained, "price\n1\n\n2\n").table.row_count == 3
    assert scored(tmp_path, trained, "price,y\n1,0\n,\n2,1\n").raw.num_rows == 3


def test_a_sparse_first_or_last_row_is_scored(tmp_path, trained):
    text = "answer,price,day\nnot sure,,\nyes,1,2024-01-01\nno,2,2024-01-02\nI do not know,,\n"
    assert scored(tmp_path, trained, text).table.row_count == 4


def test_column_names_are_found_by_the_model(tmp_path):
    table = read(tmp_path, "name,2023,2024\na,1,2\nb,3,4\n")
    assert cells(scored(tmp_path, table, "2024\n2001\n2002\n", [2]).table["2024"]) == [
        "2001", "2002",
    ]  # fmt: skip


def test_refusals(tmp_path, trained):
    with pytest.raises(UserError, match="needs “price”"):
        scored(tmp_path, trained, "code\n1\n", needed=[0, 1])
    with pytest.raises(UserError, match="should hold numbers"):
        scored(tmp_path, trained, "price\nhigh\nlow\n", needed=[1])
    with pytest.raises(AmbiguousFile, match="--dates"):
        scored(tmp_path, read(tmp_path, "day\n2024-01-01\n"), "day\n03/04/2025\n", needed=[0])


def test_typed_files_keep_their_types(tmp_path, trained):
    given = pa.table({"y": [1.0, None], "price": [2.5, -200.0], "answer": ["no", None]})
    pyarrow.parquet.write_table(given, tmp_path / "new.parquet")
    matched = read_like(tmp_path / "new.parquet", trained.specs, [1])
    assert matched.raw.equals(given)
    assert (cells(matched.table["y"]), cells(matched.table["price"])) == (["1", ""], ["2.5", ""])


def test_converted_columns_are_converted_again(tmp_path):
    text = "day;year;size\n25/01/2024;2020;1,5\n03/02/2024;2021;2\n"
    table = read(tmp_path, text)
    for name, kind in (("day", Kind.NOMINAL), ("year", Kind.DATE), ("size", Kind.ORDINAL)):
        table = with_kind(table, name, kind)
    assert contents(scored(tmp_path, table, text, [0, 1, 2]).table) == contents(table)


def test_hard_cases(data):
    for case, name, expected in (
        ("day-first-dates", "delivered", ["2024-01-09", "2024-10-01", "2024-02-10", "2024-09-03"]),
        ("leading-zero-codes", "bin_code", ["1", "10", "1"]),
        ("na-none-are-levels", "region", ["NA", "EU", "SA", "AF"]),
    ):
        specs = read_table(data / "cases" / case / "train.csv").specs
        assert cells(read_like(data / "cases" / case / "score.csv", specs, [0]).table[name]) == (
            expected
        )


def test_a_typed_record(trained):
    record = {"price": " 2,5 ", "day": "03/04/2025", "answer": "NO", "code": ""}
    row = record_table(trained.specs, record)
    assert [cells(column) for column in row.columns] == [
        [""],
        ["2.5"],
        ["2025-04-03"],
        ["no"],
        [""],
    ]
    assert cells(record_table(trained.specs, {"price": "1.234"})["price"]) == ["1.234"]
    with pytest.raises(UserError, match="needs a number"):
        record_table(trained.specs, {"price": "cheap"})
