"""Growing a forest's trees side by side, and watching its out-of-bag error."""

import math
import threading
from dataclasses import replace

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.data.core.cases import resampled_cases, sampled_rows
from engine.data.core.folding import block_draws, groups_among
from engine.data.core.problem import Problem
from engine.data.core.table import Column, Kind
from engine.errors import UserError
from engine.models.forests.forest import Forest, Member
from engine.models.forests.settings import ForestSettings
from engine.progress import Progress
from engine.settings import rows_meant
from engine.threads import parallel_map
from engine.trees.core.routing import as_indices
from engine.trees.core.settings import Prune, TreeSettings
from engine.trees.growing.builder import NO_LIMIT
from engine.trees.growing.encoding import Coded, binned, coarsened
from engine.trees.growing.grower import root_level
from engine.trees.growing.subtrees import grow_whole
from engine.trees.growing.workspace import GrowthInputs, Randomness, Workspace
from engine.trees.kernels.members import count_draws
from engine.trees.kernels.precompile import wait_for_kernels
from engine.trees.kernels.thresholds import cut_between

BINS, _BINNED_ROWS = 255, 50_000
# On more rows than this, trees take turns at every fourth edge: each tree is quicker, and
# together they still have all the edges.
_MANY_ROWS, _TURNS = 20_000, 4
# Out-of-bag error is measured on at most this many training rows.
WATCHED_ROWS = 20_000
# Stable: these many more trees changed under this share of the predictions.
_STABLE_TREES, _STABLE_CHANGE = 20, 0.01


def member_settings(settings: ForestSettings, problem: Problem, row_count: int) -> TreeSettings:
    plain = TreeSettings(
        prune=Prune.NONE,
        min_leaf=rows_meant(settings.min_leaf or (1 if problem.has_classes else 3), row_count),
        # In a large table, splitting the last few rows takes long and adds nothing.
        min_split=2 if settings.min_leaf else int(np.clip(row_count**0.5 / 36, 2, 20)),
        max_depth=settings.max_depth,
    )
    return plain.suited_to(problem)


def bootstrap(seed: int, member: int, rows: Ints, problem: Problem) -> Ints:
    """How often a member draws each table row, or any of its cases. Groups are drawn whole."""
    random = np.random.default_rng([seed, member])
    draws: Ints = np.zeros(problem.table.row_count, np.int32)
    if (groups := groups_among(problem, rows)) is not None:
        draws = draws if problem.counts is None else np.zeros_like(problem.counts)
        draws[rows] = block_draws(groups, random) * problem.counts_of(rows)
    elif problem.counts is None:
        picks = random.integers(len(rows), size=len(rows), dtype=np.int32)
        count_draws(picks, as_indices(rows, len(draws)), np.zeros(len(rows), np.int32), draws)
    else:
        draws = np.zeros_like(problem.counts)
        draws[rows] = resampled_cases(problem.counts[rows], random)
    return draws


def is_out_of_bag(seed: int, member: int, draws: Ints, rows: Ints, problem: Problem) -> Mask:
    """Whether a member's `draws` missed each of `rows`, or one case of each."""
    if problem.counts is None or problem.groups is not None:
        return np.asarray(draws[rows] == 0)
    missed = (1 - 1 / problem.counts[rows]) ** draws[rows]
    return np.asarray(np.random.default_rng([seed, member, 3]).random(len(rows)) < missed)


