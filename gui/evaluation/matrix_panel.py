"""The first result: the confusion matrix, predicted against actual, or survival curves."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from importlib import import_module
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QStackedWidget

from engine.charts import Chart
from engine.data.core.naming import shortened
from engine.evaluation.evaluation import Evaluation
from engine.evaluation.measures import MEASURES
from engine.evaluation.outcomes import Outcomes
from engine.evaluation.residuals import plotted
from engine.evaluation.survival_curves import VIEW_KEY, choices_for, chosen_by, measured_curves
from engine.evaluation.tabulating import count_text
from engine.progress import Progress
from engine.results import ResultColumn, ResultTable
from gui.evaluation.cell_rows import show_cell
from gui.evaluation.headline import Headline
from gui.evaluation.matrix_view import MOST_CLASSES_DRAWN, MatrixView
from gui.evaluation.result_panel import ResultPanel
from gui.evaluation.side import choice_box
from gui.theme import THEME
from gui.widgets.choices import SteadyBox, fill
from gui.widgets.figures import edit_figure
from gui.widgets.layout import hbox, vbox
from gui.widgets.tables import ResultView
from gui.widgets.text import label, tooltip

if TYPE_CHECKING:
    from gui.widgets.plots import Plot
    from gui.window.main_window import Window

_LIST = "List of errors"
_MODES = {"Counts": "", "Shares of each row": "row", "Shares of each column": "column", _LIST: ""}
_MOST_ERRORS_LISTED = 2000
_WIDTH_FOR_A_TABLE = 1100
_MOST_MEDIANS_NAMED, _LONGEST_NAME = 6, 12
_NEVER_CALLED = "One class is never predicted. Move the cut-off under ROC, or set costs under Grow."


def _medians_text(chart: Chart, groups: ResultTable) -> str:
    """Each curve's median after a dot of its colour, and its name if there is room."""
    medians = next(each for each in groups.columns if each.title == "Median")
    curves, parts = chart.table.rows if chart.table else (), []
    for at, curve in enumerate(curves):
        name = shortened(curve.name, _LONGEST_NAME) + ": "
        words = name * (1 < len(curves) <= _MOST_MEDIANS_NAMED) + medians.shown(at)
        dot = f"<span style='color: {THEME.colours.named(curve.colour)}'>●</span>"
        parts.append(f"{dot}&nbsp;{escape(words).replace(' ', '&nbsp;')}")
    return f"<b>Median survival</b><br>{'&nbsp; '.join(parts)}"


