from dataclasses import replace

import pandas as pd
import pytest
from PySide6.QtCore import Qt

from gui.editing.policy.commands import NameDialog
from gui.editing.policy.money_dialog import MoneyDialog
from gui.editing.policy.rule_dialog import RuleDialog
from tests.gui.driving import LEFT, Key
from tests.policies import banded, book, leaf_actions, policy

CTRL = Qt.KeyboardModifier.ControlModifier


def start(analyst, project):
    analyst.document.open(project, "Open")
    leaves = analyst.window.show_panel("leaves")
    analyst.settle()
    return leaves


def run(analyst, command):
    analyst.window.action(command).trigger()
    analyst.settle()


def cells(table, title):
    column = next(each for each in table.columns if each.title == title)
    return [column.shown(row) for row in range(len(column.values))]


def add_card(analyst, node_id):
    view = analyst.window.show_panel("canvas").canvas.view
    place = view.diagram.place_of(analyst.tree.structure.find(node_id))
    analyst.bot.mouseClick(view, LEFT, CTRL, view.card_rect(place).center().toPoint())
    analyst.settle()
    return view


def click_row(analyst, table, row, held=Qt.KeyboardModifier.NoModifier):
    where = table.visualRect(table.model().index(row, 1)).center()
    analyst.bot.mouseClick(table.viewport(), LEFT, held, where)
    analyst.settle()


def test_leaves_selected_on_the_canvas_take_an_action_that_can_be_undone(analyst):
    leaves = start(analyst, banded())
    for node_id in (3, 4, 6, 4):
        view = add_card(analyst, node_id)
    assert sorted(analyst.document.selected_ids) == [3, 6]
    assert len(view.highlights.among_selected) == 2 and leaves.table.selected_rows() == [0, 3]
    assert analyst.panel.policy.lines[1] == "Training: 500 rows (50.0%), 9.2% bad"
    analyst.press(Key.Key_T)
    analyst.pick_from_menu("New action")
    analyst.type(analyst.shown(NameDialog).name, "Call <b>&")
    analyst.bot.keyClick(analyst.shown(NameDialog).name, Key.Key_Return)
    analyst.settle()
    assert cells(leaves.table, "Action") == ["Call <b>&", "", "", "Call <b>&"]
    assert "2 leaves have no action" in leaves.notes.lines[0]
    legend = analyst.window.panel("canvas").canvas.bar.legend
    assert legend.accessibleDescription().startswith("Action: Call <b>&, (no action)")
    assert len(analyst.document.selected_ids) == 2
    run(analyst, "undo")
    assert not analyst.tree.actions


def test_leaves_selected_in_the_table_show_and_export_all_their_rows(
    analyst, tmp_path, choose_path
):
    leaves = start(analyst, policy(holdout=0.3))
    click_row(analyst, leaves.table, 0)
    click_row(analyst, leaves.table, 2, CTRL)
    assert analyst.document.selected_ids == (3, 5)
    choose_path(tmp_path / "rows.csv")
    run(analyst, "export_node_rows")
    saved = pd.read_csv(tmp_path / "rows.csv")
    assert saved.action.value_counts().to_dict() == {"Approve": 300, "Decline": 100}
    run(analyst, "show_node_rows")
    assert len(analyst.window.panel("data").grid.cells.rows) == 400
    analyst.choose(leaves.shown, "By action")
    click_row(analyst, leaves.by_action, 0)
    assert analyst.document.selected_ids == (5, 6)


def test_a_rule_is_previewed_and_applied(analyst):
    leaves = start(analyst, banded())
    run(analyst, "actions_by_rule")
    dialog = analyst.shown(RuleDialog)
    analyst.type(dialog.limits[0][0], "20")
    analyst.click(dialog.more)
    analyst.type(dialog.limits[1][0], "20")
    assert not dialog.apply_button.isEnabled()
    analyst.type(dialog.limits[1][0], "8")
    assert cells(dialog.preview.table, "Share") == ["10.0%", "20.0%", "70.0%", "100.0%"]
    analyst.click(dialog.apply_button)
    assert leaf_actions(analyst.tree) == leaf_actions(policy().tree)
    assert "Approve 70.0% (rate 4.3%)" in leaves.summary.lines[-1]


def test_money_chooses_the_actions_in_one_step(analyst):
    leaves = start(analyst, banded())
    run(analyst, "best_actions")
    dialog = analyst.shown(MoneyDialog)
    approve = dialog.entries[0][1]
    analyst.type(approve["bad"].fixed, "-50")
    for outcome, factor in (("bad", "-0.5"), ("good", "0.1")):
        analyst.choose(approve[outcome].column, "balance")
        analyst.type(approve[outcome].factor, factor)
    assert cells(dialog.preview.table, "Profit per row")[-1] == "193.40"
    analyst.click(dialog.save_button)
    assert cells(leaves.table, "Action") == ["Decline"] + ["Approve"] * 3
    assert "Best" not in [column.title for column in leaves.table.columns]
    assert cells(leaves.table, "Cum. profit") == ["0", "2,500", "48,100", "193,400"]
    analyst.choose(leaves.shown, "Profit curve")
    assert leaves.plot.isVisible()
    run(analyst, "undo")
    assert not analyst.document.project.payoffs and leaves.table.isVisible()


