"""What exported code computes, declared once for every language.

The writers know no column format and no particular output. They write the `values` in order, then
the tests of the tree, and then the `outputs`.
"""

import math
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from sqlglot import exp

from engine.data.core.formatting import value_text
from engine.data.formulas.columns import IN_SCOPE, SCOPE_LEVELS, rule_for_new_rows
from engine.export.expressions import (
    Expr,
    Values,
    all_of,
    among,
    any_of,
    binary,
    floating,
    negated,
    node,
    plus,
    times,
)
from engine.export.inputs import Inputs
from engine.export.outputs import ACTION, Stored, distinct_names, output_names
from engine.trees.core.conditions import Condition, Interval, Linear, OneOf, branch_condition
from engine.trees.core.splits import Cuts, Oblique
from engine.trees.core.tree import Tree


class Role(Enum):
    """PMML has its own words for the first three."""

    PREDICTED = auto()
    PROBABILITY = auto()
    LEAF = auto()
    OTHER = auto()


class Output(NamedTuple):
    name: str
    # One value for each leaf, in the order of `Program.leaves`; or an expression for each row.
    source: Sequence[str | float | None] | Expr
    role: Role = Role.OTHER
    # For a value by leaf: it is blank in rows where this condition does not hold.
    only_if: Expr | None = None


class Program:
    def __init__(
        self, tree: Tree, stored: Stored = Stored.AS_TRAINED, reserved: Iterable[str] = ()
    ) -> None:
        """No value gets a `reserved` name."""
        self.tree, self.values = tree, Values(reserved)
        specs, (tested, not_flags) = tree.schema.specs, _survey(tree)
        # The columns of the table that the code scores.
        self.cells = [spec.as_read for spec in specs if spec.formula is None]
        flags = set(tree.used_columns()) - not_flags
        self._inputs = Inputs(specs, self.values, stored, tested, flags)
        for column in tree.used_columns():
            self.input(column)
        self.leaves: list[int] = tree.structure.ids[tree.structure.is_leaf].tolist()
        self.outputs = self._outputs()

    def input(self, column: int) -> Expr:
        """A column's value, as the tree tests it."""
        return self._inputs.value(column)

    def _outputs(self) -> list[Output]:
        tree, classes = self.tree, self.tree.schema.classes
        taken = [spec.name for spec in self.cells]
        names = output_names(classes, taken)
        predictions = tree.node_predictions[tree.structure.is_leaf].tolist()
        predicted = [classes[at] for at in predictions] if classes else predictions
        outputs = [Output(names.predicted, predicted, Role.PREDICTED)]
        for at, name in enumerate(names.probabilities):
            shares = tree.node_scores[tree.structure.is_leaf, at].tolist()
            outputs.append(Output(name, shares, Role.PROBABILITY))
        outputs.append(Output(names.leaf, self.leaves, Role.LEAF))
        further = tree.further_node_scores(tree.structure.is_leaf.nonzero()[0])
        for name, values in zip(distinct_names(further, taken), further.values(), strict=True):
            outputs.append(Output(name, [None if math.isnan(x) else x for x in values.tolist()]))
        rule = rule_for_new_rows(tree.schema.specs, tree.schema.target)
        scope = None if rule is None else self.input(rule)
        if tree.actions:
            (name,) = distinct_names([ACTION], taken)
            nodes = tree.structure.is_leaf.nonzero()[0].tolist()
            actions = [tree.action_at(at) or None for at in nodes]
            applies = None if scope is None else binary(exp.EQ, scope, SCOPE_LEVELS[1])
            outputs.append(Output(name, actions, only_if=applies))
        if scope is not None:
            (name,) = distinct_names([IN_SCOPE], taken)
            outputs.append(Output(name, scope))
        return outputs

    def subject(self, condition: Condition) -> Expr:
        """What a condition compares."""
        if isinstance(condition, Linear):
            terms = zip(condition.weights, condition.columns, strict=True)
            return plus(*(times(floating(weight), self.input(column)) for weight, column in terms))
        return self.input(condition.column)

    def listed(self, condition: OneOf) -> list[str | float]:
        """The values to test for; or, on the branch for missing values, those to rule out."""
        keys = self._inputs.keys[condition.column]
        return [*dict.fromkeys(key for at in _listed(condition, len(keys)) for key in keys[at])]

    def holds(self, condition: Condition) -> Expr:
        value = self.subject(condition)
        absent = binary(exp.Is, value, None)
        if isinstance(condition, OneOf):
            if not (keys := self.listed(condition)):
                return binary(exp.EQ, 1, int(condition.missing))
            test = negated(among(value, keys)) if condition.missing else among(value, keys)
        elif condition.low >= condition.high:
            return absent if condition.missing else binary(exp.EQ, 1, 0)
        else:
            bounds = [
                binary(kind, value, self._cut(condition, cut))
                for kind, cut in ((exp.GT, condition.low), (exp.LTE, condition.high))
                if math.isfinite(cut)
            ]
            test = all_of(*bounds) if bounds else negated(absent)
        return any_of(test, absent) if condition.missing else test

    def _cut(self, condition: Interval | Linear, cut: float) -> Expr:
        """Seconds have the date or the time beside them, as a comment."""
        literal = node(cut)
        if isinstance(condition, Interval):
            text = value_text(self.tree.schema.specs[condition.column], cut)
            literal.comments = None if text == literal.name else [text]
        return literal


def _listed(condition: OneOf, level_count: int) -> list[int]:
    every = frozenset(range(level_count))
    return sorted(every - condition.levels if condition.missing else condition.levels)


def _survey(tree: Tree) -> tuple[dict[int, set[int]], set[int]]:
    """The levels that the tests name, and the columns whose cuts show more than 0 and 1."""
    tested: dict[int, set[int]] = {}
    not_flags = set()
    for at in (~tree.structure.is_leaf).nonzero()[0].tolist():
        split = tree.structure.split(at)
        if split is None or isinstance(split, Oblique):
            continue
        if tree.schema.specs[split.column].kind.has_levels:
            for branch in {*range(split.branches)} - {split.missing}:
                condition = branch_condition(split, branch, tree.schema)
                assert isinstance(condition, OneOf)
                tested.setdefault(split.column, set()).update(condition.levels)
        elif isinstance(split, Cuts) and {*split.cuts} - {0, 0.5, math.inf}:
            not_flags.add(split.column)
    return tested, not_flags
