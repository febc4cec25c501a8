"""The folds of a cross-validation."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

import msgspec
import numpy as np

from engine.arrays import Ints
from engine.data.core.folding import (
    NEVER_TESTED,
    CaseDeal,
    Deal,
    Subset,
    by_group,
    deal,
    groups_among,
)
from engine.data.core.formatting import counted
from engine.data.core.partition import SEED, Partition
from engine.data.core.problem import Problem
from engine.errors import UserError
from engine.settings import Setting, Settings

DEFAULT_FOLDS = 10
MOST_FITS = 5000
_DEALT = (lambda plan: not plan.leave_one_out, "Leaving one out has a fold for each row or group.")
_Dealing = partial(Setting, needs=_DEALT)


class FoldPlan(Settings, frozen=True, omit_defaults=True):
    # None is 10, or as many as a tiny table has rows or groups.
    folds: Annotated[int | None, _Dealing("Folds", "The number of folds", 2, MOST_FITS)] = None
    repeats: Annotated[int, _Dealing("Repeats", "How often the folds are dealt", 1, 100)] = 1
    # In place of the project's own dealing, for `evaluate --group` and projects of version 1.
    group: Annotated[
        str | None,
        Setting(
            "Group by",
            "Rows with the same value, such as one customer's, stay in one fold",
            unset="No column",
            metavar="COL",
            section=None,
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

    def rows_of(self, partition: Partition) -> Ints:
        return partition.training if self.training_only else partition.unsealed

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
    """A deal of `rows` for each repeat."""

    plan: FoldPlan
    problem: Problem
    rows: Ints
    deals: tuple[Deal | CaseDeal, ...]
    # Such as "grouped by patient". Empty for single rows at random.
    manner: str = ""

    @property
    def per_repeat(self) -> int:
        return self.deals[0].count

    @property
    def never_tested(self) -> Ints:
        """The earliest rows, if the folds are in order of time."""
        first = self.deals[0]
        return self.rows[first.numbers == NEVER_TESTED if isinstance(first, Deal) else slice(0)]

    @property
    def tested_count(self) -> int:
        return self.problem.cases(self.rows) - self.problem.cases(self.never_tested)

    def __len__(self) -> int:
        return self.per_repeat * len(self.deals)

    def subsets(self, fold: int) -> tuple[Subset, Subset]:
        """The training rows and the test rows of a fold, counted through all repeats."""
        dealt, number = self.deals[fold // self.per_repeat], fold % self.per_repeat
        return dealt.split(self.problem, self.rows, number)

    def name(self, fold: int) -> str:
        repeat, number = divmod(fold, self.per_repeat)
        return f"{repeat + 1}.{number + 1}" if len(self.deals) > 1 else str(number + 1)

    @property
    def settled(self) -> FoldPlan:
        """The plan, with the numbers of folds and repeats that it came to."""
        return msgspec.structs.replace(self.plan, folds=self.per_repeat, repeats=len(self.deals))

    @property
    def description(self) -> str:
        kind = "leave-one-out" if self.plan.leave_one_out else f"{self.per_repeat}-fold"
        repeats = f"{len(self.deals)} × " if len(self.deals) > 1 else ""
        return f"{repeats}{kind} cross-validation {self.manner}".rstrip()


def deal_folds(problem: Problem, partition: Partition, plan: FoldPlan) -> Folds:
    """As the problem's rows are dealt, unless the plan names a group column of its own."""
    rows = plan.rows_of(partition)
    if plan.group is None:
        groups, column = groups_among(problem, rows), problem.dealing.group
    else:
        # Rows without a value form one group, as they may well belong together.
        groups = np.unique(problem.table[plan.group].values[rows], return_inverse=True)[1]
        column = plan.group
    units, noun = problem.cases(rows), problem.noun
    if groups is not None:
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

    def deal_once(seed: int) -> Deal | CaseDeal:
        stratified = plan.stratified and problem.has_classes
        if groups is None:
            dealt = deal(problem, rows, count, seed, stratified)
            if isinstance(dealt, CaseDeal):
                return dealt
            if plan.leave_one_out and not dealt.forward:
                dealt = Deal(np.arange(units), count)
        elif plan.leave_one_out:
            dealt = Deal(groups, count)
        else:
            dealt = by_group(problem, rows, groups, count, seed, stratified)
        return replace(dealt, numbers=dealt.numbers.astype(np.int16))

    seed = partition.settings.seed if plan.seed is None else plan.seed
    first = deal_once(seed)
    if first.forward:
        # There is only one order, so repeats would all be the same.
        return Folds(plan, problem, rows, (first,), f"in order of {problem.dealing.by}")
    deals = (first, *(deal_once(seed + repeat) for repeat in range(1, repeats)))
    manner = "with copies together" if column is None else f"grouped by {column}"
    return Folds(plan, problem, rows, deals, "" if groups is None else manner)
