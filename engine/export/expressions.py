"""The small language in which exported code is described: sqlglot's expressions.

A `Column` is a cell of the row, and a `Var` is a named value. A value is a float or text. A
comparison with a missing number does not hold. Missing text may be NULL or empty, so nothing may
tell the two apart.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import reduce
from typing import NamedTuple, TypeAlias

from sqlglot import exp

from engine.data.core.formatting import exact_number
from engine.export.outputs import distinct_names

Expr: TypeAlias = exp.Expr
Operand: TypeAlias = Expr | str | float | None
DIGIT = "[0-9]"
# Oracle allows no longer list.
_LONGEST_LIST = 1_000
# SQLite's parser overflows on some 25 nested calls.
_MOST_NESTED = 8


class Function(StrEnum):
    """What sqlglot has no portable node for. Each writer gives its own code for these."""

    # (cell) The cell as trimmed text.
    TEXT = "text"
    # (cell) The same, with a date or timestamp as ISO text.
    DATE_TEXT = "date_text"
    # (cell) Whether the cell is stored as text.
    IS_TEXT = "is_text"
    # (cell) A cell that is stored as a number.
    PLAIN = "plain"
    # (cell) The same, or a boolean as 1 or 0.
    FLAG = "flag"
    # (cell or text) A number, or text such as -1.5e3. Anything else is missing.
    NUMBER = "number"
    # (cell or text) A date, a timestamp or ISO text, as seconds since 1970.
    SECONDS = "seconds"
    # (text, pattern, ...) Whether the text fits any pattern, written with * ? [abc] and [^abc].
    FITS = "fits"
    # (text, start, stop) As text[start:stop], where a stop of 0 is the end.
    SLICE = "slice"
    # (text, n) The nth piece between single spaces, from 1. Empty if there is none.
    PART = "part"
    # (text, characters) Without these characters at its ends.
    STRIP = "strip"
    # (text) Without its digits.
    NO_DIGITS = "no_digits"
    # (number, divisor) The whole part of the quotient, for numbers that are not negative.
    QUOTIENT = "quotient"
    # (number) As a float, though it may be stored as an integer or a decimal.
    FLOAT = "float"
    # (number above 0) Its logarithm to base 10.
    LOG10 = "log10"

    def __call__(self, *arguments: Operand) -> Expr:
        return exp.Anonymous(this=self.value, expressions=[node(each) for each in arguments])


_GIVE_TEXT = {"text", "date_text", "slice", "part", "strip", "no_digits"}
_GIVE_TEXT |= {"lower", "replace", "dpipe"}


def operation(expression: Expr) -> str:
    """A `Function`, or sqlglot's name for the node, such as "add"."""
    return expression.name if isinstance(expression, exp.Anonymous) else expression.key


def node(operand: Operand) -> Expr:
    if isinstance(operand, exp.Expr):
        # A node has one parent. A deep copy is slow, and a large tree uses names very often.
        if isinstance(operand, exp.Var):
            return exp.Var(this=operand.name)
        return operand.copy() if operand.parent else operand
    if operand is None:
        return exp.Null()
    if isinstance(operand, str):
        return exp.Literal(this=operand, is_string=True)
    return exp.Literal(this=exact_number(operand), is_string=False)


def floating(number: float) -> Expr:
    """With an exponent, or some databases would reckon with an integer or an exact decimal."""
    text = repr(float(number))
    return exp.Literal(this=text if "e" in text else f"{text}e0", is_string=False)


def remarked(expression: Expr, remark: str) -> Expr:
    """With a comment for those who read the code."""
    expression.comments = [remark]
    return expression


def cell(column: str) -> Expr:
    return exp.Column(this=exp.Identifier(this=column, quoted=True))


def binary(kind: type[Expr], first: Operand, *others: Operand) -> Expr:
    """From left to right."""
    return reduce(lambda left, right: kind(this=left, expression=node(right)), others, node(first))


def _bracketed(operand: Operand, *kinds: type[Expr]) -> Expr:
    return exp.Paren(this=node(operand)) if isinstance(operand, kinds) else node(operand)


def plus(*terms: Operand) -> Expr:
    return binary(exp.Add, *terms)


def minus(first: Operand, second: Operand) -> Expr:
    return binary(exp.Sub, first, _bracketed(second, exp.Add, exp.Sub))


def times(*factors: Operand) -> Expr:
    return binary(exp.Mul, *(_bracketed(each, exp.Add, exp.Sub) for each in factors))


def joined(*texts: Expr | str) -> Expr:
    return binary(exp.DPipe, *(each for each in texts if each != ""))


def lower(text: Expr) -> Expr:
    return exp.Lower(this=node(text))


def all_of(*conditions: Expr) -> Expr:
    return binary(exp.And, *(_bracketed(each, exp.Or) for each in conditions))


