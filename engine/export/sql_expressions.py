"""Expressions in one dialect. sqlglot writes them, once the nodes that it lacks are replaced."""

import re
from string import Formatter

from sqlglot import ErrorLevel, exp
from sqlglot.dialects.dialect import Dialect as Grammar

from engine.export.expressions import (
    Expr,
    Function,
    any_of,
    binary,
    minus,
    node,
    outside_brackets,
    regex,
)
from engine.export.sql_dialects import Dialect

ROW = "source"


def _raw(sql: str) -> Expr:
    return exp.Var(this=sql)


class ExpressionWriter:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        # The SQL for each named value.
        self.references: dict[str, str] = {}
        grammar = Grammar.get_or_raise(dialect.grammar)
        self._generator = grammar.generator(unsupported_level=ErrorLevel.RAISE)

    def __call__(self, expression: Expr) -> str:
        return self._generated(self._lowered(expression))

    def _generated(self, expression: Expr) -> str:
        return str(self._generator.generate(expression, copy=False))

    def _lowered(self, expression: Expr) -> Expr:
        """A new tree, of nodes that sqlglot writes rightly in this dialect."""
        lowered = self._replacement(expression)
        lowered.comments = expression.comments
        return lowered

    def _replacement(self, expression: Expr) -> Expr:
        match expression:
            case exp.Var():
                return _raw(self.references[expression.name])
            case exp.Column():
                return _raw(f"{ROW}.{self.name(self.stored_name(expression.name))}")
            case exp.Literal():
                constant = expression.name
                return _raw(self.text(constant) if expression.is_string else self.number(constant))
            case exp.Anonymous():
                return self._function(expression.name, *expression.expressions)
            case exp.Not(this=exp.EQ() as equal):
                return self._lowered(binary(exp.NEQ, equal.this, equal.expression))
            case exp.Not(this=exp.In() | exp.Is() as test):
                # sqlglot would put NOT in front.
                subject = self(test.this)
                rest = self(test).removeprefix(subject)
                return _raw(subject + re.sub("^ IN", " NOT IN", re.sub("^ IS", " IS NOT", rest)))

        def lowered_argument(argument: object) -> object:
            if isinstance(argument, list):
                return [self._lowered(each) for each in argument]
            return self._lowered(argument) if isinstance(argument, exp.Expr) else argument

        arguments = expression.args.items()
        return type(expression)(**{key: lowered_argument(each) for key, each in arguments})

    def _function(self, name: str, first: Expr, *others: Expr) -> Expr:
        if name == Function.FLOAT:
            return exp.cast(self._lowered(first), "double")
        if name == Function.SLICE:
            return self._lowered(_substring(first, *(int(each.name) for each in others)))
        if name == Function.FITS and name not in self.dialect.functions:
            return self._lowered(self._fits_without_regex(first, others))
        if name == Function.FITS:
            others = (node(regex(others)),)
        subject = self(first)
        if isinstance(first, exp.Binary):
            subject = f"({subject})"
        more = {}
        if name == Function.PART:
            more["index"] = str(int(others[0].name) - 1)
        if name == Function.STRIP:
            signs = others[0].name.replace("-", "") + "-" * ("-" in others[0].name)
            more["ends"] = self.text(f"^[{signs}]+|[{signs}]+$")
        written = self.template(name, subject, *map(self, others), **more)
        return _raw(written)

    def template(self, name: str, *arguments: str, **more: str) -> str:
        template = self.dialect.functions[name]
        for _, field, _, _ in Formatter().parse(template):
            if field in self.dialect.functions:
                more[field] = self.template(field, arguments[0])
        return template.format(*arguments, **more)

    def _fits_without_regex(self, text: Expr, patterns: tuple[Expr, ...]) -> Expr:
        if self.dialect.grammar == "sqlite":
            tests = [binary(exp.Glob, text, each) for each in patterns]
        else:
            signs = {"*": "%", "?": "_"}
            tests = [binary(exp.Like, text, outside_brackets(x.name, signs)) for x in patterns]
        return exp.Paren(this=any_of(*tests)) if len(tests) > 1 else tests[0]

    def stored_name(self, name: str) -> str:
        """A table's or column's name as the database has it, if it was created without quotes."""
        is_bare = re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name)
        return name.upper() if self.dialect.capitals and is_bare else name

    def name(self, name: str) -> str:
        if self.dialect.grammar == "postgres" and not name.isascii():
            return "U&" + self._quoted(_escaped(name, "\\{:04X}", "\\+{:06X}"))
        return self._quoted(name)

    def _quoted(self, name: str) -> str:
        return self._generated(exp.Identifier(this=name, quoted=True))

    def number(self, text: str) -> str:
        is_long = sum(map(str.isdigit, text)) > 15 and "e" not in text
        return f"{text}e0" if is_long and self.dialect.rounds_decimals else text

    def text(self, text: str) -> str:
        """On one line, and the same text whatever encoding and escapes a client assumes."""
        grammar = self.dialect.grammar
        unusual = "\\" in text or not (text.isascii() and text.isprintable())
        if grammar == "postgres" and unusual:
            return "E" + self._string(_escaped(text, "\\u{:04X}", "\\U{:08X}"))
        if grammar == "oracle" and (unusual or "&" in text):
            # SQL*Plus would ask for the value of &name.
            units = "".join(
                f"\\{unit:04X}" if unit is not None else sign for sign, unit in _units(text, "&\\")
            )
            return f"TO_CHAR(UNISTR({self._string(units)}))"
        if grammar == "mysql" and unusual:
            readable = text.isprintable() and "\\" not in text
            return f"_utf8mb4 {self._string(text) if readable else f'0x{text.encode().hex()}'}"
        if grammar == "tsql":
            return self._pieces(_units(text), "N", "NCHAR", " + ")
        if grammar in ("sqlite", "duckdb"):
            signs = [(sign, None if sign.isprintable() else ord(sign)) for sign in text]
            return self._pieces(signs, "", "CHAR" if grammar == "sqlite" else "CHR", " || ")
        # Spark replaces ${name} even inside quotes.
        return self._string(text).replace("${", "$\\u007b" if grammar == "spark" else "${")

    def _string(self, text: str) -> str:
        return self._generated(exp.Literal.string(text))

    def _pieces(
        self, signs: list[tuple[str, int | None]], prefix: str, char: str, plus: str
    ) -> str:
        pieces, run = [], ""
        for sign, code in signs:
            if code is None:
                run += sign
            else:
                pieces += [prefix + self._string(run)] * bool(run) + [f"{char}({code})"]
                run = ""
        pieces += [prefix + self._string(run)] * bool(run or not pieces)
        return f"({plus.join(pieces)})" if len(pieces) > 1 else pieces[0]


def _units(text: str, escaped: str = "") -> list[tuple[str, int | None]]:
    """UTF-16 code units: each as a character if it is printable ASCII, and else as its number."""
    units = memoryview(text.encode("utf-16")).cast("H")[1:].tolist()
    return [(chr(u), None if 32 <= u < 127 and chr(u) not in escaped else u) for u in units]


def _escaped(text: str, short: str, long: str) -> str:
    """With backslashes, and all but printable ASCII, as code points in one of two forms."""

    def escape(found: re.Match[str]) -> str:
        code = ord(found[0])
        return (short if code < 0x10000 else long).format(code)

    return re.sub(r"[^ -\[\]-~]", escape, text)


def _substring(text: Expr, start: int, stop: int) -> Expr:
    length = exp.Length(this=node(text))
    first = minus(length, -start - 1) if start < 0 else node(start + 1)
    count = node(stop - start) if stop > 0 or start < 0 else minus(length, start - stop)
    return exp.Substring(this=node(text), start=first, length=count)
