"""Drawing an x-y chart: its legend, axes and series. Text is measured, so none of it overlaps."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from engine.charts import Axis, Chart, ColourScale, Limits, Series, TableRow, Ticks
from engine.frontier.colours import on_paper
from engine.palette import mixed
from gui.rendering.figures import Figure
from gui.rendering.fonts import Fonts, Style
from gui.rendering.surfaces import Box, Point, Surface, write
from gui.theme import Colours

_LINE = Style.SMALL.height + 4
_LONGEST_NAME, _LONGEST_TICK, _SHORTEST_TICK = 170, 140, 64
_RAMP = 70
# In the window, a table under the axis is left out if the plot would get less than this.
_LEAST_HEIGHT = 110
# A series, and its text's left, line and words. Without a series, the words continue the last
# entry's or count the rest.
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
    fonts: Fonts, series: Sequence[Series], width: float, most_lines: int, whole: bool = False
) -> list[LegendEntry]:
    """`whole` names are wrapped where others are shortened."""
    named, longest = [each for each in series if each.name], min(_LONGEST_NAME, max(width - 90, 60))
    entries, left, line = list[LegendEntry](), 0.0, 0
    for at, each in enumerate(named):
        text = ": ".join(filter(None, (each.name, each.about)))
        text = text if whole else fonts.elided(each.name, Style.SMALL, longest, in_middle=True)
        block = fonts.wrapped(text, Style.SMALL, max(width - 18, 60) if whole else math.inf)
        needed = block.width + 32
        last_line, more = line + 1 >= most_lines, len(named) - at
        if left and left + needed + (50 if last_line and more > 1 else 0) > width:
            if last_line:
                left, line = (0, line + 1) if left + 50 > width else (left, line)
                return [*entries, (None, left, line, f"+{more} more")]
            left, line = 0, line + 1
        for down, part in enumerate(block.lines):
            entries.append((None if down else each, left + 18, line + down, part.rstrip()))
        line += len(block.lines) - 1
        left = left + needed if len(block.lines) == 1 else width
    return entries


def scale_width(fonts: Fonts, scale: ColourScale) -> float:
    return sum(fonts.width(text, Style.SMALL) + 6 for text in (scale.label, *scale.ends)) + _RAMP


def draw_scale(surface: Surface, start: Point, scale: ColourScale, colours: Colours) -> None:
    x, y = start
    for text in (scale.label, scale.ends[0]):
        x += write(surface, (x, y), text, Style.SMALL, colours.muted) + 6
    height, steps = 12 / len(scale.colours), 10
    for row, colour in enumerate(scale.colours):
        for step, opacity in enumerate(np.linspace(*scale.opacities, steps)):
            cell = Box(x + step * _RAMP / steps, y - 6 + row * height, _RAMP / steps + 0.5, height)
            surface.box(
                cell, 0, mixed(colours.surface, colour, opacity * on_paper(colours.surface))
            )
    write(surface, (x + _RAMP + 6, y), scale.ends[1], Style.SMALL, colours.muted)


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
    """Where the parts of a chart lie in an area, when it shows these limits.

    Without a number of `legend_lines`, as in an export, long texts are wrapped and not shortened.
    """

    def __init__(
        self,
        chart: Chart,
        limits: tuple[Limits, Limits],
        fonts: Fonts,
        area: Box,
        legend_lines: int | None = None,
    ) -> None:
        self.chart, self._fonts, self._area = chart, fonts, area
        self._whole = legend_lines is None
        # The legend's height and the ticks' width depend on each other, so the legend is placed
        # first for the whole width, and moved to the frame's left edge if it has room.
        most_lines = legend_lines or max(int(0.35 * area.height / _LINE), 2)
        self._legend = legend_entries(fonts, chart.series, area.width, most_lines, self._whole)
        if len({line for _, _, line, _ in self._legend}) > most_lines or (
            self._legend and self._legend[-1][3].endswith(" more")
        ):
            briefly = [each._replace(about="") for each in chart.series]
            self._legend = legend_entries(fonts, briefly, area.width, most_lines, self._whole)
        used = max((x + self._width(text) for _, x, _, text in self._legend), default=0)
        lines = self._legend[-1][2] + 1 if self._legend else 0
        self._scale_place = (0.0, lines)
        if chart.scale is not None:
            needed = scale_width(fonts, chart.scale)
            if lines == 1 and used + 24 + needed <= area.width:
                self._scale_place = (used + 24, 0)
            used, lines = max(used, self._scale_place[0] + needed), self._scale_place[1] + 1
        self._note, self._note_line = self._lines(chart.note, area.width), lines
        used, lines = max([used, *map(self._width, self._note)]), lines + len(self._note)
        above = lines * _LINE + 3 if lines else _LINE / 3
        self._below = self._lines(chart.x.label, area.width - 70)
        self._rows, self._cell = chart.table.rows if chart.table else (), 0.0
        if not self._whole and area.height - above - _LINE * (len(self._rows) + 3) < _LEAST_HEIGHT:
            self._rows = ()
        below = _LINE * (1 + len(self._below) + len(self._rows) + bool(self._rows)) + 3
        height = max(area.height - above - below, 1)
        self._beside = self._lines(chart.y.label, height + 10)
        self._up = self._ticks(chart.y, limits[1], height, upright=True)
        left = max((self._width(text) + 6 for _, text in self._up), default=12)
        left += _LINE * len(self._beside) + 2 * bool(self._beside)
        right = 12.0
        if self._rows:
            self._cell = self._width(max((_count(row, [0])[0] for row in self._rows), key=len))
            names = max(self._width(row.name) for row in self._rows)
            left = max(left, min(names, 0.3 * area.width) + 24 + self._cell / 2)
            right = max(right, self._cell / 2)
        width = max(area.width - left - right, 1)
        self._across = self._ticks(chart.x, limits[0], width, upright=False)
        self.frame = Frame(Box(area.x + left, area.y + above, width, height), *limits)
        self._legend_left = area.x + min(left, max(area.width - used, 0))

    def _width(self, text: str) -> float:
        return self._fonts.width(text, Style.SMALL)

    def _lines(self, text: str, room: float) -> list[str]:
        """Up to three, of which the last is shortened if the text goes on."""
        if not text:
            return []
        lines, last = self._fonts.wrapped(text, Style.SMALL, max(room, 30)).lines, 2 * self._whole
        rest = self._fonts.elided("".join(lines[last:]), Style.SMALL, room)
        return [line.rstrip() for line in (*lines[:last], rest) if line]

    def _ticks(self, axis: Axis, limits: Limits, length: float, upright: bool) -> Ticks:
        """As many as can be written side by side. Names are shortened, but numbers never."""
        fitting = max(int(length / (12 if upright else 24)), 2)
        longest = 0.4 * self._area.width if self._whole else _LONGEST_TICK
        for most in range(fitting if axis.names else min(max(fitting * 2 // 3, 2), 10), 0, -1):
            ticks = sorted(axis.ticks(*limits, most))
            if ticks and isinstance(axis.names, Mapping):
                room = longest if upright else max(length / len(ticks) - 8, _SHORTEST_TICK)
                ticks = [(at, self._fonts.elided(text, Style.SMALL, room)) for at, text in ticks]
            if all(
                (second - first) / (limits[1] - limits[0]) * length
                >= (
                    Style.SMALL.height
                    if upright
                    else max((self._width(one) + self._width(two)) / 2, self._cell) + 6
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
        for at, text in enumerate(self._below):
            x = min(left + width / 2, area.x + area.width - self._width(text) / 2)
            write(surface, (x, y + (at + 1) * _LINE - 1), text, Style.SMALL, ink, anchor=0.5)
        for at, text in enumerate(self._beside):
            place = area.x + 7 + at * _LINE, top + height / 2
            write(surface, place, text, Style.SMALL, ink, anchor=0.5, upright=True)
        self._draw_key(surface, colours)
        self._draw_table(surface, y + (len(self._below) + 1) * _LINE, colours)
        for series in chart.series:
            draw_series(surface, frame, series, colours)

    def _draw_key(self, surface: Surface, colours: Colours) -> None:
        left, top = self._legend_left, self._area.y
        draw_legend(surface, (left, top), self._legend, colours)
        if self.chart.scale is not None:
            x, line = self._scale_place
            draw_scale(surface, (left + x, top + (line + 0.5) * _LINE), self.chart.scale, colours)
        for line, text in enumerate(self._note, self._note_line):
            write(surface, (left, top + (line + 0.5) * _LINE), text, Style.SMALL, colours.text)

    def _draw_table(self, surface: Surface, y: float, colours: Colours) -> None:
        if self.chart.table is None or not self._rows:
            return
        left, places = self._area.x, [at for at, _ in self._across]
        write(surface, (left, y), self.chart.table.title, Style.SMALL, colours.text)
        room = self.frame.area.x - left - 22 - self._cell / 2
        for row in self._rows:
            y += _LINE
            surface.lines([((left, y), (left + 14, y))], colours.named(row.colour), 2)
            write(surface, (left + 18, y), row.name, Style.SMALL, colours.muted, room)
            for at, text in zip(places, _count(row, places), strict=True):
                write(
                    surface, (self.frame.across(at), y), text, Style.SMALL, colours.text, anchor=0.5
                )


def _count(row: TableRow, places: Sequence[float]) -> list[str]:
    return [f"{count:,.0f}" for count in row.counts(np.array(places, float))]


@dataclass(frozen=True, eq=False)
class ChartFigure(Figure):
    chart: Chart

    @property
    def labels(self) -> tuple[str, ...]:
        return self.chart.x.label, self.chart.y.label

    def labelled(self, labels: tuple[str, ...]) -> Self:
        x, y = self.chart.x._replace(label=labels[0]), self.chart.y._replace(label=labels[1])
        return replace(self, chart=self.chart._replace(x=x, y=y))

    def draw_body(self, surface: Surface, area: Box, colours: Colours) -> None:
        ChartLayout(self.chart, self.chart.limits, surface.fonts, area).draw(surface, colours)


def chart_figure(chart: Chart) -> ChartFigure:
    return ChartFigure(chart, title=chart.title, size=chart.size)
