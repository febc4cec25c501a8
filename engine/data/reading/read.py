"""From a file, or pasted text, to a typed table."""

from __future__ import annotations

from pathlib import Path

import pyarrow as pa

from engine.data.core.formatting import counted
from engine.data.core.naming import listed, quoted
from engine.data.core.options import GUESS_ALL, ReadOptions
from engine.data.core.table import Column, Table
from engine.data.reading.collecting import Cells, Numbers, collect
from engine.data.reading.conversion import converted, without_codes
from engine.data.reading.formats.opening import open_source, plain_errors
from engine.data.reading.formats.source import Source
from engine.data.reading.inference import Inference
from engine.errors import UserError
from engine.progress import Progress


def read_table(
    path: Path, options: ReadOptions = GUESS_ALL, progress: Progress | None = None
) -> Table:
    """What was skipped or merged is in the table's notes. Raises AmbiguousFile to ask."""
    return _read(Path(path), options, progress or Progress())


def read_pasted(
    text: str, options: ReadOptions = GUESS_ALL, progress: Progress | None = None
) -> Table:
    return _read(text.encode(errors="replace"), options, progress or Progress())


def _read(origin: Path | bytes, options: ReadOptions, progress: Progress) -> Table:
    progress.report(0.0, "Reading")
    with plain_errors(origin):
        table = typed_table(open_source(origin, options, progress), options, progress)
    pa.default_memory_pool().release_unused()
    return table


def typed_table(source: Source, options: ReadOptions, progress: Progress) -> Table:
    found = collect(source, set(source.names), level_columns(source, options), progress)
    if not _row_count(next(iter(found.values()))):
        raise UserError("It has column names but no rows.")
    return table_of(source, found, options, progress)


def level_columns(source: Source, options: ReadOptions) -> set[str]:
    """The columns that must be read as text. Checks that the options suit the source."""
    for name in (*options.kinds, *options.orders, *options.missing):
        if name not in source.names:
            raise UserError(f"It has no column named {name!r}.")
    if not source.names:
        raise UserError("It has no columns.")
    return {name for name in source.names if _wants_levels(source, options, name)}


def table_of(
    source: Source,
    found: dict[str, Numbers | Cells],
    options: ReadOptions,
    progress: Progress,
    spread: slice = slice(None),
) -> Table:
    """Judge the collected columns, each of which is then let go."""
    inference = Inference(source, options, progress, spread)
    for name in source.names:
        progress.report(0.92, "Working out the kinds of the columns")
        inference.survey(name, found[name])
    columns = []
    notes: list[str] = []
    for position, name in enumerate(source.names):
        progress.report(0.94 + 0.06 * position / len(source.names))
        column = inference.column(name, found.pop(name))
        columns.append(_as_chosen(column, options, notes))
    empty = {column.name for column in columns if _is_empty(column)}
    columns = [column for column in columns if column.name not in empty & source.unnamed]
    if not columns:
        raise UserError("It has no values.")
    return Table(
        tuple(columns),
        (
            *source.notes,
            *source.row_notes,
            *_column_notes(source, empty),
            *inference.notes,
            *inference.marker_notes(),
            *notes,
        ),
    )


def _wants_levels(source: Source, options: ReadOptions, name: str) -> bool:
    declared = source.declared[name].kind if name in source.declared else None
    return any(kind and kind.has_levels for kind in (options.kind_of(name), declared))


def _row_count(found: Numbers | Cells) -> int:
    return len(found.values if isinstance(found, Numbers) else found.codes)


def _is_empty(column: Column) -> bool:
    return bool(Column(column.spec, column.values[:64]).missing().all() and column.missing().all())


def _as_chosen(column: Column, options: ReadOptions, notes: list[str]) -> Column:
    if codes := (*options.missing.get(column.name, ()), *options.missing_everywhere):
        column, said = without_codes(column, codes)
        notes += said
    if kind := options.kind_of(column.name):
        column, said = converted(column, kind, options.orders.get(column.name, ()))
        notes += said
    return column


def _column_notes(source: Source, empty: set[str]) -> list[str]:
    notes = []
    if dropped := empty & source.unnamed:
        notes.append(f"Skipped {counted(len(dropped), 'empty column')}.")
    made_up = [quoted(name) for name in source.names if name in source.unnamed - empty]
    if made_up and source.found.header_row != 0:
        notes.append(f"Columns without a name were numbered: {listed(made_up)}.")
    if named := [quoted(name) for name in source.names if name in empty - source.unnamed]:
        notes.append(f"There are no values in {listed(named)}.")
    return notes
