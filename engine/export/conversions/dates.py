"""Dates that a file wrote as text or as numbers, as seconds since 1970.

By arithmetic on the text: engines differ in their date formats, and some abort on 30 February.
"""

import re
from typing import NamedTuple

from sqlglot import exp

from engine.data.core.formatting import CALENDAR, DAY
from engine.data.core.table import TextFormat
from engine.data.reading.date_text import COUNTED_FORMS, MONTHS, NUMBER_FORMS, day_first_in
from engine.export.conversions.levels import lower_cases
from engine.export.conversions.numbers import written_number
from engine.export.expressions import (
    DIGIT,
    Expr,
    Function,
    Inexpressible,
    Operand,
    Values,
    all_of,
    among,
    any_of,
    binary,
    case,
    first_known,
    joined,
    lookup,
    lower,
    minus,
    negated,
    plus,
    replaced,
    times,
    verbatim,
    within,
)

ISO_PATTERNS = ("%Y-%m-%dT%H:%M:%S.%f%z", "%Y-%m-%d %H:%MZ")
_ISO_DAY = f"{DIGIT * 4}-{DIGIT * 2}-{DIGIT * 2}"
_ISO = (_ISO_DAY, f"{_ISO_DAY}[ T][01]{DIGIT}:[0-5]*", f"{_ISO_DAY}[ T]2[0-3]:[0-5]*")
_DAY_COUNT = (f"[1-6]{DIGIT * 4}", f"[1-6]{DIGIT * 4}[.]*")
_FIELDS = {"%Y": "year", "%y": "year", "%m": "month", "%b": "month", "%d": "day"}
_CLOCK = re.compile(r"%[HI](?:\W%M(?:\W%S(?:[.,]%f)?)?)?\s?(?:%p)? ?(?:%z|Z|UTC|GMT)?")
# These are in the names of months too, as in August, so they go only beside a digit or a space.
_BESIDE_MONTHS = {"st": "1st", "nd": "2nd", "rd": "3rd", "th": "th", "de": " de "}
_ZONE_ENDS = {f"[-+]{DIGIT * 2}:{DIGIT * 2}": 6, f"[-+]{DIGIT * 4}": 5, f"[-+]{DIGIT * 2}": 3}
_DAYS_BEFORE_1970 = 719_469


class _Layout(NamedTuple):
    """Patterns that can be taken apart alike."""

    fields: tuple[str, ...]
    has_words: bool


def version_1_patterns(date_format: str) -> tuple[str, ...]:
    """Version 1 recorded one cell's form, and read all of these in the same column."""
    if date_format in ("", *NUMBER_FORMS):
        return (date_format,) if date_format else ()
    two_ways = "%m-%d-%Y" if day_first_in(date_format) is False else "%d-%m-%Y"
    numeric = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", two_ways, two_ways.replace("-", "/"), "%d.%m.%Y"]
    worded = [f"%d{gap}%b{gap}%Y" for gap in ("", "-", "/", " ", ". ")]
    for word in ("st", "nd", "rd", "th"):
        worded += [f"%a, %d{word} de %b, %Y", f"%b. %d{word}, %Y"]
    clocks = ("%I:%M:%S,%f\u202f%p UTC", "%H:%M:%S.%f GMT", "%H:%M%z", "%H:%MZ")
    dates = [f"{date}T" for date in numeric] + [f"{date}, " for date in (*numeric, *worded)]
    return tuple(date + clock for date in dates for clock in clocks)


def written_date(values: Values, name: str, text: Expr, form: TextFormat) -> Expr:
    """The value of trimmed text. ISO text is always read, as a date type gives that."""
    whens: list[tuple[Expr, Operand]] = []
    patterns = [each for each in form.patterns if each not in NUMBER_FORMS]
    if form.patterns is not ISO_PATTERNS:
        is_iso = Function.FITS(text, *_ISO)
        if any(each.startswith("%Y-%m-") for each in patterns):
            is_iso = all_of(is_iso, negated(Function.FITS(text, "*:*[^0-9:.]*")))
        whens.append((is_iso, Function.SECONDS(text)))
    ways = [_from_text(values, name, text, patterns, form.first_year)] if patterns else []
    for each in form.patterns:
        if each in NUMBER_FORMS:
            has_forms = form.forms or form.unrecorded
            number = (
                written_number(values, name, text, form) if has_forms else Function.NUMBER(text)
            )
            number = case([(Function.FITS(text, *_DAY_COUNT), number)]) if patterns else number
            ways.append(_from_number(values, name, values.named(f"{name}_number", number), each))
    if len(ways) > 1:
        ways = [first_known(*(values.named(f"{name}_seconds", each) for each in ways))]
    return case(whens, values.named(f"{name}_seconds", ways[0]) if whens else ways[0])


