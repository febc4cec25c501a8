"""Reading rows to be scored or tested on, with the columns of the training table."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Array, Floats, Mask
from engine.data.core.formatting import counted
from engine.data.core.naming import listed, quoted
from engine.data.core.options import GUESS_ALL, ReadOptions
from engine.data.core.table import Column, ColumnSpec, Kind, Table
from engine.data.reading.collecting import Cells, Numbers, cells_of, collect
from engine.data.reading.conversion import code_values
from engine.data.reading.date_text import NUMBER_FORMS, dates_from_numbers, day_first_in
from engine.data.reading.formats.opening import open_source, plain_errors
from engine.data.reading.formats.source import Block, Source, table_source
from engine.data.reading.interpreting import (
    Reading,
    agreed,
    date_question,
    read_dates,
    read_numbers,
)
from engine.data.reading.levels import are_plain_numbers, spelling_keys
from engine.data.reading.markers import NEVER_LEVELS
from engine.data.reading.number_text import code_mask
from engine.data.reading.texts import among, as_mask, as_numpy, blank, pick, strings_of, texts_of
from engine.errors import UserError
from engine.progress import Progress


@dataclass(frozen=True)
class Matched:
    # Has exactly the given specs. An unseen level is -1, like a missing value.
    table: Table
    # A pyarrow.Table of every input row and column; from a text file, the text as written.
    raw: Any
    # By column name, for the columns that have any. Unseen levels are not counted as missing.
    unseen: dict[str, int]
    missing: dict[str, int]
    absent: tuple[str, ...]
    notes: tuple[str, ...]
    # For each column in `unseen`, the rows concerned.
    unseen_rows: dict[str, Mask]


def read_like(
    path: Path,
    specs: Sequence[ColumnSpec],
    needed: Collection[int],
    options: ReadOptions = GUESS_ALL,
    progress: Progress | None = None,
) -> Matched:
    """Columns are matched by name. Those at the `needed` positions must be in the file."""
    progress = progress or Progress()
    with plain_errors(Path(path)):
        source = open_source(Path(path), options, progress, scoring=True)
        written = _names_in_file(specs, source.names)
        if options.header_row is None and (row := _row_of_names(specs, source, len(written))):
            options = msgspec.structs.replace(options, header_row=row)
            source = open_source(Path(path), options, progress, scoring=True)
            written = _names_in_file(specs, source.names)
        if lacking := [quoted(specs[at].name) for at in sorted(needed) if at not in written]:
            raise UserError(f"The model needs {listed(lacking, 10)}, which the file does not have.")
        blocks: list[Block] = []
        as_text = {name for at, name in written.items() if specs[at].kind.has_levels}
        found = collect(source, set(written.values()), as_text, progress, blocks.append)
        rows = sum(len(block.columns[0]) for block in blocks)
        if not rows:
            raise UserError("It has column names but no rows.")
        matcher = _Matcher(source, options, progress)
        columns = {at: found[name] for at, name in written.items()}
        table = matcher.table(specs, columns, rows, needed)
    return Matched(
        table,
        _raw_table(source, blocks),
        matcher.unseen,
        matcher.missing,
        tuple(spec.name for at, spec in enumerate(specs) if at not in written),
        table.notes,
        matcher.unseen_rows,
    )


def record_table(specs: Sequence[ColumnSpec], record: Mapping[str, str]) -> Table:
    """One row from typed values. A name that is left out is missing; a slip is a UserError."""
    found = {
        at: cells_of([record[spec.name]]) for at, spec in enumerate(specs) if spec.name in record
    }
    matcher = _Matcher(table_source([], []), GUESS_ALL, Progress(), typed=True)
    return matcher.table(specs, found, 1, ())


def _names_in_file(specs: Sequence[ColumnSpec], names: Sequence[str]) -> dict[int, str]:
    """By the exact name or else, if only one column fits, regardless of case and spacing."""

    def loose(name: str) -> str:
        return " ".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").split())

    exact, taken = set(names), {spec.name for spec in specs}
    spare: dict[str, list[str]] = {}
    for name in exact - taken:
        spare.setdefault(loose(name), []).append(name)
    written = {}
    for position, spec in enumerate(specs):
        if spec.name in exact:
            written[position] = spec.name
        elif len(spare.get(loose(spec.name), ())) == 1:
            written[position] = spare.pop(loose(spec.name))[0]
    return written


def _row_of_names(specs: Sequence[ColumnSpec], source: Source, found: int) -> int | None:
    """A row that holds more of the model's column names than the guessed header did."""
    names = {spec.name for spec in specs}
    counts = [len(names.intersection(map(str.strip, row))) for row in source.head[:30]]
    return counts.index(max(counts)) + 1 if max(counts, default=0) > found else None


