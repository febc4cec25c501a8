"""A table as an Excel workbook in which text is stored as text, so that none of it runs.

XlsxWriter makes the workbook and its header. It takes a Python call per cell, which on a million
rows lasts minutes and starves the window, so Arrow writes the sheet's other rows.
"""

import io
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_range

from engine.data.core.naming import quoted
from engine.data.reading.texts import blanks_as_nulls, bytes_of
from engine.errors import UserError

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767
_SHEET = "xl/worksheets/sheet1.xml"
_INSTEAD = "Save it as .csv or .parquet instead."
_DATE_STYLE, _TIME_STYLE = 1, 2
# Excel counts days from 1899-12-30, and is wrong before March 1900.
_DAY_OF_1970, _FIRST_DAY = 25_569, 61
_UNWRITABLE = [chr(code) for code in (*range(32), 0xFFFE, 0xFFFF) if code not in (9, 10, 13)]


def check_sheet_size(table: Any) -> None:
    sizes = ((table.num_rows, MAX_ROWS, "rows"), (table.num_columns, MAX_COLUMNS, "columns"))
    for size, limit, noun in sizes:
        if size > limit:
            raise UserError(
                f"The table has {size:,} {noun}, and an Excel sheet holds {limit:,}. {_INSTEAD}"
            )


def write_workbook(path: Path, table: Any, batches: Iterator[list[Any]]) -> None:
    """`batches` gives the table's rows, as at least one list of plain Arrow arrays."""
    names = table.column_names
    first = next(batches)
    with (
        ZipFile(_header_only(names, first)) as frame,
        ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for part in frame.namelist():
            if part != _SHEET:
                book.writestr(part, frame.read(part))
        head, end, tail = frame.read(_SHEET).partition(b"</sheetData>")
        extents = [
            f'<dimension ref="{xl_range(0, 0, rows, len(names) - 1)}"'.encode()
            for rows in (0, table.num_rows)
        ]
        # Only a sheet that may pass 2 GB gets the extended format, which older programs lack.
        huge = table.num_rows * len(names) * 90 + table.nbytes > 2e9
        with book.open(_SHEET, "w", force_zip64=huge) as sheet:
            sheet.write(head.replace(extents[0], extents[1]))
            row = 2
            for columns in chain([first], batches):
                sheet.write(bytes_of(_rows(names, columns, row))[0].data)
                row += len(columns[0])
            sheet.write(end + tail)


def _header_only(names: Sequence[str], sample: list[Any]) -> io.BytesIO:
    memory = io.BytesIO()
    with xlsxwriter.Workbook(memory, {"in_memory": True}) as book:
        # Styles are numbered in the order of their first use.
        for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"):
            book.add_format({"num_format": form})._get_xf_index()
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True, "bottom": 1})
        sheet.freeze_panes(1, 0)
        for at, (name, column) in enumerate(zip(names, sample, strict=True)):
            sheet.write_string(0, at, name, bold)
            longest = pc.max(pc.utf8_length(column.slice(0, 200).cast(pa.string()))).as_py() or 0
            widest = 60 if pa.types.is_string(column.type) else 19
            sheet.set_column(at, at, min(max(len(name), min(longest, widest), 6), 60) + 2)
    return memory


def _joined(*parts: Any) -> Any:
    return pc.binary_join_element_wise(*parts, "")


def _rows(names: Sequence[str], columns: list[Any], first_row: int) -> Any:
    numbers = pa.array(range(first_row, first_row + len(columns[0])), pa.int32()).cast(pa.string())
    cells = [
        _joined(f'<c r="{xl_col_to_name(at)}', numbers, _content(name, column)).fill_null("")
        for at, (name, column) in enumerate(zip(names, columns, strict=True))
    ]
    return _joined('<row r="', numbers, '">', *cells, "</row>")


def _content(name: str, column: Any) -> Any:
    """Each cell's XML from the end of its reference on; null for an empty cell."""
    kind = column.type
    if pa.types.is_string(kind):
        return _text(name, column)
    if pa.types.is_boolean(kind):
        return _value(column.cast(pa.int8()), ' t="b"')
    if pa.types.is_temporal(kind):
        micros = column.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
        days = pc.add(pc.divide(micros.cast(pa.float64(), safe=False), 86_400e6), _DAY_OF_1970)
        whole = pc.all(pc.equal(days, pc.floor(days))).as_py()
        cells = _value(days, f' s="{_DATE_STYLE if whole else _TIME_STYLE}"')
        fits = pc.greater_equal(days, _FIRST_DAY)
    elif pa.types.is_floating(kind):
        column = pc.if_else(pc.is_nan(column), None, column)
        cells, fits = _value(column), pc.is_finite(column)
    else:
        # Excel keeps 15 digits, which would change a long account number.
        cells, fits = _value(column), pc.less(pc.abs(column.cast(pa.float64(), safe=False)), 1e15)
    if pc.all(fits, min_count=0).as_py():
        return cells
    return pc.if_else(fits, cells, _text(name, column.cast(pa.string())))


def _value(numbers: Any, attribute: str = "") -> Any:
    return _joined(f'"{attribute}><v>', numbers.cast(pa.string()), "</v></c>")


def _text(name: str, texts: Any) -> Any:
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
    return _joined('" t="inlineStr"><is><t xml:space="preserve">', texts, "</t></is></c>")
