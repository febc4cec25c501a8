"""Computed columns in a table: what each is made from, and their values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np
from msgspec.structs import replace

from engine.arrays import Floats, Mask
from engine.data.core.formatting import DAY, counted, value_text
from engine.data.core.formula import MISSING
from engine.data.core.naming import quoted
from engine.data.core.table import Column, ColumnSpec, Kind, Table
from engine.data.formulas.checking import FormulaError, Term, Type, checked
from engine.data.formulas.evaluating import Texts, numbers, texts
from engine.data.formulas.recoding import Banding
from engine.errors import UserError

IN_SCOPE = "in scope"
SCOPE_LEVELS = ("no", "yes")
MOST_LEVELS = 100_000


def as_read(table: Table) -> Table:
    """The file's own columns, under its own names and levels."""
    own = (each for each in table.columns if each.spec.formula is None)
    return Table(tuple(Column(each.spec.as_read, each.values) for each in own), table.notes)


def scope_notes(table: Table, fate: str) -> list[str]:
    """How many rows the rule leaves out, if any, and what becomes of them."""
    count = 0 if table.in_scope is None else int(np.count_nonzero(~table.in_scope))
    return [f"{counted(count, 'row')} out of scope: {fate}."] if count else []


def rows_in_scope(table: Table) -> Table:
    """Without the other rows, and with a note on them."""
    if table.in_scope is None:
        return table
    if not table.in_scope.any():
        raise UserError("No row of the file is in scope.")
    columns = tuple(Column(each.spec, each.values[table.in_scope]) for each in table.columns)
    return Table(columns, (*scope_notes(table, "left out"), *table.notes))


def sources(specs: Sequence[ColumnSpec], names: Iterable[str]) -> set[str]:
    """These columns and all from which they are made, directly or not."""
    formulas = {spec.name: spec.formula for spec in specs if spec.formula}
    found, pending = set(), list(names)
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += formulas[name].columns() if name in formulas else ()
    return found


def dependents(specs: Sequence[ColumnSpec], names: Iterable[str]) -> set[str]:
    """These columns and all that are made from any of them, directly or not."""
    found = set(names)
    for spec in in_order(specs):
        if spec.formula and found.intersection(spec.formula.columns()):
            found.add(spec.name)
    return found


def relatives(specs: Sequence[ColumnSpec], name: str) -> set[str]:
    """The columns that can give this one away: its sources, and what is made from those."""
    return dependents(specs, sources(specs, [name])) - {name}


def file_columns(specs: Sequence[ColumnSpec], positions: Iterable[int]) -> list[int]:
    """The columns that a file needs in order to give those at these positions."""
    names = sources(specs, (specs[at].name for at in positions))
    return [at for at, spec in enumerate(specs) if spec.name in names and not spec.formula]


def rule_for_new_rows(specs: Sequence[ColumnSpec], target: int) -> int | None:
    """The position of the rule for rows, unless it needs the outcome, which new rows lack."""
    outcome = set(file_columns(specs, [target]))
    rules = (at for at, spec in enumerate(specs) if spec.is_scope)
    return next((at for at in rules if outcome.isdisjoint(file_columns(specs, [at]))), None)


def out_of_scope(table: Table, target: int) -> Mask | None:
    """The rows that get no action. As in exported code, a rule on the outcome is not applied."""
    if table.in_scope is None or rule_for_new_rows(table.specs, target) is None:
        return None
    return ~table.in_scope


def in_order(specs: Sequence[ColumnSpec]) -> list[ColumnSpec]:
    """The computed columns, each after those that it uses."""
    computed = {spec.name: spec for spec in specs if spec.formula}
    uses = {name: spec.formula.columns() for name, spec in computed.items() if spec.formula}
    try:
        return [computed[x] for x in TopologicalSorter(uses).static_order() if x in computed]
    except CycleError as error:
        raise FormulaError(f"{quoted(error.args[1][0])} would be made from itself.") from None


def term_of(spec: ColumnSpec, specs: Sequence[ColumnSpec]) -> Term:
    """A computed column's checked formula. A test gives yes or no, and a rule is never missing."""
    assert spec.formula is not None
    term = checked(spec.formula, specs, Type.TEST if spec.is_scope else None)
    if term.type is not Type.TEST:
        return term
    no, yes = (Term("text", Type.TEXT, value=word) for word in SCOPE_LEVELS)
    term = Term("if", Type.TEXT, (term, yes, no))
    return Term("coalesce", Type.TEXT, (term, no)) if spec.is_scope else term


