"""Gathering a source's blocks into whole columns without ever holding all of its text.

A column is kept as numbers for as long as every cell is plainly one. Any other column is kept as
codes into its distinct texts, to be judged when all of it is known.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Array, Floats, Mask
from engine.data.core.memory import BYTES_PER_CELL, batch_rows, check_table_fits
from engine.data.core.table import NumberForm
from engine.data.reading.date_text import within_calendar
from engine.data.reading.findings import Finding
from engine.data.reading.formats.source import Block, Source
from engine.data.reading.markers import is_marker, marker_mask
from engine.data.reading.number_text import (
    code_mask,
    has_share,
    is_number,
    mark_of,
    numbers_and_forms,
    plain_numbers,
)
from engine.data.reading.single_precision import shortest_decimals
from engine.data.reading.texts import (
    Texts,
    as_mask,
    as_numpy,
    as_texts,
    blank,
    holds,
    is_text,
    matches,
    pick,
    texts_of,
    trimmed,
)
from engine.progress import Progress
from engine.threads import map_columns, read_ahead

_BLOCKS_AHEAD = 4
_BARE_FORMS = {
    mark: {NumberForm(sign, decimal=mark or "", negative=sign == "-") for sign in ("", "-", "+")}
    for mark in (None, ".", ",")
}


@dataclass
class Numbers:
    values: Floats
    mark: str | None = None  # the decimal mark that the cells prove
    markers: set[str] = field(default_factory=set)
    forms: set[NumberForm] = field(default_factory=set)
    full_width: bool = False
    are_dates: bool = False


@dataclass
class Cells:
    """Row i holds texts[codes[i]]. The texts are trimmed, and may repeat."""

    codes: Array
    texts: Texts

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.codes, minlength=len(self.texts))

    def rows_with(self, texts: Mask) -> Finding:
        return Finding.of(texts[self.codes], lambda row: self.texts[self.codes[row]].as_py())


def cells_of(strings: Iterable[str]) -> Cells:
    texts = trimmed(texts_of(strings))
    return Cells(np.arange(len(texts), dtype=np.int32), texts)


def cells_in(array: Any, unused_texts: bool = False) -> Cells:
    """The texts are in order of appearance, unless any order and `unused_texts` will do."""
    if not pa.types.is_dictionary(array.type):
        array = as_texts(array) if is_text(array) or pa.types.is_null(array.type) else array
        array = array if _can_be_encoded(array.type) else as_texts(array)
        encoded = array.dictionary_encode(null_encoding="encode")
        texts, codes = as_texts(encoded.dictionary), as_numpy(encoded.indices, np.int32)
    elif unused_texts and 4 * len(array.dictionary) < len(array):
        texts = pa.concat_arrays([as_texts(array.dictionary), texts_of([""])])
        codes = as_numpy(pc.cast(array.indices, pa.int32()), np.int32)
        if array.indices.null_count:
            codes = np.where(as_mask(array.indices.is_valid()), codes, np.int32(len(texts) - 1))
    else:
        texts, codes = _dictionary_parts(array)
    return Cells(codes, trimmed(texts))


def _can_be_encoded(kind: Any) -> bool:
    """Then only the distinct values need be written as text."""
    types = pa.types
    return any(x(kind) for x in (types.is_integer, types.is_floating, types.is_boolean))


def numbers_in(array: Any, mark: str | None) -> Numbers | None:
    seen = Numbers(np.empty(0), mark)
    if (values := as_numbers(array, seen)) is None:
        return None
    seen.values = np.require(values, requirements=["C", "W"])
    return seen


class _Collector:
    def __init__(self, as_text: bool, mark: str | None) -> None:
        self.numbers = None if as_text else Numbers(np.empty(0), mark)
        self.stored: Array = np.empty(0, np.int32 if as_text else np.float64)
        self.rows = 0
        self.texts: list[Texts] = []
        self.text_count = self.text_bytes = 0
        # Text turned up after numbers, whose spelling is gone: the column must be read again.
        self.failed = False

    def add(self, array: Any, expected_rows: int) -> None:
        if self.failed or not len(array):
            return
        values = None if self.numbers is None else as_numbers(array, self.numbers)
        if values is None and self.numbers is not None:
            self.numbers, self.stored, self.failed = None, np.empty(0, np.int32), self.rows > 0
            if self.failed:
                return
        if values is None:
            values = self._codes(array)
        end = self.rows + len(values)
        if end > len(self.stored):
            # Pages that are never written cost no memory, so the estimate can be generous.
            larger = np.empty(max(expected_rows, end) * 5 // 4, self.stored.dtype)
            larger[: self.rows] = self.stored[: self.rows]
            self.stored = larger
        self.stored[self.rows : end] = values
        self.rows = end

    def _codes(self, array: Any) -> Array:
        # Looking for repeats is wasted on a column of ids or moments.
        if self.text_count > 0.9 * self.rows > 10_000 and not pa.types.is_dictionary(array.type):
            cells = Cells(np.arange(len(array), dtype=np.int32), trimmed(as_texts(array)))
        else:
            cells = cells_in(array)
        self.texts.append(cells.texts)
        self.text_count += len(cells.texts)
        self.text_bytes += cells.texts.nbytes
        return cells.codes + (self.text_count - len(cells.texts))

    def result(self) -> Numbers | Cells:
        self.stored.resize(self.rows, refcheck=False)
        if self.numbers is None:
            return Cells(self.stored, pa.concat_arrays(self.texts or [texts_of([])]))
        self.numbers.values = self.stored
        return self.numbers


def as_numbers(array: Any, seen: Numbers) -> Floats | None:
    """A block as numbers, or None if any cell needs more thought. Adds what it learns to `seen`."""
    kind = array.type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        seen.are_dates = True
        moments = pc.cast(array, pa.timestamp("us", getattr(kind, "tz", None)), safe=False)
        return within_calendar(_floats(pc.cast(moments, pa.int64())) / 1e6)
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        values = _floats(array)
        if pa.types.is_floating(kind):
            return None if np.isinf(values).any() else values
        return None if kind.bit_width == 64 and (np.abs(values) >= 2.0**53).any() else values
    if pa.types.is_dictionary(kind):
        texts, codes = _dictionary_parts(array)
        distinct = as_numbers(texts, seen)
        return None if distinct is None else distinct[codes]
    texts = as_texts(array)
    if (plain := plain_numbers(texts, seen.mark)) is not None:
        seen.forms |= _BARE_FORMS[seen.mark]
        return plain
    if not _might_be_numbers(texts):
        return None
    if seen.mark is None and (holds(texts, ".") or holds(texts, ",")):
        seen.mark = next(filter(None, map(mark_of, _with_separators(texts))), None)
        if seen.mark is None:
            return None
        return as_numbers(texts, seen)
    texts = trimmed(texts)
    values, forms = numbers_and_forms(texts, seen.mark or ".")
    # The meaning of 12%, and of 1,250 among decimals, depends on the whole column.
    if any(
        has_share(form) or (set(form.grouping) & {*".,"} and not form.decimal) for form in forms
    ):
        return None
    others = np.isnan(values) & ~blank(texts)
    if others.any():
        words = pc.unique(pick(texts, others))
        # With no number beside them, None and NA may be levels.
        if np.isnan(values).all() or not marker_mask(words).all():
            return None
        seen.markers.update(words.to_pylist())
    if code_mask(texts, values).any():
        return None
    seen.forms |= forms
    seen.full_width |= holds(texts, "\xef")
    return values


def _might_be_numbers(texts: Texts) -> bool:
    first = map(str.strip, texts.slice(0, 3).to_pylist())
    return all(not text or is_number(text) or is_marker(text) for text in first)


def _with_separators(texts: Texts) -> Iterator[str]:
    yield from map(str.strip, texts.slice(0, 10).to_pylist())
    yield from map(str.strip, pick(texts, matches(texts, r"[.,]\d")).slice(0, 300).to_pylist())


def _floats(array: Any) -> Floats:
    if pa.types.is_float32(array.type):
        values = shortest_decimals(as_numpy(array, np.float32))
    else:
        values = as_numpy(pc.cast(array, pa.float64(), safe=False), np.float64)
    return np.where(as_mask(array.is_valid()), values, np.nan) if array.null_count else values


def _dictionary_parts(array: Any) -> tuple[Texts, Array]:
    """The texts that an encoded array uses, without ever spelling out its rows."""
    used = pc.dictionary_encode(array.indices, null_encoding="encode")
    return as_texts(array.dictionary.take(used.dictionary)), as_numpy(used.indices, np.int32)


def batches_of(source: Source) -> Iterator[Block]:
    """The blocks that have rows, in slices if the memory budget is very small."""
    most = batch_rows(len(source.names))
    for block in read_ahead(source.blocks(), _BLOCKS_AHEAD):
        for start in range(0, len(block.columns[0]), most):
            yield Block([column.slice(start, most) for column in block.columns], block.done)


def collect(
    source: Source,
    names: Collection[str],
    as_text: Collection[str],
    progress: Progress,
    on_block: Callable[[Block], None] | None = None,
) -> dict[str, Numbers | Cells]:
    """The named columns. Those in `as_text` always come as Cells. Raises OverBudget."""
    collectors = {
        position: _Collector(
            name in as_text, source.declared[name].decimal if name in source.declared else None
        )
        for position, name in enumerate(source.names)
        if name in names
    }
    rows = kept_bytes = 0

    def check_fits(expected: int, needed: float) -> None:
        if not (source.is_preview and source.can_stream):
            check_table_fits(expected, needed, source.can_stream)

    for block in read_ahead(source.blocks(), _BLOCKS_AHEAD):
        progress.report(0.9 * block.done, "Reading")
        rows += len(block.columns[0])
        expected = int(rows / block.done)
        cell_bytes = expected * (len(collectors) + 2) * BYTES_PER_CELL
        check_fits(expected, cell_bytes)
        _add_block(collectors, block, expected, progress)
        if on_block:
            on_block(block)
            kept_bytes += sum(column.nbytes for column in block.columns)
        # A distinct text is copied while it is judged, and may end as a Python string.
        text_bytes = sum(3 * each.text_bytes + 60 * each.text_count for each in collectors.values())
        needed = cell_bytes + (text_bytes + kept_bytes) / block.done
        check_fits(expected, needed)
    again = {source.names[position] for position, each in collectors.items() if each.failed}
    reread = collect(source, again, again, progress) if again else {}
    return {
        source.names[position]: reread[source.names[position]] if each.failed else each.result()
        for position, each in collectors.items()
    }


def _add_block(
    collectors: dict[int, _Collector], block: Block, expected_rows: int, progress: Progress
) -> None:
    def add(position: int) -> None:
        progress.check()
        collectors[position].add(block.columns[position], expected_rows)

    map_columns(add, collectors, len(block.columns[0]))
