"""Dividing a node's rows among its children, keeping every list in order."""

from engine.arrays import Array, Floats, Ints
from engine.trees.kernels.choosing import column_bit
from engine.trees.kernels.compiler import inline, inner, kernel
from engine.trees.kernels.criteria import purity, set_gain_limits
from engine.trees.kernels.memory import Pointer, float64s, int32s, int64s, take_next, uint8s
from engine.trees.kernels.nodes import LEVELS, Node
from engine.trees.kernels.records import (
    AMOUNT,
    CLASS_BITS,
    CLASS_MASK,
    COUNT,
    MISSING_RANK,
    RANK_SHIFT,
    ROW_MASK,
    WEIGHT,
    Column,
    OpenNode,
    Splitter,
    column_at,
    open_node_at,
)
from engine.trees.kernels.routines import routine
from engine.trees.kernels.routing import group_by_branch, mark_branches
from engine.trees.kernels.totals import clear, stats_of

# How `_keep_left` finds a row's side in an array by row: as a byte, as a bit, or from its code.
_BYTES, _BITS, _CODES = range(3)
# A 1 in each byte.
_ONES = 0x0101010101010101


@inline
def _open(splitter: Splitter, open_node: OpenNode, is_mixed: bool, sum_of_squares: float) -> None:
    totals = float64s(open_node["totals"])
    open_node["sum_of_squares"] = sum_of_squares
    open_node["open"] = is_mixed & (totals[COUNT] >= splitter["min_split"])
    if open_node["open"]:
        open_node["purity"] = purity(splitter, totals, totals, 0.0)
        set_gain_limits(splitter, open_node, sum_of_squares)


@inline
def _add_classes(splitter: Splitter, open_node: OpenNode) -> bool:
    """Of unweighted rows. Returns whether they differ."""
    rows, totals = int64s(splitter["rows"]), float64s(open_node["totals"])
    start, stop, n_outputs = open_node["start"], open_node["stop"], splitter["n_outputs"]
    first, mixed, count, ones = rows[start], 0, 0, 0
    if n_outputs == 1:
        for at in range(start, stop):
            count += rows[at] >> RANK_SHIFT
            ones += rows[at] >> RANK_SHIFT & -(rows[at] & 1)
        totals[COUNT], totals[WEIGHT], totals[AMOUNT] = count, count, ones
        return 0 < ones < count
    # Counted as integers, which add up sooner, where the floats go.
    counts = int64s(open_node["totals"])
    for at in range(start, stop):
        entry = rows[at]
        mixed |= entry ^ first
        count += entry >> RANK_SHIFT
        counts[AMOUNT + (entry & CLASS_MASK)] += entry >> RANK_SHIFT
    for at in range(AMOUNT, AMOUNT + n_outputs):
        totals[at] = counts[at]
    totals[COUNT] = totals[WEIGHT] = count
    return mixed & CLASS_MASK != 0


@inline
def _add_numbers(splitter: Splitter, open_node: OpenNode) -> float:
    """As `_add_stats`, for an unweighted numeric target. Returns the sum of squares."""
    rows, totals = int64s(splitter["rows"]), float64s(open_node["totals"])
    amounts, by_place = float64s(-splitter["stats_by_row"]), float64s(splitter["stats_by_place"])
    origin = amounts[rows[open_node["start"]] >> CLASS_BITS & ROW_MASK]
    count, drift, sum_of_squares = 0, 0.0, 0.0
    for at in range(open_node["start"], open_node["stop"]):
        draws, value = rows[at] >> RANK_SHIFT, amounts[rows[at] >> CLASS_BITS & ROW_MASK]
        by_place[2 * at], by_place[2 * at + 1] = draws, draws * value
        count += draws
        drift += draws * (value - origin)
        sum_of_squares += draws * (value - origin) * (value - origin)
    totals[COUNT], totals[WEIGHT], totals[AMOUNT] = count, count, count * origin + drift
    return float(sum_of_squares - drift * drift / count)


