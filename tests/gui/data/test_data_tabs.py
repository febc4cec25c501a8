import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QModelIndex, QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu

from engine.data.core.partition import Part
from engine.data.core.roles import Role, Roles
from engine.data.core.table import Kind
from engine.project.project import Project
from gui.data import menus
from gui.data.filter_dialog import FilterDialog
from gui.document import RowSelection
from tests.gui.driving import pick
from tests.projects import full_project, loans
from tests.tables import project_of, table_of

LEFT, CONTROL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def show(window, settle):
    def opened(project, panel="data"):
        window.document.open(project, "Open")
        made = window.show_panel(panel)
        settle()
        return made

    return opened


def position(panel, name):
    return [column.name for column in panel.grid.cells.columns].index(name)


def cell(panel, line, name):
    return panel.grid.cells.index(line, position(panel, name))


def click_cell(qtbot, panel, line, name, modifier=Qt.KeyboardModifier.NoModifier):
    panel.grid.scrollTo(cell(panel, line, name))
    place = panel.grid.visualRect(cell(panel, line, name)).center()
    qtbot.mouseClick(panel.grid.viewport(), LEFT, modifier, place)


def shown_rows(panel):
    return panel.grid.cells.rows.tolist()


def trigger(menu, start):
    menus_within = [menu, *menu.findChildren(QMenu)]
    next(a for each in menus_within for a in each.actions() if a.text().startswith(start)).trigger()
    menu.deleteLater()


def test_clicks_on_a_heading_sort_up_down_and_not(qtbot, settle, show):
    panel, income = show(full_project(sealed=0)), loans().income
    panel.grid.scrollTo(cell(panel, 0, "income"))
    headings, at = panel.grid.headings, position(panel, "income")
    assert panel.grid.cells.caption(at) == "continuous · input"
    for expected in (income.sort_values(), income.sort_values(ascending=False), income):
        place = QPoint(headings.sectionViewportPosition(at) + 20, 10)
        qtbot.mouseClick(headings.viewport(), LEFT, pos=place)
        settle()
        assert shown_rows(panel) == list(expected.index)
    assert not panel.grid.selectionModel().hasSelection()


def test_search_and_filters_narrow_and_chips_widen(window, qtbot, settle, show):
    panel, frame = show(full_project(sealed=0)), loans()
    qtbot.keyClicks(panel.bar.search, "north")
    qtbot.keyClick(panel.bar.search, Qt.Key.Key_Return)
    trigger(menus.heading_menu(panel, position(panel, "income")), "Filter")
    dialog = window.findChild(FilterDialog)
    qtbot.keyClicks(dialog.low, "much")
    qtbot.keyClick(dialog.low, Qt.Key.Key_Return)
    assert "not a number" in dialog.problem.text()
    dialog.low.setText("50")
    qtbot.keyClick(dialog.low, Qt.Key.Key_Return)
    settle()
    assert shown_rows(panel) == list(frame.query("region == 'north' and income >= 50").index)
    (chip,) = panel.chips.shown
    assert chip.caption == "income ≥ 50"
    qtbot.mouseClick(chip, LEFT)
    settle()
    assert len(shown_rows(panel)) == 15
    qtbot.keyClicks(panel.bar.search, "x")
    qtbot.waitUntil(panel.nothing.isVisible)


def test_a_level_filter_keeps_what_is_found_and_ticked(window, qtbot, settle, show):
    panel = show(full_project(sealed=0))
    trigger(menus.heading_menu(panel, position(panel, "id")), "Filter")
    dialog = window.findChild(FilterDialog)
    qtbot.keyClicks(dialog.search, "l01")
    settle()
    dialog.list.setCurrentIndex(dialog.levels.index(0))
    qtbot.keyClick(dialog.list, Qt.Key.Key_Space)
    qtbot.keyClick(dialog.search, Qt.Key.Key_Return)
    settle()
    assert shown_rows(panel) == list(range(11, 20))


def test_it_follows_nodes_and_picked_rows_and_lights_the_path(window, qtbot, settle, show):
    panel, document = show(full_project(sealed=0)), window.document
    document.select_node(1)
    settle()
    assert shown_rows(panel) == list(loans().query("income <= 50").index)
    assert panel.chips.shown[0].caption.startswith("Node 1: income ≤ 50")
    document.select_rows(RowSelection("Wrongly yes", np.array([2, 5])))
    settle()
    assert (shown_rows(panel), panel.chips.shown[0].caption) == ([2, 5], "Wrongly yes")
    click_cell(qtbot, panel, 0, "paid")
    assert document.record_leaf_id == int(cell(panel, 0, "leaf").data()) == 2
    qtbot.mouseClick(panel.chips.shown[0], LEFT)
    settle()
    assert (len(shown_rows(panel)), document.record_leaf_id) == (60, None)


