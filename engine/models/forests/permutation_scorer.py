"""Asking a forest about rows that it has not learned from, with some columns shuffled."""

from collections.abc import Collection

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.cases import sampled_rows
from engine.data.core.partition import Partition
from engine.data.core.problem import Problem
from engine.data.core.table import Column, Table
from engine.errors import UserError
from engine.models.forests.fitting import bootstrap, is_out_of_bag
from engine.models.forests.forest import Forest
from engine.progress import Progress
from engine.threads import parallel_map

_MOST_REPEATS, _ALL = 10, slice(None)


class PermutationScorer:
    """Scores held-out rows or, if there are none, each training row by its out-of-bag trees.

    It has at most `size` entries: a sample of many rows, or few rows several times over.
    """

    def __init__(
        self, forest: Forest, problem: Problem, partition: Partition, size: int, progress: Progress
    ) -> None:
        self.forest, self.out_of_bag = forest, not len(partition.test)
        part = partition.training if self.out_of_bag else partition.test
        rows = sampled_rows(part, problem.counts, size)
        unseen = np.ones((len(forest.members), len(rows)), np.bool_)

        def find_unseen(index: int) -> None:
            progress.check()
            draws = bootstrap(forest.recipe.seed, index, partition.training, problem)
            unseen[index] = is_out_of_bag(forest.recipe.seed, index, draws, rows, problem)

        if self.out_of_bag:
            parallel_map(find_unseen, range(len(forest.members)))
        judged = unseen.any(axis=0)
        self.rows: Ints = rows[judged]
        if len(self.rows) < 2:
            raise UserError("Too few rows are held out or out of bag to shuffle a column.")
        self.repeats = min(size // len(self.rows), _MOST_REPEATS)
        self._unseen = np.tile(unseen[:, judged], self.repeats)
        entries = np.tile(self.rows, self.repeats)
        self._columns = [Column(each.spec, each.values[entries]) for each in problem.table.columns]
        self.actual = problem.target.values[entries]
        self.weights = problem.case_weights_of(entries)

    def scores(self, shuffled: Collection[int], progress: Progress, trees: slice = _ALL) -> Floats:
        """These trees' answer for each entry, or NaN if all of them drew its row.

        A column is always shuffled in the same way.
        """
        columns = list(self._columns)
        for position in shuffled:
            random = np.random.default_rng([self.forest.recipe.seed, position, 2])
            values = random.permuted(columns[position].values.reshape(self.repeats, -1), axis=1)
            columns[position] = Column(columns[position].spec, values.ravel())
        table = Table(tuple(columns))
        sums = np.zeros((len(self.actual), len(self.forest.schema.classes) or 1))
        for member, unseen in zip(self.forest.members[trees], self._unseen[trees], strict=True):
            progress.check()
            entries = np.flatnonzero(unseen).astype(np.int32)
            sums[entries if self.out_of_bag else _ALL] += member.vote(table, entries)
        voters = self._unseen[trees].sum(axis=0)
        means: Floats = sums / np.where(voters, voters, np.nan)[:, None]
        return means

    def mean(self, values: Floats) -> float:
        """Of the entries that have a value; 0 if none has."""
        known = ~np.isnan(values)
        return float(np.average(values[known], weights=self.weights[known])) if known.any() else 0.0
