"""Dividing a level's rows among its children, keeping every list in order."""

import math

from engine.arrays import Array, Floats, Ints
from engine.trees.kernels.compiler import inner, kernel
from engine.trees.kernels.memory import float64s, int32s, int64s, take_ticket, uint8s
from engine.trees.kernels.purity import in_steps, load_of, purity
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
    Bud,
    Work,
)
from engine.trees.kernels.routing import group_by_branch, mark_branches

_BUDS_PER_TICKET = 8


@inner
def _measure(work: Work, bud: Bud) -> None:
    """Add up a bud's rows, into totals that start at zero, and open it if it can be split."""
    rows, totals, slots = int64s(work["rows"]), float64s(bud["totals"]), work["slots"]
    start, stop, loads = bud["start"], bud["stop"], work["row_loads"]
    if start == stop:
        return
    first, mixed, count, ones = rows[start], 0, 0, 0
    for at in range(start, stop):
        mixed |= rows[at] ^ first
        count += rows[at] >> RANK_SHIFT
        ones += rows[at] >> RANK_SHIFT & -(rows[at] & 1)
    totals[COUNT], most = count, 0.0
    if loads == 0 and slots == 1:
        totals[WEIGHT], totals[AMOUNT] = count, ones
    else:
        target, origin, drift = float64s(work["target"]), first >> CLASS_BITS & ROW_MASK, 0.0
        for at in range(start, stop):
            _, weight, slot, amount = load_of(rows[at], loads, slots)
            draws = rows[at] >> RANK_SHIFT
            totals[WEIGHT] += draws * weight
            totals[AMOUNT + slot] += draws * amount
            if work["target"]:
                offset = target[rows[at] >> CLASS_BITS & ROW_MASK] - target[origin]
                drift += draws * weight * offset
                most += draws * weight * offset * offset
        most -= drift * drift / totals[WEIGHT]
    if mixed & CLASS_MASK:
        most = totals[WEIGHT] * (math.log2(2.0 * slots) if work["criterion"] == ENTROPY else 1.0)
    if most > 0 and count >= work["min_split"]:
        bud["open"], bud["tries"], bud["scale"] = 1, work["tries"], GAIN_STEPS / most
        bud["purity"] = purity(work, totals, totals, 0.0)
        two_class_gini = work["classes"] == 2 and work["criterion"] == SQUARES
        pure = 2 * totals[AMOUNT] if two_class_gini else totals[WEIGHT]
        impurity = noise = most if work["target"] else pure - bud["purity"]
        if work["criterion"] == ENTROPY:
            impurity = -bud["purity"]
            noise = totals[WEIGHT] * (work["classes"] - 1) / (2 * math.log(2.0))
        # Under the error criterion, Gini still ranks the splits that leave no errors.
        bud["perfect"] = in_steps(most if work["criterion"] == ERROR else impurity, bud["scale"])
        bud["chance"] = work["charged"] * noise / count
        bud["bar"] = work["min_gain"] * totals[WEIGHT] * (1 - 1e-9)


@kernel
def divide_rows(
    works: Array, buds: Array, nodes: Array, all_keys: Ints, all_numbers: Floats, children: Array
) -> None:
    """Apply the tests of the buds that no other thread takes, and measure their children.

    Without `buds`, the children are roots, which are only measured.
    """
    work = works[0]
    keys, numbers, columns = (
        int32s(all_keys.ctypes.data),
        float64s(all_numbers.ctypes.data),
        int64s(work["table_columns"]),
    )
    taken, spare, ends = int32s(work["taken"]), int64s(work["spare"]), int64s(work["bounds"])
    sides, branches = uint8s(work["sides"]), int32s(work["branches"])
    for root in range(0 if len(buds) else len(children)):
        _measure(work, children[root])
    stride = _BUDS_PER_TICKET if len(buds) > 16 * _BUDS_PER_TICKET else 1
    while True:
        begin = take_ticket(work["ticket"]) * stride
        if begin >= len(buds):
            return
        for index in range(begin, min(begin + stride, len(buds))):
            bud, node = buds[index], nodes[index]
            first, count, start = bud["first_child"], bud["branches"], bud["start"]
            rows, size = int64s(work["rows"] + 8 * start), bud["stop"] - start
            if count == 0:
                continue
            if bud["codes"]:
                # The same sides as the values give, from an eighth of the memory.
                codes, last_left, absent = uint8s(bud["codes"]), bud["last_left"], bud["absent"]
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
            bud["open"], largest, most = 0, 0, 0.0
            for branch in range(count):
                child = children[first + branch]
                child["start"] = start + (ends[branch - 1] if branch else 0)
                child["stop"] = start + ends[branch]
                _measure(work, child)
                bud["open"] |= child["open"]
                if float64s(child["totals"])[COUNT] > most:
                    largest, most = branch, float64s(child["totals"])[COUNT]
            if node["missing"] < 0:
                node["missing"] = largest


@kernel
def divide_lists(works: Array, columns: Array, stop: int, buds: Array, side_bits: int) -> None:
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
        for place in range(len(buds) if columns[index]["entries"] else 0):
            bud = buds[place]
            entries = int64s(columns[index]["entries"] + 8 * bud["start"])
            size, moved = bud["stop"] - bud["start"], 0
            if bud["open"] and bud["branches"] == 2:
                for at in range(size):
                    entry = entries[at - moved] = spare[moved] = entries[at]
                    row = entry >> CLASS_BITS & ROW_MASK
                    moved += sides[row >> 6] >> (row & 63) & 1
                for at in range(moved):
                    entries[size - moved + at] = spare[at]
            elif bud["open"] and bud["branches"]:
                for at in range(size):
                    taken[at] = branches[entries[at] >> CLASS_BITS & ROW_MASK]
                group_by_branch(entries, size, taken, bud["branches"], spare, ends)
