"""The best cut in a list of entries."""

from engine.trees.kernels.compiler import inner
from engine.trees.kernels.memory import Pointer, Record, float64s
from engine.trees.kernels.purity import in_steps, load_of, two_way_gain, xlogx
from engine.trees.kernels.records import (
    AMOUNT,
    COUNT,
    ENTROPY,
    ERROR,
    RANK_SHIFT,
    ROW_BITS,
    ROW_MASK,
    SQUARES,
    WEIGHT,
)


@inner
def scan_cuts(
    work: Record, bud: Record, entries: Pointer, first: int, last: int, loads: int, least: float
) -> tuple[int, int, int]:
    """Move entries to the totals in work.left, trying a cut before each of first..last inclusive.

    Returns (gain in steps or -1, the entry that the cut precedes, how many cuts were allowed).
    Gain and position are packed in one integer, so the loops have no branch to mispredict and
    the lowest of tied cuts wins.
    """
    left, totals = float64s(work["left"]), float64s(bud["totals"])
    criterion, slots, table, scale = work["criterion"], work["slots"], work["xlogx"], bud["scale"]
    count, weight, amount = left[COUNT], left[WEIGHT], left[AMOUNT]
    most, all_weight, all_amount = totals[COUNT] - least, totals[WEIGHT], totals[AMOUNT]
    floor = 1e-13 * all_weight
    left_terms = right_terms = 0.0
    if slots > 1:
        for at in range(AMOUNT, AMOUNT + slots):
            rest = totals[at] - left[at]
            left_terms += xlogx(table, left[at]) if criterion == ENTROPY else left[at] * left[at]
            right_terms += xlogx(table, rest) if criterion == ENTROPY else rest * rest
    factor, base = work["square_factor"] / all_weight, bud["purity"]
    best = allowed = 0
    for at in range(last):
        entry = entries[at]
        rows, added, slot, moved = load_of(entry, loads, slots)
        count += rows
        weight += added
        rest = all_weight - weight
        rest = rest if rest > floor else floor
        if criterion == ERROR:
            left[WEIGHT] = weight
            left[AMOUNT + slot] += moved
            gain = two_way_gain(work, bud, left)
        elif slots == 1:
            amount += moved
            if criterion == SQUARES:
                lean = amount * all_weight - weight * all_amount
                gain = lean * lean * factor / (weight * rest)
            else:
                other = all_amount - amount
                gain = xlogx(table, amount) + xlogx(table, weight - amount) - xlogx(table, weight)
                gain += xlogx(table, other) + xlogx(table, rest - other) - xlogx(table, rest) - base
        else:
            here = left[AMOUNT + slot]
            there = totals[AMOUNT + slot] - here
            left[AMOUNT + slot] = here + moved
            if criterion == SQUARES:
                left_terms += moved * (2 * here + moved)
                right_terms -= moved * (2 * there - moved)
                gain = (left_terms * rest + right_terms * weight) / (weight * rest) - base
            else:
                left_terms += xlogx(table, here + moved) - xlogx(table, here)
                right_terms += xlogx(table, there - moved) - xlogx(table, there)
                gain = left_terms + right_terms - xlogx(table, weight) - xlogx(table, rest) - base
        differs = (entry ^ entries[at + 1]) >> RANK_SHIFT != 0
        valid = int(differs & (count >= least) & (count <= most) & (at + 1 >= first))
        allowed += valid
        best = max(best, (in_steps(gain, scale) << ROW_BITS | ROW_MASK - at) & -valid)
    return (best >> ROW_BITS if allowed else -1), ROW_MASK - (best & ROW_MASK) + 1, allowed
