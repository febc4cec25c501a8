"""One column's kind, role, order, missing codes and summary."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QGridLayout,
    QLabel,
    QLineEdit,
    QListWidget,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from engine.data.core.formatting import counted
from engine.data.core.naming import listed, shortened
from engine.data.core.roles import Role
from engine.data.core.summaries import Summary
from engine.data.core.table import ColumnSpec, Kind
from engine.data.formulas.wording import formula_text
from engine.project.project import Project
from gui.data import steps
from gui.data.column_list import LEAK_WARNING
from gui.data.distribution import Distribution
from gui.widgets.choices import SteadyBox
from gui.widgets.layout import Stretch, hbox, vbox
from gui.widgets.text import ElidedLabel, label
from gui.window.main_window import Window

_MOST_ORDERED_LEVELS = 1000
_ORDER_LINES = 8
_FIGURES = 6


def _choice(name: str, tips: dict[Kind, str] | dict[Role, str]) -> SteadyBox:
    box = SteadyBox(name)
    for at, (each, tip) in enumerate(tips.items()):
        box.addItem(each.value.capitalize(), each.value)
        box.setItemData(at, tip, Qt.ItemDataRole.ToolTipRole)
    return box


def _yielding(made: QLabel) -> QLabel:
    """A label that never widens the panel."""
    made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return made


class ColumnEditor(QWidget):
    def __init__(self, window: Window) -> None:
        super().__init__()
        document = self._document = window.document
        self._names: list[str] = []
        self.title = ElidedLabel(tone="heading")
        self.description = _yielding(label(tone="muted", wrap=True))
        self.kind, self.role = _choice("Kind", steps.KIND_TIPS), _choice("Role", steps.ROLE_TIPS)
        self.kind.activated.connect(self._set_kind)
        self.role.activated.connect(lambda: self._set_role(Role(self.role.currentData())))
        self.warning = label(LEAK_WARNING, "warning", wrap=True)
        self.ignore = QPushButton("Ignore this column")
        self.ignore.clicked.connect(lambda: self._set_role(Role.IGNORED))
        self.far_off, self._far_codes = QPushButton(), list[str]()
        self.far_off.setToolTip("It repeats, far from the other values, like a code for no value")
        self.far_off.clicked.connect(
            lambda: steps.declare_missing(document, self._names[0], self._far_codes)
        )
        self.details = QWidget()
        choices = hbox((self.kind, 1), (self.role, 1))
        vbox(
            self.title,
            self.description,
            choices,
            self.warning,
            self.ignore,
            self.far_off,
            self.details,
            Stretch(),
            on=self,
            margins=(7, 4, 7, 6),
        )
        details = QVBoxLayout(self.details)
        details.setContentsMargins(0, 2, 0, 0)
        self._add_order(details)
        self._add_summary(details)
        self._add_codes(details)

    def show_columns(self, project: Project, names: list[str]) -> None:
        """Several columns can be given a role together."""
        if names != self._names:
            self.codes.clear()
            self.order.clear()
        self._names, single = names, len(names) == 1
        self.setVisible(bool(names))
        if not names:
            return
        spec, roles = project.table[names[0]].spec, set(map(project.problem.roles.of, names))
        self.title.setText(names[0] if single else counted(len(names), "column"))
        about = (
            f"= {formula_text(spec.formula, project.table.specs)}" if spec.formula else spec.label
        )
        self.description.setText(shortened(about, 160))
        self.description.setVisible(single and bool(about))
        self.kind.setEnabled(single)
        self.kind.setCurrentIndex(self.kind.findData(spec.kind.value) if single else -1)
        self.role.setCurrentIndex(self.role.findData(min(roles).value) if len(roles) == 1 else -1)
        self.details.setVisible(single)
        self.codes.setVisible(spec.formula is None)
        self._show_order(spec)
        self.declared.setText(f"Counted as missing: {listed(spec.text.missing, 8)}"[:300])
        self.declared.setVisible(bool(spec.text.missing))

    def show_far_off(self, codes: list[str]) -> None:
        self._far_codes = codes
        self.far_off.setText(f"Count {listed(codes, 2)} as missing")
        self.far_off.setVisible(bool(codes))

    def show_summary(self, summary: Summary | None, perfect: bool) -> None:
        self.warning.setVisible(perfect)
        self.ignore.setVisible(perfect)
        self.chart.show_summary(summary)
        self.shares.setVisible(summary is not None and bool(summary.classes))
        figures = [*summary.figures, ("Missing", f"{summary.missing:,}")] if summary else []
        paired = len(figures) == _FIGURES and max(len(value) for _, value in figures) < 9
        for at, (name, value) in enumerate(self.figures):
            for each in (name, value):
                self._figure_grid.removeWidget(each)
                each.setVisible(at < len(figures))
            if at < len(figures):
                name.setText(figures[at][0])
                value.setText(figures[at][1][:60])
                line, side = divmod(at, 2) if paired else (at, 0)
                self._figure_grid.addWidget(name, line, 2 * side)
                self._figure_grid.addWidget(value, line, 2 * side + 1, 1, 1 if paired else 3)

    def _add_order(self, column: QVBoxLayout) -> None:
        self.order_title = label("Order, lowest first. Drag to change it.", "muted", wrap=True)
        self.order = QListWidget()
        self.order.setAlternatingRowColors(True)
        self.order.setAccessibleName("Order of the levels")
        self.order.setToolTip("Drag a level, or move it with Alt+Up and Alt+Down")
        self.order.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.order.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.order.setStyleSheet("QListView { border: 1px solid palette(mid); border-radius: 5px }")
        self.order.model().rowsMoved.connect(self._set_order)
        for keys, step in (("Alt+Up", -1), ("Alt+Down", 1)):
            shortcut = QShortcut(QKeySequence(keys), self.order)
            shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
            shortcut.activated.connect(lambda step=step: self._move_level(step))
        column.addWidget(self.order_title)
        column.addWidget(self.order)

    def _add_summary(self, column: QVBoxLayout) -> None:
        self.chart = Distribution()
        self.shares = QCheckBox("Show each class's share")
        self.shares.toggled.connect(self.chart.show_shares)
        self.figures = [(label(tone="muted"), _yielding(label())) for _ in range(_FIGURES)]
        self._figure_grid = QGridLayout()
        self._figure_grid.setVerticalSpacing(1)
        for side in (1, 3):
            self._figure_grid.setColumnStretch(side, 1)
        for pair in self.figures:
            for each in pair:
                each.setParent(self.details)
        column.addWidget(self.chart)
        column.addWidget(self.shares)
        column.addLayout(self._figure_grid)

    def _add_codes(self, column: QVBoxLayout) -> None:
        self.codes = QLineEdit(placeholderText="Add a missing code, like -200")
        self.codes.setAccessibleName("Add missing codes")
        self.codes.setToolTip("Type codes that stand for no value, with ; between them, then Enter")
        self.codes.returnPressed.connect(self._declare_missing)
        self.declared = _yielding(label(tone="muted", wrap=True))
        column.addWidget(self.codes)
        column.addWidget(self.declared)

    def _levels(self) -> tuple[str, ...]:
        return tuple(self.order.item(at).text() for at in range(self.order.count()))

    def _show_order(self, spec: ColumnSpec) -> None:
        shown = spec.kind is Kind.ORDINAL and 1 < len(spec.levels) <= _MOST_ORDERED_LEVELS
        self.order_title.setVisible(shown)
        self.order.setVisible(shown)
        # While a new order is being applied, the list is ahead of the project.
        ahead = self._document.busy and self.order.count() > 0
        if shown and spec.levels != self._levels() and not ahead:
            self.order.clear()
            self.order.addItems(list(spec.levels))
            lines = min(len(spec.levels), _ORDER_LINES)
            self.order.setFixedHeight(lines * self.order.sizeHintForRow(0) + 4)

    def _move_level(self, step: int) -> None:
        at = self.order.currentRow()
        if at >= 0 and 0 <= at + step < self.order.count():
            self.order.insertItem(at + step, self.order.takeItem(at))
            self.order.setCurrentRow(at + step)
            self._set_order()

    def _set_order(self) -> None:
        steps.set_order(self._document, self._names[0], self._levels())

    def _set_kind(self) -> None:
        steps.set_kind(self._document, self._names[0], Kind(self.kind.currentData()))

    def _set_role(self, role: Role) -> None:
        steps.choose_role(self, self._document, self._names, role)

    def _declare_missing(self) -> None:
        if codes := [code.strip() for code in self.codes.text().split(";") if code.strip()]:
            steps.declare_missing(self._document, self._names[0], codes)
            self.codes.clear()
