"""The base of every panel."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from gui.theme import THEME

if TYPE_CHECKING:
    from gui.window.main_window import Window


class Panel(QWidget):
    """Refreshes when the document or the theme changes, or if hidden then, when next shown."""

    def __init__(self, window: Window) -> None:
        super().__init__()
        self.main = window
        self.document = window.document
        self.jobs = window.jobs
        self._stale = True
        self.watch(self.document.changed)
        self.watch(THEME.changed)

    def refresh(self) -> None:
        """Show the document as it is now. Anything that grows with the rows goes in a job."""
        raise NotImplementedError

    def watch(self, signal: SignalInstance) -> None:
        signal.connect(self.invalidate)

    def invalidate(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            with self.main.showing_errors():
                self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._stale:
            self.invalidate()
