"""Precision-recall, gains, lift and calibration; for a number, the residuals."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QMenu

from engine.charts import Chart
from engine.evaluation.charts import CHARTS
from engine.evaluation.curves import Ranking
from engine.evaluation.evaluation import Evaluation
from engine.evaluation.residuals import plotted, residual_histogram
from engine.evaluation.survival_charts import calibration
from engine.progress import Progress
from engine.results import ResultTable
from gui.evaluation.number_plots import histogram_chart, residual_chart, sample_notes
from gui.evaluation.result_panel import ResultPanel
from gui.evaluation.side import choice_box
from gui.evaluation.survival_time import choose_time, time_box
from gui.widgets.plots import Plot
from gui.widgets.tables import ResultView
from gui.window.main_window import Window


class CurvesPanel(ResultPanel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.plot, self.histogram = Plot("Curve"), Plot("Spread of the residuals")
        self.table = ResultView("Points of the curve")
        self.kind = choice_box("Curve", list(CHARTS))
        self.table.setFixedWidth(224)
        self.row.setSpacing(4)
        self.row.addWidget(self.plot, 3)
        self.row.addWidget(self.histogram, 2)
        self.row.addWidget(self.table)
        self.side.controls.addWidget(self.kind)
        self.time = time_box()
        self.time.setPrefix("At time ")
        self.time.valueChanged.connect(lambda time: choose_time(self.document, time))
        self.side.controls.addWidget(self.time)
        self._charts: dict[str, tuple[Chart, ResultTable]] = {}
        self.kind.currentIndexChanged.connect(self._draw)

    def obstacle(self) -> tuple[str, str] | None:
        project = self.document.project
        if project is None or project.model is None:
            return None
        self.kind.setVisible(project.problem.has_classes)
        self.time.setVisible(project.model.event is not None)
        if project.model.event is not None:
            with QSignalBlocker(self.time):
                self.time.setValue(project.model.survival_time)
        return None

    def prepare(self, made: Evaluation, positive: int, progress: Progress) -> Any:
        if made.outcomes.survival is not None:
            return calibration(made.outcomes)
        if not made.outcomes.classes:
            return plotted(made.outcomes), residual_histogram(made.outcomes)
        ranking = Ranking.of(made.outcomes, positive)
        name = made.outcomes.classes[positive]
        return {kind: of(ranking, name) for kind, of in CHARTS.items() if ranking.hits[-1]}

    def present(self, made: Evaluation, prepared: Any) -> None:
        classes, survival = made.outcomes.classes, made.outcomes.survival is not None
        self.table.setVisible(bool(classes) or survival)
        self.histogram.setVisible(not classes and not survival)
        self._charts = prepared if classes else {}
        if survival:
            self._show_chart("Calibration", f"{prepared[0].title}: {made.description}", *prepared)
        elif not classes:
            self.plot.name = "Residuals"
            self.plot.show_chart(residual_chart(made, prepared[0]))
            self.histogram.show_chart(histogram_chart(made, prepared[1]))
            self.remark(*sample_notes(made, prepared[0]))
        elif prepared:
            self._draw()
        else:
            self.say(f"The curves are undefined: none of these rows is {classes[self.positive]}.")

    def exportable(self) -> Sequence[Any]:
        return [self.plot, self if self.table.isHidden() else self.table]

    def add_exports(self, menu: QMenu) -> None:
        self.histogram.add_exports(menu.addMenu("The histogram"))

    def _draw(self) -> None:
        if self.made is None or not self._charts:
            return
        kind, name = self.kind.currentText(), self.made.outcomes.classes[self.positive]
        self._show_chart(kind, f"{kind} of {name}: {self.made.description}", *self._charts[kind])

    def _show_chart(self, name: str, title: str, chart: Chart, table: ResultTable) -> None:
        self.plot.name = self.table.name = name
        self.plot.show_chart(chart._replace(title=title))
        self.table.show_table(table)
        self.remark(chart.caption)
