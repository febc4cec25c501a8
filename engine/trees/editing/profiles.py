"""A node's rows along one column, added up so that any test on it is judged without them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.core.formatting import CALENDAR, DAY
from engine.data.core.problem import Problem
from engine.data.core.table import Column, ColumnSpec, Kind
from engine.errors import UserError
from engine.trees.core.constraints import multiples, nearest_multiple
from engine.trees.core.criteria import Criterion, split_figures
from engine.trees.core.routing import rows_at
from engine.trees.core.splits import Cuts, Levels, Oblique, Split
from engine.trees.core.structure import spans
from engine.trees.core.tally import Tally, tally_groups
from engine.trees.core.tree import Tree
from engine.trees.core.weighting import growing_weights
from engine.trees.growing.encoding import sorted_rows
from engine.trees.growing.whole_numbers import has_whole_numbers
from engine.trees.kernels.thresholds import cut_between

_LARGEST = 1e300
_SMALLEST_BLOCK = 64
_MOST_CELLS = 2_000_000
# More than a chart has pixels.
_CURVE_POINTS = 800


@dataclass(frozen=True, eq=False)
class NodeRows:
    """The training rows at a node, and how the search weighs them."""

    problem: Problem
    rows: Ints
    weights: Floats | None
    centre: float | None
    criterion: Criterion
    # Those of the whole tree.
    training: Ints
    target: Column
    # By the position of each column with round cuts.
    steps: dict[int, float]

    @staticmethod
    def of(tree: Tree, problem: Problem, rows: Ints, node: int) -> NodeRows:
        return NodeRows(
            problem,
            rows_at(tree.structure, node, problem.table, rows),
            growing_weights(tree.recipe, problem, rows),
            tree.tally.centre,
            tree.criterion,
            rows,
            tree.target_in(problem),
            tree.recipe.steps(tree.schema),
        )

    def tally(self, groups: Ints, group_count: int, rows: Ints) -> Tally:
        target, cases = self.target, self.problem.counts
        return tally_groups(groups, group_count, target, rows, self.weights, self.centre, cases)


@dataclass(frozen=True, eq=False)
class LevelProfile:
    """`tally` has a row for each level, and a last one for the missing values."""

    tally: Tally

    @property
    def missing_rows(self) -> int:
        return int(self.tally.counts[-1].sum())

    def branch_of_levels(self, split: Levels) -> Ints:
        branches = np.full(len(self.tally.counts), split.missing)
        for branch, group in enumerate(split.groups):
            branches[list(group)] = branch
        return branches

    def children(self, split: Split) -> Tally:
        assert isinstance(split, Levels)
        branches = self.branch_of_levels(split)

        def add(values: Array) -> Array:
            sums = np.zeros((split.branches, values.shape[1]), values.dtype)
            np.add.at(sums, branches, values)
            return sums

        return self.tally.mapped(add)


class CutProfile:
    """A node's running totals along a number, kept by block so that any cut is quick."""

    def __init__(
        self,
        node: NodeRows,
        spec: ColumnSpec,
        ordered: Ints,
        values: Array,
        whole: bool = False,
        step: float | None = None,
    ) -> None:
        """`ordered` are the node's rows that have a value, and `values` are theirs, ascending.

        A `whole` column holds only whole numbers, and so gets whole cuts. With a `step`, the cuts
        that it offers are multiples of that.
        """
        self._whole, self.step = whole, step
        self.spec, self.values = spec, values.astype(np.float64, copy=False)
        self._node, self._ordered = node, ordered
        cells = len(ordered) * max(len(node.problem.classes), 3)
        self._block = max(_SMALLEST_BLOCK, cells // _MOST_CELLS)
        blocks = np.arange(len(ordered)) // self._block + 1
        sums = node.tally(blocks, len(ordered) // self._block + 2, ordered)
        self._running = sums.mapped(lambda values: values.cumsum(axis=0))
        absent = node.rows[:0]
        if len(ordered) < len(node.rows):
            absent = np.setdiff1d(node.rows, ordered, assume_unique=True)
        self._missing = node.tally(np.zeros(len(absent), np.int32), 1, absent)
        self.missing_rows = node.problem.cases(absent)
        self.known_rows = node.problem.cases(ordered)
        self._distinct = self.values[
            np.r_[True, self.values[1:] > self.values[:-1]][: len(ordered)]
        ]

    def up_to(self, cuts: Array) -> Tally:
        """For each cut, the rows whose value is at most the cut."""
        blocks, extra = np.divmod(np.searchsorted(self.values, cuts, "right"), self._block)
        rest = self._ordered[spans(blocks * self._block, extra)]
        part = self._node.tally(np.repeat(np.arange(len(cuts)), extra), len(cuts), rest)
        whole = self._running.take(blocks)
        return replace(whole, counts=whole.counts + part.counts, totals=whole.totals + part.totals)

    def between(self, edges: Array) -> Tally:
        """The rows above each edge and at most the next."""
        return self.up_to(edges).mapped(lambda values: np.diff(values, axis=0))

    def children(self, split: Split) -> Tally:
        assert not isinstance(split, Levels)
        children = self.between(np.array([-np.inf, *cuts_of(split), np.inf]))
        children.counts[split.missing] += self._missing.counts[0]
        children.totals[split.missing] += self._missing.totals[0]
        return children

    def curve(self, split: Split, moving: int, low: float, high: float) -> tuple[Floats, Floats]:
        """(cuts, impurity of the test) as cut number `moving` goes from `low` to `high`.

        Each figure holds from its cut up to the next. Every distinct cut is there unless there
        are more than a chart can tell apart.
        """
        assert not isinstance(split, Levels)
        first, last = np.searchsorted(self._distinct, [low, high], "right")
        cuts = cuts_of(split)
        most = max(min(_CURVE_POINTS, _MOST_CELLS // self._missing.totals.size // len(cuts)), 2)
        places = np.r_[low, self._distinct[first:last]]
        if len(places) > most:
            places = np.linspace(low, high, most)
        fixed = np.array([-np.inf, *cuts[:moving], *cuts[moving + 1 :], np.inf])
        totals = self.up_to(np.r_[fixed, places]).totals
        steps, slots = np.arange(len(fixed) + 1), np.searchsorted(fixed, places[:, None])
        own = len(fixed) + np.arange(len(places))[:, None]
        children = np.diff(totals[np.where(steps == slots, own, steps - (steps > slots))], axis=1)
        children[:, split.missing] += self._missing.totals[0]
        return places, split_figures(children, self._node.criterion)[0]

    def best_cut(self, split: Cuts | Oblique, moving: int) -> float:
        """The position at which this cut leaves the least impurity, the others staying put."""
        present = cuts_of(split)[moving]
        low, high = self.span(())
        places, impurities = self.curve(split, moving, low, high)
        if self.step:
            rounded = multiples(np.ceil(places / self.step - 1e-9), self.step)
            places, impurities = rounded, impurities[np.searchsorted(places, rounded, "right") - 1]
        at = int(impurities.argmin())
        if impurities[at] >= split_figures(self.children(split).totals, self._node.criterion)[0]:
            return present
        width = float(np.r_[places, high][at + 1] - places[at])
        return self.tidy_cut(float(places[at]), width / 4)

    def span(self, cuts: tuple[float, ...], outliers: bool = False) -> tuple[float, float]:
        """A range to chart: all of the cuts, and the values, far outliers only if asked."""
        if self.spec.kind is Kind.ORDINAL:
            return -0.5, len(self.spec.levels) - 0.5
        ends = [cut for cut in cuts if math.isfinite(cut)]
        if count := len(self.values):
            places = [0, count // 100, -1 - count // 100, -1]
            least, low, high, most = map(self._bounded, self.values[places])
            reach = math.inf if outliers or low == high else high - low
            ends += [least if low - least <= reach else low, most if most - high <= reach else high]
        low, high = self._bounded(min(ends, default=0.0)), self._bounded(max(ends, default=0.0))
        # A few values have wide bars, which need room at the ends.
        share = max(0.04, 0.5 / max(len(self._distinct) - 1, 1))
        margin = (high - low) * share or max(self._unit, abs(low) * 1e-6)
        return self._bounded(low - margin, 4), self._bounded(high + margin, 4)

    def histogram(self, low: float, high: float, bins: int) -> tuple[Floats, Tally]:
        """(edges, totals between them). Few values get a bar each, and whole ones whole bars."""
        first, last = np.searchsorted(self._distinct, [low, high], "right")
        shown = self._distinct[first:last]
        width = (high - low) / bins
        start = low
        if 0 < len(shown) <= 20 * bins:
            step = self._unit if len(shown) == 1 else float(np.diff(shown).min())
            step = 1.0 if self.spec.kind is Kind.ORDINAL else step
            multiples = (shown - shown[0]) / max(step, width * 1e-6)
            if step > width * 1e-6 and np.allclose(multiples, multiples.round(), 0, 1e-3):
                width = step * max(round(width / step), 1)
                start = shown[0] - step / 2
        edges = start + width * np.arange(math.ceil((high - start) / width) + 1)
        return edges, self.between(edges)

    def tidy_cut(self, place: float, slack: float) -> float:
        """A short number to cut at, in the gap between values at `place` or within `slack`."""
        if self.spec.kind is Kind.ORDINAL:
            return min(max(math.floor(place), 0), max(len(self.spec.levels) - 2, 0)) + 0.5
        if self.step:
            return nearest_multiple(place, self.step)
        low, high = self._bounded(place - slack, 4), self._bounded(place + slack, 4)
        after = int(np.searchsorted(self._distinct, place, "right"))
        if 0 < after < len(self._distinct):
            below, above = self._distinct[after - 1 : after + 1].tolist()
            if above - below >= 2 * slack:
                low, high = below, above
        cut = cut_between(low, high, self.spec.kind is Kind.DATE) if low < high else place
        return float(math.floor(cut)) if self._whole else cut

    def next_cut(self, cut: float, steps: int) -> float:
        """The cut that lies so many distinct values further up or, if negative, down."""
        if self.spec.kind is Kind.ORDINAL:
            return self.tidy_cut(cut + steps, 0)
        if self.step:
            return self.tidy_cut(cut + steps * self.step, 0)
        if len(self._distinct) < 2:
            return cut
        gap = int(np.searchsorted(self._distinct, cut, "right")) - 1 + steps
        return self.tidy_cut(float(self._distinct[min(max(gap, 0), len(self._distinct) - 2)]), 0)

    def spare_cut(self, cuts: tuple[float, ...]) -> float | None:
        """A cut that halves the largest branch that has several values, if any has."""
        edges = np.array([-np.inf, *cuts, np.inf])
        bounds = np.searchsorted(self.values, edges, "right")
        for branch in np.argsort(-np.diff(bounds), kind="stable"):
            within = self.values[bounds[branch] : bounds[branch + 1]]
            if len(within) and within[0] < within[-1]:
                below_top = int(np.searchsorted(within, within[-1])) - 1
                return self.tidy_cut(float(within[min((len(within) - 1) // 2, below_top)]), 0)
        return None

    def _bounded(self, value: float, widened: int = 1) -> float:
        """The value clipped to the calendar, or to where differences do not overflow."""
        if self.spec.kind is Kind.DATE:
            return float(min(max(value, CALENDAR[0]), CALENDAR[1] - 1))
        return float(min(max(value, -_LARGEST * widened), _LARGEST * widened))

    @property
    def _unit(self) -> float:
        return float(DAY) if self.spec.kind is Kind.DATE else 1.0


def cuts_of(split: Cuts | Oblique) -> tuple[float, ...]:
    return (split.cut,) if isinstance(split, Oblique) else split.cuts


def profile_of(node: NodeRows, split: Split) -> CutProfile | LevelProfile:
    """The profile that serves any split on this one's column or weighted sum."""
    columns = node.problem.table.columns
    if isinstance(split, Oblique):
        return _sum_profile(node, [columns[at] for at in split.columns], split.weights)
    column = columns[split.column]
    if isinstance(split, Cuts):
        ordered = sorted_rows(column, node.rows)
        whole = has_whole_numbers(column, node.training)
        step = node.steps.get(split.column)
        return CutProfile(node, column.spec, ordered, column.values[ordered], whole, step)
    codes, count = column.values[node.rows], len(column.levels)
    return LevelProfile(node.tally(np.where(codes < 0, count, codes), count + 1, node.rows))


def _sum_profile(node: NodeRows, columns: list[Column], weights: tuple[float, ...]) -> CutProfile:
    sums = np.zeros(len(node.rows))
    for column, weight in zip(columns, weights, strict=True):
        with np.errstate(over="ignore", invalid="ignore"):
            sums += weight * column.values[node.rows]
    if np.isinf(sums).any():
        raise UserError("Those weights are too large to compute with.")
    order = np.argsort(sums)[: np.count_nonzero(~np.isnan(sums))]
    spec = ColumnSpec("Weighted sum", Kind.CONTINUOUS)
    return CutProfile(node, spec, node.rows[order], sums[order])
