"""A themed plot whose text stays text and which exports on white. Import it late."""

from __future__ import annotations

import html
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFont,
    QFontMetrics,
    QPainter,
    QPainterPath,
    QPen,
    QTransform,
)
from PySide6.QtWidgets import QMenu

from engine.data.formatting import rounded_number
from gui.theme import LIGHT, THEME, Colours
from gui.widgets.pictures import add_picture_actions, save_picture

# A field of Colours such as "accent", which follows the theme; or "#rrggbb"; or a QColor.
Ink = str | QColor
Span = tuple[float, float]
_LONGEST_NAME = 170
_LEGEND_LINES = 2


def _colour(ink: Ink, colours: Colours, opacity: float = 1.0) -> QColor:
    colour = QColor(getattr(colours, ink, ink) if isinstance(ink, str) else ink)
    colour.setAlphaF(colour.alphaF() * opacity)
    return colour


def _pen(colour: QColor, width: float, dashed: bool = False) -> QPen:
    pen = QPen(colour, width, c=Qt.PenCapStyle.FlatCap)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    if dashed:
        pen.setDashPattern([4, 4])
    pen.setCosmetic(True)
    return pen


def _stroke(painter: QPainter, path: QPainterPath, pen: QPen) -> None:
    """In page units: many SVG readers would scale a pen along with the data's units."""
    on_page, solid = painter.transform().map(path), QPen(pen)
    solid.setCosmetic(False)
    painter.setTransform(QTransform())
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.strokePath(on_page, solid)


class _Curve(pg.PlotCurveItem):  # type: ignore[misc]
    def paint(self, painter: QPainter, *_: Any) -> None:
        path = self.getPath()
        if self.opts["brush"] is not None and path.elementCount():
            area = QPainterPath(path)
            area.lineTo(self.xData[-1], 0)
            area.lineTo(self.xData[0], 0)
            painter.fillPath(area, self.opts["brush"])
        _stroke(painter, path, self.opts["pen"])


class _Guide(pg.InfiniteLine):  # type: ignore[misc]
    def paint(self, painter: QPainter, *_: Any) -> None:
        path = QPainterPath(QPointF(self.boundingRect().left(), 0))
        path.lineTo(self.boundingRect().right(), 0)
        _stroke(painter, path, self.currentPen)


class _Axis(pg.AxisItem):  # type: ignore[misc]
    percent = False

    def boundingRect(self) -> QRectF:
        # Labels that stick out of it are dropped, which would lose those at both ends.
        bounds: QRectF = super().boundingRect()
        return bounds.adjusted(-16, -8, 16, 8)

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.logMode:
            return [rounded_number(10**value, 3) for value in values]
        factor, unit = (100, "%") if self.percent else (1, "")
        step = float(f"{spacing * factor:.3g}")
        places = len(np.format_float_positional(step).partition(".")[2])
        if places > 6 or any(abs(value) >= 1e12 for value in values):
            return [f"{value * factor:.6g}{unit}" for value in values]
        return [f"{value * factor:z,.{places}f}{unit}" for value in values]


class _Legend(pg.GraphicsWidget):  # type: ignore[misc]
    """Above the plot, where it hides no data. An export adds the title."""

    def __init__(self, font: QFont) -> None:
        super().__init__()
        self.text_font, self.colours, self.title = font, THEME.colours, ""
        self.entries: list[tuple[str, Ink, str]] = []
        self._placed: list[tuple[QRectF, str, Ink, str]] = []

    def arrange(self, width: float, most_lines: int) -> None:
        metrics = QFontMetrics(self.text_font)
        line_height = metrics.height() + 2
        top = 2 * line_height if self.title else 0
        self._placed, left, line = [], 0, 0
        for at, (name, ink, mark) in enumerate(self.entries):
            text = metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, _LONGEST_NAME)
            needed = metrics.horizontalAdvance(text) + 32
            last_line, more = line + 1 == most_lines, len(self.entries) - at
            if left and left + needed + (50 if last_line and more > 1 else 0) > width:
                if last_line:
                    text, mark = f"+{more} more", ""
                else:
                    left, line = 0, line + 1
            box = QRectF(left, top + line * line_height, needed + 30, line_height)
            self._placed.append((box, text, ink, mark))
            left += needed
            if not mark:
                break
        self.setFixedHeight(top + ((line + 1) * line_height + 2 if self.entries else 0))
        self.update()

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.title:
            bold = QFont(self.text_font)
            bold.setBold(True)
            painter.setFont(bold)
            painter.setPen(QColor(self.colours.text))
            flags = Qt.AlignmentFlag.AlignTop | Qt.TextFlag.TextWordWrap
            painter.drawText(self.rect(), flags, self.title)
        painter.setFont(self.text_font)
        for box, text, ink, mark in self._placed:
            colour, middle = _colour(ink, self.colours), QPointF(box.x() + 7, box.center().y())
            if mark == "dot":
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(colour)
                painter.drawEllipse(middle, 4, 4)
            elif mark:
                painter.setPen(_pen(colour, 1.2 if mark == "dashed" else 2, mark == "dashed"))
                painter.drawLine(middle - QPointF(7, 0), middle + QPointF(7, 0))
            painter.setPen(QColor(self.colours.muted))
            inset = box.adjusted(18 if mark else 0, 0, 0, 0)
            painter.drawText(inset, Qt.AlignmentFlag.AlignVCenter, text)


