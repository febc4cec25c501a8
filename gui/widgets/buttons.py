"""Buttons that several panels have."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QPushButton, QToolButton

from gui.theme import icon
from gui.widgets.text import tooltip


def action_button(text: str, action: QAction) -> QPushButton:
    """Runs a command, and has its tooltip."""
    button = QPushButton(text)
    button.setToolTip(action.toolTip())
    button.clicked.connect(action.trigger)
    return button


def remove_button(name: str) -> QToolButton:
    button = QToolButton()
    button.setAccessibleName(name)
    button.setToolTip(tooltip(name))
    button.setIcon(icon("mdi6.close"))
    return button
