"""A zoomable plot of a frontier. Its picture is made in the background, for the part in view."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QImage, QPainter

from engine.charts import Chart
from engine.frontier.axes import Box, Span
from engine.frontier.frontier import Backdrop, Frontier, FrontierView
from engine.frontier.rows import Marks
from engine.progress import Progress
from gui.jobs import Jobs
from gui.rendering import surfaces
from gui.rendering.chart_figure import Frame
from gui.rendering.figures import Figure
from gui.rendering.fonts import Fonts
from gui.rendering.frontier_figure import FrontierFigure, draw_regions, draw_rows, draw_strip_edges
from gui.rendering.surfaces import QtSurface
from gui.theme import THEME, Colours
from gui.widgets.plots import Plot

# A grid is first drawn as finely as the first time allows, in seconds, and then redrawn.
_QUICK, _FINE = 0.06, 1.0
_COARSEST_CELL, _DENSITY_CELL = 16, 2
_DEEPEST_ZOOM = 1e-7


@dataclass(frozen=True)
class _Inputs:
    """All that a picture depends on."""

    frontier: Frontier
    box: Box
    size: QSizeF
    ratio: float
    colours: Colours

    def cells(self, pixels: int) -> tuple[int, int]:
        return math.ceil(self.size.width() / pixels), math.ceil(self.size.height() / pixels)

    def same_rows(self, other: _Inputs) -> bool:
        same_page = (self.box, self.size, self.colours) == (other.box, other.size, other.colours)
        return same_page and self.frontier.cloud is other.frontier.cloud


@dataclass(frozen=True)
class Picture:
    inputs: _Inputs
    backdrop: Backdrop
    marks: Marks
    layers: tuple[QImage, QImage]
    # The side of a grid cell in pixels, and what one cell cost.
    cell: int
    cell_seconds: float


def _draw(inputs: _Inputs, cell: int, before: Picture | None, progress: Progress) -> Picture:
    frontier, cells = inputs.frontier, inputs.cells(cell)
    started = time.perf_counter()
    backdrop = frontier.backdrop(inputs.box, cells, progress)
    cell_seconds = (time.perf_counter() - started) / math.prod(cells)
    same = before if before is not None and inputs.same_rows(before.inputs) else None
    marks = same.marks if same else frontier.marks(inputs.box, inputs.cells(_DENSITY_CELL))
    view = FrontierView(frontier, backdrop, marks)
    rows = same.layers[1] if same else _layer(inputs, view, draw_rows)
    layers = _layer(inputs, view, draw_regions), rows
    return Picture(inputs, backdrop, marks, layers, cell, cell_seconds)


def _layer(inputs: _Inputs, view: FrontierView, draw: Callable[..., None]) -> QImage:
    image = QImage((inputs.size * inputs.ratio).toSize(), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(inputs.ratio)
    image.fill(Qt.GlobalColor.transparent)
    frame = Frame(surfaces.Box(0, 0, inputs.size.width(), inputs.size.height()), *inputs.box)
    with QPainter(image) as painter:
        draw(QtSurface(painter, Fonts()), frame, view, inputs.colours)
    return image


class FrontierPlot(Plot):
    """A compact plot has its legend and axis titles only in exports."""

    drawn = Signal()
    frontier: Frontier | None = None
    picture: Picture | None = None

    def __init__(self, jobs: Jobs, name: str = "Frontier", *, compact: bool = False) -> None:
        super().__init__(name, zoomable=True)
        self._jobs, self._compact = jobs, compact
        # Of its exports.
        self.title = name
        # The last picture of the whole plane, which fills the edges while panning.
        self._overview: Picture | None = None

    @property
    def view_box(self) -> Box:
        return Box(*(Span(*map(float, span)) for span in self.box.viewRange()))

    def show_frontier(self, frontier: Frontier) -> None:
        """The zoom stays if the axes do."""
        before, self.frontier, plane = self.frontier, frontier, frontier.plane
        self._overview = None
        frame = (plane.x, plane.y, frontier.colouring)
        if before is None or (before.plane.x, before.plane.y, before.colouring) != frame:
            self._jobs.drop(self)
            self.picture = None
            self._show_axes(frontier)
        self.arrange()

    def show_all(self) -> None:
        if self.frontier is not None:
            self.show_box(self.frontier.plane.whole)
            self.box.sigRangeChangedManually.emit([True, True])

    def show_box(self, box: Box) -> None:
        self.box.setRange(xRange=box.x, yRange=box.y, padding=0)

    def figure(self) -> Figure | None:
        if (picture := self.picture) is None:
            return None
        view = FrontierView(picture.inputs.frontier, picture.backdrop, picture.marks)
        return FrontierFigure(view.frontier.chart, view, title=self.title)

    def arrange(self, *_: object) -> None:
        super().arrange()
        self._redraw()

    def paint_chart(self, surface: QtSurface) -> None:
        super().paint_chart(surface)
        if self.picture is None:
            return
        surface.painter.setClipRect(QRectF(*self.frame.area), Qt.ClipOperation.IntersectClip)
        behind = self._overview if self.picture.inputs.box != self.view_box else None
        for each in filter(None, (behind, self.picture)):
            x, y = each.inputs.box
            (left, top), (right, bottom) = self.frame.pixels([(x.low, y.high), (x.high, y.low)])
            for image in each.layers:
                surface.image(surfaces.Box(left, top, right - left, bottom - top), image)
        draw_strip_edges(surface, self.frame, self.picture.inputs.frontier.plane, THEME.colours)

    def mouseDoubleClickEvent(self, event: object) -> None:
        self.show_all()

    def _show_axes(self, frontier: Frontier) -> None:
        chart, (x, y) = frontier.chart, frontier.plane.whole
        bare = Chart("", chart.x._replace(label=""), chart.y._replace(label=""), grid=False)
        # The old limits must not be labelled with the new columns' ticks.
        self.chart = Chart()
        self.box.setLimits(xMin=x.low, xMax=x.high, minXRange=_narrowest(x))
        self.box.setLimits(yMin=y.low, yMax=y.high, minYRange=_narrowest(y))
        self.show_box(frontier.plane.whole)
        self.chart = bare if self._compact else chart

    def _redraw(self) -> None:
        """One picture at a time, so that a drag is followed as fast as pictures can be made."""
        size, before = self.box.size(), self.picture
        if self.frontier is None or self.closed or min(size.width(), size.height()) < 8:
            return
        inputs = _Inputs(self.frontier, self.view_box, size, self.devicePixelRatio(), THEME.colours)
        refining = before is not None and before.inputs == inputs
        if not refining:
            self._jobs.drop((self, "fine"))
        if self._jobs.running(self) or self._jobs.running((self, "fine")):
            return
        cell = _COARSEST_CELL // 2
        if before is not None:
            seconds = before.cell_seconds * size.width() * size.height()
            cell = math.ceil((seconds / (_FINE if refining else _QUICK)) ** 0.5)
            cell = min(max(cell, 1), _COARSEST_CELL)
            if refining and (before.backdrop.tiling is not None or cell * 1.4 > before.cell):
                return
        channel = (self, "fine") if refining else self
        self._jobs.start(channel, partial(_draw, inputs, cell, before), self._show)

    def _show(self, picture: Picture) -> None:
        self.picture, inputs = picture, picture.inputs
        whole = inputs.frontier.plane.whole
        covered = inputs.box.x.length * inputs.box.y.length / (whole.x.length * whole.y.length)
        if inputs.frontier is self.frontier and covered > 0.99:
            self._overview = picture
        self.viewport().update()
        self.drawn.emit()
        self._redraw()


def _narrowest(span: Span) -> float:
    """The narrowest range in which floating point can still tell the pixels apart."""
    return min(max(span.length, abs(span.low) * 1e-4) * _DEEPEST_ZOOM, span.length)
