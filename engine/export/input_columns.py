"""The columns of a scored file as they go into the result, with one type each for all batches."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.core.table import Column
from engine.data.formulas.columns import as_read
from engine.data.reading.formats.source import Source
from engine.data.reading.matching import Matched, blank_columns
from engine.data.reading.texts import as_numpy, as_texts, blank, blanks_as_nulls, bytes_of
from engine.threads import map_columns

# A number that loses nothing by being stored as one: no leading zero, sign or grouping.
_PLAIN_NUMBER = r"^(?:-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][-+]?\d\d?)?)?$"


class InputColumns:
    """For a format that `has_types`, columns of plain numbers are stored as numbers."""

    def __init__(self, source: Source, has_types: bool) -> None:
        self._source, self._has_types = source, has_types
        # By name, the narrowest that has suited every batch. None for a column that is left out.
        self._types: dict[str, Any] = {}

    def of(self, matched: Matched) -> Any:
        """The batch's columns, or None if they need wider types than earlier batches were given."""
        raw, before = matched.raw, dict(self._types)
        own = {column.name: column for column in as_read(matched.table).columns}
        blanks = blank_columns(self._source, raw)

        def typed(name: str) -> Any:
            cells, kind = raw[name].chunk(0), before.get(name)
            narrowest = cells
            if self._has_types and pa.types.is_string(cells.type) and kind != pa.string():
                narrowest = _as_numbers(cells, own.get(name))
            found = narrowest.type if self._has_types else pa.string()
            self._types[name] = kind = _wider(kind, None if name in blanks else found)
            if kind is None or not self._has_types:
                return cells
            if pa.types.is_integer(kind) or pa.types.is_floating(kind):
                return narrowest.cast(kind, safe=False)
            return cells.cast(kind)

        columns = map_columns(typed, raw.column_names, raw.num_rows)
        if before and before != self._types:
            return None
        table = pa.Table.from_arrays(columns, raw.column_names)
        return table.drop_columns([name for name, kind in self._types.items() if kind is None])


def _wider(one: Any, other: Any) -> Any:
    if one is None or other is None or one == other:
        return other if one is None else one
    if pa.types.is_null(one) or pa.types.is_null(other):
        return other if pa.types.is_null(one) else one
    if pa.types.is_integer(one) and pa.types.is_integer(other):
        return pa.int64()
    if all(pa.types.is_integer(each) or pa.types.is_floating(each) for each in (one, other)):
        return pa.float64()
    return pa.string()


def _as_numbers(cells: Any, read: Column | None) -> Any:
    """The cells themselves, unless numbers would say the same. `read` is what the model saw."""

    def any_match(pattern: str) -> bool:
        return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())

    if not pc.all(pc.match_substring_regex(cells, _PLAIN_NUMBER), min_count=0).as_py():
        return cells
    texts = as_texts(cells)
    data, starts = bytes_of(texts)
    # More digits than any number keeps.
    if np.diff(starts).max() > 17 and any_match(r"[1-9](?:\.?\d){17}"):
        return cells
    numbers = blanks_as_nulls(cells).cast(pa.float64())
    if read is not None:
        values = np.where(blank(texts), np.nan, as_numpy(numbers, np.float64))
        # To the model, 1.200 may be a level or twelve hundred.
        if not np.array_equal(values, read.values, equal_nan=True):
            return cells
    elif any_match(r"\.\d*0$"):
        return cells
    is_whole = not ((data == ord(".")) | (data > ord("9"))).any()
    return numbers.cast(pa.int64()) if is_whole else numbers
