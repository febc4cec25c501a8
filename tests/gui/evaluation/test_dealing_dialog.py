"""Seeing and changing how rows are dealt, and the one click for a far-off code."""

import numpy as np
from PySide6.QtCore import Qt

from gui.evaluation.dealing_dialog import DealingDialog
from gui.importing.opening import open_data
from tests.dependent_tables import visits, walk
from tests.gui.driving import LEFT, pick
from tests.tables import project_of


def opened_dialog(window, qtbot):
    pick(qtbot, window.show_panel("matrix").side.rows, "How rows are dealt")
    return window.findChild(DealingDialog)


def test_holding_out_from_a_date(window, qtbot, settle):
    window.document.open(project_of(walk(300), "price"), "Open")
    side = window.show_panel("matrix").side
    settle()
    assert "by time" in side.dealt.text()
    dialog = opened_dialog(window, qtbot)
    qtbot.keyClicks(dialog.start, "2021-1")
    assert not dialog.apply.isEnabled()
    assert "not a date" in dialog.line.text()
    qtbot.keyClicks(dialog.start, "0")
    qtbot.keyClick(dialog.start, Qt.Key.Key_Return)
    settle()
    assert "from 2021-10-01" in side.dealt.text()
    assert window.document.project.partition.test.tolist() == list(range(273, 300))
    window.action("undo").trigger()
    assert len(window.document.project.partition.test) == 100


def test_grouping_by_a_column(window, qtbot, settle):
    window.document.open(project_of(visits(name="<b>ward"), "outcome"), "Open")
    settle()
    dialog = opened_dialog(window, qtbot)
    pick(qtbot, dialog.together, "ward")
    qtbot.mouseClick(dialog.apply, LEFT)
    settle()
    project = window.document.project
    wards = project.table["<b>ward"].values
    assert not np.isin(wards[project.partition.test], wards[project.partition.training]).any()
    assert "&lt;b&gt;ward" in window.show_panel("matrix").side.dealt.text()


def test_one_click_makes_a_far_off_code_missing(window, qtbot, settle, tmp_path):
    frame = visits(200, 1)
    frame.loc[:6, "pulse"] = -999
    frame.to_csv(tmp_path / "t.csv", index=False)
    open_data(window, tmp_path / "t.csv")
    settle()
    assert "-999 in “pulse” (7 rows)" in window.banner.message.text()
    qtbot.mouseClick(window.banner.remedy, LEFT)
    settle()
    assert window.document.project.table["pulse"].missing().sum() == 7
    assert not window.banner.remedy.isVisible()
