"""Columns in the form that the split search reads. Each is sorted once, for every tree and edit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.core.table import Column, Kind
from engine.progress import Progress
from engine.threads import parallel_map
from engine.trees.core.routing import address_of
from engine.trees.kernels import sorting
from engine.trees.kernels.records import BINNED, DATE, NOMINAL, NUMBER, ORDINAL, ROW_MASK

# With at most this many distinct values, counting them at each node beats keeping a sorted list.
_MOST_COUNTED_VALUES = 254
_ROWS_PER_COUNTED_VALUE = 32
# With at most this many, finding them by a hash table beats sorting the rows.
_MOST_HASHED_VALUES = 4096
_ROWS_WORTH_THREADS = 5000
KINDS = {Kind.CONTINUOUS: NUMBER, Kind.DATE: DATE, Kind.ORDINAL: ORDINAL, Kind.NOMINAL: NOMINAL}


@dataclass(frozen=True, eq=False)
class Coded:
    """A code below `levels` for each row, and the number that each stands for.

    Missing is -1, or `levels` if the codes are bytes.
    """

    kind: int
    codes: Array
    levels: int
    values: Floats

    @cached_property
    def packed(self) -> Array:
        """As bytes if they fit, with `levels` where missing: more of them stay in the cache."""
        if self.levels > 255 or self.codes.dtype == np.uint8:
            return self.codes
        return np.minimum(self.codes.astype(np.uint8), np.uint8(self.levels))

    @cached_property
    def fields(self) -> tuple[int, ...]:
        """Those of its COLUMN record, from `kind` to `values`."""
        codes, narrow = address_of(self.packed), self.packed.itemsize == 1
        return self.kind, 0, 0, codes, narrow, self.levels, address_of(self.values)


@dataclass(frozen=True, eq=False)
class Sorted:
    """All rows by value, the first `present` having one. See sorting.NEW_VALUE."""

    kind: int
    order: Ints
    present: int
    values: Floats

    @cached_property
    def fields(self) -> tuple[int, ...]:
        return self.kind, address_of(self.order), self.present, 0, 0, 0, address_of(self.values)


_encodings: WeakKeyDictionary[Column, Coded | Sorted] = WeakKeyDictionary()


def encoded(column: Column) -> Coded | Sorted:
    """As codes if it has few values, or else sorted. Both give the same trees."""
    if column not in _encodings:
        # The first of two threads wins, because kernels may already have its address.
        _encodings.setdefault(column, _encode(column))
    return _encodings[column]


def encoded_fields(columns: Sequence[Column], progress: Progress) -> list[tuple[int, ...]]:
    """The `fields` of each column's encoding, which lives as long as the column."""

    def encode(column: Column) -> tuple[int, ...]:
        progress.check()
        return encoded(column).fields

    new = [column for column in columns if column not in _encodings]
    if new and len(new[0].values) >= _ROWS_WORTH_THREADS:
        parallel_map(encode, new)
    return list(map(encode, columns))


def binned(column: Column, edges: Floats) -> Coded:
    """A number's code is how many of the ascending `edges` lie below it."""
    codes, bounded = np.empty(len(column.values), np.int32), np.append(edges, np.inf)
    sorting.code_by_edges(_numbers(column), bounded, codes)
    return Coded(BINNED, codes, len(bounded), bounded)


def sorted_rows(column: Column, rows: Ints) -> Ints:
    """Those of `rows` that have a value, in ascending order of it."""
    encoding = encoded(column)
    if isinstance(encoding, Coded):
        rows = rows[~column.missing()[rows]]
        codes = encoding.codes[rows].astype(np.min_scalar_type(encoding.levels))
        return rows[np.argsort(codes, kind="stable")]
    wanted = np.zeros(len(column.values), np.bool_)
    wanted[rows] = True
    order = encoding.order[: encoding.present] & ROW_MASK
    return order.compress(wanted.take(order))


def _numbers(column: Column) -> Floats:
    # A read-only array would make every kernel compile a second time.
    return column.values if column.values.flags.writeable else column.values.copy()


def _encode(column: Column) -> Coded | Sorted:
    kind = KINDS[column.kind]
    if column.kind.has_levels:
        return Coded(kind, column.values, len(column.levels), np.empty(0))
    values, size = _numbers(column), len(column.values)
    most = min(_MOST_HASHED_VALUES, size // _ROWS_PER_COUNTED_VALUE) + 1
    slots, codes = np.zeros(4 << most.bit_length(), np.int32), np.empty(size, np.int32)
    distinct, counts = np.empty(most), np.empty(most, np.int32)
    if (found := sorting.code_values(values, slots, codes, distinct, counts)) < 0:
        keys, order = np.empty(size, np.int64), codes
        sorting.pack_keys(values, keys)
        keys.sort()
        present = sorting.finish_order(values.ctypes.data, keys.ctypes.data, size, order)
        return Sorted(kind, order, present, column.values)
    # Missing comes last.
    ascending = np.argsort(distinct[:found])
    levels = found - int(np.isnan(distinct[:found]).any())
    if levels <= _MOST_COUNTED_VALUES:
        ranks = np.full(found, levels, np.uint8)
        ranks[ascending[:levels]] = np.arange(levels)
        return Coded(kind, ranks.take(codes), levels, distinct[ascending[:levels]])
    starts, order = np.empty(found, np.int32), np.empty(size, np.int32)
    starts[ascending] = np.cumsum(counts[ascending]) - counts[ascending]
    firsts = starts[ascending[:levels]]
    sorting.order_by_codes(codes, starts, order)
    order[firsts] |= sorting.NEW_VALUE
    return Sorted(kind, order, int(counts[ascending[:levels]].sum()), column.values)
