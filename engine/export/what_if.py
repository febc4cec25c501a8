"""What a model says of one typed record, and how a tree got there."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from msgspec import structs

from engine.data.core.formatting import counted, percent, rounded_number, value_text
from engine.data.core.naming import quoted
from engine.data.core.table import Kind, Table
from engine.data.formulas.columns import file_columns, rule_for_new_rows
from engine.data.formulas.wording import formula_text
from engine.data.reading.matching import record_table
from engine.frontier.plane import typical_values
from engine.model.protocol import Model
from engine.model.survival import median_text
from engine.progress import Progress
from engine.project.project import Project, as_tree
from engine.project.targets import outcome_relatives
from engine.trees.core.actions import NO_ACTION
from engine.trees.core.conditions import Linear, reachable_condition_into
from engine.trees.core.tree import Tree
from engine.trees.core.wording import condition_text

if TYPE_CHECKING:
    from engine.regression_analysis.record_intervals import Uncertainty

_MOST_LEVELS = 6
# The other figure, survival at a time, is a percentage.
_SURVIVAL_FORMS: dict[str, Callable[[float], str]] = {
    "relative hazard": rounded_number,
    "median survival": median_text,
}


class Passed(NamedTuple):
    """A test on the record's path."""

    node_id: int
    condition: str
    # The record's side of it, such as "age is 31".
    reason: str


@dataclass(frozen=True)
class Answer:
    predicted: str
    # None for a numeric target.
    position: int | None
    probabilities: tuple[float, ...]
    # Such as the leaf and its rows, or a Cox model's hazard.
    details: tuple[str, ...]
    notes: tuple[str, ...]
    leaf_id: int | None
    path: tuple[Passed, ...]
    # Empty unless the tree has actions.
    action: str = ""


def form_columns(model: Model) -> list[int]:
    """The file's columns that the model needs, the most important first; then the rule's."""
    specs, shares = model.schema.specs, model.importance()
    wanted = sorted(model.used_columns(), key=lambda column: -shares.get(column, 0))
    if (rule := rule_for_new_rows(specs, model.schema.target)) is not None:
        wanted.append(rule)
    return list(dict.fromkeys(each for at in wanted for each in file_columns(specs, [at])))


def typical_record(project: Project) -> dict[str, str]:
    """The median or the commonest level of each input, among the training rows."""
    specs = project.table.specs
    # A formula may use a column that is no input itself.
    problem, roles = project.problem, project.problem.roles
    named = {name for spec in specs if spec.formula for name in spec.formula.columns()}
    roles = structs.replace(
        roles, ignored=roles.ignored - named, identifiers=roles.identifiers - named
    )
    values = typical_values(replace(problem, roles=roles), project.partition.training)
    return {specs[at].name: value_text(specs[at], value) for at, value in values.items()}


def row_record(project: Project, row: int) -> dict[str, str]:
    """Without the target, which may be sealed."""
    roles = project.problem.roles
    secret = {roles.target}
    if (hidden := project.partition.hidden) is not None and hidden[row]:
        secret |= outcome_relatives(project.table, roles)
    columns = (each for each in project.table.columns if each.name not in secret)
    return {each.name: value_text(each.spec, each.values[row]) for each in columns}


def uncertainty_of(project: Project, model: Model, progress: Progress) -> Uncertainty | None:
    """What `answer` needs in order to give a regression's intervals. It takes as long as a fit."""
    if model.family != "regression":
        return None
    from engine.models.regressions.regression import Regression
    from engine.regression_analysis.record_intervals import Uncertainty

    assert isinstance(model, Regression)
    return Uncertainty.of(model, project.problem, project.partition.training, progress)


def answer(
    model: Model, record: Mapping[str, str], uncertainty: Uncertainty | None = None
) -> Answer:
    """A blank is a missing value. Raises UserError for text that is no number or date."""
    specs, used = model.schema.specs, form_columns(model)
    typed = {specs[at].name: record.get(specs[at].name, "").strip() for at in used}
    table = record_table(specs, typed)
    prediction, target = model.predict(table), specs[model.schema.target]
    value = prediction.predicted[0].item()
    notes = tuple(
        f"{quoted(text)} is no value of {quoted(name)} that the model knows: it counts as missing."
        for name, text in typed.items()
        if text and table[name].has_missing
    )
    at, in_scope = rule_for_new_rows(specs, model.schema.target), True
    if at is not None and (rule := specs[at].formula) and not table.columns[at].values[0]:
        in_scope = False
        notes += (f"This record is out of scope. The rule is {formula_text(rule, specs)}.",)
    details = [
        f"{name.capitalize()}: {_SURVIVAL_FORMS.get(name, percent)(each[0])}"
        for name, each in model.further_scores(table).items()
    ]
    if uncertainty is not None:
        details += map(str, uncertainty.intervals(table))
        if not all(typed.values()):
            notes += ("A blank counts as its average, and the interval does not allow for that.",)
    tree, leaf_id, path, action = as_tree(model), None, [], ""
    if tree is not None and prediction.leaves is not None:
        leaf_id = int(prediction.leaves[0])
        leaf = tree.structure.find(leaf_id) or 0
        path = [_passed(tree, node, table) for node in tree.structure.path(leaf)[1:]]
        details.append(_leaf_text(tree, leaf))
        if tree.actions:
            action = (tree.action_at(leaf) if in_scope else "") or NO_ACTION
    return Answer(
        target.levels[value] if target.levels else rounded_number(value, 5),
        int(value) if target.levels else None,
        tuple(prediction.scores[0].tolist()) if target.levels else (),
        tuple(details),
        notes,
        leaf_id,
        tuple(path),
        action,
    )


def _leaf_text(tree: Tree, leaf: int) -> str:
    leaf_id, rows = int(tree.structure.ids[leaf]), int(tree.shown_tally.rows[leaf])
    name = tree.annotation_at(leaf).name
    size = counted(rows, f"training {tree.noun}")
    text = f"Leaf {leaf_id}{f' ({name})' if name else ''}, {size}"
    if tree.structure.nodes["fixed_class"][leaf] >= 0:
        return f"{text}; class set by hand"
    if tree.schema.has_classes and tree.node_scores[leaf].argmax() != tree.node_predictions[leaf]:
        basis = tree.decision.basis
        return f"{text}; class chosen by the {basis}{'s' * (basis != 'cut-off')}"
    return text


def _passed(tree: Tree, node: int, table: Table) -> Passed:
    condition = reachable_condition_into(tree.structure, node, tree.schema)
    if isinstance(condition, Linear):
        terms = zip(condition.weights, condition.columns, strict=True)
        total = sum(weight * table.columns[at].values[0] for weight, at in terms)
        subject, value = "the sum", "" if np.isnan(total) else rounded_number(total, 6)
    else:
        column = table.columns[condition.column]
        subject, value = column.name, value_text(column.spec, column.values[0])
        if value and column.spec.formula and column.kind is Kind.CONTINUOUS:
            value = rounded_number(column.values[0], 8)
    return Passed(
        int(tree.structure.ids[tree.structure.parent[node]]),
        condition_text(condition, tree.schema, _MOST_LEVELS, all_missing=not value),
        f"{subject} is {value or 'missing'}",
    )
