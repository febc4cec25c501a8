"""Reading rows to be scored or tested on, with the columns of the training table."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa

from engine.data.core.naming import listed, quoted
from engine.data.core.options import GUESS_ALL, ReadOptions
from engine.data.core.table import ColumnSpec, Kind, Table
from engine.data.formulas.columns import as_read
from engine.data.reading.collecting import Cells, Numbers, cells_of, collect
from engine.data.reading.formats.opening import open_source, plain_errors
from engine.data.reading.formats.source import UNDECLARED, Block, Source, table_source
from engine.data.reading.matcher import Matcher
from engine.data.reading.replaying import Matched as Matched
from engine.data.reading.replaying import file_specs, replayed_on
from engine.data.reading.texts import blank, spelled_out_bytes
from engine.data.reading.version_1 import old_names
from engine.errors import UserError
from engine.progress import Progress

_MOST_SPELLED_OUT = 2**27


def read_like(
    path: Path,
    specs: Sequence[ColumnSpec],
    needed: Collection[int],
    options: ReadOptions = GUESS_ALL,
    progress: Progress | None = None,
    training: Table | None = None,
    widen: bool = False,
) -> Matched:
    """Columns are matched by name. Those at the `needed` positions must be in the file.

    Computed columns are computed, so it is their sources that must be there. Given the `training`
    table, values far outside its range are pointed out. With `widen`, the specs, which must be
    those of a file, also record how this one writes each column.
    """
    progress = progress or Progress()
    prepared, wanted = specs, needed
    specs, needed = file_specs(prepared, wanted)
    training = training and as_read(training)
    with plain_errors(Path(path)):
        source = open_source(Path(path), options, progress, scoring=True)
        written = _names_in_file(specs, source)
        if options.header_row is None and (row := _row_of_names(specs, source, len(written))):
            options = msgspec.structs.replace(options, header_row=row)
            source = open_source(Path(path), options, progress, scoring=True)
            written = _names_in_file(specs, source)
        if lacking := [quoted(specs[at].name) for at in sorted(needed) if at not in written]:
            raise UserError(f"The model needs {listed(lacking, 10)}, which the file does not have.")
        blocks: list[Block] = []
        as_text = {name for at, name in written.items() if specs[at].kind.has_levels}
        found = collect(source, set(written.values()), as_text, progress, blocks.append)
        rows = sum(len(block.columns[0]) for block in blocks)
        if not rows:
            raise UserError("It has column names but no rows.")
        matcher = Matcher(source, options, progress, training, widen=widen)
        columns = {at: found[name] for at, name in written.items()}
        columns |= _stored_numbers(specs, written, source, progress)
        table = matcher.table(specs, columns, rows, needed)
    matched = Matched(
        table,
        _raw_table(source, blocks),
        matcher.unseen,
        matcher.missing,
        tuple(spec.name for at, spec in enumerate(specs) if at not in written),
        table.notes,
        matcher.unseen_rows,
    )
    cells = {specs[at].name: x for at, x in columns.items()}
    return replayed_on(matched, table.specs if widen else prepared, wanted, cells)


def record_table(specs: Sequence[ColumnSpec], record: Mapping[str, str]) -> Table:
    """One row from typed values. A name that is left out is missing; a slip is a UserError."""
    own, found = file_specs(specs, ())[0], {}
    for at, spec in enumerate(each for each in specs if each.formula is None):
        text = record.get(spec.name, "")
        found[at] = cells_of([next((x for x, label in spec.labels if label == text), text)])
    matcher = Matcher(table_source([], []), GUESS_ALL, Progress(), typed=True)
    matched = Matched(matcher.table(own, found, 1, ()), None, {}, {}, (), (), matcher.unseen_rows)
    return replayed_on(matched, specs, (), {own[at].name: x for at, x in found.items()}).table


def _stored_numbers(
    specs: Sequence[ColumnSpec], written: Mapping[int, str], source: Source, progress: Progress
) -> dict[int, Numbers | Cells]:
    """The numbers behind a file's labels and dates, where training had numbers."""
    found = {}
    for at, name in written.items():
        declared, text = source.declared.get(name, UNDECLARED), specs[at].text
        counted = text.unrecorded and text.date_format == "days"
        # Times are seconds here, whatever the file counts them in.
        is_number = specs[at].kind is Kind.CONTINUOUS and not specs[at].has_time
        if declared.stored is not None and (is_number or counted):
            found[at] = collect(table_source([name], [declared.stored]), [name], (), progress)[name]
    return found


def loose_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").split())


def _names_in_file(specs: Sequence[ColumnSpec], source: Source) -> dict[int, str]:
    """By the exact name or else, if only one column fits, regardless of case and spacing."""
    exact, taken = set(source.names), {spec.name for spec in specs}
    spare: dict[str, list[str]] = {}
    is_old = any(spec.text.unrecorded for spec in specs)
    for name in exact - taken:
        olds = old_names(name, source) if is_old else ()
        for key in set(map(loose_name, (name, *olds))):
            spare.setdefault(key, []).append(name)
    written = {}
    for position, spec in enumerate(specs):
        if spec.name in exact:
            written[position] = spec.name
        elif len(spare.get(loose_name(spec.name), ())) == 1:
            written[position] = spare.pop(loose_name(spec.name))[0]
    return written


def _row_of_names(specs: Sequence[ColumnSpec], source: Source, found: int) -> int | None:
    """A row that holds more of the model's column names than the guessed header did."""
    names = {spec.name for spec in specs}
    counts = [len(names.intersection(map(str.strip, row))) for row in source.head[:30]]
    return counts.index(max(counts)) + 1 if max(counts, default=0) > found else None


def _raw_table(source: Source, blocks: list[Block]) -> Any:
    columns = {}
    for position, name in enumerate(source.names):
        chunks = [block.columns[position] for block in blocks]
        is_text = pa.types.is_string(chunks[0].type)
        declared = source.declared.get(name, UNDECLARED)
        # Texts that were only read as codes go back, unless their repeats would fill the memory.
        encoded = pa.types.is_dictionary(chunks[0].type) and declared.kind is None
        if encoded and sum(map(spelled_out_bytes, chunks)) < _MOST_SPELLED_OUT:
            chunks = [chunk.dictionary_decode() for chunk in chunks]
        # Missing codes are cells too.
        if declared.stored is not None and pa.types.is_floating(chunks[0].type):
            chunks = [declared.stored]
        if not (name in source.unnamed and is_text and all(blank(each).all() for each in chunks)):
            columns[name] = pa.chunked_array(chunks)
    return pa.Table.from_arrays(list(columns.values()), list(columns))
