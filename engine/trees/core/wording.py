"""Tests and rules in an analyst's words. Numbers are exact: the number shown is the number used."""

import math
import re
from collections.abc import Iterable, Sequence

from engine.data.core.formatting import exact_number, value_text
from engine.data.core.problem import Schema
from engine.data.core.table import ColumnSpec, Kind
from engine.trees.core.conditions import (
    Condition,
    Linear,
    OneOf,
    branch_condition,
    reachable_condition,
    reachable_condition_into,
    rule_conditions,
)
from engine.trees.core.splits import Cuts, Split
from engine.trees.core.structure import Structure

_AFTER_SUBJECT = re.compile(r" (?:= |in |is |(?=[≤≥>≠] |not in ))(.+)", re.DOTALL)


def subject_text(condition: Condition, schema: Schema) -> str:
    """The column's name, or a sum such as "x − 0.5 × y"."""
    if not isinstance(condition, Linear):
        return schema.specs[condition.column].name
    text = ""
    for column, weight in zip(condition.columns, condition.weights, strict=True):
        sign = (" − " if text else "−") if weight < 0 else (" + " if text else "")
        factor = "" if abs(weight) == 1 else f"{exact_number(abs(weight))} × "
        text += f"{sign}{factor}{schema.specs[column].name}"
    return text


def _level_list(spec: ColumnSpec, levels: Iterable[int], most: int | None) -> str:
    ordered = sorted(levels)
    shortened = most is not None and len(ordered) > most + 1
    names = [spec.levels[level] for level in (ordered[:most] if shortened else ordered)]
    if shortened:
        names.append(f"… {len(ordered) - len(names):,} more")
    return "{" + ", ".join(names) + "}"


def _levels_text(condition: OneOf, spec: ColumnSpec, most: int | None) -> str:
    levels, count = sorted(condition.levels), len(spec.levels)
    if len(levels) == 1:
        return f"{spec.name} = {spec.levels[levels[0]]}"
    if len(levels) == count:
        return f"{spec.name} is present"
    if spec.kind is Kind.ORDINAL and levels[-1] - levels[0] == len(levels) - 1:
        first, last = spec.levels[levels[0]], spec.levels[levels[-1]]
        if levels[0] == 0:
            return f"{spec.name} ≤ {last}"
        if levels[-1] == count - 1:
            return f"{spec.name} ≥ {first}"
        return f"{first} ≤ {spec.name} ≤ {last}"
    # "Not" is only true to the model on the branch that also takes unseen levels.
    if condition.missing and len(levels) > max(3, count - len(levels)):
        others = sorted(set(range(count)) - condition.levels)
        if len(others) == 1:
            return f"{spec.name} ≠ {spec.levels[others[0]]}"
        return f"{spec.name} not in {_level_list(spec, others, most)}"
    return f"{spec.name} in {_level_list(spec, levels, most)}"


def condition_text(
    condition: Condition, schema: Schema, most_levels: int | None = None, all_missing: bool = False
) -> str:
    """Such as "20 < age ≤ 35 or missing".

    "Or missing" is said of columns that had missing values, or with `all_missing` of any column.
    """
    subject = subject_text(condition, schema)
    columns = condition.columns if isinstance(condition, Linear) else (condition.column,)
    spec = schema.specs[columns[0]]
    if not condition.levels if isinstance(condition, OneOf) else condition.low >= condition.high:
        return f"{subject} is missing" if condition.missing else f"{subject} has no possible value"
    if isinstance(condition, OneOf):
        text = _levels_text(condition, spec, most_levels)
    else:
        if isinstance(condition, Linear):
            spec = ColumnSpec(subject, Kind.CONTINUOUS)
        low, high = condition.low, condition.high
        if math.isinf(low):
            text = "is present" if math.isinf(high) else f"≤ {value_text(spec, high)}"
            text = f"{subject} {text}"
        elif math.isinf(high):
            text = f"{subject} > {value_text(spec, low)}"
        else:
            text = f"{value_text(spec, low)} < {subject} ≤ {value_text(spec, high)}"
    if condition.missing and (all_missing or not schema.incomplete.isdisjoint(columns)):
        return f"{text} or missing"
    return text


def branch_text(
    structure: Structure, node: int, schema: Schema, most_levels: int | None = None
) -> str:
    """The label of the branch into `node`; empty for the root."""
    if node == 0:
        return ""
    return condition_text(reachable_condition_into(structure, node, schema), schema, most_levels)


def tested_text(structure: Structure, node: int, schema: Schema) -> str:
    """The column or sum that a node splits on; empty for a leaf."""
    split = structure.split(node)
    return subject_text(branch_condition(split, 0, schema), schema) if split else ""


def without_subject(text: str, subject: str) -> str:
    """Such as "≤ 2" or "{a, b}", for a branch whose parent names the column."""
    rest = _AFTER_SUBJECT.fullmatch(text, len(subject)) if text.startswith(subject) else None
    return rest[1] if rest else text


def describe_split(
    split: Split, schema: Schema, most_levels: int | None = None, above: Sequence[Condition] = ()
) -> str:
    """A two-way test by its first branch, and any other by all of its branches.

    With `most_levels` it is brief, and gives several cuts as "age cut at 20 | 35".
    Given the node's rule as `above`, it names only the levels that can reach the node.
    """
    if most_levels and isinstance(split, Cuts) and split.branches > 2:
        spec, finite = schema.specs[split.column], list(filter(math.isfinite, split.cuts))
        if not spec.kind.has_levels:
            cuts = " | ".join(value_text(spec, cut) for cut in finite)
            return f"{spec.name} cut at {cuts}" + ", missing apart" * (math.inf in split.cuts)
    shown = 1 if split.branches == 2 else min(split.branches, most_levels or split.branches)
    texts = branch_texts(split, schema, most_levels, shown, above)
    if 2 < split.branches > shown:
        texts.append(f"… {split.branches - shown:,} more")
    return " | ".join(texts)


def rule_lines(
    structure: Structure, node: int, schema: Schema, most_levels: int | None = None
) -> list[str]:
    """The conditions that all hold at `node`, one per column; none for the root."""
    conditions = rule_conditions(structure, node, schema)
    return [condition_text(condition, schema, most_levels) for condition in conditions]


def branch_texts(
    split: Split,
    schema: Schema,
    most_levels: int | None,
    most_branches: int,
    above: Sequence[Condition] = (),
) -> list[str]:
    """The labels of a test's first branches."""
    return [
        condition_text(reachable_condition(split, branch, schema, above), schema, most_levels)
        for branch in range(min(split.branches, most_branches))
    ]


def rule_text(
    structure: Structure, node: int, schema: Schema, most_levels: int | None = None
) -> str:
    """The rule on one line, with brackets where "or" meets "and"; empty for the root."""
    return joined_rule(rule_lines(structure, node, schema, most_levels))


def joined_rule(lines: list[str]) -> str:
    bracketed = (f"({line})" if line.endswith(" or missing") else line for line in lines)
    return " and ".join(bracketed if len(lines) > 1 else lines)
