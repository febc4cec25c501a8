"""The part of each row of a sampled table's source, the same in every pass, thread and task.

A row of the sample has the part that the project gave it, and the other rows of its group or time
follow it. So nothing that was learned from the sample is tested on it. Any other row is dealt by a
hash of its number or its group, which needs no knowledge of the rest.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.core.dealing import mixed, value_hashes
from engine.data.core.kept_parts import dealt_parts
from engine.data.core.partition import Part, Partition, PartitionSettings
from engine.data.core.problem import Problem

_GOLDEN_RATIO = 0x9E3779B97F4A7C15
# From this expected number of cases, a binomial draw is taken as normal.
_NEARLY_NORMAL = 50


@dataclass(frozen=True, eq=False)
class HoldoutRule:
    settings: PartitionSettings
    held_share: float
    sealed_share: float
    # In the order of the source: the sample's rows, their parts and any `Partition.dealt`.
    sample_rows: Ints
    sample_parts: Array
    sample_cases: Ints | None
    # The keys of the sample's groups, ascending, and their parts.
    groups: Array
    group_parts: Array
    # The earliest times that are held out or sealed, and sealed.
    held_from: float
    sealed_from: float

    @staticmethod
    def of(problem: Problem, partition: Partition, sample_rows: Ints) -> HoldoutRule:
        """From the sample's problem and partition. `sample_rows` is ascending."""
        problem, partition = problem.own, partition.own
        settings, parts = partition.settings, dealt_parts(partition)
        rows = np.flatnonzero(parts <= Part.SEALED)
        held = settings.holdout_for(problem.cases(np.flatnonzero(problem.usable)))
        sealed = settings.sealed
        if (marked := problem.dealing.marked(problem.table)) is not None:
            sealed = float(np.mean(parts[rows[marked[rows]]] == Part.SEALED)) if sealed else 0.0
        groups, first = np.empty(0, np.uint64), rows[:0]
        if (keys := _group_keys(problem, sample_rows.astype(np.uint64))) is not None:
            groups, first = np.unique(keys[rows], return_index=True)
        times = np.full(len(rows), np.inf) if problem.times is None else problem.times[rows]
        held_from, sealed_from = (
            float(times[parts[rows] >= part].min(initial=np.inf))
            for part in (Part.TEST, Part.SEALED)
        )
        sample = sample_rows, partition.parts, partition.dealt
        return HoldoutRule(
            settings, held, sealed, *sample, groups, parts[rows[first]], held_from, sealed_from
        )

    def partition(self, problem: Problem, first_row: int, texts: Array | None = None) -> Partition:
        """Of a run of the source's rows. A table of counts must then go through `in_pieces`.

        `texts` tells apart the groups that have no level: a hash for each row, or 0 if missing.
        """
        end = first_row + problem.table.row_count
        numbers, dealt = np.arange(first_row, end, dtype=np.uint64), None
        if self.sample_cases is not None and (counts := problem.counts) is not None:
            sealed = _binomial(counts, self.sealed_share, self._uniform(numbers, 1))
            share = self.held_share / (1 - self.sealed_share)
            held = _binomial(counts - sealed, share, self._uniform(numbers))
            dealt = np.array([held, sealed])
            parts = (held + sealed == counts) * np.where(held > 0, np.int8(1), np.int8(2))
        else:
            parts = self._parts(
                problem, numbers if texts is None else np.where(texts, texts, numbers)
            )
        parts[~problem.usable] = Part.UNUSABLE
        within = slice(*np.searchsorted(self.sample_rows, [first_row, end]))
        sampled = self.sample_rows[within] - first_row
        parts[sampled] = self.sample_parts[within]
        if dealt is not None and self.sample_cases is not None:
            dealt[:, sampled] = self.sample_cases[:, within]
        return Partition(self.settings, parts, dealt=dealt)

    def fold_draws(
        self, problem: Problem, first_row: int, texts: Array | None, by_group: bool
    ) -> Floats:
        """For dealing the same rows into folds: a number from 0 to 1 for each, or for its group."""
        numbers = np.arange(first_row, first_row + problem.table.row_count, dtype=np.uint64)
        own = numbers if texts is None else np.where(texts, texts, numbers)
        keys = _group_keys(problem, own) if by_group else None
        return self._uniform(numbers if keys is None else keys, 2)

    def _parts(self, problem: Problem, numbers: Array) -> Array:
        if (times := problem.times) is not None:
            parts = np.add(times >= self.held_from, times >= self.sealed_from, dtype=np.int8)
        elif self.held_share or self.sealed_share:
            keys = _group_keys(problem, numbers)
            draws = self._uniform(numbers if keys is None else keys)
            apart = draws < self.sealed_share + self.held_share
            parts = np.add(apart, draws < self.sealed_share, dtype=np.int8)
            if keys is not None and len(self.groups):
                # Keys in order are found several times sooner.
                order, places = np.argsort(keys), np.empty(len(keys), np.intp)
                places[order] = np.searchsorted(self.groups[:-1], keys[order])
                parts = np.where(self.groups[places] == keys, self.group_parts[places], parts)
        else:
            parts = np.zeros(len(numbers), np.int8)
        marked = problem.dealing.marked(problem.table)
        return parts if marked is None else marked * np.maximum(parts, np.int8(Part.TEST))

    def _uniform(self, keys: Array, stream: int = 0) -> Floats:
        """A number between 0 and 1 for each key, by SplitMix64."""
        start = mixed(np.array([2 * self.settings.seed + stream + 1], np.uint64))
        bits = keys * np.uint64(_GOLDEN_RATIO)
        bits += start
        bits = mixed(bits) >> np.uint64(12)
        return np.asarray((bits.view(np.int64) + 0.5) * 2.0**-52)


def _group_keys(problem: Problem, numbers: Array) -> Array | None:
    """Equal for rows that stay together. A row without a group has its entry in `numbers`."""
    table, dealing = problem.table, problem.dealing
    if dealing.group is not None:
        return np.where(table[dealing.group].missing(), numbers, value_hashes(table, dealing.group))
    if not dealing.copies:
        return None
    keys = np.zeros(table.row_count, np.uint64)
    for name in dealing.copies:
        keys += value_hashes(table, name)
    return keys


def _binomial(counts: Ints, share: float, draws: Floats) -> Ints:
    """How many of each row's cases are taken: the binomial quantile at each uniform draw."""
    if share > 0.5:
        return counts - _binomial(counts, 1 - share, draws)
    taken, is_large = np.zeros(len(counts), np.int64), counts * share >= _NEARLY_NORMAL
    if is_large.any():
        from scipy.special import ndtri

        mean = counts[is_large] * share
        normal = mean + ndtri(draws[is_large]) * np.sqrt(mean * (1 - share))
        taken[is_large] = np.rint(normal).clip(0, counts[is_large])
    rows = np.flatnonzero(~is_large)
    left, mass = draws[rows], (1 - share) ** counts[rows].astype(np.float64)
    while (more := (left > mass) & (mass > 0) & (taken[rows] < counts[rows])).any():
        rows, left, mass = rows[more], (left - mass)[more], mass[more]
        mass *= (counts[rows] - taken[rows]) / (taken[rows] + 1) * share / (1 - share)
        taken[rows] += 1
    return taken
