"""The ranked table of each column's best test. One click applies a row."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractListModel, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from engine.data.core.formatting import counted
from engine.data.core.problem import Schema
from engine.trees.analysis.split_tables import split_information
from engine.trees.core.conditions import Condition
from engine.trees.core.splits import Split
from engine.trees.core.wording import branch_texts, describe_split
from engine.trees.growing.best_splits import Candidate
from gui.editing.bars import Bars, figure
from gui.editing.steps import LEVELS_NAMED
from gui.theme import THEME, icon
from gui.widgets.dialogs import passing_menu
from gui.widgets.items import TOP, Index
from gui.widgets.painting import RIGHT, smaller, write_elided
from gui.widgets.tables import copy_cells
from gui.widgets.text import tooltip

_GAINS_TIP = (
    "Impurity: the mean of the branches' impurities, weighted by their rows.\n"
    "Gain: the node's impurity less that.\n"
    "Split information: the entropy of the branches' sizes.\n"
    "Ratio: the information gain (for a number, the fall in variance) over the split"
    " information.\nAll from training rows only."
)
_TESTS_TIP = (
    "χ² or F: the test of whether the branches differ, with its degrees of freedom (df).\n"
    "Adj. p: its p-value times the number of ways to merge the column into so many branches"
    " (Bonferroni). 1e-30 means 10 to the power −30.\nAll from training rows only."
)
_GAIN_TITLES = ("Impurity", "Gain", "Ratio")
_RATIO_TITLES = ("Gain", "Split info", "Ratio")
_MARGIN = 6
_PENCIL = 22
_BRANCHES_IN_TIP = 8


def _figures(candidate: Candidate, by_ratio: bool) -> tuple[float, float | str, float | str]:
    if test := candidate.significance:
        return test.statistic, str(test.freedom), test.p_text
    if by_ratio:
        return candidate.gain, split_information(candidate.children), candidate.gain_ratio
    return candidate.impurity, candidate.gain, candidate.gain_ratio


def _figure_boxes(painter: QPainter, line: QRectF, by_ratio: bool) -> list[QRectF]:
    width = painter.fontMetrics().horizontalAdvance(" Split info" if by_ratio else "00.00e0") + 3
    return [QRectF(line.right() - width * at, line.top(), width, line.height()) for at in (3, 2, 1)]


class _Model(QAbstractListModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.found: Sequence[Candidate] = ()
        self.schema = Schema((), 0, ())
        self.above: Sequence[Condition] = ()
        self.bars = Bars((), 0, False)

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.found)

    def data(self, index: Index, role: int = 0) -> Any:
        candidate = self.found[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return describe_split(candidate.split, self.schema, LEVELS_NAMED, self.above)
        if role != Qt.ItemDataRole.ToolTipRole:
            return None
        children = candidate.children
        texts = branch_texts(candidate.split, self.schema, 12, _BRANCHES_IN_TIP, self.above)
        lines = [
            f"{text}: {counted(children.rows[at], self.bars.noun)}"
            f" ({self.bars.mix_text(children, at)})"
            for at, text in enumerate(texts)
        ]
        more = candidate.split.branches - len(texts)
        return tooltip("\n".join([*lines, *([f"… {more:,} more branches"] if more else [])]))


class _Painter(QStyledItemDelegate):
    def __init__(self, view: CandidateList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, 2 * self._view.fontMetrics().height() + 6)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, colours, box = self._view, THEME.colours, QRectF(option.rect)
        candidate = view.found[index.row()]
        lit = view.usable and (
            bool(option.state & QStyle.StateFlag.State_MouseOver)
            or (view.hasFocus() and index == view.currentIndex())
        )
        present = candidate.split == view.present
        painter.save()
        painter.setOpacity(1 if view.usable else 0.55)
        if lit:
            painter.fillRect(box, QColor(colours.accent_soft))
        painter.fillRect(box.adjusted(0, box.height() - 1, 0, 0), QColor(colours.window))
        if present:
            painter.fillRect(box.adjusted(0, 4, 2 - box.width(), -4), QColor(colours.accent))
        upper = box.adjusted(_MARGIN, 3, -_MARGIN, -box.height() / 2)
        lower = box.adjusted(_MARGIN, box.height() / 2, -_MARGIN, -3)
        title = upper.adjusted(0, 0, -_PENCIL if lit else 0, 0)
        write_elided(painter, title, index.data(), colours.accent if present else colours.text)
        if lit:
            pencil = view.pencil_box(option.rect).adjusted(3, 3, -3, -3)
            icon("mdi6.pencil-outline", colours.accent).paint(painter, pencil)
        painter.setFont(smaller(view.font()))
        boxes = _figure_boxes(painter, lower, view.by_ratio)
        for place, number in zip(boxes, _figures(candidate, view.by_ratio), strict=True):
            text = number if isinstance(number, str) else figure(number)
            write_elided(painter, place.adjusted(-8, 0, 0, 0), text, colours.muted, RIGHT)
        bar = QRectF(lower.left(), lower.center().y() - 4, boxes[0].left() - lower.left() - 2, 8)
        view.rows.bars.paint_children(painter, bar, candidate.children)
        painter.restore()


class _Header(QWidget):
    titles = _GAIN_TITLES

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, colours = QPainter(self), THEME.colours
        painter.setFont(smaller(self.font()))
        line = QRectF(self.rect()).adjusted(_MARGIN, 0, -_MARGIN, -2)
        write_elided(painter, line, "Test and branches", colours.muted)
        boxes = _figure_boxes(painter, line, self.titles == _RATIO_TITLES)
        for box, title in zip(boxes, self.titles, strict=True):
            write_elided(painter, box.adjusted(-8, 0, 0, 0), title, colours.muted, RIGHT)
        painter.fillRect(0, self.height() - 1, self.width(), 1, QColor(colours.border))


class CandidateList(QListView):
    # Each carries a test.
    apply_wanted = Signal(object)
    edit_wanted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._header = _Header(self)
        self.setAccessibleName("Candidate tests")
        # False while the list is of another node, or the node cannot be edited.
        self.usable = self.by_ratio = False
        self.present: Split | None = None
        self.rows = _Model(self)
        self.setModel(self.rows)
        self.setItemDelegate(_Painter(self))
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._pressed = -1
        self._header.setFixedHeight(self.fontMetrics().height() + 2)
        self.setViewportMargins(0, self._header.height(), 0, 0)

    @property
    def found(self) -> Sequence[Candidate]:
        return self.rows.found

    def show_candidates(
        self,
        found: Sequence[Candidate],
        schema: Schema,
        bars: Bars,
        by_ratio: bool,
        above: Sequence[Condition],
    ) -> None:
        self.rows.beginResetModel()
        self.by_ratio, self.rows.above = by_ratio, above
        self.rows.found, self.rows.schema, self.rows.bars = found, schema, bars
        self.rows.endResetModel()
        tested = bool(found and found[0].significance)
        tests = ("χ²" if schema.has_classes else "F", "df", "Adj. p")
        self._header.titles = tests if tested else _RATIO_TITLES if by_ratio else _GAIN_TITLES
        self._header.setToolTip(tooltip(_TESTS_TIP if tested else _GAINS_TIP))
        self._header.update()
        self._pressed = -1
        self.scrollToTop()
        self.setCurrentIndex(self.rows.index(0))

    def show_state(self, present: Split | None, usable: bool) -> None:
        self.present, self.usable = present, usable
        shapes = Qt.CursorShape
        self.viewport().setCursor(shapes.PointingHandCursor if usable else shapes.ArrowCursor)
        self.viewport().update()

    @staticmethod
    def pencil_box(row: QRect) -> QRect:
        return QRect(row.right() - _PENCIL - 2, row.top(), _PENCIL, _PENCIL)

    def copy(self) -> None:
        schema = self.rows.schema
        body = [
            [
                schema.specs[each.column].name,
                describe_split(each.split, schema, above=self.rows.above),
                *_figures(each, self.by_ratio),
            ]
            for each in self.found
        ]
        titles = [title.replace("Ratio", "Gain ratio") for title in self._header.titles]
        copy_cells([["Column", "Test", *titles], *body])

    def updateGeometries(self) -> None:
        super().updateGeometries()
        self._header.setFixedWidth(self.viewport().width())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        left = event.button() == Qt.MouseButton.LeftButton
        self._pressed = self.indexAt(event.position().toPoint()).row() if left else -1

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The first click has applied the test, so the second does nothing."""

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        point, pressed, self._pressed = event.position().toPoint(), self._pressed, -1
        index = self.indexAt(point)
        if self.usable and index.isValid() and index.row() == pressed:
            on_pencil = self.pencil_box(self.visualRect(index)).contains(point)
            (self.edit_wanted if on_pencil else self.apply_wanted).emit(self.found[pressed].split)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        index = self.currentIndex()
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.usable and index.isValid():
            shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            (self.edit_wanted if shifted else self.apply_wanted).emit(self.found[index.row()].split)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu, index = passing_menu(self), self.currentIndex()
        if self.usable and index.isValid():
            split = self.found[index.row()].split
            menu.addAction("Apply\tEnter", lambda: self.apply_wanted.emit(split))
            menu.addAction("Adjust first…\tShift+Enter", lambda: self.edit_wanted.emit(split))
            menu.addSeparator()
        menu.addAction("Copy the table", self.copy)
        menu.popup(event.globalPos())
