"""One pass over a source of any size: a uniform sample, and what the other rows add to it.

The result looks like collected columns, so that the same rules judge it. Each column holds the
sample's rows, then values from all rows (every distinct text, or the extremes of the numbers),
and last the rows that `spread_step` picks.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Array, Floats, Ints, Mask
from engine.data.core.formatting import DAY
from engine.data.core.memory import BYTES_PER_CELL, FEWEST_SAMPLE_ROWS, working_memory
from engine.data.reading.collecting import Cells, Numbers, as_numbers, batches_of, cells_in
from engine.data.reading.findings import MOST_EXAMPLES, Finding
from engine.data.reading.formats.source import UNDECLARED, Block, Source
from engine.data.reading.levels import MOST_LEVELS_TIDIED
from engine.data.reading.number_columns import spread_step
from engine.data.reading.texts import (
    Texts,
    as_arrow,
    as_numpy,
    is_text,
    shaped,
    spelled_out_bytes,
)
from engine.progress import Progress
from engine.threads import map_columns

# With these, a tree grows in a few seconds and an edit shows at once.
_MOST_ROWS, _MOST_CELLS = 500_000, 10_000_000
_MOST_TEXT_BYTES = 2**29
_LEAST_LEVEL_BYTES = 2**22
_MOST_SHAPES = 1_000
# Not one that people choose: the keys would equal a column of a table simulated with it.
_SEED = 0x5EED_7AB1E
MOST_DISTINCT_NUMBERS = 1_000


def sample_size(columns: int, text_bytes: float = 0) -> int:
    """Half of the working memory stays free for passes. `text_bytes` is for one row."""
    affordable = working_memory() / 2 / (columns * BYTES_PER_CELL + 3 * text_bytes)
    quick = min(_MOST_ROWS, max(_MOST_CELLS // columns, 5_000), _MOST_TEXT_BYTES / (text_bytes + 1))
    return max(int(min(affordable, quick)), FEWEST_SAMPLE_ROWS)


class Reservoir:
    """Gives each row a seeded random key. The sample is the `size` rows with the lowest keys."""

    def __init__(self, size: int) -> None:
        self.size, self.total = size, 0
        self._random, self._highest = np.random.default_rng(_SEED), 1.0
        self._rows: list[Ints] = []
        self._keys: list[Floats] = []

    def take(self, count: int) -> Ints:
        """Which of the next rows to hold for now."""
        keys, step = self._random.random(count), spread_step(self.total + count)
        held = keys <= self._highest
        held[-self.total % step :: step] = True
        rows = np.flatnonzero(held)
        self._rows.append(rows + self.total)
        self._keys.append(keys[rows])
        self.total += count
        return rows

    def thin(self) -> Ints | None:
        """Once enough rows are held: those of them to hold on to."""
        if sum(map(len, self._rows)) < 1.5 * self.size:
            return None
        rows, sample, spread = self.result()
        held = np.flatnonzero(sample | spread)
        self._rows, self._keys = [rows[held]], [np.concatenate(self._keys)[held]]
        return held

    def result(self) -> tuple[Ints, Mask, Mask]:
        """The rows held, and which are in the sample and in the spread."""
        rows, keys = np.concatenate(self._rows), np.concatenate(self._keys)
        if len(keys) > self.size:
            self._highest = float(np.partition(keys, self.size - 1)[self.size - 1])
        return rows, keys <= self._highest, rows % spread_step(self.total) == 0


@dataclass
class _TalliedCells(Cells):
    """With counts, and the first row of each text, from the source and not from `codes`."""

    tally: Array
    first_rows: Ints
    is_complete: bool

    @cached_property
    def counts(self) -> Array:
        return self.tally

    def rows_with(self, texts: Mask) -> Finding:
        first = np.flatnonzero(texts)
        first = first[np.argsort(self.first_rows[first])[:MOST_EXAMPLES]]
        examples = [(int(self.first_rows[at]), self.texts[at].as_py()) for at in first]
        return Finding(int(self.tally[texts].sum()), examples, self.is_complete)


def _first_rows(codes: Array) -> Ints:
    """For codes that are numbered in order of appearance."""
    return np.searchsorted(np.maximum.accumulate(codes), np.arange(codes.max(initial=-1) + 1))


class _TextTally:
    """Every distinct text while they are few enough, and after that one of each shape."""

    def __init__(self, most_bytes: int) -> None:
        self.held: list[Texts] = []
        self.is_complete, self._most_bytes = True, most_bytes
        self._parts: list[tuple[Texts, Array, Ints]] = []

    def add(self, array: Any, held: Ints, first_row: int) -> None:
        if not self.is_complete and len(self._parts[0][0]) >= _MOST_SHAPES:
            some = cells_in(array.take(as_arrow(held)))
            self.held.append(some.texts.take(as_arrow(some.codes)))
            return
        cells = cells_in(array)
        self.held.append(cells.texts.take(as_arrow(cells.codes[held])))
        self._parts.append((cells.texts, cells.counts, _first_rows(cells.codes) + first_row))
        waiting = sum(part[0].nbytes for part in self._parts[1:])
        if waiting > self._parts[0][0].nbytes or not self.is_complete:
            self._merge()

    def _merge(self) -> None:
        pieces, counts, places = zip(*self._parts, strict=True)
        texts, rows = pa.concat_arrays(pieces), np.concatenate(places)
        if self.is_complete:
            encoded = texts.dictionary_encode()
            codes, texts = as_numpy(encoded.indices, np.int32), encoded.dictionary
            rows = rows[_first_rows(codes)]
            self._parts = [(texts, np.bincount(codes, np.concatenate(counts)), rows)]
            self.is_complete = len(texts) <= MOST_LEVELS_TIDIED and texts.nbytes <= self._most_bytes
        if not self.is_complete:
            shapes = as_numpy(shaped(texts).dictionary_encode().indices, np.int32)
            first = _first_rows(shapes)[:_MOST_SHAPES]
            self._parts = [(texts.take(as_arrow(first)), np.ones(len(first)), rows[first])]

    def keep(self, held: Ints) -> None:
        self.held = [pa.concat_arrays(self.held).take(as_arrow(held))]

    def result(self, rows: Ints, sample: Mask, spread: Mask) -> Cells:
        self._merge()
        self.keep(used := np.flatnonzero(sample | spread))
        rows, sample, spread = rows[used], sample[used], spread[used]
        known, counts, first_rows = self._parts[0]
        encoded = pa.concat_arrays([known, *self.held]).dictionary_encode()
        texts, held = encoded.dictionary, as_numpy(encoded.indices, np.int32)[len(known) :]
        if not self.is_complete:
            counts = np.maximum(np.bincount(held[sample], minlength=len(texts)), 1)
            places = np.concatenate([first_rows, rows])
            first_rows = places[_first_rows(as_numpy(encoded.indices, np.int32))]
        codes = np.concatenate([held[sample], np.arange(len(texts), dtype=np.int32), held[spread]])
        return _TalliedCells(codes, texts, counts.astype(np.int64), first_rows, self.is_complete)


def _extremes(numbers: Any) -> Any:
    """NumPy finds them several times faster than Arrow."""
    if not len(known := numbers.drop_null()):
        return known
    letter = "f" if pa.types.is_floating(known.type) else str(known.type)[0]
    values = as_numpy(known, np.dtype(f"{letter}{known.type.byte_width}").type)
    return as_arrow(np.array([np.fmin.reduce(values), np.fmax.reduce(values)], values.dtype))


class _NumberTally:
    """Every distinct number while they are few, and after that the extremes and a missing one."""

    def __init__(self, mark: str | None) -> None:
        self.held: list[Floats] = []
        self.is_complete, self.failed = True, False
        self._seen = Numbers(np.empty(0), mark)

    def add(self, array: Any, held: Ints, first_row: int) -> None:
        if self.failed:
            return
        if pa.types.is_integer(array.type) or pa.types.is_floating(array.type):
            # Only what is kept is worth converting.
            others = pc.unique(array) if self.is_complete else _extremes(array)
            gap = pa.nulls(min(array.null_count, 1), array.type)
            array = pa.concat_arrays([array.take(as_arrow(held)), others, gap])
            held = np.arange(len(held))
        if (values := as_numbers(array, self._seen)) is None:
            self.failed, self.held = True, []
            return
        self.held.append(values[held])
        values = np.concatenate([self._seen.values, values])
        if self.is_complete:
            values = np.unique(values)
            self.is_complete = len(values) <= MOST_DISTINCT_NUMBERS
        if not self.is_complete:
            timed = values[values % DAY > 0][:1] if self._seen.are_dates else ()
            gap = [np.nan] * bool(np.isnan(values).any())
            values = np.array([np.fmin.reduce(values), np.fmax.reduce(values), *timed, *gap])
        self._seen.values = values

    def keep(self, held: Ints) -> None:
        self.held = self.held and [np.concatenate(self.held)[held]]

    def result(self, rows: Ints, sample: Mask, spread: Mask) -> Numbers:
        held = np.concatenate(self.held)
        self._seen.values = np.concatenate([held[sample], self._seen.values, held[spread]])
        return self._seen


@dataclass(frozen=True)
class Survey:
    found: dict[str, Numbers | Cells]
    # The sample's rows in the source, which the columns begin with.
    rows: Ints
    total: int
    # Where every column has the rows that `spread_step` picks.
    spread: slice
    # The columns with too many distinct values for all of them to be known.
    partial: frozenset[str]


def survey(
    source: Source,
    names: Collection[str],
    as_text: Collection[str],
    progress: Progress,
    size: int | None = None,
) -> Survey | None:
    """As `collect`, but in constant memory. None for a source without rows."""
    most_bytes = max(working_memory() // (8 * len(source.names)), _LEAST_LEVEL_BYTES)
    tallies: dict[int, _TextTally | _NumberTally] = {
        at: _TextTally(most_bytes)
        if name in as_text
        else _NumberTally(source.declared.get(name, UNDECLARED).decimal)
        for at, name in enumerate(source.names)
        if name in names
    }
    reservoir = None
    for block in batches_of(source):
        progress.report(0.9 * block.done, "Reading all rows, to draw a sample")
        reservoir = reservoir or Reservoir(size or _size_for(block))
        _add_block(tallies, block, reservoir, most_bytes, progress)
    if reservoir is None:
        return None
    rows, sample, spread = reservoir.result()
    again = {source.names[at] for at, x in tallies.items() if getattr(x, "failed", False)}
    reread = survey(source, again, again, progress, reservoir.size) if again else None
    found, partial = (reread.found, set(reread.partial)) if reread else ({}, set())
    for at in [at for at in tallies if source.names[at] not in again]:
        progress.check()
        tally = tallies.pop(at)
        found[source.names[at]] = tally.result(rows, sample, spread)
        partial.update([] if tally.is_complete else [source.names[at]])
    last = slice(-int(spread.sum()), None)
    return Survey(found, rows[sample], reservoir.total, last, frozenset(partial))


def _size_for(block: Block) -> int:
    text_bytes = sum(map(spelled_out_bytes, filter(is_text, block.columns)))
    return sample_size(len(block.columns), text_bytes / len(block.columns[0]))


def _add_block(
    tallies: dict[int, _TextTally | _NumberTally],
    block: Block,
    reservoir: Reservoir,
    most_bytes: int,
    progress: Progress,
) -> None:
    first_row, count = reservoir.total, len(block.columns[0])
    held, kept = reservoir.take(count), reservoir.thin()

    def add(at: int) -> None:
        progress.check()
        tally = tallies[at]
        tally.add(block.columns[at], held, first_row)
        if not first_row and isinstance(tally, _NumberTally) and tally.failed:
            tally = tallies[at] = _TextTally(most_bytes)
            tally.add(block.columns[at], held, first_row)
        if kept is not None:
            tally.keep(kept)

    map_columns(add, list(tallies), count)
