"""A chart in the window. It imports pyqtgraph, so import it late."""

import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QContextMenuEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QMenu

from engine.charts import Chart, Series
from gui.rendering.chart_figure import ChartLayout, Frame, chart_figure, draw_series
from gui.rendering.figures import Figure
from gui.rendering.surfaces import Box, QtSurface
from gui.theme import THEME
from gui.widgets.dialogs import passing_menu
from gui.widgets.figures import add_figure_actions, area_of, widget_fonts

# The legend may take two lines, or one for every so many pixels of height.
_HEIGHT_PER_LEGEND_LINE = 55


class Plot(pg.GraphicsView):  # type: ignore[misc]
    """It is drawn as its exports are. `box`, a pyqtgraph ViewBox, zooms and pans it."""

    chart = Chart()
    # False where the panel gives the chart's note elsewhere. Exports always have it.
    shows_note = True
    _layout: ChartLayout | None = None

    def __init__(self, name: str, *, zoomable: bool = False) -> None:
        super().__init__(background=None)
        self.name = name
        self.setAccessibleName(name)
        self._markers: tuple[Series, ...] = ()
        self.box = pg.ViewBox(enableMouse=zoomable, enableMenu=False)
        self.box.disableAutoRange()
        self.addItem(self.box)
        self.box.sigRangeChanged.connect(self.arrange)
        THEME.changed.connect(self.arrange)
        self.arrange()

    @property
    def frame(self) -> Frame:
        """What is in view, in the widget's pixels."""
        assert self._layout is not None
        return self._layout.frame

    def show_chart(self, chart: Chart) -> None:
        self.chart, self._markers = chart, ()
        x, y = chart.limits
        self.box.setRange(xRange=x, yRange=y, padding=0)
        self.arrange()

    def show_markers(self, *markers: Series) -> None:
        """Over the chart, in place of the last ones, and without moving its axes."""
        self._markers = markers
        self.viewport().update()

    def figure(self) -> Figure | None:
        chart = self.chart._replace(series=[*self.chart.series, *self._markers])
        return chart_figure(chart._replace(title=chart.title or self.name))

    def add_exports(self, menu: QMenu) -> None:
        if (figure := self.figure()) is not None:
            add_figure_actions(menu, self, self.name, figure)

    def menu(self) -> QMenu:
        menu = passing_menu(self)
        self.add_exports(menu)
        return menu

    def arrange(self, *_: object) -> None:
        if self.closed:
            return
        (left, right), (low, high) = self.box.viewRange()
        limits, whole = ((left, right), (low, high)), area_of(self.viewport())
        area = Box(3, 5, whole.width - 7, whole.height - 8)
        chart = self.chart if self.shows_note else self.chart._replace(note="")
        lines = max(int(area.height / _HEIGHT_PER_LEGEND_LINE), 2)
        self._layout = ChartLayout(chart, limits, widget_fonts(), area, lines)
        self.box.setGeometry(QRectF(*self._layout.frame.area))
        self.viewport().update()

    def paint_chart(self, surface: QtSurface) -> None:
        assert self._layout is not None
        surface.box(area_of(self), 0, THEME.colours.surface)
        self._layout.draw(surface, THEME.colours)
        for marker in self._markers:
            draw_series(surface, self.frame, marker, THEME.colours)

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        painter.save()
        self.paint_chart(QtSurface(painter, widget_fonts()))
        painter.restore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._layout is not None:
            self.arrange()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu().popup(event.globalPos())
