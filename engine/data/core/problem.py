"""A table with roles: what is to be predicted from what."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import msgspec
import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.data.core.dealing import Dealing
from engine.data.core.roles import Role, Roles
from engine.data.core.table import Column, ColumnSpec, Kind, Table
from engine.errors import UserError

MAX_CLASSES = 1000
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
    def inputs(self) -> tuple[int, ...]:
        names = (column.name for column in self.table.columns)
        return tuple(at for at, name in enumerate(names) if self.roles.of(name) is Role.INPUT)

    @cached_property
    def schema(self) -> Schema:
        incomplete = frozenset(at for at in self.inputs if self.table.columns[at].has_missing)
        target = self.table.position(self.roles.target)
        event = None if self.roles.event is None else self.table.position(self.roles.event)
        return Schema(self.table.specs, target, self.inputs, incomplete, event)

    @cached_property
    def weights(self) -> Floats | None:
        """One for each table row, 0 where missing; None without a weight column."""
        if self.roles.weight is None:
            return None
        column = self.table[self.roles.weight]
        if column.kind is not Kind.CONTINUOUS or (column.values < 0).any():
            raise UserError(f"The weight column {column.name!r} must be continuous, and 0 or more.")
        weights: Floats = np.nan_to_num(column.values)
        return weights

    @cached_property
    def usable(self) -> Mask:
        """The rows that have a target and, where weights are used, a weight above 0."""
        known = ~self.target.missing()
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
