"""Each column's best test on some rows, and what any test makes of them."""

from dataclasses import dataclass

import msgspec
import numpy as np

from engine.arrays import Ints
from engine.progress import Progress
from engine.threads import map_columns
from engine.trees.growing import Level, root_level, search_each_column, write_tests
from engine.trees.impurity import split_figures
from engine.trees.node_tests import Test, columns_of
from engine.trees.routing import branches_taken
from engine.trees.structure import new_leaves
from engine.trees.tally import Tally, tally_groups
from engine.trees.workspace import Lesson, Workspace


@dataclass(frozen=True, eq=False)
class Candidate:
    test: Test
    # A row per branch.
    children: Tally
    impurity: float
    gain: float
    gain_ratio: float

    @property
    def column(self) -> int:
        return columns_of(self.test)[0]


def assessed(lesson: Lesson, rows: Ints, test: Test) -> Candidate:
    """A test whose `missing` is -1 gets its largest branch for that."""
    return _with_figures(lesson, [_tallied(lesson, rows, test)])[0]


def _tallied(lesson: Lesson, rows: Ints, test: Test) -> tuple[Test, Tally]:
    settled = msgspec.structs.replace(test, missing=max(test.missing, 0))
    branches = branches_taken(settled, lesson.problem.table, rows)
    children = tally_groups(branches, test.branches, lesson.problem.target, rows, lesson.weights)
    if test.missing < 0:
        settled = msgspec.structs.replace(test, missing=int(children.rows.argmax()))
    return settled, children


def _with_figures(lesson: Lesson, tallied: list[tuple[Test, Tally]]) -> list[Candidate]:
    """Tests with as many branches are worked out together, for tables of thousands of columns."""
    branches, figures = (
        np.array([test.branches for test, _ in tallied]),
        np.empty((len(tallied), 3)),
    )
    for count in set(branches.tolist()):
        alike = np.flatnonzero(branches == count)
        totals = np.stack([tallied[at][1].totals for at in alike])
        figures[alike] = np.transpose(split_figures(totals, lesson.settings.criterion))
    return [Candidate(*each, *row) for each, row in zip(tallied, figures.tolist(), strict=True)]


def column_tests(lesson: Lesson, rows: Ints, progress: Progress) -> list[Test]:
    """Best first, as the grower ranks them. `missing` is -1 where the rows do not decide it."""
    rows = lesson.taught(rows)
    if not len(rows) or not lesson.inputs:
        return []
    space = Workspace(lesson, rows, progress)
    root, count = root_level(space), len(space.columns)
    buds, found = search_each_column(space, root.buds[0])
    level = Level(buds, root.totals, new_leaves(count), root.keys, root.numbers)
    write_tests(space, level, found)
    ranked = np.argsort(-found[0]["merit"][:count], kind="stable").tolist()
    return [test for at in ranked if (test := level.test(at)) is not None]


def column_candidates(lesson: Lesson, rows: Ints, progress: Progress) -> list[Candidate]:
    def tally(test: Test) -> tuple[Test, Tally]:
        progress.check()
        return _tallied(lesson, rows, test)

    return _with_figures(
        lesson, map_columns(tally, column_tests(lesson, rows, progress), len(rows))
    )
