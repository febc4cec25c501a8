"""Reading rows to be scored or tested on, with the columns of the training table."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import pyarrow as pa

from engine.arrays import Array
from engine.data.core.memory import OverBudget
from engine.data.core.naming import listed, quoted
from engine.data.core.options import GUESS_ALL, ReadOptions
from engine.data.core.table import Column, ColumnSpec, Kind, Table
from engine.data.formulas.columns import as_read
from engine.data.reading.collecting import (
    Cells,
    Numbers,
    batches_of,
    cells_in,
    cells_of,
    collect,
    numbers_in,
)
from engine.data.reading.conventions import Conventions, Unsettled
from engine.data.reading.formats.opening import open_source, plain_errors
from engine.data.reading.formats.source import UNDECLARED, Block, Source, table_source
from engine.data.reading.matcher import Matcher
from engine.data.reading.replaying import Matched as Matched
from engine.data.reading.replaying import file_specs, formula_notes, replayed_on
from engine.data.reading.surveying import Reservoir, sample_size, survey
from engine.data.reading.texts import as_texts, blank, spelled_out_bytes
from engine.data.reading.version_1 import old_names
from engine.errors import UserError
from engine.progress import Progress

Result = TypeVar("Result")
_MOST_SPELLED_OUT = 2**27
_NO_ROWS = "It has column names but no rows."


class FileLike:
    """An open file whose columns are matched by name. Those at `needed` must be in it.

    Computed columns are computed, so it is their sources that must be there. Given the `training`
    table, values far outside its range are pointed out. Use it within `plain_errors`.
    """

    def __init__(
        self,
        path: Path,
        specs: Sequence[ColumnSpec],
        needed: Collection[int],
        options: ReadOptions,
        progress: Progress,
        training: Table | None = None,
    ) -> None:
        self._path, self._prepared, self._wanted, self._progress = path, specs, needed, progress
        self._specs, self._needed = specs, needed = file_specs(specs, needed)
        source = open_source(path, options, progress, scoring=True)
        written = _names_in_file(specs, source)
        if options.header_row is None and (row := _row_of_names(specs, source, len(written))):
            options = msgspec.structs.replace(options, header_row=row)
            source = open_source(path, options, progress, scoring=True)
            written = _names_in_file(specs, source)
        if lacking := [quoted(specs[at].name) for at in sorted(needed) if at not in written]:
            raise UserError(f"The model needs {listed(lacking, 10)}, which the file does not have.")
        self.source, self._written = source, written
        self._as_text = {name for at, name in written.items() if specs[at].kind.has_levels}
        self._new_matcher = partial(
            Matcher, source, options, progress.silent(), training and as_read(training)
        )
        self._conventions: Conventions | None = None
        # These are for all rows, once they have been read.
        self.unseen: Counter[str] = Counter()
        self.missing: Counter[str] = Counter()
        self.notes: tuple[str, ...] = ()

    def whole(self, widen: bool = False) -> Matched:
        blocks: list[Block] = []
        names = set(self._written.values())
        found = collect(self.source, names, self._as_text, self._progress, blocks.append)
        if not (rows := sum(len(block.columns[0]) for block in blocks)):
            raise UserError(_NO_ROWS)
        matcher = self._new_matcher(widen=widen, conventions=Conventions(is_whole=True))
        columns = {at: found[name] for at, name in self._written.items()}
        matched = self._matched(matcher, columns, blocks, slice(0, rows))
        self._finish(matcher, matched)
        return replace(matched, table=Table(matched.table.columns, self.notes))

    def streamed(
        self, use: Callable[[Callable[[], Iterator[Matched]]], Result], text: str
    ) -> Result:
        """`use` gets a function that starts a pass.

        It is called again if the batches turn out to disagree on how to read a column.
        """
        with suppress(Unsettled):
            return use(partial(self._batches, text))
        with plain_errors(self._path):
            self._settle()
        return use(partial(self._batches, text))

    def _batches(self, text: str) -> Iterator[Matched]:
        matcher, row = self._new_matcher(conventions=self._conventions or Conventions()), 0
        self.unseen, self.missing = Counter(), Counter()
        with plain_errors(self._path):
            for block in batches_of(self.source):
                self._progress.report(block.done, text)
                rows = slice(row, row := row + len(block.columns[0]))
                columns = matcher.collected(self._specs, self._written, block)
                try:
                    matched = self._matched(matcher, columns, [block], rows)
                except UserError:
                    if self._conventions:
                        raise
                    # Other rows may answer the question, or show these cells to be strays.
                    raise Unsettled from None
                yield matched
            if not row:
                raise UserError(_NO_ROWS)
        self._finish(matcher, matched)

    def _settle(self) -> None:
        """Learn the conventions from all rows. Raises what is wrong with a column as a whole."""
        if not (
            found := survey(self.source, {*self._written.values()}, self._as_text, self._progress)
        ):
            raise UserError(_NO_ROWS)
        matcher = self._new_matcher(conventions=Conventions(is_whole=True))
        columns = {at: found.found[name] for at, name in self._written.items()}
        columns |= self._stored_numbers(slice(None))
        matcher.matched(self._specs, columns, 0, self._needed)
        self._conventions = Conventions(settled=True, chosen=matcher.conventions.chosen)

    def _matched(
        self,
        matcher: Matcher,
        columns: dict[int, Numbers | Cells],
        blocks: list[Block],
        rows: slice,
    ) -> Matched:
        columns |= self._stored_numbers(rows)
        own = matcher.matched(self._specs, columns, rows.stop - rows.start, self._needed)
        own = replace(own, raw=_raw_table(self.source, blocks, rows))
        cells = {self._specs[at].name: each for at, each in columns.items()}
        matched = replayed_on(own, own.table.specs if matcher.widen else self._prepared, cells)
        self.unseen.update(matched.unseen)
        self.missing.update(matched.missing)
        return matched

    def _finish(self, matcher: Matcher, last: Matched) -> None:
        more = formula_notes(self._prepared, self._wanted, self.missing, self.unseen, last.absent)
        self.notes = (*matcher.notes(self._specs), *more)

    def _stored_numbers(self, rows: slice) -> dict[int, Numbers | Cells]:
        """The numbers behind a file's labels and dates, where training had numbers."""
        found: dict[int, Numbers | Cells] = {}
        for at, name in self._written.items():
            spec, stored = self._specs[at], self.source.declared.get(name, UNDECLARED).stored
            counted = spec.text.unrecorded and spec.text.date_format == "days"
            # Times are seconds here, whatever the file counts them in.
            is_number = spec.kind is Kind.CONTINUOUS and not spec.has_time
            if stored is not None and (is_number or counted):
                found[at] = numbers_in(stored[rows], None) or cells_in(stored[rows])
        return found


