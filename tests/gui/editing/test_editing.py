import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from engine.trees.core.settings import Prune, Splits
from engine.trees.core.wording import rule_text
from gui.editing.note_dialog import NoteDialog
from gui.projects.files import save_to
from tests.editing_tables import AGE, JOINED, REGION, SIZE, SPEND, mixed_frame
from tests.gui.driving import Key


def leaf_rules(tree):
    structure = tree.structure
    return {
        rule_text(structure, leaf, tree.schema): tree.tally.counts[leaf].tolist()
        for leaf in np.flatnonzero(structure.is_leaf)
    }


def column_of(table, title):
    return next(each for each in table.columns if each.title == title).values


def test_the_textbook_tree_is_built_by_clicks_saved_and_reopened(analyst, data, tmp_path):
    from engine.data.reading.matching import record_table

    window = analyst.window
    window.open_path(data / "examples/borrowers.csv", "Defaulted")
    analyst.settle()
    analyst.press(
        Key.Key_N, Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
    )
    assert len(analyst.tree.structure) == 1

    def click_the_mixed_leaf():
        mixed = analyst.tree.structure.is_leaf & analyst.tree.tally.counts.all(axis=1)
        analyst.click_card(int(analyst.tree.structure.ids[mixed][0]))

    analyst.click_candidate(0)
    click_the_mixed_leaf()
    analyst.click_candidate(1)
    click_the_mixed_leaf()
    editor = analyst.editor("Annual Income")
    analyst.type(editor.cuts.field, "80")
    analyst.click(editor.apply)
    built, table = analyst.tree, analyst.document.project.table
    unmarried = "Home Owner = No and Marital Status in {Divorced, Single} and Annual Income"
    assert leaf_rules(built) == {
        "Home Owner = Yes": [3, 0],
        "Home Owner = No and Marital Status = Married": [3, 0],
        f"{unmarried} ≤ 80": [1, 0],
        f"{unmarried} > 80": [0, 3],
    }

    save_to(window, tmp_path / "borrowers.treewright")
    analyst.settle()
    analyst.open(mixed_frame(40))
    window.open_path(tmp_path / "borrowers.treewright")
    analyst.settle()
    opened = analyst.tree
    assert opened is not built and leaf_rules(opened) == leaf_rules(built)
    assert opened.structure.nodes.tolist() == built.structure.nodes.tolist()
    assert opened.predict(table).predicted.tolist() == table["Defaulted"].values.tolist()
    assert opened.scores(table).tolist() == built.scores(table).tolist()
    record = {"Home Owner": "No", "Marital Status": "Married", "Annual Income": "80"}
    answer = opened.predict(record_table(table.specs, record))
    assert opened.schema.classes[answer.predicted[0]] == "No"
    assert opened.structure.depth[opened.structure.find(answer.leaves[0])] == 2


