"""Working the dialogs that prepare the data, with mouse and keys."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
CONTROL = Qt.KeyboardModifier.ControlModifier


def retype(widget, text):
    widget.setFocus()
    QTest.keyClick(widget, Qt.Key.Key_A, CONTROL)
    QTest.keyClicks(widget, text)


def type_cell(table, row, text):
    cell = table.model().index(row, 1)
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(cell).center())
    retype(table.indexWidget(cell), text)


def select_levels(box, levels):
    box.clearSelection()
    for level in levels:
        spot = box.visualItemRect(box.item(box.levels().index(level))).center()
        QTest.mouseClick(box.viewport(), LEFT, CONTROL, spot)


def drag_levels(source, levels, target):
    """A drag needs a real pointer, so this sends the events that one ends in."""
    select_levels(source, levels)
    data, move = source.model().mimeData(source.selectedIndexes()), Qt.DropAction.MoveAction
    spot = target.viewport().rect().center()
    QApplication.sendEvent(
        target.viewport(), QDragEnterEvent(QPointF(spot), move, data, LEFT, PLAIN)
    )
    drop = QDropEvent(QPointF(spot), move, data, LEFT, PLAIN)
    QApplication.sendEvent(target.viewport(), drop)
    assert drop.isAccepted()
    for item in source.selectedItems():
        source.takeItem(source.row(item))


def pick(text):
    """In the searchable list that is open."""
    popup = QApplication.activePopupWidget()
    QTest.keyClicks(popup.search, text)
    QTest.keyClick(popup.search, Qt.Key.Key_Return)


def prepare(columns, words):
    """Choose the entry of the Columns tab's Prepare menu that has these words."""
    QTest.mouseClick(columns.prepare, LEFT)
    menu = QApplication.activePopupWidget()
    entry = next(each for each in menu.actions() if words in each.text())
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(entry).center())
    return QApplication.activeModalWidget()
