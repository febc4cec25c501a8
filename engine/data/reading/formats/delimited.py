"""CSV, TSV and other delimited text."""

from __future__ import annotations

import csv
import io
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from engine.data.core.formatting import counted
from engine.data.core.naming import listed
from engine.data.core.options import AmbiguousFile, Choice, ReadOptions
from engine.data.reading.formats.arff import open_arff
from engine.data.reading.formats.dialect import STATED_DELIMITER, Dialect, find_dialect
from engine.data.reading.formats.footer import find_footer
from engine.data.reading.formats.layout import HEAD_ROWS, Header, find_header
from engine.data.reading.formats.page import Body, cell_at, is_word
from engine.data.reading.formats.rows import RowFilter
from engine.data.reading.formats.source import Block, Source, column_names
from engine.data.reading.formats.text_stream import TextFile, count_of, last_row_end
from engine.data.reading.texts import texts_of
from engine.errors import UserError
from engine.progress import Progress
from engine.threads import parallel_map, thread_count

_PIECE_BYTES = 2**22
_HEAD_BYTES = 2**17
_TAIL_BYTES = 2**14
_WRAPPED = re.compile('^="([^"]*)"$')


class _Parsed(NamedTuple):
    columns: list[Any]
    lines: int
    empty_lines: int


def open_delimited(
    origin: Path | bytes, options: ReadOptions, scoring: bool, progress: Progress
) -> Source:
    file = TextFile(origin, options)
    head = next(file.pieces(_HEAD_BYTES), (b"", 1.0))[0].decode()
    if head.count("\n") < 30 and len(head) > _HEAD_BYTES // 2:
        head = next(file.pieces(_PIECE_BYTES))[0].decode()
    if re.match(r"\s*(<\?xml|<!doctype|<html|<table|%PDF|\{\\rtf|[\[{]\s*[{\"])", head, re.I):
        raise UserError("This is a web page or a document, not a table. Save it as CSV or xlsx.")
    if re.match(r"(\s*%.*\n)*\s*@relation\b", head[:20_000], re.I) and isinstance(origin, Path):
        return open_arff(origin, options)
    lines = list(islice(io.StringIO(head, newline=""), 5 * HEAD_ROWS + (options.header_row or 0)))
    dialect = find_dialect(
        lines, options, isinstance(origin, Path) and origin.suffix.lower() != ".csv"
    )
    reader = dialect.reader(lines)
    rows: list[list[str]] = []
    ends = [0]
    for row in islice(reader, HEAD_ROWS + (options.header_row or 0)):
        rows.append([] if not rows and STATED_DELIMITER.match(lines[0]) else row)
        ends.append(reader.line_num)
    # Programs wrap text as ="0041" so that spreadsheets keep it as it is.
    wrapped = '="' in head and any(_WRAPPED.fullmatch(cell) for row in rows for cell in row)
    if wrapped:
        rows = [[_WRAPPED.sub(r"\1", cell) for cell in row] for row in rows]
    header = find_header(rows, options.header_row)
    names, unnamed, notes = column_names(header.names)
    above = lines[: ends[header.body]]
    found = msgspec.structs.replace(
        options,
        encoding=file.encoding or "utf-8",
        delimiter=dialect.delimiter,
        quote=dialect.quote,
        header_row=header.row,
    )

    def blocks() -> Iterator[Block]:
        body = _Body(
            dialect,
            header,
            RowFilter(header, scoring),
            progress,
            len(above),
            options,
            rows[header.body :],
        )
        size = max(_PIECE_BYTES, 2_000 * len(names))
        pieces = _without_start(file.pieces(size, dialect.quote), len("".join(above).encode()))
        while batch := list(islice(pieces, min(thread_count(), 8))):
            parsed = parallel_map(body.regular_rows, [data * (done < 1) for data, done in batch])
            for (data, done), regular in zip(batch, parsed, strict=True):
                if done < 1:
                    columns = body.parse(data, regular)
                else:
                    columns = body.last(data, options.keep_footer)
                if wrapped:
                    columns = [
                        pc.replace_substring_regex(each, _WRAPPED.pattern, r"\1")
                        for each in columns
                    ]
                columns = body.filter.apply(columns)
                body.given += len(columns[0])
                yield Block(columns, done)
        source.row_notes = body.notes()
        line_by_line = body.regular and not body.filter.notes()
        source.first_line = len(above) + 1 if line_by_line else None

    source = Source(names, blocks, header.notes + notes, unnamed=unnamed, found=found, head=rows)
    source.can_stream = isinstance(origin, Path)
    source.declared = {names[at]: said for at, said in header.declared.items() if at < len(names)}
    return source


