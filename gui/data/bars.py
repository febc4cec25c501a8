"""The strips above the data table."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from engine.data.core.formatting import counted
from engine.data.core.partition import Part
from engine.project.data_view import PART_NAMES, DataView
from gui.data.steps import row_noun
from gui.theme import THEME
from gui.widgets.layout import hbox
from gui.widgets.painting import smooth_painter
from gui.widgets.text import label, tooltip
from gui.window.main_window import Window


class SearchBar(QWidget):
    # A Part, or None for all rows.
    part_chosen = Signal(object)

    def __init__(self, window: Window) -> None:
        super().__init__()
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the data")
        self.search.setToolTip(tooltip("Part of a text, a number, or a date such as 2025-03"))
        self.search.setMaximumWidth(190)
        self.parts = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.parts.setAccessibleName("Which rows")
        self.parts.activated.connect(lambda at: self.part_chosen.emit(self._offered[at]))
        self._offered: list[Part | None] = []
        self.filter = QPushButton("Filter…")
        self.count, self._counts = label(tone="muted"), ("", "")
        self.count.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.count.setIndent(4)
        row = QHBoxLayout(self)
        row.setContentsMargins(2, 0, 2, 0)
        for widget in (self.search, self.parts, self.filter, self.count):
            row.addWidget(widget, widget is self.count)
        for name in ("exclude_rows", "copy_rows", "export_rows"):
            button = QToolButton()
            button.setDefaultAction(window.action(name))
            button.setAccessibleName(window.action(name).iconText())
            row.addWidget(button)

    def show_counts(
        self, data_view: DataView, count: int, shown: dict[Part, int], part: Part | None
    ) -> None:
        """`count` rows are listed. `shown` has their rows or cases in each part."""
        offered: list[Part | None] = [None, *data_view.parts]
        everything = "whole sample" if data_view.project.sampled else "all rows"
        if offered != self._offered or self.parts.itemText(0) != everything.capitalize():
            self._offered = offered
            self.parts.clear()
            names = (everything if each is None else PART_NAMES[each] for each in offered)
            self.parts.addItems([name.capitalize() for name in names])
        self.parts.setCurrentIndex(offered.index(part))
        total = data_view.table.row_count
        text = counted(total, row_noun(data_view.project))
        text = text if count == total else f"{count:,} of {text}"
        if data_view.project.problem.counts is not None:
            text += f", {counted(sum(shown.values()), 'case')}"
        parts = [f"{size:,} {PART_NAMES[each]}" for each, size in shown.items() if size]
        detailed = f"{text}: {', '.join(parts)}" if len(parts) > 1 else text
        self._counts = text, detailed
        self.count.setToolTip(tooltip(detailed))
        self._fit_count()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_count()

    def _fit_count(self) -> None:
        text, detailed = self._counts
        fits = self.count.fontMetrics().horizontalAdvance(detailed) + 8 < self.count.width()
        self.count.setText(detailed if fits else text)


class Chip(QAbstractButton):
    """One thing that narrows the rows. A click removes it."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.caption = " ".join(text.split())[:600]
        self.setAccessibleName(f"Remove the filter {self.caption}")
        self.setToolTip(tooltip(f"{self.caption}\nClick to remove."))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        metrics = self.fontMetrics()
        return QSize(metrics.horizontalAdvance(self.caption) + 38, metrics.height() + 6)

    def minimumSizeHint(self) -> QSize:
        return QSize(40, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, middle = THEME.colours, Qt.AlignmentFlag.AlignVCenter
        with smooth_painter(self) as painter:
            painter.setPen(QColor(colours.accent if self.hasFocus() else colours.accent_soft))
            painter.setBrush(QColor(colours.accent_soft))
            painter.drawRoundedRect(self.rect().adjusted(1, 1, -1, -1), 10, 10)
            box = self.rect().adjusted(11, 0, -10, 0)
            painter.setPen(QColor(colours.text))
            elide = Qt.TextElideMode.ElideRight
            text = self.fontMetrics().elidedText(self.caption, elide, box.width() - 14)
            painter.drawText(box, middle, text)
            painter.drawText(box, middle | Qt.AlignmentFlag.AlignRight, "×")


class Chips(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.shown: list[Chip] = []
        self._row = hbox(on=self, margins=(2, 0, 2, 0), spacing=4)
        self._row.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self.hide()

    def show_chips(self, chips: Sequence[tuple[str, Callable[[], object]]]) -> None:
        for old in self.shown:
            old.hide()
            old.deleteLater()
        self.shown = [Chip(text) for text, _ in chips]
        for chip, (_, remove) in zip(self.shown, chips, strict=True):
            chip.clicked.connect(lambda _=False, remove=remove: remove())
            self._row.addWidget(chip)
        self.setVisible(bool(chips))
