"""A confusion matrix, painted the same on screen and in exports."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFont,
    QFontMetricsF,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
)
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolTip, QWidget

from engine.evaluation.measures import MEASURES
from engine.evaluation.metrics import Confusion
from engine.evaluation.tabulating import confusion_sheet, count_text
from gui.theme import LIGHT, THEME, Colours
from gui.widgets.dialogs import passing_menu
from gui.widgets.painting import smooth_painter
from gui.widgets.pictures import add_picture_actions
from gui.widgets.tables import copy_cells, export_cells
from gui.widgets.text import tooltip

MOST_CLASSES_DRAWN = 60
Align = Qt.AlignmentFlag
Cell = tuple[int, int]
_STEPS = {
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
}
_percent = MEASURES["recall"].text


@dataclass(frozen=True)
class _CellLayout:
    """Where the cells lie. Names take `names` before them and `header` above them."""

    left: float
    top: float
    width: float
    height: float
    names: float
    header: float
    totals: bool
    upright: bool
    # With no room for names above the columns, the classes are numbered.
    numbered: bool

    def box(self, row: int, column: int) -> QRectF:
        x, y = self.left + column * self.width, self.top + row * self.height
        return QRectF(x, y, self.width, self.height)


class MatrixView(QWidget):
    """Actual classes run down and predicted ones across. Small cells keep only their colour."""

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

    def cell_text(self, row: int, column: int) -> str:
        count = self.confusion.counts[row, column]
        if not self.shares:
            return count_text(count)
        whole = (
            self.confusion.support[row] if self.shares == "row" else self.confusion.called[column]
        )
        return _percent(count / whole) if whole else "–"

    def cell_box(self, row: int, column: int) -> QRectF:
        return self._grid(QRectF(self.rect())).box(row, column)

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
        copy_cells(
            list(zip(*([name, *cells] for name, cells in self._columns().items()), strict=True))
        )

    def add_exports(self, menu: QMenu) -> None:
        count, metrics = len(self.confusion.classes), QFontMetricsF(self.font())
        names, cell = min(self._widest_name(metrics), 260), self._widest_cell(metrics) + 16
        across, down = (96, 52) if count <= 5 else (cell, 24)
        header = 30 if names < across else names
        size = QSize(
            int(max(names + count * across + cell + 100, 480)), int(header + count * down + 130)
        )
        add_picture_actions(menu, self, "Confusion matrix", size, self._paint_export)
        menu.addSeparator()
        menu.addAction("Copy the table", self.copy)
        menu.addAction(
            "Export the table…", lambda: export_cells(self, "Confusion matrix", self._columns())
        )

    def paintEvent(self, _: QPaintEvent) -> None:
        if not self.confusion.classes:
            return
        with smooth_painter(self) as painter:
            grid = self._grid(QRectF(self.rect()))
            self._paint(painter, grid, THEME.colours)
            if marked := self._hovered or (self._current if self.hasFocus() else None):
                painter.setPen(QPen(QColor(THEME.colours.text), 1.2))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(grid.box(*marked).adjusted(1, 1, -1, -1), 4, 4)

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

    def _columns(self) -> dict[str, list[Any]]:
        sheet = confusion_sheet(self.confusion, self.shares)
        return {sheet.corner: list(sheet.names)} | {
            each.title: list(each.values) for each in sheet.columns
        }

    def _cell_at(self, point: QPointF) -> Cell | None:
        count = len(self.confusion.classes)
        if not count:
            return None
        grid = self._grid(QRectF(self.rect()))
        row, column = (point.y() - grid.top) // grid.height, (point.x() - grid.left) // grid.width
        return (int(row), int(column)) if 0 <= row < count and 0 <= column < count else None

    def _widest_name(self, metrics: QFontMetricsF) -> float:
        return max(map(metrics.horizontalAdvance, self.confusion.classes)) + 10

    def _widest_cell(self, metrics: QFontMetricsF) -> float:
        counts = self.confusion.counts
        longest = "100.0%" if self.shares else count_text(counts.max())
        return metrics.horizontalAdvance(longest)

    def _grid(self, area: QRectF) -> _CellLayout:
        metrics, count = QFontMetricsF(self.font()), len(self.confusion.classes)
        line, widest = metrics.height(), self._widest_name(metrics)
        across, down = area.width() - line - 2, area.height() - line
        wanted = 96 if count <= 5 else self._widest_cell(metrics) + 16
        names = min(widest, max(across * 0.3, across - count * wanted - 44))
        total = metrics.horizontalAdvance(count_text(self.confusion.support.max())) + 14
        roomy = (across - names - total) / count > self._widest_cell(metrics) + 8
        totals = roomy and self._clickable and down > (count + 2) * (line + 2)
        width = min((across - names - total * totals) / count, 150)
        spare = down - (count + totals) * (line + 2)
        upright = widest > width + 8 and line <= width < 60 and spare > 44
        header = min(widest, spare) if upright else line + 2
        height = min((down - header - (line + 2) * totals) / count, 72)
        if height < line - 4:
            names = 0
            width = min(across / count, 150)
        used = names + count * width + total * totals
        left = area.x() + line + 2 + names + (across - used) / 2
        top = area.y() + line + header
        numbered = bool(names) and not upright and width <= 2 * line and widest - 8 > width
        size = max(width, 0.1), max(height, 0.1)
        return _CellLayout(left, top, *size, names, header, totals, upright, numbered)

    def _paint_export(self, painter: QPainter, size: QSize) -> None:
        bold = QFont(self.font())
        bold.setBold(True)
        painter.setFont(bold)
        painter.setPen(QColor(LIGHT.text))
        area = QRectF(14, 12, size.width() - 28, size.height() - 24)
        painter.drawText(area, Align.AlignTop | Qt.TextFlag.TextWordWrap, self.title)
        self._paint(painter, self._grid(area.adjusted(0, 42, 0, 0)), LIGHT)

    def _paint(self, painter: QPainter, grid: _CellLayout, colours: Colours) -> None:
        painter.setFont(self.font())
        self._paint_margins(painter, grid, colours)
        counts, metrics = self.confusion.counts, QFontMetricsF(self.font())
        strengths = np.nan_to_num(self.confusion.shares(self.shares or "row"))
        font, smallest = QFont(self.font()), min(grid.width, grid.height)
        room = min(grid.height / metrics.height(), grid.width / (self._widest_cell(metrics) + 3))
        font.setPointSizeF(font.pointSizeF() * (1.3 if room > 1.8 else min(max(room, 0.5), 1)))
        gap, radius = (1.5, 5) if smallest > 24 else (0.5, 2) if smallest > 8 else (0, 0)
        sparse = len(counts) > 12
        if sparse:
            whole = grid.box(0, 0).united(grid.box(len(counts) - 1, len(counts) - 1))
            painter.fillRect(whole, QColor(colours.window))
        for row, column in np.argwhere((counts > 0) | (not sparse)).tolist():
            count, strength = counts[row, column], float(strengths[row, column])
            fill = QColor(colours.accent if row == column else colours.warning)
            # Without numbers, colour alone must show the rarer errors.
            fill.setAlphaF(0.08 + 0.42 * strength if room >= 0.75 else 0.2 + 0.8 * strength**0.5)
            box = grid.box(row, column).adjusted(gap, gap, -gap, -gap)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(fill if count else QColor(colours.window))
            painter.drawRoundedRect(box, radius, radius)
            if room >= 0.75:
                font.setWeight(QFont.Weight.DemiBold if row == column else QFont.Weight.Normal)
                painter.setFont(font)
                painter.setPen(QColor(colours.text if count else colours.faint))
                flags = Align.AlignCenter | Qt.TextFlag.TextDontClip
                painter.drawText(box, flags, self.cell_text(row, column))

    def _paint_margins(self, painter: QPainter, grid: _CellLayout, colours: Colours) -> None:
        metrics, count = QFontMetricsF(self.font()), len(self.confusion.classes)
        line, wide, tall = metrics.height(), count * grid.width, count * grid.height

        def write(box: QRectF, text: str, align: Align, upright: bool = False) -> None:
            painter.save()
            if upright:
                painter.translate(box.bottomLeft())
                painter.rotate(-90)
                box = QRectF(0, 0, box.height(), box.width())
            flat = " ".join(text.split())
            short = metrics.elidedText(flat, Qt.TextElideMode.ElideMiddle, box.width())
            painter.drawText(box, align | Align.AlignVCenter | Qt.TextFlag.TextDontClip, short)
            painter.restore()

        painter.setPen(QColor(colours.muted))
        centre, top, left = Align.AlignHCenter, grid.top - grid.header, grid.left - grid.names
        write(QRectF(grid.left, top - line, wide, line), "Predicted", centre)
        write(QRectF(left - line - 2, grid.top, line, tall), "Actual", centre, upright=True)
        for at, name in enumerate(self.confusion.classes):
            cell = grid.box(at, at)
            painter.setPen(QColor(colours.text))
            if grid.names:
                beside = QRectF(left, cell.y(), grid.names - 6, grid.height)
                write(beside, f"{name} ({at + 1})" if grid.numbered else name, Align.AlignRight)
            heading = QRectF(cell.x() + 1, top, grid.width - 2, grid.header - 3)
            if grid.upright:
                write(heading, name, Align.AlignLeft, upright=True)
            elif grid.numbered:
                write(heading, str(at + 1), centre)
            elif grid.width > 2 * line or metrics.horizontalAdvance(name) < grid.width - 2:
                write(heading, name, centre)
            if grid.totals:
                painter.setPen(QColor(colours.muted))
                beside = QRectF(grid.left + wide + 8, cell.y(), 200, grid.height)
                write(beside, count_text(self.confusion.support[at]), Align.AlignLeft)
                below = QRectF(cell.x(), grid.top + tall + 1, grid.width, line)
                write(below, count_text(self.confusion.called[at]), centre)
