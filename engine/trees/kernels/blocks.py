"""The best cut in a long sorted list, scanning few of its entries.

The entries are added up in blocks, which is quick, and the gain is worked out at each block's end.
A block is scanned only if a bound on the gains within it reaches the best gain known.
"""

import math

from engine.trees.kernels import criteria
from engine.trees.kernels.compiler import inline
from engine.trees.kernels.criteria import (
    NO_TABLE,
    POISSON,
    SQUARES,
    falls_short,
    one_output_gain,
    purity,
)
from engine.trees.kernels.memory import Pointer, float64s, int64s
from engine.trees.kernels.records import (
    AMOUNT,
    CLASS_MASK,
    COUNT,
    RANK_SHIFT,
    WEIGHT,
    OpenNode,
    Splitter,
)
from engine.trees.kernels.routines import routine
from engine.trees.kernels.scan import scan_cuts
from engine.trees.kernels.totals import add_entries, stats_of

# A bound may fall short of the best gain by this many steps, for rounding.
_MARGIN = 4


@inline
def _may_cut(entries: Pointer, at: int, count: float, rows: float, least: float) -> bool:
    differs = (entries[at - 1] ^ entries[at]) >> RANK_SHIFT != 0
    return bool(differs & (count >= least) & (rows - count >= least))


@inline
def _poisson_falls_short(
    weight: float, amount: float, rest: float, other: float, term: float, gain: float
) -> bool:
    return falls_short(POISSON, weight, amount, rest, other, gain) or (
        one_output_gain(POISSON, NO_TABLE, weight, amount, rest, other, term) < gain
    )


@inline
def _scan_blocks(
    splitter: Splitter,
    open_node: OpenNode,
    address: int,
    last: int,
    least: float,
    to_beat: float,
    row_stats: int,
    criterion: int,
) -> int:
    left, totals = float64s(splitter["left"]), float64s(open_node["totals"])
    entries, table, scale = int64s(address), splitter["xlogx"], open_node["scale"]
    rows, whole, all_amount = totals[COUNT], totals[WEIGHT], totals[AMOUNT]
    term, floor = criteria.node_term(splitter, open_node, criterion), 1e-13 * whole
    by_excess, margin = row_stats != 0 and criterion == SQUARES, _MARGIN / scale
    width = 8 if last < 400 else 16 if last < 6000 else 64
    # For each block's end: the totals up to there, the gain, and the block's largest excess.
    ends, blocks = float64s(splitter["buffer"]), last // width
    count, weight, amount = left[COUNT], left[WEIGHT], left[AMOUNT]
    ends[0], ends[1], ends[2] = count, weight, amount
    for block in range(1, blocks + 1):
        stop, ones, excess = block * width, 0, 0.0
        for at in range(stop - width, stop, 8):
            for step in range(8):
                if row_stats == 0:
                    ones += entries[at + step] & 1
                    continue
                cases, added, _, moved = stats_of(entries[at + step], row_stats, 1)
                count, weight, amount = count + cases, weight + added, amount + moved
                here = abs(amount * whole - weight * all_amount)
                excess = excess if excess > here else here
        if row_stats == 0:
            count, amount = count + width, amount + ones
        weight = weight if row_stats > 0 else count
        rest = whole - weight if whole - weight > floor else floor
        other, gain = all_amount - amount, 0.0
        if not falls_short(criterion, weight, amount, rest, other, to_beat - margin):
            gain = one_output_gain(criterion, table, weight, amount, rest, other, term)
        end = 5 * block
        ends[end], ends[end + 1], ends[end + 2] = count, weight, amount
        ends[end + 3], ends[end + 4] = gain, excess
        if (gain > to_beat) & _may_cut(entries, stop, count, rows, least):
            to_beat = gain
    to_beat -= margin
    best, best_cut = -1, 0
    for block in range(blocks + 1):
        start, end = block * width, 5 * block
        size, weight, amount = min(width, last - start), ends[end + 1], ends[end + 2]
        if 0 < block < blocks and ends[end + 3] < to_beat and ends[end + 8] < to_beat:
            heavier, more = ends[end + 6], ends[end + 7]
            if by_excess:
                sides = min(weight * (whole - weight), heavier * (whole - heavier))
                if ends[end + 9] * ends[end + 9] * term < to_beat * sides:
                    continue
            elif criterion == POISSON:
                rest = max(whole - heavier, floor)
                if _poisson_falls_short(
                    weight, more, max(whole - weight, floor), all_amount - more, term, to_beat
                ) and _poisson_falls_short(
                    heavier, amount, rest, all_amount - amount, term, to_beat
                ):
                    continue
            else:
                high, low = weight + (more - amount), heavier - (more - amount)
                upper = one_output_gain(
                    criterion, table, high, more, whole - high, all_amount - more, term
                )
                lower = one_output_gain(
                    criterion, table, low, amount, whole - low, all_amount - amount, term
                )
                if (upper < to_beat) & (lower < to_beat):
                    continue
        if (entries[start] ^ entries[start + size]) >> RANK_SHIFT == 0:
            continue
        left[COUNT], left[WEIGHT], left[AMOUNT] = ends[end], weight, amount
        steps = scan_cuts(
            splitter, open_node, int64s(address + 8 * start), 0, size, row_stats, least
        )
        if steps > best:
            best, best_cut = steps, start + splitter["cut"]
            to_beat = max(to_beat, (steps - _MARGIN) / scale)
    splitter["cut"] = best_cut
    return best


