"""A node's count table for every column, and each column's best split within limits on the rate.

A column's rows of the table are its bands, the last of which holds the missing values.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.trees.kernels.compiler import inline, inner, kernel
from engine.trees.kernels.criteria import NO_TABLE, in_steps, purity, set_gain_limits, xlogx
from engine.trees.kernels.memory import float64s, int32s, int64s, uint8s
from engine.trees.kernels.merging import (
    HIGH,
    LOW,
    add_totals,
    is_allowed,
    merge_groups,
    narrow,
    rate_of,
)
from engine.trees.kernels.records import AMOUNT, COUNT, WEIGHT, OpenNode, Splitter
from engine.trees.kernels.significance import SQUARES, compare_groups, log_groupings
from engine.trees.kernels.sorting import shell_sort

# A column, with `codes`, `narrow` and `levels` as in COLUMN, and the split found for it. Its bands
# begin at row `first`. There is no split if it has fewer than two `branches`.
BANDED = np.dtype(
    [(name, "i8") for name in ("codes", "narrow", "levels", "first", "ordered", "multiway")]
    + [("direction", "i8"), ("branches", "i8"), ("freedom", "i8")]
    + [(name, "f8") for name in ("score", "gain", "statistic", "log_p")],
    align=True,
)
Banded: TypeAlias = Any
# Merging compares every pair, so more bands than this are first pooled by their order or rate.
MOST_GROUPS = 64
# With several classes, two-way splits of levels are sought in the order of so many classes' shares.
_MOST_ORDERS = 10
_INDEX_BITS = 26


@inline
def _count(
    column: Banded, rows: Ints, labels: Ints, stats: Floats, cells: Floats, parts: int
) -> None:
    small, large, narrow = uint8s(column["codes"]), int32s(column["codes"]), column["narrow"] != 0
    sums = float64s(cells.ctypes.data + column["first"] * cells.strides[0])
    added, levels, classes = float64s(stats.ctypes.data), column["levels"], cells.shape[1]
    label_of = int32s(labels.ctypes.data)
    for row in rows:
        code = small[row] + 0 if narrow else large[row] if large[row] >= 0 else levels
        cell = (code * classes + label_of[row]) * parts
        for part in range(parts):
            sums[cell + part] += added[row * parts + part]


@kernel
def count_bands(columns: Array, rows: Ints, labels: Ints, stats: Floats, cells: Floats) -> None:
    """Add each row's `stats` to cells[band, label], for every column. Both are by table row."""
    # A few rows at a time, whose stats then stay in the cache for all columns.
    for start in range(0, len(rows), 512):
        some = rows[start : start + 512]
        for at in range(len(columns)):
            if stats.shape[1] == 1:
                _count(columns[at], some, labels, stats, cells, 1)
            elif stats.shape[1] == 3:
                _count(columns[at], some, labels, stats, cells, 3)
            else:
                _count(columns[at], some, labels, stats, cells, stats.shape[1])


@inner
def _purity(splitter: Splitter, totals: Floats) -> float:
    at = float64s(totals.ctypes.data)
    return purity(splitter, at, at, 0.0)


@inner
def _list_occupied(table: Floats, limits: Floats, ordered: bool, order: Ints) -> int:
    """An empty band's limits pass to those that it may go with."""
    missing, size = len(table) - 1, 0
    for band in range(len(table)):
        if table[band, COUNT] > 0:
            order[size] = band
            size += 1
        elif not ordered:
            narrow(limits[missing], limits[band])
        elif band < missing:
            if size:
                narrow(limits[order[size - 1]], limits[band])
            if band + 1 < missing:
                narrow(limits[band + 1], limits[band])
    return size


@inner
def _sort_by_mean(table: Floats, output: int, order: Ints) -> None:
    reach = 1e-300
    for band in order:
        reach = max(reach, abs(table[band, AMOUNT + output]) / max(table[band, WEIGHT], 1e-300))
    for at in range(len(order)):
        mean = table[order[at], AMOUNT + output] / max(table[order[at], WEIGHT], 1e-300)
        order[at] |= int((mean / reach + 1) * 2.0**34) << _INDEX_BITS
    shell_sort(int64s(order.ctypes.data), 0, len(order))
    for at in range(len(order)):
        order[at] &= (1 << _INDEX_BITS) - 1


