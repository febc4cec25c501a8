"""The values of money: what each action earns or loses, by the outcome of the row."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QPushButton, QWidget

from engine.data.core.naming import quoted, shortened
from engine.data.core.table import Kind
from engine.errors import UserError
from engine.evaluation.policy.choosing import most_profitable
from engine.evaluation.policy.gains import Gains, gains_of
from engine.evaluation.policy.money import applying
from engine.model.payoffs import LARGEST_AMOUNT, Payoff, Payoffs, valued_actions
from engine.progress import Progress
from engine.trees.core.tree import Tree
from engine.trees.editing.assigning import action_name
from gui.editing.policy.commands import known_actions, with_money
from gui.editing.policy.preview import Preview
from gui.editing.policy.rule_dialog import action_box
from gui.widgets.buttons import remove_button
from gui.widgets.choices import SteadyBox
from gui.widgets.dialogs import Dialog
from gui.widgets.fields import DecimalBox
from gui.widgets.layout import Gap, Scroller, Stretch, hbox, vbox
from gui.widgets.text import label, tooltip
from gui.window.main_window import Window

_MOST_CLASSES = 20
_NO_COLUMN = "(no column)"
_INTRODUCTION = (
    "What one row is worth under each action. A loss is negative: a bad loan that loses 60% of its"
    " balance is 0 plus the balance times −0.6."
)


class Fields(NamedTuple):
    fixed: DecimalBox
    factor: DecimalBox
    column: QComboBox

    def payoff(self, action: str, outcome: str) -> Payoff:
        if not self.column.currentIndex():
            return Payoff(action, outcome, self.fixed.value())
        column = self.column.currentText()
        return Payoff(action, outcome, self.fixed.value(), column, self.factor.value())


class MoneyDialog(Dialog):
    def __init__(self, window: Window, choose: bool = False) -> None:
        """With `choose`, the analyst came for the most profitable actions."""
        project, tree = window.document.project, window.document.tree
        assert project is not None and tree is not None
        classes = project.problem.classes
        if len(classes) > _MOST_CLASSES:
            raise UserError(f"Money can be set for a target of at most {_MOST_CLASSES} classes.")
        super().__init__(window, "Money", "money_dialog")
        self._window, self._project, self._tree = window, project, tree
        self._known, self._saved = known_actions(project), applying(project.payoffs, classes)
        # For each action, its name and its fields by outcome.
        self.entries: list[tuple[QComboBox, dict[str, Fields]]] = []
        self._grid, self._rows, body = QGridLayout(), 1, QWidget()
        titles = ("Action", f"If {project.problem.roles.target} is" * bool(classes), "Amount")
        for column, title in enumerate((*titles, "", "Column", "", "Factor")):
            self._grid.addWidget(label(shortened(title, 30), "muted"), 0, column)
        self._grid.setColumnStretch(4, 1)
        self._grid.setVerticalSpacing(4)
        vbox(self._grid, Stretch(1), on=body, margins=0)
        self.more = QPushButton("Add an action", autoDefault=False)
        self.best = QCheckBox("Give each leaf its most profitable action")
        self.best.setToolTip(tooltip("The one that earns most on the leaf's training rows"))
        self.best.setChecked(choose or not tree.actions)
        self.preview = Preview("This would give")
        buttons, self.save_button = self.cancel_and("Save")
        scroller = Scroller(body)
        self.resize(900, 620)
        vbox(
            label(_INTRODUCTION, "muted", wrap=True),
            (scroller, 1),
            hbox(self.more, Stretch(1), self.best),
            Gap(6),
            self.preview,
            buttons,
            on=self,
        )
        used = [tree.actions.names[at] for at in tree.used_actions.tolist() if at >= 0]
        names = dict.fromkeys([*valued_actions(tuple(self._saved)), *used])
        for name in names or dict.fromkeys((self._known[0], self._known[-1])):
            self.add_action(name)
        self.more.clicked.connect(lambda: self.add_action(""))
        self.best.toggled.connect(self._update)
        self.accepted.connect(self._save)
        self.finished.connect(lambda: window.jobs.drop(self))

    def payoffs(self) -> Payoffs:
        """Raises UserError. With every value at 0, there is no money."""
        names: list[str] = []
        for box, _ in self.entries:
            name = action_name(box.currentText(), [*names, *self._known])
            if not name or name in names:
                raise UserError(f"{quoted(name)} is listed twice." if name else "Name each action.")
            names.append(name)
        payoffs = tuple(
            fields.payoff(name, outcome)
            for name, (_, by_outcome) in zip(names, self.entries, strict=True)
            for outcome, fields in by_outcome.items()
        )
        return payoffs if any(each.fixed or each.column for each in payoffs) else ()

    def add_action(self, name: str) -> None:
        box, by_outcome = action_box(self._known, name, "Action"), {}
        remove = remove_button("Remove this action's values")
        widgets: list[QWidget] = [box, remove]
        self._grid.addWidget(box, self._rows, 0)
        self._grid.addWidget(remove, self._rows, 7, Qt.AlignmentFlag.AlignRight)
        for outcome in self._project.problem.classes or ("",):
            saved = (x for x in self._saved if (x.action, x.outcome) == (name, outcome))
            fixed, factor, column = by_outcome[outcome] = self._fields(next(saved, Payoff(name)))
            row = [
                label(shortened(outcome, 24)),
                fixed,
                label("plus"),
                column,
                label("times"),
                factor,
            ]
            for at, widget in enumerate(row, 1):
                self._grid.addWidget(widget, self._rows, at)
            widgets += row
            self._rows += 1
        self.entries.append(entry := (box, by_outcome))

        def drop() -> None:
            self.entries.remove(entry)
            for widget in widgets:
                widget.deleteLater()
            self._update()

        remove.clicked.connect(drop)
        box.currentTextChanged.connect(self._update)
        if not name:
            box.setFocus()
        self._update()

    def _fields(self, payoff: Payoff) -> Fields:
        fixed, factor = (DecimalBox(-LARGEST_AMOUNT, LARGEST_AMOUNT) for _ in range(2))
        for box, name, value in (
            (fixed, "Amount", payoff.fixed),
            (factor, "Factor", payoff.factor),
        ):
            box.setAccessibleName(name)
            box.setFixedWidth(96)
            box.setValue(value)
            box.valueChanged.connect(self._update)
        numbers = [x.name for x in self._project.table.specs if x.kind is Kind.CONTINUOUS]
        # A column that has since gone stays in view, and the preview says what is wrong.
        numbers += [payoff.column] if payoff.column and payoff.column not in numbers else []
        column = SteadyBox("Column", 16)
        column.addItems([_NO_COLUMN, *numbers])
        column.setCurrentIndex(numbers.index(payoff.column) + 1 if payoff.column else 0)
        factor.setEnabled(bool(payoff.column))
        column.currentIndexChanged.connect(lambda at: factor.setEnabled(at > 0))
        column.currentIndexChanged.connect(self._update)
        return Fields(fixed, factor, column)

    def _update(self) -> None:
        self._window.jobs.drop(self)
        try:
            payoffs = self.payoffs()
        except UserError as error:
            self.save_button.setEnabled(False)
            self.preview.say(str(error))
            return
        self.save_button.setEnabled(True)
        self.best.setEnabled(len(valued_actions(payoffs)) > 1)
        project, tree, choose = replace(self._project, payoffs=payoffs), self._tree, self._chooses

        def work(_: Progress) -> tuple[Tree, list[Gains]]:
            measured = gains_of(project, tree)
            return most_profitable(measured[0]) if choose else tree, measured

        if choose or tree.actions:
            self._window.jobs.start(
                self,
                work,
                lambda made: self.preview.show_tree(*made),
                failed=lambda error: self.preview.say(str(error)),
            )
        else:
            self.preview.say("No leaf has an action yet." if payoffs else "Type the values above.")

    @property
    def _chooses(self) -> bool:
        return self.best.isEnabled() and self.best.isChecked()

    def _save(self) -> None:
        label = "Set the money" + ", and the most profitable actions" * self._chooses
        self._window.document.run(label, partial(with_money, self.payoffs(), self._chooses))
