"""The What if panel: type one record and see what the model makes of it."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QSizePolicy,
    QWidget,
)

from engine.data.core.naming import shortened
from engine.errors import UserError
from engine.model.protocol import Model
from engine.progress import Progress
from gui.exporting.answer_view import REASON, PathDelegate, ProbabilityBars
from gui.exporting.record_form import RecordForm
from gui.widgets.background import Background
from gui.widgets.fields import WholeBox
from gui.widgets.layout import Gap, Stretch, hbox, vbox
from gui.widgets.panel import Panel
from gui.widgets.text import hint, label, tooltip

if TYPE_CHECKING:
    from engine.export.what_if import Answer
    from engine.regression_analysis.record_intervals import Uncertainty
    from gui.window.main_window import Window

Record = dict[str, str]
_LONGEST_PREDICTION = 60


class WhatIfPanel(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.record: Record = {}
        self.answer: Answer | None = None
        # The data row that is yet to be copied into the form.
        self._row = self.document.record_row
        self._lighting = self._owns_path = False
        # In a tuple, since most models have none.
        self._uncertainty: Background[tuple[Uncertainty | None]] = Background(
            self.document, lambda: self.document.model
        )
        self._uncertainty.changed.connect(self._add_intervals)
        self._make_widgets()
        self.form.edited.connect(self._edit)
        self.row.valueChanged.connect(lambda: self._take_row(self.row.value() - 1))
        self.typical.clicked.connect(lambda: self._take_row(-1))
        self.path.currentRowChanged.connect(self._select_test)
        self.document.opened.connect(self._forget)
        self.document.record_changed.connect(self._follow_data_row)

    def _make_widgets(self) -> None:
        self.empty = hint("Grow a tree or fit a model, then try out a record here.")
        self.caption, self.predicted = label(tone="muted"), label(tone="figure", wrap=True)
        self.details, self.note = label(tone="muted", wrap=True), label(tone="warning", wrap=True)
        self.bars, self.form = ProbabilityBars(), RecordForm()
        self.row = WholeBox(prefix="Row ")
        self.row.setSpecialValueText("Data row")
        self.row.setKeyboardTracking(False)
        self.row.setAccessibleName("Fill the form from this data row")
        self.row.setToolTip(tooltip("Type a row's number, or select a row in the Data tab"))
        self.typical = QPushButton("Typical")
        self.typical.setToolTip(tooltip("The training rows' medians and commonest levels"))
        self.path_title = label("Tests passed", "heading")
        self.path = QListWidget()
        self.path.setUniformItemSizes(True)
        self.path.setAccessibleName("Tests passed")
        self.path.setItemDelegate(PathDelegate(self.path))
        self.path.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.path.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        for text in (self.caption, self.predicted, self.details, self.note):
            text.setMinimumWidth(1)
        start = hbox((label("Record", "heading"), 1), self.row, self.typical)
        self.body = QWidget()
        # The record comes first, so that its fields stay put while the answer changes size.
        vbox(
            start,
            (self.form, 100),
            Gap(8),
            self.caption,
            self.predicted,
            self.bars,
            self.details,
            self.note,
            Gap(8),
            self.path_title,
            (self.path, 90),
            Stretch(1),
            on=self.body,
            margins=(8, 6, 8, 6),
            spacing=4,
        )
        vbox(self.empty, self.body, on=self, margins=0)

    def refresh(self) -> None:
        project, model = self.document.project, self.document.model
        row, typed = self._row, dict(self.record)
        self.empty.setVisible(model is None)
        self.body.setVisible(model is not None)
        if project is None or model is None:
            self.jobs.drop(self)
            return
        with QSignalBlocker(self.row):
            self.row.setMaximum(project.table.row_count)
        if row is not None and row >= project.table.row_count:
            row = None

        def work(progress: Progress) -> tuple[list[int], Record]:
            from engine.export.what_if import form_columns, row_record, typical_record

            columns = form_columns(model)
            if row is not None:
                return columns, row_record(project, row)
            known = all(model.schema.specs[at].name in typed for at in columns)
            return columns, typed if known else typical_record(project) | typed

        def fill(made: tuple[list[int], Record]) -> None:
            columns, record = made
            # What was typed meanwhile stays.
            self.record = record if row is not None else record | self.record
            self._row = None
            if row is not None:
                self._show_row(row)
            self.form.show_record([model.schema.specs[at] for at in columns], self.record)
            self._ask()

        self.jobs.drop((self, "answer"))
        self.jobs.start(self, work, fill)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if not event.spontaneous():
            self.jobs.drop((self, "answer"))
            if self._owns_path:
                self._light(None)
            self._stale = True

    def _show_row(self, row: int) -> None:
        with QSignalBlocker(self.row):
            self.row.setValue(row + 1)

    def _forget(self) -> None:
        self.record, self._row, self._owns_path = {}, None, False
        self._show_row(-1)

    def _take_row(self, row: int) -> None:
        """Below 0 for the typical record."""
        self.record, self._row = {}, row if row >= 0 else None
        self._show_row(row)
        self.invalidate()

    def _follow_data_row(self) -> None:
        if not self._lighting:
            self._owns_path = False
            if self.document.record_row is not None:
                self._take_row(self.document.record_row)

    def _edit(self, name: str, text: str) -> None:
        self.record[name] = text
        self._show_row(-1)
        self._ask()

    def _ask(self) -> None:
        model, record = self.document.model, dict(self.record)
        if model is None or not self.isVisible():
            return

        project = self.document.project

        def measure(progress: Progress) -> tuple[Uncertainty | None]:
            from engine.export.what_if import uncertainty_of

            return (uncertainty_of(project, model, progress) if project else None,)

        (uncertainty,) = self._uncertainty.get(measure) or (None,)

        def work(progress: Progress) -> Answer:
            from engine.export.what_if import answer

            return answer(model, record, uncertainty)

        self.jobs.start((self, "answer"), work, partial(self._show, model), failed=self._refuse)

    def _add_intervals(self) -> None:
        if any(self._uncertainty.result or ()) and not self.jobs.running(self):
            self._ask()

    def _show(self, model: Model, made: Answer) -> None:
        self.answer, schema = made, model.schema
        caption = f"Predicted {' '.join(schema.specs[schema.target].name.split())}"
        if model.event is not None:
            caption = "Mean survival within follow-up"
        figure, details = made.action or made.predicted, list(made.details)
        if made.action:
            details.insert(0, f"{caption}: {shortened(made.predicted, _LONGEST_PREDICTION)}")
        self.caption.setText("Action" if made.action else caption)
        self.predicted.setText(shortened(figure, _LONGEST_PREDICTION))
        self.predicted.setToolTip(tooltip(figure) if len(figure) > _LONGEST_PREDICTION else "")
        self.bars.show_shares(schema.classes, made.probabilities)
        self.bars.setVisible(bool(made.probabilities))
        self._say("\n".join(details), " ".join(made.notes[:2]))
        with QSignalBlocker(self.path):
            self.path.clear()
            for passed in made.path:
                item = QListWidgetItem(passed.condition, self.path)
                item.setData(REASON, passed.reason)
                item.setToolTip(
                    tooltip(f"Node {passed.node_id}: {passed.condition}\n{passed.reason}")
                )
        self.path_title.setVisible(bool(made.path))
        self.path.setVisible(bool(made.path))
        self._light(made.leaf_id)

    def _refuse(self, error: Exception) -> None:
        if not isinstance(error, UserError):
            self.main.show_error(error)
            return
        self.answer = None
        self.predicted.setText("–")
        self.bars.hide()
        self.path.clear()
        self._say("", str(error))
        self._light(None)

    def _say(self, details: str, note: str) -> None:
        for shown, text in ((self.details, details), (self.note, note)):
            shown.setText(text)
            shown.setVisible(bool(text))

    def _light(self, leaf_id: int | None) -> None:
        if leaf_id != self.document.record_leaf_id:
            self._lighting = True
            self.document.light_path_to(leaf_id)
            self._lighting, self._owns_path = False, leaf_id is not None

    def _select_test(self, row: int) -> None:
        if self.answer is not None and 0 <= row < len(self.answer.path):
            self.document.select_node(self.answer.path[row].node_id)