class Plot(pg.GraphicsView):  # type: ignore[misc]
    """Call `reset`, then draw. `item` is the pyqtgraph PlotItem and `box` its ViewBox."""

    def __init__(self, name: str, *, zoomable: bool = False, grid: bool = True) -> None:
        super().__init__(background=None)
        self.name, self.title, self.export_size = name, name, QSize(720, 480)
        self.setAccessibleName(name)
        self.setAntialiasing(True)
        self._font = QFont(self.font())
        self._font.setPointSizeF(self._font.pointSizeF() * 0.92)
        axes = {side: _Axis(side, maxTickLength=0) for side in ("bottom", "left")}
        self.item = pg.PlotItem(axisItems=axes, enableMenu=False)
        self.box = self.item.getViewBox()
        self.box.setMouseEnabled(zoomable, zoomable)
        self.item.hideButtons()
        self._legend = _Legend(self._font)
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
        curve = _Curve(xs, ys, connect="finite")

        def style(colours: Colours) -> None:
            curve.setPen(_pen(_colour(ink, colours, opacity), width, dashed))
            if fill:
                curve.setBrush(_colour(ink, colours, 0.09))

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
        return self.add(dots, lambda colours: dots.setBrush(_colour(ink, colours, opacity)))

    def bars(
        self, ink: Ink = "accent", *, name: str = "", opacity: float = 1.0, **geometry: Any
    ) -> Any:
        """`geometry` is that of pyqtgraph's BarGraphItem, such as x0=0, x1=..., y=..., height=."""
        bars = pg.BarGraphItem(pen=pg.mkPen(None), **geometry)
        self.add_to_legend(name, ink)
        return self.add(bars, lambda colours: bars.setOpts(brush=_colour(ink, colours, opacity)))

    def guide(
        self, *, x: float | None = None, y: float = 0.0, ink: Ink = "faint", name: str = ""
    ) -> Any:
        """A dashed line across the plot: upright at `x`, or else level at `y`."""
        line = _Guide(y, angle=0) if x is None else _Guide(x, angle=90)
        self.add_to_legend(name, ink, "dashed")
        return self.add(line, lambda colours: line.setPen(_pen(_colour(ink, colours), 1, True)))

    def text(
        self, x: float, y: float, text: str, ink: Ink = "muted", anchor: Span = (0, 0.5)
    ) -> Any:
        note = pg.TextItem(text, anchor=anchor)
        note.setFont(self._font)
        note.setPos(x, y)
        return self.add(note, lambda colours: note.setColor(_colour(ink, colours)))

    def export(self, path: Path) -> None:
        """As SVG or PNG, by the path's suffix."""
        save_picture(path, self.export_size, self._paint_export)

    def add_exports(self, menu: QMenu) -> None:
        add_picture_actions(menu, self, self.name, self.export_size, self._paint_export)

    def menu(self) -> QMenu:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.add_exports(menu)
        return menu

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu().popup(event.globalPos())

    def _arrange_legend(self) -> None:
        self._legend.arrange(self.box.width(), 8 if self._legend.title else _LEGEND_LINES)

    def _follow_theme(self) -> None:
        if not self.closed:
            self._restyle(THEME.colours)

    def _restyle(self, colours: Colours) -> None:
        for side, text in self._labels.items():
            axis = self.item.getAxis(side)
            axis.setPen(colours.border)
            axis.setTextPen(colours.muted)
            axis.setLabel(html.escape(text), color=colours.muted)
        self._legend.colours = colours
        for style in self._styles:
            style(colours)

    def _lay_out(self, area: QRectF, title: str) -> None:
        self._legend.title = title
        self.item.setGeometry(area)
        self._arrange_legend()
        self.item.layout.activate()
        self.scene().prepareForPaint()

    def _paint_export(self, painter: QPainter, size: QSize) -> None:
        """The scene itself, laid out afresh; pyqtgraph's own SVG writer fails on newer Qt."""
        on_screen, area = self.item.geometry(), QRectF(0, 0, size.width(), size.height())
        items = [each for each in self.scene().items() if hasattr(each, "setExportMode")]
        try:
            self._restyle(LIGHT)
            self._lay_out(area.adjusted(10, 8, -6, -8), self.title)
            for each in items:
                each.setExportMode(True, {"antialias": True, "painter": painter})
            self.scene().render(painter, area, area)
        finally:
            for each in items:
                each.setExportMode(False)
            self._lay_out(on_screen, "")
            self._follow_theme()
