"""Growing subtrees depth first, and joining them to the top of their tree."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.threads import map_columns
from engine.trees.core.structure import Structure, copied, spans
from engine.trees.growing.workspace import Workspace
from engine.trees.kernels import depth_first
from engine.trees.kernels.nodes import NODE
from engine.trees.kernels.records import OPEN_NODE, OUTPUT, SPLIT, SUBTREE

# The most words of memory that a thread starts with for its nodes.
_FIRST_ROOM = 8_000_000
_FIRST_SLOTS = 64


def _with_room(
    arrays: list[Array], used: int, more: int, make: Callable[..., Array]
) -> list[Array]:
    if used + more <= len(arrays[0]):
        return arrays
    longer = [make((2 * (used + more), *each.shape[1:]), each.dtype) for each in arrays]
    for old, new in zip(arrays, longer, strict=True):
        # As raw bytes, because numpy would copy records a field at a time.
        new[:used].view(np.uint8)[:] = old[:used].view(np.uint8)
    return longer


def _by_node(workspace: Workspace, count: int) -> list[Array]:
    """Room for nodes, their depths and their totals as a Tally has them."""
    width = len(workspace.growth.problem.classes) or 3
    return [np.empty(count, NODE), np.empty(count, np.int32), np.empty((count, width))]


def _by_key(count: int) -> list[Array]:
    return [np.empty(count, np.int32), np.empty(count)]


class _Output:
    """What one thread grows: subtrees end to end, in arrays that lengthen as they fill."""

    def __init__(self, workspace: Workspace, thread: int, expected_nodes: int) -> None:
        self._workspace, self._thread = workspace, thread
        room = min(expected_nodes, _FIRST_ROOM // (workspace.totals_size + 6)) + 1
        self.by_node, self.by_key = _by_node(workspace, room), _by_key(2 * room)
        self._state = np.zeros(1, OUTPUT)
        self.state = self._state[0]
        self.state["thread"], self.state["slot"] = thread, -1
        self.state["widest"] = workspace.most_branches

    def grow(self, roots: Array, subtrees: Array, between_calls: Callable[[], None]) -> None:
        workspace, state, splits = self._workspace, self.state, np.zeros(2, SPLIT)
        shared = workspace.splitters[self._thread], len(workspace.columns), roots, subtrees
        slots = _FIRST_SLOTS + workspace.most_branches
        stack = [np.zeros(slots, OPEN_NODE), np.zeros((slots, workspace.totals_size))]
        while True:
            status = depth_first.grow_subtrees(
                *shared, self._state, splits, *stack, *self.by_node, *self.by_key
            )
            if status == depth_first.FINISHED:
                return
            between_calls()
            self.by_node = _with_room(self.by_node, state["count"], 1, np.empty)
            self.by_key = _with_room(self.by_key, state["stored"], state["room"], np.empty)
            stack = _with_room(stack, state["slot"] + 1, state["room"], np.zeros)


def _grow(workspace: Workspace, roots: Array, depths: Ints) -> tuple[Array, list[_Output]]:
    """A SUBTREE for each of the open nodes in `roots`, which grow by at most their `depths`."""
    sizes = (roots["stop"] - roots["start"]) * roots["open"]
    threads = min(workspace.threads_for(int(sizes.sum()) * len(workspace.columns)), len(roots))
    workspace.separate_sides(threads)
    subtrees = np.zeros(len(roots), SUBTREE)
    subtrees["deepest"] = depths
    most_leaves = np.minimum(sizes + 1, 1 << np.clip(depths, 0, 30).astype(np.int64)).sum()
    least = workspace.growth.settings.min_leaf or 1
    nodes = 2 * int(min(most_leaves, workspace.cases // least + len(roots)))
    outputs = [
        _Output(workspace, at, min(nodes, 4 * nodes // (3 * threads))) for at in range(threads)
    ]

    def report() -> None:
        done = sum(int(each.state["rows_done"]) for each in outputs)
        workspace.progress.report(0.2 + 0.8 * done / len(workspace.entries))

    workspace.share(lambda thread: outputs[thread].grow(roots, subtrees, report), threads)
    return subtrees, outputs


def grow_whole(workspace: Workspace, root: Array, depth: int) -> tuple[Structure, Floats]:
    """A tree grown on this thread from the one open node in `root`, and its totals by node."""
    _, (output,) = _grow(workspace, root, np.array([depth]))
    count, stored = int(output.state["count"]), int(output.state["stored"])
    nodes, depths, totals = (each[:count] for each in output.by_node)
    keys, numbers = (each[:stored].copy() for each in output.by_key)
    return Structure(copied(nodes), keys, numbers, depths.copy(), count), totals


def finished(
    workspace: Workspace, top: Structure, leaves: Ints, roots: Array, depths: Ints, first_id: int
) -> tuple[Structure, Floats]:
    """`top` with a subtree grown at each of `leaves`, and its totals by node, as in a Tally.

    `roots` are those leaves' open nodes, and `depths` how far each may grow. The ids from
    `first_id` on still ascend in preorder afterwards.
    """
    # The largest go first, so that the threads end together.
    order = np.argsort(roots["start"] - roots["stop"], kind="stable")
    leaves = leaves[order]
    subtrees, outputs = _grow(workspace, roots[order], depths[order])
    new_nodes, new_keys = np.zeros((2, len(top)), np.int64)
    new_nodes[leaves], new_keys[leaves] = subtrees["size"] - 1, subtrees["key_count"]
    nodes_before, keys_before = np.cumsum(new_nodes) - new_nodes, np.cumsum(new_keys) - new_keys
    places, moved = np.arange(len(top)) + nodes_before, top.nodes.copy()
    moved["parent"][1:] = places[top.parent[1:]]
    moved["start"] += keys_before
    moved["stop"] += keys_before
    is_new = top.ids >= first_id
    moved["id"] += is_new * nodes_before
    subtrees["place"] = places[leaves]
    subtrees["first_id"] = (first_id + np.cumsum(is_new) + nodes_before)[leaves]
    nodes, depth, totals = _by_node(workspace, len(top) + int(new_nodes.sum()))
    keys, numbers = _by_key(len(top.keys) + int(new_keys.sum()))
    nodes[places], depth[places] = moved, top.depth
    kept = spans(moved["start"], moved["stop"] - moved["start"])
    keys[kept], numbers[kept] = top.keys, top.numbers

    def copy(thread: int) -> None:
        grown = *outputs[thread].by_node, *outputs[thread].by_key
        depth_first.copy_subtrees(thread, subtrees, *grown, nodes, depth, totals, keys, numbers)

    map_columns(copy, range(len(outputs)), len(nodes))
    at_leaves = np.zeros((len(top), totals.shape[1]))
    at_leaves[leaves] = totals[places[leaves]]
    totals[places] = top.subtree_sums(at_leaves)
    return Structure(nodes, keys, numbers, depth, top.next_id + len(nodes) - len(top)), totals