@routine
def scan_blocks(
    splitter: Splitter, open_node: OpenNode, address: int, last: int, least: float, to_beat: float
) -> int:
    """As `scan_cuts`, for two classes, a variance or a deviance. It may miss gains below `to_beat`.

    The gain is convex in the left side's two class weights, or in its events and expected events,
    so within a block it is no higher than at the corners of the box that they span. Under squares
    it is the left side's squared excess over the node's mean, divided by the product of the sides'
    weights.
    """
    row_stats, criterion = splitter["stats_by_row"], splitter["criterion"]
    if row_stats == 0:
        return _scan_blocks(splitter, open_node, address, last, least, to_beat, 0, criterion)
    if row_stats < 0:
        return _scan_blocks(splitter, open_node, address, last, least, to_beat, row_stats, SQUARES)
    if criterion == POISSON:
        return _scan_blocks(splitter, open_node, address, last, least, to_beat, row_stats, POISSON)
    return _scan_blocks(splitter, open_node, address, last, least, to_beat, row_stats, criterion)


@inline
def _gini_falls_short(
    before: Pointer, after: Pointer, n_outputs: int, whole: float, base: float, root: float
) -> bool:
    """Whether no cut between these blocks' ends gains the square of `root`.

    The root of Gini's gain is the length of the left side's excess over the node's class shares,
    times a factor that depends on the sides' weights. On the straight line between the ends the
    gain is convex, and the class weights stray from that line by a limited distance.
    """
    size = AMOUNT + n_outputs
    gain = max(before[size] + before[size + 1], after[size] + after[size + 1]) - base
    slack, largest = root - math.sqrt(gain if gain > 0.0 else 0.0), 0.0
    for at in range(AMOUNT, size):
        added = after[at] - before[at]
        largest = largest if largest > added else added
    light, heavy = before[WEIGHT], after[WEIGHT]
    others = heavy - light - largest
    squared_distance = min(largest * (heavy - light) / 4, 2 * others * others)
    sides = min(light * (whole - light), heavy * (whole - heavy))
    return bool((slack > 0) & (squared_distance * whole < slack * slack * sides))


@routine
def scan_class_blocks(
    splitter: Splitter, open_node: OpenNode, address: int, last: int, least: float, to_beat: float
) -> int:
    """As `scan_blocks`, for three classes or more.

    A side's purity only falls as rows join it, so no cut within a block gains more than the sides
    would without the block's rows. Gini has a closer bound.
    """
    left, totals = float64s(splitter["left"]), float64s(open_node["totals"])
    entries, row_stats, n_outputs = int64s(address), splitter["stats_by_row"], splitter["n_outputs"]
    is_gini, base, scale = splitter["criterion"] == SQUARES, open_node["purity"], open_node["scale"]
    # For each block's end: the totals up to there, and the purity of either side.
    size, ends = AMOUNT + n_outputs, splitter["buffer"]
    width = max(16 if last < 1000 else 32 if last < 6000 else 64, 3 * size // 2 + 3 & -8)
    blocks, stride, whole = last // width, 8 * (size + 2), totals[WEIGHT]
    if blocks < (4 if is_gini else 16):
        return scan_cuts(splitter, open_node, entries, 0, last, row_stats, least)
    counts = int64s(splitter["right"])
    for at in range(size):
        float64s(ends)[at], counts[at] = left[at], int(left[at])
    for block in range(1, blocks + 1):
        stop, end = block * width, float64s(ends + block * stride)
        if row_stats:
            add_entries(left, entries, stop - width, stop, row_stats, n_outputs, 1.0)
            end[COUNT], end[WEIGHT] = left[COUNT], left[WEIGHT]
        else:
            for at in range(stop - width, stop, 8):
                for step in range(8):
                    counts[AMOUNT + (entries[at + step] & CLASS_MASK)] += 1
            end[COUNT] = end[WEIGHT] = left[COUNT] + stop
        left_terms = right_terms = 0.0
        for at in range(AMOUNT, size):
            here = end[at] = left[at] if row_stats else float(counts[at])
            left_terms += here * here
            right_terms += (totals[at] - here) * (totals[at] - here)
        if is_gini and whole - end[WEIGHT] > 1e-6 * whole:
            end[size], end[size + 1] = left_terms / end[WEIGHT], right_terms / (whole - end[WEIGHT])
        else:
            end[size], end[size + 1] = (
                purity(splitter, end, end, 0.0),
                purity(splitter, totals, end, -1.0),
            )
        gain = end[size] + end[size + 1] - base
        if (gain > to_beat) & _may_cut(entries, stop, end[COUNT], totals[COUNT], least):
            to_beat = gain
    to_beat -= _MARGIN / scale
    best, best_cut, root = -1, 0, math.sqrt(max(to_beat, 0.0))
    for block in range(blocks + 1):
        start, before = block * width, float64s(ends + block * stride)
        length, after = min(width, last - start), float64s(ends + (block + 1) * stride)
        if (entries[start] ^ entries[start + length]) >> RANK_SHIFT == 0:
            continue
        if 0 < block < blocks:
            # Gini's purity is the weight less the impurity, so the block's weight is put back.
            dropped = after[WEIGHT] - before[WEIGHT] if is_gini else 0.0
            if before[size] + after[size + 1] + dropped - base < to_beat:
                continue
            if is_gini and _gini_falls_short(before, after, n_outputs, whole, base, root):
                continue
        for at in range(size):
            left[at] = before[at]
        steps = scan_cuts(
            splitter, open_node, int64s(address + 8 * start), 0, length, row_stats, least
        )
        if steps > best:
            best, best_cut = steps, start + splitter["cut"]
            to_beat = max(to_beat, (steps - _MARGIN) / scale)
            root = math.sqrt(max(to_beat, 0.0))
    splitter["cut"] = best_cut
    return best
