"""Class weights and the cost of each kind of mistake."""

from collections.abc import Sequence

import numpy as np
from msgspec import structs
from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtWidgets import QDialogButtonBox, QTableView, QWidget

from engine.errors import UserError
from engine.trees.core.settings import Balance, TreeSettings
from gui.widgets.dialogs import Dialog
from gui.widgets.fields import typed_number
from gui.widgets.items import TOP, Index
from gui.widgets.layout import vbox
from gui.widgets.text import label


def _amount(text: str, is_cost: bool) -> float:
    number = typed_number(text)
    if number < 0 and is_cost:
        raise UserError(
            "A cost cannot be negative. For a gain, add the same amount to every cost in its row."
        )
    if number <= 0 and not is_cost:
        raise UserError("A class weight must be above 0.")
    if number > 1e100:
        raise UserError("That number is too large.")
    return number


class _CostsModel(QAbstractTableModel):
    """A row per actual class: its weight, then the cost of predicting each class."""

    # Why a typed value was not taken, or "" for one that was.
    answered = Signal(str)

    def __init__(self, classes: Sequence[str], parent: QWidget) -> None:
        super().__init__(parent)
        self.classes = classes
        self.neutral = np.hstack([np.ones((len(classes), 1)), 1 - np.eye(len(classes))])
        self.values = self.neutral.copy()

    def reset(self) -> None:
        self.beginResetModel()
        self.values = self.neutral.copy()
        self.endResetModel()

    def rowCount(self, parent: Index = TOP) -> int:
        return len(self.classes)

    def columnCount(self, parent: Index = TOP) -> int:
        return len(self.classes) + 1

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        if orientation == Qt.Orientation.Vertical:
            return f"Actually {self.classes[section][:40]}"
        return f"Cost of saying\n{self.classes[section - 1][:40]}" if section else "Class\nweight"

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def data(self, index: Index, role: int = 0) -> object:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole):
            return f"{self.values[index.row(), index.column()]:.10g}"
        return Qt.AlignmentFlag.AlignCenter if role == Qt.ItemDataRole.TextAlignmentRole else None

    def setData(self, index: Index, value: object, role: int = 0) -> bool:
        if value == self.data(index, Qt.ItemDataRole.EditRole):
            return True
        try:
            number = _amount(str(value), is_cost=index.column() > 0)
        except UserError as error:
            self.answered.emit(f"{error} It stays {self.data(index, Qt.ItemDataRole.EditRole)}.")
            return False
        self.answered.emit("")
        self.values[index.row(), index.column()] = number
        self.dataChanged.emit(index, index)
        return True


class CostsDialog(Dialog):
    # The new TreeSettings.
    chosen = Signal(object)

    def __init__(self, parent: QWidget, classes: Sequence[str], settings: TreeSettings) -> None:
        super().__init__(parent, "Class weights and costs")
        self._settings, self._grid = settings, _CostsModel(classes, self)
        if settings.class_weights:
            self._grid.values[:, 0] = settings.class_weights
        if settings.costs:
            self._grid.values[:, 1:] = settings.costs
        self.table = QTableView()
        self.table.setAccessibleName("Weights and costs by actual class")
        self.table.setModel(self._grid)
        self.table.setEditTriggers(QTableView.EditTrigger.AllEditTriggers)
        self.table.horizontalHeader().setDefaultSectionSize(124)
        standard = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(standard.Ok | standard.Cancel | standard.Reset)
        self.buttons.accepted.connect(self._finish)
        self.buttons.rejected.connect(self.reject)
        self.buttons.button(standard.Reset).clicked.connect(self._grid.reset)
        explanation = (
            "Costs keep the probabilities true: each leaf gives the class of least expected cost."
            " A class weight makes that class's rows count more, in the probabilities too, and"
            " replaces Balance."
        )
        self.problem = label(tone="warning", wrap=True)
        self._unseen_refusal = False
        self._grid.answered.connect(self._show_answer)
        words = label(explanation, "muted", wrap=True)
        vbox(words, (self.table, 1), self.problem, self.buttons, on=self)
        self.resize(min(290 + 124 * len(classes), 900), min(220 + 32 * len(classes), 600))

    def _show_answer(self, refusal: str) -> None:
        self.problem.setText(refusal)
        self._unseen_refusal = bool(refusal)

    def _finish(self) -> None:
        self.table.setCurrentIndex(TOP)  # Takes in a cell that is still being typed.
        if self._unseen_refusal:
            # The click or key that ended the typing must not also close the dialog.
            self._unseen_refusal = False
            return
        values = self._grid.values
        changed = values != self._grid.neutral
        weights = tuple(values[:, 0].tolist()) if changed[:, 0].any() else ()
        costs = tuple(map(tuple, values[:, 1:].tolist())) if changed[:, 1:].any() else ()
        balance = Balance.NONE if weights else self._settings.balance
        self.chosen.emit(
            structs.replace(self._settings, class_weights=weights, costs=costs, balance=balance)
        )
        self.accept()
