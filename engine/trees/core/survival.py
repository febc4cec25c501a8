"""Survival times as a tree learns from them, and the Kaplan–Meier curves of its nodes.

Each time is replaced by the Nelson–Aalen cumulative hazard of the training rows at that time: the
events expected of the row. On that scale survival is exponential, so a node is summed up by its
events and expected events, and splits are compared by Poisson deviance (LeBlanc and Crowley, 1992).
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Floats, Ints, Mask
from engine.data.core.events import events_in
from engine.data.core.kaplan_meier import KaplanMeier
from engine.data.core.naming import quoted
from engine.data.core.problem import Problem
from engine.data.core.table import Column, Table
from engine.errors import UserError
from engine.model.survival import cumulative_hazard
from engine.trees.core.routing import leaves_reached
from engine.trees.core.structure import Structure

_MANY_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class ScaledTimes(Column):
    """`values` are the events expected of each row, and NaN without a time or a known event."""

    events: Mask

    def in_place_of_target(self, problem: Problem) -> Problem:
        """With martingale residuals as the target, for the searches that need plain numbers."""
        residuals = Column(self.spec, self.events - self.values)
        columns = (residuals if each is problem.target else each for each in problem.table.columns)
        return replace(problem, table=Table(tuple(columns)))


_ranks: WeakKeyDictionary[Column, tuple[Floats, Ints]] = WeakKeyDictionary()


def _ranked(times: Column) -> tuple[Floats, Ints]:
    """The distinct times, and each row's place among them. They are sorted once for all folds."""
    if times not in _ranks:
        _ranks[times] = np.unique(times.values, return_inverse=True)
    return _ranks[times]


@dataclass(frozen=True, eq=False)
class TimeScale:
    """What is learned from the training rows before any split."""

    problem: Problem
    # Those with a known event, and how many cases lack one.
    rows: Ints
    unknown: int
    # The times of their events, and the cumulative hazard at each.
    baseline: Floats

    @staticmethod
    def learned(problem: Problem, training: Ints) -> TimeScale:
        (distinct, places), rows = _ranked(problem.target), problem.with_known_event(training)
        if distinct[0] < 0:
            name = quoted(problem.roles.target)
            raise UserError(f"Survival times must be 0 or more, but {name} has negative values.")
        weights = problem.weights_of(rows)
        places = places[rows]
        failed = np.bincount(places, weights * problem.events[rows])
        at_risk, steps = np.bincount(places, weights)[::-1].cumsum()[::-1], np.flatnonzero(failed)
        baseline = np.array([distinct[steps], np.cumsum(failed[steps] / at_risk[steps])])
        if not len(steps):
            # As in a fold of a table with very few events. No split can then be made.
            baseline = np.array([[distinct[places.max(initial=0)]], [0.0]])
        return TimeScale(problem, rows, problem.cases(training) - problem.cases(rows), baseline)

    def events_of(self, problem: Problem) -> Mask:
        """By table row. A later file's events are marked as those of the training rows are."""
        if problem.table is self.problem.table:
            return self.problem.events
        at, value = self.problem.event
        return events_in(problem.table.columns[at], value, np.arange(problem.table.row_count))

    def scaled(self, problem: Problem) -> ScaledTimes:
        return self._own if problem.table is self.problem.table else self._scaled(problem)

    @cached_property
    def _own(self) -> ScaledTimes:
        return self._scaled(self.problem)

    def _scaled(self, problem: Problem) -> ScaledTimes:
        (distinct, places), events = _ranked(problem.target), self.events_of(problem)
        # The search divides by these, so none is 0, even before the first event.
        least = np.where(events, 1, 1e-9) * (self.baseline[1, 0] or 1e-9)
        expected = np.maximum(cumulative_hazard(self.baseline, distinct)[places], least)
        event_column = problem.table.columns[self.problem.event[0]]
        expected[problem.target.missing() | event_column.missing()] = np.nan
        return ScaledTimes(problem.target.spec, expected, events)


@dataclass(frozen=True, eq=False)
class NodeCurves:
    """The Kaplan–Meier curve of some rows at each node, worked out when it is first asked for."""

    structure: Structure
    scale: TimeScale
    problem: Problem
    rows: Ints
    _known: dict[int, KaplanMeier] = field(default_factory=dict)

    def __getitem__(self, node: int) -> KaplanMeier:
        if node not in self._known:
            self._known[node] = self._of_rows(self._rows_at(node))
        return self._known[node]

    def fill(self) -> None:
        """For a worker to call, so that the window need not sort the rows of the large nodes."""
        starts = self._by_leaf[1]
        for node in np.flatnonzero(starts[self.structure.end] - starts[:-1] >= _MANY_ROWS).tolist():
            _ = self[node].band

    def pooled(self, nodes: Ints) -> KaplanMeier:
        """Of the rows of several leaves together, such as those of a risk group."""
        return self._of_rows(np.concatenate([self.rows[:0], *map(self._rows_at, nodes)]))

    @cached_property
    def _by_leaf(self) -> tuple[Ints, Ints, Mask]:
        """The rows in the order of their leaves, where each node's rows start, and all events."""
        times = self.scale.scaled(self.problem)
        rows = self.rows[~np.isnan(times.values[self.rows])]
        if self.problem.weights is not None:
            rows = rows[self.problem.weights[rows] > 0]
        reached = leaves_reached(self.structure, self.problem.table, rows)
        starts = np.r_[0, np.bincount(reached, minlength=len(self.structure)).cumsum()]
        return rows[np.argsort(reached, kind="stable")], starts, times.events

    def _rows_at(self, node: int) -> Ints:
        rows, starts, _ = self._by_leaf
        return rows[starts[node] : starts[self.structure.end[node]]]

    def _of_rows(self, rows: Ints) -> KaplanMeier:
        problem, events = self.problem, self._by_leaf[2]
        weights = None if problem.weights is None else problem.weights[rows]
        times = problem.target.values[rows]
        return KaplanMeier.of(times, events[rows], weights, problem.counts_of(rows))
