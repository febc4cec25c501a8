"""A model's regions over two columns with the rows on top, ready for any painter."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.charts import Axis, Chart, points
from engine.data.core.formatting import counted
from engine.data.core.problem import Problem
from engine.frontier.axes import Box
from engine.frontier.colours import Colouring
from engine.frontier.plane import Plane, default_columns, telling_slice
from engine.frontier.region_grid import certainty_of, sample_grid
from engine.frontier.regions import Tiling, tile
from engine.frontier.rows import Cloud, Marks, mark_rows, misclassified
from engine.model.protocol import Model
from engine.progress import Progress
from engine.project.project import as_tree

# Beyond this many in view, regions are only a few pixels each and a fine grid draws them.
MOST_REGIONS = 2500
_MOST_IN_LEGEND = 40


@dataclass(frozen=True, eq=False)
class Backdrop:
    """The model's answer for each exact region or, without a tiling, for each cell of a grid."""

    box: Box
    tiling: Tiling | None
    predicted: Array
    certainty: Floats


@dataclass(frozen=True, eq=False)
class Frontier:
    model: Model
    plane: Plane
    cloud: Cloud
    colouring: Colouring

    @staticmethod
    def of(
        model: Model,
        problem: Problem,
        rows: Ints,
        progress: Progress,
        columns: tuple[int, int] | None = None,
    ) -> Frontier:
        """Over these rows; by default on the two most important columns."""
        columns = columns or default_columns(model, problem, rows, progress)
        plane = telling_slice(model, problem, rows, Plane.through(problem, rows, columns))
        cloud = Cloud.of(problem, rows, plane, misclassified(model, problem, rows, progress))
        return Frontier(model, plane, cloud, Colouring.of(problem, rows))

    @property
    def chart(self) -> Chart:
        """Its axes and its legend."""
        x, y = (Axis(each.spec.name, names=each.ticks) for each in (self.plane.x, self.plane.y))
        entries = self.colouring.legend()[:_MOST_IN_LEGEND]
        legend = [points([], [], ink, name=name) for name, ink in entries]
        return Chart("", x, y, legend, grid=False, scale=self.colouring.scale())

    def backdrop(self, box: Box, cells: tuple[int, int], progress: Progress) -> Backdrop:
        """`cells` is the size of the grid, if one is needed."""
        tree = as_tree(self.model)
        tiling = tile(tree.structure, self.plane, box, MOST_REGIONS) if tree else None
        if tree is None or tiling is None:
            grid = sample_grid(self.model, self.plane, box, cells, progress)
            return Backdrop(box, None, grid.predicted, grid.certainty)
        nodes = np.array([region.node for region in tiling.regions], np.int64)
        predicted = tree.node_predictions[nodes]
        certainty = certainty_of(tree.node_scores[nodes], predicted, tree.schema.has_classes)
        return Backdrop(box, tiling, predicted, certainty)

    def marks(self, box: Box, cells: tuple[int, int]) -> Marks:
        return mark_rows(self.cloud, box, cells, self.colouring)

    def rows_text(self, marks: Marks, adjective: str = "") -> str:
        """Such as "1,200 rows, 31 misclassified (×)"."""
        total = self.cloud.cases(slice(None))
        noun = f"{adjective} {'row' if self.cloud.counts is None else 'case'}".lstrip()
        text = ("" if marks.rows == total else f"{marks.rows:,} of ") + counted(total, noun)
        if marks.density is not None:
            text += " as density"
        if self.colouring.censors:
            return f"{text} by time of event; regions by mean survival"
        if not self.colouring.classes:
            return text
        sampled = marks.density is not None and marks.wrong > len(marks.dots.rows)
        return f"{text}, {marks.wrong:,} misclassified ({'a sample marked ' * sampled}×)"


class FrontierView(NamedTuple):
    """All that is drawn of a frontier within the backdrop's box."""

    frontier: Frontier
    backdrop: Backdrop
    marks: Marks
