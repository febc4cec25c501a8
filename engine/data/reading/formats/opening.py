"""Choosing the reader for a file."""

from __future__ import annotations

import csv
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
from msgspec.structs import replace

from engine.data.core.memory import OverBudget
from engine.data.core.options import (
    PARQUET_SUFFIXES,
    SPREADSHEET_SUFFIXES,
    STATISTICS_SUFFIXES,
    ReadOptions,
)
from engine.data.reading.formats.source import Source
from engine.data.reading.texts import as_texts, strings_of
from engine.errors import UserError
from engine.files import open_to_read
from engine.progress import Progress

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def damaged(error: BaseException) -> UserError:
    cause = " ".join(str(error).split())[:120].rstrip(".")
    place = "".join(getattr(error, "__notes__", ()))
    return UserError(f"The file is damaged{place}, cut off or not what its name says ({cause}).")


@contextmanager
def user_errors() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise UserError("There is not enough free memory for this table.") from None
    except FileNotFoundError as error:
        raise UserError(f"There is no such file in {Path(error.filename or '').parent}.") from None
    except OSError as error:
        raise (UserError(f"{error.strerror}.") if error.strerror else damaged(error)) from error
    except (pa.ArrowException, EOFError, zlib.error, csv.Error, UnicodeError) as error:
        raise damaged(error) from error


@contextmanager
def plain_errors(origin: Path | bytes) -> Iterator[None]:
    """Turn what can go wrong while reading into one line that names the file."""
    name = origin.name or str(origin) if isinstance(origin, Path) else "the pasted text"
    try:
        with user_errors():
            yield
    except UserError as error:
        if type(error) not in (UserError, OverBudget):
            raise
        raise type(error)(f"Cannot read {name}. {error}") from error


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in PARQUET_SUFFIXES


def open_source(
    origin: Path | bytes, options: ReadOptions, progress: Progress, scoring: bool = False
) -> Source:
    """Open a file, or pasted text given as UTF-8."""
    source = _by_format(origin, options, progress, scoring)
    if options.delimiter is not None or not (delimiter := _delimiter_within_cells(source)):
        return source
    from engine.data.reading.formats.delimited import open_delimited

    lines = [line for block in source.blocks() for line in strings_of(as_texts(block.columns[0]))]
    text = "\n".join([source.names[0], *lines, ""]).encode()
    inner = open_delimited(
        text, replace(options, delimiter=delimiter, header_row=1), scoring, progress
    )
    inner.notes = [*source.notes, "Each row was held in one cell, and was split.", *inner.notes]
    inner.found, inner.sheets, inner.head = source.found, source.sheets, source.head
    return inner


def _delimiter_within_cells(source: Source) -> str | None:
    """A spreadsheet that expects semicolons puts each line of a CSV file in its first column."""
    if len(source.names) != 1 or not source.found.header_row:
        return None
    cells = [row[0] for row in source.head[source.found.header_row - 1 :] if row and row[0]]
    for delimiter in ",;\t":
        if len(cells) > 2 and all(delimiter in cell for cell in cells) and ", " not in cells[0]:
            return delimiter
    return None


def _by_format(
    origin: Path | bytes, options: ReadOptions, progress: Progress, scoring: bool
) -> Source:
    """Each format's library is imported on use."""
    if isinstance(origin, Path):
        if origin.is_dir():
            from engine.data.reading.formats.folders import open_folder

            return open_folder(origin, options, progress, scoring)
        with open_to_read(origin) as file:
            start = file.read(4)
        if not start:
            raise UserError("The file is empty.")
        suffix = origin.suffix.lower()
        # Many programs save tab-separated text as .xls, and people rename workbooks to .csv.
        if start in _WORKBOOK_STARTS or (suffix in SPREADSHEET_SUFFIXES and suffix != ".xls"):
            from engine.data.reading.formats.spreadsheets import open_spreadsheet

            return open_spreadsheet(origin, options, scoring, progress)
        if is_parquet(origin):
            from engine.data.reading.formats.parquet import open_parquet

            return open_parquet(origin)
        if suffix in STATISTICS_SUFFIXES:
            from engine.data.reading.formats.statistics import open_statistics

            return open_statistics(origin, options, progress)
        if suffix == ".arff":
            from engine.data.reading.formats.arff import open_arff

            return open_arff(origin, options)
    from engine.data.reading.formats.delimited import open_delimited

    return open_delimited(origin, options, scoring, progress)
