"""Numbers as people write them: 1.200,75 €, (1,200.75), 12 %, 39.1 mm."""

from __future__ import annotations

import re
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from engine.arrays import Array, Floats, Mask
from engine.data.core.table import NumberForm
from engine.data.reading.texts import (
    Texts,
    as_numpy,
    blank,
    bytes_of,
    from_bytes,
    holds,
    is_digit,
    matches,
    pick,
    shapes_of,
    texts_of,
)
from engine.data.reading.units import AS_WRITTEN, CURRENCIES, SHARES, Scale, may_be_attached

OTHER_MARK = {".": ",", ",": "."}
_SPACES = " \u00a0\u202f\u2009"
_GAP = f"[{_SPACES}]*"
_SYMBOL = "|".join(map(re.escape, (*CURRENCIES, *SHARES)))
_WORD = r"[^\d\s\u00a0\u202f\u2009.,:;+−–()<>=-][^\d\s,:;+−–()<>=-]{0,11}"
# The full-width forms that Japanese and Chinese keyboards type.
_NARROW = {chr(ord(sign) + 0xFEE0): sign for sign in "0123456789.,+-%"}
_TO_SHAPE = {
    ord(sign): "9" if narrow in "123456789" else narrow
    for sign, narrow in (_NARROW | {digit: digit for digit in "12345678"}).items()
}
_NO_SIGN = re.compile("[^-+−–()9]")
_LARGEST_EXACT = 2.0**53
_TO_FLOAT = pc.CastOptions.safe(pa.float64())
# As in shelf 20E2 or well 1E4: no program writes a number so.
_LIKE_A_CODE = r"^\d+E\d+$"


