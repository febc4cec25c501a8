"""The leaves that a project's rows reach, remembered so that an edit routes each row only once."""

import threading
import weakref
from typing import NamedTuple

import numpy as np

from engine.arrays import Ints
from engine.data.core.table import Table
from engine.trees.core.routing import leaves_reached
from engine.trees.core.structure import Structure

# Training, held-out and later rows, before and after an edit.
_REMEMBERED = 6


class _Routed(NamedTuple):
    structure: weakref.ref[Structure]
    table: weakref.ref[Table]
    rows: weakref.ref[Ints]
    leaves: Ints


_routed: list[_Routed] = []
# For an edited structure: the one before, and the node at and below which they differ.
_edits: weakref.WeakKeyDictionary[Structure, tuple[weakref.ref[Structure], int]]
_edits = weakref.WeakKeyDictionary()
# Panels ask at the same moment, and the second should wait for the answer of the first.
_routing = threading.Lock()


def note_edit(before: Structure, after: Structure, node: int) -> None:
    """The two have the same tests, except at and below `node`."""
    _edits[after] = weakref.ref(before), node


def remember(structure: Structure, table: Table, rows: Ints, leaves: Ints) -> None:
    """`leaves` is what `leaves_reached` gives. Neither array may change afterwards."""
    made = _Routed(weakref.ref(structure), weakref.ref(table), weakref.ref(rows), leaves)
    alive = [each for each in _routed if all(part() is not None for part in each[:3])]
    _routed[:] = [*alive, made][-_REMEMBERED:]


def remembered_leaves(structure: Structure, table: Table, rows: Ints) -> Ints:
    """As `leaves_reached`. The result is shared, so do not change it, or `rows`."""
    with _routing:
        if (leaves := _known(structure, table, rows)) is None:
            leaves = _after_edit(structure, table, rows)
            leaves = leaves_reached(structure, table, rows) if leaves is None else leaves
            remember(structure, table, rows, leaves)
        return leaves


def _known(structure: Structure, table: Table, rows: Ints) -> Ints | None:
    for each in tuple(_routed):
        if each.structure() is structure and each.table() is table and each.rows() is rows:
            return each.leaves
    return None


def _after_edit(structure: Structure, table: Table, rows: Ints) -> Ints | None:
    """Only the rows at the edited node are routed. The leaves after it move along."""
    earlier, node = _edits.get(structure, (None, 0))
    before = earlier() if earlier and node else None
    if before is None or (was := _known(before, table, rows)) is None:
        return None
    places, end = np.arange(len(before), dtype=np.int32), before.end[node]
    places[end:] += len(structure) - len(before)
    places[node:end] = -1
    leaves = places.take(was)
    inside = np.flatnonzero(leaves < 0)
    leaves[inside] = leaves_reached(structure, table, rows.take(inside))
    return leaves
