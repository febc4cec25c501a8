"""Checked formulas as expressions of exported code.

Exported code has no missing test, so a test becomes two conditions: that it is true, and that it
is false. An operation that could fail, such as a division, is guarded, since databases abort on it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple, Protocol

from sqlglot import exp

from engine.data.core.formatting import DAY
from engine.data.formulas.checking import Term, Type
from engine.data.formulas.evaluating import HALF
from engine.export.expressions import (
    Expr,
    Function,
    Operand,
    Values,
    all_of,
    among,
    any_of,
    binary,
    case,
    first_known,
    floating,
    minus,
    negated,
    node,
    plus,
    present,
    times,
)

_COMPARISONS = {"eq": exp.EQ, "lt": exp.LT, "le": exp.LTE, "gt": exp.GT, "ge": exp.GTE}
_OPPOSITES = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}
# SQL Server nests no more than ten CASE expressions, and SQLite's parser some 25 calls.
_DEEPEST = 4


class Columns(Protocol):
    def number(self, name: str) -> Expr:
        """A continuous or date column's value, or the number that a level stands for."""

    def stored(self, name: str) -> Expr:
        """A continuous or date column's value, which may be an integer: only for comparing."""

    def text(self, name: str, levels: Sequence[str] | None) -> Expr:
        """A level as training spelled it: at least for these `levels`, or with None for all."""


class Truth(NamedTuple):
    true: Expr
    false: Expr


def _never() -> Expr:
    return binary(exp.EQ, 1, 0)


def _bracketed(value: Operand) -> Expr:
    return exp.Paren(this=node(value)) if isinstance(value, exp.Binary) else node(value)


def _over(value: Operand, divisor: Operand) -> Expr:
    """Typed, so that sqlglot writes it as it is. Every number here is a float."""
    divisor = floating(divisor) if isinstance(divisor, int | float) else divisor
    return exp.Div(this=_bracketed(value), expression=_bracketed(divisor), typed=True)


def _floor(value: Expr, divisor: float) -> Expr:
    return exp.Floor(this=_over(value, divisor))


def _ends_as_its_if(coalesce: Term) -> bool:
    """As in the rule for rows, where a missing test counts as a false one."""
    first, *others = coalesce.args
    constants = all(each.op == "text" for each in first.args[1:])
    return first.op == "if" and constants and [*first.args[2:]] == others and len(others) == 1


def _depth(expression: Expr) -> int:
    return 1 + max(map(_depth, expression.iter_expressions()), default=0)


