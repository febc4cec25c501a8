"""Adding a constraint to a tree's settings, with a first value taken from the training rows."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import structs

from engine.arrays import sample_of
from engine.data.core.problem import Problem
from engine.data.core.table import Column, Kind
from engine.project.project import Project
from engine.trees.core.settings import TreeSettings

# Few enough to look at between two clicks.
_ROWS_LOOKED_AT = 10_000


def monotone_choices(problem: Problem, settings: TreeSettings) -> list[str]:
    specs, taken = (problem.table.specs[at] for at in problem.inputs), dict(settings.monotone)
    return [x.name for x in specs if x.kind is not Kind.NOMINAL and x.name not in taken]


def round_choices(problem: Problem, settings: TreeSettings) -> list[str]:
    specs, taken = (problem.table.specs[at] for at in problem.inputs), dict(settings.round_cuts)
    return [x.name for x in specs if x.kind is Kind.CONTINUOUS and x.name not in taken]


def with_monotone_added(project: Project, settings: TreeSettings, name: str) -> TreeSettings:
    """In the direction in which the rate goes with the column's ranks."""
    problem, rows = project.problem, sample_of(project.partition.training, _ROWS_LOOKED_AT)
    if problem.has_classes and not settings.monotone:
        settings = structs.replace(settings, monotone_class=problem.classes[project.positive])
    column = problem.table[name]
    rows = rows[~Column(column.spec, column.values[rows]).missing()]
    direction: Literal["up", "down"] = "up"
    if len(rows):
        target, weights = problem.target.values[rows], problem.weights_of(rows)
        if problem.has_classes:
            target = target == settings.rated_output(problem.schema)
        ranks = np.searchsorted(np.sort(column.values[rows]), column.values[rows])
        if (weights * ranks) @ (target * weights.sum() - weights @ target) < 0:
            direction = "down"
    return structs.replace(settings, monotone=(*settings.monotone, (name, direction)))


def with_round_cuts_added(
    project: Project, settings: TreeSettings, names: Sequence[str]
) -> TreeSettings:
    from engine.trees.growing.band_edges import suggested_step

    rows = sample_of(project.partition.training, _ROWS_LOOKED_AT)
    steps = ((name, suggested_step(project.problem.table[name], rows)) for name in names)
    return structs.replace(settings, round_cuts=(*settings.round_cuts, *steps))
