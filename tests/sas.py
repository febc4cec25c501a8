"""An interpreter of the part of the SAS DATA step that the export writes, after SAS's manuals.

It keeps the traps: a missing number is less than any other, text is bytes padded with blanks and
cut to its variable's length, an empty literal is one blank, and dates count from 1960. It is
strict where SAS would carry on: a macro trigger, a long line or name, an undeclared text, an
automatic conversion and an invalid argument all fail.
"""

import math
import operator
import re
from datetime import date, datetime, time, timedelta
from functools import cache

import pytest

MISSING = -math.inf
START = datetime(1960, 1, 1)
_TOKEN = re.compile(
    rb"\s+|/\*.*?\*/|('(?:[^'\n]|'')*'[xn]?|(?:best|yymmdd|time|e8601d[at])\d+\.\d*"
    rb"|[%&]?[A-Za-z_][\w]*|\d+\.?\d*(?:e[-+]?\d+)?|\*\*|\|\||<=|>=|\?\?|[-+*/()<>=,;:$.])",
    re.DOTALL,
)
_COMPARISONS = {
    b"=": operator.eq, b"ne": operator.ne, b"<": operator.lt, b"<=": operator.le,
    b">": operator.gt, b">=": operator.ge,
}  # fmt: skip
_ARITHMETIC = {b"+": operator.add, b"-": operator.sub, b"*": operator.mul, b"/": operator.truediv}
_LEVELS = [(b"or",), (b"and",), (*_COMPARISONS, b"in"), (b"||",), (b"+", b"-"), (b"*", b"/")]


def _numeric(function):
    def call(*numbers):
        assert all(isinstance(each, float) for each in numbers), numbers
        return MISSING if MISSING in numbers else float(function(*numbers))

    return call


def _compare(test, left, right):
    assert type(left) is type(right), (left, right)
    if isinstance(left, bytes):
        left, right = left.ljust(len(right)), right.ljust(len(left))
    return float(test(left, right))


def _true(value):
    assert isinstance(value, float)
    return value not in (0, MISSING)


def _missing(value):
    return value == MISSING if isinstance(value, float) else not value.strip(b" ")


@cache
def _pattern(text):
    found = re.fullmatch(rb"s?/((?:\\.|[^/\\])*)//?o", text, re.DOTALL)
    return re.compile(found[1])


def _ksubstr(text, start, size=None):
    signs = text.decode(errors="ignore")
    stop = len(signs) if size is None else start + size - 1
    assert 1 <= start <= stop <= len(signs)
    return signs[int(start) - 1 : int(stop)].encode()


def _scan(text, place, delimiters, modifiers=b""):
    words = re.split(b"[" + re.escape(delimiters) + b"]", text)
    words = words if modifiers == b"m" else [word for word in words if word]
    return b"".join(words[int(place) - 1 : int(place)])


def _transtrn(text, old, new):
    assert old
    return text.replace(old, new)


def _input(text, informat):
    text = text[: int(re.search(rb"\d+", informat)[0])].strip().decode(errors="replace")
    try:
        if informat.startswith(b"best"):
            return float(text) if math.isfinite(float(text)) else MISSING
        if informat.startswith(b"time"):
            return sum(float(x) * y for x, y in zip(text.split(":"), (3600, 60, 1), strict=False))
        return float((datetime.fromisoformat(text) - START).days)
    except ValueError:
        return MISSING


def _put(number, form):
    if form.startswith(b"e8601da"):
        return (START + timedelta(number)).date().isoformat().encode()
    return (START + timedelta(seconds=number)).isoformat(timespec="microseconds").encode()


def _cats(value):
    if isinstance(value, bytes):
        return value.strip(b" ")
    return b"." if value == MISSING else f"{value:.15g}".encode()


