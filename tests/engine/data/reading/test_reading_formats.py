"""Workbooks, Parquet, ARFF and statistics files."""

import zipfile
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest

from engine.data.core.options import AmbiguousFile, ReadOptions
from engine.data.core.table import Kind
from engine.data.reading.read import read_table
from engine.errors import UserError
from tests.reading_helpers import cells, contents, read, written

ROWS = [
    ["town", "price", "day", "code", "sold"],
    ["Forlì", 1.234, date(2024, 1, 15), "007", True],
    ["Cantù", "NA", datetime(2024, 2, 3), "7", False],
    ["Forlì", 850, None, "010", True],
]
TABLE = [
    ("town", "nominal", ["Forlì", "Cantù", "Forlì"]),
    ("price", "continuous", ["1.234", "", "850"]),
    ("day", "date", ["2024-01-15", "2024-02-03", ""]),
    ("code", "nominal", ["007", "7", "010"]),
    ("sold", "nominal", ["TRUE", "FALSE", "TRUE"]),
]
ARFF = """% a comment
@RELATION trips
@attribute 'the size' {small, 'very large', "it's"}
@attribute km NUMERIC
@attribute day date "dd/MM/yyyy"
@attribute note string
@data
'very large', 1.234, 03/04/2025, 'a, b' % why
?,?,?,'it\\'s'
{1 5, 2 '01/02/2025', 3 12}
"""