def _raw_table(source: Source, blocks: list[Block]) -> Any:
    columns = {}
    for position, name in enumerate(source.names):
        chunks = [block.columns[position] for block in blocks]
        is_text = pa.types.is_string(chunks[0].type)
        if not (name in source.unnamed and is_text and all(blank(each).all() for each in chunks)):
            columns[name] = pa.chunked_array(chunks)
    return pa.Table.from_arrays(list(columns.values()), list(columns))


@dataclass
class _Matcher:
    source: Source
    options: ReadOptions
    progress: Progress
    typed: bool = False
    unseen: dict[str, int] = field(default_factory=dict)
    missing: dict[str, int] = field(default_factory=dict)
    _notes: list[str] = field(default_factory=list)
    unseen_rows: dict[str, Mask] = field(default_factory=dict)
    _mark: str | None = None
    _day_first: bool | None = None

    def table(
        self,
        specs: Sequence[ColumnSpec],
        found: Mapping[int, Numbers | Cells],
        rows: int,
        needed: Collection[int],
    ) -> Table:
        numbers, dates = {}, {}
        for at, cells in found.items():
            if isinstance(cells, Cells) and specs[at].kind is Kind.CONTINUOUS:
                numbers[at] = read_numbers(cells, self.progress)
            elif isinstance(cells, Cells) and specs[at].kind is Kind.DATE:
                dates[at] = read_dates(cells, self.progress)
        marks = {each.mark for each in found.values() if isinstance(each, Numbers)}
        marks |= {each.proven for each in numbers.values()}
        self._mark = "." if self.typed else self.options.decimal or agreed(marks)
        self._day_first = agreed({each.proven for each in dates.values()})
        columns = []
        for at, spec in enumerate(specs):
            self.progress.report(0.9 + 0.1 * at / len(specs), "Matching the columns")
            if at not in found:
                absent = (
                    np.full(rows, -1, np.int32) if spec.kind.has_levels else np.full(rows, np.nan)
                )
                columns.append(Column(spec, absent))
                continue
            cells = found[at]
            if isinstance(cells, Numbers):
                values = self._from_numbers(spec, cells, at in needed)
            elif spec.kind.has_levels:
                values = self._levels(spec, cells, at in needed or self.typed)
            elif at in numbers:
                values = self._numbers(spec, numbers[at], at in needed)
            else:
                values = self._dates(spec, dates[at], at in needed)
            columns.append(Column(spec, self._without_codes(spec, values)))
            if count := int(columns[-1].missing().sum()) - self.unseen.get(spec.name, 0):
                self.missing[spec.name] = count
        gaps = [
            f"{quoted(specs[at].name)} ({self.missing[specs[at].name]:,}{self._rows(columns[at])})"
            for at in sorted(needed)
            if specs[at].name in self.missing
        ]
        notes = [*self.source.notes, *self.source.row_notes, *self._notes]
        return Table(
            tuple(columns), (*notes, *([f"Missing values: {listed(gaps, 8)}."] * bool(gaps)))
        )

    def _rows(self, column: Column) -> str:
        absent = column.missing() & ~self.unseen_rows.get(column.name, np.False_)
        rows = [f"{row + 1:,}" for row in np.flatnonzero(absent)[:4]]
        return f", in {'row' if len(rows) == 1 else 'rows'} {listed(rows)}" if len(rows) < 4 else ""

    def _codes(self, spec: ColumnSpec) -> tuple[str, ...]:
        chosen = (*self.options.missing.get(spec.name, ()), *self.options.missing_everywhere)
        return (*spec.text.missing, *chosen)

    def _without_codes(self, spec: ColumnSpec, values: Array) -> Array:
        if spec.kind.has_levels or not self._codes(spec):
            return values
        return np.where(np.isin(values, code_values(spec, self._codes(spec))), np.nan, values)

    def _from_numbers(self, spec: ColumnSpec, found: Numbers, needed: bool) -> Floats:
        if found.are_dates == (spec.kind is Kind.DATE) or np.isnan(found.values).all():
            return found.values
        if spec.text.date_format in NUMBER_FORMS:
            return dates_from_numbers(found.values, spec.text.date_format)
        if needed:
            has, had = ("dates", "numbers") if found.are_dates else ("numbers", "dates")
            raise UserError(f"{quoted(spec.name)} holds {has}, but the model learned it as {had}.")
        return np.full(len(found.values), np.nan)

    def _checked(
        self, spec: ColumnSpec, reading: Reading[Any], values: Floats, needed: bool
    ) -> Floats:
        noun = "date" if spec.kind is Kind.DATE else "number"
        reading.unread &= ~among(reading.cells.texts, self._codes(spec))
        if reading.unread.any():
            example = quoted(reading.text(int(np.argmax(reading.unread))))
            if self.typed:
                raise UserError(f"{quoted(spec.name)} needs a {noun}, and {example} is not one.")
            if needed and np.isnan(values).all():
                raise UserError(f"{quoted(spec.name)} should hold {noun}s, but has {example}.")
            self._notes += reading.stray_note(spec.name, noun, self.source.place)
        return values[reading.cells.codes]

    def _numbers(self, spec: ColumnSpec, reading: Reading[str], needed: bool) -> Floats:
        declared = self.source.declared.get(spec.name)
        mark = (declared and declared.decimal) or reading.proven or self._mark or spec.text.decimal
        return self._checked(spec, reading, reading.values[mark], needed)

    def _day_first_for(self, spec: ColumnSpec, reading: Reading[bool], ask: bool) -> bool:
        ways = (
            reading.proven,
            self.options.day_first,
            self._day_first,
            day_first_in(spec.text.date_format),
        )
        way = next((way for way in ways if way is not None), None)
        if way is None and reading.is_open and self.typed:
            raise UserError(f"Write the date for {quoted(spec.name)} like 2025-04-03.")
        if way is None and reading.is_open and ask:
            raise date_question(spec.name, reading, self.options)
        return way is not False

    def _dates(self, spec: ColumnSpec, reading: Reading[bool], needed: bool) -> Floats:
        values = reading.values[self._day_first_for(spec, reading, needed)]
        if spec.text.date_format in NUMBER_FORMS:
            numbers = read_numbers(reading.cells, self.progress).values[spec.text.decimal]
            values = np.where(
                np.isnan(values), dates_from_numbers(numbers, spec.text.date_format), values
            )
            reading.unread &= np.isnan(values)
        return self._checked(spec, reading, values, needed)

    def _levels(self, spec: ColumnSpec, cells: Cells, report: bool) -> Array:
        texts = cells.texts
        spelled = [*spec.levels, *(old for old, _ in spec.text.spellings)]
        positions = pc.index_in(texts, texts_of(spelled))
        known = as_mask(positions.is_valid())
        codes = np.full(len(texts), -1, np.int32)
        codes[known] = _level_codes(spec)[as_numpy(positions.drop_null(), np.int32)]
        declared_missing = among(texts, self._codes(spec))
        codes[declared_missing] = -1
        unseen = ~known & ~blank(texts) & ~declared_missing & ~among(texts, NEVER_LEVELS)
        if unseen.any() and (report or len(spec.levels) < 10_000):
            codes[unseen] = self._other_spellings(spec, pick(texts, unseen))
            unseen &= codes < 0
        if unseen.any():
            self.unseen_rows[spec.name] = unseen[cells.codes]
            rows = np.flatnonzero(self.unseen_rows[spec.name])
            self.unseen[spec.name] = len(rows)
            shown = [
                f"{quoted(texts[cells.codes[row]].as_py())} in row {row + 1:,}" for row in rows[:3]
            ]
            if report:
                self._notes.append(
                    f"{quoted(spec.name)}: {counted(len(rows), 'row')} with a level unseen in "
                    f"training, treated as missing: {', '.join(shown)}{', …' * (len(rows) > 3)}."
                )
        return codes[cells.codes]

    def _other_spellings(self, spec: ColumnSpec, texts: Any) -> list[int]:
        """Level codes for texts that are no level as written, such as YES for yes or 1.0 for 1."""
        own = cells_of(spec.levels)
        cells = Cells(np.arange(len(texts), dtype=np.int32), texts)
        level_keys: list[Any]
        keys: list[Any]
        if spec.text.date_format:
            dates = read_dates(cells, self.progress)
            keys = dates.values[self._day_first_for(spec, dates, ask=True)].tolist()
            level_keys = read_dates(own, self.progress).values[True].tolist()
        elif are_plain_numbers(spec.levels):
            numbers = read_numbers(cells, self.progress)
            values = numbers.values[numbers.proven or self._mark or spec.text.decimal]
            keys = np.where(code_mask(texts, values), np.nan, values).tolist()
            level_keys = [float(level) for level in spec.levels]
        else:
            lowered = {level.lower() for level in spec.levels}
            keys = spelling_keys(strings_of(texts), lowered)
            level_keys = spelling_keys(spec.levels, lowered)
        code_of: dict[Any, int] = {}
        for code, key in enumerate(level_keys):
            # Where training kept two spellings apart, a third belongs to neither.
            code_of[key] = -1 if key in code_of else code
        return [code_of.get(key, -1) for key in keys]


def _level_codes(spec: ColumnSpec) -> Array:
    """The code of each level, and then of each other spelling."""
    code_of = {level: code for code, level in enumerate(spec.levels)} if spec.text.spellings else {}
    others = np.array([code_of.get(level, -1) for _, level in spec.text.spellings], np.int32)
    return np.concatenate([np.arange(len(spec.levels), dtype=np.int32), others])
