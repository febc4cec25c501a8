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
_READING_TEXT = {"align": "left", "indent": 1, "text_wrap": True}
# In characters, and in points.
_WIDEST, _LINE_HEIGHT, _TALLEST_ROW = 60, 16, 409
_READING_HEADER = {"text_wrap": True, "bold": True, "font_color": "#ffffff", "bg_color": "#1f4e79"}
_UNWRITABLE = [chr(code) for code in (*range(32), 0xFFFE, 0xFFFF) if code not in (9, 10, 13)]


class Worksheet(NamedTuple):
    table: Any
    name: str = ""
    # Excel's number format for each column, if any. With them, the sheet is laid out for reading.
    formats: Sequence[str] = ()
    # How many of the last rows sum up the others.
    footer: int = 0


def check_sheet_size(table: Any, least: str = "") -> None:
    sizes = ((table.num_rows, MAX_ROWS, "rows"), (table.num_columns, MAX_COLUMNS, "columns"))
    for size, limit, noun in sizes:
        if size > limit:
            raise UserError(
                f"The table has {least}{size:,} {noun}, and an Excel sheet holds {limit:,}."
                f" {_INSTEAD}"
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
    memory, for_reading = io.BytesIO(), any(each.formats for each in sheets)
    with xlsxwriter.Workbook(memory, {"in_memory": True}) as book:

        def style(look: dict[str, Any]) -> str:
            look = _READING_CELL | look if for_reading else look
            return f' s="{book.add_format(look)._get_xf_index()}"'

        forms = dict.fromkeys(chain([_DATE, _TIME, _WHOLE], *(each.formats for each in sheets)))
        styles = {form: style({"num_format": form}) for form in forms if form}
        styles[""] = style(_READING_TEXT) if for_reading else ""
        header = _READING_HEADER if for_reading else {"bold": True, "bottom": 1}
        left = book.add_format(header | (_READING_TEXT if for_reading else {"align": "left"}))
        right = book.add_format(header | {"align": "right"})
        for each, sample in zip(sheets, samples, strict=True):
            sheet = book.add_worksheet(_sheet_name(each.name, book.sheetnames))
            sheet.freeze_panes(1, 0)
            columns = zip_longest(each.table.column_names, sample, each.formats)
            for at, (name, column, form) in enumerate(columns):
                sheet.write_string(0, at, name, right if form else left)
                texts = column.slice(0, 200).cast(pa.string())
                longest = pc.max(pc.utf8_length(texts)).as_py() or 0
                widest = _WIDEST if pa.types.is_string(column.type) else 19
                width = max(len(name), min(longest, widest), 6)
                sheet.set_column(at, at, min(width, _WIDEST) + 2)
            if for_reading:
                _lay_out(book, sheet, each)
    return memory, styles


def _lay_out(book: Any, sheet: Any, content: Worksheet) -> None:
    """With titles on two lines. On paper it is one page wide, and each page has the header."""
    table = content.table
    for at, (name, form) in enumerate(zip(table.column_names, content.formats, strict=True)):
        halves = [max(cut, len(name) - cut - 1) for cut, sign in enumerate(name) if sign == " "]
        width = max(min(halves, default=len(name)), _shown_width(table.column(at), form))
        sheet.set_column(at, at, min(width, _WIDEST) + (2 if form else 4))
    sheet.set_row(0, 2 * _LINE_HEIGHT + 2)
    if content.footer:
        rows, bold = table.num_rows, book.add_format({"bold": True})
        always = {"type": "formula", "criteria": "TRUE", "format": bold}
        sheet.conditional_format(rows - content.footer + 1, 0, rows, table.num_columns - 1, always)
    sheet.hide_gridlines(2)
    sheet.set_landscape()
    sheet.set_margins(0.4, 0.4)
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)
    sheet.set_header("&L&B&A")
    sheet.set_footer("&R&P")


def _shown_width(column: Any, form: str) -> int:
    """In characters. A number that is wider than its column would be shown as ####."""
    if not (form and (pa.types.is_integer(column.type) or pa.types.is_floating(column.type))):
        return int(pc.max(pc.utf8_length(column.cast(pa.string()))).as_py() or 0)
    largest = (pc.max(pc.abs(column)).as_py() or 0) * (100 if "%" in form else 1)
    decimals = max(map(len, re.findall(r"\.0+%?(?:E\+00)?", form)), default=0)
    return len(f"-{largest:,.0f}") + decimals


def _heights(columns: list[Any]) -> Any:
    """Each row's attribute for room for its wrapped texts. Not every program fits rows itself."""
    lengths = [pc.utf8_length(each) for each in columns if pa.types.is_string(each.type)]
    if not lengths:
        return ""
    longest = pc.max_element_wise(0, *lengths)
    # Lines end early, at spaces.
    lines = pc.if_else(pc.greater(longest, _WIDEST), pc.divide(longest, _WIDEST - 5), 0)
    heights = pc.min_element_wise(pc.multiply(pc.add(lines, 1), _LINE_HEIGHT), _TALLEST_ROW)
    return _joined(' customHeight="1" ht="', heights.cast(pa.string()), '"')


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
    heights = _heights(columns) if styles[""] else ""
    return _joined('<row r="', numbers, '"', heights, ">", *cells, "</row>")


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
