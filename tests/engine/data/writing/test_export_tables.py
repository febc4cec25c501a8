import csv
from datetime import date, datetime

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet
from python_calamine import CalamineWorkbook

from engine.data.writing.plain_text import guarded
from engine.data.writing.tables import write_table
from engine.errors import Cancelled, UserError
from engine.progress import Progress

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", " =A1", "\t=A1", "-1\n=2", "-cmd|' /C calc'!A0"]
PLAIN = ["-5", "-0.25", "-1.200,75 €", "+3", "-1e-9", "-", "a=b", 'x<y & "z"\\\nw', "é日本"]


def first_sheet(path):
    return CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_csv_guards_formulas_and_leaves_the_rest(tmp_path):
    write_table(tmp_path / "t.csv", {"=name": FORMULAS + PLAIN})
    cells = [row[0] for row in csv_rows(tmp_path / "t.csv")]
    assert cells == ["'=name", *(f"'{cell}" for cell in FORMULAS), *PLAIN]
    assert cells[1:] == [guarded(cell) for cell in FORMULAS + PLAIN]


def test_a_workbook_stores_text_as_text(tmp_path):
    texts = [*FORMULAS, *PLAIN, "a\r\nb"]
    write_table(tmp_path / "t.xlsx", {"=name": texts})
    cells = [row[0] for row in openpyxl.load_workbook(tmp_path / "t.xlsx").active.iter_rows()]
    assert [cell.value for cell in cells] == ["=name", *texts]
    assert {cell.data_type for cell in cells} == {"s"}


def test_a_workbook_escapes_what_xml_cannot_hold(tmp_path):
    texts = ["a\x00b\x07", "_x0041_"]
    write_table(tmp_path / "t.xlsx", {"text": texts})
    sheet = first_sheet(tmp_path / "t.xlsx")
    assert [row[0] for row in sheet.to_python()[1:]] == texts


def test_a_workbook_keeps_types(tmp_path):
    columns = {
        "number": [-1.5, None, np.inf],
        "whole": [1, 12345678901234567, None],
        "truth": [True, None, False],
        "day": [date(2024, 2, 29), date(1850, 1, 1), None],
        "moment": [datetime(2024, 1, 2, 3, 4, 5), None, None],
    }
    write_table(tmp_path / "t.xlsx", columns)
    assert list(openpyxl.load_workbook(tmp_path / "t.xlsx").active.values)[1:] == [
        (-1.5, 1, True, datetime(2024, 2, 29), datetime(2024, 1, 2, 3, 4, 5)),
        (None, "12345678901234567", None, "1850-01-01", None),
        ("inf", None, False, None, None),
    ]


def test_rows_keep_their_order_across_batches(tmp_path):
    table = pa.table({f"c{at}": np.arange(2100) + at / 8 for at in range(200)})
    for suffix in (".csv", ".xlsx", ".parquet"):
        write_table(tmp_path / f"t{suffix}", table)
    assert parquet.read_table(tmp_path / "t.parquet") == table
    sheet = first_sheet(tmp_path / "t.xlsx").to_python()
    for rows in (csv_rows(tmp_path / "t.csv"), sheet):
        assert rows[0] == table.column_names
        assert np.array_equal(np.array(rows[1:], float), np.column_stack(table.columns))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_a_failure_leaves_the_old_file_alone(tmp_path, suffix):
    path = tmp_path / f"t{suffix}"
    write_table(path, {"empty": []})
    before, progress = path.read_bytes(), Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        write_table(path, {"a": [1]}, progress)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "columns", "cause"),
    [
        ("t.xlsx", {"a": np.zeros(1_048_576)}, "1,048,576 rows"),
        ("t.xlsx", {"a": ["x" * 40_000]}, "32,767 characters"),
        ("t.doc", {"a": [1]}, ".csv, .xlsx or .parquet"),
    ],
)
def test_refusals_name_the_limit(tmp_path, name, columns, cause):
    with pytest.raises(UserError, match=cause):
        write_table(tmp_path / name, columns)
    assert not list(tmp_path.iterdir())
