"""Excel and OpenDocument workbooks."""

from __future__ import annotations

import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import msgspec
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from engine.data.core.formatting import counted
from engine.data.core.limits import check_shape, check_unpacked
from engine.data.core.memory import check_loadable
from engine.data.core.naming import listed, quoted
from engine.data.core.options import AmbiguousFile, Choice, ReadOptions
from engine.data.reading.formats.cells import cell_array, cell_text
from engine.data.reading.formats.footer import find_footer
from engine.data.reading.formats.layout import HEAD_ROWS, find_header
from engine.data.reading.formats.opening import damaged
from engine.data.reading.formats.percent_cells import percent_columns
from engine.data.reading.formats.rows import RowFilter
from engine.data.reading.formats.sheet_size import check_open_document, check_sheet
from engine.data.reading.formats.source import UNDECLARED, Source, table_source
from engine.data.reading.number_text import mark_of
from engine.errors import UserError
from engine.progress import Progress

_BYTES_PER_CELL = 80
_TAIL_ROWS = 500
_ABOUT = re.compile(
    r"not[ae]s?|read ?me|info|about|cover|contents|legenda?|meta ?data|hinweise|codebook", re.I
)


def open_spreadsheet(path: Path, options: ReadOptions, scoring: bool, progress: Progress) -> Source:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
                check_unpacked(unpacked)
                check_loadable(unpacked)
                check_open_document(archive)
        # By content, since the name may say otherwise.
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        with book:
            names = tuple(
                each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet
            )
            sheet = _chosen_sheet(path, book, names, options, progress)
        percents = percent_columns(path, sheet.name)
    except (CalamineError, zipfile.BadZipFile, NotImplementedError) as error:
        if "password" in str(error).lower():
            raise UserError("It is protected by a password. Save a copy without one.") from error
        if "cell limit" in str(error).lower():
            raise UserError(
                "A sheet spans more than 100 million cells, the limit. Delete any stray cell far "
                "from the table, or save the sheet as CSV."
            ) from error
        raise damaged(error) from error
    except BaseException as error:
        # The library's Rust code reports some damage with a panic, which is no Exception.
        if type(error).__name__ != "PanicException":
            raise
        raise damaged(error) from error
    source = _sheet_source(sheet, options, scoring, progress)
    source.sheets = names
    for at, name in enumerate(source.names, sheet.start[1]):
        if at in percents:
            source.declared[name] = replace(source.declared[name], is_percent=True)
    if options.sheet is None and len(names) > 1:
        others = listed([quoted(name) for name in names if name != sheet.name])
        source.notes.insert(0, f"Read the sheet {quoted(sheet.name)}, and not {others}.")
    return source


def _chosen_sheet(
    path: Path, book: Any, names: tuple[str, ...], options: ReadOptions, progress: Progress
) -> Any:
    if (wanted := options.sheet) is not None:
        if wanted not in names and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            wanted = names[int(wanted) - 1]
        if wanted not in names:
            others = listed([quoted(name) for name in names], 12)
            raise UserError(f"It has no sheet named {quoted(wanted)}, only {others}.")
        return _load(path, book, wanted)
    visible = {
        sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
    }
    sheets = []
    for name in [name for name in names if name in visible] or names:
        progress.report(None, f"Reading the sheet {quoted(name)}")
        if (sheet := _load(path, book, name)).start is not None:
            sheets.append(sheet)
    if not sheets:
        raise UserError("The workbook is empty.")
    tables = [sheet for sheet in sheets if _holds_table(sheet)] or sheets
    if len(tables) == 1:
        return tables[0]
    raise AmbiguousFile(
        f"The workbook has {len(tables)} sheets with data. Which one should be read?",
        [
            Choice(
                f"{sheet.name}: {counted(sheet.height, 'row')}, {counted(sheet.width, 'column')}",
                msgspec.structs.replace(options, sheet=sheet.name),
                f'--sheet "{sheet.name}"',
            )
            for sheet in tables
        ],
    )


def _load(path: Path, book: Any, name: str) -> Any:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_sheet(archive, name)
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _holds_table(sheet: Any) -> bool:
    if _ABOUT.fullmatch(sheet.name.strip()):
        return False
    filled = [sum(cell != "" for cell in row) for row in sheet.to_python(nrows=HEAD_ROWS)]
    return sum(count > 1 for count in filled) > 1 or (sheet.width == 1 and sheet.height > 20)