def test_a_later_file_stands_beside_the_other_rows(analyst, tmp_path, choose_path):
    leaves, later = start(analyst, policy(holdout=0.3)), book()
    later.loc[800:, "status"] = "bad"
    later.to_csv(tmp_path / "later.csv", index=False)
    choose_path(tmp_path / "later.csv")
    leaves.part.setCurrentIndex(leaves.part.count() - 1)
    leaves.part.textActivated.emit(leaves.part.currentText())
    analyst.settle()
    assert cells(leaves.table, "Later rate") == ["40.0%", "15.0%", "8.0%", "51.5%"]
    assert cells(leaves.table, "Later order")[-1] == "too high"
    assert (
        cells(leaves.table, "Held-out rate") and "Held-out order holds" in leaves.summary.lines[0]
    )
    analyst.choose(leaves.part, "Later rows")
    assert "Later order: " in leaves.summary.lines[0]
    assert leaves.summary.lines[1].startswith("Later: Approve 70.0% (rate 32.9%)")
    assert leaves.summary.lines[0].startswith("Training, held-out, later: KS ")

    choose_path(tmp_path / "policy.xlsx")
    run(analyst, "export_workbook")
    gains = pd.read_excel(tmp_path / "policy.xlsx", "Later gains", engine="openpyxl")
    assert gains.Rate.iloc[-1] == 0.515
    choose_path(tmp_path / "p.treewright")
    run(analyst, "save")
    analyst.window.open_path(tmp_path / "p.treewright")
    analyst.settle()
    assert cells(leaves.table, "Rate")[-1] == "51.5%"
    drift = analyst.window.show_panel("drift")
    analyst.settle()
    assert drift.summary.lines[0].startswith("later.csv") and not analyst.document.modified

    (tmp_path / "later.csv").rename(tmp_path / "gone.csv")
    analyst.window.open_path(tmp_path / "p.treewright")
    analyst.window.show_panel("leaves")
    analyst.settle()
    assert "later.csv is not beside" in leaves.notes.lines[0]


def test_a_later_file_is_no_longer_later_after_a_refresh_with_it(analyst, tmp_path, choose_path):
    leaves = start(analyst, policy(holdout=0.3))
    book().assign(balance=7.0).to_csv(tmp_path / "later.csv", index=False)
    choose_path(tmp_path / "later.csv")
    run(analyst, "check_new_data")
    assert analyst.document.later_file
    run(analyst, "refresh_data")
    analyst.answer("Add")
    analyst.window.show_panel("leaves")
    analyst.settle()
    assert leaves.part.findText("Later rows") < 0 and "later_file" not in analyst.document.view


def test_asking_for_the_best_actions_without_money_still_gives_them(analyst):
    start(analyst, replace(policy(), payoffs=()))
    run(analyst, "best_actions")
    dialog = analyst.shown(MoneyDialog)
    analyst.type(dialog.entries[0][1]["good"].fixed, "1")
    analyst.click(dialog.save_button)
    assert set(leaf_actions(analyst.tree).values()) == {"Approve"}


def test_pruning_leaves_that_disagree_is_confirmed_and_what_if_gives_the_action(analyst):
    start(analyst, policy())
    what_if = analyst.window.show_panel("what_if")
    analyst.settle()
    assert (what_if.caption.text(), what_if.predicted.text()) == ("Action", "Approve")
    analyst.click_card(1)
    analyst.press(Key.Key_Delete)
    analyst.answer("Cancel")
    assert analyst.tree.structure.leaf_count == 4


@pytest.mark.parametrize("holdout", [0, 0.3])
def test_two_trees_side_by_side(analyst, holdout):
    start(analyst, policy(holdout=holdout))
    assert not analyst.window.action("compare_two_trees").isEnabled()
    run(analyst, "duplicate_model")
    analyst.click_card(4)
    analyst.press(Key.Key_T)
    analyst.pick_from_menu("Approve")
    run(analyst, "compare_two_trees")
    panel, project = analyst.window.panel("comparison").two_trees, analyst.document.project
    rows = project.partition.test if holdout else project.partition.training
    moved = (book().score[rows] == 2).sum()
    assert [each.shown(0) for each in panel.swaps.columns[:3]] == ["Refer", "Approve", str(moved)]
    assert [each.view.diagram.tree for each in panel.sides] == list(project.models.values())
    panel.swaps.row_activated.emit(0)
    analyst.settle()
    assert len(analyst.window.panel("data").grid.cells.rows) == moved
