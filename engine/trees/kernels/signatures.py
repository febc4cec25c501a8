"""Every kernel with arguments of the types that it is called with, to compile it ahead of use."""

from collections.abc import Iterator
from typing import Any

import numba
import numpy as np

from engine.trees.kernels import (
    bands,
    depth_first,
    dividing,
    levels,
    members,
    nodes,
    routing,
    sorting,
)
from engine.trees.kernels.count_tables import add_to_table, set_limits
from engine.trees.kernels.merging import merge_groups
from engine.trees.kernels.pessimistic import VISIT, prune_pessimistically
from engine.trees.kernels.records import COLUMN, OPEN_NODE, OUTPUT, SPLIT, SPLITTER, SUBTREE
from engine.trees.kernels.routines import compile_routine
from engine.trees.kernels.significance import compare_groups
from engine.trees.kernels.thresholds import cut_between
from engine.trees.kernels.weakest_links import find_worth

_NODES, _WORKS, _COLUMNS, _OPEN_NODES, _SPLITS, _VISITS, _INTS, _LONGS, _FLOATS = (
    np.zeros(2, kind)
    for kind in (nodes.NODE, SPLITTER, COLUMN, OPEN_NODE, SPLIT, VISIT, "i4", "i8", "f8")
)
_LONG_GRID, _GRID = np.zeros((2, 2), np.int64), np.zeros((2, 2))
_BANDED, _GRIDS = np.zeros(2, bands.BANDED), (_GRID, _GRID)
_SUBTREES, _MASK = np.zeros(2, SUBTREE), np.zeros(2, np.bool_)
_GROWN = _NODES, _INTS, _GRID, _INTS, _FLOATS

# The first two parts take about equally long, and a first tree needs both. Routines go by name.
PARTS: tuple[dict[Any, tuple[object, ...]], ...] = (
    {
        **dict.fromkeys(("count_rows", "count_cells", "scan_table", "scan_cuts"), ()),
        **dict.fromkeys(("arrange", "best_subsets", "_best_groups", "search_column"), ()),
        **dict.fromkeys(("scan_blocks", "scan_class_blocks"), ()),
    },
    {
        **dict.fromkeys(("write_split", "measure", "group_rows", "divide_node", "divide_list"), ()),
        sorting.pack_keys: (_FLOATS, _LONGS),
        sorting.finish_order: (0, 0, 0, _INTS),
        sorting.code_values: (_FLOATS, _INTS, _INTS, _FLOATS, _INTS),
        sorting.order_by_codes: (_INTS, _INTS, _INTS),
        sorting.fill_rows: (_INTS, 0, _LONGS),
        sorting.fill_lists: (_WORKS, _COLUMNS, 0, 0, _LONGS, _LONGS),
        levels.search_level: (_WORKS, 0, _OPEN_NODES, _SPLITS, False),
        levels.write_splits: (_WORKS, _COLUMNS, _OPEN_NODES, _SPLITS, _NODES, _INTS, _FLOATS),
        levels.merge_splits: (_SPLITS, _SPLITS),
        levels.require_average_gains: (_OPEN_NODES, _SPLITS),
        dividing.link_children: (_OPEN_NODES, _NODES, _NODES),
        dividing.measure_roots: (_WORKS, _OPEN_NODES),
        dividing.divide_rows: (_WORKS, _OPEN_NODES, _NODES, _INTS, _FLOATS, _OPEN_NODES),
        dividing.divide_lists: (_WORKS, 0, _OPEN_NODES, 0),
        depth_first.grow_subtrees: (
            *(_WORKS, 0, _OPEN_NODES, _SUBTREES, np.zeros(1, OUTPUT), _SPLITS, _OPEN_NODES, _GRID),
            *_GROWN,
        ),
        depth_first.copy_subtrees: (0, _SUBTREES, *_GROWN, *_GROWN),
        nodes.mark_cut_columns: (_NODES, _MASK),
        nodes.floor_cuts: (_NODES, _LONGS, _MASK, _FLOATS),
        routing.route: (_NODES, _LONGS, _INTS, 0, 0, 0, 0),
        routing.suits_columns: (_NODES, _INTS, _MASK),
        nodes.walk_preorder: (_NODES, _INTS, _INTS, _INTS, _INTS, _INTS),
        nodes.list_children: (_NODES, _INTS, _INTS),
        nodes.copy_nodes: (_NODES, _INTS, _INTS, 0, 0, _NODES),
        nodes.copy_splits: (_NODES, _INTS, _FLOATS, _INTS, _FLOATS),
        nodes.add_up: (_INTS, _GRID),
        nodes.add_down: (_INTS, _GRID),
        nodes.add_rows: (_INTS, _INTS, 0, 0, 0, 0, 0.0, _LONG_GRID, _GRID),
        find_worth: (_INTS, _FLOATS, _FLOATS, _FLOATS, _LONG_GRID),
    },
    {
        cut_between: (0.0, 0.0, False),
        compare_groups: (_GRID, _LONGS, 0),
        merge_groups: (*_GRIDS, 0, 0, 0.0, 0.0, 0, _LONGS, _GRID),
        bands.count_bands: (_BANDED, _INTS, _INTS, _GRID, np.zeros((2, 2, 2))),
        bands.search_bands: (
            _WORKS,
            _OPEN_NODES,
            _BANDED,
            *_GRIDS,
            0.0,
            _LONGS,
            _LONGS,
            _GRID,
            *_GRIDS,
        ),
        sorting.code_by_edges: (_FLOATS, _FLOATS, _INTS),
        add_to_table: (_INTS, _INTS, _INTS, _INTS, _GRID, np.zeros((2, 2, 2, 2))),
        set_limits: (_WORKS, _OPEN_NODES, _FLOATS),
        members.list_drawn: (_INTS, _INTS, 0, _LONGS),
        members.add_votes: (_LONGS, _GRID, _GRID, _FLOATS, _FLOATS),
        members.count_draws: (_INTS, _INTS, _INTS, _INTS),
        prune_pessimistically: (
            _NODES,
            _LONGS,
            _FLOATS,
            0,
            0,
            0,
            _GRID,
            _VISITS,
            _INTS,
            0,
            0.0,
            0.0,
        ),
    },
)


def compiled(part: int) -> Iterator[str]:
    """Compile a part, or load it from the cache, giving each name when done.

    To run the kernels afterwards, call `link_routines` first.
    """
    for kernel, arguments in PARTS[part].items():
        if isinstance(kernel, str):
            compile_routine(kernel)
            yield kernel
        else:
            kernel.compile(tuple(map(numba.typeof, arguments)))
            yield kernel.__name__