def read_like(
    path: Path,
    specs: Sequence[ColumnSpec],
    needed: Collection[int],
    options: ReadOptions = GUESS_ALL,
    progress: Progress | None = None,
    training: Table | None = None,
    widen: bool = False,
) -> Matched:
    """A whole `FileLike`. Raises OverBudget.

    With `widen`, the specs, which must be those of a file, also record how this one writes each
    column.
    """
    with plain_errors(Path(path)):
        file = FileLike(Path(path), specs, needed, options, progress or Progress(), training)
        matched = file.whole(widen)
    return replace(matched, raw=matched.raw.drop_columns(blank_columns(file.source, matched.raw)))


def read_like_or_sample(
    path: Path,
    specs: Sequence[ColumnSpec],
    needed: Collection[int],
    options: ReadOptions,
    progress: Progress,
    training: Table | None = None,
) -> Matched:
    """Of a file over the budget, a sample. The first note says so, and the rest are on all rows."""
    with plain_errors(path):
        file = FileLike(path, specs, needed, options, progress, training)
        try:
            return file.whole()
        except OverBudget:
            if not file.source.can_stream:
                raise
    matched, total = file.streamed(partial(_sample, sample_size(len(specs))), "Reading")
    size = matched.table.row_count
    note = (
        f"{path.name} exceeds the memory budget, so the figures are from a random sample of"
        f" {size:,} of its {total:,} rows."
    )
    notes = (*[note] * (size < total), *file.notes)
    return replace(matched, table=Table(matched.table.columns, notes), is_sample=size < total)


