"""Labels and tooltips in which users' text stays text."""

import html

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel


def label(text: str = "", tone: str = "", wrap: bool = False) -> QLabel:
    """A plain-text label. `tone` is "muted", "heading", "figure" or "warning"."""
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setProperty("tone", tone)
    made.setWordWrap(wrap)
    return made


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
