"""The steps of docs/tutorial.md, done in the real window with mouse and keys."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialogButtonBox

from tests.preparing import drag_levels, pick, prepare, retype, type_cell

Key = Qt.Key


def follow_tutorial(window, settle, look):
    """Steps 1 to 6. `look(name, widget)` is called wherever the tutorial has a picture."""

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

    window.findChild(QAction, "sample_loans").trigger()
    settle()

    def press(button):
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)
        settle()
        return QApplication.activeModalWidget()

    columns = window.show_panel("columns")
    settle()
    columns.choose("status")
    groups = prepare(columns, "Group")
    settle()
    wanted = {"bad": ["DEFAULT", "WRITE-OFF"], "good": ["PAID", "PAID EARLY"]}
    for (field, box), (name, levels) in zip(groups.groups, wanted.items(), strict=True):
        drag_levels(groups.loose, levels, box)
        retype(field, name)
    QTest.keyClick(groups.others, Key.Key_Down)
    retype(groups.name, "outcome")
    settle()
    press(groups.apply)
    assert window.document.project.problem.classes == ("bad", "good")

    formula = dialog_of("add_formula")
    retype(formula.name, "debt ratio")
    retype(formula.field, "debt / income")
    press(formula.apply)

    columns.choose("own_home")
    labels = prepare(columns, "Rename")
    settle()
    retype(labels.name, "Owns a home")
    type_cell(labels.labels, 0, "no")
    type_cell(labels.labels, 1, "yes")
    press(labels.apply)

    data = window.show_panel("data")
    settle()
    press(data.bar.filter)
    pick("prod")
    settle()
    levels = QApplication.activeModalWidget()
    levels.list.setCurrentIndex(levels.levels.index(levels.levels.levels.index("staff")))
    QTest.keyClick(levels.list, Key.Key_Space)
    press(levels.buttons.button(QDialogButtonBox.Ok))
    rule = press(data.keep_filters)
    assert rule.field.toPlainText() == "product IN ('car', 'home improvement', 'personal')"
    assert "227 rows" in rule.status.text()
    press(rule.apply)
    window.banner.hide()
    look("preparing", window)
    window.show_panel("canvas")
    window.activateWindow()

    grow = window.show_panel("grow")
    settle()
    grow.controls["prune"].setFocus()
    QTest.keyClicks(grow.controls["prune"], "None")
    settle()
    type_in(grow.controls["max_depth"], "3", then=Key.Key_Tab)
    type_in(grow.controls["min_leaf"], "30", then=Key.Key_Tab)
    recipe = window.document.tree.recipe
    assert (recipe.prune, recipe.max_depth, recipe.min_leaf) == ("none", 3, 30)

    click_card(0)
    editor = dialog_of("edit_split")
    assert editor.column.currentText() == "debt ratio"
    type_in(editor.cuts.field, "0.4", then=Key.Key_End)
    look("editor", editor)
    QTest.mouseClick(editor.apply, Qt.MouseButton.LeftButton)
    settle()
    click_card(1)
    type_in(dialog_of("annotate_node").name, "Low debt")

    grow.costs.click()
    settle()
    costs = QApplication.activeModalWidget()
    cell = costs.table.model().index(0, 2)
    costs.table.setCurrentIndex(cell)
    type_in(costs.table.indexWidget(cell), "4")
    QTest.mouseClick(costs.buttons.button(QDialogButtonBox.Ok), Qt.MouseButton.LeftButton)
    settle()
    click_card(1)
    look("costs", window)

    window.action("cross_validate").trigger()
    settle()
