"""A record's class probabilities as bars, and the tests on its path as a list."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from engine.data.core.formatting import percent
from gui.theme import THEME, class_colour
from gui.widgets.items import Index
from gui.widgets.painting import CENTRE, RIGHT, fill_rounded, smaller, write_elided

REASON = Qt.ItemDataRole.UserRole
_MOST_BARS = 4


class ProbabilityBars(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Probabilities")
        self.shown: list[tuple[int, str, float]] = []

    def show_shares(self, classes: Sequence[str], shares: Sequence[float]) -> None:
        """The likeliest few, in the order of the classes so that they keep their places."""
        likeliest = sorted(sorted(range(len(shares)), key=lambda at: -shares[at])[:_MOST_BARS])
        self.shown = [(at, classes[at], shares[at]) for at in likeliest]
        self.setAccessibleDescription(
            ", ".join(f"{name} {percent(share)}" for _, name, share in self.shown)
        )
        self.setFixedHeight(len(self.shown) * self._step)
        self.update()

    @property
    def _step(self) -> int:
        return self.fontMetrics().height() + 3

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics, colours, step = self.fontMetrics(), THEME.colours, self._step
        widest = max((metrics.horizontalAdvance(name) for _, name, _ in self.shown), default=0)
        names, figures = min(widest + 2, self.width() * 0.42), metrics.horizontalAdvance(">99.9% ")
        with QPainter(self) as painter:
            for row, (position, name, share) in enumerate(self.shown):
                top = row * step
                write_elided(painter, QRectF(0, top, names, step), name, colours.text)
                write_elided(
                    painter, QRectF(0, top, self.width(), step), percent(share), colours.text, RIGHT
                )
                bar = QRectF(names + 8, top + step / 2 - 4, self.width() - names - figures - 12, 8)
                for width, colour in ((1, QColor(colours.border)), (share, class_colour(position))):
                    part = bar.adjusted(0, 0, bar.width() * (width - 1), 0)
                    fill_rounded(painter, part, colour, 3)


class PathDelegate(QStyledItemDelegate):
    """Numbered stops on a line, each with its condition and the record's value below it."""

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, 2 * option.fontMetrics.height() + 6)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        box, colours, line = QRectF(option.rect), THEME.colours, option.fontMetrics.height()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(colours.accent_soft))
        stop = QRectF(box.left() + 2, box.top() + 3, line + 2, line + 2)
        painter.setPen(QColor(colours.accent))
        is_last = index.row() == index.model().rowCount() - 1
        ends = (
            box.top() if index.row() else stop.top(),
            stop.bottom() if is_last else box.bottom(),
        )
        painter.drawLine(*(QPointF(stop.center().x(), end) for end in ends))
        painter.setBrush(QColor(colours.accent_soft))
        painter.drawEllipse(stop)
        words = QRectF(stop.right() + 8, box.top() + 4, box.right() - stop.right() - 10, line)
        painter.setFont(option.font)
        write_elided(painter, words, index.data(), colours.text)
        painter.setFont(smaller(option.font))
        write_elided(painter, words.translated(0, line - 1), index.data(REASON), colours.muted)
        painter.setPen(QColor(colours.accent))
        painter.drawText(stop.adjusted(-4, 0, 4, 0), CENTRE, str(index.row() + 1))
        painter.restore()
