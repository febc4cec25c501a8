"""Expressions as PMML's derived fields."""

import re
from collections.abc import Iterable
from functools import reduce
from xml.sax.saxutils import escape, quoteattr

from sqlglot import exp

from engine.data.core.table import TextFormat
from engine.export.conversions.dates import ISO_PATTERNS, written_date
from engine.export.expressions import Expr, Function, Values, node, operation, regex
from engine.export.outputs import distinct_names

_FUNCTIONS = {
    "add": "+", "sub": "-", "mul": "*", "dpipe": "concat", "lower": "lowercase",
    "and": "and", "or": "or", "not": "not", "div": "/", "abs": "abs", "floor": "floor",
    "ln": "ln", "log10": "log10", "sqrt": "sqrt", "pow": "pow", "length": "stringLength",
}  # fmt: skip
_COMPARISONS = {
    "eq": "equal", "in": "isIn", "lt": "lessThan", "lte": "lessOrEqual", "gt": "greaterThan",
    "gte": "greaterOrEqual",
}  # fmt: skip
_NUMBER_READERS = (Function.PLAIN, Function.FLAG, Function.NUMBER)
_NUMBER = r"^[-+]?(\d+[.]?\d*|[.]\d+)([eE][-+]?[0-2]?\d\d?)?$"


def element(tag: str, content: str = "", **attributes: object) -> str:
    start = opening(tag, **attributes)
    return f"{start}{content}</{tag}>" if content else f"{start[:-1]}/>"


def opening(tag: str, **attributes: object) -> str:
    pairs = (f" {name}={quoteattr(str(value))}" for name, value in attributes.items())
    return f"<{tag}{''.join(pairs)}>"


def escaped(text: str) -> str:
    return escape(text, {"\r": "&#13;", "\n": "&#10;"})


def content(text: str) -> str:
    """In one piece: PMML4S keeps only the last of the pieces in which a parser hands it text."""
    return escaped(text) if "]]>" in text or "\r" in text else f"<![CDATA[{text}]]>"


def _text(text: str) -> str:
    if not text:
        # An empty constant is a missing value to some engines.
        return _replace(_text("-"), "-()", "$1")
    return element("Constant", content(text), dataType="string")


def _number(text: str) -> str:
    return element("Constant", text, dataType="double")


def _field(name: str) -> str:
    return element("FieldRef", field=name)


def _apply(function: str, *arguments: str) -> str:
    return element("Apply", "".join(arguments), function=function)


def _replace(text: str, pattern: str, new: str) -> str:
    return _apply("replace", text, _text(pattern), _text(new))


_FALSE = _apply("equal", _number("0"), _number("1"))


