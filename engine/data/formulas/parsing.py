"""From typed text to a formula. sqlglot parses it, with none of SQL's words but a few."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any, ClassVar, NamedTuple

from sqlglot import exp, parser, tokens
from sqlglot.dialects.dialect import Dialect
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from engine.data.core.formula import MISSING, Formula, call, column, constant
from engine.data.core.naming import quoted
from engine.data.core.table import ColumnSpec
from engine.data.formulas.checking import FormulaError, Type, checked
from engine.data.formulas.functions import FUNCTIONS, KEYWORDS, OTHER_NAMES
from engine.data.formulas.wording import compared_column

LONGEST, DEEPEST = 20_000, 40
_OPS = {function.name: op for op, function in FUNCTIONS.items()} | OTHER_NAMES
_NODES = {
    **{"eq": "eq", "neq": "ne", "lt": "lt", "lte": "le", "gt": "gt", "gte": "ge"},
    **{name: name for name in ("add", "sub", "mul", "div", "pow", "neg", "not", "and", "or")},
}
_SIGNS = ("<=", ">=", "<>", "!=", "==")
_VALUES = (
    *(TokenType.VAR, TokenType.IDENTIFIER, TokenType.NUMBER, TokenType.STRING),
    *(TokenType.NULL, TokenType.TRUE, TokenType.FALSE),
)
_ENDS = (*_VALUES, TokenType.R_PAREN, TokenType.END)


class _Grammar(Dialect):
    class Tokenizer(tokens.Tokenizer):
        IDENTIFIERS: ClassVar[list[Any]] = ['"', "`", ("[", "]")]
        COMMENTS: ClassVar[list[Any]] = []
        KEYWORDS: ClassVar[dict[str, TokenType]] = {
            word: tokens.Tokenizer.KEYWORDS[word] for word in (*KEYWORDS, *_SIGNS)
        }

    class Parser(parser.Parser):
        FUNCTIONS: ClassVar[dict[str, Any]] = {}
        FUNCTION_PARSERS: ClassVar[dict[str, Any]] = {}
        NO_PAREN_FUNCTION_PARSERS: ClassVar[dict[str, Any]] = {
            "CASE": parser.Parser.NO_PAREN_FUNCTION_PARSERS["CASE"]
        }
        BITWISE: ClassVar[dict[TokenType, Any]] = {}
        EXPONENT: ClassVar[dict[TokenType, Any]] = {TokenType.CARET: exp.Pow}


class Parsed(NamedTuple):
    formula: Formula
    # Such as a level that the column does not have, which a later file may.
    cautions: tuple[str, ...]


def parse(text: str, specs: Sequence[ColumnSpec], wanted: Type | None = None) -> Parsed:
    """Raises FormulaError, with the place of the mistake in `text`."""
    if len(text) > LONGEST:
        raise FormulaError(f"A formula has at most {LONGEST:,} characters.")
    # Each of these keeps the length, and so the places.
    text = re.sub(r"^(\s*)=", r"\1 ", text)
    reader = _Reader(text, specs)
    try:
        formula = reader.formula(_syntax_tree(text), 0)
        checked(formula, specs, wanted)
    except RecursionError:
        raise _too_deep() from None
    except FormulaError as error:
        error.span = error.span or reader.spans.get(id(error.part)) or (0, len(text))
        raise
    return Parsed(formula, tuple(reader.cautions))


def _too_deep() -> FormulaError:
    return FormulaError("This is nested too deeply. Make a column of a part of it.")


def _at(token: Token, message: str) -> FormulaError:
    return FormulaError(message, span=(token.start, token.end + 1))


def _syntax_tree(text: str) -> exp.Expr:
    grammar = _Grammar()
    try:
        found = _tidied(grammar.tokenize(text))
    except TokenError:
        closed = r"""(?:'[^']*'|"[^"]*"|`[^`]*`|\[[^]]*\]|[^'"`[])*"""
        start = min(len(re.match(closed, text)[0]), len(text) - 1)  # type: ignore[index]
        raise FormulaError(f"This {text[start]} is not closed.", span=(start, len(text))) from None
    if not found:
        raise FormulaError("Type a formula, such as debt / income.")
    try:
        tree = grammar.parser().parse_into(exp.Condition, found, text)[0]
    except ParseError as error:
        place = error.errors[0].get("line"), error.errors[0].get("col")
        token = next((each for each in found if (each.line, each.col) == place), found[-1])
        if token is found[-1] and token.token_type not in _ENDS:
            raise _at(token, f"A value must follow {quoted(token.text)}.") from None
        raise _at(token, f"The formula cannot be read at {quoted(token.text)}.") from None
    if tree is None:
        raise _at(found[0], f"A formula cannot begin with {quoted(found[0].text)}.")
    return tree


