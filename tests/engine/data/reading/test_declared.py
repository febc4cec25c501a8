"""What SPSS, Stata and SAS files declare, and small files that would unpack to huge ones."""

import struct
from types import SimpleNamespace

import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter
from pyarrow import parquet

from engine.data.core.options import ReadOptions
from engine.data.core.table import Kind
from engine.data.reading.formats import statistics
from engine.data.reading.matching import read_like
from engine.data.reading.read import read_table
from engine.errors import UserError
from tests.reading_helpers import cells, read, scored


def sav(folder, columns, name="t.sav", **declared):
    pyreadstat.write_sav(pd.DataFrame(columns), folder / name, **declared)
    return folder / name


def test_a_code_and_its_label_are_one_value_across_formats(tmp_path):
    labels = {
        "sex": {1: "Male", 2: "Female", 9: "Refused"},
        "trust": {0: "None at all", 10: "Full"},
    }
    declared = {"variable_value_labels": labels, "missing_ranges": {"sex": [9]}}
    path = sav(tmp_path, {"sex": [1, 2, 9, 1, 2], "trust": [0, 3, 5, 7, 10]}, **declared)
    table = read_table(path)
    new = scored(tmp_path, table, "sex,trust\n2.0,Full\nMale,4\nRefused,None at all\n")
    assert [cells(column) for column in new.columns] == [["Female", "Male", ""], ["10", "4", "0"]]
    assert "unseen" not in " ".join(new.notes) and table["trust"].spec.text.is_plain
    codes = read(tmp_path, "sex,trust\n1,0\n2,10\n", kinds={"sex": Kind.NOMINAL})
    ends = sav(tmp_path, {"sex": [2, 9], "trust": [10, 0]}, "new.sav", **declared)
    new = read_like(ends, codes.specs, [0, 1]).table
    assert [cells(column) for column in new.columns] == [["2", ""], ["10", "0"]]


def test_missing_ranges_hold_for_codes_that_training_never_had(tmp_path):
    ranges = {"pay": [{"lo": float("-inf"), "hi": -1}]}
    path = sav(tmp_path, {"pay": [10.5, -1, 30]}, missing_ranges=ranges)
    table = read_table(path)
    assert cells(scored(tmp_path, table, "pay\n-8\n0\n")["pay"]) == ["", "0"]
    assert read_like(path, table.specs, [0]).raw["pay"].to_pylist() == [10.5, -1, 30]


def test_measures_and_variable_labels(tmp_path):
    columns = {"region": [3, 1, 2], "pay": [1.5, 2.5, 9], "rating": [1, 3, 5]}
    path = sav(
        tmp_path,
        columns,
        column_labels={"region": "Where do you live?"},
        variable_measure={"region": "nominal", "pay": "nominal", "rating": "scale"},
        variable_value_labels={"rating": {1: "worst", 5: "best"}},
    )
    table = read_table(path)
    assert [spec.kind for spec in table.specs] == ["nominal", "continuous", "continuous"]
    assert [spec.label for spec in table.specs] == ["Where do you live?", "", ""]


def test_the_weight_variable(tmp_path):
    columns = {"x": [1, 2], "text": ["twenty letters long.", "b"], "n": [5, 7], "z": [1, 2]}
    path = sav(tmp_path, columns, column_labels={"x": "A label"})
    data = bytearray(path.read_bytes())
    struct.pack_into("<i", data, 76, 5)
    path.write_bytes(data)
    assert [spec.declared_role for spec in read_table(path).specs] == ["", "", "weight", ""]