def workbook(folder, sheets, merged=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell_range in merged:
            sheet.merge_cells(cell_range)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def test_a_sheet_with_titles_margins_and_notes(tmp_path):
    rows = [
        [],
        [None, "Sales"],
        [],
        *([None, None, *row] for row in ROWS),
        [],
        [None, "Source: us"],
    ]
    path = workbook(tmp_path, {"Empty": [], "Sales": rows, "Notes": [["a", "b"], ["c", "d"]]})
    table = read_table(path)
    assert contents(table) == TABLE
    assert "“Sales”" in table.notes[0]
    assert contents(read_table(path, ReadOptions(sheet="2", header_row=4))) == TABLE


def test_two_sheets_of_data_are_asked_about(tmp_path):
    path = workbook(tmp_path, {"2024": ROWS, "2025": ROWS[:3]})
    with pytest.raises(AmbiguousFile, match="--sheet") as raised:
        read_table(path)
    assert [read_table(path, each.options).row_count for each in raised.value.choices] == [3, 2]
    with pytest.raises(UserError, match="no sheet named"):
        read_table(path, ReadOptions(sheet="2026"))


def test_merged_cells_and_numbers_typed_as_text(tmp_path):
    rows = [["region", "x"], ["north", 1.234], [None, "2,5"], ["south", "#DIV/0!"]]
    table = read_table(workbook(tmp_path, {"a": rows}, merged=["A2:A3"]))
    assert cells(table["region"]) == ["north", "north", "south"]
    assert cells(table["x"]) == ["1.234", "2.5", ""]


def test_lines_of_a_csv_file_in_the_first_column(tmp_path):
    table = read_table(workbook(tmp_path, {"a": [["x,y"], ["1.5,p"], ['2,"q, r"']]}))
    assert (cells(table["x"]), cells(table["y"])) == (["1.5", "2"], ["p", "q, r"])


def test_open_document(tmp_path):
    def row(*values):
        made = (
            f'<table:table-cell office:value-type="string" office:string-value="{value}"/>'
            if isinstance(value, str)
            else f'<table:table-cell office:value-type="float" office:value="{value}"/>'
            for value in values
        )
        return f"<table:table-row>{''.join(made)}</table:table-row>"

    with zipfile.ZipFile(tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            '<office:document-content><office:body><office:spreadsheet><table:table table:name="a">'
            f"{row('x', 'y')}{row(1.5, 'p')}{row(2, 'q')}"
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert contents(read_table(tmp_path / "book.ods")) == [
        ("x", "continuous", ["1.5", "2"]),
        ("y", "nominal", ["p", "q"]),
    ]


def test_parquet(tmp_path):
    columns = {
        "single": pa.array([0.1, None], pa.float32()),
        "money": [Decimal("1.10"), None],
        "id": [2**60, 2**60 + 1],
        "when": pa.array([1_700_000_000, None], pa.timestamp("s", "UTC")),
        "day": [date(1583, 1, 1), None],
        "flag": [True, None],
        "size": pa.array(pd.Categorical(["L", "S"], ["S", "M", "L"], ordered=True)),
        "tags": [[1, 2], None],
        "nothing": [None, None],
    }
    pyarrow.parquet.write_table(pa.table(columns), tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet")
    assert contents(table) == [
        ("single", "continuous", ["0.1", ""]),
        ("money", "continuous", ["1.1", ""]),
        ("id", "nominal", [str(2**60), str(2**60 + 1)]),
        ("when", "date", ["2023-11-14 22:13:20", ""]),
        ("day", "date", ["1583-01-01", ""]),
        ("flag", "nominal", ["true", ""]),
        ("size", "ordinal", ["L", "S"]),
        ("tags", "nominal", ["[1, 2]", ""]),
        ("nothing", "continuous", ["", ""]),
    ]
    assert table["size"].levels == ("S", "L")


def test_arff(tmp_path):
    table = read(tmp_path, ARFF, "trips.arff")
    assert contents(table) == [
        ("the size", "nominal", ["very large", "", "small"]),
        ("km", "continuous", ["1.234", "", "5"]),
        ("day", "date", ["2025-04-03", "", "2025-02-01"]),
        ("note", "nominal", ["a, b", "it's", "12"]),
    ]
    with pytest.raises(UserError, match="Line 11"):
        read(tmp_path, ARFF + "small,1\n", "trips.arff")


SURVEY = pd.DataFrame(
    {"mood": [3.0, 1.0, 9.0, 2.0], "age": [20.0, 999.0, 41.0, 85.0], "zip": ["1", "2", "3", ""]}
)
LABELS = {"mood": {1: "sad", 2: "fine", 3: "glad", 9: "refused"}, "age": {85: "85 or more"}}


def test_spss_labels_orders_and_missing_codes(tmp_path):
    pyreadstat.write_sav(
        SURVEY,
        tmp_path / "s.sav",
        variable_value_labels=LABELS,
        missing_ranges={"mood": [9], "age": [{"lo": 900, "hi": 1000}]},
        variable_measure={"mood": "ordinal"},
    )
    table = read_table(tmp_path / "s.sav")
    assert contents(table) == [
        ("mood", "ordinal", ["glad", "sad", "", "fine"]),
        ("age", "continuous", ["20", "", "41", "85"]),
        ("zip", "nominal", ["1", "2", "3", ""]),
    ]
    assert table["mood"].levels == ("sad", "fine", "glad")
    assert ("1", "sad") in table["mood"].spec.text.spellings
    assert table["age"].spec.text.missing == ("999",)
    as_codes = read_table(tmp_path / "s.sav", ReadOptions(kinds={"mood": Kind.CONTINUOUS}))
    assert cells(as_codes["mood"]) == ["3", "1", "", "2"]


def test_stata_and_sas(tmp_path):
    pyreadstat.write_dta(SURVEY, tmp_path / "s.dta", variable_value_labels=LABELS)
    assert read_table(tmp_path / "s.dta")["mood"].levels == ("sad", "fine", "glad", "refused")
    pyreadstat.write_xport(SURVEY, tmp_path / "s.xpt")
    assert cells(read_table(tmp_path / "s.xpt")["age"]) == ["20", "999", "41", "85"]


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".sav", ".dta", ".xpt"])
def test_cut_off_files_get_a_message(tmp_path, suffix):
    frame, path = pd.concat([SURVEY] * 200, ignore_index=True), tmp_path / f"whole{suffix}"
    writers = {
        ".xlsx": frame.to_excel,
        ".parquet": frame.to_parquet,
        ".sav": lambda path: pyreadstat.write_sav(frame, path),
        ".xpt": lambda path: pyreadstat.write_xport(frame, path),
        ".dta": lambda path: pyreadstat.write_dta(frame, path),
    }
    writers[suffix](path)
    data = path.read_bytes()
    for broken in (data[: len(data) * 2 // 3 + 1], data[:40], b"plain words"):
        with pytest.raises(UserError, match="damaged"):
            read_table(written(tmp_path, broken, f"cut{suffix}"))
