"""Dates, times and durations as SPSS, Stata and SAS store them: numbers with a display format."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats
from engine.data.core.formatting import DAY
from engine.data.reading.date_text import within_calendar
from engine.data.reading.formats.cells import clock_array
from engine.data.reading.texts import as_arrow

_SINCE_1960 = 3_653 * DAY
_SINCE_1582 = 141_428 * DAY
# By program: the names of formats, and what their numbers count. The first that fits decides.
_FORMATS = {
    "spss": (
        (r"[DM]?TIME", "clock"),
        (r"[AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR", "seconds since 1582"),
    ),
    "stata": (
        (r"%-?tc(?!.*(CC|YY|DD|NN|Mon|JJJ)).*(HH|Hh).*", "milliseconds of a day"),
        (r"%-?tc.*", "milliseconds"),
        (r"%-?t?d.*", "days"),
        (r"%-?tw.*", "weeks"),
        (r"%-?tm.*", "months"),
        (r"%-?tq.*", "quarters"),
        (r"%-?th.*", "halves"),
    ),
    "sas": (
        (r"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|NLTIM\w*|([BE]|IS)8601[TL][MZ]", "clock"),
        (r"DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|NLDATM\w*|([BE]|IS)8601D[NTXZ]|EURDFDT", "seconds"),
        (
            r"DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|(WEEK|WORD)DAT[EX]"
            r"|JULIAN|JULDAY|DAY|DOWNAME|WEEKDAY|WEEK[UVW]|MONTH|MONNAME|QTRR?|YEAR|NLDATE\w*"
            r"|([BE]|IS)8601DA|EURDF\w+|MINGUO|NENGO",
            "days",
        ),
    ),
}
_MONTHS_IN = {"months": 1, "quarters": 3, "halves": 6}


def counts_of(program: str, display: str | None) -> str | None:
    """What the numbers under a display format count, if they are dates or times."""
    name = (display or "") if program == "stata" else (display or "").rstrip("0123456789.")
    fits = (unit for names, unit in _FORMATS[program] if re.fullmatch(names, name, re.IGNORECASE))
    return next(fits, None)


def as_moments(numbers: Floats, unit: str) -> Any:
    """An Arrow array of dates or, for times and durations, of text."""
    if unit == "milliseconds of a day" and (np.abs(numbers) > DAY * 1_000).any():
        unit = "milliseconds"
    if unit in ("clock", "milliseconds of a day"):
        return clock_array(numbers / (1 if unit == "clock" else 1_000))
    seconds = within_calendar(_seconds(numbers, unit))
    known = ~np.isnan(seconds)
    micros = np.round(np.where(known, seconds, 0) * 1e6).astype(np.int64)
    moments = as_arrow(micros, known).view(pa.timestamp("us"))
    return moments if (micros % (DAY * 10**6)).any() else pc.cast(moments, pa.date32())


def _seconds(numbers: Floats, unit: str) -> Floats:
    if unit == "seconds since 1582":
        return numbers - _SINCE_1582
    if unit in ("days", "seconds", "milliseconds"):
        return (
            numbers / 1_000 if unit == "milliseconds" else numbers * (DAY if unit == "days" else 1)
        ) - _SINCE_1960
    steps = np.where(np.abs(numbers) < 1e6, numbers, 0).astype(np.int64)
    # Stata's year has 52 weeks, counted from 1 January.
    months = steps // 52 * 12 if unit == "weeks" else steps * _MONTHS_IN[unit]
    days = (months - 120).astype("M8[M]").astype("M8[D]").astype(np.int64)
    days += steps % 52 * 7 * (unit == "weeks")
    return np.where(np.abs(numbers) < 1e6, days * float(DAY), np.nan)