def _rows(sheet: Any, progress: Progress) -> list[list[Any]]:
    """From the sheet's first row and its first used column, with None in blank cells."""
    check_shape(sheet.height, sheet.width)
    rows: list[list[Any]] = []
    # Empty rows share one list, so that a stray cell far below costs little.
    empty, cells = [None] * sheet.width, 0
    coming: Iterator[list[Any]] = sheet.iter_rows(empty_as_none=True)
    while batch := [
        empty if row == empty else row for row in islice(coming, 20_000 // sheet.width + 1)
    ]:
        rows += batch
        cells += sum(len(row) for row in batch if row is not empty)
        done = len(rows) / (sheet.end[0] + 1)
        if batch[-1] is not empty and cells > 200_000:
            check_loadable(cells * (1 / done - 1) * _BYTES_PER_CELL)
        progress.report(0.5 * done, "Reading")
    return rows


def _without_long_gaps(rows: list[list[Any]]) -> list[list[Any]]:
    """One empty row stands for each long run of them, so that a stray cell counts as a footnote."""
    kept: list[list[Any]] = []
    for _, same in groupby(rows, id):
        run = list(same)
        kept += run if len(run) < _TAIL_ROWS // 2 else run[:1]
    return kept


def _texts(rows: list[list[Any]]) -> list[list[str]]:
    return [[cell_text(cell) for cell in row] for row in rows]


def _sheet_source(sheet: Any, options: ReadOptions, scoring: bool, progress: Progress) -> Source:
    if sheet.start is None:
        raise UserError(f"The sheet {quoted(sheet.name)} is empty.")
    rows = _rows(sheet, progress)
    head = _texts(rows[: sheet.start[0] + HEAD_ROWS + (options.header_row or 0)])
    header = find_header(head, options.header_row)
    merged = _fill_merged(sheet, rows, header.body)
    del rows[: header.body]
    height = len(rows)
    rows = _without_long_gaps(rows)
    gaps = height - len(rows)
    footer_notes: list[str] = []
    if not options.keep_footer:
        start = max(len(rows) - _TAIL_ROWS, 0)
        width = max(sum(map(bool, row)) for row in head)
        end, footer_notes = find_footer(
            _texts(rows[start:]), sheet.width if width > 1 else 1, not start
        )
        del rows[start + end :]
    row_filter = RowFilter(header, scoring, empty=gaps)
    rows = row_filter.kept(rows)
    arrays, marks = [], []
    for position in range(sheet.width):
        progress.report(0.5 + 0.4 * position / sheet.width)
        values = [row[position] for row in rows]
        marks.append(_mark_beside_numbers(values))
        arrays.append(cell_array(values, marks[-1] or ".", progress))
    source = table_source(header.names, arrays)
    source.notes = [*header.notes, *source.notes, *row_filter.notes(), *footer_notes]
    if merged:
        source.notes.append(
            f"{counted(merged, 'merged cell')} gave their value to every row they span."
        )
    source.declared = {
        name: replace(header.declared.get(at, UNDECLARED), decimal=mark)
        for at, (name, mark) in enumerate(zip(source.names, marks, strict=True))
    }
    source.found = msgspec.structs.replace(options, sheet=sheet.name, header_row=header.row)
    source.head = head
    source.first_line = None if row_filter.notes() else header.body + 1
    return source


def _fill_merged(sheet: Any, rows: list[list[Any]], first_row: int) -> int:
    """A cell that is merged down a column shows one value for all of its rows."""
    count = 0
    ranges: list[tuple[tuple[int, int], tuple[int, int]]] = []
    with suppress(CalamineError):  # OpenDocument sheets do not tell
        ranges = sheet.merged_cell_ranges
    for (top, left), (bottom, right) in ranges:
        column = left - sheet.start[1]
        if (
            left == right
            and first_row <= top < min(bottom, len(rows))
            and 0 <= column < sheet.width
        ):
            count += 1
            for at in range(top + 1, min(bottom + 1, len(rows))):
                if rows[top][column] is not None:
                    rows[at] = [*rows[at][:column], rows[top][column], *rows[at][column + 1 :]]
    return count


def _mark_beside_numbers(values: list[Any]) -> str | None:
    """Where true numbers and text share a column, the mark with which to write them alike."""
    words = [value for value in values if type(value) is str]
    if not words or not any(type(value) is float and value % 1 for value in values):
        return None
    proofs = Counter(mark_of(word.strip()) for word in words[:500])
    return "," if proofs[","] > proofs["."] else "."