def _without_start(
    pieces: Iterator[tuple[bytes, float]], size: int
) -> Iterator[tuple[bytes, float]]:
    for data, done in pieces:
        yield data[size:], done
        size = max(size - len(data), 0)


@dataclass
class _Body:
    """One pass over the rows below the header."""

    dialect: Dialect
    header: Header
    filter: RowFilter
    progress: Progress
    line: int  # how many lines have been read
    options: ReadOptions
    head: list[list[str]]
    rows: int = 0
    # How many of the rows were data.
    given: int = 0
    regular: bool = True
    # The first cell of each row that has too few, by its line.
    short: dict[int, str] = field(default_factory=dict)
    stray_quotes: list[int] = field(default_factory=list)
    footer_notes: list[str] = field(default_factory=list)

    @property
    def width(self) -> int:
        return len(self.header.names)

    def regular_rows(self, data: bytes) -> _Parsed | None:
        """The columns, if all rows are full and well quoted. Safe to call from several threads."""
        if not data or self.dialect.delimiter == " " or self.dialect.spaced:
            return None
        try:
            table = self._arrow_table(data)
        except pa.ArrowInvalid:
            return None
        lines = count_of(data, b"\n") or count_of(data, b"\r")
        inside: int | None = 0
        if table.num_rows != lines or self._ends_in_quote(data):
            # There are empty lines or cells of several lines, or a stray quote swallowed rows.
            inside = self.dialect.quoted_newlines(data, self.width) if b"\n" in data else None
        if inside is None or table.num_rows + inside > lines:
            return None
        columns = [
            column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
            for column in table.columns
        ]
        return _Parsed(columns, lines, lines - inside - table.num_rows)

    def parse(self, data: bytes, regular: _Parsed | None) -> list[Any]:
        """The next piece, given its `regular_rows`. What Arrow refused is read row by row."""
        if regular is None:
            return self._columns(*self._records(data))
        rows = len(regular.columns[0])
        self.line += regular.lines
        self.rows += rows
        self.filter.empty += regular.empty_lines
        self.regular &= rows == regular.lines
        return regular.columns

    def _ends_in_quote(self, data: bytes) -> bool:
        last_line = data[data.rfind(b"\n", 0, -1) + 1 :]
        return bool(self.dialect.quote) and last_line.count(self.dialect.quote.encode()) % 2 == 1

    def _arrow_table(self, data: bytes) -> Any:
        names = [str(position) for position in range(self.width)]
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.dialect.delimiter,
                quote_char=self.dialect.quote or False,
                newlines_in_values=True,
                ignore_empty_lines=self.width > 1,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )

    def _records(self, data: bytes) -> tuple[list[list[str]], list[int]]:
        """Rows, and the line on which each starts."""
        lines = list(io.StringIO(data.decode(), newline=""))
        rows, starts, start = [], [], 0
        while start < len(lines):
            # The extra line ends up inside any quote that is still open.
            first = start
            reader = self.dialect.reader(
                chain((lines[at] for at in range(first, len(lines))), "\n")
            )
            for row in reader:
                self.progress.check()
                if start == len(lines):
                    break
                end, number = first + reader.line_num, self.line + start + 1
                starts.append(number)
                if end > start + 1 and self._are_rows(lines[start:end], number):
                    self.stray_quotes.append(number)
                    rows.append(self.dialect.with_stray_quote(lines[start]))
                    start += 1
                    break
                if end > start + 1:
                    self._check_quotes(lines[start:end], number)
                rows.append(row)
                start = min(end, len(lines))
        self.line += len(lines)
        return rows, starts

    def _are_rows(self, lines: list[str], line: int) -> bool:
        """Whether the lines that a quote would make into one row are each a row of the table."""
        if self.options.quote is not None or len(lines) < 2 or self.width < 2:
            return False
        rows = [
            self.dialect.with_stray_quote(each)
            for each in (*lines[:-1][:20], lines[-1])
            if each.strip()
        ]
        if any(len(row) != self.width for row in rows):
            return False
        body = Body([row for row in self.head if "\n" not in "".join(row)] or rows)
        if any(is_word(cell_at(row, at)) for row in rows for at in body.numeric):
            return False
        # Two lines of a narrow table fit by chance, as an address with a comma may.
        known = [each for row in rows for each in body.known(row)]
        evidence = len(body.numeric) * len(rows) + sum(known)
        if evidence >= 4 or (len(rows) < 3 and evidence < 2) or not self._are_well_quoted(lines):
            return evidence >= 4
        raise AmbiguousFile(
            f"A quote on line {line:,} makes one cell of lines {line:,} to "
            f"{line + len(lines) - 1:,}, which look like rows. Which are they?",
            [
                Choice(label, msgspec.structs.replace(self.options, quote=quote), f"--quote {flag}")
                for label, quote, flag in (
                    ("Rows: quotes are plain text", "", "none"),
                    ("One cell", self.dialect.quote, shlex.quote(self.dialect.quote)),
                )
            ],
        )

    def _are_well_quoted(self, lines: list[str]) -> bool:
        try:
            list(self.dialect.reader(lines, strict=True))
        except csv.Error:
            return False
        return True

    def _check_quotes(self, lines: list[str], line: int) -> None:
        self.regular = False
        if not self._are_well_quoted(lines):
            raise UserError(
                f"Line {line:,} opens a quote that is not closed. The file is cut off, or its "
                "quotes are plain text: say so in the import options (--quote none)."
            )

    def _columns(self, rows: list[list[str]], starts: list[int]) -> list[Any]:
        width = self.width
        kept: list[list[str]] = []
        for row, line in zip(rows, starts, strict=True):
            if len(row) != width:
                if width > 1 and not "".join(row).strip():
                    self.filter.empty += 1
                    continue
                if "".join(row[width:]).strip():
                    raise UserError(
                        f"Line {line:,} has {len(row):,} cells, but the table has "
                        f"{counted(width, 'column')}. That is row "
                        f"{self.given + len(kept) + 1:,}. Put quotes around cells that hold "
                        f"{self.dialect.delimiter!r}, or set the delimiter or the row of names "
                        "in the import options (--delimiter, --header-row)."
                    )
                if row and any(self.header.names[len(row) :]):
                    self.short[line] = row[0]
                row = (row + [""] * width)[:width]
            kept.append(row)
        self.rows += len(kept)
        return [texts_of([row[position] for row in kept]) for position in range(width)]

    def last(self, data: bytes, keep_footer: bool) -> list[Any]:
        """The end of the file, without its totals and footnotes."""
        parts, quote = [], self.dialect.quote.encode()
        tail = max(_TAIL_BYTES, 50 * self.width) if len(data) > 4 * _TAIL_BYTES else len(data)
        if cut := last_row_end(data[: max(len(data) - tail, 0)], quote):
            parts.append(self.parse(data[:cut], self.regular_rows(data[:cut])))
            self.given += len(parts[0][0])
            data = data[cut:]
        rows, starts = self._records(data)
        end = len(rows)
        if not keep_footer:
            end, self.footer_notes = find_footer(rows, self.width, whole=not self.rows)
        parts.append(self._columns(rows[:end], starts[:end]))
        if rows and list(self.short) == [starts[-1]] and not data.endswith((b"\n", b"\r")):
            raise UserError(
                f"The file is cut off: its last line, {starts[-1]:,}, stops after "
                f"{len(rows[-1]):,} of {self.width:,} cells."
            )
        return [pa.concat_arrays(column) for column in zip(*parts, strict=True)]

    def notes(self) -> list[str]:
        notes = self.filter.notes() + self.footer_notes
        if self.stray_quotes:
            lines = listed([f"{line:,}" for line in self.stray_quotes])
            notes.append(
                f"A quote that would swallow the rows below it was kept as text, on line {lines}."
            )
        titles = set(self.filter.titles)
        if short := [line for line, text in self.short.items() if text.strip() not in titles]:
            notes.append(
                f"{counted(len(short), 'row')} had too few cells, first on line "
                f"{short[0]:,}; the cells at the end count as missing."
            )
        return notes
