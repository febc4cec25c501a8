"""Dealing rows into training, test and sealed parts."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, partial
from typing import Annotated

import numpy as np
from msgspec.structs import replace

from engine.arrays import Array, Ints, Mask
from engine.data.core.cases import MOST_DEALT_SINGLY, drawn_cases
from engine.data.core.folding import groups_among, shuffled_by_class, strata_of
from engine.data.core.formatting import counted
from engine.data.core.problem import Problem
from engine.errors import UserError
from engine.settings import Setting, Settings

DEFAULT_SEED = 1
SEED = Setting("Seed", "The same seed gives the same result", high=2**32 - 1, always_reported=True)
FEWEST_ROWS_FOR_HOLDOUT = 150
_LARGE_GROUP, _FEWEST_GROUPS_IN_STRATUM = 0.4, 3


class Part(IntEnum):
    TRAINING = 0
    TEST = 1
    SEALED = 2
    EXCLUDED = 3
    UNUSABLE = 4
    OUT_OF_SCOPE = 5


def _share(text: str) -> float:
    """Such as 0.25 or 1/3."""
    part, _, whole = text.partition("/")
    return float(part) / float(whole or 1)


_Share = partial(
    Setting, high=1, below=True, percent=True, step=5, parse=_share, metavar="FRACTION"
)


class PartitionSettings(Settings, frozen=True):
    """Shares of the usable rows. A `holdout` of None is a third, or nothing in a small table."""

    holdout: Annotated[
        float | None,
        _Share("Held out", "Kept back to judge the models: at first 1/3, or 0 below 150 rows"),
    ] = None
    sealed: Annotated[float, _Share("Sealed", flag=None, section=None)] = 0.0
    revealed: bool = False
    seed: Annotated[
        int, replace(SEED, help="Another seed holds out other rows", section="Randomness")
    ] = DEFAULT_SEED

    def holdout_for(self, row_count: int) -> float:
        if self.holdout is not None:
            return self.holdout
        return 1 / 3 if row_count >= FEWEST_ROWS_FOR_HOLDOUT else 0.0


@dataclass(frozen=True, eq=False)
class Partition:
    """Which rows train, test or are left out: a Part for each table row, as int8."""

    settings: PartitionSettings
    parts: Array
    # Every row under the seal, also while it is excluded or lacks a target. None without a seal.
    seal: Mask | None = None
    # Where cases were dealt, two lines: each row's held-out cases and its sealed ones. `parts` then
    # gives the first part that has any of its cases, and `seal` the rows that are wholly sealed.
    dealt: Ints | None = None
    # After a refresh: the part that each row keeps through later draws. See kept_parts.py.
    kept: Array | None = None
    # The rest is set by `in_pieces`. The cases in each row of a table of counts.
    counts: Ints | None = None
    # If these are pieces of the file's rows: the partition of those, and each piece's row.
    divided_from: "Partition | None" = None
    origins: Ints | None = None

    @property
    def own(self) -> "Partition":
        """Of the file's own rows."""
        return self.divided_from or self

    def own_rows(self, rows: Ints) -> Ints:
        """The file's rows that these are, or are pieces of."""
        return rows if self.origins is None else np.unique(self.origins[rows])

    def rows(self, part: Part) -> Ints:
        return np.flatnonzero(self.parts == part).astype(np.int32)

    @cached_property
    def training(self) -> Ints:
        return self.rows(Part.TRAINING)

    @cached_property
    def test(self) -> Ints:
        return self.rows(Part.TEST)

    @property
    def unsealed(self) -> Ints:
        """Training and test rows together."""
        return np.flatnonzero(self.parts <= Part.TEST).astype(np.int32)

    @property
    def unsealed_count(self) -> int:
        return self.sizes[Part.TRAINING] + self.sizes[Part.TEST]

    @property
    def excluded(self) -> Mask:
        mask: Mask = self.parts == Part.EXCLUDED
        return mask

    @property
    def hidden(self) -> Mask | None:
        """The rows whose outcome may not be seen yet."""
        return None if self.settings.revealed else self.seal

    def redrawn(
        self, problem: Problem, settings: PartitionSettings, excluded: Mask | None = None
    ) -> "Partition":
        """Only a new sealed share moves the seal: no other change lets a model see its rows."""
        own, kept = self.own, settings.sealed == self.settings.sealed
        seal = own.seal if kept else None
        if seal is not None and own.dealt is not None:
            # Whole rows cannot keep some of their cases sealed.
            seal = own.dealt[1] if _deals_cases(problem) else seal if seal.any() else None
        return draw_partition(
            problem, settings, own.excluded if excluded is None else excluded, seal
        )

    @cached_property
    def sizes(self) -> dict[Part, int]:
        """In rows or, in a table of counts, in cases."""
        if self.counts is not None:
            return {part: int(self.counts[self.parts == part].sum()) for part in Part}
        return {part: int(np.count_nonzero(self.parts == part)) for part in Part}

    def notes(self, problem: Problem) -> list[str]:
        """Which rows take no part in modelling."""
        notes, row = [], "sample row" if problem.is_sample else "row"
        reasons = {Part.UNUSABLE: f"for lack of {problem.needs}", Part.EXCLUDED: "by choice"}
        reasons[Part.OUT_OF_SCOPE] = "as out of scope"
        for part, reason in reasons.items():
            if self.counts is None:
                size = counted(self.sizes[part], row) if self.sizes[part] else ""
            elif rows := len(self.rows(part)):
                size = f"{counted(rows, row)} ({counted(self.sizes[part], 'case')})"
            else:
                continue
            notes += [f"{size} left out of modelling {reason}."] if size else []
        return notes


