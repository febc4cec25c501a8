"""The dialog of the working behind a split, on the sample that shows why gain ratio exists."""

import pytest
from PySide6.QtGui import QAction

from gui.editing.working import WorkingView
from tests.gui.driving import pick


def opened(window, settle, sample):
    window.findChild(QAction, f"sample_{sample}").trigger()
    settle()
    window.document.select_node(0)
    window.action("show_working").trigger()
    settle()
    return window.findChild(WorkingView)


def test_gain_picks_the_identifier_and_the_ratio_does_not(window, settle):
    view = opened(window, settle, "customers")
    assert window.document.tree.structure.leaf_count == 20
    shown = {each.title: list(each.values) for each in view.tests.columns}
    assert shown["Gain"] == pytest.approx([1, 0.620, 0.029], abs=5e-4)
    assert shown["Split information"] == pytest.approx([4.322, 1.522, 1], abs=5e-4)
    assert shown["Gain ratio"] == pytest.approx([0.231, 0.408, 0.029], abs=5e-4)
    assert not view.scan.isVisible() and view.curves.isVisible()


def test_it_follows_the_selection_and_the_chosen_column(window, settle, qtbot):
    view = opened(window, settle, "iris")
    pick(qtbot, view.column, "Sepal width")
    settle()
    assert view.scan.name == "Cuts of Sepal width"
    leaf = int(window.document.tree.structure.ids[1])
    window.document.select_node(leaf)
    settle()
    assert view.title.text().startswith(f"Node {leaf}: Gini 0.000")
    view.window().close()
    window.action("lone_root").trigger()
    settle()


def test_impurity_is_in_the_node_panel_and_on_cards_by_choice(window, settle):
    opened(window, settle, "borrowers").window().close()
    arranger = window.panel("canvas").canvas.arranger
    shown = window.panel("node").summary.impurity
    assert "Gini 0.420, entropy 0.881 bits, error 0.300" in shown.toolTip()
    plain = arranger.drafts.cards.card(0).lines
    window.action("impurity_on_cards").trigger()
    settle()
    *same, added = arranger.drafts.cards.card(0).lines
    assert tuple(same) == plain and f"{added.left} {added.right}" == shown.text()