def _tidied(found: list[Token]) -> list[Token]:
    """Names the commonest slips, some of which SQL would take for something else."""
    opened: list[Token] = []
    for before, token in zip([None, *found], found, strict=False):
        kind, follows = token.token_type, before is not None and before.token_type in _ENDS
        if kind is TokenType.SEMICOLON and opened:
            # As spreadsheets write it where the decimal mark is a comma.
            token.token_type = TokenType.COMMA
        elif kind is TokenType.L_PAREN:
            opened.append(token)
        elif kind is TokenType.R_PAREN and not opened:
            raise _at(token, "This bracket closes nothing.")
        elif kind is TokenType.R_PAREN:
            opened.pop()
        elif kind in (TokenType.AND, TokenType.OR) and not follows:
            # As in AND(a, b).
            token.token_type = TokenType.VAR
        elif kind in _VALUES and follows:
            hint = "A name with spaces goes in [square brackets]."
            raise _at(token, f"An operator is missing before {quoted(token.text)}. {hint}")
        elif kind in (TokenType.SEMICOLON, TokenType.COMMA) and not opened:
            raise _at(token, "This belongs inside a function. The decimal mark is a point.")
        closing = token.token_type in (TokenType.COMMA, TokenType.R_PAREN)
        if closing and before is not None and not follows:
            raise _at(token, f"A value is missing before {quoted(token.text)}.")
    if opened:
        raise _at(opened[-1], "This bracket is not closed.")
    return found


class _Reader:
    def __init__(self, text: str, specs: Sequence[ColumnSpec]) -> None:
        self.text, self.specs = text, {spec.name: spec for spec in specs}
        self.spans: dict[int, tuple[int, int] | None] = {}
        self.cautions: list[str] = []
        # Keeps the parts alive, so that their ids stay their own.
        self._parts: list[Formula] = []

    def formula(self, node: exp.Expr, depth: int) -> Formula:
        if depth > DEEPEST:
            raise _too_deep()
        part = self._part(node, depth + 1)
        if (name := compared_column(part)) in self.specs:
            spec = self.specs[str(name)]
            part = Formula(part.op, tuple(self._level(each, spec) for each in part.args))
        self._parts.append(part)
        self.spans[id(part)] = _span(node)
        return part

    def _part(self, node: exp.Expr, depth: int) -> Formula:
        def made(op: str, *nodes: exp.Expr) -> Formula:
            return call(op, *(self.formula(each, depth) for each in nodes))

        match node:
            case exp.Paren():
                return self.formula(node.this, depth)
            case exp.Column() if all(isinstance(x, exp.Identifier) for x in node.parts):
                return self._named(".".join(each.name for each in node.parts), _span(node))
            case exp.Literal() if node.is_string:
                return constant(node.name)
            case exp.Literal() if re.fullmatch(r"[0-9]*\.?[0-9]*([eE][-+]?[0-9]+)?", node.name):
                return constant(float(node.name))
            case exp.Neg(this=exp.Literal(is_string=False)):
                return constant(-float(self.formula(node.this, depth).text))
            case exp.Null():
                return Formula(MISSING.op)
            case exp.Boolean():
                return constant(float(node.this))
            case exp.Is(expression=exp.Null()):
                test = made("is_missing", node.this)
                return call("not", test) if node.args.get("negate") else test
            case exp.In() if node.expressions:
                return made("in", node.this, *node.expressions)
            case exp.Between():
                return made("between", node.this, node.args["low"], node.args["high"])
            case exp.Case() if node.this is None:
                arms = [x for each in node.args["ifs"] for x in (each.this, each.args["true"])]
                return made("if", *arms, *filter(None, [node.args.get("default")]))
            case exp.Anonymous() if node.name.upper() in _OPS:
                return made(_OPS[node.name.upper()], *node.expressions)
            case exp.Anonymous():
                near = get_close_matches(node.name.upper(), _OPS, 1)
                hint = f" Did you mean {near[0]}?" if near else ""
                start = node.meta.get("start", 0)
                message = f"There is no function {quoted(node.name)}.{hint}"
                raise FormulaError(message, span=(start, start + len(node.name)))
            case exp.And() | exp.Or():
                return made(node.key, *node.flatten(unnest=False))
            case exp.Predicate(this=exp.Predicate()):
                message = "Compare two values at a time, as in a < b AND b < c."
                raise FormulaError(message, span=_span(node))
            case _ if node.key in _NODES:
                return made(_NODES[node.key], *filter(None, (node.this, node.expression)))
        raise FormulaError("A formula cannot do this.", span=_span(node))

    def _named(self, name: str, span: tuple[int, int] | None) -> Formula:
        """In double quotes, what is no column's name is text, as in a spreadsheet."""
        if name in self.specs:
            return column(name)
        if span and self.text[span[0]] == '"':
            return constant(name)
        alike = [x for x, spec in self.specs.items() if spec.file_name == name]
        alike = alike or [each for each in self.specs if each.casefold() == name.casefold()]
        return column(alike[0] if len(alike) == 1 else name)

    def _level(self, part: Formula, spec: ColumnSpec) -> Formula:
        """A label, a level or another spelling of one, as the level that files have."""
        if part.op != "text" or not part.text or not spec.kind.has_levels:
            return part
        levels = spec.as_read.levels
        known = dict(spec.text.spellings) | dict(zip(levels, levels, strict=True))
        known |= dict(zip(spec.levels, levels, strict=True))
        if part.text in known:
            return constant(known[part.text])
        loose = part.text.strip().casefold()
        if len(alike := {level for text, level in known.items() if text.casefold() == loose}) == 1:
            return constant(alike.pop())
        near = get_close_matches(part.text, spec.levels[:2000], 1)
        hint = f" Did you mean {quoted(near[0])}?" if near else ""
        self.cautions.append(f"{quoted(spec.name)} has no level {quoted(part.text)}.{hint}")
        return part


def _span(node: exp.Expr) -> tuple[int, int] | None:
    placed = [each.meta for each in node.walk() if "start" in each.meta]
    if not placed:
        return None
    return min(each["start"] for each in placed), max(each["end"] for each in placed) + 1
