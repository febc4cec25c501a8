"""Writing a table as CSV, an Excel workbook or Parquet."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from engine.data.reading.texts import as_texts, blanks_as_nulls, spelled_out_bytes
from engine.data.writing.formats import TABLE_FORMATS
from engine.data.writing.plain_text import FORMULA_START, HARMLESS, guarded
from engine.data.writing.workbook import MAX_ROWS, Worksheet, check_sheet_size, write_workbook
from engine.errors import UserError
from engine.files import replacing
from engine.progress import Progress
from engine.threads import parallel_map, read_ahead, thread_count

_BATCH_CELLS = 400_000
_BATCH_BYTES = 2**26
_ROW_GROUP_BYTES = 2**24
# Each column of a batch costs several calls, which would outweigh the cells of a wide table.
_FEWEST_CSV_ROWS = 2_000


def check_table_path(path: Path) -> None:
    if path.suffix.lower() not in TABLE_FORMATS:
        raise UserError(f"Cannot write {path.name}: a table is saved as .csv, .xlsx or .parquet.")


def write_table(
    path: Path, table: Any, progress: Progress | None = None, *, byte_order_mark: bool = True
) -> None:
    """`table` is a pyarrow.Table, or a mapping of names to lists or arrays of one type each.

    None and NaN in a mapping become empty cells. Excel needs the byte order mark in order to
    open a CSV file as UTF-8.
    """
    if isinstance(table, Mapping):
        table = pa.table({name: pa.array(cells, from_pandas=True) for name, cells in table.items()})
    write_tables(path, [Worksheet(table)], progress, byte_order_mark=byte_order_mark)


def write_tables(
    path: Path,
    sheets: Sequence[Worksheet],
    progress: Progress | None = None,
    *,
    byte_order_mark: bool = True,
) -> None:
    """Only a workbook takes more than one table."""
    check_table_path(path)
    progress, suffix, table = progress or Progress(), path.suffix.lower(), sheets[0].table
    if suffix == ".xlsx":
        for each in sheets:
            check_sheet_size(each.table)
    elif len(sheets) > 1:
        raise UserError(f"Cannot write {path.name}: several tables are saved as .xlsx.")
    if suffix != ".xlsx":
        write_batches(path, [table], progress, byte_order_mark=byte_order_mark)
        return
    with replacing(path) as draft:
        batches = [map(_plain, _batches(each.table, progress)) for each in sheets]
        write_workbook(draft, sheets, batches)
        progress.check()


def write_batches(
    path: Path, tables: Iterable[Any], progress: Progress, *, byte_order_mark: bool = True
) -> None:
    """One or more pyarrow.Tables of one schema, as one table. Only a workbook holds them all."""
    if path.suffix.lower() == ".xlsx":
        whole = next(_joined(tables, lambda rows, _: rows > MAX_ROWS))
        check_sheet_size(whole, "at least ")
        write_tables(path, [Worksheet(whole)], progress)
        return
    with replacing(path) as draft:
        if path.suffix.lower() == ".parquet":
            _write_parquet(draft, tables, progress)
        else:
            with draft.open("wb") as file:
                file.write("\ufeff".encode() * byte_order_mark)
                _write_csv(file, tables, progress)
        progress.check()


def _joined(tables: Iterable[Any], is_enough: Callable[[int, int], bool]) -> Iterator[Any]:
    """`is_enough` is given the rows and the bytes so far."""
    some, rows, size = [], 0, 0
    for table in tables:
        some.append(table)
        rows, size = rows + table.num_rows, size + table.nbytes
        if is_enough(rows, size):
            yield pa.concat_tables(some)
            some, rows, size = [], 0, 0
    if some:
        yield pa.concat_tables(some)


def _write_parquet(path: Path, tables: Iterable[Any], progress: Progress) -> None:
    groups = _joined(tables, lambda _, size: size > _ROW_GROUP_BYTES)
    with ExitStack() as stack:
        writer = None
        # The next rows are made while these are written.
        for table in read_ahead(groups, 1):
            writer = writer or stack.enter_context(parquet.ParquetWriter(path, table.schema))
            for batch in _batches(table, progress, 10 * _BATCH_CELLS):
                writer.write_table(batch)


def _batches(table: Any, progress: Progress, cells: int = _BATCH_CELLS) -> Iterator[Any]:
    """At least one, so that a table without rows keeps its header."""
    size, rows = max(cells // max(table.num_columns, 1), 1), max(table.num_rows, 1)
    total = sum(spelled_out_bytes(chunk) for column in table.columns for chunk in column.chunks)
    size = min(size, _BATCH_BYTES * rows // max(total, 1) + 1)
    for start in range(0, rows, size):
        progress.report(start / rows, "Writing the table")
        yield table.slice(start, size)


def _plain(batch: Any) -> list[Any]:
    """The columns as numbers, truth values, dates or text, which is all that a cell can hold."""
    columns = []
    for chunks in batch.columns:
        column = chunks.combine_chunks()
        if pa.types.is_dictionary(column.type):
            column = column.dictionary_decode()
        kind = column.type
        if pa.types.is_nested(kind) or "binary" in str(kind):
            column = pa.array([cell and str(cell) for cell in column.to_pylist()], pa.string())
        elif not (
            pa.types.is_integer(kind)
            or pa.types.is_floating(kind)
            or pa.types.is_boolean(kind)
            or pa.types.is_date(kind)
            or pa.types.is_timestamp(kind)
            or pa.types.is_decimal(kind)
        ):
            column = column.cast(pa.string())
        columns.append(column)
    return columns


def _csv_cells(column: Any) -> Any:
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring_regex(column.cast(pa.string()), r"\.0+\b", "")
    # Arrow would write an account number with an exponent.
    if pa.types.is_floating(column.type) and (pc.max(pc.abs(column)).as_py() or 0) >= 1e10:
        column = as_texts(column)
    if not pa.types.is_string(column.type):
        return column
    risky = pc.match_substring_regex(column, FORMULA_START)
    if pc.any(risky).as_py():
        risky = pc.and_not(risky, pc.match_substring_regex(column, HARMLESS))
        column = pc.if_else(risky, pc.binary_join_element_wise("'", column, ""), column)
    return blanks_as_nulls(column)


def _write_csv(file: Any, tables: Iterable[Any], progress: Progress) -> None:
    def checked_cells(column: Any) -> Any:
        progress.check()
        return _csv_cells(column)

    def lines(numbered: tuple[int, Any]) -> Any:
        number, batch = numbered
        names = [guarded(name) for name in batch.column_names]
        cells = pa.Table.from_arrays(list(map(checked_cells, _plain(batch))), names)
        sink = pa.BufferOutputStream()
        csv.write_csv(cells, sink, csv.WriteOptions(include_header=number == 0, batch_size=16_384))
        return sink.getvalue()

    batches = enumerate(
        batch
        for table in tables
        for batch in _batches(
            table, progress, max(_BATCH_CELLS, _FEWEST_CSV_ROWS * table.num_columns)
        )
    )
    while some := list(islice(batches, thread_count())):
        file.writelines(parallel_map(lines, some))
