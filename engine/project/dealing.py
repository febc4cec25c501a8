"""The analyst's own choice of how rows are dealt."""

import re

import numpy as np
from msgspec import structs

from engine.data.core.dealing import Dealing, start_value
from engine.data.core.formatting import value_text
from engine.data.core.naming import quoted
from engine.data.core.problem import Problem
from engine.data.core.roles import Role, Roles
from engine.data.core.sampled import Sampled, sampled_share
from engine.data.core.table import Column, Kind
from engine.data.reading.dependence import propose_dealing
from engine.errors import UserError
from engine.progress import Progress
from engine.project.columns import reassigned
from engine.project.project import Project


def is_flag(column: Column) -> bool:
    """Whether holding out by this column marks rows, and gives the others no order."""
    return column.kind.has_levels or len(np.unique(column.present())) <= 2


def checked(
    problem: Problem, dealing: Dealing, sampled: Sampled | None = None
) -> tuple[Roles, Dealing]:
    """The roles and the dealing that a choice comes to. A group or a flag is no input."""
    table, roles = problem.table, problem.roles
    if roles.target in (dealing.group, dealing.by):
        raise UserError(f"Rows cannot be dealt by {quoted(roles.target)}, which is the target.")
    if dealing.group is not None:
        column = table[dealing.group]
        if len(np.unique(column.values[problem.usable & ~column.missing()])) < 2:
            raise UserError(f"{quoted(column.name)} has fewer than two values to group rows by.")
        if roles.of(column.name) is Role.INPUT:
            roles = reassigned(roles, frozenset([column.name]), Role.IDENTIFIER)
    if dealing.by is None:
        return roles, dealing
    column = table[dealing.by]
    dealing = structs.replace(dealing, start=stored_start(column, dealing.start))
    if is_flag(column):
        if roles.of(column.name) is Role.INPUT:
            roles = reassigned(roles, frozenset([column.name]), Role.IGNORED)
        if dealing.group is None and not dealing.copies:
            # A flag says nothing about folds, so they still follow the table.
            proposed = propose_dealing(Problem(table, roles), sampled_share(sampled))
            dealing = structs.replace(dealing, group=proposed.group, copies=proposed.copies)
    return roles, dealing


def stored_start(column: Column, typed: str) -> str:
    """A level may be typed in another case, and a date as a year or a month."""
    if typed in column.levels:
        return typed
    typed = typed.strip()
    if column.kind.has_levels:
        typed = next((each for each in column.levels if each.lower() == typed.lower()), typed)
    elif not typed:
        return ""
    elif column.kind is Kind.DATE and re.fullmatch(r"\d{4}(-\d\d)?", typed):
        typed = f"{typed}-01-01"[:10]
    return value_text(column.spec, start_value(column, typed))


def with_dealing(dealing: Dealing, project: Project, progress: Progress) -> Project:
    """Deal the rows anew. An automatic dealing is chosen from the table."""
    roles, dealing = checked(project.problem, dealing, project.sampled)
    return project.with_data(progress, roles=roles, dealing=dealing)
