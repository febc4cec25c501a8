"""Grouping a column's levels by dragging them."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QAbstractItemView,
    QGridLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QWidget,
)

from engine.data.core.formula import Formula
from engine.data.core.naming import quoted
from engine.data.formulas.recoding import Grouping
from engine.errors import UserError
from engine.project.labelling import LONGEST_NAME
from engine.project.project import Project
from gui.data.preparing.column_dialog import ColumnDialog, Draft
from gui.widgets.choices import ListBox, fill
from gui.widgets.fields import limited_field
from gui.widgets.layout import Scroller, hbox, vbox
from gui.widgets.search import SHORT_LIST, SearchField
from gui.widgets.text import label
from gui.window.main_window import Window

MOST_LEVELS = 5_000
_LEVEL = Qt.ItemDataRole.UserRole
_OTHER = "other"


class LevelBox(QListWidget):
    """Levels that can be dragged to another box. Each item holds the level as files have it."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setUniformItemSizes(True)
        self.setAccessibleName(name)
        self.setProperty("framed", True)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setDragDropMode(QAbstractItemView.DragDropMode.DragDrop)
        self.setDefaultDropAction(Qt.DropAction.MoveAction)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setToolTip("Drag levels to a group, or move them with Alt+Left and Alt+Right")

    def levels(self) -> tuple[str, ...]:
        return tuple(self.item(at).data(_LEVEL) for at in range(self.count()))

    def give_selected(self, other: "LevelBox") -> None:
        other.clearSelection()
        for item in self.selectedItems():
            if not item.isHidden():
                other.addItem(moved := self.takeItem(self.row(item)))
                other.setCurrentItem(moved, other.selectionModel().SelectionFlag.Select)
        other.setFocus()


class GroupDialog(ColumnDialog):
    def __init__(
        self, window: Window, project: Project, source: str, editing: str | None = None
    ) -> None:
        if len(project.table[source].levels) > MOST_LEVELS:
            raise UserError(
                f"{quoted(source)} has more than {MOST_LEVELS:,} levels. Group them in a formula."
            )
        super().__init__(window, project, f"Group the levels of {quoted(source)}", editing, source)
        formula = self.table[editing].spec.formula if editing else None
        start = formula and Grouping.of(formula)
        start = start or Grouping(source, {"Group 1": (), "Group 2": ()})
        self._source, self.groups = source, list[tuple[QLineEdit, LevelBox]]()
        # A drop adds and removes rows in several steps.
        self._moved = QTimer(self, singleShot=True, interval=0)
        self._moved.timeout.connect(self.check)
        self.finished.connect(self._moved.stop)
        self.loose, self.search = self._box("Levels in no group"), SearchField("Find a level")
        self.search.textChanged.connect(self._narrow)
        self.others = ListBox("What becomes of the levels in no group", 14)
        fates = [("keep their names", None), ("become missing", "")]
        fates.append((f"become {quoted(start.others or _OTHER)}", start.others or _OTHER))
        fill(self.others, fates, start.others)
        self.others.activated.connect(self.check)
        self.more = QPushButton("Add a group", autoDefault=False)
        self.more.setToolTip("With the selected levels in it")
        self.more.clicked.connect(self._add_selected)
        self._grid = QGridLayout(boxes := QWidget())
        self._grid.setContentsMargins(0, 0, 0, 0)
        left = vbox(self.search, (self.loose, 1), hbox(label("These, and new ones,"), self.others))
        right = vbox(
            (Scroller(boxes), 1), hbox(label("Drag levels into a group.", "muted"), self.more)
        )
        self.lay_out((hbox((left, 2), (right, 3)), 1), self.status, self.problem)
        self._fill(start)
        self.name.setText(editing or f"{source} grouped")
        self.name.selectAll()
        self.resize(760, 440)
        self.check()

    def _fill(self, start: Grouping) -> None:
        column = self.table[self._source]
        counts = np.bincount(column.values + 1, minlength=len(column.levels) + 1)[1:]
        shown = zip(column.spec.as_read.levels, column.levels, counts, strict=True)
        texts = {level: f"{name}  ({count:,})" for level, name, count in shown}
        homes = dict.fromkeys(texts, self.loose)
        for name, levels in start.groups.items():
            homes |= dict.fromkeys(levels, self._add_group(name))
        for level, box in homes.items():
            item = QListWidgetItem(texts.get(level, f"{level}  (0)"))
            item.setData(_LEVEL, level)
            box.addItem(item)
        self.search.setVisible(len(homes) > SHORT_LIST)

    def _box(self, name: str) -> LevelBox:
        box = LevelBox(name)
        for signal in (box.model().rowsInserted, box.model().rowsRemoved):
            signal.connect(lambda: self._moved.start())
        for keys, step in (("Alt+Left", -1), ("Alt+Right", 1)):
            shortcut = QShortcut(QKeySequence(keys), box)
            shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
            shortcut.activated.connect(partial(self._move, box, step))
        return box

    def _add_group(self, name: str) -> LevelBox:
        field, box = limited_field(name, LONGEST_NAME, "The group's name"), self._box("A group")
        field.setAccessibleName("The group's name")
        field.textChanged.connect(self.check)
        box.setMinimumHeight(90)
        self._grid.addLayout(vbox(field, (box, 1), spacing=2), *divmod(len(self.groups), 2))
        self.groups.append((field, box))
        return box

    def _add_selected(self) -> None:
        self.loose.give_selected(self._add_group(f"Group {len(self.groups) + 1}"))
        self.groups[-1][0].setFocus()
        self.groups[-1][0].selectAll()

    def _move(self, box: LevelBox, step: int) -> None:
        boxes = [self.loose, *(each for _, each in self.groups)]
        box.give_selected(boxes[(boxes.index(box) + step) % len(boxes)])

    def _narrow(self) -> None:
        items = [self.loose.item(at) for at in range(self.loose.count())]
        found = set(self.search.found([item.text() for item in items]))
        for at, item in enumerate(items):
            item.setHidden(at not in found)

    def accept(self) -> None:
        if self._moved.isActive():
            self._moved.stop()
            self.check()
        super().accept()

    def draft(self) -> Draft:
        groups: dict[str, tuple[str, ...]] = {}
        for field, box in self.groups:
            name = " ".join(field.text().split())
            groups[name] = (*groups.get(name, ()), *box.levels())
        grouping = Grouping(self._source, groups, self.others.currentData())

        def made() -> tuple[Formula, tuple[str, ...]]:
            if not any(groups.values()):
                raise UserError("No group has a level yet.")
            if groups.get(""):
                raise UserError("Each group needs a name.")
            return grouping.formula, ()

        return made
