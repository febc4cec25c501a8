"""A column's distribution by class, as stacked bars."""

from PySide6.QtCore import QEvent, QPointF, QRectF
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from engine.arrays import Ints
from engine.data.core.formatting import counted
from engine.data.core.summaries import Summary
from gui.theme import THEME, class_colour
from gui.widgets.painting import RIGHT, paint_dot, write_line
from gui.widgets.text import tooltip

_HISTOGRAM_HEIGHT = 72


def _inks(summary: Summary) -> list[QColor]:
    rest = THEME.colours.faint if summary.classes else THEME.colours.accent
    return [*map(class_colour, range(len(summary.classes))), QColor(rest)]


def _stack(counts: Ints, inks: list[QColor], full: int) -> list[tuple[float, float, QColor]]:
    """(start, length, colour) of each class's part of a bar, as shares of the full length."""
    starts = counts.cumsum() - counts
    parts = zip(starts.tolist(), counts.tolist(), inks, strict=True)
    return [(start / full, count / full, ink) for start, count, ink in parts if count]


def paint_histogram(painter: QPainter, box: QRectF, summary: Summary, shares: bool = False) -> None:
    totals, inks = summary.counts.sum(axis=1).tolist(), _inks(summary)
    step, tallest = box.width() / max(len(totals), 1), 0 if shares else summary.full_bar
    for at, counts in enumerate(summary.counts):
        left, right = round(box.left() + at * step), round(box.left() + (at + 1) * step)
        # A rare value, such as a stray code, must not vanish.
        full = min(max(tallest, totals[at]), round(totals[at] * box.height() / 1.5))
        for start, length, ink in _stack(counts, inks, full):
            top = box.bottom() - (start + length) * box.height()
            width = right - left - (step >= 4)
            painter.fillRect(QRectF(left, top, width, length * box.height()), ink)


class Distribution(QWidget):
    """A histogram for numbers and dates, or a bar for each level, above a key to the classes."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Distribution by class")
        self.summary: Summary | None = None
        self.shares = False

    def show_summary(self, summary: Summary | None) -> None:
        self.summary = summary
        if summary is not None:
            self.setFixedHeight(self._bars_height(summary) + self._line * len(summary.key) + 6)
            bars = range(len(summary.labels))
            self.setAccessibleDescription("; ".join(_bar_text(summary, at) for at in bars))
        self.update()

    def show_shares(self, shares: bool) -> None:
        self.shares = shares
        self.update()

    @property
    def _line(self) -> int:
        return self.fontMetrics().height()

    def _bars_height(self, summary: Summary) -> int:
        if summary.spec.kind.has_levels:
            return self._line * len(summary.labels)
        return _HISTOGRAM_HEIGHT + self._line

    def event(self, event: QEvent) -> bool:
        summary = self.summary
        if not isinstance(event, QHelpEvent) or summary is None:
            return super().event(event)
        across = event.pos().x() * len(summary.labels) // self.width()
        at = event.pos().y() // self._line if summary.spec.kind.has_levels else across
        inside = 0 <= at < len(summary.labels) and event.pos().y() < self._bars_height(summary)
        QToolTip.showText(event.globalPos(), tooltip(_bar_text(summary, at)) if inside else "")
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        summary = self.summary
        if summary is None or not summary.labels:
            return
        with QPainter(self) as painter:
            if summary.spec.kind.has_levels:
                self._paint_levels(painter, summary)
            else:
                box = QRectF(0, 0, self.width(), _HISTOGRAM_HEIGHT)
                paint_histogram(painter, box, summary, self.shares)
                painter.fillRect(QRectF(0, box.bottom(), box.width(), 1), THEME.colours.border)
                half = QRectF(0, box.bottom(), box.width() / 2, self._line)
                write_line(painter, half, summary.ends[0], THEME.colours.muted)
                half.moveLeft(half.width())
                write_line(painter, half, summary.ends[1], THEME.colours.muted, RIGHT)
            self._paint_key(painter, summary)

    def _paint_levels(self, painter: QPainter, summary: Summary) -> None:
        totals, inks, line = summary.counts.sum(axis=1).tolist(), _inks(summary), self._line
        measure = self.fontMetrics().horizontalAdvance
        names = min(max(measure(each[:60]) for each in summary.labels) + 2, self.width() * 0.44)
        figures = measure(f"{max(totals):,}") + 2
        room, longest = self.width() - names - figures - 12, 0 if self.shares else summary.full_bar
        for at, (name, counts) in enumerate(zip(summary.labels, summary.counts, strict=True)):
            top = at * line
            write_line(painter, QRectF(0, top, names, line), name, THEME.colours.text)
            place = QRectF(self.width() - figures, top, figures, line)
            write_line(painter, place, f"{totals[at]:,}", THEME.colours.muted, RIGHT)
            for start, size, ink in _stack(counts, inks, max(longest, totals[at])):
                painter.fillRect(
                    QRectF(names + 6 + start * room, top + 3, size * room, line - 6), ink
                )

    def _paint_key(self, painter: QPainter, summary: Summary) -> None:
        box = QRectF(14, self._bars_height(summary) + 6, self.width() - 14, self._line)
        for at, (name, ink) in enumerate(zip(summary.key, _inks(summary), strict=False)):
            paint_dot(painter, QPointF(4, box.center().y()), ink)
            mean = f"mean {summary.class_means[at]}" if summary.class_means else ""
            taken = self.fontMetrics().horizontalAdvance(mean) + 6
            write_line(painter, box.adjusted(0, 0, -taken, 0), name, THEME.colours.text)
            write_line(painter, box, mean, THEME.colours.muted, RIGHT)
            box.translate(0, self._line)


def _bar_text(summary: Summary, bar: int) -> str:
    counts = summary.counts[bar].tolist()
    total = sum(counts)
    by_class = zip(summary.key, counts, strict=False)
    lines = [f"{name}: {count:,} ({count / total:.0%})" for name, count in by_class if count]
    return "\n".join([f"{summary.labels[bar]}: {counted(total, summary.noun)}", *lines])