def draw_partition(
    problem: Problem,
    settings: PartitionSettings,
    excluded: Mask | None = None,
    seal: Array | None = None,
) -> Partition:
    """A draw by the problem's `Dealing`. Excluding rows moves no other row.

    `seal` marks the rows that stay sealed, or gives how many cases of each do. A table of counts
    must then go through `in_pieces`.
    """
    rows = np.flatnonzero(problem.usable)
    holdout, marked = (
        settings.holdout_for(problem.cases(rows)),
        problem.dealing.marked(problem.table),
    )
    if marked is None and holdout + settings.sealed >= 1:
        raise UserError("The shares of rows held out and sealed must add up to less than 1.")
    parts = np.where(problem.usable, np.int8(Part.TRAINING), np.int8(Part.UNUSABLE))
    if problem.table.in_scope is not None:
        parts[~problem.table.in_scope] = Part.OUT_OF_SCOPE
    dealt = None
    if marked is not None:
        _hold_out_marked(parts, problem, rows[marked[rows]], settings, seal)
    elif problem.counts is not None and _deals_cases(problem) and (holdout or settings.sealed):
        held, sealed = dealt = _hold_out_cases(problem, problem.counts, holdout, settings, seal)
        untrained = rows[(held + sealed == problem.counts)[rows]]
        parts[untrained] = np.where(held[untrained] > 0, Part.TEST, Part.SEALED)
        seal = (sealed > 0) & (sealed == problem.counts) if settings.sealed else None
    elif (holdout or settings.sealed) and len(rows):
        for members, units in _queues(problem, rows, settings.seed):
            if seal is None:
                sealed = _first(members, units, len(members) * settings.sealed)
            else:
                sealed = members[seal[members]]
            parts[sealed] = Part.SEALED
            free = parts[members] == np.int8(Part.TRAINING)
            parts[_first(members[free], units[free], len(members) * holdout)] = Part.TEST
    if seal is None and settings.sealed:
        seal = parts == Part.SEALED
    if excluded is not None:
        parts[excluded] = Part.EXCLUDED
    if not (parts == Part.TRAINING).any():
        raise UserError("No rows are left to train on.")
    return Partition(settings, parts, seal, dealt)


def _deals_cases(problem: Problem) -> bool:
    """A row's cases share its group and its date, so only a random draw parts them."""
    return problem.counts is not None and problem.dealing.is_random


