"""Numbers as people write them: 1.200,75 €, (1,200.75), 12 %."""

from __future__ import annotations

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Array, Floats, Mask
from engine.data.reading.texts import (
    Texts,
    as_numpy,
    blank,
    bytes_of,
    holds,
    matches,
    pick,
    texts_of,
)

OTHER_MARK = {".": ",", ",": "."}
_SPACES = " \u00a0\u202f\u2009"
_UNIT = r"(?:(?:R|US|AU|CA|NZ|HK|A|C)?\$|[€£¥₹₽₩₺%‰]|EUR|USD|BRL|GBP|CHF|Fr\.|zł|Kč|kr\.?)"
_GAP = f"[{_SPACES}]*"
# The full-width forms that Japanese and Chinese keyboards type.
_NARROW = {chr(ord(sign) + 0xFEE0): sign for sign in "0123456789.,+-%"}
_TO_NARROW = str.maketrans(_NARROW)
_LARGEST_EXACT = 2.0**53
_TO_FLOAT = pc.CastOptions.safe(pa.float64())


def _digits(mark: str) -> str:
    group = f"[{OTHER_MARK[mark]}'’{_SPACES}]"
    # The third form is the Indian one, 12,34,567.
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+"
    whole += r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
    return rf"(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"


def _dressed(mark: str) -> str:
    """A number with a unit on one side and a sign on one side, or in accountants' brackets."""
    digits, sign = _digits(mark), f"[-+−–]{_GAP}"
    amount = f"(?:{_UNIT}{_GAP}{digits}|{digits}(?:{_GAP}{_UNIT})?)"
    return (
        rf"^(?:(?:{sign})?{amount}|{_UNIT}{_GAP}(?:{sign}{digits}|\({digits}\))"
        rf"|\({amount}\)(?:{_GAP}{_UNIT})?|{digits}-)$"
    )


_BARE = {mark: f"^[-+]?{_digits(mark)}$" for mark in OTHER_MARK}
_DRESSED = {mark: _dressed(mark) for mark in OTHER_MARK}
_ONE_NUMBER = {mark: re.compile(pattern, re.ASCII) for mark, pattern in _DRESSED.items()}


def is_number(text: str) -> bool:
    """Whether one cell is a number with either decimal mark."""
    return any(pattern.match(text.translate(_TO_NARROW)) for pattern in _ONE_NUMBER.values())


def parse_numbers(texts: Texts, mark: str) -> Floats:
    """Trimmed cells as numbers with the given decimal mark; NaN for all that are not."""
    values = np.full(len(texts), np.nan)
    filled = ~blank(texts)
    values[filled] = _parse_filled(_narrowed(pick(texts, filled)), mark)
    values[np.isinf(values)] = np.nan
    return values


def _narrowed(texts: Texts) -> Texts:
    if holds(texts, "\xef"):  # the first byte of every full-width form
        for wide, sign in _NARROW.items():
            texts = pc.replace_substring(texts, wide, sign)
    return texts


def plain_numbers(texts: Texts, mark: str | None) -> Floats | None:
    """The quick way, for cells that are all blanks or bare numbers and none of them a code.

    Without a mark, only whole numbers will do.
    """
    data, starts = bytes_of(texts)
    if not len(data) or (mark != "." and (data == ord(".")).any()):
        return None
    zeros = np.flatnonzero(data.take(starts[:-1], mode="clip") == ord("0"))
    second = starts[zeros] + 1
    if (_is_digit(data.take(second, mode="clip")) & (second < starts[zeros + 1])).any():
        return None
    filled = starts[1:] != starts[:-1]
    try:
        numbers = _cast(pick(texts, filled), mark or ".")
    except pa.ArrowInvalid:
        return None
    if not -_LARGEST_EXACT < numbers.min() <= numbers.max() < _LARGEST_EXACT:
        return None
    if len(numbers) == len(filled):
        return numbers
    values = np.full(len(filled), np.nan)
    values[filled] = numbers
    return values


def _is_digit(data: Array) -> Mask:
    return data - np.uint8(ord("0")) < 10


def parse_number(text: str, mark: str) -> float:
    """One cell, with the given mark where it could have either."""
    cell = texts_of([text.strip()])
    value = float(parse_numbers(cell, mark)[0])
    return value if value == value else float(parse_numbers(cell, OTHER_MARK[mark])[0])


def _parse_filled(texts: Texts, mark: str) -> Floats:
    if not holds(texts, OTHER_MARK[mark]):
        with suppress(pa.ArrowInvalid):
            return _cast(texts, mark)
    values = np.full(len(texts), np.nan)
    bare = matches(texts, _BARE[mark])
    values[bare] = _cast(_ungrouped(pick(texts, bare), mark), mark)
    if not bare.all():
        rest = pick(texts, ~bare)
        dressed = matches(rest, _DRESSED[mark])
        rest = pick(rest, dressed)
        digits = pc.utf8_trim(pc.replace_substring_regex(rest, _UNIT, ""), f"()-+−–{_SPACES}")
        amounts = _cast(_ungrouped(digits, mark), mark)
        negative = matches(rest, r"^\D*[-−–(]|-$")
        values[np.flatnonzero(~bare)[dressed]] = np.where(negative, -amounts, amounts)
    return values


def _ungrouped(texts: Texts, mark: str) -> Texts:
    for group in f"{OTHER_MARK[mark]}'’{_SPACES}":
        if holds(texts, chr(group.encode()[0])):
            texts = pc.replace_substring(texts, group, "")
    return texts


def _cast(texts: Texts, mark: str) -> Floats:
    if mark == ",":
        data, starts = bytes_of(texts)
        dotted = data + (data == ord(",")) * np.uint8(ord(".") - ord(","))
        texts = pa.StringArray.from_buffers(len(texts), pa.py_buffer(starts), pa.py_buffer(dotted))
    if len(texts) > 5_000:
        # Arrow goes on after a cell fails, and slowly, so a few go first.
        pc.call_function("cast", [texts.slice(0, 200)], _TO_FLOAT)
    return as_numpy(pc.call_function("cast", [texts], _TO_FLOAT), np.float64)


def mark_of(text: str) -> str | None:
    """The decimal mark that one cell proves, if it proves one."""
    fits = [
        mark for mark, pattern in _ONE_NUMBER.items() if pattern.match(text.translate(_TO_NARROW))
    ]
    return fits[0] if len(fits) == 1 else None


def code_mask(texts: Texts, values: Floats) -> Mask:
    """Cells that a number would not keep: leading zeros, or more digits than a float holds."""
    texts = _narrowed(texts)
    data, starts = bytes_of(texts)
    if not len(data):
        return np.zeros(len(texts), bool)
    first, second = (data.take(starts[:-1] + step, mode="clip") for step in (0, 1))
    codes: Mask = (first == ord("0")) & _is_digit(second) & (np.diff(starts) > 1)
    huge = np.abs(values) >= _LARGEST_EXACT
    if huge.any():
        codes[huge] |= matches(pick(texts, huge), r"^\d+$")
    return codes & ~np.isnan(values)


def units_in(texts: Texts) -> set[str]:
    """The currency and percent signs on these numbers."""
    data, _ = bytes_of(texts)
    if not ((data > ord("9")) | (data == ord("$")) | (data == ord("%"))).any():
        return set()
    found = pc.extract_regex(texts, f"(?P<unit>{_UNIT})").drop_null()
    return set(pc.unique(found.field("unit")).to_pylist())
