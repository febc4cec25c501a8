"""Sending rows down a tree."""

import numpy as np

from engine.arrays import Ints
from engine.data.table import Table
from engine.threads import parallel_map
from engine.trees.kernels import nodes as kernels
from engine.trees.node_tests import Cuts, Test
from engine.trees.structure import Structure

_BLOCK_ROWS = 1 << 16


def as_indices(values: Ints) -> Ints:
    """In the one form that kernels are compiled for."""
    return np.require(values, np.int32, ["C", "W"])


def column_addresses(table: Table) -> Ints:
    """Valid while the table lives."""
    for column in table.columns:
        expected = np.int32 if column.kind.has_levels else np.float64
        if column.values.dtype != expected or not column.values.flags.c_contiguous:
            raise TypeError(f"Column {column.name!r} is not a contiguous {expected.__name__} array")
    return np.array([column.values.ctypes.data for column in table.columns], np.int64)


def leaves_reached(structure: Structure, table: Table, rows: Ints | None = None) -> Ints:
    """The index of the leaf that each of `rows` (all by default) ends in."""
    wanted = np.arange(table.row_count, dtype=np.int32) if rows is None else as_indices(rows)
    reached = np.zeros(len(wanted), np.int32)
    tree = (structure.nodes, structure.keys, structure.numbers, *structure.links)
    addresses = column_addresses(table)

    def route_block(begin: int) -> None:
        block = slice(begin, begin + _BLOCK_ROWS)
        kernels.route(*tree, addresses, wanted[block], reached[block])

    parallel_map(route_block, range(0, len(wanted), _BLOCK_ROWS))
    return reached


def rows_at(structure: Structure, node: int, table: Table, rows: Ints) -> Ints:
    """Those of `rows` that pass through `node`."""
    for step in structure.path(node)[1:]:
        test = structure.test(int(structure.parent[step]))
        assert test is not None
        rows = rows.compress(branches_taken(test, table, rows) == structure.nodes["branch"][step])
    return rows


def branches_taken(test: Test, table: Table, rows: Ints) -> Ints:
    """The branch of one test that each of `rows` takes."""
    if (
        isinstance(test, Cuts)
        and test.branches == 2
        and not table.specs[test.column].kind.has_levels
    ):
        # The commonest test is one comparison, which a missing value fails either way round.
        values, (cut,) = table.columns[test.column].values.take(rows), test.cuts
        return (~(values <= cut) if test.missing else values > cut).astype(np.int32)
    return leaves_reached(Structure.stump(test, table.specs), table, rows) - 1
