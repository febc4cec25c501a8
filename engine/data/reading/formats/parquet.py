"""Parquet files."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from engine.data.core.limits import check_shape
from engine.data.core.naming import listed, quoted
from engine.data.core.table import Kind
from engine.data.reading.formats.cells import clock_array
from engine.data.reading.formats.source import BLOCK_CELLS, Block, Declared, Source, column_names
from engine.data.reading.texts import as_mask, as_numpy, as_texts, texts_of
from engine.threads import thread_count

_BLOCK_BYTES = 2**24
_BLOCK_ROWS = 2**17
_BUFFER_BYTES = 2**16


def row_group_sizes(path: Path) -> list[int]:
    meta = pyarrow.parquet.read_metadata(path)
    return [meta.row_group(at).num_rows for at in range(meta.num_row_groups)]


def open_parquet(
    path: Path, wanted: Collection[str] | None = None, row_groups: Sequence[int] | None = None
) -> Source:
    """The source has at least the `wanted` columns that the file has, and never none."""
    # As nanoseconds, the old 96-bit moments would wrap around in the year 2262.
    # Without a buffer, each column of a row group would be read whole, however long.
    opened = partial(
        pyarrow.parquet.ParquetFile,
        path,
        coerce_int96_timestamp_unit="us",
        pre_buffer=False,
        buffer_size=_BUFFER_BYTES,
    )
    with opened() as file:
        schema, meta = file.schema_arrow, file.metadata
        check_shape(0, len(schema))
        groups = list(range(meta.num_row_groups) if row_groups is None else row_groups)
        rows = sum(meta.row_group(at).num_rows for at in groups)
        names, unnamed, notes = column_names(
            ["" if name.startswith("__index_level_") else name for name in schema.names]
        )
        chosen = None
        # Arrow picks columns by name, and takes a dot in one for a field of a record.
        if wanted is not None and names == schema.names and "." not in "".join(names):
            names = chosen = [name for name in names if name in wanted] or names[:1]
            schema = pa.schema([schema.field(name) for name in names])
        first: Any = next(file.iter_batches(1, groups, chosen), None) if rows else None
        encoded, row_bytes = _text_columns(meta, groups, first)
    declared = {}
    for position, (name, field) in enumerate(zip(names, schema, strict=True)):
        if pa.types.is_dictionary(field.type):
            ordered = field.type.ordered and rows > 0
            order = as_texts(first.column(position).dictionary).to_pylist() if ordered else ()
            kind = Kind.ORDINAL if ordered else Kind.NOMINAL
            declared[name] = Declared(kind, tuple(level.strip() for level in order))
        elif pa.types.is_floating(field.type) or pa.types.is_decimal(field.type):
            declared[name] = Declared(decimal=".")
    if nested := [quoted(field.name) for field in schema if pa.types.is_nested(field.type)]:
        notes.append(f"Lists and records were read as text in {listed(nested)}.")

    def blocks() -> Iterator[Block]:
        done = 0
        size = min(max(2 * BLOCK_CELLS // len(names), 2_000), _BLOCK_BYTES // row_bytes + 1)
        size, threaded = min(size, _BLOCK_ROWS), thread_count() > 1
        with opened(metadata=meta, read_dictionary=encoded) as file:
            try:
                for batch in file.iter_batches(size, groups, chosen, threaded) if rows else ():
                    done += batch.num_rows
                    yield Block([_plain(column) for column in batch.columns], done / rows)
            except (pa.ArrowException, OSError) as error:
                done += sum(meta.row_group(at).num_rows for at in range(groups[0]))
                error.add_note(f" after row {done:,}" * bool(done))
                raise

    return Source(names, blocks, notes, unnamed=unnamed, declared=declared, can_stream=True)


def _text_columns(meta: Any, row_groups: list[int], first: Any) -> tuple[list[str], int]:
    """Columns whose long texts must not be spelled out in every row, and a row's bytes without."""
    if first is None:
        return [], 1
    groups, encoded, row_bytes = [meta.row_group(at) for at in row_groups], [], 1
    for at in range(meta.num_columns):
        column = meta.schema.column(at)
        if column.physical_type != "BYTE_ARRAY":
            continue
        chunks = [group.column(at) for group in groups]
        size = sum(chunk.total_uncompressed_size for chunk in chunks)
        row_size = size // sum(group.num_rows for group in groups)
        is_text = column.logical_type.type == "STRING" and column.path in first.schema.names
        # Arrow's dictionary grows through a row group, and every batch gets a copy of it.
        if is_text and all(chunk.has_dictionary_page for chunk in chunks):
            repeats = first[column.path].nbytes > 4 * row_size + 16
            if repeats or all(map(_is_mostly_codes, chunks)):
                encoded.append(column.path)
        row_bytes += row_size
    return encoded, row_bytes + first.drop_columns(encoded).nbytes


def _is_mostly_codes(chunk: Any) -> bool:
    """Writers give up on a dictionary that grows too long, and spell out the rest."""
    dictionary = chunk.data_page_offset - (chunk.dictionary_page_offset or 0)
    is_short = chunk.total_uncompressed_size < 3 * chunk.num_values + 2**21
    return bool(is_short or 2 * dictionary > chunk.total_compressed_size)


def _plain(array: Any) -> Any:
    """The array in one of the few types that the rest of the reader knows."""
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        return array if pa.types.is_string(kind.value_type) else _plain(array.dictionary_decode())
    if types.is_duration(kind):
        per_second = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        seconds = as_numpy(pc.cast(array, pa.int64()), np.int64) / per_second
        return clock_array(np.where(as_mask(array.is_valid()), seconds, np.nan))
    if types.is_float16(kind):
        return pc.cast(array, pa.float32())
    if types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType):
        return texts_of(map(_object_text, array.to_pylist()))
    return array


def _object_text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, list | dict):
        return json.dumps(value, default=str, ensure_ascii=False)
    return "" if value is None else str(value)
