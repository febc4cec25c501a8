"""Where a column's values lie along one side of a frontier plot."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.core.formatting import DAY, value_text
from engine.data.core.naming import shortened
from engine.data.core.table import Column, ColumnSpec, Kind
from engine.data.core.ticks import date_ticks, number_ticks
from engine.errors import UserError

_MARGIN = 0.03
_STRIP_SHARE = 0.09
_LONGEST_TICK = 16
_LARGEST_DRAWN = 1e150
_SECONDS = {"s": 1, "m": 60, "h": 3600, "D": DAY}


class Span(NamedTuple):
    low: float
    high: float

    @property
    def length(self) -> float:
        return self.high - self.low

    def centres(self, count: int) -> Floats:
        """The middles of `count` equal cells."""
        return self.low + (np.arange(count, dtype=np.float64) + 0.5) * (self.length / count)


class Box(NamedTuple):
    x: Span
    y: Span


@dataclass(frozen=True)
class Axis:
    """A number lies at its value, and level i in the band from i - 0.5 to i + 0.5.

    Missing values get a strip of their own below all the others.
    """

    column: int
    spec: ColumnSpec
    present: Span
    strip: float

    @staticmethod
    def of(position: int, column: Column, rows: Ints) -> Axis:
        known = column.present(rows)
        if column.kind.has_levels:
            present = Span(-0.5, max(len(column.levels), 1) - 0.5)
        else:
            low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
            if max(-low, high) > _LARGEST_DRAWN:
                raise UserError(f"The numbers in {column.name!r} are too large to draw.")
            alone = _SECONDS["D"] if column.kind is Kind.DATE else max(abs(low) * _MARGIN, 1.0)
            margin = (high - low) * _MARGIN or alone
            present = Span(low - margin, high + margin)
        strip = present.length * _STRIP_SHARE if len(known) < len(rows) else 0.0
        return Axis(position, column.spec, present, strip)

    @property
    def whole(self) -> Span:
        return Span(self.present.low - self.strip, self.present.high)

    def places(self, column: Column, rows: Ints) -> Floats:
        """Where to draw these rows. Those in a band are spread over it, always in the same way."""
        places = column.values[rows].astype(np.float64, copy=False)
        if not self.spec.kind.has_levels and not self.strip:
            return places
        spread = np.random.default_rng(self.column).uniform(-0.36, 0.36, len(column.values))[rows]
        missing = places < 0 if self.spec.kind.has_levels else np.isnan(places)
        present = places + spread if self.spec.kind.has_levels else places
        return np.where(missing, self.present.low + (spread - 0.5) * self.strip, present)

    def values(self, places: Floats) -> Array:
        """The column's stored values at these places."""
        missing = (places < self.present.low) & (self.strip > 0)
        if not self.spec.kind.has_levels:
            return np.where(missing, np.nan, places)
        levels = np.minimum(np.maximum(np.ceil(places - 0.5), 0), len(self.spec.levels) - 1)
        return np.where(missing, -1, levels).astype(np.int32)

    def ticks(self, low: float, high: float, most: int) -> list[tuple[float, str]]:
        """About `most` labelled levels, or half as many numbers."""
        span = Span(max(low, self.present.low), high)
        most = max(most if self.spec.kind.has_levels else most // 2, 1)
        if span.length <= 0:
            ticks = []
        elif self.spec.kind.has_levels:
            ticks = _level_ticks(self.spec.levels, span, most)
        else:
            ticks = (date_ticks if self.spec.kind is Kind.DATE else number_ticks)(*span, most)
        middle = self.present.low - self.strip / 2
        if not self.strip or middle < low:
            return ticks
        clear = middle + 0.6 * (high - low) / most
        kept = (tick for tick in ticks if tick[0] > clear or self.spec.kind.has_levels)
        return [(middle, "missing"), *kept]


def short_number(number: float, tolerance: float) -> float:
    """The decimal with the fewest digits within `tolerance` of `number`."""
    if abs(number) <= tolerance:
        return 0.0
    shortened = (float(f"{number:.{digits}g}") for digits in range(1, 18))
    return next(each for each in shortened if abs(each - number) <= tolerance)


def short_value(spec: ColumnSpec, value: float, tolerance: float) -> float:
    """As `short_number`, but a date becomes a whole day, hour, minute or second."""
    if spec.kind is not Kind.DATE:
        return short_number(value, tolerance)
    units = (_SECONDS[unit] for unit in ("Dhms" if spec.has_time else "D"))
    wholes = [float(round(value / unit) * unit) for unit in units]
    return next((each for each in wholes if abs(each - value) <= tolerance), wholes[-1])


def shown_value(spec: ColumnSpec, value: float) -> str:
    return value_text(spec, value) or "missing"


def _level_ticks(levels: tuple[str, ...], span: Span, most: int) -> list[tuple[float, str]]:
    shown = range(math.ceil(span.low), min(math.floor(span.high) + 1, len(levels)))
    step = max(math.ceil(len(shown) / most), 1)
    names = {float(at): " ".join(levels[at].split()) for at in shown[::step]}
    return [(at, shortened(name, _LONGEST_TICK, middle=True)) for at, name in names.items()]
