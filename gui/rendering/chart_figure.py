"""Drawing an x-y chart: its legend, axes and series. Text is measured, so none of it overlaps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.charts import Axis, Chart, Limits, Series, Ticks
from gui.rendering.figures import Figure
from gui.rendering.fonts import Fonts, Style
from gui.rendering.surfaces import Box, Point, Surface, write
from gui.theme import Colours

_LINE = Style.SMALL.height + 4
_LONGEST_NAME, _LONGEST_TICK, _SHORTEST_TICK = 170, 140, 64
# A series, and its text's left, line and words. The last may have no series, and count the rest.
LegendEntry = tuple[Series | None, float, int, str]


class Frame(NamedTuple):
    """Limits of x and y laid on a box of pixels."""

    area: Box
    x: Limits
    y: Limits

    def across(self, x: Any) -> Any:
        return self.area.x + (x - self.x[0]) / (self.x[1] - self.x[0]) * self.area.width

    def down(self, y: Any) -> Any:
        return self.area.y + (self.y[1] - y) / (self.y[1] - self.y[0]) * self.area.height

    def pixels(self, places: Sequence[Point]) -> list[Point]:
        return [(self.across(x), self.down(y)) for x, y in places]

    def runs(self, x: ArrayLike, y: ArrayLike) -> list[list[Point]]:
        """The pixels of these places, in the stretches between those that are not finite."""
        pixels = np.c_[self.across(np.asarray(x)), self.down(np.asarray(y))]
        known = np.r_[False, np.isfinite(pixels).all(axis=1), False]
        ends = np.flatnonzero(np.diff(known)).reshape(-1, 2)
        return [pixels[start:end].tolist() for start, end in ends]

    def place(self, across: float, down: float) -> Point:
        """The place under a pixel."""
        return (
            self.x[0] + (across - self.area.x) / self.area.width * (self.x[1] - self.x[0]),
            self.y[1] - (down - self.area.y) / self.area.height * (self.y[1] - self.y[0]),
        )


def draw_series(surface: Surface, frame: Frame, series: Series, colours: Colours) -> None:
    x, y, colour = series.x, series.y, colours.named(series.colour)
    if series.mark == "guide":
        x, y = np.where(np.isnan(x), frame.x, x), np.where(np.isnan(y), frame.y, y)
    runs = frame.runs(x, y)
    if series.mark == "area":
        for run in runs:
            surface.polygon(run, colour, series.opacity)
    elif series.mark == "points":
        surface.dots([at for run in runs for at in run], series.size, colour, series.opacity)
    elif series.mark == "ticks":
        surface.lines([((a, b - 4), (a, b + 4)) for run in runs for a, b in run], colour, 1.2)
    else:
        surface.lines(runs, colour, series.size, series.opacity, series.dashed)


def legend_entries(
    fonts: Fonts, series: Sequence[Series], width: float, most_lines: int
) -> list[LegendEntry]:
    named, longest = [each for each in series if each.name], min(_LONGEST_NAME, max(width - 90, 60))
    entries, left, line = list[LegendEntry](), 0.0, 0
    for at, each in enumerate(named):
        text = fonts.elided(each.name, Style.SMALL, longest, in_middle=True)
        needed = fonts.width(text, Style.SMALL) + 32
        last_line, more = line + 1 == most_lines, len(named) - at
        if left and left + needed + (50 if last_line and more > 1 else 0) > width:
            if last_line:
                return [*entries, (None, left, line, f"+{more} more")]
            left, line = 0, line + 1
        entries.append((each, left + 18, line, text))
        left += needed
    return entries


def draw_legend(
    surface: Surface, corner: Point, entries: Sequence[LegendEntry], colours: Colours
) -> None:
    for series, left, line, text in entries:
        x, y = corner[0] + left, corner[1] + (line + 0.5) * _LINE
        write(surface, (x, y), text, Style.SMALL, colours.muted)
        if series is None:
            continue
        colour = colours.named(series.colour)
        if series.mark in ("line", "guide"):
            surface.lines([((x - 18, y), (x - 4, y))], colour, series.size, dashed=series.dashed)
        else:
            surface.dots([(x - 9, y)], 8, colour)


class ChartLayout:
    """Where the parts of a chart lie in an area, when it shows these limits."""

    def __init__(
        self,
        chart: Chart,
        limits: tuple[Limits, Limits],
        fonts: Fonts,
        area: Box,
        legend_lines: int = 8,
    ) -> None:
        self.chart, self._fonts, self._area = chart, fonts, area
        below = _LINE * (1 + bool(chart.x.label)) + 3
        # The legend's height and the ticks' width depend on each other, so the legend is placed
        # first for the whole width, and moved to the frame's left edge if it has room.
        self._legend = legend_entries(fonts, chart.series, area.width, legend_lines)
        above = (self._legend[-1][2] + 1) * _LINE + 3 if self._legend else _LINE / 3
        height = max(area.height - above - below, 1)
        self._up = self._ticks(chart.y, limits[1], height, upright=True)
        left = max((self._width(text) + 6 for _, text in self._up), default=12)
        left += (_LINE + 2) * bool(chart.y.label)
        width = max(area.width - left - 12, 1)
        self._across = self._ticks(chart.x, limits[0], width, upright=False)
        self.frame = Frame(Box(area.x + left, area.y + above, width, height), *limits)
        used = max((x + self._width(text) for _, x, _, text in self._legend), default=0)
        self._legend_left = area.x + min(left, max(area.width - used, 0))

    def _width(self, text: str) -> float:
        return self._fonts.width(text, Style.SMALL)

    def _ticks(self, axis: Axis, limits: Limits, length: float, upright: bool) -> Ticks:
        """As many as can be written side by side. Names are shortened, but numbers never."""
        fitting = max(int(length / (12 if upright else 24)), 2)
        for most in range(fitting if axis.names else min(max(fitting * 2 // 3, 2), 10), 0, -1):
            ticks = sorted(axis.ticks(*limits, most))
            if ticks and isinstance(axis.names, Mapping):
                room = _LONGEST_TICK if upright else max(length / len(ticks) - 8, _SHORTEST_TICK)
                ticks = [(at, self._fonts.elided(text, Style.SMALL, room)) for at, text in ticks]
            if all(
                (second - first) / (limits[1] - limits[0]) * length
                >= (
                    Style.SMALL.height if upright else (self._width(one) + self._width(two)) / 2 + 6
                )
                for (first, one), (second, two) in pairwise(ticks)
            ):
                break
        return ticks

    def draw(self, surface: Surface, colours: Colours) -> None:
        chart, frame, area, ink = self.chart, self.frame, self._area, colours.muted
        left, top, width, height = frame.area
        right, bottom = left + width, top + height
        if chart.grid:
            grid = [((x := frame.across(at), top), (x, bottom)) for at, _ in self._across]
            grid += [((left, y := frame.down(at)), (right, y)) for at, _ in self._up]
            surface.lines(grid, colours.border, 1, 0.5)
        corners = [(left, top)] * bool(self._up) + [(left, bottom), (right, bottom)]
        surface.lines([corners], colours.border, 1)
        free, y = area.x, bottom + _LINE / 2 + 4
        for at, text in self._across:
            # One at either end moves inward, and is left out if it then meets its neighbour.
            half = self._width(text) / 2
            x = min(max(frame.across(at), area.x + half), area.x + area.width - half)
            if x - half >= free - 0.01:
                write(surface, (x, y), text, Style.SMALL, ink, anchor=0.5)
                free = x + half + 3
        for at, text in self._up:
            write(surface, (left - 5, frame.down(at)), text, Style.SMALL, ink, anchor=1)
        below, beside = (left + width / 2, bottom + 1.5 * _LINE + 3), (area.x + 7, top + height / 2)
        write(surface, below, chart.x.label, Style.SMALL, ink, width + 20, 0.5)
        write(surface, beside, chart.y.label, Style.SMALL, ink, height + 10, 0.5, upright=True)
        draw_legend(surface, (self._legend_left, area.y), self._legend, colours)
        for series in chart.series:
            draw_series(surface, frame, series, colours)


@dataclass(frozen=True, eq=False)
class ChartFigure(Figure):
    chart: Chart

    def draw_body(self, surface: Surface, area: Box, colours: Colours) -> None:
        ChartLayout(self.chart, self.chart.limits, surface.fonts, area).draw(surface, colours)


def chart_figure(chart: Chart) -> ChartFigure:
    return ChartFigure(chart, title=chart.title, size=chart.size)
