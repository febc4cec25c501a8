"""The criteria. A split's gain is its children's purity less its parent's."""

import math

from engine.trees.kernels.compiler import inline, inner
from engine.trees.kernels.memory import Pointer, float64s
from engine.trees.kernels.records import (
    AMOUNT,
    CLASS_BITS,
    CLASS_MASK,
    COUNT,
    ENTROPY,
    GAIN_STEPS,
    ROW_MASK,
    SQUARES,
    WEIGHT,
    OpenNode,
    Work,
)

NO_TABLE = 0


@inline
def xlogx(table: int, value: float) -> float:
    """From the table at this address, which exists where all weights are whole."""
    if table:
        return float(float64s(table)[int(value)])
    return value * math.log2(value) if value > 0 else 0.0


@inline
def stats_of(entry: int, row_stats: int, n_outputs: int) -> tuple[float, float, int, float]:
    """(count, weight, output, amount). Without `row_stats`, an entry is one row of weight 1."""
    label = entry & CLASS_MASK
    output = label if n_outputs > 1 else 0
    if row_stats == 0:
        return 1.0, 1.0, output, 1.0 if n_outputs > 1 else float(label)
    load = float64s(row_stats + 24 * (entry >> CLASS_BITS & ROW_MASK))
    return load[COUNT], load[WEIGHT], output, load[AMOUNT]


@inline
def clear(totals: Pointer, n_outputs: int) -> None:
    for at in range(AMOUNT + n_outputs):
        totals[at] = 0.0


@inner
def add_entries(
    totals: Pointer,
    entries: Pointer,
    start: int,
    stop: int,
    row_stats: int,
    n_outputs: int,
    sign: float,
) -> None:
    for at in range(start, stop):
        count, weight, output, amount = stats_of(entries[at], row_stats, n_outputs)
        totals[COUNT] += sign * count
        totals[WEIGHT] += sign * weight
        totals[AMOUNT + output] += sign * amount


@inner
def purity(work: Work, first: Pointer, second: Pointer, sign: float) -> float:
    """Of the totals first + sign * second: minus weight times impurity, up to what cancels."""
    weight = float(first[WEIGHT] + sign * second[WEIGHT])
    if weight <= 1e-13 * first[WEIGHT]:
        return 0.0
    criterion, table = work["criterion"], work["xlogx"]
    squares = logs = largest = amount = 0.0
    for at in range(AMOUNT, AMOUNT + work["n_outputs"]):
        amount = float(first[at] + sign * second[at])
        squares += amount * amount
        largest = amount if amount > largest else largest
        if criterion == ENTROPY:
            logs += xlogx(table, amount)
    squares = float(squares * work["square_factor"] / weight)
    if criterion == SQUARES:
        return squares
    other = weight - amount if work["n_outputs"] == 1 else 0.0
    if criterion == ENTROPY:
        return float(logs + xlogx(table, other) - xlogx(table, weight))
    # Most splits change no error. A trace of Gini picks among them, and outweighs no whole row.
    return (other if other > largest else largest) + 1e-8 * squares


@inline
def two_way_gain(work: Work, open_node: OpenNode, left: Pointer) -> float:
    right = purity(work, float64s(open_node["totals"]), left, -1.0)
    return float(purity(work, left, left, 0.0) + right - open_node["purity"])


@inline
def in_steps(gain: float, scale: float) -> int:
    steps = gain * scale + 0.5
    steps = steps if steps > 0.0 else 0.0
    return int(steps if steps < GAIN_STEPS else GAIN_STEPS)


@inline
def scrambled(value: int) -> int:
    """31 bits that look random, so that a draw depends on its node and not on any thread."""
    value = (value ^ value >> 31) * 0x5851F42D4C957F2D
    value = (value ^ (value >> 29 & 0x7FFFFFFFF)) * 0x2545F4914F6CDD1D
    return value >> 33 & 0x7FFFFFFF
