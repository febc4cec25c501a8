"""Giving each part of a formula a type, and spelling out every conversion between types.

The result is what is computed and exported. It has the formula's operations, except that dates
are seconds, a comparison of a column with levels is an "in", and there are two more: "levels", a
column as text, and "codes", the numbers that a column's levels stand for.
"""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Sequence
from datetime import datetime
from difflib import get_close_matches
from enum import StrEnum
from typing import NamedTuple

from engine.data.core.formatting import DAY, EPOCH, exact_number
from engine.data.core.formula import Formula, call, constant
from engine.data.core.naming import quoted
from engine.data.core.table import ColumnSpec, Kind
from engine.data.formulas.functions import COMPARISONS, FUNCTIONS, argument_counts
from engine.errors import UserError

_PLAIN_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
_DATE_PARTS = ("year", "quarter", "month", "day", "weekday", "hour")


class Type(StrEnum):
    NUMBER = "a number"
    DATE = "a date"
    TEXT = "text"
    TEST = "a test, such as age > 30"
    # The missing value, which suits any type.
    ANY = "nothing"


class Term(NamedTuple):
    op: str
    type: Type
    args: tuple[Term, ...] = ()
    value: str | float | None = None


class FormulaError(UserError):
    """`part` is at fault. `span` is its place in the typed text, where that is known."""

    def __init__(
        self, message: str, part: Formula | None = None, span: tuple[int, int] | None = None
    ) -> None:
        super().__init__(message)
        self.part, self.span = part, span


def level_numbers(spec: ColumnSpec) -> list[float]:
    """The number that each level is, or is the file's label for. NaN for the others."""
    codes = {level: old for old, level in spec.text.spellings if _PLAIN_NUMBER.fullmatch(old)}
    texts = (x if _PLAIN_NUMBER.fullmatch(x) else codes.get(x, "nan") for x in spec.as_read.levels)
    return [float(text) for text in texts]


def checked(formula: Formula, specs: Sequence[ColumnSpec], wanted: Type | None = None) -> Term:
    """Raises FormulaError for a formula that makes no sense with these columns."""
    checker = _Checker({spec.name: spec for spec in specs})
    term = checker.term(formula)
    if wanted is not None:
        return checker.converted(formula, term, wanted)
    return checker.converted(formula, term, Type.NUMBER) if term.type is Type.ANY else term


def _number(value: float) -> Term:
    return Term("number", Type.NUMBER, value=float(value))


def _numeric(op: str, *args: Term) -> Term:
    return Term(op, Type.NUMBER, args)


def _among(subject: Term, texts: Sequence[str]) -> Term:
    return Term("in", Type.TEST, (subject, *(Term("text", Type.TEXT, value=x) for x in texts)))


