"""Greedy growing: large nodes a level at a time, and below them whole subtrees."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.trees.core.routing import address_of
from engine.trees.core.splits import Split
from engine.trees.core.structure import Structure, new_leaves, read_split, spans, store_split
from engine.trees.growing.subtrees import finished, grow_whole
from engine.trees.growing.workspace import Workspace
from engine.trees.kernels import dividing, levels
from engine.trees.kernels.nodes import LEAF
from engine.trees.kernels.records import COUNT, OPEN_NODE, SPLIT
from engine.trees.kernels.routines import link_routines

# Given a node's rows and its greedy split, a better split or None.
Refiner = Callable[[Ints, Split], Split | None]
# Refining is slow, and chance decides it at small nodes.
_REFINED_SHARE, _FEWEST_ROWS_REFINED = 0.04, 40
# No node of a subtree has more entries than can be searched between two looks at Cancel.
_MOST_SUBTREE_ENTRIES = 4_000_000
# A tree that searches fewer entries takes so little time that waking the threads for more levels
# would cost more than uneven shares do.
_ENTRIES_WORTH_BALANCING = 25_000_000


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

    def split(self, at: int) -> Split | None:
        return read_split(self.nodes[at], self.keys, self.numbers)


def root_level(workspace: Workspace) -> Level:
    link_routines()
    level = Level.of(workspace, len(workspace.root_stops))
    level.open_nodes["start"] = workspace.root_starts
    level.open_nodes["stop"] = workspace.root_stops
    dividing.measure_roots(workspace.splitters[0], level.open_nodes)
    return level


def no_splits(count: int) -> Array:
    splits = np.zeros(count + 1, SPLIT)
    splits["score"] = -1
    return splits


def search(workspace: Workspace, open_nodes: Array, rows: int, own_column: bool = False) -> Array:
    """The best split of each node, and one more record. The nodes hold `rows` rows."""
    threads = workspace.threads_for(rows * len(workspace.columns))
    found = [no_splits(len(open_nodes)) for _ in range(threads)]

    def search_columns(thread: int, stop: int) -> None:
        splitter, best = workspace.splitters[thread], found[thread]
        levels.search_level(splitter, stop, open_nodes, best, own_column)

    workspace.share_columns(search_columns, threads, rows)
    for others in found[1:]:
        levels.merge_splits(found[0], others)
    return found[0]


def write_splits(workspace: Workspace, level: Level, best: Array) -> None:
    room = int(best["size"][:-1].sum())
    level.keys, level.numbers = np.zeros(room, np.int32), np.zeros(room)
    levels.write_splits(
        workspace.splitters[0], workspace.columns, level.open_nodes, best, *level.splits
    )


def choose_splits(workspace: Workspace, level: Level, rows: int) -> None:
    best = search(workspace, level.open_nodes, rows)
    if workspace.splitters[0]["guards"][0]:
        levels.require_average_gains(level.open_nodes, best)
        best = search(workspace, level.open_nodes, rows)
    write_splits(workspace, level, best)


def search_each_column(workspace: Workspace, open_node: Array) -> tuple[Array, Array]:
    """A copy of the node for each column, and the best splits of the copies."""
    open_nodes = np.repeat(open_node, len(workspace.columns))
    rows = int(open_node["stop"] - open_node["start"])
    return open_nodes, search(workspace, open_nodes, rows, own_column=True)


def _is_refined(workspace: Workspace, level: Level) -> Mask:
    fewest = max(_REFINED_SHARE * workspace.cases, _FEWEST_ROWS_REFINED)
    return np.asarray(level.totals[:, COUNT] >= fewest)


def _refine(workspace: Workspace, level: Level, refine: Refiner) -> None:
    for at in np.flatnonzero((level.nodes["kind"] != LEAF) & _is_refined(workspace, level)):
        workspace.progress.check()
        greedy = level.split(int(at))
        assert greedy is not None
        if (split := refine(workspace.rows_of(level.open_nodes[at]), greedy)) is not None:
            level.open_nodes["column"][at] = -1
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

    def divide_lists(thread: int, stop: int) -> None:
        splitter = workspace.splitters[thread]
        dividing.divide_lists(splitter, stop, level.open_nodes, address_of(side_bits))

    workspace.share_columns(divide_lists, workspace.threads_for(rows * workspace.list_count), rows)


def _largest_subtree(workspace: Workspace, depth: int) -> int:
    """The most rows that are one thread's task."""
    rows, columns = len(workspace.entries), len(workspace.columns)
    threads = workspace.threads_for(rows * columns)
    is_long = rows * columns * min(depth, rows.bit_length()) > _ENTRIES_WORTH_BALANCING
    share = 1 if threads == 1 else (0.5 if is_long else 1.25) / threads
    return min(int(share * rows), _MOST_SUBTREE_ENTRIES // columns)


def grow(
    workspace: Workspace, base: Structure, leaves: Ints, depths: Ints, refine: Refiner | None = None
) -> tuple[Structure, Floats]:
    """`base` with each of `leaves`, the workspace's roots, grown by at most its number in `depths`.

    Also gives each node's totals, as a Tally has them, of the workspace's rows.
    """
    all_rows, largest = len(workspace.entries), _largest_subtree(workspace, int(depths.max()))
    grown, remaining = [root_level(workspace)], []
    if base.next_id == 1 and all_rows <= largest and refine is None:
        # One thread's task is the whole tree, so there is no top to join it to.
        structure, totals = grow_whole(workspace, grown[0].open_nodes, int(depths[0]))
        for name in ("marks", "fixed_class"):
            structure.nodes[name][0] = base.nodes[name][0]
        return structure, totals.copy()
    while True:
        level = grown[-1]
        is_open = (level.open_nodes["open"] != 0) & (depths > 0)
        is_large = level.open_nodes["stop"] - level.open_nodes["start"] > largest
        if refine is not None:
            is_large |= _is_refined(workspace, level)
        level.open_nodes["open"] = is_open & is_large
        remaining.append(np.where(is_open & ~is_large, depths, 0))
        if rows := level.open_rows:
            workspace.progress.report(0.2 * (1 - rows / all_rows))
            choose_splits(workspace, level, rows)
            if refine is not None:
                _refine(workspace, level, refine)
        if not level.nodes["branches"].any():
            break
        grown.append(divide(workspace, level, rows))
        depths = depths[grown[-1].nodes["parent"]] - 1
        if depths.any():
            _divide_lists(workspace, level, rows)
    top, origins = grafted(base, leaves, grown)
    ends = np.flatnonzero(top.is_leaf & (origins >= len(base)))
    origins = origins[ends] - len(base)
    roots = np.concatenate([each.open_nodes.view(np.uint8) for each in grown]).view(OPEN_NODE)[
        origins
    ]
    depths = np.concatenate(remaining)[origins]
    roots["open"] = depths > 0
    return finished(workspace, top, ends, roots, depths, base.next_id)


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