def _from_number(values: Values, name: str, number: Expr, form: str) -> Expr:
    if form in COUNTED_FORMS:
        step, start = COUNTED_FORMS[form]
        if step == 1:
            return minus(number, start) if start else number
        # To the nearest second. Counted from the year 1, so that it is not negative.
        earlier = -CALENDAR[0] // DAY
        days = values.named(f"{name}_days", plus(number, earlier - start))
        whole = values.named(f"{name}_whole_days", Function.QUOTIENT(days, 1))
        rest = Function.QUOTIENT(plus(times(minus(days, whole), DAY), 0.5), 1)
        return plus(times(minus(whole, earlier), DAY), rest)
    if form == "%Y":
        return _seconds(values, name, number, 1, 1)
    year, months = (Function.QUOTIENT(number, by) for by in (10_000, 100))
    return _seconds(
        values, name, year, minus(months, times(year, 100)), minus(number, times(months, 100))
    )


def _from_text(values: Values, name: str, text: Expr, patterns: list[str], first_year: int) -> Expr:
    everything = " ".join(patterns)
    text = values.named(f"{name}_lower", lower(text))
    if "%a" in everything:
        first = Function.PART(text, 1)
        weekday = all_of(Function.FITS(first, "*,"), negated(Function.FITS(first, f"*{DIGIT}*")))
        rest = replaced(text, [(joined(first, " "), "")])
        text = values.named(f"{name}_no_weekday", case([(weekday, rest)], text))
    local, zone = _without_zone(values, name, text, patterns)
    layouts = _layouts(patterns)
    starts = {
        layout: Function.FITS(text, *dict.fromkeys(s for p in members for s in _starts(p)))
        for layout, members in layouts.items()
    }
    spaced = [(starts[each], _spaced(values, name, local, layouts[each])) for each in layouts]
    parts = values.named(f"{name}_parts", case(spaced))

    def part(field: str, after: int = 0) -> Expr:
        """A field of the date, or the one so many places after the date."""
        places = {
            each: len(each.fields) + after if after else each.fields.index(field) + 1
            for each in layouts
            if after or field in each.fields
        }
        if len(places) == len(layouts) and len(set(places.values())) == 1:
            found = Function.PART(parts, max(places.values()))
        else:
            found = case(
                (starts[each], Function.PART(parts, places[each]) if each in places else "1")
                for each in layouts
            )
        return values.named(f"{name}_{field}_text", found)

    year, month = part("year"), part("month")
    written = values.named(f"{name}_written_year", Function.NUMBER(year))
    century, is_short = first_year - first_year % 100, Function.FITS(year, "??")
    years = [
        (Function.FITS(year, "????"), written),
        (all_of(is_short, binary(exp.LT, written, first_year % 100)), plus(written, century + 100)),
        (is_short, plus(written, century)),
    ]
    months = ((word, number) for each, number in MONTHS.items() for word in lower_cases(each))
    words = lookup(month, months) if "%b" in everything else []
    date = (case(years), case(words, Function.NUMBER(month)), Function.NUMBER(part("day")))
    seconds = _seconds(values, name, *date)
    if not re.search("%[HI]", everything):
        return seconds
    hour, minute = (
        first_known(Function.NUMBER(part(field, after)), 0)
        for after, field in enumerate(("hour", "minute"), 1)
    )
    second = joined("0", part("second", 3), ".", part("fraction", 4))
    second = Function.NUMBER(values.named(f"{name}_second_text", second))
    hour = values.named(f"{name}_hour", hour)
    minute, second = values.named(f"{name}_minute", minute), values.named(f"{name}_second", second)
    valid = all_of(within(hour, 0, 24), within(minute, 0, 59), binary(exp.LT, second, 61))
    if "%p" in everything:
        hour = hour_of_day(hour, *(Function.FITS(text, f"*{half}*") for half in ("am", "pm")))
    minutes = plus(times(hour, 60), minute)
    clock = times(minus(minutes, zone) if zone else minutes, 60)
    return case([(valid, plus(values.named(f"{name}_midnight", seconds), clock, second))])


def hour_of_day(hour: Expr, morning: Expr, afternoon: Expr) -> Expr:
    early, late = binary(exp.LT, hour, 12), binary(exp.GTE, hour, 12)
    return case(
        [(all_of(morning, late), minus(hour, 12)), (all_of(afternoon, early), plus(hour, 12))], hour
    )


def _split(pattern: str) -> tuple[list[str], str]:
    """The date as codes and the literal text after each, and the time."""
    date, clock = re.findall(r"^(?:%a\.?, )?(.*?)((?:%[HI].*)?)$", pattern)[0]
    first, *pieces = re.split("(%.)", date)
    fields = [_FIELDS.get(code) for code in pieces[::2]]
    known = (
        None not in fields and len(set(fields)) == len(fields) and {"year", "month"} <= {*fields}
    )
    # In the files that a spreadsheet has damaged, 2025-04-03 may be 4 March.
    known &= fields != ["year", "day", "month"]
    if first or not known or (clock and not _CLOCK.fullmatch(clock)):
        raise Inexpressible(pattern)
    return pieces, clock


def _starts(pattern: str) -> list[str]:
    """What a date in this pattern begins with, up to its second field."""
    first, gap, second = _split(pattern)[0][:3]
    if first == "%b":
        return ["[a-z]*"]
    rest = f"{verbatim(gap.lower())}{'[a-z]' if second == '%b' else DIGIT}*"
    return [DIGIT * count + rest for count in {"%Y": (4,), "%y": (2,)}.get(first, (1, 2))]


