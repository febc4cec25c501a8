"""The exact regions into which a tree cuts a plane."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.frontier.axes import Axis, Box, Span
from engine.frontier.plane import Plane
from engine.trees.core.splits import Cuts, Levels, Oblique, Split

if TYPE_CHECKING:
    from engine.trees.core.structure import Structure

Point = tuple[float, float]
Corners = tuple[Point, ...]
# The `cut` of a border between levels, which has no number to move.
NO_CUT = -1


class Region(NamedTuple):
    """A convex polygon. A node has several where its levels or missing values lie apart."""

    node: int
    corners: Corners


class Border(NamedTuple):
    """The part of the line `normal . (x, y) = offset` along which a node's test cuts."""

    node: int
    cut: int
    normal: Point
    offset: float
    ends: tuple[Point, Point]


@dataclass(frozen=True)
class Tiling:
    regions: list[Region]
    borders: list[Border]


class _Division(NamedTuple):
    """Parallel lines, ascending, and the branch that each band between them takes."""

    normal: Point
    offsets: list[float]
    branches: list[int]
    movable: bool = True


def tile(
    structure: Structure, plane: Plane, box: Box, most: int, only: int | None = None
) -> Tiling | None:
    """The leaves' regions within the box, or those of node `only`. None if over `most`."""
    tiling = Tiling([], [])
    wanted = None if only is None else set(structure.path(only))
    for corners, free in _sheets(plane, box):
        pending = [(0, corners)]
        while pending:
            node, corners = pending.pop()
            split = None if node == only else structure.split(node)
            if split is None:
                tiling.regions.append(Region(node, corners))
                continue
            children = structure.children(node).tolist()
            division = _divide(split, plane, free, corners)
            for branch, piece in _pieces(node, division, corners, tiling.borders):
                if wanted is None or children[branch] in wanted:
                    pending.append((children[branch], piece))
            if len(tiling.regions) + len(pending) > most:
                return None
    return tiling


def _sheets(plane: Plane, box: Box) -> Iterator[tuple[Corners, dict[int, Point]]]:
    """The plot's main area and its strips for missing values, each with its free columns."""

    def parts(axis: Axis, span: Span, direction: Point) -> list[tuple[Span, dict[int, Point]]]:
        edge = axis.present.low if axis.strip else -math.inf
        present = Span(max(span.low, edge), span.high), {axis.column: direction}
        both = [present, (Span(span.low, min(span.high, edge)), {})]
        return [part for part in both if part[0].length > 0]

    across, up = parts(plane.x, box.x, (1.0, 0.0)), parts(plane.y, box.y, (0.0, 1.0))
    for (x, free_x), (y, free_y) in product(across, up):
        yield ((x.low, y.low), (x.high, y.low), (x.high, y.high), (x.low, y.high)), free_x | free_y


def _undivided(branch: int) -> _Division:
    return _Division((1.0, 0.0), [], [branch])


def _held(plane: Plane, column: int) -> float:
    return math.nan if column in plane.columns else plane.value(column)


def _divide(split: Split, plane: Plane, free: Mapping[int, Point], corners: Corners) -> _Division:
    if isinstance(split, Oblique):
        return _divide_obliquely(split, plane, free)
    if split.column not in free:
        return _undivided(_held_branch(split, _held(plane, split.column)))
    normal = free[split.column]
    if isinstance(split, Cuts):
        axis = plane.x if split.column == plane.x.column else plane.y
        banded = axis.spec.kind.has_levels
        offsets = [cut // 1 + 0.5 if banded and math.isfinite(cut) else cut for cut in split.cuts]
        return _Division(normal, offsets, list(range(split.branches)))
    places = [x * normal[0] + y * normal[1] for x, y in corners]
    levels = range(math.floor(min(places) + 0.5), math.ceil(max(places) + 0.5))
    taken = {level: branch for branch, group in enumerate(split.groups) for level in group}
    runs = groupby(levels, lambda level: taken.get(level, split.missing))
    firsts = [(next(run) - 0.5, branch) for branch, run in runs]
    return _Division(normal, [at for at, _ in firsts[1:]], [each for _, each in firsts], False)


def _held_branch(split: Cuts | Levels, value: float) -> int:
    if isinstance(split, Levels):
        return next((at for at, group in enumerate(split.groups) if value in group), split.missing)
    return split.missing if math.isnan(value) else bisect_left(split.cuts, value)


def _divide_obliquely(split: Oblique, plane: Plane, free: Mapping[int, Point]) -> _Division:
    across = up = rest = 0.0
    for column, weight in zip(split.columns, split.weights, strict=True):
        if column in free:
            across, up = across + weight * free[column][0], up + weight * free[column][1]
        else:
            rest += weight * _held(plane, column)
    if math.isnan(rest):
        return _undivided(split.missing)
    if not across and not up:
        return _undivided(int(rest > split.cut))
    return _Division((across, up), [split.cut - rest], [0, 1])


def _pieces(
    node: int, division: _Division, corners: Corners, borders: list[Border]
) -> Iterator[tuple[int, Corners]]:
    for at, offset in enumerate(division.offsets):
        below, corners, ends = cut_polygon(corners, division.normal, offset)
        if ends is not None:
            cut = at if division.movable else NO_CUT
            borders.append(Border(node, cut, division.normal, offset, ends))
        if below:
            yield division.branches[at], below
        if not corners:
            return
    yield division.branches[-1], corners


def cut_polygon(
    corners: Corners, normal: Point, offset: float
) -> tuple[Corners, Corners, tuple[Point, Point] | None]:
    """A convex polygon's parts below and above a line, and the edge between them."""
    sides = [x * normal[0] + y * normal[1] - offset for x, y in corners]
    if max(sides) <= 0:
        return corners, (), None
    if min(sides) >= 0:
        return (), corners, None
    below, above, on_line = [], [], []
    for at, (point, side) in enumerate(zip(corners, sides, strict=True)):
        (x, y), before = corners[at - 1], sides[at - 1]
        if before < 0 < side or side < 0 < before:
            share = before / (before - side)
            # A cut on one column lies exactly at its number, free of rounding.
            crossing = (
                x + share * (point[0] - x) if normal[1] else offset / normal[0],
                y + share * (point[1] - y) if normal[0] else offset / normal[1],
            )
            below.append(crossing)
            above.append(crossing)
            on_line.append(crossing)
        if side <= 0:
            below.append(point)
        if side >= 0:
            above.append(point)
        if side == 0:
            on_line.append(point)
    return tuple(below), tuple(above), (min(on_line), max(on_line))


def nearest_border(borders: list[Border], to: Point, pixel: Point, reach: float) -> Border | None:
    """The closest border within `reach` pixels, given a pixel's width and height on the plane."""
    if not borders:
        return None
    ends = (np.array([border.ends for border in borders]) - to) / pixel
    start, run = ends[:, 0], ends[:, 1] - ends[:, 0]
    along = -(start * run).sum(axis=1) / np.maximum((run * run).sum(axis=1), 1e-12)
    distances = np.hypot(*(start + run * along.clip(0, 1)[:, None]).T)
    return borders[int(distances.argmin())] if distances.min() <= reach else None
