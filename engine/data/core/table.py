"""A typed, immutable table held as one array per column."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

import msgspec
import numpy as np

from engine.arrays import Array, Mask
from engine.data.core.formula import Formula
from engine.errors import UserError

_ALL = slice(None)


class Kind(StrEnum):
    CONTINUOUS = "continuous"
    NOMINAL = "nominal"
    ORDINAL = "ordinal"
    DATE = "date"

    @property
    def has_levels(self) -> bool:
        return self in (Kind.NOMINAL, Kind.ORDINAL)


class NumberForm(msgspec.Struct, frozen=True, omit_defaults=True, order=True):
    """One way in which a column wrote its numbers: the prefix, the digits and the suffix.

    The digits have no sign. Without the `grouping` characters, and with a point for `decimal`,
    they are a plain number. Its decimal point is then moved by `exponent` places, as text and not
    by multiplying, so that 12.3% is the very same float as 0.123.
    """

    prefix: str = ""
    suffix: str = ""
    # Each is empty if no cell of this form had one.
    decimal: str = ""
    grouping: str = ""
    negative: bool = False
    exponent: int = 0

    @property
    def is_plain(self) -> bool:
        return self.prefix in ("", "-", "+") and not (
            self.suffix or self.grouping or self.decimal == ","
        )


class TextFormat(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a column's text becomes a value, for files to be scored and for the exports.

    A trimmed cell of a continuous or date column is missing if it is blank or in `missing`. Else
    it has its value in `named`, or by the first of `forms` or `patterns` that it fits; without
    those it is a plain number or an ISO date. A value in `missing` or `missing_ranges` is missing
    too. Levels that were made from numbers or dates keep all this, and are found by their value.
    """

    # For cells that can be read both ways: the decimal mark, and the commonest form of a date.
    decimal: str = "."
    date_format: str = ""
    # Cells that count as missing besides the blank one, such as "NA" or a declared code "-1".
    missing: tuple[str, ...] = ()
    # (other spelling, level) for spellings and codes that stand for a level.
    spellings: tuple[tuple[str, str], ...] = ()
    # (lowest, highest) of codes that the file declares missing, both included.
    missing_ranges: tuple[tuple[float, float], ...] = ()
    # (label, value) that the file gave to some numbers, such as a scale's ends. Training held
    # the numbers, and a file to be scored may hold the labels.
    labels: tuple[tuple[str, float], ...] = ()
    # (cell, value) for cells that follow no form, such as ">20" and "inf".
    named: tuple[tuple[str, float], ...] = ()
    # Every form that the numbers had, or none if all were plain.
    forms: tuple[NumberForm, ...] = ()
    # Every form that dates, times or durations had, or none if all were typed or ISO dates.
    # date_text.py and clock_text.py list the codes.
    patterns: tuple[str, ...] = ()
    # Two-digit years run from this one to 99 years later.
    first_year: int = 1969
    # Numbers that are made dates count from 1960, as in Stata and SAS.
    since_1960: bool = False
    # The unit that the values are in, such as "mm". Cells in "cm" are converted to it.
    unit: str = ""
    # 12% is 0.12 and not 12.
    fractions: bool = False
    # Some cells had full-width digits or signs, which count as the ASCII ones.
    full_width: bool = False
    # Some cells were none of the above, and counted as missing.
    strays: bool = False
    # From a version 1 project, which recorded only the first four fields. Its numbers may have had
    # any currency or percent sign, taken as written; bounds, infinity and measures were missing.
    unrecorded: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether training held plain numbers or dates, apart from blanks and `missing`."""
        return not (self.forms or self.patterns or self.full_width or self.strays or self.named)


class ColumnSpec(msgspec.Struct, frozen=True, omit_defaults=True):
    """A column without its values: all that a model remembers of it."""

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    # A date with a time of day, or a continuous time of day or duration in seconds.
    has_time: bool = False
    text: TextFormat = TextFormat()
    # What the file says the column is, such as the question of a survey.
    label: str = ""
    # What the file says it is for: "target", "weight" (SPSS's WEIGHT BY) or "ignored".
    declared_role: str = ""
    # Its name in files, if it was renamed.
    file_name: str = ""
    # (level as files have it, level in `levels`) for those that were given a label.
    labels: tuple[tuple[str, str], ...] = ()
    # How it is computed from other columns. No file has it then.
    formula: Formula | None = None
    # The formula is the rule for the rows in scope, and the levels are no and yes.
    is_scope: bool = False
    # For a sample: the numbers or dates that only other rows have or, of many, just the extremes.
    unsampled: tuple[float, ...] = ()
    # For a sample: only other rows have missing values.
    unsampled_missing: bool = False

    @property
    def as_read(self) -> ColumnSpec:
        """With the name and the levels that files have."""
        if not (self.file_name or self.labels):
            return self
        own = {label: level for level, label in self.labels}
        levels = tuple(own.get(each, each) for each in self.levels) if own else self.levels
        name = self.file_name or self.name
        return msgspec.structs.replace(self, name=name, file_name="", levels=levels, labels=())

    def named(self, name: str) -> ColumnSpec:
        own = "" if self.formula else self.file_name or self.name
        return msgspec.structs.replace(self, name=name, file_name="" if own == name else own)

    def labelled(self, labels: Mapping[str, str]) -> ColumnSpec:
        """With these labels, by the level as files have it. None is used if two levels clash."""
        if not (labels or self.labels):
            return self
        own = self.as_read.levels
        levels = tuple(labels.get(each, each) for each in own)
        levels = levels if len(set(levels)) == len(own) else own
        pairs = tuple(pair for pair in zip(own, levels, strict=True) if pair[0] != pair[1])
        return msgspec.structs.replace(self, levels=levels, labels=pairs)


@dataclass(frozen=True, eq=False)
class Column:
    """`values` is contiguous and is never written to.

    Continuous: finite float64, NaN where missing. Date: the same, in seconds since 1970.
    Nominal and ordinal: int32 positions in `spec.levels`, -1 where missing.
    """

    spec: ColumnSpec
    values: Array

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def kind(self) -> Kind:
        return self.spec.kind

    @property
    def levels(self) -> tuple[str, ...]:
        return self.spec.levels

    def missing(self) -> Mask:
        absent: Mask = self.values < 0 if self.kind.has_levels else np.isnan(self.values)
        return absent

    def present(self, rows: Array | slice = _ALL) -> Array:
        """The values that these rows have, in their order."""
        values = self.values[rows]
        known: Array = values[~Column(self.spec, values).missing()]
        return known

    @cached_property
    def has_missing(self) -> bool:
        return bool(self.missing().any())


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length with distinct names."""

    columns: tuple[Column, ...]
    notes: tuple[str, ...] = field(default=())

    @property
    def row_count(self) -> int:
        return len(self.columns[0].values) if self.columns else 0

    @cached_property
    def specs(self) -> tuple[ColumnSpec, ...]:
        return tuple(column.spec for column in self.columns)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {column.name: position for position, column in enumerate(self.columns)}

    @cached_property
    def scope(self) -> Column | None:
        """The column that says which rows are in scope, if there is a rule."""
        return next((column for column in self.columns if column.spec.is_scope), None)

    @cached_property
    def in_scope(self) -> Mask | None:
        """None without a rule, or for a file that lacks what the rule needs."""
        return None if self.scope is None or self.scope.has_missing else self.scope.values == 1

    def with_column(self, column: Column) -> Table:
        """In place of the one of the same name, or else at the end."""
        if column.name not in self:
            return Table((*self.columns, column), self.notes)
        return Table(
            tuple(column if x.name == column.name else x for x in self.columns), self.notes
        )

    def without(self, name: str) -> Table:
        return Table(tuple(each for each in self.columns if each.name != name), self.notes)

    def position(self, name: str) -> int:
        if name not in self._positions:
            raise UserError(f"The table has no column named {name!r}.")
        return self._positions[name]

    def __contains__(self, name: str) -> bool:
        return name in self._positions

    def __getitem__(self, name: str) -> Column:
        return self.columns[self.position(name)]
