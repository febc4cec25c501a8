"""The titled parts of the Forest tab."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QComboBox,
    QPushButton,
    QWidget,
)

from engine.charts import Axis, Chart, line, points
from engine.data.core.formatting import counted, rounded_number
from engine.data.core.naming import shortened
from engine.intervals import Z_95
from engine.models.forests.forest import Forest
from engine.models.forests.permutation import MOST_COLUMNS, Loss, Permutation
from engine.project.forest_members import member_text
from engine.results import ResultColumn
from gui.forests.bar_table import Bars, BarTable
from gui.widgets.fields import WholeBox
from gui.widgets.layout import hbox, vbox
from gui.widgets.plots import Plot
from gui.widgets.text import label, tooltip

_MOST_POINTS = 400


class Section(QWidget):
    """A heading with room for tools, a line of explanation, and then `column`."""

    def __init__(self, title: str) -> None:
        super().__init__()
        self.note = label(tone="muted", wrap=True)
        self.tools = hbox((label(title, "heading"), 1))
        self.column = vbox(self.tools, self.note, on=self, margins=0, spacing=4)


class ErrorSection(Section):
    def __init__(self) -> None:
        super().__init__("Out-of-bag error")
        self.plot, self.figure = Plot("Out-of-bag error"), label(tone="figure")
        self.tools.addWidget(self.figure)
        self.column.addWidget(self.plot, 1)
        self.errors: Sequence[float] = ()

    def show_errors(self, errors: Sequence[float], has_classes: bool, note: str) -> None:
        self.errors, last = errors, errors[-1]
        figure = f"{last:.1%}" if has_classes else rounded_number(last)
        self.figure.setText("" if math.isnan(last) else figure)
        self.note.setText(note)
        shown = np.unique(np.linspace(0, len(errors) - 1, _MOST_POINTS).astype(np.int64))
        values = np.array(errors)[shown]
        low, high = (float(np.nan_to_num(each.reduce(values))) for each in (np.fmin, np.fmax))
        margin = (high - low) / 10 or high / 10 or 0.01
        limits = max(low - margin, 0), high + margin
        up = Axis("Error rate" if has_classes else "RMSE", limits, percent=has_classes)
        series = [line(shown + 1, values), points([len(errors)], [last], size=7)]
        self.plot.show_chart(Chart("", Axis("Trees", (0, max(len(errors), 10))), up, series))


class ImportanceSection(Section):
    def __init__(self) -> None:
        super().__init__("Importance")
        self.table = BarTable("Forest importance", stretched=(1, 2))
        self.loss = QComboBox()
        self.loss.setAccessibleName("Measure of permutation importance")
        self.loss.setToolTip(tooltip("The Brier score also notices columns that help a rare class"))
        self.loss.addItems([Loss.ERROR, Loss.BRIER])
        self.loss.currentIndexChanged.connect(lambda _: self._fill())
        self.tools.addWidget(self.loss)
        self.column.addWidget(self.table, 1)
        self._forest: Forest | None = None
        self._permutation: Permutation | None = None

    def show_importance(self, forest: Forest | None, permutation: Permutation | None) -> None:
        """The forest's impurity importance must have been computed already."""
        self._forest, self._permutation = forest, permutation
        self.loss.setVisible(forest is not None and forest.schema.has_classes)
        self._fill()

    def _fill(self) -> None:
        forest, permutation = self._forest, self._permutation
        if forest is None:
            self.table.show_bars([], {})
            return
        loss = Loss(self.loss.currentText()) if forest.schema.has_classes else Loss.RMSE
        shares, rises = forest.importance(), permutation.rises[loss] if permutation else {}
        order = [*shares, *(at for at in forest.schema.inputs if at not in shares)]
        impurity = [shares.get(at, 0.0) for at in order]
        values = [rises[at].value if at in rises else None for at in order]
        margins = [Z_95 * rises[at].standard_error if at in rises else 0.0 for at in order]
        form = {Loss.ERROR: "+z.1%", Loss.BRIER: "+z.4f", Loss.RMSE: ""}[loss]
        self.table.show_bars(
            [
                ResultColumn("Column", [forest.schema.specs[at].name for at in order]),
                ResultColumn(
                    "Impurity",
                    impurity,
                    ".1%",
                    "Its share of the fall in impurity, on training rows. This flatters columns"
                    " with many values.",
                ),
                ResultColumn(
                    "Permutation",
                    values,
                    form,
                    f"{loss} rises by this much when the column is shuffled. The line is a 95%"
                    " interval, and a grey bar could be chance.",
                ),
            ],
            {1: Bars(impurity), 2: Bars(values, margins)},
        )
        self.table.setColumnWidth(0, min(self.table.columnWidth(0), 170))
        if permutation is not None:
            kind = ("out-of-bag " if permutation.out_of_bag else "held-out ") + permutation.noun
            limit = f" Only the first {MOST_COLUMNS} are shuffled." * (len(shares) > MOST_COLUMNS)
            self.note.setText(
                f"Permutation: how much worse {counted(permutation.rows, kind)} fare"
                f" with the column shuffled.{limit}"
            )


class MemberSection(Section):
    """Its signals carry a member's index."""

    show_wanted = Signal(int)
    copy_wanted = Signal(int)

    def __init__(self) -> None:
        super().__init__("One of its trees")
        self.number = WholeBox(1, prefix="Tree ")
        self.number.setAccessibleName("Tree number")
        self.number.valueChanged.connect(lambda _: self._describe())
        self.show_button = QPushButton("Show on the canvas")
        self.show_button.setToolTip(tooltip("As it votes, with counts of the rows that it drew"))
        self.show_button.clicked.connect(lambda: self.show_wanted.emit(self.number.value() - 1))
        self.copy_button = QPushButton("Copy to edit")
        self.copy_button.setToolTip(tooltip("As a tree of its own, recounted on all training rows"))
        self.copy_button.clicked.connect(lambda: self.copy_wanted.emit(self.number.value() - 1))
        for widget in (self.number, self.show_button, self.copy_button):
            self.tools.addWidget(widget)
        self._forest: Forest | None = None

    def show_forest(self, forest: Forest | None) -> None:
        self._forest = forest
        self.setEnabled(forest is not None)
        if forest is not None:
            self.number.setMaximum(len(forest.members))
        self._describe()

    def _describe(self) -> None:
        text = member_text(self._forest, self.number.value() - 1) if self._forest else ""
        self.note.setText(shortened(text, 160))
