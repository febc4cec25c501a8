"""The undo and redo commands."""

from PySide6.QtGui import QKeySequence

from engine.data.core.naming import shortened
from gui.widgets.text import menu_text, tooltip
from gui.window.main_window import Window

_LONGEST_IN_MENU = 48


def undo(window: Window) -> None:
    """Undo the last step, or cancel the one that is still being worked out."""
    document = window.document
    if document.history is not None:
        document.go_to(document.history.position - (not document.busy))


def redo(window: Window) -> None:
    document = window.document
    if document.history is not None:
        document.go_to(document.history.position + 1)


def name_steps(window: Window) -> None:
    """Say in the menu and the tooltips which step each command would take."""
    history = window.document.history
    if history is None:
        return
    for verb, possible, position in (
        ("Undo", history.can_undo, history.position),
        ("Redo", history.can_redo, history.position + 1),
    ):
        action = window.action(verb.lower())
        step = f": {history.steps[position].label}" if possible else ""
        short = shortened(step, _LONGEST_IN_MENU)
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setText(f"&{verb}{menu_text(short)}")
        action.setToolTip(tooltip(f"{verb}{step} ({keys})"))
