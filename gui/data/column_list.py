"""The list of columns, each with its kind, role, missing count and a small histogram."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QObject,
    QRect,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from engine.data.core.roles import Role as ColumnRole
from engine.data.core.summaries import Summary
from engine.project.overview import Overview
from engine.project.project import Project
from gui.data.distribution import paint_histogram
from gui.theme import THEME
from gui.widgets.items import TOP, Index, Role
from gui.widgets.painting import fill_rounded, smaller, write_line
from gui.widgets.text import tooltip

LEAK_WARNING = (
    "This column alone predicts the target perfectly, or nearly. If it is only known after the"
    " outcome, ignore it."
)
_HISTOGRAM_WIDTH = 48


class ColumnList(QAbstractListModel):
    # A column's summary was needed and is not made yet: its name.
    summary_wanted = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.project: Project | None = None
        self.overview: Overview | None = None
        self.names: list[str] = []

    def show_names(self, names: list[str]) -> None:
        if names != self.names:
            self.beginResetModel()
            self.names = names
            self.endResetModel()

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.names)

    def data(self, index: Index, role: int = 0) -> Any:
        if role == Role.DisplayRole:
            return self.names[index.row()]
        if role not in (Role.ToolTipRole, Role.AccessibleDescriptionRole):
            return None
        name = self.names[index.row()]
        said = f"{name}\n{self.role(name).value} · {self.caption(name)}"
        said += f"\n{LEAK_WARNING}" * self.is_perfect(name)
        return tooltip(said) if role == Role.ToolTipRole else said

    def summary(self, name: str) -> Summary | None:
        found = self.overview.summaries.get(name) if self.overview else None
        if found is None:
            self.summary_wanted.emit(name)
        return found

    def is_perfect(self, name: str) -> bool:
        return self.overview is not None and name in self.overview.perfect

    def far_off_codes(self, name: str) -> list[str]:
        return self.overview.codes.get(name, []) if self.overview else []

    def role(self, name: str) -> ColumnRole:
        return self.project.problem.roles.of(name) if self.project else ColumnRole.INPUT

    def caption(self, name: str) -> str:
        kind, summary = "", self.summary(name)
        if self.project is not None:
            spec = self.project.table[name].spec
            kind = (
                "rule for rows" if spec.is_scope else spec.kind + " · computed" * bool(spec.formula)
            )
        return f"{kind} · {summary.missing:,} missing" if summary and summary.missing else kind


class ColumnPainter(QStyledItemDelegate):
    def __init__(self, columns: ColumnList) -> None:
        super().__init__(columns)
        self._columns = columns

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, 2 * option.fontMetrics.height() + 4)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        columns, colours, box = self._columns, THEME.colours, option.rect
        name, line = columns.names[index.row()], option.fontMetrics.height()
        role = columns.role(name)
        aside = role in (ColumnRole.IDENTIFIER, ColumnRole.IGNORED)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            fill_rounded(painter, box.adjusted(0, 1, 0, -1), colours.accent_soft, 5)
        words = QRect(box.left() + 7, box.top() + 3, box.width() - _HISTOGRAM_WIDTH - 20, line)
        painter.setFont(smaller(option.font))
        write_line(painter, words.translated(0, line - 2), columns.caption(name), colours.muted)
        if columns.is_perfect(name):
            _paint_badge(painter, words, "perfect", colours.warning_soft, colours.warning)
        elif (codes := columns.far_off_codes(name)) and role is ColumnRole.INPUT:
            _paint_badge(painter, words, f"{codes[0]}?", colours.warning_soft, colours.warning)
        elif role is ColumnRole.TARGET:
            _paint_badge(painter, words, role.value, colours.accent, colours.on_accent)
        elif role is not ColumnRole.INPUT:
            _paint_badge(painter, words, role.value, colours.border, colours.text)
        painter.setFont(option.font)
        write_line(painter, words, name, colours.muted if aside else colours.text)
        if (summary := columns.summary(name)) is not None:
            painter.setOpacity(0.35 if aside else 1)
            left = box.right() - _HISTOGRAM_WIDTH - 6
            place = QRectF(left, box.top() + 7, _HISTOGRAM_WIDTH, box.height() - 14)
            paint_histogram(painter, place, summary)
        painter.restore()


def _paint_badge(painter: QPainter, line: QRect, text: str, fill: str, ink: str) -> None:
    """At the right end of `line`, which is shortened to leave it room."""
    width = painter.fontMetrics().horizontalAdvance(text) + 10
    badge = QRect(line.right() - width, line.top() + 1, width, line.height() - 1)
    fill_rounded(painter, badge, fill, 5)
    painter.setPen(QColor(ink))
    painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, text)
    line.setRight(badge.left() - 4)
