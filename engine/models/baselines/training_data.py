"""The rows of one fit, in the shape that scikit-learn wants."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.core.folding import Deal, deal_dependent
from engine.data.core.problem import Problem
from engine.models.baselines.coding import Coding
from engine.models.baselines.forms import Layer
from engine.models.baselines.settings import BaselineSettings
from engine.progress import Progress

# scikit-learn's learners take no counts, so they get about this many cases as rows at most.
_MOST_REPEATED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class TrainingData:
    settings: BaselineSettings
    problem: Problem
    progress: Progress
    rows: Ints
    # Positions in `present`; or, for a numeric target, (value - centre) / std.
    targets: Array
    # They average 1, so that penalties mean the same whatever their unit.
    weights: Floats
    present: Ints
    centre: float = 0.0
    std: float = 1.0

    @staticmethod
    def of(
        settings: BaselineSettings, problem: Problem, rows: Ints, progress: Progress
    ) -> TrainingData:
        weights = problem.weights_of(rows)
        if problem.counts is not None:
            # A row's copies share its weight, so every total stays exact.
            share = min(_MOST_REPEATED_ROWS / problem.cases(rows), 1.0)
            copies = np.ceil(problem.counts[rows] * share).astype(np.int64)
            rows, weights = np.repeat(rows, copies), np.repeat(weights / copies, copies)
        values, weights = problem.target.values[rows], weights / weights.mean()
        if problem.has_classes:
            seen = np.bincount(values) > 0
            targets = (np.cumsum(seen) - 1)[values]
            return TrainingData(
                settings, problem, progress, rows, targets, weights, np.flatnonzero(seen)
            )
        centre, std = float(np.average(values, weights=weights)), float(values.std()) or 1.0
        scaled, none = (values - centre) / std, np.empty(0, np.int64)
        return TrainingData(settings, problem, progress, rows, scaled, weights, none, centre, std)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def classes(self) -> int:
        """The number of classes present; 0 for a numeric target."""
        return len(self.present)

    @property
    def seed(self) -> int:
        return self.settings.seed % 2**32

    def take(self, chosen: Array | slice) -> TrainingData:
        rows, targets, weights = self.rows[chosen], self.targets[chosen], self.weights[chosen]
        return replace(self, rows=rows, targets=targets, weights=weights)

    def shuffled(self) -> TrainingData:
        return self.take(np.random.default_rng(self.seed).permutation(len(self)))

    def dealt(self, folds: int) -> Deal | None:
        return deal_dependent(self.problem, self.rows, folds, self.seed)

    def coded(self, coding: Coding) -> Floats:
        return coding.apply(self.problem.table, self.rows)

    def batches(self, coding: Coding, passes: int) -> Iterator[TrainingData]:
        """The rows, that many times over in random order, with progress between the batches."""
        random = np.random.default_rng(self.seed)
        for done in range(passes):
            order = random.permutation(len(self))
            for block in coding.blocks(len(self)):
                self.progress.report((done + block.start / len(self)) / passes)
                yield self.take(order[block])

    def partial_fit(self, estimator: Any, values: Floats) -> None:
        """One `partial_fit` on these rows, whose inputs are `values`."""
        classes = {"classes": np.arange(self.classes)} if self.classes else {}
        estimator.partial_fit(values, self.targets, sample_weight=self.weights, **classes)

    def unscaled(self, layer: Layer) -> Layer:
        """A last layer that answers in the target's own unit."""
        return layer[0] * self.std, layer[1] * self.std + self.centre
