"""Dealing rows into folds, as the problem's `Dealing` says."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, Mask
from engine.data.core.cases import MOST_DEALT_SINGLY, dealt_cases
from engine.data.core.dealing import renumbered
from engine.data.core.problem import Problem

# The fold of the earliest rows, which every fold learns from and none tests.
NEVER_TESTED = -1
_NEVER_TESTED_SHARE = 1 / 3
_FEWEST_MOMENTS = 3
_GROUPS_PLACED_SINGLY = 2000


class Subset(NamedTuple):
    """Some rows. In a table of counts, the problem says how many of their cases."""

    problem: Problem
    rows: Ints


@dataclass(frozen=True, eq=False)
class Deal:
    """The fold of each of some rows."""

    numbers: Ints
    count: int
    # The folds follow each other in time, and each learns only from earlier rows.
    forward: bool = False

    def tested(self, fold: int) -> Mask:
        mask: Mask = self.numbers == fold
        return mask

    def learned_from(self, fold: int) -> Mask:
        mask: Mask = self.numbers < fold if self.forward else self.numbers != fold
        return mask

    def split(self, problem: Problem, rows: Ints, fold: int) -> tuple[Subset, Subset]:
        """What a fold learns from, and what it tests, of the rows that were dealt."""
        learned_from, tested = self.learned_from(fold), self.tested(fold)
        return Subset(problem, rows.compress(learned_from)), Subset(problem, rows.compress(tested))


@dataclass(frozen=True, eq=False)
class CaseDeal:
    """The folds of the cases in a table of counts, where one row may be in every fold."""

    # For each fold: the table rows that it tests, and how many cases of each.
    held: tuple[tuple[Ints, Ints], ...]
    forward = False

    @property
    def count(self) -> int:
        return len(self.held)

    def split(self, problem: Problem, rows: Ints, fold: int) -> tuple[Subset, Subset]:
        assert problem.counts is not None
        tested, cases = self.held[fold]
        counts = np.zeros(len(problem.counts), np.int64)
        counts[tested] = cases
        others = problem.counts - counts
        return (
            Subset(problem.with_counts(others), rows[others[rows] > 0]),
            Subset(problem.with_counts(counts), tested),
        )


def deal(
    problem: Problem, rows: Ints, folds: int, seed: int, stratified: bool = True
) -> Deal | CaseDeal:
    """Into `folds` folds, or fewer if there are fewer rows, groups or moments than that."""
    if dealt := deal_dependent(problem, rows, folds, seed, stratified):
        return dealt
    folds = min(folds, problem.cases(rows))
    if problem.counts is not None:
        return _by_case(problem, rows, folds, seed, stratified)
    return Deal(_at_random(problem, rows, folds, seed, stratified), folds)


def deal_dependent(
    problem: Problem, rows: Ints, folds: int, seed: int, stratified: bool = True
) -> Deal | None:
    """Folds that keep groups together or follow time. None where the rows are independent."""
    groups = groups_among(problem, rows)
    if groups is not None:
        return by_group(problem, rows, groups, folds, seed, stratified)
    return None if problem.times is None else _by_time(problem.times[rows], folds)


def _at_random(problem: Problem, rows: Ints, folds: int, seed: int, stratified: bool) -> Ints:
    if not stratified:
        return np.random.default_rng(seed).permutation(len(rows)) % folds
    numbers = np.empty(len(rows), np.int32)
    numbers[shuffled_by_class(problem, rows, seed)] = np.arange(len(rows), dtype=np.int32) % folds
    return numbers


def strata_of(problem: Problem, rows: Ints) -> list[Ints]:
    """The rows of each class that occurs, or all of them for a numeric target."""
    if not problem.has_classes:
        return [rows]
    labels = problem.target.values[rows]
    ordered = rows[np.argsort(labels, kind="stable")]
    return [each for each in np.split(ordered, np.bincount(labels).cumsum()) if len(each)]


def _by_case(problem: Problem, rows: Ints, folds: int, seed: int, stratified: bool) -> CaseDeal:
    """Each fold gets as many cases of each class as it would get rows of the expanded table."""
    if problem.cases(rows) <= MOST_DEALT_SINGLY:
        cases = np.sort(np.repeat(rows, problem.counts_of(rows)))
        numbers = _at_random(problem, cases, folds, seed, stratified)
        by_fold = (np.unique(cases[numbers == fold], return_counts=True) for fold in range(folds))
        return CaseDeal(tuple(by_fold))
    random, done = np.random.default_rng(seed), 0
    found: list[list[Ints]] = [[] for _ in range(folds)]
    for members in strata_of(problem, rows) if stratified else [rows]:
        each, extra = divmod(problem.cases(members), folds)
        sizes = each + ((np.arange(folds) - done) % folds < extra)
        done += extra
        for fold, cases in enumerate(dealt_cases(problem.counts_of(members), sizes, random)):
            found[fold].append(np.array([members[cases > 0], cases[cases > 0]]))
    pairs = (np.hstack(each) for each in found)
    ordered = (each[:, np.argsort(each[0])] for each in pairs)
    return CaseDeal(tuple((tested.astype(np.int32), cases) for tested, cases in ordered))


def groups_among(problem: Problem, rows: Ints) -> Ints | None:
    """Each row's group, numbered from 0. None without groups, or with all rows in one."""
    if problem.groups is None or not len(rows):
        return None
    groups = renumbered(problem.groups[rows])
    return groups if groups.max() else None


