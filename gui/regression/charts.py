"""The tabs of results that hold plots."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QGridLayout,
    QHBoxLayout,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from engine.charts import Chart
from engine.models.regressions.settings import Method, RegressionSettings
from engine.progress import Progress
from engine.regression_analysis import tables
from engine.regression_analysis.results import Finding, Severity
from gui.jobs import Jobs
from gui.regression.options import combo
from gui.regression.pages import Page
from gui.theme import THEME, icon
from gui.widgets.choices import fill
from gui.widgets.layout import Scroller, vbox
from gui.widgets.plots import Plot
from gui.widgets.tables import ResultView
from gui.widgets.text import hint, label, menu_text

if TYPE_CHECKING:
    from engine.regression_analysis.results import Analysis

_ICONS = {
    Severity.PROBLEM: "mdi6.alert-circle",
    Severity.CAUTION: "mdi6.alert-outline",
    Severity.FINE: "mdi6.check",
}
_MOST_LISTED_ROWS = 12


class ChartView(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.plot, self.caption = Plot(name), label(tone="muted", wrap=True)
        vbox((self.plot, 1), self.caption, on=self, margins=0, spacing=0)

    def show_chart(self, chart: Chart) -> None:
        self.plot.show_chart(chart)
        self.caption.setText(chart.caption)


class PlotPage(Page):
    """Points with fitted lines or, for a Cox model, Kaplan–Meier curves."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs, self._picked = jobs, dict[str, Any]()
        self._analysis: Analysis | None = None
        self.across = combo("The predictor along the bottom", self._picker("across"))
        self.by = combo("The predictor whose levels each get a line", self._picker("by"))
        self.outcome = combo("The class whose share is drawn", self._picker("outcome"))
        self.view, self.empty = ChartView("Regression plot"), hint("Tick a predictor to plot.")
        self._labels = {}
        row = QHBoxLayout()
        for title, box in (
            ("Across", self.across),
            ("A line for each", self.by),
            ("Class", self.outcome),
        ):
            box.setMaximumWidth(190)
            self._labels[box] = label(title, "muted")
            row.addWidget(self._labels[box])
            row.addWidget(box, 10)
            row.addSpacing(6)
        row.addStretch(1)
        self.column.addLayout(row)
        self.column.addWidget(self.view, 1)
        self.column.addWidget(self.empty, 1)

    def _picker(self, key: str) -> Callable[[Any], None]:
        def pick(value: Any) -> None:
            self._picked[key] = value
            if self._analysis is not None:
                self.show_analysis(self._analysis)

        return pick

    def _choose(self, key: str, box: Any, items: list[tuple[str, Any]], usual: Any) -> Any:
        """Fill a box and return its value: the user's pick while that is on offer."""
        value = self._picked.get(key, usual)
        value = value if value in [each for _, each in items] else usual
        fill(box, items, value)
        for widget in (box, self._labels[box]):
            widget.setVisible(len(items) > 1)
        return value

    def show_analysis(self, analysis: Analysis) -> None:
        self._analysis, problem = analysis, analysis.problem
        specs, survival = problem.table.specs, analysis.settings.method is Method.COX
        used = [effect[0] for effect in analysis.effects if len(effect) == 1]
        ordered = [] if survival else sorted(used, key=lambda at: bool(specs[at].levels))
        across = self._choose(
            "across",
            self.across,
            [(specs[at].name, at) for at in ordered],
            next(iter(ordered), None),
        )
        groups = [at for at in used if at != across and (survival or specs[at].levels)]
        if survival:
            taken = {*used, problem.schema.target, problem.schema.event}
            groups += [at for at in range(len(specs)) if at not in taken]
        offered = [("All rows together", None), *((specs[at].name, at) for at in groups)]
        by = self._choose(
            "by",
            self.by,
            offered,
            next((at for at in groups if at in used and specs[at].levels), None),
        )
        classes = [(name, problem.classes.index(name)) for name in analysis.classes]
        usual = classes[-1][1] if classes else 0
        outcome = self._choose("outcome", self.outcome, classes if len(classes) > 2 else [], usual)
        drawable = bool(len(analysis.rows)) and (survival or across is not None)
        self.view.setVisible(drawable)
        self.empty.setVisible(not drawable)

        def work(_progress: Progress) -> Chart:
            from engine.regression_analysis.curves import fitted_lines, survival_curves

            if survival:
                return survival_curves(analysis, by)
            return fitted_lines(analysis, across, by, outcome)

        if drawable:
            self._jobs.start(self, work, self.view.show_chart, label="Drawing the curves")


class ChecksPage(Page):
    def __init__(self, apply: Callable[[RegressionSettings], object]) -> None:
        super().__init__()
        self._apply = apply
        self.remedies: list[QPushButton] = []
        self._scroll = Scroller()
        self.views = [ChartView("Residual plot"), ChartView("Diagnostic plot")]
        plots = QVBoxLayout()
        for view in self.views:
            plots.addWidget(view, 1)
        row = QHBoxLayout()
        row.addWidget(self._scroll, 4)
        row.addLayout(plots, 5)
        self.column.addLayout(row)

    def show_analysis(self, analysis: Analysis) -> None:
        body = QWidget()
        column = vbox(on=body, margins=(2, 4, 8, 0), spacing=10)
        self.remedies = []
        for finding in analysis.findings:
            column.addLayout(self._finding(finding))
        if not analysis.findings:
            column.addWidget(label("Nothing stands out.", "muted"))
        if checks := tables.predictor_check_table(analysis):
            table = ResultView(checks.title)
            table.show_table(checks)
            rows = min(len(checks), _MOST_LISTED_ROWS) + 1
            table.setFixedHeight(rows * table.verticalHeader().defaultSectionSize() + 14)
            column.addWidget(table)
        column.addStretch()
        if (old := self._scroll.takeWidget()) is not None:
            old.deleteLater()
        self._scroll.setWidget(body)
        for at, view in enumerate(self.views):
            view.setVisible(at < len(analysis.charts))
            if at < len(analysis.charts):
                view.show_chart(analysis.charts[at])

    def _finding(self, finding: Finding) -> QGridLayout:
        fine, mark, grid = finding.severity is Severity.FINE, label(), QGridLayout()
        colour = THEME.colours.accent if fine else THEME.colours.warning
        mark.setPixmap(icon(_ICONS[finding.severity], colour).pixmap(16))
        mark.setAccessibleName(finding.severity.value)
        grid.setVerticalSpacing(2)
        grid.setHorizontalSpacing(6)
        grid.setColumnStretch(1, 1)
        grid.addWidget(mark, 0, 0)
        grid.addWidget(label(finding.title, "heading"), 0, 1)
        grid.addWidget(label(finding.text, "muted" if fine else "", wrap=True), 1, 1)
        if (remedy := finding.remedy) is not None:
            button = QPushButton(menu_text(remedy.label))
            button.clicked.connect(lambda: self._apply(remedy.settings))
            grid.addWidget(button, 2, 1, Qt.AlignmentFlag.AlignLeft)
            self.remedies.append(button)
        return grid
