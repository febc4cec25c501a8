"""Short names for Qt's item models and views."""

from PySide6.QtCore import QItemSelectionRange, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
# The parent of every row of a list or table.
TOP = QModelIndex()


def selected_blocks(view: QAbstractItemView) -> list[QItemSelectionRange]:
    """The selection as ranges, which is quick however many cells it has."""
    selection = view.selectionModel().selection()
    return [selection.at(at) for at in range(selection.count())]
