"""The split search from count tables, for CHAID and for monotone trees.

Neither fits the exact search: a p-value is no sum over branches, and what a monotone tree allows at
one node depends on the splits of others. Every number must have been put into bands.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.core.table import Kind
from engine.threads import parallel_map
from engine.trees.core.conditions import Interval, OneOf
from engine.trees.core.routing import address_of, as_indices
from engine.trees.core.settings import Intervals, Splits
from engine.trees.core.splits import Cuts, Levels, Split
from engine.trees.core.tally import Tally
from engine.trees.growing.encoding import Coded, encoded
from engine.trees.growing.significance import Significance
from engine.trees.growing.workspace import GrowthInputs
from engine.trees.kernels import bands as kernels
from engine.trees.kernels.criteria import MEASURES
from engine.trees.kernels.records import AMOUNT, COUNT, OPEN_NODE, SPLITTER, WEIGHT
from engine.trees.kernels.significance import RATE_AMOUNT, RATE_WEIGHT, SQUARES

# Blocks of one size are added in one order, so the sums are the same on any number of threads.
_BLOCK_ROWS = 1 << 16


class Found(NamedTuple):
    split: Split
    # The column's place among the inputs, and the branch of each of its bands.
    place: int
    branch_of: Ints
    # The count table of the branches.
    children: Floats
    gain: float
    significance: Significance | None


class BandSearch:
    """One thread's. The bands of all inputs lie end to end, each column's missing values last."""

    def __init__(self, growth: GrowthInputs, rows: Ints) -> None:
        self.growth, problem, settings = growth, growth.problem, growth.settings
        self._classes = len(problem.classes)
        self._outputs = self._classes if self._classes > 2 else 1
        self.centre = 0.0 if self._classes else float(problem.target.values[rows].mean())
        self._is_chaid = growth.criterion.definition.by_significance
        self._inputs, directions = growth.inputs, settings.directions(problem.schema)
        self._coded: list[Coded] = []
        self._columns = np.zeros(len(self._inputs), kernels.BANDED)
        self.spans: dict[int, slice] = {}
        self.size = 0
        for at, record in zip(self._inputs, self._columns, strict=True):
            column = problem.table.columns[at]
            coded = growth.bins.get(at) or encoded(column)
            assert isinstance(coded, Coded)
            self._coded.append(coded)
            multiway = settings.intervals is not Intervals.BINARY
            if column.kind.has_levels:
                multiway = settings.splits is Splits.MULTIWAY
            record["codes"], record["narrow"] = address_of(coded.packed), coded.packed.itemsize == 1
            record["levels"], record["first"] = coded.levels, self.size
            record["ordered"] = column.kind is not Kind.NOMINAL
            record["multiway"] = multiway or self._is_chaid
            record["direction"] = directions.get(at, 0)
            self.spans[at] = slice(self.size, self.size + coded.levels + 1)
            self.size += coded.levels + 1
        self._width = AMOUNT + self._outputs - SQUARES
        self._stats, self._splitter = self._row_stats(), self._settings_record()
        if self._classes and problem.target.values[rows].min() < 0:
            raise ValueError("a row to grow on has no class")
        self._rated = settings.rated_output(problem.schema)
        target = problem.target.values
        self._labels = np.array(target if self._classes else np.zeros(len(target), np.int32))
        longest, groups = int(self._columns["levels"].max()) + 3, kernels.MOST_GROUPS + 3
        self._room = (
            np.empty(groups + longest, np.int64),
            np.empty((groups, self._width)),
            np.empty((groups + longest, 2)),
            np.empty((groups, groups)),
        )

    def splits(self, rows: Ints, limits: Floats | None = None) -> Iterator[Found]:
        """Each column's split, best first. `limits` is the lowest and highest rate by band."""
        table, branches = self._count(rows), np.empty(self.size, np.int64)
        if limits is None:
            limits = np.tile([-np.inf, np.inf], (self.size, 1))
        alpha, found = self.growth.settings.alpha if self._is_chaid else 1.0, self._columns.copy()
        node = np.zeros(1, OPEN_NODE)
        kernels.search_bands(
            self._splitter, node, found, table, limits, float(alpha), branches, *self._room
        )
        # Rounding errors must not decide between equal columns.
        mantissa, exponent = np.frexp(found["score"])
        scores = np.ldexp(np.round(mantissa * 2.0**32), exponent)
        for place in np.argsort(-scores, kind="stable").tolist():
            if found["branches"][place] > 1:
                span = self.spans[self._inputs[place]]
                yield self._described(place, found[place], table[span], branches[span])

    def divided(self, rows: Ints, found: Found) -> list[Ints]:
        branch_of = found.branch_of.astype(np.uint8)
        taken = branch_of.take(self._coded[found.place].packed.take(rows))
        ends = np.cumsum(np.bincount(taken, minlength=found.split.branches))
        return np.split(rows.take(np.argsort(taken, kind="stable")), ends[:-1])

    def tally(self, found: Found) -> Tally:
        """Of its branches. The `counts` are right only where rows have no weights."""
        table = found.children
        if not self._classes:
            totals = table[:, [WEIGHT, AMOUNT, SQUARES]]
            return Tally(table[:, [COUNT]].astype(np.int64), totals, self.centre)
        totals = table[:, AMOUNT:SQUARES]
        if self._classes == 2:
            totals = np.column_stack([table[:, WEIGHT] - totals[:, 0], totals])
        return Tally(totals.astype(np.int64), totals)

    def bands_within(self, condition: Interval | OneOf) -> Array:
        """The bands of its column that hold any value which meets a condition."""
        coded = self._coded[self._inputs.index(condition.column)]
        within = np.zeros(coded.levels + 1, np.bool_)
        within[-1] = condition.missing
        if isinstance(condition, OneOf):
            within[list(condition.levels)] = True
        elif condition.low < condition.high:
            first = np.searchsorted(coded.values, condition.low, "right")
            within[first : np.searchsorted(coded.values, condition.high) + 1] = True
        return within

    def _count(self, rows: Ints) -> Floats:
        """See significance.py for the table's columns."""
        rows, classes = as_indices(rows, len(self._stats)), self._classes

        def count(start: int) -> Floats:
            cells = np.zeros((self.size, classes or 1, self._stats.shape[1]))
            block = rows[start : start + _BLOCK_ROWS]
            kernels.count_bands(self._columns, block, self._labels, self._stats, cells)
            return cells

        first, *others = parallel_map(count, range(0, len(rows) or 1, _BLOCK_ROWS))
        cells, table = sum(others, first), np.zeros((self.size, self._width))
        if not classes:
            table[:, COUNT], table[:, WEIGHT] = cells[:, 0, 0], cells[:, 0, -3]
            table[:, AMOUNT], table[:, SQUARES] = cells[:, 0, -2], cells[:, 0, -1]
            table[:, RATE_WEIGHT], table[:, RATE_AMOUNT] = table[:, WEIGHT], table[:, AMOUNT]
            return table
        own, weights = cells[..., min(1, cells.shape[2] - 1)], cells[..., -1]
        ones = np.ones(classes)
        table[:, COUNT], table[:, WEIGHT] = cells[..., 0] @ ones, weights @ ones
        table[:, AMOUNT:SQUARES] = weights[:, -self._outputs :]
        table[:, RATE_WEIGHT], table[:, RATE_AMOUNT] = own @ ones, own[:, self._rated]
        return table

    def _described(self, place: int, record: Array, table: Floats, branch_of: Ints) -> Found:
        column, count = self._inputs[place], int(record["branches"])
        occupied = np.flatnonzero(branch_of[:-1] >= 0)
        taken = branch_of[occupied]
        split: Split
        if record["ordered"]:
            # A cut goes halfway through any empty bands, as in the exact search.
            changes = np.flatnonzero(np.diff(taken))
            last = (occupied[changes] + occupied[changes + 1] - 1) // 2
            edges = self._coded[place].values
            cuts = (edges[last] if len(edges) else last.astype(np.float64)).tolist()
            cuts += [math.inf] * (count - 1 - len(cuts))
            split = Cuts(column, tuple(cuts), int(branch_of[-1]))
            branch_of[:-1] = np.searchsorted(last, np.arange(len(branch_of) - 1))
        else:
            # Branches are numbered by their first levels.
            in_turn = list(dict.fromkeys([*taken.tolist(), int(branch_of[-1])]))
            branch_of = np.argsort(in_turn)[np.where(branch_of < 0, branch_of[-1], branch_of)]
            levels = occupied[np.argsort(branch_of[occupied], kind="stable")].tolist()
            ends = np.cumsum(np.bincount(branch_of[occupied], minlength=count)).tolist()
            groups = tuple(tuple(levels[start:end]) for start, end in pairwise([0, *ends]))
            split = Levels(column, groups, int(branch_of[-1]))
        children = np.zeros((count, self._width))
        np.add.at(children, branch_of, table)
        test = Significance(
            float(record["statistic"]), int(record["freedom"]), float(record["log_p"])
        )
        gain = float(record["gain"]) / children[:, WEIGHT].sum()
        return Found(split, place, branch_of, children, gain, test if self._is_chaid else None)

    def _row_stats(self) -> Floats:
        """The count; with any weights, the problem's and the search's; a number's two powers."""
        problem, weights = self.growth.problem, self.growth.weights
        ones = np.ones(problem.table.row_count)
        parts = [ones if problem.counts is None else problem.counts]
        if weights is not None:
            parts += [ones if problem.weights is None else problem.weights, weights]
        if not self._classes:
            offsets = problem.target.values - self.centre
            amounts = offsets if weights is None else weights * offsets
            parts += [amounts, amounts * offsets]
        return np.stack(parts, axis=1, dtype=np.float64)

    def _settings_record(self) -> Array:
        growth, splitter = self.growth, np.zeros(1, SPLITTER)
        criterion = growth.criterion.definition
        splitter["criterion"] = MEASURES[criterion.measure]
        splitter["by_ratio"], splitter["chance_charge"] = criterion.by_ratio, growth.chance_charge
        splitter["classes"], splitter["n_outputs"] = self._classes, self._outputs
        splitter["square_factor"] = 2 if self._classes == 2 else 1
        splitter["min_leaf"] = growth.settings.min_leaf or 1
        return splitter
