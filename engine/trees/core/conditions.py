"""What a row must satisfy to take a branch: the description behind labels, rules and exports."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeAlias

from engine.data.core.problem import Schema
from engine.trees.core.splits import Levels, Oblique, Split
from engine.trees.core.structure import Structure


@dataclass(frozen=True)
class Interval:
    """low < value <= high on a continuous column or a date; or, if `missing`, a missing value."""

    column: int
    low: float
    high: float
    missing: bool


@dataclass(frozen=True)
class OneOf:
    """One of these level positions; or, if `missing`, a missing value or an unseen level."""

    column: int
    levels: frozenset[int]
    missing: bool


@dataclass(frozen=True)
class Linear:
    """low < weights . values <= high; or, if `missing`, any of the values missing."""

    columns: tuple[int, ...]
    weights: tuple[float, ...]
    low: float
    high: float
    missing: bool


Condition: TypeAlias = Interval | OneOf | Linear


@lru_cache(32)
def _levels_taking(split: Levels, branch: int, level_count: int) -> frozenset[int]:
    """The levels that take a branch. Cached, since each rule asks about all its ancestors."""
    if branch != split.missing:
        return frozenset(split.groups[branch])
    others = split.groups[:branch] + split.groups[branch + 1 :]
    return frozenset(range(level_count)).difference(*others)


def branch_condition(split: Split, branch: int, schema: Schema) -> Condition:
    """The condition of one branch. Every row satisfies that of exactly one branch."""
    missing = branch == split.missing
    if isinstance(split, Oblique):
        low, high = (-math.inf, split.cut, math.inf)[branch : branch + 2]
        return Linear(split.columns, split.weights, low, high, missing)
    spec = schema.specs[split.column]
    if isinstance(split, Levels):
        return OneOf(split.column, _levels_taking(split, branch, len(spec.levels)), missing)
    low, high = (-math.inf, *split.cuts, math.inf)[branch : branch + 2]
    if spec.kind.has_levels:
        within = frozenset(at for at in range(len(spec.levels)) if low < at <= high)
        return OneOf(split.column, within, missing)
    return Interval(split.column, low, high, missing)


def condition_into(structure: Structure, node: int, schema: Schema) -> Condition:
    """The condition on the branch that leads into `node`, which must not be the root."""
    split = structure.split(int(structure.parent[node]))
    assert split is not None
    return branch_condition(split, int(structure.nodes["branch"][node]), schema)


def narrowed(conditions: list[Condition], added: Condition) -> list[Condition]:
    """The conditions and one more, merged with any that is about the same column or sum."""
    for at, known in enumerate(conditions):
        if (merged := both(known, added)) is not None:
            return [*conditions[:at], merged, *conditions[at + 1 :]]
    return [*conditions, added]


def _subject(condition: Condition) -> object:
    if isinstance(condition, Linear):
        return condition.columns, condition.weights
    return condition.column


def both(first: Condition, second: Condition) -> Condition | None:
    """The one condition that says as much, or None if they are about different things."""
    if _subject(first) != _subject(second):
        return None
    missing = first.missing and second.missing
    if isinstance(first, OneOf) or isinstance(second, OneOf):
        assert isinstance(first, OneOf) and isinstance(second, OneOf)
        return OneOf(first.column, first.levels & second.levels, missing)
    low, high = max(first.low, second.low), min(first.high, second.high)
    return replace(first, low=low, high=high, missing=missing)


def rule_conditions(structure: Structure, node: int, schema: Schema) -> list[Condition]:
    """All that holds for the rows at `node`, with one condition per column."""
    conditions: list[Condition] = []
    for step in structure.path(node)[1:]:
        conditions = narrowed(conditions, condition_into(structure, step, schema))
    return conditions


def reachable_condition(
    split: Split, branch: int, schema: Schema, above: Sequence[Condition]
) -> Condition:
    """As `branch_condition`, less the levels that the node's rule, `above`, leaves out."""
    condition = branch_condition(split, branch, schema)
    for known in above if isinstance(condition, OneOf) else ():
        condition = both(condition, known) or condition
    return condition


def reachable_condition_into(structure: Structure, node: int, schema: Schema) -> Condition:
    """As `condition_into`, less the levels that tests higher up have already sent elsewhere."""
    condition = condition_into(structure, node, schema)
    if isinstance(condition, OneOf):
        columns = structure.nodes["column"]
        for step in structure.path(node)[1:-1]:
            if columns[structure.parent[step]] == condition.column:
                (condition,) = narrowed([condition], condition_into(structure, step, schema))
                assert isinstance(condition, OneOf)
    return condition
