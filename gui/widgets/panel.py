"""The base of every panel."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import SignalInstance
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from gui.theme import THEME
from gui.widgets.background import Background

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

    def background(self, inputs: Callable[[], object], keep: int = 1) -> Background[Any]:
        """A result for `refresh` to `get`. The panel refreshes again when it comes."""
        made = Background[Any](self.document, inputs, keep)
        self.watch(made.changed)
        return made

    def invalidate(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            with self.main.showing_errors():
                self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._stale:
            self.invalidate()