def _grammar(mark: str) -> re.Pattern[str]:
    group = f"[{OTHER_MARK[mark]}'’{_SPACES}]"
    # The first form is the Indian one, 12,34,567.
    whole = r"[1-9]\d?(?:,\d\d)+,\d{3}|" if mark == "." else ""
    whole += rf"[1-9]\d{{0,2}}(?:{group}\d{{3}})+|\d+"
    digits = rf"(?:(?:{whole})(?:[{mark}](?![-–—])\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    sign = f"(?:[-+−–(]{_GAP})?"
    return re.compile(
        rf"(?P<prefix>{sign}(?:(?P<before>{_SYMBOL}){_GAP}{sign})?)(?P<digits>{digits})"
        # Whole amounts may have a dash for their cents, as in 250,-
        rf"(?P<suffix>(?P<cents>[{mark}](?:--?|[–—]))?\)?(?:(?P<gap>{_GAP})(?P<after>{_WORD}))?[-)]?)",
        re.ASCII,
    )


_GRAMMARS = {mark: _grammar(mark) for mark in OTHER_MARK}


class _Cell(NamedTuple):
    form: NumberForm
    currency: str
    unit: str
    has_exponent: bool


@lru_cache(maxsize=8192)
def _study(cell: str, mark: str) -> _Cell | None:
    """A cell, or its shape, as a number with any unit."""
    if len(cell) > 400 or not (found := _GRAMMARS[mark].fullmatch(cell)):
        return None
    prefix, digits, suffix = found["prefix"], found["digits"], found["suffix"]
    signs = _NO_SIGN.sub("", f"{prefix}9{suffix.removeprefix(found['cents'] or '')}")
    symbols = [symbol for symbol in (found["before"], found["after"]) if symbol]
    currencies = [symbol for symbol in symbols if symbol in CURRENCIES]
    units = [symbol for symbol in symbols if symbol not in CURRENCIES]
    if signs not in ("9", "+9", "-9", "−9", "–9", "(9)", "9-") or len(units) > 1:
        return None
    unit = "".join(units)
    if len(currencies) > 1 or not (unit in ("", *SHARES) or found["gap"] or may_be_attached(unit)):
        return None
    grouping = "".join(sorted(set(digits).difference(f"0123456789eE+-{mark}")))
    form = NumberForm(prefix, suffix, mark * (mark in digits), grouping, signs not in ("9", "+9"))
    return _Cell(form, "".join(currencies), unit, "e" in digits.lower())


def _form(shape: str, mark: str, scale: Scale) -> NumberForm | None:
    if not (cell := _study(shape, mark)) or (power := scale.power(cell.unit)) is None:
        return None
    return None if power and cell.has_exponent else replace(cell.form, exponent=power)


@lru_cache(maxsize=8192)
def _marks_of(shape: str, any_unit: bool) -> tuple[str, ...]:
    cells = {mark: _study(shape, mark) for mark in OTHER_MARK}
    return tuple(
        mark for mark, cell in cells.items() if cell and (any_unit or cell.unit in ("", *SHARES))
    )


def is_number(text: str, any_unit: bool = False) -> bool:
    """Whether one cell is a number with either decimal mark, bare or in money or percent."""
    return bool(_marks_of(text.translate(_TO_SHAPE), any_unit))


def mark_of(text: str) -> str | None:
    """The decimal mark that one cell proves, if it proves one."""
    fits = _marks_of(text.translate(_TO_SHAPE), False)
    return fits[0] if len(fits) == 1 else None


def parse_numbers(texts: Texts, mark: str, scale: Scale = AS_WRITTEN) -> Floats:
    """Trimmed cells as numbers with the given decimal mark; NaN for all that are not."""
    return numbers_and_forms(texts, mark, scale)[0]


def numbers_and_forms(
    texts: Texts, mark: str, scale: Scale = AS_WRITTEN
) -> tuple[Floats, set[NumberForm]]:
    values = np.full(len(texts), np.nan)
    filled = ~blank(texts)
    values[filled], forms = _parse_filled(narrowed(pick(texts, filled)), mark, scale)
    values[np.isinf(values)] = np.nan
    return values, forms


def narrowed(texts: Texts) -> Texts:
    if holds(texts, "\xef"):  # the first byte of every full-width form
        for wide, sign in _NARROW.items():
            texts = pc.replace_substring(texts, wide, sign)
    return texts


def _parse_filled(texts: Texts, mark: str, scale: Scale) -> tuple[Floats, set[NumberForm]]:
    if not holds(texts, OTHER_MARK[mark]):
        with suppress(pa.ArrowInvalid):
            return _cast(texts, mark), _bare_forms(texts, mark)
    shapes, shape_of = shapes_of(texts)
    forms = [_form(shape, mark, scale) for shape in shapes]
    distinct = {form: at for at, form in enumerate(dict.fromkeys(filter(None, forms)))}
    form_of = np.array([distinct[form] if form else -1 for form in forms], np.int32)[shape_of]
    values = np.full(len(texts), np.nan)
    for form, at in distinct.items():
        rows = form_of == at
        values[rows] = _in_form(pick(texts, rows), form)
    return values, set(distinct)


def _in_form(texts: Texts, form: NumberForm) -> Floats:
    if form.prefix or form.suffix:
        texts = pc.utf8_slice_codeunits(texts, len(form.prefix), -len(form.suffix) or 2**30)
    for character in form.grouping:
        texts = pc.replace_substring(texts, character, "")
    if form.exponent:
        texts = pc.binary_join_element_wise(texts, *texts_of([f"e{form.exponent}", ""]))
    values = _cast(texts, form.decimal)
    return -values if form.negative else values


def _bare_forms(texts: Texts, mark: str) -> set[NumberForm]:
    """Forms that cover cells without units or groups."""
    decimal = mark * holds(texts, mark)
    return {
        NumberForm(sign, decimal=decimal, negative=sign == "-")
        for sign in ("", "-", "+")
        if not sign or holds(texts, sign)
    }


def plain_numbers(texts: Texts, mark: str | None) -> Floats | None:
    """The quick way, for cells that are all blanks or bare numbers and none of them a code.

    Without a mark, only whole numbers will do.
    """
    data, starts = bytes_of(texts)
    if not len(data) or (mark != "." and (data == ord(".")).any()):
        return None
    zeros = np.flatnonzero(data.take(starts[:-1], mode="clip") == ord("0"))
    second = starts[zeros] + 1
    if (is_digit(data.take(second, mode="clip")) & (second < starts[zeros + 1])).any():
        return None
    filled = starts[1:] != starts[:-1]
    try:
        numbers = _cast(pick(texts, filled), mark or ".")
    except pa.ArrowInvalid:
        return None
    if not -_LARGEST_EXACT < numbers.min() <= numbers.max() < _LARGEST_EXACT:
        return None
    if b"E" in data[:8].tobytes() and code_mask(pick(texts, filled), numbers).any():
        return None
    if len(numbers) == len(filled):
        return numbers
    values = np.full(len(filled), np.nan)
    values[filled] = numbers
    return values


def parse_number(text: str, mark: str, scale: Scale = AS_WRITTEN) -> float:
    """One cell, with the given mark where it could have either."""
    cell = texts_of([text.strip()])
    value = float(parse_numbers(cell, mark, scale)[0])
    return value if value == value else float(parse_numbers(cell, OTHER_MARK[mark], scale)[0])


def _cast(texts: Texts, mark: str) -> Floats:
    if mark == ",":
        data, starts = bytes_of(texts)
        texts = from_bytes(data + (data == ord(",")) * np.uint8(ord(".") - ord(",")), starts)
    if len(texts) > 5_000:
        # Arrow goes on after a cell fails, and slowly, so a few go first.
        pc.call_function("cast", [texts.slice(0, 200)], _TO_FLOAT)
    return as_numpy(pc.call_function("cast", [texts], _TO_FLOAT), np.float64)


def code_mask(texts: Texts, values: Floats) -> Mask:
    """Cells that a number would not keep: 007, 20E2, or more digits than a float holds."""
    texts = narrowed(texts)
    data, starts = bytes_of(texts)
    if not len(data):
        return np.zeros(len(texts), bool)
    first, second = (data.take(starts[:-1] + step, mode="clip") for step in (0, 1))
    codes: Mask = (first == ord("0")) & is_digit(second) & (np.diff(starts) > 1)
    huge = np.abs(values) >= _LARGEST_EXACT
    if huge.any():
        codes[huge] |= matches(pick(texts, huge), r"^\d+$")
    if holds(texts, "E") and (coded := matches(texts, _LIKE_A_CODE)).any():
        # Among other numbers, 1E5 is one that somebody typed.
        codes |= coded & (2 * coded.sum() > (~np.isnan(values)).sum())
    return codes & ~np.isnan(values)


def units_in(texts: Texts, counts: Array) -> Counter[str]:
    """How many cells have each unit other than a currency; "" counts the numbers without one."""
    shapes, shape_of = shapes_of(narrowed(texts))
    units: Counter[str] = Counter()
    for shape, count in zip(shapes, np.bincount(shape_of, counts).tolist(), strict=True):
        if count and (cell := _study(shape, ".") or _study(shape, ",")):
            units[cell.unit] += int(count)
    return units


def currency_of(form: NumberForm) -> str:
    example = f"{form.prefix}9{form.suffix}"
    cell = _study(example, ".") or _study(example, ",")
    return cell.currency if cell else ""


def has_share(form: NumberForm) -> bool:
    return any(sign in form.prefix + form.suffix for sign in SHARES)
