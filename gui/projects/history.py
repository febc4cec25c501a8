"""The History panel: every step so far, and a click to return to any of them."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPointF, QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem

from engine.project.history import Step
from gui.theme import THEME
from gui.widgets.items import TOP, Index, Role
from gui.widgets.layout import vbox
from gui.widgets.painting import demibold, fill_rounded, write_line
from gui.widgets.panel import Panel
from gui.widgets.text import label, tooltip
from gui.window.main_window import Window


class _Steps(QAbstractListModel):
    def __init__(self, parent: Panel) -> None:
        super().__init__(parent)
        self.steps: list[Step] = []
        self.position = 0

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.steps)

    def data(self, index: Index, role: int = 0) -> Any:
        text = self.steps[index.row()].label
        if role == Role.ToolTipRole:
            return tooltip(text)
        return text if role == Role.DisplayRole else None

    def outcome(self, row: int) -> str:
        project = self.steps[row].project
        if project.model is None:
            return "No model yet"
        return f"{project.active}: {project.model.summary()}".removesuffix(": ")


class _Timeline(QStyledItemDelegate):
    """A dot on a line for each step. Steps that were undone are hollow and faint."""

    def __init__(self, steps: _Steps) -> None:
        super().__init__(steps)
        self._steps = steps

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, 2 * option.fontMetrics.height() + 10)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, steps, row, box = THEME.colours, self._steps, index.row(), option.rect
        present, undone = row == steps.position, row > steps.position
        line = option.fontMetrics.height()
        dot = QPointF(box.left() + 15, box.top() + 5 + line / 2)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if present:
            fill_rounded(painter, box.adjusted(2, 1, -2, -1), colours.accent_soft, 5)
        painter.setPen(QPen(QColor(colours.border), 2))
        top = box.top() if row else dot.y()
        bottom = box.bottom() + 1 if row < len(steps.steps) - 1 else dot.y()
        painter.drawLine(QPointF(dot.x(), top), QPointF(dot.x(), bottom))
        ink = QColor(colours.accent if present else colours.faint)
        painter.setPen(QPen(ink, 1.5))
        painter.setBrush(QColor(colours.surface) if undone else ink)
        painter.drawEllipse(dot, 3.5, 3.5)
        place = QRect(box.left() + 30, box.top() + 5, box.width() - 36, line)
        for text, colour, bold in (
            (steps.steps[row].label, colours.muted if undone else colours.text, present),
            (steps.outcome(row), colours.faint if undone else colours.muted, False),
        ):
            painter.setFont(demibold(option.font) if bold else option.font)
            write_line(painter, place, text, colour)
            place.translate(0, line)
        painter.restore()


class HistoryPanel(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._steps = _Steps(self)
        self._showing = False
        self.list = QListView(uniformItemSizes=True)
        self.list.setAccessibleName("Steps")
        self.list.setModel(self._steps)
        self.list.setItemDelegate(_Timeline(self._steps))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.selectionModel().currentChanged.connect(self._go_to)
        advice = label("Click a step to go back or forward to it.", "muted", wrap=True)
        advice.setIndent(6)
        vbox((self.list, 1), advice, on=self, margins=(4, 6, 4, 6))

    def refresh(self) -> None:
        history, steps = self.document.history, self._steps
        if history is None:
            return
        self._showing = True
        steps.position = history.position
        if steps.steps != history.steps:
            steps.beginResetModel()
            steps.steps = list(history.steps)
            steps.endResetModel()
        self.list.setCurrentIndex(steps.index(history.position))
        self.list.viewport().update()
        self._showing = False

    def _go_to(self, index: QModelIndex) -> None:
        if index.isValid() and not self._showing:
            self.document.go_to(index.row())
