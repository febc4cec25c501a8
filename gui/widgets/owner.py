"""Finding the main window from a widget, even one in a dialog."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from PySide6.QtWidgets import QWidget

if TYPE_CHECKING:
    from gui.window import Window


def main_window(widget: QWidget) -> Window:
    while (parent := widget.parentWidget()) is not None:
        widget = parent
    return cast("Window", widget)