class DerivedFields:
    """Adds to `elements` whatever a field needs. Text is never missing, but empty."""

    def __init__(self, values: Values, taken: Iterable[str]) -> None:
        self.elements: list[str] = []
        self._values, self._taken = values, set(taken)
        self._fields: dict[Expr, str] = {}
        # The other columns are only ever read as numbers, which engines do themselves.
        self.text_columns = {
            column.name
            for value in values
            for column in value.expression.find_all(exp.Column)
            if column.parent and operation(column.parent) not in _NUMBER_READERS
        }

    def field(self, expression: Expr, name: str = "value") -> str:
        """The name of a field that has this value."""
        if isinstance(expression, exp.Var):
            return self.field(self._values[expression.name].expression, expression.name)
        if operation(expression) in _NUMBER_READERS:
            source = expression.expressions[0]
            if isinstance(source, exp.Column) and source.name not in self.text_columns:
                return source.name
        if expression not in self._fields:
            is_text = self._values.is_text(expression)
            self._fields[expression] = self._derive(name, self._definition(expression), is_text)
        return self._fields[expression]

    def _derive(self, name: str, definition: str, is_text: bool) -> str:
        (name,) = distinct_names([name], self._taken, "{}_{}")
        self._taken.add(name)
        optype, kind = ("categorical", "string") if is_text else ("continuous", "double")
        self.elements.append(
            element("DerivedField", definition, name=name, optype=optype, dataType=kind)
        )
        return name

    def _definition(self, expression: Expr) -> str:
        if operation(expression) not in _NUMBER_READERS:
            return self(expression)
        # Only a field's type turns text into a number.
        (source,) = expression.expressions
        text = self(Function.TEXT(source) if isinstance(source, exp.Column) else source)
        return _apply("if", _apply("matches", text, _text(_NUMBER)), text)

    def __call__(self, expression: Expr) -> str:
        name = operation(expression)
        if isinstance(expression, exp.Var) or name in _NUMBER_READERS:
            return _field(self.field(expression))
        match expression:
            case exp.Column():
                return _field(expression.name)
            case exp.Literal():
                return (_text if expression.is_string else _number)(expression.name)
            case exp.Paren():
                return self(expression.this)
            case exp.Anonymous(this=Function.FLOAT):
                return self(expression.expressions[0])
            case exp.Case():
                return self._case(expression)
            case exp.Between():
                subject, low, high = expression.iter_expressions()
                ends = (self._compared("gte", subject, low), self._compared("lte", subject, high))
                return _apply("and", *ends)
            case exp.Is() if self._values.is_text(expression.this):
                return _apply("equal", self(expression.this), _text(""))
            case exp.Is():
                return _apply("isMissing", self(expression.this))
        arguments = list(expression.iter_expressions())
        if name in _COMPARISONS:
            return self._compared(name, *arguments)
        if name in _FUNCTIONS:
            return _apply(_FUNCTIONS[name], *map(self, arguments))
        if name == "coalesce":
            return reduce(
                lambda later, each: _apply("if", _apply("isMissing", each), later, each),
                [_field(self.field(each)) for each in reversed(arguments)],
            )
        return self._function(name, *arguments)

    def _case(self, case: exp.Case) -> str:
        missing = _text("") if self._values.is_text(case) else ""
        default = case.args.get("default")
        rest = self(default) if default else missing
        for when in reversed(case.args["ifs"]):
            result = when.args["true"]
            if isinstance(result, exp.Null) and not missing:
                rest = rest and _apply("if", _apply("not", self(when.this)), rest)
            else:
                result = missing if isinstance(result, exp.Null) else self(result)
                rest = _apply("if", self(when.this), result, rest)
        return rest

    def _compared(self, name: str, *operands: Expr) -> str:
        """False for a missing number, which would otherwise spread or be an error."""
        test = _apply(_COMPARISONS[name], *map(self, operands))
        for each in operands:
            if not (isinstance(each, exp.Literal) or self._values.is_text(each)):
                test = _apply("if", _apply("isMissing", self(each)), _FALSE, test)
        return test

    def _function(self, name: str, first: Expr, *others: Expr) -> str:
        if name == Function.SECONDS:
            text = Function.TEXT(first) if isinstance(first, exp.Column) else first
            iso = written_date(self._values, "iso", text, TextFormat(patterns=ISO_PATTERNS))
            return self(iso)
        subject, constants = self(first), [each.name for each in others]
        match name:
            case Function.TEXT | Function.DATE_TEXT:
                trimmed = _replace(subject, r"^[\s\p{Z}]*()|[\s\p{Z}]+$", "$1")
                return _apply("if", _apply("isMissing", subject), _text(""), trimmed)
            case Function.IS_TEXT:
                return _apply("not", _FALSE)
            case Function.FITS:
                return _apply("matches", subject, _text(regex(others)))
            case Function.SLICE:
                return _replace(subject, _slice_pattern(*map(int, constants)), "$1")
            case Function.PART:
                return _replace(
                    subject, f"^(?:(?:[^ ]* ){{{int(constants[0]) - 1}}}([^ ]*))?.*$", "$1"
                )
            case Function.STRIP:
                signs = re.sub(r"[-\\^\]\[&]", r"\\\g<0>", constants[0])
                return _replace(subject, f"^[{signs}]*()|[{signs}]+$", "$1")
            case Function.NO_DIGITS:
                return _replace(subject, "[0-9]()", "$1")
            case Function.QUOTIENT:
                # JPMML's floor fails on a missing value, and beyond 32 bits.
                usable = self._compared("lt", first, node(2**31 - 1))
                return _apply("if", usable, _apply("floor", _apply("/", subject, self(others[0]))))
            case "replace":
                old, new = others
                if isinstance(old, exp.Literal):
                    pattern = _text(f"\\Q{old.name}\\E()")
                else:
                    pattern = _apply("concat", _text("\\Q"), self(old), _text("\\E()"))
                is_empty = isinstance(new, exp.Literal) and not new.name
                return _apply("replace", subject, pattern, _text("$1") if is_empty else self(new))
        raise NotImplementedError(name)


def _slice_pattern(start: int, stop: int) -> str:
    if start < 0:
        return f"^.*?(.{{0,{-start}}})$"
    if stop > 0:
        return f"^.{{0,{start}}}(.{{0,{stop - start}}}).*$"
    return f"^.{{0,{start}}}(.*?).{{0,{-stop}}}$"
