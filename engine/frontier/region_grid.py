"""Any model's regions, found by asking it at the middle of each cell of a grid."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array, Floats
from engine.frontier.axes import Box
from engine.frontier.plane import Plane
from engine.model.protocol import Model
from engine.progress import Progress

_BLOCK_ROWS = 16_384
_BLOCK_VALUES = 2_000_000


@dataclass(frozen=True)
class RegionGrid:
    """Row 0 is the lowest. `certainty` is the predicted class's probability, or 1 for numbers."""

    predicted: Array
    certainty: Floats


def certainty_of(scores: Floats, predicted: Array, has_classes: bool) -> Floats:
    return scores[np.arange(len(scores)), predicted] if has_classes else np.ones(len(scores))


def sample_grid(
    model: Model, plane: Plane, box: Box, cells: tuple[int, int], progress: Progress
) -> RegionGrid:
    # All the cells in one level's band need only one question.
    xs, across = np.unique(plane.x.values(box.x.centres(cells[0])), return_inverse=True)
    ys, up = np.unique(plane.y.values(box.y.centres(cells[1])), return_inverse=True)
    all_xs, all_ys = np.tile(xs, len(ys)), np.repeat(ys, len(xs))
    width = len(model.schema.specs) + len(model.schema.classes)
    block = min(_BLOCK_ROWS, max(_BLOCK_VALUES // width, 1))
    predicted, certainty = [], []
    for begin in range(0, len(all_xs), block):
        progress.check()
        part = slice(begin, begin + block)
        answer = model.predict(plane.table(all_xs[part], all_ys[part]))
        predicted.append(answer.predicted)
        certainty.append(certainty_of(answer.scores, answer.predicted, model.schema.has_classes))
    cell = up[:, None] * len(xs) + across
    return RegionGrid(np.concatenate(predicted)[cell], np.concatenate(certainty)[cell])
