"""The Grow tab. Changing a control regrows the tree, unless the analyst has touched it."""

import weakref
from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec import structs
from PySide6.QtWidgets import QPushButton, QToolButton, QWidget

from engine.data.core.formatting import counted
from engine.data.core.partition import Part, PartitionSettings
from engine.data.core.problem import TargetKind
from engine.data.core.table import Kind
from engine.project.columns import with_target
from engine.project.growing import with_changed_settings, with_partition, with_tree_settings
from engine.project.project import Project
from engine.settings import Option, Setting, declared
from engine.trees.core.presets import FAMILY, PRESETS
from engine.trees.core.settings import TreeSettings
from gui.growing.constraints_form import ConstraintsForm
from gui.growing.costs_dialog import CostsDialog
from gui.widgets.layout import Gap, Scroller, vbox
from gui.widgets.panel import Panel
from gui.widgets.settings import ChoiceBox, SettingsForm, in_section
from gui.widgets.text import label, tooltip
from gui.window.main_window import Window

_DEFAULT = Option("default", "Default", "A small tree, sized by cross-validation and smoothed")
_CUSTOM = Option("custom", "Custom", "The controls match no preset")
_PRESETS = [
    _DEFAULT,
    *(Option(name, each.title, each.about) for name, each in FAMILY.presets.items()),
]
_FIRST = (
    Setting("Target", "The column to predict", name="target"),
    Setting("Preset", "Fills the controls below", name="preset", options=(*_PRESETS, _CUSTOM)),
)
_RECOUNTED = "The tree keeps its shape and was only recounted. Regrow would apply your changes."
_FIRST_TITLE_WIDTH, _TITLE_WIDTH = 58, 71
# What a preset leaves as it is.
_PERSONAL = (
    "balance",
    "class_weights",
    "costs",
    "seed",
    "only_columns",
    "monotone",
    "monotone_class",
    "round_cuts",
)


