"""Permutation importance: how much worse a forest does once a column is shuffled."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.core.partition import Partition
from engine.data.core.problem import Problem
from engine.models.forests.forest import Forest
from engine.models.forests.permutation_scorer import PermutationScorer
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
    noun: str = "row"

    def ranked(self) -> list[int]:
        """The columns, first the one whose loss most changes the probabilities or numbers."""
        rises = self.rises.get(Loss.BRIER) or self.rises.get(Loss.RMSE, {})
        return sorted(rises, key=lambda column: -rises[column].value)


def _losses(scorer: PermutationScorer, scores: Floats) -> dict[Loss, Floats]:
    """The loss of each scored row; for RMSE, its squared error."""
    if not scorer.forest.schema.has_classes:
        return {Loss.RMSE: (scores[:, 0] - scorer.actual) ** 2}
    truth = scorer.actual[:, None] == np.arange(scores.shape[1])
    # With two classes the Brier score is that of one of them.
    brier = ((scores - truth) ** 2).sum(axis=1) / (2 if scores.shape[1] == 2 else 1)
    wrong = scorer.forest.decision.classes(scores) != scorer.actual
    return {Loss.ERROR: wrong.astype(np.float64), Loss.BRIER: brier}


def _rise(scorer: PermutationScorer, loss: Loss, before: Floats, after: Floats) -> Rise:
    by_row = (after - before).reshape(scorer.repeats, -1).mean(axis=0)
    shares = scorer.weights[: len(by_row)] / scorer.weights[: len(by_row)].sum()
    value = float(shares @ by_row)
    error = float(np.linalg.norm(shares * (by_row - value)))
    if loss is not Loss.RMSE:
        return Rise(value, error)
    # The two roots differ by the rise in their squares over their sum.
    both = math.sqrt(scorer.mean(before)) + math.sqrt(scorer.mean(after)) or 1.0
    return Rise(value / both, error / both)


def permutation_importance(
    forest: Forest, problem: Problem, partition: Partition, progress: Progress
) -> Permutation:
    """Permutation importance of the columns that have the most impurity importance."""
    columns = list(forest.importance())[:MOST_COLUMNS]
    affordable = _EFFORT // (len(forest.members) * max(len(columns), 1))
    size = min(max(affordable, _FEWEST_ENTRIES), _MOST_ENTRIES)
    scorer = PermutationScorer(forest, problem, partition, size, progress)
    before = _losses(scorer, scorer.scores((), progress))

    def measure(at: int) -> dict[Loss, Rise]:
        progress.report(at / len(columns))
        after = _losses(scorer, scorer.scores((columns[at],), progress))
        return {loss: _rise(scorer, loss, before[loss], after[loss]) for loss in before}

    found = dict(zip(columns, parallel_map(measure, range(len(columns))), strict=True))
    unused = {at: Rise(0.0, 0.0) for at in problem.inputs if at not in forest.importance()}
    return Permutation(
        len(scorer.rows),
        scorer.repeats,
        scorer.out_of_bag,
        {loss: scorer.mean(before[loss]) ** (0.5 if loss is Loss.RMSE else 1) for loss in before},
        {loss: {at: each[loss] for at, each in found.items()} | unused for loss in before},
        problem.noun,
    )
