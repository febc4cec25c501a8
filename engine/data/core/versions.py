"""Two versions of one table: giving them the same columns, and finding the rows that they share."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.arrays import Array, Ints
from engine.data.core.dealing import value_hashes
from engine.data.core.roles import Role, Roles
from engine.data.core.table import Column, ColumnSpec, Table

# Columns tell rows apart if they give this share of the rows a key of their own.
_NEARLY_ALL = 0.9


def conformed(table: Table, specs: Sequence[ColumnSpec]) -> Table:
    """The rows of `table` in these columns, matched by name. What it lacks is missing."""
    columns = {column.name: column for column in table.columns}

    def values(spec: ColumnSpec) -> Array:
        own = columns.get(spec.name)
        if own is not None and own.kind.has_levels and spec.kind.has_levels:
            if spec.levels[: len(own.levels)] == own.levels:
                return own.values
            position = {level: at for at, level in enumerate(spec.levels)}
            codes = [*(position.get(level, -1) for level in own.levels), -1]
            return np.array(codes, np.int32)[own.values]
        if own is not None and own.kind is spec.kind:
            return own.values
        return np.full(table.row_count, np.int32(-1) if spec.kind.has_levels else np.nan)

    return Table(tuple(Column(spec, values(spec)) for spec in specs), table.notes)


def earlier_rows(old: Table, new: Table, roles: Roles, same_file: bool = False) -> Ints:
    """For each new row, the old row that it is, or -1. The tables have the same columns.

    Rows are paired first by all their values. The rest are paired by an identifier or, without
    one, by the inputs that still tell them apart; and in the `same_file`, by their place.
    """
    found = np.full(new.row_count, -1, np.int32)
    free = np.ones(old.row_count, np.bool_)
    for old_keys, new_keys in _keys(old, new, roles, same_file):
        olds, news = np.flatnonzero(free), np.flatnonzero(found < 0)
        paired = _paired(old_keys[olds], new_keys[news])
        found[news[paired >= 0]] = taken = olds[paired[paired >= 0]]
        free[taken] = False
        if not free.any() or found.min() >= 0:
            break
    return found


def _keys(old: Table, new: Table, roles: Roles, same_file: bool) -> Iterator[tuple[Array, Array]]:
    def hashed(names: Sequence[str]) -> tuple[Array, Array]:
        keys = np.zeros(old.row_count, np.uint64), np.zeros(new.row_count, np.uint64)
        for name in names:
            for key, table in zip(keys, (old, new), strict=True):
                key += value_hashes(table, name)
        return keys

    def tells_apart(keys: Array) -> bool:
        return bool(np.count_nonzero(np.diff(np.sort(keys))) + 1 >= _NEARLY_ALL * len(keys))

    shared = [
        spec.name
        for spec in new.specs
        if not (old[spec.name].missing().all() or new[spec.name].missing().all())
    ]
    if shared:
        yield hashed(shared)
    if roles.count is not None:
        # The same combination, with more or fewer cases.
        yield hashed([name for name in shared if name != roles.count])
    # A mere row number is another row's in the next file.
    ids = [name for name in shared if roles.of(name) is Role.IDENTIFIER and not _counts(new[name])]
    ids = [name for name in ids if not old[name].has_missing and tells_apart(hashed([name])[0])]
    for name in ids[:1]:
        yield hashed([name])
    others = [name for name in shared if roles.of(name) is not Role.IDENTIFIER] if not ids else []
    # Such as the date of the extract, or an outcome that has since come in.
    steady = [name for name in others if name != roles.target and _is_steady(*hashed([name]))]
    numbers = [name for name in shared if roles.of(name) is Role.IDENTIFIER] if not ids else []
    for names in (others, [*steady, *numbers], steady):
        if names and tells_apart((keys := hashed(names))[0]):
            yield keys
    if same_file and old.row_count == new.row_count:
        yield np.arange(old.row_count), np.arange(new.row_count)


def _counts(column: Column) -> bool:
    """Whether it runs 0, 1, 2 or 1, 2, 3 down the rows."""
    values = column.values
    return not column.kind.has_levels and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _is_steady(old: Array, new: Array) -> bool:
    fewer, more = sorted((old, new), key=len)
    return bool(np.isin(fewer[:: max(len(fewer) // 200, 1)], more).mean() >= 0.5)


def _paired(old: Array, new: Array) -> Ints:
    """For each new key, a position of the same in `old`, or -1. Repeats pair off in order."""
    old_order, new_order = np.argsort(old, kind="stable"), np.argsort(new, kind="stable")
    old, new = old[old_order], new[new_order]
    places = np.searchsorted(old, new) + np.arange(len(new)) - np.searchsorted(new, new)
    hit = places < np.searchsorted(old, new, "right")
    paired = np.full(len(new), -1, np.int32)
    paired[new_order[hit]] = old_order[places[hit]]
    return paired
