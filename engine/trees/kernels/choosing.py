"""Choosing among a node's columns, and writing down the winner."""

import math

from engine.trees.kernels.compiler import inline
from engine.trees.kernels.memory import Pointer, Record, float64s, int32s, int64s
from engine.trees.kernels.nodes import CUTS, LEVELS, ORDER, Node
from engine.trees.kernels.records import (
    BINNED,
    CLASS_BITS,
    DATE,
    MISSING_RANK,
    NOMINAL,
    ORDINAL,
    RANK_SHIFT,
    ROW_MASK,
    WEIGHT,
    Column,
    OpenNode,
    SplitRecord,
    Splitter,
    column_at,
)
from engine.trees.kernels.routines import routine
from engine.trees.kernels.search import CONSTANT, search_column
from engine.trees.kernels.thresholds import cut_between


@inline
def column_bit(index: int) -> int:
    """Its bit in a node's `constant`, if it has one."""
    return int(index < 64) << (index & 63)


@inline
def is_settled(splitter: Splitter, open_node: OpenNode, best: SplitRecord) -> bool:
    """No later column can beat a split that leaves no impurity."""
    return bool((splitter["by_ratio"] == 0) & (best["score"] >= open_node["perfect_steps"]))


@inline
def keep_better(best: SplitRecord, split: SplitRecord) -> bool:
    tied = (split["score"] == best["score"]) & (split["column"] < best["column"])
    is_better = bool((split["score"] > best["score"]) | tied)
    if is_better:
        best["score"], best["gain"] = split["score"], split["gain"]
        best["column"], best["missing"] = split["column"], split["missing"]
        best["low"], best["high"] = split["low"], split["high"]
        best["branches"], best["size"] = split["branches"], split["size"]
    return is_better


@inline
def try_column(
    splitter: Splitter,
    index: int,
    open_node: OpenNode,
    random_bits: int,
    split: SplitRecord,
    best: SplitRecord,
) -> int:
    """Search a column. The result is -1 unless it is the new best, or else `search_column`'s.

    Of two that tie, the one whose split.column was the lower wins.
    """
    column = column_at(splitter, index)
    split["gain"] = 0.0 if splitter["by_ratio"] else best["score"] / open_node["scale"]
    address = search_column(splitter, column, open_node, random_bits, split)
    if split["score"] < 0:
        best["constant"] |= column_bit(index) if split["score"] == CONSTANT else 0
        return -1
    if column["averaged"]:
        best["gain_sum"] += int(split["gain"] * open_node["scale"] + 0.5)
        best["gain_count"] += 1
    is_best = split["gain"] >= open_node["needed_gain"] and keep_better(best, split)
    return address if is_best else -1


@inline
def require_average_gain(open_node: OpenNode, best: SplitRecord) -> None:
    """C4.5 takes the best ratio among the splits of about average gain or more."""
    weight, count = float64s(open_node["totals"])[WEIGHT], best["gain_count"]
    average = best["gain_sum"] / open_node["scale"] / count if count else math.inf
    open_node["needed_gain"] = max(open_node["needed_gain"], average - 1e-3 * weight, 1e-9 * weight)


@inline
def has_groups(column: Column) -> bool:
    """Whether its split is more than a SPLIT record holds."""
    return bool((column["kind"] == NOMINAL) | (column["multiway"] != 0))


@inline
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


@inline
def _write_levels(
    splitter: Splitter, split: SplitRecord, node: Record, keys: Pointer, numbers: Pointer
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
    stop, before = node["start"], -1
    for at in range(size):
        level = cells[at] >> RANK_SHIFT
        if level == MISSING_RANK:
            node["missing"] = branch_of_cell[at] ^ flip
        else:
            stop, before = stop + int(level != before), level
            keys[stop - 1], numbers[stop - 1] = level, branch_of_cell[at] ^ flip
    node["stop"] = stop


@routine
def write_split(
    splitter: Splitter,
    column: Column,
    split: SplitRecord,
    address: int,
    node: Node,
    keys: int,
    numbers: int,
) -> int:
    """Store a split in `node`, and from node.start on in the keys and numbers at these addresses.

    If the column `has_groups`, its search must have been the last, and have returned `address`.
    A `missing` of -1 says that the node has no missing values to learn a branch from.
    """
    node["column"], node["branches"] = column["position"], split["branches"]
    if column["kind"] == NOMINAL:
        node["kind"] = LEVELS
        _write_levels(splitter, split, node, int32s(keys), float64s(numbers))
        return 0
    node["kind"] = ORDER if column["kind"] == ORDINAL else CUTS
    node["missing"], node["stop"] = split["missing"], node["start"] + split["size"]
    for cut in range(split["size"]):
        low, high, at = split["low"], split["high"], node["start"] + cut
        if column["multiway"]:
            bound = int64s(splitter["bounds"])[cut]
            low, high = int64s(address)[bound - 1], int64s(address)[bound]
        int32s(keys)[at], float64s(numbers)[at] = 0, _cut_value(column, low, high)
    return 0


@inline
def take_split(open_node: OpenNode, column: Column, best: SplitRecord) -> None:
    """Note what dividing the node's rows needs, and what its children inherit."""
    low, high = best["low"] >> RANK_SHIFT, best["high"] >> RANK_SHIFT
    open_node["column"], open_node["constant"] = (
        best["column"],
        open_node["constant"] | best["constant"],
    )
    # Bins and ordered levels that the node lacks then go where `_cut_value` sends them.
    open_node["last_left"] = (
        min(low + high - 1 >> 1, column["levels"] - 1) if column["narrow"] else low
    )
