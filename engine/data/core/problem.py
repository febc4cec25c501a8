"""A table with roles: what is to be predicted from what."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import msgspec
import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.data.core.dealing import Dealing
from engine.data.core.events import event_value, events_in
from engine.data.core.formatting import counted
from engine.data.core.naming import quoted
from engine.data.core.roles import Role, Roles
from engine.data.core.table import Column, ColumnSpec, Kind, Table
from engine.errors import UserError

MAX_CLASSES = 1000
MAX_CASES = 10**12
# Fitting and measuring take weighted fourth powers of the target, which must stay within a float.
SMALLEST_SCALE, LARGEST_SCALE = 1e-50, 1e50


class TargetKind(StrEnum):
    CLASSES = "classes"
    NUMBER = "number"
    # A time, with an event column that says whether it was observed or censored.
    SURVIVAL = "survival"

    @staticmethod
    def of(target: ColumnSpec, has_event: bool) -> "TargetKind":
        if target.levels:
            return TargetKind.CLASSES
        return TargetKind.SURVIVAL if has_event else TargetKind.NUMBER


class Schema(msgspec.Struct, frozen=True):
    """The columns that a model was fitted on. Models name columns by position in `specs`."""

    specs: tuple[ColumnSpec, ...]
    target: int
    inputs: tuple[int, ...]
    # The inputs that had missing values, whose branch is therefore worth a label.
    incomplete: frozenset[int] = frozenset()
    event: int | None = None
    # What its sizes count: "case" for a table of counts.
    noun: str = "row"
    is_sample: bool = False

    @property
    def target_kind(self) -> TargetKind:
        return TargetKind.of(self.specs[self.target], self.event is not None)

    @property
    def has_classes(self) -> bool:
        return self.target_kind is TargetKind.CLASSES

    @property
    def classes(self) -> tuple[str, ...]:
        """Empty for a numeric target."""
        return self.specs[self.target].levels


@dataclass(frozen=True, eq=False)
class Problem:
    table: Table
    roles: Roles
    dealing: Dealing = Dealing()  # noqa: RUF009 - frozen
    # By table row: its cases, where only some of those in the count column take part.
    dealt_counts: Ints | None = None
    # The problem of the file's own rows, if these are pieces of them. See pieces.py.
    divided_from: "Problem | None" = None
    # The table is a sample of one that is too large for memory.
    is_sample: bool = False

    @property
    def own(self) -> "Problem":
        """With the file's own rows. Start from this one to change the table or the roles."""
        return self.divided_from or self

    @property
    def target(self) -> Column:
        return self.table[self.roles.target]

    @property
    def target_kind(self) -> TargetKind:
        return TargetKind.of(self.target.spec, self.roles.event is not None)

    @property
    def has_classes(self) -> bool:
        return self.target_kind is TargetKind.CLASSES

    @property
    def classes(self) -> tuple[str, ...]:
        """Empty for a numeric target."""
        return self.target.levels

    @cached_property
    def event(self) -> tuple[int, str]:
        """The event column's position and the value that marks an event, or else a UserError."""
        if self.roles.event is None:
            raise UserError("Survival times need an event column.")
        value = event_value(self.table[self.roles.event], self.roles.event_value)
        return self.table.position(self.roles.event), value

    @cached_property
    def events(self) -> Mask:
        """By table row. It is false for a censored time, and where the event is missing."""
        at, value = self.event
        return events_in(self.table.columns[at], value, np.arange(self.table.row_count))

    @cached_property
    def has_known_events(self) -> bool:
        """Whether `events` can be read: a version 1 file may not say which value marks one."""
        try:
            return self.target_kind is TargetKind.SURVIVAL and bool(self.event)
        except UserError:
            return False

    def with_known_event(self, rows: Ints) -> Ints:
        return rows[~self.table.columns[self.event[0]].missing()[rows]]

    @cached_property
    def inputs(self) -> tuple[int, ...]:
        names = (column.name for column in self.table.columns)
        return tuple(at for at, name in enumerate(names) if self.roles.of(name) is Role.INPUT)

    @cached_property
    def schema(self) -> Schema:
        inputs = ((at, self.table.columns[at]) for at in self.inputs)
        incomplete = frozenset(at for at, x in inputs if x.has_missing or x.spec.unsampled_missing)
        target = self.table.position(self.roles.target)
        event = None if self.roles.event is None else self.table.position(self.roles.event)
        specs = self.table.specs
        return Schema(specs, target, self.inputs, incomplete, event, self.noun, self.is_sample)

    @property
    def noun(self) -> str:
        return "row" if self.roles.count is None else "case"

    @cached_property
    def counts(self) -> Ints | None:
        """The cases in each table row, 0 where missing; None without a count column."""
        if self.roles.count is None or self.dealt_counts is not None:
            return self.dealt_counts
        column = self.table[self.roles.count]
        values, name = np.nan_to_num(column.values), quoted(column.name)
        if column.kind is not Kind.CONTINUOUS or ((values < 0) | (values % 1 != 0)).any():
            raise UserError(
                f"The count column {name} must be continuous, with whole numbers of 0 or more."
                " For fractions, make it the weight."
            )
        if values.max(initial=0) > MAX_CASES or values.sum() > MAX_CASES:
            raise UserError(f"{name} counts more than {MAX_CASES:,} cases, which is the limit.")
        return values.astype(np.int64)

    def with_counts(self, counts: Ints) -> "Problem":
        """The same table with other numbers of cases, as in a fold or a bootstrap sample."""
        return replace(self, dealt_counts=counts)

    def counts_of(self, rows: Ints) -> Ints:
        return np.ones(len(rows), np.int64) if self.counts is None else self.counts[rows]

    def cases(self, rows: Ints) -> int:
        """The size of these rows: how many they are or, in a table of counts, their cases."""
        return len(rows) if self.counts is None else int(self.counts[rows].sum())

    def counted(self, rows: Ints, adjective: str = "") -> str:
        """Such as "12 training rows", "3,017 training cases" or "900 held-out sample rows"."""
        words = adjective, "sample" * self.is_sample, self.noun
        return counted(self.cases(rows), " ".join(filter(None, words)))

    @cached_property
    def weights(self) -> Floats | None:
        """Each table row's weight times its count. None without either column."""
        if self.counts is None:
            return self._case_weights
        each = 1.0 if self._case_weights is None else self._case_weights
        return np.asarray(self.counts * each, np.float64)

    def weights_of(self, rows: Ints) -> Floats:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def case_weights_of(self, rows: Ints) -> Floats:
        """The weight of one case of each row."""
        return np.ones(len(rows)) if self._case_weights is None else self._case_weights[rows]

    @cached_property
    def _case_weights(self) -> Floats | None:
        if self.roles.weight is None:
            return None
        column = self.table[self.roles.weight]
        if column.kind is not Kind.CONTINUOUS or (column.values < 0).any():
            raise UserError(f"The weight column {column.name!r} must be continuous, and 0 or more.")
        weights: Floats = np.nan_to_num(column.values)
        return weights

    @property
    def needs(self) -> str:
        """What a usable row has, such as "a target or a weight above 0" after "for lack of"."""
        roles = (("weight", self.roles.weight), ("count", self.roles.count))
        numbers = " or ".join(role for role, name in roles if name is not None)
        return f"a target or a {numbers} above 0" if numbers else "a target"

    @cached_property
    def usable(self) -> Mask:
        """The rows in scope that have a target, and any weight and count above 0."""
        known = ~self.target.missing()
        if self.table.in_scope is not None:
            known &= self.table.in_scope
        return known if self.weights is None else known & (self.weights > 0)

    @cached_property
    def groups(self) -> Ints | None:
        """Each table row's group, if rows are dealt by group."""
        return self.dealing.groups(self.table)

    @cached_property
    def times(self) -> Floats | None:
        """Each table row's place in time, if rows are dealt in order."""
        return self.dealing.times(self.table)

    def check(self) -> None:
        """Raise UserError unless there is something to learn."""
        name = self.roles.target
        if self.target.kind is Kind.DATE:
            raise UserError(f"The target {name!r} holds dates. Make it nominal, or choose another.")
        values = self.target.values[self.usable]
        if not len(values):
            raise UserError(f"No row has a value for the target {name!r}.")
        if values.min() == values.max() and self.is_sample:
            raise UserError(
                f"The target {name!r} has only one value in the sample. If others are that rare,"
                " raise --memory, or leave some of the common rows out of the file."
            )
        if values.min() == values.max():
            raise UserError(f"The target {name!r} has only one value: there is nothing to predict.")
        if len(self.classes) > MAX_CLASSES:
            raise UserError(
                f"The target {name!r} has {len(self.classes):,} classes;"
                f" the limit is {MAX_CLASSES:,}."
            )
        _check_scale(name, values)
        if self.roles.weight is not None and self.weights is not None:
            _check_scale(self.roles.weight, self.weights)


def _check_scale(name: str, values: Array) -> None:
    largest = max(values.max(), -values.min())
    if not SMALLEST_SCALE <= largest <= LARGEST_SCALE:
        raise UserError(
            f"The largest number in {name!r} is {largest:.3g}; for a target or weights it must be"
            f" from {SMALLEST_SCALE:g} to {LARGEST_SCALE:g}. Use other units, or a missing code."
        )
