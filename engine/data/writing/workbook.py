"""Tables as an Excel workbook in which text is stored as text, so that none of it runs.

XlsxWriter makes the workbook and its header. It takes a Python call per cell, which on a million
rows lasts minutes and starves the window, so Arrow writes the sheet's other rows.
"""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_range

from engine.data.core.naming import quoted
from engine.data.reading.texts import blanks_as_nulls, bytes_of
from engine.errors import UserError

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767
_INSTEAD = "Save it as .csv or .parquet instead."
_DATE, _TIME, _WHOLE = "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "0"
# Excel counts days from 1899-12-30, and is wrong before March 1900.
_DAY_OF_1970, _FIRST_DAY = 25_569, 61
_READING_CELL = {"valign": "top", "bottom": 1, "bottom_color": "#d9dde3"}
_READING_HEADER = {"bold": True, "font_color": "#ffffff", "bg_color": "#1f4e79"}
_UNWRITABLE = [chr(code) for code in (*range(32), 0xFFFE, 0xFFFF) if code not in (9, 10, 13)]


class Worksheet(NamedTuple):
    table: Any
    name: str = ""
    # Excel's number format for each column, if any. With them, the sheet is laid out for reading.
    formats: Sequence[str] = ()
    # How many of the last rows sum up the others.
    footer: int = 0


def check_sheet_size(table: Any) -> None:
    sizes = ((table.num_rows, MAX_ROWS, "rows"), (table.num_columns, MAX_COLUMNS, "columns"))
    for size, limit, noun in sizes:
        if size > limit:
            raise UserError(
                f"The table has {size:,} {noun}, and an Excel sheet holds {limit:,}. {_INSTEAD}"
            )


def write_workbook(
    path: Path, sheets: Sequence[Worksheet], batches: Sequence[Iterator[list[Any]]]
) -> None:
    """`batches` gives each sheet's rows, as at least one list of plain Arrow arrays."""
    firsts = [next(each) for each in batches]
    headers, styles = _headers_only(sheets, firsts)
    parts = [f"xl/worksheets/sheet{at + 1}.xml" for at in range(len(sheets))]
    with ZipFile(headers) as frame, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as book:
        for part in frame.namelist():
            if part not in parts:
                book.writestr(part, frame.read(part))
        for part, (table, _, formats, _), first, rest in zip(
            parts, sheets, firsts, batches, strict=True
        ):
            head, end, tail = frame.read(part).partition(b"</sheetData>")
            extents = [
                f'<dimension ref="{xl_range(0, 0, rows, table.num_columns - 1)}"'.encode()
                for rows in (0, table.num_rows)
            ]
            # Only a sheet that may pass 2 GB gets the extended format, which older programs lack.
            huge = table.num_rows * table.num_columns * 90 + table.nbytes > 2e9
            with book.open(part, "w", force_zip64=huge) as sheet:
                sheet.write(head.replace(extents[0], extents[1]))
                row, named = 2, list(zip_longest(table.column_names, formats, fillvalue=""))
                for columns in chain([first], rest):
                    sheet.write(bytes_of(_rows(named, styles, columns, row))[0].data)
                    row += len(columns[0])
                sheet.write(end + tail)


def _headers_only(
    sheets: Sequence[Worksheet], samples: list[list[Any]]
) -> tuple[io.BytesIO, dict[str, str]]:
    """The workbook without its rows, and the attribute that gives a cell each number format."""
    memory, styles = io.BytesIO(), {"": ""}
    for_reading = any(each.formats for each in sheets)
    with xlsxwriter.Workbook(memory, {"in_memory": True}) as book:
        cell = _READING_CELL if for_reading else {}
        if for_reading:
            styles[""] = (
                f' s="{book.add_format(cell | {"text_wrap": True, "indent": 1})._get_xf_index()}"'
            )
        for form in chain([_DATE, _TIME, _WHOLE], *(each.formats for each in sheets)):
            if form not in styles:
                styles[form] = (
                    f' s="{book.add_format(cell | {"num_format": form})._get_xf_index()}"'
                )
        header = _READING_HEADER if for_reading else {"bold": True, "bottom": 1}
        left = book.add_format(header | {"align": "left", "indent": int(for_reading)})
        right = book.add_format(header | {"align": "right"})
        for (table, title, formats, footer), sample in zip(sheets, samples, strict=True):
            sheet = book.add_worksheet(_sheet_name(title, book.sheetnames))
            sheet.freeze_panes(1, 0)
            if for_reading:
                _lay_out(sheet)
            if footer:
                rows, bold = table.num_rows, book.add_format({"bold": True, "top": 1})
                always = {"type": "formula", "criteria": "TRUE", "format": bold}
                sheet.conditional_format(rows - footer + 1, 0, rows, table.num_columns - 1, always)
            columns = zip_longest(table.column_names, sample, formats)
            for at, (name, column, form) in enumerate(columns):
                sheet.write_string(0, at, name, right if form else left)
                texts = column.slice(0, 200).cast(pa.string())
                longest = pc.max(pc.utf8_length(texts)).as_py() or 0
                widest = 60 if pa.types.is_string(column.type) else 12 if form else 19
                width = max(len(name), min(longest + len(form or ""), widest), 6)
                if form and table.num_rows:
                    width = max(len(name), _shown_width(table.column(at), form))
                sheet.set_column(at, at, min(width, 60) + 2 + for_reading)
    return memory, styles


