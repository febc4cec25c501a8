"""Amounts, months, joined files and percentages in the ways that other offices write them."""

import datetime as dt
import struct
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from msgspec.structs import replace

from engine.data.core.options import GUESS_ALL, AmbiguousFile
from engine.data.core.problem import Problem
from engine.data.core.roles import Roles
from engine.data.core.table import Column, Kind, Table, TextFormat
from engine.data.reading.conversion import with_kind
from engine.data.reading.formats.sheet_size import check_sheet
from engine.data.reading.later_file import read_later
from engine.data.reading.matching import read_like
from engine.data.reading.read import read_table
from engine.errors import UserError
from engine.progress import Progress
from engine.project.project import Project
from engine.project.refreshing import read_for_refresh, refreshed
from tests.engine.data.reading.test_misreads import MISREADS
from tests.engine.export.test_written_forms import revealing_tree
from tests.exported import assert_scores_alike, write_csv
from tests.reading_helpers import cells, contents, one_column, read, scored

HEAD = "age,income,region,bad\n"
ROWS = [
    f"{20 + at},{900 + at * at},{'ns'[at % 2]},{'yes' if at % 3 else 'no'}\n" for at in range(30)
]
TOTAL = sum(900 + at * at for at in range(30))


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["250,-", "1.200,-", "99,50"], ["250", "1200", "99.5"]),
        (["1'250.–", "Fr. 30.–", "12.50"], ["1250", "30", "12.5"]),
        (["250-", "12,50-", "7"], ["-250", "-12.5", "7"]),
        (["$ -", "$ 12.50", "$ 7.25"], ["0", "12.5", "7.25"]),
        (["Dec-19", "Jan-20"], ["2019-12-01", "2020-01-01"]),
        (["2019-12", "2020-01"], ["2019-12-01", "2020-01-01"]),
        (["9h05", "22h30", "8h00"], ["09:05:00", "22:30:00", "08:00:00"]),
        ([f"24/03/{x}" for x in range(10, 30)], [f"2024-03-{x}" for x in range(10, 30)]),
    ],
)
def test_values(tmp_path, texts, expected):
    column, _ = one_column(tmp_path, texts)
    assert not column.kind.has_levels
    assert cells(column) == expected


@pytest.mark.parametrize(
    "texts",
    [
        ["12.50 CR", "80.25 CR", "31.75 CR", "14.50"],
        ["4711-02", "4712-03", "5100-11"],
        ["2011-12", "2012-13", "2013-14"],
        ["Room-12", "Hall-14"],
    ],
)
def test_what_stays_text(tmp_path, texts):
    assert one_column(tmp_path, texts)[0].kind is Kind.NOMINAL


def test_an_answer_off_the_scale_goes_last(tmp_path):
    column, _ = one_column(tmp_path, ["High", "Unknown", "Low", "Medium"])
    assert column.levels == ("Low", "Medium", "High", "Unknown")


@pytest.mark.parametrize(
    "lines",
    [
        [HEAD, *ROWS[:9], "\ufeff" + HEAD, *ROWS[9:]],
        [HEAD, *ROWS[:9], HEAD.upper(), *ROWS[9:]],
        [HEAD, "---+---+---+---\n", *ROWS],
        [HEAD, *ROWS, f"合計,{TOTAL},,\n"],
        [HEAD, *ROWS, f"Jumla,{TOTAL},,\n"],
        [HEAD, *ROWS, f",{TOTAL},Grand Total,\n"],
    ],
)
def test_lines_that_are_no_data(tmp_path, lines):
    clean, table = read(tmp_path, "".join([HEAD, *ROWS])), read(tmp_path, "".join(lines))
    assert contents(table) == contents(clean)
    assert table.notes


def test_joined_files_with_their_columns_in_two_orders(tmp_path):
    with pytest.raises(UserError, match="in another order"):
        read(tmp_path, "".join([HEAD, *ROWS[:9], "income,age,region,bad\n", *ROWS[9:]]))


@pytest.mark.parametrize("case", MISREADS, ids=lambda case: case.name)
def test_a_training_file_is_scored_with_its_own_values(case):
    path = next(case.glob("train.*"))
    table = read_table(path)
    again = read_like(path, table.specs, range(len(table.specs)), training=table).table
    # A file to be scored keeps its empty rows.
    filled = ~np.all([column.missing() for column in again.columns], axis=0)
    for old, new in zip(table.columns, again.columns, strict=True):
        np.testing.assert_array_equal(new.values[filled], old.values)


def test_stata_counts_times_in_milliseconds(tmp_path):
    path = tmp_path / "times.dta"
    pyreadstat.write_dta(pd.DataFrame({"at": [dt.time(10, 10), dt.time(23, 5)]}), path)
    table = read_table(path)
    assert read_like(path, table.specs, [0]).table["at"].values.tolist() == [36_600, 83_100]


def percent_book(folder, shares, form="0.0%"):
    book = openpyxl.Workbook()
    book.active.append([None, "x", "y"])
    for row, share in enumerate(shares, 2):
        book.active.append([None, share, "k"])
        book.active.cell(row, 2).number_format = form
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def as_version_1(table):
    old = TextFormat(unrecorded=True)
    return Table(tuple(Column(replace(x.spec, text=old), x.values) for x in table.columns))


