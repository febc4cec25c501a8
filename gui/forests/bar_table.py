"""A result table that draws some of its numbers as bars."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem

from engine.results import ResultColumn
from gui.theme import THEME
from gui.widgets.items import Index
from gui.widgets.painting import fill_rounded
from gui.widgets.tables import ResultView

_MARGIN, _BAR_HEIGHT = 8, 9


class Bars:
    """One column's bars, from 0 to `values`, with whiskers `margins` long on either side."""

    def __init__(
        self, values: Sequence[Any], margins: Sequence[Any] | None = None, whole: float = 0.0
    ) -> None:
        self.values = np.array(values, np.float64)
        self.margins = np.zeros(len(values)) if margins is None else np.array(margins, np.float64)
        self.whole = whole or float(np.fmax.reduce(self.values + self.margins, initial=0)) or 1.0

    def paint(self, painter: QPainter, area: QRectF, row: int) -> None:
        value, margin, colours = self.values[row], self.margins[row], THEME.colours
        if np.isnan(value):
            return
        ends = np.clip(np.array([value, value - margin, value + margin]) / self.whole, 0, 1)
        end, low, high = (area.left() + area.width() * ends).tolist()
        middle = area.center().y()
        bar = QRectF(area.left(), middle - _BAR_HEIGHT / 2, end - area.left(), _BAR_HEIGHT)
        # A bar that chance alone could explain stays grey.
        fill_rounded(painter, bar, colours.accent if value > margin else colours.faint, 2)
        if high > low:
            painter.setPen(QPen(QColor(colours.text), 1))
            painter.drawLine(QLineF(low, middle, high, middle))


class _BarCells(QStyledItemDelegate):
    def __init__(self, table: "BarTable") -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if (bars := self._table.bars.get(index.column())) is not None:
            area = QRectF(option.rect).adjusted(_MARGIN, 0, -self._table.figure_width, 0)
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            bars.paint(painter, area, self._table.row_shown_at(index.row()))
            painter.restore()


class BarTable(ResultView):
    """The `stretched` columns share the width that the others leave."""

    def __init__(self, name: str, stretched: Sequence[int]) -> None:
        super().__init__(name)
        self.bars: dict[int, Bars] = {}
        self.figure_width = 0
        self._stretched = stretched
        self.setItemDelegate(_BarCells(self))
        self.setAlternatingRowColors(False)

    def row_shown_at(self, place: int) -> int:
        return int(self._results.order[place])

    def show_bars(
        self, columns: Sequence[ResultColumn], bars: dict[int, Bars], bold: Sequence[int] = ()
    ) -> None:
        self.bars = bars
        figures = [columns[at].shown(row) for at in bars for row in range(len(bars[at].values))]
        longest = max(figures, key=len, default="")
        self.figure_width = self.fontMetrics().horizontalAdvance(longest) + 2 * _MARGIN
        self.show_columns(columns, bold=bold)
        for at in self._stretched if columns else ():
            self.horizontalHeader().setSectionResizeMode(at, QHeaderView.ResizeMode.Stretch)
