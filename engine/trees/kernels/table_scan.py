"""The best cut of an ordered column, read straight from its count table.

It finds what `scan_cuts` would in the list of cells, without making that list.
"""

from engine.trees.kernels import criteria, lanes
from engine.trees.kernels.compiler import inline
from engine.trees.kernels.counting import count_rows, read_cell
from engine.trees.kernels.criteria import ENTROPY, SQUARES, in_steps
from engine.trees.kernels.lanes import LANES
from engine.trees.kernels.memory import bit_count, float64s, int64s, lowest_bit
from engine.trees.kernels.records import (
    AMOUNT,
    COUNT,
    MISSING_RANK,
    NOMINAL,
    RANK_SHIFT,
    WEIGHT,
    Column,
    OpenNode,
    SplitRecord,
    Splitter,
)
from engine.trees.kernels.routines import routine

# With more classes, most of a code's cells are empty, and listing the others is quicker.
_MOST_CLASSES = 32
# A cut is packed below its gain as the two codes beside it, inverted so that the lowest wins.
_CUT_BITS, _CUT_MASK = 16, 0xFFFF


@inline
def suits_table_scan(splitter: Splitter, column: Column) -> bool:
    criterion, n_outputs = splitter["criterion"], splitter["n_outputs"]
    if not column["narrow"] or column["multiway"] or column["kind"] == NOMINAL:
        return False
    if splitter["guards"] or splitter["random_cuts"]:
        return False
    if n_outputs == 1:
        return bool((criterion == SQUARES) | (criterion == ENTROPY))
    return bool(
        criterion == SQUARES and n_outputs <= _MOST_CLASSES and not splitter["stats_by_row"]
    )


@inline
def _scan_one_output(
    splitter: Splitter, open_node: OpenNode, words: int, start: int, criterion: int, row_stats: int
) -> int:
    totals, table = float64s(open_node["totals"]), splitter["table"]
    least, scale, logs = splitter["min_leaf"], open_node["scale"], splitter["xlogx"]
    most, all_weight, all_amount = totals[COUNT] - least, totals[WEIGHT], totals[AMOUNT]
    term, floor = criteria.node_term(splitter, open_node, criterion), 1e-13 * all_weight
    count = weight = amount = 0.0
    if start >= 0:
        count, weight, amount = read_cell(table, start, 0, row_stats, False)
    best, before, steps, left_weight = -1, 0, -1, 0.0
    for word in range(words):
        marks = int64s(splitter["runs"])[word]
        while marks:
            code = word << 6 | lowest_bit(marks)
            marks &= marks - 1
            cut = steps << _CUT_BITS | _CUT_MASK - (before << 8 | code)
            left_weight = weight if criterion == ENTROPY and cut > best else left_weight
            best = max(best, cut)
            rows, added, moved = read_cell(table, code, 0, row_stats, start < 0)
            count, amount, before = count + rows, amount + moved, code
            weight = weight + added if row_stats > 0 else count
            rest = all_weight - weight
            rest = rest if rest > floor else floor
            gain = criteria.one_output_gain(
                criterion, logs, weight, amount, rest, all_amount - amount, term
            )
            steps = in_steps(gain, scale) | int((count >= least) & (count <= most)) - 1
    float64s(splitter["left"])[WEIGHT] = left_weight
    return best


@inline
def _scan_classes(splitter: Splitter, open_node: OpenNode, words: int, start: int) -> int:
    left, totals, table = splitter["left"], open_node["totals"] + 8 * AMOUNT, splitter["table"]
    least, scale, base = splitter["min_leaf"], open_node["scale"], open_node["purity"]
    rows, stride = float64s(open_node["totals"])[COUNT], 4 << splitter["class_bits"]
    n_outputs, none = splitter["n_outputs"], lanes.filled(0.0)
    at = 0
    while at < n_outputs:
        lanes.store(
            left + 8 * at,
            lanes.load_counts(table + start * stride + 4 * at) if start >= 0 else none,
        )
        at += LANES
    best, before, steps = -1, 0, -1
    for word in range(words):
        marks = int64s(splitter["runs"])[word]
        while marks:
            code = word << 6 | lowest_bit(marks)
            marks &= marks - 1
            best = max(best, steps << _CUT_BITS | _CUT_MASK - (before << 8 | code))
            counts, left_terms, right_terms, at = none, none, none, 0
            while at < n_outputs:
                cells = table + code * stride + 4 * at
                here = lanes.store(
                    left + 8 * at, lanes.load(left + 8 * at) + lanes.load_counts(cells)
                )
                there = lanes.load(totals + 8 * at) - here
                counts, left_terms = counts + here, left_terms + here * here
                right_terms = right_terms + there * there
                if start < 0:
                    lanes.clear_counts(cells)
                at += LANES
            count = lanes.total(counts)
            gain = criteria.sides_purity(
                SQUARES, 0, count, lanes.total(left_terms), rows - count, lanes.total(right_terms)
            )
            valid = int((count >= least) & (rows - count >= least))
            steps, before = in_steps(gain - base, scale) | valid - 1, code
    return best


@routine
def scan_table(splitter: Splitter, column: Column, open_node: OpenNode, split: SplitRecord) -> int:
    """The gain in steps or -1, of the cut that `split` then describes.

    splitter.allowed is how many cuts lie between the node's values, and splitter.cut is 0 if it
    has one value only.
    """
    words, absent = count_rows(splitter, column, open_node, 1), column["levels"]
    occupied, codes = int64s(splitter["runs"]), 0
    for word in range(words):
        occupied[word] = lanes.take_marks(splitter["marks"] + 64 * word)
        codes += bit_count(occupied[word])
    has_missing = occupied[absent >> 6] >> (absent & 63) & 1
    splitter["cut"], splitter["allowed"] = codes - 1, codes - has_missing - 1
    best, left_weight, row_stats = -1, 0.0, splitter["stats_by_row"]
    # Missing values start on the left, and then come last. The last scan clears the table.
    for missing in range(1 - has_missing, 2):
        start = -1 if missing else absent
        if has_missing:
            occupied[absent >> 6] ^= 1 << (absent & 63)
        if splitter["n_outputs"] > 1:
            found = _scan_classes(splitter, open_node, words, start)
        elif splitter["criterion"] != SQUARES:
            found = _scan_one_output(splitter, open_node, words, start, ENTROPY, row_stats)
        elif row_stats > 0:
            found = _scan_one_output(splitter, open_node, words, start, SQUARES, 1)
        elif row_stats < 0:
            found = _scan_one_output(splitter, open_node, words, start, SQUARES, -1)
        else:
            found = _scan_one_output(splitter, open_node, words, start, SQUARES, 0)
        if found >> _CUT_BITS >= best >> _CUT_BITS:
            best, split["missing"] = found, missing if has_missing else -1
            left_weight = float64s(splitter["left"])[WEIGHT]
    if splitter["by_ratio"] and best >= 0:
        split["split_info"] = criteria.two_way_split_info(splitter, open_node, left_weight)
    low, high = ~best >> 8 & 255, ~best & 255
    split["low"] = low << RANK_SHIFT
    split["high"] = (high if high < absent else MISSING_RANK) << RANK_SHIFT
    split["branches"], split["size"] = 2, 1
    return best >> _CUT_BITS