def _hold_out_cases(
    problem: Problem, counts: Ints, holdout: float, settings: PartitionSettings, seal: Array | None
) -> Ints:
    """Each row's held-out and sealed cases. Every class keeps a training case."""
    held, sealed = dealt = np.zeros((2, len(counts)), np.int64)
    usable = np.flatnonzero(problem.usable)
    if seal is None and not settings.sealed and problem.cases(usable) <= MOST_DEALT_SINGLY:
        for cases, _ in _queues(problem, np.repeat(usable, counts[usable]), settings.seed):
            taken = _first(cases, np.arange(len(cases)), len(cases) * holdout)
            held += np.bincount(taken, minlength=len(counts))
        return dealt
    if seal is not None:
        sealed[:] = counts * seal if seal.dtype == np.bool_ else np.minimum(counts, seal)
    random = np.random.default_rng(settings.seed)
    # A stream of its own, so that the held-out cases stay the same when the seal is kept.
    sealing = np.random.default_rng([settings.seed, 2])
    for rows in strata_of(problem, usable):
        size = problem.cases(rows)
        if seal is None:
            wanted = min(round(size * settings.sealed), max(size - 1, 0))
            sealed[rows] = drawn_cases(counts[rows], wanted, sealing)
        free = counts[rows] - sealed[rows]
        held[rows] = drawn_cases(free, min(round(size * holdout), max(free.sum() - 1, 0)), random)
    return dealt


def _hold_out_marked(
    parts: Array, problem: Problem, marked: Ints, settings: PartitionSettings, seal: Mask | None
) -> None:
    """A new seal takes up to half of the marked rows."""
    usable = np.count_nonzero(problem.usable)
    if not 0 < len(marked) < usable:
        rule = problem.dealing.description(problem.table).partition(": ")[2]
        raise UserError(f"If {rule}, that is {'every' if len(marked) else 'no'} row with a target.")
    parts[marked] = Part.TEST
    if seal is not None:
        parts[seal & problem.usable] = Part.SEALED
    elif settings.sealed:
        share = min(settings.sealed * usable / len(marked), 0.5)
        for members, units in _queues(problem, marked, settings.seed):
            parts[_first(members, units, len(members) * share)] = Part.SEALED


def _queues(problem: Problem, rows: Ints, seed: int) -> Iterator[tuple[Ints, Array]]:
    """For each stratum, its rows in the order of taking, and the unit that each belongs to."""
    if problem.times is not None:
        latest_first = rows[np.argsort(-problem.times[rows], kind="stable")]
        yield latest_first, problem.times[latest_first]
        return
    labels = problem.target.values[rows] if problem.has_classes else np.zeros(len(rows), np.int32)
    units = groups_among(problem, rows)
    if units is None:
        units, order = rows, shuffled_by_class(problem, rows, seed)
    else:
        labels = _group_strata(units, labels)[units]
        places = np.random.default_rng(seed).permutation(units.max() + 1)
        # A group with much of its stratum would be all that is held out, so it comes last.
        large = np.bincount(units)[units] > np.bincount(labels)[labels] * _LARGE_GROUP
        order = np.argsort((labels.astype(np.int64) * 2 + large) * len(places) + places[units])
    for stratum in np.split(order, np.cumsum(np.bincount(labels))[:-1]):
        yield rows[stratum], units[stratum]


def _group_strata(groups: Ints, labels: Ints) -> Ints:
    """Each group's rarest class. Classes with few groups share a stratum."""
    rarity = np.argsort(np.argsort(np.bincount(labels), kind="stable")).astype(np.int32)
    strata = np.full(groups.max() + 1, len(rarity), np.int32)
    np.minimum.at(strata, groups, rarity[labels])
    strata[np.bincount(strata)[strata] < _FEWEST_GROUPS_IN_STRATUM] = len(rarity)
    return strata


def _first(rows: Ints, units: Array, count: float) -> Ints:
    """The first whole units that come nearest to `count` rows, but always leaving one unit."""
    ends = np.r_[0, np.flatnonzero(units[1:] != units[:-1]) + 1]
    nearest = int(np.abs(ends - round(count)).argmin())
    return rows[: ends[max(nearest, min(round(count), len(ends) - 1, 1))]]
