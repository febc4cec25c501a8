"""A tree's figures on all the rows of a sampled table, from what its leaves add up to."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Ints
from engine.data.core.partition import Part
from engine.evaluation.metrics import Summary, error_interval, summarise
from engine.evaluation.outcomes import Outcomes
from engine.progress import Progress

if TYPE_CHECKING:
    from engine.trees.core.all_rows import AllRows
    from engine.trees.core.tree import Tree


@dataclass(frozen=True, eq=False)
class LeafOutcomes(Outcomes):
    """An entry for each leaf and class, whose `rows` stand for no row of the table."""

    # The same part of the sample, whose rows can be shown.
    sample: Outcomes = field(kw_only=True)
    effective_size: float = field(kw_only=True)

    @property
    def noun(self) -> str:
        return self.sample.noun

    @cached_property
    def effective_rows(self) -> float:
        return self.effective_size

    @cached_property
    def condensed(self) -> Outcomes:
        return self

    def rows_in_cell(self, actual: int, predicted: int) -> Ints:
        return self.sample.rows_in_cell(actual, predicted)


def measured_on_all_rows(
    tree: Tree, counted: AllRows, part: Part, sample: Outcomes, progress: Progress
) -> tuple[Outcomes, Summary]:
    """For a number the outcomes stay those of the `sample`, since plots need single rows."""
    if not tree.schema.has_classes:
        return sample, _number_summary(tree, counted, part)
    structure, tally = tree.structure, counted.tally(part)
    leaves, actual = np.nonzero(tally.counts * structure.is_leaf[:, None])
    fixed = structure.nodes["fixed_class"][leaves] >= 0
    outcomes = LeafOutcomes(
        classes=sample.classes,
        rows=np.arange(len(leaves)),
        actual=actual,
        predicted=tree.node_predictions[leaves],
        scores=tree.node_scores[leaves],
        weights=tally.totals[leaves, actual],
        leaves=structure.ids[leaves],
        fixed=fixed if fixed.any() else None,
        costs=sample.costs,
        counts=tally.counts[leaves, actual],
        sample=sample,
        effective_size=float(counted.effective_sizes(part)[0]),
    )
    return outcomes, summarise(outcomes, progress)


def _number_summary(tree: Tree, counted: AllRows, part: Part) -> Summary:
    """The absolute errors are known only for the leaves and predictions of the pass."""
    totals, leaves = counted.totals[part], tree.structure.is_leaf
    weight, first, second = (totals[leaves] / totals[0, 0]).T
    offsets = tree.node_predictions[leaves] - counted.centre
    squared = max(float((second - 2 * offsets * first + weight * offsets**2).sum()), 0.0)
    variance = max(float(second.sum() - first.sum() ** 2), 0.0)
    absolute, fourth = counted.errors[part, 0] / totals[0, 0]
    if not counted.has_errors_of(tree.node_predictions):
        absolute = fourth = np.nan
    overall = {
        "rmse": squared**0.5,
        "baseline_rmse": variance**0.5,
        "mae": float(absolute),
        "r2": 1 - squared / variance if variance else np.nan,
        "mean_residual": float((first - weight * offsets).sum()),
    }
    size = float(counted.effective_sizes(part)[0])
    spans = {
        key: error_interval(mean, np.maximum(square / mean / mean - 1, 0), size, power)
        for key, mean, square, power in (
            ("rmse", squared, fourth, 0.5),
            ("mae", absolute, squared, 1),
        )
        if mean > 0 and np.isfinite(square)
    }
    return Summary(counted.size(part), size, overall, spans)
