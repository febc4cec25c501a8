"""What every figure is drawn on: anything that a QPainter paints, or SVG text."""

import math
from base64 import b64encode
from collections.abc import Sequence
from html import escape
from typing import NamedTuple, Protocol

from PySide6.QtCore import QBuffer, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPainterPath, QPen

from gui.rendering.fonts import Block, Fonts, Style, in_reading_order

Point = tuple[float, float]
# After its first point, a path has steps: one point for a line, three for a Bézier curve.
Steps = Sequence[tuple[Point, ...]]
# Each is the points of an unbroken line.
Runs = Sequence[Sequence[Point]]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2

    def grown(self, by: float) -> "Box":
        return Box(self.x - by, self.y - by, self.width + 2 * by, self.height + 2 * by)

    def united(self, other: "Box") -> "Box":
        x, y = min(self.x, other.x), min(self.y, other.y)
        right = max(self.x + self.width, other.x + other.width)
        return Box(x, y, right - x, max(self.y + self.height, other.y + other.height) - y)

    def holds(self, other: "Box") -> bool:
        return (
            self.x <= other.x <= self.x + self.width - other.width
            and self.y <= other.y <= self.y + self.height - other.height
        )


class Surface(Protocol):
    """Lengths are in pixels and colours are "#rrggbb". Nothing is clipped."""

    fonts: Fonts

    def box(self, box: Box, radius: float, fill: str, line: str = "", width: float = 1) -> None: ...

    def path(self, start: Point, steps: Steps, colour: str, width: float) -> None: ...

    def lines(
        self, runs: Runs, colour: str, width: float, opacity: float = 1, dashed: bool = False
    ) -> None: ...

    def polygon(
        self, corners: Sequence[Point], fill: str, opacity: float = 1, crisp: bool = False
    ) -> None:
        """`crisp` edges are not smoothed, which would leave pale seams between neighbours."""

    def dots(
        self, centres: Sequence[Point], size: float, colour: str, opacity: float = 1
    ) -> None: ...

    def image(self, box: Box, image: QImage) -> None: ...

    def text(
        self,
        x: float,
        top: float,
        block: Block,
        colour: str,
        anchor: float = 0,
        upright: bool = False,
    ) -> None:
        """`anchor` is 0, 0.5 or 1 for lines that start, are centred or end at `x`.

        `upright` turns it about `x` and the middle of its height, to be read upwards.
        """


def write(
    surface: Surface,
    at: Point,
    text: str,
    style: Style,
    colour: str,
    room: float = math.inf,
    anchor: float = 0,
    upright: bool = False,
    cut_middle: bool = False,
) -> float:
    """One line whose middle is level with `at`, shortened to fit `room`. Returns its width."""
    line = surface.fonts.elided(text, style, room, cut_middle)
    block = Block((line,), style, surface.fonts.width(line, style))
    if line:
        surface.text(at[0], at[1] - style.height / 2, block, colour, anchor, upright)
    return block.width


def png_bytes(image: QImage) -> bytes:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def _colour(colour: str, opacity: float) -> QColor:
    made = QColor(colour)
    made.setAlphaF(opacity)
    return made


class QtSurface:
    def __init__(self, painter: QPainter, fonts: Fonts) -> None:
        self.painter, self.fonts = painter, fonts
        self._pens: dict[tuple[str, float], QPen] = {("", 1): QPen(Qt.PenStyle.NoPen)}
        self._brushes = {"": QBrush()}
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing
        )

    def box(self, box: Box, radius: float, fill: str, line: str = "", width: float = 1) -> None:
        if fill not in self._brushes:
            self._brushes[fill] = QBrush(QColor(fill))
        if not radius and not line:
            self.painter.fillRect(QRectF(*box), self._brushes[fill])
            return
        self.painter.setPen(self._pen(line, width))
        self.painter.setBrush(self._brushes[fill])
        self.painter.drawRoundedRect(QRectF(*box), radius, radius)

    def path(self, start: Point, steps: Steps, colour: str, width: float) -> None:
        path = QPainterPath(QPointF(*start))
        for step in steps:
            if len(step) == 1:
                path.lineTo(*step[0])
            else:
                path.cubicTo(*step[0], *step[1], *step[2])
        self.painter.strokePath(path, self._pen(colour, width))

    def lines(
        self, runs: Runs, colour: str, width: float, opacity: float = 1, dashed: bool = False
    ) -> None:
        pen = QPen(self._pen(colour, width))
        pen.setColor(_colour(colour, opacity))
        if dashed:
            pen.setDashPattern([4 / width, 4 / width])
        self.painter.setPen(pen)
        self.painter.drawLines([QLineF(*run[0], *run[1]) for run in runs if len(run) == 2])
        for run in runs:
            if len(run) > 2:
                self.painter.drawPolyline([QPointF(*at) for at in run])

    def polygon(
        self, corners: Sequence[Point], fill: str, opacity: float = 1, crisp: bool = False
    ) -> None:
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(_colour(fill, opacity))
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, not crisp)
        self.painter.drawPolygon([QPointF(*at) for at in corners])
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def dots(self, centres: Sequence[Point], size: float, colour: str, opacity: float = 1) -> None:
        self.painter.setPen(QPen(_colour(colour, opacity), size, c=Qt.PenCapStyle.RoundCap))
        self.painter.drawPoints([QPointF(*at) for at in centres])

    def image(self, box: Box, image: QImage) -> None:
        self.painter.drawImage(QRectF(*box), image)

    def text(
        self,
        x: float,
        top: float,
        block: Block,
        colour: str,
        anchor: float = 0,
        upright: bool = False,
    ) -> None:
        if upright:
            self.painter.save()
            self.painter.translate(x, top + block.height / 2)
            self.painter.rotate(-90)
            self.text(0, -block.height / 2, block, colour, anchor)
            self.painter.restore()
            return
        style = block.style
        self.painter.setFont(self.fonts.fonts[style])
        self.painter.setPen(self._pen(colour, 1))
        for at, line in enumerate(block.lines):
            line = line.rstrip()
            left = x - anchor * self.fonts.width(line, style) if anchor else x
            baseline = top + at * style.height + style.baseline
            self.painter.drawText(QPointF(left, baseline), in_reading_order(line, style))

    def _pen(self, colour: str, width: float) -> QPen:
        if (pen := self._pens.get((colour, width))) is None:
            pen = self._pens[colour, width] = QPen(QColor(colour), width)
            pen.setCapStyle(Qt.PenCapStyle.FlatCap)
            pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        return pen


