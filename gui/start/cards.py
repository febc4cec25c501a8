"""The painted parts of the start page."""

from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QWidget

from gui.start.glimpse import Glimpse, glimpse
from gui.start.recent import folder_text
from gui.start.samples import Sample
from gui.theme import THEME, class_colour
from gui.widgets.painting import demibold, fill_rounded, smooth_painter
from gui.widgets.text import tooltip

_Align = Qt.AlignmentFlag


class _Tile(QAbstractButton):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    @property
    def lit(self) -> bool:
        return self.underMouse() or self.hasFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def write(
        self, painter: QPainter, box: QRect, text: str, colour: str, flags: int, bold: bool = False
    ) -> None:
        painter.setFont(demibold(self.font()) if bold else self.font())
        painter.setPen(QColor(colour))
        if not flags & Qt.TextFlag.TextWordWrap:
            text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, box.width())
        painter.drawText(box, flags, text)


class SampleCard(_Tile):
    """A sample's name and purpose below a scatter plot of its own rows."""

    def __init__(self, sample: Sample) -> None:
        super().__init__(f"Open the sample {sample.title}")
        self.sample = sample
        self.setObjectName(f"{sample.action_name}_card")
        self.setAccessibleDescription(sample.about)
        self.setToolTip(tooltip(f"Predicts {sample.target}.\n{sample.credit}\n{sample.licence}"))

    @cached_property
    def _glimpse(self) -> Glimpse:
        return glimpse(self.sample)

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance("n" * 28) + 24, 3 * metrics.height() + 100)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint() - QSize(0, 16)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line = THEME.colours, self.fontMetrics().height()
        with smooth_painter(self) as painter:
            painter.setPen(QPen(QColor(colours.accent if self.lit else colours.border)))
            painter.setBrush(QColor(colours.surface))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 9, 9)
            words = QRect(12, self.height() - 3 * line - 13, self.width() - 24, line)
            self._paint_dots(painter, QRectF(6, 6, self.width() - 12, words.top() - 14))
            self.write(painter, words, self.sample.title, colours.text, _Align.AlignLeft, True)
            rows = f"{self._glimpse.rows:,} rows"
            self.write(painter, words, rows, colours.muted, _Align.AlignRight)
            below = words.adjusted(0, line + 2, 0, 2 * line + 2)
            self.write(painter, below, self.sample.about, colours.muted, Qt.TextFlag.TextWordWrap)

    def _paint_dots(self, painter: QPainter, box: QRectF) -> None:
        colours, dots = THEME.colours, self._glimpse.dots
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours.accent_soft if self.lit else colours.window))
        painter.drawRoundedRect(box, 5, 5)
        box = box.adjusted(14, 10, -14, -10)
        radius = 4.5 if len(dots) < 30 else 2.2
        painter.setOpacity(0.85)
        for x, y, position in dots:
            painter.setBrush(class_colour(position))
            centre = QPointF(box.left() + x * box.width(), box.bottom() - y * box.height())
            painter.drawEllipse(centre, radius, radius)
        painter.setOpacity(1)


class RecentRow(_Tile):
    def __init__(self, path: Path) -> None:
        super().__init__(f"Open {path.name}")
        self.path = path
        self.setToolTip(tooltip(str(path)))
        self.setFixedHeight(2 * self.fontMetrics().height() + 8)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line = THEME.colours, self.fontMetrics().height()
        with smooth_painter(self) as painter:
            if self.lit:
                fill_rounded(painter, self.rect(), colours.accent_soft, 6)
            self._paint_symbol(painter, QRectF(10.5, self.height() // 2 - 7.5, 16, 15))
            box = QRect(38, 4, self.width() - 46, line)
            self.write(painter, box, self.path.name, colours.text, _Align.AlignLeft)
            box.translate(0, line)
            self.write(painter, box, folder_text(self.path), colours.muted, _Align.AlignLeft)

    def _paint_symbol(self, painter: QPainter, box: QRectF) -> None:
        """A tree for a project, a grid for a data file."""
        from gui.window.main_window import PROJECT_SUFFIX

        ink = QColor(THEME.colours.accent)
        painter.setPen(QPen(ink, 1.2))
        if self.path.suffix == PROJECT_SUFFIX:
            root = QPointF(box.center().x(), box.top() + 2)
            painter.setBrush(ink)
            for end in (root, box.bottomLeft() + QPointF(2, -2), box.bottomRight() - QPointF(2, 2)):
                painter.drawLine(root, end)
                painter.drawEllipse(end, 2.2, 2.2)
        else:
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(box, 2, 2)
            for step in (QPointF(0, 5), QPointF(0, 10)):
                painter.drawLine(box.topLeft() + step, box.topRight() + step)
            painter.drawLine(box.topLeft() + QPointF(6, 0), box.bottomLeft() + QPointF(6, 0))


class DropZone(QWidget):
    """A dashed frame. The whole window takes drops; this says so."""

    def paintEvent(self, event: QPaintEvent) -> None:
        with smooth_painter(self) as painter:
            painter.setPen(QPen(QColor(THEME.colours.faint), 1, Qt.PenStyle.DashLine))
            painter.setBrush(QColor(THEME.colours.surface))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 10, 10)


class Sketch(QWidget):
    """A small tree whose branches sort two classes apart."""

    # x, y, share of the first class, parent, branch width
    _NODES = (
        (0.0, 0, 0.55, 0, 0),
        (-0.52, 1, 0.85, 0, 6),
        (0.52, 1, 0.25, 0, 6),
        (-0.8, 2, 1.0, 1, 4.5),
        (-0.27, 2, 0.4, 1, 2),
        (0.27, 2, 0.7, 2, 2),
        (0.8, 2, 0.0, 2, 4.5),
    )

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(88)

    def paintEvent(self, event: QPaintEvent) -> None:
        spots = [QPointF(self.width() / 2 + 96 * x, 8 + 36 * y) for x, y, *_ in self._NODES]
        with smooth_painter(self) as painter:
            for spot, (*_, parent, width) in zip(spots[1:], self._NODES[1:], strict=True):
                branch = QPainterPath(spots[parent])
                branch.cubicTo(spots[parent] + QPointF(0, 24), spot - QPointF(0, 24), spot)
                painter.strokePath(branch, QPen(QColor(THEME.colours.border), width))
            for spot, (_, _, share, *_) in zip(spots, self._NODES, strict=True):
                box, outline = QRectF(spot.x() - 19, spot.y() - 6, 38, 12), QPainterPath()
                outline.addRoundedRect(box, 4, 4)
                for position, left, right in ((0, 0.0, 1 - share), (1, share, 0.0)):
                    painter.setClipRect(box.adjusted(38 * left, 0, -38 * right, 0))
                    painter.fillPath(outline, class_colour(position))
