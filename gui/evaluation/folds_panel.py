"""A row for each fold, and training against test scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.charts import Axis, Chart, guide, points, whiskers
from engine.evaluation.choice import On
from engine.evaluation.evaluation import Evaluation
from engine.evaluation.measures import MEASURES
from engine.evaluation.tabulating import fold_keys, fold_table
from engine.evaluation.validation import mean_and_std
from gui.evaluation.result_panel import ResultPanel
from gui.evaluation.side import choice_box
from gui.widgets.buttons import action_button
from gui.widgets.choices import fill
from gui.widgets.layout import hbox, vbox
from gui.widgets.plots import Plot
from gui.widgets.tables import ResultView
from gui.widgets.text import label
from gui.window.main_window import Window


class FoldsPanel(ResultPanel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.plot, self.table = Plot("Training and test scores"), ResultView("Folds")
        self.measure = choice_box("Figure plotted")
        self.mean, self.beside = label(tone="heading"), label(tone="muted")
        settings = action_button("Settings…", window.action("fold_settings"))
        heading = hbox(self.mean, (self.beside, 1), margins=(6, 0, 0, 0), spacing=8)
        self.beside.setMinimumWidth(1)
        column = vbox(heading, (self.table, 1), spacing=0)
        self.row.setSpacing(2)
        self.row.addWidget(self.plot, 4)
        self.row.addLayout(column, 5)
        self.plot.setMinimumWidth(220)
        controls = hbox((self.measure, 1), settings)
        self.side.controls.addLayout(controls)
        self.measure.activated.connect(self.redraw)

    def obstacle(self) -> tuple[str, str] | None:
        project = self.document.project
        wanted = project is not None and self.evaluator.choice.on_for(project) is On.FOLDS
        self.measure.setVisible(wanted and self.measure.count() > 0)
        about = (
            "Cross-validation repeats the whole procedure on folds of the rows, and measures each"
            " model on the rows that it did not see."
        )
        return None if wanted else (about, "cross_validate")

    def present(self, made: Evaluation, prepared: Any) -> None:
        validation = made.validation
        assert validation is not None
        keys, chosen = self.lead.ordered(fold_keys(made.summary)), self.measure.currentData()
        key = chosen if chosen in keys else keys[0]
        fill(self.measure, [(MEASURES[each].title, each) for each in keys], key)
        self.measure.show()
        self.table.show_table(fold_table(validation, self.lead, key))

        measure, test = MEASURES[key], validation.per_fold(key, self.positive)
        training = validation.per_fold(key, self.positive, training=True)
        (mean, std), learned = mean_and_std(test), mean_and_std(training)[0]
        wide = f" ± {measure.text(std)}" if std == std else ""
        self.mean.setText(f"{measure.title} {measure.text(mean)}{wide}")
        self.mean.setToolTip("The mean and the standard deviation over the folds")
        self.beside.setText(f"training {measure.text(learned)}")

        folds, size = np.arange(1.0, len(test) + 1), 7 if len(test) <= 30 else 4
        series = [whiskers(folds, training, test, "faint", size=1)] * (len(test) <= 100)
        series += [
            guide(y=mean, colour="accent"),
            points(folds, training, "faint", name="Training", size=size),
            points(folds, test, name="Test", size=size),
        ]
        names = {fold: f"{fold:.0f}" for fold in folds} if len(test) <= 12 else None
        across = Axis("Fold", (0.6, len(test) + 0.4), names=names)
        up = Axis(measure.title, percent="%" in measure.form)
        title = f"{measure.title} on training and test rows: {made.description}"
        self.plot.show_chart(Chart(title, across, up, series))

    def exportable(self) -> Sequence[Any]:
        return [self.plot, self.table]
