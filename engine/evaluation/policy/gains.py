"""A tree's leaves from the highest score down, and what one sample of rows shows in them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints
from engine.evaluation.curves import Ranking
from engine.evaluation.policy.money import Profits, counted_profits, profits_of
from engine.evaluation.policy.samples import Sample, samples_of
from engine.model.payoffs import Payoffs
from engine.project.project import Project
from engine.trees.analysis.observed import Observed, observe_target
from engine.trees.core.reached import remembered_leaves
from engine.trees.core.tree import Tree

# How a leaf's rate in a sample suits its place in the order.
HOLDS, TOO_LOW, TOO_HIGH = range(3)


def _shares(amounts: Floats) -> Floats:
    shares: Floats = amounts / (amounts.sum() or np.nan)
    return shares


@dataclass(frozen=True, eq=False)
class Gains:
    """Arrays have an entry for each of `leaves`.

    `rows` and `events` are true counts of rows or cases. All else follows any weight column.
    """

    tree: Tree
    sample: Sample
    # The class whose rows are the events. 0 for a numeric target.
    positive: int
    # By node.
    seen: Observed
    profits: Profits

    @staticmethod
    def of(tree: Tree, sample: Sample, positive: int, payoffs: Payoffs = ()) -> Gains:
        if (counted := sample.all_rows) is not None:
            seen = Observed.of_all_rows(counted, sample.part)
            return Gains(tree, sample, positive, seen, counted_profits(payoffs, sample, counted))
        structure, problem, rows = tree.structure, sample.problem, sample.rows
        reached = remembered_leaves(structure, problem.table, rows)
        seen = observe_target(tree, problem, rows, reached)
        return Gains(
            tree, sample, positive, seen, profits_of(payoffs, sample, reached, len(structure))
        )

    @property
    def has_classes(self) -> bool:
        return self.tree.schema.has_classes

    @property
    def scores(self) -> Floats:
        """By node. A survival tree's leaves are ranked by their hazards."""
        tree = self.tree
        return tree.node_hazards if tree.scale else tree.node_scores[:, self.positive]

    @cached_property
    def leaves(self) -> Ints:
        """Node indices, by the model's own scores, so the order is the same in every sample."""
        leaves = np.flatnonzero(self.tree.structure.is_leaf)
        return leaves[np.argsort(-self.scores[leaves], kind="stable")]

    @cached_property
    def rows(self) -> Ints:
        return self.seen.tally.rows.take(self.leaves)

    @cached_property
    def events(self) -> Ints:
        return np.asarray(
            self.seen.tally.counts[self.leaves, 1 if self.tree.scale else self.positive]
        )

    @cached_property
    def weight(self) -> Floats:
        return self.seen.tally.weight.take(self.leaves)

    @cached_property
    def base(self) -> Floats:
        """`total` over this is the rate: the weight or, for a hazard, the expected events."""
        return self.seen.tally.totals[self.leaves, 2] if self.tree.scale else self.weight

    @cached_property
    def rate(self) -> Floats:
        """Or the mean, or the relative hazard. NaN without rows."""
        return self.seen.rate(self.positive).take(self.leaves)

    @cached_property
    def total(self) -> Floats:
        """The weight of the events, or the sum of a numeric target."""
        if self.has_classes:
            return np.asarray(self.seen.tally.totals[self.leaves, self.positive])
        total: Floats = np.nan_to_num(self.rate) * self.base
        return total

    @property
    def overall(self) -> float:
        return float(self.seen.rate(self.positive)[0])

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        low, high = self.seen.bounds(self.positive)
        return low[self.leaves], high[self.leaves]

    @property
    def share(self) -> Floats:
        return _shares(self.weight)

    @property
    def lift(self) -> Floats:
        return self.rate / (self.overall if self.overall > 0 else np.nan)

    @property
    def cumulative_share(self) -> Floats:
        return np.cumsum(self.share)

    @property
    def cumulative_events(self) -> Floats:
        """The share of all events, or of a numeric target's sum, in the leaves so far."""
        return np.cumsum(_shares(self.total))

    @property
    def cumulative_rate(self) -> Floats:
        weight = np.cumsum(self.base)
        rate: Floats = np.cumsum(self.total) / np.where(weight > 0, weight, np.nan)
        return rate

    @cached_property
    def _others(self) -> Floats:
        """The weight of the rows that are no events."""
        totals = np.delete(self.seen.tally.totals[self.leaves], self.positive, axis=1)
        others: Floats = totals.sum(axis=1)
        return others

    @cached_property
    def _tied_runs(self) -> Ints:
        """Where each run of leaves with one score starts."""
        scores = self.scores[self.leaves]
        return np.flatnonzero(np.r_[True, scores[1:] != scores[:-1]])

    @cached_property
    def _ranking(self) -> Ranking:
        """Leaves with one score make one step."""
        hits, others = (
            np.r_[0, np.cumsum(np.add.reduceat(each, self._tied_runs))]
            for each in (self.total, self._others)
        )
        return Ranking(self.scores[self.leaves][self._tied_runs], hits, others)

    @property
    def ks(self) -> float:
        """Kolmogorov-Smirnov: the widest gap between the ROC curve and the diagonal."""
        if not self.has_classes:
            return np.nan
        return float(np.abs(self._ranking.recall - self._ranking.false_positive_rate).max())

    @property
    def gini(self) -> float:
        return 2 * self._ranking.auc - 1 if self.has_classes else np.nan

    @cached_property
    def _evidence_shares(self) -> tuple[Floats, Floats]:
        """Of the others and of the events. A leaf that lacks either gets half a row of each."""
        others, events = self._others, self.total
        half = self.weight / np.where(self.rows > 0, 2 * self.rows, np.nan)
        added = np.where((others > 0) & (events > 0), 0, half)
        return (others + added) / (others.sum() or np.nan), (events + added) / (
            events.sum() or np.nan
        )

    @property
    def weight_of_evidence(self) -> Floats:
        """ln(share of the others / share of the events): below 0 where events are common."""
        others, events = self._evidence_shares
        evidence: Floats = np.log(others / events)
        return evidence

    @property
    def information_value(self) -> float:
        if not self.has_classes or not (self.total.any() and self._others.any()):
            return np.nan
        others, events = self._evidence_shares
        return float(np.nansum((others - events) * self.weight_of_evidence))

    @cached_property
    def order(self) -> Ints:
        """HOLDS, TOO_LOW or TOO_HIGH.

        Neighbours are pooled until the rates fall steadily. A leaf is out of order if its pool's
        rate is outside its own 95% interval. By chance alone, most small leaves are in some pool.
        """
        runs = np.searchsorted(self._tied_runs, np.arange(len(self.leaves)), "right")
        known = np.flatnonzero(self.weight > 0)
        # The model puts leaves with one score in no order.
        known = known[np.lexsort((-self.rate[known], runs[known]))]
        pooled = np.full(len(self.leaves), np.nan)
        pooled[known] = _never_rising(self.rate[known], self.base[known])
        moved = ~np.isclose(pooled, self.rate, rtol=1e-9, atol=0, equal_nan=True)
        low, high = self.bounds if moved.any() else (pooled, pooled)
        verdicts: Ints = moved * (TOO_LOW * (pooled > high) + TOO_HIGH * (pooled < low))
        return verdicts

    @property
    def actions(self) -> Ints:
        """Positions in the tree's action names."""
        return self.tree.node_actions[self.leaves]

    @cached_property
    def profit(self) -> Floats:
        """Under each leaf's own action. NaN without one, or without values for it."""
        return self.profits.under(self.tree.actions.names, self.tree.node_actions)[self.leaves]

    def profit_if(self, action: str) -> Floats:
        return self.profits.by_action[action][self.leaves]

    @property
    def notes(self) -> list[str]:
        return [*self.sample.notes, *self.profits.notes]


def _never_rising(values: Floats, weights: Floats) -> Floats:
    """The isotonic regression, by pooling adjacent violators."""
    pools: list[tuple[float, float, int]] = []
    for mean, weight in zip(values.tolist(), weights.tolist(), strict=True):
        size = 1
        while pools and pools[-1][0] < mean:
            other, more, count = pools.pop()
            mean = (mean * weight + other * more) / (weight + more)
            weight, size = weight + more, size + count
        pools.append((mean, weight, size))
    return np.repeat([each[0] for each in pools], [each[2] for each in pools])


def gains_of(project: Project, tree: Tree) -> list[Gains]:
    """On the training rows, then on any held-out rows."""
    samples = samples_of(project, tree.all_counts)
    return [Gains.of(tree, each, project.positive, project.payoffs) for each in samples]
