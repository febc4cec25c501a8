"""The choices in reading a column that depend on all of its cells, kept alike across batches."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, TypeVar

from engine.data.core.table import ColumnSpec, Kind
from engine.data.reading.date_text import NUMBER_FORMS, day_first_in

Value = TypeVar("Value")


class Aspect(Enum):
    # Its cells are not all plain numbers, even if those of one batch are.
    AS_TEXT = auto()
    MARK = auto()
    # The cells that were read with the other mark.
    SLIPS = auto()
    UNIT = auto()
    CLOCK = auto()
    # Yes and no stand for 1 and 0.
    TRUTHS = auto()
    # The places by which percentages are moved.
    SHIFT = auto()
    DAY_FIRST = auto()
    SWAPPED = auto()
    # Cells that are no level as written are looked up by their other spellings.
    SPELLINGS = auto()


class Unsettled(Exception):
    """A batch cannot be read without knowing the whole file."""


@dataclass
class Conventions:
    """Until they are `settled`, each batch makes its own choices, and all must agree."""

    settled: bool = False
    # There is only one batch, which has all that the file can tell.
    is_whole: bool = False
    chosen: dict[tuple[str, Aspect], Any] = field(default_factory=dict)
    _relied_on: dict[tuple[str, Aspect], Any] = field(default_factory=dict)

    def given(self, name: str, aspect: Aspect) -> Any:
        return self.chosen.get((name, aspect)) if self.settled else None

    def choose(self, name: str, aspect: Aspect, own: Value, matters: object = True) -> Value:
        """The way to read a batch, which alone would choose `own`."""
        key = name, aspect
        if self.settled:
            return self.chosen.get(key, own)  # type: ignore[no-any-return]
        if matters and not self.is_whole and self._relied_on.setdefault(key, own) != own:
            raise Unsettled
        self.chosen[key] = own
        return own

    @staticmethod
    def recorded_in(specs: Iterable[ColumnSpec], partial_levels: Collection[str]) -> Conventions:
        """Those of the file from which the specs were made."""
        chosen: dict[tuple[str, Aspect], Any] = {}
        for spec in specs:
            text = spec.text
            written_dates = spec.kind is Kind.DATE and text.date_format not in NUMBER_FORMS
            is_clock = bool(text.patterns) and not text.date_format and spec.kind is not Kind.DATE
            own = {
                Aspect.AS_TEXT: written_dates or is_clock,
                Aspect.MARK: text.decimal,
                Aspect.SLIPS: (),  # They are among the named cells.
                Aspect.UNIT: text.unit,
                Aspect.CLOCK: is_clock,
                Aspect.TRUTHS: False,
                Aspect.DAY_FIRST: False
                not in map(day_first_in, (text.date_format, *text.patterns)),
                Aspect.SWAPPED: any("%Y-%d-%m" in pattern for pattern in text.patterns),
                Aspect.SPELLINGS: spec.name not in partial_levels,
            }
            chosen |= {(spec.name, aspect): value for aspect, value in own.items()}
        return Conventions(settled=True, chosen=chosen)