def _layouts(patterns: list[str]) -> dict[_Layout, list[str]]:
    layouts: dict[_Layout, list[str]] = {}
    starts: dict[str, _Layout] = {}
    for pattern in patterns:
        codes = _split(pattern)[0][::2]
        layout = _Layout(tuple(_FIELDS[code] for code in codes), "%b" in codes)
        if any(starts.setdefault(start, layout) != layout for start in _starts(pattern)):
            raise Inexpressible(pattern)
        layouts.setdefault(layout, []).append(pattern)
    return layouts


def _spaced(values: Values, name: str, text: Expr, patterns: list[str]) -> Expr:
    """With one space between its fields, and nothing else."""
    pairs: dict[str, str] = {}
    glued = False
    for pattern in patterns:
        pieces, clock = _split(pattern)
        codes, gaps = pieces[::2], pieces[1::2]
        for at, gap in enumerate(gaps if clock else gaps[:-1]):
            if not gap and "%b" not in codes[at : at + 2]:
                raise Inexpressible(pattern)
            glued |= not gap
        literal = " ".join((*gaps, re.sub("%p", " am pm ", clock))).lower()
        for word in re.findall(r"[a-z]+|[^ ]", re.sub("%.|z$", " ", literal)):
            if "%b" in codes and word in _BESIDE_MONTHS:
                pairs[_BESIDE_MONTHS[word]] = _BESIDE_MONTHS[word].replace(word, " ")
            elif "%b" in codes and any(word in month for month in MONTHS):
                raise Inexpressible(pattern)
            else:
                pairs[word] = " "
    ordered = sorted(pairs.items(), key=lambda pair: (-len(pair[0]), pair))
    text = values.replaced(f"{name}_spaced", text, ordered)
    if glued:
        text = values.named(f"{name}_spaced", text)
        word = values.named(f"{name}_word", Function.STRIP(text, "0123456789 "))
        text = replaced(text, [(word, joined(" ", word, " "))])
    gaps = [gap for pattern in patterns for gap in _split(pattern)[0][1::2]]
    widest = max(map(len, gaps)) + 2 * glued
    return replaced(text, [("  ", " ")] * min(widest - 1, 2))


def _without_zone(
    values: Values, name: str, text: Expr, patterns: list[str]
) -> tuple[Expr, Expr | None]:
    """The local time, and its minutes ahead of UTC."""
    ends = dict(_ZONE_ENDS) if any("%z" in each for each in patterns) else {}
    whens = {Function.FITS(text, f"*:*{end}"): length for end, length in ends.items()}
    local = [(fits, Function.SLICE(text, 0, -length)) for fits, length in whens.items()]
    if any(each.endswith("Z") for each in patterns):
        local.append((Function.FITS(text, "*:*z"), Function.SLICE(text, 0, -1)))
    rest = values.named(f"{name}_local", case(local, text))
    if not ends:
        return rest, None
    zone = case((fits, Function.SLICE(text, -length, 0)) for fits, length in whens.items())
    zone = values.named(f"{name}_zone_text", replaced(zone, [(":", "")]))
    hours, minutes = (Function.SLICE(zone, *span) for span in ((1, 3), (3, 5)))
    hours, minutes = (first_known(Function.NUMBER(each), 0) for each in (hours, minutes))
    sign = case([(Function.FITS(zone, "-*"), -1)], 1)
    return rest, values.named(f"{name}_zone", times(sign, plus(times(hours, 60), minutes)))


def _seconds(values: Values, name: str, *date: Operand) -> Expr:
    """At the start of a year, month and day. Missing if there is no such day."""
    year, month, day = (
        values.named(f"{name}_{field}", each if isinstance(each, exp.Expr) else exp.convert(each))
        for field, each in zip(("year", "month", "day"), date, strict=True)
    )

    def divides(by: int) -> Expr:
        return binary(exp.EQ, times(Function.QUOTIENT(year, by), by), year)

    leap = any_of(divides(400), all_of(divides(4), negated(divides(100))))
    february = among(month, [2])
    short = [(among(month, (4, 6, 9, 11)), 30), (all_of(february, leap), 29), (february, 28)]
    last_day = values.named(f"{name}_last_day", case(short, 31))
    # Years that start in March have the leap day last.
    early = binary(exp.LTE, month, 2)
    years = values.named(f"{name}_march_year", case([(early, minus(year, 1))], year))
    months = case([(early, plus(month, 9))], minus(month, 3))
    leap_days = [Function.QUOTIENT(years, by) for by in (4, 100, 400)]
    days = plus(
        minus(plus(times(years, 365), leap_days[0]), leap_days[1]),
        leap_days[2],
        Function.QUOTIENT(plus(times(months, 153), 2), 5),
        day,
    )
    valid = all_of(within(year, 1, 9_999), within(month, 1, 12), within(day, 1, last_day))
    return case([(valid, times(minus(days, _DAYS_BEFORE_1970), DAY))])
