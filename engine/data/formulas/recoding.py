"""Groups of levels and bands of a number or a date, which are formulas of a particular shape."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from engine.data.core.formatting import exact_number
from engine.data.core.formula import MISSING, Formula, call, column, constant

_DAY = r"\d{4}-\d\d-\d\d"


class Grouping(NamedTuple):
    source: str
    # By group name, the levels as files have them.
    groups: dict[str, tuple[str, ...]]
    # For the other levels, new ones too: a group's name, "" for missing, or None for their own.
    others: str | None = None

    @property
    def formula(self) -> Formula:
        source = column(self.source)
        arms = [
            part
            for name, levels in self.groups.items()
            if levels
            for part in (call("in", source, *levels), constant(name))
        ]
        rest = source if self.others is None else constant(self.others) if self.others else MISSING
        return call("if", *arms, rest)

    @staticmethod
    def of(formula: Formula) -> Grouping | None:
        if formula.op != "if" or len(formula.columns()) != 1:
            return None
        *arms, rest = formula.args
        groups = {
            name.text: tuple(each.text for each in test.args[1:])
            for test, name in zip(arms[::2], arms[1::2], strict=False)
        }
        others = {"column": None, "missing": ""}.get(rest.op, rest.text)
        found = Grouping(formula.columns()[0], groups, others)
        return found if found.formula == formula else None


class Banding(NamedTuple):
    source: str
    # Ascending. Dates are ISO text.
    cuts: tuple[float, ...] | tuple[str, ...]
    # One more than the cuts.
    names: tuple[str, ...]
    # Whether a value at a cut is in the band below it.
    closed_above: bool = False

    @property
    def formula(self) -> Formula:
        op, source = "le" if self.closed_above else "lt", column(self.source)
        cuts: Sequence[float | str] = self.cuts
        pairs = zip(cuts, self.names, strict=False)
        arms = (part for cut, name in pairs for part in (call(op, source, cut), name))
        return call("if", *arms, self.names[-1])

    @staticmethod
    def of(formula: Formula) -> Banding | None:
        if formula.op != "if" or len(formula.columns()) != 1:
            return None
        tests, names = formula.args[:-1:2], (*formula.args[1::2], formula.args[-1])
        ends = [test.args[-1] if test.args else MISSING for test in tests]
        cuts: tuple[float, ...] | tuple[str, ...]
        if all(each.op == "number" for each in ends):
            cuts = tuple(sorted({float(each.text) for each in ends}))
        elif all(each.op == "text" and re.fullmatch(_DAY, each.text) for each in ends):
            cuts = tuple(sorted({each.text for each in ends}))
        else:
            return None
        found = Banding(
            formula.columns()[0], cuts, tuple(x.text for x in names), tests[0].op == "le"
        )
        return found if found.formula == formula else None


def cut_text(cut: float | str) -> str:
    return cut if isinstance(cut, str) else exact_number(cut)


def band_names(cuts: Sequence[float | str], closed_above: bool) -> tuple[str, ...]:
    """Such as "under 25", "25 to under 40" and "40 or more"."""
    texts = [cut_text(cut) for cut in cuts]
    first, middle, last = (
        ("up to {}", "over {} to {}", "over {}")
        if closed_above
        else ("under {}", "{} to under {}", "{} or more")
    )
    if isinstance(cuts[0], str) and not closed_above:
        first, middle, last = "before {}", "{} to before {}", "{} or later"
    return (first.format(texts[0]), *map(middle.format, texts, texts[1:]), last.format(texts[-1]))
