"""The ROC plot, whose operating point follows the mouse and the arrow keys."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from engine.charts import points
from engine.evaluation.curves import Ranking
from gui.widgets.plots import Plot

_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Down: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Up: 1}


class RocPlot(Plot):
    # The index of a point of the ranking.
    point_picked = Signal(int)

    def __init__(self) -> None:
        super().__init__("ROC curve")
        self.ranking: Ranking | None = None
        self._at = (0.0, 0.0)
        self.viewport().setCursor(Qt.CursorShape.CrossCursor)
        self.setAccessibleDescription("Drag, or use the arrow keys, to try a cut-off.")

    def mark(self, false_positive_rate: float, recall: float) -> None:
        self._at = false_positive_rate, recall
        x, y = [false_positive_rate], [recall]
        self.show_markers(points(x, y, "surface", size=14), points(x, y, "text", size=10))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.ranking is not None and event.buttons() & Qt.MouseButton.LeftButton:
            x, y = self.frame.place(event.position().x(), event.position().y())
            aspect = self.frame.area.width / self.frame.area.height
            self.point_picked.emit(self.ranking.nearest_point(x, y, aspect))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = _STEPS.get(Qt.Key(event.key()))
        if step is None or self.ranking is None:
            event.ignore()
            return
        drawn = self.ranking.drawn
        place = np.searchsorted(drawn, self.ranking.nearest_point(*self._at)) + step
        self.point_picked.emit(int(drawn[np.clip(place, 0, len(drawn) - 1)]))
