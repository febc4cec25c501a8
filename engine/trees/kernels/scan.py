"""The best cut in a list of entries."""

from engine.trees.kernels import criteria
from engine.trees.kernels.compiler import inline
from engine.trees.kernels.criteria import POISSON, SQUARES, in_steps, incremental, one_output_gain
from engine.trees.kernels.memory import Pointer, float64s, int64s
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
    lowest of tied cuts wins. Two cases are passed as constants, to get faster loops.
    """
    criterion, n_outputs = splitter["criterion"], splitter["n_outputs"]
    if criterion == SQUARES and n_outputs == 1:
        return _scan(splitter, open_node, entries, first, last, row_stats, least, SQUARES, 1)
    if criterion == POISSON:
        return _scan(splitter, open_node, entries, first, last, row_stats, least, POISSON, 1)
    return _scan(splitter, open_node, entries, first, last, row_stats, least, criterion, n_outputs)


@routine
def scan_blocks(
    splitter: Splitter, open_node: OpenNode, address: int, last: int, least: float, to_beat: float
) -> int:
    """As `scan_cuts` for unweighted rows of two classes, but scanning few of them.

    The gain is convex in the left side's class counts, so within a block of entries it is no
    higher than at the corners of the box that those counts span. Blocks that cannot reach the
    best gain at any block's end, or `to_beat`, are passed over.
    """
    left, totals = float64s(splitter["left"]), float64s(open_node["totals"])
    entries = int64s(address)
    criterion, table = splitter["criterion"], splitter["xlogx"]
    rows, all_ones, before = totals[COUNT], totals[AMOUNT], left[COUNT]
    term = criteria.node_term(splitter, open_node, criterion)
    width = 8 if last < 400 else 16 if last < 6000 else 64
    # For each block's end: the count of class 1 up to there, and the gain.
    ends, blocks = float64s(splitter["buffer"]), last // width
    ones = ends[0] = left[AMOUNT]
    for block in range(1, blocks + 1):
        stop, added = block * width, 0
        for at in range(stop - width, stop, 8):
            for step in range(8):
                added += entries[at + step] & 1
        ones += added
        count = before + stop
        gain = one_output_gain(criterion, table, count, ones, rows - count, all_ones - ones, term)
        ends[2 * block], ends[2 * block + 1] = ones, gain
        differs = (entries[stop - 1] ^ entries[stop]) >> RANK_SHIFT != 0
        if (gain > to_beat) & differs & (count >= least) & (rows - count >= least):
            to_beat = gain
    to_beat -= 4 / open_node["scale"]
    best, best_cut = -1, 0
    for block in range(blocks + 1):
        start, ones = block * width, ends[2 * block]
        count, size = before + start, min(width, last - start)
        if (entries[start] ^ entries[start + size]) >> RANK_SHIFT == 0:
            continue
        if 0 < block < blocks and ends[2 * block + 1] < to_beat and ends[2 * block + 3] < to_beat:
            more = ends[2 * block + 2]
            high, low = count + more - ones, count + width - (more - ones)
            upper = one_output_gain(
                criterion, table, high, more, rows - high, all_ones - more, term
            )
            lower = one_output_gain(criterion, table, low, ones, rows - low, all_ones - ones, term)
            if (upper < to_beat) & (lower < to_beat):
                continue
        left[COUNT], left[WEIGHT], left[AMOUNT] = count, count, ones
        steps = scan_cuts(splitter, open_node, int64s(address + 8 * start), 0, size, 0, least)
        if steps > best:
            best, best_cut = steps, start + splitter["cut"]
    splitter["cut"] = best_cut
    return best