@pytest.mark.parametrize("sign", ["%", ""])
@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(("form", "expected"), [("0%", 12), ("0.000%", 12), ('0.0"%"', 0.12)])
def test_percent_cells_where_training_had_points(tmp_path, sign, version, form, expected):
    text = "x;y\n" + "".join(f"{x}{sign};k\n" for x in (0.1, 5, 12, 20, 44))
    table = read(tmp_path, text, percent_points=True)
    table = as_version_1(table) if version == 1 else table
    later = read_like(percent_book(tmp_path, [0.12], form), table.specs, [0], training=table)
    assert later.table["x"].values.tolist() == [expected]


@pytest.mark.parametrize("version", [1, 2])
def test_percent_cells_above_a_hundred(tmp_path, version):
    shares = [0.8, 1.2, 1.5, 2.25, 3.1]
    path = percent_book(tmp_path, shares)
    table = as_version_1(read_table(path)) if version == 1 else read_table(path)
    assert read_like(path, table.specs, [0], training=table).table["x"].values.tolist() == shares
    later = scored(tmp_path, table, "x;y\n80%;k\n120%;k\n150%;k\n225%;k\n310%;k\n")
    assert later["x"].values.tolist() == shares


@pytest.mark.parametrize("engine", ["sqlite", "python"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (["12", "7.5"], ["$1,200.50", "($3.25)", "n/a", ">900"]),
        (["1.200,5", "7,25"], ["1,300.5", "7.25", "1,200"]),
        (["2024-01-25", "2024-02-03"], ["25/03/2024", "03/04/2024"]),
        (["25/03/2024", "03/04/2024"], ["03/25/2024", "04/05/2024"]),
        (["yes", "no"], ["oui", "non"]),
    ],
)
def test_exports_read_the_file_of_a_refresh(tmp_path, engine, old, new):
    first, second = ({"x": each * 3, "y": ["a", "b", "b"] * len(each)} for each in (old, new))
    earlier = read_table(write_csv(tmp_path / "old.csv", first))
    path = write_csv(tmp_path / "new.csv", second)
    table = read_later(path, earlier, ["y"], ["x"], GUESS_ALL, Progress())
    assert_scores_alike(engine, revealing_tree(Problem(table, Roles("y"))), second, table)


def test_a_new_level_takes_its_place_on_a_scale(tmp_path):
    earlier = with_kind(read(tmp_path, "x,y\nLow,a\nHigh,b\n"), "x", Kind.ORDINAL, ["Low", "High"])
    path = write_csv(tmp_path / "new.csv", {"x": ["Medium", "High"], "y": ["a", "b"]})
    later = read_later(path, earlier, ["y"], ["x"], GUESS_ALL, Progress())["x"]
    assert (later.levels, cells(later)) == (("Low", "Medium", "High"), ["Medium", "High"])


@pytest.mark.parametrize("last_row", [5, 999_999])
def test_a_stray_cell_in_a_binary_workbook(tmp_path, last_row):
    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def cell(row, column):
        return struct.pack("<BBI21x", 0, 25, row) + struct.pack("<BBI4xd", 5, 16, column, 1.5)

    link = '<Relationships><Relationship Id="rId1" Target="worksheets/sheet1.bin"/></Relationships>'
    with zipfile.ZipFile(tmp_path / "book.xlsb", "w") as archive:
        archive.writestr(
            "xl/workbook.bin", b"\x9c\x01\x20" + bytes(8) + text("rId1") + text("Data")
        )
        archive.writestr("xl/_rels/workbook.bin.rels", link)
        archive.writestr("xl/worksheets/sheet1.bin", cell(0, 0) + cell(last_row, 89))
    with zipfile.ZipFile(tmp_path / "book.xlsb") as archive:
        if last_row < 10:
            assert check_sheet(archive, "Data") is None
            return
        with pytest.raises(UserError, match="row 1,000,000 and column 90"):
            check_sheet(archive, "Data")


@pytest.mark.parametrize("append", [False, True])
def test_a_column_that_was_empty_keeps_the_text_of_a_refresh(tmp_path, append):
    rows = {"why": [""] * 40, "x": list(range(40)), "y": ["a"] * 20 + ["b"] * 20}
    table, go = read_table(write_csv(tmp_path / "old.csv", rows)), Progress()
    project = Project.start(table, Roles("y"), "old.csv").with_default_tree(go)
    path = write_csv(tmp_path / "new.csv", rows | {"why": ["ill", "moved"] * 20})
    later = read_for_refresh(project, path, GUESS_ALL, go)
    after = refreshed(project, later, go, append=append).after
    assert cells(after.table.columns[0]) == [""] * 40 * append + ["ill", "moved"] * 20
    assert not later.table.notes
    assert after.tree.predict(after.table).predicted.tolist()[-40:] == [0] * 20 + [1] * 20


@pytest.mark.parametrize(
    ("encoding", "word"), [("mac-roman", "Zürich Genève Köln"), ("cp874", "กรุงเทพ เชียงใหม่ ภูเก็ต")]
)
def test_the_question_offers_every_code_page_of_the_options(tmp_path, encoding, word):
    with pytest.raises(AmbiguousFile, match="encoded") as asked:
        read(tmp_path, "".join(f"{each},1\n" for each in ("x", *word.split())).encode(encoding))
    assert encoding in [choice.options.encoding for choice in asked.value.choices]


def test_rows_that_rank_the_names_are_data(tmp_path):
    text = "red,green,blue\n" + "green,blue,red\nblue,red,green\n" * 5
    assert read(tmp_path, text, header_row=1).row_count == 10