def blocks_among(problem: Problem, rows: Ints, stretches: int) -> Ints | None:
    """The rows that depend on each other, numbered from 0: groups, or stretches of time."""
    groups = groups_among(problem, rows)
    if groups is not None or problem.times is None:
        return groups
    times = problem.times[rows]
    edges = np.sort(times)[np.arange(1, stretches) * len(rows) // stretches] if len(rows) else times
    blocks = renumbered(np.searchsorted(edges, times, "right"))
    return blocks if blocks.max(initial=0) + 1 >= _FEWEST_MOMENTS else None


def block_draws(blocks: Ints, random: np.random.Generator) -> Ints:
    """How often a bootstrap sample of whole blocks draws each row."""
    count = int(blocks.max()) + 1
    draws: Ints = np.bincount(random.integers(count, size=count), minlength=count)[blocks]
    return draws


def shuffled_by_class(problem: Problem, rows: Ints, seed: int) -> Ints:
    """Positions in `rows`, class after class, in random order within each class."""
    order = np.random.default_rng(seed).permutation(len(rows))
    if not problem.has_classes:
        return order
    labels = problem.target.values[rows].astype(np.int16)
    return order[np.argsort(labels[order], kind="stable")]


def by_group(
    problem: Problem, rows: Ints, groups: Ints, folds: int, seed: int, stratified: bool
) -> Deal:
    """Large groups go first, each to the fold that has least of its classes."""
    by_class = stratified and problem.has_classes
    labels = problem.target.values[rows] if by_class else np.zeros(len(rows), np.int32)
    sizes, class_sizes = np.bincount(groups), np.bincount(labels)
    count = min(folds, len(sizes))
    jitter = np.random.default_rng(seed).uniform(0.5, 1.5, len(sizes))
    order = np.argsort(-sizes * jitter)
    large, small = np.split(order, [max(_GROUPS_PLACED_SINGLY, count)])
    place = np.argsort(order)[groups]
    among_large = place < len(large)
    shares = np.zeros((len(large), len(class_sizes)))
    np.add.at(shares, (place[among_large], labels[among_large]), 1)
    # The last column evens out the sizes, and leaves no fold empty.
    shares = np.c_[shares / np.maximum(class_sizes, 1), sizes[large] / len(groups)]
    loads, numbers = np.zeros((count, shares.shape[1])), np.empty(len(sizes), np.int32)
    for group, own in zip(large, shares, strict=True):
        numbers[group] = fold = np.argmin(loads @ own)
        loads[fold] += own
    some_label = np.empty(len(sizes), np.int32)
    some_label[groups] = labels
    numbers[small[np.argsort(some_label[small], kind="stable")]] = np.arange(len(small)) % count
    return Deal(numbers[groups], count)


def _by_time(times: Floats, folds: int) -> Deal | None:
    """The later rows in stretches of like size. Rows of one moment are never parted."""
    ordered = np.sort(times)
    starts = np.flatnonzero(ordered[1:] > ordered[:-1]) + 1
    if len(starts) + 1 < _FEWEST_MOMENTS:
        return None
    wanted = np.linspace(_NEVER_TESTED_SHARE, 1, min(folds, len(times)), endpoint=False)
    nearest = np.interp(wanted * len(times), starts, np.arange(len(starts))).round().astype(int)
    edges = ordered[starts[np.unique(nearest)]]
    numbers = np.searchsorted(edges, times, "right").astype(np.int32) + NEVER_TESTED
    return Deal(numbers, len(edges), forward=True)