def test_keys_split_grow_prune_and_lock(at_root):
    analyst, steps = at_root, at_root.document.history.steps
    analyst.press(Key.Key_B)
    assert analyst.tree.structure.split(0) == analyst.panel.candidates.found[0].split
    analyst.press(Key.Key_G)
    assert analyst.tree.structure.leaf_count == 4
    analyst.press(Key.Key_W)
    assert analyst.tree.structure.leaf_count == 3
    analyst.press(Key.Key_L)
    assert analyst.panel.summary.state.text() == "Hand-made · Locked ·"
    analyst.press(Key.Key_Delete)
    analyst.click_candidate(REGION)
    assert steps[-1].label == "Lock node 0"
    analyst.press(Key.Key_L)
    analyst.press(Key.Key_Delete)
    assert len(analyst.tree.structure) == 1
    analyst.press(Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert analyst.tree.structure.leaf_count == 3


def test_plain_keys_edit_nothing_from_other_panels(at_root):
    history = at_root.window.show_panel("history")
    history.setFocus()
    at_root.bot.keyClick(history, Key.Key_B)
    at_root.settle()
    assert len(at_root.tree.structure) == 1


def test_discarding_hand_work_asks_first(at_root):
    analyst = at_root
    analyst.click_candidate(AGE)
    analyst.click_card(1)
    analyst.click_candidate(SPEND)
    analyst.click_card(0)
    analyst.click(analyst.panel.buttons["prune_below"])
    analyst.answer("Cancel")
    assert len(analyst.tree.structure) == 5
    analyst.click(analyst.panel.buttons["prune_below"])
    analyst.answer("Discard")
    assert len(analyst.tree.structure) == 1


def test_an_inner_test_is_changed_keeping_or_regrowing_what_is_below(analyst):
    analyst.open(mixed_frame(), max_depth=2, prune=Prune.NONE)

    def below():
        structure = analyst.tree.structure
        return {structure.split(child) for child in structure.children(0)}

    before = below()
    analyst.click_candidate(JOINED)
    assert analyst.tree.structure.split(0).column == JOINED and below() == before
    analyst.choose(analyst.panel.below, "Regrow below")
    analyst.click_candidate(SIZE)
    assert analyst.tree.structure.split(0).column == SIZE and below() != before


def test_the_candidates_of_another_node_cannot_be_clicked(at_root):
    at_root.click_candidate(AGE)
    point = at_root.candidate_box(SPEND).center()
    at_root.document.select_node(1)
    at_root.click(at_root.panel.candidates.viewport(), point)
    assert len(at_root.tree.structure) == 3


def test_merge_class_name_and_rows(analyst):
    analyst.open(mixed_frame()[["region", "y"]], splits=Splits.MULTIWAY, prune=Prune.NONE)
    first = int(analyst.tree.structure.ids[1])
    analyst.click_card(first)
    analyst.press(Key.Key_M)
    analyst.pick_from_menu("west")
    assert analyst.tree.structure.split(0).groups[0] == (0, 4)
    other = analyst.tree.schema.classes[1 - analyst.tree.node_predictions[1]]
    analyst.press(Key.Key_C)
    analyst.pick_from_menu(other)
    assert analyst.panel.summary.verdict.text().startswith(f"Predicts {other}, set by hand")
    analyst.press(Key.Key_N)
    dialog = analyst.shown(NoteDialog)
    analyst.type(dialog.name, "<b>{Edges}")
    analyst.bot.keyClick(dialog.name, Key.Key_Return)
    analyst.settle()
    assert analyst.panel.summary.title.lines == [f"Leaf {first} · <b>{{Edges}}"]
    analyst.press(Key.Key_R)
    reached = analyst.tree.predict(analyst.document.project.table).leaves
    assert len(analyst.window.panel("data").grid.cells.rows) == (reached == 1).sum()


def test_the_leaves_table_follows_edits_and_is_linked_to_the_canvas(at_root):
    analyst, project = at_root, at_root.document.project
    leaves = analyst.window.show_panel("leaves")
    analyst.click_candidate(SPEND)
    analyst.choose(leaves.averaged, "age")
    analyst.choose(leaves.part, "Held-out rows")
    held = mixed_frame().iloc[project.partition.test]
    high = held[held.spend > analyst.tree.structure.split(0).cuts[0]]
    rate = (high.y == leaves.rated.currentText()).mean()
    table = leaves.table
    row = column_of(table, "Leaf").tolist().index(2)
    found = [column_of(table, title)[row] for title in ("Rows", "Rate", "Lift", "Mean age")]
    lift = rate / (held.y == leaves.rated.currentText()).mean()
    assert found == pytest.approx([len(high), rate, lift, high.age.mean()])
    table.sortByColumn(0, Qt.SortOrder.DescendingOrder)
    analyst.click(table.viewport(), table.visualRect(table.model().index(0, 1)).center())
    assert analyst.document.selected_id == 2
    analyst.click_card(1)
    assert table.currentIndex().row() == 1
    table.copy()
    assert "spend > " in QApplication.clipboard().text()


def test_new_data_with_and_without_the_target(at_root, tmp_path, choose_path):
    analyst = at_root
    analyst.click_candidate(SPEND)
    panel, new = analyst.window.show_panel("drift"), mixed_frame(900, seed=1, shift=20)

    def load(frame):
        frame.to_csv(tmp_path / "next.csv", index=False)
        choose_path(tmp_path / "next.csv")
        analyst.click(panel.choose)

    load(new)
    low = new.spend <= analyst.tree.structure.split(0).cuts[0]
    nodes = np.argsort(column_of(panel.table, "Node"))
    assert column_of(panel.table, "New rows")[nodes].tolist() == [900, low.sum(), (~low).sum()]
    rate = (new.y[low] == panel.rated.currentText()).mean()
    assert column_of(panel.table, "New rate")[nodes[1]] == pytest.approx(rate)
    load(new[["spend"]])
    assert column_of(panel.table, "Moved").tolist() == ["share", "share", ""]
    assert "shares only" in panel.summary.lines[0]
    analyst.click_candidate(AGE)
    assert "“age”" in panel.pages.hint.text() and not panel.table.isVisible()
    analyst.window.action("undo").trigger()
    analyst.settle()
    assert panel.table.isVisible()
