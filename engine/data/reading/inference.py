"""Deciding each column's kind and format from all of its cells, and from its neighbours."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow.compute as pc
from msgspec.structs import replace

from engine.arrays import Floats, Mask
from engine.data.core.naming import listed, quoted
from engine.data.core.options import ReadOptions
from engine.data.core.table import Column, ColumnSpec, Kind, TextFormat
from engine.data.reading.clock_text import is_clock
from engine.data.reading.collecting import Cells, Numbers
from engine.data.reading.conversion import converted
from engine.data.reading.date_columns import (
    are_day_counts,
    date_column,
    first_year_around,
    in_its_century,
    is_year_first,
    read_dates,
    repair_notes,
)
from engine.data.reading.date_text import has_time, is_date
from engine.data.reading.formats.source import UNDECLARED, Declared, Source
from engine.data.reading.interpreting import (
    Reading,
    agreed,
    date_label,
    date_question,
    number_label,
    number_question,
)
from engine.data.reading.levels import MOST_LEVELS_TIDIED, other_spellings, sorted_levels
from engine.data.reading.markers import NEVER_LEVELS, is_marker
from engine.data.reading.number_columns import (
    are_minutes_first,
    find_scale,
    look_like_fractions,
    may_be_number,
    number_column,
    number_notes,
    read_clocks,
    read_numbers,
    recorded_forms,
)
from engine.data.reading.number_text import code_mask, has_share
from engine.data.reading.texts import (
    among,
    as_arrow,
    as_numpy,
    blank,
    distinct_texts,
    pick,
    texts_of,
)
from engine.data.reading.units import is_listed
from engine.errors import UserError
from engine.progress import Progress

# Words that are levels in their own right even where numeric columns use them for "missing".
_ANSWERS = frozenset({"none", "nil", "unknown", "missing", "-", "--", "*", "**", "/"})


def _mostly_values(reading: Reading[Any]) -> bool:
    """Whether the cells that are not values are slips, and not levels such as "5 or more"."""
    values = next(iter(reading.values.values()))
    if reading.proven is not None:
        values = reading.values[reading.proven]
    read = ~np.isnan(values)
    if not reading.unread.any():
        return bool(read.any())
    counts = reading.cells.counts
    good, strays = int(counts[read].sum()), int(counts[reading.unread].sum())
    distinct = len(np.unique(values[read][:100_000]))
    words = len(pc.unique(pick(reading.cells.texts, reading.unread)))
    if strays == 1 and good >= 4:
        return distinct > 2 or good >= 20
    if words <= 3 and distinct > 20:
        return good >= strays
    return distinct > 10 and strays <= max(0.05 * good, 2)


def _are_named_steps(numbers: Reading[str]) -> bool:
    """Whether a few whole numbers with bounds or units are levels: 1, 2, 3+ or 2 doors, 4 doors."""
    values, unit = numbers.values["."], numbers.scale.unit
    exact = np.unique(values[~np.isnan(values) & ~numbers.special][:100_000])
    if numbers.special.any() and not len(exact):
        return True
    if (exact % 1).any() and len(exact) > 1:
        return False
    bounded = np.isfinite(values[numbers.special]).any()
    return len(exact) <= (5 if bounded or (unit and not is_listed(unit)) else 2 if unit else -1)


@dataclass
class Inference:
    """Call `survey` on every column, and then `column` on each."""

    source: Source
    options: ReadOptions
    progress: Progress
    # The rows that show the usual size of a column's values.
    spread: slice = field(default_factory=lambda: slice(None))
    notes: list[str] = field(default_factory=list)
    _numbers: dict[str, Reading[str]] = field(default_factory=dict)
    _dates: dict[str, Reading[bool]] = field(default_factory=dict)
    _marks: set[str | None] = field(default_factory=set)
    _markers: set[str] = field(default_factory=set)
    _marked: dict[str, list[str]] = field(default_factory=dict)

    def _declared(self, name: str) -> Declared:
        return self.source.declared.get(name, UNDECLARED)

    def _codes(self, name: str) -> tuple[str, ...]:
        own = self.options.missing.get(name, ())
        return tuple(code.strip() for code in (*own, *self.options.missing_everywhere))

    def survey(self, name: str, found: Numbers | Cells) -> None:
        declared = self._declared(name)
        if isinstance(found, Numbers):
            self._marks.add(None if declared.decimal else found.mark)
            self._markers |= found.markers if not np.isnan(found.values).all() else set()
            return
        kind = self.options.kind_of(name) or declared.kind
        # Value labels become levels first, from which their codes can be had.
        if (declared.order and declared.labels) or (kind and kind.has_levels):
            return
        # A spread of the texts says whether parsing all of them is worth while.
        step = max(len(found.texts) // 60, 1)
        spread = found.texts.take(as_arrow(np.arange(0, len(found.texts), step))).to_pylist()
        words = [text for text in spread if text and not is_marker(text)]
        codes = self._codes(name)
        dated = sum(map(is_date, words))
        # Among a few dates, the numbers are dates that lost their format.
        if (
            kind is not Kind.CONTINUOUS
            and 2 < dated < len(words) / 3
            and self._as_dates(name, found)
        ):
            return
        if kind is Kind.CONTINUOUS or 3 * sum(map(may_be_number, words)) >= len(words):
            scale = find_scale(found, not self.options.percent_points)
            numbers = read_numbers(found, self.progress, codes, scale)
            if (
                self._is_continuous(name, numbers)
                if kind is not Kind.CONTINUOUS
                else not (np.isnan(numbers.values["."]).all() and any(map(is_clock, words)))
            ):
                self._keep_numbers(name, numbers)
                return
        if kind is not Kind.DATE and words and 2 * sum(map(is_clock, words)) >= len(words):
            clocks = read_clocks(found, self.progress, codes, are_minutes_first(name, found))
            several = len(np.unique(clocks.values["."][:1_000])) > 2 or ":" in words[0]
            if kind or (several and _mostly_values(clocks)):
                self._keep_numbers(name, clocks)
                return
        if kind is Kind.DATE or 3 * dated >= len(words):
            self._as_dates(name, found, insist=kind is Kind.DATE)

    def _keep_numbers(self, name: str, numbers: Reading[str]) -> None:
        self._numbers[name] = numbers
        self._marks.add(None if self._declared(name).decimal else numbers.proven)
        self._markers.update(numbers.markers)

    def _as_dates(self, name: str, cells: Cells, insist: bool = False) -> bool:
        year_first = self.options.day_first is None and is_year_first(cells)
        dates = read_dates(cells, self.progress, self._codes(name), year_first=year_first)
        if _mostly_values(dates) or (insist and not np.isnan(dates.values[True]).all()):
            self._dates[name] = in_its_century(name, dates, self.options, self.progress)
            self._markers.update(dates.markers)
        elif dates.mixed:
            self.notes.append(
                f"{quoted(name)} mixes day-first and month-first dates, so it was read as text."
            )
        return name in self._dates

    def _is_continuous(self, name: str, numbers: Reading[str]) -> bool:
        cells, values = numbers.cells, numbers.values["."]
        if code_mask(cells.texts, values).any():
            return False
        if (numbers.scale.unit or numbers.special.any()) and _are_named_steps(numbers):
            return False
        if _mostly_values(numbers):
            return True
        read = ~np.isnan(values)
        if read.sum() > 20 and 2 * cells.counts[read].sum() > cells.counts.sum():
            row, cell = cells.rows_with(numbers.unread).examples[0]
            self.notes.append(
                f"{quoted(name)} was read as text: beside numbers it has many cells such as "
                f"{quoted(cell)} in {self.source.place(row)}."
            )
        return False

    def column(self, name: str, found: Numbers | Cells) -> Column:
        if isinstance(found, Numbers):
            column = self._from_numbers(name, found)
        elif name in self._numbers:
            column = self._continuous(name, self._numbers.pop(name))
        elif name in self._dates:
            column = self._date(name, self._dates[name])
        else:
            column = self._nominal(name, found)
        declared, text = self._declared(name), column.spec.text
        if column.kind is Kind.CONTINUOUS:
            self.notes += [] if text.is_plain else number_notes(name, text)
            text = self._with_scale(text, column.values, declared)
        text = replace(
            text, missing_ranges=declared.missing_ranges, since_1960=self.source.since_1960
        )
        spec = replace(column.spec, text=text, label=declared.label, declared_role=declared.role)
        column = Column(spec, column.values)
        guessed = not (self.options.kind_of(name) or declared.kind or text.since_1960)
        is_bare = column.kind is Kind.CONTINUOUS and text.is_plain
        if guessed and is_bare and are_day_counts(name, column.values):
            self.notes.append(f"{quoted(name)}: a spreadsheet's day counts were read as dates.")
            return converted(column, Kind.DATE)[0]
        return column

    def _with_scale(self, text: TextFormat, values: Floats, declared: Declared) -> TextFormat:
        """What labels and percent signs would mean, should a file to be scored have them."""
        labels = tuple((label, float(code)) for code, label in declared.labels)
        if not any(map(has_share, text.forms)):
            fractions = not self.options.percent_points and look_like_fractions(values[self.spread])
            text = replace(text, fractions=fractions or declared.is_percent)
        return replace(text, labels=labels)

    def _usual_mark(self) -> str | None:
        return self.options.decimal or agreed(self._marks)

    def _missing(self, name: str, markers: set[str] | list[str]) -> tuple[str, ...]:
        for marker in sorted(markers):
            self._marked.setdefault(marker, []).append(name)
        return (*sorted(markers), *self._declared(name).missing)

    def _from_numbers(self, name: str, found: Numbers) -> Column:
        missing = self._missing(name, found.markers)
        if found.are_dates:
            text = TextFormat(missing=missing, first_year=first_year_around(found.values))
            return Column(
                ColumnSpec(name, Kind.DATE, (), has_time(found.values), text), found.values
            )
        mark = found.mark or self._usual_mark() or "."
        forms = recorded_forms(found.forms, mark)
        text = TextFormat(mark, missing=missing, forms=forms, full_width=found.full_width)
        return Column(ColumnSpec(name, Kind.CONTINUOUS, text=text), found.values)

    def _continuous(self, name: str, reading: Reading[str]) -> Column:
        mark = self._declared(name).decimal or reading.proven or self._usual_mark()
        if reading.is_open and not self._declared(name).decimal:
            example = reading.text(reading.example or 0)
            # Programs that part cells with commas write decimal points.
            delimiter = self.source.found.delimiter
            plain = delimiter == "," or (delimiter in (" ", None) and "." in example)
            if mark is None and not (plain and self.source.found.sheet is None):
                raise number_question(name, reading, self.options)
            mark = mark or "."
            expected = mark == "." and (plain or ("." in example and delimiter != ";"))
            if not self.options.decimal and not expected:
                self.notes.append(
                    f"{quoted(name)}: {quoted(example)} was read as {number_label(reading, mark)}, "
                    "going by the other columns."
                )
        if reading.mixed:
            self.notes.append(f"{quoted(name)} mixes decimal points and commas; both were read.")
        if reading.unread.any() and np.isnan(reading.values[mark or "."]).all():
            raise UserError(f"{quoted(name)} cannot be continuous: it holds no numbers.")
        self.notes += reading.stray_note(name, "number", self.source.place)
        text = TextFormat(missing=self._missing(name, reading.markers))
        return number_column(name, reading, mark or ".", text)

    def _date(self, name: str, reading: Reading[bool]) -> Column:
        day_first = self.options.day_first if reading.proven is None else reading.proven
        if day_first is None and reading.is_open:
            proofs = {other.proven for other in self._dates.values()}
            day_first = agreed(proofs)
            if day_first is None:
                raise date_question(name, reading, self.options)
            self.notes.append(
                f"{quoted(name)}: {quoted(reading.text(reading.example or 0))} was read as "
                f"{date_label(reading, day_first)}, going by the other dates."
            )
        day_first = day_first is not False
        self.notes += reading.stray_note(name, "date", self.source.place)
        self.notes += repair_notes(name, reading)
        text = TextFormat(missing=self._missing(name, reading.markers))
        return date_column(name, reading, day_first, text)

    def _level_markers(self, name: str, texts: Any) -> Mask:
        """Which of a text column's distinct texts stand for a missing value."""
        if self.options.keep_markers or self._declared(name).order:
            return np.zeros(len(texts), bool)
        shared = {marker for marker in self._markers if marker.lower() not in _ANSWERS}
        # Beside EU, SA and other short codes, NA is North America or Namibia.
        others = [text for text in texts.slice(0, 300).to_pylist() if text and not is_marker(text)]
        if 2 * sum(bool(re.fullmatch("[A-Z]{2,5}", text)) for text in others) > len(others) and (
            not {text.lower() for text in others} & {"yes", "no", "true", "false", "male"}
        ):
            shared = {marker for marker in shared if not re.fullmatch("[A-Z]{2}", marker)}
        return among(texts, NEVER_LEVELS | shared)

    def _nominal(self, name: str, cells: Cells) -> Column:
        declared = self._declared(name)
        texts, distinct = distinct_texts(cells.texts)
        self.progress.check()
        marked = self._level_markers(name, texts)
        kept = np.flatnonzero(~marked & ~blank(texts))
        words = texts if len(kept) == len(texts) else texts.take(as_arrow(kept))
        apart = self.options.keep_spellings or declared.order or len(words) > MOST_LEVELS_TIDIED
        merged = (
            {}
            if apart
            else other_spellings(words, lambda: np.bincount(distinct, cells.counts)[kept])
        )
        spellings = tuple((words[old].as_py(), words[new].as_py()) for old, new in merged.items())
        is_level = np.ones(len(kept), bool)
        is_level[list(merged)] = False
        self.progress.check()
        levels, order = sorted_levels(pick(words, is_level))
        level_of = np.full(len(texts), -1, np.int32)
        level_of[kept[is_level][order]] = np.arange(len(levels))
        level_of[kept[list(merged)]] = level_of[kept[list(merged.values())]]
        if declared.order:
            stated = {level: position for position, level in enumerate(declared.order)}
            order_now = sorted(levels, key=lambda level: stated.get(level, len(stated)))
            moved = as_numpy(pc.index_in(texts_of(levels), texts_of(order_now)), np.int32)
            levels, level_of = tuple(order_now), np.append(moved, np.int32(-1))[level_of]
        if spellings:
            pairs = [f"{quoted(old)} as {quoted(new)}" for old, new in spellings]
            self.notes.append(
                f"{quoted(name)}: spellings of one word count as one level: {listed(pairs)}. "
                "The import options (--keep-spellings) can keep them apart."
            )
        known = set(levels) if declared.labels else set()
        labels = tuple(
            pair for pair in declared.labels if pair[1] in known and pair[0] not in known
        )
        missing = self._missing(name, pick(texts, marked).to_pylist())
        text = TextFormat(self._usual_mark() or ".", missing=missing, spellings=spellings + labels)
        kind = Kind.ORDINAL if declared.kind is Kind.ORDINAL else Kind.NOMINAL
        return Column(
            ColumnSpec(name, kind, levels, text=text), level_of[distinct].take(cells.codes)
        )

    def marker_notes(self) -> list[str]:
        return [
            f"{quoted(marker)} counts as missing in {listed([quoted(name) for name in names])}."
            for marker, names in self._marked.items()
        ]
