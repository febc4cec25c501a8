"""A table view that stays quick on millions of rows and thousands of columns."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QFontMetrics, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from engine.arrays import Ints
from engine.data.core.table import Column, Kind
from engine.project.data_view import DataView, Query
from gui.data.cells import DOT_ROOM, PADDING, CellPainter, DataViewModel, Headings
from gui.widgets.items import Index, selected_blocks

_WIDEST_COLUMN = 260
_MEASURED_ROWS = 25


class DataGrid(QTableView):
    # The table row that the cursor moved to, or None.
    row_reached = Signal(object)
    copy_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Data")
        self.cells = DataViewModel(self)
        self.headings = Headings(self.cells)
        # By name and kind, so that a width follows its column.
        self._widths: dict[tuple[str, Kind], int] = {}
        self._fitting = False
        self.setHorizontalHeader(self.headings)
        self.setModel(self.cells)
        self.setItemDelegate(CellPainter(self.cells))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.headings.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        # A click on a heading sorts; it does not also select the column.
        self.headings.sectionPressed.disconnect()
        self.headings.sectionEntered.disconnect()
        self.headings.sectionHandleDoubleClicked.disconnect()
        self.headings.sectionHandleDoubleClicked.connect(self._fit_fully)
        self.headings.sectionResized.connect(self._remember_width)
        numbers = self.verticalHeader()
        numbers.setMinimumSectionSize(8)
        numbers.setDefaultSectionSize(self.fontMetrics().height() + 5)
        numbers.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        numbers.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        numbers.setStyleSheet("QHeaderView::section { border: none; padding: 0 6px }")
        for header in (self.headings, numbers):
            # Sharing the view's selection, a header would ask about every cell of a section.
            header.setSelectionModel(QItemSelectionModel(self.cells, header))
        self.horizontalScrollBar().valueChanged.connect(self._fit_visible)

    def show_rows(self, data_view: DataView, query: Query, rows: Ints) -> None:
        self.cells.show(data_view, query, rows)
        digits = self.fontMetrics().horizontalAdvance(f"{data_view.table.row_count:,}")
        self.verticalHeader().setFixedWidth(digits + 20)
        self._fit_visible()
        self.viewport().update()
        self.headings.viewport().update()

    def clear(self) -> None:
        self._widths.clear()
        self.cells.show(None, Query(), np.zeros(0, np.int32))

    def current_row(self) -> int | None:
        index = self.currentIndex()
        return int(self.cells.rows[index.row()]) if index.isValid() else None

    def selection(self) -> tuple[Ints, list[Column]]:
        """The rows and the columns that have a selected cell, in the order shown."""
        lines, across = (
            np.zeros(len(self.cells.rows), bool),
            np.zeros(len(self.cells.columns), bool),
        )
        for block in selected_blocks(self):
            lines[block.top() : block.bottom() + 1] = True
            across[block.left() : block.right() + 1] = True
        return self.cells.rows[lines], [self.cells.columns[at] for at in np.flatnonzero(across)]

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        # Qt's own version lists every selected cell when a screen reader is on.
        self.viewport().update()

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.row_reached.emit(self.current_row())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_wanted.emit()
        elif event.key() == Qt.Key.Key_Escape:
            self.selectionModel().clear()
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Disabled, since Qt would read every row. The search box does this in the background."""

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_visible()

    def _key(self, position: int) -> tuple[str, Kind]:
        column = self.cells.columns[position]
        return column.name, column.kind

    def _remember_width(self, position: int, _old: int, width: int) -> None:
        if position < len(self.cells.columns) and not self._fitting:
            self._widths[self._key(position)] = width - self._arrow_room(position)

    def _arrow_room(self, position: int) -> int:
        sorting = self.cells.query.sort == self.cells.columns[position].name
        return self.fontMetrics().horizontalAdvance("↓  ") if sorting else 0

    def _fit_visible(self) -> None:
        """Columns are measured as they scroll into view."""
        for position in range(max(self.columnAt(0), 0), len(self.cells.columns)):
            if self.columnViewportPosition(position) > self.viewport().width():
                break
            key = self._key(position)
            if key not in self._widths:
                self._widths[key] = min(self._measure(position), _WIDEST_COLUMN)
            self._fitting = True
            self.setColumnWidth(position, self._widths[key] + self._arrow_room(position))
            self._fitting = False

    def _fit_fully(self, position: int) -> None:
        self._widths[self._key(position)] = min(self._measure(position), self.viewport().width())
        self._fit_visible()

    def _measure(self, position: int) -> int:
        cells, column = self.cells, self.cells.columns[position]
        rows = np.linspace(0, len(column.values) - 1, _MEASURED_ROWS).astype(int).tolist()
        texts = [*(cells.text(row, position) for row in rows), *column.levels[:_MEASURED_ROWS]]
        widest = max(self.fontMetrics().horizontalAdvance(text[:200]) for text in texts)
        name, caption = map(QFontMetrics, self.headings.fonts())
        return (2 * PADDING + 2) + max(
            widest + DOT_ROOM * cells.holds_classes(position),
            name.horizontalAdvance(column.name[:200]),
            caption.horizontalAdvance(cells.caption(position)),
        )
