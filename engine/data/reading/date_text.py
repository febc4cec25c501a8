"""Dates as people write them: 2025-04-03, 03/04/2025 14:30, 3 Apr 2025, 3. März 2025, Apr-25.

In a pattern, %Y, %y, %m, %d, %H, %I, %M, %S and %f stand for runs of digits as in strftime, %b for
a word of MONTHS, %a for a weekday, %p for am or pm, and %z for an offset such as +01:00.
"""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Array, Floats
from engine.data.core.formatting import CALENDAR, DAY
from engine.data.core.table import TextFormat
from engine.data.reading.texts import (
    Texts,
    as_mask,
    as_numpy,
    blank,
    bytes_of,
    matches,
    pick,
    shapes_of,
    texts_of,
)

_MONTH_NAMES = (
    "january gennaio janeiro januar jänner enero janvier januari",
    "february febbraio fevereiro februar febrero février februari",
    "march marzo março märz mars mrz maart mrt",
    "april aprile abril avril",
    "may maggio maio mai mayo mei maj",
    "june giugno junho juni junio juin",
    "july luglio julho juli julio juillet",
    "august agosto août augustus augusti",
    "september settembre setembro septiembre septembre",
    "october ottobre outubro oktober octubre octobre",
    "november novembre novembro noviembre",
    "december dicembre dezembro dezember diciembre décembre",
)
MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
_WORD = r"[A-Za-zÀ-ÿ]{3,10}"
_TIME = (
    r"(?:(?:T|,? +|:)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    "[ \u202f]?(?P<half>[AaPp][Mm])?"
    r" ?(?:Z|UTC|GMT|(?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d)?)?)?$"
)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?P<weekday>[A-Za-zÀ-ÿ-]{2,13})\.?, )?"
_TWO_WAYS = rf"^(?P<day>\d\d?)[-/](?P<month>\d\d?)[-/]{_YEAR}{_TIME}"
# Each with its strftime form, in which "-" stands for the separator found.
_SHAPES = {
    rf"^(?P<year>\d{{4}})[-/.年년] ?(?P<month>\d\d?)[-/.月월] ?(?P<day>\d\d?)[.日일]?{_TIME}": (
        "%Y-%m-%d"
    ),
    _TWO_WAYS: "%d-%m-%Y",
    # With a short year only 03.04.25 is a date: 3.4.25 is more often a version or a section.
    rf"^(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{{4}})\.?{_TIME}": "%d-%m-%Y",
    rf"^(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)\.?{_TIME}": "%d-%m-%Y",
    rf"^{_WEEKDAY}(?P<day>\d\d?)(?:st|nd|rd|th|\.)?(?: de |[-/ ])?(?P<month>{_WORD})\.?"
    rf"(?: de |, |[-/ ])?{_YEAR}{_TIME}": "%d-%b-%Y",
    rf"^{_WEEKDAY}(?P<month>{_WORD})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? {_YEAR}{_TIME}": (
        "%b %d, %Y"
    ),
}
_ONE_DAY = re.compile("|".join(re.sub(r"\?P<\w+>", "?:", shape) for shape in _SHAPES))
_NO_DAY = "".join(f"(?P<{name}>)" for name in ("day", *re.compile(_TIME).groupindex)) + "$"
# A month stands for its first day.
_SHAPES |= {
    rf"^(?P<year>\d{{4}})[-/](?P<month>\d\d){_NO_DAY}": "%Y/%m",
    rf"^(?P<month>\d\d?)[-/](?P<year>\d{{4}}){_NO_DAY}": "%m/%Y",
    rf"^(?P<month>{_WORD})\.?[-/ ](?P<year>\d{{4}}){_NO_DAY}": "%b %Y",
    rf"^(?P<month>{_WORD})-(?P<year>\d\d){_NO_DAY}": "%b %Y",
}
_ANY_SHAPE = "|".join(re.sub(r"\?P<\w+>", "?:", shape) for shape in _SHAPES)
_ONE_DATE = re.compile(_ANY_SHAPE)
_ISO = re.compile(r"%Y-%m-%d([T ]%H:%M(:%S(\.%f)?)?)?")
FIRST_YEAR = TextFormat().first_year


