"""Saving or copying a figure, with the title, labels and size that the analyst gave it."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated

import msgspec
from PySide6.QtWidgets import QWidget

from engine.errors import UserError
from engine.project.project import saved_in
from gui.rendering.figures import FIGURE_FORMATS, Figure, FigurePage, put_on_clipboard
from gui.rendering.fonts import Fonts
from gui.rendering.text_check import with_room, with_smaller_text
from gui.widgets.dialogs import choose_file_to_save
from gui.widgets.owner import main_window

MILLIMETRES = (40, 5000)
DPI = (36, 1200)
_Pixels = Annotated[float, msgspec.Meta(ge=100, le=20_000)]


class FigureEdits(msgspec.Struct, frozen=True):
    title: str
    labels: tuple[str, ...]
    # In pixels, at 96 to the inch. None is the figure's own, enlarged if its text needs that.
    size: tuple[_Pixels, _Pixels] | None = None
    dpi: Annotated[int, msgspec.Meta(ge=DPI[0], le=DPI[1])] = 192

    def applied(self, figure: Figure, fonts: Fonts) -> tuple[Figure, float]:
        """With the zoom at which to draw it: below 1 if a chosen size needs smaller text."""
        edited = replace(figure.labelled(self.labels), title=self.title)
        if self.size is None:
            return with_room(edited, fonts), 1
        return with_smaller_text(replace(edited, size=self.size), fonts)


class FigureExport:
    """The project remembers the edits for as long as the figure's own words stay the same."""

    def __init__(self, owner: QWidget, stem: str, figure: Figure) -> None:
        self.window, self.stem, self.figure = main_window(owner), stem, figure
        self._key = "figure: " + " | ".join((stem, figure.title, *figure.labels))

    @property
    def edits(self) -> FigureEdits:
        none = FigureEdits(self.figure.title, self.figure.labels)
        saved = saved_in(self.window.document.view, self._key, none)
        return saved if len(saved.labels) == len(none.labels) else none

    @edits.setter
    def edits(self, edits: FigureEdits) -> None:
        self.window.document.view[self._key] = msgspec.json.decode(msgspec.json.encode(edits))

    def page(self) -> FigurePage:
        edits, fonts = self.edits, Fonts()
        figure, zoom = edits.applied(self.figure, fonts)
        return FigurePage(figure, edits.dpi, fonts=fonts, zoom=zoom)

    def save(self, suffix: str = ".svg") -> bool:
        """Ask for a file, proposing this format. Returns whether it was written."""
        formats = {suffix: FIGURE_FORMATS[suffix]} | FIGURE_FORMATS
        if path := choose_file_to_save(self.window, "Export the figure", self.stem, formats):
            try:
                self.page().save(path)
            except UserError as error:
                self.window.show_error(error)
                return False
        return path is not None

    def copy(self) -> None:
        page = self.page()
        put_on_clipboard(page.image(), page.svg())
