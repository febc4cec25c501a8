"""The validation fold of each training row of a sampled table's source."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.core.folding import NEVER_TESTED, deal_dependent
from engine.data.core.problem import Problem
from engine.streaming.holdout import HoldoutRule
from engine.streaming.passes import DealtBatch


@dataclass(frozen=True, eq=False)
class FoldRule:
    """The sample's times and groups are dealt as in memory, and anything else by its draw."""

    count: int
    # If the folds follow each other in time, when each starts.
    starts: Floats | None = None
    # If groups stay together: the draws of those in the sample, ascending, and their folds.
    groups: tuple[Floats, Ints] | None = None

    @staticmethod
    def of(problem: Problem, rows: Ints, count: int, seed: int, rule: HoldoutRule) -> FoldRule:
        """From the sample's training rows."""
        if not count or not (dealt := deal_dependent(problem, rows, count, seed)):
            return FoldRule(count)
        if dealt.forward and (times := problem.times) is not None:
            starts = [times[rows[dealt.tested(fold)]].min() for fold in range(dealt.count)]
            return FoldRule(dealt.count, np.array(starts))
        # By their draws alone, a few large groups would leave some folds empty.
        draws, first = np.unique(rule.fold_draws(problem, 0, None, True)[rows], return_index=True)
        return FoldRule(dealt.count, groups=(draws, dealt.numbers[first]))

    @property
    def forward(self) -> bool:
        return self.starts is not None

    def folds(self, batch: DealtBatch, rows: Ints) -> Array:
        """Empty if there are no folds."""
        if not self.count:
            return np.empty(0, np.int8)
        if self.starts is not None and (times := batch.problem.times) is not None:
            return np.searchsorted(self.starts, times[rows], "right").astype(np.int8) + NEVER_TESTED
        draws = batch.fold_draws(self.groups is not None).take(rows)
        folds = (draws * self.count).astype(np.int8)
        if self.groups is not None:
            known, given = self.groups
            places = np.searchsorted(known, draws).clip(max=len(known) - 1)
            folds = np.where(known[places] == draws, given[places], folds).astype(np.int8)
        return folds
