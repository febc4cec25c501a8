"""Choosing which values of a column the Data tab shows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QObject, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QListView,
    QPushButton,
    QVBoxLayout,
)

from engine.arrays import Ints, Mask
from engine.data.core.formatting import value_text
from engine.data.core.naming import quoted
from engine.data.core.table import ColumnSpec, Kind
from engine.data.reading.browsing import Filter, levels_containing, range_filter
from engine.errors import UserError
from gui.widgets.dialogs import Dialog
from gui.widgets.items import TOP, Index, Role
from gui.widgets.layout import vbox
from gui.widgets.text import label
from gui.window.main_window import Window

# Beyond these, a list view is slow to lay out; the search box reaches the rest.
_MOST_LISTED = 2000


class _Levels(QAbstractListModel):
    def __init__(self, parent: QObject, levels: tuple[str, ...], kept: Filter) -> None:
        super().__init__(parent)
        self.levels = levels
        self.ticked = np.full(len(levels), kept.all_but)
        if named := set(kept.levels):
            self.ticked ^= np.fromiter((level in named for level in levels), bool, len(levels))
        self.found: Ints = np.arange(len(levels))

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else min(len(self.found), _MOST_LISTED)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsUserCheckable

    def data(self, index: Index, role: int = 0) -> Any:
        level = self.found[index.row()]
        if role == Role.CheckStateRole:
            return Qt.CheckState.Checked if self.ticked[level] else Qt.CheckState.Unchecked
        return self.levels[level][:200] if role == Role.DisplayRole else None

    def setData(self, index: Index, value: Any, role: int = 0) -> bool:
        self.ticked[self.found[index.row()]] = Qt.CheckState(value) == Qt.CheckState.Checked
        self.dataChanged.emit(index, index)
        return True

    def narrow(self, found: Mask) -> None:
        self.beginResetModel()
        self.found = np.flatnonzero(found)
        self.endResetModel()

    def tick_found(self, ticked: bool) -> None:
        self.beginResetModel()
        self.ticked[self.found] = ticked
        self.endResetModel()

    def chosen(self) -> Mask:
        """The ticked levels, without those that the search hides."""
        chosen = np.zeros_like(self.ticked)
        chosen[self.found] = self.ticked[self.found]
        return chosen


class FilterDialog(Dialog):
    def __init__(
        self, window: Window, spec: ColumnSpec, kept: Filter, apply: Callable[[Filter], object]
    ) -> None:
        super().__init__(window, "Filter")
        self._jobs, self._spec, self._apply = window.jobs, spec, apply
        column = vbox(label(f"Show the rows where {quoted(spec.name)} is", "heading"), on=self)
        if spec.kind.has_levels:
            self._add_levels(column, kept)
        else:
            self._add_range(column, kept)
        self.missing = QCheckBox("Missing")
        self.missing.setChecked(kept.missing)
        self.problem = label(tone="warning", wrap=True)
        self.problem.hide()
        standard = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(standard.Ok | standard.Cancel)
        self.buttons.accepted.connect(self._accept)
        self.buttons.rejected.connect(self.reject)
        for widget in (self.missing, self.problem, self.buttons):
            column.addWidget(widget)
        self.finished.connect(lambda: self._jobs.drop(self))
        self.setMinimumWidth(320)

    def _add_range(self, column: QVBoxLayout, kept: Filter) -> None:
        self.low, self.high = QLineEdit(), QLineEdit()
        example = "such as 2025-03-31" if self._spec.kind is Kind.DATE else "no limit"
        form = QFormLayout()
        for name, edit, end in (("From", self.low, kept.low), ("To", self.high, kept.high)):
            edit.setText("" if end is None else value_text(self._spec, end))
            edit.setPlaceholderText(example)
            form.addRow(name, edit)
        column.addLayout(form)

    def _add_levels(self, column: QVBoxLayout, kept: Filter) -> None:
        self.levels = _Levels(self, self._spec.levels, kept)
        self.search = QLineEdit(placeholderText="Search the levels", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the levels")
        self.search.textChanged.connect(self._search)
        self.list = QListView(uniformItemSizes=True)
        self.list.setAccessibleName("Levels")
        self.list.setModel(self.levels)
        ticks = QHBoxLayout()
        for text, ticked in (("All", True), ("None", False)):
            button = QPushButton(text, autoDefault=False)
            button.clicked.connect(lambda _=False, ticked=ticked: self.levels.tick_found(ticked))
            ticks.addWidget(button)
        ticks.addStretch()
        column.addWidget(self.search)
        column.addWidget(self.list, 1)
        if len(self._spec.levels) > _MOST_LISTED:
            column.addWidget(label(f"The first {_MOST_LISTED:,} found are listed.", "muted"))
        column.addLayout(ticks)

    def _search(self, text: str) -> None:
        levels = self._spec.levels
        self._jobs.start(
            self, lambda progress: levels_containing(levels, text, progress), self.levels.narrow
        )

    def _chosen(self) -> Filter:
        spec, missing = self._spec, self.missing.isChecked()
        if not spec.kind.has_levels:
            return range_filter(spec, self.low.text(), self.high.text(), missing)
        ticked = self.levels.chosen()
        all_but = bool(ticked.all() or np.count_nonzero(ticked) > max(len(ticked) // 2, 3))
        named = tuple(spec.levels[at] for at in np.flatnonzero(ticked != all_but))
        return Filter(spec.name, levels=named, all_but=all_but, missing=missing)

    def _accept(self) -> None:
        try:
            self._apply(self._chosen())
        except UserError as error:
            self.problem.setText(str(error))
            self.problem.show()
        else:
            self.accept()
