"""A tree as a Python module that needs only the standard library."""

import keyword
import math
import re
from pprint import pformat

from engine.data.core.formatting import exact_number, value_text
from engine.data.core.table import ColumnSpec, Kind
from engine.data.reading.date_text import MONTHS, NUMBER_FORMS
from engine.export.branches import (
    Action,
    leaves_of,
    listed_levels,
    one_line,
    steps,
    variable_names,
)
from engine.export.outputs import output_names
from engine.export.raw_values import date_order, missing_numbers, spellings_of, truth_levels
from engine.progress import Progress
from engine.trees.core.conditions import Condition, Linear, OneOf
from engine.trees.core.tree import Tree
from resources import FOLDER

_OPENING = '''\
"""A decision tree, written by Treewright. It needs only the standard library."""
# Predicts: {about}

{imports}

def predict(row: dict) -> dict:
    """Score one row, given by column name. None is a missing value."""
    tidied = {{" ".join(str(name).strip().splitlines()): cell for name, cell in row.items()}}
    leaf = _leaf({{**tidied, **row}})
    return dict(zip(_OUTPUTS, (*_LEAVES[leaf], leaf)))


def _leaf(row):'''


def tree_python(tree: Tree, progress: Progress) -> str:
    specs, classes = tree.schema.specs, tree.schema.classes
    variables = variable_names(tree, (*keyword.kwlist, "row", "math"))
    tables: dict[str, object] = {}
    lines = [
        f"    {name} = {_reading(specs[column], f'_{name.upper()}', tables)}"
        for column, name in variables.items()
    ]
    ids = tree.structure.ids.tolist()
    for action, nesting, conditions, node in steps(tree, progress):
        margin = "    " * (nesting + 1)
        if conditions:
            (condition,) = conditions
            lines.append(f"{margin}if {_condition(condition, tree, variables)}")
            margin += "    "
        if action is Action.GIVE:
            lines.append(f"{margin}return {ids[node]}")
    body = "\n".join(lines)

    helpers = _helpers(body)
    if "_MONTHS" in helpers:
        tables["_MONTHS"] = MONTHS
    names = output_names(classes, (spec.name for spec in specs))
    tables["_OUTPUTS"] = (names.predicted, *names.probabilities, names.leaf)
    modules = [name for name in ("datetime", "math", "re") if f"{name}." in helpers]
    opening = _OPENING.format(
        about=_comment(f"{specs[tree.schema.target].name} ({tree.summary()})"),
        imports="".join(f"import {name}\n" for name in modules),
    )
    constants = [f"{name} = {_literal(value)}" for name, value in tables.items()]
    constants.append("\n".join(("_LEAVES = {", *_leaf_lines(tree), "}")))
    parts = (f"{opening}\n{body}", helpers, "\n".join(constants))
    return "\n\n\n".join(filter(None, parts)) + "\n"


def _comment(text: str) -> str:
    # On the first two lines, "coding:" in a comment would choose the file's encoding.
    return re.sub("coding(?=[:=])", "coding ", one_line(text))


def _literal(value: object) -> str:
    return pformat(value, indent=4, width=1 << 30 if _is_short(value) else 100, sort_dicts=False)


def _is_short(value: object) -> bool:
    return len(repr(value)) < 80


def _helpers(body: str) -> str:
    """Those functions of the template that the body calls, directly or not."""
    template = (FOLDER / "templates" / "reading.py.txt").read_text(encoding="utf-8")
    functions = {each[4 : each.index("(")]: each for each in template.strip().split("\n\n\n")}
    wanted = set(re.findall(r"[ (](_[a-z_]+)\(row\[", body))
    if "_date" in wanted:
        wanted |= {"_number", "_seconds"}
    return "\n\n\n".join(text for name, text in functions.items() if name in wanted)


def _value_reading(spec: ColumnSpec, kind: Kind, codes: list[float]) -> str:
    arguments = [f"row[{spec.name!r}]"]
    if kind is Kind.DATE:
        arguments.append(repr(date_order(spec)))
        if spec.text.date_format in NUMBER_FORMS:
            arguments.append(repr(spec.text.date_format))
    elif spec.text.decimal != ".":
        arguments.append(repr(spec.text.decimal))
    arguments += [f"codes={tuple(codes)!r}"] if codes else []
    return f"{'_date' if kind is Kind.DATE else '_number'}({', '.join(arguments)})"


def _reading(spec: ColumnSpec, table: str, tables: dict[str, object]) -> str:
    """The call that gives a column's value. Adds the constants that it needs to `tables`."""
    if not spec.kind.has_levels:
        return _value_reading(spec, spec.kind, missing_numbers(spec))
    spellings, name = spellings_of(spec), f"_LEVELS{table}"
    exact: dict[object, str | None] = {level: level for level in spec.levels}
    exact.update(spellings.exact.items())
    exact.update(zip((True, False), truth_levels(spec) or (), strict=False))
    tables[name] = (
        exact | dict.fromkeys(spellings.missing),
        spellings.by_value or spellings.lowered,
    )
    if not spellings.by_value:
        return f"_level(row[{spec.name!r}], *{name})"
    value = _value_reading(spec, spellings.value_kind, [])
    return f"_valued_level(row[{spec.name!r}], *{name}, {value})"


def _condition(condition: Condition, tree: Tree, variables: dict[int, str]) -> str:
    """With its colon. A missing number is NaN, for which every comparison is false."""
    if isinstance(condition, OneOf):
        value, levels = variables[condition.column], listed_levels(condition, tree)
        if len(levels) == 1:
            return f"{value} {'!=' if condition.missing else '=='} {levels[0]!r}:"
        members = f"{{{', '.join(map(repr, levels))}}}" if levels else "()"
        return f"{value} {'not in' if condition.missing else 'in'} {members}:"
    remark, low, high = "", condition.low, condition.high
    if isinstance(condition, Linear):
        terms = zip(condition.weights, condition.columns, strict=True)
        value = " + ".join(f"{weight!r} * {variables[column]}" for weight, column in terms)
    else:
        value, spec = variables[condition.column], tree.schema.specs[condition.column]
        dates = [value_text(spec, cut) for cut in (low, high) if math.isfinite(cut)]
        remark = f"  # {', '.join(dates)}" if spec.kind is Kind.DATE and dates else ""
    if low >= high:
        holds = "False"
    elif math.isinf(low):
        holds = f"{value} <= {exact_number(high) if math.isfinite(high) else 'math.inf'}"
    elif math.isinf(high):
        holds = f"{value} > {exact_number(low)}"
    else:
        holds = f"{exact_number(low)} < {value} <= {exact_number(high)}"
    if condition.missing:
        holds = f"{holds} or math.isnan({value})".removeprefix("False or ")
    return f"{holds}:{remark}"


def _leaf_lines(tree: Tree) -> list[str]:
    leaves, classes = leaves_of(tree), tree.schema.classes
    ids, predictions = tree.structure.ids[leaves].tolist(), tree.node_predictions[leaves].tolist()
    results: list[tuple[object, ...]]
    if classes:
        pairs = zip(predictions, tree.node_scores[leaves].tolist(), strict=True)
        results = [(classes[chosen], *shares) for chosen, shares in pairs]
    else:
        results = [(mean,) for mean in predictions]
    return [f"    {leaf}: {result!r}," for leaf, result in zip(ids, results, strict=True)]
