"""The steps of docs/tutorial.md, done in the real window with mouse and keys."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialogButtonBox

Key = Qt.Key


def follow_tutorial(window, settle, look):
    """Steps 1 to 5. `look(name, widget)` is called wherever the tutorial has a picture."""

    def type_in(widget, text, then=Key.Key_Return):
        widget.setFocus()
        QTest.keyClick(widget, Key.Key_A, Qt.KeyboardModifier.ControlModifier)
        QTest.keyClicks(widget, text)
        QTest.keyClick(widget, then)
        settle()

    def dialog_of(action):
        window.action(action).trigger()
        settle()
        return QApplication.activeModalWidget()

    def click_card(node):
        view = window.panel("canvas").canvas.view
        spot = view.card_rect(view.diagram.place_of(node)).center().toPoint()
        QTest.mouseClick(view, Qt.MouseButton.LeftButton, pos=spot)
        settle()

    window.findChild(QAction, "sample_credit").trigger()
    settle()

    grow = window.panel("grow")
    grow.controls["prune"].setFocus()
    QTest.keyClicks(grow.controls["prune"], "None")
    settle()
    type_in(grow.controls["max_depth"], "3", then=Key.Key_Tab)
    type_in(grow.controls["min_leaf"], "30", then=Key.Key_Tab)
    recipe = window.document.tree.recipe
    assert (recipe.prune, recipe.max_depth, recipe.min_leaf) == ("none", 3, 30)

    click_card(1)
    editor = dialog_of("edit_split")
    assert editor.column.currentText() == "Duration (months)"
    type_in(editor.cuts.field, "24", then=Key.Key_End)
    look("editor", editor)
    QTest.mouseClick(editor.apply, Qt.MouseButton.LeftButton)
    settle()
    type_in(dialog_of("annotate_node").name, "Low balance")

    grow.costs.click()
    settle()
    costs = QApplication.activeModalWidget()
    cell = costs.table.model().index(0, 2)
    costs.table.setCurrentIndex(cell)
    type_in(costs.table.indexWidget(cell), "2")
    QTest.mouseClick(costs.buttons.button(QDialogButtonBox.Ok), Qt.MouseButton.LeftButton)
    settle()
    click_card(1)
    look("costs", window)

    window.action("cross_validate").trigger()
    settle()
