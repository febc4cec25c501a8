"""Which nodes' shares and rates differ between a project's rows and another file's."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import msgspec
import numpy as np
from scipy.special import betainc, ndtr, stdtr

from engine.arrays import Floats, Ints, Mask
from engine.data.core.problem import Problem
from engine.data.core.table import Column, ColumnSpec, Kind, Table
from engine.trees.analysis.observed import Observed, observe
from engine.trees.core.tree import Tree

FALSE_ALARM_RATE = 0.05
# Below this expected count in any cell, the normal curve raises too many alarms.
_FEWEST_EXPECTED = 25


@dataclass(frozen=True, eq=False)
class Change:
    """One value per node. `moved` marks the differences that chance does not explain."""

    before: Floats
    after: Floats
    moved: Mask

    def take(self, nodes: Ints) -> Change:
        return Change(self.before[nodes], self.after[nodes], self.moved[nodes])


@dataclass(frozen=True, eq=False)
class Drift:
    rows: Ints
    share: Change
    # None if the file has no values of the target.
    rate: Change | None
    # The population stability index over the leaves.
    stability: float
    weighted: bool
    # The new rows whose target is blank or a class that the tree does not know.
    unrated: int

    def take(self, nodes: Ints) -> Drift:
        rate = self.rate and self.rate.take(nodes)
        return replace(self, rows=self.rows[nodes], share=self.share.take(nodes), rate=rate)


def find_drift(tree: Tree, problem: Problem, rows: Ints, new: Table, position: int = 0) -> Drift:
    """Compare `rows` of the project with all of `new`, which has the same columns.

    Rates are those of the class at `position`. Weights count if both sides have them.
    """
    new_rows = np.arange(new.row_count, dtype=np.int32)
    weighted = problem.roles.weight is not None and not new[problem.roles.weight].missing().all()
    roles = problem.roles if weighted else msgspec.structs.replace(problem.roles, weight=None)
    # Without the count column, each row of the file is one case.
    counted = roles.count is not None and not new[roles.count].missing().all()
    other = Problem(new, roles if counted else msgspec.structs.replace(roles, count=None))
    sides = ((replace(problem, roles=roles), rows), (other, new_rows))

    def seen(column_of: Callable[[Problem], Column]) -> list[Observed]:
        return [observe(tree.structure, side, column_of(side), at) for side, at in sides]

    was, now = seen(_ones)
    shares = [each.tally.weight / (each.tally.weight[0] or np.nan) for each in (was, now)]
    sizes = [np.full(len(tree.structure), each.size[0]) for each in (was, now)]
    share = Change(shares[0], shares[1], _beyond_chance(_share_p_values(*shares, *sizes)))
    rate, unrated = None, other.cases(new_rows[tree.target_in(other).missing()])
    if unrated < other.cases(new_rows):
        known = seen(tree.target_in)
        rate = _rate_change(known[0], known[1], position)
    leaves = tree.structure.is_leaf & (was.tally.rows + now.tally.rows > 0)
    # An empty leaf counts as half a row, since the index takes logarithms.
    old, fresh = (
        np.where(each > 0, each, 0.5 / max(size[0], 1))[leaves]
        for each, size in zip(shares, sizes, strict=True)
    )
    stability = float(((fresh - old) * np.log(fresh / old)).sum())
    return Drift(now.tally.rows, share, rate, stability, weighted, unrated)


def _ones(side: Problem) -> Column:
    """A column that every row has."""
    return Column(ColumnSpec("", Kind.NOMINAL, ("",)), np.zeros(side.table.row_count, np.int32))


def _rate_change(was: Observed, now: Observed, position: int) -> Change:
    before, after = was.rate(position), now.rate(position)
    if was.tally.centre is None:
        p_values = _share_p_values(before, after, was.size, now.size)
    elif was.tally.is_survival:
        # Given all the events, an equal hazard shares them out as the expected events are shared.
        (old, due), (new, also_due) = was.effective_events, now.effective_events
        share = also_due / (due + also_due)
        at_least = np.where(new > 0, betainc(new, old + 1, share), 1)
        at_most = np.where(old > 0, betainc(old, new + 1, 1 - share), 1)
        p_values = np.minimum(2 * np.minimum(at_least, at_most), 1.0)
    else:
        first, second = was.squared_error(), now.squared_error()
        with np.errstate(invalid="ignore", divide="ignore"):
            freedom = (first + second) ** 2 / (
                first**2 / (was.size - 1) + second**2 / (now.size - 1)
            )
            p_values = 2 * stdtr(freedom, -np.abs(after - before) / np.sqrt(first + second))
        p_values[np.isclose(before, after, rtol=1e-9, atol=0)] = 1
    return Change(before, after, _beyond_chance(p_values))


def _share_p_values(before: Floats, after: Floats, size: Floats, new_size: Floats) -> Floats:
    """Two-sided p-values for equal shares; NaN where a side has no rows.

    Small tables use the binomial bound on Fisher's exact test, which errs toward no alarm.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        total = size + new_size
        pooled = (before * size + after * new_size) / total
        gap = np.abs(after - before) - (1 / size + 1 / new_size) / 2
        normal = 2 * ndtr(-gap / np.sqrt(pooled * (1 - pooled) * (1 / size + 1 / new_size)))
        # The cell of the smaller side and the rarer outcome, with its two margins.
        side, share = np.minimum(size, new_size), np.where(size < new_size, before, after)
        outcome = np.minimum(pooled, 1 - pooled) * total
        cell = np.where(pooled <= 0.5, share, 1 - share) * side
        trials, chance = np.minimum(side, outcome), np.maximum(side, outcome) / total
        at_least = np.where(cell > 1e-9, betainc(cell, trials - cell + 1, chance), 1)
        at_most = np.where(trials - cell > 1e-9, betainc(trials - cell, cell + 1, 1 - chance), 1)
        small = side * outcome / total < _FEWEST_EXPECTED
        return np.minimum(np.where(small, 2 * np.minimum(at_least, at_most), normal), 1.0)


def _beyond_chance(p_values: Floats) -> Mask:
    """Holm's procedure, so that a large tree raises no more false alarms than a small one."""
    tested = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    passes = p_values[tested] * np.arange(len(tested), 0, -1) <= FALSE_ALARM_RATE
    moved = np.zeros(len(p_values), bool)
    moved[tested] = np.logical_and.accumulate(passes)
    return moved
