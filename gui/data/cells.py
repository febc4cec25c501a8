"""The data table's model, and how its cells and headings are painted."""

from __future__ import annotations

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QObject, QPointF, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from engine.arrays import Ints
from engine.data.core.formatting import exact_number, rounded_number, value_text
from engine.data.core.partition import Part
from engine.data.core.roles import Role as ColumnRole
from engine.data.core.table import Column, Kind
from engine.project.data_view import Added, DataView, Query
from gui.theme import THEME, class_colour
from gui.widgets.items import TOP, Index, Role
from gui.widgets.painting import LEFT, RIGHT, demibold, paint_dot, smaller, write_line
from gui.widgets.text import tooltip

PADDING, DOT_ROOM = 8, 14
_LONGEST_TEXT = 400
_SET_ASIDE = (ColumnRole.IDENTIFIER, ColumnRole.IGNORED)


class DataViewModel(QAbstractTableModel):
    """The Qt model of a DataView. `rows` says which table row stands on each line."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.data_view: DataView | None = None
        self.query = Query()
        self.rows: Ints = np.zeros(0, np.int32)
        self.columns: tuple[Column, ...] = ()
        self._decimals: dict[int, int] = {}

    def show(self, data_view: DataView | None, query: Query, rows: Ints) -> None:
        """The selection stays if `rows` is the same array and the columns are as many."""
        columns = data_view.table.columns if data_view else ()
        reset = rows is not self.rows or len(columns) != len(self.columns)
        if reset:
            self.beginResetModel()
        self.data_view, self.query, self.rows, self.columns = data_view, query, rows, columns
        self._decimals.clear()
        if reset:
            self.endResetModel()

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = 0) -> Any:
        if role == Role.DisplayRole:
            return self.text(int(self.rows[index.row()]), index.column())
        if role == Role.ToolTipRole:
            text = self.text(int(self.rows[index.row()]), index.column())
            return tooltip(text) if len(text) > 16 else None
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Vertical:
            shown = role == Role.DisplayRole and 0 <= section < len(self.rows)
            return f"{self.rows[section] + 1:,}" if shown else None
        if not 0 <= section < len(self.columns):
            return None
        name = self.columns[section].name
        if role == Role.ToolTipRole:
            return tooltip(f"{name}\nClick to sort. Right-click to filter or change it.")
        return name if role == Role.DisplayRole else None

    def added(self, position: int) -> Added | None:
        return self.data_view.added.get(self.columns[position].name) if self.data_view else None

    def role(self, position: int) -> ColumnRole | None:
        if self.data_view is None or self.added(position):
            return None
        return self.data_view.project.problem.roles.of(self.columns[position].name)

    def caption(self, position: int) -> str:
        if role := self.role(position):
            return f"{self.columns[position].kind.value} · {role.value}"
        return "partition" if self.added(position) is Added.PART else "model"

    def holds_classes(self, position: int) -> bool:
        predicted = self.added(position) is Added.PREDICTED
        return self.columns[position].kind.has_levels and (position == 0 or predicted)

    def text(self, row: int, position: int) -> str:
        column, added = self.columns[position], self.added(position)
        if self.data_view is not None and self.data_view.is_hidden(row, column.name):
            return "sealed"
        value = column.values[row]
        if column.kind is not Kind.CONTINUOUS or column.spec.has_time or value != value:
            return value_text(column.spec, value)[:_LONGEST_TEXT]
        if added is Added.PROBABILITY:
            return f"{value:.3f}"
        if added is Added.PREDICTED:
            return rounded_number(value)
        text, decimals = exact_number(value), self._usual_decimals(position)
        whole, _, fraction = text.partition(".")
        return f"{whole}.{fraction:0<{decimals}}" if decimals and "e" not in text else text

    def _usual_decimals(self, position: int) -> int:
        """Zeros are added up to this many places, so that the points line up. None is dropped."""
        if position not in self._decimals:
            first = self.columns[position].values[:50].tolist()
            most = max(len(exact_number(value).partition(".")[2]) for value in first)
            self._decimals[position] = most if most <= 6 else 0
        return self._decimals[position]


class CellPainter(QStyledItemDelegate):
    """Paints a cell in one call, where the standard delegate asks for seven roles."""

    def __init__(self, model: DataViewModel) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model, colours, box, state = self._model, THEME.colours, option.rect, option.state
        if model.data_view is None:
            return
        row, position = int(model.rows[index.row()]), index.column()
        column, added = model.columns[position], model.added(position)
        value, actual = column.values[row], model.columns[0].values[row]
        missing = value < 0 if column.kind.has_levels else value != value
        has_class = not missing and model.holds_classes(position)
        wrong = has_class and actual not in (value, -1)
        if state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(colours.accent_soft))
        elif wrong or index.row() % 2:
            painter.fillRect(box, QColor(colours.warning_soft if wrong else colours.raised))
        if state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(QColor(colours.accent))
            painter.drawRect(box.adjusted(0, 0, -1, -1))
        box = box.adjusted(PADDING, 0, -PADDING, 0)
        left_out = model.data_view.project.partition.parts[row] >= Part.EXCLUDED
        if has_class:
            paint_dot(
                painter, QPointF(box.left() + 4, box.center().y() + 1), class_colour(int(value))
            )
            box.setLeft(box.left() + DOT_ROOM)
        quiet = added is Added.PART or model.role(position) in _SET_ASIDE
        ink = colours.warning if wrong else colours.muted if quiet else colours.text
        ink = colours.faint if missing or left_out else ink
        side = RIGHT if column.kind is Kind.CONTINUOUS else LEFT
        write_line(painter, box, model.text(row, position) or "–", ink, side)


class Headings(QHeaderView):
    """A column's name above its kind and role, and an arrow on the one that sorts."""

    def __init__(self, model: DataViewModel) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._model = model
        self.setSectionsClickable(True)

    def fonts(self) -> tuple[QFont, QFont]:
        return demibold(self.font()), smaller(self.font())

    def sizeHint(self) -> QSize:
        return QSize(100, 2 * self.fontMetrics().height() + 6)

    def paintSection(self, painter: QPainter, rect: QRect, logicalIndex: int) -> None:
        model, colours, position = self._model, THEME.colours, logicalIndex
        if position >= len(model.columns):
            return
        column, role, query = model.columns[position], model.role(position), model.query
        painter.fillRect(rect, QColor(colours.surface))
        painter.setPen(QColor(colours.border))
        painter.drawLine(rect.bottomLeft(), rect.bottomRight())
        painter.drawLine(rect.right(), rect.top() + 8, rect.right(), rect.bottom() - 8)
        numeric, line = column.kind is Kind.CONTINUOUS, self.fontMetrics().height()
        box = QRect(rect.left() + PADDING, rect.top() + 3, rect.width() - 2 * PADDING, line)
        sorting = query.sort == column.name
        active = sorting or any(each.column == column.name for each in query.filters)
        name = f"{'↓' if query.descending else '↑'} {column.name}" if sorting else column.name
        ink = colours.accent if active else colours.muted if role in _SET_ASIDE else colours.text
        below = colours.accent if role is ColumnRole.TARGET else colours.muted
        texts = (name, model.caption(position))
        for font, text, colour in zip(self.fonts(), texts, (ink, below), strict=True):
            painter.setFont(font)
            write_line(painter, box, text, colour, RIGHT if numeric else LEFT)
            box.translate(0, line - 2)
