"""Drawing a confusion matrix. Actual classes run down and predicted ones across."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from engine.evaluation.measures import MEASURES
from engine.evaluation.metrics import Confusion
from engine.evaluation.tabulating import count_text
from engine.palette import mixed
from gui.rendering.figures import Figure
from gui.rendering.fonts import Fonts, Style
from gui.rendering.surfaces import Box, Surface, write
from gui.theme import Colours

_LINE = Style.LABEL.height + 1


class CellLayout(NamedTuple):
    """Where the cells lie. Names take `names` before them and `header` above them."""

    first: Box
    names: float
    header: float
    totals: bool
    upright: bool
    # With no room for names above the columns, the classes are numbered.
    numbered: bool

    def box(self, row: int, column: int) -> Box:
        x, y, width, height = self.first
        return Box(x + column * width, y + row * height, width, height)


@dataclass(frozen=True, eq=False)
class MatrixFigure(Figure):
    """Small cells keep only their colour."""

    confusion: Confusion
    # "" for counts, or shares of each "row" or "column".
    shares: str = ""
    totals: bool = True
    # Above the columns, and beside the rows.
    axis_labels: tuple[str, ...] = ("Predicted", "Actual")

    @property
    def labels(self) -> tuple[str, ...]:
        return self.axis_labels

    def labelled(self, labels: tuple[str, ...]) -> Self:
        return replace(self, axis_labels=labels)

    def fitted(self, fonts: Fonts) -> "MatrixFigure":
        """At a size that has room for every name and number."""
        count, names = len(self.confusion.classes), min(self._widest_name(fonts), 260)
        cell = self._widest_cell(fonts) + 16
        across, down = (max(96, names), 52) if count <= 5 else (cell, 24)
        width, header = names + count * across + cell + 100, 30 if names <= across else names
        return replace(self, size=(int(max(width, 480)), int(header + count * down + 110)))

    def cell_text(self, row: int, column: int) -> str:
        confusion, count = self.confusion, self.confusion.counts[row, column]
        if not self.shares:
            return count_text(count)
        whole = confusion.support[row] if self.shares == "row" else confusion.called[column]
        return MEASURES["recall"].text(count / whole) if whole else "–"

    def _widest_name(self, fonts: Fonts) -> float:
        return max(fonts.width(name, Style.LABEL) for name in self.confusion.classes) + 10

    def _widest_cell(self, fonts: Fonts) -> float:
        longest = "100.0%" if self.shares else count_text(self.confusion.counts.max())
        return fonts.width(longest, Style.HEADING)

    def layout(self, fonts: Fonts, area: Box) -> CellLayout:
        count, line = len(self.confusion.classes), _LINE
        widest, cell = self._widest_name(fonts), self._widest_cell(fonts)
        across, down = area.width - line - 2, area.height - line
        wanted = 96 if count <= 5 else cell + 16
        names = min(widest, max(across * 0.3, across - count * wanted - 44))
        total = fonts.width(count_text(self.confusion.support.max()), Style.LABEL) + 14
        roomy = (across - names - total) / count > cell + 8
        totals = roomy and self.totals and down > (count + 2) * (line + 2)
        width = min((across - names - total * totals) / count, max(150, widest))
        spare = down - (count + totals) * (line + 2)
        upright = widest > width + 8 and line <= width < 60 and spare > 44
        header = min(widest, spare) if upright else line + 2
        height = min((down - header - (line + 2) * totals) / count, 72)
        if height < line - 4:
            names, width = 0, min(across / count, 150)
        used = names + count * width + total * totals
        left, top = area.x + line + 2 + names + (across - used) / 2, area.y + line + header
        numbered = bool(names) and not upright and width <= 2 * line and widest - 8 > width
        first = Box(left, top, max(width, 0.1), max(height, 0.1))
        return CellLayout(first, names, header, totals, upright, numbered)

    def draw_body(self, surface: Surface, area: Box, colours: Colours) -> None:
        layout, counts = self.layout(surface.fonts, area), self.confusion.counts
        self._draw_margins(surface, layout, colours)
        x, y, width, height = layout.first
        strengths = np.nan_to_num(self.confusion.shares(self.shares or "row"))
        room = min(height / _LINE, width / (self._widest_cell(surface.fonts) + 3))
        styles = (Style.LARGE, Style.LARGE_BOLD) if room > 2 else (Style.LABEL, Style.HEADING)
        styles = styles if room >= 1 else (Style.TINY, Style.TINY)
        smallest, sparse = min(width, height), len(counts) > 12
        gap, radius = (1.5, 5) if smallest > 24 else (0.5, 2) if smallest > 8 else (0, 0)
        if sparse:
            surface.box(Box(x, y, width * len(counts), height * len(counts)), 0, colours.window)
        for row, column in np.argwhere((counts > 0) | (not sparse)).tolist():
            count, share, box = counts[row, column], strengths[row, column], layout.box(row, column)
            # Without numbers, colour alone must show the rarer errors.
            strength = 0.08 + 0.42 * share if room >= 0.75 else 0.2 + 0.8 * share**0.5
            ink = colours.accent if row == column else colours.warning
            fill = mixed(colours.surface, ink, round(strength, 2)) if count else colours.window
            surface.box(box.grown(-gap), radius, fill)
            if room >= 0.75:
                text, ink = self.cell_text(row, column), colours.text if count else colours.faint
                write(surface, box.centre, text, styles[row == column], ink, anchor=0.5)

    def _draw_margins(self, surface: Surface, layout: CellLayout, colours: Colours) -> None:
        confusion, (left, top, width, height) = self.confusion, layout.first
        wide, tall = len(confusion.classes) * width, len(confusion.classes) * height
        muted = partial(write, surface, style=Style.LABEL, colour=colours.muted)
        named = partial(write, surface, style=Style.LABEL, colour=colours.text, cut_middle=True)
        muted((left + wide / 2, top - layout.header - _LINE / 2), self.labels[0], anchor=0.5)
        beside = left - layout.names - _LINE / 2 - 2
        muted((beside, top + tall / 2), self.labels[1], anchor=0.5, upright=True)
        for at, name in enumerate(confusion.classes):
            x, y = layout.box(at, at).centre
            if layout.names:
                text = f"{name} ({at + 1})" if layout.numbered else name
                named((left - 6, y), text, room=layout.names - 6, anchor=1)
            heading = str(at + 1) if layout.numbered else name
            if layout.upright:
                named((x, top - 3), name, room=layout.header - 3, upright=True)
            elif width > 2 * _LINE or surface.fonts.width(heading, Style.LABEL) < width - 2:
                named((x, top - _LINE / 2 - 2), heading, room=width - 2, anchor=0.5)
            if layout.totals:
                muted((left + wide + 8, y), count_text(confusion.support[at]))
                muted((x, top + tall + _LINE / 2 + 1), count_text(confusion.called[at]), anchor=0.5)
