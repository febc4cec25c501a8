"""What matching a file's columns found, added up over its batches and worded at the end."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from engine.data.core.formatting import counted
from engine.data.core.naming import listed, quoted
from engine.data.core.table import ColumnSpec, Kind
from engine.data.reading.findings import Finding
from engine.data.reading.interpreting import stray_note
from engine.data.reading.ranges import RangeCheck


@dataclass
class ColumnFindings:
    repairs: list[str] = field(default_factory=list)
    strays: Finding = field(default_factory=Finding)
    unseen: Finding = field(default_factory=Finding)
    missing: Finding = field(default_factory=Finding)
    # The places by which percentages were moved.
    shift: int = 0
    range: RangeCheck | None = None

    def notes(self, spec: ColumnSpec, place: Callable[[int], str]) -> list[str]:
        name, notes = quoted(spec.name), list(self.repairs)
        if self.strays.count:
            noun = "date" if spec.kind is Kind.DATE else "number"
            notes += stray_note(spec.name, noun, self.strays, place)
        if count := self.unseen.count:
            shown = [f"{quoted(cell)} in row {row + 1:,}" for row, cell in self.unseen.examples[:3]]
            notes.append(
                f"{name}: {counted(count, 'row')} with a level unseen in "
                f"training, treated as missing: {', '.join(shown)}{', …' * (count > 3)}."
            )
        if self.shift:
            notes.append(
                f"{name}: the percentages were brought to the scale that they had in "
                f"training, on which 12% is {'0.12' if self.shift < 0 else '12'}."
            )
        return notes + (self.range.notes(place) if self.range else [])


def missing_notes(columns: Iterable[tuple[str, Finding]]) -> list[str]:
    def rows(missing: Finding) -> str:
        shown = [f"{row + 1:,}" for row, _ in missing.examples]
        return f", in {'row' if len(shown) == 1 else 'rows'} {listed(shown)}" * (len(shown) < 4)

    gaps = [f"{quoted(name)} ({each.count:,}{rows(each)})" for name, each in columns if each.count]
    return [f"Missing values: {listed(gaps, 8)}."] * bool(gaps)
