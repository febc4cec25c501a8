"""The list in which predictors are ticked and their reference levels picked."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem

from engine.data.core.formatting import counted
from engine.data.core.table import ColumnSpec
from gui.theme import THEME
from gui.widgets.dialogs import passing_menu
from gui.widgets.text import menu_text, tooltip

MOST_IN_A_MENU = 200
_REFERENCE_WIDTH = 98


class PredictorList(QTreeWidget):
    ticked = Signal()
    # (column, level)
    reference_picked = Signal(str, str)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Predictors")
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setStyleSheet("QTreeView::item { padding: 2px 0; }")
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._specs: dict[str, ColumnSpec] = {}
        self._references: Mapping[str, str] = {}
        self._missing: Mapping[str, int] = {}
        self._noun = ""
        self.items_by_name: dict[str, QTreeWidgetItem] = {}
        self.itemChanged.connect(self.ticked)
        self.setMouseTracking(True)
        self.itemEntered.connect(lambda item: self._describe(item))
        self.itemClicked.connect(self._on_click)
        self.itemActivated.connect(lambda item: self._offer_levels(item))

    def show_inputs(
        self,
        specs: Sequence[ColumnSpec],
        chosen: Sequence[str],
        references: Mapping[str, str],
        missing: Mapping[str, int],
        noun: str,
    ) -> None:
        self._references, self._missing, self._noun = references, missing, noun
        used = set(chosen)
        with QSignalBlocker(self):
            if list(specs) != list(self._specs.values()):
                self.clear()
                self._specs = {spec.name: spec for spec in specs}
                self.items_by_name = {spec.name: QTreeWidgetItem([spec.name]) for spec in specs}
            self.setColumnWidth(1, _REFERENCE_WIDTH)
            self.setColumnHidden(1, not any(spec.levels for spec in specs))
            ticks = Qt.CheckState.Unchecked, Qt.CheckState.Checked
            for spec in specs:
                item = self.items_by_name[spec.name]
                item.setCheckState(0, ticks[spec.name in used])
                if spec.levels:
                    self._show_reference(item, self._reference(spec), spec.name in used)
            # Thousands of items are filled in faster before they are in the list.
            if not self.topLevelItemCount():
                self.addTopLevelItems(list(self.items_by_name.values()))
                for spec in specs if not self.isColumnHidden(1) else ():
                    self.items_by_name[spec.name].setFirstColumnSpanned(not spec.levels)

    def _describe(self, item: QTreeWidgetItem) -> None:
        spec = self._specs[item.text(0)]
        facts = [spec.name, counted(len(spec.levels), "level") if spec.levels else spec.kind]
        if missing := self._missing[spec.name]:
            facts.append(f"missing in {counted(missing, self._noun)}")
        with QSignalBlocker(self):
            item.setToolTip(0, tooltip("\n".join(facts)))

    def chosen(self) -> tuple[str, ...]:
        items = self.items_by_name.items()
        return tuple(name for name, item in items if item.checkState(0) == Qt.CheckState.Checked)

    def _reference(self, spec: ColumnSpec) -> str:
        level = self._references.get(spec.name)
        return level if level is not None and level in spec.levels else spec.levels[0]

    def _show_reference(self, item: QTreeWidgetItem, level: str, used: bool) -> None:
        metrics = self.fontMetrics()
        room = _REFERENCE_WIDTH - metrics.horizontalAdvance("vs  ▾") - 10
        short = metrics.elidedText(" ".join(level.split()), Qt.TextElideMode.ElideRight, room)
        item.setText(1, f"vs {short} ▾")
        item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        item.setForeground(1, QColor(THEME.colours.accent if used else THEME.colours.faint))
        item.setToolTip(
            1, tooltip(f"The other levels are compared with “{level}”. Click to change.")
        )

    def _on_click(self, item: QTreeWidgetItem, column: int) -> None:
        if column == 1:
            self._offer_levels(item)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (item := self.currentItem()) is not None:
            self._offer_levels(item)

    def _offer_levels(self, item: QTreeWidgetItem) -> None:
        spec = self._specs[item.text(0)]
        if not spec.levels or any(menu.isVisible() for menu in self.findChildren(QMenu)):
            return
        menu = passing_menu(self)
        menu.addAction("Reference level").setEnabled(False)
        for level in spec.levels[:MOST_IN_A_MENU]:
            action = menu.addAction(menu_text(level))
            action.setCheckable(True)
            action.setChecked(level == self._reference(spec))
            action.triggered.connect(partial(self._pick, spec.name, level))
        corner = self.visualRect(self.indexFromItem(item, 1)).bottomLeft()
        menu.popup(self.viewport().mapToGlobal(corner))

    def _pick(self, name: str, level: str, _checked: bool = False) -> None:
        self.reference_picked.emit(name, level)
