"""The branches of a draft test, with their rows and classes as it changes."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from engine.data.core.formatting import percent
from engine.data.core.problem import Schema
from engine.trees.core.conditions import Condition, reachable_condition
from engine.trees.core.splits import Split
from engine.trees.core.tally import Tally
from engine.trees.core.wording import condition_text
from gui.editing.bars import Bars
from gui.editing.steps import LEVELS_NAMED
from gui.theme import THEME, class_colour
from gui.widgets.painting import RIGHT, smaller, write_elided
from gui.widgets.text import tooltip

_MOST_CLASSES = 3
_CELL_WIDTH = 72
_BAR_WIDTH = 70


class BranchTable(QWidget):
    """A table of a draft split's branches. Only the labels in view are made."""

    def __init__(
        self, schema: Schema, bars: Bars, node_counts: Tally, above: list[Condition]
    ) -> None:
        super().__init__()
        self.setAccessibleName("Branches")
        self._schema, self._bars, self._above = schema, bars, above
        if bars.classes:
            self.setToolTip(tooltip(f"The rate is the share of {bars.classes[bars.positive]}."))
        ranked = [bars.positive, *np.argsort(-node_counts.counts[0], kind="stable").tolist()]
        self._classes = sorted([*dict.fromkeys(ranked)][:_MOST_CLASSES]) if bars.classes else []
        self._split: Split | None = None
        self.children_tally = node_counts

    @property
    def line_height(self) -> int:
        return self.fontMetrics().height() + 4

    def show_branches(self, split: Split, children: Tally) -> None:
        self._split, self.children_tally = split, children
        self.setMinimumHeight((split.branches + 1) * self.line_height)
        self.update()

    def cells(self, branch: int) -> list[str]:
        assert self._split is not None
        here = self.children_tally.take(np.array([branch]))
        condition = reachable_condition(self._split, branch, self._schema, self._above)
        counts, rate = here.counts[0], self._bars.rates(here)[0]
        return [
            condition_text(condition, self._schema, LEVELS_NAMED),
            f"{counts.sum():,}",
            *(f"{counts[at]:,}" for at in self._classes),
            percent(rate) if self._bars.classes else self._bars.rate_text(rate),
        ]

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._split is None:
            return
        painter, colours, height = QPainter(self), THEME.colours, self.line_height
        bars, children = self._bars, self.children_tally
        names = [bars.classes[at] for at in self._classes]
        painter.setFont(smaller(self.font()))
        rate = bars.word.capitalize()
        boxes = self._paint_line(
            painter, 0, ["Branch", f"{bars.noun}s".capitalize(), *names, rate], colours.muted
        )
        painter.fillRect(0, height - 1, self.width(), 1, QColor(colours.border))
        for position, box in zip(self._classes, boxes[2:], strict=False):
            painter.fillRect(QRectF(box.left(), height - 3, box.width(), 3), class_colour(position))
        if bars.classes:
            line = QRectF(boxes[-1].left(), height - 3, boxes[-1].width(), 3)
            painter.fillRect(line, class_colour(bars.positive))
        painter.setFont(self.font())
        shades = bars.shades(children)
        first, last = event.rect().top() // height - 1, event.rect().bottom() // height
        for branch in range(max(first, 0), min(last, self._split.branches)):
            top = (branch + 1) * height
            ink = colours.text if children.counts[branch].any() else colours.warning
            self._paint_line(painter, top, self.cells(branch), ink)
            bar = QRectF(self.width() - _BAR_WIDTH, top + height / 2 - 4, _BAR_WIDTH, 9)
            bars.paint(painter, bar, children, branch, shades[branch])

    def _paint_line(self, painter: QPainter, top: int, cells: list[str], ink: str) -> list[QRectF]:
        left = self.width() - _BAR_WIDTH - 10 - _CELL_WIDTH * (len(cells) - 1)
        boxes = [QRectF(0, top, left, self.line_height)]
        write_elided(painter, boxes[0], cells[0], ink)
        for at, text in enumerate(cells[1:]):
            boxes.append(
                QRectF(left + at * _CELL_WIDTH + 6, top, _CELL_WIDTH - 6, self.line_height)
            )
            write_elided(painter, boxes[-1], text, ink, RIGHT)
        return boxes