def computed(spec: ColumnSpec, table: Table) -> Column:
    """The column on the rows that models learn from, which settle its kind and levels.

    As far as they still apply, it keeps the kind, the order of levels and the labels in `spec`.
    """
    term = term_of(spec, table.specs)
    plain = replace(spec.as_read, name=spec.name, file_name="", has_time=False)
    if term.type is Type.TEXT:
        result = texts(term, table)
        found = list(result.levels)
        if spec.is_scope:
            found = list(SCOPE_LEVELS)
        elif spec.kind is not Kind.ORDINAL or Banding.of(spec.formula or MISSING) is None:
            # An empty band keeps its place, since a later file may fill it.
            counts = np.bincount(result.codes + 1, minlength=len(found) + 1)[1:]
            found = [found[at] for at in np.flatnonzero(counts)]
            found = found if spec.kind is Kind.ORDINAL else sorted(found, key=str.casefold)
    else:
        values = numbers(term, table)
        if term.type is Type.DATE:
            has_time = bool((np.floor(values / DAY) * DAY < values).any())
            return Column(replace(plain, kind=Kind.DATE, levels=(), has_time=has_time), values)
        if not spec.kind.has_levels or len(np.unique(values)) > MOST_LEVELS:
            return Column(replace(plain, kind=Kind.CONTINUOUS, levels=()), values)
        result = _as_texts(values)
        found = list(result.levels)
    levels = plain.levels if set(plain.levels) == set(found) else tuple(found)
    plain = replace(plain, kind=spec.kind if spec.kind.has_levels else Kind.NOMINAL, levels=levels)
    return Column(plain.labelled(dict(spec.labels)), result.over(levels))


def may_lack_levels(spec: ColumnSpec, table: Table) -> bool:
    """Whether other rows could give a computed column a level that it does not have."""
    if spec.formula is None or not spec.kind.has_levels or spec.is_scope:
        return False
    term = term_of(spec, table.specs)
    return term.type is not Type.TEXT or not {*texts(term, table).levels} <= {*spec.as_read.levels}


def with_levels(table: Table, name: str, further: Iterable[str]) -> Table:
    """With more levels in a computed column, in the order that `computed` would give them."""
    column = table[name]
    plain, term = column.spec.as_read, term_of(column.spec, table.specs)
    found = {*plain.levels, *further}
    if term.type is not Type.TEXT:
        levels = sorted(found, key=float)
    elif plain.kind is Kind.ORDINAL:
        levels = [each for each in texts(term, table).levels if each in found]
    else:
        levels = sorted(sorted(found), key=str.casefold)
    spec = replace(plain, levels=tuple(levels)).labelled(dict(column.spec.labels))
    return table.with_column(Column(spec, Texts(column.values, plain.levels).over(levels)))


def _as_texts(values: Floats) -> Texts:
    distinct = np.unique(values[~np.isnan(values)])
    codes = np.where(np.isnan(values), -1, np.searchsorted(distinct, values))
    number = ColumnSpec("", Kind.CONTINUOUS)
    return Texts(codes, tuple(value_text(number, each) for each in distinct.tolist()))


def recomputed(table: Table, changed: Iterable[str] | None = None) -> Table:
    """With fresh values in the computed columns: all, or the `changed` and those that use them."""
    stale = None if changed is None else dependents(table.specs, changed)
    for spec in in_order(table.specs):
        if stale is None or spec.name in stale:
            try:
                table = table.with_column(computed(spec, table))
            except FormulaError as error:
                owner = "The rule for rows" if spec.is_scope else f"The formula {quoted(spec.name)}"
                raise FormulaError(f"{owner} would no longer work. {error}") from None
    return table


def completed(
    specs: Sequence[ColumnSpec], read: Mapping[str, Column], row_count: int
) -> tuple[dict[str, Column], dict[str, Column]]:
    """A later file's computed columns: with exactly their specs, and with any further levels.

    The columns in `read` may have further levels, since a formula tells new text from missing. A
    computed column is left out if one that it uses is.
    """
    # A formula may be a constant, and a table takes its length from its first column.
    known = {"": Column(ColumnSpec("", Kind.CONTINUOUS), np.empty(row_count)), **read}
    columns = {}
    for spec in in_order(specs):
        assert spec.formula is not None
        if not all(name in known for name in spec.formula.columns()):
            continue
        term, table = term_of(spec, specs), Table(tuple(known.values()))
        if not spec.kind.has_levels:
            known[spec.name] = columns[spec.name] = Column(spec, numbers(term, table))
            continue
        result = texts(term, table) if term.type is Type.TEXT else _as_texts(numbers(term, table))
        plain = spec.as_read
        columns[spec.name] = Column(spec, result.over(plain.levels))
        known[spec.name] = Column(replace(plain, levels=result.levels), result.codes)
    return columns, {name: known[name] for name in columns}
