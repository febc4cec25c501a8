"""Searching one level of a growing tree, a column at a time, and writing down the winners."""

from engine.arrays import Array, Floats, Ints
from engine.trees.kernels import choosing
from engine.trees.kernels.compiler import kernel
from engine.trees.kernels.memory import take_next
from engine.trees.kernels.search import search_column


@kernel
def search_level(
    splitters: Array, stop: int, open_nodes: Array, best: Array, own_column: bool
) -> None:
    """Search each open node, in the columns below `stop` that no other thread takes.

    `best` has one more record, for the split on trial. With `own_column`, a node sees only the
    column with its own index.
    """
    splitter, split = splitters[0], best[len(open_nodes)]
    while True:
        index = split["column"] = take_next(splitter["next_task"])
        if index >= stop:
            return
        for at in range(index if own_column else 0, index + 1 if own_column else len(open_nodes)):
            open_node = open_nodes[at]
            varies = open_node["constant"] & choosing.column_bit(index) == 0
            if (
                open_node["open"]
                and varies
                and not choosing.is_settled(splitter, open_node, best[at])
            ):
                choosing.try_column(splitter, index, open_node, 0, split, best[at])


@kernel
def merge_splits(best: Array, others: Array) -> None:
    """Add what another thread found to `best`."""
    for at in range(len(best)):
        kept, other = best[at], others[at]
        choosing.keep_better(kept, other)
        kept["constant"] |= other["constant"]
        kept["gain_sum"] += other["gain_sum"]
        kept["gain_count"] += other["gain_count"]


@kernel
def require_average_gains(open_nodes: Array, best: Array) -> None:
    for at in range(len(open_nodes)):
        if open_nodes[at]["open"]:
            choosing.require_average_gain(open_nodes[at], best[at])


@kernel
def write_splits(
    splitters: Array,
    columns: Array,
    open_nodes: Array,
    best: Array,
    nodes: Array,
    keys: Ints,
    numbers: Floats,
) -> None:
    """`keys` and `numbers` have room for the `size` of every split."""
    splitter, stored = splitters[0], 0
    for at in range(len(open_nodes)):
        split, node, open_node = best[at], nodes[at], open_nodes[at]
        if split["score"] < 0:
            continue
        column, address, node["start"] = columns[split["column"]], 0, stored
        if choosing.has_groups(column):
            # Groups are too long to keep for every column, so the winner's are found again.
            split["gain"] = 0.0
            address = search_column(splitter, column, open_node, 0, split)
        choosing.write_split(
            splitter, column, split, address, node, keys.ctypes.data, numbers.ctypes.data
        )
        choosing.take_split(open_node, column, split)
        stored = node["stop"]