@inner
def _add_stats(splitter: Splitter, open_node: OpenNode) -> tuple[bool, float]:
    """Of weighted rows. Returns whether the classes differ, and a number's sum of squares.

    Copies the stats to the rows' places in their list, where every column can read them in order.
    """
    rows, totals = int64s(splitter["rows"]), float64s(open_node["totals"])
    target, by_place = float64s(splitter["target"]), float64s(splitter["stats_by_place"])
    n_outputs, is_number = splitter["n_outputs"], splitter["target"] != 0
    first, mixed = rows[open_node["start"]], 0
    origin = target[first >> CLASS_BITS & ROW_MASK] if is_number else 0.0
    count = all_weight = all_amount = drift = sum_of_squares = 0.0
    for at in range(open_node["start"], open_node["stop"]):
        entry = rows[at]
        draws, row = float(entry >> RANK_SHIFT), entry >> CLASS_BITS & ROW_MASK
        value = target[row] if is_number else 0.0
        cases, weight, output, amount = stats_of(entry, splitter["stats_by_row"], n_outputs)
        cases, weight, amount = draws * cases, draws * weight, draws * amount
        by_place[3 * at], by_place[3 * at + 1], by_place[3 * at + 2] = cases, weight, amount
        mixed |= entry ^ first
        if n_outputs > 1:
            totals[AMOUNT + output] += amount
        count, all_weight, all_amount = count + cases, all_weight + weight, all_amount + amount
        drift += weight * (value - origin)
        sum_of_squares += weight * (value - origin) * (value - origin)
    totals[COUNT], totals[WEIGHT] = count, all_weight
    if n_outputs == 1:
        totals[AMOUNT] = all_amount
    return mixed & CLASS_MASK != 0, sum_of_squares - drift * drift / all_weight


@routine
def measure(splitter: Splitter, open_node: OpenNode) -> int:
    """Add up a node's rows, and open it if it can be split."""
    is_mixed, sum_of_squares = False, 0.0
    if splitter["n_outputs"] > 1:
        clear(float64s(open_node["totals"]), splitter["n_outputs"])
    if open_node["start"] == open_node["stop"]:
        clear(float64s(open_node["totals"]), 1)
    elif splitter["stats_by_row"] == 0:
        is_mixed = _add_classes(splitter, open_node)
    elif splitter["stats_by_row"] < 0:
        sum_of_squares = _add_numbers(splitter, open_node)
    else:
        is_mixed, sum_of_squares = _add_stats(splitter, open_node)
    _open(splitter, open_node, is_mixed | (sum_of_squares > 0), sum_of_squares)
    return 0


@inline
def _measure_rest(splitter: Splitter, child: OpenNode, parent: OpenNode, sibling: OpenNode) -> None:
    """As `measure`, by subtraction, which is exact for unweighted classes."""
    totals, is_mixed = float64s(child["totals"]), False
    for at in range(AMOUNT + splitter["n_outputs"]):
        totals[at] = float64s(parent["totals"])[at] - float64s(sibling["totals"])[at]
        is_mixed |= (totals[at] > 0) & (totals[at] < totals[COUNT])
    _open(splitter, child, is_mixed, 0.0)


@inline
def _keep_left(
    entries: Pointer, size: int, buffer: Pointer, by_row: int, form: int, by_code: int
) -> int:
    """A stable sort of the entries by their side, 0 or 1. Returns how many have side 0."""
    moved = 0
    for at in range(size):
        entry = entries[at - moved] = buffer[moved] = entries[at]
        row = entry >> CLASS_BITS & ROW_MASK
        if form == _BITS:
            moved += int64s(by_row)[row >> 6] >> (row & 63) & 1
        elif form == _CODES:
            moved += uint8s(by_code)[uint8s(by_row)[row]]
        else:
            moved += uint8s(by_row)[row]
    for at in range(moved):
        entries[size - moved + at] = buffer[at]
    return size - moved