def any_of(*conditions: Expr) -> Expr:
    return binary(exp.Or, *(_bracketed(each, exp.And) for each in conditions))


def negated(condition: Expr) -> Expr:
    return exp.Not(this=_bracketed(condition, exp.And, exp.Or))


def present(value: Expr) -> Expr:
    """For a number."""
    return negated(binary(exp.Is, value, None))


def within(number: Expr, low: Operand, high: Operand) -> Expr:
    return exp.Between(this=node(number), low=node(low), high=node(high))


def among(value: Expr, constants: Iterable[str | float]) -> Expr:
    items = [node(each) for each in dict.fromkeys(constants)]
    if len(items) == 1:
        return binary(exp.EQ, value, items[0])
    lists = (items[at : at + _LONGEST_LIST] for at in range(0, len(items), _LONGEST_LIST))
    return any_of(*(exp.In(this=node(value), expressions=each) for each in lists))


def first_known(*numbers: Operand) -> Expr:
    first, *others = map(node, numbers)
    return exp.Coalesce(this=first, expressions=others)


def case(whens: Iterable[tuple[Expr, Operand]], otherwise: Operand = None) -> Expr:
    ifs = [exp.If(this=node(condition), true=node(result)) for condition, result in whens]
    default = None if otherwise is None else node(otherwise)
    return exp.Case(ifs=ifs, default=default) if ifs else node(otherwise)


def lookup(value: Expr, table: Iterable[tuple[str | float, Operand]]) -> list[tuple[Expr, Operand]]:
    """The branches of a `case`, one for each result."""
    keys: dict[Operand, list[str | float]] = {}
    for key, result in table:
        keys.setdefault(result, []).append(key)
    return [(among(value, each), result) for result, each in keys.items()]


def replaced(text: Expr, pairs: Iterable[tuple[Expr | str, Expr | str]]) -> Expr:
    for old, new in pairs:
        text = exp.Replace(this=node(text), expression=node(old), replacement=node(new))
    return text


class Inexpressible(Exception):
    """Its text is the part of a column's format that exported code cannot follow."""


def verbatim(text: str) -> str:
    """As a pattern for FITS. Brackets are the one escape that GLOB, LIKE and regexes share."""
    if re.search(r"[\[\]^\\]", text):
        raise Inexpressible(text)
    return re.sub(r"[*?.$(){}+|%_]", r"[\g<0>]", text)


def outside_brackets(pattern: str, signs: dict[str, str]) -> str:
    return re.sub(r"\[.*?\]|.", lambda found: signs.get(found[0], found[0]), pattern)


def regex(patterns: Iterable[Expr]) -> str:
    """What FITS tests, for the engines that have regular expressions."""
    either = "|".join(outside_brackets(each.name, {"*": ".*", "?": "."}) for each in patterns)
    either = re.sub(r"(?:\[0-9\]){3,}", lambda run: f"{DIGIT}{{{len(run[0]) // 5}}}", either)
    either = re.sub(r"\[([,'%_ ’])\]", r"\1", either).replace("..*", ".+")
    return f"^({either})$" if "|" in either else f"^{either}$"


class Value(NamedTuple):
    name: str
    expression: Expr
    is_text: bool
    # From 1. A value uses only those of lower layers.
    layer: int


class Values:
    """Named values, each of which may use the earlier ones."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._values: dict[str, Value] = {}
        self._reserved = tuple(reserved)

    def __iter__(self) -> Iterator[Value]:
        return iter(self._values.values())

    def __getitem__(self, name: str) -> Value:
        return self._values[name]

    def named(self, name: str, expression: Expr) -> Expr:
        if isinstance(expression, exp.Var):
            return expression
        (name,) = distinct_names([name], (*self._reserved, *self._values), "{}_{}")
        layer = max((self[each.name].layer for each in expression.find_all(exp.Var)), default=0)
        self._values[name] = Value(name, node(expression), self.is_text(expression), layer + 1)
        return exp.Var(this=name)

    def replaced(self, name: str, text: Expr, pairs: Iterable[tuple[str, str]]) -> Expr:
        """As the function, for any number of pairs."""
        left = list(pairs)
        while len(left) > _MOST_NESTED:
            text, left = self.named(name, replaced(text, left[:_MOST_NESTED])), left[_MOST_NESTED:]
        return replaced(text, left)

    def is_text(self, expression: Expr) -> bool:
        if isinstance(expression, exp.Var):
            return self[expression.name].is_text
        if isinstance(expression, exp.Case):
            results = [each.args["true"] for each in expression.args["ifs"]]
            return any(map(self.is_text, filter(None, (*results, expression.args["default"]))))
        return expression.is_string or operation(expression) in _GIVE_TEXT