_FUNCTIONS = {
    b"abs": _numeric(abs),
    b"cats": _cats,
    b"coalesce": lambda *numbers: next((x for x in numbers if x != MISSING), MISSING),
    b"compress": lambda text, signs: text.translate(None, signs),
    b"floorz": _numeric(math.floor),
    b"fmtinfo": lambda form, _: {b"DATE": b"date", b"DATETIME": b"datetime"}.get(form, b"num"),
    b"input": _input,
    b"int": _numeric(math.trunc),
    b"klength": lambda text: float(max(len(text.rstrip(b" ").decode(errors="ignore")), 1)),
    b"ksubstr": _ksubstr,
    b"lengthn": lambda text: float(len(text.rstrip(b" "))),
    b"log": _numeric(math.log),
    b"log10": _numeric(math.log10),
    b"lowcase": lambda text: text.decode(errors="ignore").lower().encode(),
    b"max": max,
    b"missing": lambda value: float(_missing(value)),
    b"prxchange": lambda form, _, text: _pattern(form).sub(b"", text),
    b"prxmatch": lambda form, text: float(
        x.start() + 1 if (x := _pattern(form).search(text)) else 0
    ),
    b"put": _put,
    b"scan": _scan,
    b"sqrt": _numeric(math.sqrt),
    b"transtrn": _transtrn,
    b"trimn": lambda text: text.rstrip(b" "),
    b"vtype": lambda value: b"C" if isinstance(value, bytes) else b"N",
}


