"""The figures of Tan, Steinbach, Karpatne and Kumar, Introduction to Data Mining."""

import math

import numpy as np
import pandas as pd
import pytest

from engine.progress import Progress
from engine.trees.core.criteria import Criterion, impurity, split_figures
from engine.trees.core.settings import TreeSettings
from engine.trees.core.splits import Cuts, Levels
from engine.trees.growing.best_splits import assessed
from engine.trees.growing.candidates import candidates
from engine.trees.growing.workspace import GrowthInputs
from tests.tables import all_rows, grown, problem_of

GINI, ENTROPY, ERROR = Criterion.GINI, Criterion.ENTROPY, Criterion.ERROR
FULL = {"prune": "none", "min_leaf": 1}


def about(expected):
    return pytest.approx(expected, abs=5e-4)


@pytest.fixture
def borrowers(data):
    return problem_of(pd.read_csv(data / "examples" / "borrowers.csv"), "Defaulted")


@pytest.fixture
def customers(data):
    return problem_of(pd.read_csv(data / "examples" / "customers.csv", dtype=str), "Class")


def offered(problem, **settings):
    found = candidates(
        grown(problem, **FULL, **settings), problem, all_rows(problem), 0, Progress()
    )
    return {problem.table.specs[each.column].name: each for each in found}


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((0, 6), (0, 0, 0)),
        ((1, 5), (0.278, 0.650, 1 / 6)),
        ((2, 4), (0.444, 0.918, 1 / 3)),
        *(((4,) * c, (1 - 1 / c, math.log2(c), 1 - 1 / c)) for c in (2, 3, 7)),
    ],
)
def test_impurity_of_a_node(counts, expected):
    totals = np.array(counts, float)
    assert [impurity(totals, each) for each in (GINI, ENTROPY, ERROR)] == about(expected)


@pytest.mark.parametrize(
    ("children", "criterion", "before", "after"),
    [
        (((5, 1), (2, 4)), GINI, 0.486, 0.361),
        (((3, 0), (4, 3)), GINI, 0.420, 0.343),
        (((3, 0), (4, 3)), ERROR, 0.3, 0.3),
        (((3, 1), (4, 2)), GINI, 0.420, 0.417),
        (((3, 1), (4, 2)), ERROR, 0.3, 0.3),
        (((35, 35), (18, 12)), GINI, 0.498, 0.494),
        (((35, 35), (18, 12)), ENTROPY, 0.997, 0.991),
    ],
)
def test_impurity_of_a_split(children, criterion, before, after):
    left, gain, _ = split_figures(np.array(children, float), criterion)
    assert (left + gain, left) == about((before, after))


def test_every_test_on_the_borrowers(borrowers):
    def gini(split):
        return assessed(
            GrowthInputs(borrowers, TreeSettings()), all_rows(borrowers), split
        ).impurity

    owner, status, income = map(
        borrowers.table.position, ("Home Owner", "Marital Status", "Annual Income")
    )
    divorced, married, single = range(3)
    assert gini(Levels(owner, ((0,), (1,)), 0)) == about(0.343)
    alone = [gini(Levels(status, ((level,), ()), 1)) for level in (married, single, divorced)]
    assert alone == about([0.300, 0.367, 0.400])
    assert gini(Levels(status, ((0,), (1,), (2,)), 0)) == about(0.300)
    values = np.sort(borrowers.table.columns[income].values)
    assert [gini(Cuts(income, (float(cut),), 0)) for cut in values[:-1]] == about(
        [0.400, 0.375, 0.343, 0.417, 0.400, 0.300, 0.343, 0.375, 0.400]
    )


def test_the_borrowers_tie_goes_to_the_first_column(borrowers):
    found = offered(borrowers)
    assert list(found) == ["Marital Status", "Annual Income", "Home Owner"]
    assert [each.impurity for each in found.values()] == about([0.300, 0.300, 0.343])
    assert found["Annual Income"].split.cuts == (97,)
    assert grown(borrowers, **FULL).structure.split(0) == found["Marital Status"].split


def test_gain_ratio_passes_over_the_identifier(customers):
    by_gain = offered(customers, criterion="entropy", splits="multiway")
    by_ratio = offered(customers, criterion="gain-ratio", splits="multiway")
    assert list(by_gain) == ["Customer ID", "Car Type", *list(by_gain)[2:]]
    assert next(iter(by_ratio)) == "Car Type"
    for name, figures in (
        ("Gender", (0.029, 0.029)),
        ("Car Type", (0.620, 0.408)),
        ("Customer ID", (1.000, 0.231)),
    ):
        assert (by_ratio[name].gain, by_ratio[name].gain_ratio) == about(figures)


@pytest.mark.parametrize(("splits", "branches"), [("binary", 2), ("multiway", 4)])
def test_an_ordinal_column_keeps_its_order(splits, branches):
    sizes = ["Small", "Medium", "Large", "Extra Large"]
    frame = {"size": pd.Categorical(sizes * 5, sizes, ordered=True), "y": list("abab") * 5}
    split = offered(problem_of(frame, "y"), splits=splits)["size"].split
    assert isinstance(split, Cuts)
    assert split.branches == branches
