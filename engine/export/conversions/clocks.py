"""Times of day and durations, as seconds."""

import re

from sqlglot import exp

from engine.data.core.formatting import DAY
from engine.export.conversions.dates import hour_of_day
from engine.export.expressions import (
    Expr,
    Function,
    Inexpressible,
    Values,
    all_of,
    among,
    binary,
    case,
    first_known,
    lower,
    plus,
    replaced,
    times,
)

_SECONDS = {"%d": DAY, "%H": 3_600, "%I": 3_600, "%M": 60, "%S": 1}
# How a database's time type gives its text.
_TIME_TYPE = "%H:%M:%S"


def written_clock(values: Values, name: str, text: Expr, patterns: tuple[str, ...]) -> Expr:
    """The value of trimmed text. What stands between the digits tells the patterns apart."""
    layouts: dict[str, list[str]] = {}
    words: set[str] = set()
    for pattern in (*patterns, _TIME_TYPE):
        codes = [code for code in re.findall("%.", pattern) if code != "%p"]
        for half in ("am", "pm"):
            gaps = re.split("%.", pattern.removeprefix("-").replace("%p", half))
            frame = re.sub("[., ]", "", "".join(gaps).lower())
            words.update(word for gap in gaps for word in gap.lower().split(" ") if word)
            same = layouts.setdefault(frame, codes) == codes or pattern is _TIME_TYPE
            if not same or {*codes} - {*_SECONDS} or "" in gaps[1:-1] or "." in gaps:
                raise Inexpressible(pattern)
    unsigned = case([(Function.FITS(text, "-*"), Function.SLICE(text, 1, 0))], text)
    unsigned = values.named(f"{name}_unsigned", lower(unsigned))
    between = values.named(f"{name}_frame", Function.NO_DIGITS(unsigned))
    between = values.named(f"{name}_frame", replaced(between, ((sign, "") for sign in "., ")))
    pairs = [(word, " ") for word in sorted(words, key=lambda word: (-len(word), word))]
    spaced = values.replaced(f"{name}_parts", unsigned, [*pairs, (",", "."), *[("  ", " ")] * 2])
    parts = values.named(f"{name}_parts", Function.STRIP(spaced, " "))
    numbers = [
        values.named(f"{name}_part_{at + 1}", Function.NUMBER(Function.PART(parts, at + 1)))
        for at in range(max(map(len, layouts.values())))
    ]

    def term(code: str, number: Expr) -> Expr:
        if code == "%I":
            number = hour_of_day(number, *(Function.FITS(between, f"*{x}m*") for x in "ap"))
        return number if code == "%S" else times(number, _SECONDS[code])

    frames: dict[tuple[bool, tuple[str, ...]], list[str]] = {}
    for frame, codes in layouts.items():
        frames.setdefault((":" in frame, tuple(codes)), []).append(frame)
    whens = []
    for (has_colons, fields), each in frames.items():
        # After a colon, which only days can precede, the parts are minutes and seconds.
        later = numbers[1 + ("%d" in fields) : len(fields)] if has_colons else []
        valid = all_of(among(between, each), *(binary(exp.LT, part, 60) for part in later))
        whens.append((valid, plus(*map(term, fields, numbers))))
    total = case(whens)
    signed = times(case([(Function.FITS(text, "-*"), -1)], 1), values.named(f"{name}_total", total))
    return first_known(signed, Function.NUMBER(text))
