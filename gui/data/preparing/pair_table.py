"""A table of fixed texts, each with a text to type beside it."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem


class PairTable(QTableWidget):
    def __init__(self, fixed_title: str, typed_title: str) -> None:
        super().__init__(0, 2)
        self.setAccessibleName(typed_title)
        self.setHorizontalHeaderLabels([fixed_title, typed_title])
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.verticalHeader().hide()
        self.setEditTriggers(QAbstractItemView.EditTrigger.AllEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)

    def show_pairs(self, pairs: Sequence[tuple[str, str]]) -> None:
        with QSignalBlocker(self):
            self.setRowCount(len(pairs))
            for row, (fixed, typed) in enumerate(pairs):
                item = QTableWidgetItem(fixed)
                item.setFlags(Qt.ItemFlag.NoItemFlags)
                item.setForeground(self.palette().text())
                self.setItem(row, 0, item)
                self.setItem(row, 1, QTableWidgetItem(typed))

    def finish_typing(self) -> None:
        """Take the text of an open editor."""
        self.setCurrentCell(-1, -1)

    def typed(self) -> list[str]:
        items = (self.item(row, 1) for row in range(self.rowCount()))
        return [" ".join(item.text().split()) if item else "" for item in items]