@pytest.mark.parametrize(
    ("suffix", "display", "number", "text"),
    [
        (".dta", "%tdNN/DD/CCYY", 21_915, "2020-01-01"),
        (".dta", "%dM_d,_CY", -1, "1959-12-31"),
        (".dta", "%tm", 722, "2020-03-01"),
        (".dta", "%tq", 241, "2020-04-01"),
        (".dta", "%tw", 3_121, "2020-01-08"),
        (".dta", "%tcCCYY-NN-DD_HH:MM", 90_000_000, "1960-01-02 01:00:00"),
        (".dta", "%tcHH:MM", 3_600_000, "01:00:00"),
        (".xpt", "MONYY7.", 21_915, "2020-01-01"),
        (".xpt", "WORDDATE18.", 21_915, "2020-01-01"),
        (".xpt", "DATEAMPM22.", 90_000, "1960-01-02 01:00:00"),
        (".xpt", "TIME8.", 90_000, "25:00:00"),
        (".xpt", "DOLLAR8.", 21_915, "21915"),
        (".sav", "MOYR8", 141_428 * 86_400, "1970-01-01"),
        (".sav", "DTIME11", 180_000, "50:00:00"),
    ],
)
def test_dates_under_any_display_format(tmp_path, suffix, display, number, text):
    write = {
        ".dta": pyreadstat.write_dta,
        ".xpt": pyreadstat.write_xport,
        ".sav": pyreadstat.write_sav,
    }
    path = tmp_path / f"t{suffix}"
    write[suffix](pd.DataFrame({"x": [float(number), None]}), path, variable_format={"x": display})
    assert cells(read_table(path)["x"]) == [text, ""]


def test_bare_numbers_that_are_made_dates_count_from_1960(tmp_path):
    pyreadstat.write_dta(pd.DataFrame({"x": [21_915.0, -366]}), tmp_path / "t.dta")
    table = read_table(tmp_path / "t.dta", ReadOptions(kinds={"x": Kind.DATE}))
    assert cells(table["x"]) == ["2020-01-01", "1958-12-31"]
    assert cells(read_like(tmp_path / "t.dta", table.specs, [0]).table["x"]) == cells(table["x"])


def test_a_sas_format_with_a_width_keeps_its_labels(tmp_path, monkeypatch):
    """No free library writes a catalogue, so one is stood in for."""
    (tmp_path / "formats.sas7bcat").touch()
    catalogue = SimpleNamespace(value_labels={"$A": {"1": "Male"}, "YN": {1.0: "Yes"}})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: (None, catalogue))
    meta = SimpleNamespace(variable_to_label={"sex": "$A6", "ok": "yn3.", "pay": "BEST12"})
    labels = statistics._catalogue_labels(tmp_path / "t.sas7bdat", meta)
    assert labels == {"sex": {"1": "Male"}, "ok": {1.0: "Yes"}, "pay": {}}


def sheet_with(path, stray, text="a", rows=3):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        for row in range(1, rows + 1):
            sheet.write_row(row, 0, [row, text])
        sheet.write(*stray, "stray")
    return path


def test_a_stray_cell_is_skipped_or_refused_at_once(tmp_path):
    table = read_table(sheet_with(tmp_path / "near.xlsx", (99_999, 3)))
    assert table.row_count == 3 and "“stray”" in " ".join(table.notes)
    with pytest.raises(UserError, match="reaches row 1,000,000 and column 90"):
        read_table(sheet_with(tmp_path / "far.xlsx", (999_999, 89)))
    with pytest.raises(UserError, match="repeats long texts"):
        read_table(sheet_with(tmp_path / "long.xlsx", (0, 2), "a" * 30_000, 10_000))


def test_a_long_repeated_text_is_held_once(tmp_path):
    texts = pa.DictionaryArray.from_arrays(pa.array([0, 1] * 5_000), ["a" * 500_000, "b"])
    parquet.write_table(pa.table({"x": texts}), tmp_path / "t.parquet", store_schema=False)
    table = read_table(tmp_path / "t.parquet")
    assert table["x"].values.tolist() == [0, 1] * 5_000
    assert read_like(tmp_path / "t.parquet", table.specs, [0]).raw.nbytes < 10**7
