"""Showing a figure in a widget, and the menu items that save or copy it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QMenu, QWidget

from engine.errors import UserError
from gui.rendering.figures import FIGURE_FORMATS, Figure, FigurePage, put_on_clipboard
from gui.rendering.fonts import Fonts
from gui.rendering.surfaces import Box, QtSurface
from gui.widgets.dialogs import choose_file_to_save
from gui.widgets.owner import main_window

# For the GUI thread only.
widget_fonts = cache(Fonts)


def area_of(widget: QWidget) -> Box:
    return Box(0, 0, widget.width(), widget.height())


@contextmanager
def surface_on(widget: QWidget) -> Iterator[QtSurface]:
    with QPainter(widget) as painter:
        yield QtSurface(painter, widget_fonts())


def add_figure_actions(menu: QMenu, owner: QWidget, stem: str, figure: Figure) -> None:
    def export(suffix: str) -> None:
        formats = {suffix: FIGURE_FORMATS[suffix]} | FIGURE_FORMATS
        if path := choose_file_to_save(owner, "Export the chart", stem, formats):
            try:
                FigurePage(figure).save(path)
            except UserError as error:
                main_window(owner).show_error(error)

    def copy() -> None:
        page = FigurePage(figure)
        put_on_clipboard(page.image(), page.svg())

    for suffix in FIGURE_FORMATS:
        menu.addAction(f"Export as {suffix[1:].upper()}…", partial(export, suffix))
    menu.addAction("Copy as a picture", copy)
