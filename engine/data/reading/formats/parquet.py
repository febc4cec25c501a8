"""Parquet files."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from engine.data.core.limits import check_memory, check_shape
from engine.data.core.naming import listed, quoted
from engine.data.core.table import Kind
from engine.data.reading.formats.source import BLOCK_CELLS, Block, Declared, Source, column_names
from engine.data.reading.texts import as_texts, texts_of


def open_parquet(path: Path) -> Source:
    with pyarrow.parquet.ParquetFile(path) as file:
        schema, rows = file.schema_arrow, file.metadata.num_rows
        check_shape(rows, len(schema))
        check_memory(rows * len(schema) * 6)
        first: Any = next(file.iter_batches(1), None)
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
    if nested := [quoted(field.name) for field in schema if pa.types.is_nested(field.type)]:
        notes.append(f"Lists and records were read as text in {listed(nested)}.")

    def blocks() -> Iterator[Block]:
        done = 0
        with pyarrow.parquet.ParquetFile(path, pre_buffer=False) as file:
            for batch in file.iter_batches(max(2 * BLOCK_CELLS // len(names), 2_000)):
                done += batch.num_rows
                yield Block([_plain(column) for column in batch.columns], done / rows)

    return Source(names, blocks, notes, unnamed=unnamed, declared=declared)


def _plain(array: Any) -> Any:
    """The array in one of the few types that the rest of the reader knows."""
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        return _plain(array.dictionary_decode())
    if types.is_decimal(kind):
        # Through text, which rounds correctly.
        return pc.cast(pc.cast(array, pa.string()), pa.int64() if _whole(kind) else pa.float64())
    if types.is_duration(kind):
        per_second = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        return pc.divide(pc.cast(pc.cast(array, pa.int64()), pa.float64(), safe=False), per_second)
    if types.is_float16(kind):
        return pc.cast(array, pa.float32())
    if types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType):
        return texts_of(map(_object_text, array.to_pylist()))
    return array


def _whole(kind: Any) -> bool:
    return bool(kind.scale == 0 and kind.precision <= 18)


def _object_text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, list | dict):
        return json.dumps(value, default=str, ensure_ascii=False)
    return "" if value is None else str(value)