def test_sealed_rows_show_no_outcome(window, qtbot, settle, show):
    panel = show(full_project())
    pick(qtbot, panel.bar.parts, "Sealed")
    settle()
    assert shown_rows(panel) == window.document.project.partition.rows(Part.SEALED).tolist()
    assert {cell(panel, 0, name).data() for name in ("paid", "predicted", "p(no)", "leaf")} == {
        "sealed"
    }
    click_cell(qtbot, panel, 0, "paid")
    assert window.document.record_leaf_id is None


def test_excluding_and_including_rows(window, qtbot, settle, show):
    panel, document = show(project_of(loans().drop(columns="id"), "paid")), window.document
    window.action("exclude_rows").trigger()
    assert "Select rows" in window.banner.message.text()
    click_cell(qtbot, panel, 1, "paid")
    click_cell(qtbot, panel, 4, "leaf", CONTROL)
    window.action("exclude_rows").trigger()
    settle()
    assert document.project.partition.rows(Part.EXCLUDED).tolist() == [1, 4]
    assert cell(panel, 4, "part").data() == "excluded"
    window.action("include_rows").trigger()
    settle()
    assert len(document.project.partition.training) == 60
    window.action("undo").trigger()
    settle()
    qtbot.keyClick(panel.grid, Qt.Key.Key_A, CONTROL)
    window.action("exclude_rows").trigger()
    settle()
    assert "No rows are left" in window.banner.message.text()
    window.action("include_all_rows").trigger()
    settle()
    assert len(document.project.partition.training) == 60


def test_copy_and_export_give_what_is_shown(window, qtbot, settle, show, choose_path, tmp_path):
    panel = show(full_project(sealed=0))
    trigger(menus.cell_menu(panel, 2, position(panel, "region")), "Show only")
    choose_path(tmp_path / "rows.csv")
    window.action("export_rows").trigger()
    settle()
    assert pd.read_csv(tmp_path / "rows.csv").id.tolist() == loans().id[2::4].tolist()
    click_cell(qtbot, panel, 0, "income")
    click_cell(qtbot, panel, 1, "region", Qt.KeyboardModifier.ShiftModifier)
    qtbot.keyClick(panel.grid, Qt.Key.Key_C, CONTROL)
    settle()
    assert (
        QGuiApplication.clipboard().text() == "income\tregion\n74.1\t'=SUM(A1)\n22.1\t'=SUM(A1)\n"
    )


def test_kind_role_and_missing_codes_with_undo(window, qtbot, settle, show):
    frame = loans().drop(columns="id").assign(code=["1", "2", "n.a.!"] * 20)
    panel, document = show(project_of(frame, "paid"), "columns"), window.document
    first = document.project
    qtbot.keyClicks(panel.editor.codes, "37.1; 74.1")
    qtbot.keyClick(panel.editor.codes, Qt.Key.Key_Return)
    settle()
    assert panel.columns.caption("income") == "continuous · 8 missing"
    qtbot.keyClicks(panel.search, "COD")
    pick(qtbot, panel.editor.kind, "Continuous")
    settle()
    assert document.project.table["code"].kind is Kind.CONTINUOUS
    assert "n.a.!" in window.banner.message.text()
    panel.choose("region")
    pick(qtbot, panel.editor.role, "Weight")
    settle()
    assert "must be continuous" in window.banner.message.text()
    assert panel.editor.role.currentText() == "Input"
    pick(qtbot, panel.editor.role, "Target")
    settle()
    assert document.tree.schema.classes == document.project.table["region"].levels
    for _ in range(3):
        window.action("undo").trigger()
    assert document.project is first


def test_levels_are_reordered_by_moving_them(window, qtbot, settle, show):
    panel = show(project_of(loans(), "paid"), "columns")
    panel.choose("size")
    order = panel.editor.order
    assert order.model().moveRow(QModelIndex(), 2, QModelIndex(), 0)
    settle()
    assert window.document.project.table["size"].levels == ("large", "small", "medium")
    order.setFocus()
    order.setCurrentRow(0)
    for _ in range(2):
        qtbot.keyClick(order, Qt.Key.Key_Down, Qt.KeyboardModifier.AltModifier)
    settle()
    assert window.document.project.table["size"].levels == ("small", "medium", "large")
    window.action("undo").trigger()
    assert order.item(0).text() == "large"


def test_a_perfect_predictor_is_pointed_out(window, qtbot, settle, show):
    panel = show(project_of(loans().assign(leak=lambda f: f.paid + "!"), "paid"), "columns")
    assert not panel.editor.warning.isVisible()
    panel.choose("leak")
    assert panel.editor.warning.isVisible()
    qtbot.mouseClick(panel.editor.ignore, LEFT)
    settle()
    assert window.document.project.problem.roles.of("leak") is Role.IGNORED
    assert not panel.editor.warning.isVisible()


def test_a_table_that_cannot_be_learned_is_still_shown(window, settle, show):
    table = table_of({"<b>x</b>": [np.nan] * 3, "y": ["same"] * 3})
    panel = show(Project.start(table, Roles("y")))
    columns = window.show_panel("columns")
    settle()
    assert shown_rows(panel) == [0, 1, 2]
    assert columns.columns.caption("<b>x</b>") == "continuous · 3 missing"