def _binned(column: Column, sample: Ints) -> Coded:
    """A column binned at the training rows' quantiles, or at their values if there are few."""
    values = np.sort(column.values[sample])
    values = values[~np.isnan(values)]
    above = np.flatnonzero(values[1:] > values[:-1]) + 1
    if len(above) >= BINS:
        wanted = np.searchsorted(above, np.arange(1, BINS) * len(values) // BINS)
        above = above[np.unique(np.minimum(wanted, len(above) - 1))]
    is_date = column.kind is Kind.DATE
    return binned(
        column, np.array([cut_between(*values[at - 1 : at + 1], is_date) for at in above])
    )


def _grow_member(
    growth: GrowthInputs, settings: ForestSettings, index: int, draws: Ints, progress: Progress
) -> Member:
    problem, columns = growth.problem, len(growth.inputs)
    tries = max(math.isqrt(columns), 1)
    seed = int(np.random.default_rng([settings.seed, index, 1]).integers(1 << 62))
    randomness = Randomness(seed, tries, settings.extra, draws)
    if problem.counts is not None:
        # The sample is itself a table of counts.
        drawn = problem.with_counts(draws)
        growth = replace(growth, problem=drawn, weights=drawn.weights)
        randomness = replace(randomness, draws=None)
    space = Workspace(growth, np.flatnonzero(draws > 0), progress, randomness=randomness)
    depth = NO_LIMIT if settings.max_depth is None else min(settings.max_depth, NO_LIMIT)
    root = root_level(space)
    structure, totals = grow_whole(space, root.open_nodes, depth)
    if not problem.has_classes:
        means = totals[:, 1:2] / totals[:, :1] + space.centre
        return Member(structure, means, totals[:, 0].astype(np.float32))
    weights = totals @ np.ones(totals.shape[1])
    shares = totals / weights[:, None]
    return Member(structure, shares.astype(np.float32), weights.astype(np.float32))


class _OutOfBag:
    """The running out-of-bag error. Trees are added in order, so threads change nothing."""

    def __init__(self, problem: Problem, rows: Ints, stop_when_stable: bool) -> None:
        self.rows = sampled_rows(rows, problem.counts, WATCHED_ROWS)
        self.members: list[Member] = []
        self.errors: list[float] = []
        self.stable = False
        self._stops, self._classes = stop_when_stable, len(problem.classes)
        # Trees that left a row out have learned from later rows, which no forecast can.
        self._fair = problem.times is None or problem.groups is not None
        self._actual = problem.target.values[self.rows]
        self._weights = problem.case_weights_of(self.rows)
        self._sums = np.zeros((len(self.rows), self._classes or 1))
        self._voters = np.zeros(len(self.rows))
        self._predicted, self._earlier = np.zeros((2, len(self.rows)))
        self._waiting: dict[int, tuple[Member, Ints, Array]] = {}
        self._lock = threading.Lock()

    def add(self, index: int, member: Member, unseen: Ints, votes: Array) -> None:
        with self._lock:
            self._waiting[index] = (member, unseen, votes)
            while len(self.members) in self._waiting and not self.stable:
                self._count(*self._waiting.pop(len(self.members)))

    def _count(self, member: Member, unseen: Ints, votes: Array) -> None:
        self.members.append(member)
        sums = self._sums[unseen] = self._sums.take(unseen, axis=0) + votes
        self._voters[unseen] += 1
        mean = sums.argmax(axis=1) if self._classes else sums[:, 0] / self._voters[unseen]
        self._predicted[unseen] = mean
        self.errors.append(self._distance(self._actual) if self._fair else math.nan)
        if self._stops and len(self.members) % _STABLE_TREES == 0:
            scale = 1.0 if self._classes else 3 * float(self._actual.std())
            changed = self._distance(self._earlier)
            self.stable = len(self.members) > _STABLE_TREES and changed < _STABLE_CHANGE * scale
            self._earlier = self._predicted.copy()

    def _distance(self, other: Floats) -> float:
        weights = self._weights * (self._voters > 0)
        if not weights.any():
            return math.nan
        if self._classes:
            return float(np.average(self._predicted != other, weights=weights))
        return math.sqrt(np.average((self._predicted - other) ** 2, weights=weights))


def fit_forest(
    settings: ForestSettings, problem: Problem, rows: Ints, progress: Progress
) -> Forest:
    """Grow a forest. Meanwhile `progress.partial` holds the out-of-bag errors so far."""
    if not problem.inputs:
        raise UserError("A forest needs at least one input column.")
    wait_for_kernels(progress)
    table = problem.table
    numeric = [at for at in problem.inputs if not table.columns[at].kind.has_levels]

    cases, sample = problem.cases(rows), sampled_rows(rows, problem.counts, _BINNED_ROWS)
    turns = _TURNS if cases > _MANY_ROWS else 1

    def bin_column(at: int) -> list[Coded]:
        progress.check()
        fine = _binned(table.columns[at], sample)
        if turns == 1 or fine.levels * turns <= BINS:
            return [replace(fine, codes=fine.packed)] * turns
        return [coarsened(fine, turn, turns) for turn in range(turns)]

    bins = dict(zip(numeric, parallel_map(bin_column, numeric), strict=True))
    plain = GrowthInputs(problem, member_settings(settings, problem, cases), problem.weights)
    lessons = [
        replace(plain, bins={at: each[turn] for at, each in bins.items()}) for turn in range(turns)
    ]
    watch = _OutOfBag(problem, rows, settings.stop_when_stable)

    def add_member(index: int) -> None:
        if watch.stable:
            return
        draws = bootstrap(settings.seed, index, rows, problem)
        member = _grow_member(lessons[index % turns], settings, index, draws, progress.silent())
        unseen = np.flatnonzero(is_out_of_bag(settings.seed, index, draws, watch.rows, problem))
        watch.add(index, member, unseen, member.vote(table, watch.rows[unseen]))
        progress.partial = tuple(watch.errors)
        progress.report(len(watch.members) / settings.trees)

    parallel_map(add_member, range(settings.trees))
    return Forest(
        schema=problem.schema,
        recipe=settings,
        members=tuple(watch.members),
        out_of_bag=np.array(watch.errors),
    )
