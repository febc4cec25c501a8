"""Second opinions on a node's greedy test: oblique tests and look-ahead."""

import msgspec
import numpy as np

from engine.arrays import Ints
from engine.progress import Progress
from engine.trees.core.splits import Split
from engine.trees.growing.grower import Refiner
from engine.trees.growing.lookahead import lookahead_split
from engine.trees.growing.oblique import oblique_split
from engine.trees.growing.workspace import GrowthInputs


def refiner_for(growth: GrowthInputs, progress: Progress) -> Refiner | None:
    settings = growth.settings
    if not settings.oblique and not settings.lookahead:
        return None

    problem = growth.plain_problem

    def refine(rows: Ints, greedy: Split) -> Split | None:
        plain = msgspec.structs.replace(settings, min_split=2, min_gain=0.0, guards=False)
        inner, rows = GrowthInputs(problem, plain, growth.weights), np.sort(rows)
        split: Split | None = None
        if settings.oblique:
            split = oblique_split(inner, rows, greedy, progress.silent())
        if settings.lookahead:
            split = lookahead_split(inner, rows, split or greedy, progress.silent()) or split
        return split

    return refine
