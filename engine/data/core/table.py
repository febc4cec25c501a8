"""A typed, immutable table held as one array per column."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

import msgspec
import numpy as np

from engine.arrays import Array, Mask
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


class TextFormat(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a column was written in its file, so that a file to be scored is read the same way."""

    decimal: str = "."
    date_format: str = ""
    # Cells that count as missing besides the blank one, such as "NA" or a declared code "-1".
    missing: tuple[str, ...] = ()
    # (other spelling, level) for spellings and codes that stand for a level.
    spellings: tuple[tuple[str, str], ...] = ()


class ColumnSpec(msgspec.Struct, frozen=True, omit_defaults=True):
    """A column without its values: all that a model remembers of it."""

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    has_time: bool = False
    text: TextFormat = TextFormat()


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

    def position(self, name: str) -> int:
        if name not in self._positions:
            raise UserError(f"The table has no column named {name!r}.")
        return self._positions[name]

    def __contains__(self, name: str) -> bool:
        return name in self._positions

    def __getitem__(self, name: str) -> Column:
        return self.columns[self.position(name)]
