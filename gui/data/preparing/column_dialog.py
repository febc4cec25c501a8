"""What the dialogs for a computed column share: its name, its use, and a check as one types."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from msgspec import structs
from PySide6.QtWidgets import QCheckBox, QVBoxLayout

from engine.data.core.formula import Formula
from engine.data.core.naming import quoted
from engine.data.core.table import ColumnSpec
from engine.data.formulas.previewing import Preview, preview
from engine.errors import UserError
from engine.progress import Progress
from engine.project import labelling, preparation
from engine.project.data_view import visible_table
from engine.project.project import Project
from gui.widgets.dialogs import Dialog
from gui.widgets.fields import limited_field
from gui.widgets.layout import Item, Stretch, hbox, vbox
from gui.widgets.text import label, menu_text
from gui.window.main_window import Window

# Runs on a worker. It gives the formula and any cautions, or raises UserError.
Draft = Callable[[], tuple[Formula, tuple[str, ...]]]


class Checked(NamedTuple):
    formula: Formula
    cautions: tuple[str, ...]
    preview: Preview


class ColumnDialog(Dialog):
    """`editing` is the computed column to change. A new one may replace `source` as an input."""

    ordinal = False

    def __init__(
        self, window: Window, project: Project, title: str, editing: str | None, source: str = ""
    ) -> None:
        super().__init__(window, title, "prepare")
        self.main, self.editing = window, editing
        # The outcomes of sealed rows stay out of sight here too.
        self.table = visible_table(project)
        self.checked: Checked | None = None
        self._accept_once_checked = False
        self.name = limited_field(editing or "", labelling.LONGEST_NAME, "The new column's name")
        self.name.setAccessibleName("Name")
        self.as_target = QCheckBox("Make it the target")
        self.as_target.setToolTip("The columns that it is made from then stop being inputs")
        self.instead = QCheckBox(menu_text(f"Use it instead of {quoted(source, 24)}"))
        self.status, self.problem = label(tone="muted", wrap=True), label(tone="warning", wrap=True)
        self.buttons, self.apply = self.cancel_and("Apply" if editing else "Add the column")
        self._replaces = bool(source) and editing is None and source != project.problem.roles.target
        self._is_target = editing == project.problem.roles.target
        self.instead.setChecked(self._replaces)
        self.as_target.setChecked(editing is None and source == project.problem.roles.target)
        self.as_target.toggled.connect(self.instead.setDisabled)
        self.finished.connect(lambda: window.jobs.drop(self))

    def lay_out(self, *body: Item) -> QVBoxLayout:
        self.name_title = label("Name")
        options = hbox(self.as_target, self.instead, Stretch(1), self.buttons)
        column = vbox(hbox(self.name_title, (self.name, 1)), *body, options, on=self)
        self.instead.setVisible(self._replaces)
        self.as_target.setVisible(not self._is_target)
        self.problem.hide()
        return column

    def draft(self) -> Draft:
        raise NotImplementedError

    def spec_for(self, formula: Formula) -> ColumnSpec:
        if self.editing is not None:
            return structs.replace(self.table[self.editing].spec, formula=formula)
        spare = max(self.table.specs, key=lambda spec: len(spec.name)).name[:150] + "+"
        return preparation.formula_spec(spare, formula, self.table, self.ordinal)

    def forget_check(self) -> None:
        """A click on the button then waits for the next one."""
        self.main.jobs.drop(self)
        self.checked, self._accept_once_checked = None, False
        self.apply.setEnabled(True)

    def check(self) -> None:
        """Call after any change."""
        self.forget_check()
        draft = self.draft()

        def work(_: Progress) -> Checked:
            formula, cautions = draft()
            return Checked(formula, cautions, preview(self.spec_for(formula), self.table))

        self.main.jobs.start(self, work, self.show_checked, failed=self.show_mistake, quiet=True)

    def show_checked(self, checked: Checked) -> None:
        self.checked = checked
        self.status.setText(checked.preview.summary)
        self._say(" ".join(checked.cautions[:2]))
        if self._accept_once_checked:
            self.accept()

    def show_mistake(self, error: Exception) -> None:
        if not isinstance(error, UserError):
            self.main.show_error(error)
        self.status.setText("")
        self._say(str(error))
        self.apply.setEnabled(False)

    def _say(self, problem: str) -> None:
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))
        self.status.setVisible(bool(self.status.text()) or not problem)

    def accept(self) -> None:
        self._accept_once_checked = self.checked is None
        if self.checked is None:
            return
        try:
            self.make_step(self.checked.formula)
        except UserError as error:
            self._say(str(error))
            self.name.setFocus()
            return
        super().accept()

    def make_step(self, formula: Formula) -> None:
        name = self.name.text()
        name = name if name == self.editing else labelling.free_name(self.table, name, self.editing)
        step = partial(
            preparation.with_formula,
            editing=self.editing,
            ordinal=self.ordinal,
            as_target=self.as_target.isChecked(),
            instead=self.instead.isChecked(),
        )
        self.main.document.run(
            f"{'Change' if self.editing else 'Add'} the column {quoted(name)}",
            lambda project, progress: step(project, name, formula, progress),
        )
