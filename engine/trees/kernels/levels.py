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


@kernel
def search_level(
    splitters: Array, columns: Array, stop: int, open_nodes: Array, best: Array, mode: int
) -> None:
    """Search the columns below `stop` that no other thread takes, for each open node.

    `best` has one more record, for the split on trial. `mode` says which columns a node sees.
    """
    splitter, trial = splitters[0], len(open_nodes)
    split, wanted = best[trial], int64s(splitter["node_list"])
    live, alive = int64s(splitter["node_list"] + 8 * trial), 0
    for at in range(trial):
        live[alive] = at
        alive += open_nodes[at]["open"]
    while True:
        index = take_next(splitter["next_task"])
        if index >= stop:
            return
        column, bit, count, kept = columns[index], int(index < 64) << (index & 63), 0, 0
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
        alive = kept
        for place in range(count):
            at = wanted[place]
            random_bits = _random_bits(splitter, open_nodes[at], index)
            split["gain"] = (
                0.0 if splitter["by_ratio"] else best[at]["score"] / open_nodes[at]["scale"]
            )
            search_column(splitter, column, open_nodes[at], random_bits, split)
            if split["score"] < 0:
                best[at]["constant"] |= bit if split["score"] == CONSTANT else 0
                continue
            if column["averaged"]:
                best[at]["gain_sum"] += int(split["gain"] * open_nodes[at]["scale"] + 0.5)
                best[at]["gain_count"] += 1
            if split["gain"] >= open_nodes[at]["needed_gain"]:
                split["column"] = index
                _keep_better(best, at, best, trial)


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
