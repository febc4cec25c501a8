"""A tree as a Python module that needs only the standard library."""

import keyword
import re
from collections.abc import Iterator

from sqlglot import exp

from engine.export.branches import StepKind, steps
from engine.export.expressions import Expr, Function, Values, operation, regex
from engine.export.program import Program
from engine.export.wording import one_line, remarks_on
from engine.progress import Progress
from engine.trees.core.tree import Tree
from resources import FOLDER

_OPENING = '''\
"""A decision tree, written by Treewright. It needs only the standard library."""
# Predicts: {about}{remarks}

{imports}

def predict(row: dict) -> dict:
    """Score one row, given by column name. None is a missing value."""
    row = {{**{{" ".join(str(name).strip().splitlines()): row[name] for name in row}}, **row}}
'''
_MODULES = ("datetime", "math", "re")
_RESERVED = (*keyword.kwlist, *_MODULES, "row", "dict", "zip", "str", "isinstance", "abs", "len")
# A missing number is NaN, for which every comparison is false. Missing text is empty.
_TEMPLATES = {
    "text": "_text({0})",
    "date_text": "_text({0})",
    "is_text": "isinstance({0}, str)",
    "plain": "_number({0})",
    "flag": "_number({0})",
    "number": "_number({0})",
    "seconds": "_seconds({0})",
    "part": "_part({0}, {1})",
    "strip": "{0}.strip({1})",
    "no_digits": "re.sub('[0-9]', '', {0})",
    "quotient": "({0} // {1})",
    "float": "{0}",
    "abs": "abs({0})",
    "floor": "({0} // 1)",
    "ln": "math.log({0})",
    "log10": "math.log10({0})",
    "sqrt": "math.sqrt({0})",
    "pow": "math.pow({0}, {1})",
    "length": "len({0})",
    "lower": "{0}.lower()",
    "replace": "{0}.replace({1}, {2})",
    "paren": "({0})",
    "between": "{1} <= {0} <= {2}",
    "not": "not {0}",
    "is": "math.isnan({0})",
}
_OPERATORS = {
    "add": "+", "sub": "-", "mul": "*", "div": "/", "dpipe": "+", "and": "and", "or": "or",
    "eq": "==", "lt": "<", "lte": "<=", "gt": ">", "gte": ">=",
}  # fmt: skip


def tree_python(tree: Tree, progress: Progress) -> str:
    program = Program(tree, reserved=_RESERVED)
    code = _Code(program.values)
    lines = [x for value in program.values for x in code.assignment(value.name, value.expression)]
    tested = ", ".join(program.input(column).name for column in tree.used_columns())
    by_leaf = [each for each in program.outputs if not isinstance(each.source, exp.Expr)]
    by_row = [
        f", **{{{name!r}: {code(source)}}}"
        for name, source, *_ in program.outputs
        if isinstance(source, exp.Expr)
    ]
    by_row += [
        f", **({{}} if {code(each.only_if)} else {{{each.name!r}: None}})"
        for each in by_leaf
        if each.only_if is not None
    ]
    lines.append(f"return dict(zip(_OUTPUTS, _LEAVES[_leaf({tested})]){''.join(by_row)})")
    body = "\n".join(f"    {line}" for line in lines)
    tests = "\n".join((f"def _leaf({tested}):", *_leaf_lines(program, code, progress)))

    results = zip(program.leaves, *(each.source for each in by_leaf), strict=True)
    tables = [f"_OUTPUTS = {tuple(each.name for each in by_leaf)!r}", "_LEAVES = {"]
    tables += [f"    {leaf}: {tuple(result)!r}," for leaf, *result in results]
    helpers = _helpers(code.helpers)
    modules = (name for name in _MODULES if f"{name}." in f"{helpers}{body}{tests}")
    opening = _OPENING.format(
        about=_comment(f"{tree.schema.specs[tree.schema.target].name} ({tree.summary()})"),
        remarks="".join(f"\n# {one_line(each)}" for each in remarks_on(tree)),
        imports="".join(f"import {name}\n" for name in modules),
    )
    parts = (opening + body, tests, helpers, "\n".join((*tables, "}")))
    return "\n\n\n".join(filter(None, parts)) + "\n"


