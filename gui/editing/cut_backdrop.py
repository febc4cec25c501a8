"""The still part of the cut chart: its axes, the impurity curve and the histogram."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from engine.arrays import Floats
from engine.data.core.formatting import counted
from engine.data.core.ticks import column_ticks, number_ticks
from engine.trees.core.splits import Cuts, Oblique
from engine.trees.editing.profiles import CutProfile
from gui.editing.bars import Bars, figure
from gui.theme import THEME, class_colour
from gui.widgets.painting import CENTRE, RIGHT, paint_dot, tinted, write_elided

_AXIS_WIDTH = 62
_BAR_WIDTH = 14
_TICK_SPACING = 100


@dataclass(frozen=True)
class Frame:
    """Where things go in a chart that shows the values from `low` to `high`."""

    whole: QRectF
    line_height: int
    low: float
    high: float

    @cached_property
    def _inner(self) -> QRectF:
        return self.whole.adjusted(_AXIS_WIDTH, self.line_height + 8, -12, -self.line_height - 4)

    @cached_property
    def curve(self) -> QRectF:
        return self._inner.adjusted(0, 0, 0, -self._inner.height() * 0.64)

    @cached_property
    def bars(self) -> QRectF:
        return self._inner.adjusted(0, self.curve.height() + 10, 0, 0)

    def x(self, value: float) -> float:
        return self.bars.left() + (value - self.low) / (self.high - self.low) * self.bars.width()

    def value(self, x: float) -> float:
        return self.low + (x - self.bars.left()) / self.bars.width() * (self.high - self.low)


def paint_backdrop(
    painter: QPainter,
    frame: Frame,
    profile: CutProfile,
    bars: Bars,
    split: Cuts | Oblique,
    active: int,
) -> None:
    colours = THEME.colours
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QColor(colours.border))
    painter.setBrush(QColor(colours.surface))
    painter.drawRoundedRect(frame.whole.adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
    most = max(int(frame.bars.width() / _TICK_SPACING), 2)
    ticks = column_ticks(profile.spec, frame.low, frame.high, most)
    room = min(frame.bars.width() / max(len(ticks), 1), 150)
    for value, text in ticks:
        x, bottom = frame.x(value), frame.bars.bottom()
        painter.fillRect(QRectF(x - 0.5, bottom, 1, 3), QColor(colours.faint))
        box = QRectF(x - room / 2, bottom + 2, room, frame.line_height)
        if (
            box.center().x() + painter.fontMetrics().horizontalAdvance(text) / 2
            > frame.whole.right()
        ):
            box = box.intersected(frame.whole.adjusted(0, 0, -3, 0))
        write_elided(painter, box, text, colours.muted, CENTRE)
    _paint_histogram(painter, frame, profile, bars)
    _paint_curve(painter, frame, profile, split, active)


def _heights(box: QRectF, values: Floats, least: float, most: float) -> Floats:
    return box.bottom() - (values - least) / ((most - least) or np.inf) * box.height()


def _paint_level(painter: QPainter, frame: Frame, y: float, text: str) -> None:
    colours = THEME.colours
    grid = tinted(colours.border, 0.6)
    painter.fillRect(QRectF(frame.bars.left(), round(y), frame.bars.width(), 1), grid)
    _paint_caption(painter, frame, y, text, colours.muted)


def _paint_caption(painter: QPainter, frame: Frame, y: float, text: str, ink: str) -> None:
    box = QRectF(2, y - frame.line_height / 2, _AXIS_WIDTH - 8, frame.line_height)
    write_elided(painter, box, text, ink, RIGHT)


def _paint_curve(
    painter: QPainter, frame: Frame, profile: CutProfile, split: Cuts | Oblique, active: int
) -> None:
    colours, box = THEME.colours, frame.curve
    places, impurities = profile.curve(split, active, frame.low, frame.high)
    least, most = float(impurities.min()), float(impurities.max())
    for value, y in ((least, box.bottom()), (most, box.top())):
        alike = figure(least) == figure(most) and 0.01 <= least < most < 10
        _paint_level(painter, frame, y, f"{value:.5f}" if alike else figure(value))
    _paint_caption(painter, frame, box.center().y(), "Impurity", colours.accent)
    edges = np.minimum(np.r_[places, frame.high], frame.high)
    xs, ys = [frame.x(edge) for edge in edges], _heights(box, impurities, least, most).tolist()
    steps = [QPointF(xs[at + side], y) for at, y in enumerate(ys) for side in (0, 1)]
    pen = QPen(QColor(colours.accent), 1.6)
    pen.setJoinStyle(Qt.PenJoinStyle.BevelJoin)
    painter.setPen(pen)
    painter.drawPolyline(QPolygonF(steps))
    lowest = int(impurities.argmin())
    painter.setBrush(QColor(colours.surface))
    painter.drawEllipse(QPointF((xs[lowest] + xs[lowest + 1]) / 2, ys[lowest]), 3.5, 3.5)


def _paint_histogram(painter: QPainter, frame: Frame, profile: CutProfile, bars: Bars) -> None:
    colours, box = THEME.colours, frame.bars
    edges, tally = profile.histogram(frame.low, frame.high, max(int(box.width() / _BAR_WIDTH), 4))
    amounts = bars.amounts(tally)
    tallest = float(amounts.sum(axis=1).max(initial=0)) or 1.0
    box = box.adjusted(0, frame.line_height / 2, 0, 0)
    if bars.classes:
        for value, text in number_ticks(0, tallest, 3 if tallest >= 3 or bars.weighted else 1):
            _paint_level(painter, frame, box.bottom() - value / tallest * box.height(), text)
    painter.save()
    painter.setClipRect(frame.bars.adjusted(0, -4, 0, 4))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    tops = _heights(box, np.c_[np.zeros(len(amounts)), amounts.cumsum(axis=1)], 0, tallest)
    xs = [round(frame.x(edge)) for edge in edges]
    inset = (xs[1] - xs[0]) * 0.12 if xs[1] - xs[0] > 3 * _BAR_WIDTH else 0
    for at, position in zip(*np.nonzero(amounts), strict=True):
        bottom, top = tops[at, position : position + 2]
        part = QRectF(
            xs[at] + inset, top, max(xs[at + 1] - xs[at] - 1 - 2 * inset, 1), bottom - top
        )
        painter.fillRect(part, class_colour(position) if bars.classes else QColor(colours.border))
    painter.restore()
    if not bars.classes:
        means = tally.means[:, 0]
        if tally.is_survival:
            # One early event among a few rows would set the scale for all.
            means = np.where(tally.totals[:, 2] * tally.rows >= tally.weight, means, np.nan)
        _paint_means(painter, frame, box, xs, means)
    dots = "relative hazard" if tally.is_survival else "mean of the target"
    notes = [] if bars.classes else [f"Bars: {bars.noun}s. Dots: {dots}."]
    if beyond := profile.known_rows - int(tally.counts.sum()):
        notes.append(f"{counted(beyond, bars.noun)} out of view: scroll to zoom out.")
    line = QRectF(box.left(), frame.bars.top() - 8, box.width(), frame.line_height)
    write_elided(painter, line, " ".join(notes), colours.muted, RIGHT)


def _paint_means(
    painter: QPainter, frame: Frame, box: QRectF, xs: list[int], means: Floats
) -> None:
    filled = np.flatnonzero(~np.isnan(means))
    if not len(filled):
        return
    least, most = float(means[filled].min()), float(means[filled].max())
    box = box.adjusted(0, 6, 0, -6)
    for value, text in number_ticks(least, most, 4):
        _paint_level(painter, frame, _heights(box, np.array([value]), least, most)[0], text)
    for at, y in zip(filled, _heights(box, means[filled], least, most), strict=True):
        if box.left() <= (x := (xs[at] + xs[at + 1]) / 2) <= box.right():
            paint_dot(painter, QPointF(x, y), class_colour(1), 3)
