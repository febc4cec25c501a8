"""A column of text as dates, with what only the whole column can tell.

That is the century of two-digit years, and the damage that a spreadsheet has done.
"""

from __future__ import annotations

import re
from datetime import date

import numpy as np
import pyarrow.compute as pc
from msgspec.structs import replace

from engine.arrays import Array, Floats, Ints, Mask
from engine.data.core.formatting import DAY
from engine.data.core.naming import quoted
from engine.data.core.options import AmbiguousFile, Choice, ReadOptions
from engine.data.core.table import Column, ColumnSpec, Kind, TextFormat
from engine.data.reading.collecting import Cells
from engine.data.reading.date_text import (
    FIRST_YEAR,
    date_format,
    date_patterns,
    dates_from_numbers,
    days_since_1970,
    has_time,
    has_two_way_dates,
    parse_dates,
)
from engine.data.reading.interpreting import Reading, compared, sliced
from engine.data.reading.number_text import parse_numbers
from engine.data.reading.texts import Texts, matches, pick, strings_of
from engine.progress import Progress

# A spreadsheet's count of days, from 1927 to 2091.
DAY_COUNT = r"^[1-6]\d{4}(?:\.\d+)?$"
_ISO_DAY = r"^\d{4}-\d\d-\d\d"
_THREE_PAIRS = r"^(\d\d)[-/.](\d\d)[-/.](\d\d)\b"
_BIRTH = re.compile(
    r"birth|born|\bdob|dob\b|nasc|nacim|naiss|geb(urt|oren)|urodz|naroz|рожд", re.IGNORECASE
)
_FUTURE = re.compile(r"matur|expir|\bdue|\bend|until|retire|scadenz|venc|fällig", re.IGNORECASE)
_DATE_NAME = re.compile(
    r"(?i:(?<![a-z])(?<!to.)(date|dob|fecha)(?![a-z])|datum|^day$)|(?<!To)Date\b"
)
_YEARS_AHEAD = 20


def read_dates(
    cells: Cells,
    progress: Progress,
    codes: tuple[str, ...] = (),
    first_year: int = FIRST_YEAR,
    repair: bool = True,
    year_first: bool = False,
    swapped: bool | None = None,
) -> Reading[bool]:
    """With `repair`, day counts among dates are dates, and swapped days and months go back.

    For a batch of a column that is known to hold dates, `swapped` says whether they were.
    """
    texts = cells.texts
    if year_first:
        texts = pc.replace_substring_regex(texts, _THREE_PAIRS, r"\3.\2.\1")
    day = sliced(lambda some: parse_dates(some, True, first_year), texts, progress)
    two_ways = has_two_way_dates(texts)
    month = day
    if two_ways:
        month = sliced(lambda some: parse_dates(some, False, first_year), texts, progress)
    counts = np.isnan(day) & np.isnan(month)
    if repair and not (swapped is None and counts.all()):
        counts[counts] = matches(pick(texts, counts), DAY_COUNT)
        numbers = parse_numbers(pick(texts, counts), ".")
        day[counts] = month[counts] = dates_from_numbers(numbers, "days")
    else:
        counts[:] = False
    if swapped is None:
        swapped = repair and two_ways and _are_swapped(texts, day, month)
    if swapped:
        _swap_back(texts, day, month)
    reading = compared(cells, {True: day, False: month}, codes, either=False)
    reading.special, reading.swapped = counts & ~np.isnan(day), swapped
    reading.first_year, reading.year_first = first_year, year_first
    return reading


def is_year_first(cells: Cells) -> bool:
    """Whether dates such as 25/04/03 begin with a few recent years and end in most days."""
    found = (re.match(_THREE_PAIRS, text) for text in strings_of(cells.texts.slice(0, 2_000)))
    parts = [tuple(map(int, each.groups())) for each in found if each]
    years, days = {each[0] for each in parts}, {each[2] for each in parts}
    if len(days) < 15 or min(days) < 1 or not 28 <= max(days) <= 31:
        return False
    return 12 < max(years) <= date.today().year % 100 and max(years) - min(years) < 10