@inner
def _start_group(groups: Floats, bounds: Floats, group: int) -> None:
    for at in range(groups.shape[1]):
        groups[group, at] = 0.0
    bounds[group, LOW], bounds[group, HIGH] = -math.inf, math.inf


@inner
def _best_two_way(
    splitter: Splitter,
    open_node: OpenNode,
    column: Banded,
    table: Floats,
    limits: Floats,
    order: Ints,
    groups: Floats,
    bounds: Floats,
    branch_of: Ints,
    to_beat: int,
) -> int:
    """Write the best allowed cut of `order` if it gains more steps than `to_beat`."""
    size, missing, least = len(order), len(table) - 1, splitter["min_leaf"]
    floats = column["ordered"] and table[missing, COUNT] > 0
    present, left, right = size - int(floats), groups[0], groups[1]
    for missing_side in range(1, -1 if floats else 0, -1):
        # Row 0 of `bounds` is the left side's, and row `at` that of the bands from `at` on.
        bounds[size, LOW], bounds[size, HIGH] = -math.inf, math.inf
        _start_group(groups, bounds, 0)
        _start_group(groups, bounds, 1)
        for at in range(size - 1, -1, -1):
            side = missing_side if at == present else 1
            add_totals(groups[side], table[order[at]], 1.0)
            if at:
                bounds[at, LOW], bounds[at, HIGH] = bounds[at + 1, LOW], bounds[at + 1, HIGH]
                narrow(bounds[at if side else 0], limits[order[at]])
        best_cut = 0
        for cut in range(1, size if missing_side else present):
            add_totals(left, table[order[cut - 1]], 1.0)
            add_totals(right, table[order[cut - 1]], -1.0)
            narrow(bounds[0], limits[order[cut - 1]])
            if not (
                is_allowed(left, bounds[0, LOW], bounds[0, HIGH], least)
                and is_allowed(right, bounds[cut, LOW], bounds[cut, HIGH], least)
            ):
                continue
            if cut < present and column["direction"] * (rate_of(right) - rate_of(left)) < 0:
                continue
            low, high = limits[missing, LOW], limits[missing, HIGH]
            if not (is_allowed(left, low, high, 0.0) or is_allowed(right, low, high, 0.0)):
                continue
            gain = _purity(splitter, left) + _purity(splitter, right) - open_node["purity"]
            if in_steps(gain, open_node["scale"]) > to_beat:
                to_beat, best_cut = in_steps(gain, open_node["scale"]), cut
        for at in range(size if best_cut else 0):
            branch_of[order[at]] = missing_side if at == present else int(at >= best_cut)
    return to_beat


@inner
def _add_groups(
    table: Floats, limits: Floats, order: Ints, group_of: Ints, groups: Floats, bounds: Floats
) -> int:
    count = 0
    for band in order:
        count = max(count, group_of[band] + 1)
    for group in range(count):
        _start_group(groups, bounds, group)
    for band in order:
        add_totals(groups[group_of[band]], table[band], 1.0)
        narrow(bounds[group_of[band]], limits[band])
    return count


@inner
def _pool(table: Floats, order: Ints, floats: bool, rows: float, group_of: Ints) -> None:
    """A group for each band or, if there are too many, for each run of about equal size."""
    done, group = 0.0, -1
    for at in range(len(order)):
        apart = len(order) <= MOST_GROUPS or (floats and at == len(order) - 1)
        group += int(apart or done >= (group + 1) * rows / (MOST_GROUPS - 1))
        group_of[order[at]] = group
        done += table[order[at], COUNT]


@inner
def _place_missing(groups: Floats, limits: Floats) -> int:
    """The largest branch that rows within these limits may take, or -1."""
    largest = -1
    for at in range(len(groups)):
        larger = largest < 0 or groups[at, COUNT] > groups[largest, COUNT]
        if larger and is_allowed(groups[at], limits[LOW], limits[HIGH], 0.0):
            largest = at
    return largest


