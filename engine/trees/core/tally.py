"""What the rows at each node add up to."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.core.table import Column
from engine.trees.core.routing import address_of, as_indices, column_address
from engine.trees.core.structure import Structure
from engine.trees.core.survival import ScaledTimes
from engine.trees.kernels import nodes as kernels


@dataclass(frozen=True, eq=False)
class Tally:
    """One row per node.

    `counts` are true counts of rows, or of cases: per class, or in one column for a numeric target.
    `totals` are weighted: per class, or (weight, sum, sum of squares) of the target less `centre`.
    For survival times, `counts` are (censored, events), and `totals` are (weight, events, expected
    events, the sum of −ln(expected events) over the events).
    """

    counts: Ints
    totals: Floats
    # Squares are taken about this value, which keeps variances precise. None for classes.
    centre: float | None = None
    is_survival: bool = False

    @cached_property
    def rows(self) -> Ints:
        rows: Ints = self.counts.sum(axis=1)
        return rows

    @cached_property
    def weight(self) -> Floats:
        return self.totals.sum(axis=1) if self.centre is None else self.totals[:, 0]

    @cached_property
    def means(self) -> Floats:
        """Class shares; or in one column the mean, or events over expected. NaN without rows."""
        with np.errstate(invalid="ignore", divide="ignore"):
            shares = self.totals / (self.totals[:, 2] if self.is_survival else self.weight)[:, None]
        means = shares if self.centre is None else self.centre + shares[:, 1:2]
        # Every reader shares the cached array.
        means.flags.writeable = False
        return means

    def rounded_as(self, totals: Array | None) -> Tally:
        """With these totals instead, if only rounding sets them apart from its own."""
        if totals is None or totals.shape != self.totals.shape:
            return self
        slack = 1e-9 * np.abs(self.totals).max(axis=0)
        if self.centre is not None and not self.is_survival:
            # Offsets from the centre cancel, so their sum is no measure of its own rounding.
            slack[1] = np.sqrt(slack[0] * slack[2])
        same = (np.abs(totals - self.totals) <= slack).all()
        return replace(self, totals=totals.astype(np.float64)) if same else self

    def take(self, nodes: Array) -> Tally:
        return self.mapped(lambda values: values[nodes])

    def mapped(self, change: Callable[[Array], Array]) -> Tally:
        """With the same change made to the counts and to the totals."""
        return replace(self, counts=change(self.counts), totals=change(self.totals))

    def summed_up(self, structure: Structure) -> Tally:
        """Totals for every node, from those of the leaves."""
        counts = structure.subtree_sums(self.counts).astype(np.int64)
        return replace(self, counts=counts, totals=structure.subtree_sums(self.totals))


def tally_groups(
    groups: Ints,
    group_count: int,
    target: Column,
    rows: Ints,
    weights: Floats | None = None,
    centre: float | None = None,
    cases: Ints | None = None,
) -> Tally:
    """Add up those of `rows` that have a target, by group.

    `weights` and `cases` are by table row, as a problem's `weights` and `counts` are.
    """
    size = len(target.values)
    rows, groups = as_indices(rows, size), as_indices(groups, group_count)
    weights = None if weights is None else np.ascontiguousarray(weights, np.float64)
    cases = None if cases is None else np.ascontiguousarray(cases, np.int64)
    if cases is not None and weights is None:
        weights = cases.astype(np.float64)
    lengths = {len(each) for each in (weights, cases) if each is not None}
    if len(groups) != len(rows) or lengths - {size}:
        raise ValueError("groups must match the rows, and weights the target")
    if isinstance(target, ScaledTimes):
        return _survival_tally(groups, group_count, target, rows, weights, cases)
    classes = max(len(target.levels), 1) if target.kind.has_levels else 0
    if not classes and centre is None:
        centre = float(target.values[rows].mean()) if len(rows) else 0.0
    counts = np.zeros((group_count, classes or 1), np.int64)
    totals = np.zeros((group_count, classes or 3))
    addresses = column_address(target), address_of(weights), address_of(cases)
    kernels.add_rows(groups, rows, *addresses, classes, centre or 0.0, counts, totals)
    if not classes:
        return Tally(counts, totals, centre)
    return Tally(counts, counts.astype(np.float64) if weights is None else totals)


def _survival_tally(
    groups: Ints,
    count: int,
    times: ScaledTimes,
    rows: Ints,
    weights: Floats | None,
    cases: Ints | None,
) -> Tally:
    known = ~np.isnan(times.values[rows])
    rows, groups = rows[known], groups[known]
    expected, events = times.values[rows], times.events[rows]
    weight = np.ones(len(rows)) if weights is None else weights[rows]
    terms = (1.0, events, expected, -np.log(expected) * events)
    totals = np.column_stack([np.bincount(groups, weight * each, count) for each in terms])
    counts = np.bincount(2 * groups + events, None if cases is None else cases[rows], 2 * count)
    counts = counts.astype(np.int64).reshape(count, 2)
    return Tally(counts, totals.astype(np.float64), 0.0, is_survival=True)


def tally_nodes(
    structure: Structure,
    reached: Ints,
    target: Column,
    rows: Ints,
    weights: Floats | None = None,
    centre: float | None = None,
    cases: Ints | None = None,
) -> Tally:
    """Totals for every node, given the leaf that each of `rows` reached."""
    leaves = tally_groups(reached, len(structure), target, rows, weights, centre, cases)
    return leaves.summed_up(structure)
