"""A zoomable plot of a frontier. Its picture is made in the background, for the part in view."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QRectF, QSizeF, Signal
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPainter, QPen, QTransform

from engine.frontier.axes import Box, Span, shortened
from engine.frontier.frontier import Backdrop, Frontier
from engine.frontier.rows import Marks
from engine.progress import Progress
from gui.frontier.painting import Page, layer, paint_backdrop, paint_marks
from gui.jobs import Jobs
from gui.theme import THEME, Colours
from gui.widgets.plots import Plot

# A grid is first drawn as finely as the first time allows, in seconds, and then redrawn.
_QUICK, _FINE = 0.06, 1.0
_COARSEST_CELL, _DENSITY_CELL = 16, 2
_DEEPEST_ZOOM = 1e-7
_MOST_IN_LEGEND = 40


@dataclass(frozen=True)
class _Order:
    """All that a picture depends on."""

    frontier: Frontier
    box: Box
    size: QSizeF
    ratio: float
    colours: Colours

    def cells(self, pixels: int) -> tuple[int, int]:
        return math.ceil(self.size.width() / pixels), math.ceil(self.size.height() / pixels)

    def same_rows(self, other: _Order) -> bool:
        same_page = (self.box, self.size, self.colours) == (other.box, other.size, other.colours)
        return same_page and self.frontier.cloud is other.frontier.cloud


@dataclass(frozen=True)
class Picture:
    order: _Order
    backdrop: Backdrop
    marks: Marks
    layers: tuple[QImage, QImage]
    # The side of a grid cell in pixels, and what one cell cost.
    cell: int
    cell_seconds: float


def _draw(order: _Order, cell: int, before: Picture | None, progress: Progress) -> Picture:
    frontier, cells = order.frontier, order.cells(cell)
    started = time.perf_counter()
    backdrop = frontier.backdrop(order.box, cells, progress)
    cell_seconds = (time.perf_counter() - started) / math.prod(cells)
    made = partial(layer, order.box, order.size, order.ratio)
    style: dict[str, Any] = {"colouring": frontier.colouring, "colours": order.colours}
    regions = made(partial(paint_backdrop, backdrop=backdrop, **style))
    if before is not None and order.same_rows(before.order):
        marks, rows = before.marks, before.layers[1]
    else:
        marks = frontier.marks(order.box, order.cells(_DENSITY_CELL))
        rows = made(partial(paint_marks, marks=marks, **style))
    return Picture(order, backdrop, marks, (regions, rows), cell, cell_seconds)


class _PaintedArea(pg.GraphicsObject):  # type: ignore[misc]
    """Fills the view, and leaves the painting to the plot."""

    def __init__(self, plot: FrontierPlot) -> None:
        super().__init__()
        self._plot = plot

    def boundingRect(self) -> QRectF:
        bounds: QRectF = self._plot.box.viewRect()
        return bounds

    def viewRangeChanged(self) -> None:
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: Any) -> None:
        area = painter.transform().mapRect(self.boundingRect())
        painter.setTransform(QTransform())
        self._plot.paint_page(painter, Page(self._plot.view_box, area), bool(self._exportOpts))


class FrontierPlot(Plot):
    drawn = Signal()
    frontier: Frontier | None = None
    _compact = _exporting = False

    def __init__(self, jobs: Jobs, name: str = "Frontier", *, compact: bool = False) -> None:
        super().__init__(name, zoomable=True, grid=False)
        self._jobs, self._compact = jobs, compact
        self.picture: Picture | None = None
        # The last picture of the whole plane, which fills the edges while panning.
        self._overview: Picture | None = None
        self._colours = THEME.colours
        self.sheet = _PaintedArea(self)
        self.box.disableAutoRange()
        self.box.sigRangeChanged.connect(self._view_moved)
        self.box.sigResized.connect(self._view_moved)
        THEME.changed.connect(self._redraw)

    @property
    def view_box(self) -> Box:
        return Box(*(Span(*map(float, span)) for span in self.box.viewRange()))

    @property
    def page(self) -> Page:
        """In the widget's pixels."""
        area = self.viewportTransform().mapRect(self.box.mapRectToScene(self.box.rect()))
        return Page(self.view_box, area)

    @property
    def _titled(self) -> bool:
        """A compact plot has its legend and axis titles only in exports."""
        return self._exporting or not self._compact

    def show_frontier(self, frontier: Frontier) -> None:
        """The zoom stays if the axes do."""
        before, self.frontier, plane = self.frontier, frontier, frontier.plane
        self._overview = None
        frame = (plane.x, plane.y, frontier.colouring)
        if before is None or (before.plane.x, before.plane.y, before.colouring) != frame:
            self._jobs.drop(self)
            self.picture = None
            self._frame(frontier)
        self._redraw()

    def show_all(self) -> None:
        if self.frontier is not None:
            self.show_box(self.frontier.plane.whole)
            self.box.sigRangeChangedManually.emit([True, True])

    def show_box(self, box: Box) -> None:
        self.box.setRange(xRange=box.x, yRange=box.y, padding=0)

    def paint_page(self, painter: QPainter, page: Page, as_vectors: bool) -> None:
        if self.picture is None:
            return
        picture, colours = self.picture, self._colours
        frontier = picture.order.frontier
        if as_vectors:
            part = Page(picture.order.box, page.rectangle(picture.order.box))
            paint_backdrop(painter, part, picture.backdrop, frontier.colouring, colours)
            paint_marks(painter, part, picture.marks, frontier.colouring, colours)
        else:
            behind = self._overview if picture.order.box != page.box else None
            for each in filter(None, (behind, picture)):
                for image in each.layers:
                    painter.drawImage(page.rectangle(each.order.box), image)
        painter.setPen(QPen(QColor(colours.surface), 3))
        (left, right), (bottom, top) = page.box
        x, y = frontier.plane.x, frontier.plane.y
        if x.strip and x.present.low > left:
            painter.drawLine(page.line(((x.present.low, bottom), (x.present.low, top))))
        if y.strip and y.present.low > bottom:
            painter.drawLine(page.line(((left, y.present.low), (right, y.present.low))))

    def mouseDoubleClickEvent(self, event: object) -> None:
        self.show_all()

    def _lay_out(self, area: QRectF, title: str) -> None:
        self._exporting = bool(title)
        self._restyle(self._colours)
        super()._lay_out(area, title)

    def _restyle(self, colours: Colours) -> None:
        super()._restyle(colours)
        for side in ("bottom", "left"):
            self.item.getAxis(side).showLabel(self._titled)

    def _arrange_legend(self) -> None:
        entries = self.frontier.colouring.legend()[:_MOST_IN_LEGEND] if self.frontier else []
        self._legend.entries = [(name, ink, "dot") for name, ink in entries if self._titled]
        super()._arrange_legend()

    def _frame(self, frontier: Frontier) -> None:
        plane, (x, y) = frontier.plane, frontier.plane.whole
        self.reset(shortened(plane.x.spec.name, 40), shortened(plane.y.spec.name, 28))
        self.box.disableAutoRange()
        self.add(self.sheet, lambda colours: setattr(self, "_colours", colours))
        self.box.setLimits(xMin=x.low, xMax=x.high, minXRange=_narrowest(x))
        self.box.setLimits(yMin=y.low, yMax=y.high, minYRange=_narrowest(y))
        self.show_box(plane.whole)
        self._view_moved()

    def _view_moved(self, *_: object) -> None:
        if self.frontier is None:
            return
        plane, box, metrics = self.frontier.plane, self.view_box, QFontMetrics(self.font())
        across = plane.x.ticks_fitting(box.x, self.box.width() / metrics.horizontalAdvance("0"))
        lines = self.box.height() / metrics.height() / (1 if plane.y.spec.levels else 1.8)
        self.item.getAxis("bottom").setTicks([across])
        up = plane.y.ticks(box.y, int(lines))
        widest = max((metrics.horizontalAdvance(text) for _, text in up), default=0)
        self.item.getAxis("left").setTicks([up])
        self.item.getAxis("left").setWidth(widest + 6 + self._titled * (metrics.height() + 4))
        self._redraw()

    def _redraw(self) -> None:
        """One picture at a time, so that a drag is followed as fast as pictures can be made."""
        size, before = self.box.size(), self.picture
        if self.frontier is None or self._exporting or min(size.width(), size.height()) < 8:
            return
        order = _Order(self.frontier, self.view_box, size, self.devicePixelRatio(), THEME.colours)
        refining = before is not None and before.order == order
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
        self._jobs.start(channel, partial(_draw, order, cell, before), self._show)

    def _show(self, picture: Picture) -> None:
        self.picture, order = picture, picture.order
        whole = order.frontier.plane.whole
        covered = order.box.x.length * order.box.y.length / (whole.x.length * whole.y.length)
        if order.frontier is self.frontier and covered > 0.99:
            self._overview = picture
        self.sheet.update()
        self.drawn.emit()
        self._redraw()


def _narrowest(span: Span) -> float:
    """The narrowest range in which floating point can still tell the pixels apart."""
    return min(max(span.length, abs(span.low) * 1e-4) * _DEEPEST_ZOOM, span.length)
