"""The settings of cross-validation."""

from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QSpinBox,
    QWidget,
)

from engine.data.core.partition import Part
from engine.evaluation.folds import DEFAULT_FOLDS, MOST_FITS, MOST_REPEATS, FoldPlan
from engine.project.project import Project
from gui.widgets.choices import ListBox
from gui.widgets.dialogs import Dialog


class FoldDialog(Dialog):
    def __init__(self, parent: QWidget, project: Project, plan: FoldPlan) -> None:
        super().__init__(parent, "Fold settings")
        self._project_seed = project.partition.settings.seed
        self.folds = QSpinBox(minimum=2, maximum=MOST_FITS)
        self.repeats = QSpinBox(minimum=1, maximum=MOST_REPEATS)
        self.seed = QSpinBox(minimum=0, maximum=2**31 - 1)
        seed = self._project_seed if plan.seed is None else plan.seed
        for box, value in (
            (self.folds, DEFAULT_FOLDS if plan.folds is None else plan.folds),
            (self.repeats, plan.repeats),
            (self.seed, seed),
        ):
            box.setValue(max(0, min(value, box.maximum())))
        self.group = ListBox("Group by", letters=20)
        self.group.addItem("No column", None)
        for column in project.table.columns:
            if column is not project.problem.target:
                self.group.addItem(column.name, column.name)
        self.group.setCurrentIndex(max(self.group.findData(plan.group), 0))
        self.group.setToolTip("Rows with the same value, such as one customer's, stay in one fold.")
        self.leave_one_out = QCheckBox("Leave one out: a fold for each row or group")
        self.stratified = QCheckBox("Stratified: the same mix of classes in each fold")
        self.stratified.setChecked(plan.stratified)
        self.training_only = QCheckBox("Keep the held-out rows out of the folds")
        self.training_only.setChecked(plan.training_only)
        buttons, self.run = self.cancel_and("Cross-validate")
        form = QFormLayout(self)
        form.setContentsMargins(16, 16, 16, 12)
        form.setSpacing(8)
        form.addRow("&Folds", self.folds)
        form.addRow("&Repeats", self.repeats)
        form.addRow("&Group by", self.group)
        form.addRow("&Seed", self.seed)
        for widget in (self.stratified, self.leave_one_out, self.training_only, buttons):
            form.addRow(widget)
        form.setRowVisible(self.stratified, project.problem.has_classes)
        form.setRowVisible(self.training_only, bool(project.partition.sizes[Part.TEST]))
        for dealt in (self.folds, self.repeats, self.seed, self.stratified):
            self.leave_one_out.toggled.connect(dealt.setDisabled)
        self.leave_one_out.setChecked(plan.leave_one_out)

    def plan(self) -> FoldPlan:
        folds, seed = self.folds.value(), self.seed.value()
        return FoldPlan(
            folds=None if folds == DEFAULT_FOLDS else folds,
            repeats=self.repeats.value(),
            stratified=self.stratified.isChecked(),
            group=self.group.currentData(),
            leave_one_out=self.leave_one_out.isChecked(),
            training_only=self.training_only.isChecked(),
            seed=None if seed == self._project_seed else seed,
        )
