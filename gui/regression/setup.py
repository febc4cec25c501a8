"""The form in which a regression is set up."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from engine.model.protocol import Recipe
from engine.models.regressions.settings import Method, RegressionSettings
from engine.regression_analysis.choices import Choices
from gui.regression.options import Options, combo
from gui.regression.predictors import MOST_IN_A_MENU, PredictorList
from gui.widgets.choices import fill, forbid
from gui.widgets.layout import hbox, vbox
from gui.widgets.search import SHORT_LIST, SearchField, pick_from
from gui.widgets.text import label, menu_text, tooltip

_OUTCOMES = {
    Method.LINEAR: "Linear: a measurement",
    Method.LOGISTIC: "Logistic: two classes",
    Method.MULTINOMIAL: "Multinomial: several classes",
    Method.ORDINAL: "Ordinal: ordered classes",
    Method.POISSON: "Poisson: counts",
    Method.COX: "Cox: time to an event",
}


class SetupForm(QWidget):
    """Holds a draft, which is what the controls show."""

    # The user changed the draft.
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.choices: Choices | None = None
        self.draft = RegressionSettings(method=Method.LINEAR)
        self.event_column: str | None = None
        self.method = combo("Model", lambda value: self.change(method=Method(value)))
        self.positive = combo("The class whose odds are modelled", self._set_positive)
        self.reference = combo("The reference class", self._set_reference_class)
        self.exposure = combo(
            "The time or size that each count is over", lambda name: self.change(exposure=name)
        )
        self.event_source = combo("The column that says who had the event", self._set_event)
        self.event_value = combo(
            "The value that marks an event; the others are censored",
            lambda value: self.change(event_value=value),
        )
        self.predictors, self.search = PredictorList(), SearchField()
        self.search.textChanged.connect(self._narrow)
        self.predictors.ticked.connect(lambda: self.change(predictors=self.predictors.chosen()))
        self.predictors.reference_picked.connect(self._set_reference)
        self.tick_all = QToolButton()
        self.tick_all.clicked.connect(self._tick_all)
        self.add_interaction = QPushButton("Add an interaction")
        self.add_interaction.setToolTip(tooltip("Let one predictor's effect depend on another"))
        self.add_interaction.clicked.connect(self._pick_first)
        self.interaction_boxes: list[QCheckBox] = []
        self.options = Options(self.change)
        self._lay_out()

    def _lay_out(self) -> None:
        self._outcome = QFormLayout()
        self._outcome.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for title, field in (
            ("Odds of", self.positive),
            ("Against", self.reference),
            ("Exposure", self.exposure),
            ("Event in", self.event_source),
            ("Event is", self.event_value),
        ):
            self._outcome.addRow(label(title, "muted"), field)
        heading = hbox((label("Predictors", "heading"), 1), self.tick_all)
        self._interactions = QVBoxLayout()
        self._interactions.setContentsMargins(3, 0, 0, 0)
        self.predictors.setMinimumHeight(90)
        self._title = label(tone="heading")
        vbox(
            self._title,
            self.method,
            self._outcome,
            heading,
            self.search,
            (self.predictors, 1),
            self._interactions,
            self.add_interaction,
            self.options,
            on=self,
            margins=0,
        )

    @property
    def lacking(self) -> str:
        """What must still be chosen before the draft can be fitted."""
        if self.choices is None:
            return "Reading the columns…"
        if obstacle := self.choices.obstacles[self.draft.method]:
            return obstacle
        if self.draft.method is Method.COX and self.event_column is None:
            return "Choose the column that says who had the event."
        if self.draft.method is Method.COX and self._event_value() is None:
            return "Choose the value that marks an event."
        return ""

    def describes(self, recipe: Recipe) -> bool:
        if self.choices is None or recipe != self.draft:
            return False
        return self.draft.method is not Method.COX or self.event_column == self.choices.event

    def load(self, choices: Choices, settings: RegressionSettings | None) -> None:
        """Without settings the draft stays, unless it was for another target."""
        fresh = self.choices is None or self.choices.target != choices.target
        if fresh or choices.event or self.event_column not in choices.events:
            self.event_column = choices.likely_event
        self.choices = choices
        self.draft = settings or (choices.proposal if fresh else self.draft)
        self.show_draft()

    def change(self, **fields: Any) -> None:
        self.draft = replace(self.draft, **fields)
        self.show_draft()
        self.edited.emit()

    def show_draft(self) -> None:
        choices, draft = self.choices, self.draft
        if choices is None:
            return
        method, references = draft.method, dict(draft.references)
        title = f"Outcome: {choices.target.name}"
        self._title.setText(self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, 215))
        self._title.setToolTip(tooltip(f"{title}\nThe target, which the Columns tab changes."))
        fill(self.method, [(text, each.value) for each, text in _OUTCOMES.items()], method.value)
        forbid(self.method, [choices.obstacles[each] for each in _OUTCOMES])
        classes = choices.classes[:MOST_IN_A_MENU]
        reference = references.get(choices.target.name)
        reference = reference if reference in classes else next(iter(classes), None)
        positive = next((each for each in classes if each != reference), None)
        values = choices.events[self.event_column][0] if self.event_column else []
        for box, names, current, shown in (
            (self.positive, classes, positive, method is Method.LOGISTIC),
            (self.reference, classes, reference, method is Method.MULTINOMIAL),
            (self.exposure, [None, *choices.exposures], draft.exposure, method is Method.POISSON),
            (self.event_source, list(choices.events), self.event_column, method is Method.COX),
            (self.event_value, values, self._event_value(), method is Method.COX),
        ):
            fill(box, [("None" if name is None else name, name) for name in names], current)
            self._outcome.setRowVisible(box, shown)
        used, offered = self._used(), self._offered()
        inputs = [spec for spec in choices.inputs if spec.name in offered]
        self.predictors.show_inputs(inputs, used, references, choices.missing, choices.noun)
        self.search.setVisible(len(inputs) > SHORT_LIST or bool(self.search.text()))
        self._narrow()
        self.tick_all.setText("Clear" if used else "Tick all")
        self.add_interaction.setEnabled(bool(used))
        self._show_interactions(used)
        self.options.show_settings(draft, used)

    def _offered(self) -> dict[str, bool]:
        """The inputs that can be predictors, and whether each has levels."""
        assert self.choices is not None
        taken = {Method.POISSON: self.draft.exposure, Method.COX: self.event_column}
        other = taken.get(self.draft.method)
        return {each.name: bool(each.levels) for each in self.choices.inputs if each.name != other}

    def _used(self) -> list[str]:
        assert self.choices is not None
        named = self.draft.predictors
        wanted = set(self.choices.proposed_predictors if named is None else named)
        return [name for name in self._offered() if name in wanted]

    def _event_value(self) -> str | None:
        if self.choices is None or self.event_column is None:
            return None
        values, plain = self.choices.events[self.event_column]
        return self.draft.event_value if self.draft.event_value in values else plain

    def _set_event(self, name: str) -> None:
        # The column that gives up the role must not slip in among the predictors.
        used, self.event_column = tuple(self._used()), name
        self.change(event_value=None, predictors=used)

    def _set_positive(self, name: str) -> None:
        assert self.choices is not None
        self._set_reference_class(next(each for each in self.choices.classes if each != name))

    def _set_reference_class(self, name: str) -> None:
        assert self.choices is not None
        self._set_reference(self.choices.target.name, name)

    def _set_reference(self, column: str, level: str) -> None:
        self.change(references=tuple({**dict(self.draft.references), column: level}.items()))

    def _narrow(self) -> None:
        items = self.predictors.items_by_name
        found = set(self.search.found(list(items)))
        for at, item in enumerate(items.values()):
            item.setHidden(at not in found)

    def _tick_all(self) -> None:
        self.change(predictors=() if self._used() else tuple(self._offered()))

    def _show_interactions(self, used: list[str]) -> None:
        for box in self.interaction_boxes:
            box.hide()
            box.deleteLater()
        self.interaction_boxes = []
        for pair in self.draft.interactions:
            if set(pair) <= set(used):
                name = " × ".join(pair)
                short = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 195)
                box = QCheckBox(menu_text(short))
                box.setChecked(True)
                box.setToolTip(tooltip(f"{name}\nUntick it to remove it."))
                rest = tuple(each for each in self.draft.interactions if each != pair)
                box.clicked.connect(self._setting_interactions(rest))
                self._interactions.addWidget(box)
                self.interaction_boxes.append(box)

    def _setting_interactions(self, pairs: tuple[tuple[str, str], ...]) -> Callable[[], None]:
        return lambda: self.change(interactions=pairs)

    def _pick_first(self) -> None:
        used = self._used()
        pick_from(self.add_interaction, used, lambda at: self._pick_partner(used[at]))

    def _pick_partner(self, first: str) -> None:
        pairs = self.draft.interactions
        others = [name for name in self._used() if name != first]
        others += [] if self._offered()[first] else [first]
        others = [name for name in others if {first, name} not in map(set, pairs)]
        texts = [f"{first} × {'itself, for a curve' if x == first else x}" for x in others]
        pick_from(
            self.add_interaction,
            texts,
            lambda at: self.change(interactions=(*pairs, (first, others[at]))),
        )
