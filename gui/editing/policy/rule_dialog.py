"""Giving actions by a rule, such as Decline where the rate is above 8%."""

from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QComboBox, QGridLayout, QPushButton

from engine.data.core.problem import LARGEST_SCALE
from engine.errors import UserError
from engine.evaluation.policy.choosing import Band, by_rule
from engine.evaluation.policy.gains import Gains, gains_of
from engine.progress import Progress
from engine.project.project import Project
from engine.trees.core.actions import NO_ACTION
from engine.trees.core.tree import Tree
from gui.editing.policy.commands import known_actions
from gui.editing.policy.preview import Preview
from gui.widgets.buttons import remove_button
from gui.widgets.choices import ListBox
from gui.widgets.dialogs import Dialog
from gui.widgets.fields import DecimalBox
from gui.widgets.layout import Gap, Stretch, hbox, vbox
from gui.widgets.text import label
from gui.window.main_window import Window

_UNCHANGED = "(as they are)"
_MOST_LIMITS = 10
# Of the grid. Empty rows take no room.
_LAST_ROW = 500


def action_box(names: list[str], current: str, name: str) -> QComboBox:
    """A list of actions that also takes a typed one."""
    box = QComboBox(editable=True, minimumContentsLength=14)
    box.setAccessibleName(name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
    box.addItems(names)
    box.setCurrentText(current)
    return box


class RuleDialog(Dialog):
    def __init__(self, window: Window) -> None:
        super().__init__(window, "Actions by rule", "rule_dialog")
        project, tree = window.document.project, window.document.tree
        assert project is not None and tree is not None
        self._window, self._project, self._tree = window, project, tree
        self._names, self._measured = known_actions(project), list[Gains]()
        classes = project.problem.classes
        self._scale = 100 if classes else 1
        self.limits: list[tuple[DecimalBox, QComboBox]] = []
        self.rated = ListBox("Class whose rate decides", 10)
        self.rated.addItems(classes)
        self.rated.setCurrentIndex(project.positive)
        self.rated.setVisible(bool(classes))
        self.otherwise = action_box(
            [*self._names, NO_ACTION, _UNCHANGED], self._names[0], "Action of the other leaves"
        )
        self.more = QPushButton("Add a limit", autoDefault=False)
        self.preview, self._grid = Preview("This would give"), QGridLayout()
        self._grid.setColumnStretch(5, 1)
        self._grid.addWidget(label("Other leaves get"), _LAST_ROW, 0, 1, 3)
        self._grid.addWidget(self.otherwise, _LAST_ROW, 3)
        self._grid.addWidget(self.more, _LAST_ROW, 4, 1, 1)
        self._made = 0
        buttons, self.apply_button = self.cancel_and("Give the actions")
        what = "rate of" if classes else f"mean of {project.problem.roles.target}"
        what = self._tree.mean_name if self._tree.scale else what
        heading = hbox(label(f"By each leaf's training {what}"), self.rated, Stretch(1))
        vbox(heading, self._grid, Gap(6), (self.preview, 1), buttons, on=self)
        self.add_limit()
        self.more.clicked.connect(self.add_limit)
        self.otherwise.currentTextChanged.connect(self._update)
        self.rated.activated.connect(self._update)
        self.accepted.connect(self._apply)
        self.finished.connect(lambda: window.jobs.drop(self))
        window.jobs.start(self, lambda _: gains_of(project, tree), self._keep)

    def add_limit(self) -> None:
        """The first is the overall figure, and each further one is half of the last."""
        has_classes = self._scale > 1
        limit = DecimalBox(0, 100, suffix="%")
        if not has_classes:
            limit = DecimalBox(-LARGEST_SCALE, LARGEST_SCALE)
        overall = self._tree.shown_tally.means[0, self._project.positive] * self._scale
        limit.setValue(self.limits[-1][0].value() / 2 if self.limits else float(f"{overall:.2g}"))
        limit.setAccessibleName("Limit")
        limit.setFixedWidth(96)
        taken = {self.otherwise.currentText(), *(each.currentText() for _, each in self.limits)}
        unused = next((name for name in reversed(self._names) if name not in taken), "")
        action = action_box([*self._names, NO_ACTION], unused, "Action above the limit")
        remove = remove_button("Remove this limit")
        widgets = [
            label("Leaves above"),
            limit,
            label("get"),
            action,
            *[remove] * bool(self.limits),
        ]
        for column, widget in enumerate(widgets):
            self._grid.addWidget(widget, self._made, column)
        self._made += 1
        self.limits.append((limit, action))

        def drop() -> None:
            self.limits.remove((limit, action))
            for widget in widgets:
                widget.deleteLater()
            self._update()

        remove.clicked.connect(drop)
        limit.valueChanged.connect(self._update)
        action.currentTextChanged.connect(self._update)
        self._update()

    def _keep(self, measured: list[Gains]) -> None:
        self._measured = measured
        self._update()

    def _ruled(self) -> tuple[Tree, list[Gains]]:
        positive = max(self.rated.currentIndex(), 0)
        measured = [replace(each, positive=positive) for each in self._measured]
        bands = [Band(x.value() / self._scale, action.currentText()) for x, action in self.limits]
        if len(np.unique([each.above for each in bands])) < len(bands):
            raise UserError("Two limits are the same.")
        if not all(each.action.strip() for each in bands):
            raise UserError("Choose or type an action for each limit.")
        otherwise = self.otherwise.currentText()
        return by_rule(measured[0], bands, None if otherwise == _UNCHANGED else otherwise), measured

    def _update(self) -> None:
        self.more.setEnabled(len(self.limits) < _MOST_LIMITS)
        self.apply_button.setEnabled(False)
        if self._measured:
            try:
                self.preview.show_tree(*self._ruled())
                self.apply_button.setEnabled(True)
            except UserError as error:
                self.preview.say(str(error))

    def _apply(self) -> None:
        before, ruled = self._tree, self._ruled()[0]

        def change(project: Project, _: Progress) -> Project:
            if project.tree is not before:
                raise UserError("The tree changed before the rule could be applied. Try again.")
            return project if ruled is before else project.with_model(ruled)

        self._window.document.run("Give actions by a rule", change)
