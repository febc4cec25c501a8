"""The confusion matrix in the window, where its cells are pointed at and chosen."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPaintEvent,
)
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolTip, QWidget

from engine.evaluation.measures import MEASURES
from engine.evaluation.metrics import Confusion
from engine.evaluation.tabulating import confusion_table, count_text
from engine.results import ResultTable
from gui.rendering.matrix_figure import MatrixFigure
from gui.rendering.surfaces import Box
from gui.theme import THEME
from gui.widgets.dialogs import passing_menu
from gui.widgets.figures import add_figure_actions, area_of, surface_on, widget_fonts
from gui.widgets.tables import copy_table, export_table
from gui.widgets.text import tooltip

MOST_CLASSES_DRAWN = 60
Cell = tuple[int, int]
_STEPS = {
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
}
_percent = MEASURES["recall"].text


class MatrixView(QWidget):
    # (actual, predicted)
    cell_chosen = Signal(int, int)

    def __init__(self, *, clickable: bool = True) -> None:
        super().__init__()
        self.confusion = Confusion((), np.zeros((0, 0)))
        # "" for counts, or shares of each "row" or "column".
        self.shares, self.title = "", ""
        self._clickable, self._current = clickable, (0, 0)
        self._hovered: Cell | None = None
        self.setAccessibleName("Confusion matrix")
        self.setMouseTracking(clickable)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if clickable else Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_matrix(self, confusion: Confusion, title: str, shares: str = "") -> None:
        if confusion.classes != self.confusion.classes:
            self._current, self._hovered = (0, 0), None
        self.confusion, self.title, self.shares = confusion, title, shares
        self.update()

    @property
    def figure(self) -> MatrixFigure:
        return MatrixFigure(self.confusion, self.shares, self._clickable, title=self.title)

    def cell_box(self, row: int, column: int) -> Box:
        return self.figure.layout(widget_fonts(), area_of(self)).box(row, column)

    def describe(self, row: int, column: int) -> str:
        classes = self.confusion.classes
        of_row, of_column = (self.confusion.shares(of)[row, column] for of in ("row", "column"))
        return (
            f"Actually {classes[row]}, predicted {classes[column]}:"
            f" {count_text(self.confusion.counts[row, column])}\n"
            f"Share of the actual class: {_percent(of_row)}\n"
            f"Share of the predicted class: {_percent(of_column)}"
        )

    def copy(self) -> None:
        copy_table(self._table())

    def add_exports(self, menu: QMenu) -> None:
        add_figure_actions(menu, self, "Confusion matrix", self.figure.fitted(widget_fonts()))
        menu.addSeparator()
        menu.addAction("Copy the table", self.copy)
        menu.addAction("Export the table…", lambda: export_table(self, self._table()))

    def paintEvent(self, _: QPaintEvent) -> None:
        if not self.confusion.classes:
            return
        with surface_on(self) as surface:
            self.figure.draw_body(surface, area_of(self), THEME.colours)
            if marked := self._hovered or (self._current if self.hasFocus() else None):
                surface.box(self.cell_box(*marked).grown(-1), 4, "", THEME.colours.text, 1.2)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            cell = self._cell_at(QPointF(event.pos()))
            text = tooltip(self.describe(*cell)) if cell else ""
            QToolTip.showText(event.globalPos(), text, self)
            return True
        return super().event(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        cell = self._cell_at(event.position()) if self._clickable else None
        self._hover(cell if cell and self.confusion.counts[cell] else None)

    def leaveEvent(self, _: QEvent) -> None:
        self._hover(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (
            cell := self._cell_at(event.position())
        ):
            self._current = cell
            self.cell_chosen.emit(*cell)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := _STEPS.get(Qt.Key(event.key())):
            row, column = np.clip(np.add(self._current, step), 0, len(self.confusion.classes) - 1)
            self._current = int(row), int(column)
            self.setAccessibleDescription(self.describe(*self._current))
            self._hover(None)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self.cell_chosen.emit(*self._current)
        elif event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = passing_menu(self)
        self.add_exports(menu)
        menu.popup(event.globalPos())

    def _hover(self, cell: Cell | None) -> None:
        self._hovered = cell
        self.setCursor(Qt.CursorShape.PointingHandCursor if cell else Qt.CursorShape.ArrowCursor)
        self.update()

    def _table(self) -> ResultTable:
        return confusion_table(self.confusion, self.shares)

    def _cell_at(self, point: QPointF) -> Cell | None:
        count = len(self.confusion.classes)
        if not count:
            return None
        left, top, width, height = self.cell_box(0, 0)
        row, column = (point.y() - top) // height, (point.x() - left) // width
        return (int(row), int(column)) if 0 <= row < count and 0 <= column < count else None
