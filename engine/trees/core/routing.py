"""Sending rows down a tree, and checking what kernels get: they read memory without checks."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Array, Ints, Mask
from engine.data.core.table import Column, Table
from engine.threads import parallel_map, thread_count
from engine.trees.core.splits import Split
from engine.trees.core.structure import Structure
from engine.trees.kernels.records import ROW_BITS
from engine.trees.kernels.routing import SPARE_WORDS, route, suits_columns

_FEWEST_BLOCK_ROWS, _MOST_BLOCK_ROWS = 1 << 14, 1 << 16
_column_addresses: WeakKeyDictionary[Column, int] = WeakKeyDictionary()
_layouts: WeakKeyDictionary[Table, tuple[Ints, Mask]] = WeakKeyDictionary()
# The kinds of column that a structure was last found to suit.
_suited: WeakKeyDictionary[Structure, bytes] = WeakKeyDictionary()


def as_indices(values: Ints, count: int) -> Ints:
    """Positions below `count`, checked, in the one form that kernels are compiled for."""
    values = np.asarray(values)
    if len(values) and not (
        values.dtype.kind in "iu" and 0 <= values.min() <= values.max() < count
    ):
        raise IndexError(f"positions must be whole numbers from 0 to {count - 1}")
    return np.require(values, np.int32, ["C", "W"])


def address_of(array: Array | None) -> int:
    """0 for None. Valid while the array lives."""
    return 0 if array is None else int(array.ctypes.data)


def column_address(column: Column) -> int:
    """Of its values, checked once to be what kernels take them for."""
    if column not in _column_addresses:
        values, has_levels = column.values, column.kind.has_levels
        expected = np.int32 if has_levels else np.float64
        if values.dtype != expected or not values.flags.c_contiguous:
            raise TypeError(f"{column.name!r} is not a contiguous {expected.__name__} array")
        if has_levels and values.max(initial=-1) >= len(column.levels):
            raise ValueError(f"{column.name!r} has a code beyond its levels")
        _column_addresses[column] = address_of(values)
    return _column_addresses[column]


def table_layout(table: Table) -> tuple[Ints, Mask]:
    """Its columns' addresses, a row for each page of 2**ROW_BITS rows, and which have levels."""
    if table not in _layouts:
        if len({column.values.shape for column in table.columns}) > 1:
            raise ValueError("the columns differ in length")
        has_levels = np.array([column.kind.has_levels for column in table.columns], np.bool_)
        starts = np.array([column_address(column) for column in table.columns], np.int64)
        pages = np.arange(0, table.row_count + 1, 1 << ROW_BITS)[:, None]
        _layouts.setdefault(table, (starts + pages * np.where(has_levels, 4, 8), has_levels))
    return _layouts[table]


def tree_addresses(structure: Structure, first_child: Ints, table: Table, page: int = 0) -> Ints:
    """What kernels.routing.descend calls `tree`."""
    pages, has_levels = table_layout(table)
    if _suited.get(structure) != (kinds := has_levels.tobytes()):
        if not suits_columns(structure.nodes, structure.keys, has_levels):
            raise ValueError("the table's columns are not of the kinds that the tree splits on")
        _suited[structure] = kinds
    parts = (structure.keys, structure.numbers, first_child, structure.links[1], pages[page])
    return np.array([address_of(part) for part in parts])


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
    count = table.row_count
    wanted = np.arange(count, dtype=np.int32) if rows is None else as_indices(rows, count)
    reached = np.empty(len(wanted), np.int32)
    # An entry has only ROW_BITS for its row, so a longer table is routed a page at a time.
    pages = range((count >> ROW_BITS) + 1)
    trees = [tree_addresses(structure, structure.links[0], table, page) for page in pages]
    size = min(max(-(-len(wanted) // thread_count()), _FEWEST_BLOCK_ROWS), _MOST_BLOCK_ROWS)

    def route_block(begin: int) -> None:
        block = wanted[begin : begin + size]
        entries, scratch = np.empty(len(block), np.int64), scratch_for(structure, len(block))
        addresses = [address_of(each) for each in (entries, scratch, reached[begin:])]
        for page, tree in enumerate(trees):
            route(structure.nodes, tree, block, page, *addresses)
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
    """The branch of one split that each of `rows` takes."""
    return leaves_reached(Structure.stump(split, table.specs), table, rows) - 1
