"""The one split search: a column's best split at a node."""

import math

import numpy as np

from engine.trees.kernels.blocks import scan_blocks, scan_class_blocks
from engine.trees.kernels.compiler import inline, inner
from engine.trees.kernels.counting import count_cells
from engine.trees.kernels.criteria import (
    NO_TABLE,
    SQUARES,
    in_steps,
    incremental,
    levels_gain,
    purity,
    two_way_split_info,
    xlogx,
)
from engine.trees.kernels.memory import Pointer, float64s, int64s
from engine.trees.kernels.records import (
    COUNT,
    DATE,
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
from engine.trees.kernels.scan import scan_cuts
from engine.trees.kernels.subsets import arrange, best_subsets, find_runs
from engine.trees.kernels.table_scan import scan_table, suits_table_scan
from engine.trees.kernels.totals import add_entries, clear, stats_of

# The score of a column that has one value in the node.
CONSTANT = -2
# Beyond this many cuts, their number hardly matters to what they gain by chance.
_MOST_COUNTED_CUTS = 200
_LOGS = np.array([math.log(max(cuts, 1)) for cuts in range(_MOST_COUNTED_CUTS + 1)])


@inline
def _best_cut(
    splitter: Splitter,
    column: Column,
    open_node: OpenNode,
    address: int,
    present: int,
    size: int,
    row_stats: int,
    random_bits: int,
    split: SplitRecord,
) -> tuple[int, int]:
    """(gain in steps or -1, cut), with missing values on the right, on the left, and alone."""
    left, n_outputs, least = float64s(splitter["left"]), splitter["n_outputs"], splitter["min_leaf"]
    entries = int64s(address)
    guarded = splitter["guards"] and column["kind"] <= DATE
    if guarded:
        least = max(
            least, min(0.1 * float64s(open_node["totals"])[COUNT] / splitter["classes"], 25.0)
        )
    first, last, edge = 0, present, -1
    lowest, highest = entries[0] >> RANK_SHIFT, entries[present - 1] >> RANK_SHIFT
    if splitter["random_cuts"] and highest > lowest:
        edge = lowest + random_bits % (highest - lowest)
        while entries[first] >> RANK_SHIFT <= edge:
            first += 1
        last = first
    bounded = incremental(splitter["criterion"])
    by_blocks = bounded and size > 48 and column["entries"] != 0 and not (guarded or edge >= 0)
    steps, cut, allowed = -1, 0, 0
    for missing in range(1, -1 if present < size else 0, -1):
        clear(left, n_outputs)
        if missing == 0:
            add_entries(left, entries, present, size, row_stats, n_outputs, 1.0)
        end = min(last, (size if missing else present) - 1)
        if by_blocks and n_outputs > 1:
            found = scan_class_blocks(splitter, open_node, address, end, least, split["gain"])
        elif by_blocks:
            found = scan_blocks(splitter, open_node, address, end, least, split["gain"])
        else:
            found = scan_cuts(splitter, open_node, entries, first, end, row_stats, least)
        if found > steps:
            steps, cut, allowed = found, splitter["cut"], splitter["allowed"]
            split["missing"] = missing if present < size else -1
    if steps >= 0 and guarded:
        # C4.5 charges a cut the bits that it takes to name it.
        row_weight = float64s(open_node["totals"])[WEIGHT] / float64s(open_node["totals"])[COUNT]
        steps -= int(math.log2(float(allowed)) * row_weight * open_node["scale"])
        steps = steps if steps > 0 else -1
    if steps >= 0:
        split["low"] = entries[cut - 1] if edge < 0 else edge << RANK_SHIFT
        split["high"] = entries[cut] if edge < 0 else edge + 1 << RANK_SHIFT
    return steps, cut


@routine
def _best_groups(
    splitter: Splitter,
    column: Column,
    open_node: OpenNode,
    entries: Pointer,
    present: int,
    size: int,
    row_stats: int,
    last_start: int,
    split: SplitRecord,
) -> int:
    """A branch per value, or per `bins`-th of a number's rows, joined until they are big enough.

    No branch starts after `last_start`. Missing values join the branch that they suit best.
    """
    n_outputs, bounds = splitter["n_outputs"], int64s(splitter["bounds"])
    totals = float64s(open_node["totals"])
    group, absent = float64s(splitter["left"]), float64s(splitter["right"])
    clear(group, n_outputs)
    clear(absent, n_outputs)
    add_entries(absent, entries, present, size, row_stats, n_outputs, 1.0)
    # C4.5 asks only that two branches be big enough.
    least = 1.0 if splitter["guards"] else splitter["min_leaf"]
    rows = totals[COUNT] - absent[COUNT]
    stride = rows / splitter["bins"] if column["kind"] <= DATE else 0.0
    branches = big_branches = 0
    done = gain = split_info = joined_weight = 0.0
    joined_gain, start = -1e308, 0
    for at in range(1, present + 1):
        if at < present and (entries[at] ^ entries[at - 1]) >> RANK_SHIFT == 0:
            continue
        add_entries(group, entries, start, at, row_stats, n_outputs, 1.0)
        start, count = at, group[COUNT]
        full = count >= least and done + count >= stride * (branches + 1) - 1e-9
        if at < present and not (full and rows - done - count >= least and at <= last_start):
            continue
        alone = purity(splitter, group, absent, 0.0)
        if present < size and purity(splitter, group, absent, 1.0) - alone > joined_gain:
            joined_gain, joined_weight = purity(splitter, group, absent, 1.0) - alone, group[WEIGHT]
            split["missing"] = branches
        gain += alone
        split_info -= xlogx(NO_TABLE, group[WEIGHT])
        done += count
        big_branches += int(count >= splitter["min_leaf"])
        bounds[branches] = at
        branches += 1
        clear(group, n_outputs)
    if present < size:
        gain += joined_gain
        split_info += xlogx(NO_TABLE, joined_weight) - xlogx(
            NO_TABLE, joined_weight + absent[WEIGHT]
        )
    split["branches"], split["split_info"] = branches, split_info + xlogx(NO_TABLE, totals[WEIGHT])
    return in_steps(gain - open_node["purity"], open_node["scale"]) if big_branches > 1 else -1


@inner
def _set_rare_levels_last(splitter: Splitter, present: int) -> int:
    levels, _ = find_runs(splitter, present)
    runs, row_stats = int64s(splitter["runs"]), float64s(splitter["stats_by_cell"])
    for level in range(levels):
        rows = 0.0
        for at in range(runs[level], runs[level + 1]):
            rows += row_stats[3 * at]
        int64s(splitter["order"])[level] = int(
            rows < splitter["min_leaf"] and not splitter["guards"]
        )
    return int(arrange(splitter, levels))


@inner
def _left_weight(entries: Pointer, cut: int, left_again: int, size: int, row_stats: int) -> float:
    """Of the entries before `cut`, and those from `left_again` on."""
    if row_stats == 0:
        return float(cut + size - left_again)
    weight = 0.0
    for at in range(size):
        weight += stats_of(entries[at], row_stats, size)[1] * ((at < cut) | (at >= left_again))
    return weight


@inner
def _cut_count(entries: Pointer, present: int) -> int:
    count = 0
    for at in range(1, present):
        count += (entries[at] ^ entries[at - 1]) >> RANK_SHIFT != 0
        if count == _MOST_COUNTED_CUTS:
            break
    return count


@inline
def _charged(open_node: OpenNode, gain: float, cuts: int, levels: int, branches: int) -> float:
    """The more splits a column offers, the more its best one gains by chance alone."""
    extra = levels - 2.0 if levels else _LOGS[min(max(cuts, 0), _MOST_COUNTED_CUTS)]
    charged = gain - open_node["chance_gain"] * max(0.6 * extra, branches - 2.0)
    # What is left of a gain still ranks the splits that chance explains.
    return float(max(charged, 1e-3 * gain))


@inline
def _no_subset_reaches(splitter: Splitter, open_node: OpenNode, size: int, gain: float) -> bool:
    """Whether a bound shows this for the levels in splitter.cells, with room for rounding."""
    if splitter["criterion"] != SQUARES or gain <= 0 or size <= 3:
        return False
    bound, levels = levels_gain(splitter, open_node, size)
    bound = bound * (1 + 1e-6) + 4 / open_node["scale"]
    return bool(_charged(open_node, bound, 0, levels, 2) + 4 / open_node["scale"] < gain)


@inline
def _set_score(
    splitter: Splitter, open_node: OpenNode, steps: int, cuts: int, levels: int, split: SplitRecord
) -> None:
    """From the gain in steps, of the best of so many cuts, or of a nominal column's levels."""
    steps = min(steps, open_node["perfect_steps"])
    gain = split["gain"] = steps / open_node["scale"]
    if open_node["chance_gain"]:
        gain = _charged(open_node, gain, cuts, levels, split["branches"])
        steps = in_steps(gain, open_node["scale"])
    if splitter["by_ratio"]:
        steps = int(gain / max(split["split_info"], 1e-300) * 2.0**30 + 0.5)
    split["score"] = steps


@routine
def search_column(
    splitter: Splitter, column: Column, open_node: OpenNode, random_bits: int, split: SplitRecord
) -> int:
    """Describe the best split in `split`, with a negative score if there is none.

    A split that scores less than split.gain does on entry may be missed.
    Returns the address of the entries in which splitter.bounds gives the end of each branch.
    """
    split["score"] = split["missing"] = -1
    if suits_table_scan(splitter, column):
        steps = scan_table(splitter, column, open_node, split)
        if steps >= 0:
            _set_score(splitter, open_node, steps, splitter["allowed"], 0, split)
        elif splitter["cut"] == 0:
            split["score"] = CONSTANT
        return 0
    if column["entries"]:
        address, row_stats = column["entries"] + 8 * open_node["start"], splitter["stats_by_row"]
        size = open_node["stop"] - open_node["start"]
    else:
        address, row_stats = splitter["cells"], splitter["stats_by_cell"]
        size = count_cells(splitter, column, open_node)
    entries = int64s(address)
    if (entries[0] ^ entries[size - 1]) >> RANK_SHIFT == 0:
        split["score"] = CONSTANT
        return 0
    present = size
    while entries[present - 1] >> RANK_SHIFT == MISSING_RANK:
        present -= 1
    nominal, steps = column["kind"] == NOMINAL, -1
    if nominal:
        address = splitter["arranged"]
        if not column["multiway"] and _no_subset_reaches(splitter, open_node, size, split["gain"]):
            return 0
    if column["multiway"]:
        last_start = present
        if nominal:
            last_start = _set_rare_levels_last(splitter, present)
            for at in range(present, size):
                int64s(address)[at] = entries[at]
        steps = _best_groups(
            splitter,
            column,
            open_node,
            int64s(address),
            present,
            size,
            row_stats,
            last_start,
            split,
        )
        split["size"] = size if nominal else split["branches"] - 1
    # One level, or heavy ties, can leave a single group that a two-way split still divides.
    if not column["multiway"] or (split["branches"] == 1 and (present < size or not nominal)):
        split["missing"] = -1
        if nominal:
            steps, cut = best_subsets(splitter, open_node, size, random_bits), splitter["cut"]
        else:
            steps, cut = _best_cut(
                splitter, column, open_node, address, present, size, row_stats, random_bits, split
            )
        split["branches"], split["size"] = 2, size if nominal else 1
        int64s(splitter["bounds"])[0], int64s(splitter["bounds"])[1] = cut, size
        if splitter["by_ratio"] and steps >= 0:
            again = present if split["missing"] == 0 else size
            weight = _left_weight(int64s(address), cut, again, size, row_stats)
            split["split_info"] = two_way_split_info(splitter, open_node, weight)
    if steps < 0:
        return 0
    cuts = levels = 0
    if open_node["chance_gain"] and nominal:
        levels = find_runs(splitter, size)[0]
    elif open_node["chance_gain"]:
        cuts = _cut_count(entries, present)
    _set_score(splitter, open_node, steps, cuts, levels, split)
    return int(address)
