"""Computing a checked formula on whole columns.

An operation on a missing value gives a missing value, as does one that has no finite result. A
test is true, false or missing, and AND, OR and NOT follow SQL's logic.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Array, Floats, Mask
from engine.data.core.formatting import CALENDAR, DAY
from engine.data.core.table import Table
from engine.data.formulas.checking import Term, Type, level_numbers

# A little over a half, so that 1.005, which a float holds as 1.00499…, rounds as it is written.
HALF = 0.5000000001
_COMPARE = {
    **{"eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal},
    **{"gt": np.greater, "ge": np.greater_equal},
}
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide},
    **{"neg": np.negative, "abs": np.abs, "floor": np.floor},
    **{"ln": np.log, "log": np.log10, "sqrt": np.sqrt},
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
}


class Texts(NamedTuple):
    """Positions in `levels`, and -1 where missing."""

    codes: Array
    levels: tuple[str, ...]

    def over(self, levels: Sequence[str]) -> Array:
        """The codes among other levels; -1 for a text that is none of them."""
        position = {level: code for code, level in enumerate(levels)}
        return np.array([*(position.get(x, -1) for x in self.levels), -1], np.int32)[self.codes]


class Truth(NamedTuple):
    """Neither holds where the test is missing."""

    true: Mask
    false: Mask


def numbers(term: Term, table: Table) -> Floats:
    with np.errstate(all="ignore"):
        return _filled(_numbers(term, table), table)


def texts(term: Term, table: Table) -> Texts:
    with np.errstate(all="ignore"):
        result = _texts(term, table)
    return Texts(_filled(result.codes, table), result.levels)


def _filled(values: Array, table: Table) -> Array:
    """A constant is computed once, and has to be repeated."""
    return values if len(values) == table.row_count else np.repeat(values, table.row_count)


def _numbers(term: Term, table: Table) -> Floats:
    match term.op:
        case "missing" | "number":
            return np.array([np.nan if term.value is None else term.value])
        case "column":
            return table[str(term.value)].values
        case "codes":
            column = table[str(term.value)]
            return np.array([*level_numbers(column.spec), np.nan])[column.values]
        case "if":
            values = [_numbers(each, table) for each in (*term.args[1::2], term.args[-1])]
            return _chosen(term, table, values, np.nan)
    args = [_numbers(each, table) for each in term.args]
    if term.op == "coalesce":
        return reduce(lambda first, then: np.where(np.isnan(first), then, first), args)
    result: Floats
    if term.op in _ARITHMETIC:
        result = _ARITHMETIC[term.op](*args)
    elif term.op == "pow":
        result = np.where(np.isnan(args[0]), np.nan, args[0] ** float(term.value or 0))
    elif term.op == "round":
        result = _rounded(args[0], int(term.value or 0))
    else:
        result = _date_part(term.op, args[0])
    if term.type is Type.DATE:
        result[(result < CALENDAR[0]) | (result >= CALENDAR[1])] = np.nan
    result[np.isinf(result)] = np.nan
    return result


def _rounded(values: Floats, decimals: int) -> Floats:
    there, back = (np.multiply, np.divide) if decimals >= 0 else (np.divide, np.multiply)
    scale = 10.0 ** abs(decimals)
    size = back(np.floor(there(np.abs(values), scale) + HALF), scale)
    result: Floats = np.copysign(size, values) + 0.0
    return result


def _date_part(part: str, seconds: Floats) -> Floats:
    days = np.floor(seconds / DAY)
    if part == "hour":
        hours: Floats = np.floor(seconds / 3600) - 24 * days
        return hours
    first, last = np.fmin.reduce(days, initial=0), np.fmax.reduce(days, initial=0)
    # Calendar arithmetic is slow, and a column has far fewer days than rows.
    each = np.arange(int(first), int(last) + 1)
    months = each.astype("M8[D]").astype("M8[M]")
    count = months.astype(np.int64)
    parts = {
        "year": count // 12 + 1970,
        "quarter": count % 12 // 3 + 1,
        "month": count % 12 + 1,
        "day": each - months.astype("M8[D]").astype(np.int64) + 1,
        "weekday": (each + 4) % 7 + 1,
    }
    return np.r_[parts[part], np.nan][np.fmin(days - first, len(each)).astype(np.intp)]  # type: ignore[no-any-return]


def _chosen(term: Term, table: Table, values: Sequence[Array], missing: Any) -> Array:
    """The value after the first test that holds, unless an earlier test is missing."""
    result = values[-1]
    for test, value in reversed(list(zip(term.args[:-1:2], values[:-1], strict=True))):
        true, false = _truth(test, table)
        result = np.where(true, value, result)
        result[np.broadcast_to(true == false, result.shape)] = missing
    return result


def _aligned(terms: Sequence[Term], table: Table) -> tuple[list[Array], tuple[str, ...]]:
    parts = [_texts(each, table) for each in terms]
    levels = tuple(dict.fromkeys(level for each in parts for level in each.levels))
    return [each.over(levels) for each in parts], levels


def _texts(term: Term, table: Table) -> Texts:
    if term.op == "missing":
        return Texts(np.full(1, -1, np.int32), ())
    if term.op == "text":
        return Texts(np.zeros(1, np.int32), (str(term.value),))
    if term.op == "levels":
        column = table[str(term.value)]
        return Texts(column.values, column.spec.as_read.levels)
    if term.op == "if":
        codes, levels = _aligned((*term.args[1::2], term.args[-1]), table)
        return Texts(_chosen(term, table, codes, -1), levels)
    codes, levels = _aligned(term.args, table)
    return Texts(reduce(lambda first, then: np.where(first < 0, then, first), codes), levels)


def _missing(term: Term, table: Table) -> Mask:
    absent: Mask
    if term.type is Type.TEST:
        absent = np.equal(*_truth(term, table))
    elif term.type is Type.TEXT:
        absent = _texts(term, table).codes < 0
    else:
        absent = np.isnan(_numbers(term, table))
    return absent


def _truth(term: Term, table: Table) -> Truth:
    op, args = term.op, term.args
    if op == "missing":
        return Truth(np.zeros(1, bool), np.zeros(1, bool))
    if op == "is_missing":
        absent = _missing(args[0], table)
        return Truth(absent, ~absent)
    if op == "not":
        return Truth(*_truth(args[0], table)[::-1])
    if op in ("and", "or"):
        trues, falses = zip(*(_truth(each, table) for each in args), strict=True)
        every, some = np.logical_and, np.logical_or
        first, second = (every, some) if op == "and" else (some, every)
        return Truth(reduce(first, trues), reduce(second, falses))
    if op in ("if", "coalesce"):
        results = args if op == "coalesce" else (*args[1::2], args[-1])
        signs = [np.subtract(*_truth(each, table), dtype=np.int8) for each in results]
        if op == "if":
            sign = _chosen(term, table, signs, 0)
        else:
            sign = reduce(lambda first, then: np.where(first == 0, then, first), signs)
        return Truth(sign > 0, sign < 0)
    return _comparison(term, table)


def _comparison(term: Term, table: Table) -> Truth:
    subject, *others = term.args
    if subject.type is Type.TEXT and term.op == "in":
        codes, levels = _texts(subject, table)
        wanted = {each.value for each in others}
        holds = np.array([*(level in wanted for level in levels), False])[codes]
        return Truth(holds, (codes >= 0) & ~holds)
    if subject.type is Type.TEXT:
        values = _aligned(term.args, table)[0]
        known = (values[0] >= 0) & (values[1] >= 0)
    else:
        values = [_numbers(each, table) for each in term.args]
        if term.op == "between":
            value, low, high = values
            return Truth((value >= low) & (value <= high), (value < low) | (value > high))
        known = ~(np.isnan(values[0]) | np.isnan(values[-1]))
    if term.op == "in":
        holds = np.isin(values[0], np.concatenate(values[1:]))
    else:
        holds = _COMPARE[term.op](*values)
    return Truth(holds & known, known & ~holds)
