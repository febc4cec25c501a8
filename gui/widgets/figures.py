"""Showing a figure in a widget, and the menu items that save or copy it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QMenu, QWidget

from gui.rendering.figures import FIGURE_FORMATS, Figure
from gui.rendering.fonts import Fonts
from gui.rendering.surfaces import Box, QtSurface
from gui.widgets.figure_exports import FigureExport

# For the GUI thread only.
widget_fonts = cache(Fonts)


def area_of(widget: QWidget) -> Box:
    return Box(0, 0, widget.width(), widget.height())


@contextmanager
def surface_on(widget: QWidget) -> Iterator[QtSurface]:
    with QPainter(widget) as painter:
        yield QtSurface(painter, widget_fonts())


def edit_figure(owner: QWidget, stem: str, figure: Figure) -> None:
    from gui.widgets.figure_dialog import FigureDialog

    FigureDialog(FigureExport(owner, stem, figure)).open()


def add_figure_actions(menu: QMenu, owner: QWidget, stem: str, figure: Figure) -> None:
    def save(suffix: str) -> None:
        FigureExport(owner, stem, figure).save(suffix)

    edit = partial(edit_figure, owner, stem, figure)
    menu.addAction("Export with a title, labels and size…", edit)
    for suffix in FIGURE_FORMATS:
        menu.addAction(f"Export as {suffix[1:].upper()}…", partial(save, suffix))
    menu.addAction("Copy as a picture", lambda: FigureExport(owner, stem, figure).copy())
