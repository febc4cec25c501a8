"""Dividing a level's rows among its children, keeping every list in order."""

from engine.arrays import Array, Floats, Ints
from engine.trees.kernels.compiler import inner, kernel
from engine.trees.kernels.criteria import purity, set_gain_limits
from engine.trees.kernels.memory import float64s, int32s, int64s, take_next, uint8s
from engine.trees.kernels.records import (
    AMOUNT,
    CLASS_BITS,
    CLASS_MASK,
    COUNT,
    RANK_SHIFT,
    ROW_MASK,
    WEIGHT,
    OpenNode,
    Splitter,
)
from engine.trees.kernels.routing import group_by_branch, mark_branches
from engine.trees.kernels.totals import stats_of

_NODES_PER_TASK = 8


@inner
def _measure(splitter: Splitter, open_node: OpenNode) -> None:
    """Add up a node's rows, into totals that start at zero, and open it if it can be split."""
    rows, totals = int64s(splitter["rows"]), float64s(open_node["totals"])
    n_outputs = splitter["n_outputs"]
    start, stop, row_stats = open_node["start"], open_node["stop"], splitter["stats_by_row"]
    if start == stop:
        return
    first, mixed, count, ones = rows[start], 0, 0, 0
    for at in range(start, stop):
        mixed |= rows[at] ^ first
        count += rows[at] >> RANK_SHIFT
        ones += rows[at] >> RANK_SHIFT & -(rows[at] & 1)
    totals[COUNT], sum_of_squares = count, 0.0
    if row_stats == 0 and n_outputs == 1:
        totals[WEIGHT], totals[AMOUNT] = count, ones
    else:
        target, origin, drift = float64s(splitter["target"]), first >> CLASS_BITS & ROW_MASK, 0.0
        totals[COUNT] = 0.0
        for at in range(start, stop):
            cases, weight, output, amount = stats_of(rows[at], row_stats, n_outputs)
            draws = rows[at] >> RANK_SHIFT
            totals[COUNT] += draws * cases
            totals[WEIGHT] += draws * weight
            totals[AMOUNT + output] += draws * amount
            if splitter["target"]:
                offset = target[rows[at] >> CLASS_BITS & ROW_MASK] - target[origin]
                drift += draws * weight * offset
                sum_of_squares += draws * weight * offset * offset
        sum_of_squares -= drift * drift / totals[WEIGHT]
    if (mixed & CLASS_MASK or sum_of_squares > 0) and totals[COUNT] >= splitter["min_split"]:
        open_node["open"], open_node["max_features"] = 1, splitter["max_features"]
        open_node["purity"] = purity(splitter, totals, totals, 0.0)
        set_gain_limits(splitter, open_node, sum_of_squares)


@kernel
def divide_rows(
    splitters: Array,
    open_nodes: Array,
    nodes: Array,
    all_keys: Ints,
    all_numbers: Floats,
    children: Array,
) -> None:
    """Apply the splits of the nodes that no other thread takes, and measure their children.

    Without `nodes`, the children are roots, which are only measured.
    """
    splitter = splitters[0]
    keys, numbers = int32s(all_keys.ctypes.data), float64s(all_numbers.ctypes.data)
    columns = int64s(splitter["table_columns"])
    taken, buffer = int32s(splitter["taken"]), int64s(splitter["buffer"])
    ends = int64s(splitter["bounds"])
    sides, branches = uint8s(splitter["sides"]), int32s(splitter["branches"])
    for root in range(0 if len(open_nodes) else len(children)):
        _measure(splitter, children[root])
    stride = _NODES_PER_TASK if len(open_nodes) > 16 * _NODES_PER_TASK else 1
    while True:
        begin = take_next(splitter["next_task"]) * stride
        if begin >= len(open_nodes):
            return
        for index in range(begin, min(begin + stride, len(open_nodes))):
            open_node, node = open_nodes[index], nodes[index]
            first, count = open_node["first_child"], open_node["branches"]
            start = open_node["start"]
            rows, size = int64s(splitter["rows"] + 8 * start), open_node["stop"] - start
            if count == 0:
                continue
            if open_node["codes"]:
                # The same sides as the values give, from an eighth of the memory.
                codes, last_left = uint8s(open_node["codes"]), open_node["last_left"]
                absent = open_node["absent"]
                absent = absent if node["missing"] == 0 else -1
                for at in range(size):
                    code = codes[rows[at] >> CLASS_BITS & ROW_MASK]
                    taken[at] = (code > last_left) & (code != absent)
            else:
                mark_branches(node, keys, numbers, columns, rows, size, taken, splitter["buffer"])
            for at in range(size if splitter["sides"] else 0):
                if count == 2:
                    sides[rows[at] >> CLASS_BITS & ROW_MASK] = taken[at]
                else:
                    branches[rows[at] >> CLASS_BITS & ROW_MASK] = taken[at]
            group_by_branch(rows, size, taken, count, buffer, ends)
            open_node["open"], largest, most = 0, 0, 0.0
            for branch in range(count):
                child = children[first + branch]
                child["start"] = start + (ends[branch - 1] if branch else 0)
                child["stop"] = start + ends[branch]
                _measure(splitter, child)
                open_node["open"] |= child["open"]
                if float64s(child["totals"])[COUNT] > most:
                    largest, most = branch, float64s(child["totals"])[COUNT]
            if node["missing"] < 0:
                node["missing"] = largest


@kernel
def divide_lists(
    splitters: Array, columns: Array, stop: int, open_nodes: Array, side_bits: int
) -> None:
    """Follow `divide_rows` in the sorted lists below `stop` that no other thread takes.

    Sides are read from bits, eight times as many of which fit in the processor's cache.
    """
    splitter = splitters[0]
    taken, buffer = int32s(splitter["taken"]), int64s(splitter["buffer"])
    ends = int64s(splitter["bounds"])
    sides, branches = int64s(side_bits), int32s(splitter["branches"])
    while True:
        index = take_next(splitter["next_task"])
        if index >= stop:
            return
        for place in range(len(open_nodes) if columns[index]["entries"] else 0):
            open_node = open_nodes[place]
            entries = int64s(columns[index]["entries"] + 8 * open_node["start"])
            size, moved = open_node["stop"] - open_node["start"], 0
            if open_node["open"] and open_node["branches"] == 2:
                for at in range(size):
                    entry = entries[at - moved] = buffer[moved] = entries[at]
                    row = entry >> CLASS_BITS & ROW_MASK
                    moved += sides[row >> 6] >> (row & 63) & 1
                for at in range(moved):
                    entries[size - moved + at] = buffer[at]
            elif open_node["open"] and open_node["branches"]:
                for at in range(size):
                    taken[at] = branches[entries[at] >> CLASS_BITS & ROW_MASK]
                group_by_branch(entries, size, taken, open_node["branches"], buffer, ends)
