"""Choosing a test by what the next level can then gain, which finds interacting columns.

All pairs of coarse questions are screened at once. The best pair's first question is then made
exact by turns: the best tests below it, and the best cut given those tests.
"""

from dataclasses import replace

import msgspec
import numpy as np

from engine.arrays import Floats, Ints, Mask
from engine.data.problem import Problem
from engine.data.roles import Roles
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.progress import Progress
from engine.trees.column_tests import assessed, column_tests
from engine.trees.excerpts import responses, sample_of
from engine.trees.impurity import split_figures
from engine.trees.node_tests import Oblique, Test
from engine.trees.routing import branches_taken
from engine.trees.settings import Criterion, Splits
from engine.trees.tally import tally_groups
from engine.trees.workspace import Lesson

_SCREENED_ROWS, _JUDGED_ROWS, _CLASSES_TRIED = 3_000, 20_000, 4
_MOST_QUESTIONS, _QUESTIONS_PER_COLUMN, _ROUNDS = 400, 11, 3
# Two levels must gain this share more than the greedy two, and this many rows' impurity more.
_CLEARLY, _CHANCE_ROWS = 0.15, 8.0


def farsighted_test(
    whole: Lesson, node_rows: Ints, greedy: Test, progress: Progress
) -> Test | None:
    """A test whose two levels clearly gain more than the greedy test's, if there is one."""
    judged = sample_of(node_rows, _JUDGED_ROWS)
    table = Table(
        tuple(Column(each.spec, each.values[judged]) for each in whole.problem.table.columns)
    )
    weights = None if whole.weights is None else whole.weights[judged]
    lesson = Lesson(Problem(table, whole.problem.roles), whole.settings, weights)
    rows = np.arange(len(judged), dtype=np.int32)
    greedy_sides = branches_taken(greedy, lesson.problem.table, rows) > 0
    if (screened := _screen(lesson, sample_of(rows, _SCREENED_ROWS), greedy_sides)) is None:
        return None
    position, right = screened
    for _ in range(_ROUNDS):
        preference = _loss(lesson, rows, ~right, progress) - _loss(lesson, rows, right, progress)
        if (test := _cut_by(lesson, rows, position, preference, progress)) is None:
            return None
        right, before = branches_taken(test, lesson.problem.table, rows) > 0, right
        if np.array_equal(right, before):
            break
    plain = assessed(lesson, rows, greedy)
    chance = _CHANCE_ROWS * (plain.impurity + plain.gain) / len(rows)
    bar = _two_level_gain(lesson, rows, plain.test, progress) * (1 + _CLEARLY) + chance
    assert test is not None
    return test if _two_level_gain(lesson, rows, test, progress) > bar else None


def _questions(column: Column, rows: Ints, count: int) -> list[Mask]:
    """For all of the column's rows, with levels and quantiles taken from `rows`."""
    values = column.values[rows][~column.missing()[rows]]
    if column.kind is Kind.NOMINAL:
        sizes = np.bincount(values)
        commonest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        return [column.values == level for level in commonest[:count]]
    if not len(values):
        return []
    cuts = np.quantile(values, np.arange(1, count + 1) / (count + 1), method="lower")
    return [column.values > cut for cut in np.unique(cuts)]


def _screen(lesson: Lesson, rows: Ints, greedy: Mask) -> tuple[int, Mask] | None:
    """The column and the answers of the first question of the best two-level tree of questions.

    None if starting from the `greedy` answers does about as well.
    """
    inputs, columns = lesson.inputs, lesson.problem.table.columns
    each = int(np.clip(_MOST_QUESTIONS // len(inputs), 1, _QUESTIONS_PER_COLUMN))
    asked = [(at, said) for at in inputs for said in _questions(columns[at], rows, each)]
    del asked[2 * _MOST_QUESTIONS :]
    if len(asked) < 2:
        return None
    answers = np.array([*(said[rows] for _, said in asked), greedy[rows]], np.float64)
    weights = np.ones(len(rows)) if lesson.weights is None else lesson.weights[rows]

    def quadrants(amounts: Floats) -> Floats:
        both = (answers * amounts) @ answers.T
        first, second = both.diagonal()[:, None], both.diagonal()
        return np.array([both, first - both, second - both, amounts.sum() - first - second + both])

    sizes = np.maximum(quadrants(weights), 0) + weights.mean() / 1000
    targets = responses(lesson, rows, _CLASSES_TRIED).T
    purity = np.sum([quadrants(weights * target) ** 2 for target in targets], axis=0) / sizes
    merit = (purity[0] + purity[1]).max(axis=1) + (purity[2] + purity[3]).max(axis=1)
    unsplit = ((targets @ weights) ** 2).sum() / weights.sum()
    chance = _CHANCE_ROWS * ((targets**2 @ weights).sum() - unsplit) / len(rows)
    if merit.max() - unsplit <= (merit[-1] - unsplit) * (1 + _CLEARLY) + chance:
        return None
    return asked[int(merit.argmax())]


def _best_branches(lesson: Lesson, rows: Ints, side: Mask, progress: Progress) -> Ints:
    """The branch that each of `rows` would take at the best test for those on one side."""
    tests = column_tests(lesson, rows[side], progress)
    if not tests:
        return np.zeros(len(rows), np.int32)
    return branches_taken(assessed(lesson, rows[side], tests[0]).test, lesson.problem.table, rows)


def _loss(lesson: Lesson, rows: Ints, side: Mask, progress: Progress) -> Floats:
    """Each row's squared error if it went to this side and took the best test there."""
    branches, target = _best_branches(lesson, rows, side, progress), lesson.problem.target
    tally = tally_groups(branches[side], branches.max() + 1, target, rows[side], lesson.weights)
    estimates = np.nan_to_num(tally.means)[branches]
    if lesson.problem.classes:
        estimates[rows, target.values] -= 1
    else:
        estimates -= target.values[:, None]
    squared: Floats = (estimates**2).sum(axis=1)
    return squared


def _cut_by(
    lesson: Lesson, rows: Ints, position: int, preference: Floats, progress: Progress
) -> Test | None:
    """The two-way test on a column that best sends rows to the side that they prefer."""
    weights = np.abs(preference) * (1 if lesson.weights is None else lesson.weights)
    column = lesson.problem.table.columns[position]
    side = ColumnSpec(f"{column.name} side", Kind.NOMINAL, ("left", "right"))
    table = Table((column, Column(side, (preference > 0).astype(np.int32))))
    settings = msgspec.structs.replace(
        lesson.settings, criterion=Criterion.ERROR, splits=Splits.BINARY
    )
    # Indifferent rows still count a little, so that the leaf size holds for them too.
    voting = replace(
        lesson,
        problem=Problem(table, Roles(side.name)),
        settings=settings,
        weights=weights + 1e-6 * (weights.mean() or 1.0),
    )
    for test in column_tests(voting, rows, progress):
        assert not isinstance(test, Oblique)
        return assessed(lesson, rows, msgspec.structs.replace(test, column=position)).test
    return None


def _two_level_gain(lesson: Lesson, rows: Ints, test: Test, progress: Progress) -> float:
    first, groups, count = (
        branches_taken(test, lesson.problem.table, rows),
        np.zeros(len(rows), np.int32),
        0,
    )
    for branch in range(test.branches):
        side = first == branch
        groups[side] = count + _best_branches(lesson, rows, side, progress)[side]
        count = int(groups.max()) + 1
    tally = tally_groups(groups, count, lesson.problem.target, rows, lesson.weights)
    return float(split_figures(tally.totals, lesson.settings.criterion)[1])
