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
from engine.trees.core.structure import Structure
from engine.trees.growing.encoding import Coded, binned
from engine.trees.growing.members import MemberGrower
from engine.trees.growing.stopping import NO_LIMIT
from engine.trees.growing.workspace import GrowthInputs, Randomness
from engine.trees.kernels.members import add_votes, count_draws
from engine.trees.kernels.precompile import wait_for_kernels
from engine.trees.kernels.thresholds import cut_between

BINS, _BINNED_ROWS = 255, 50_000
# Times the gain expected of a useless split. Without it, columns of many levels win by chance.
_CHANCE_CHARGE = 2.0
# Out-of-bag error is measured on at most this many training rows.
WATCHED_ROWS = 20_000
# Stable: these many more trees changed under this share of the predictions.
_STABLE_TREES, _STABLE_CHANGE = 20, 0.01


def member_settings(settings: ForestSettings, problem: Problem, row_count: int) -> TreeSettings:
    # In a large table, splitting the last few rows takes long and adds nothing.
    usual_split = np.clip(row_count**0.5 / 36, 1, 20) * (1 if problem.has_classes else 2)
    plain = TreeSettings(
        prune=Prune.NONE,
        min_leaf=rows_meant(settings.min_leaf or (1 if problem.has_classes else 3), row_count),
        min_split=2 if settings.min_leaf else max(int(usual_split), 2),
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


def _member(structure: Structure, totals: Floats, centre: float | None) -> Member:
    if centre is not None:
        means = totals[:, 1:2] / totals[:, :1] + centre
        return Member(structure, means, totals[:, 0].astype(np.float32))
    weights = np.einsum("ij->i", totals)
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
        add_votes(unseen, votes, self._sums, self._voters, self._predicted)
        self.errors.append(self._distance(self._actual) if self._fair else math.nan)
        if self._stops and len(self.members) % _STABLE_TREES == 0:
            scale = 1.0 if self._classes else 3 * float(self._actual.std())
            changed = self._distance(self._earlier)
            self.stable = len(self.members) > _STABLE_TREES and changed < _STABLE_CHANGE * scale
            self._earlier = self._predicted.copy()

    def _distance(self, other: Floats) -> float:
        weights = self._weights * (self._voters > 0)
        if not (whole := weights.sum()):
            return math.nan
        losses = self._predicted != other if self._classes else (self._predicted - other) ** 2
        mean = float((losses * weights).sum() / whole)
        return mean if self._classes else math.sqrt(mean)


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

    def bin_column(at: int) -> Coded:
        progress.check()
        fine = _binned(table.columns[at], sample)
        return replace(fine, codes=fine.packed)

    bins = dict(zip(numeric, parallel_map(bin_column, numeric), strict=True))
    # A column offers extra trees one test, however many levels it has. With more classes, a
    # grouping of levels can chase the noise in only one direction of several.
    charge = 0.0 if settings.extra else _CHANCE_CHARGE / max(len(problem.classes) - 1, 1)
    growth = GrowthInputs(
        problem, member_settings(settings, problem, cases), problem.weights, bins, charge
    )
    randomness = Randomness(max(math.isqrt(len(growth.inputs)), 1), settings.extra, WATCHED_ROWS)
    depth = NO_LIMIT if settings.max_depth is None else min(settings.max_depth, NO_LIMIT)
    watch, own = _OutOfBag(problem, rows, settings.stop_when_stable), threading.local()

    def add_member(index: int) -> None:
        if watch.stable:
            return
        draws = bootstrap(settings.seed, index, rows, problem)
        unseen = np.flatnonzero(is_out_of_bag(settings.seed, index, draws, watch.rows, problem))
        if problem.counts is not None:
            # The sample is itself a table of counts, whose rows are each drawn once.
            drawn, draws = problem.with_counts(draws), np.sign(draws)
            counted = replace(growth, problem=drawn, weights=drawn.weights)
            own.grower = MemberGrower(counted, rows, randomness, progress.silent())
        elif not hasattr(own, "grower"):
            own.grower = MemberGrower(growth, rows, randomness, progress.silent())
        seed = int(np.random.default_rng([settings.seed, index, 1]).integers(1 << 62))
        structure, totals, reached = own.grower.grow(seed, draws, depth, watch.rows[unseen])
        centre = None if problem.has_classes else own.grower.workspace.centre
        member = _member(structure, totals, centre)
        votes = member.votes.take(reached, axis=0).astype(np.float64, copy=False)
        watch.add(index, member, unseen, votes)
        progress.partial = tuple(watch.errors)
        progress.report(len(watch.members) / settings.trees)

    parallel_map(add_member, range(settings.trees))
    return Forest(
        schema=problem.schema,
        recipe=settings,
        members=tuple(watch.members),
        out_of_bag=np.array(watch.errors),
    )
