"""A forest's trees: their samples, and many levels in one call, with no Python between them."""

from engine.arrays import Array, Floats, Ints
from engine.trees.kernels.compiler import inline, kernel
from engine.trees.kernels.dividing import divide_rows, link_children
from engine.trees.kernels.levels import (
    ALL_COLUMNS,
    DRAWN_COLUMNS,
    pick_winners,
    search_level,
    write_splits,
)
from engine.trees.kernels.memory import int64s
from engine.trees.kernels.nodes import LEAF

# Kernels cannot be interrupted, so a call ends once its levels have held this many rows.
_ROWS_PER_CALL = 1_000_000


@kernel
def count_draws(picks: Ints, rows: Ints, counts: Ints, draws: Ints) -> None:
    """Set each of `rows` in `draws` to how often its place was picked. `counts` start at zero."""
    for at in range(len(picks)):
        counts[picks[at]] += 1
    for at in range(len(rows)):
        draws[rows[at]] = counts[at]


@inline
def _clear(address: int, words: int) -> None:
    for at in range(words):
        int64s(address)[at] = 0


@kernel
def grow_member(
    splitters: Array,
    columns: Array,
    open_nodes: Array,
    totals: Floats,
    nodes: Array,
    best: Array,
    keys: Ints,
    numbers: Floats,
    state: Ints,
) -> bool:
    """Add levels until the tree is complete, which gives True, or there is no room, or for a while.

    All levels lie end to end in the arrays. `state` has where the last one begins and ends, how
    many keys are stored, and how many more levels are allowed.
    """
    next_task, work = int64s(splitters[0]["next_task"]), 0
    first, stop, stored, depth = state[0], state[1], state[2], state[3]
    totals_at, stride = totals.ctypes.data + 0, totals.strides[0]
    for at in range(first, stop):
        open_nodes[at]["totals"] = totals_at + at * stride
    while work < _ROWS_PER_CALL:
        level, splits, end, rows = open_nodes[first:stop], nodes[first:stop], stop + 0, 0
        for at in range(len(level)):
            end += 2 * level[at]["open"]
            rows += level[at]["open"] * (level[at]["stop"] - level[at]["start"])
        if rows == 0 or depth == 0:
            return True
        if end > len(nodes) or stored + rows > len(keys):
            return False
        _clear(best.ctypes.data, (len(level) + 1) * best.strides[0] // 8)
        for at in range(len(level)):
            best[at]["score"] = -1
        for mode in (DRAWN_COLUMNS, ALL_COLUMNS):
            next_task[0] = 0
            search_level(splitters, columns, 0, len(columns), level, best, mode)
            # A node whose drawn columns cannot split it gets to see them all.
            for at in range(len(level)):
                level[at]["open"] &= best[at]["score"] < 0
        new_keys, new_numbers, added = (
            keys[stored:],
            numbers[stored:],
            pick_winners(best, best, splits),
        )
        for at in range(added):
            new_keys[at] = 0
        write_splits(splitters, columns, level, best, splits, new_keys, new_numbers)
        _clear(open_nodes[stop:].ctypes.data, (end - stop) * open_nodes.strides[0] // 8)
        _clear(totals_at + stop * stride, (end - stop) * stride // 8)
        end, next_task[0] = stop + link_children(level, splits, nodes[stop:]), 0
        for at in range(stop, end):
            open_nodes[at]["totals"], child = totals_at + at * stride, nodes[at]
            child["parent"] += first
            child["column"] = child["id"] = child["fixed_class"] = -1
            child["start"] = child["stop"] = child["missing"] = child["branches"] = 0
            child["kind"], child["marks"] = LEAF, 0
        divide_rows(splitters, level, splits, new_keys, new_numbers, open_nodes[stop:end])
        for at in range(len(level)):
            splits[at]["start"] += stored
            splits[at]["stop"] += stored
        first, stop, stored, depth, work = stop, end, stored + added, depth - 1, work + rows
        state[0], state[1], state[2], state[3] = first, stop, stored, depth
    return False
