"""Steps that change a column's role or kind, or the rows in use. Each refits every model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from msgspec import structs

from engine.arrays import Ints
from engine.data.core.problem import TargetKind
from engine.data.core.roles import Role, Roles
from engine.data.core.sampled import sampled_share
from engine.data.core.table import Kind, Table
from engine.data.formulas.columns import recomputed, relatives
from engine.data.reading import conversion
from engine.data.reading.proposals import (
    MOST_NUMERIC_CLASSES,
    is_identifier,
    settle_target,
    sounds_like_a_time,
)
from engine.data.reading.repeating_ids import is_repeating_id
from engine.errors import UserError
from engine.progress import Progress
from engine.project.project import Project
from engine.project.targets import with_classes_in_scope, without_leaks


def with_role(project: Project, names: Sequence[str], role: Role, progress: Progress) -> Project:
    """Give columns a role. A column that was alone in it becomes an input."""
    table, roles = project.table, project.problem.roles
    names = [name for name in names if roles.of(table[name].name) is not role]
    if not names:
        return project
    if roles.target in names:
        raise UserError(f"“{roles.target}” is the target. Make another column the target first.")
    if table.scope is not None and table.scope.name in names:
        raise UserError(f"“{table.scope.name}” is the rule for the rows, and has no other role.")
    if len(names) > 1 and role in (Role.TARGET, Role.WEIGHT, Role.COUNT, Role.EVENT):
        raise UserError(f"Only one column can be the {role.value}.")
    if role is Role.EVENT:
        return with_event(project, names[0], None, progress)
    changed = reassigned(roles, frozenset(names), role)
    if role is Role.TARGET:
        chosen = project.read_options.kind_of(table[changed.target].spec.as_read.name) is not None
        table = settle_target(_unsettled(project), changed.target, chosen)
        table = recomputed(table, [roles.target, changed.target])
        former, share = table[roles.target], sampled_share(project.sampled)
        if is_identifier(former) or is_repeating_id(former, table[changed.target], table, share):
            changed = reassigned(changed, frozenset([roles.target]), Role.IDENTIFIER)
        if changed.event is not None and not _event_carries_over(project, changed.target):
            changed = reassigned(changed, frozenset([changed.event]), Role.INPUT)
        project = replace(project, positive_class=None)
        table, changed = with_classes_in_scope(table, changed)
        changed = without_leaks(table, changed)
    return project.with_data(progress, table=table, roles=changed)


def _event_carries_over(project: Project, target: str) -> bool:
    """An event column tells of one time. It stays for a form of that, or if given ahead of it."""
    former = project.problem.roles.target
    return (
        project.problem.target_kind is not TargetKind.SURVIVAL
        or target in relatives(project.table.specs, former)
        or (sounds_like_a_time(target) and not sounds_like_a_time(former))
    )


def with_event(project: Project, name: str, value: str | None, progress: Progress) -> Project:
    """Make a column the event column, in which this value, or the plain one, marks an event."""
    if name == project.problem.roles.target:
        raise UserError(f"“{name}” is the target. Make another column the target first.")
    roles = reassigned(project.problem.roles, frozenset([name]), Role.EVENT)
    # A few distinct times, such as whole years, were taken for classes.
    table = _unsettled(project)
    table = table if table is project.table else recomputed(table, [roles.target])
    roles = without_leaks(table, structs.replace(roles, event_value=value))
    return project.with_data(progress, table=table, roles=roles)


def with_target(project: Project, name: str, progress: Progress) -> Project:
    return with_role(project, [name], Role.TARGET, progress)


def reassigned(roles: Roles, names: frozenset[str], role: Role) -> Roles:
    def single(holder: str | None, slot: Role) -> str | None:
        return min(names) if role is slot else None if holder in names else holder

    def several(holders: frozenset[str], slot: Role) -> frozenset[str]:
        return holders | names if role is slot else holders - names

    return Roles(
        target=min(names) if role is Role.TARGET else roles.target,
        weight=single(roles.weight, Role.WEIGHT),
        count=single(roles.count, Role.COUNT),
        event=single(roles.event, Role.EVENT),
        event_value=None if role is Role.EVENT or roles.event in names else roles.event_value,
        identifiers=several(roles.identifiers, Role.IDENTIFIER),
        ignored=several(roles.ignored, Role.IGNORED),
    )


def _unsettled(project: Project) -> Table:
    """The table with its target as numbers again, if only being the target made classes of them."""
    table, target = project.table, project.problem.target
    if (
        target.kind is Kind.NOMINAL
        and len(target.levels) <= MOST_NUMERIC_CLASSES
        and project.read_options.kind_of(target.spec.as_read.name) is None
        and not target.spec.labels
        and any(target.name in note for note in table.notes)
    ):
        with suppress(UserError):
            numbers = conversion.with_kind(table, target.name, Kind.CONTINUOUS).columns
            said = settle_target(Table(numbers), target.name).notes
            if said and said[-1] in table.notes:
                return Table(numbers, tuple(note for note in table.notes if note not in said))
    return table


def with_kind(
    project: Project, name: str, kind: Kind, progress: Progress, order: Sequence[str] = ()
) -> Project:
    """Change a column's kind. `order` lists an ordinal column's levels, lowest first."""
    column, options = project.table[name], project.read_options
    if kind is column.kind and tuple(order) in ((), column.levels):
        return project
    table = recomputed(conversion.with_kind(project.table, name, kind, order), [name])
    own = table[name].spec.as_read
    if own.kind is not kind or own.is_scope:
        raise UserError(f"“{name}” is computed, and its formula decides its kind.")
    if own.formula is None:
        orders = {other: levels for other, levels in options.orders.items() if other != own.name}
        if kind is Kind.ORDINAL:
            orders[own.name] = own.levels
        options = structs.replace(options, kinds={**options.kinds, own.name: kind}, orders=orders)
    return replace(project, read_options=options).with_data(progress, table=table)


def with_missing_codes(
    project: Project, name: str, codes: Sequence[str], progress: Progress
) -> Project:
    return with_codes_missing(project, {name: codes}, progress)


def with_codes_missing(
    project: Project, by_column: Mapping[str, Sequence[str]], progress: Progress
) -> Project:
    table, missing = project.table, dict(project.read_options.missing)
    for name, codes in by_column.items():
        spec = table[name].spec
        if spec.formula:
            raise UserError(f"“{name}” is computed. Let its formula give NULL for those values.")
        table, own = conversion.with_missing_codes(table, name, codes), spec.as_read.name
        added = conversion.own_levels(spec, codes)
        missing[own] = tuple(dict.fromkeys((*missing.get(own, ()), *added)))
    if table.specs == project.table.specs:
        return project
    options = structs.replace(project.read_options, missing=missing)
    return replace(project, read_options=options).with_data(
        progress, table=recomputed(table, list(by_column))
    )


def with_rows_excluded(project: Project, rows: Ints, exclude: bool, progress: Progress) -> Project:
    """Leave rows out of modelling, or with `exclude` false bring them back."""
    excluded = project.partition.own.excluded.copy()
    if (excluded[rows] == exclude).all():
        return project
    excluded[rows] = exclude
    return project.with_data(progress, excluded=excluded)
