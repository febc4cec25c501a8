"""How rows are dealt: which stay together, and which come first."""

from __future__ import annotations

from datetime import datetime

import msgspec
import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.data.core.formatting import EPOCH
from engine.data.core.naming import quoted
from engine.data.core.table import Column, Kind, Table
from engine.errors import UserError

_ALL = slice(None)


class Dealing(msgspec.Struct, frozen=True, omit_defaults=True):
    """The rule for every split of the rows: held out, sealed, folds and a model's inner ones.

    With nothing set, single rows are dealt at random.
    """

    # Rows with the same value in this column stay together. A row without one stands alone.
    group: str | None = None
    # Without a `group`: rows that are equal in all of these columns stay together.
    copies: tuple[str, ...] = ()
    # The held-out rows are those with the highest dates or numbers here, or with a level.
    by: str | None = None
    # The lowest held-out value, or the level, as `value_text` writes it. Empty for a share.
    start: str = ""
    # Chosen from the table, and chosen again when the roles change.
    automatic: bool = False

    @property
    def is_random(self) -> bool:
        return self.group is None and not self.copies and self.by is None

    def deals_like(self, other: Dealing) -> bool:
        return msgspec.structs.replace(self, automatic=other.automatic) == other

    def suited_to(self, table: Table) -> Dealing:
        """Without the parts that name a column which the table lacks, or a lost order."""
        by = self.by if self.by is not None and self.by in table else None
        if by is not None and table[by].kind.has_levels and not self.start:
            by = None
        return Dealing(
            self.group if self.group is not None and self.group in table else None,
            tuple(name for name in self.copies if name in table),
            by,
            "" if by is None else self.start,
            self.automatic,
        )

    def groups(self, table: Table) -> Ints | None:
        """Each table row's group, numbered from 0. None if rows are dealt singly."""
        if self.group is not None:
            return groups_of(table[self.group])
        if not self.copies:
            return None
        keys = np.zeros(table.row_count, np.uint64)
        for name in self.copies:
            keys += value_hashes(table, name)
        # In the order of the rows, so that the draw does not depend on the hash.
        _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
        return np.argsort(np.argsort(first)).astype(np.int32)[numbers]

    def times(self, table: Table) -> Floats | None:
        """Each table row's place in time; the earliest where it has none. None without an order."""
        if self.by is None or table[self.by].kind.has_levels:
            return None
        times: Floats = np.nan_to_num(table[self.by].values, nan=-np.inf)
        return times

    def marked(self, table: Table) -> Mask | None:
        """The rows that `start` holds out. None if a share is held out."""
        if self.by is None:
            return None
        column = table[self.by]
        if not self.start and not column.kind.has_levels:
            return None
        value = start_value(column, self.start)
        marked: Mask = column.values == value if column.kind.has_levels else column.values >= value
        return marked

    def description(self, table: Table, noun: str = "row") -> str:
        """Such as "by time: the latest in “day” are held out"."""
        together = ""
        if self.group is not None:
            together = f"rows with the same {quoted(self.group)} stay together"
        elif len(self.copies) == 2:
            together = f"rows with the same {' and '.join(map(quoted, self.copies))} stay together"
        elif self.copies:
            together = "copied rows stay together"
        if self.by is None:
            return f"by group: {together}" if together else f"at random, {noun} by {noun}"
        name, kind = quoted(self.by), table[self.by].kind
        if kind.has_levels:
            rule = f"by a column: {name} = {self.start} is held out"
        elif self.start:
            rule = f"{name} from {self.start} is held out"
        else:
            rule = f"the {'latest' if kind is Kind.DATE else 'highest'} in {name} are held out"
        if not kind.has_levels:
            rule = f"by {'time' if kind is Kind.DATE else 'a column'}: {rule}"
        return f"{rule}, and in folds {together}" if together else rule


def groups_of(column: Column) -> Ints:
    """A number for each distinct value, and one of its own for each row without a value."""
    numbers = np.array(column.values, np.int32) if column.kind.has_levels else None
    if numbers is None:
        numbers = np.unique(column.values, return_inverse=True)[1].astype(np.int32)
    blank = np.flatnonzero(column.missing())
    numbers[blank] = numbers.max(initial=0) + 1 + np.arange(len(blank))
    return renumbered(numbers)


def renumbered(numbers: Ints) -> Ints:
    """Whole numbers from 0 upward, in the same order and without gaps."""
    ranks: Ints = (np.cumsum(np.bincount(numbers) > 0, dtype=np.int32) - 1)[numbers]
    return ranks


def value_hashes(table: Table, name: str, rows: Ints | slice = _ALL) -> Array:
    """64 bits for each cell. Summed over columns, they tell rows apart."""
    values = np.add(table[name].values[rows], 0.0, dtype=np.float64)  # -0.0 becomes 0.0
    values[np.isnan(values)] = np.inf
    bits = values.view(np.uint64)
    bits += np.uint64((table.position(name) + 1) * 0x9E3779B97F4A7C15 % 2**64)
    return mixed(bits)


def mixed(bits: Array) -> Array:
    """The finaliser of SplitMix64, in place."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits


def start_value(column: Column, text: str) -> float:
    try:
        if column.kind.has_levels:
            return column.levels.index(text)
        if column.kind is Kind.DATE:
            return (datetime.fromisoformat(text) - EPOCH).total_seconds()
        return float(text)
    except (ValueError, TypeError):
        wanted = {Kind.DATE: "a date, such as 2024-07-01", Kind.CONTINUOUS: "a number"}
        raise UserError(
            f"Rows are to be held out by {quoted(column.name)}, but {quoted(text)} is not"
            f" {wanted.get(column.kind, 'one of its levels')}."
        ) from None