@inner
def _score(
    splitter: Splitter, open_node: OpenNode, column: Banded, groups: Floats, bands: int
) -> None:
    """By gain, as search_column does."""
    gain, split_info = -open_node["purity"], xlogx(NO_TABLE, float64s(open_node["totals"])[WEIGHT])
    for at in range(len(groups)):
        gain += _purity(splitter, groups[at])
        split_info -= xlogx(NO_TABLE, groups[at, WEIGHT])
    gain = column["gain"] = in_steps(gain, open_node["scale"]) / open_node["scale"]
    extra = 0.6 * (math.log(bands - 1.0) if column["ordered"] else bands - 2.0)
    gain = max(gain - open_node["chance_gain"] * max(extra, len(groups) - 2.0), 1e-3 * gain)
    column["score"] = gain / max(split_info, 1e-300) if splitter["by_ratio"] else gain


@kernel
def search_bands(
    splitters: Array,
    open_nodes: Array,
    columns: Array,
    tables: Floats,
    all_limits: Floats,
    alpha: float,
    branches: Ints,
    indices: Ints,
    work: Floats,
    bounds: Floats,
    pairs: Floats,
) -> None:
    """Describe each column's split in its record, and give its occupied bands their `branches`.

    Its missing band gets one too, and the others -1. With an `alpha` below 1 the split is CHAID's.
    The last four arrays are room to work in.
    """
    splitter, open_node, classes = splitters[0], open_nodes[0], splitters[0]["classes"]
    whole, groups = work[len(work) - 1], work[: len(work) - 1]
    _start_group(work, bounds, len(work) - 1)
    for band in range(columns[0]["levels"] + 1):
        add_totals(whole, tables[band], 1.0)
    open_node["totals"], open_node["purity"] = whole.ctypes.data, _purity(splitter, whole)
    squares = 0.0 if classes else whole[SQUARES] - open_node["purity"]
    set_gain_limits(splitter, open_node, max(squares, 1e-14 * whole[SQUARES]))
    commonest = 0
    for output in range(splitter["n_outputs"]):
        commonest = output if whole[AMOUNT + output] > whole[AMOUNT + commonest] else commonest
    owner, room = indices[: MOST_GROUPS + 3], indices[MOST_GROUPS + 3 :]
    for index in range(len(columns)):
        column = columns[index]
        first, missing, ordered = column["first"], column["levels"], column["ordered"] != 0
        stop = first + missing + 1
        table, limits, branch_of = tables[first:stop], all_limits[first:stop], branches[first:stop]
        for band in range(missing + 1):
            branch_of[band] = -1
        order = room[: _list_occupied(table, limits, ordered, room)]
        floats, column["branches"] = ordered and table[missing, COUNT] > 0, 0
        if len(order) < 2:
            continue
        if column["multiway"]:
            if len(order) > MOST_GROUPS and not ordered:
                _sort_by_mean(table, commonest, order)
            _pool(table, order, floats, whole[COUNT], branch_of)
            size = _add_groups(table, limits, order, branch_of, groups, bounds)
            in_order, least = size - int(floats) if ordered else 0, splitter["min_leaf"]
            direction = column["direction"]
            merge_groups(
                groups[:size], bounds, classes, in_order, alpha, least, direction, owner, pairs
            )
            for band in order:
                kept, branch_of[band] = owner[branch_of[band]], 0
                for group in range(kept):
                    branch_of[band] += int(owner[group] == group)
        else:
            steps = -1
            for turn in range(1 if ordered else min(splitter["n_outputs"], _MOST_ORDERS)):
                if not ordered:
                    _sort_by_mean(table, (commonest + turn) % splitter["n_outputs"], order)
                steps = _best_two_way(
                    splitter,
                    open_node,
                    column,
                    table,
                    limits,
                    order,
                    groups,
                    bounds,
                    branch_of,
                    steps,
                )
            if steps < 0:
                continue
        size = _add_groups(table, limits, order, branch_of, groups, bounds)
        if branch_of[missing] < 0:
            branch_of[missing] = _place_missing(groups[:size], limits[missing])
        if size < 2 or branch_of[missing] < 0:
            continue
        column["branches"] = size
        _score(splitter, open_node, column, groups[:size], len(order))
        if alpha < 1:
            for group in range(size):
                owner[group] = group
            column["statistic"], column["freedom"], log_p = compare_groups(
                groups, owner[:size], classes
            )
            log_p += log_groupings(len(order), size, ordered, floats, pairs[0])
            column["log_p"], column["score"] = min(log_p, 0.0), -log_p
