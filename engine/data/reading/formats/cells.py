"""Columns of Python values, as spreadsheet and statistics libraries give them, as Arrow arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats
from engine.data.core.clock import clock_time
from engine.data.core.formatting import exact_number
from engine.data.reading.texts import as_arrow, texts_of
from engine.progress import Progress

# NumPy holds the GIL while it converts, so it gets a slice at a time.
_SLICE = 20_000


def cell_text(value: object, mark: str = ".") -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        return exact_number(value).replace(".", mark) if value == value else ""
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, timedelta):
        return clock_time(value.total_seconds())
    return "" if value is None else str(value)


def cell_array(values: Sequence[Any], mark: str, progress: Progress) -> Any:
    """Numbers or dates if all values are such, and otherwise text. None is a blank."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds & {time, timedelta}:
        values = [_as_duration(value) for value in values]
    slices = []
    for start in range(0, len(values) or 1, _SLICE):
        progress.check()
        slices.append(_converted(values[start : start + _SLICE], kinds, mark))
    return pa.concat_arrays(slices)


def clock_array(seconds: Floats) -> Any:
    """Times of day or durations as text, which is how they are told from other numbers."""
    distinct, positions = np.unique(seconds.round(9), return_inverse=True)
    texts = (clock_time(each) if math.isfinite(each) else "" for each in distinct.tolist())
    return texts_of(texts).take(as_arrow(positions))


def _as_duration(value: Any) -> Any:
    """Among times, 25:00 in a format for times of day comes as one o'clock on 1 January 1900."""
    if isinstance(value, date) and value.year <= 1900:
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        return moment - datetime(1899, 12, 31)
    # A time that lost its format is a share of a day.
    return (
        timedelta(seconds=round(value * 86_400, 3))
        if type(value) is float and 0 <= value < 1
        else value
    )


def _converted(values: Sequence[Any], kinds: set[type], mark: str) -> Any:
    if kinds == {int}:
        known = np.array([value is not None for value in values], bool)
        return as_arrow(np.array([value or 0 for value in values], np.int64), known)
    if kinds and kinds <= {int, float}:
        numbers = np.array(values, np.float64)
        return as_arrow(numbers, ~np.isnan(numbers))
    if kinds and kinds <= {date, datetime}:
        moments = np.array(values, "datetime64[us]")
        array = as_arrow(moments.view(np.int64), ~np.isnat(moments)).view(pa.timestamp("us"))
        return pc.cast(array, pa.date32()) if kinds == {date} else array
    return texts_of(cell_text(value, mark) for value in values)
