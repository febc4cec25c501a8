"""A level of a forest's tree in one call. Its nodes are small, and Python would take longer."""

from engine.arrays import Array, Floats, Ints
from engine.trees.kernels.compiler import kernel
from engine.trees.kernels.dividing import divide_rows, link_children
from engine.trees.kernels.levels import (
    ALL_COLUMNS,
    DRAWN_COLUMNS,
    pick_winners,
    search_level,
    write_splits,
)
from engine.trees.kernels.memory import int64s


@kernel
def split_and_divide(
    splitters: Array,
    columns: Array,
    open_nodes: Array,
    best: Array,
    nodes: Array,
    keys: Ints,
    numbers: Floats,
    open_children: Array,
    children: Array,
) -> tuple[int, int, int]:
    """Returns how many keys and children there are, and how many of the children are open.

    There must be room for a key per row, and for two children per open node.
    """
    next_task = int64s(splitters[0]["next_task"])
    for mode in (DRAWN_COLUMNS, ALL_COLUMNS):
        next_task[0] = 0
        search_level(splitters, columns, len(columns), open_nodes, best, mode)
        # A node whose drawn columns cannot split it gets to see them all.
        for at in range(len(open_nodes)):
            open_nodes[at]["open"] &= best[at]["score"] < 0
    stored = pick_winners(best, best, nodes)
    for at in range(stored):
        keys[at] = 0
    write_splits(splitters, columns, open_nodes, best, nodes, keys, numbers)
    count, still_open, next_task[0] = link_children(open_nodes, nodes, children), 0, 0
    divide_rows(splitters, open_nodes, nodes, keys, numbers, open_children)
    for at in range(count):
        still_open += open_children[at]["open"]
    return stored, count, still_open
