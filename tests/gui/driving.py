"""Working the window's controls with the mouse and the keyboard."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from gui.widgets.search import SearchList

LEFT = Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier
Key = Qt.Key


def pick(qtbot, box, words):
    """The entry of a list with this text, or else the first that has these words."""
    at = box.findText(words)
    at = box.findText(words, Qt.MatchFlag.MatchContains) if at < 0 else at
    assert at >= 0
    box.showPopup()
    if isinstance(popup := QApplication.activePopupWidget(), SearchList):
        popup.go_to(at)
        qtbot.keyClick(popup.search, Key.Key_Return)
        return
    box.view().setCurrentIndex(box.model().index(at, 0))
    qtbot.keyClick(box.view(), Key.Key_Return)


def questions(window):
    return [box for box in window.findChildren(QMessageBox) if box.isVisible()]


def answer(qtbot, window, words):
    (box,) = questions(window)
    buttons = (each for each in box.buttons() if words in each.text().replace("&", ""))
    qtbot.mouseClick(min(buttons, key=lambda each: len(each.text())), LEFT)