class _Checker:
    def __init__(self, specs: dict[str, ColumnSpec]) -> None:
        self.specs = specs

    def term(self, part: Formula) -> Term:
        op, counts = part.op, argument_counts(part.op)
        if counts is None:
            raise FormulaError(f"A formula has no operation {quoted(op)}.", part)
        if not counts[0] <= len(part.args) <= counts[1]:
            usage = f"Write it as {FUNCTIONS[op].usage}." if op in FUNCTIONS else ""
            few = "few" if len(part.args) < counts[0] else "many"
            raise FormulaError(f"This has too {few} values. {usage}".strip(), part)
        if not part.args:
            return self._leaf(part)
        terms = [self.term(each) for each in part.args]

        def all_as(wanted: Type) -> tuple[Term, ...]:
            return tuple(map(self.converted, part.args, terms, [wanted] * len(terms)))

        if op in ("and", "or", "not"):
            return Term(op, Type.TEST, all_as(Type.TEST))
        if op == "is_missing":
            return Term(op, Type.TEST, tuple(terms))
        if op in (*COMPARISONS, "in", "between"):
            return self._comparison(part, terms)
        if op == "if":
            return self._choice(part, terms)
        if op == "coalesce":
            common = self._common(terms)
            return Term(op, common, all_as(common))
        if op in _DATE_PARTS:
            return _numeric(op, *all_as(Type.DATE))
        if op == "days":
            days = (_numeric("floor", _numeric("div", x, _number(DAY))) for x in all_as(Type.DATE))
            return _numeric("sub", *days)
        if any(each.type is Type.DATE for each in terms):
            if op in ("min", "max"):
                return Term(op, Type.DATE, all_as(Type.DATE))
            if op in ("add", "sub"):
                return self._date_arithmetic(part, terms)
        numbers = all_as(Type.NUMBER)
        if op == "neg" and numbers[0].op == "number":
            return _number(-float(numbers[0].value or 0))
        if op in ("round", "pow"):
            return self._with_constant(part, *numbers)
        return _numeric(op, *numbers)

    def _leaf(self, part: Formula) -> Term:
        if part.op == "missing":
            return Term("missing", Type.ANY)
        if part.op == "text":
            return (
                Term("text", Type.TEXT, value=part.text) if part.text else Term("missing", Type.ANY)
            )
        if part.op == "number":
            if isinstance(part.value, str | None) or not math.isfinite(part.value):
                raise FormulaError("This number is too large.", part)
            return _number(part.value)
        if part.text not in self.specs:
            near = get_close_matches(part.text, self.specs, 1)
            hint = f" Did you mean {quoted(near[0])}?" if near else " Text goes in 'quotes'."
            raise FormulaError(f"There is no column named {quoted(part.text)}.{hint}", part)
        kind = self.specs[part.text].kind
        if kind.has_levels:
            return Term("levels", Type.TEXT, value=part.text)
        return Term("column", Type.DATE if kind is Kind.DATE else Type.NUMBER, value=part.text)

    def converted(self, part: Formula, term: Term, wanted: Type) -> Term:
        if term.type is wanted:
            return term
        result = self._conversion(part, term, wanted)
        if result is None:
            found = "a test" if term.type is Type.TEST else term.type
            subject = quoted(part.text) if part.op in ("column", "text") else "This"
            example = ", written like '2025-04-03'" * (wanted is Type.DATE and part.op != "column")
            message = f"{subject} is {found}, but here it must be {wanted}{example}."
            raise FormulaError(message, part)
        return result

    def _conversion(self, part: Formula, term: Term, wanted: Type) -> Term | None:
        text = str(term.value)
        match term.op, term.type, wanted:
            case _, Type.ANY, _:
                return Term("missing", wanted)
            case _, Type.TEST, Type.NUMBER:
                return Term("if", wanted, (term, _number(1), _number(0)))
            case _, Type.TEST, Type.TEXT:
                yes, no = (Term("text", wanted, value=word) for word in ("yes", "no"))
                return Term("if", wanted, (term, yes, no))
            case "number" | "column", Type.NUMBER, Type.TEST:
                return Term("ne", wanted, (term, _number(0)))
            case "number", _, Type.TEXT:
                return Term("text", wanted, value=exact_number(float(text)))
            case "text", _, Type.NUMBER if _PLAIN_NUMBER.fullmatch(text):
                return _number(float(text))
            case "text", _, Type.DATE if re.match(r"\d{4}-\d\d-\d\d", text):
                try:
                    seconds = (datetime.fromisoformat(text) - EPOCH).total_seconds()
                except (ValueError, TypeError):
                    return None
                return Term("number", wanted, value=seconds)
            case "levels", _, Type.NUMBER if self._has_codes(term):
                return Term("codes", wanted, value=text)
            case "levels", _, Type.NUMBER | Type.TEST:
                levels = self.specs[text].as_read.levels
                words = {level.lower() for level in levels}
                if words <= {"yes", "no"} or words <= {"true", "false"} or words <= {"0", "1"}:
                    true = [x for x in levels if x.lower() in ("yes", "true", "1")] or ["yes"]
                    return self.converted(part, _among(term, true), wanted)
        return None

    def _has_codes(self, term: Term) -> bool:
        """A stray word among the numbers is missing, as it would be in a continuous column."""
        if term.op != "levels":
            return False
        numbers = level_numbers(self.specs[str(term.value)])
        return 2 * sum(map(math.isnan, numbers)) < len(numbers)

    def _common(self, terms: Sequence[Term]) -> Type:
        types = {each.type for each in terms} - {Type.ANY}
        if Type.DATE in types:
            return Type.DATE
        words = [x for x in terms if x.type is Type.TEXT and not self._has_codes(x)]
        if Type.NUMBER in types and not words:
            return Type.NUMBER
        if any(each.type is Type.NUMBER and each.op != "number" for each in terms):
            return Type.NUMBER
        return Type.TEXT if Type.TEXT in types else Type.TEST if types else Type.NUMBER

    def _choice(self, part: Formula, terms: list[Term]) -> Term:
        pairs = list(zip(part.args, terms, strict=True))
        if len(pairs) % 2 == 0:
            pairs.append((part, Term("missing", Type.ANY)))
        common = self._common([term for _, term in (*pairs[1::2], pairs[-1])])
        wanted = [Type.TEST, common] * (len(pairs) // 2) + [common]
        args = (self.converted(*pair, each) for pair, each in zip(pairs, wanted, strict=True))
        return Term("if", common, tuple(args))

    def _comparison(self, part: Formula, terms: list[Term]) -> Term:
        op, parts = part.op, list(part.args)
        if op in COMPARISONS and terms[0].op in ("number", "text"):
            op, parts, terms = _MIRRORED.get(op, op), parts[::-1], terms[::-1]
        for each, term in zip(parts, terms, strict=True):
            if term.type is Type.ANY:
                raise FormulaError("To test for a missing value, use ISMISSING(…).", each)
        common = self._common(terms)
        ordered = op not in ("eq", "ne", "in")
        if common is Type.TEST or (ordered and all(map(self._has_codes, terms))):
            common = Type.NUMBER
        if common is Type.TEXT and ordered and any(each.op == "number" for each in terms):
            common = Type.NUMBER
        if op in ("eq", "ne") and terms[0].op == "levels" and terms[1].op == "number":
            truth = self._conversion(parts[0], terms[0], Type.NUMBER)
            common = common if truth is None else Type.NUMBER
        subject, *others = map(self.converted, parts, terms, [common] * len(terms))
        constants = all(each.op in ("number", "text") for each in others)
        if op == "in" and not constants:
            raise FormulaError("The list after IN holds only numbers or 'text'.", part)
        if common is Type.TEXT and ordered:
            return self._by_order(part, op, subject, others)
        if common is Type.TEXT and constants and op != "in":
            test = Term("in", Type.TEST, (subject, *others))
            return test if op == "eq" else Term("not", Type.TEST, (test,))
        return Term(op, Type.TEST, (subject, *others))

    def _by_order(self, part: Formula, op: str, subject: Term, bounds: list[Term]) -> Term:
        spec = self.specs[str(subject.value)] if subject.op == "levels" else None
        levels = spec.as_read.levels if spec and spec.kind is Kind.ORDINAL else ()
        if not all(each.op == "text" and each.value in levels for each in bounds):
            message = "Text has no order, except among an ordinal column's levels. Use =, <> or IN."
            raise FormulaError(message, part)
        places = [levels.index(str(each.value)) for each in bounds]
        tests = list(zip(("ge", "le") if op == "between" else (op,), places, strict=True))
        kept = [
            level
            for at, level in enumerate(levels)
            if all(getattr(operator, name)(at, place) for name, place in tests)
        ]
        # A level that is new has no place in the order.
        known = Term("in", Type.TEST, _among(subject, levels).args)
        return Term("if", Type.TEST, (known, _among(subject, kept), Term("missing", Type.TEST)))

    def _date_arithmetic(self, part: Formula, terms: list[Term]) -> Term:
        """In days, as in a spreadsheet."""
        pairs = list(zip(part.args, terms, strict=True))
        if part.op == "sub" and terms[1].type in (Type.DATE, Type.TEXT):
            dates = (self.converted(*pair, Type.DATE) for pair in pairs)
            return _numeric("div", _numeric("sub", *dates), _number(DAY))
        date, days = pairs if terms[0].type is Type.DATE else pairs[::-1]
        seconds = _numeric("mul", self.converted(*days, Type.NUMBER), _number(DAY))
        return Term(part.op, Type.DATE, (date[1], seconds))

    def _with_constant(self, part: Formula, subject: Term, second: Term | None = None) -> Term:
        second = second or self.term(constant(0))
        value = float(second.value or 0) if second.op == "number" else math.nan
        if part.op == "round" and not (abs(value) <= 12 and value.is_integer()):
            raise FormulaError("The decimals must be a whole number, -12 to 12.", part.args[1])
        if not abs(value) <= 12:
            raise FormulaError("The power must be a number from -12 to 12.", part.args[1])
        return Term(part.op, Type.NUMBER, (subject,), value)


def all_of(tests: Sequence[Formula]) -> Formula:
    return tests[0] if len(tests) == 1 else call("and", *tests)
