"""Reading a column's texts as numbers or dates, where there are two ways to do so."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import msgspec
import numpy as np
import pyarrow.compute as pc

from engine.arrays import Floats, Mask
from engine.data.core.formatting import EPOCH, counted, exact_number
from engine.data.core.naming import listed, quoted
from engine.data.core.options import AmbiguousFile, Choice, ReadOptions
from engine.data.reading.collecting import Cells
from engine.data.reading.findings import Finding
from engine.data.reading.markers import marker_mask
from engine.data.reading.texts import Texts, among, blank, pick
from engine.data.reading.units import AS_WRITTEN, Scale
from engine.progress import Progress

Way = TypeVar("Way", str, bool)
_SLICE = 100_000


@dataclass
class Reading(Generic[Way]):
    """A column's texts read both ways: with each decimal mark, or day first and month first."""

    cells: Cells
    values: dict[Way, Floats]
    # The way that the cells themselves prove.
    proven: Way | None
    # The first text whose value depends on the way.
    example: int | None
    # Some cells can only be read one way and some only the other.
    mixed: bool
    # Texts that are neither values, blanks nor markers.
    unread: Mask = field(init=False)
    markers: list[str] = field(default_factory=list)
    # Values that follow no form: bounds and infinity, or the day counts among dates.
    special: Mask = field(init=False)
    # As in TextFormat, for times and durations.
    patterns: tuple[str, ...] = ()
    # The same for dates, by way, once they have been worked out.
    date_patterns: dict[Way, tuple[str, ...]] = field(default_factory=dict)
    # ISO dates had their day and month swapped back.
    swapped: bool = False
    # Dates such as 25/04/03 begin with their year.
    year_first: bool = False
    # What the cells were read with.
    scale: Scale = AS_WRITTEN
    first_year: int | None = None
    codes: tuple[str, ...] = ()

    @property
    def is_open(self) -> bool:
        return self.proven is None and self.example is not None

    def text(self, position: int) -> str:
        return str(self.cells.texts[position].as_py())

    def stray_note(self, name: str, noun: str, place: Callable[[int], str]) -> list[str]:
        return (
            stray_note(name, noun, self.cells.rows_with(self.unread), place)
            if self.unread.any()
            else []
        )


def stray_note(name: str, noun: str, strays: Finding, place: Callable[[int], str]) -> list[str]:
    shown = [f"{quoted(cell)} in {place(row)}" for row, cell in strays.examples]
    shown += [f"{strays.count - len(shown):,} more"] if strays.count > len(shown) else []
    verb = f"is not a {noun} and counts" if strays.count == 1 else f"are not {noun}s and count"
    cells = "at least " * (not strays.is_complete) + counted(strays.count, "cell")
    return [f"{quoted(name)}: {cells} {verb} as missing: {listed(shown, 6)}."]


def sliced(parse: Callable[[Texts], Floats], texts: Texts, progress: Progress) -> Floats:
    values = np.empty(len(texts))
    for start in range(0, len(texts), _SLICE):
        progress.check()
        values[start : start + _SLICE] = parse(texts.slice(start, _SLICE))
    return values


def compared(
    cells: Cells, values: dict[Way, Floats], codes: tuple[str, ...], either: bool
) -> Reading[Way]:
    """With `either`, a cell that can only be read the rarer way is read that way."""
    if codes:
        for array in values.values():
            array[among(cells.texts, codes)] = np.nan
    (first_way, first), (second_way, second) = values.items()
    no_first, no_second = np.isnan(first), np.isnan(second)
    only_first, only_second = int((no_second & ~no_first).sum()), int((no_first & ~no_second).sum())
    proven = first_way if only_first >= only_second else second_way
    differing = np.flatnonzero((first != second) & ~no_first & ~no_second)
    if either:
        first[no_first], second[no_second] = second[no_first], first[no_second]
    reading = Reading(
        cells,
        values,
        proven if only_first or only_second else None,
        int(differing[0]) if len(differing) else None,
        bool(only_first and only_second),
        codes=codes,
    )
    reading.special = np.zeros(len(first), bool)
    reading.unread = np.isnan(values[proven]) & ~blank(cells.texts)
    rest = pick(cells.texts, reading.unread)
    marked = marker_mask(rest) | among(rest, codes)
    reading.markers = sorted(pc.unique(pick(rest, marked)).to_pylist())
    reading.unread[reading.unread] = ~marked
    return reading


def number_label(reading: Reading[str], mark: str) -> str:
    """In words that do not themselves depend on the decimal mark."""
    value = float(reading.values[mark][reading.example or 0])
    if mark not in reading.text(reading.example or 0):
        return f"the whole number {exact_number(value)}"
    return f"a decimal between {math.floor(value)} and {math.floor(value) + 1}"


def date_label(reading: Reading[bool], day_first: bool) -> str:
    moment = EPOCH + np.timedelta64(int(reading.values[day_first][reading.example]), "s").item()
    return f"{moment.day} {moment:%B} {moment.year}"


def number_question(name: str, reading: Reading[str], options: ReadOptions) -> AmbiguousFile:
    return AmbiguousFile(
        f"The numbers in {quoted(name)} are ambiguous: what does "
        f"{quoted(reading.text(reading.example or 0))} mean?",
        [
            Choice(
                number_label(reading, mark).capitalize(),
                msgspec.structs.replace(options, decimal=mark),
                f"--decimal {word}",
            )
            for mark, word in ((".", "point"), (",", "comma"))
        ],
    )


def date_question(name: str, reading: Reading[bool], options: ReadOptions) -> AmbiguousFile:
    return AmbiguousFile(
        f"The dates in {quoted(name)} are ambiguous: which day is "
        f"{quoted(reading.text(reading.example or 0))}?",
        [
            Choice(
                date_label(reading, day_first),
                msgspec.structs.replace(options, day_first=day_first),
                f"--dates {word}",
            )
            for day_first, word in ((True, "day-first"), (False, "month-first"))
        ],
    )


def agreed(ways: set[Way | None]) -> Way | None:
    """The one way that all columns with a proof share."""
    proofs = ways - {None}
    return proofs.pop() if len(proofs) == 1 else None
