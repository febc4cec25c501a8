"""Searching one level of a growing tree, a column at a time, and writing down the winners."""

import math

from engine.arrays import Array, Floats, Ints
from engine.trees.kernels.compiler import inline, inner, kernel
from engine.trees.kernels.memory import Record, float64s, int64s, take_next
from engine.trees.kernels.nodes import CUTS, LEVELS, ORDER
from engine.trees.kernels.records import (
    BINNED,
    CLASS_BITS,
    DATE,
    MISSING_RANK,
    NOMINAL,
    ORDINAL,
    RANK_SHIFT,
    ROW_MASK,
    Column,
    OpenNode,
    SplitRecord,
    Splitter,
)
from engine.trees.kernels.search import CONSTANT, search_column
from engine.trees.kernels.subsets import scrambled
from engine.trees.kernels.thresholds import cut_between

# A node sees every column, a random `max_features` of them, or the one with its own index.
ALL_COLUMNS, DRAWN_COLUMNS, OWN_COLUMN = range(3)
# Nodes of up to this many rows are searched in groups of so many; see `search_level`.
_SMALL_NODE, _GROUP = 128, 128


@inline
def _random_bits(splitter: Splitter, open_node: OpenNode, column: int) -> int:
    return int(
        scrambled(
            splitter["seed"] + (open_node["start"] << 36) + (open_node["stop"] << 14) + column
        )
    )


@inline
def _keep_better(best: Array, at: int, splits: Array, other: int) -> None:
    kept, split = best[at], splits[other]
    tied = split["score"] == kept["score"] and split["column"] < kept["column"]
    if split["score"] > kept["score"] or tied:
        kept["score"] = split["score"]
        kept["column"], kept["missing"] = split["column"], split["missing"]
        kept["low"], kept["high"], kept["gain"] = split["low"], split["high"], split["gain"]
        kept["branches"], kept["size"] = split["branches"], split["size"]


@inner
def _cut_value(column: Column, low_entry: int, high_entry: int) -> float:
    low, high = low_entry >> RANK_SHIFT, high_entry >> RANK_SHIFT
    values = float64s(column["values"])
    if high == MISSING_RANK:
        return math.inf
    if column["kind"] == ORDINAL:
        return float(low + high - 1 >> 1)
    if column["kind"] == BINNED:
        return float(values[low + high - 1 >> 1])
    if column["entries"]:
        low, high = low_entry >> CLASS_BITS & ROW_MASK, high_entry >> CLASS_BITS & ROW_MASK
    return float(cut_between(values[low], values[high], column["kind"] == DATE))


@inner
def _write_levels(
    splitter: Splitter, split: SplitRecord, node: Record, keys: Ints, numbers: Floats
) -> None:
    cells, arranged = int64s(splitter["cells"]), int64s(splitter["arranged"])
    bounds = int64s(splitter["bounds"])
    branch_of_cell, size = int64s(splitter["buffer"]), bounds[split["branches"] - 1]
    branch = 0
    for at in range(size):
        branch += int(at == bounds[branch])
        branch_of_cell[arranged[at] >> CLASS_BITS & ROW_MASK] = branch
    # Of two subsets, the one with the first level comes first.
    flip = branch_of_cell[0] if split["branches"] == 2 else 0
    node["missing"] = split["missing"] ^ flip if split["missing"] >= 0 else -1
    stop = node["start"]
    for at in range(size):
        level = cells[at] >> RANK_SHIFT
        if level == MISSING_RANK:
            node["missing"] = branch_of_cell[at] ^ flip
        elif at == 0 or level != cells[at - 1] >> RANK_SHIFT:
            keys[stop], numbers[stop] = level, branch_of_cell[at] ^ flip
            stop += 1
    node["stop"] = stop


