"""Opening a table whole or, if it exceeds the memory budget, on a uniform random sample."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from engine.arrays import Ints
from engine.data.core.memory import OverBudget
from engine.data.core.options import GUESS_ALL, ReadOptions
from engine.data.core.sampled import Sampled, source_files
from engine.data.core.table import Column, Kind, Table
from engine.data.reading.formats.opening import open_source, plain_errors
from engine.data.reading.proposals import is_identifier
from engine.data.reading.read import level_columns, table_of, typed_table
from engine.data.reading.surveying import MOST_DISTINCT_NUMBERS, Survey, survey
from engine.errors import UserError
from engine.progress import Progress


def open_table(
    path: Path,
    options: ReadOptions = GUESS_ALL,
    progress: Progress | None = None,
    *,
    to_scan: bool = False,
) -> tuple[Table, Sampled | None]:
    """The kinds, formats and levels of a sample's columns are those of all rows.

    With `to_scan`, a source that can be scanned is sampled at any size, even if that takes it all.
    """
    progress, path = progress or Progress(), Path(path)
    progress.report(0.0, "Reading")
    try:
        with plain_errors(path):
            files, source = source_files(path), open_source(path, options, progress)
            try:
                if not (to_scan and source.can_stream):
                    return typed_table(source, options, progress), None
            except OverBudget:
                if not source.can_stream:
                    raise
            pa.default_memory_pool().release_unused()
            found = survey(source, source.names, level_columns(source, options), progress)
            if found is None:
                raise UserError("It has column names but no rows.")
            table = table_of(source, found.found, options, progress, found.spread)
            if source_files(path) != files:
                raise UserError("It changed while it was being read.")
    finally:
        pa.default_memory_pool().release_unused()
    table = Table(tuple(_sample_of(column, found) for column in table.columns), table.notes)
    if len(found.rows) == found.total and not to_scan:
        return table, None
    counts = zip(files, source.file_rows or [found.total], strict=True)
    files = tuple(replace(file, rows=rows) for file, rows in counts)
    partial = frozenset(x.name for x in table.specs if x.kind.has_levels) & found.partial
    return table, Sampled(str(path.absolute()), files, found.rows, partial)


def _sample_of(column: Column, found: Survey) -> Column:
    spec, values = column.spec, column.values[: len(found.rows)].copy()
    if not spec.kind.has_levels and len(known := column.present()):
        is_many = spec.name in found.partial or len(np.unique(known)) > MOST_DISTINCT_NUMBERS
        known = np.array([known.min(), known.max()]) if is_many else known
        spec = replace(spec, unsampled=tuple(np.setdiff1d(known, values).tolist()))
    if column.has_missing and not Column(spec, values).has_missing:
        spec = replace(spec, unsampled_missing=True)
    if _numbers_the_rows(sample := Column(spec, values), found.rows):
        return Column(replace(spec, declared_role="ignored"), values)
    return sample


def _numbers_the_rows(column: Column, rows: Ints) -> bool:
    """Whether it is an identifier only by running in steps of one, which a sample hides."""
    if column.kind is not Kind.CONTINUOUS or np.ptp(column.values - rows) != 0:
        return False
    first_rows = Column(column.spec, column.values - rows + np.arange(len(rows)))
    return is_identifier(first_rows) and not is_identifier(column)
