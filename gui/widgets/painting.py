"""Strokes that many painted widgets share."""

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPaintDevice, QPainter

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter


def smooth_painter(device: QPaintDevice) -> QPainter:
    painter = QPainter(device)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    return painter


def smaller(font: QFont) -> QFont:
    small = QFont(font)
    small.setPointSizeF(font.pointSizeF() * 0.9)
    return small


def demibold(font: QFont) -> QFont:
    heavy = QFont(font)
    heavy.setWeight(QFont.Weight.DemiBold)
    return heavy


def tinted(colour: str, opacity: float) -> QColor:
    tint = QColor(colour)
    tint.setAlphaF(opacity)
    return tint


def write_line(
    painter: QPainter,
    box: QRect | QRectF,
    text: str,
    colour: str,
    side: Qt.AlignmentFlag = LEFT,
    cut: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> None:
    """On one line, shortened to fit."""
    painter.setPen(QColor(colour))
    line = painter.fontMetrics().elidedText(" ".join(text.splitlines()), cut, int(box.width()))
    painter.drawText(box, side, line)


def write_elided(
    painter: QPainter, box: QRectF, text: str, colour: str, side: Qt.AlignmentFlag = LEFT
) -> None:
    """Shortened in the middle, so that a test's cut stays in view, or else at a list's end."""
    cut = Qt.TextElideMode.ElideRight if " in {" in text else Qt.TextElideMode.ElideMiddle
    write_line(painter, box, text, colour, side, cut)


def fill_rounded(
    painter: QPainter, box: QRect | QRectF, colour: str | QColor, radius: float
) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(box, radius, radius)
    painter.restore()


def paint_dot(painter: QPainter, centre: QPointF, colour: str | QColor, radius: float = 4) -> None:
    corner = QPointF(radius, radius)
    fill_rounded(painter, QRectF(centre - corner, centre + corner), colour, radius)