def is_date(text: str) -> bool:
    """Whether one cell has the shape of a date or a month."""
    return bool(_ONE_DATE.match(text))


def is_day(text: str) -> bool:
    """The same without months, which are as often the names of columns."""
    return bool(_ONE_DAY.match(text))


def parse_dates(texts: Texts, day_first: bool, first_year: int = FIRST_YEAR) -> Floats:
    """Trimmed cells as seconds since 1970, NaN for all that are not dates.

    A time with a zone becomes UTC. Two-digit years run from `first_year`.
    """
    seconds = np.full(len(texts), np.nan)
    left = ~blank(texts)
    with suppress(pa.ArrowInvalid):
        filled = pick(texts, left)
        pc.cast(filled.slice(0, 64), pa.timestamp("us"))
        seconds[left] = as_numpy(pc.cast(filled, pa.timestamp("us")), np.int64) / 1e6
        return within_calendar(seconds)
    left &= matches(texts, _ANY_SHAPE)
    for shape in _SHAPES:
        if not left.any():
            break
        parts = pc.extract_regex(pick(texts, left), shape)
        rows = np.flatnonzero(left)[as_mask(parts.is_valid())]
        swap = shape == _TWO_WAYS and not day_first
        seconds[rows] = _seconds(parts.drop_null(), swap, first_year)
        left[rows] = False
    return within_calendar(seconds)


def within_calendar(seconds: Floats) -> Floats:
    """The last moment of 9999, with which databases mean "never", loses its fraction."""
    inside = (seconds >= CALENDAR[0]) & (seconds <= CALENDAR[1])
    return np.where(inside, np.minimum(seconds, CALENDAR[1] - 1), np.nan)


def has_two_way_dates(texts: Texts) -> bool:
    return bool(matches(texts, _TWO_WAYS).any())


def _part(parts: Any, name: str) -> Array:
    """A part as numbers, NaN where absent. Parts have few distinct values."""
    encoded = parts.field(name).dictionary_encode()
    numbers = [_part_number(name, text) for text in encoded.dictionary.to_pylist()]
    return np.array(numbers, float)[as_numpy(encoded.indices, np.int32)]


def _part_number(name: str, text: str) -> float:
    if not text:
        return np.nan
    if name == "half":
        return 12 * (text.lower() == "pm")
    if text.isalpha():
        return MONTHS.get(text.lower(), 0)
    number = float(text.replace(",", "."))
    # Negative, to tell it from a year of the first century.
    return number - 100 if (name, len(text)) == ("year", 2) else number


def _seconds(parts: Any, swap: bool, first_year: int) -> Floats:
    day, month, year = (_part(parts, name) for name in ("day", "month", "year"))
    year = np.where(year < 0, first_year + (year - first_year) % 100, year)
    # Without a day, only a likely year tells a month from a code such as 4711-02.
    day = np.where(np.isnan(day), np.abs(year - 2000) < 150, day)
    days = days_since_1970(year, *((day, month) if swap else (month, day)))
    hour, minute, second, zone, zone_minute = (
        np.nan_to_num(_part(parts, name))
        for name in ("hour", "minute", "second", "zone", "zone_minute")
    )
    half = _part(parts, "half")
    valid = (hour <= 24) & (minute < 60) & (second < 61)
    hour = np.where(np.isnan(half), hour, hour % 12 + half)
    minutes = (hour - zone) * 60 + minute - np.copysign(zone_minute, zone)
    return np.where(valid, days * DAY + minutes * 60 + second, np.nan)


