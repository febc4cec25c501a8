"""What the user can choose in setting up a regression, and adding the result to a project."""

import re
from dataclasses import dataclass, replace

from msgspec import structs

from engine.data.core.events import EVENT_NAMES, event_choices, plain_event_value
from engine.data.core.problem import Problem, TargetKind
from engine.data.core.roles import Role
from engine.data.core.table import ColumnSpec, Kind, Table
from engine.data.reading.conversion import with_kind
from engine.model.decision import Decision
from engine.model.protocol import CANNOT_CENSOR
from engine.models.regressions.outcomes import (
    has_order,
    holds_counts,
    holds_numbers,
)
from engine.models.regressions.recipes import proposed_method
from engine.models.regressions.settings import Method, RegressionSettings
from engine.models.regressions.terms import proposed_predictors
from engine.progress import Progress
from engine.project.columns import reassigned
from engine.project.project import Project

_EXPOSURE_NAME = re.compile(r"^exposure$|at[ _.]risk|person[ _.-]?(year|month|day|time)|^pyears?$")


@dataclass(frozen=True)
class Choices:
    target: ColumnSpec
    # For each method, why it does not suit the target; empty if it does.
    obstacles: dict[Method, str]
    proposal: RegressionSettings
    # The target's classes, or the values that would become them.
    classes: list[str]
    inputs: list[ColumnSpec]
    proposed_predictors: list[str]
    # How many rows lack each input.
    missing: dict[str, int]
    exposures: list[str]
    # For each possible event column: its values, and the one that plainly marks an event.
    events: dict[str, tuple[list[str], str | None]]
    event: str | None
    likely_event: str | None
    noun: str


def choices_for(project: Project, progress: Progress) -> Choices:
    problem, rows = project.problem, project.partition.unsealed
    target, roles = problem.target, problem.roles
    classes = list(target.levels) or event_choices(target)
    numeric = holds_numbers(target)
    lacks_numbers = "" if numeric else "The outcome must be a number."
    lacks_classes = "" if classes else "The outcome must have classes, or few values."
    ordered = has_order(target) and len(classes) > 2
    obstacles = {
        Method.LINEAR: lacks_numbers,
        Method.LOGISTIC: "" if len(classes) == 2 else "The outcome must have two classes.",
        Method.MULTINOMIAL: lacks_classes,
        Method.ORDINAL: "" if ordered else "Make the outcome ordinal in the Columns tab first.",
        Method.POISSON: "" if holds_counts(target) else "The outcome must be a count.",
        Method.COX: "" if numeric else "The outcome must be a time.",
    }
    inputs, exposures, events, missing = [], [], {}, {}
    for column in problem.table.columns:
        progress.check()
        role = roles.of(column.name)
        if role is Role.INPUT:
            inputs.append(column.spec)
            blank = rows[column.missing()[rows]] if column.has_missing else rows[:0]
            missing[column.name] = problem.cases(blank)
        if role in (Role.TARGET, Role.WEIGHT, Role.COUNT) or not numeric:
            continue
        if column.kind is Kind.CONTINUOUS and not (column.values < 0).any():
            exposures.append(column.name)
        if values := event_choices(column):
            chosen = roles.event_value if role is Role.EVENT else None
            events[column.name] = (values, chosen or plain_event_value(column.name, values))
    if not events and numeric:
        obstacles[Method.COX] = "The table needs a column that says who had the event."
    if problem.target_kind is TargetKind.SURVIVAL:
        for unfit in (Method.LINEAR, Method.POISSON):
            obstacles[unfit] = obstacles[unfit] or CANNOT_CENSOR
    method = proposed_method(problem)
    proposed, _ = proposed_predictors(RegressionSettings(method=method), problem, rows)
    named = (name for name in events if any(word in name.lower() for word in EVENT_NAMES))
    return Choices(
        target=target.spec,
        obstacles=obstacles,
        proposal=_proposal(project, method, exposures),
        classes=classes,
        inputs=inputs,
        proposed_predictors=[problem.table.columns[at].name for at in proposed],
        missing=missing,
        noun=problem.noun,
        exposures=exposures,
        events=events,
        event=roles.event,
        likely_event=roles.event or next(named, None),
    )


def _proposal(project: Project, method: Method, exposures: list[str]) -> RegressionSettings:
    """With the odds of the class that the user made positive, and a plainly named exposure."""
    target, positive = project.problem.target, project.positive_class
    two = len(target.levels) == 2 and positive in target.levels
    return RegressionSettings(
        method=method,
        references=tuple((target.name, each) for each in target.levels if two and each != positive),
        exposure=next((name for name in exposures if _EXPOSURE_NAME.search(name.lower())), None),
    )


def with_regression(
    project: Project,
    settings: RegressionSettings,
    name: str,
    progress: Progress,
    event: str | None = None,
) -> Project:
    """Add or replace the named model.

    The target first becomes numbers or classes, and `event` gets its role, if the method needs
    that; the other models are then refitted.
    """
    table, roles, options = project.table, project.problem.roles, project.read_options
    if settings.method.for_classes != project.problem.target.kind.has_levels:
        kind = Kind.NOMINAL if settings.method.for_classes else Kind.CONTINUOUS
        kind = Kind.ORDINAL if settings.method is Method.ORDINAL else kind
        table = _with_target_as(project.problem, kind)
        if (own := table[roles.target].spec.as_read).formula is None:
            options = structs.replace(options, kinds={**options.kinds, own.name: kind})
    if settings.method is Method.COX and event not in (None, roles.event):
        roles = reassigned(roles, frozenset([str(event)]), Role.EVENT)
        roles = structs.replace(roles, event_value=settings.event_value)
    if table is not project.table or roles != project.problem.roles:
        others = {each: model for each, model in project.models.items() if each != name}
        project = replace(project, models=others, read_options=options)
        project = project.with_data(progress, table=table, roles=roles)
    project.problem.check()
    settings.check_censoring(project.problem)
    old = project.models.get(name)
    model = settings.fit(project.problem, project.partition.training, progress)
    if old is None and project.model and project.model.event and model.event:
        model = model.deciding(Decision(time=project.model.decision.time))
    return project.with_model(model.deciding(old.decision) if old else model, name)


def _with_target_as(problem: Problem, kind: Kind) -> Table:
    """Without the note that made classes of the target, which no longer holds."""
    name = problem.roles.target
    table = with_kind(problem.table, name, kind)
    stale = f"The target “{name}” has only the values"
    return Table(table.columns, tuple(note for note in table.notes if not note.startswith(stale)))
