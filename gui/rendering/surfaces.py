"""What a diagram is drawn on: anything that a QPainter paints, or SVG text."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple, Protocol

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPainterPath, QPen

from gui.rendering.fonts import Block, Fonts, in_reading_order

Point = tuple[float, float]
# After its first point, a path has steps: one point for a line, three for a Bézier curve.
Steps = Sequence[tuple[Point, ...]]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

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
    def box(self, box: Box, radius: float, fill: str, line: str = "", width: float = 1) -> None: ...

    def path(self, start: Point, steps: Steps, colour: str, width: float) -> None: ...

    def text(self, x: float, top: float, block: Block, colour: str, anchor: float = 0) -> None:
        """`anchor` is 0, 0.5 or 1 for lines that start, are centred or end at `x`."""


class QtSurface:
    def __init__(self, painter: QPainter, fonts: Fonts) -> None:
        self.painter, self._fonts = painter, fonts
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

    def text(self, x: float, top: float, block: Block, colour: str, anchor: float = 0) -> None:
        style = block.style
        self.painter.setFont(self._fonts.fonts[style])
        self.painter.setPen(self._pen(colour, 1))
        for at, line in enumerate(block.lines):
            line = line.rstrip()
            left = x - anchor * self._fonts.width(line, style) if anchor else x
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

    def __init__(self) -> None:
        self.elements: list[str] = []

    def box(self, box: Box, radius: float, fill: str, line: str = "", width: float = 1) -> None:
        rounding = f' rx="{radius:g}"' if radius else ""
        stroke = f' stroke="{line}" stroke-width="{width:.2f}"' if line else ""
        self.elements.append(
            f'<rect x="{box.x:.2f}" y="{box.y:.2f}" width="{box.width:.2f}"'
            f' height="{box.height:.2f}"{rounding} fill="{fill or "none"}"{stroke}/>'
        )

    def path(self, start: Point, steps: Steps, colour: str, width: float) -> None:
        course = f"M{start[0]:.2f},{start[1]:.2f}" + "".join(
            (" L" if len(step) == 1 else " C") + " ".join(f"{x:.2f},{y:.2f}" for x, y in step)
            for step in steps
        )
        self.elements.append(
            f'<path d="{course}" fill="none" stroke="{colour}" stroke-width="{width:.2f}"/>'
        )

    def text(self, x: float, top: float, block: Block, colour: str, anchor: float = 0) -> None:
        style = block.style
        look = f'font-size="{style.size}" fill="{colour}"'
        look += ' font-weight="600"' if style.bold else ""
        look += {0: "", 0.5: ' text-anchor="middle"', 1: ' text-anchor="end"'}[anchor]
        lines = "".join(
            f'<text x="{x:.2f}" y="{top + at * style.height + style.baseline:.2f}" {look}>'
            f"{escape(in_reading_order(line, style), quote=False)}</text>"
            for at, line in enumerate(block.lines)
        )
        if len(block.lines) > 1:
            lines = f'<g aria-label="{escape("".join(block.lines))}">{lines}</g>'
        self.elements.append(lines)