def days_since_1970(year: Array, month: Array, day: Array) -> Floats:
    months = ((year - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
    start, end = (first.astype("datetime64[D]").astype(np.int64) for first in (months, months + 1))
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start)
    return np.where(valid, start + day - 1, np.nan)


def date_format(example: str, day_first: bool) -> str:
    """The strftime form of a cell that is a date."""
    for shape, form in _SHAPES.items():
        if not (found := re.match(shape, example)):
            continue
        if shape == _TWO_WAYS and not day_first:
            form = "%m-%d-%Y"
        separator = re.search(r"[-/. ]", example[found.start("day" if form[1] != "Y" else 0) :])
        form = form.replace("-", separator[0] if separator else "")
        form = form if len(found["year"]) == 4 else form.replace("%Y", "%y")
        if found["hour"]:
            form += "T" if example[found.start("hour") - 1] == "T" else " "
            form += ("%I:%M" if found["half"] else "%H:%M") + (":%S" if found["second"] else "")
            form += " %p" if found["half"] else ""
        return form
    return "%Y-%m-%d"


def date_patterns(texts: Texts, day_first: bool) -> tuple[str, ...]:
    """The patterns of cells that are all dates, or none if they are ISO dates."""
    data, starts = bytes_of(texts)
    lengths = np.diff(starts)
    if np.isin(lengths, (10, 19)).all():
        dashes = data[starts[:-1] + 4] == ord("-")
        colons = data[starts[:-1][lengths == 19] + 16] == ord(":")
        if dashes.all() and colons.all() and (data[starts[:-1] + 7] == ord("-")).all():
            return ()
    shapes = shapes_of(texts)[0]
    patterns = {_pattern(shape, day_first) for shape in shapes} - {""}
    padded = all(re.match(r"\d{4}-\d\d-\d\d($|.\d\d)", shape) for shape in shapes)
    return () if padded and all(map(_ISO.fullmatch, patterns)) else tuple(sorted(patterns))


def _pattern(cell: str, day_first: bool) -> str:
    for shape in _SHAPES:
        if not (found := re.match(shape, cell)):
            continue
        day, month = ("%m", "%d") if shape == _TWO_WAYS and not day_first else ("%d", "%m")
        codes = {
            "weekday": "%a",
            "year": "%Y" if len(found["year"]) == 4 else "%y",
            "month": month if found["month"].isdigit() else "%b",
            "day": day,
            "hour": "%I" if found["half"] else "%H",
            "minute": "%M",
            "second": "%S" + re.sub(r"\d+", "%f", (found["second"] or "")[2:]),
            "half": "%p",
            "zone": "%z",
        }
        present = [name for name in codes if found.groupdict().get(name)]
        for name in sorted(present, key=found.start, reverse=True):
            rest = "" if name == "zone" else cell[found.end(name) :]
            cell = cell[: found.start(name)] + codes[name] + rest
        return cell
    return ""


def day_first_in(form: str) -> bool | None:
    """What a strftime form says about dates such as 03/04/2025."""
    return {"%d%m": True, "%m%d": False}.get(re.sub(r"[-/. ]", "", form)[:4])


def has_time(seconds: Floats) -> bool:
    return bool((seconds % DAY > 0).any())


def parse_date(text: str, day_first: bool, first_year: int = FIRST_YEAR) -> float:
    return float(parse_dates(texts_of([text.strip()]), day_first, first_year)[0])


# Dates that are counted: the seconds in one step, and the steps from the start to 1970.
# Spreadsheets count "days"; Stata and SAS count from 1960.
COUNTED_FORMS = {
    "%s": (1, 0),
    "days": (DAY, 25_569),
    "days since 1960": (DAY, 3_653),
    "seconds since 1960": (1, 3_653 * DAY),
}
NUMBER_FORMS = ("%Y", "%Y%m%d", *COUNTED_FORMS)


def number_form(numbers: Floats, since_1960: bool = False) -> str:
    """How numbers that the user calls dates are most likely meant."""
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    if low >= 1000 and high <= 2999:
        return "%Y"
    if low >= 1000_01_01 and high <= 2999_12_31:
        return "%Y%m%d"
    if since_1960:
        return "days since 1960" if max(-low, high) < 110_000 else "seconds since 1960"
    return "days" if low >= 3000 and high < 110_000 else "%s" if high >= 1e8 else ""


def dates_from_numbers(numbers: Floats, form: str) -> Floats:
    if form in COUNTED_FORMS:
        step, start = COUNTED_FORMS[form]
        return within_calendar(np.round((numbers - start) * step) if step > 1 else numbers - start)
    packed = numbers * 10_000 + 101 if form == "%Y" else numbers
    packed = np.where((packed % 1 == 0) & (np.abs(packed) < 1e8), packed, 0)
    days = days_since_1970(packed // 10_000, packed // 100 % 100, packed % 100)
    return within_calendar(days * DAY)
