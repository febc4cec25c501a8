"""Facts about a project's classes that each take a pass over the rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.data.core.late_classes import late_class_note
from engine.data.core.partition import Partition
from engine.data.core.problem import Problem

_DOMINANT_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class ClassFacts:
    """Shared by all states of a project that have this problem and this partition."""

    problem: Problem
    partition: Partition

    @cached_property
    def rarest(self) -> int:
        """The rarest class's position, or 0 for a numeric target."""
        if not self.problem.classes:
            return 0
        rows = self.partition.unsealed
        cases = None if self.problem.counts is None else self.problem.counts[rows]
        counts = np.bincount(self.problem.target.values[rows], cases)
        # On a tie the later class wins, so that it is "yes" and 1 rather than "no" and 0.
        return int(np.flatnonzero(counts == counts[counts > 0].min())[-1])

    @cached_property
    def has_rare_outcome(self) -> bool:
        """Whether one class has so many of the training rows that accuracy says little."""
        problem, rows = self.problem, self.partition.training
        if not problem.has_classes or not len(rows):
            return False
        weights = None if problem.weights is None else problem.weights[rows]
        totals = np.bincount(problem.target.values[rows], weights)
        return bool(totals.max() >= _DOMINANT_SHARE * totals.sum())

    @cached_property
    def late_class_note(self) -> str:
        return late_class_note(self.problem, self.partition)
