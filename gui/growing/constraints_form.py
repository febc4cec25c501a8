"""The constraints on single columns: a row for each, and buttons that add more."""

from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import structs
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton, QSizePolicy, QToolButton, QWidget

from engine.project.constraining import (
    monotone_choices,
    round_choices,
    with_monotone_added,
    with_round_cuts_added,
)
from engine.project.project import Project
from engine.settings import Option, declared
from engine.trees.core.settings import DIRECTIONS, TreeSettings
from gui.widgets.buttons import remove_button
from gui.widgets.layout import hbox, vbox
from gui.widgets.search import pick_from
from gui.widgets.settings import ChoiceBox, NumberBox
from gui.widgets.text import label, tooltip

_SETTINGS = declared(TreeSettings)
_ALL = "All numeric columns"


class _Rows(QWidget):
    """A control for each (column, value) of a setting. A value of None is a removal."""

    picked = Signal(str, object)

    def __init__(self, make: Callable[[Any], ChoiceBox | NumberBox]) -> None:
        super().__init__()
        self._make, self._column = make, vbox(on=self, margins=0, spacing=4)
        self.controls: dict[str, Any] = {}
        self.removers: dict[str, QToolButton] = {}

    def show_values(self, values: dict[str, Any]) -> None:
        for name in self.controls.keys() - values:
            row = self.controls.pop(name).parentWidget()
            del self.removers[name]
            row.hide()
            row.deleteLater()
        for name, value in values.items():
            if name not in self.controls:
                self._add(name, value)
            self.controls[name].show_value(value)
        self.setVisible(bool(values))

    def _add(self, name: str, value: Any) -> None:
        row, title = QWidget(), label(name, "muted")
        control = self.controls[name] = self._make(value)
        remove = self.removers[name] = remove_button(f"Remove the constraint on {name}")
        title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        title.setToolTip(tooltip(name))
        control.setAccessibleName(name)
        control.picked.connect(partial(self.picked.emit, name))
        remove.clicked.connect(lambda: self.picked.emit(name, None))
        hbox((title, 1), (control, 1), remove, on=row, margins=0, spacing=4)
        self._column.addWidget(row)


def _direction_box(_: str) -> ChoiceBox:
    box = ChoiceBox(DIRECTIONS)
    box.forbid(lambda _: "")
    return box


def _step_box(step: float) -> NumberBox:
    return NumberBox(structs.replace(_SETTINGS["round_cuts"], kind=float, step=step))


class ConstraintsForm(QWidget):
    # What to call the step, and the new TreeSettings.
    chosen = Signal(str, object)

    def __init__(self) -> None:
        super().__init__()
        self._project: Project
        self._settings = TreeSettings()
        self.monotone, self.round_cuts = _Rows(_direction_box), _Rows(_step_box)
        self.add_monotone = QPushButton("Add a monotone column…")
        self.add_round_cuts = QPushButton("Round the cuts of…")
        self.rated, self._rated_row = ChoiceBox(), QWidget()
        rated = _SETTINGS["monotone_class"]
        self.rated.setAccessibleName(rated.title)
        self.rated.setToolTip(tooltip(rated.help))
        hbox(label(rated.title, "muted"), (self.rated, 1), on=self._rated_row, margins=0)
        self._monotone_title = label(tone="muted")
        self._steps_title = label("Cuts are multiples of", "muted")
        self.add_monotone.clicked.connect(self._offer_monotone)
        self.add_round_cuts.clicked.connect(self._offer_round_cuts)
        self.rated.picked.connect(self._rate)
        self.monotone.picked.connect(partial(self._change, "monotone"))
        self.round_cuts.picked.connect(partial(self._change, "round_cuts"))
        vbox(
            self._rated_row,
            self._monotone_title,
            self.monotone,
            self.add_monotone,
            self._steps_title,
            self.round_cuts,
            self.add_round_cuts,
            on=self,
            margins=(0, 0, 0, 4),
            spacing=4,
        )

    def show_settings(self, project: Project, settings: TreeSettings) -> None:
        self._project, self._settings, problem = project, settings, project.problem
        self.monotone.show_values(dict(settings.monotone))
        self.round_cuts.show_values(dict(settings.round_cuts))
        self._monotone_title.setText(
            f"As a column rises, the {'rate' if problem.classes else 'mean'}"
        )
        self._monotone_title.setVisible(bool(settings.monotone))
        self._steps_title.setVisible(bool(settings.round_cuts))
        self._rated_row.setVisible(bool(settings.monotone and problem.classes))
        if problem.classes:
            self.rated.offer([Option(name, name) for name in problem.classes])
            self.rated.show_value(problem.classes[settings.rated_output(problem.schema)])
        for button, name, choices, trial in (
            (self.add_monotone, "monotone", monotone_choices, "up"),
            (self.add_round_cuts, "round_cuts", round_choices, 1.0),
        ):
            reason = "No input column is left that can have this constraint."
            if names := choices(problem, settings):
                clash = structs.replace(settings, **{name: ((names[0], trial),)}).conflict(problem)
                reason = clash.reason if clash else ""
            button.setEnabled(not reason)
            button.setToolTip(tooltip(reason or _SETTINGS[name].help))

    def _offer_monotone(self) -> None:
        names = monotone_choices(self._project.problem, self._settings)

        def add(at: int) -> None:
            settings = with_monotone_added(self._project, self._settings, names[at])
            self.chosen.emit(f"{_SETTINGS['monotone'].title}: {names[at]}", settings)

        pick_from(self.add_monotone, names, add)

    def _offer_round_cuts(self) -> None:
        names = round_choices(self._project.problem, self._settings)
        choices = [(_ALL, names)] * (len(names) > 1) + [(name, [name]) for name in names]

        def add(at: int) -> None:
            name, chosen = choices[at]
            settings = with_round_cuts_added(self._project, self._settings, chosen)
            self.chosen.emit(f"{_SETTINGS['round_cuts'].title}: {name}", settings)

        pick_from(self.add_round_cuts, [text for text, _ in choices], add)

    def _rate(self, name: str) -> None:
        self.chosen.emit(f"Rate of {name}", structs.replace(self._settings, monotone_class=name))

    def _change(self, field: str, name: str, value: Any) -> None:
        values = dict(getattr(self._settings, field)) | {name: value}
        kept = tuple(pair for pair in values.items() if pair[1] is not None)
        step = f"{_SETTINGS[field].title}: {'not ' * (value is None)}{name}"
        self.chosen.emit(step, structs.replace(self._settings, **{field: kept}))
