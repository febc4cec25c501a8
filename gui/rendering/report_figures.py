"""The figures for the pictures that a report describes."""

from dataclasses import dataclass
from typing import cast

from engine.charts import Chart, ShareBar
from engine.frontier.frontier import FrontierView
from engine.report.blocks import ForestPart, Picture
from gui.rendering.chart_figure import chart_figure
from gui.rendering.figures import Drawable, Figure, FigurePage
from gui.rendering.fonts import Fonts
from gui.rendering.forest_plot_figure import forest_plot_figure
from gui.rendering.frontier_figure import FrontierFigure
from gui.rendering.surfaces import Box, Surface
from gui.rendering.text_check import with_room
from gui.theme import LIGHT, Colours


@dataclass(frozen=True, eq=False)
class _ChartRow(Figure):
    charts: list[Chart]

    def draw_body(self, surface: Surface, area: Box, colours: Colours) -> None:
        width = area.width / len(self.charts)
        for at, chart in enumerate(self.charts):
            part = area._replace(x=area.x + at * width, width=width - 12)
            chart_figure(chart).draw_within(surface, part)


@dataclass(frozen=True, eq=False)
class _Bar(Figure):
    bar: ShareBar

    def draw(self, surface: Surface) -> None:
        surface.box(self.bounds, 0, "#eceef1")
        left, (width, height) = 0.0, self.size
        for share, colour in zip(self.bar.shares, self.bar.colours, strict=True):
            if share > 0:
                surface.box(Box(left, 0, share * width, height), 0, LIGHT.named(colour))
                left += share * width


def figure_of(picture: Picture) -> Drawable:
    if isinstance(picture, list):
        size = picture[0].size if len(picture) == 1 else (360 * len(picture), 370)
        return with_room(_ChartRow(picture, size=size), Fonts())
    if isinstance(picture, ForestPart):
        return with_room(forest_plot_figure(*picture), Fonts())
    if isinstance(picture, FrontierView):
        return FrontierFigure(picture.frontier.chart, picture, size=(720, 450))
    if isinstance(picture, ShareBar):
        return _Bar(picture, size=(picture.width, 9))
    return cast(Drawable, picture)


def inline_svg(picture: Picture) -> str:
    """For a web page."""
    return FigurePage(figure_of(picture), transparent=True).svg()
