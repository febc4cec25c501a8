"""The commands that open the dialogs, which are imported on first use."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QMenu

from engine.data.reading.browsing import Filter
from engine.project.preparation import Step, StepKind
from gui.window.main_window import Window


def add_formula(window: Window, editing: str | None = None) -> None:
    from gui.data.preparing.formula_dialog import FormulaDialog

    if (project := window.document.project) is not None:
        FormulaDialog(window, project, editing).open()


def set_scope(window: Window, filters: Sequence[Filter] = ()) -> None:
    from engine.project.filter_rules import rule_of
    from gui.data.preparing.formula_dialog import ScopeDialog

    if (project := window.document.project) is not None:
        ScopeDialog(window, project, rule_of(filters, project.table)).open()


def rename(window: Window, name: str) -> None:
    from gui.data.preparing.label_dialog import LabelDialog

    if (project := window.document.project) is not None:
        LabelDialog(window, project, name).open()


def recode(window: Window, source: str, editing: str | None = None) -> None:
    """Group the column's levels, or band its numbers or dates."""
    from gui.data.preparing.band_dialog import BandDialog
    from gui.data.preparing.group_dialog import GroupDialog

    if (project := window.document.project) is not None:
        dialog = GroupDialog if project.table[source].kind.has_levels else BandDialog
        dialog(window, project, source, editing).open()


def edit_step(window: Window, step: Step) -> None:
    project = window.document.project
    if project is None or step.column not in project.table:
        return
    formula = project.table[step.column].spec.formula
    if step.kind is StepKind.SCOPE:
        set_scope(window)
    elif step.kind is StepKind.FORMULA:
        add_formula(window, step.column)
    elif step.kind in (StepKind.GROUPS, StepKind.BANDS) and formula is not None:
        recode(window, formula.columns()[0], step.column)
    else:
        rename(window, step.column)


def column_commands(window: Window, name: str) -> dict[str, Callable[[], None]]:
    """What can be done with one column, by caption."""
    project = window.document.project
    if project is None or name not in project.table:
        return {}
    spec = project.table[name].spec
    if spec.is_scope:
        return {"Edit the rule…": partial(set_scope, window)}
    return {
        "Rename and label…": partial(rename, window, name),
        "Group levels…" if spec.kind.has_levels else "Band…": partial(recode, window, name),
    }


def add_commands(menu: QMenu, window: Window, names: Sequence[str]) -> None:
    for caption, command in (column_commands(window, names[0]) if len(names) == 1 else {}).items():
        menu.addAction(caption, command)
    menu.addSeparator()
    menu.addActions([window.action(each) for each in ("add_formula", "set_scope")])
