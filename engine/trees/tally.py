"""What the rows at each node add up to."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.table import Column
from engine.trees.structure import Structure


@dataclass(frozen=True, eq=False)
class Tally:
    """One row per node.

    `counts` are true row counts: per class, or in one column for a numeric target.
    `totals` are weighted: per class, or (weight, sum, sum of squares) of the target less `centre`.
    """

    counts: Ints
    totals: Floats
    # Squares are taken about this value, which keeps variances precise. None for classes.
    centre: float | None = None

    @property
    def rows(self) -> Ints:
        rows: Ints = self.counts.sum(axis=1)
        return rows

    @property
    def weight(self) -> Floats:
        return self.totals.sum(axis=1) if self.centre is None else self.totals[:, 0]

    @property
    def means(self) -> Floats:
        """Class shares, or the mean in one column. NaN at a node without rows."""
        with np.errstate(invalid="ignore", divide="ignore"):
            if self.centre is None:
                return self.totals / self.weight[:, None]
            return self.centre + self.totals[:, 1:2] / self.totals[:, :1]

    def take(self, nodes: Array) -> Tally:
        return Tally(self.counts[nodes], self.totals[nodes], self.centre)


def tally_groups(
    groups: Ints,
    group_count: int,
    target: Column,
    rows: Ints,
    weights: Floats | None = None,
    centre: float | None = None,
) -> Tally:
    """Add up `rows`, which must have a target, by group. `weights` has one value per table row."""
    values = target.values[rows]
    weight = None if weights is None else weights[rows]
    if target.kind.has_levels:
        shape = (group_count, len(target.levels))
        cells = groups.astype(np.int64) * shape[1] + values
        counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
        totals = counts if weight is None else np.bincount(cells, weight, counts.size)
        return Tally(counts, totals.reshape(shape).astype(np.float64))
    if centre is None:
        centre = float(values.mean()) if len(values) else 0.0
    offsets = values - centre
    weighted = offsets if weight is None else weight * offsets
    terms = (weight, weighted, weighted * offsets)
    totals = np.column_stack([np.bincount(groups, term, group_count) for term in terms])
    counts = np.bincount(groups, minlength=group_count)[:, None]
    return Tally(counts, totals.astype(np.float64), centre)


def tally_nodes(
    structure: Structure,
    reached: Ints,
    target: Column,
    rows: Ints,
    weights: Floats | None = None,
    centre: float | None = None,
) -> Tally:
    """Totals for every node, given the leaf that each of `rows` reached."""
    leaves = tally_groups(reached, len(structure), target, rows, weights, centre)
    counts = structure.subtree_sums(leaves.counts).astype(np.int64)
    return Tally(counts, structure.subtree_sums(leaves.totals), leaves.centre)
