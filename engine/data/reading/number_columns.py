"""A column of text as numbers, with what only the whole column can tell.

That is its unit, the meaning of a percent sign, and the values of bounds and infinity.
"""

from __future__ import annotations

import math
import re
from collections.abc import Collection

import numpy as np
import pyarrow.compute as pc
from msgspec.structs import replace

from engine.arrays import Floats, Mask
from engine.data.core.formatting import exact_number
from engine.data.core.naming import listed, quoted
from engine.data.core.table import Column, ColumnSpec, Kind, NumberForm, TextFormat
from engine.data.reading.clock_text import clocks_and_patterns, has_minutes_first
from engine.data.reading.collecting import Cells
from engine.data.reading.interpreting import Reading, compared, sliced
from engine.data.reading.number_text import (
    OTHER_MARK,
    currency_of,
    has_share,
    is_number,
    numbers_and_forms,
    parse_number,
    parse_numbers,
    units_in,
)
from engine.data.reading.texts import Texts, holds, matches, pick, strings_of, texts_of
from engine.data.reading.units import (
    AS_WRITTEN,
    CURRENCIES,
    ONES,
    SHARES,
    SIGN_WORDS,
    Scale,
    is_listed,
    is_multiplier,
)
from engine.progress import Progress

_BOUND = r"^(?:[<>]=?|[≤≥＜＞≦≧])\s*|\+$"
# How the accounting format of a spreadsheet shows zero.
_NO_MONEY = "^(?:{0})\\s*-$|^-\\s+(?:{0})$".format("|".join(map(re.escape, CURRENCIES)))
_INFINITY = r"(?i)^[-+−]?(?:inf|infinity|∞)$"
# Above any cut, yet within the single precision of some models.
_FAR = 1e30


def may_be_number(text: str) -> bool:
    return is_number(re.sub(_BOUND, "", text), any_unit=True) or bool(re.match(_INFINITY, text))


def scale_of(text: TextFormat) -> Scale:
    return Scale(text.unit, text.fractions)


def find_scale(cells: Cells, fractions: bool) -> Scale:
    """In the column's commonest unit, if all of its units convert to that."""
    units = units_in(_without_bounds(cells.texts), cells.counts)
    if units.keys() & SHARES and units[""] and fractions:
        # Where some cells lack the sign, they show the scale: 0.12 or 12 beside 12%.
        values = parse_numbers(cells.texts, ".")
        values = np.where(np.isnan(values), parse_numbers(cells.texts, ","), values)
        signed = matches(cells.texts, "[%‰％]")
        bare = values[~signed]
        fractions = not ((np.abs(bare) > 1).any() and 10 * _size(bare) > _size(values[signed]))
    measures = [unit for unit, _ in units.most_common() if unit not in ("", *SHARES, *SIGN_WORDS)]
    # A word that is not a known unit must be the rule, and not a remark on a cell or two.
    measures = [unit for unit in measures if is_listed(unit) or 2 * units[unit] > units.total()]
    scale = Scale(measures[0] if measures else "", fractions)
    if is_multiplier(scale.unit):
        money = matches(cells.texts.slice(0, 100), r"^[^\d\s<>≤≥+.,-]").any()
        if money or len(measures) > 1 or units[""]:
            scale = scale._replace(unit=ONES)
    if any(scale.power(unit) is None for unit in measures):
        scale = scale._replace(unit="")
    return scale


def _size(values: Floats) -> float:
    """The usual distance from zero; NaN if no value has any."""
    sizes = np.abs(values[~np.isnan(values) & (values != 0)])
    return float(np.median(sizes)) if len(sizes) else math.nan


