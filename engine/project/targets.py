"""What follows for the roles from computed columns and the rule for rows."""

from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from engine.data.core.formula import Formula, call, column
from engine.data.core.naming import listed, quoted
from engine.data.core.roles import Role, Roles
from engine.data.core.table import ColumnSpec, Table
from engine.data.formulas.columns import computed, dependents, relatives, with_levels

_NARROWED = "{} in scope"


def outcome_relatives(table: Table, roles: Roles) -> set[str]:
    """The columns that give away the target or the event by the way that they are made."""
    outcomes = {roles.target, roles.event or roles.target}
    found = {name for outcome in outcomes for name in relatives(table.specs, outcome)}
    return found - outcomes - {spec.name for spec in table.specs if spec.is_scope}


def without_leaks(table: Table, roles: Roles, spared: Collection[str] = ()) -> Roles:
    """Those of the outcome's relatives that are inputs are ignored, unless `spared`."""
    leaks = {name for name in outcome_relatives(table, roles) if roles.of(name) is Role.INPUT}
    rules = {spec.name for spec in table.specs if spec.is_scope}
    return replace(roles, ignored=roles.ignored | leaks.difference(spared) | rules)


def leak_notes(table: Table, roles: Roles) -> list[str]:
    related = outcome_relatives(table, roles)
    names = [
        quoted(spec.name)
        for spec in table.specs
        if spec.name in related and roles.of(spec.name) is Role.IGNORED
    ]
    note = f"Not used to predict {quoted(roles.target)}, since a formula ties them to it"
    return [f"{note}: {listed(names, 8)}."] if names else []


def _without_levels(name: str, levels: Collection[str]) -> Formula:
    return call("if", call("not", call("in", column(name), *levels)), column(name))


def unnarrowed(table: Table, target: str) -> str:
    """The column that the target is a copy of, without the classes out of scope; or else itself."""
    made = table[target].spec
    source = made.formula.args[-1].text if made.formula and made.formula.args else ""
    return source if source in table and target == _NARROWED.format(source) else target


def with_classes_in_scope(
    table: Table, roles: Roles, unsampled: Collection[str] = ()
) -> tuple[Table, Roles]:
    """A class that only rows out of scope have is no class of the problem.

    The target is then a copy without that class, for as long as the rule leaves it empty.
    `unsampled` are classes, as files have them, that rows in scope beyond the table have.
    """
    if (source := unnarrowed(table, roles.target)) != roles.target:
        if len(dependents(table.specs, [roles.target])) > 1:
            return table, roles
        table = table.without(roles.target)
        roles = replace(roles, target=source, ignored=roles.ignored - {source})
    target, name = table[roles.target], _NARROWED.format(roles.target)
    if table.in_scope is None or not target.kind.has_levels or name in table:
        return table, roles
    counts = np.bincount(target.values[table.in_scope] + 1, minlength=len(target.levels) + 1)[1:]
    counts += [level in unsampled for level in target.spec.as_read.levels]
    empty = [target.spec.as_read.levels[at] for at in np.flatnonzero(counts == 0)]
    if not empty or np.count_nonzero(counts) < 2:
        return table, roles
    kept = tuple(target.levels[at] for at in np.flatnonzero(counts))
    formula = _without_levels(target.name, empty)
    spec = ColumnSpec(name, target.kind, kept, formula=formula, labels=target.spec.labels)
    table = table.with_column(computed(spec, table))
    table = with_levels(table, name, unsampled) if unsampled else table
    return table, replace(roles, target=name)
