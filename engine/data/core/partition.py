"""Dealing rows into training, test and sealed parts, and into folds."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, partial
from typing import Annotated

import numpy as np
from msgspec.structs import replace

from engine.arrays import Array, Ints, Mask
from engine.data.core.formatting import counted
from engine.data.core.problem import Problem
from engine.errors import UserError
from engine.settings import Setting, Settings

DEFAULT_SEED = 1
SEED = Setting("Seed", "The same seed gives the same result", high=2**32 - 1, always_reported=True)
FEWEST_ROWS_FOR_HOLDOUT = 150


class Part(IntEnum):
    TRAINING = 0
    TEST = 1
    SEALED = 2
    EXCLUDED = 3
    UNUSABLE = 4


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
        seal = self.seal if settings.sealed == self.settings.sealed else None
        return draw_partition(
            problem, settings, self.excluded if excluded is None else excluded, seal
        )

    @cached_property
    def sizes(self) -> dict[Part, int]:
        return {part: int(np.count_nonzero(self.parts == part)) for part in Part}

    def notes(self, problem: Problem) -> list[str]:
        """Which rows take no part in modelling."""
        lacking = "a target" if problem.weights is None else "a target or a weight above 0"
        reasons = {Part.UNUSABLE: f"for lack of {lacking}", Part.EXCLUDED: "by choice"}
        return [
            f"{counted(self.sizes[part], 'row')} left out of modelling {reason}."
            for part, reason in reasons.items()
            if self.sizes[part]
        ]


def shuffled_by_class(problem: Problem, rows: Ints, seed: int) -> Ints:
    """Positions in `rows`, class after class, in random order within each class."""
    order = np.random.default_rng(seed).permutation(len(rows))
    if not problem.has_classes:
        return order
    labels = problem.target.values[rows].astype(np.int16)
    return order[np.argsort(labels[order], kind="stable")]


def fold_numbers(problem: Problem, rows: Ints, folds: int, seed: int) -> Ints:
    """A stratified fold for each of `rows`. Fold sizes differ by at most one."""
    numbers = np.empty(len(rows), np.int32)
    numbers[shuffled_by_class(problem, rows, seed)] = np.arange(len(rows), dtype=np.int32) % folds
    return numbers


def draw_partition(
    problem: Problem,
    settings: PartitionSettings,
    excluded: Mask | None = None,
    seal: Mask | None = None,
) -> Partition:
    """A stratified draw. Excluding rows moves no other row; every class keeps a training row."""
    rows = np.flatnonzero(problem.usable)
    holdout = settings.holdout_for(len(rows))
    if holdout + settings.sealed >= 1:
        raise UserError("The shares of rows held out and sealed must add up to less than 1.")
    parts = np.where(problem.usable, np.int8(Part.TRAINING), np.int8(Part.UNUSABLE))
    if holdout or settings.sealed:
        sizes = np.bincount(problem.target.values[rows]) if problem.has_classes else [len(rows)]
        shuffled = rows[shuffled_by_class(problem, rows, settings.seed)]
        for members in np.split(shuffled, np.cumsum(sizes)[:-1]):
            if seal is None:
                sealed = _first(members, round(len(members) * settings.sealed))
            else:
                sealed = members[seal[members]]
            parts[sealed] = Part.SEALED
            others = members[parts[members] == np.int8(Part.TRAINING)]
            parts[_first(others, round(len(members) * holdout))] = Part.TEST
    if seal is None and settings.sealed:
        seal = parts == Part.SEALED
    if excluded is not None:
        parts[excluded] = Part.EXCLUDED
    if not (parts == Part.TRAINING).any():
        raise UserError("No rows are left to train on.")
    return Partition(settings, parts, seal)


def _first(rows: Ints, count: int) -> Ints:
    """The first `count` rows, but always leaving one."""
    return rows[: min(count, len(rows) - 1)]
