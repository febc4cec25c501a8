"""What the analyst chose to see on a frontier, and the frontier that follows from it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Annotated

import msgspec
import numpy as np

from engine.arrays import Ints, Mask, sample_of
from engine.data.core.table import Table
from engine.frontier.colours import Colouring
from engine.frontier.frontier import MOST_REGIONS, Frontier
from engine.frontier.plane import Plane, default_columns, telling_slice
from engine.frontier.regions import tile
from engine.frontier.rows import Cloud, misclassified
from engine.model.protocol import Model
from engine.progress import Progress
from engine.project.project import Project, View, as_tree, saved_in

VIEW_KEY = "frontier"
_SAMPLE_ROWS = 5000
_MOST_NAMED = 6
# A number, a level's name, or None for missing.
Held = float | str | None


class Shown(StrEnum):
    """Which rows a frontier shows. Sealed rows are never among them."""

    TRAINING = "training"
    TEST = "test"
    BOTH = "both"
    WRONG = "wrong"
    NONE = "none"


class Choices(msgspec.Struct, frozen=True):
    """What the analyst chose to see. Columns go by name, to outlive changes to the data."""

    columns: tuple[str, str] | None = None
    shown: Shown = Shown.TRAINING
    depth: Annotated[int, msgspec.Meta(ge=0)] | None = None
    held: dict[str, Held] = {}


@dataclass(frozen=True, eq=False)
class Scene:
    project: Project
    # The whole model. The frontier's may be this one cut off at a depth.
    model: Model
    choices: Choices
    frontier: Frontier
    # The plane before the analyst's own values, and a sample of rows to take others from.
    typical: Plane
    sample: Ints
    held_columns: list[int]

    @property
    def slice_note(self) -> str:
        held = self.frontier.plane.slice_text(self.held_columns, _MOST_NAMED)
        return (
            f"A slice of the model at {held}"
            if held
            else "The whole model: it reads no other column"
        )

    @property
    def title(self) -> str:
        """For an exported picture."""
        cut_off = "" if self.frontier.model is self.model else f" to depth {self.choices.depth}"
        target = self.project.problem.roles.target
        return f"{self.project.active}{cut_off}, predicting {target}. {self.slice_note}."

    def passes_by(self, node_id: int) -> bool:
        """Whether this node has no region in the slice, though it may in another."""
        tree, plane = as_tree(self.frontier.model), self.frontier.plane
        node = tree.structure.find(node_id) if tree and self.held_columns else None
        if tree is None or node is None:
            return False
        found = tile(tree.structure, plane, plane.whole, MOST_REGIONS, node)
        return found is not None and not found.regions

    @property
    def adjective(self) -> str:
        shown = self.choices.shown
        return str(shown) if shown in (Shown.TRAINING, Shown.TEST) else ""

    def holding(self, held: dict[str, Held]) -> Scene:
        """The same scene with the other columns held at other values."""
        plane = self.typical.holding(stored_values(held, self.project.table))
        choices = msgspec.structs.replace(self.choices, held=held)
        return replace(self, choices=choices, frontier=replace(self.frontier, plane=plane))


def saved_choices(view: View) -> Choices:
    return saved_in(view, VIEW_KEY, Choices())


def named_values(values: Mapping[int, float], table: Table) -> dict[str, Held]:
    named: dict[str, Held] = {}
    for at, value in values.items():
        spec = table.specs[at]
        missing = math.isnan(value)
        named[spec.name] = None if missing else spec.levels[int(value)] if spec.levels else value
    return named


def stored_values(held: Mapping[str, Held], table: Table) -> dict[int, float]:
    """The chosen slice as stored values, without any that its column no longer has."""
    stored = {}
    for name, value in held.items():
        if name not in table:
            continue
        if value is None:
            stored[table.position(name)] = math.nan
        elif value in table[name].levels:
            stored[table.position(name)] = float(table[name].levels.index(value))
        elif not isinstance(value, str) and not table[name].kind.has_levels:
            stored[table.position(name)] = float(value)
    return stored


def chosen_columns(project: Project, names: tuple[str, str] | None) -> tuple[int, int] | None:
    """The positions of the two chosen columns, or None unless they are different inputs."""
    inputs = {project.table.specs[at].name: at for at in project.problem.inputs}
    if names is None or len(inputs.keys() & set(names)) < 2:
        return None
    return inputs[names[0]], inputs[names[1]]


def build_scene(
    project: Project, model: Model, choices: Choices, before: Scene | None, progress: Progress
) -> Scene:
    """The scene for these choices, reusing the parts of `before` that still hold."""
    problem, partition = project.problem, project.partition
    if before and (before.project.problem, before.project.partition) != (problem, partition):
        before = None
    if choices.shown is Shown.TEST and not len(partition.test):
        choices = msgspec.structs.replace(choices, shown=Shown.TRAINING)
    sample = before.sample if before else sample_of(partition.training, _SAMPLE_ROWS)
    columns = chosen_columns(project, choices.columns)
    columns = columns or default_columns(model, problem, partition.training, progress)
    if before and before.typical.columns == columns:
        plane = before.typical
    else:
        plane = telling_slice(
            model, problem, sample, Plane.through(problem, partition.unsealed, columns)
        )
    drawn = _cut_off(model, choices.depth)
    wanted = (model, choices.depth, choices.shown)
    if before and (before.model, before.choices.depth, before.choices.shown) == wanted:
        rows, wrong = before.frontier.cloud.rows, before.frontier.cloud.wrong
    else:
        rows, wrong = _judged_rows(project, drawn, choices.shown, progress)
    colouring = before.frontier.colouring if before else Colouring.of(problem, partition.training)
    frontier = Frontier(drawn, plane, Cloud.of(problem, rows, plane, wrong), colouring)
    others = plane.held_columns(model)
    return Scene(project, model, choices, frontier, plane, sample, others).holding(choices.held)


def _cut_off(model: Model, depth: int | None) -> Model:
    tree = as_tree(model)
    if tree is None or depth is None or depth >= tree.structure.depth.max():
        return model
    return tree.snipped(tree.structure.depth == depth)


def _judged_rows(
    project: Project, model: Model, shown: Shown, progress: Progress
) -> tuple[Ints, Mask]:
    partition = project.partition
    parts = {Shown.TRAINING: partition.training, Shown.TEST: partition.test}
    rows = np.empty(0, np.int32) if shown is Shown.NONE else parts.get(shown, partition.unsealed)
    wrong = misclassified(model, project.problem, rows, progress)
    if shown is Shown.WRONG and project.problem.has_classes:
        return rows[wrong], wrong[wrong]
    return rows, wrong
