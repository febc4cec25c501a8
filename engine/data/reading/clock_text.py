"""Times of day and durations, as seconds: 14:30, 2:30 PM, 1:02:03.5, 2 days 03:00:00, 1h 30m.

In a pattern, %d, %H, %M and %S stand for runs of digits, and %S may have a fraction. %I is an hour
that goes with %p, which is am or pm. A minus in front applies to the whole.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.reading.texts import Texts, bytes_of, shapes_of

_SECONDS = {"d": 86_400, "H": 3_600, "I": 3_600, "M": 60, "S": 1}
_FRACTION = r"(?:[.,]\d{1,17})?"
_DAYS = r"(?:(?P<d>\d{1,6}) ?(?:days?|d),? ?)?"
_WITH_HALF = rf"(?P<I>\d\d?)(?::(?P<M>\d\d)(?::(?P<S>\d\d{_FRACTION}))?)? ?(?P<p>[ap]m)"
_WITH_HOURS = rf"-?{_DAYS}(?P<H>\d{{1,6}}):(?P<M>\d\d)(?::(?P<S>\d\d{_FRACTION}))?"
_WITH_MINUTES = rf"-?(?P<M>\d{{1,3}}):(?P<S>\d\d{_FRACTION})"
_WITH_WORD = r"(?P<H>\d\d?)(?: ?h ?|:)(?P<M>\d\d)(?: ?(?:Uhr|uur|hrs?|h))?"
_IN_WORDS = (
    rf"(?:PT?)?{_DAYS}T?(?:(?P<H>\d{{1,6}}) ?(?:hours?|hrs?|h),? ?)?"
    rf"(?:(?P<M>\d{{1,6}}) ?(?:minutes?|mins?|m),? ?)?"
    rf"(?:(?P<S>\d{{1,9}}{_FRACTION}) ?(?:seconds?|secs?|s))?"
)


class _Layout(NamedTuple):
    pattern: str
    # The code of each run of digits, with its first and last byte.
    fields: tuple[tuple[str, int, int], ...]
    afternoon: bool


@lru_cache(maxsize=4096)
def _layout(shape: str, minutes_first: bool) -> _Layout | None:
    colons = (_WITH_MINUTES, _WITH_HOURS) if minutes_first else (_WITH_HOURS, _WITH_MINUTES)
    for grammar in (*colons, _WITH_HALF, _IN_WORDS, _WITH_WORD):
        found = re.fullmatch(grammar, shape.replace("\u202f", " "), re.I | re.A)
        if not found or not found.lastgroup:
            continue
        parts = [(code, *found.span(code)) for code, text in found.groupdict().items() if text]
        pattern = shape
        for code, start, end in reversed(parts):
            pattern = f"{pattern[:start]}%{code}{pattern[end:]}"
        afternoon = "%p" in pattern and found["p"].lower() == "pm"
        return _Layout(pattern, tuple(part for part in parts if part[0] != "p"), afternoon)
    return None


def is_clock(text: str) -> bool:
    return len(text) < 50 and _layout(text, False) is not None


def clocks_and_patterns(texts: Texts, minutes_first: bool) -> tuple[Floats, list[str]]:
    """Trimmed cells as seconds, NaN for all that are not times, and the patterns of the others.

    With `minutes_first`, 25:30 is 25 minutes and a half.
    """
    seconds, patterns = np.full(len(texts), np.nan), set()
    shapes, shape_of = shapes_of(texts)
    data, starts = bytes_of(texts)
    for position, shape in enumerate(shapes):
        if not (layout := _layout(shape, minutes_first)):
            continue
        rows = np.flatnonzero(shape_of == position)
        total = np.full(len(rows), 43_200.0 * layout.afternoon)
        for code, start, end in layout.fields:
            places = [at for at in range(start, end) if shape[at].isdigit()]
            digits = data[np.add.outer(starts[rows], places)] - np.uint8(ord("0"))
            decimals = len(re.split("[.,]", f"{shape[start:end]}.")[1])
            value = digits @ 10.0 ** np.arange(len(places))[::-1] / 10**decimals
            if code == "I":
                value = np.where(value <= 12, value % 12, np.nan)
            elif start and shape[start - 1] == ":":
                value[value >= 60] = np.nan
            total += value * _SECONDS[code]
        seconds[rows] = -total if shape.startswith("-") else total
        patterns.add(layout.pattern)
    return seconds, sorted(patterns)


def has_minutes_first(patterns: tuple[str, ...]) -> bool:
    return "%M:%S" in patterns and "%H:%M" not in patterns
