"""A survival tree, made and used from the window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog

from engine.data.core.roles import Role
from engine.trees.diagram.cards import Cards
from gui.data import steps
from gui.widgets.fields import DecimalBox
from tests.survival_tables import followed


@pytest.fixture
def sample(analyst):
    analyst.window.findChild(QAction, "sample_survival").trigger()
    analyst.settle()
    return analyst


def test_the_sample_opens_on_a_survival_tree_with_no_model_that_ignores_censoring(sample):
    tree, window = sample.tree, sample.window
    assert tree.event[1] == "died"
    assert tree.structure.leaf_count > 2
    sample.click_card(0)
    events, curve = tree.tally.counts[0, 1], tree.curves[0]
    cells = {row[0]: row[1] for row in sample.panel.summary.figures.cells}
    assert (cells["Events"], float(cells["Median"])) == (str(events), curve.median)
    medians = window.show_panel("matrix").medians
    sample.settle()
    assert medians.isVisible()
    assert medians.text().count("●") == tree.structure.leaf_count
    assert medians.heightForWidth(medians.width()) <= medians.height()
    notes = window.panel("matrix").side.notes.text()
    assert "Log-rank" in notes and "Median" not in notes
    assert window.action("new_tree").isEnabled()
    assert not window.action("new_forest").isEnabled()
    assert window.show_panel("forest").grow_forest.isHidden()


def test_the_time_is_chosen_in_a_dialog_or_beside_the_calibration_and_undone(sample):
    window, structure, usual = sample.window, sample.tree.structure, sample.tree.survival_time
    window.action("survival_time").trigger()
    box = sample.shown(QDialog).findChild(DecimalBox)
    sample.type(box, "12")
    sample.bot.keyClick(box, Qt.Key.Key_Return)
    sample.settle()
    assert Cards(sample.tree).card(0).face.beside == "at 12"
    panel = window.show_panel("curves")
    sample.settle()
    assert (panel.time.value(), panel.made.outcomes.time) == (12, 12)
    sample.type(panel.time, "24")
    sample.bot.keyClick(panel.time, Qt.Key.Key_Return)
    sample.settle()
    assert (sample.tree.survival_time, panel.made.outcomes.time) == (24, 24)
    assert sample.tree.structure is structure
    while sample.tree.decision.time is not None:
        window.action("undo").trigger()
        sample.settle()
    assert panel.time.value() == usual


def test_a_leaf_is_split_by_hand_and_the_leaves_are_joined_into_risk_groups(sample):
    leaves = sample.tree.structure.leaf_count
    sample.click_card(int(sample.tree.structure.ids[-1]))
    editor = sample.editor("Age (years)")
    sample.bot.keyClick(editor, Qt.Key.Key_Return)
    sample.settle()
    assert sample.tree.structure.leaf_count == leaves + 1
    sample.window.action("risk_groups").trigger()
    sample.pick_from_menu("2 groups")
    tree = sample.tree
    riskiest = (tree.node_hazards * tree.structure.is_leaf).argmax()
    assert (tree.actions.names[0], tree.action_at(riskiest)) == ("Low risk", "High risk")


def test_an_unclear_event_column_is_asked_about(analyst):
    frame = followed(300)
    analyst.open(frame.assign(event=frame["event"].map({0: "B", 1: "A"})))
    steps.choose_role(analyst.window, analyst.document, ["event"], Role.EVENT)
    analyst.answer("A")
    training = analyst.document.project.partition.training
    assert analyst.tree.tally.counts[0, 1] == frame["event"][training].sum()
