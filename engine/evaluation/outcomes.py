"""What a model said about some rows, beside what was true."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.data.core.problem import Problem, TargetKind
from engine.evaluation.survival import Concordance
from engine.model.decision import Decision
from engine.model.protocol import Model
from engine.project.project import as_tree

_PER_ROW = "rows actual predicted scores weights counts events survival leaves fixed folds"


@dataclass(frozen=True, eq=False)
class Outcomes:
    """One entry for each measured row; under repeated folds, one for each row and repeat."""

    # Empty for a numeric target.
    classes: tuple[str, ...]
    rows: Ints
    # Class positions, or numbers. A survival model predicts times, too.
    actual: Array
    predicted: Array
    scores: Floats
    weights: Floats | None = None
    events: Mask | None = None
    leaves: Ints | None = None
    # Rows in leaves whose class was set by hand, which no cut-off moves.
    fixed: Mask | None = None
    folds: Ints | None = None
    repeats: int = 1
    # The model's `costs[actual][predicted]`, if it has any.
    costs: tuple[tuple[float, ...], ...] = ()
    # In a table of counts, the cases of each entry. Its weight is that of them all.
    counts: Ints | None = None
    # From a survival model: each row's probability of being without the event at `time`.
    survival: Floats | None = None
    time: float = np.nan

    @property
    def row_count(self) -> int:
        """In a table of counts, the cases."""
        return (len(self.rows) if self.counts is None else int(self.counts.sum())) // self.repeats

    @property
    def noun(self) -> str:
        return "row" if self.counts is None else "case"

    @cached_property
    def effective_rows(self) -> float:
        """How many independent, equally weighted rows these are worth (Kish), for intervals."""
        if self.weights is None or not len(self.rows):
            return self.row_count
        squares = np.square(self.weights) / (1 if self.counts is None else self.counts)
        return float(self.weights.sum() ** 2 / squares.sum()) / self.repeats

    @cached_property
    def concordance(self) -> Concordance:
        """Of survival times. The shorter the predicted time, the higher the risk."""
        assert self.events is not None
        return Concordance.of(self.actual, self.events, -self.predicted, self.weights)

    @property
    def copies(self) -> Floats | float:
        """See `design_effect`."""
        return self.repeats / (1.0 if self.counts is None else self.counts)

    def take(self, entries: Array | slice) -> Outcomes:
        held = ((name, getattr(self, name)) for name in _PER_ROW.split())
        return replace(self, **{name: each[entries] for name, each in held if each is not None})

    @cached_property
    def condensed(self) -> Outcomes:
        """The outcomes with a tree's rows merged by fold, leaf and class, to be summed sooner."""
        if self.leaves is None or not self.classes or not len(self.rows):
            return self
        keys = self.leaves.astype(np.int64)
        if self.folds is not None:
            keys += self.folds * (keys.max() + 1)
        keys = keys * len(self.classes) + self.actual
        if keys.max() > 4 * len(keys):
            return self
        totals = np.bincount(keys, self.weights)
        example = np.zeros(len(totals), np.int32)
        example[keys] = np.arange(len(keys), dtype=np.int32)
        present = np.flatnonzero(totals)
        return replace(self.take(example[present]), weights=totals[present].astype(float))

    def decided(self, decision: Decision) -> Outcomes:
        """As the model would classify these rows under another cut-off."""
        known = len(decision.costs) or len(self.classes)
        chosen = decision.classes(self.scores[:, :known])
        if self.fixed is not None:
            chosen = np.where(self.fixed, self.predicted, chosen)
        return replace(self, predicted=chosen)

    def rows_in_cell(self, actual: int, predicted: int) -> Ints:
        """Ascending, and each once however many repeats put it there."""
        found = self.rows[(self.actual == actual) & (self.predicted == predicted)]
        return np.flatnonzero(np.bincount(found)).astype(np.int32)


def outcomes_of(model: Model, problem: Problem, rows: Ints) -> Outcomes:
    """`rows` must be usable. A survival model passes over those whose event is unknown."""
    events, survival, time = None, None, np.nan
    if model.target_kind is TargetKind.SURVIVAL:
        events, known = model.events(problem.table, rows)
        events, rows = events[known], rows[known]
        time = model.survival_time
        survival = model.survival_at(time, problem.table, rows)
    prediction = model.predict(problem.table, rows)
    fixed, tree = None, as_tree(model)
    if tree is not None and prediction.leaves is not None:
        set_by_hand = (tree.structure.nodes["fixed_class"] >= 0) & tree.structure.is_leaf
        if set_by_hand.any():
            fixed = np.isin(prediction.leaves, tree.structure.ids[set_by_hand])
    return Outcomes(
        classes=problem.classes,
        rows=rows,
        actual=problem.target.values.take(rows),
        predicted=prediction.predicted,
        scores=prediction.scores,
        weights=None if problem.weights is None else problem.weights.take(rows),
        events=events,
        leaves=prediction.leaves,
        fixed=fixed,
        costs=model.decision.costs,
        counts=None if problem.counts is None else problem.counts.take(rows),
        survival=survival,
        time=time,
    )


def joined(parts: Sequence[Outcomes], repeats: int) -> Outcomes:
    """The folds' outcomes, one after another."""
    if any(part.fixed is not None for part in parts):
        parts = [
            replace(part, fixed=np.zeros(len(part.rows), bool)) if part.fixed is None else part
            for part in parts
        ]
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in _PER_ROW.split()
        if getattr(parts[0], name) is not None
    }
    folds = np.repeat(np.arange(len(parts), dtype=np.int32), [len(part.rows) for part in parts])
    return replace(parts[0], folds=folds, repeats=repeats, **arrays)
