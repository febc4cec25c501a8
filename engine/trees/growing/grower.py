"""Greedy growing, a level at a time."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.trees.core.routing import address_of
from engine.trees.core.splits import Split
from engine.trees.core.structure import Structure, new_leaves, read_split, spans, store_split
from engine.trees.growing.workspace import Workspace
from engine.trees.kernels import dividing, levels, members
from engine.trees.kernels.nodes import LEAF
from engine.trees.kernels.records import AMOUNT, COUNT, OPEN_NODE, SPLIT, WEIGHT
from engine.trees.kernels.routines import link_routines

# Given a node's rows and its greedy split, a better split or None.
Refiner = Callable[[Ints, Split], Split | None]
# Refining is slow, and chance decides it at small nodes.
_REFINED_SHARE, _FEWEST_ROWS_REFINED = 0.04, 40
# Words of memory that a forest's tree starts with for its nodes.
_FIRST_ROOM = 2_000_000


@dataclass(eq=False)
class Level:
    """The nodes at one depth. `nodes` index into `keys` and `numbers`, and parents are local."""

    open_nodes: Array
    totals: Floats
    nodes: Array
    keys: Ints
    numbers: Floats

    @staticmethod
    def of(workspace: Workspace, count: int) -> Level:
        return Level(
            *workspace.new_open_nodes(count), new_leaves(count), np.empty(0, np.int32), np.empty(0)
        )

    @property
    def open_rows(self) -> int:
        return int((self.open_nodes["stop"] - self.open_nodes["start"]) @ self.open_nodes["open"])

    @property
    def splits(self) -> tuple[Array, Ints, Floats]:
        return self.nodes, self.keys, self.numbers

    def let_go(self) -> None:
        """Once its rows are divided. The next levels then reuse the memory, which saves time."""
        self.open_nodes = np.empty(0, OPEN_NODE)

    def split(self, at: int) -> Split | None:
        return read_split(self.nodes[at], self.keys, self.numbers)


def root_level(workspace: Workspace) -> Level:
    link_routines()
    level = Level.of(workspace, len(workspace.root_stops))
    level.open_nodes["start"] = workspace.root_starts
    level.open_nodes["stop"] = workspace.root_stops
    dividing.divide_rows(
        workspace.splitters[0], level.open_nodes[:0], *level.splits, level.open_nodes
    )
    return level


def no_splits(count: int) -> Array:
    splits = np.zeros(count + 1, SPLIT)
    splits["score"] = -1
    return splits


def search(
    workspace: Workspace, open_nodes: Array, rows: int, mode: int = levels.ALL_COLUMNS
) -> list[Array]:
    """For each thread, the best split that it found for each node. The nodes hold `rows` rows."""
    threads = workspace.threads_for(rows * len(workspace.columns))
    found = [no_splits(len(open_nodes)) for _ in range(threads)]

    def search_columns(thread: int, first: int, stop: int) -> None:
        splitter, best = workspace.splitters[thread], found[thread]
        levels.search_level(splitter, workspace.columns, first, stop, open_nodes, best, mode)

    workspace.share_columns(search_columns, threads, rows)
    return found


def write_splits(workspace: Workspace, level: Level, found: list[Array]) -> None:
    """Give each node the best of the splits that the threads found for it."""
    best, stored = found[0], 0
    for others in found[1:] or found:
        stored = levels.pick_winners(best, others, level.nodes)
    level.keys, level.numbers = np.zeros(stored, np.int32), np.empty(stored)
    levels.write_splits(
        workspace.splitters[0], workspace.columns, level.open_nodes, best, *level.splits
    )


def choose_splits(workspace: Workspace, level: Level, rows: int) -> None:
    open_nodes = level.open_nodes
    found = search(workspace, open_nodes, rows)
    if workspace.splitters[0]["guards"][0]:
        # C4.5 takes the best ratio among the splits of about average gain or more.
        gains, counts = (
            sum(each[name][:-1] for each in found) for name in ("gain_sum", "gain_count")
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            average = np.nan_to_num(gains / open_nodes["scale"] / counts, nan=np.inf)
        needed = np.maximum(
            average - 1e-3 * level.totals[:, WEIGHT], 1e-9 * level.totals[:, WEIGHT]
        )
        open_nodes["needed_gain"] = np.maximum(open_nodes["needed_gain"], needed)
        found = search(workspace, open_nodes, rows)
    write_splits(workspace, level, found)


def search_each_column(workspace: Workspace, open_node: Array) -> tuple[Array, list[Array]]:
    """A copy of the node for each column, and what each thread found for the copies."""
    open_nodes = np.repeat(open_node, len(workspace.columns))
    return open_nodes, search(
        workspace, open_nodes, int(open_node["stop"] - open_node["start"]), levels.OWN_COLUMN
    )


def _refine(workspace: Workspace, level: Level, refine: Refiner) -> None:
    sizes = level.totals[:, COUNT]
    fewest = max(_REFINED_SHARE * workspace.cases, _FEWEST_ROWS_REFINED)
    for at in np.flatnonzero((level.nodes["kind"] != LEAF) & (sizes >= fewest)):
        workspace.progress.check()
        greedy = level.split(int(at))
        assert greedy is not None
        if (split := refine(workspace.rows_of(level.open_nodes[at]), greedy)) is not None:
            level.open_nodes["codes"][at] = 0
            specs = workspace.growth.problem.table.specs
            keys, numbers = store_split(level.nodes[at], split, specs, len(level.keys))
            level.keys = np.append(level.keys, keys)
            level.numbers = np.append(level.numbers, numbers)


def divide(workspace: Workspace, level: Level, rows: int) -> Level:
    """The children, measured. Nodes that had no missing values get the largest as that branch."""
    children = Level.of(workspace, int(level.nodes["branches"].sum()))
    dividing.link_children(level.open_nodes, level.nodes, children.nodes)
    workspace.share(
        lambda thread: dividing.divide_rows(
            workspace.splitters[thread], level.open_nodes, *level.splits, children.open_nodes
        ),
        min(workspace.threads_for(2 * rows), len(level.nodes)),
    )
    return children


def _divide_lists(workspace: Workspace, level: Level, rows: int) -> None:
    if not workspace.list_count:
        return
    side_bits = np.packbits(workspace.sides, bitorder="little")

    def divide_lists(thread: int, first: int, stop: int) -> None:
        splitter = workspace.splitters[thread]
        dividing.divide_lists(
            splitter, workspace.columns, stop, level.open_nodes, address_of(side_bits)
        )

    workspace.share_columns(divide_lists, workspace.threads_for(rows * workspace.list_count), rows)


def grow_levels(workspace: Workspace, depths: Ints, refine: Refiner | None = None) -> list[Level]:
    """Grow each root by at most its number in `depths`."""
    grown = [root_level(workspace)]
    all_rows, deepest = len(workspace.entries), int(depths.max())
    while True:
        level = grown[-1]
        level.open_nodes["open"] &= depths >= len(grown)
        if not (rows := level.open_rows):
            return grown
        if len(grown) > 1:
            _divide_lists(workspace, grown[-2], rows)
            grown[-2].let_go()
        expected = min(deepest, all_rows.bit_length() + 4)
        workspace.progress.report(min((len(grown) - 1) / expected, 1 - 0.1 * rows / all_rows))
        choose_splits(workspace, level, rows)
        if refine is not None:
            _refine(workspace, level, refine)
        if not level.nodes["branches"].any():
            return grown
        grown.append(divide(workspace, level, rows))
        depths = depths[grown[-1].nodes["parent"]]


def _lengthened(array: Array, length: int) -> Array:
    longer = np.empty((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


def grow_member(workspace: Workspace, depth: int) -> tuple[Structure, Floats]:
    """A forest's tree, grown on this thread, and its `class_totals`.

    Its columns are all coded, and split two ways.
    """
    assert not workspace.list_count and not workspace.columns["multiway"].any()
    root, rows = root_level(workspace), len(workspace.entries)
    totals, size = np.zeros((1, workspace.totals_size)), root.totals.shape[1]
    totals[:, :size] = root.totals
    by_node: list[Array] = [root.open_nodes, totals, root.nodes]
    by_key: list[Array] = [root.keys, root.numbers]
    state, is_complete = np.array([0, 1, 0, depth], np.int64), False
    while not is_complete:
        workspace.progress.check()
        # A level at most triples the nodes, and adds at most a key per row.
        if len(by_node[0]) < (needed := min(3 * state[1], 2 * rows)):
            length = min(max(2 * needed, _FIRST_ROOM // (workspace.totals_size + 32)), 2 * rows)
            by_node = [_lengthened(each[: state[1]], length) for each in by_node]
        if len(by_key[0]) < state[2] + rows:
            by_key = [_lengthened(each[: state[2]], 2 * (state[2] + rows)) for each in by_key]
        best = np.empty(len(by_node[0]) + 1, SPLIT)
        is_complete = members.grow_member(
            workspace.splitters[0], workspace.columns, *by_node, best, *by_key, state
        )
    structure, origins = Structure.assemble(by_node[2][: state[1]], by_key[0], by_key[1])
    classes = len(workspace.growth.problem.classes)
    return structure, _by_class(by_node[1].take(origins, axis=0), classes)


def grafted(base: Structure, leaves: Ints, grown: list[Level]) -> tuple[Structure, Ints]:
    """`base` with the grown subtrees at `leaves`, and each node's index in (base, *grown)."""
    counts = [len(level.nodes) for level in grown]
    # As raw bytes, because numpy would copy records a field at a time.
    parts = (base.nodes, *(level.nodes for level in grown))
    nodes = np.concatenate([part.view(np.uint8) for part in parts]).view(base.nodes.dtype)
    keys = np.concatenate([base.keys, *(level.keys for level in grown)])
    numbers = np.concatenate([base.numbers, *(level.numbers for level in grown)])
    added = nodes[len(base) :]
    sizes = [len(base.keys), *(len(each.keys) for each in grown[:-1])]
    stored = np.repeat(np.cumsum(sizes, dtype=np.int32), counts)
    added["start"] += stored
    added["stop"] += stored
    firsts = np.cumsum([len(base), *counts], dtype=np.int32)
    added["parent"][counts[0] :] += np.repeat(firsts[:-2], counts[1:])
    # Each grown root takes the place of its leaf, with that leaf's id and marks.
    for name in ("kind", "column", "start", "stop", "missing", "branches"):
        nodes[name][leaves] = added[name][: counts[0]]
    added["branches"][: counts[0]] = 0
    second = spans(firsts[1:2], np.array(counts[1:2] or [0]))
    nodes["parent"][second] = leaves[nodes["parent"][second] - len(base)]
    structure, origins = Structure.assemble(nodes, keys, numbers, base.next_id)
    places, old = np.arange(len(base)), np.flatnonzero(origins < len(base))
    places[leaves] = len(base) + np.arange(len(leaves))
    origins[old] = places[origins[old]]
    return structure, origins


def class_totals(grown: list[Level], origins: Ints, classes: int) -> Floats:
    """By node of a tree grafted on a lone root: each class's weight.

    For a numeric target, the weight and the weighted sum about the workspace's centre.
    """
    totals = np.concatenate([level.totals for level in grown])
    return _by_class(totals.take(origins - 1, axis=0), classes)


def _by_class(totals: Floats, classes: int) -> Floats:
    if classes > 2:
        return totals[:, AMOUNT : AMOUNT + classes].copy()
    if classes:
        totals[:, WEIGHT] -= totals[:, AMOUNT]
    return totals[:, WEIGHT : WEIGHT + (classes or 2)].copy()
