"""Reaching the main window from a widget, even one in a dialog."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtWidgets import QWidget

if TYPE_CHECKING:
    from engine.progress import Progress
    from gui.window.main_window import Window


def main_window(widget: QWidget) -> Window:
    while (parent := widget.parentWidget()) is not None:
        widget = parent
    return cast("Window", widget)


def save_in_background(
    widget: QWidget, path: Path, write: Callable[[Progress], object], label: str
) -> None:
    window = main_window(widget)

    def done(_: object) -> None:
        window.statusBar().showMessage(f"Saved {path.name}", 6000)

    window.jobs.start(path, write, done, label=label)
