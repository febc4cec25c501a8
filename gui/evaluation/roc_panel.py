"""The ROC curve, with the matrix that a cut-off would give."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from PySide6.QtWidgets import QLineEdit, QPushButton, QWidget

from engine.data.core.formatting import exact_number
from engine.errors import UserError
from engine.evaluation.charts import ClassCurve, roc_chart
from engine.evaluation.choice import On
from engine.evaluation.curves import Curve, Ranking
from engine.evaluation.evaluation import Evaluation
from engine.evaluation.measures import MEASURES
from engine.evaluation.metrics import Confusion
from engine.evaluation.validation import mean_and_std
from engine.progress import Progress
from gui.evaluation.commands import adopt_cutoff
from gui.evaluation.matrix_view import MatrixView
from gui.evaluation.result_panel import ResultPanel
from gui.evaluation.roc_plot import RocPlot
from gui.evaluation.side import choice_box
from gui.widgets.fields import typed_number
from gui.widgets.layout import Stretch, hbox, vbox
from gui.widgets.text import label, tooltip

if TYPE_CHECKING:
    from gui.window.main_window import Window

_MOST_CURVES = 50


class _Prepared(NamedTuple):
    ranking: Ranking
    curves: list[ClassCurve]
    folds: list[Curve]


class RocPanel(ResultPanel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.plot, self.matrix = RocPlot(), MatrixView(clickable=False)
        self.area, self.interval = label(tone="heading"), label(tone="muted")
        self.rates = label(tone="muted")
        self.cutoff = QLineEdit(placeholderText="Cut-off")
        self.cutoff.setAccessibleName("Cut-off")
        self.cutoff.setToolTip("The least probability at which the positive class is predicted")
        self.adopt, self.reset = QPushButton("Adopt"), QPushButton("Reset")
        self.balance = QPushButton("Balance")
        self.adopt.setProperty("primary", True)
        self.adopt.setToolTip("Make it the model's cut-off, for cards, scoring and exports")
        self.balance.setToolTip("Try the cut-off at which recall and specificity add up to most")
        self.reset.setToolTip("Drop the cut-off being tried, or else remove the model's")
        self.classes = choice_box("Curves drawn", ["The positive class", "Every class"])
        # The cut-off being tried.
        self.trial: float | None = None
        self._every_class = False
        self._lay_out()
        self.plot.point_picked.connect(self._try_point)
        self.cutoff.editingFinished.connect(self._try_typed)
        self.balance.clicked.connect(self._try_balance)
        self.adopt.clicked.connect(self._adopt)
        self.reset.clicked.connect(self._reset)
        self.classes.currentIndexChanged.connect(self._choose_curves)

    def obstacle(self) -> tuple[str, str] | None:
        project = self.document.project
        numeric = project is not None and not project.problem.has_classes
        return ("An ROC curve needs a target with classes.", "") if numeric else None

    def prepare(self, made: Evaluation, positive: int, progress: Progress) -> _Prepared:
        ranking, names = Ranking.of(made.outcomes, positive), made.outcomes.classes
        curves, folds = [(names[positive], positive, ranking.roc(), ranking.auc)], []
        if self._every_class and len(names) > 2:
            defined = np.flatnonzero(~np.isnan(made.summary.by_class["auc"]))
            for position in defined[defined != positive][:_MOST_CURVES].tolist():
                progress.check()
                other = Ranking.of(made.outcomes, position)
                curves.append((names[position], position, other.roc(), other.auc))
        elif made.validation is not None and len(made.validation.results) <= _MOST_CURVES:
            for fold in range(len(made.validation.results)):
                progress.check()
                own = Ranking.of(made.validation.fold_outcomes(fold), positive)
                folds += [own.roc()] if own.defined else []
        return _Prepared(ranking, curves, folds)

    def present(self, made: Evaluation, prepared: _Prepared) -> None:
        ranking, measure = prepared.ranking, MEASURES["auc"]
        name = made.outcomes.classes[self.positive]
        self.classes.setVisible(len(made.outcomes.classes) > 2)
        if not ranking.defined:
            lacking = f"none of them is {name}" if not ranking.hits[-1] else f"all are {name}"
            self.say(f"The ROC curve is undefined on these rows: {lacking}.")
            return
        area = f"AUC {measure.text(ranking.auc)}"
        self.area.setText(area if made.validation is None else f"Pooled {area}")
        self.area.setToolTip(tooltip(measure.tip))
        self.interval.setText(measure.span(made.summary.interval("auc", self.positive)))
        self.interval.setToolTip("95% interval (DeLong)")
        title = f"ROC curve of {name} against the rest, {area}: {made.description}"
        self.plot.ranking = ranking
        self.plot.show_chart(roc_chart(title, prepared.curves, prepared.folds))
        self._try(None)

    def exportable(self) -> Sequence[Any]:
        return [self.plot]

    def _lay_out(self) -> None:
        beside = QWidget()
        heading = hbox(self.area, (self.interval, 1), spacing=8)
        self.cutoff.setMinimumWidth(56)
        controls = hbox((self.cutoff, 1), spacing=4)
        for button in (self.balance, self.adopt, self.reset):
            button.setStyleSheet("QPushButton { padding: 4px 7px }")
            controls.addWidget(button)
        self.matrix.setMaximumHeight(190)
        vbox(
            heading,
            (self.matrix, 100),
            self.rates,
            controls,
            Stretch(1),
            on=beside,
            margins=0,
            spacing=3,
        )
        beside.setFixedWidth(256)
        self.row.setSpacing(4)
        self.row.addWidget(self.plot, 1)
        self.row.addWidget(beside)
        self.side.controls.addWidget(self.classes)

    def _choose_curves(self, at: int) -> None:
        self._every_class = bool(at)
        self.redraw()

    def _try_point(self, point: int) -> None:
        if self.plot.ranking is not None:
            self._try(self.plot.ranking.cutoff_at(point))

    def _try_balance(self) -> None:
        if self.plot.ranking is not None:
            self._try_point(self.plot.ranking.balanced_point)

    def _try_typed(self) -> None:
        if not self.cutoff.isModified():
            return
        typed = self.cutoff.text().strip()
        try:
            cutoff = typed_number(typed.removesuffix("%")) / (100 if typed.endswith("%") else 1)
        except UserError:
            cutoff = np.nan
        self._try(cutoff if 0 <= cutoff <= 1 else None)
        if typed and not 0 <= cutoff <= 1:
            self.remark(cautions=["A cut-off is a probability from 0 to 1."])

    def _try(self, cutoff: float | None) -> None:
        made, positive, channel = self.made, self.positive, (self, "trial")
        if made is None or made.summary.confusion is None:
            return
        decision = made.model.decision
        own = decision.cutoff if decision.positive == positive else None
        self.trial = None if cutoff == own else cutoff
        shown = own if cutoff is None else cutoff
        self.cutoff.setText("" if shown is None else exact_number(shown))
        self.cutoff.setCursorPosition(0)
        self.adopt.setEnabled(self.trial is not None)
        self.reset.setEnabled(self.trial is not None or decision.cutoff is not None)
        self._explain(made)
        if self.trial is None:
            self.jobs.drop(channel)
            self._show_matrix(made, made.summary.confusion)
            return
        tried = made.decision_with(positive, self.trial)
        self.jobs.start(
            channel,
            lambda _: Confusion.of(made.outcomes.condensed.decided(tried)),
            lambda confusion: self._show_matrix(made, confusion),
        )

    def _explain(self, made: Evaluation) -> None:
        notes, cautions = [], []
        if self.trial is not None:
            notes.append("Only a trial until you adopt it.")
            if made.sees != (On.TRAINING,):
                cautions.append(
                    "A cut-off picked on test rows spoils them as a test. Pick it on folds of the"
                    " training rows."
                )
        else:
            if made.validation is not None:
                values = made.validation.per_fold("auc", self.positive)
                mean, std = mean_and_std(values)
                if std == std:
                    notes.append(f"AUC by fold: {mean:.3f} ± {std:.3f}.")
            if made.model.decision.cutoff is None:
                notes.append("Drag the dot to try a cut-off.")
        if made.outcomes.fixed is not None:
            notes.append("Leaves whose class you set ignore it, so the dot can leave the curve.")
        self.remark(*notes, cautions=cautions)

    def _show_matrix(self, made: Evaluation, confusion: Confusion) -> None:
        if made is not self.made:
            return
        recall, specificity = (
            float(confusion.by_class[key][self.positive]) for key in ("recall", "specificity")
        )
        text = MEASURES["recall"].text
        self.plot.mark(1 - specificity, recall)
        self.rates.setText(f"Recall {text(recall)}  ·  Specificity {text(specificity)}")
        at = "" if self.trial is None else f" at a trial cut-off of {exact_number(self.trial)}"
        title = f"Confusion matrix{at}: {made.description}"
        self.matrix.show_matrix(confusion.against_rest(self.positive), title)

    def _adopt(self) -> None:
        if self.made is not None and self.trial is not None:
            adopt_cutoff(self.main, self.made, self.positive, self.trial)

    def _reset(self) -> None:
        if self.trial is None:
            self.main.action("remove_cutoff").trigger()
        else:
            self._try(None)
