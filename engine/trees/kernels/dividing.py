"""Dividing a level's rows among its children, keeping every list in order."""

import math

from engine.arrays import Array, Floats, Ints
from engine.trees.kernels.compiler import inner, kernel
from engine.trees.kernels.memory import Record, float64s, int32s, int64s, take_ticket, uint8s
from engine.trees.kernels.nodes import branch_of
from engine.trees.kernels.purity import load_of, purity
from engine.trees.kernels.records import (
    AMOUNT,
    CLASS_BITS,
    CLASS_MASK,
    COUNT,
    ENTROPY,
    GAIN_STEPS,
    RANK_SHIFT,
    ROW_MASK,
    WEIGHT,
)

_BUDS_PER_TICKET = 8


@inner
def _partition(work: Record, address: int, bud: Record, children: Array) -> None:
    entries, spare, size = int64s(address + 8 * bud["start"]), int64s(work["spare"]), bud["stop"]
    size -= bud["start"]
    kept = 0
    if bud["branches"] == 2:
        sides = uint8s(work["sides"])
        for at in range(size):
            entry = entries[at]
            entries[kept] = spare[at - kept] = entry
            kept += 1 - sides[entry >> CLASS_BITS & ROW_MASK]
    else:
        branches, cursors = int32s(work["branches"]), int64s(work["bounds"])
        for branch in range(bud["branches"]):
            cursors[branch] = children[bud["first_child"] + branch]["start"] - bud["start"]
        for at in range(size):
            branch = branches[entries[at] >> CLASS_BITS & ROW_MASK]
            spare[cursors[branch]] = entries[at]
            cursors[branch] += 1
    for at in range(size - kept):
        entries[kept + at] = spare[at]


@inner
def _measure(work: Record, bud: Record) -> None:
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
        bud["bar"] = work["min_gain"] * totals[WEIGHT] * (1 - 1e-9)


@kernel
def measure_buds(works: Array, buds: Array) -> None:
    for at in range(len(buds)):
        _measure(works[0], buds[at])


@kernel
def divide_rows(
    works: Array,
    buds: Array,
    nodes: Array,
    keys: Ints,
    numbers: Floats,
    addresses: Ints,
    children: Array,
) -> None:
    """Apply the tests of the buds that no other thread takes, and measure their children."""
    work = works[0]
    rows, sides, branches = int64s(work["rows"]), uint8s(work["sides"]), int32s(work["branches"])
    stride = _BUDS_PER_TICKET if len(buds) > 16 * _BUDS_PER_TICKET else 1
    while True:
        begin = take_ticket(work["ticket"]) * stride
        if begin >= len(buds):
            return
        for index in range(begin, min(begin + stride, len(buds))):
            bud, node = buds[index], nodes[index]
            first, count, right = bud["first_child"], bud["branches"], 0
            if count == 0:
                continue
            for at in range(bud["start"], bud["stop"]):
                row = rows[at] >> CLASS_BITS & ROW_MASK
                branch = branch_of(node, keys, numbers, addresses, row)
                if count == 2:
                    sides[row] = branch
                    right += branch
                else:
                    branches[row] = branch
                    children[first + branch]["stop"] += 1
            if count == 2:
                children[first]["stop"] = bud["stop"] - bud["start"] - right
                children[first + 1]["stop"] = right
            start = bud["start"]
            for child in range(first, first + count):
                children[child]["start"] = start
                start = children[child]["stop"] = start + children[child]["stop"]
            _partition(work, work["rows"], bud, children)
            bud["open"], largest = 0, first
            for child in range(first, first + count):
                _measure(work, children[child])
                bud["open"] |= children[child]["open"]
                size = float64s(children[child]["totals"])[COUNT]
                largest = child if size > float64s(children[largest]["totals"])[COUNT] else largest
            if node["missing"] < 0:
                node["missing"] = largest - first


@kernel
def divide_lists(works: Array, columns: Array, stop: int, buds: Array, children: Array) -> None:
    """Follow `divide_rows` in the sorted lists below `stop` that no other thread takes."""
    work = works[0]
    while True:
        index = take_ticket(work["ticket"])
        if index >= stop:
            return
        if columns[index]["entries"]:
            for at in range(len(buds)):
                if buds[at]["branches"] and buds[at]["open"]:
                    _partition(work, columns[index]["entries"], buds[at], children)
