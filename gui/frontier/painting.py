"""Painting a frontier: into images for the screen, on any thread, and as vectors for exports."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from engine.arrays import Array
from engine.frontier.axes import Box
from engine.frontier.colours import Colouring
from engine.frontier.frontier import Backdrop
from engine.frontier.regions import Point
from engine.frontier.rows import Marks
from gui.theme import Colours

# Dots are drawn colour by colour, in this many rounds, so that no colour buries the others.
_ROUNDS = 6


@dataclass(frozen=True)
class Page:
    """A box of the plane laid on a rectangle of pixels."""

    box: Box
    area: QRectF

    def across(self, x: Any) -> Any:
        return self.area.left() + (x - self.box.x.low) / self.box.x.length * self.area.width()

    def down(self, y: Any) -> Any:
        return self.area.top() + (self.box.y.high - y) / self.box.y.length * self.area.height()

    def point(self, place: Point) -> QPointF:
        return QPointF(self.across(place[0]), self.down(place[1]))

    def polygon(self, corners: Iterable[Point]) -> QPolygonF:
        return QPolygonF([self.point(corner) for corner in corners])

    def line(self, ends: tuple[Point, Point]) -> QLineF:
        return QLineF(self.point(ends[0]), self.point(ends[1]))

    def rectangle(self, box: Box) -> QRectF:
        return QRectF(self.point((box.x.low, box.y.high)), self.point((box.x.high, box.y.low)))


def layer(box: Box, size: QSizeF, ratio: float, paint: Callable[[QPainter, Page], None]) -> QImage:
    image = QImage((size * ratio).toSize(), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        paint(painter, Page(box, QRectF(QPointF(), size)))
    return image


def _paint_cells(painter: QPainter, page: Page, cells: Array) -> None:
    pixels = np.ascontiguousarray(cells[::-1])
    height, width, depth = pixels.shape
    form = QImage.Format.Format_RGBA8888 if depth == 4 else QImage.Format.Format_RGB888
    painter.drawImage(page.area, QImage(pixels.data, width, height, width * depth, form))


def paint_backdrop(
    painter: QPainter, page: Page, backdrop: Backdrop, colouring: Colouring, colours: Colours
) -> None:
    washes = colouring.washes(backdrop.predicted, backdrop.certainty, colours.surface)
    if backdrop.tiling is None:
        _paint_cells(painter, page, washes)
        return
    # Smoothed edges would leave pale seams between neighbours.
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setPen(Qt.PenStyle.NoPen)
    for region, wash in zip(backdrop.tiling.regions, washes.tolist(), strict=True):
        painter.setBrush(QColor(*wash))
        painter.drawPolygon(page.polygon(region.corners))
    borders = backdrop.tiling.borders
    ink = QColor(colours.muted)
    ink.setAlphaF(0.8 if len(borders) < 150 else 0.3)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(ink, 1.0))
    painter.drawLines([page.line(border.ends) for border in borders])


def paint_marks(
    painter: QPainter, page: Page, marks: Marks, colouring: Colouring, colours: Colours
) -> None:
    if marks.density is not None:
        _paint_cells(painter, page, marks.density)
    dots = marks.dots
    room = page.area.width() * page.area.height() / max(marks.rows, 1)
    size = float(np.clip(0.3 * room**0.5, 3.0, 7.0))
    xs, ys = page.across(dots.xs), page.down(dots.ys)
    inks = colouring.inks(dots.targets).astype(np.int64)
    codes = (inks if colouring.classes else inks & 0xF8) @ (1 << 16, 1 << 8, 1)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for part in np.array_split(np.flatnonzero(~dots.wrong), _ROUNDS):
        for code in np.unique(codes[part]):
            chosen, ink = part[codes[part] == code], QColor(int(code))
            ink = ink.lighter(118) if colours.dark else ink
            ink.setAlphaF(0.82)
            painter.setPen(QPen(ink, size, c=Qt.PenCapStyle.RoundCap))
            painter.drawPoints(list(map(QPointF, xs[chosen].tolist(), ys[chosen].tolist())))
    arm = size / 2 + 0.6
    for code in np.unique(codes[dots.wrong]):
        chosen, ink = dots.wrong & (codes == code), QColor(int(code))
        lines = [
            QLineF(x - arm, y - slope, x + arm, y + slope)
            for x, y in zip(xs[chosen].tolist(), ys[chosen].tolist(), strict=True)
            for slope in (arm, -arm)
        ]
        painter.setPen(QPen(ink.lighter(130) if colours.dark else ink.darker(135), 0.5 + size / 5))
        painter.drawLines(lines)