@inline
def _search_nodes(
    splitter: Splitter,
    columns: Array,
    index: int,
    open_nodes: Array,
    best: Array,
    mode: int,
    alive: int,
) -> int:
    """Search a column for the nodes in splitter.node_list, dropping those that are settled.

    `alive` is the length of that list, and so is the result.
    """
    trial = len(open_nodes)
    live, wanted = int64s(splitter["node_list"]), int64s(splitter["node_list"] + 8 * trial)
    column, split = columns[index], best[trial]
    bit, count, kept = int(index < 64) << (index & 63), 0, 0
    for place in range(alive):
        at = live[kept] = wanted[count] = live[place]
        open_node = open_nodes[at]
        # No later column can beat a split that leaves no impurity.
        taken = splitter["by_ratio"] | (best[at]["score"] < open_node["perfect_steps"])
        kept += taken
        if mode == OWN_COLUMN:
            taken &= int(at == index)
        elif mode == DRAWN_COLUMNS:
            taken &= int(
                _random_bits(splitter, open_node, ~index) * (len(columns) - index) >> 31
                < open_node["max_features"]
            )
            open_node["max_features"] -= taken
        count += taken & int((open_node["constant"] | best[at]["constant"]) & bit == 0)
    for place in range(count):
        at = wanted[place]
        open_node = open_nodes[at]
        split["gain"] = 0.0 if splitter["by_ratio"] else best[at]["score"] / open_node["scale"]
        search_column(splitter, column, open_node, _random_bits(splitter, open_node, index), split)
        if split["score"] < 0:
            best[at]["constant"] |= bit if split["score"] == CONSTANT else 0
            continue
        if column["averaged"]:
            best[at]["gain_sum"] += int(split["gain"] * open_node["scale"] + 0.5)
            best[at]["gain_count"] += 1
        if split["gain"] >= open_node["needed_gain"]:
            split["column"] = index
            _keep_better(best, at, best, trial)
    return kept


@kernel
def search_level(
    splitters: Array,
    columns: Array,
    first: int,
    stop: int,
    open_nodes: Array,
    best: Array,
    mode: int,
) -> None:
    """Search the columns first..stop for each open node, in the tasks that no other thread takes.

    A task is a column. In a level of many nodes, that is for the large ones only, and further
    tasks are all the columns for a group of small nodes, which then stay in the cache.
    `best` has one more record, for the split on trial. `mode` says which columns a node sees.
    """
    splitter, count = splitters[0], len(open_nodes)
    live, alive = int64s(splitter["node_list"]), -1
    small = _SMALL_NODE if count >= 8 * _GROUP and mode != OWN_COLUMN else -1
    while True:
        task = take_next(splitter["next_task"])
        is_group, begin, end = task >= stop, 0, count
        if is_group:
            begin = (task - stop) * _GROUP
            end, alive = min(begin + _GROUP, count), -1
            if begin >= count or small < 0:
                return
        if alive < 0:
            alive = 0
            for at in range(begin, end):
                is_small = open_nodes[at]["stop"] - open_nodes[at]["start"] <= small
                live[alive] = at
                alive += open_nodes[at]["open"] & (is_small == is_group)
        for index in range(first if is_group else task, stop if is_group else task + 1):
            alive = _search_nodes(splitter, columns, index, open_nodes, best, mode, alive)


@kernel
def pick_winners(best: Array, others: Array, nodes: Array) -> int:
    """Merge another thread's splits into `best`. Returns how many keys the winners need."""
    stored = 0
    for at in range(len(nodes)):
        _keep_better(best, at, others, at)
        best[at]["constant"] |= others[at]["constant"]
        nodes[at]["start"] = stored
        stored += best[at]["size"] if best[at]["score"] >= 0 else 0
    return stored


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
    """A `missing` of -1 says that the node has no missing values to learn a branch from."""
    splitter = splitters[0]
    for at in range(len(open_nodes)):
        split, node, open_node = best[at], nodes[at], open_nodes[at]
        if split["score"] < 0:
            continue
        column = columns[split["column"]]
        open_node["constant"] |= split["constant"]
        node["column"], node["branches"] = column["position"], split["branches"]
        node["kind"] = ORDER if column["kind"] == ORDINAL else CUTS
        node["missing"], node["stop"] = split["missing"], node["start"] + split["size"]
        if column["kind"] != NOMINAL and not column["multiway"]:
            numbers[node["start"]] = _cut_value(column, split["low"], split["high"])
            if column["narrow"]:
                open_node["codes"], open_node["absent"] = column["codes"], column["levels"]
                open_node["last_left"] = split["low"] >> RANK_SHIFT
            continue
        # Groups are too long to keep for every column, so the winner's are found again.
        split["gain"] = 0.0
        entries = int64s(
            search_column(
                splitter,
                column,
                open_node,
                _random_bits(splitter, open_node, split["column"]),
                split,
            )
        )
        if column["kind"] == NOMINAL:
            node["kind"] = LEVELS
            _write_levels(splitter, split, node, keys, numbers)
            continue
        for cut in range(split["size"]):
            bound = int64s(splitter["bounds"])[cut]
            numbers[node["start"] + cut] = _cut_value(column, entries[bound - 1], entries[bound])
