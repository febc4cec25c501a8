"""The name and the few settings of a model."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import msgspec
from PySide6.QtWidgets import (
    QFormLayout,
    QLineEdit,
    QWidget,
)

from engine.model.protocol import Recipe
from engine.models.baselines.settings import BaselineSettings, length_note, scale_note
from engine.models.forests.settings import ForestSettings
from engine.project.models import LONGEST_NAME, title_of
from engine.project.project import Project
from engine.trees.core.settings import TreeSettings
from gui.growing.controls import NumberBox, control_for
from gui.models.kinds import KINDS
from gui.widgets.dialogs import Dialog
from gui.widgets.layout import vbox
from gui.widgets.text import label

_WIDTH = 380


def default_recipe(method: str, project: Project) -> Recipe:
    if method == "tree":
        return TreeSettings().suited_to(project.problem)
    if method in ("forest", "extra-trees"):
        return ForestSettings(extra=method == "extra-trees")
    return msgspec.convert({"method": method}, BaselineSettings)


class SettingsDialog(Dialog):
    """For a new model or, if the project has one of this name, for that one."""

    def __init__(
        self,
        parent: QWidget,
        project: Project,
        method: str,
        recipe: Recipe,
        name: str,
        done: Callable[[str, Recipe], None],
    ) -> None:
        kind, is_new = KINDS[method], name not in project.models
        super().__init__(parent, f"New {kind.noun}" if is_new else f"{title_of(method)} settings")
        self._recipe = recipe
        self.name = QLineEdit(name, maxLength=LONGEST_NAME, placeholderText=name)
        form = QFormLayout()
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow("Name", self.name)
        form.setRowVisible(self.name, is_new)
        self.editors: dict[str, Any] = {each.name: control_for(each) for each in kind.settings}
        for setting, editor in zip(kind.settings, self.editors.values(), strict=True):
            editor.show_value(getattr(recipe, setting.name))
            if isinstance(editor, NumberBox):
                editor.setKeyboardTracking(True)
            form.addRow(setting.title if isinstance(editor, NumberBox) else "", editor)
        buttons, self.fit_button = self.cancel_and("Add" if is_new else "Fit again")
        self.accepted.connect(
            lambda: done(self.name.text().strip() or name if is_new else name, self.recipe)
        )
        column = vbox(label(kind.about, "muted", wrap=True), form, on=self, spacing=12)
        if isinstance(recipe, BaselineSettings):
            rows, classes = len(project.partition.training), len(project.problem.classes)
            for note in filter(
                None, (scale_note(recipe, rows), length_note(recipe, rows, classes))
            ):
                column.addWidget(label(note, wrap=True))
        column.addWidget(buttons)
        self.resize(_WIDTH, column.totalHeightForWidth(_WIDTH))

    @property
    def recipe(self) -> Recipe:
        values = {name: editor.chosen for name, editor in self.editors.items()}
        return msgspec.structs.replace(self._recipe, **values)
