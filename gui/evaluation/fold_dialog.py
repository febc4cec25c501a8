"""The settings of cross-validation."""

from msgspec.structs import replace
from PySide6.QtWidgets import QWidget

from engine.data.core.partition import Part
from engine.evaluation.folds import DEFAULT_FOLDS, FoldPlan
from engine.project.project import Project
from gui.widgets.dialogs import Dialog
from gui.widgets.layout import vbox
from gui.widgets.settings import DraftForm


class FoldDialog(Dialog):
    def __init__(self, parent: QWidget, project: Project, plan: FoldPlan) -> None:
        super().__init__(parent, "Fold settings")
        # What None stands for.
        self._usual = {"folds": DEFAULT_FOLDS, "seed": project.partition.settings.seed}
        unset = {name: usual for name, usual in self._usual.items() if getattr(plan, name) is None}
        self.form = form = DraftForm(replace(plan, **unset))
        form.rows.setRowVisible(form.controls["stratified"], project.problem.has_classes)
        has_held_out = bool(project.partition.sizes[Part.TEST])
        form.rows.setRowVisible(form.controls["training_only"], has_held_out)
        buttons, self.run = self.cancel_and("Cross-validate")
        vbox(form, buttons, on=self, margins=16)

    def plan(self) -> FoldPlan:
        plan: FoldPlan = self.form.values
        unset = [name for name, usual in self._usual.items() if getattr(plan, name) == usual]
        return replace(plan, **dict.fromkeys(unset))