def spread_step(rows: int) -> int:
    """The step between at most 50 rows. A power of two, so that a single pass can find them."""
    return 1 << (max(rows - 1, 0) // 50).bit_length()


def look_like_fractions(values: Floats) -> bool:
    """For plain numbers: whether 12% among them would be 0.12, as a workbook stores it."""
    sizes = sorted(
        abs(each) for each in values[:: spread_step(len(values))].tolist() if abs(each) > 0
    )
    return not sizes or sizes[len(sizes) // 2] <= 1


def _without_bounds(texts: Texts) -> Texts:
    signs = any(holds(texts, sign) for sign in "<>+\xe2\xef")
    return pc.replace_substring_regex(texts, _BOUND, "") if signs else texts


def read_numbers(
    cells: Cells,
    progress: Progress,
    codes: tuple[str, ...] = (),
    scale: Scale = AS_WRITTEN,
    bounds: bool = True,
) -> Reading[str]:
    """With `bounds`, >20 is a little over 20, and inf is infinite until `finite` is applied."""
    texts = cells.texts

    def one_way(mark: str) -> Floats:
        values = sliced(lambda some: parse_numbers(some, mark, scale), texts, progress)
        if bounds and (rest := np.isnan(values)).any():
            special[rest] |= matches(pick(texts, rest), f"{_BOUND}|{_INFINITY}|{_NO_MONEY}")
            values[special] = _bounds(pick(texts, special), mark, scale)
        return values

    special = np.zeros(len(texts), bool)
    dot = one_way(".")
    comma = one_way(",") if holds(texts, ".") or holds(texts, ",") else dot
    reading = compared(cells, {".": dot, ",": comma}, codes, either=True)
    reading.special, reading.scale = special & ~np.isnan(dot), scale
    return reading


def _bounds(texts: Texts, mark: str, scale: Scale) -> Floats:
    """A strict bound moves by one in its fourth digit, so that a cut at 20 has >20 above it."""
    values = parse_numbers(_without_bounds(texts), mark, scale)
    steps = matches(texts, "^[>＞][^=]").astype(int) - matches(texts, "^[<＜][^=]")
    for at in np.flatnonzero((steps != 0) & ~np.isnan(values)):
        place = math.floor(math.log10(abs(values[at]) or 1)) - 3
        values[at] = float(f"{values[at] + steps[at] * 10.0**place:.12g}")
    values[matches(texts, _NO_MONEY)] = 0
    infinite = matches(texts, _INFINITY)
    values[infinite] = np.where(matches(pick(texts, infinite), "^[-−]"), -np.inf, np.inf)
    return values


def finite(values: Floats, trained: TextFormat | None = None) -> Floats:
    """With infinity just beyond the other values or, in a file to be scored, where it was."""
    if not np.isinf(values).any():
        return values
    if trained is None:
        known = values[np.isfinite(values)]
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
        place = math.floor(math.log10(max(high / 2 - low / 2, abs(high) * 1e-9) or 1))
        step = 10.0**place
        ends = [float(f"{math.floor(low / step) - 1}e{place}")]
        ends.append(float(f"{math.ceil(high / step) + 1}e{place}"))
    else:
        named = {text[0] not in "-−": value for text, value in infinities(trained)}
        ends = [named.get(False, -_FAR), named.get(True, _FAR)]
    return np.nan_to_num(values, nan=np.nan, neginf=ends[0], posinf=ends[1])


def infinities(text: TextFormat) -> list[tuple[str, float]]:
    return [(cell, value) for cell, value in text.named if re.match(_INFINITY, cell)]


def slips_of_mark(reading: Reading[str], mark: str) -> Mask:
    """Cells such as 1,250 among numbers near 1, which fit their column only the other way."""
    own, other = np.abs(reading.values[mark]), np.abs(reading.values[OTHER_MARK[mark]])
    sure = own[(own == other) & np.isfinite(own)]
    doubtful: Mask = (own != other) & ~np.isnan(own)
    if reading.proven is None or len(sure) < max(2 * doubtful.sum(), 5):
        return np.zeros(len(own), bool)
    # Where both marks are known to be in use, less is needed to believe it.
    far = 10 if reading.mixed else 100
    slips: Mask = doubtful & (own > far * sure.max()) & (2 * other >= sure.min())
    return slips if slips.sum() == doubtful.sum() or reading.mixed else np.zeros(len(own), bool)


def values_of(reading: Reading[str], mark: str) -> tuple[Floats, Mask]:
    """The value of each text, and which of them follow no form."""
    slips = slips_of_mark(reading, mark)
    values = np.where(slips, reading.values[OTHER_MARK[mark]], reading.values[mark])
    return values, slips | reading.special


def number_column(name: str, reading: Reading[str], mark: str, text: TextFormat) -> Column:
    """The column, with all that the reading found added to `text`."""
    texts, scale = reading.cells.texts, reading.scale
    values, odd = values_of(reading, mark)
    values = finite(values)
    regular = pick(texts, ~np.isnan(values) & ~odd & (not reading.patterns))
    own, forms = numbers_and_forms(regular, mark, scale)
    forms |= numbers_and_forms(pick(regular, np.isnan(own)), OTHER_MARK[mark], scale)[1]
    named = zip(strings_of(pick(texts, odd)), values[odd].tolist(), strict=True)
    text = replace(
        text,
        decimal=mark,
        named=tuple(sorted(set(named))),
        forms=recorded_forms(forms if len(regular) else (), mark),
        patterns=reading.patterns,
        unit=scale.unit,
        fractions=scale.fractions,
        full_width=holds(regular, "\xef"),
        strays=bool(reading.unread.any()),
    )
    spec = ColumnSpec(name, Kind.CONTINUOUS, has_time=bool(reading.patterns), text=text)
    return Column(spec, values[reading.cells.codes])


def number_notes(name: str, text: TextFormat) -> list[str]:
    """What was done to a column's numbers beyond taking them as written."""
    notes = []
    if len(currencies := set(map(currency_of, text.forms)) - {""}) > 1:
        notes.append(
            f"{quoted(name)} mixes {listed(sorted(currencies))}. The numbers were taken as "
            "written, without conversion."
        )
    scaled = [form for form in text.forms if form.exponent]
    if any(map(has_share, scaled)):
        notes.append(f"{quoted(name)} holds percentages, read as in a spreadsheet: 12% is 0.12.")
    elif scaled and text.unit != ONES:
        notes.append(f"{quoted(name)} mixes units, which were converted to {text.unit}.")
    if text.named:
        pairs = [f"{quoted(cell)} as {exact_number(value)}" for cell, value in text.named]
        notes.append(f"{quoted(name)}: to keep the order of the values, read {listed(pairs)}.")
    return notes


def recorded_forms(forms: Collection[NumberForm], mark: str) -> tuple[NumberForm, ...]:
    """As TextFormat holds them: those with the column's own mark first, and none if all plain."""

    def rank(form: NumberForm) -> tuple[bool, NumberForm]:
        return form.decimal == OTHER_MARK[mark] or mark in form.grouping, form

    return () if all(form.is_plain for form in forms) else tuple(sorted(forms, key=rank))


def read_clocks(
    cells: Cells, progress: Progress, codes: tuple[str, ...], minutes_first: bool
) -> Reading[str]:
    patterns: set[str] = set()

    def parse(texts: Texts) -> Floats:
        seconds, found = clocks_and_patterns(texts, minutes_first)
        patterns.update(found)
        return seconds

    seconds = sliced(parse, cells.texts, progress)
    reading = compared(cells, {".": seconds, ",": seconds}, codes, either=False)
    reading.patterns = tuple(sorted(patterns))
    return reading


def are_minutes_first(name: str, cells: Cells) -> bool:
    """Whether 25:30 in this column is minutes and seconds, and not hours and minutes."""
    short = matches(cells.texts, r"^\d+:\d\d$")
    if not short.any() or re.search(r"(?i)hour|\bhrs?\b|h:mm", name):
        return False
    seconds = clocks_and_patterns(cells.texts, False)[0]
    if (others := _size(seconds[~short])) == others:
        return bool(_size(seconds[short]) > 8 * others)
    named = re.search(r"(?i)\bmin|pace|\blap|m:ss", name)
    return bool(named or (seconds[short] > 86_400).any())


def typed_number(spec: ColumnSpec, text: str, mark: str = ".") -> float:
    """One cell or typed value of a continuous column; NaN if it is none."""
    text = text.strip()
    known = dict((*spec.text.labels, *spec.text.named))
    value = known.get(text, parse_number(text, mark, scale_of(spec.text)))
    if value != value and spec.has_time:
        minutes_first = has_minutes_first(spec.text.patterns)
        return float(clocks_and_patterns(texts_of([text]), minutes_first)[0][0])
    return value
