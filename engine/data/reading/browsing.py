"""Filtering, searching and sorting rows, in array operations that release the GIL."""

import re
from collections.abc import Sequence
from contextlib import suppress

import msgspec
import numpy as np

from engine.arrays import Array, Ints, Mask
from engine.data.core.formatting import CALENDAR, DAY, value_text
from engine.data.core.naming import listed
from engine.data.core.table import Column, ColumnSpec, Kind
from engine.errors import UserError
from engine.progress import Progress

_LEVELS_AT_ONCE = 20_000
_PERIOD = re.compile(r"\d{4}(-\d\d(-\d\d)?)?")


class Filter(msgspec.Struct, frozen=True, omit_defaults=True):
    """Which values of a column to keep. Both ends of the range are included."""

    column: str
    low: float | None = None
    high: float | None = None
    # The levels to keep or, with `all_but`, to leave out.
    levels: tuple[str, ...] = ()
    all_but: bool = True
    present: bool = True
    missing: bool = False

    def suits(self, spec: ColumnSpec) -> bool:
        if spec.kind.has_levels:
            return self.low is None and self.high is None
        ends = [end for end in (self.low, self.high) if end is not None]
        in_calendar = all(CALENDAR[0] <= end < CALENDAR[1] for end in ends)
        return not self.levels and (in_calendar or spec.kind is not Kind.DATE)

    def keeps(self, column: Column) -> Mask:
        values, missing = column.values, column.missing()
        kept: Mask = ~missing & self.present
        if column.kind.has_levels:
            named = set(self.levels)
            chosen = [(level in named) != self.all_but for level in column.levels]
            kept &= np.array([*chosen, False])[values]
        if self.low is not None:
            kept &= values >= self.low
        if self.high is not None:
            kept &= values <= self.high
        return kept | missing if self.missing else kept

    def text(self, spec: ColumnSpec) -> str:
        name = self.column
        if not self.present or not (self.levels or self.all_but):
            return f"{name} is missing" if self.missing else f"{name}: nothing"
        if self.levels:
            said = f"{name}: {'not ' * self.all_but}{listed(self.levels, 3)}"
        elif self.low is None and self.high is None:
            return f"{name}: anything" if self.missing else f"{name} is not missing"
        elif self.high is None:
            said = f"{name} ≥ {value_text(spec, self.low or 0)}"
        elif self.low is None:
            said = f"{name} ≤ {value_text(spec, self.high)}"
        elif self.low == self.high:
            said = f"{name} = {value_text(spec, self.low)}"
        else:
            said = f"{name} from {value_text(spec, self.low)} to {value_text(spec, self.high)}"
        return f"{said}, or missing" if self.missing else said


def typed_range(spec: ColumnSpec, text: str) -> tuple[float, float] | None:
    """The first and last value that a typed number, moment, day, month or year stands for."""
    from engine.data.reading.date_text import day_first_in, parse_date
    from engine.data.reading.number_columns import typed_number

    text = text.strip()
    if spec.kind is Kind.CONTINUOUS:
        value = typed_number(
            spec, text, "." if "." in text and "," not in text else spec.text.decimal
        )
        return None if np.isnan(value) else (value, value)
    if _PERIOD.fullmatch(text):
        with suppress(ValueError):
            period = np.datetime64(text)
            start, stop = np.array([period, period + 1], "datetime64[s]").astype(float).tolist()
            return start, stop - (1e-3 if spec.has_time else DAY)
    value = parse_date(text, day_first_in(spec.text.date_format) is not False, spec.text.first_year)
    if np.isnan(value):
        return None
    return value, value + (DAY - 1e-3 if spec.has_time and ":" not in text else 0)


def range_filter(spec: ColumnSpec, low: str, high: str, missing: bool) -> Filter:
    """From typed ends; an empty one is open. With neither, `missing` alone is asked for."""

    def end(text: str, side: int) -> float | None:
        if not text.strip():
            return None
        if (found := typed_range(spec, text)) is None:
            raise UserError(f"“{text}” is not a {'date' if spec.kind is Kind.DATE else 'number'}.")
        return found[side]

    first, last = end(low, 0), end(high, 1)
    if first is not None and last is not None and first > last:
        raise UserError("The range starts after it ends.")
    present = not missing or (first, last) != (None, None)
    return Filter(spec.name, first, last, present=present, missing=missing)


def levels_containing(levels: Sequence[str], text: str, progress: Progress) -> Mask:
    """Whatever the case."""
    import pyarrow.compute as pc

    from engine.data.reading.texts import as_mask, texts_of

    found = np.zeros(len(levels), bool)
    for start in range(0, len(levels), _LEVELS_AT_ONCE):
        progress.check()
        block = slice(start, start + _LEVELS_AT_ONCE)
        found[block] = as_mask(pc.match_substring(texts_of(levels[block]), text, ignore_case=True))
    return found


def found_in(column: Column, text: str, progress: Progress) -> Mask | None:
    """The cells that contain a text, equal a number or lie in a period. None if none can."""
    if column.kind.has_levels:
        found = levels_containing(column.levels, text, progress)
        return np.append(found, False)[column.values] if found.any() else None
    ends = typed_range(column.spec, text)
    return None if ends is None else (column.values >= ends[0]) & (column.values <= ends[1])


def sorted_by(column: Column, rows: Ints, descending: bool) -> Ints:
    """Missing values come last either way, and equal values stay in the file's order."""
    values = column.values[rows]
    missing = Column(column.spec, values).missing()
    known, values = rows[~missing], values[~missing]
    keys = -values if descending else values
    if not column.kind.has_levels:
        order = np.argsort(keys)
        keys, known = _ranks(keys[order]), known[order]
    # One sort of packed integers is several times quicker than a stable argsort.
    packed = np.sort(keys.astype(np.int64) << 32 | known)
    return np.concatenate([packed.astype(np.int32), rows[missing]])


def _ranks(ascending: Array) -> Ints:
    ranks = np.zeros(len(ascending), np.int32)
    np.cumsum(ascending[1:] != ascending[:-1], out=ranks[1:])
    return ranks
