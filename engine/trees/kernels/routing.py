"""Routing rows to leaves. They move a node at a time, so each loop reads one column."""

from engine.arrays import Array, Ints
from engine.trees.kernels.compiler import inline, inner, kernel
from engine.trees.kernels.memory import Pointer, Record, float64s, int32s, int64s, uint8s
from engine.trees.kernels.nodes import CUTS, LEAF, LEVELS, OBLIQUE, ORDER
from engine.trees.kernels.records import CLASS_BITS, MISSING_RANK, RANK_SHIFT, ROW_BITS, ROW_MASK

# A `buffer` holds an int64 per entry and this many more.
SPARE_WORDS = 32


@inline
def _mark_levels(
    node: Record,
    keys: Pointer,
    numbers: Pointer,
    codes: Pointer,
    entries: Pointer,
    size: int,
    taken: Pointer,
    buffer: int,
) -> None:
    first, stop, missing = node["start"], node["stop"], node["missing"]
    beyond = keys[stop - 1] + 1
    if node["branches"] < 256 and beyond < 8 * (size + SPARE_WORDS):
        branch_of = uint8s(buffer)
        for level in range(beyond + 1):
            branch_of[level] = missing
        for at in range(first, stop):
            branch_of[keys[at]] = int(numbers[at])
        for at in range(size):
            code = codes[entries[at] >> CLASS_BITS & ROW_MASK] & MISSING_RANK
            taken[at] = branch_of[code if code < beyond else beyond]
        return
    for at in range(size):
        code, low, span = codes[entries[at] >> CLASS_BITS & ROW_MASK], first + 0, stop - first
        while span > 1:
            half = span >> 1
            low += half * (keys[low + half] <= code)
            span -= half
        taken[at] = int(numbers[low]) if keys[low] == code else missing


@inner
def mark_branches(
    node: Record,
    keys: Pointer,
    numbers: Pointer,
    columns: Pointer,
    entries: Pointer,
    size: int,
    taken: Pointer,
    buffer: int,
) -> None:
    """The one definition of a split, for growing and predicting alike: each entry's branch."""
    kind, first, stop, missing = node["kind"], node["start"], node["stop"], node["missing"]
    values, codes = float64s(columns[node["column"]]), int32s(columns[node["column"]])
    if kind == LEVELS:
        _mark_levels(node, keys, numbers, codes, entries, size, taken, buffer)
    elif kind == CUTS and node["branches"] == 2:
        cut = numbers[first]
        for at in range(size):
            value = values[entries[at] >> CLASS_BITS & ROW_MASK]
            taken[at] = (value > cut) | (value != value) & missing
    else:
        first_cut = stop - 1 if kind == OBLIQUE else first + 0
        for at in range(size):
            row, value, branch = entries[at] >> CLASS_BITS & ROW_MASK, 0.0, 0
            if kind == OBLIQUE:
                for term in range(first, first_cut):
                    value += numbers[term] * float64s(columns[keys[term]])[row]
            else:
                value = values[row] if kind == CUTS else codes[row]
            for place in range(first_cut, stop):
                branch += value > numbers[place]
            absent = value < 0 if kind == ORDER else value != value
            taken[at] = missing if absent else branch


@inner
def group_by_branch(
    entries: Pointer, size: int, taken: Pointer, branches: int, buffer: Pointer, ends: Pointer
) -> None:
    """A stable sort of the entries by `taken`. `ends` gets the end of each branch."""
    kept = 0
    if branches == 2:
        for at in range(size):
            entries[kept] = buffer[at - kept] = entries[at]
            kept += 1 - taken[at]
        ends[0], ends[1] = kept, size
    else:
        for branch in range(branches + 1):
            ends[branch] = 0
        for at in range(size):
            ends[taken[at] + 1] += 1
        for branch in range(branches):
            ends[branch + 1] += ends[branch]
        for at in range(size):
            buffer[ends[taken[at]]] = entries[at]
            ends[taken[at]] += 1
    for at in range(size - kept):
        entries[kept + at] = buffer[at]


@inner
def descend(
    nodes: Array, tree: Ints, top: int, address: int, size: int, scratch: int, reached: Pointer
) -> None:
    """Send the entries at `address` from node `top` to the leaves, reordering them.

    `reached` gets each one's leaf, at the place that its rank gives. `tree` holds the addresses
    of the keys, numbers, first children, children and columns. `scratch` is the address of
    5 * size + len(nodes) + SPARE_WORDS + 4 integers.
    """
    keys, numbers, columns = int32s(tree[0]), float64s(tree[1]), int64s(tree[4])
    first_child, children = int32s(tree[2]), int32s(tree[3])
    buffer, rest = int64s(scratch), scratch + 8 * (size + SPARE_WORDS)
    taken, stack, ends = int32s(rest), int64s(rest + 8 * size), int64s(rest + 32 * size + 24)
    stack[0], stack[1], stack[2], height = top, address, size, 3
    while height:
        height -= 3
        index, address, size = stack[height], stack[height + 1], stack[height + 2]
        node, entries = nodes[index], int64s(address)
        if node["kind"] == LEAF:
            for at in range(size):
                reached[entries[at] >> RANK_SHIFT] = index
            continue
        mark_branches(node, keys, numbers, columns, entries, size, taken, scratch)
        group_by_branch(entries, size, taken, node["branches"] + 0, buffer, ends)
        for branch in range(node["branches"] - 1, -1, -1):
            start = ends[branch - 1] if branch else 0
            stack[height] = children[first_child[index] + branch]
            stack[height + 1], stack[height + 2] = address + 8 * start, ends[branch] - start
            height += 3 * (ends[branch] > start)


@kernel
def route(
    nodes: Array, tree: Ints, rows: Ints, page: int, entries: int, scratch: int, reached: int
) -> None:
    """The leaf of each of `rows` that lies in this page of 2**ROW_BITS rows.

    The columns in `tree` start at the page. The last three are addresses; see `descend`.
    """
    size = 0
    for at in range(len(rows)):
        int64s(entries)[size] = at << RANK_SHIFT | (rows[at] & ROW_MASK) << CLASS_BITS
        size += rows[at] >> ROW_BITS == page
    descend(nodes, tree, 0, entries, size, scratch, int32s(reached))


@kernel
def suits_columns(nodes: Array, keys: Ints, has_levels: Array) -> bool:
    """Whether each split's columns exist, and hold levels or numbers as the split expects."""
    suits = True
    for index in range(len(nodes)):
        node = nodes[index]
        kind, column = node["kind"], node["column"]
        expected = (kind == LEVELS) | (kind == ORDER)
        if kind != LEAF:
            suits &= 0 <= column < len(has_levels) and has_levels[column] == expected
        for term in range(node["start"], node["stop"] - 1 if kind == OBLIQUE else 0):
            suits &= 0 <= keys[term] < len(has_levels) and not has_levels[keys[term]]
    return suits
