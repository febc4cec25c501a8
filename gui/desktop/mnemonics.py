"""Keeping the letters typed in a menu for that menu."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMainWindow, QMenu

_CHORD = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier


class MnemonicsFirst(QObject):
    """An event filter that stops one-letter shortcuts from acting while a menu is open."""

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        for menu in (window.menuBar(), *window.findChildren(QMenu)):
            menu.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        event.setAccepted(not event.modifiers() & _CHORD)
        return event.isAccepted()
