"""A sortable, read-only view of a result table that copies to a spreadsheet and exports."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QLocale,
    QModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QContextMenuEvent, QFont, QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractItemView, QMenu, QTableView, QWidget

from engine.arrays import Ints
from engine.data.core.formatting import exact_number
from engine.data.writing.plain_text import guarded
from engine.results import ResultColumn, ResultTable, write_results
from gui.theme import THEME
from gui.widgets.dialogs import choose_file_to_save, passing_menu
from gui.widgets.items import TOP, Index, Role, selected_blocks
from gui.widgets.owner import save_in_background
from gui.widgets.painting import LEFT, RIGHT, demibold
from gui.widgets.text import tooltip

_FORMATS = {".csv": "CSV file", ".xlsx": "Excel workbook"}
_WIDEST_COLUMN = 280


def copy_cells(rows: Sequence[Sequence[str | float | None]]) -> None:
    """Put rows on the clipboard as a spreadsheet reads them, with no text as a formula."""

    def text(cell: str | float | None) -> str:
        if isinstance(cell, str):
            return guarded(cell)
        blank = cell is None or cell != cell
        return "" if blank else exact_number(cell or 0).replace(".", QLocale().decimalPoint())

    written = io.StringIO()
    csv.writer(written, "excel-tab", lineterminator="\n").writerows(map(text, row) for row in rows)
    QGuiApplication.clipboard().setText(written.getvalue())


def copy_table(table: ResultTable) -> None:
    copy_cells([table.header, *table.plain()])


def export_table(owner: QWidget, table: ResultTable) -> None:
    """Ask for a file and write the table to it in the background."""
    if path := choose_file_to_save(owner, "Export the table", table.title, _FORMATS):
        save_in_background(
            owner, path, partial(write_results, path, [table]), "Exporting the table"
        )


class _Results(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.columns: Sequence[ResultColumn] = ()
        self.order: Ints = np.arange(0)
        self.footer = 0
        self.bold: frozenset[int] = frozenset()

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        column = self.columns[section]
        if role == Role.DisplayRole:
            return column.title
        if role == Role.ToolTipRole:
            return tooltip(column.tip or column.title)
        return self._alignment(column) if role == Role.TextAlignmentRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        column, row = self.columns[index.column()], int(self.order[index.row()])
        if role == Role.DisplayRole:
            return column.shown(row)
        if role == Role.TextAlignmentRole:
            return self._alignment(column)
        if role == Role.ToolTipRole and not column.numeric:
            return tooltip(column.shown(row))
        if role == Role.ForegroundRole and not column.brief and column.plain(row) is None:
            return QColor(THEME.colours.muted)
        if role == Role.FontRole and (row >= len(self.order) - self.footer or row in self.bold):
            return demibold(QFont())
        return None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        self.arrange(column, order)
        self.endResetModel()

    def arrange(self, column: int, order: Qt.SortOrder) -> None:
        self.order = np.arange(len(self.columns[0].values) if self.columns else 0)
        if 0 <= column < len(self.columns):
            chosen, body = self.columns[column], len(self.order) - self.footer
            if chosen.order is not None or chosen.numeric:
                keys = np.array(chosen.values if chosen.order is None else chosen.order, float)
            else:
                texts = np.array([str(each).casefold() for each in chosen.values], object)
                keys = np.unique(texts, return_inverse=True)[1].astype(float)
            sign = 1 if order == Qt.SortOrder.AscendingOrder else -1
            self.order[:body] = np.argsort(sign * keys[:body], kind="stable")

    @staticmethod
    def _alignment(column: ResultColumn) -> Qt.AlignmentFlag:
        return RIGHT if column.flush_right else LEFT


class ResultView(QTableView):
    """Rows are named by their position in the columns given, however the table is sorted."""

    # The user moved to this row, by mouse or keys; or double-clicked it or pressed Enter.
    row_chosen = Signal(int)
    row_activated = Signal(int)
    # The context menu, about to be shown, for adding actions.
    menu_opening = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name, self._choosing = name, False
        self.setAccessibleName(name)
        self._results = _Results(self)
        self.setModel(self._results)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(8)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(40)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        self.activated.connect(self._activate)

    @property
    def columns(self) -> Sequence[ResultColumn]:
        return self._results.columns

    def show_columns(self, columns: Sequence[ResultColumn], *, bold: Sequence[int] = ()) -> None:
        self.show_table(ResultTable(self.name, columns), bold=bold)

    def show_table(self, table: ResultTable, *, bold: Sequence[int] = ()) -> None:
        """The sort order is kept, and the table's footer stays at the bottom."""
        header, scrolled = self.horizontalHeader(), self.verticalScrollBar().value()
        results = self._results
        results.beginResetModel()
        results.columns, results.footer, results.bold = table.columns, table.footer, frozenset(bold)
        results.arrange(header.sortIndicatorSection(), header.sortIndicatorOrder())
        results.endResetModel()
        for at, column in enumerate(table.columns):
            titled = header.fontMetrics().horizontalAdvance(column.title) + 18
            self.setColumnWidth(
                at, min(max(self.sizeHintForColumn(at) + 8, titled), _WIDEST_COLUMN)
            )
        self.verticalScrollBar().setValue(scrolled)

    def current_row(self) -> int | None:
        index = self.currentIndex()
        return int(self._results.order[index.row()]) if index.isValid() else None

    def selected_rows(self) -> list[int]:
        spans = [range(block.top(), block.bottom() + 1) for block in selected_blocks(self)]
        return [int(self._results.order[at]) for at in sorted(set().union(*spans))]

    def choose_row(self, row: int | None) -> None:
        """Select a row and scroll to it, without `row_chosen`."""
        self.choose_rows([] if row is None else [row])

    def choose_rows(self, rows: Sequence[int]) -> None:
        """The last is the current one."""
        self._choosing = True
        results, chosen = self._results, QItemSelection()
        self.selectionModel().clear()
        for at in np.flatnonzero(np.isin(results.order, rows[-1:])):
            self.selectRow(int(at))
        edges = np.diff(np.r_[0, np.isin(results.order, rows), 0]).nonzero()[0].reshape(-1, 2)
        for first, stop in edges.tolist():
            chosen.select(results.index(first, 0), results.index(stop - 1, len(self.columns) - 1))
        self.selectionModel().select(chosen, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._choosing = False

    def copy(self) -> None:
        """The selected rows if there are several, or else the whole table, with its header."""
        selected = self.selected_rows()
        rows = selected if len(selected) > 1 else self._results.order.tolist()
        copy_table(ResultTable(self.name, self.columns).take(rows))

    def export(self) -> None:
        export_table(self, ResultTable(self.name, self.columns).take(self._results.order.tolist()))

    def menu(self) -> QMenu:
        menu = passing_menu(self)
        self.menu_opening.emit(menu)
        menu.addSeparator()
        self.add_exports(menu)
        return menu

    def add_exports(self, menu: QMenu) -> None:
        several = len(self.selected_rows()) > 1
        menu.addAction("Copy these rows" if several else "Copy the table", self.copy)
        menu.addAction("Export the table…", self.export)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.columns:
            self.menu().popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if current.isValid() and current.row() != previous.row() and not self._choosing:
            self.row_chosen.emit(int(self._results.order[current.row()]))

    def _activate(self, index: QModelIndex) -> None:
        self.row_activated.emit(int(self._results.order[index.row()]))