def _sample(size: int, batches: Callable[[], Iterator[Matched]]) -> tuple[Matched, int]:
    reservoir = Reservoir(size)
    # For each batch: the values of each column, and then each one's rows with an unseen level.
    held: list[list[Array]] = []

    def joined(rows: Array) -> list[Array]:
        return [np.concatenate(parts)[rows] for parts in zip(*held, strict=True)]

    for batch in batches():
        rows, specs = reservoir.take(batch.table.row_count), batch.table.specs
        seen = np.zeros(batch.table.row_count, bool)
        arrays = [column.values for column in batch.table.columns]
        arrays += [batch.unseen_rows.get(spec.name, seen) for spec in specs]
        held.append([each[rows] for each in arrays])
        if (kept := reservoir.thin()) is not None:
            held = [joined(kept)]
    arrays = joined(reservoir.result()[1])
    table = Table(tuple(map(Column, specs, arrays)))
    unseen = {
        x.name: rows for x, rows in zip(specs, arrays[len(specs) :], strict=True) if rows.any()
    }
    return Matched(table, None, {}, batch.absent, unseen), reservoir.total


def blank_columns(source: Source, raw: Any) -> list[str]:
    """Those without a name or a cell, which only a delimiter at the end of each line made."""
    texts = (name for name in source.unnamed if pa.types.is_string(raw[name].type))
    return [name for name in texts if all(blank(each).all() for each in raw[name].chunks)]


def record_table(specs: Sequence[ColumnSpec], record: Mapping[str, str]) -> Table:
    """One row from typed values. A name that is left out is missing; a slip is a UserError."""
    own, found = file_specs(specs, ())[0], {}
    for at, spec in enumerate(each for each in specs if each.formula is None):
        text = record.get(spec.name, "")
        found[at] = cells_of([next((x for x, label in spec.labels if label == text), text)])
    matcher = Matcher(table_source([], []), GUESS_ALL, Progress(), typed=True)
    cells = {own[at].name: each for at, each in found.items()}
    return replayed_on(matcher.matched(own, found, 1, ()), specs, cells).table


def loose_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").split())


def _names_in_file(specs: Sequence[ColumnSpec], source: Source) -> dict[int, str]:
    """By the exact name or else, if only one column fits, regardless of case and spacing."""
    exact, taken = set(source.names), {spec.name for spec in specs}
    spare: dict[str, list[str]] = {}
    is_old = any(spec.text.unrecorded for spec in specs)
    for name in exact - taken:
        olds = old_names(name, source) if is_old else ()
        for key in set(map(loose_name, (name, *olds))):
            spare.setdefault(key, []).append(name)
    written = {}
    for position, spec in enumerate(specs):
        if spec.name in exact:
            written[position] = spec.name
        elif len(spare.get(loose_name(spec.name), ())) == 1:
            written[position] = spare.pop(loose_name(spec.name))[0]
    return written


def _row_of_names(specs: Sequence[ColumnSpec], source: Source, found: int) -> int | None:
    """A row that holds more of the model's column names than the guessed header did."""
    names = {spec.name for spec in specs}
    counts = [len(names.intersection(map(str.strip, row))) for row in source.head[:30]]
    return counts.index(max(counts)) + 1 if max(counts, default=0) > found else None


def _raw_table(source: Source, blocks: list[Block], rows: slice) -> Any:
    columns = {}
    for position, name in enumerate(source.names):
        chunks = [block.columns[position] for block in blocks]
        declared = source.declared.get(name, UNDECLARED)
        # Texts that were only read as codes go back, unless their repeats would fill the memory.
        encoded = pa.types.is_dictionary(chunks[0].type) and declared.kind is None
        if encoded and sum(map(spelled_out_bytes, chunks)) < _MOST_SPELLED_OUT:
            chunks = [chunk.dictionary_decode() for chunk in chunks]
        # Missing codes are cells too.
        if declared.stored is not None and pa.types.is_floating(chunks[0].type):
            chunks = [declared.stored[rows]]
        # The files of a folder need not agree on a type.
        if len({chunk.type for chunk in chunks}) > 1:
            chunks = list(map(as_texts, chunks))
        columns[name] = pa.chunked_array(chunks)
    return pa.Table.from_arrays(list(columns.values()), list(columns))
