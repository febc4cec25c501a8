"""The shortcuts for long lists and count tables, against trying every cut."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import xlogy

from engine.trees.core.routing import rows_at
from engine.trees.growing.encoding import Coded, encoded, sorted_rows
from tests.tables import all_rows, grown, problem_of


def impurity(totals, criterion):
    """Times the weight, for rows of (weight, weighted indicators or numbers), less a constant."""
    weight, amounts = totals[..., :1], totals[..., 1:]
    if criterion == "deviance":
        return -2 * xlogy(amounts, np.maximum(amounts, 1e-300) / weight).sum(axis=-1)
    if criterion == "entropy":
        return -xlogy(amounts, np.maximum(amounts, 1e-300) / weight).sum(axis=-1)
    return -(amounts**2 / weight).sum(axis=-1)


def least_impurity(values, stats, criterion, min_leaf):
    least = np.inf
    for stand_in in (np.inf, -np.inf):
        filled = np.where(np.isnan(values), stand_in, values)
        order = np.argsort(filled)
        cuts = np.flatnonzero(filled[order][1:] != filled[order][:-1])
        cuts = cuts[(cuts + 1 >= min_leaf) & (len(values) - cuts - 1 >= min_leaf)]
        left = stats[order].cumsum(axis=0)[cuts]
        both = impurity(left, criterion) + impurity(stats.sum(axis=0) - left, criterion)
        least = both.min(initial=least)
    return least


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("criterion", "classes"),
    [("variance", 0), *((name, count) for name in ("gini", "entropy") for count in (2, 3, 7, 40))],
)
def test_no_cut_is_better_than_the_one_taken(criterion, classes, weighted):
    random, size, min_leaf = np.random.default_rng(classes), 7000, 1 + 6 * weighted
    inputs = random.normal(size=(size, 6))
    signal = np.sin(3 * inputs).sum(axis=1) + 2 * random.standard_t(3, size)
    inputs[:, 1], inputs[:, 2], inputs[:, 3] = (inputs[:, at].round(at - 1) for at in (1, 2, 3))
    inputs[:, 2::2][random.random((size, 2)) < 0.1] = np.nan
    weights = random.lognormal(size=size) if weighted else np.ones(size)
    labels = (classes * (signal.argsort().argsort() / size) ** 2).astype(int)
    frame = pd.DataFrame(inputs).add_prefix("x").assign(y=labels.astype(str) if classes else signal)
    problem = (
        problem_of(frame.assign(w=weights), "y", weight="w") if weighted else problem_of(frame, "y")
    )
    amounts = np.eye(classes)[labels] if classes else signal[:, None]
    stats = np.column_stack([np.ones(size), amounts]) * weights[:, None]
    tree = grown(problem, criterion=criterion, prune="none", min_leaf=min_leaf, max_depth=6)
    assert_best_cuts(tree.structure, problem, inputs, stats, criterion, min_leaf)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("follow_up", [0.03, 1, 100])
def test_no_cut_leaves_less_deviance(follow_up, weighted):
    random, size, min_leaf = np.random.default_rng(int(follow_up)), 7000, 1 + 6 * weighted
    inputs = random.normal(size=(size, 4))
    lives = random.exponential(np.exp(0.4 * np.sin(3 * inputs).sum(axis=1)))
    times = np.minimum(lives, random.exponential(follow_up, size))
    inputs[:, 1] = inputs[:, 1].round(2)
    inputs[:, 1::2][random.random((size, 2)) < 0.1] = np.nan
    weights = random.lognormal(size=size) if weighted else np.ones(size)
    frame = pd.DataFrame(inputs).add_prefix("x").assign(y=times, event=1 * (times == lives))
    problem = problem_of(frame.assign(w=weights), "y", event="event", weight="w")
    tree = grown(problem, prune="none", min_leaf=min_leaf, max_depth=6)
    stats = np.column_stack([tree.target_in(problem).values, times == lives]) * weights[:, None]
    assert tree.structure.leaf_count > 6
    assert_best_cuts(tree.structure, problem, inputs, stats, "deviance", min_leaf)


def assert_best_cuts(structure, problem, inputs, stats, criterion, min_leaf):
    rows = all_rows(problem)
    members = [rows_at(structure, node, problem.table, rows) for node in range(len(structure))]
    for node in np.flatnonzero(~structure.is_leaf):
        here = members[node]
        sides = np.array([stats[members[child]].sum(axis=0) for child in structure.children(node)])
        best = min(
            least_impurity(each, stats[here], criterion, min_leaf) for each in inputs[here].T
        )
        assert impurity(sides, criterion).sum() == pytest.approx(best, abs=1e-5)


@pytest.mark.parametrize("distinct", [1, 3, 254, 255, 600, 5000])
def test_columns_are_ordered_however_many_values_they_have(distinct):
    random = np.random.default_rng(distinct)
    pool = np.append(random.normal(size=distinct - 1), [0.0, -0.0, np.nan, -np.nan])
    values = random.choice(pool, 30_000)
    column = problem_of({"x": values, "y": np.arange(len(values))}, "y").table.columns[0]
    assert isinstance(encoded(column), Coded) == (distinct <= 254)
    expected = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    assert np.array_equal(sorted_rows(column, np.arange(len(values))), expected)
