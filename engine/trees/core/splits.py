"""The test at an inner node. Columns are table positions; `missing` is a branch number."""

from typing import TypeAlias

import msgspec


class Cuts(msgspec.Struct, frozen=True):
    """Branch i takes cuts[i - 1] < value <= cuts[i].

    An ordinal column's values are its level positions. A last cut of infinity leaves the last
    branch to missing values alone.
    """

    column: int
    cuts: tuple[float, ...]
    missing: int

    @property
    def branches(self) -> int:
        return len(self.cuts) + 1


class Levels(msgspec.Struct, frozen=True):
    """Branch i takes the level positions in groups[i]. Levels in no group go with the missing."""

    column: int
    groups: tuple[tuple[int, ...], ...]
    missing: int

    @property
    def branches(self) -> int:
        return len(self.groups)


class Oblique(msgspec.Struct, frozen=True):
    """Branch 0 takes weights . values <= cut, added up in the order of `columns` in float64.

    The sum is missing if any of the values is.
    """

    columns: tuple[int, ...]
    weights: tuple[float, ...]
    cut: float
    missing: int

    @property
    def branches(self) -> int:
        return 2


Split: TypeAlias = Cuts | Levels | Oblique


def columns_of(split: Split) -> tuple[int, ...]:
    return split.columns if isinstance(split, Oblique) else (split.column,)
