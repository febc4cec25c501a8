"""Editing a tree as its user does."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMenu

from gui.editing.split_editor import SplitEditor
from tests.gui.driving import LEFT, PLAIN, answer, pick
from tests.tables import project_of


class Analyst:
    """Works the window with the mouse and the keyboard."""

    def __init__(self, qtbot, window, settle):
        self.bot, self.window, self.document, self.settle = qtbot, window, window.document, settle

    @property
    def tree(self):
        return self.document.tree

    @property
    def panel(self):
        return self.window.show_panel("node")

    def open(self, frame, **settings):
        self.document.open(project_of(frame, "y", **settings), "Open")
        self.settle()

    def click(self, widget, point=None):
        self.bot.mouseClick(widget, LEFT, pos=point or widget.rect().center())
        self.settle()

    def press(self, key, modifier=PLAIN):
        self.window.activateWindow()
        view = self.window.show_panel("canvas").canvas.view
        view.setFocus()
        self.bot.waitUntil(view.hasFocus)
        self.bot.keyClick(view, key, modifier)
        self.settle()

    def click_card(self, node_id):
        view = self.window.show_panel("canvas").canvas.view
        self.window.action("fit_tree").trigger()
        self.settle()
        place = view.diagram.place_of(self.tree.structure.find(node_id))
        self.click(view, view.card_rect(place).center().toPoint())
        assert self.document.selected_id == node_id

    def candidate_box(self, column):
        listed = self.panel.candidates
        row = [each.column for each in listed.found].index(column)
        return listed.visualRect(listed.model().index(row))

    def click_candidate(self, column):
        self.click(self.panel.candidates.viewport(), self.candidate_box(column).center())

    def shown(self, kind):
        return next(each for each in self.window.findChildren(kind) if each.isVisible())

    def editor(self, column=None):
        self.click(self.panel.buttons["edit_split"])
        editor = self.shown(SplitEditor)
        if column is not None:
            self.choose(editor.column, column)
        return editor

    def choose(self, box, text):
        pick(self.bot, box, text)
        self.settle()
        assert box.currentText() == text

    def type(self, field, text):
        field.selectAll()
        self.bot.keyClicks(field, text)
        self.settle()

    def pick_from_menu(self, words):
        menu = self.shown(QMenu)
        action = next(each for each in menu.actions() if words in each.text())
        self.click(menu, menu.actionGeometry(action).center())

    def answer(self, text):
        answer(self.bot, self.window, text)
        self.settle()

    def click_level(self, editor, name):
        lists = [group.list for group in editor.groups.groups if group.isVisible()]
        for each in lists:
            for index in map(each.model().index, range(len(each.levels))):
                if index.data() == name:
                    self.click(each.viewport(), each.visualRect(index).center())
                    return each
        raise AssertionError(name)

    def drag_level(self, editor, name, group):
        # Qt's own drag loop needs a window system, so the drop is delivered directly.
        data = self.click_level(editor, name).dragged_data()
        move, where = Qt.DropAction.MoveAction, QPointF(20, 20)
        QApplication.sendEvent(
            group.list.viewport(), QDragEnterEvent(where, move, data, LEFT, PLAIN)
        )
        drop = QDropEvent(where, move, data, LEFT, PLAIN)
        QApplication.sendEvent(group.list.viewport(), drop)
