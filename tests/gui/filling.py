"""Filling in a dialog as somebody would who means to accept it."""

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialogButtonBox, QMessageBox, QPushButton

from engine.data.core.table import Kind
from engine.data.formulas.wording import name_text
from gui.data.preparing.column_dialog import ColumnDialog
from gui.data.preparing.formula_dialog import FormulaDialog, ScopeDialog
from gui.editing.note_dialog import NoteDialog
from gui.editing.policy.commands import NameDialog
from gui.editing.policy.money_dialog import MoneyDialog
from gui.evaluation.dealing_dialog import DealingDialog
from gui.widgets.fields import DecimalBox

Role = QDialogButtonBox.ButtonRole


def _type(field, text):
    field.selectAll()
    QTest.keyClicks(field, text)


def _formula(dialog, project, random):
    target = project.problem.roles.target
    numbers = [x for x in project.table.columns if x.kind is Kind.CONTINUOUS and x.name != target]
    if numbers := [each for each in numbers if len(each.present()) and each.name != dialog.editing]:
        column = random.choice(numbers)
        ending = f"> {column.present().min()}" if isinstance(dialog, ScopeDialog) else "* 2 + 1"
        dialog.field.setPlainText(f"{name_text(column.name)} {ending}")


def fill_in(dialog, project, random):
    """Only what the dialog's own proposals leave empty, or would leave without effect."""
    name = f"new {random.randrange(10**6)}"
    if isinstance(dialog, FormulaDialog):
        _formula(dialog, project, random)
    if isinstance(dialog, ColumnDialog | NameDialog | NoteDialog) and dialog.name.isVisible():
        _type(dialog.name, name)
    elif isinstance(dialog, MoneyDialog):
        for _, by_outcome in dialog.entries:
            for fields in by_outcome.values():
                _type(fields.fixed, str(random.randint(-90, 90)))
    elif isinstance(dialog, DealingDialog):
        dialog.together.setCurrentIndex(1)
        dialog.together.activated.emit(1)
    elif dialog.objectName() == "survival_time":
        _type(dialog.findChild(DecimalBox), str(random.randint(2, 20)))


def accepting_button(dialog, random):
    """The button that does what the dialog is for. None if it only shows something."""
    if isinstance(dialog, QMessageBox):
        roles = (QMessageBox.ButtonRole.AcceptRole, QMessageBox.ButtonRole.YesRole)
        buttons = [each for each in dialog.buttons() if dialog.buttonRole(each) in roles]
        return random.choice(buttons) if buttons else None
    buttons = [each for each in dialog.findChildren(QPushButton) if each.property("primary")]
    for box in dialog.findChildren(QDialogButtonBox):
        buttons += [each for each in box.buttons() if box.buttonRole(each) == Role.AcceptRole]
    return next((each for each in buttons if each.isVisible()), None)
