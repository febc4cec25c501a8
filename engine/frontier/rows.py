"""Rows on a frontier plot: a dot each while they are few, and their density when they are many."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask, sample_of
from engine.data.core.problem import Problem
from engine.frontier.axes import Box, Span
from engine.frontier.colours import Colouring
from engine.frontier.plane import Plane
from engine.model.protocol import Model
from engine.progress import Progress

MOST_DOTS = 4000
_CROSSES_OVER_DENSITY = 250
_BLOCK_ROWS = 1 << 17


@dataclass(frozen=True, eq=False)
class Cloud:
    """Table rows, their places and targets, and which of them the model gets wrong."""

    rows: Ints
    xs: Floats
    ys: Floats
    # NaN for a censored time.
    targets: Array
    wrong: Mask
    # In a table of counts, the cases in each table row.
    counts: Ints | None = None

    @staticmethod
    def of(problem: Problem, rows: Ints, plane: Plane, wrong: Mask) -> Cloud:
        columns = problem.table.columns
        xs, ys = (axis.places(columns[axis.column], rows) for axis in (plane.x, plane.y))
        targets = problem.target.values[rows]
        if problem.has_known_events:
            targets = np.where(problem.events[rows], targets, np.nan)
        return Cloud(rows, xs, ys, targets, wrong, problem.counts)

    def take(self, chosen: Array) -> Cloud:
        places = self.rows[chosen], self.xs[chosen], self.ys[chosen]
        return Cloud(*places, self.targets[chosen], self.wrong[chosen], self.counts)

    def cases(self, chosen: Array | slice) -> int:
        rows = self.rows[chosen]
        return len(rows) if self.counts is None else int(self.counts[rows].sum())


@dataclass(frozen=True, eq=False)
class Marks:
    """With a `density` image (RGBA, row 0 lowest), `dots` is a sample of the misclassified rows."""

    dots: Cloud
    density: Array | None
    rows: int
    wrong: int


def misclassified(model: Model, problem: Problem, rows: Ints, progress: Progress) -> Mask:
    """The rows that the model gets wrong by their own values. None for a numeric target."""
    wrong = np.zeros(len(rows), bool)
    for begin in range(0, len(rows) if problem.has_classes else 0, _BLOCK_ROWS):
        progress.report(begin / len(rows))
        block = rows[begin : begin + _BLOCK_ROWS]
        predicted = model.predict(problem.table, block).predicted
        wrong[begin : begin + _BLOCK_ROWS] = predicted != problem.target.values[block]
    return wrong


def mark_rows(cloud: Cloud, box: Box, cells: tuple[int, int], colouring: Colouring) -> Marks:
    inside = (cloud.xs >= box.x.low) & (cloud.xs <= box.x.high)
    inside &= (cloud.ys >= box.y.low) & (cloud.ys <= box.y.high)
    count, wrong = int(np.count_nonzero(inside)), np.flatnonzero(inside & cloud.wrong)
    sizes = count if cloud.counts is None else cloud.cases(inside), cloud.cases(wrong)
    if count <= MOST_DOTS:
        # In random order, so that a file sorted by class does not bury its first class.
        order = np.random.default_rng(0).permutation(np.flatnonzero(inside))
        return Marks(cloud.take(order), None, *sizes)
    seen = cloud if count == len(inside) else cloud.take(np.flatnonzero(inside))
    crosses = cloud.take(sample_of(wrong, _CROSSES_OVER_DENSITY))
    return Marks(crosses, _density(seen, box, cells, colouring), *sizes)


def _cells_along(places: Floats, span: Span, count: int) -> Ints:
    scaled = places - span.low
    scaled *= count * (1 - 1e-9) / span.length
    return scaled.astype(np.int32)


def _density(cloud: Cloud, box: Box, cells: tuple[int, int], colouring: Colouring) -> Array:
    """A cell has its rows' mean colour, and an opacity that grows with the log of their count."""
    width, height = cells
    size, classes = width * height, len(colouring.classes)
    cell = _cells_along(cloud.ys, box.y, height) * width + _cells_along(cloud.xs, box.x, width)
    image = np.empty((size, 4), np.uint8)
    if 0 < classes <= 8:
        by_class = np.bincount(cell * classes + cloud.targets, minlength=size * classes)
        shares = by_class.reshape(size, classes).astype(np.float32)
        counts = np.einsum("ij->i", shares)
        inks = colouring.inks(np.arange(classes)).astype(np.float32)
        image[:, :3] = np.einsum("ij,jk->ik", shares, inks) / np.maximum(counts, 1)[:, None]
    else:
        counts = np.bincount(cell, minlength=size)
        mixes = classes or colouring.censors
        values = colouring.inks(cloud.targets).T if mixes else cloud.targets[None]
        means = np.array([np.bincount(cell, each, size) for each in values]) / counts.clip(1)
        image[:, :3] = means.T if mixes else colouring.inks(means[0])
    depth = np.log(counts.clip(1)) / np.log(max(float(counts.max()), 2.0))
    image[:, 3] = np.where(counts > 0, 110 + 145 * depth, 0)
    return image.reshape(height, width, 4)
