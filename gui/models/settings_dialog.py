"""The name and the few settings of a model."""

from __future__ import annotations

from collections.abc import Callable

import msgspec
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from engine.models.baselines.recipes import BaselineSettings, length_note, scale_note
from engine.models.forests.recipes import ForestSettings
from engine.models.protocol import Recipe
from engine.models.shelf import LONGEST_NAME, title_of
from engine.project.project import Project
from engine.trees.settings import TreeSettings
from gui.models.kinds import KINDS, Setting
from gui.widgets.text import label, tooltip

_WIDTH = 380
_Editor = QCheckBox | QDoubleSpinBox


def default_recipe(method: str, project: Project) -> Recipe:
    if method == "tree":
        return TreeSettings().suited_to(project.problem)
    if method in ("forest", "extra-trees"):
        return ForestSettings(extra=method == "extra-trees")
    return msgspec.convert({"method": method}, BaselineSettings)


def _editor(setting: Setting, value: float | None) -> _Editor:
    if isinstance(value, bool):
        switch = QCheckBox(setting.title)
        switch.setChecked(value)
        return switch
    box = QDoubleSpinBox(decimals=setting.decimals)
    box.setSpecialValueText(setting.unset)
    box.setRange(setting.least - bool(setting.unset), setting.most)
    if setting.decimals:
        box.setSingleStep(10 * setting.least)
    box.setValue(box.minimum() if value is None else value)
    return box


def _value(setting: Setting, editor: _Editor) -> float | None:
    if isinstance(editor, QCheckBox):
        return editor.isChecked()
    if editor.value() < setting.least and setting.unset:
        return None
    return editor.value() if setting.decimals else int(editor.value())


class SettingsDialog(QDialog):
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
        super().__init__(parent)
        kind, is_new = KINDS[method], name not in project.models
        self._settings, self._recipe = kind.settings, recipe
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(f"New {kind.noun}" if is_new else f"{title_of(method)} settings")
        self.name = QLineEdit(name, maxLength=LONGEST_NAME, placeholderText=name)
        form = QFormLayout()
        form.addRow("Name", self.name)
        form.setRowVisible(self.name, is_new)
        self.editors = {
            each.field: _editor(each, getattr(recipe, each.field)) for each in kind.settings
        }
        for setting, editor in zip(kind.settings, self.editors.values(), strict=True):
            editor.setToolTip(tooltip(setting.tip))
            editor.setAccessibleName(setting.title)
            form.addRow("" if isinstance(editor, QCheckBox) else setting.title, editor)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.fit_button = buttons.addButton(
            "Add" if is_new else "Fit again", QDialogButtonBox.ButtonRole.AcceptRole
        )
        self.fit_button.setProperty("primary", True)
        self.fit_button.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.accepted.connect(
            lambda: done(self.name.text().strip() or name if is_new else name, self.recipe)
        )
        column = QVBoxLayout(self)
        column.setSpacing(12)
        column.addWidget(label(kind.about, "muted", wrap=True))
        column.addLayout(form)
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
        values = {each.field: _value(each, self.editors[each.field]) for each in self._settings}
        return msgspec.structs.replace(self._recipe, **values)
