"""Lines of text that never widen their panel."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from gui.theme import THEME
from gui.widgets.painting import write_elided
from gui.widgets.text import tooltip


class Lines(QWidget):
    """Plain lines, each shortened to fit, so that no text can widen the panel."""

    def __init__(self, ink: str) -> None:
        super().__init__()
        self._ink = ink
        self.lines: list[str] = []

    def show_lines(self, lines: list[str], whole: str | None = None) -> None:
        """`whole` is the tooltip, if that says more than the lines."""
        self.lines, whole = lines, "\n".join(lines) if whole is None else whole
        self.setFixedHeight(len(lines) * self.fontMetrics().height())
        self.setToolTip(tooltip(whole))
        self.setAccessibleName(whole)
        self.setVisible(bool(lines))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, height = QPainter(self), self.fontMetrics().height()
        for at, line in enumerate(self.lines):
            box = QRectF(0, at * height, self.width(), height)
            write_elided(painter, box, line, getattr(THEME.colours, self._ink))
