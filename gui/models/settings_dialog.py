"""The name and the few settings of a model."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

from PySide6.QtWidgets import QWidget

from engine.data.core.naming import quoted
from engine.model.protocol import Recipe
from engine.models.families import model_kinds
from engine.project.models import LONGEST_NAME
from engine.project.project import Project
from gui.widgets.dialogs import Dialog
from gui.widgets.fields import limited_field
from gui.widgets.layout import vbox
from gui.widgets.settings import DraftForm
from gui.widgets.text import label

_WIDTH = 380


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
        kind, is_new = model_kinds()[method], name not in project.models
        super().__init__(parent, f"New {kind.noun}" if is_new else f"{kind.title} settings")
        self.name = limited_field(name, LONGEST_NAME, name)
        self.name.setAccessibleName("Name")
        form = DraftForm(recipe, kind.asks_for, [spec.name for spec in project.table.specs])
        form.rows.insertRow(0, label("Name", "muted"), self.name)
        form.rows.setRowVisible(self.name, is_new)
        self.editors = form.controls
        buttons, self.fit_button = self.cancel_and("Add" if is_new else "Fit again")
        self.accepted.connect(
            lambda: done(self.name.text().strip() or name if is_new else name, form.values)
        )
        column = vbox(label(kind.about, "muted", wrap=True), form, on=self, spacing=12)
        self.taken = label(tone="warning", wrap=True)
        column.addWidget(self.taken)
        self.taken.hide()
        self.name.textEdited.connect(lambda text: self._say_if_taken(project, text))
        for note in recipe.cautions(len(project.partition.training), len(project.problem.classes)):
            column.addWidget(label(note, wrap=True))
        column.addWidget(buttons)
        self.resize(_WIDTH, column.totalHeightForWidth(_WIDTH))
        for first, second in pairwise([self.name, *self.editors.values(), self.fit_button]):
            self.setTabOrder(first, second)
        if is_new:
            self.name.setFocus()

    def _say_if_taken(self, project: Project, text: str) -> None:
        name = " ".join(text.split())
        self.taken.setText(f"That name is taken: it will be {quoted(project.free_name(name))}.")
        self.taken.setVisible(name in project.models)
