"""Text and pictures flowing down the pages of a PDF. Lengths are in CSS pixels."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QByteArray, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QPainter,
    QPdfWriter,
    QTextLayout,
    QTextOption,
)
from PySide6.QtSvg import QSvgRenderer

from engine.report.blocks import Picture
from gui.rendering.fonts import printable
from gui.theme import LIGHT

MARGIN = 64
_LEADING = 1.42


class Style(NamedTuple):
    size: int
    colour: str = LIGHT.text
    bold: bool = False

    @property
    def line(self) -> float:
        return self.size * _LEADING

    @property
    def font(self) -> QFont:
        font = QFont()
        font.setPixelSize(self.size)
        font.setWeight(QFont.Weight.DemiBold if self.bold else QFont.Weight.Normal)
        # Hinted widths belong to a screen, and would not be those on the page.
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        return font

    def width(self, text: str) -> float:
        return QFontMetricsF(self.font).horizontalAdvance(printable(text)) + 1

    def lines(self, text: str, width: float) -> list[str]:
        text = printable(text)
        layout, option = QTextLayout(text, self.font), QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        layout.setTextOption(option)
        # Qt counts in UTF-16 units.
        units, lines = text.encode("utf-16-le"), []
        layout.beginLayout()
        while (line := layout.createLine()).isValid():
            line.setLineWidth(width)
            start = 2 * line.textStart()
            lines.append(units[start : start + 2 * line.textLength()].decode("utf-16-le").rstrip())
        layout.endLayout()
        return lines or [""]


class Paper:
    """`y` is how far down the page has been filled. x is 0 at the left margin."""

    def __init__(self, writer: QPdfWriter, painter: QPainter, footer: str) -> None:
        self._writer, self.painter, self._footer = writer, painter, footer
        self.width, self.height = writer.width() - 2 * MARGIN, writer.height() - 2 * MARGIN
        self.y, self.page = 0.0, 1
        # Called at the top of each new page, as for a table's header.
        self.continuing: Callable[[], object] | None = None
        painter.translate(MARGIN, MARGIN)
        self._write_footer()

    @property
    def room(self) -> float:
        return self.height - self.y

    def need(self, height: float) -> None:
        """Turn the page unless this much fits on it."""
        if height > self.room and self.y > 0:
            self._writer.newPage()
            self.y, self.page = 0.0, self.page + 1
            self._write_footer()
            if self.continuing is not None:
                self.continuing()

    def _write_footer(self) -> None:
        style, y = Style(10, LIGHT.muted), self.height + 22
        first, *more = style.lines(self._footer, self.width - 60)
        self.write(first + "…" * bool(more), 0, y, style)
        self.write(str(self.page), self.width, y, style, anchor=1)

    def write(self, line: str, x: float, y: float, style: Style, anchor: float = 0) -> None:
        """`y` is the line's top. `anchor` is 0, 0.5 or 1 for x at its left, middle or right."""
        self.painter.setFont(style.font)
        self.painter.setPen(QColor(style.colour))
        left = x - anchor * style.width(line) if anchor else x
        self.painter.drawText(QPointF(left, y + style.size * 1.06), line)

    def flow(self, text: str, style: Style, anchor: float = 0) -> None:
        for line in style.lines(text, self.width):
            self.need(style.line)
            self.write(line, anchor * self.width, self.y, style, anchor)
            self.y += style.line

    def fill(self, box: QRectF, colour: str, radius: float = 0) -> None:
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(QColor(colour))
        self.painter.drawRoundedRect(box, radius, radius)

    def rule(self, width: float, colour: str) -> None:
        self.fill(QRectF(0, self.y, width, 0.7), colour)

    def draw(self, picture: Picture, x: float, y: float, scale: float) -> None:
        box = QRectF(x, y, picture.width * scale, picture.height * scale)
        self.painter.save()
        # An SVG's text starts from the painter's font.
        self.painter.setFont(Style(12).font)
        QSvgRenderer(QByteArray(picture.svg.encode())).render(self.painter, box)
        self.painter.restore()
