"""A formula as text that parses back into the same formula."""

import re
from collections.abc import Iterable, Mapping, Sequence

from engine.data.core.formatting import exact_number
from engine.data.core.formula import Formula
from engine.data.core.table import ColumnSpec
from engine.data.formulas.columns import in_order, sources
from engine.data.formulas.functions import COMPARISONS, FUNCTIONS, KEYWORDS, OPERATORS

_NOT, _COMPARISON, _SIGN, _TIGHTEST = 3, 4, 7, 9


def name_text(name: str) -> str:
    bare = re.fullmatch(r"[^\W\d]\w*", name) and name.upper() not in KEYWORDS
    return name if bare else f"[{name.replace(']', ']]')}]"


def level_text(level: str) -> str:
    return "'" + level.replace("'", "''") + "'"


def compared_column(part: Formula) -> str | None:
    """The one column that a comparison has, whose levels its texts therefore are."""
    names = [each.text for each in part.args if each.op == "column"]
    return names[0] if part.op in (*COMPARISONS, "in", "between") and len(names) == 1 else None


def formula_text(formula: Formula, specs: Sequence[ColumnSpec]) -> str:
    """Levels are shown by their labels."""
    return _text(formula, {spec.name: dict(spec.labels) for spec in specs if spec.labels}, {}, 0)


def definitions(specs: Sequence[ColumnSpec], positions: Iterable[int]) -> list[str]:
    """What a reader must know of these columns: how they are computed, and which rows count."""
    rules = (spec.name for spec in specs if spec.is_scope)
    used = sources(specs, (*(specs[at].name for at in positions), *rules))
    return [
        f"{'Rows in scope:' if x.is_scope else f'{x.name} ='} {formula_text(x.formula, specs)}"
        for x in in_order(specs)
        if x.formula and x.name in used
    ]


def _text(
    part: Formula, labels: Mapping[str, Mapping[str, str]], own: Mapping[str, str], outer: int
) -> str:
    def args(binding: int, of: Formula = part) -> list[str]:
        shown = labels.get(compared_column(of) or "", {})
        return [_text(each, labels, shown, binding) for each in of.args]

    op, binding = part.op, _COMPARISON
    if op == "column":
        return name_text(part.text)
    if op == "text":
        return level_text(own.get(part.text, part.text))
    if op == "missing":
        return "NULL"
    if op in FUNCTIONS:
        return f"{FUNCTIONS[op].name}({', '.join(args(0))})"
    if op == "number":
        text = exact_number(float(part.text))
        binding = _SIGN if text.startswith("-") else _TIGHTEST
    elif op == "neg":
        text, binding = f"-{args(_TIGHTEST)[0]}", _SIGN
    elif op == "in" or (op == "not" and part.args[0].op == "in"):
        subject, *items = args(_COMPARISON + 1, part if op == "in" else part.args[0])
        text = f"{subject} {'NOT ' * (op == 'not')}IN ({', '.join(items)})"
    elif op == "not":
        text, binding = f"NOT {args(_TIGHTEST)[0]}", _NOT
    elif op == "between":
        text = "{} BETWEEN {} AND {}".format(*args(_COMPARISON + 1))
    else:
        sign, binding = OPERATORS[op]
        texts = args(binding + 1)
        if op in ("add", "sub", "mul", "div"):
            texts[0] = _text(part.args[0], labels, {}, binding)
        text = f" {sign} ".join(texts)
    return f"({text})" if binding < outer else text