def _iso_dates(texts: Texts, seconds: Floats) -> tuple[Mask, Array, Ints]:
    """Which texts are ISO dates, with their months and their days of the month."""
    iso = matches(texts, _ISO_DAY) & ~np.isnan(seconds)
    days = (seconds[iso] // DAY).astype(np.int64).astype("M8[D]")
    months = days.astype("M8[M]")
    return iso, months, (days - months).astype(int) + 1


def _are_swapped(texts: Texts, day: Floats, month: Floats) -> bool:
    """A spreadsheet that expects the other order makes dates of the cells that fit it, wrongly.

    The rest stay text. So no date has a day above 12, and every text has.
    """
    iso, _, day_of_month = _iso_dates(texts, day)
    if len(np.unique(day[iso] // DAY)) < 3 or day_of_month.max() > 12 or np.ptp(day_of_month) == 0:
        return False
    as_text = ~iso & ~(np.isnan(day) & np.isnan(month))
    return bool(as_text.sum() >= 3 and not (~np.isnan(day) & ~np.isnan(month))[as_text].any())


def _swap_back(texts: Texts, day: Floats, month: Floats) -> None:
    iso, months, day_of_month = _iso_dates(texts, day)
    year, month_of_year = np.divmod(months.astype(int), 12)
    moved = days_since_1970(year + 1970, day_of_month, month_of_year + 1) * DAY + day[iso] % DAY
    day[iso] = month[iso] = moved


def are_day_counts(name: str, numbers: Floats) -> bool:
    """Whether a column is named as a date, and holds a spreadsheet's days from 1968 to 2036."""
    if not _DATE_NAME.search(name):
        return False
    return bool(np.fmin.reduce(numbers) > 25_000 and np.fmax.reduce(numbers) < 50_000)


def repair_notes(name: str, reading: Reading[bool]) -> list[str]:
    notes = []
    if reading.swapped:
        notes.append(
            f"{quoted(name)}: a spreadsheet had swapped day and month in the dates with a day up "
            "to 12, and left the others as text. They were swapped back."
        )
    if reading.year_first:
        notes.append(f"{quoted(name)}: the dates were read as year, month and day.")
    if reading.special.any():
        example = quoted(reading.text(int(reading.special.argmax())))
        notes.append(f"{quoted(name)}: day counts such as {example} were read as dates.")
    return notes


def _written(reading: Reading[bool], day_first: bool) -> Mask:
    return ~np.isnan(reading.values[day_first]) & ~reading.special


def _format_of(reading: Reading[bool], day_first: bool) -> str:
    dates = np.flatnonzero(_written(reading, day_first))
    first = reading.example if reading.example is not None else dates[0] if len(dates) else None
    return "" if first is None else date_format(reading.text(first), day_first)


def _patterns_of(reading: Reading[bool], day_first: bool) -> tuple[str, ...]:
    if day_first not in reading.date_patterns:
        dates = pick(reading.cells.texts, _written(reading, day_first))
        reading.date_patterns[day_first] = date_patterns(dates, day_first)
    patterns = reading.date_patterns[day_first]
    if reading.swapped:
        patterns = tuple(pattern.replace("%Y-%m-%d", "%Y-%d-%m") for pattern in patterns)
    if reading.year_first:
        patterns = tuple(re.sub("^%d(.%m.)%y", r"%y\1%d", pattern) for pattern in patterns)
    if reading.special.any():
        return (*(patterns or ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S")), "days")
    return patterns


def date_column(name: str, reading: Reading[bool], day_first: bool, text: TextFormat) -> Column:
    """The column, with all that the reading found added to `text`."""
    day_first |= reading.year_first
    seconds, patterns = reading.values[day_first], _patterns_of(reading, day_first)
    short = any("%y" in pattern for pattern in patterns)
    text = replace(
        text,
        date_format=text.date_format or _format_of(reading, day_first),
        patterns=patterns,
        first_year=(short and reading.first_year) or first_year_around(seconds),
        strays=bool(reading.unread.any()),
    )
    spec = ColumnSpec(name, Kind.DATE, has_time=has_time(seconds), text=text)
    return Column(spec, seconds.take(reading.cells.codes))


def in_its_century(
    name: str, reading: Reading[bool], options: ReadOptions, progress: Progress
) -> Reading[bool]:
    """The dates read again, if they have two-digit years that do not run from 1969."""
    day_first = reading.proven is not False
    patterns = _patterns_of(reading, day_first)
    if reading.year_first or not any("%y" in pattern for pattern in patterns):
        return reading
    short = _written(reading, day_first) & ~matches(reading.cells.texts, r"(?:^|[^\d:+])\d{4}")
    seconds = reading.values[day_first][short if short.any() else slice(None)]
    first_year = options.first_year or _first_year(name, seconds, options)
    if first_year == FIRST_YEAR:
        return reading
    return read_dates(reading.cells, progress, reading.codes, first_year)


def _years(seconds: Floats) -> Ints:
    known = seconds[~np.isnan(seconds)].astype(np.int64)
    return np.unique(known.astype("M8[s]").astype("M8[Y]").astype(int) + 1970)


def first_year_around(seconds: Floats) -> int:
    """For dates with full years: the century in which later two-digit years would belong."""
    earliest = np.fmin.reduce(seconds, initial=np.inf)
    year = 1970 + earliest / (365.2425 * DAY)
    return int(year) - 5 if 1800 < year < FIRST_YEAR else FIRST_YEAR


def _first_year(name: str, seconds: Floats, options: ReadOptions) -> int:
    """The century for a column with two-digit years, which `seconds` has from 1969 to 2068."""
    years, now = _years(seconds), date.today().year
    if _BIRTH.search(name):
        return now - 99
    if years.max() <= now + _YEARS_AHEAD or _FUTURE.search(name):
        return FIRST_YEAR
    # Years that run on through 68 and 69 belong together, after the widest gap.
    gaps = np.diff(years, append=years[0] + 100)
    if gaps.max() > 2 * gaps[-1] and years[0] < 2000 < years[gaps.argmax() + 1]:
        return int(years[gaps.argmax() + 1] - 100 - gaps.max() // 4)
    raise AmbiguousFile(
        f"The years in {quoted(name)} have two digits: which year is {years[-1] % 100:02}?",
        [
            Choice(str(year), replace(options, first_year=first), f"--first-year {first}")
            for year, first in (
                (years[-1] - 100, int(min(now - 98, years[-1] - 100))),
                (years[-1], FIRST_YEAR),
            )
        ],
    )