class DataStep:
    """Parses a program into functions of the `row`."""

    def __init__(self, text):
        code = text.encode()
        assert max(map(len, code.split(b"\n"))) <= 256
        assert not _TOKEN.sub(b"", code)
        self.tokens = [each for each in _TOKEN.findall(code) if each][::-1]
        self.lengths, self.labels, self.needed, self.dropped = {}, {}, [], "\0"
        self.row, self.formats, self.any_names = {}, {}, False
        while (word := self.tokens.pop()) != b"data":
            assert word in (b"%let", b"options")
            self.any_names |= b"any" in self.until(b";")
        self.expect(b"&tw_out", b";", b"set", b"&tw_in", b";")
        self.body = self.block(b"run")
        assert not self.tokens

    def until(self, end):
        return list(iter(self.tokens.pop, end))

    def accept(self, word):
        return self.tokens[-1] == word and self.tokens.pop()

    def expect(self, *words):
        assert [self.tokens.pop() for _ in words] == list(words)

    def name(self, token):
        if token.endswith(b"'n"):
            assert self.any_names
            token = token[1:-2].replace(b"''", b"'")
        else:
            assert re.fullmatch(rb"[A-Za-z_]\w*", token) and token not in (b"not", b"in", b"or")
        assert len(token) <= 32
        return token.decode().lower()

    def block(self, end=b"end"):
        statements = []
        while not self.accept(end):
            statements.append(self.statement())
        self.expect(b";")
        return lambda: [each() for each in statements]

    def statement(self):
        word = self.tokens.pop()
        if self.accept(b"="):
            name, value = self.name(word), self.expression()
            self.expect(b";")
            return lambda: self.store(name, value())
        if word == b"if":
            test, _, then = self.expression(), self.expect(b"then"), self.statement()
            branches = [(test, then)]
            while self.accept(b"else"):
                if not self.accept(b"if"):
                    branches.append((lambda: 1.0, self.statement()))
                    break
                test, _, then = self.expression(), self.expect(b"then"), self.statement()
                branches.append((test, then))
            return lambda: next((then() for test, then in branches if _true(test())), None)
        if word == b"do":
            self.expect(b";")
            return self.block()
        if word == b"select":
            subject, _, whens = self.unary(), self.expect(b";"), {}
            while self.accept(b"when"):
                key = self.unary()()
                whens[key] = self.statement()
            self.expect(b"end", b";")
            return lambda: whens[subject()]()
        return self.declaration(word, self.until(b";"))

    def declaration(self, word, rest):
        if word == b"call":
            name = self.name(rest[2])
            return lambda: self.store(name, b"" if self.lengths.get(name) else MISSING)
        if word == b"set":
            self.needed = [self.name(each) for each in rest[4:-1]]
        elif word == b"label":
            self.labels[self.name(rest[0])] = rest[2][1:-1].replace(b"''", b"'").decode()
        elif word == b"drop":
            self.dropped = self.name(rest[0])
        elif word == b"length":
            names = []
            for before, token in zip([b"", *rest], rest, strict=False):
                if token.isdigit():
                    assert 0 < int(token) <= 32_767 and not self.lengths.keys() & names
                    self.lengths |= dict.fromkeys(names, int(token) * (before == b"$"))
                    names = []
                elif token != b"$":
                    names.append(self.name(token))
        else:
            assert word in (b"put", b"abort"), word
        return lambda: pytest.fail(word.decode()) if word in (b"set", b"abort") else None

    def store(self, name, value):
        size = self.lengths.get(name, 0)
        assert isinstance(value, bytes) == bool(size), (name, value)
        self.row[name] = value[:size].ljust(size) if size else value

    def expression(self, level=0):
        if level == len(_LEVELS):
            return self.unary()
        left = self.expression(level + 1)
        while self.tokens[-1] in _LEVELS[level]:
            sign = self.tokens.pop()
            right = self.arguments() if sign == b"in" else self.expression(level + 1)
            left = self.binary(sign, left, right)
            # SAS reads a < b < c as two comparisons.
            assert level != 2 or self.tokens[-1] not in _LEVELS[2]
        return left

    def binary(self, sign, left, right):
        if sign == b"in":
            constants = [each() for each in right]
            return lambda: float(any(_compare(operator.eq, left(), x) for x in constants))
        if sign in _COMPARISONS:
            return lambda: _compare(_COMPARISONS[sign], left(), right())
        if sign in (b"and", b"or"):
            combine = all if sign == b"and" else any
            return lambda: float(combine([_true(left()), _true(right())]))
        if sign == b"||":
            return lambda: b"".join((left(), right()))
        function = _numeric(_ARITHMETIC.get(sign, math.pow))
        return lambda: function(left(), right())

    def arguments(self):
        self.expect(b"(")
        found = [self.expression()]
        while self.accept(b","):
            self.accept(b"??")
            found.append(self.expression())
        self.expect(b")")
        return found

    def unary(self):
        """NOT and the minus sign bind more tightly than any comparison."""
        if self.accept(b"not"):
            operand = self.unary()
            return lambda: float(not _true(operand()))
        if self.accept(b"-"):
            return self.binary(b"*", lambda: -1.0, self.unary())
        value = self.primary()
        return self.binary(b"**", value, self.unary()) if self.accept(b"**") else value

    def primary(self):
        if self.tokens[-1] == b"(":
            return self.arguments()[0]
        token = self.tokens.pop()
        if token == b"vformatn":
            name = self.name(self.until(b")")[1])
            return lambda: self.formats[name]
        if self.tokens[-1] == b"(" and token in _FUNCTIONS:
            arguments = self.arguments()
            return lambda: _FUNCTIONS[token](*(each() for each in arguments))
        if token.endswith(b"'x"):
            constant = bytes.fromhex(token[1:-2].decode())
        elif token.endswith(b"'"):
            constant = token[1:-1].replace(b"''", b"'") or b" "
        elif token == b"." or token[:1].isdigit():
            constant = MISSING if token == b"." else float(token)
        elif b"." in token and not token.endswith(b"'n"):
            constant = token
        else:
            name = self.name(token)
            return lambda: self.row.get(name, MISSING)
        return lambda: constant

    def run(self, cells):
        """The variables that the step adds to each row."""
        columns = {}
        for title, values in cells.items():
            name = title.encode()[:32].decode(errors="ignore").rstrip().lower()
            self.formats[name], columns[name] = _variable(values)
        if absent := [name for name in self.needed if name not in columns]:
            raise KeyError(absent[0])
        assert not columns.keys() & self.lengths.keys()
        blank = {name: b" " * size if size else MISSING for name, size in self.lengths.items()}
        for at, values in enumerate(zip(*columns.values(), strict=True), 1):
            self.row = blank | dict(zip(columns, values, strict=True))
            self.row |= {"_n_": float(at)}
            self.body()
            yield {
                name: _plain(self.row[name])
                for name in self.lengths
                if not name.startswith(self.dropped)
            }


def _variable(values):
    """Its format, and its values as a data set holds them."""
    first = next((each for each in values if each is not None), 0)
    if isinstance(first, str):
        texts = [(each or "").encode() for each in values]
        size = max(map(len, texts)) + 3
        return b"$", [each.ljust(size) for each in texts]
    form = {date: b"DATE", datetime: b"DATETIME"}.get(type(first), b"BEST")
    return form, [_number(each) for each in values]


def _number(value):
    if isinstance(value, datetime):
        return (value - START).total_seconds()
    if isinstance(value, date):
        return float((value - START.date()).days)
    if isinstance(value, time):
        return _number(datetime.combine(START, value))
    return MISSING if value is None or value != value else float(value)


def _plain(value):
    if _missing(value):
        return None
    return value.rstrip(b" ").decode() if isinstance(value, bytes) else value
