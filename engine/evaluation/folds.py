"""Dealing rows into folds."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

import msgspec
import numpy as np

from engine.arrays import Ints
from engine.data.core.formatting import counted
from engine.data.core.partition import SEED, Partition, fold_numbers
from engine.data.core.problem import Problem
from engine.errors import UserError
from engine.settings import Setting, Settings

DEFAULT_FOLDS = 10
MOST_FITS = 5000
_GROUPS_PLACED_SINGLY = 2000
_DEALT = (lambda plan: not plan.leave_one_out, "Leaving one out has a fold for each row or group.")
_Dealing = partial(Setting, needs=_DEALT)


class FoldPlan(Settings, frozen=True, omit_defaults=True):
    # None is 10, or as many as a tiny table has rows or groups.
    folds: Annotated[int | None, _Dealing("Folds", "The number of folds", 2, MOST_FITS)] = None
    repeats: Annotated[int, _Dealing("Repeats", "How often the folds are dealt", 1, 100)] = 1
    group: Annotated[
        str | None,
        Setting(
            "Group by",
            "Rows with the same value, such as one customer's, stay in one fold",
            unset="No column",
            metavar="COL",
        ),
    ] = None
    # None is the partition's.
    seed: Annotated[int | None, msgspec.structs.replace(SEED, needs=_DEALT)] = None
    stratified: Annotated[
        bool, _Dealing("Stratified: the same mix of classes in each fold", flag="unstratified")
    ] = True
    leave_one_out: Annotated[bool, Setting("Leave one out: a fold for each row or group")] = False
    # Sealed rows never take part.
    training_only: Annotated[
        bool, Setting("Keep the held-out rows out of the folds", flag="skip-held-out")
    ] = False

    @property
    def name(self) -> str:
        if self.leave_one_out:
            return "Leave one out" if self.group is None else "Leave one group out"
        count, grouped = self.folds or DEFAULT_FOLDS, "" if self.group is None else "grouped "
        if self.repeats > 1:
            return f"{self.repeats} × {count} {grouped}folds"
        return f"{count} grouped folds" if grouped else f"{count}-fold cross-validation"


@dataclass(frozen=True, eq=False)
class Folds:
    """`numbers[repeat]` gives the fold of each of `rows`."""

    plan: FoldPlan
    rows: Ints
    numbers: tuple[Ints, ...]
    per_repeat: int

    def __len__(self) -> int:
        return self.per_repeat * len(self.numbers)

    def split(self, fold: int) -> tuple[Ints, Ints]:
        """The training rows and the test rows of a fold, counted through all repeats."""
        tested = self.numbers[fold // self.per_repeat] == fold % self.per_repeat
        return self.rows.compress(~tested), self.rows.compress(tested)

    def name(self, fold: int) -> str:
        repeat, number = divmod(fold, self.per_repeat)
        return f"{repeat + 1}.{number + 1}" if len(self.numbers) > 1 else str(number + 1)

    @property
    def settled(self) -> FoldPlan:
        """The plan, with the number of folds that it came to."""
        return msgspec.structs.replace(self.plan, folds=self.per_repeat)

    @property
    def description(self) -> str:
        kind = "leave-one-out" if self.plan.leave_one_out else f"{self.per_repeat}-fold"
        repeats = f"{len(self.numbers)} × " if len(self.numbers) > 1 else ""
        grouped = f" grouped by {self.plan.group}" if self.plan.group is not None else ""
        return f"{repeats}{kind} cross-validation{grouped}"


def deal_folds(problem: Problem, partition: Partition, plan: FoldPlan) -> Folds:
    rows = partition.training if plan.training_only else partition.unsealed
    groups, units, noun = None, len(rows), "row"
    if plan.group is not None:
        # Rows without a value form one group, as they may well belong together.
        groups = np.unique(problem.table[plan.group].values[rows], return_inverse=True)[1]
        units, noun = int(groups.max()) + 1, "group"
    count = min(DEFAULT_FOLDS, units) if plan.folds is None else plan.folds
    count, repeats = (units, 1) if plan.leave_one_out else (count, plan.repeats)
    if units < max(count, 2):
        raise UserError(f"{counted(units, noun)} cannot be dealt into {max(count, 2):,} folds.")
    if count * repeats > MOST_FITS:
        raise UserError(
            f"That would fit {count * repeats:,} models; the limit is {MOST_FITS:,}."
            " Use fewer folds."
        )

    def deal(seed: int) -> Ints:
        if plan.leave_one_out:
            return np.arange(units) if groups is None else groups
        stratified = plan.stratified and problem.has_classes
        if groups is not None:
            labels = problem.target.values[rows] if stratified else np.zeros(len(rows), np.int32)
            return _group_folds(groups, labels, count, seed)[groups]
        if stratified:
            return fold_numbers(problem, rows, count, seed)
        return np.random.default_rng(seed).permutation(len(rows)) % count

    first = partition.settings.seed if plan.seed is None else plan.seed
    numbers = tuple(deal(first + repeat).astype(np.int16) for repeat in range(repeats))
    return Folds(plan, rows, numbers, count)


def _group_folds(groups: Ints, labels: Ints, count: int, seed: int) -> Ints:
    """Each group's fold. Large groups go first, to the fold with least of their classes."""
    sizes, class_sizes = np.bincount(groups), np.bincount(labels)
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
    return numbers
