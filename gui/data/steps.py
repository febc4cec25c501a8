"""Changes to the data, as steps of the history, and the menu entries that ask for them."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from engine.arrays import Ints
from engine.data.core.events import event_choices, plain_event_value
from engine.data.core.formatting import counted
from engine.data.core.naming import listed, quoted
from engine.data.core.partition import Part
from engine.data.core.roles import Role
from engine.data.core.table import Kind
from engine.data.reading.suspects import suspected_codes
from engine.progress import Progress
from engine.project import columns
from engine.project.data_view import visible_table
from engine.project.project import Project
from gui.document import Document
from gui.widgets.dialogs import ask
from gui.widgets.owner import main_window

ROLE_TIPS = {
    Role.INPUT: "Models may use it",
    Role.TARGET: "What the models predict",
    Role.WEIGHT: "How much each row weighs, such as a survey weight",
    Role.COUNT: "How many cases each row stands for, as in a frequency table",
    Role.EVENT: "For survival times: whether the event happened",
    Role.IDENTIFIER: "Names the rows; kept from the models",
    Role.IGNORED: "Kept from the models",
}
KIND_TIPS = {
    Kind.CONTINUOUS: "Numbers, split at a threshold",
    Kind.NOMINAL: "Categories in no order, split into groups",
    Kind.ORDINAL: "Categories in order, split between neighbours",
    Kind.DATE: "Dates and times, split at a moment",
}
_ROLE_STEPS = {
    Role.INPUT: "Use {} as input",
    Role.IDENTIFIER: "Set {} aside as identifier",
    Role.IGNORED: "Ignore {}",
}


def _ask_for_event_value(parent: QWidget, document: Document, name: str) -> bool:
    """Whether the column's coding leaves a doubt, about which the analyst is then asked."""
    project = document.project
    values = event_choices(project.table[name]) if project else []
    if not values or plain_event_value(name, values) is not None:
        return False

    def choose(value: str) -> None:
        document.run(
            f"Make {quoted(name)} the event",
            lambda project, progress: columns.with_event(project, name, value, progress),
        )

    question = f"Which value of {quoted(name)} marks an event? All others count as censored."
    ask(main_window(parent), question, {value: partial(choose, value) for value in values})
    return True


def choose_role(parent: QWidget, document: Document, names: Sequence[str], role: Role) -> None:
    is_event = role is Role.EVENT and len(names) == 1
    if not (is_event and _ask_for_event_value(parent, document, names[0])):
        set_role(document, names, role)


def set_role(document: Document, names: Sequence[str], role: Role) -> None:
    subject = quoted(names[0]) if len(names) == 1 else counted(len(names), "column")
    document.run(
        _ROLE_STEPS.get(role, f"Make {{}} the {role.value}").format(subject),
        lambda project, progress: columns.with_role(project, names, role, progress),
    )


def set_kind(document: Document, name: str, kind: Kind) -> None:
    document.run(
        f"Make {quoted(name)} {'a date' if kind is Kind.DATE else kind.value}",
        lambda project, progress: columns.with_kind(project, name, kind, progress),
    )


def set_order(document: Document, name: str, order: Sequence[str]) -> None:
    document.run(
        f"Reorder the levels of {quoted(name)}",
        lambda project, progress: columns.with_kind(project, name, Kind.ORDINAL, progress, order),
        key=f"order {name}",
    )


def declare_missing(document: Document, name: str, codes: Sequence[str]) -> None:
    document.run(
        f"Count {listed(codes)} as missing in {quoted(name)}",
        lambda project, progress: columns.with_missing_codes(project, name, codes, progress),
    )


def declare_suspected_codes(document: Document) -> None:
    def change(project: Project, progress: Progress) -> Project:
        codes = suspected_codes(visible_table(project), project.problem.roles)
        return columns.with_codes_missing(project, codes, progress)

    document.run("Count the far-off codes as missing", change)


def row_noun(project: Project | None) -> str:
    return "sample row" if project and project.sampled else "row"


def exclude(document: Document, rows: Ints, excluded: bool) -> None:
    document.run(
        f"{'Exclude' if excluded else 'Include'} {counted(len(rows), row_noun(document.project))}",
        lambda project, progress: columns.with_rows_excluded(project, rows, excluded, progress),
    )


def include_all(document: Document) -> None:
    document.run(
        "Include all rows",
        lambda project, progress: columns.with_rows_excluded(
            project, project.partition.own.rows(Part.EXCLUDED), False, progress
        ),
    )


def has_excluded_rows(document: Document) -> bool:
    return document.project is not None and document.project.partition.own.sizes[Part.EXCLUDED] > 0


def add_column_menus(menu: QMenu, document: Document, names: Sequence[str]) -> None:
    """Submenus for the columns' role and, for a single column, its kind."""
    project = document.project
    if project is None:
        return

    def add(submenu: QMenu, text: str, chosen: bool, choose: Callable[[], None]) -> None:
        action = submenu.addAction(text.capitalize(), choose)
        action.setCheckable(True)
        action.setChecked(chosen)

    roles, held = menu.addMenu("Role"), {project.problem.roles.of(name) for name in names}
    for role in Role if len(names) == 1 else _ROLE_STEPS:
        add(roles, role.value, held == {role}, partial(choose_role, menu, document, names, role))
    if len(names) == 1:
        kinds, now = menu.addMenu("Kind"), project.table[names[0]].kind
        for kind in Kind:
            add(kinds, kind.value, kind is now, partial(set_kind, document, names[0], kind))