def _comment(text: str) -> str:
    # On the first two lines, "coding:" in a comment would choose the file's encoding.
    return re.sub("coding(?=[:=])", "coding ", one_line(text))


def _helpers(wanted: set[str]) -> str:
    template = (FOLDER / "templates" / "reading.py.txt").read_text(encoding="utf-8")
    functions = template.strip().split("\n\n\n")
    return "\n\n\n".join(each for each in functions if each[4 : each.index("(")] in wanted)


def _leaf_lines(program: Program, code: "_Code", progress: Progress) -> Iterator[str]:
    ids = program.tree.structure.ids.tolist()
    for kind, nesting, conditions, node in steps(program.tree, progress):
        margin = "    " * (nesting + 1)
        if conditions:
            (condition,) = conditions
            holds = program.holds(condition)
            remark = ", ".join(x for part in holds.walk() for x in part.comments or ())
            yield f"{margin}if {code(holds)}:{remark and f'  # {remark}'}"
            margin += "    "
        if kind is StepKind.GIVE:
            yield f"{margin}return {ids[node]}"


class _Code:
    """Expressions as Python. `helpers` gathers the template's functions that they call."""

    def __init__(self, values: Values) -> None:
        self._values = values
        self.helpers: set[str] = set()

    def assignment(self, name: str, expression: Expr, missing: str = "") -> list[str]:
        missing = missing or self._missing(expression)
        if not isinstance(expression, exp.Case):
            return [f"{name} = {self(expression, missing)}"]
        lines: list[str] = []
        for when in expression.args["ifs"]:
            lines.append(f"{'elif' if lines else 'if'} {self(when.this)}:")
            lines += [f"    {x}" for x in self.assignment(name, when.args["true"], missing)]
        otherwise = self.assignment(name, expression.args.get("default") or exp.Null(), missing)
        return [*lines, "else:", *(f"    {line}" for line in otherwise)]

    def _missing(self, expression: Expr) -> str:
        return "''" if self._values.is_text(expression) else "math.nan"

    def __call__(self, expression: Expr, missing: str = "math.nan") -> str:
        match expression:
            case exp.Var():
                return expression.name
            case exp.Column():
                return f"row[{expression.name!r}]"
            case exp.Literal():
                text = expression.name
                return repr(text) if expression.is_string else text.removesuffix("e0")
            case exp.Null():
                return missing
            case exp.Case():
                missing = self._missing(expression)
                whens = (
                    f"{self(each.args['true'], missing)} if {self(each.this)} else "
                    for each in expression.args["ifs"]
                )
                otherwise = self(expression.args.get("default") or exp.Null(), missing)
                return f"({''.join(whens)}{otherwise})"
            case exp.In() | exp.Not(this=exp.In()):
                test = expression.this if isinstance(expression, exp.Not) else expression
                members = ", ".join(map(self, test.expressions))
                return f"{self(test.this)} {'in' if test is expression else 'not in'} {{{members}}}"
            case exp.Not(this=exp.EQ() as equal):
                return f"{self(equal.this)} != {self(equal.expression)}"
            case exp.Or(this=exp.Not(this=exp.In() | exp.EQ() as test), expression=exp.Is() as gap):
                # A missing value already differs from every constant.
                if test.this == gap.this:
                    return self(expression.this)
            case exp.Is() if self._values.is_text(expression.this):
                return f"{self(expression.this)} == ''"
        return self._operation(operation(expression), list(expression.iter_expressions()))

    def _operation(self, name: str, arguments: list[Expr]) -> str:
        if name in _OPERATORS:
            return f" {_OPERATORS[name]} ".join(map(self, arguments))
        first, *others = arguments
        subject = f"({self(first)})" if isinstance(first, exp.Binary) else self(first)
        if name == Function.FITS:
            return f"re.match({regex(others)!r}, {subject})"
        if name == Function.SLICE:
            return (
                f"{subject}[{':'.join(each.name if each.name != '0' else '' for each in others)}]"
            )
        template = _TEMPLATES[name] if name != "coalesce" else "_first_known({0}, {rest})"
        self.helpers.add(template.partition("(")[0])
        rest = [self(each) for each in others]
        return template.format(subject, *rest, rest=", ".join(rest))
