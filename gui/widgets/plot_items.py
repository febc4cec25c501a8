"""The axes, lines and legend of a plot."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QPainter,
    QPainterPath,
    QPen,
    QTransform,
)

from engine.data.core.formatting import rounded_number
from gui.theme import THEME, Colours
from gui.widgets.painting import paint_dot

# A field of Colours such as "accent", which follows the theme; or "#rrggbb"; or a QColor.
Ink = str | QColor
_LONGEST_NAME = 170


def ink_colour(ink: Ink, colours: Colours, opacity: float = 1.0) -> QColor:
    colour = QColor(getattr(colours, ink, ink) if isinstance(ink, str) else ink)
    colour.setAlphaF(colour.alphaF() * opacity)
    return colour


def line_pen(colour: QColor, width: float, dashed: bool = False) -> QPen:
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


class CurveItem(pg.PlotCurveItem):  # type: ignore[misc]
    def paint(self, painter: QPainter, *_: Any) -> None:
        path = self.getPath()
        if self.opts["brush"] is not None and path.elementCount():
            area = QPainterPath(path)
            area.lineTo(self.xData[-1], 0)
            area.lineTo(self.xData[0], 0)
            painter.fillPath(area, self.opts["brush"])
        _stroke(painter, path, self.opts["pen"])


class GuideItem(pg.InfiniteLine):  # type: ignore[misc]
    def paint(self, painter: QPainter, *_: Any) -> None:
        path = QPainterPath(QPointF(self.boundingRect().left(), 0))
        path.lineTo(self.boundingRect().right(), 0)
        _stroke(painter, path, self.currentPen)


class Axis(pg.AxisItem):  # type: ignore[misc]
    percent = False

    def boundingRect(self) -> QRectF:
        # Labels that stick out of it are dropped, which would lose those at both ends.
        bounds: QRectF = super().boundingRect()
        return bounds.adjusted(-16, -8, 16, 8)

    def tickSpacing(self, low: float, high: float, size: float) -> Any:
        long_labels = self.orientation == "bottom" and max(abs(low), abs(high)) >= 1e4
        return super().tickSpacing(low, high, size / 2 if long_labels else size)

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.logMode:
            return [rounded_number(10**value, 3) for value in values]
        factor, unit = (100, "%") if self.percent else (1, "")
        step = float(f"{spacing * factor:.3g}")
        places = len(np.format_float_positional(step).partition(".")[2])
        if places > 6 or any(abs(value) >= 1e12 for value in values):
            return [f"{value * factor:.6g}{unit}" for value in values]
        return [f"{value * factor:z,.{places}f}{unit}" for value in values]


class Legend(pg.GraphicsWidget):  # type: ignore[misc]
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
        longest = int(min(_LONGEST_NAME, max(width - 90, 60)))
        self._placed, left, line = [], 0, 0
        for at, (name, ink, mark) in enumerate(self.entries):
            text = metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, longest)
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
            colour, middle = ink_colour(ink, self.colours), QPointF(box.x() + 7, box.center().y())
            if mark == "dot":
                paint_dot(painter, middle, colour)
            elif mark:
                painter.setPen(line_pen(colour, 1.2 if mark == "dashed" else 2, mark == "dashed"))
                painter.drawLine(middle - QPointF(7, 0), middle + QPointF(7, 0))
            painter.setPen(QColor(self.colours.muted))
            inset = box.adjusted(18 if mark else 0, 0, 0, 0)
            painter.drawText(inset, Qt.AlignmentFlag.AlignVCenter, text)
