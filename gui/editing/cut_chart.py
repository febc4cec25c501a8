"""A histogram of a node's rows under the impurity at every cut, with cuts to drag."""

from __future__ import annotations

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from engine.data.core.formatting import value_text
from engine.data.core.table import Kind
from engine.trees.core.splits import Cuts, Oblique
from engine.trees.editing.drafts import movable_cuts
from engine.trees.editing.profiles import CutProfile
from gui.editing.bars import Bars
from gui.editing.cut_backdrop import Frame, paint_backdrop
from gui.theme import THEME
from gui.widgets.painting import CENTRE, smaller, write_elided

_GRIP = 7
_MAGNET = 3
_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class CutChart(QWidget):
    """A histogram with cuts to drag. It signals changes, and `show_split` applies them."""

    move_wanted = Signal(float)
    add_wanted = Signal(float)
    remove_wanted = Signal()
    cut_chosen = Signal(int)

    def __init__(self, bars: Bars) -> None:
        super().__init__()
        self.setAccessibleName("Histogram and cuts")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumHeight(170)
        self._bars = bars
        self._profile: CutProfile | None = None
        self._split: Cuts | Oblique | None = None
        self._active, self._dragging = 0, False
        # Where the button went down, and how far that was from the cut that it took hold of.
        self._press: tuple[float, float] | None = None
        self._best: float | None = None
        self._span = (0.0, 1.0)
        # What does not change as a cut is dragged is painted once.
        self._backdrop: QPixmap | None = None
        self._backdrop_key: object = None

    @property
    def frame(self) -> Frame:
        return Frame(QRectF(self.rect()), self.fontMetrics().height(), *self._span)

    def show_profile(self, profile: CutProfile, split: Cuts | Oblique, best: float | None) -> None:
        self._profile, self._best, self._backdrop = profile, best, None
        self._span = profile.span(movable_cuts(split))

    def show_split(self, split: Cuts | Oblique, active: int) -> None:
        self._split, self._active = split, active
        cuts, (low, high) = movable_cuts(split), self._span
        if self._profile and cuts and not self._dragging and not low <= cuts[active] <= high:
            self._span = self._profile.span(cuts)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._backdrop = None

    def paintEvent(self, event: QPaintEvent) -> None:
        profile, split, frame = self._profile, self._split, self.frame
        if profile is None or split is None:
            return
        cuts, ratio = movable_cuts(split), self.devicePixelRatioF()
        others = cuts[: self._active] + cuts[self._active + 1 :]
        key = (others, split.missing, split.branches, self._span, THEME.colours, ratio)
        if self._backdrop is None or key != self._backdrop_key:
            self._backdrop, self._backdrop_key = QPixmap(self.size() * ratio), key
            self._backdrop.setDevicePixelRatio(ratio)
            self._backdrop.fill(Qt.GlobalColor.transparent)
            with QPainter(self._backdrop) as painter:
                painter.setFont(smaller(self.font()))
                paint_backdrop(painter, frame, profile, self._bars, split, self._active)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._backdrop)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(smaller(self.font()))
            for number in sorted(range(len(cuts)), key=lambda number: number == self._active):
                if frame.low <= cuts[number] <= frame.high:
                    self._paint_cut(painter, frame, cuts[number], number == self._active)

    def _place(self, cut: float) -> float:
        ordinal = self._profile is not None and self._profile.spec.kind is Kind.ORDINAL
        return self.frame.x(math.floor(cut) + 0.5 if ordinal else cut)

    def _paint_cut(self, painter: QPainter, frame: Frame, cut: float, active: bool) -> None:
        assert self._profile is not None
        colours, x = THEME.colours, self._place(cut)
        ink = QColor(colours.text if active else colours.muted)
        painter.setPen(QPen(ink, 2 if active else 1.2))
        painter.drawLine(QPointF(x, frame.line_height), QPointF(x, frame.bars.bottom()))
        text = f"≤ {value_text(self._profile.spec, cut)}"
        width = min(painter.fontMetrics().horizontalAdvance(text), 200) + 16
        left = min(max(x - width / 2, 1), self.width() - width - 1)
        tag = QRectF(left, 1, width, frame.line_height + 1)
        painter.setPen(QPen(QColor(colours.accent) if active and self.hasFocus() else ink, 1))
        painter.setBrush(ink if active else QColor(colours.surface))
        painter.drawRoundedRect(tag, 5, 5)
        write_elided(painter, tag, text, colours.surface if active else colours.muted, CENTRE)

    def _cut_near(self, point: QPointF) -> int | None:
        cuts = movable_cuts(self._split) if self._split else ()
        distances = [abs(self._place(cut) - point.x()) for cut in cuts]
        reach = _GRIP * (4 if point.y() <= self.frame.line_height + 2 else 1)
        return int(np.argmin(distances)) if cuts and min(distances) <= reach else None

    def _cut_at(self, x: float) -> float:
        assert self._profile is not None
        frame = self.frame
        if self._best is not None and abs(self._place(self._best) - x) <= _MAGNET:
            return self._best
        place = min(max(frame.value(x), frame.low), frame.high)
        return self._profile.tidy_cut(place, (frame.high - frame.low) / frame.bars.width())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._split is None or event.button() != Qt.MouseButton.LeftButton:
            return
        if (near := self._cut_near(event.position())) is not None:
            self.cut_chosen.emit(near)
        x = event.position().x()
        self._press = x, 0 if near is None else x - self._place(movable_cuts(self._split)[near])

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press is not None:
            x, (start, offset) = event.position().x(), self._press
            # An unsteady click must not move a cut that was typed.
            self._dragging |= abs(x - start) > _MAGNET
            if self._dragging:
                self.move_wanted.emit(self._cut_at(x - offset))
        elif self._cut_near(event.position()) is None:
            self.unsetCursor()
        else:
            self.setCursor(Qt.CursorShape.SplitHCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._press, self._dragging = None, False

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._split is None or event.button() != Qt.MouseButton.LeftButton:
            return
        if self._cut_near(event.position()) is None:
            self.add_wanted.emit(self._cut_at(event.position().x()))
        else:
            self.remove_wanted.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._profile is None or self._split is None or not event.angleDelta().y():
            return
        (low, high), pivot = self._span, self.frame.value(event.position().x())
        least, most = self._profile.span(movable_cuts(self._split), outliers=True)
        scale = 0.8 ** (event.angleDelta().y() / 120)
        low, high = pivot + (low - pivot) * scale, pivot + (high - pivot) * scale
        low, high = max(low, least), min(high, most)
        narrowest = 2 if self._profile.spec.kind is not Kind.CONTINUOUS else abs(pivot) * 1e-12
        if high - low > max(narrowest, (most - least) * 1e-12):
            self._span = low, high
            self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cuts, key = movable_cuts(self._split) if self._split else (), Qt.Key(event.key())
        if self._profile is not None and cuts and key in _STEPS:
            steps = _STEPS[key] * (
                10 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
            )
            self.move_wanted.emit(self._profile.next_cut(cuts[self._active], steps))
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.remove_wanted.emit()
        else:
            super().keyPressEvent(event)
