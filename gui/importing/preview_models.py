"""The two tables of the import dialog: the file as it will be read, and as it is written."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QColor

from engine.data.core.formatting import value_text
from engine.data.core.naming import shortened
from engine.data.core.table import Kind, Table
from gui.theme import THEME
from gui.widgets.items import TOP, Index, Role
from gui.widgets.painting import LEFT, RIGHT
from gui.widgets.text import tooltip

_LONGEST_CELL = 200


class ReadModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.table = Table(())

    def show(self, table: Table | None) -> None:
        self.beginResetModel()
        self.table = table or Table(())
        self.endResetModel()

    def rowCount(self, parent: Index = TOP) -> int:
        return min(self.table.row_count, 1000)

    def columnCount(self, parent: Index = TOP) -> int:
        return len(self.table.columns)

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        return RIGHT if self.table.columns[column].kind is Kind.CONTINUOUS else LEFT

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.TextAlignmentRole:
            return self._alignment(index.column())
        if role not in (Role.DisplayRole, Role.ForegroundRole):
            return None
        column = self.table.columns[index.column()]
        text = value_text(column.spec, column.values[index.row()])
        if role == Role.DisplayRole:
            return text[:_LONGEST_CELL] or "missing"
        return None if text else QColor(THEME.colours.faint)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if orientation is Qt.Orientation.Vertical:
            return section + 1 if role == Role.DisplayRole else None
        if section >= len(self.table.columns):
            return None
        if role == Role.TextAlignmentRole:
            return self._alignment(section)
        column = self.table.columns[section]
        if role == Role.ToolTipRole:
            return tooltip(": ".join(filter(None, (column.name, column.spec.label))))
        name = shortened(column.name, 30)
        return f"{name}\n{column.kind.value}" if role == Role.DisplayRole else None


class WrittenModel(QAbstractTableModel):
    """Shades the row of names, and fades the rows above it."""

    def __init__(self) -> None:
        super().__init__()
        self._rows: Sequence[Sequence[str]] = ()
        self._width = self._header_row = 0

    def show(self, rows: Sequence[Sequence[str]], header_row: int) -> None:
        self.beginResetModel()
        self._rows, self._header_row = rows, header_row
        self._width = max(map(len, rows), default=0)
        self.endResetModel()

    def rowCount(self, parent: Index = TOP) -> int:
        return len(self._rows)

    def columnCount(self, parent: Index = TOP) -> int:
        return self._width

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row, number = self._rows[index.row()], index.row() + 1
        if role == Role.DisplayRole:
            return row[index.column()][:_LONGEST_CELL] if index.column() < len(row) else ""
        if role == Role.BackgroundRole and number == self._header_row:
            return QColor(THEME.colours.accent_soft)
        if role == Role.ForegroundRole and number < self._header_row:
            return QColor(THEME.colours.muted)
        return None