class MatrixPanel(ResultPanel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.matrix, self.headline = MatrixView(), Headline()
        self.errors = ResultView("Errors")
        self.errors.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.plot: Plot | None = None
        self._error_cells: list[tuple[int, int]] = []
        self.mode = choice_box("What the matrix shows", list(_MODES))
        self.by = SteadyBox("What the curves are by")
        self.by.setSizePolicy(self.mode.sizePolicy())
        self.by.hide()
        self.by.activated.connect(self._choose_curves)
        self.whole = QPushButton("Figure…")
        self.whole.setToolTip("The whole figure with its numbers at risk, to save or copy")
        self.whole.hide()
        self.whole.clicked.connect(self._show_whole)
        self.groups = ResultView("Survival by group")
        self.groups.hide()
        # In place of `groups`, where there is no room for that.
        self.medians = label(wrap=True)
        self.medians.setTextFormat(Qt.TextFormat.RichText)
        self.medians.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.medians.setFixedWidth(self.headline.width())
        self.medians.hide()
        self._views = QStackedWidget()
        self._views.addWidget(self.matrix)
        self._views.addWidget(self.errors)
        self.row.addWidget(self._views, 3)
        self.row.addWidget(self.groups, 2)
        self.row.addLayout(vbox(self.headline, (self.medians, 1), margins=0, spacing=0))
        self.side.controls.addWidget(self.mode)
        self.side.controls.addLayout(hbox((self.by, 1), self.whole, spacing=4))
        self.side.says_plain_dealing = True
        self.mode.currentIndexChanged.connect(self.redraw)
        self.matrix.cell_chosen.connect(self._show_rows)
        self.errors.row_activated.connect(lambda row: self._show_rows(*self._error_cells[row]))

    def prepare(self, made: Evaluation, positive: int, progress: Progress) -> Any:
        if (confusion := made.summary.confusion) is not None:
            return confusion.errors(_MOST_ERRORS_LISTED)
        # Here, so that the window does not stall while the plotting library loads.
        import_module("pyqtgraph")
        project = self.document.project
        if made.outcomes.events is None or project is None:
            return plotted(made.outcomes)
        return measured_curves(made, project.problem, chosen_by(made.model, self.document.view))

    def present(self, made: Evaluation, prepared: Any) -> None:
        self.headline.show_evaluation(made, self.lead)
        confusion, mode = made.summary.confusion, self.mode.currentText()
        drawable = confusion is not None and len(confusion.classes) <= MOST_CLASSES_DRAWN
        self.mode.setVisible(drawable)
        survival = made.outcomes.events is not None
        self.by.setVisible(survival)
        self.whole.setVisible(survival)
        wide = self.width() > _WIDTH_FOR_A_TABLE
        self.groups.setVisible(survival and wide)
        self.medians.setVisible(survival and not wide)
        if survival:
            self._show_curves(made, *prepared)
        elif confusion is None:
            self._show_fit(made, prepared)
        elif drawable and mode != _LIST:
            what = f" ({mode.lower()})" if _MODES[mode] else ""
            title = f"Confusion matrix{what}: {made.description}"
            self.matrix.show_matrix(confusion, title, _MODES[mode])
            self._views.setCurrentWidget(self.matrix)
            if len(confusion.classes) > 10:
                self.remark("Point at a cell for its classes, or choose the list of errors.")
            elif len(confusion.classes) == 2 and not confusion.called.all():
                self.remark(_NEVER_CALLED)
        else:
            self._error_cells = cells = prepared
            names, counts, support = confusion.classes, confusion.counts, confusion.support
            shares = [counts[cell] / support[cell[0]] for cell in cells]
            self.errors.show_columns(
                [
                    ResultColumn("Actual", [names[row] for row, _ in cells]),
                    ResultColumn("Predicted", [names[column] for _, column in cells]),
                    ResultColumn(
                        f"{confusion.noun}s".capitalize(),
                        [counts[cell] for cell in cells],
                        count_text,
                    ),
                    ResultColumn("Share", shares, MEASURES["recall"].text, "Of the actual class"),
                ]
            )
            for at in (0, 1):
                fitting = max((self._views.width() - 130) // 2, 60)
                self.errors.setColumnWidth(at, min(self.errors.columnWidth(at), fitting))
            self._views.setCurrentWidget(self.errors)
            self.remark(
                "The commonest errors. Double-click one for its rows." if cells else "No errors."
            )

    def exportable(self) -> Sequence[Any]:
        return [self._views.currentWidget(), *[self.groups] * self.by.isVisible()]

    def _show_fit(self, made: Evaluation, points: Outcomes) -> None:
        from gui.evaluation.number_plots import fit_chart, sample_notes

        self._show_chart("Predicted against actual", fit_chart(made, points))
        self.remark(*sample_notes(made, points))

    def _choose_curves(self) -> None:
        self.document.view[VIEW_KEY] = self.by.currentText()
        self.redraw()

    def _show_curves(self, made: Evaluation, chart: Chart, groups: ResultTable) -> None:
        fill(self.by, choices_for(made.model), chosen_by(made.model, self.document.view))
        self._show_chart("Kaplan–Meier curves", chart)
        self.groups.show_table(groups)
        self.medians.setText(_medians_text(chart, groups))
        self.medians.setToolTip(tooltip(chart.caption))
        self.remark(*filter(None, [chart.note]))

    def _show_whole(self) -> None:
        if self.made and self.plot and (figure := self.plot.figure()):
            edit_figure(self, self.plot.name, figure)

    def _show_chart(self, name: str, chart: Chart) -> None:
        from gui.widgets.plots import Plot

        if self.plot is None:
            self.plot = Plot(name)
            self._views.addWidget(self.plot)
        self.plot.name, self.plot.shows_note = name, chart.table is None
        self.plot.setAccessibleName(name)
        self.plot.show_chart(chart)
        self._views.setCurrentWidget(self.plot)

    def _show_rows(self, actual: int, predicted: int) -> None:
        confusion = self.made.summary.confusion if self.made else None
        if self.made and confusion and confusion.counts[actual, predicted]:
            show_cell(self.main, self.made, actual, predicted)
