"""A folder of CSV or Parquet files as one table, also as Spark and Hive write it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
from msgspec import structs

from engine.data.core.formatting import counted
from engine.data.core.naming import listed, quoted
from engine.data.core.options import AmbiguousFile, ReadOptions
from engine.data.core.sampled import SourceFile, source_files
from engine.data.reading.formats.opening import is_parquet, open_source, user_errors
from engine.data.reading.formats.parquet import open_parquet
from engine.data.reading.formats.source import Block, Source
from engine.data.reading.texts import as_arrow, texts_of
from engine.errors import UserError
from engine.progress import Progress

_HIVE_MISSING = "__HIVE_DEFAULT_PARTITION__"


def open_folder(path: Path, options: ReadOptions, progress: Progress, scoring: bool) -> Source:
    files = source_files(path)
    if not files:
        raise UserError("The folder has no CSV or Parquet files.")
    if len(kinds := {is_parquet(path / file.name): file.name for file in files}) > 1:
        both = listed(list(kinds.values()))
        raise UserError(f"The folder has both Parquet and text files, such as {both}.")
    options, largest = member_options(path, files, options), _largest(files)
    with naming_member(largest):
        model = open_member(path, largest, options, progress, scoring)
    size = sum(file.size for file in files)

    def blocks() -> Iterator[Block]:
        before, counts, notes = 0, [], []
        for file in files:
            with naming_member(file.name):
                member, rows = open_member(path, file.name, options, progress, scoring), 0
                order = _order(member, model, largest)
                for block in member.blocks():
                    rows += len(block.columns[0])
                    done = (before + block.done * file.size) / size
                    yield Block([block.columns[at] for at in order], done)
            before += file.size
            counts.append(rows)
            notes += [f"{file.name}: {note}" for note in member.row_notes]
        more = [f"There are {counted(len(notes) - 10, 'more such note')}."] * (len(notes) > 10)
        source.file_rows, source.row_notes = counts, notes[:10] + more

    notes = [f"The folder was read as one table, from {counted(len(files), 'file')}.", *model.notes]
    source = replace(model, blocks=blocks, notes=notes, first_line=None)
    return source


def _largest(files: Sequence[SourceFile]) -> str:
    return max(files, key=lambda file: file.size).name


def _order(member: Source, model: Source, model_name: str) -> list[int]:
    """Where the file has each of the folder's columns."""
    places = {name: at for at, name in enumerate(member.names)}
    if differing := [quoted(name) for name in sorted(places.keys() ^ set(model.names))]:
        raise UserError(
            f"Its columns are not those of {model_name}: only one of them has {listed(differing)}."
        )
    return [places[name] for name in model.names]


def member_options(path: Path, files: Sequence[SourceFile], options: ReadOptions) -> ReadOptions:
    """All files are laid out as the largest is: a few rows are too little to guess from."""
    with naming_member(_largest(files)):
        found = open_source(path / _largest(files), options, Progress()).found
    header_row = options.header_row
    if header_row is None and found.header_row in (0, 1):
        header_row = found.header_row
    return structs.replace(options, delimiter=found.delimiter, header_row=header_row)


@contextmanager
def naming_member(name: str) -> Iterator[None]:
    try:
        with user_errors():
            yield
    except UserError as error:
        if not name or isinstance(error, AmbiguousFile):
            raise
        raise UserError(f"In {name}: {error}") from error


def open_member(
    path: Path,
    name: str,
    options: ReadOptions,
    progress: Progress,
    scoring: bool,
    wanted: Collection[str] | None = None,
    row_groups: Sequence[int] | None = None,
) -> Source:
    """A file of a source, with a column for each key=value folder above it.

    Of a Parquet file, only the `wanted` columns and the `row_groups` are read.
    """
    if is_parquet(path / name):
        file = open_parquet(path / name, wanted, row_groups)
    else:
        file = open_source(path / name, options, progress, scoring)
    pairs = (map(unquote, part.split("=", 1)) for part in name.split("/")[:-1] if "=" in part[1:])
    keys = {key: "" if x == _HIVE_MISSING else x for key, x in pairs if key not in file.names}
    if not keys:
        return file

    def blocks() -> Iterator[Block]:
        for block in file.blocks():
            zeros = as_arrow(np.zeros(len(block.columns[0]), np.int32))
            added = [pa.DictionaryArray.from_arrays(zeros, texts_of([x])) for x in keys.values()]
            yield Block([*block.columns, *added], block.done)
        source.row_notes = file.row_notes

    source = replace(file, names=[*file.names, *keys], blocks=blocks)
    return source