class GrowPanel(Panel):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        # Ahead of the project while a tree grows, so that quick changes add up.
        self._settings = TreeSettings()
        # Why choices are barred, and for what. Most steps change neither settings nor problem.
        self._reasons: dict[tuple[str, Any], str] = {}
        self._reasons_for: object = None
        self.controls: dict[str, Any] = {}
        self.sections: dict[str, QToolButton] = {}
        self._tree_forms: list[SettingsForm] = []
        self._partition_forms: list[SettingsForm] = []
        self.note = label(tone="muted", wrap=True)
        self.lift_limit = QPushButton()
        self.lift_limit.clicked.connect(self._lift_limit)
        self.costs = QPushButton("Class weights and costs…")
        self.costs.setObjectName("costs")
        self.costs.clicked.connect(self._edit_costs)
        self.constraints = ConstraintsForm()
        self.constraints.chosen.connect(self._grow)
        self._lay_out()
        self.controls["target"].picked.connect(self._choose_target)
        self.controls["preset"].picked.connect(self._choose_preset)

    def refresh(self) -> None:
        project = self.document.project
        if project is None:
            return
        targets = self.controls["target"]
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
        if marked := bool(project.problem.dealing.start):
            holdout = project.partition.sizes[Part.TEST] / project.partition.unsealed_count
        for form in self._partition_forms:
            form.show_values(structs.replace(partition, holdout=holdout))
        self.controls["holdout"].setEnabled(not marked)
        about = declared(PartitionSettings)["holdout"].help
        self.controls["holdout"].setToolTip(tooltip(project.dealing_line if marked else about))
        self._show_settings(project)

    def _lay_out(self) -> None:
        body = QWidget()
        first = SettingsForm(_FIRST, title_width=_FIRST_TITLE_WIDTH)
        self.controls |= first.controls
        column = vbox(first, *self._forms(""), on=body, margins=8, spacing=2)
        column.addLayout(vbox(self.note, self.lift_limit, Gap(6), spacing=4))
        settings = (*declared(TreeSettings).values(), *declared(PartitionSettings).values())
        for title in dict.fromkeys(each.section for each in settings if each.section):
            section = QWidget()
            forms = vbox(*self._forms(title), on=section, margins=0, spacing=2)
            if title == declared(TreeSettings)["balance"].section:
                forms.addWidget(self.costs)
            if title == declared(TreeSettings)["monotone"].section:
                forms.addWidget(self.constraints)
            column.addWidget(self._folder(title, section))
            column.addWidget(section)
            section.hide()
        column.addStretch(1)
        vbox(Scroller(body), on=self, margins=0)

    def _forms(self, section: str) -> Iterator[SettingsForm]:
        for struct, forms, change in (
            (TreeSettings, self._tree_forms, self._change),
            (PartitionSettings, self._partition_forms, self._draw),
        ):
            if settings := [each for each in in_section(struct, section) if not each.collect]:
                width = _TITLE_WIDTH if section else _FIRST_TITLE_WIDTH
                forms.append(form := SettingsForm(settings, title_width=width))
                form.picked.connect(change)
                self.controls |= form.controls
                yield form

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

    def _show_settings(self, project: Project) -> None:
        settings, has_classes = self._settings, project.problem.has_classes

        if self._reasons_for != (key := (settings, weakref.ref(project.problem))):
            self._reasons_for, self._reasons = key, {}

        def reason_against(name: str, value: Any) -> str:
            if (name, value) not in self._reasons:
                clash = structs.replace(settings, **{name: value}).conflict(project.problem)
                self._reasons[name, value] = clash.reason if clash else ""
            return self._reasons[name, value]

        for form in self._tree_forms:
            form.show_values(settings)
            form.enable_for(settings, reason_against)
        self.constraints.show_settings(project, settings)
        unchosen = structs.replace(settings, criterion=None)
        usual = unchosen.criterion_for(project.problem.target_kind, len(project.partition.training))
        self.controls["criterion"].setItemText(0, f"Auto: {usual.definition.label}")
        presets = self.controls["preset"]
        matching = (
            each.value
            for each in _PRESETS
            if self._preset(each.value).suited_to(project.problem) == settings.without_chosen_size()
        )
        presets.show_value(next(matching, "custom"))
        barred = {"custom": _CUSTOM.tip}
        if not has_classes:
            for_classes = (name for name, each in FAMILY.presets.items() if each.needs_classes)
            barred |= dict.fromkeys(for_classes, "This needs a target with classes.")
        if project.problem.target_kind is TargetKind.SURVIVAL:
            others = (name for name, each in FAMILY.presets.items() if not each.takes_survival)
            barred |= dict.fromkeys(others, "This is not for survival times.")
        presets.forbid(lambda name: barred.get(name, ""))
        in_use = " (set)" * bool(settings.costs or settings.class_weights)
        self.costs.setText(f"Class weights and costs{in_use}…")
        for_classes_only = self.sections[str(declared(TreeSettings)["balance"].section)]
        if not has_classes and self.costs.isVisibleTo(self):
            for_classes_only.click()
        for_classes_only.setVisible(has_classes)
        self._show_note(project)

    def _show_note(self, project: Project) -> None:
        settings, note, remedy = self._settings, "", ""
        if project.tree is not None and project.tree.only_recounted:
            note, remedy = _RECOUNTED, "Regrow"
        elif settings.chosen_leaves is not None:
            size = counted(settings.chosen_leaves, "leaf", "leaves")
            note, remedy = f"You chose a size of up to {size}.", "Let pruning choose"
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
        self._settings = settings.suited_to(project.problem)
        self._show_settings(project)
        change = partial(with_changed_settings, self._settings)
        self.document.run(step, change, key="tree settings")

    def _step(self, name: str, value: Any) -> str:
        control = self.controls[name]
        said = control.currentText() if isinstance(control, ChoiceBox) else control.text()
        said = ("on" if value else "off") if isinstance(value, bool) else said
        return f"{control.accessibleName()}: {said}"

    def _change(self, name: str, value: Any) -> None:
        self._grow(self._step(name, value), structs.replace(self._settings, **{name: value}))

    def _choose_preset(self, name: str) -> None:
        self._grow(f"Preset: {self.controls['preset'].currentText()}", self._preset(name))

    def _lift_limit(self) -> None:
        settings, tree = self._settings, self.document.tree
        if settings.chosen_leaves is None and not (tree and tree.only_recounted):
            settings = structs.replace(settings, only_columns=())
        change = partial(with_tree_settings, settings.without_chosen_size())
        self.document.run(self.lift_limit.text(), change)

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

    def _draw(self, name: str, value: Any) -> None:
        self.document.run(self._step(name, value), partial(with_partition, {name: value}), key=name)
