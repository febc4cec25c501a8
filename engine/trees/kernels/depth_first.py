"""Growing whole subtrees, each on one thread, while their rows are in the processor's cache.

Nodes come out in preorder, as a Structure holds them.
"""

from engine.arrays import Array, Floats, Ints
from engine.trees.kernels import choosing
from engine.trees.kernels.compiler import inline, kernel
from engine.trees.kernels.dividing import divide_list, divide_node, group_rows, needs_dividing
from engine.trees.kernels.memory import Pointer, Record, float64s, int32s, int64s, take_next
from engine.trees.kernels.nodes import LEAF
from engine.trees.kernels.records import (
    AMOUNT,
    RANK_SHIFT,
    WEIGHT,
    OpenNode,
    SplitRecord,
    Splitter,
    column_at,
)
from engine.trees.kernels.subsets import scrambled

# Why `grow_subtrees` returned.
FINISHED, PAUSED, FULL = range(3)
# Kernels cannot be interrupted, so a call ends after searching about this many entries. Searching
# a column costs so many more than the node has rows.
_ENTRIES_PER_CALL, _ENTRIES_PER_SEARCH = 4_000_000, 20


@inline
def _choose_split(
    splitter: Splitter,
    count: int,
    open_node: OpenNode,
    split: SplitRecord,
    best: SplitRecord,
    node: Record,
    keys: int,
    numbers: int,
) -> int:
    """Write the best split into `node`, if there is one. Returns how many columns it tried.

    A forest's node sees `max_features` random columns, and more only until one can split it.
    """
    order, wanted = int64s(splitter["column_order"]), splitter["max_features"]
    seed = splitter["seed"] + (open_node["start"] << 36) + (open_node["stop"] << 14)
    best["score"], best["constant"], tried, random_bits = -1, 0, 0, 0
    best["gain_sum"] = best["gain_count"] = node["branches"] = 0
    while tried < count and not choosing.is_settled(splitter, open_node, best):
        index = tried
        if wanted:
            if tried >= wanted and best["score"] >= 0:
                break
            drawn = tried + (scrambled(seed + ~tried) * (count - tried) >> 31)
            index, random_bits = order[drawn], scrambled(seed + tried)
            order[tried], order[drawn] = index, order[tried]
        tried += 1
        if open_node["constant"] & choosing.column_bit(index):
            continue
        # Ties go to the column that was tried first.
        column, split["column"] = column_at(splitter, index), tried - 1
        address = choosing.try_column(splitter, index, open_node, random_bits, split, best)
        if (address >= 0) & choosing.has_groups(column):
            choosing.write_split(splitter, column, best, address, node, keys, numbers)
    if best["score"] >= 0:
        best["column"] = order[best["column"]]
        column = column_at(splitter, best["column"])
        if not choosing.has_groups(column):
            choosing.write_split(splitter, column, best, 0, node, keys, numbers)
    return tried


@inline
def _write_totals(splitter: Splitter, open_node: OpenNode, written: Pointer) -> None:
    """As a Tally's totals."""
    totals, classes = float64s(open_node["totals"]), splitter["classes"]
    weight, amount = totals[WEIGHT], totals[AMOUNT]
    if classes == 0:
        written[0], written[1] = weight, amount
        written[2] = open_node["sum_of_squares"] + (amount * amount / weight if weight else 0.0)
    elif classes <= 2:
        written[classes - 1] = amount
        written[0] = weight - amount
    else:
        for at in range(classes):
            written[at] = totals[AMOUNT + at]


@inline
def _divide_unseen(
    splitter: Splitter,
    open_node: OpenNode,
    node: Record,
    keys: int,
    numbers: int,
    left: OpenNode,
    right: OpenNode,
) -> None:
    """Send a forest's out-of-bag rows down a split: cheaper now than by routing them later."""
    start, stop = open_node["unseen_start"], open_node["unseen_stop"]
    middle, rows = start + 0, int64s(splitter["unseen"] + 8 * start)
    if start < stop:
        group_rows(splitter, open_node, node, keys, numbers, rows, stop - start)
        middle += int64s(splitter["bounds"])[0]
    left["unseen_start"], left["unseen_stop"] = start, middle
    right["unseen_start"], right["unseen_stop"] = middle, stop


