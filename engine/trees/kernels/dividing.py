"""Dividing a level's rows among its children, keeping every list in order."""

import math

from engine.arrays import Array, Floats, Ints
from engine.trees.kernels.compiler import inner, kernel
from engine.trees.kernels.memory import float64s, int32s, int64s, take_ticket, uint8s
from engine.trees.kernels.purity import in_steps, purity, stats_of
from engine.trees.kernels.records import (
    AMOUNT,
    CLASS_BITS,
    CLASS_MASK,
    COUNT,
    ENTROPY,
    ERROR,
    GAIN_STEPS,
    RANK_SHIFT,
    ROW_MASK,
    SQUARES,
    WEIGHT,
    OpenNode,
    Work,
)
from engine.trees.kernels.routing import group_by_branch, mark_branches

_NODES_PER_TICKET = 8


@inner
def _measure(work: Work, open_node: OpenNode) -> None:
    """Add up a node's rows, into totals that start at zero, and open it if it can be split."""
    rows, totals, n_outputs = int64s(work["rows"]), float64s(open_node["totals"]), work["n_outputs"]
    start, stop, row_stats = open_node["start"], open_node["stop"], work["stats_by_row"]
    if start == stop:
        return
    first, mixed, count, ones = rows[start], 0, 0, 0
    for at in range(start, stop):
        mixed |= rows[at] ^ first
        count += rows[at] >> RANK_SHIFT
        ones += rows[at] >> RANK_SHIFT & -(rows[at] & 1)
    totals[COUNT], most = count, 0.0
    if row_stats == 0 and n_outputs == 1:
        totals[WEIGHT], totals[AMOUNT] = count, ones
    else:
        target, origin, drift = float64s(work["target"]), first >> CLASS_BITS & ROW_MASK, 0.0
        for at in range(start, stop):
            _, weight, output, amount = stats_of(rows[at], row_stats, n_outputs)
            draws = rows[at] >> RANK_SHIFT
            totals[WEIGHT] += draws * weight
            totals[AMOUNT + output] += draws * amount
            if work["target"]:
                offset = target[rows[at] >> CLASS_BITS & ROW_MASK] - target[origin]
                drift += draws * weight * offset
                most += draws * weight * offset * offset
        most -= drift * drift / totals[WEIGHT]
    if mixed & CLASS_MASK:
        most = totals[WEIGHT] * (
            math.log2(2.0 * n_outputs) if work["criterion"] == ENTROPY else 1.0
        )
    if most > 0 and count >= work["min_split"]:
        open_node["open"], open_node["tries"], open_node["scale"] = (
            1,
            work["tries"],
            GAIN_STEPS / most,
        )
        open_node["purity"] = purity(work, totals, totals, 0.0)
        two_class_gini = work["classes"] == 2 and work["criterion"] == SQUARES
        pure = 2 * totals[AMOUNT] if two_class_gini else totals[WEIGHT]
        impurity = noise = most if work["target"] else pure - open_node["purity"]
        if work["criterion"] == ENTROPY:
            impurity = -open_node["purity"]
            noise = totals[WEIGHT] * (work["classes"] - 1) / (2 * math.log(2.0))
        # Under the error criterion, Gini still ranks the splits that leave no errors.
        open_node["perfect"] = in_steps(
            most if work["criterion"] == ERROR else impurity, open_node["scale"]
        )
        open_node["chance"] = work["charged"] * noise / count
        open_node["bar"] = work["min_gain"] * totals[WEIGHT] * (1 - 1e-9)


@kernel
def divide_rows(
    works: Array,
    open_nodes: Array,
    nodes: Array,
    all_keys: Ints,
    all_numbers: Floats,
    children: Array,
) -> None:
    """Apply the tests of the nodes that no other thread takes, and measure their children.

    Without `nodes`, the children are roots, which are only measured.
    """
    work = works[0]
    keys, numbers, columns = (
        int32s(all_keys.ctypes.data),
        float64s(all_numbers.ctypes.data),
        int64s(work["table_columns"]),
    )
    taken, spare, ends = int32s(work["taken"]), int64s(work["spare"]), int64s(work["bounds"])
    sides, branches = uint8s(work["sides"]), int32s(work["branches"])
    for root in range(0 if len(open_nodes) else len(children)):
        _measure(work, children[root])
    stride = _NODES_PER_TICKET if len(open_nodes) > 16 * _NODES_PER_TICKET else 1
    while True:
        begin = take_ticket(work["ticket"]) * stride
        if begin >= len(open_nodes):
            return
        for index in range(begin, min(begin + stride, len(open_nodes))):
            open_node, node = open_nodes[index], nodes[index]
            first, count, start = (
                open_node["first_child"],
                open_node["branches"],
                open_node["start"],
            )
            rows, size = int64s(work["rows"] + 8 * start), open_node["stop"] - start
            if count == 0:
                continue
            if open_node["codes"]:
                # The same sides as the values give, from an eighth of the memory.
                codes, last_left, absent = (
                    uint8s(open_node["codes"]),
                    open_node["last_left"],
                    open_node["absent"],
                )
                absent = absent if node["missing"] == 0 else -1
                for at in range(size):
                    code = codes[rows[at] >> CLASS_BITS & ROW_MASK]
                    taken[at] = (code > last_left) & (code != absent)
            else:
                mark_branches(node, keys, numbers, columns, rows, size, taken, work["spare"])
            for at in range(size if work["sides"] else 0):
                if count == 2:
                    sides[rows[at] >> CLASS_BITS & ROW_MASK] = taken[at]
                else:
                    branches[rows[at] >> CLASS_BITS & ROW_MASK] = taken[at]
            group_by_branch(rows, size, taken, count, spare, ends)
            open_node["open"], largest, most = 0, 0, 0.0
            for branch in range(count):
                child = children[first + branch]
                child["start"] = start + (ends[branch - 1] if branch else 0)
                child["stop"] = start + ends[branch]
                _measure(work, child)
                open_node["open"] |= child["open"]
                if float64s(child["totals"])[COUNT] > most:
                    largest, most = branch, float64s(child["totals"])[COUNT]
            if node["missing"] < 0:
                node["missing"] = largest


@kernel
def divide_lists(
    works: Array, columns: Array, stop: int, open_nodes: Array, side_bits: int
) -> None:
    """Follow `divide_rows` in the sorted lists below `stop` that no other thread takes.

    Sides are read from bits, eight times as many of which fit in the processor's cache.
    """
    work = works[0]
    taken, spare, ends = int32s(work["taken"]), int64s(work["spare"]), int64s(work["bounds"])
    sides, branches = int64s(side_bits), int32s(work["branches"])
    while True:
        index = take_ticket(work["ticket"])
        if index >= stop:
            return
        for place in range(len(open_nodes) if columns[index]["entries"] else 0):
            open_node = open_nodes[place]
            entries = int64s(columns[index]["entries"] + 8 * open_node["start"])
            size, moved = open_node["stop"] - open_node["start"], 0
            if open_node["open"] and open_node["branches"] == 2:
                for at in range(size):
                    entry = entries[at - moved] = spare[moved] = entries[at]
                    row = entry >> CLASS_BITS & ROW_MASK
                    moved += sides[row >> 6] >> (row & 63) & 1
                for at in range(moved):
                    entries[size - moved + at] = spare[at]
            elif open_node["open"] and open_node["branches"]:
                for at in range(size):
                    taken[at] = branches[entries[at] >> CLASS_BITS & ROW_MASK]
                group_by_branch(entries, size, taken, open_node["branches"], spare, ends)
