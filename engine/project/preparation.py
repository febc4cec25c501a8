"""The steps that prepare a table: names, labels, computed columns and the rule for rows.

Each is recorded in a column's spec, so a model carries its own steps to any later file.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from msgspec import structs

from engine.data.core.formula import Formula
from engine.data.core.naming import listed, quoted
from engine.data.core.roles import Role, Roles
from engine.data.core.table import Column, ColumnSpec, Kind, Table
from engine.data.formulas.checking import Type, checked
from engine.data.formulas.columns import IN_SCOPE, computed, dependents, in_order, recomputed
from engine.data.formulas.recoding import Banding, Grouping
from engine.data.formulas.wording import formula_text
from engine.data.reading.conversion import converted
from engine.data.reading.proposals import settle_target
from engine.errors import UserError
from engine.progress import Progress
from engine.project import labelling
from engine.project.columns import reassigned, with_target
from engine.project.project import Project
from engine.project.targets import outcome_relatives, with_classes_in_scope, without_leaks


class StepKind(StrEnum):
    NAME = "Name"
    LABELS = "Labels"
    GROUPS = "Groups"
    BANDS = "Bands"
    FORMULA = "Formula"
    SCOPE = "Rows in scope"


class Step(NamedTuple):
    kind: StepKind
    column: str
    text: str


def steps_of(specs: Sequence[ColumnSpec]) -> list[Step]:
    """In the order of the columns, so computed columns come after what the file has."""
    steps = []
    for spec in specs:
        if spec.file_name:
            steps.append(Step(StepKind.NAME, spec.name, f"{spec.file_name} → {spec.name}"))
        if spec.formula:
            steps.append(_formula_step(spec, spec.formula, specs))
        if spec.labels:
            pairs = ", ".join(f"{level} → {label}" for level, label in spec.labels)
            steps.append(Step(StepKind.LABELS, spec.name, f"{spec.name}: {pairs}"))
    return steps


def _formula_step(spec: ColumnSpec, formula: Formula, specs: Sequence[ColumnSpec]) -> Step:
    text = formula_text(formula, specs)
    if spec.is_scope:
        return Step(StepKind.SCOPE, spec.name, text)
    kind = StepKind.FORMULA
    source = next((each for each in specs if [each.name] == formula.columns()), None)
    if source is not None and source.kind.has_levels and Grouping.of(formula):
        kind = StepKind.GROUPS
    elif source is not None and not source.kind.has_levels and Banding.of(formula):
        kind = StepKind.BANDS
    return Step(kind, spec.name, f"{spec.name} = {text}")


def formula_spec(name: str, formula: Formula, table: Table, ordinal: bool = False) -> ColumnSpec:
    """A new computed column. Levels that it passes on keep their labels."""
    passed = [each.text for each in formula.args if each.op == "column" and each.text in table]
    labels = tuple(pair for source in passed for pair in table[source].spec.labels)
    kind = Kind.ORDINAL if ordinal else Kind.CONTINUOUS
    return ColumnSpec(labelling.free_name(table, name), kind, formula=formula, labels=labels)


def with_computed(table: Table, spec: ColumnSpec) -> Table:
    # Refuses a column that would be made from itself.
    in_order([*(each for each in table.specs if each.name != spec.name), spec])
    table = table.with_column(computed(spec, table))
    return recomputed(table, dependents(table.specs, [spec.name]) - {spec.name})


def with_rule(table: Table, rule: Formula) -> Table:
    name = table.scope.name if table.scope else IN_SCOPE
    while table.scope is None and name in table:
        name += " (rule)"
    table = with_computed(table, ColumnSpec(name, Kind.NOMINAL, formula=rule, is_scope=True))
    if table.in_scope is not None and not table.in_scope.any():
        raise UserError("No row meets this rule.")
    return table


def with_formula(
    project: Project,
    name: str,
    formula: Formula,
    progress: Progress,
    *,
    editing: str | None = None,
    ordinal: bool = False,
    as_target: bool = False,
    instead: bool = False,
) -> Project:
    """Add a computed column, or change the one named `editing`.

    With `instead`, the columns that the formula names are no longer inputs.
    """
    if editing is None:
        spec = formula_spec(name, formula, project.table, ordinal)
    else:
        formula = formula.renamed(editing, labelling.tidy_name(name))
        project = labelling.renamed(project, editing, name, progress)
        spec = project.table.specs[project.table.position(labelling.tidy_name(name))]
        if spec.formula == formula:
            return with_target(project, spec.name, progress) if as_target else project
        spec = structs.replace(spec, formula=formula, levels=() if ordinal else spec.levels)
        if checked(formula, project.table.specs).type is Type.NUMBER:
            spec = structs.replace(spec, kind=Kind.CONTINUOUS)
    table, roles = with_computed(project.table, spec), project.problem.roles
    if spec.name == roles.target:
        table = settle_target(table, spec.name, not project.problem.has_classes)
        table = Table(table.columns, tuple(dict.fromkeys(table.notes)))
    if instead:
        inputs = frozenset(each for each in formula.columns() if roles.of(each) is Role.INPUT)
        roles = reassigned(roles, inputs, Role.IGNORED)
    if as_target and spec.name != roles.target:
        problem = replace(project.problem.own, table=table, roles=roles)
        return with_target(replace(project, problem=problem), spec.name, progress)
    return _with_table(project, table, roles, progress)


def with_scope(project: Project, rule: Formula, progress: Progress) -> Project:
    if project.table.scope and project.table.scope.spec.formula == rule:
        return project
    return _with_table(project, with_rule(project.table, rule), project.problem.roles, progress)


def without_step(project: Project, step: Step, progress: Progress) -> Project:
    spec, roles = project.table[step.column].spec, project.problem.roles
    if step.kind is StepKind.NAME:
        return labelling.renamed(project, spec.name, spec.as_read.name, progress)
    if step.kind is StepKind.LABELS:
        return labelling.labelled(project, spec.name, {}, progress)
    if spec.name == roles.target:
        raise UserError(f"{quoted(spec.name)} is the target. Make another column the target first.")
    if users := sorted(dependents(project.table.specs, [spec.name]) - {spec.name}):
        names = listed([quoted(name) for name in users])
        raise UserError(f"{quoted(spec.name)} is needed for {names}. Change or remove that first.")
    freed = {spec.name}
    if step.kind in (StepKind.GROUPS, StepKind.BANDS) and roles.of(spec.name) is Role.INPUT:
        # It stood in for its source.
        freed |= roles.ignored.intersection(spec.formula.columns() if spec.formula else ())
        freed -= outcome_relatives(project.table, roles) - {spec.name}
    roles = reassigned(roles, frozenset(freed), Role.INPUT)
    return _with_table(project, project.table.without(spec.name), roles, progress)


def _with_table(project: Project, table: Table, roles: Roles, progress: Progress) -> Project:
    # The analyst may have brought some of them back on purpose.
    spared = outcome_relatives(project.table, project.problem.roles)
    table, narrowed = with_classes_in_scope(table, roles)
    spared -= {roles.target}
    roles = without_leaks(table, narrowed, spared)
    return project.with_data(progress, table=table, roles=roles)


def replayed(old: Table, fresh: Table) -> Table:
    """A table that was just read, with the steps of another applied to it.

    A computed column is left out, with a note, if the table lacks what it is made from.
    """
    by_file_name = {spec.as_read.name: spec for spec in old.specs if spec.formula is None}
    taken = {spec.name for spec in old.specs if spec.formula or spec.file_name}
    columns = []
    for column in fresh.columns:
        spec = by_file_name.get(column.name)
        if spec is None:
            name = f"{column.name} (file)" if column.name in taken else column.name
        else:
            name = spec.name
            if spec.labels and column.kind is Kind.CONTINUOUS:
                column = converted(column, spec.kind)[0]
        prepared = column.spec.labelled(dict(spec.labels) if spec else {}).named(name)
        columns.append(Column(prepared, column.values))
    names = {each.name for each in columns}
    gone = dependents(old.specs, (x.name for x in by_file_name.values() if x.name not in names))
    notes = list(fresh.notes)
    for spec in (each for each in old.specs if each.formula):
        if spec.name not in gone:
            columns.append(Column(spec, np.zeros(fresh.row_count)))
        elif spec.is_scope:
            raise UserError("The file lacks a column that the rule for the rows in scope needs.")
        else:
            notes.append(f"{quoted(spec.name)} is gone: the file lacks what it is made from.")
    return recomputed(Table(tuple(columns), tuple(notes)))