@inline
def _sides_of_codes(
    column: Column, last_left: int, node: Node, keys: int, numbers: int, by_code: int
) -> None:
    """A byte at `by_code` for each code: its side."""
    sides, missing = uint8s(by_code), int(node["missing"] != 0)
    if node["kind"] == LEVELS:
        for word in range(32):
            int64s(by_code)[word] = _ONES * missing
        for at in range(node["start"], node["stop"]):
            sides[int32s(keys)[at]] = float64s(numbers)[at] > 0
    else:
        for word in range(32):
            int64s(by_code)[word] = _ONES & -int(word > last_left >> 3)
        int64s(by_code)[last_left >> 3] = _ONES - 1 << 8 * (last_left & 7)
    sides[column["levels"]] = missing


@routine
def group_rows(
    splitter: Splitter,
    open_node: OpenNode,
    node: Node,
    keys: int,
    numbers: int,
    rows: Pointer,
    size: int,
) -> int:
    """Order rows by the branch that they take at a node, with each one's end in splitter.bounds.

    The search's own codes or list give the same sides as the values would, from less memory. A
    list serves only the node's own rows, and the result is then 1: splitter.sides is up to date.
    """
    buffer, ends = int64s(splitter["buffer"]), int64s(splitter["bounds"])
    column, last_left = column_at(splitter, max(open_node["column"], 0)), open_node["last_left"]
    is_plain = (open_node["column"] >= 0) & (column["multiway"] == 0)
    if is_plain and column["narrow"]:
        by_code = splitter["side_by_code"]
        _sides_of_codes(column, last_left, node, keys, numbers, by_code)
        ends[0], ends[1] = _keep_left(rows, size, buffer, column["codes"], _CODES, by_code), size
    elif is_plain and column["entries"]:
        entries, sides = (
            int64s(column["entries"] + 8 * open_node["start"]),
            uint8s(splitter["sides"]),
        )
        also_left = MISSING_RANK if node["missing"] == 0 else -1
        for at in range(size):
            rank = entries[at] >> RANK_SHIFT
            sides[entries[at] >> CLASS_BITS & ROW_MASK] = (rank > last_left) & (rank != also_left)
        ends[0], ends[1] = _keep_left(rows, size, buffer, splitter["sides"], _BYTES, 0), size
        return 1
    else:
        columns, taken = int64s(splitter["table_columns"]), int32s(splitter["taken"])
        mark_branches(
            node, int32s(keys), float64s(numbers), columns, rows, size, taken, splitter["buffer"]
        )
        group_by_branch(rows, size, taken, node["branches"] + 0, buffer, ends)
    return 0


@routine
def divide_node(
    splitter: Splitter,
    open_node: OpenNode,
    node: Node,
    keys: int,
    numbers: int,
    first: int,
    step: int,
) -> int:
    """Apply a node's split, and measure its children, which lie `step` bytes apart from `first` on.

    The node stays open if any child is. If it has no missing values, the largest gets those.
    """
    start, count, ends = open_node["start"], open_node["branches"], int64s(splitter["bounds"])
    size, own_rows = open_node["stop"] - start, int64s(splitter["rows"] + 8 * start)
    has_sides = group_rows(splitter, open_node, node, keys, numbers, own_rows, size)
    subtracts = (count == 2) & (size > 16) & (splitter["stats_by_row"] == 0)
    larger = int(2 * ends[0] < size) if subtracts else -1
    for turn in range(count):
        # The sibling comes before the child that is found by subtraction.
        branch = turn ^ int(larger == 0)
        child = open_node_at(first + branch * step)
        child["start"] = start + (ends[branch - 1] if branch else 0)
        child["stop"], child["constant"] = start + ends[branch], open_node["constant"]
        if branch == larger:
            _measure_rest(splitter, child, open_node, open_node_at(first + (1 - larger) * step))
        else:
            measure(splitter, child)
    is_open, largest, most = 0, 0, 0.0
    for branch in range(count):
        child = open_node_at(first + branch * step)
        is_open |= child["open"]
        cases = float64s(child["totals"])[COUNT]
        largest, most = branch if cases > most else largest, max(cases, most)
    open_node["open"], node["missing"] = (
        is_open,
        largest if node["missing"] < 0 else node["missing"],
    )
    rows, sides = int64s(splitter["rows"]), uint8s(splitter["sides"])
    for branch in range(count if splitter["sides"] and is_open and not has_sides else 0):
        child = open_node_at(first + branch * step)
        for at in range(child["start"], child["stop"]):
            if count == 2:
                sides[rows[at] >> CLASS_BITS & ROW_MASK] = branch
            else:
                int32s(splitter["branches"])[rows[at] >> CLASS_BITS & ROW_MASK] = branch
    return 0


