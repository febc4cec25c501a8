"""Growing one unpruned tree from coded rows, with a pass for each level.

The open leaves of a pass get count tables, which the split search scans as it would a node's rows.
A level whose tables exceed the memory takes several passes. Leaves whose rows are smaller than
their tables would be are gathered instead, and finished by the grower in memory.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec import structs

from engine.arrays import Array, Floats, Ints
from engine.data.core.problem import Problem
from engine.data.core.roles import Roles
from engine.data.core.table import Column, ColumnSpec, Kind, Table
from engine.errors import UserError
from engine.progress import Progress
from engine.streaming.grow_coding import Codebook, CodedTree
from engine.streaming.grow_jobs import CountTables, FoldRows, Gathered, Tallies
from engine.streaming.grow_storing import RunJob
from engine.trees.core.losses import Loss, node_losses
from engine.trees.core.routing import address_of, branches_taken
from engine.trees.core.settings import Prune, TreeSettings
from engine.trees.core.structure import Mark, Structure
from engine.trees.core.tally import Tally
from engine.trees.core.tree import Tree
from engine.trees.core.weighting import growing_weights
from engine.trees.growing.builder import FixedSubtree, settled
from engine.trees.growing.grower import Level, choose_splits, grafted, grow
from engine.trees.growing.stopping import (
    best_first,
    chance_charge,
    depth_limits,
    within_most_leaves,
)
from engine.trees.growing.workspace import GrowthInputs, Workspace
from engine.trees.kernels.count_tables import set_limits
from engine.trees.kernels.dividing import link_children
from engine.trees.kernels.records import AMOUNT, COUNT, ROW_MASK, WEIGHT

# Bytes for a gathered row while it is grown on, and more for each of its inputs.
_ROW_BYTES, _VALUE_BYTES = 200, 16
# Bytes for a node while its tree is assembled and pruned, and more for each class.
_NODE_BYTES, _CLASS_BYTES = 200, 40
_SMALL_TREE_BYTES = 1 << 24


class _Leaf(NamedTuple):
    """One that is still to be grown, by at most `depth` levels."""

    id: int
    cases: int
    mean: float
    depth: int


@dataclass(frozen=True, eq=False)
class CodedRows:
    """All the training rows."""

    sample: Problem
    codebook: Codebook
    run: RunJob
    # Of a numeric target's tallies.
    centre: float | None
    # The most bytes for the result of one pass.
    memory: int

    def tally(
        self, structure: Structure, fold: FoldRows | None, progress: Progress
    ) -> tuple[Tally, Floats, float]:
        """By node. For the rows that a fold tests, also the rest of what `Tallies` gives."""
        slots, coded = np.arange(len(structure), dtype=np.int32), self.codebook.for_codes(structure)
        target = self.sample.target.spec
        job = Tallies(self.codebook, coded, slots, fold, target, np.empty(0), self.centre)
        *by_leaf, squares = self.run(job, progress)
        counts, totals, powers = map(structure.subtree_sums, by_leaf)
        return Tally(counts.astype(np.int64), totals, self.centre), powers, float(squares[0])


def summarised(sample: Problem, root: Tally) -> tuple[Problem, Ints]:
    """A table of counts with a row for each class, on which settings mean what they do on all."""
    counts, spec = root.counts[0], sample.target.spec
    weights = root.totals[0] if spec.levels else root.weight[:1]
    target = np.arange(len(counts), dtype=np.int32 if spec.levels else np.float64)
    columns = (
        Column(structs.replace(spec, name="target"), target),
        Column(ColumnSpec("weight", Kind.CONTINUOUS), weights / np.maximum(counts, 1)),
        Column(ColumnSpec("count", Kind.CONTINUOUS), counts.astype(np.float64)),
    )
    roles = Roles("target", weight="weight", count="count")
    return Problem(Table(columns), roles), np.flatnonzero(counts)


class LevelGrower:
    """Grows on the rows that `fold` learns from, or on all. `start` tallies the fixed subtree."""

    def __init__(
        self,
        rows: CodedRows,
        fixed: FixedSubtree,
        settings: TreeSettings,
        start: Tally,
        fold: FoldRows | None,
        progress: Progress,
    ) -> None:
        self._rows, self._fixed, self._fold, self._progress = rows, fixed, fold, progress
        self._settings, self._start = settings, start
        sample, tops = rows.sample, rows.codebook.tops
        summary, present = summarised(sample, start)
        self._settled = settled(settings, summary, present)
        self._charge = chance_charge(settings, int(start.rows[0]))
        self._class_weights = np.empty(0)
        weights = growing_weights(settings, summary, present)
        if weights is not summary.weights and weights is not None and summary.weights is not None:
            self._class_weights = weights / np.where(summary.weights > 0, summary.weights, 1)
        is_weighted = sample.weights is not None or len(self._class_weights) > 0
        self._parts = 1 + is_weighted + (not sample.has_classes)
        self._codes = sum(len(each) + 1 for each in tops)
        self._table_bytes = 8 * self._parts * (len(sample.classes) or 1) * self._codes or 1
        self._row_bytes = _ROW_BYTES + _VALUE_BYTES * len(tops)
        self._most_rows = min(rows.memory // self._row_bytes, ROW_MASK)
        self._most_tables = min(max(rows.memory // self._table_bytes, 1), 1 << 14)
        if self._table_bytes > 3 * rows.memory:
            raise UserError(
                "One node's count tables would exceed the memory budget. Raise the budget, or use"
                " fewer inputs or classes."
            )
        self._search = self._search_space()

    def grown(self) -> Tree:
        structure, start = self._fixed.structure, self._start
        leaves, depths = np.flatnonzero(self._fixed.open), depth_limits(structure, self._settings)
        marks = structure.nodes["marks"][leaves] & ~np.uint8(Mark.UNGROWN)
        structure = structure.with_field("marks", leaves, marks)
        by_node = (structure.ids, start.rows, start.means[:, 0], depths)
        waiting = list(map(_Leaf, *(each[leaves].tolist() for each in by_node)))
        small: list[_Leaf] = []
        while waiting := self._worth_growing(structure, waiting):
            small += filter(self._is_small, waiting)
            large, waiting = [each for each in waiting if not self._is_small(each)], []
            for at in range(0, len(large), self._most_tables):
                structure, children = self._split(structure, large[at : at + self._most_tables])
                waiting += children
        while small:
            count = np.count_nonzero(np.cumsum([x.cases for x in small]) <= self._most_rows)
            structure, small = self._finish(structure, small[:count]), small[count:]
        table = self._search.growth.problem.table
        tree = self._tallied(self._rows.codebook.settled_cuts(structure, table))
        return within_most_leaves(tree, self._fixed.fixed_in)

    def _tallied(self, structure: Structure) -> Tree:
        self._progress.report(0, "Counting the leaves on all rows")
        tally = self._rows.tally(structure, self._fold, self._progress)[0]
        return Tree.tallied(structure, self._settings, self._rows.sample, tally)

    def _is_small(self, leaf: _Leaf) -> bool:
        tables = self._table_bytes * ((1 << min(leaf.depth, 40)) - 1)
        return leaf.cases <= min(self._most_rows, tables // self._row_bytes)

    def _worth_growing(self, structure: Structure, leaves: list[_Leaf]) -> list[_Leaf]:
        """Those that can be split, less any below which no split could survive."""
        settings, fewest = self._settings, self._search.splitters[0]["min_split"][0]
        leaves = [x for x in leaves if x.depth > 0 and x.cases >= fewest and self._codes]
        most = (settings.max_leaves or len(structure)) * max(
            structure.nodes["branches"].max() - 1, 1
        )
        has_price = settings.prune is Prune.COST_COMPLEXITY and settings.complexity > 0
        if not leaves or not (has_price or structure.leaf_count > most):
            return leaves
        tree = self._tallied(structure)
        kept = best_first(tree, self._fixed.fixed_in(structure), most)[structure.parent]
        kept[0] = True
        if has_price:
            losses = node_losses(tree.node_scores, tree.tally, Loss.ERROR, tree.decision)
            kept &= losses >= 0.999 * settings.complexity * losses[0]
        ids = set(structure.ids[kept].tolist())
        return [each for each in leaves if each.id in ids]

    def _routing(
        self, structure: Structure, leaves: list[_Leaf]
    ) -> tuple[Ints, tuple[Codebook, CodedTree, Ints, FoldRows | None, ColumnSpec, Floats]]:
        """The leaves' places in the structure, and the first fields of a job on their rows."""
        sample, codebook = self._rows.sample, self._rows.codebook
        node_bytes = _NODE_BYTES + _CLASS_BYTES * len(sample.classes)
        if len(structure) * node_bytes > 2 * self._rows.memory + _SMALL_TREE_BYTES:
            raise UserError(
                f"The tree has grown to {len(structure):,} nodes, which is all that the memory"
                " budget holds. Limit its depth, or raise its leaf size."
            )
        order = np.argsort(structure.ids)
        places = order[np.searchsorted(structure.ids, [x.id for x in leaves], sorter=order)]
        slots = np.full(len(structure), -1, np.int32)
        slots[places] = np.arange(len(leaves))
        # Rows go no further down than it takes to see that they are not wanted.
        paths, origins = structure.snipped_with_origins(structure.subtree_sums(slots >= 0) == 0)
        routing = codebook, codebook.for_codes(paths), slots[origins], self._fold
        return places, (*routing, sample.target.spec, self._class_weights)

    def _growth(
        self, codes: list[Array], target: Array, weights: Floats | None, counts: Ints | None
    ) -> GrowthInputs:
        sample = self._rows.sample
        table, bins = self._rows.codebook.decoded(codes, Column(sample.target.spec, target))
        problem = Problem(table, sample.roles, dealt_counts=counts)
        return GrowthInputs(problem, self._settled, weights, bins, self._charge)

    def _search_space(self) -> Workspace:
        """For searching count tables. Its rows hold each code once, and only size its buffers."""
        tops, classes = self._rows.codebook.tops, len(self._rows.sample.classes)
        cells = max(map(len, tops), default=0) + 1 << (classes - 1).bit_length()
        rows = np.arange(max(cells, self._most_tables), dtype=np.int32)
        codes = [np.where(rows < len(each), rows, np.int32(-1)) for each in tops]
        target = np.zeros(len(rows), np.int32 if classes else np.float64)
        counts = np.where(rows, 0, self._start.rows[0])
        growth = self._growth(codes, target, np.ones(len(rows)), counts)
        space = Workspace(growth, rows, self._progress)
        space.columns["narrow"] = 0
        return space

    def _split(self, structure: Structure, leaves: list[_Leaf]) -> tuple[Structure, list[_Leaf]]:
        """Split each leaf once, if it can be. Returns the new leaves too."""
        places, routing = self._routing(structure, leaves)
        self._progress.report(0, f"Growing level {structure.depth[places].max() + 1} on all rows")
        job = CountTables(*routing, self._parts, np.array([each.mean for each in leaves]))
        *tables, squares = self._rows.run(job, self._progress)
        by_column = dict(zip(self._rows.codebook.inputs, tables, strict=True))
        level, space = self._opened(tables[0].sum(axis=1), squares), self._search
        addresses = np.zeros(len(self._rows.codebook.specs), np.int64)
        addresses[list(by_column)] = [address_of(each) for each in tables]
        for splitter in space.splitters:
            splitter["count_tables"], splitter["cell_parts"] = address_of(addresses), self._parts
        choose_splits(space, level, len(leaves) * self._codes // len(tables))
        below = Level.of(space, int(level.nodes["branches"].sum()))
        link_children(level.open_nodes, level.nodes, below.nodes)
        children = [
            child
            for at, column in enumerate(level.nodes["column"].tolist())
            if column >= 0
            for child in self._children(level, at, by_column[column][at], leaves[at])
        ]
        first = len(structure) + len(leaves)
        structure, origins = grafted(structure, places, [level, below])
        new = np.flatnonzero(origins >= first)
        pairs = zip(origins[new].tolist(), structure.ids[new].tolist(), strict=True)
        return structure, [children[at - first]._replace(id=given) for at, given in pairs]

    def _opened(self, sums: Floats, squares: Floats) -> Level:
        """From each node's sums, by class and part, and a number's squares about its mean."""
        level, classes = Level.of(self._search, len(sums)), len(self._rows.sample.classes)
        counts, weights = sums[:, :, int(not classes)], sums[:, :, -1]
        level.totals[:, COUNT], level.totals[:, WEIGHT] = counts.sum(axis=1), weights.sum(axis=1)
        if classes:
            level.totals[:, AMOUNT:] = weights if classes > 2 else weights[:, 1:]
            is_mixed = np.count_nonzero(counts, axis=1) > 1
        else:
            level.totals[:, AMOUNT] = sums[:, 0, 0]
            own = squares - sums[:, 0, 0] ** 2 / weights[:, 0]
            # Equal values all miss their computed mean by the same rounding error.
            is_mixed, squares = own > 1e-4 * squares, own
        level.open_nodes["start"] = np.arange(len(sums))
        level.open_nodes["stop"] = level.open_nodes["start"] + 1
        level.open_nodes["open"] = is_mixed
        set_limits(self._search.splitters[0], level.open_nodes, squares)
        return level

    def _children(self, level: Level, at: int, table: Floats, leaf: _Leaf) -> list[_Leaf]:
        """Without ids. If the node had no missing values, the largest becomes their branch."""
        split, has_classes = level.split(at), self._rows.sample.has_classes
        assert split is not None
        taken = branches_taken(
            structs.replace(split, missing=max(split.missing, 0)),
            self._search.growth.problem.table,
            np.arange(len(table)),
        )
        sums = np.array(
            [
                np.bincount(taken, each.ravel(), split.branches)
                for each in table.reshape(len(table), -1).T
            ]
        ).reshape(*table.shape[1:], -1)
        counts = sums[:, int(not has_classes)]
        cases, depths = counts.sum(axis=0), np.full(split.branches, leaf.depth - 1)
        if split.missing < 0:
            level.nodes["missing"][at] = cases.argmax()
        if has_classes:
            means, depths = np.zeros(len(cases)), depths * (np.count_nonzero(counts, axis=0) > 1)
        else:
            means = leaf.mean + sums[0, 0] / sums[0, -1]
        by_child = (cases.astype(np.int64), means, depths)
        return [_Leaf(-1, *each) for each in zip(*(x.tolist() for x in by_child), strict=True)]

    def _finish(self, structure: Structure, leaves: list[_Leaf]) -> Structure:
        """Grow these leaves to the end, in memory."""
        places, routing = self._routing(structure, leaves)
        self._progress.report(0, "Growing the small nodes on all their rows")
        *codes, roots, target, weights, counts = self._rows.run(Gathered(*routing), self._progress)
        growth = self._growth(
            codes, target, weights if len(weights) else None, counts if len(counts) else None
        )
        space = Workspace(growth, np.arange(len(roots)), self._progress, roots, len(leaves))
        space.columns["averaged"] = self._search.columns["averaged"]
        return grow(space, structure, places, np.array([each.depth for each in leaves]))[0]
