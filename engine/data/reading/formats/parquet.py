"""Parquet files."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from engine.data.core.limits import check_memory, check_shape
from engine.data.core.naming import listed, quoted
from engine.data.core.table import Kind
from engine.data.reading.formats.cells import clock_array
from engine.data.reading.formats.source import BLOCK_CELLS, Block, Declared, Source, column_names
from engine.data.reading.texts import as_mask, as_numpy, as_texts, texts_of

_BLOCK_BYTES = 2**24


def open_parquet(path: Path) -> Source:
    # As nanoseconds, the old 96-bit moments would wrap around in the year 2262.
    opened = partial(pyarrow.parquet.ParquetFile, path, coerce_int96_timestamp_unit="us")
    with opened() as file:
        schema, rows = file.schema_arrow, file.metadata.num_rows
        check_shape(rows, len(schema))
        check_memory(rows * len(schema) * 6)
        first: Any = next(file.iter_batches(1), None)
        encoded, row_bytes = _text_columns(file, first)
    names, unnamed, notes = column_names(
        ["" if name.startswith("__index_level_") else name for name in schema.names]
    )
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
        with opened(pre_buffer=False, read_dictionary=encoded) as file:
            for batch in file.iter_batches(size):
                done += batch.num_rows
                yield Block([_plain(column) for column in batch.columns], done / rows)

    return Source(names, blocks, notes, unnamed=unnamed, declared=declared)


def _text_columns(file: Any, first: Any) -> tuple[list[str], int]:
    """Columns whose long texts must not be spelled out in every row, and a row's bytes without."""
    meta, encoded, row_bytes = file.metadata, [], 1
    groups = [meta.row_group(at) for at in range(meta.num_row_groups)]
    for at in range(meta.num_columns):
        column = meta.schema.column(at)
        if column.physical_type != "BYTE_ARRAY" or not meta.num_rows:
            continue
        chunks = [group.column(at) for group in groups]
        size = sum(chunk.total_uncompressed_size for chunk in chunks)
        is_text = column.logical_type.type == "STRING" and column.path in first.schema.names
        if is_text and all(chunk.has_dictionary_page for chunk in chunks):
            encoded.append(column.path)
        row_bytes += size // meta.num_rows
    if first is not None:
        row_bytes += first.drop_columns(encoded).nbytes
    return encoded, row_bytes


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
