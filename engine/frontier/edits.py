"""The tests that gestures on a frontier stand for.

`pixel` is the width and height of a screen pixel on the plane. Numbers are shortened within it.
"""

from __future__ import annotations

import math
from dataclasses import replace

import msgspec
import numpy as np

from engine.data.core.table import Kind
from engine.errors import UserError
from engine.frontier.axes import Axis, short_number, short_value
from engine.frontier.plane import Plane, default_columns, typical_values
from engine.frontier.regions import Border, Point
from engine.frontier.scene import chosen_columns
from engine.progress import Progress
from engine.project.project import Project
from engine.trees.core.marks import find_node
from engine.trees.core.routing import branches_taken, rows_at
from engine.trees.core.settings import TreeSettings
from engine.trees.core.splits import Cuts, Levels, Oblique, Split
from engine.trees.core.tree import Tree
from engine.trees.editing.edits import set_split
from engine.trees.growing.whole_numbers import whole_split

# A line this close to level or upright, as a slope on the screen, is meant as an ordinary cut.
_STRAIGHT = 0.04


def dragged_split(tree: Tree, plane: Plane, border: Border, to: Point, pixel: Point) -> Split:
    """The border's test with that border moved as near to `to` as its neighbours allow."""
    split = tree.structure.split(border.node)
    assert split is not None
    place = border.normal[0] * to[0] + border.normal[1] * to[1]
    tolerance = (abs(border.normal[0]) * pixel[0] + abs(border.normal[1]) * pixel[1]) / 2
    if isinstance(split, Oblique):
        cut = short_number(split.cut + place - border.offset, tolerance)
        return msgspec.structs.replace(split, cut=cut)
    axis = plane.x if border.normal[0] else plane.y
    if isinstance(split, Levels):
        return _regrouped(split, len(axis.spec.levels), border.offset, place)
    low, high = (-math.inf, *split.cuts, math.inf)[border.cut : border.cut + 3 : 2]
    if axis.spec.kind.has_levels:
        low, high = float(np.floor(low)), float(np.floor(high))
        cut = min(max(_cut_at(axis, place, tolerance), low + 1), high - 1)
    else:
        room = min(3 * tolerance, (high - low) / 3)
        cut = _cut_at(axis, min(max(place, low + room), high - room), room / 3)
    if not low < cut < high:
        return split
    cuts = (*split.cuts[: border.cut], cut, *split.cuts[border.cut + 1 :])
    return msgspec.structs.replace(split, cuts=cuts)


def _cut_at(axis: Axis, place: float, tolerance: float) -> float:
    if axis.spec.kind.has_levels:
        return float(min(max(math.floor(place), 0), len(axis.spec.levels) - 2))
    return short_value(axis.spec, min(max(place, axis.present.low), axis.present.high), tolerance)


def _regrouped(split: Levels, count: int, start: float, place: float) -> Levels:
    """The levels that the border passes over join the branch behind it. No branch is emptied."""
    step = 1 if place > start else -1
    behind = round(start - step / 2)
    groups = [set(group) for group in split.groups]
    gaining = next((at for at, group in enumerate(groups) if behind in group), split.missing)
    for level in range(behind + step, count if step > 0 else -1, step):
        losing = next((group for group in groups if level in group), set())
        if (level - place) * step > 0 or (losing == {level} and losing is not groups[gaining]):
            break
        losing.discard(level)
        groups[gaining].add(level)
    return Levels(split.column, tuple(tuple(sorted(group)) for group in groups), split.missing)


def previewed(tree: Tree, node: int, split: Split) -> Tree:
    """With one test moved but nothing recounted: quick enough to follow the pointer."""
    keep = tree.structure.children(node).tolist()
    return replace(tree, structure=tree.structure.with_split(node, split, tree.schema.specs, keep))


def leaf_at(tree: Tree, plane: Plane, point: Point) -> int:
    """The id of the leaf whose region holds the point."""
    leaves = plane.predict(tree, np.array(point[:1]), np.array(point[1:])).leaves
    assert leaves is not None
    return int(leaves[0])


def line_split(plane: Plane, start: Point, end: Point, pixel: Point) -> Split:
    """The test whose border runs through two points."""
    run, rise = end[0] - start[0], end[1] - start[1]
    across, up = abs(run / pixel[0]), abs(rise / pixel[1])
    x, y = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
    banded = plane.x.spec.kind.has_levels or plane.y.spec.kind.has_levels
    if banded or min(across, up) <= _STRAIGHT * max(across, up):
        axis, place, size = (plane.x, x, pixel[0]) if up > across else (plane.y, y, pixel[1])
        cut = _cut_at(axis, place, size)
        if axis.spec.kind is not Kind.NOMINAL:
            return Cuts(axis.column, (cut,), 0)
        levels, first = tuple(range(len(axis.spec.levels))), int(cut) + 1
        return Levels(axis.column, (levels[:first], levels[first:]), 0)
    weight = short_number(-run / rise, abs(run / rise) / (2 * max(across, up)))
    cut = short_number(x + weight * y, (pixel[0] + abs(weight) * pixel[1]) / 2)
    return Oblique(plane.columns, (1.0, weight), cut, 0)


def _active_tree(project: Project) -> Tree:
    if project.tree is None:
        raise UserError("The active model is not a tree.")
    return project.tree


def with_split(project: Project, node_id: int, split: Split) -> Project:
    rows = project.partition.training
    split = whole_split(split, project.problem.table, rows)
    return project.with_model(
        set_split(_active_tree(project), project.problem, rows, node_id, split)
    )


def with_drawn_split(project: Project, leaf_id: int, split: Split) -> Project:
    """Missing values take the branch that has more of the leaf's other rows."""
    tree = _active_tree(project)
    node = find_node(tree, leaf_id)
    if not tree.structure.is_leaf[node]:
        raise UserError(f"Node {leaf_id} is split already. Set the depth to all to see its leaves.")
    rows = rows_at(tree.structure, node, project.problem.table, project.partition.training)
    either = [msgspec.structs.replace(split, missing=branch) for branch in (0, 1)]
    problem = project.problem
    seconds = sum(
        problem.cases(rows[branches_taken(each, problem.table, rows) > 0]) for each in either
    )
    return with_split(project, leaf_id, either[seconds > problem.cases(rows)])


def with_two_column_tree(
    project: Project, chosen: tuple[str, str] | None, progress: Progress
) -> Project:
    """Add a tree that splits only on the frontier's columns, with the active tree's settings."""
    problem, columns = project.problem, chosen_columns(project, chosen)
    if columns is None:
        assert project.model is not None
        columns = default_columns(project.model, problem, project.partition.training, progress)
    names = tuple(project.table.specs[at].name for at in columns)
    settings = project.tree.recipe if project.tree else TreeSettings().suited_to(problem)
    settings = msgspec.structs.replace(settings, only_columns=names, chosen_leaves=None)
    tree = settings.fit(problem, project.partition.training, progress)
    return project.with_model(tree, project.free_name(f"Tree on {names[0]} and {names[1]}"))


def values_at_node(project: Project, tree: Tree, node_id: int) -> dict[int, float]:
    """Typical values of a node's training rows, for a slice that passes through the node."""
    node = find_node(tree, node_id)
    rows = rows_at(tree.structure, node, project.problem.table, project.partition.training)
    if not len(rows):
        raise UserError(f"No training row reaches node {node_id}.")
    return typical_values(project.problem, rows)
