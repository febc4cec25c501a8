"""Choosing a test by what the next level can then gain, which finds interacting columns.

All pairs of coarse questions are screened at once. The best pair's first question is then made
exact by turns: the best tests below it, and the best cut given those tests.
"""

from dataclasses import replace

import msgspec
import numpy as np

from engine.arrays import Floats, Ints, Mask, sample_of
from engine.data.core.cases import sampled_rows
from engine.data.core.problem import Problem
from engine.data.core.roles import Roles
from engine.data.core.table import Column, ColumnSpec, Kind, Table
from engine.progress import Progress
from engine.trees.core.criteria import Criterion, split_figures
from engine.trees.core.routing import branches_taken
from engine.trees.core.settings import Splits
from engine.trees.core.splits import Oblique, Split
from engine.trees.core.tally import tally_groups
from engine.trees.growing.best_splits import assessed, column_tests
from engine.trees.growing.subsample import responses
from engine.trees.growing.workspace import GrowthInputs

_SCREENED_ROWS, _JUDGED_ROWS, _CLASSES_TRIED = 3_000, 20_000, 4
_MOST_QUESTIONS, _QUESTIONS_PER_COLUMN, _ROUNDS = 400, 11, 3
# Two levels must gain this share more than the greedy two, and this many rows' impurity more.
_CLEARLY, _CHANCE_ROWS = 0.15, 8.0


def lookahead_split(
    whole: GrowthInputs, node_rows: Ints, greedy: Split, progress: Progress
) -> Split | None:
    """A test whose two levels clearly gain more than the greedy test's, if there is one."""
    roles, counts = whole.problem.roles, whole.problem.counts
    judged = sampled_rows(node_rows, counts, _JUDGED_ROWS)
    table = Table(
        tuple(Column(each.spec, each.values[judged]) for each in whole.problem.table.columns)
    )
    weights = None if whole.weights is None else whole.weights[judged]
    if weights is not None and counts is not None:
        # The sample has a row for each case.
        weights, ignored = weights / counts[judged], roles.ignored | {roles.count or ""}
        roles = msgspec.structs.replace(roles, count=None, ignored=ignored)
    growth = GrowthInputs(Problem(table, roles), whole.settings, weights)
    rows = np.arange(len(judged), dtype=np.int32)
    greedy_sides = branches_taken(greedy, growth.problem.table, rows) > 0
    if (screened := _screen(growth, sample_of(rows, _SCREENED_ROWS), greedy_sides)) is None:
        return None
    position, right = screened
    for _ in range(_ROUNDS):
        preference = _loss(growth, rows, ~right, progress) - _loss(growth, rows, right, progress)
        if (split := _cut_by(growth, rows, position, preference, progress)) is None:
            return None
        right, before = branches_taken(split, growth.problem.table, rows) > 0, right
        if np.array_equal(right, before):
            break
    plain = assessed(growth, rows, greedy)
    chance = _CHANCE_ROWS * (plain.impurity + plain.gain) / len(rows)
    bar = _two_level_gain(growth, rows, plain.split, progress) * (1 + _CLEARLY) + chance
    assert split is not None
    return split if _two_level_gain(growth, rows, split, progress) > bar else None


def _questions(column: Column, rows: Ints, count: int) -> list[Mask]:
    """Yes-or-no indicators of a column: its levels, or its quantiles among `rows`."""
    values = column.values[rows][~column.missing()[rows]]
    if column.kind is Kind.NOMINAL:
        sizes = np.bincount(values)
        commonest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        return [column.values == level for level in commonest[:count]]
    if not len(values):
        return []
    cuts = np.quantile(values, np.arange(1, count + 1) / (count + 1), method="lower")
    return [column.values > cut for cut in np.unique(cuts)]


