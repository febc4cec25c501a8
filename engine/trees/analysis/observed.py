"""What some rows show at each node of a tree: rates or means, and how sure they are."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.partition import Part, Partition
from engine.data.core.problem import Problem
from engine.data.core.table import Column
from engine.intervals import Z_95, wilson_bounds
from engine.trees.core.all_rows import AllRows
from engine.trees.core.criteria import Criterion, impurity
from engine.trees.core.reached import remembered_leaves
from engine.trees.core.structure import Structure
from engine.trees.core.survival import NodeCurves
from engine.trees.core.tally import Tally, tally_nodes
from engine.trees.core.tree import Tree


@dataclass(frozen=True, eq=False)
class Observed:
    """The rows at each node, by any weight column but without class weights or smoothing."""

    tally: Tally
    # The rows at each node or, with weights, Kish's effective number of them.
    size: Floats
    # For survival times.
    curves: NodeCurves | None = None

    @staticmethod
    def of_all_rows(counted: AllRows, part: Part) -> Observed:
        return Observed(counted.tally(part), counted.effective_sizes(part))

    def rate(self, position: int = 0) -> Floats:
        """By node: the share of this class, the mean, or the relative hazard. NaN without rows."""
        return self.tally.means[:, position if self.tally.centre is None else 0]

    @property
    def effective_events(self) -> Floats:
        """For survival times: the events and the expected events, as among `size` rows."""
        weight, totals = self.tally.weight, self.tally.totals
        return np.asarray(totals[:, 1:3].T * self.size / np.where(weight > 0, weight, np.nan))

    def squared_error(self) -> Floats:
        """Of the mean of a number. NaN with fewer than two rows."""
        spare = np.where(self.size > 1, self.size - 1, np.nan)
        return impurity(self.tally.totals, Criterion.VARIANCE) / spare

    def bounds(self, position: int = 0) -> tuple[Floats, Floats]:
        """95% intervals: Wilson's for a share, Student's for a mean, and Byar's for a hazard."""
        rate = self.rate(position)
        if self.tally.is_survival:
            events, expected = self.effective_events
            more, some = events + 1, np.maximum(events, 1e-9)
            low = events * np.maximum(1 - 1 / (9 * some) - Z_95 / (3 * some**0.5), 0) ** 3
            high = more * (1 - 1 / (9 * more) + Z_95 / (3 * more**0.5)) ** 3
            return low / expected, high / expected
        if self.tally.centre is None:
            return wilson_bounds(rate * self.size, self.size)
        from scipy.special import stdtrit

        freedom, places = np.unique(self.size - 1, return_inverse=True)
        half = stdtrit(freedom, 0.975)[places] * np.sqrt(self.squared_error())
        return rate - half, rate + half


def observe(
    structure: Structure, problem: Problem, column: Column, rows: Ints, reached: Ints | None = None
) -> Observed:
    """Add up a column of the problem's table over those of `rows` that have a value in it.

    `reached` gives their leaves, if those are known already.
    """
    if reached is None:
        reached = remembered_leaves(structure, problem.table, rows)
    if column.has_missing:
        known = ~column.missing()[rows]
        rows, reached = rows[known], reached[known]
    weights = problem.weights
    tally = tally_nodes(structure, reached, column, rows, weights, cases=problem.counts)
    if weights is None:
        return Observed(tally, tally.rows.astype(np.float64))
    by_row = weights[rows] * problem.case_weights_of(rows)
    squares = structure.subtree_sums(np.bincount(reached, by_row, len(structure)))
    return Observed(tally, tally.weight**2 / np.where(squares > 0, squares, 1))


def observe_target(
    tree: Tree, problem: Problem, rows: Ints, reached: Ints | None = None
) -> Observed:
    seen = observe(tree.structure, problem, tree.target_in(problem), rows, reached)
    if tree.scale is None:
        return seen
    curves = NodeCurves(tree.structure, tree.scale, problem, rows)
    curves.fill()
    return replace(seen, curves=curves)


def observe_part(tree: Tree, problem: Problem, partition: Partition, part: Part) -> Observed:
    """The training or the held-out rows: all of them, if those are what the tree shows."""
    if tree.all_counts is not None:
        return Observed.of_all_rows(tree.all_counts, part)
    if part is Part.TEST:
        return observe_target(tree, problem, partition.test)
    return observe_training(tree, problem, partition.training)


def observe_training(tree: Tree, problem: Problem, rows: Ints) -> Observed:
    """As `observe_target` on the training rows, which a tree without weights has counted."""
    if problem.weights is not None or tree.has_rebalanced_tally:
        return observe_target(tree, problem, rows)
    return Observed(
        tree.tally, tree.tally.rows.astype(np.float64), tree.curves if tree.scale else None
    )
