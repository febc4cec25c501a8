"""The Grow tab. Changing a control regrows the tree."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec import structs
from PySide6.QtWidgets import (
    QFormLayout,
    QPushButton,
    QToolButton,
    QWidget,
)

from engine.data.core.formatting import counted
from engine.data.core.table import Kind
from engine.project.columns import with_target
from engine.project.growing import with_partition, with_tree_settings
from engine.project.project import Project
from engine.trees.core.settings import PRESETS, TreeSettings, conflict, unused
from gui.growing.catalogue import (
    MAIN,
    PRESET_OPTIONS,
    SECTIONS,
    Choice,
    Number,
    Option,
    Setting,
    Switch,
)
from gui.growing.controls import ChoiceBox, Control, NumberBox, control_for
from gui.growing.costs_dialog import CostsDialog
from gui.widgets.layout import Gap, Scroller, vbox
from gui.widgets.panel import Panel
from gui.widgets.text import label, tooltip

if TYPE_CHECKING:
    from gui.window.main_window import Window

_TARGET = Choice("target", "Target", "The column to predict", ())
_PRESET = Choice("preset", "Preset", "Fills the controls below", PRESET_OPTIONS)
_HOLDOUT = Number(
    "holdout", "Held out", "The share of rows kept back to judge the models", 0, 90, 5
)
_SEED = Number("seed", "Seed", "Another seed holds out other rows", 0, 2**32 - 1)
_TITLE_WIDTH = 78
# What a preset leaves as it is.
_PERSONAL = ("balance", "class_weights", "costs", "seed", "only_columns")


class GrowPanel(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        # Ahead of the project while a tree grows, so that quick changes add up.
        self._settings = TreeSettings()
        self.controls: dict[str, Control] = {}
        self.sections: dict[str, QToolButton] = {}
        self._tree_settings = [*MAIN, *(each for section in SECTIONS.values() for each in section)]
        self.note = label(tone="muted", wrap=True)
        self.lift_limit = QPushButton()
        self.lift_limit.clicked.connect(self._lift_limit)
        self.costs = QPushButton("Class weights and costs…")
        self.costs.setObjectName("costs")
        self.costs.clicked.connect(self._edit_costs)
        self._lay_out()
        for setting in self._tree_settings:
            self.controls[setting.name].picked.connect(partial(self._change, setting))
        self.controls["target"].picked.connect(self._choose_target)
        self.controls["preset"].picked.connect(self._choose_preset)
        self.controls["holdout"].picked.connect(lambda percent: self._draw(holdout=percent / 100))
        self.controls["seed"].picked.connect(lambda seed: self._draw(seed=seed))

    def refresh(self) -> None:
        project = self.document.project
        if project is None:
            return
        targets = self._choice("target")
        names = [spec.name for spec in project.table.specs if spec.kind is not Kind.DATE]
        if project.problem.roles.target not in names:
            names.append(project.problem.roles.target)
        targets.offer([Option(name, name) for name in names])
        if self.document.busy and project.model is not None:
            return
        tree, partition = project.tree, project.partition.settings
        self._settings = TreeSettings().suited_to(project.problem) if tree is None else tree.recipe
        targets.show_value(project.problem.roles.target)
        holdout = partition.holdout_for(project.partition.unsealed_count)
        for name, value in (("holdout", round(100 * holdout)), ("seed", partition.seed)):
            self.controls[name].show_value(value)  # type: ignore[arg-type]
        self._show_settings(project)

    def _lay_out(self) -> None:
        body = QWidget()
        main = self._form((_TARGET, _PRESET, *MAIN, _HOLDOUT))
        holdout = self.controls["holdout"]
        assert isinstance(holdout, NumberBox)
        holdout.setSuffix("%")
        column = vbox(
            main,
            self.note,
            self.lift_limit,
            Gap(6),
            on=body,
            margins=8,
            spacing=4,
        )
        for title, settings in {**SECTIONS, "Randomness": (_SEED,)}.items():
            form = self._form(settings, self.costs if settings[0].name == "balance" else None)
            column.addWidget(self._folder(title, form))
            column.addWidget(form)
            form.hide()
        column.addStretch(1)
        scroller = Scroller(body)
        vbox(scroller, on=self, margins=0)

    def _form(self, settings: Iterable[Setting], last: QWidget | None = None) -> QWidget:
        widget = QWidget()
        form = QFormLayout(widget)
        form.setContentsMargins(0, 0, 0, 4)
        form.setSpacing(6)
        for setting in settings:
            control = self.controls[setting.name] = control_for(setting)
            if isinstance(setting, Switch):
                form.addRow(control)
            else:
                title = label(setting.title, "muted")
                title.setMinimumWidth(_TITLE_WIDTH)
                title.setToolTip(control.toolTip())
                form.addRow(title, control)
        if last is not None:
            form.addRow(last)
        return widget

    def _folder(self, title: str, form: QWidget) -> QToolButton:
        button = self.sections[title] = QToolButton()
        button.setAccessibleName(title)

        def fold(opened: bool) -> None:
            form.setVisible(opened)
            button.setText(f"{'▾' if opened else '▸'}  {title}")

        button.setText(f"▸  {title}")
        button.setStyleSheet("font-weight: 600")
        button.clicked.connect(lambda: fold(form.isHidden()))
        return button

    def _choice(self, name: str) -> ChoiceBox:
        box = self.controls[name]
        assert isinstance(box, ChoiceBox)
        return box

    def _show_settings(self, project: Project) -> None:
        settings, has_classes = self._settings, project.problem.has_classes
        idle = unused(settings)

        def reason_against(name: str, value: Any) -> str:
            clash = conflict(structs.replace(settings, **{name: value}), has_classes)
            return clash.reason if clash else ""

        for setting in self._tree_settings:
            control, reason = self.controls[setting.name], idle.get(setting.name, "")
            control.show_value(getattr(settings, setting.name))
            if isinstance(control, ChoiceBox):
                control.forbid(partial(reason_against, setting.name))
            elif isinstance(setting, Switch):
                reason = reason or reason_against(setting.name, True)
            control.setEnabled(not reason)
            control.setToolTip(tooltip(reason or setting.tip))
        presets = self._choice("preset")
        matching = (
            each.value
            for each in PRESET_OPTIONS[:-1]
            if self._preset(each.value).suited_to(project.problem) == settings.without_chosen_size()
        )
        presets.show_value(next(matching, "custom"))
        barred = {"custom": PRESET_OPTIONS[-1].tip}
        if not has_classes:
            barred |= dict.fromkeys(("id3", "c4.5"), "This needs a target with classes.")
        presets.forbid(lambda name: barred.get(name, ""))
        in_use = " (set)" * bool(settings.costs or settings.class_weights)
        self.costs.setText(f"Class weights and costs{in_use}…")
        self.costs.setEnabled(has_classes)
        self.costs.setToolTip("" if has_classes else "This needs a target with classes.")
        self._show_note(project)

    def _show_note(self, project: Project) -> None:
        settings, note, remedy = self._settings, "", ""
        if settings.chosen_leaves is not None:
            size = counted(settings.chosen_leaves, "leaf", "leaves")
            note, remedy = f"You chose {size} on the pruning curve.", "Let pruning choose"
        elif settings.only_columns:
            note = f"This tree splits only on {' and '.join(settings.only_columns)}."
            remedy = "Use all columns"
        elif project.model is not None and project.tree is None:
            note = f"“{project.active}” is not a tree. Changing a tree's control grows a new one."
        for widget, text in ((self.note, note), (self.lift_limit, remedy)):
            widget.setText(text)
            widget.setVisible(bool(text))

    def _preset(self, name: str) -> TreeSettings:
        kept = {field: getattr(self._settings, field) for field in _PERSONAL}
        return structs.replace(PRESETS.get(name, TreeSettings()), **kept)

    def _grow(self, step: str, settings: TreeSettings) -> None:
        if (project := self.document.project) is None:
            return
        self._settings = settings.suited_to(project.problem).without_chosen_size()
        self._show_settings(project)
        change = partial(with_tree_settings, self._settings)
        self.document.run(step, change, key="tree settings")

    def _change(self, setting: Setting, value: Any) -> None:
        control = self.controls[setting.name]
        said = control.currentText() if isinstance(control, ChoiceBox) else control.text()
        said = ("on" if value else "off") if isinstance(setting, Switch) else said
        self._grow(
            f"{setting.title}: {said}", structs.replace(self._settings, **{setting.name: value})
        )

    def _choose_preset(self, name: str) -> None:
        self._grow(f"Preset: {self._choice('preset').currentText()}", self._preset(name))

    def _lift_limit(self) -> None:
        settings = self._settings
        if settings.chosen_leaves is None:
            settings = structs.replace(settings, only_columns=())
        self._grow(self.lift_limit.text(), settings)

    def _edit_costs(self) -> None:
        if (project := self.document.project) is not None:
            dialog = CostsDialog(self, project.problem.classes, self._settings)
            dialog.chosen.connect(partial(self._grow, "Set class weights and costs"))
            dialog.open()

    def _choose_target(self, name: str) -> None:
        self.document.run(
            f"Target: {name}",
            lambda project, progress: with_target(project, name, progress),
            key="target",
        )

    def _draw(self, **changes: float) -> None:
        (name,) = changes
        control = self.controls[name]
        assert isinstance(control, NumberBox)
        change = partial(with_partition, changes)
        self.document.run(f"{control.accessibleName()}: {control.text()}", change, key=name)
