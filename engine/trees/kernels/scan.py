"""The best cut in a list of entries."""

from engine.trees.kernels import criteria
from engine.trees.kernels.compiler import inline
from engine.trees.kernels.criteria import POISSON, SQUARES, in_steps, incremental, one_output_gain
from engine.trees.kernels.memory import Pointer, float64s
from engine.trees.kernels.records import (
    AMOUNT,
    COUNT,
    RANK_SHIFT,
    ROW_BITS,
    ROW_MASK,
    WEIGHT,
    OpenNode,
    Splitter,
)
from engine.trees.kernels.routines import routine
from engine.trees.kernels.totals import stats_of


@inline
def _scan(
    splitter: Splitter,
    open_node: OpenNode,
    entries: Pointer,
    first: int,
    last: int,
    row_stats: int,
    least: float,
    criterion: int,
    n_outputs: int,
) -> int:
    left, totals = float64s(splitter["left"]), float64s(open_node["totals"])
    table, scale, base = splitter["xlogx"], open_node["scale"], open_node["purity"]
    count, weight, amount = left[COUNT], left[WEIGHT], left[AMOUNT]
    most, all_weight, all_amount = totals[COUNT] - least, totals[WEIGHT], totals[AMOUNT]
    floor = 1e-13 * all_weight
    left_terms = right_terms = 0.0
    if n_outputs > 1:
        for at in range(AMOUNT, AMOUNT + n_outputs):
            left_terms += criteria.class_term_change(criterion, table, 0.0, left[at])
            right_terms += criteria.class_term_change(criterion, table, 0.0, totals[at] - left[at])
    term = criteria.node_term(splitter, open_node, criterion)
    best = allowed = 0
    step = 1 / scale
    for at in range(last):
        entry = entries[at]
        rows, added, output, moved = stats_of(entry, row_stats, n_outputs)
        count += rows
        weight += added
        rest = all_weight - weight
        rest = rest if rest > floor else floor
        if not incremental(criterion):
            left[WEIGHT] = weight
            left[AMOUNT + output] += moved
            gain = criteria.two_way_gain(splitter, open_node, left)
        elif n_outputs == 1:
            amount += moved
            other, gain = all_amount - amount, 0.0
            to_beat = ((best >> ROW_BITS) - 1) * step
            if not criteria.falls_short(criterion, weight, amount, rest, other, to_beat):
                gain = one_output_gain(criterion, table, weight, amount, rest, other, term)
        else:
            here = left[AMOUNT + output]
            there = totals[AMOUNT + output] - here
            left[AMOUNT + output] = here + moved
            left_terms += criteria.class_term_change(criterion, table, here, moved)
            right_terms += criteria.class_term_change(criterion, table, there, -moved)
            gain = criteria.sides_purity(criterion, table, weight, left_terms, rest, right_terms)
            gain -= base
        differs = (entry ^ entries[at + 1]) >> RANK_SHIFT != 0
        valid = int(differs & (count >= least) & (count <= most) & (at + 1 >= first))
        allowed += valid
        best = max(best, (in_steps(gain, scale) << ROW_BITS | ROW_MASK - at) & -valid)
    splitter["cut"], splitter["allowed"] = ROW_MASK - (best & ROW_MASK) + 1, allowed
    return best >> ROW_BITS if allowed else -1


@routine
def scan_cuts(
    splitter: Splitter,
    open_node: OpenNode,
    entries: Pointer,
    first: int,
    last: int,
    row_stats: int,
    least: float,
) -> int:
    """Add entries to splitter.left, trying a cut before each of first..last inclusive.

    Returns the gain in steps or -1. splitter.cut is then the entry that the cut precedes, and
    splitter.allowed is how many cuts were possible.
    Gain and position are packed in one integer, so the loop has no branch to mispredict and the
    lowest of tied cuts wins. The commonest cases are passed as constants, to get faster loops.
    """
    criterion, n_outputs = splitter["criterion"], splitter["n_outputs"]
    if criterion == SQUARES and n_outputs == 1:
        return _scan(splitter, open_node, entries, first, last, row_stats, least, SQUARES, 1)
    if criterion == SQUARES and row_stats == 0:
        return _scan(
            splitter, open_node, entries, first, last, 0, least, SQUARES, max(n_outputs, 2)
        )
    if criterion == POISSON:
        return _scan(splitter, open_node, entries, first, last, row_stats, least, POISSON, 1)
    return _scan(splitter, open_node, entries, first, last, row_stats, least, criterion, n_outputs)
