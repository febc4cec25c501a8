"""Permutation importance: how much worse a forest does once a column is shuffled."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.partition import Partition
from engine.data.problem import Problem
from engine.models.forests.forest import Forest
from engine.models.forests.probing import Probe
from engine.progress import Progress
from engine.threads import parallel_map

MOST_COLUMNS = 100
# Rows times trees times columns, which is what the time grows with.
_EFFORT, _FEWEST_ENTRIES, _MOST_ENTRIES = 10_000_000, 1_000, 5_000


class Loss(StrEnum):
    ERROR = "Error rate"
    BRIER = "Brier score"
    RMSE = "RMSE"


class Rise(NamedTuple):
    value: float
    standard_error: float


@dataclass(frozen=True)
class Permutation:
    rows: int
    repeats: int
    out_of_bag: bool
    # With nothing shuffled.
    baseline: dict[Loss, float]
    # By loss, then by column position. Columns past the limit are absent.
    rises: dict[Loss, dict[int, Rise]]

    def ranked(self) -> list[int]:
        """The columns, first the one whose loss most changes the probabilities or numbers."""
        rises = self.rises.get(Loss.BRIER) or self.rises.get(Loss.RMSE, {})
        return sorted(rises, key=lambda column: -rises[column].value)


def _losses(probe: Probe, scores: Floats) -> dict[Loss, Floats]:
    """For each entry. RMSE has the squared errors."""
    if not probe.forest.schema.classes:
        return {Loss.RMSE: (scores[:, 0] - probe.actual) ** 2}
    truth = probe.actual[:, None] == np.arange(scores.shape[1])
    # With two classes the Brier score is that of one of them.
    brier = ((scores - truth) ** 2).sum(axis=1) / (2 if scores.shape[1] == 2 else 1)
    wrong = probe.forest.decision.classes(scores) != probe.actual
    return {Loss.ERROR: wrong.astype(np.float64), Loss.BRIER: brier}


def _rise(probe: Probe, loss: Loss, before: Floats, after: Floats) -> Rise:
    by_row = (after - before).reshape(probe.repeats, -1).mean(axis=0)
    shares = probe.weights[: len(by_row)] / probe.weights[: len(by_row)].sum()
    value = float(shares @ by_row)
    error = float(np.linalg.norm(shares * (by_row - value)))
    if loss is not Loss.RMSE:
        return Rise(value, error)
    # The two roots differ by the rise in their squares over their sum.
    both = math.sqrt(probe.mean(before)) + math.sqrt(probe.mean(after)) or 1.0
    return Rise(value / both, error / both)


def permutation_importance(
    forest: Forest, problem: Problem, partition: Partition, progress: Progress
) -> Permutation:
    """Of the columns with the most impurity importance. One that no tree uses scores 0."""
    columns = list(forest.importance())[:MOST_COLUMNS]
    affordable = _EFFORT // (len(forest.members) * max(len(columns), 1))
    size = min(max(affordable, _FEWEST_ENTRIES), _MOST_ENTRIES)
    probe = Probe(forest, problem, partition, size, progress)
    before = _losses(probe, probe.scores((), progress))

    def measure(at: int) -> dict[Loss, Rise]:
        progress.report(at / len(columns))
        after = _losses(probe, probe.scores((columns[at],), progress))
        return {loss: _rise(probe, loss, before[loss], after[loss]) for loss in before}

    found = dict(zip(columns, parallel_map(measure, range(len(columns))), strict=True))
    unused = {at: Rise(0.0, 0.0) for at in problem.inputs if at not in forest.importance()}
    return Permutation(
        len(probe.rows),
        probe.repeats,
        probe.out_of_bag,
        {loss: probe.mean(before[loss]) ** (0.5 if loss is Loss.RMSE else 1) for loss in before},
        {loss: {at: each[loss] for at, each in found.items()} | unused for loss in before},
    )