class SvgSurface:
    """Unlike QSvgGenerator's, its text stays whole, and aligned when a reader has other fonts."""

    def __init__(self, fonts: Fonts) -> None:
        self.fonts = fonts
        self.elements: list[str] = []

    def box(self, box: Box, radius: float, fill: str, line: str = "", width: float = 1) -> None:
        rounding = f' rx="{radius:g}"' if radius else ""
        stroke = f' stroke="{line}" stroke-width="{width:.2f}"' if line else ""
        self.elements.append(f'<rect {_place(box)}{rounding} fill="{fill or "none"}"{stroke}/>')

    def path(self, start: Point, steps: Steps, colour: str, width: float) -> None:
        course = f"M{start[0]:.2f},{start[1]:.2f}" + "".join(
            (" L" if len(step) == 1 else " C") + " ".join(f"{x:.2f},{y:.2f}" for x, y in step)
            for step in steps
        )
        self.elements.append(
            f'<path d="{course}" fill="none" stroke="{colour}" stroke-width="{width:.2f}"/>'
        )

    def lines(
        self, runs: Runs, colour: str, width: float, opacity: float = 1, dashed: bool = False
    ) -> None:
        look = f'stroke="{colour}" stroke-width="{width:g}" stroke-opacity="{opacity:g}"'
        look += ' stroke-dasharray="4 4"' if dashed else ""
        if runs:
            self.elements.append(f'<path d="{"".join(map(_course, runs))}" fill="none" {look}/>')

    def polygon(
        self, corners: Sequence[Point], fill: str, opacity: float = 1, crisp: bool = False
    ) -> None:
        look = f'fill="{fill}" fill-opacity="{opacity:g}"'
        look += ' shape-rendering="crispEdges"' if crisp else ""
        self.elements.append(f'<path d="{_course(corners)}Z" {look}/>')

    def dots(self, centres: Sequence[Point], size: float, colour: str, opacity: float = 1) -> None:
        circles = "".join(
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{size / 2:.2g}"/>' for x, y in centres
        )
        self.elements.append(f'<g fill="{colour}" fill-opacity="{opacity:g}">{circles}</g>')

    def image(self, box: Box, image: QImage) -> None:
        self.elements.append(
            f'<image {_place(box)} preserveAspectRatio="none"'
            ' xmlns:xlink="http://www.w3.org/1999/xlink"'
            f' xlink:href="data:image/png;base64,{b64encode(png_bytes(image)).decode()}"/>'
        )

    def text(
        self,
        x: float,
        top: float,
        block: Block,
        colour: str,
        anchor: float = 0,
        upright: bool = False,
    ) -> None:
        style = block.style
        look = f'font-size="{style.size}" fill="{colour}"'
        look += ' font-weight="600"' if style.bold else ""
        look += {0: "", 0.5: ' text-anchor="middle"', 1: ' text-anchor="end"'}[anchor]
        look += f' transform="rotate(-90 {x:.2f} {top + block.height / 2:.2f})"' if upright else ""
        lines = "".join(
            f'<text x="{x:.2f}" y="{top + at * style.height + style.baseline:.2f}" {look}>'
            f"{escape(in_reading_order(line, style), quote=False)}</text>"
            for at, line in enumerate(block.lines)
        )
        if len(block.lines) > 1:
            lines = f'<g aria-label="{escape("".join(block.lines))}">{lines}</g>'
        self.elements.append(lines)


def _place(box: Box) -> str:
    return 'x="{:.2f}" y="{:.2f}" width="{:.2f}" height="{:.2f}"'.format(*box)


def _course(points: Sequence[Point]) -> str:
    return "M" + "L".join(f"{x:.1f},{y:.1f}" for x, y in points)