@kernel
def grow_subtrees(
    splitters: Array,
    column_count: int,
    roots: Array,
    subtrees: Array,
    outputs: Array,
    splits: Array,
    stack: Array,
    stack_totals: Floats,
    nodes: Array,
    depths: Ints,
    totals: Floats,
    keys: Ints,
    numbers: Floats,
) -> int:
    """Grow the `roots` that no other thread takes, for a while or until an array is too short.

    `outputs` says where this thread is, and `subtrees` where each root's nodes and keys went. A
    node's parent and depth count from its root. `splits` is room for two.
    """
    splitter, output, best, work = splitters[0], outputs[0], splits[1], 0
    keys_at, numbers_at, stride = keys.ctypes.data, numbers.ctypes.data, stack_totals.strides[0]
    while work < _ENTRIES_PER_CALL:
        if output["slot"] < 0:
            task = output["task"] = take_next(splitter["next_task"])
            if task >= len(roots):
                return FINISHED
            stack[0], output["slot"], subtree = roots[task], 0, subtrees[task]
            stack[0]["next"], stack[0]["parent"] = -1, -1
            for at in range(stack_totals.shape[1]):
                stack_totals[0, at] = float64s(roots[task]["totals"])[at]
            subtree["thread"] = output["thread"]
            subtree["first"], subtree["first_key"] = output["count"], output["stored"]
        slot, place, subtree = output["slot"], output["count"], subtrees[output["task"]]
        open_node = stack[slot]
        size = open_node["stop"] - open_node["start"]
        # A split has at most a key and a branch for each row.
        output["room"] = min(size, output["widest"]) + 1
        if place == len(nodes) or output["stored"] + output["room"] > len(keys):
            return FULL
        if slot + output["room"] >= len(stack):
            return FULL
        open_node["totals"], node = stack_totals.ctypes.data + slot * stride, nodes[place]
        node["parent"], node["branch"] = open_node["parent"], open_node["branch"]
        node["id"], depths[place] = place - subtree["first"], open_node["depth"]
        node["start"], node["branches"] = output["stored"], 0
        node["fixed_class"], node["marks"] = -1, 0
        _write_totals(splitter, open_node, float64s(totals.ctypes.data + place * totals.strides[0]))
        is_open = open_node["open"] and open_node["depth"] < subtree["deepest"]
        for turn in range(1 + splitter["guards"] if is_open else 0):
            if turn:
                choosing.require_average_gain(open_node, best)
                if best["score"] < 0 or best["gain"] >= open_node["needed_gain"]:
                    break
            tried = _choose_split(
                splitter, column_count, open_node, splits[0], best, node, keys_at, numbers_at
            )
            work += tried * (size + _ENTRIES_PER_SEARCH)
        branches = open_node["branches"] = node["branches"]
        if branches:
            choosing.take_split(open_node, column_at(splitter, best["column"]), best)
            for branch in range(branches):
                # The first branch is on top, so that it is grown first.
                at = slot + branches - branch
                child = stack[at]
                child["totals"] = stack_totals.ctypes.data + at * stride
                child["next"] = at - 1 if at - 1 > slot else open_node["next"]
                child["parent"], child["branch"] = node["id"], branch
                child["depth"] = open_node["depth"] + 1
            first_child = stack.ctypes.data + (slot + branches) * stack.strides[0]
            divide_node(
                splitter, open_node, node, keys_at, numbers_at, first_child, -stack.strides[0]
            )
            goes_on = open_node["open"] and open_node["depth"] + 1 < subtree["deepest"]
            for index in range(column_count if goes_on and splitter["sides"] else 0):
                if needs_dividing(splitter, open_node, index):
                    divide_list(splitter, open_node, index, 0)
            if splitter["unseen"]:
                sides = stack[slot + 2], stack[slot + 1]
                _divide_unseen(splitter, open_node, node, keys_at, numbers_at, *sides)
            output["slot"], output["stored"] = slot + branches, node["stop"]
        else:
            node["kind"], node["column"], node["missing"], node["stop"] = LEAF, -1, 0, node["start"]
            output["slot"] = open_node["next"]
            output["rows_done"] += size
            for at in range(open_node["unseen_start"], open_node["unseen_stop"]):
                int32s(splitter["reached"])[int64s(splitter["unseen"])[at] >> RANK_SHIFT] = place
        output["count"] = place + 1
        if output["slot"] < 0:
            subtree["size"] = output["count"] - subtree["first"]
            subtree["key_count"] = output["stored"] - subtree["first_key"]
    return PAUSED


@kernel
def copy_subtrees(
    thread: int,
    subtrees: Array,
    nodes: Array,
    depths: Ints,
    totals: Floats,
    keys: Ints,
    numbers: Floats,
    all_nodes: Array,
    all_depths: Ints,
    all_totals: Floats,
    all_keys: Ints,
    all_numbers: Floats,
) -> None:
    """Copy what a thread grew into the whole tree, where each subtree's root is a leaf so far."""
    for index in range(len(subtrees)):
        subtree = subtrees[index]
        if subtree["thread"] != thread:
            continue
        first, place, first_key = subtree["first"], subtree["place"], subtree["first_key"]
        root, shift = all_nodes[place], all_nodes[place]["start"] - first_key
        depth, first_id = all_depths[place], subtree["first_id"]
        grown = nodes[first]
        root["kind"], root["column"] = grown["kind"], grown["column"]
        root["missing"], root["branches"] = grown["missing"], grown["branches"]
        root["stop"] = grown["stop"] + shift
        for at in range(1, subtree["size"]):
            all_nodes[place + at], all_depths[place + at] = (
                nodes[first + at],
                depths[first + at] + depth,
            )
            node = all_nodes[place + at]
            node["parent"] += place
            node["start"] += shift
            node["stop"] += shift
            node["id"] = first_id + at - 1
        source = float64s(totals.ctypes.data + first * totals.strides[0])
        copy = float64s(all_totals.ctypes.data + place * totals.strides[0])
        for at in range(subtree["size"] * totals.shape[1]):
            copy[at] = source[at]
        for at in range(first_key, first_key + subtree["key_count"]):
            all_keys[at + shift], all_numbers[at + shift] = keys[at], numbers[at]
