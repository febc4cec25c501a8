"""Giving the cells of another file the values that they would have had in training."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow.compute as pc
from msgspec.structs import replace

from engine.arrays import Array, Floats, Mask
from engine.data.core.naming import quoted
from engine.data.core.options import ReadOptions
from engine.data.core.table import Column, ColumnSpec, Kind, Table, TextFormat
from engine.data.reading.clock_text import has_minutes_first
from engine.data.reading.collecting import Cells, Numbers, cells_in, cells_of, numbers_in
from engine.data.reading.conventions import Aspect, Conventions
from engine.data.reading.conversion import code_values
from engine.data.reading.date_columns import date_column, read_dates, repair_notes
from engine.data.reading.date_text import NUMBER_FORMS, dates_from_numbers, day_first_in
from engine.data.reading.formats.source import UNDECLARED, Block, Source
from engine.data.reading.interpreting import Reading, agreed, date_question
from engine.data.reading.levels import are_plain_numbers, spelling_keys, word_key
from engine.data.reading.markers import NEVER_LEVELS
from engine.data.reading.match_notes import ColumnFindings, missing_notes
from engine.data.reading.number_columns import (
    find_scale,
    finite,
    number_column,
    read_clocks,
    read_numbers,
    recorded_forms,
    scale_of,
    slips_of_mark,
)
from engine.data.reading.number_text import OTHER_MARK, code_mask
from engine.data.reading.ranges import RangeCheck, moved, percent_shift
from engine.data.reading.replaying import Matched
from engine.data.reading.scales import truth_levels, truth_of
from engine.data.reading.texts import (
    Texts,
    among,
    as_mask,
    as_numpy,
    blank,
    holds,
    is_text,
    matches,
    pick,
    strings_of,
    texts_of,
)
from engine.data.reading.version_1 import old_spellings
from engine.data.reading.widening import widened, with_spellings
from engine.errors import UserError
from engine.progress import Progress
from engine.threads import map_columns

_MOST_LOOKED_UP = 100_000


@dataclass
class Matcher:
    """Matches a file whole, or its batches in order.

    `typed` is for values that the user typed, in which a slip is an error. With `widen`, each
    column's spec also records how this file writes it.
    """

    source: Source
    options: ReadOptions
    progress: Progress
    training: Table | None = None
    typed: bool = False
    widen: bool = False
    conventions: Conventions = field(default_factory=Conventions)
    _findings: defaultdict[str, ColumnFindings] = field(
        default_factory=lambda: defaultdict(ColumnFindings)
    )
    _spellings: dict[str, tuple[Texts, Array]] = field(default_factory=dict)
    _first_row: int = 0
    _unseen_rows: dict[str, Mask] = field(default_factory=dict)
    _mark: str | None = None
    _day_first: bool | None = None

    def collected(
        self,
        specs: Sequence[ColumnSpec],
        written: Mapping[int, str],
        block: Block,
        unused_texts: bool = False,
    ) -> dict[int, Numbers | Cells]:
        """A block's columns by their positions in `specs`, given the names that the file has."""
        arrays = dict(zip(self.source.names, block.columns, strict=True))

        def column(at: int) -> Numbers | Cells:
            spec, array, given = specs[at], arrays[written[at]], self.conventions.given
            if spec.kind.has_levels or (given(spec.name, Aspect.AS_TEXT) and is_text(array)):
                return cells_in(array, unused_texts)
            mark = self.source.declared.get(written[at], UNDECLARED).decimal
            return numbers_in(array, mark or given(spec.name, Aspect.MARK)) or cells_in(array)

        return dict(zip(written, map_columns(column, written, len(block.columns[0])), strict=True))

    def matched(
        self,
        specs: Sequence[ColumnSpec],
        found: Mapping[int, Numbers | Cells],
        rows: int,
        needed: Collection[int],
    ) -> Matched:
        """The next rows, without notes. Raises Unsettled if they go against the earlier ones."""
        self._unseen_rows, missing = {}, {}
        numbers, dates = {}, {}
        for at, cells in found.items():
            if isinstance(cells, Cells) and specs[at].kind is Kind.CONTINUOUS:
                numbers[at] = self._read_numbers(specs[at], cells)
            elif isinstance(cells, Cells) and specs[at].kind is Kind.DATE:
                dates[at] = self._read_dates(specs[at], cells)
        marks = {each.mark for each in found.values() if isinstance(each, Numbers)}
        marks |= {each.proven for each in numbers.values()}
        self._mark = "." if self.typed else self.options.decimal or agreed(marks)
        self._day_first = agreed({each.proven for each in dates.values()})
        self.conventions.choose("", Aspect.MARK, self._mark, self._mark)
        self.conventions.choose("", Aspect.DAY_FIRST, self._day_first, self._day_first is not None)
        blanks = cache(lambda has_levels: np.full(rows, np.int32(-1) if has_levels else np.nan))
        columns = []
        for at, spec in enumerate(specs):
            self.progress.report(0.9 + 0.1 * at / len(specs), "Matching the columns")
            if at not in found:
                columns.append(Column(spec, blanks(spec.kind.has_levels)))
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
            values = self._without_codes(spec, values)
            if at in needed and not spec.kind.has_levels:
                values = self._against_training(spec, cells, values)
            if self.widen:
                reading = numbers.get(at) or dates.get(at)
                spec = replace(spec, text=self._widened(spec, cells, values, reading))
            columns.append(Column(spec, values))
            gaps = columns[-1].missing()
            gaps = gaps & ~self._unseen_rows[spec.name] if spec.name in self._unseen_rows else gaps
            if count := int(np.count_nonzero(gaps)):
                missing[spec.name] = count
                if at in needed:
                    self._findings[spec.name].missing.add_rows(gaps, self._first_row)
        self._first_row += rows
        absent = tuple(spec.name for at, spec in enumerate(specs) if at not in found)
        return Matched(Table(tuple(columns)), None, missing, absent, self._unseen_rows)

    def notes(self, specs: Sequence[ColumnSpec]) -> list[str]:
        """On all the rows that were matched."""
        notes = [*self.source.notes, *self.source.row_notes]
        for spec in specs:
            notes += self._findings[spec.name].notes(spec, self.source.place)
        return notes + missing_notes((x.name, self._findings[x.name].missing) for x in specs)

    def _widened(
        self, spec: ColumnSpec, cells: Numbers | Cells, values: Array, reading: Reading[Any] | None
    ) -> TextFormat:
        if isinstance(cells, Numbers):
            mark = cells.mark or spec.text.decimal
            forms, missing = recorded_forms(cells.forms, mark), tuple(sorted(cells.markers))
            later = TextFormat(mark, missing=missing, forms=forms, full_width=cells.full_width)
            return widened(spec.text, later)
        if reading is None:
            return with_spellings(spec, cells, values)
        later = TextFormat(missing=tuple(reading.markers))
        if spec.kind is Kind.DATE:
            own = date_column(spec.name, reading, self._day_first_for(spec, reading, False), later)
        else:
            own = number_column(spec.name, reading, self._mark_for(spec, reading), later)
        # Percentages that were brought to another scale follow no form.
        differ = (own.values < values) | (own.values > values)
        return spec.text if 2 * differ.sum() > len(values) else widened(spec.text, own.spec.text)

    def _codes(self, spec: ColumnSpec) -> tuple[str, ...]:
        chosen = (*self.options.missing.get(spec.name, ()), *self.options.missing_everywhere)
        return (*spec.text.missing, *chosen)

    def _without_codes(self, spec: ColumnSpec, values: Array) -> Array:
        if spec.kind.has_levels:
            return values
        declared = self.source.declared.get(spec.name, UNDECLARED)
        codes = (*self._codes(spec), *declared.missing)
        if numbers := [x for x in code_values(spec, codes) if x == x]:
            values = np.where(np.isin(values, numbers), np.nan, values)
        for low, high in (*spec.text.missing_ranges, *declared.missing_ranges):
            values = np.where((values >= low) & (values <= high), np.nan, values)
        return values

    def _against_training(self, spec: ColumnSpec, found: Numbers | Cells, values: Floats) -> Floats:
        if self.training is None or spec.name not in self.training:
            return values
        trained = self.training[spec.name]
        if trained.kind is not spec.kind:
            return values
        signed = isinstance(found, Cells) and holds(found.texts, "%")
        formatted = self.source.declared.get(spec.name, UNDECLARED).is_percent
        findings, places = (
            self._findings[spec.name],
            percent_shift(trained, values, signed, formatted),
        )
        if places := self.conventions.choose(spec.name, Aspect.SHIFT, places, _any_known(values)):
            findings.shift, values = places, moved(values, places)
        findings.range = findings.range or RangeCheck(trained)
        findings.range.add(values, self._first_row)
        return values

    def _read_numbers(self, spec: ColumnSpec, cells: Cells) -> Reading[str]:
        text, choose = spec.text, partial(self.conventions.choose, spec.name)
        scale = scale_of(text)
        # Where training counted odd cells as missing, the same cells must not become numbers.
        if not (scale.unit or text.strays or text.unrecorded):
            unit = self.conventions.given(spec.name, Aspect.UNIT)
            scale = scale._replace(unit=find_scale(cells, False).unit if unit is None else unit)
        reading = read_numbers(cells, self.progress, (), scale, bounds=not text.unrecorded)
        choose(Aspect.UNIT, scale.unit, scale.unit or reading.unread.any())
        is_clock = self.conventions.given(spec.name, Aspect.CLOCK)
        if is_clock or (
            is_clock is None and (text.patterns or not _any_known(reading.values["."]))
        ):
            clocks = read_clocks(cells, self.progress, (), has_minutes_first(text.patterns))
            reading = clocks if is_clock or clocks.patterns else reading
        choose(Aspect.CLOCK, bool(reading.patterns), _any_known(reading.values["."]))
        return reading

    def _read_dates(self, spec: ColumnSpec, cells: Cells) -> Reading[bool]:
        first_year = self.options.first_year or spec.text.first_year
        year_first = any(pattern.startswith("%y") for pattern in spec.text.patterns)
        repair, given = not spec.text.unrecorded, self.conventions.given(spec.name, Aspect.SWAPPED)
        dates = read_dates(cells, self.progress, (), first_year, repair, year_first, given)
        self.conventions.choose(
            spec.name, Aspect.SWAPPED, dates.swapped, _any_known(dates.values[True])
        )
        self.conventions.choose(spec.name, Aspect.AS_TEXT, True, _any_known(dates.values[True]))
        return dates

    def _from_numbers(self, spec: ColumnSpec, found: Numbers, needed: bool) -> Floats:
        choose, has_values = partial(self.conventions.choose, spec.name), _any_known(found.values)
        choose(Aspect.AS_TEXT, False, has_values)
        choose(Aspect.CLOCK, False, has_values)
        if found.mark:
            choose(Aspect.MARK, found.mark)
        if found.are_dates == (spec.kind is Kind.DATE) or not has_values:
            return found.values
        if spec.text.date_format in NUMBER_FORMS:
            return dates_from_numbers(found.values, spec.text.date_format)
        if "days" in spec.text.patterns:
            return dates_from_numbers(found.values, "days")
        if needed and not self.conventions.settled:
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
            if needed and not (self.conventions.settled or _any_known(values)):
                raise UserError(f"{quoted(spec.name)} should hold {noun}s, but has {example}.")
            strays = reading.cells.rows_with(reading.unread)
            self._findings[spec.name].strays.add(strays, self._first_row)
        return values[reading.cells.codes]

    def _mark_for(self, spec: ColumnSpec, reading: Reading[str]) -> str:
        declared = self.source.declared.get(spec.name, UNDECLARED)
        return declared.decimal or self._chosen_mark(spec, reading)

    def _chosen_mark(self, spec: ColumnSpec, reading: Reading[str]) -> str:
        mark = reading.proven or self._mark or spec.text.decimal
        self.conventions.choose("", Aspect.MARK, mark, reading.is_open)
        return self.conventions.choose(
            spec.name, Aspect.MARK, mark, reading.proven or reading.is_open
        )

    def _numbers(self, spec: ColumnSpec, reading: Reading[str], needed: bool) -> Floats:
        mark = self._mark_for(spec, reading)
        self.conventions.choose(spec.name, Aspect.AS_TEXT, True, reading.patterns)
        return self._checked(spec, reading, self._values(spec, reading, mark), needed)

    def _values(self, spec: ColumnSpec, reading: Reading[str], mark: str) -> Floats:
        """The value of each text, which training may have had under a name."""
        texts, text = reading.cells.texts, spec.text
        choose, values = partial(self.conventions.choose, spec.name), reading.values[mark]
        if reading.example is not None and not text.unrecorded:
            slips = choose(Aspect.SLIPS, strings_of(pick(texts, slips_of_mark(reading, mark))))
            values = np.where(among(texts, slips), reading.values[OTHER_MARK[mark]], values)
        values = finite(values, text)
        known = dict((*text.labels, *text.named))
        if reading.unread.any():
            words = strings_of(pc.unique(pick(texts, reading.unread)).slice(0, 20))
            truths = {word: truth_of(word) for word in words}
            are_truths = (
                None not in truths.values() and np.isin(values[values == values], (0, 1)).all()
            )
            if choose(Aspect.TRUTHS, bool(are_truths and self._is_flag(spec))):
                known |= {word: float(x) for word, x in truths.items() if x is not None}
        if known:
            positions = pc.index_in(texts, texts_of(known))
            named = as_mask(positions.is_valid())
            values = values.copy()
            values[named] = np.array([*known.values()])[as_numpy(positions.drop_null(), np.int32)]
            reading.unread &= ~named
        return values

    def _is_flag(self, spec: ColumnSpec) -> bool:
        """Whether the column held only 0 and 1, as far as is known."""
        if spec.kind.has_levels or spec.text.strays:
            return False
        if self.training is None or spec.name not in self.training:
            return True
        return bool(np.isin(self.training[spec.name].present(), (0, 1)).all())

    def _day_first_for(self, spec: ColumnSpec, reading: Reading[bool], ask: bool) -> bool:
        ways = (
            self.conventions.given(spec.name, Aspect.DAY_FIRST),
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
        self.conventions.choose("", Aspect.DAY_FIRST, way is not False, reading.is_open)
        matters = reading.proven is not None or reading.is_open
        return self.conventions.choose(spec.name, Aspect.DAY_FIRST, way is not False, matters)

    def _dates(self, spec: ColumnSpec, reading: Reading[bool], needed: bool) -> Floats:
        values = reading.values[self._day_first_for(spec, reading, needed)]
        if needed:
            findings = self._findings[spec.name]
            findings.repairs = max(findings.repairs, repair_notes(spec.name, reading), key=len)
        if spec.text.date_format in NUMBER_FORMS:
            numbers = read_numbers(reading.cells, self.progress).values[spec.text.decimal]
            values = np.where(
                np.isnan(values), dates_from_numbers(numbers, spec.text.date_format), values
            )
            reading.unread &= np.isnan(values)
        return self._checked(spec, reading, values, needed)

    def _levels(self, spec: ColumnSpec, cells: Cells, report: bool) -> Array:
        texts = cells.texts
        if spec.name not in self._spellings:
            spelled = texts_of([*spec.levels, *(old for old, _ in spec.text.spellings)])
            self._spellings[spec.name] = spelled, _level_codes(spec)
        spelled, level_codes = self._spellings[spec.name]
        positions = pc.index_in(texts, spelled)
        known = as_mask(positions.is_valid())
        codes = np.full(len(texts), -1, np.int32)
        codes[known] = level_codes[as_numpy(positions.drop_null(), np.int32)]
        declared_missing = among(texts, self._codes(spec))
        codes[declared_missing] = -1
        unseen: Mask = ~known & ~blank(texts) & ~declared_missing & ~among(texts, NEVER_LEVELS)
        thorough = report or len(spec.levels) < 10_000
        thorough = self.conventions.choose(spec.name, Aspect.SPELLINGS, thorough)
        if unseen.any() and thorough:
            codes[unseen] = self._other_spellings(spec, pick(texts, unseen))
            unseen &= codes < 0
        if unseen.any() and spec.text.missing_ranges:
            numbers = read_numbers(cells, self.progress).values["."]
            for low, high in spec.text.missing_ranges:
                unseen &= ~((numbers >= low) & (numbers <= high))
        if unseen.any() and (rows := unseen[cells.codes]).any():
            self._unseen_rows[spec.name] = rows
            if report:
                self._findings[spec.name].unseen.add(cells.rows_with(unseen), self._first_row)
        return codes.take(cells.codes)

    def _other_spellings(self, spec: ColumnSpec, texts: Texts) -> Array:
        """Level codes for texts that are no level as written, such as YES for yes or 1.0 for 1."""
        codes = np.array(self._by_key(spec, texts), np.int32)
        code_of = {level: code for code, level in enumerate(spec.levels)}
        code_of |= {old: code_of.get(level, -1) for old, level in spec.text.spellings}
        words = [level for level in spec.levels[:_MOST_LOOKED_UP] if word_key(level)]
        uses = Counter(level.lower() for level in spec.levels)
        lowered = {level.lower(): level for level in words if uses[level.lower()] == 1}
        labelled = {old: level for old, level in spec.text.spellings if old.lstrip("-").isdecimal()}
        # A label that training lacks stands for its code.
        labels = self.source.declared.get(spec.name, UNDECLARED).labels
        stored, truths = {label: code for code, label in labels}, truth_levels(spec.levels)
        rest = np.flatnonzero(codes < 0)[:_MOST_LOOKED_UP]
        for at, text in zip(
            rest, strings_of(pick(texts, codes < 0).slice(0, len(rest))), strict=True
        ):
            # C4.5's files end each line with a full stop.
            others = [stored.get(text), text.removesuffix("."), lowered.get(text.lower())]
            others.append(labelled.get(re.sub(r"[.,]0+$", "", text)))
            others += old_spellings(text, self.source) if spec.text.unrecorded else ()
            found = [code_of[other] for other in others if other in code_of]
            truth = truth_of(text)
            codes[at] = found[0] if found else -1 if truth is None else truths.get(truth, -1)
        return codes

    def _by_key(self, spec: ColumnSpec, texts: Texts) -> list[int]:
        own = cells_of(spec.levels)
        cells = Cells(np.arange(len(texts), dtype=np.int32), texts)
        level_keys: list[Any]
        keys: list[Any]
        if spec.text.date_format:
            dates = self._read_dates(spec, cells)
            keys = dates.values[self._day_first_for(spec, dates, ask=True)].tolist()
            level_keys = read_dates(own, self.progress).values[True].tolist()
        elif spec.text.patterns:
            keys = self._read_numbers(spec, cells).values["."].tolist()
            level_keys = read_clocks(own, self.progress, (), False).values["."].tolist()
        elif are_plain_numbers(spec.levels):
            # Only levels that were made from such numbers take units and bounds.
            numbers = read_numbers(cells, self.progress, (), scale_of(spec.text), bounds=False)
            values = self._values(spec, numbers, self._chosen_mark(spec, numbers))
            coded = code_mask(texts, values) & ~matches(texts, "E")
            keys = np.where(coded, np.nan, values).tolist()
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


def _any_known(values: Floats) -> bool:
    return bool(len(values) and (values[0] == values[0] or not np.isnan(values).all()))


def _level_codes(spec: ColumnSpec) -> Array:
    """The code of each level, and then of each other spelling."""
    code_of = {level: code for code, level in enumerate(spec.levels)} if spec.text.spellings else {}
    others = np.array([code_of.get(level, -1) for _, level in spec.text.spellings], np.int32)
    return np.concatenate([np.arange(len(spec.levels), dtype=np.int32), others])
