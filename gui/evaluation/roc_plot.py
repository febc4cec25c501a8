"""The ROC plot, whose operating point follows the mouse and the arrow keys."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from engine.evaluation.curves import Curve, Ranking
from engine.evaluation.measures import MEASURES
from engine.palette import class_colour
from gui.widgets.plots import Plot

_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Down: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Up: 1}
# (name, class position, curve, AUC)
ClassCurve = tuple[str, int, Curve, float]


class RocPlot(Plot):
    # The index of a point of the ranking.
    point_picked = Signal(int)

    def __init__(self) -> None:
        super().__init__("ROC curve")
        self.export_size.setWidth(560)
        self.export_size.setHeight(560)
        self.ranking: Ranking | None = None
        self._at = (0.0, 0.0)
        self.viewport().setCursor(Qt.CursorShape.CrossCursor)
        self.setAccessibleDescription("Drag, or use the arrow keys, to try a cut-off.")

    def draw(
        self, title: str, ranking: Ranking, curves: Sequence[ClassCurve], folds: Sequence[Curve]
    ) -> None:
        """The first of `curves` is the positive class's."""
        self.ranking = ranking
        axes = "False positive rate", "True positive rate"
        self.reset(*axes, title=title, x_range=(0, 1), y_range=(0, 1), percent="xy")
        self.line([0, 1], [0, 1], "faint", width=1, dashed=True)
        for at, (name, position, curve, area) in enumerate(curves):
            named = f"{name}: {MEASURES['auc'].text(area)}" if len(curves) > 1 else name
            fill = len(curves) == 1 and not folds
            line = self.line(
                *curve,
                class_colour(position) if len(curves) > 1 else "accent",
                name=named,
                width=1.2 if at else 2.2,
                fill=fill,
            )
            line.setZValue(0 if at else 1)
        for at, curve in enumerate(folds):
            self.line(*curve, "faint", width=1, opacity=0.6, name="" if at else "Each fold")
        self._marker = [
            self.points([], [], "surface", size=14),
            self.points([], [], "text", size=10),
        ]
        for dot in self._marker:
            dot.setZValue(2)

    def mark(self, false_positive_rate: float, recall: float) -> None:
        self._at = false_positive_rate, recall
        for dot in self._marker:
            dot.setData([false_positive_rate], [recall])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.ranking is not None and event.buttons() & Qt.MouseButton.LeftButton:
            at = self.box.mapSceneToView(self.mapToScene(event.position().toPoint()))
            aspect = self.box.width() / max(self.box.height(), 1)
            self.point_picked.emit(self.ranking.nearest_point(at.x(), at.y(), aspect))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = _STEPS.get(Qt.Key(event.key()))
        if step is None or self.ranking is None:
            event.ignore()
            return
        drawn = self.ranking.drawn
        place = np.searchsorted(drawn, self.ranking.nearest_point(*self._at)) + step
        self.point_picked.emit(int(drawn[np.clip(place, 0, len(drawn) - 1)]))
