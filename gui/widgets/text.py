"""Labels and tooltips in which users' text stays text."""

import html

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy


def label(text: str = "", tone: str = "", wrap: bool = False) -> QLabel:
    """A plain-text label. `tone` is "muted", "heading", "figure" or "warning"."""
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setProperty("tone", tone)
    made.setWordWrap(wrap)
    return made


class ElidedLabel(QLabel):
    """One line of plain text, cut short where it does not fit and whole in its tooltip."""

    def __init__(self, text: str = "", tone: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("tone", tone)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.split()))
        self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(20, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), int(self.alignment()), text)


def hint(text: str = "") -> QLabel:
    """What an empty panel says to do next."""
    made = label(text, "muted", wrap=True)
    made.setAlignment(Qt.AlignmentFlag.AlignCenter)
    made.setMargin(16)
    return made


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is rich text, so make it rich and escape it."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def menu_text(text: str) -> str:
    """For menus, buttons and tabs, where an ampersand would mark a shortcut."""
    return text.replace("&", "&&")
