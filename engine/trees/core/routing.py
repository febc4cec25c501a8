"""Sending rows down a tree."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Array, Ints
from engine.data.core.table import Table
from engine.threads import parallel_map, thread_count
from engine.trees.core.splits import Split
from engine.trees.core.structure import Structure
from engine.trees.kernels.routing import SPARE_WORDS, route

_FEWEST_BLOCK_ROWS, _MOST_BLOCK_ROWS = 1 << 14, 1 << 16
_addresses: WeakKeyDictionary[Table, Ints] = WeakKeyDictionary()


def as_indices(values: Ints) -> Ints:
    """In the one form that kernels are compiled for."""
    return np.require(values, np.int32, ["C", "W"])


def address_of(array: Array | None) -> int:
    """0 for None. Valid while the array lives."""
    return 0 if array is None else int(array.ctypes.data)


def column_addresses(table: Table) -> Ints:
    """Valid while the table lives."""
    if table not in _addresses:
        for column in table.columns:
            expected = np.int32 if column.kind.has_levels else np.float64
            if column.values.dtype != expected or not column.values.flags.c_contiguous:
                raise TypeError(f"{column.name!r} is not a contiguous {expected.__name__} array")
        _addresses[table] = np.array([address_of(each.values) for each in table.columns], np.int64)
    return _addresses[table]


def tree_addresses(structure: Structure, first_child: Ints, table: Table) -> Ints:
    parts = (structure.keys, structure.numbers, first_child, structure.links[1])
    return np.array([address_of(part) for part in (*parts, column_addresses(table))])


def scratch_for(structure: Structure, row_count: int) -> Ints:
    return np.empty(5 * row_count + len(structure) + SPARE_WORDS + 4, np.int64)


def leaves_reached(
    structure: Structure,
    table: Table,
    rows: Ints | None = None,
    lookups: Sequence[tuple[Array, Array]] = (),
) -> Ints:
    """The index of the leaf that each of `rows` (all by default) ends in.

    Each of `lookups` is an array by node, and an array by row to fill with its leaves' values.
    """
    wanted = np.arange(table.row_count, dtype=np.int32) if rows is None else as_indices(rows)
    reached = np.empty(len(wanted), np.int32)
    tree = tree_addresses(structure, structure.links[0], table)
    size = min(max(-(-len(wanted) // thread_count()), _FEWEST_BLOCK_ROWS), _MOST_BLOCK_ROWS)

    def route_block(begin: int) -> None:
        block = wanted[begin : begin + size]
        room = (np.empty(len(block), np.int64), scratch_for(structure, len(block)), reached[begin:])
        route(structure.nodes, tree, block, *map(address_of, room))
        leaves = reached[begin : begin + size].astype(np.intp) if lookups else block
        for by_node, by_row in lookups:
            by_node.take(leaves, axis=0, out=by_row[begin : begin + size], mode="clip")

    parallel_map(route_block, range(0, len(wanted), size))
    return reached


def rows_at(structure: Structure, node: int, table: Table, rows: Ints) -> Ints:
    """Those of `rows` that pass through `node`."""
    if node == 0:
        return rows
    off_path = np.ones(len(structure), np.bool_)
    off_path[structure.path(node)[:-1]] = False
    spine, origins = structure.snipped_with_origins(off_path)
    return rows.compress(leaves_reached(spine, table, rows) == int(np.argmax(origins == node)))


def branches_taken(split: Split, table: Table, rows: Ints) -> Ints:
    """The branch of one test that each of `rows` takes."""
    return leaves_reached(Structure.stump(split, table.specs), table, rows) - 1
