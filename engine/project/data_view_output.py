"""Rows of a sheet as a file, or as text to paste into a spreadsheet."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints
from engine.data.core.table import Column, Kind
from engine.data.reading.formats.cells import clock_array
from engine.data.reading.texts import blanks_as_nulls, bytes_of, texts_of
from engine.data.writing.plain_text import guarded
from engine.data.writing.tables import write_table
from engine.errors import UserError
from engine.progress import Progress
from engine.project.archive import TEXT_RUN

MOST_COPIED_CELLS = 2_000_000


def _cells(column: Column, rows: Ints, written: Callable[[str], str] = str) -> Any:
    """An Arrow array with nulls for missing values. `written` is applied to each level."""
    values = column.values[rows]
    missing = Column(column.spec, values).missing()
    if column.kind.has_levels:
        used = np.zeros(len(column.levels) + 1, bool)
        used[values] = True
        runs = np.array_split(np.flatnonzero(used[:-1]), len(used) // TEXT_RUN + 1)
        texts = pa.concat_arrays(
            [texts_of(written(column.levels[at]) for at in run.tolist()) for run in runs]
        )
        return texts.take(pa.array((np.cumsum(used) - 1)[values], mask=missing))
    if column.kind is Kind.CONTINUOUS and column.spec.has_time:
        return blanks_as_nulls(clock_array(values))
    values[missing] = 0
    if column.kind is Kind.DATE:
        ticks = (values * 1e6).round().astype(np.int64)
        moments = pa.array(ticks, pa.timestamp("us"), mask=missing)
        return moments if column.spec.has_time else moments.cast(pa.date32(), safe=False)
    whole = (values == np.floor(values)).all() and np.abs(values).max(initial=0) < 2**53
    return pa.array(values.astype(np.int64) if whole else values, mask=missing)


def export_rows(path: Path, columns: Sequence[Column], rows: Ints, progress: Progress) -> None:
    cells = {}
    for column in columns:
        progress.check()
        cells[column.name] = _cells(column, rows)
    write_table(path, pa.table(cells), progress)


def _pasteable(text: str) -> str:
    text = guarded(text)
    return '"' + text.replace('"', '""') + '"' if any(each in text for each in '\t\r\n"') else text


def copied_rows(columns: Sequence[Column], rows: Ints, progress: Progress) -> str:
    """Tab-separated, below the columns' names unless it is a single cell."""
    count = len(columns) * len(rows)
    if count > MOST_COPIED_CELLS:
        raise UserError(
            f"That is {count:,} cells, and at most {MOST_COPIED_CELLS:,} can be copied."
            " Export the rows instead."
        )
    # A spreadsheet that saved decimal commas expects them back.
    commas = any(column.spec.text.decimal == "," for column in columns)
    texts = []
    for column in columns:
        progress.check()
        cells = _cells(column, rows, _pasteable).cast(pa.string())
        if column.kind is Kind.DATE:
            cells = pc.replace_substring_regex(cells, r"\.0+$", "")
        elif column.kind is Kind.CONTINUOUS and commas:
            cells = pc.replace_substring(cells, ".", ",")
        texts.append(cells.fill_null(""))
    if count == 1:
        return str(texts[0][0].as_py())
    lines = pc.binary_join_element_wise(pc.binary_join_element_wise(*texts, "\t"), "", "\n")
    header = "\t".join(_pasteable(column.name) for column in columns)
    return f"{header}\n{bytes_of(lines)[0].tobytes().decode()}"
