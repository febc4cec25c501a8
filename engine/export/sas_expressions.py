"""Expressions of exported code as SAS statements.

In SAS a missing number is less than every other, text is padded with blanks, and a variable of the
data set may be numeric or character: the code asks which.
"""

from collections.abc import Sequence

from sqlglot import exp

from engine.data.core.formatting import DAY
from engine.export.expressions import Expr, Function, Values, operation, regex
from engine.export.sas_text import literal, new_name, pattern, pieces, refusal, variable

# SAS counts days and seconds from 1960.
_DAYS_TO_1970 = 3_653
# No SAS date is larger, so a larger number without a format is a datetime.
_LAST_DAY = 3_000_000
_NUMBER = r"^(?=.{1,32}$)[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_ISO = r"^\d{4}-\d\d-\d\d([T ]([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?(Z|[-+]\d\d:?\d\d)?)?$"
_ZONE = r"^.{16}[^-+]*|:"
# With the no-break space of UTF-8.
_PADDING = r"^([ \t\r\n]|\xC2\xA0)+|([ \t\r\n]|\xC2\xA0)+$"
_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "div": "/", "and": "and", "or": "or"}
_COMPARISONS = {"eq": "=", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}
# FLOOR would round a number within 1e-12 of a whole one.
_OF_NUMBERS = {
    "quotient": "floorz(({0}) / {1})",
    "floor": "floorz({0})",
    "float": "{0}",
    "abs": "abs({0})",
    "ln": "log({0})",
    "log10": "log10({0})",
    "sqrt": "sqrt({0})",
    "pow": "(({0}) ** ({1}))",
    "paren": "({0})",
    "not": "not ({0})",
    "is": "missing({0})",
}
_OF_CELLS = {"text", "date_text", "plain", "flag", "number", "seconds"}


class Statements:
    """Gathers the `lines` that expressions need, and the variables that those use."""

    def __init__(self, values: Values, columns: Sequence[str], prefix: str) -> None:
        self._values, self._columns, self._prefix = values, columns, prefix
        self._taken: set[str] = set()
        self._known: dict[Expr, str] = {}
        self.names = {each.name: new_name(each.name, self._taken, prefix) for each in values}
        self.lines: list[str] = []
        self.texts = [self.names[each.name] for each in values if each.is_text]
        # The code for each column that is read.
        self.cells: dict[str, str] = {}
        self.longest_text = 0

    def assign(self, name: str, expression: Expr) -> None:
        kind = operation(expression)
        if isinstance(expression, exp.Case):
            self._choose(name, expression)
        elif kind in _OF_CELLS:
            self._read(name, kind, expression.expressions[0])
        elif kind == Function.SLICE:
            self._slice(name, *expression.expressions)
        else:
            value = self(expression)
            self.lines.append(f"{name} = {value};")

    def __call__(self, expression: Expr) -> str:
        """Text may come with trailing blanks."""
        kind = operation(expression)
        match expression:
            case exp.Var():
                return self.names[expression.name]
            case exp.Null():
                return "."
            case exp.Literal(is_string=True):
                self.longest_text = max(self.longest_text, len(expression.name.encode()))
                return literal(expression.name)
            case exp.Literal():
                return expression.name.removesuffix("e0")
            case exp.In():
                return self._among(expression.this, expression.expressions)
            case exp.Between():
                value, low, high = map(self, expression.iter_expressions())
                return f"({low} <= {value} and {value} <= {high})"
            case exp.Not(this=exp.Is()):
                return f"not {self(expression.this)}"
        if kind in (*_OF_CELLS, "case", Function.SLICE):
            return self._variable(expression)
        arguments = list(expression.iter_expressions())
        if kind in _COMPARISONS:
            return self._compared(kind, *arguments)
        if kind in _ARITHMETIC:
            first, second = map(self, arguments)
            return f"{first} {_ARITHMETIC[kind]} {f'({second})' if second[0] == '-' else second}"
        if kind in _OF_NUMBERS:
            return _OF_NUMBERS[kind].format(*map(self, arguments))
        if kind == "coalesce":
            return f"coalesce({', '.join(map(self, arguments))})"
        return self._of_text(kind, *arguments)

    def _of_text(self, kind: str, first: Expr, *others: Expr) -> str:
        if kind == Function.IS_TEXT:
            return f"vtype({self._cell(first)}) = 'C'"
        if kind == "lower":
            return f"lowcase({self(first)})"
        if kind == "length":
            return f"lengthn({self(first)})"
        text = self._exact(first)
        match kind:
            case "dpipe":
                return f"{text} || {self._exact(others[0])}"
            case Function.FITS:
                return f"prxmatch({pattern(regex(others))}, {text}) > 0"
            case Function.PART:
                return f"scan({text}, {self(others[0])}, ' ', 'm')"
            case Function.NO_DIGITS:
                return f"compress({text}, '0123456789')"
            case Function.STRIP:
                signs = others[0].name.replace("-", r"\-")
                return f"prxchange({pattern(f'^[{signs}]+|[{signs}]+$', '')}, -1, {text})"
            case "replace":
                old, new = map(self._exact, others)
                if isinstance(others[0], exp.Literal):
                    return f"transtrn({text}, {old}, {new})"
                # TRANSTRN must be given something to look for.
                name = self._temporary(is_text=True)
                self.lines += [
                    f"if missing({old}) then {name} = {text};",
                    f"else {name} = transtrn({text}, {old}, {new});",
                ]
                return f"trimn({name})"
        raise refusal("function", kind, "it has no translation")

    def _exact(self, text: Expr) -> str:
        """Without padding. An empty literal is one blank."""
        if isinstance(text, exp.Replace | exp.DPipe) or (text.is_string and text.name):
            return self(text)
        return f"trimn({self(text)})"

    def _compared(self, kind: str, left: Expr, right: Expr) -> str:
        if right.is_string and kind == "eq":
            return self._among(left, [right])
        test = f"{self(left)} {_COMPARISONS[kind]} {self(right)}"
        lesser = right if kind in ("gt", "gte") else left
        is_safe = isinstance(lesser, exp.Literal) or self._values.is_text(lesser)
        if is_safe or (kind == "eq" and isinstance(right, exp.Literal)):
            return test
        return f"(not missing({self(lesser)}) and {test})"

    def _among(self, subject: Expr, constants: Sequence[Expr]) -> str:
        """IN takes single literals only."""
        value, listed, tests = self(subject), [], []
        for each in constants:
            if each.is_string and each.name.endswith(" "):
                raise refusal("text", each.name, "comparisons ignore a blank at its end")
            if each.is_string and len(pieces(each.name)) > 1:
                tests.append(f"{value} = {self(each)}")
            else:
                listed.append(self(each))
        if listed:
            tests.append(
                f"{value} in ({', '.join(listed)})" if listed[1:] else f"{value} = {listed[0]}"
            )
        return f"({' or '.join(tests)})" if tests[1:] else tests[0]

    def _temporary(self, is_text: bool = False) -> str:
        name = f"{self._prefix}{len(self._taken)}"
        self._taken.add(name)
        self.texts += [name] * is_text
        return name

    def _variable(self, expression: Expr) -> str:
        if isinstance(expression, exp.Var):
            return self(expression)
        if expression not in self._known:
            self._known[expression] = self._temporary(self._values.is_text(expression))
            self.assign(self._known[expression], expression)
        return self._known[expression]

    def _choose(self, name: str, choice: exp.Case) -> None:
        def result(value: Expr | None) -> str:
            if value is None or isinstance(value, exp.Null):
                return f"call missing({name});"
            return f"{name} = {self(value)};"

        whens = [f"if {self(x.this)} then {result(x.args['true'])}" for x in choice.args["ifs"]]
        first, *others = *whens, result(choice.args.get("default"))
        self.lines += [first, *(f"else {each}" for each in others)]

    def _slice(self, name: str, text: Expr, *ends: Expr) -> None:
        """The K functions count characters, where the plain ones count bytes."""
        whole, (start, stop) = self._variable(text), (int(each.name) for each in ends)
        if start < 0:
            self.lines.append(
                f"{name} = ksubstr({whole}, max(1, klength({whole}) - {-start - 1}));"
            )
        elif stop >= 0:
            size = f", {stop - start}" * bool(stop)
            self.lines.append(f"{name} = ksubstr({whole}, {start + 1}{size});")
        else:
            size = f"klength({whole}) - {start - stop}"
            self.lines += [
                f"if {size} > 0 then {name} = ksubstr({whole}, {start + 1}, {size});",
                f"else call missing({name});",
            ]

    def _cell(self, column: Expr) -> str:
        if column.name not in self.cells:
            self.cells[column.name] = variable(column.name, self._columns)
        return self.cells[column.name]

    def _read(self, name: str, kind: str, source: Expr) -> None:
        """Like every new variable, `name` is missing at the start of a row."""
        is_cell = isinstance(source, exp.Column)
        if kind == Function.SECONDS:
            self._seconds(name, self._variable(Function.TEXT(source) if is_cell else source))
        raw = self._cell(source) if is_cell else self._variable(source)
        is_number, category = f"vtype({raw}) = 'N'", f"fmtinfo(vformatn({raw}), 'cat')"
        if kind in (Function.TEXT, Function.DATE_TEXT):
            trimmed = f"prxchange({pattern(_PADDING, '')}, -1, cats({raw}))"
            self.lines.append(f"if not missing({raw}) then {name} = {trimmed};")
        elif kind != Function.SECONDS:
            fits = f"prxmatch({pattern(_NUMBER)}, cats({raw}))"
            read = f"if {fits} then {name} = input(cats({raw}), ?? best32.);"
            self.lines += (
                [f"if {is_number} then {name} = {raw};", f"else {read}"] if is_cell else [read]
            )
        if is_cell and kind in (Function.DATE_TEXT, Function.SECONDS):
            # A format for numbers does not compile with a character variable.
            number = self._temporary()
            self.lines += [
                f"if {is_number} and not missing({raw}) then do;",
                f"  {number} = {raw};",
            ]
            if kind == Function.DATE_TEXT:
                self.lines += [
                    f"  if {category} = '{each}' then {name} = put({number}, {form});"
                    for each, form in (("date", "e8601da10."), ("datetime", "e8601dt26.6"))
                ]
            else:
                self.lines += [
                    f"  if {category} = 'datetime' or abs({number}) > {_LAST_DAY}"
                    f" then {name} = {number} - {_DAYS_TO_1970 * DAY};",
                    f"  else {name} = ({number} - {_DAYS_TO_1970}) * {DAY};",
                ]
            self.lines.append("end;")

    def _seconds(self, name: str, text: str) -> None:
        """From ISO text. A zone is read as a number, such as -530."""
        zone, day = self._temporary(), f"input(ksubstr({text}, 1, 10), ?? yymmdd10.)"
        clock = f"input(scan(ksubstr({text}, 12), 1, 'Z+-'), ?? time32.)"
        self.lines += [
            f"if prxmatch({pattern(_ISO)}, trimn({text})) then do;",
            f"  {name} = ({day} - {_DAYS_TO_1970}) * {DAY};",
            f"  if lengthn({text}) > 10 then do;",
            f"    {zone} = coalesce(input(prxchange({pattern(_ZONE, '')}, -1, {text}),"
            " ?? best32.), 0);",
            f"    {name} = {name} + {clock} - 60 * ({zone} - 40 * int({zone} / 100));",
            "  end;",
            "end;",
        ]
