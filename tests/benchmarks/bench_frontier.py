"""A frontier on a million rows: its first picture, a zoom, and one frame of a dragged border."""

from dataclasses import replace

import numpy as np

from engine.frontier.axes import Box, Span
from engine.frontier.edits import dragged_split, previewed
from engine.frontier.scene import Choices, build_scene
from engine.progress import Progress
from tests.benchmarks.harness import Figure, best_time, synthetic
from tests.tables import project_of

CELLS = (250, 150)


def measure():
    project = project_of(synthetic(1_000_000), "y", holdout=0, prune="none", max_depth=8)
    tree, progress = project.tree, Progress()

    def first_picture():
        frontier = build_scene(project, tree, Choices(), None, progress).frontier
        frontier.marks(frontier.plane.whole, CELLS)
        return frontier, frontier.backdrop(frontier.plane.whole, CELLS, progress)

    yield Figure("Frontier of a million rows, first picture", best_time(first_picture), "budget", 1)
    frontier, backdrop = first_picture()
    plane, cloud = frontier.plane, frontier.cloud
    box = Box(*(Span(*np.quantile(each, (0.05, 0.95))) for each in (cloud.xs, cloud.ys)))

    def zoom():
        frontier.backdrop(box, CELLS, progress)
        frontier.marks(box, CELLS)

    def histograms():
        for label in (0, 1):
            chosen = cloud.targets == label
            np.histogram2d(cloud.xs[chosen], cloud.ys[chosen], CELLS, box)

    peer = best_time(histograms)
    yield Figure("Frontier of a million rows, zoom", best_time(zoom), "numpy histogram2d", peer)

    def drag():
        border = backdrop.tiling.borders[0]
        test = dragged_split(tree, plane, border, (box.x.low, box.y.low), (0.01, 0.01))
        moved = replace(frontier, model=previewed(tree, border.node, test))
        moved.backdrop(plane.whole, CELLS, progress)

    yield Figure(
        "Frontier, regions for one frame of a drag", best_time(drag), "30 a second", 1 / 30
    )
