"""The rows on which a policy is measured: training, held out, or those of a later file."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from engine.arrays import Ints
from engine.data.core.partition import Part
from engine.data.core.problem import Problem
from engine.data.core.table import Column
from engine.evaluation.choice import On
from engine.evaluation.separate_file import SeparateFile
from engine.progress import Progress
from engine.project.project import Project
from engine.trees.core.all_rows import AllRows
from engine.trees.core.tree import Tree

TITLES = {On.TRAINING: "Training", On.TEST: "Held-out", On.FILE: "Later"}


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows of `problem.table` that are in scope and have a target."""

    on: On
    problem: Problem
    rows: Ints
    # On the reading of a file, and on its rows that were left out.
    notes: tuple[str, ...] = ()
    # One tree's counts of all the rows of a sampled table, which then stand in for `rows`.
    all_rows: AllRows | None = None

    @property
    def part(self) -> Part:
        """Unless the rows are a file's."""
        return Part.TRAINING if self.on is On.TRAINING else Part.TEST

    @property
    def title(self) -> str:
        return TITLES[self.on]

    @property
    def is_sample(self) -> bool:
        """Whether the figures are from a sample of a larger table."""
        return self.problem.is_sample and self.all_rows is None

    @property
    def description(self) -> str:
        """Such as "1,200 held-out rows"."""
        if self.all_rows is not None:
            return self.all_rows.description(self.part, f"{self.title.lower()} {self.problem.noun}")
        return self.problem.counted(self.rows, self.title.lower())


def samples_of(project: Project, all_rows: AllRows | None = None) -> list[Sample]:
    """The training rows, and the held-out ones if there are any."""
    parts = ((On.TRAINING, project.partition.training), (On.TEST, project.partition.test))
    return [Sample(on, project.problem, rows, (), all_rows) for on, rows in parts if len(rows)]


def later_sample(project: Project, tree: Tree, file: SeparateFile, progress: Progress) -> Sample:
    """The rows that `evaluate` measures in that file. A class unseen in training is no event."""
    outcomes, notes, table = file.outcomes(tree, project.problem, progress)
    roles = project.problem.roles
    if roles.weight is not None and table[roles.weight].missing().all():
        roles = structs.replace(roles, weight=None)
    if outcomes.counts is None:
        roles = structs.replace(roles, count=None)
    if outcomes.classes != project.problem.classes:
        target = table[roles.target]
        codes = np.full(table.row_count, -1, np.int32)
        codes[outcomes.rows] = outcomes.actual
        spec = structs.replace(target.spec, levels=outcomes.classes)
        columns = [Column(spec, codes) if each is target else each for each in table.columns]
        table = replace(table, columns=tuple(columns))
        notes = tuple(each.replace("counted as errors", "counted as no event") for each in notes)
    return Sample(On.FILE, Problem(table, roles), outcomes.rows, notes)