def _screen(growth: GrowthInputs, rows: Ints, greedy: Mask) -> tuple[int, Mask] | None:
    """The column and sides of the root of the best two-level tree of indicators.

    None if starting from the `greedy` answers does about as well.
    """
    inputs, columns = growth.inputs, growth.problem.table.columns
    each = int(np.clip(_MOST_QUESTIONS // len(inputs), 1, _QUESTIONS_PER_COLUMN))
    asked = [(at, said) for at in inputs for said in _questions(columns[at], rows, each)]
    del asked[2 * _MOST_QUESTIONS :]
    if len(asked) < 2:
        return None
    answers = np.array([*(said[rows] for _, said in asked), greedy[rows]], np.float64)
    weights = np.ones(len(rows)) if growth.weights is None else growth.weights[rows]

    def quadrants(amounts: Floats) -> Floats:
        both = (answers * amounts) @ answers.T
        first, second = both.diagonal()[:, None], both.diagonal()
        return np.array([both, first - both, second - both, amounts.sum() - first - second + both])

    sizes = np.maximum(quadrants(weights), 0) + weights.mean() / 1000
    targets = responses(growth, rows, _CLASSES_TRIED).T
    purity = np.sum([quadrants(weights * target) ** 2 for target in targets], axis=0) / sizes
    merit = (purity[0] + purity[1]).max(axis=1) + (purity[2] + purity[3]).max(axis=1)
    unsplit = ((targets @ weights) ** 2).sum() / weights.sum()
    chance = _CHANCE_ROWS * ((targets**2 @ weights).sum() - unsplit) / len(rows)
    if merit.max() - unsplit <= (merit[-1] - unsplit) * (1 + _CLEARLY) + chance:
        return None
    return asked[int(merit.argmax())]


def _best_branches(growth: GrowthInputs, rows: Ints, side: Mask, progress: Progress) -> Ints:
    """The branch that each of `rows` would take at the best test for those on one side."""
    splits = column_tests(growth, rows[side], progress)
    if not splits:
        return np.zeros(len(rows), np.int32)
    return branches_taken(assessed(growth, rows[side], splits[0]).split, growth.problem.table, rows)


def _loss(growth: GrowthInputs, rows: Ints, side: Mask, progress: Progress) -> Floats:
    """Each row's squared error if it went to this side and took the best test there."""
    branches, target = _best_branches(growth, rows, side, progress), growth.problem.target
    tally = tally_groups(branches[side], branches.max() + 1, target, rows[side], growth.weights)
    estimates = np.nan_to_num(tally.means)[branches]
    if growth.problem.has_classes:
        estimates[rows, target.values] -= 1
    else:
        estimates -= target.values[:, None]
    squared: Floats = (estimates**2).sum(axis=1)
    return squared


def _cut_by(
    growth: GrowthInputs, rows: Ints, position: int, preference: Floats, progress: Progress
) -> Split | None:
    """The two-way test on a column that best sends rows to the side that they prefer."""
    weights = np.abs(preference) * (1 if growth.weights is None else growth.weights)
    column = growth.problem.table.columns[position]
    side = ColumnSpec(f"{column.name} side", Kind.NOMINAL, ("left", "right"))
    table = Table((column, Column(side, (preference > 0).astype(np.int32))))
    settings = msgspec.structs.replace(
        growth.settings, criterion=Criterion.ERROR, splits=Splits.BINARY
    )
    # Indifferent rows still count a little, so that the leaf size holds for them too.
    voting = replace(
        growth,
        problem=Problem(table, Roles(side.name)),
        settings=settings,
        weights=weights + 1e-6 * (weights.mean() or 1.0),
    )
    for split in column_tests(voting, rows, progress):
        assert not isinstance(split, Oblique)
        return assessed(growth, rows, msgspec.structs.replace(split, column=position)).split
    return None


def _two_level_gain(growth: GrowthInputs, rows: Ints, split: Split, progress: Progress) -> float:
    first, groups, count = (
        branches_taken(split, growth.problem.table, rows),
        np.zeros(len(rows), np.int32),
        0,
    )
    for branch in range(split.branches):
        side = first == branch
        groups[side] = count + _best_branches(growth, rows, side, progress)[side]
        count = int(groups.max()) + 1
    tally = tally_groups(groups, count, growth.problem.target, rows, growth.weights)
    return float(split_figures(tally.totals, growth.criterion)[1])