class FormulaWriter:
    """Adds what one computed column needs to `values`, under names that begin with `name`."""

    def __init__(self, name: str, values: Values, columns: Columns) -> None:
        self._name, self._values, self._columns = f"{name}_part", values, columns
        self._known: dict[Term, Expr] = {}

    def value(self, term: Term) -> Expr:
        """A number, a date in seconds, or text."""
        match term.op:
            case "missing":
                return node(None)
            case "text":
                return node(term.value)
            case "number":
                return floating(float(term.value or 0))
            case "column" | "codes":
                return self._columns.number(str(term.value))
            case "levels":
                return self._columns.text(str(term.value), None)
            case "if":
                return self._choice(term, self._part)
            case "coalesce" if _ends_as_its_if(term):
                test, then, otherwise = term.args[0].args
                return case([(self.truth(test).true, self._part(then))], self._part(otherwise))
            case "coalesce" if term.type is Type.TEXT:
                *firsts, last = (self._named(x) for x in term.args if x.op != "missing")
                return case([(_has_text(each), each) for each in firsts], last)
            case "coalesce":
                return first_known(*map(self._named, term.args))
        return self._arithmetic(term)

    def _part(self, term: Term) -> Expr:
        value = self._known.get(term) or self.value(term)
        shallow = _depth(value) <= _DEEPEST and not isinstance(value, exp.Case)
        return value.copy() if shallow else self._named(term)

    def _named(self, term: Term) -> Expr:
        """For a value that is used twice."""
        if term not in self._known:
            value = self.value(term)
            self._known[term] = value if isinstance(value, exp.Literal) else self._name_for(value)
        return self._known[term].copy()

    def _compared(self, term: Term) -> Expr:
        if term.op == "column":
            return self._columns.stored(str(term.value))
        return node(term.value) if term.op == "number" else self._named(term)

    def _name_for(self, value: Expr) -> Expr:
        return self._values.named(self._name, value)

    def _choice(self, term: Term, result: Callable[[Term], Operand]) -> Expr:
        whens: list[tuple[Expr, Operand]] = []
        gaps: list[Expr] = []
        for test, value in zip(term.args[:-1:2], term.args[1::2], strict=True):
            true, _ = self.truth(test)
            whens.append((true, result(value)))
            if (gap := self._unknown(test)) is not None and gap not in gaps:
                gaps.append(gap)
                whens.append((gap, None))
        last = term.args[-1]
        return case(whens, None if last.op == "missing" else result(last))

    def _arithmetic(self, term: Term) -> Expr:
        op, constant = term.op, float(term.value or 0)
        if op in ("add", "sub", "mul"):
            first, second = map(self._part, term.args)
            if op == "sub":
                return minus(first, second)
            # Brackets keep the order of the operations, and so their rounding.
            return (plus if op == "add" else times)(first, _bracketed(second))
        if op == "div":
            value, divisor = self._part(term.args[0]), self._named(term.args[1])
            if term.args[1].op == "number" and term.args[1].value:
                return _over(value, divisor)
            divisor = self._name_for(case([(negated(binary(exp.EQ, divisor, 0)), divisor)]))
            return _over(value, divisor)
        if op == "neg":
            return times(floating(-1), _bracketed(self._part(term.args[0])))
        if op in ("abs", "floor"):
            return (exp.Abs if op == "abs" else exp.Floor)(this=self._part(term.args[0]))
        x = self._named(term.args[0])
        if op in ("min", "max"):
            return reduce(lambda a, b: self._extreme(op, a, self._named(b)), term.args[1:], x)
        if op in ("ln", "log", "sqrt"):
            allowed = binary(exp.GTE if op == "sqrt" else exp.GT, x, 0)
            x = self._name_for(case([(allowed, x)]))
            return (
                Function.LOG10(x) if op == "log" else (exp.Ln if op == "ln" else exp.Sqrt)(this=x)
            )
        if op == "pow":
            tests = [binary(exp.GT if constant < 0 else exp.GTE, x, 0)]
            tests += [binary(exp.LT, x, 0)] * constant.is_integer()
            if not constant:
                return case([(any_of(*tests), floating(1))])
            return binary(exp.Pow, self._name_for(case([(any_of(*tests), x)])), floating(constant))
        if op == "round":
            there, back = (times, _over) if constant >= 0 else (_over, times)
            scale = floating(10 ** abs(constant))
            size = plus(there(exp.Abs(this=x.copy()), scale.copy()), floating(HALF))
            size = self._name_for(back(exp.Floor(this=size), scale))
            return case([(binary(exp.LT, x, 0), minus(0, size))], size)
        return self._date_part(op, x)

    def _extreme(self, op: str, first: Expr, second: Expr) -> Expr:
        """LEAST and GREATEST differ between databases on a missing value."""
        first = self._name_for(first) if isinstance(first, exp.Case) else first
        keeps, gives = (exp.LTE, exp.GT) if op == "min" else (exp.GTE, exp.LT)
        return case([(binary(keeps, first, second), first), (binary(gives, first, second), second)])

    def _date_part(self, part: str, seconds: Expr) -> Expr:
        """By arithmetic alone, which every language does alike. The years begin on 1 March."""
        named = self._name_for
        days = named(_floor(seconds, DAY))
        if part == "hour":
            return minus(_floor(seconds, 3600), times(24, days))
        if part == "weekday":
            return minus(plus(days, 5), times(7, _floor(plus(days, 4), 7)))
        # Quarter days since the year 0, in which every century and every year is equally long.
        quarters = named(plus(times(4, days), 4 * 719_468 + 3))
        century = named(_floor(quarters, 146_097))
        within = named(plus(times(4, _floor(minus(quarters, times(146_097, century)), 4)), 3))
        year = named(_floor(within, 1461))
        day = named(_floor(minus(within, times(1461, year)), 4))
        month = named(_floor(plus(times(5, day), 2), 153))
        if part == "day":
            return minus(plus(day, 1), _floor(plus(times(153, month), 2), 5))
        if part == "year":
            return plus(times(100, century), year, _floor(month, 10))
        number = minus(plus(month, 3), times(12, _floor(month, 10)))
        return number if part == "month" else _floor(plus(named(number), 2), 3)

    def _absent(self, term: Term) -> Expr:
        if term.type is Type.TEST:
            return self._unknown(term) or _never()
        if term.op in ("number", "text", "missing"):
            return binary(exp.EQ, 1, int(term.op == "missing"))
        if term.type is Type.TEXT:
            text = self._text(term, ())
            return any_of(binary(exp.Is, text, None), binary(exp.EQ, text, ""))
        return binary(exp.Is, self._compared(term), None)

    def _text(self, term: Term, levels: Sequence[str]) -> Expr:
        is_column = term.op == "levels"
        return self._columns.text(str(term.value), levels) if is_column else self._named(term)

    def _unknown(self, test: Term) -> Expr | None:
        """The condition under which a test is missing. None if it never is."""
        if test.op == "is_missing":
            return None
        if test.op == "not":
            return self._unknown(test.args[0])
        if test.op in (*_COMPARISONS, "ne", "in"):
            gaps = [self._absent(x) for x in test.args if x.op not in ("number", "text")]
            return any_of(*gaps) if gaps else None
        return binary(exp.Is, self._sign(test), None)

    def _sign(self, test: Term) -> Expr:
        """A test as 1, 0 or a missing value."""
        if test not in self._known:
            if test.op == "if":
                value = self._choice(test, self._sign)
            elif test.op == "coalesce":
                value = first_known(*map(self._sign, test.args))
            else:
                value = case(zip(self.truth(test), (1, 0), strict=True))
            self._known[test] = self._name_for(value)
        return self._known[test].copy()

    def truth(self, test: Term) -> Truth:
        op, args = test.op, test.args
        if op == "missing":
            return Truth(_never(), _never())
        if op == "not":
            return Truth(*self.truth(args[0])[::-1])
        if op in ("and", "or"):
            trues, falses = zip(*map(self.truth, args), strict=True)
            first, second = (all_of, any_of) if op == "and" else (any_of, all_of)
            return Truth(first(*trues), second(*falses))
        if op == "is_missing":
            return Truth(self._absent(args[0]), self._present(args[0]))
        if op in ("if", "coalesce"):
            return Truth(*(binary(exp.EQ, self._sign(test), each) for each in (1, 0)))
        if op == "between":
            ends = (Term(x, Type.TEST, (args[0], args[at])) for at, x in ((1, "ge"), (2, "le")))
            return self.truth(Term("and", Type.TEST, tuple(ends)))
        if op in _OPPOSITES:
            kinds = _COMPARISONS[op], _COMPARISONS[_OPPOSITES[op]]
            return Truth(*(binary(kind, *map(self._compared, args)) for kind in kinds))
        if op == "in":
            constants = [each.value or 0.0 for each in args[1:]]
            is_text = args[0].type is Type.TEXT
            subject = (
                self._text(args[0], [*map(str, constants)]) if is_text else self._compared(args[0])
            )
            equal = among(subject, constants) if constants else _never()
        else:
            equal = binary(exp.EQ, *map(self._compared, args))
        known = [self._present(x) for x in args if x.op not in ("number", "text")]
        differs = all_of(*known, negated(equal.copy()))
        # Two missing texts may both be empty.
        equal = all_of(*known, equal) if op != "in" and args[0].type is Type.TEXT else equal
        return Truth(differs, equal) if op == "ne" else Truth(equal, differs)

    def _present(self, term: Term) -> Expr:
        if term.op in ("number", "text", "missing"):
            return binary(exp.EQ, 1, int(term.op != "missing"))
        if term.type is Type.TEXT:
            return _has_text(self._text(term, ()))
        value = self._sign(term) if term.type is Type.TEST else self._compared(term)
        return present(value)


def _has_text(text: Expr) -> Expr:
    """Not a comparison with '', which Oracle takes for NULL."""
    return binary(exp.GT, exp.Length(this=node(text)), 0)
