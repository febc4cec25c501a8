"""Cuts on a column of whole numbers are whole: "≤ 2", not "≤ 2.5".

The cut itself is lowered, so a later value of 2.3 goes where the label says. No training row moves.
"""

import math
from collections.abc import Collection
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import structs

from engine.arrays import Array, Ints
from engine.data.core.table import Column, Kind, Table
from engine.trees.core.splits import Cuts, Split
from engine.trees.core.structure import Structure
from engine.trees.kernels.nodes import floor_cuts, mark_cut_columns

_all_whole: WeakKeyDictionary[Column, bool] = WeakKeyDictionary()


def _are_whole(values: Array) -> bool:
    return not (np.floor(values) < values).any()


def has_whole_numbers(column: Column, rows: Ints) -> bool:
    """Whether these training rows hold no fraction. Other rows have no say."""
    if _all_whole.get(column):
        return True
    if column.kind is not Kind.CONTINUOUS or not _are_whole(column.values[rows[:64]]):
        return False
    if column not in _all_whole:
        _all_whole[column] = _are_whole(column.values)
    return _all_whole[column] or _are_whole(column.values[rows])


def whole_split(split: Split, table: Table, rows: Ints) -> Split:
    if not isinstance(split, Cuts) or not has_whole_numbers(table.columns[split.column], rows):
        return split
    cuts = tuple(cut if math.isinf(cut) else float(math.floor(cut)) for cut in split.cuts)
    return structs.replace(split, cuts=cuts) if len(set(cuts)) == len(cuts) else split


def whole_structure(
    structure: Structure, grown: Ints, table: Table, rows: Ints, binned: Collection[int] = ()
) -> Structure:
    """With whole cuts at the `grown` nodes. The others may have been typed by the analyst."""
    is_whole = np.zeros(len(table.columns), np.bool_)
    mark_cut_columns(structure.nodes, is_whole)
    for at in np.flatnonzero(is_whole).tolist():
        is_whole[at] = at not in binned and has_whole_numbers(table.columns[at], rows)
    if not is_whole.any():
        return structure
    numbers = structure.numbers.copy()
    floor_cuts(structure.nodes, grown.astype(np.int64, copy=False), is_whole, numbers)
    return replace(structure, numbers=numbers)