@routine
def divide_list(splitter: Splitter, open_node: OpenNode, index: int, side_bits: int) -> int:
    """Follow `divide_node` in a column's sorted list.

    Sides may be given as bits, eight times as many of which fit in the processor's cache.
    """
    size, buffer = open_node["stop"] - open_node["start"], int64s(splitter["buffer"])
    column = column_at(splitter, index)
    entries = int64s(column["entries"] + 8 * open_node["start"])
    if index == open_node["column"] and entries[size - 1] >> RANK_SHIFT != MISSING_RANK:
        # The list that was cut is in order already.
        return 0
    if open_node["branches"] > 2:
        taken, ends = int32s(splitter["taken"]), int64s(splitter["bounds"])
        for at in range(size):
            taken[at] = int32s(splitter["branches"])[entries[at] >> CLASS_BITS & ROW_MASK]
        group_by_branch(entries, size, taken, open_node["branches"], buffer, ends)
    elif side_bits:
        _keep_left(entries, size, buffer, side_bits, _BITS, 0)
    else:
        _keep_left(entries, size, buffer, splitter["sides"], _BYTES, 0)
    return 0


@inline
def needs_dividing(splitter: Splitter, open_node: OpenNode, index: int) -> bool:
    """Whether a column has a list that is searched below this node."""
    varies = open_node["constant"] & column_bit(index) == 0
    return bool((open_node["open"] != 0) & (column_at(splitter, index)["entries"] != 0) & varies)


@kernel
def link_children(open_nodes: Array, nodes: Array, children: Array) -> int:
    """Give each of the nodes' branches one of `children`. Returns how many that takes."""
    count = 0
    for at in range(len(nodes)):
        open_nodes[at]["first_child"], open_nodes[at]["branches"] = count, nodes[at]["branches"]
        for branch in range(nodes[at]["branches"]):
            children[count]["parent"], children[count]["branch"] = at, branch
            count += 1
    return count


@kernel
def measure_roots(splitters: Array, open_nodes: Array) -> None:
    for at in range(len(open_nodes)):
        measure(splitters[0], open_nodes[at])


@kernel
def divide_rows(
    splitters: Array, open_nodes: Array, nodes: Array, keys: Ints, numbers: Floats, children: Array
) -> None:
    """Divide the nodes of a level that no other thread takes."""
    splitter, step = splitters[0], children.strides[0]
    keys_at, numbers_at = keys.ctypes.data, numbers.ctypes.data
    while True:
        at = take_next(splitter["next_task"])
        if at >= len(open_nodes):
            return
        if open_nodes[at]["branches"]:
            first = children.ctypes.data + open_nodes[at]["first_child"] * step
            divide_node(splitter, open_nodes[at], nodes[at], keys_at, numbers_at, first, step)


@kernel
def divide_lists(splitters: Array, stop: int, open_nodes: Array, side_bits: int) -> None:
    """Follow `divide_rows` in the sorted lists below `stop` that no other thread takes."""
    splitter = splitters[0]
    while True:
        index = take_next(splitter["next_task"])
        if index >= stop:
            return
        for at in range(len(open_nodes)):
            open_node = open_nodes[at]
            if open_node["branches"] and needs_dividing(splitter, open_node, index):
                divide_list(splitter, open_node, index, side_bits)
