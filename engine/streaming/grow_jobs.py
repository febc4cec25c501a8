"""What one pass makes of coded rows. The same jobs run on this machine and under Spark."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.core.folding import Deal
from engine.data.core.table import Column, ColumnSpec
from engine.streaming.grow_coding import Block, Codebook, CodedTree
from engine.threads import parallel_map
from engine.trees.core.tally import tally_groups
from engine.trees.kernels.count_tables import add_to_table

# Enough for the threads to share, and for a column's table to stay in the cache for a while.
_VALUES_AT_ONCE = 8_000_000


class Job(Protocol):
    """It can be pickled, and its results for two sets of blocks can be merged."""

    def run(self, blocks: Iterable[Block]) -> list[Array]: ...

    def merge(self, first: list[Array], second: list[Array]) -> list[Array]: ...


def added(first: list[Array], second: list[Array]) -> list[Array]:
    return [one + other for one, other in zip(first, second, strict=True)]


def _grouped(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    group, size = [], 0
    for block in blocks:
        group.append(block)
        size += len(block.target) * (len(block.codes) + 16)
        if size >= _VALUES_AT_ONCE:
            yield group
            group, size = [], 0
    yield group


class FoldRows(NamedTuple):
    """The rows that a fold learns from, or those that it tests."""

    number: int
    forward: bool
    tested: bool = False

    def rows(self, block: Block) -> Ints:
        dealt = Deal(block.folds, 0, self.forward)
        return np.flatnonzero((dealt.tested if self.tested else dealt.learned_from)(self.number))


class Routed(NamedTuple):
    """Some rows of a block. The other arrays go with `rows`, and are None where all would be 1."""

    block: Block
    rows: Ints
    slots: Ints
    target: Array
    weights: Floats | None
    counts: Ints | None


@dataclass(frozen=True, eq=False)
class _Routing:
    """A job on the rows that reach some leaves."""

    codebook: Codebook
    coded: CodedTree
    # By node: the leaf's place in the result, or -1 to leave its rows out.
    slots: Ints
    fold: FoldRows | None
    target: ColumnSpec
    # By class, what multiplies a row's weight. Empty for nothing.
    class_weights: Floats

    def routed(self, blocks: Iterable[Block]) -> Iterator[Routed]:
        for group in _grouped(blocks):
            yield from parallel_map(self._route, group)

    def _route(self, block: Block) -> Routed:
        rows = np.arange(len(block.target)) if self.fold is None else self.fold.rows(block)
        slots = self.slots.take(self.codebook.reached(self.coded, block, rows))
        if slots.min(initial=0) < 0:
            wanted = np.flatnonzero(slots >= 0)
            rows, slots = rows.take(wanted), slots.take(wanted)
        target = block.target.take(rows)
        target = target.astype(np.int32) if self.target.levels else target
        weights = block.weights.take(rows) if len(block.weights) else None
        if len(self.class_weights):
            weights = self.class_weights.take(target) * (1.0 if weights is None else weights)
        counts = block.counts.take(rows) if len(block.counts) else None
        return Routed(block, rows.astype(np.int32), slots, target, weights, counts)

    def merge(self, first: list[Array], second: list[Array]) -> list[Array]:
        return added(first, second)


@dataclass(frozen=True, eq=False)
class Tallies(_Routing):
    """By slot: a Tally's counts and totals, and the third and fourth powers of a tested number.

    Last comes the sum of the squares of the cases' weights.
    """

    centre: float | None

    def run(self, blocks: Iterable[Block]) -> list[Array]:
        size, classes = len(self.slots), len(self.target.levels)
        counts, totals = np.zeros((size, classes or 1), np.int64), np.zeros((size, classes or 3))
        powers, squares = np.zeros((size, 2)), np.zeros(1)
        for _, _, slots, target, weights, cases in self.routed(blocks):
            column, rows = Column(self.target, target), np.arange(len(slots), dtype=np.int32)
            tally = tally_groups(slots, size, column, rows, weights, self.centre, cases)
            counts += tally.counts
            totals += tally.totals
            if self.fold is None or not self.fold.tested:
                continue
            weights = np.ones(len(slots)) if weights is None else weights
            squares += (weights**2 / (1 if cases is None else cases)).sum()
            for at, power in enumerate((3, 4) if self.centre is not None else ()):
                powers[:, at] += np.bincount(slots, weights * (target - self.centre) ** power, size)
        return [counts, totals, powers, squares]


@dataclass(frozen=True, eq=False)
class CountTables(_Routing):
    """Each input's count table, as kernels/count_tables.py has it, and the sums of squares."""

    parts: int
    # By slot: a number's mean. Amounts are taken about it, which keeps them precise.
    means: Floats

    def run(self, blocks: Iterable[Block]) -> list[Array]:
        size, cell = len(self.means), (len(self.target.levels) or 1, self.parts)
        tables = [np.zeros((size, len(tops) + 1, *cell)) for tops in self.codebook.tops]
        squares = np.zeros(size)

        def add(group: list[tuple[Routed, Ints, Floats, Floats]], index: int) -> None:
            for routed, labels, parts, _ in group:
                codes = self.codebook.codes(routed.block, index)
                add_to_table(codes, routed.rows, routed.slots, labels, parts, tables[index])

        for each in _grouped(blocks):
            group = parallel_map(self._summands, each)
            squares += sum(own for *_, own in group)
            # Threads share out the columns, so that there is one copy of the tables.
            parallel_map(partial(add, group), range(len(tables)))
        return [*tables, squares]

    def _summands(self, block: Block) -> tuple[Routed, Ints, Floats, Floats]:
        """The rows, with their classes, what they add to their cells, and the sums of squares."""
        routed, size = self._route(block), len(self.means)
        parts = np.empty((len(routed.rows), self.parts))
        parts[:, int(not self.target.levels)] = 1.0 if routed.counts is None else routed.counts
        if routed.weights is not None:
            parts[:, -1] = routed.weights
        if self.target.levels:
            return routed, routed.target, parts, np.zeros(size)
        offsets = routed.target - self.means.take(routed.slots)
        parts[:, 0] = offsets * parts[:, -1]
        squares = np.bincount(routed.slots, offsets * parts[:, 0], size).astype(np.float64)
        return routed, np.zeros_like(routed.slots), parts, squares


@dataclass(frozen=True, eq=False)
class Gathered(_Routing):
    """The rows themselves: each input's codes, then their slots, targets, weights and counts."""

    def run(self, blocks: Iterable[Block]) -> list[Array]:
        inputs, found = range(len(self.codebook.inputs)), []
        for block, rows, *by_row in self.routed(blocks):
            codes = [self.codebook.codes(block, index).take(rows) for index in inputs]
            found.append([*codes, *(np.empty(0) if each is None else each for each in by_row)])
        return [np.concatenate(each) for each in zip(*found, strict=True)]

    def merge(self, first: list[Array], second: list[Array]) -> list[Array]:
        return [np.concatenate(x) for x in zip(*filter(None, (first, second)), strict=True)]
