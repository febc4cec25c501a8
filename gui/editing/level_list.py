"""One group's levels, which can be dragged to another group."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractListModel,
    QItemSelection,
    QItemSelectionModel,
    QMimeData,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QColor,
    QDrag,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QKeyEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from engine.arrays import Floats, Ints
from engine.data.core.formatting import counted
from engine.trees.core.tally import Tally
from gui.editing.bars import Bars
from gui.theme import THEME
from gui.widgets.items import TOP, Index, selected_blocks
from gui.widgets.painting import CENTRE, RIGHT, smaller, tinted, write_elided
from gui.widgets.text import tooltip

_MIME_TYPE = "application/x-treewright-levels"
_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


@dataclass(frozen=True)
class LevelFacts:
    """What all of a column's lists show, by level position."""

    names: tuple[str, ...]
    tally: Tally
    bars: Bars
    shades: Floats


class _Model(QAbstractListModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.levels: Ints = np.arange(0)
        self.facts: LevelFacts

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.levels)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsDragEnabled

    def data(self, index: Index, role: int = 0) -> Any:
        level, facts = int(self.levels[index.row()]), self.facts
        if role == Qt.ItemDataRole.ToolTipRole:
            rows, mix = facts.tally.counts[level].sum(), facts.bars.mix_text(facts.tally, level)
            return tooltip(f"{facts.names[level]}\n{counted(rows, facts.bars.noun)} ({mix})")
        return facts.names[level] if role == Qt.ItemDataRole.DisplayRole else None


class _Painter(QStyledItemDelegate):
    def __init__(self, view: LevelList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, self._view.fontMetrics().height() + 5)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, facts = THEME.colours, self._view.rows.facts
        level = int(self._view.levels[index.row()])
        rows, box = int(facts.tally.counts[level].sum()), QRectF(option.rect)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(colours.accent_soft))
        box.adjust(6, 0, -6, 0)
        bar = QRectF(box.right() - box.width() * 0.2, box.center().y() - 4, box.width() * 0.2, 8)
        if not facts.bars.classes:
            bar.setLeft(bar.right() - 8)
        facts.bars.paint(painter, bar, facts.tally, level, facts.shades[level])
        box.setRight(bar.left() - 6)
        if not facts.bars.classes:
            mean = facts.bars.rate_text(facts.tally.take(np.array([level])).means[0, 0])
            write_elided(painter, box, mean, colours.text, RIGHT)
            box.setRight(box.right() - max(painter.fontMetrics().horizontalAdvance(mean), 44) - 10)
        name = box.adjusted(0, 0, -painter.fontMetrics().horizontalAdvance(f"{rows:,}") - 4, 0)
        write_elided(painter, name, facts.names[level], colours.text if rows else colours.faint)
        painter.setFont(smaller(self._view.font()))
        write_elided(painter, box, f"{rows:,}", colours.muted, RIGHT)
        painter.restore()


class LevelList(QListView):
    # Levels were dropped here.
    dropped = Signal(object)
    # The selected levels should go so many groups to the right.
    shift_wanted = Signal(int)

    def __init__(self, when_empty: str) -> None:
        super().__init__()
        self.when_empty, self._aimed_at = when_empty, False
        self.rows = _Model(self)
        self.setModel(self.rows)
        self.setItemDelegate(_Painter(self))
        self.setProperty("framed", True)
        self.setUniformItemSizes(True)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setBatchSize(2000)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setDragDropMode(QListView.DragDropMode.DragDrop)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)

    @property
    def levels(self) -> Ints:
        return self.rows.levels

    def show_levels(self, facts: LevelFacts, levels: Ints) -> None:
        scrolled = self.verticalScrollBar().value()
        self.rows.beginResetModel()
        self.rows.facts, self.rows.levels = facts, levels
        self.rows.endResetModel()
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)

    def selected_levels(self) -> list[int]:
        runs = (self.levels[run.top() : run.bottom() + 1] for run in selected_blocks(self))
        return [level for run in runs for level in run.tolist()]

    def select_levels(self, levels: list[int]) -> None:
        chosen, selection = np.isin(self.levels, levels), QItemSelection()
        edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).tolist()
        for start, stop in zip(edges[::2], edges[1::2], strict=True):
            selection.select(self.rows.index(start), self.rows.index(stop - 1))
        if edges:
            self.setCurrentIndex(self.rows.index(edges[0]))
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def dragged_data(self) -> QMimeData:
        data = QMimeData()
        data.setData(_MIME_TYPE, np.array(self.selected_levels(), np.int32).tobytes())
        return data

    def startDrag(self, supportedActions: Qt.DropAction) -> None:
        drag = QDrag(self)
        drag.setMimeData(self.dragged_data())
        drag.setPixmap(self.viewport().grab(self.visualRect(self.currentIndex())))
        drag.exec(Qt.DropAction.MoveAction)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self._aim(event.mimeData().hasFormat(_MIME_TYPE))
        event.setAccepted(self._aimed_at)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        event.setAccepted(self._aimed_at)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._aim(False)

    def dropEvent(self, event: QDropEvent) -> None:
        self._aim(False)
        event.acceptProposedAction()
        self.dropped.emit(
            np.frombuffer(event.mimeData().data(_MIME_TYPE).data(), np.int32).tolist()
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := _STEPS.get(Qt.Key(event.key())):
            self.shift_wanted.emit(step)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            box = self.viewport().rect()
            if self._aimed_at:
                painter.fillRect(box, tinted(THEME.colours.accent, 0.12))
            if not len(self.levels):
                painter.setPen(QColor(THEME.colours.muted))
                flags = CENTRE | Qt.TextFlag.TextWordWrap
                painter.drawText(box.adjusted(8, 0, -8, 0), flags, self.when_empty)

    def _aim(self, aimed: bool) -> None:
        self._aimed_at = aimed
        self.viewport().update()
