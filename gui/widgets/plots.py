"""A themed plot whose text stays text and which exports on white. Import it late."""

from __future__ import annotations

import html
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import (
    QContextMenuEvent,
    QFont,
    QFontMetrics,
    QPainter,
    QPainterPath,
)
from PySide6.QtWidgets import QMenu

from gui.theme import LIGHT, THEME, Colours
from gui.widgets.dialogs import passing_menu
from gui.widgets.pictures import add_picture_actions, save_picture
from gui.widgets.plot_items import Axis, CurveItem, GuideItem, Ink, Legend, ink_colour, line_pen

Span = tuple[float, float]
_LEGEND_LINES = 2


class Plot(pg.GraphicsView):  # type: ignore[misc]
    """Call `reset`, then draw. `item` is the pyqtgraph PlotItem and `box` its ViewBox."""

    def __init__(self, name: str, *, zoomable: bool = False, grid: bool = True) -> None:
        super().__init__(background=None)
        self.name, self.title, self.export_size = name, name, QSize(720, 480)
        self.setAccessibleName(name)
        self.setAntialiasing(True)
        self._font = QFont(self.font())
        self._font.setPointSizeF(self._font.pointSizeF() * 0.92)
        axes = {side: Axis(side, maxTickLength=0) for side in ("bottom", "left")}
        self.item = pg.PlotItem(axisItems=axes, enableMenu=False)
        self.box = self.item.getViewBox()
        self.box.setMouseEnabled(zoomable, zoomable)
        self.item.hideButtons()
        self._legend = Legend(self._font)
        self.item.layout.removeItem(self.item.titleLabel)
        self.item.layout.addItem(self._legend, 0, 1)
        self.item.layout.setRowMaximumHeight(0, 400)
        self.item.layout.setContentsMargins(2, 6, 16, 4)
        self.setCentralItem(self.item)
        for axis in axes.values():
            axis.enableAutoSIPrefix(False)
            axis.setStyle(tickFont=self._font, tickTextOffset=4, maxTickLevel=0)
            axis.setGrid(130 if grid else False)
            axis.setZValue(-1000)
            axis.label.setFont(self._font)
        self._labels = {"bottom": "", "left": ""}
        self._styles: list[Callable[[Colours], object]] = []
        self.box.sigResized.connect(self._arrange_legend)
        THEME.changed.connect(self._follow_theme)
        self._follow_theme()

    def reset(
        self,
        x_label: str = "",
        y_label: str = "",
        *,
        title: str = "",
        x_range: Span | None = None,
        y_range: Span | None = None,
        percent: str = "",
    ) -> None:
        """Clear it. `title` heads exports; `percent` names the axes of shares: "x", "y", "xy"."""
        self.item.clear()
        self._styles.clear()
        self._legend.entries.clear()
        self.title, self._labels = title or self.name, {"bottom": x_label, "left": y_label}
        for side, letter, span in (("bottom", "x", x_range), ("left", "y", y_range)):
            self.item.getAxis(side).percent = letter in percent
            self.item.getAxis(side).setTicks(None)
            if span is None:
                self.box.enableAutoRange(letter)
            else:
                self.box.setRange(**{f"{letter}Range": span}, padding=0.025)
        self._follow_theme()
        self._arrange_legend()

    def name_ticks(self, side: str, names: Sequence[str], positions: Sequence[float] = ()) -> None:
        """Words along the "bottom" or "left" axis, by default at 0, 1, 2 and so on."""
        metrics = QFontMetrics(self._font)
        short = [metrics.elidedText(name, Qt.TextElideMode.ElideRight, 140) for name in names]
        places = positions if len(positions) else range(len(names))
        self.item.getAxis(side).setTicks([list(zip(places, short, strict=True))])

    def add(self, item: Any, style: Callable[[Colours], object] | None = None) -> Any:
        """Any graphics item. `style` colours it now, on a change of theme and for exports."""
        self.item.addItem(item, ignoreBounds=isinstance(item, pg.InfiniteLine | pg.TextItem))
        if style is not None:
            self._styles.append(style)
            style(THEME.colours)
        return item

    def add_to_legend(self, name: str, ink: Ink, mark: str = "dot") -> None:
        """`mark` is "dot", "line" or "dashed"."""
        if name:
            self._legend.entries.append((name, ink, mark))
            self._arrange_legend()

    def line(
        self,
        x: ArrayLike,
        y: ArrayLike,
        ink: Ink = "accent",
        *,
        name: str = "",
        width: float = 2.0,
        dashed: bool = False,
        opacity: float = 1.0,
        fill: bool = False,
    ) -> Any:
        """NaN leaves a gap. Thin it to a few hundred points first: wide lines are slow."""
        xs, ys = np.asarray(x, float), np.asarray(y, float)
        curve = CurveItem(xs, ys, connect="finite")

        def style(colours: Colours) -> None:
            curve.setPen(line_pen(ink_colour(ink, colours, opacity), width, dashed))
            if fill:
                curve.setBrush(ink_colour(ink, colours, 0.09))

        self.add_to_legend(name, ink, "dashed" if dashed else "line")
        return self.add(curve, style)

    def points(
        self,
        x: ArrayLike,
        y: ArrayLike,
        ink: Ink = "accent",
        *,
        name: str = "",
        size: ArrayLike = 7,
        opacity: float = 1.0,
        symbol: str = "o",
    ) -> Any:
        dots = pg.ScatterPlotItem(x=np.asarray(x, float), y=np.asarray(y, float), pen=None)
        dots.setSize(size)
        dots.setSymbol(symbol)
        self.add_to_legend(name, ink)
        return self.add(dots, lambda colours: dots.setBrush(ink_colour(ink, colours, opacity)))

    def bars(
        self, ink: Ink = "accent", *, name: str = "", opacity: float = 1.0, **geometry: Any
    ) -> Any:
        """`geometry` is that of pyqtgraph's BarGraphItem, such as x0=0, x1=..., y=..., height=."""
        bars = pg.BarGraphItem(pen=pg.mkPen(None), **geometry)
        self.add_to_legend(name, ink)
        return self.add(bars, lambda colours: bars.setOpts(brush=ink_colour(ink, colours, opacity)))

    def guide(
        self, *, x: float | None = None, y: float = 0.0, ink: Ink = "faint", name: str = ""
    ) -> Any:
        """A dashed line across the plot: upright at `x`, or else level at `y`."""
        line = GuideItem(y, angle=0) if x is None else GuideItem(x, angle=90)
        self.add_to_legend(name, ink, "dashed")
        return self.add(
            line, lambda colours: line.setPen(line_pen(ink_colour(ink, colours), 1, True))
        )

    def text(
        self, x: float, y: float, text: str, ink: Ink = "muted", anchor: Span = (0, 0.5)
    ) -> Any:
        note = pg.TextItem(text, anchor=anchor)
        note.setFont(self._font)
        note.setPos(x, y)
        return self.add(note, lambda colours: note.setColor(ink_colour(ink, colours)))

    def export(self, path: Path) -> None:
        """As SVG or PNG, by the path's suffix."""
        save_picture(path, self.export_size, self._paint_export)

    def add_exports(self, menu: QMenu) -> None:
        add_picture_actions(menu, self, self.name, self.export_size, self._paint_export)

    def menu(self) -> QMenu:
        menu = passing_menu(self)
        self.add_exports(menu)
        return menu

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu().popup(event.globalPos())

    def _arrange_legend(self) -> None:
        self._legend.arrange(self.box.width(), 8 if self._legend.title else _LEGEND_LINES)

    def _follow_theme(self) -> None:
        if not self.closed:
            self.setBackground(THEME.colours.surface)
            self._restyle(THEME.colours)

    def _restyle(self, colours: Colours) -> None:
        for side, text in self._labels.items():
            axis = self.item.getAxis(side)
            axis.setPen(colours.border)
            axis.setTextPen(colours.muted)
            axis.setLabel(html.escape(text), color=colours.muted)
            axis.resizeEvent()  # centres the new label
        self._legend.colours = colours
        for style in self._styles:
            style(colours)

    def _lay_out(self, area: QRectF, title: str) -> None:
        self._legend.title = title
        self.item.setGeometry(area)
        self._arrange_legend()
        self.item.layout.activate()
        self.scene().prepareForPaint()

    def _render(self, painter: QPainter, area: QRectF) -> None:
        if not any(self.box.mouseEnabled()):
            self.scene().render(painter, area, area)
            return
        # An SVG is not clipped, so the margins are painted over what a zoom left outside.
        frame = [self._legend, *map(self.item.getAxis, self._labels)]
        margins = QPainterPath()
        margins.addRect(area)
        margins.addRect(self.box.mapRectToScene(self.box.rect()))
        for hidden in (frame, [self.box]):
            for each in hidden:
                each.setOpacity(0)
            self.scene().render(painter, area, area)
            for each in hidden:
                each.setOpacity(1)
            if hidden is frame:
                painter.fillPath(margins, Qt.GlobalColor.white)

    def _paint_export(self, painter: QPainter, size: QSize) -> None:
        """The scene itself, laid out afresh; pyqtgraph's own SVG writer fails on newer Qt."""
        on_screen, area = self.item.geometry(), QRectF(0, 0, size.width(), size.height())
        items = [each for each in self.scene().items() if hasattr(each, "setExportMode")]
        try:
            self._restyle(LIGHT)
            self._lay_out(area.adjusted(10, 8, -6, -8), self.title)
            for each in items:
                each.setExportMode(True, {"antialias": True, "painter": painter})
            self._render(painter, area)
        finally:
            for each in items:
                each.setExportMode(False)
            self._lay_out(on_screen, "")
            self._follow_theme()
