"""Second opinions on a node's greedy test: oblique tests and look-ahead."""

import msgspec
import numpy as np

from engine.arrays import Ints
from engine.progress import Progress
from engine.trees.growing import Refiner
from engine.trees.lookahead import farsighted_test
from engine.trees.node_tests import Test
from engine.trees.oblique import oblique_test
from engine.trees.workspace import Lesson


def refiner_for(lesson: Lesson, progress: Progress) -> Refiner | None:
    settings = lesson.settings
    if not settings.oblique and not settings.lookahead:
        return None

    def refine(rows: Ints, greedy: Test) -> Test | None:
        plain = msgspec.structs.replace(settings, min_split=2, min_gain=0.0, guards=False)
        inner, rows = Lesson(lesson.problem, plain, lesson.weights), np.sort(rows)
        test: Test | None = None
        if settings.oblique:
            test = oblique_test(inner, rows, greedy, progress.silent())
        if settings.lookahead:
            test = farsighted_test(inner, rows, test or greedy, progress.silent()) or test
        return test

    return refine
