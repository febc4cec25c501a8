"""Drawing a forest plot: crude and adjusted effects side by side, with their intervals."""

from dataclasses import dataclass, replace
from typing import Self

from engine.regression_analysis.forest_plot import ForestPlot, Line, Whisker
from gui.rendering.chart_figure import Frame
from gui.rendering.figures import MARGIN, Figure
from gui.rendering.fonts import Style
from gui.rendering.surfaces import Box, Point, Surface, write
from gui.theme import Colours

ROW_HEIGHT = 25
_PAD, _INDENT, _NARROWEST_PLOT, _EXPORT_WIDTH = 8, 14, 170, 920


@dataclass(frozen=True, eq=False)
class ForestPlotFigure(Figure):
    """The `shown` lines, between a header and the axis."""

    forest: ForestPlot
    shown: range
    axis_label: str = ""

    @property
    def labels(self) -> tuple[str, ...]:
        return (self.axis_label,)

    def labelled(self, labels: tuple[str, ...]) -> Self:
        return replace(self, axis_label=labels[0])

    def draw_body(self, surface: Surface, area: Box, colours: Colours) -> None:
        block = surface.fonts.wrapped(self.axis_label, Style.LABEL, area.width)
        height = area.height - block.height * bool(self.axis_label)
        drawing = _Drawing(self.forest, surface, area._replace(height=height), colours)
        drawing.draw(self.shown)
        if self.axis_label:
            x = min(drawing.axis.across(0.5), area.x + area.width - block.width / 2)
            surface.text(x, area.y + height, block, colours.muted, 0.5)


def forest_plot_figure(forest: ForestPlot, shown: range) -> ForestPlotFigure:
    height = (len(shown) + 2) * ROW_HEIGHT + 2 * MARGIN + Style.LABEL.height
    return ForestPlotFigure(forest, shown, forest.measure, size=(_EXPORT_WIDTH, height))


class _Drawing:
    def __init__(self, forest: ForestPlot, surface: Surface, area: Box, colours: Colours) -> None:
        self.forest, self.surface, self.area, self.colours = forest, surface, area, colours
        # Of all lines, so that columns stay put while scrolling and from page to page.
        label, *widths = (
            max(surface.fonts.width(text, Style.HEADING) for text in texts) + 2 * _PAD
            for texts in forest.longest_texts
        )
        room = area.width - sum(widths) - _NARROWEST_PLOT
        edge = self.label_edge = area.x + max(min(label + _INDENT, room), 90)
        self.edges = [(edge := edge + width) - _PAD for width in widths]
        length = max(area.x + area.width - edge - 32, 46)
        self.axis = Frame(area._replace(x=edge + 14, width=length), (0, 1), (0, 1))

    def draw(self, shown: range) -> None:
        forest, surface, colours = self.forest, self.surface, self.colours
        left, top, width, height = self.area
        row = height / (len(shown) + 2)
        bottom, middle = top + height - row, top + row / 2
        written: list[tuple[float, float]] = []
        # No effect comes first, so its label is the one that stays where two would collide.
        for place, text in forest.ticks:
            x, null = round(self.axis.across(place)) + 0.5, abs(place - forest.no_effect) < 1e-9
            colour, weight = (colours.faint, 1) if null else (colours.border, 0.5)
            surface.lines([((x, top + row), (x, bottom + 3))], colour, weight)
            half = surface.fonts.width(text, Style.LABEL) / 2 + 2
            x = min(x, left + width - half)
            if all(abs(x - other) > half + its_half for other, its_half in written):
                written.append((x, half))
                write(surface, (x, bottom + row / 2), text, Style.LABEL, colours.muted, anchor=0.5)
        rules = [((left, y), (left + width, y)) for y in (top + row - 0.5, bottom + 0.5)]
        surface.lines(rules, colours.border, 1)
        room = self.edges[0] - left - 60
        write(surface, (left + _PAD, middle), forest.measure, Style.LABEL, colours.muted, room)
        for edge, title in zip(self.edges, forest.titles, strict=True):
            write(surface, (edge, middle), title, Style.LABEL, colours.muted, anchor=1)
        x = self.axis.area.x + 4
        for name in ("adjusted", "crude") * forest.has_crude:
            self._dot((x, middle), name == "adjusted")
            x += write(surface, (x + 9, middle), name, Style.LABEL, colours.muted) + 26
        for count, at in enumerate(shown, 1):
            self._line(forest.lines[at], middle + count * row)

    def _line(self, line: Line, y: float) -> None:
        surface, colours = self.surface, self.colours
        left = self.area.x + _PAD + _INDENT * (line.style == "level")
        room = (self.label_edge if line.style in ("term", "level") else self.edges[-2]) - left
        # The aside says what the effect is per or against, so the name gives way to it.
        aside = min(surface.fonts.width(line.aside, Style.LABEL) + 8, room / 2) if line.aside else 0
        style = Style.HEADING if line.style == "class" else Style.LABEL
        used = write(surface, (left, y), line.label, style, colours.text, room - aside) + 6
        write(
            surface,
            (left + used, y),
            line.aside,
            Style.LABEL,
            colours.muted,
            room - used,
            cut_middle=True,
        )
        inks = [colours.muted] * self.forest.has_crude
        inks += [colours.warning if line.whisker is None else colours.text]
        inks += [colours.text if line.significant else colours.muted]
        for edge, text, ink in zip(self.edges, self.forest.figures(line), inks, strict=True):
            style = Style.HEADING if line.significant and ink == colours.text else Style.LABEL
            write(surface, (edge, y), text, style, ink, anchor=1)
        if line.crude_whisker is not None:
            self._whisker(line.crude_whisker, y + 5, adjusted=False)
        if line.whisker is not None:
            self._whisker(line.whisker, y - 3 * bool(line.crude_whisker), adjusted=True)

    def _whisker(self, whisker: Whisker, y: float, adjusted: bool) -> None:
        low, middle, high = (self.axis.across(min(max(each, 0), 1)) for each in whisker)
        runs = [[(low, y), (high, y)]]
        for end, x in ((whisker.low, low), (whisker.high, high)):
            if not 0 <= end <= 1:
                back = x + (4 if end < 0 else -4)
                runs.append([(back, y - 3), (x, y), (back, y + 3)])
        self.surface.lines(runs, self._ink(adjusted), 2 if adjusted else 1.2)
        if 0 <= whisker.middle <= 1:
            self._dot((middle, y), adjusted)

    def _dot(self, centre: Point, adjusted: bool) -> None:
        self.surface.dots([centre], 8.4 if adjusted else 6.4, self._ink(adjusted))
        if not adjusted:
            self.surface.dots([centre], 4, self.colours.surface)

    def _ink(self, adjusted: bool) -> str:
        colours = self.colours
        return colours.accent if adjusted else colours.muted if colours.dark else colours.faint
