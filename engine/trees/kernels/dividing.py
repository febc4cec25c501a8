"""Dividing a level's rows among its children, keeping every list in order."""

from engine.arrays import Array, Floats, Ints
from engine.trees.kernels.compiler import inline, inner, kernel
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
def _open(splitter: Splitter, open_node: OpenNode, is_mixed: bool, sum_of_squares: float) -> None:
    totals = float64s(open_node["totals"])
    if is_mixed and totals[COUNT] >= splitter["min_split"]:
        open_node["open"], open_node["max_features"] = 1, splitter["max_features"]
        open_node["purity"] = purity(splitter, totals, totals, 0.0)
        set_gain_limits(splitter, open_node, sum_of_squares)


@inline
def _add_classes(splitter: Splitter, open_node: OpenNode) -> bool:
    """Of unweighted rows. Returns whether they differ."""
    rows, totals = int64s(splitter["rows"]), float64s(open_node["totals"])
    start, stop, n_outputs = open_node["start"], open_node["stop"], splitter["n_outputs"]
    first, mixed, count, ones = rows[start], 0, 0, 0
    if n_outputs == 1:
        for at in range(start, stop):
            count += rows[at] >> RANK_SHIFT
            ones += rows[at] >> RANK_SHIFT & -(rows[at] & 1)
        totals[COUNT], totals[WEIGHT], totals[AMOUNT] = count, count, ones
        return 0 < ones < count
    # Counted as integers, which add up sooner, where the floats go.
    counts = int64s(open_node["totals"])
    for at in range(start, stop):
        entry = rows[at]
        mixed |= entry ^ first
        count += entry >> RANK_SHIFT
        counts[AMOUNT + (entry & CLASS_MASK)] += entry >> RANK_SHIFT
    for at in range(AMOUNT, AMOUNT + n_outputs):
        totals[at] = counts[at]
    totals[COUNT] = totals[WEIGHT] = count
    return mixed & CLASS_MASK != 0


@inline
def _add_stats(splitter: Splitter, open_node: OpenNode, row_stats: int) -> tuple[bool, float]:
    """Returns whether the classes differ, and a numeric target's sum of squares.

    Copies the stats to the rows' places in their list, where every column can read them in order.
    """
    rows, totals = int64s(splitter["rows"]), float64s(open_node["totals"])
    target, by_place = float64s(splitter["target"]), float64s(splitter["stats_by_place"])
    n_outputs, centre, is_number = (
        splitter["n_outputs"],
        splitter["centre"],
        splitter["target"] != 0,
    )
    first, mixed = rows[open_node["start"]], 0
    origin = target[first >> CLASS_BITS & ROW_MASK] if is_number else 0.0
    count = all_weight = all_amount = drift = sum_of_squares = 0.0
    for at in range(open_node["start"], open_node["stop"]):
        entry = rows[at]
        draws, row = float(entry >> RANK_SHIFT), entry >> CLASS_BITS & ROW_MASK
        value = target[row] if is_number else 0.0
        if row_stats < 0:
            cases, weight, amount = draws, draws, draws * (value - centre)
            by_place[at] = amount
        else:
            cases, weight, output, amount = stats_of(entry, row_stats, n_outputs)
            cases, weight, amount = draws * cases, draws * weight, draws * amount
            by_place[3 * at], by_place[3 * at + 1], by_place[3 * at + 2] = cases, weight, amount
            mixed |= entry ^ first
            if n_outputs > 1:
                totals[AMOUNT + output] += amount
        count, all_weight, all_amount = count + cases, all_weight + weight, all_amount + amount
        drift += weight * (value - origin)
        sum_of_squares += weight * (value - origin) * (value - origin)
    totals[COUNT], totals[WEIGHT] = count, all_weight
    if n_outputs == 1:
        totals[AMOUNT] = all_amount
    return mixed & CLASS_MASK != 0, sum_of_squares - drift * drift / all_weight


@inner
def _measure(splitter: Splitter, open_node: OpenNode) -> None:
    """Add up a node's rows, into totals that start at zero, and open it if it can be split."""
    if open_node["start"] == open_node["stop"]:
        return
    if splitter["stats_by_row"] == 0:
        is_mixed, sum_of_squares = _add_classes(splitter, open_node), 0.0
    else:
        is_mixed, sum_of_squares = _add_stats(splitter, open_node, splitter["stats_by_row"])
    _open(splitter, open_node, is_mixed or sum_of_squares > 0, sum_of_squares)


@inline
def _measure_rest(splitter: Splitter, child: OpenNode, parent: OpenNode, sibling: OpenNode) -> None:
    """As `_measure`, by subtraction, which is exact for unweighted classes."""
    totals, is_mixed = float64s(child["totals"]), False
    for at in range(AMOUNT + splitter["n_outputs"]):
        totals[at] = float64s(parent["totals"])[at] - float64s(sibling["totals"])[at]
        is_mixed |= (totals[at] > 0) & (totals[at] < totals[COUNT])
    _open(splitter, child, is_mixed, 0.0)


@kernel
def link_children(open_nodes: Array, nodes: Array, children: Array) -> int:
    """Give each of the nodes' branches one of `children`. Returns how many that takes."""
    count = 0
    for at in range(len(nodes)):
        open_nodes[at]["first_child"], open_nodes[at]["branches"] = count, nodes[at]["branches"]
        for branch in range(nodes[at]["branches"]):
            children[count]["parent"], children[count]["branch"] = at, branch
            count += 1
    return count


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
            subtracts = count == 2 and size > 32 and splitter["stats_by_row"] == 0
            larger = int(2 * ends[0] < size) if subtracts else -1
            for branch in range(count):
                child = children[first + branch]
                child["start"] = start + (ends[branch - 1] if branch else 0)
                child["stop"], child["constant"] = start + ends[branch], open_node["constant"]
                if branch != larger:
                    _measure(splitter, child)
            if subtracts:
                sibling = children[first + 1 - larger]
                _measure_rest(splitter, children[first + larger], open_node, sibling)
            for branch in range(count):
                child = children[first + branch]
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
