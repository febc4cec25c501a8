"""Refusing a small workbook whose sheet would fill the memory, before it is loaded.

The library holds every cell between a sheet's corners, and a copy of a shared text for each use.
"""

from __future__ import annotations

import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from xml.etree import ElementTree

from engine.data.core.memory import check_loadable
from engine.data.core.naming import quoted
from engine.errors import UserError

MOST_EMPTY_CELLS = 15_000_000
_MOST_REPEATED_TEXT = 2**28
# A larger sheet is believed if it states a small size.
_SEARCHED_BYTES = 2**22
_FEWEST_BYTES_PER_CELL = 15
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^>]*?\br="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>')
_RECORD_HEAD = re.compile(rb"([\x80-\xff]?[\0-\x7f])([\x80-\xff]{0,3}[\0-\x7f])")
_ROW_RECORD, _CELL_RECORDS = 0, range(2, 12)
_SHARED_TEXT = re.compile(rb't="s"[^>]*><(?:\w+:)?v>(\d+)<')


def check_sheet(archive: zipfile.ZipFile, name: str) -> None:
    if member := sheet_member(archive, name):
        _check_corners(archive, member, name)
        _check_shared_texts(archive, member, name)
    elif "xl/workbook.bin" in archive.namelist():
        _check_binary_sheet(archive, name)


def sheet_member(archive: zipfile.ZipFile, name: str) -> str | None:
    try:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    except (KeyError, ElementTree.ParseError):
        return None  # another format, or damage that the library will name
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for sheet in book.iterfind(".//{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        member = "xl/" + targets.get(link, "").removeprefix("/xl/")
        if sheet.get("name") == name and member in archive.namelist():
            return member
    return None


def _check_corners(archive: zipfile.ZipFile, member: str, name: str) -> None:
    size = archive.getinfo(member).file_size
    letters: set[bytes] = set()
    rows, rest = 0, b""
    with archive.open(member) as file:
        while text := file.read(2**18):
            # The stated size includes formatted blanks, so only a small one settles the matter.
            stated = re.search(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d+)"', text[:2_000])
            if (
                stated
                and size > _SEARCHED_BYTES
                and column_number(stated[1]) * int(stated[2]) < MOST_EMPTY_CELLS
            ):
                return
            found, rest = _FILLED_CELL.findall(rest + text), text[-200:]
            letters.update(column for column, _ in found)
            rows = max(rows, int(found[-1][1]) if found else 0)
    _check_span(
        name, rows, max(map(column_number, letters), default=0), size // _FEWEST_BYTES_PER_CELL
    )


def _check_binary_sheet(archive: zipfile.ZipFile, name: str) -> None:
    """The same for xlsb. A sheet's record holds the id of its link and then its name, in UTF-16."""
    try:
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.bin.rels"))
    except (KeyError, ElementTree.ParseError):
        return
    book = archive.read("xl/workbook.bin")
    for link in links:
        member = "xl/" + link.get("Target", "").removeprefix("/xl/")
        texts = (text.encode("utf-16-le") for text in (link.get("Id", ""), name))
        record = b"".join((len(text) // 2).to_bytes(4, "little") + text for text in texts)
        is_own = record in book and member in archive.namelist()
        if not is_own or archive.getinfo(member).file_size > _SEARCHED_BYTES:
            continue
        rows = columns = row = filled = 0
        for kind, number in _binary_records(archive.read(member)):
            if kind == _ROW_RECORD:
                row = number + 1
            elif kind in _CELL_RECORDS:
                rows, columns, filled = max(rows, row), max(columns, number + 1), filled + 1
        _check_span(name, rows, columns, filled)


def _binary_records(data: bytes) -> Iterator[tuple[int, int]]:
    """Each record's kind and first number. Kind and length are written seven bits to a byte."""
    at = 0
    while head := _RECORD_HEAD.match(data, at):
        kind, length = (sum((x & 127) << 7 * i for i, x in enumerate(f)) for f in head.groups())
        yield kind, int.from_bytes(data[head.end() : head.end() + 4], "little")
        at = head.end() + length


def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _check_span(name: str, rows: int, columns: int, most_filled: int) -> None:
    if rows * columns - most_filled > MOST_EMPTY_CELLS:
        raise UserError(
            f"The sheet {quoted(name)} is nearly empty, but reaches row {rows:,} and column "
            f"{columns:,}. Delete the stray cells far from the table, or save the sheet as CSV."
        )


def _check_shared_texts(archive: zipfile.ZipFile, member: str, name: str) -> None:
    shared = "xl/sharedStrings.xml"
    if shared not in archive.namelist():
        return
    most_cells = archive.getinfo(member).file_size // _FEWEST_BYTES_PER_CELL
    if most_cells * archive.getinfo(shared).file_size < _MOST_REPEATED_TEXT:
        return
    lengths = list(map(len, re.split(rb"<(?:\w+:)?si\b", archive.read(shared))[1:]))
    if most_cells * max(lengths, default=0) < _MOST_REPEATED_TEXT or max(lengths) < 1_000:
        return
    uses = Counter(map(int, _SHARED_TEXT.findall(archive.read(member))))
    total = sum(lengths[at] * (count - 1) for at, count in uses.items() if at < len(lengths))
    if total > max(_MOST_REPEATED_TEXT, 10 * archive.getinfo(member).file_size):
        raise UserError(
            f"The sheet {quoted(name)} repeats long texts, {total / 2**30:,.1f} GB in all. "
            "Shorten them, or save the table as Parquet."
        )
    check_loadable(4 * total)


def check_open_document(archive: zipfile.ZipFile) -> None:
    """Its sheets are loaded together, and runs of empty rows and cells are written as counts."""
    if "content.xml" not in archive.namelist():
        return
    if (size := archive.getinfo("content.xml").file_size) > _SEARCHED_BYTES:
        return
    rows = columns = row = column = 0
    name = ""
    tags = rb"<table:(table|table-row|table-cell|covered-table-cell)(?=[ />])([^>]*)>"
    for tag, settings in re.findall(tags, archive.read("content.xml")):
        repeats = re.search(rb'-repeated="(\d{1,9})"', settings)
        count = int(repeats[1]) if repeats else 1
        if tag == b"table":
            rows = columns = row = 0
            name = (re.findall(rb'table:name="([^"]*)"', settings) or [b""])[0].decode()
        elif tag == b"table-row":
            row, column = row + count, 0
        else:
            column += count
            if b"value-type" in settings:
                rows, columns = max(rows, row), max(columns, column)
                _check_span(name, rows, columns, size // _FEWEST_BYTES_PER_CELL)
