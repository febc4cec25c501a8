import math

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QDialogButtonBox, QPushButton

from engine.trees.core.presets import PRESETS
from gui.growing.costs_dialog import CostsDialog
from resources import FOLDER

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def grow(window, settle):
    window.open_path(FOLDER / "samples" / "credit.csv", "Risk")
    settle()
    return window.panel("grow")


def choose(qtbot, box, first_letters):
    box.setFocus()
    qtbot.keyClicks(box, first_letters)


def type_into(qtbot, box, text):
    box.setFocus()
    box.selectAll()
    qtbot.keyClicks(box, text)
    qtbot.keyClick(box, Qt.Key.Key_Return)


def test_quick_changes_add_up_and_can_be_undone(qtbot, window, settle, grow):
    default = window.document.tree
    choose(qtbot, grow.controls["criterion"], "En")
    choose(qtbot, grow.controls["prune"], "No")
    type_into(qtbot, grow.controls["max_depth"], "3")
    settle()
    tree = window.document.tree
    assert (tree.recipe.criterion, tree.recipe.prune, tree.structure.leaf_count) == (
        "entropy",
        "none",
        8,
    )
    assert grow.controls["preset"].currentText() == "Custom"
    window.document.go_to(0)
    assert window.document.tree is default
    assert grow.controls["max_depth"].text() == "Any"


def test_a_preset_fills_the_controls(qtbot, window, settle, grow):
    choose(qtbot, grow.controls["preset"], "C4")
    settle()
    assert window.document.tree.recipe == PRESETS["c4.5"]
    assert grow.controls["prune"].currentText() == "Pessimistic"
    assert grow.controls["guards"].isChecked()
    assert grow.controls["confidence"].isEnabled()


def test_settings_that_cannot_go_together_are_disabled_with_the_reason(qtbot, settle, grow):
    qtbot.mouseClick(grow.sections["Kinds of test"], LEFT)
    choose(qtbot, grow.controls["intervals"], "Su")
    settle()
    assert not grow.controls["oblique"].isEnabled()
    assert "two-way cuts" in grow.controls["oblique"].toolTip()
    variance = grow.controls["criterion"].model().item(5)
    assert not variance.isEnabled()
    assert "numeric target" in variance.toolTip()


def test_the_target_and_the_share_held_out(qtbot, window, settle, grow):
    qtbot.mouseClick(for_classes := grow.sections["Rare classes and costs"], LEFT)
    grow.controls["target"].setCurrentText("Age")
    settle()
    type_into(qtbot, grow.controls["holdout"], "20")
    settle()
    assert not window.document.tree.schema.classes
    assert not for_classes.isVisible() and not grow.costs.isVisible()
    assert grow.controls["criterion"].currentText() == "Auto: Variance"
    assert len(window.document.project.partition.test) == 200


def test_costs_are_typed_into_a_matrix(qtbot, window, settle, grow):
    qtbot.mouseClick(grow.sections["Rare classes and costs"], LEFT)
    qtbot.mouseClick(grow.costs, LEFT)
    dialog = grow.findChild(CostsDialog)
    cell = dialog.table.visualRect(dialog.table.model().index(0, 2))
    qtbot.mouseClick(dialog.table.viewport(), LEFT, pos=cell.center())
    qtbot.keyClicks(dialog.focusWidget(), "5")
    qtbot.mouseClick(dialog.buttons.button(QDialogButtonBox.StandardButton.Ok), LEFT)
    settle()
    tree = window.document.tree
    assert tree.decision.costs == ((0, 5), (1, 0))
    assert tree.schema.classes[tree.node_predictions[0]] == "bad"


def test_dragging_on_the_pruning_curve_reshapes_the_tree_at_once(qtbot, window, settle, grow):
    panel, before = window.show_panel("pruning"), window.document.project
    settle()
    plot, document = panel.plot, window.document

    def at(leaves_log):
        middle = plot.box.viewRect().center().y()
        return plot.mapFromScene(plot.box.mapViewToScene(QPointF(leaves_log, middle)))

    qtbot.mousePress(plot.viewport(), LEFT, pos=at(1.0))
    assert document.tree.structure.leaf_count == min(
        panel.curve.leaves, key=lambda n: abs(math.log(n / 10))
    )
    assert document.project is before
    qtbot.mouseMove(plot.viewport(), at(0.3))
    qtbot.mouseRelease(plot.viewport(), LEFT, pos=at(0.3))
    settle()
    assert document.project.tree.structure.leaf_count == 2
    qtbot.keyClick(plot, Qt.Key.Key_Right)
    settle()
    assert document.project.tree.structure.leaf_count == panel.curve.leaves[2]
    qtbot.mouseClick(grow.lift_limit, LEFT)
    settle()
    assert document.tree.structure.leaf_count == before.tree.structure.leaf_count


def test_importance_lists_the_used_columns_largest_first(window, settle, grow):
    panel = window.show_panel("importance")
    settle()
    names, shares = (column.values for column in panel.table.columns)
    assert names[0] == "Checking account"
    assert len(names) == len(window.document.tree.used_columns())
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1)


def test_cancel_keeps_the_tree_and_resets_the_controls(qtbot, window, settle, grow):
    before = window.document.project
    choose(qtbot, grow.controls["criterion"], "En")
    window.statusBar().cancel.click()
    settle()
    assert window.document.project is before
    assert grow.controls["criterion"].currentText() == "Auto: Entropy"


@pytest.mark.parametrize("content", [b"", bytes(range(256)) * 8, None, b"x,y\n1,a\n2,a\n3,a\n"])
def test_a_bad_file_gets_a_plain_message_and_the_window_carries_on(
    window, settle, tmp_path, content
):
    path = tmp_path / "table.csv"
    if content is not None:
        path.write_bytes(content)
    window.open_path(path, "y")
    settle()
    assert window.banner.isVisible()
    assert window.banner.property("problem")
    assert not window.action("export_diagram").isEnabled()
    window.open_path(FOLDER / "samples" / "iris.csv")
    settle()
    assert window.action("export_diagram").isEnabled()


def test_the_criterion_says_what_is_used_until_one_is_chosen(qtbot, window, settle, grow):
    assert grow.controls["criterion"].currentText() == "Auto: Entropy"
    choose(qtbot, grow.controls["prune"], "No")
    settle()
    assert grow.controls["criterion"].currentText() == "Auto: Gini"
    assert window.document.tree.criterion == "gini"


def test_where_no_pattern_is_found_a_tree_can_be_grown_anyway(qtbot, window, settle, tmp_path):
    noise = np.random.default_rng(1).normal(size=(300, 3))
    np.savetxt(tmp_path / "noise.csv", noise, "%.3f", ",", header="a,b,y", comments="")
    window.open_path(tmp_path / "noise.csv", "y")
    settle()
    button = window.findChild(QPushButton, "grow_anyway")
    assert button.isVisible()
    assert button.parent().message.text().startswith("No pattern was found")
    qtbot.mouseClick(button, LEFT)
    settle()
    assert window.document.tree.structure.leaf_count > 1
    assert not button.isVisible()
