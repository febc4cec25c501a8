"""The result table, as text, as a DataFrame and in a workbook."""

import subprocess
import sys

import numpy as np
import openpyxl
import pytest

from engine.data.core.formatting import percent
from engine.data.core.naming import shortened
from engine.errors import UserError
from engine.results import ResultColumn, ResultTable, write_results
from resources import FOLDER

LEAVES = ResultTable(
    "Leaves: a/b",
    [
        ResultColumn("Rule", ["=1+1", "b"]),
        ResultColumn("Rows", np.array([1200, 3])),
        ResultColumn("Share", [2 / 570, np.nan], percent, blank="–"),
        ResultColumn("Share", [0.5, None], ".3f"),
    ],
)


def test_a_table_lines_up_as_text_and_keeps_full_values_in_its_frame():
    assert LEAVES.text().splitlines() == [
        "Rule  Rows   Share  Share",
        "=1+1  1,200  0.4%   0.500",
        "b     3      –",
    ]
    assert LEAVES.frame.iloc[0].tolist() == ["=1+1", 1200, 2 / 570, 0.5]
    assert LEAVES.take([1]).plain() == [["b", 3, None, None]]


def test_a_workbook_holds_several_tables_with_full_values_and_their_formats(tmp_path):
    empty = ResultTable.of_rows("None", ["a", "b"], [])
    write_results(tmp_path / "a.xlsx", [LEAVES, LEAVES, empty])
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert book.sheetnames == ["Leaves  a b", "Sheet2", "None"]
    for sheet in book.worksheets[:2]:
        assert [cell.value for cell in sheet[2]] == ["=1+1", 1200, 2 / 570, 0.5]
        assert [cell.number_format for cell in sheet[2]] == ["General", "#,##0", "0.00%", "0.000"]
        assert [cell.value for cell in sheet[3]] == ["b", 3, None, None]
        assert (sheet["A2"].data_type, sheet.freeze_panes) == ("s", "A2")
    with pytest.raises(UserError, match="several tables"):
        write_results(tmp_path / "a.csv", [LEAVES, LEAVES])


def test_excel_shows_no_small_number_as_zero():
    assert ResultColumn("p", [0.2, 1e-9], ".3f").excel_format() == "[=0]0;[<0.001000]0.0E+00;0.000"
    assert ResultColumn("b", [-0.2, 1e-9], ".3f").excel_format().endswith("-0.000;0.0E+00")


@pytest.mark.parametrize(
    ("share", "whole", "tenths"),
    [
        (0, "0%", "0.0%"),
        (1e-6, "<1%", "<0.1%"),
        (1 / 3, "33%", "33.3%"),
        (0.99, "99%", "99.0%"),
        (0.999, ">99%", "99.9%"),
        (0.9995, ">99%", ">99.9%"),
        (1, "100%", "100.0%"),
        (np.nan, "–", "–"),
    ],
)
def test_only_none_and_all_are_0_and_100_per_cent(share, whole, tenths):
    assert (percent(share, 0), percent(share)) == (whole, tenths)


def test_a_text_is_shortened_at_its_end_or_in_its_middle():
    assert [shortened("abcdefg", most) for most in (7, 6)] == ["abcdefg", "abcde…"]
    assert shortened("abcdefg", 6, middle=True) == "abc…fg"


def test_showing_a_table_does_not_import_pandas():
    script = (
        "import sys, gui.widgets.tables, engine.evaluation.tabulating as t;"
        "t.ResultTable.of_rows('', ['a'], [[1]]).text(); sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=FOLDER.parent).returncode == 0