def _shown_width(numbers: Any, form: str) -> int:
    """A number that is wider than its column is shown as ####."""
    if not (pa.types.is_integer(numbers.type) or pa.types.is_floating(numbers.type)):
        return 12
    largest = (pc.max(pc.abs(numbers)).as_py() or 0) * (100 if "%" in form else 1)
    decimals = max(map(len, re.findall(r"\.0+%?(?:E\+00)?", form)), default=0)
    return len(f"-{largest:,.0f}") + decimals


def _lay_out(sheet: Any) -> None:
    """On paper it is one page wide, with its name and its header on each page."""
    sheet.hide_gridlines(2)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)
    sheet.set_header("&L&B&A")
    sheet.set_footer("&R&P")


def _sheet_name(title: str, taken: Iterable[str]) -> str | None:
    """Within Excel's rules. None gives a numbered name."""
    name = re.sub(r"[][:*?/\\\x00-\x1f]", " ", title)[:31].strip("' ")
    return None if name.lower() in ("", "history", *map(str.lower, taken)) else name


def _joined(*parts: Any) -> Any:
    return pc.binary_join_element_wise(*parts, "")


def _rows(
    named: list[tuple[str, str]], styles: dict[str, str], columns: list[Any], first_row: int
) -> Any:
    numbers = pa.array(range(first_row, first_row + len(columns[0])), pa.int32()).cast(pa.string())
    cells = [
        _joined(f'<c r="{xl_col_to_name(at)}', numbers, _content(*name, styles, column)).fill_null(
            ""
        )
        for at, (name, column) in enumerate(zip(named, columns, strict=True))
    ]
    return _joined('<row r="', numbers, '">', *cells, "</row>")


def _content(name: str, form: str, styles: dict[str, str], column: Any) -> Any:
    """Each cell's XML from the end of its reference on; null for an empty cell."""
    kind = column.type
    if pa.types.is_string(kind):
        return _text(name, column, styles[""])
    if pa.types.is_boolean(kind):
        return _value(column.cast(pa.int8()), ' t="b"')
    if pa.types.is_temporal(kind):
        micros = column.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
        days = pc.add(pc.divide(micros.cast(pa.float64(), safe=False), 86_400e6), _DAY_OF_1970)
        whole = pc.all(pc.equal(days, pc.floor(days))).as_py()
        cells = _value(days, styles[_DATE if whole else _TIME])
        fits = pc.greater_equal(days, _FIRST_DAY)
    elif pa.types.is_floating(kind):
        column = pc.if_else(pc.is_nan(column), None, column)
        cells, fits = _number(column, form, styles), pc.is_finite(column)
    else:
        # Excel keeps 15 digits, which would change a long account number.
        cells, fits = (
            _number(column, form, styles),
            pc.less(pc.abs(column.cast(pa.float64(), safe=False)), 1e15),
        )
    if pc.all(fits, min_count=0).as_py():
        return cells
    return pc.if_else(fits, cells, _text(name, column.cast(pa.string())))


def _number(numbers: Any, form: str, styles: dict[str, str]) -> Any:
    """Without a format, Excel shows a whole number of twelve digits as 1.23457E+11."""
    sizes = pc.abs(numbers.cast(pa.float64(), safe=False))
    long = not form and 1e11 <= (pc.max(sizes).as_py() or 0) < 1e15
    whole = long and pc.all(pc.equal(sizes, pc.floor(sizes))).as_py()
    return _value(numbers, styles[_WHOLE if whole else form])


def _value(numbers: Any, attribute: str) -> Any:
    return _joined(f'"{attribute}><v>', numbers.cast(pa.string()), "</v></c>")


def _text(name: str, texts: Any, style: str = "") -> Any:
    if (pc.max(pc.utf8_length(texts)).as_py() or 0) > MAX_CHARACTERS:
        raise UserError(
            f"{quoted(name)} has a cell of over {MAX_CHARACTERS:,} characters, the most that Excel"
            f" holds. {_INSTEAD}"
        )
    if pc.any(pc.match_substring_regex(texts, r"[&<>\r]|_x")).as_py():
        texts = pc.replace_substring_regex(texts, "(_x[0-9A-Fa-f]{4}_)", r"_x005F\1")
        for sign, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\r", "&#13;")):
            texts = pc.replace_substring(texts, sign, entity)
    if pc.any(pc.match_substring_regex(texts, f"[{''.join(_UNWRITABLE)}]")).as_py():
        for sign in _UNWRITABLE:
            texts = pc.replace_substring(texts, sign, f"_x{ord(sign):04X}_")
    texts = blanks_as_nulls(texts)
    return _joined(f'"{style} t="inlineStr"><is><t xml:space="preserve">', texts, "</t></is></c>")
