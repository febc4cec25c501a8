"""The figures that a lecture shows, against the worked examples of Tan and others."""

import numpy as np
import pytest

from engine.progress import Progress
from engine.trees.analysis.impurities import NodeImpurities, impurity_curves
from engine.trees.analysis.split_tables import MOST_CUTS, candidate_table, cut_scan
from engine.trees.core.criteria import Criterion
from engine.trees.core.settings import Prune, TreeSettings
from engine.trees.editing.profiles import NodeRows
from engine.trees.growing.candidates import candidates
from tests.tables import all_rows, problem_of

INCOMES = [60, 70, 75, 85, 90, 95, 100, 120, 125, 220]


def stump(columns, **settings):
    problem = problem_of(columns, "y")
    rows = all_rows(problem)
    recipe = TreeSettings(prune=Prune.NONE, max_depth=1, min_leaf=1, **settings)
    return recipe.fit(problem, rows, Progress()), problem, rows


def values(table, title):
    return list(next(each for each in table.columns if each.title == title).values)


@pytest.mark.parametrize(
    ("ones", "expected"),
    [
        (1, "Gini 0.278, entropy 0.650 bits, error 0.167"),
        (2, "Gini 0.444, entropy 0.918 bits, error 0.333"),
    ],
)
def test_a_nodes_own_impurity(ones, expected):
    tree, *_ = stump({"x": np.arange(6.0), "y": ["a"] * ones + ["b"] * (6 - ones)})
    assert NodeImpurities.of(tree).all_three(0) == expected
    assert NodeImpurities.of(tree).text(1) == "0.000"


def test_the_scan_of_the_borrowers_incomes():
    tree, problem, rows = stump(
        {"x": np.array(INCOMES, float), "y": list("nnnyyynnnn")}, criterion=Criterion.GINI
    )
    table, best, _ = cut_scan(NodeRows.of(tree, problem, rows, 0), 0)
    expected = [0.4, 0.375, 0.343, 0.417, 0.4, 0.3, 0.343, 0.375, 0.4]
    assert values(table, "Impurity") == pytest.approx(expected, abs=5e-4) and best == [5]
    assert [values(table, title)[5] for title in ("≤ n", "≤ y", "> n", "> y")] == [3, 3, 4, 0]
    assert float(values(table, "Cut")[5]) == tree.structure.split(0).cuts[0]


@pytest.mark.parametrize("seed", range(6))
def test_the_scans_best_cut_is_the_searchs_with_blanks_and_costs(seed):
    random = np.random.default_rng(seed)
    x = np.where(random.random(200) < 0.1, np.nan, random.normal(size=200).round(1))
    y = np.nan_to_num(x) + random.normal(size=200)
    costs = {"costs": ((0.0, 1.0), (4.0, 0.0))} if seed % 3 == 1 else {}
    tree, problem, rows = stump(
        {"x": x, "y": np.where(y > 0, "a", "b") if seed % 3 else y}, **costs
    )
    table = cut_scan(NodeRows.of(tree, problem, rows, 0), 0).table
    (found,) = candidates(tree, problem, rows, 0, Progress())
    assert max(values(table, "Gain")) == pytest.approx(found.gain)
    own = float(NodeImpurities.of(tree).text(0))
    assert own == pytest.approx(found.gain + found.impurity, abs=1e-3)


def test_a_long_scan_is_thinned_and_says_so():
    x = np.arange(3000.0)
    tree, problem, rows = stump({"x": x, "y": np.where(x > 900, "a", "b")})
    scan = cut_scan(NodeRows.of(tree, problem, rows, 0), 0)
    assert len(scan.table) == MOST_CUTS and "of the 2,999 cuts" in scan.note


def test_the_curves_mark_a_node_its_children_and_the_gain():
    columns = {"x": np.repeat([0.0, 1.0], 6), "y": list("aaaaab" + "aabbbb")}
    tree, problem, rows = stump(columns, criterion=Criterion.GINI)
    series = {each.name: each for each in impurity_curves(tree, 0, 0).series}
    assert series["Gain"].y == pytest.approx([0.361, 0.486], abs=5e-4)
    assert series["Its children"].x[:2] == pytest.approx([5 / 6, 2 / 6])
    assert series["Its children"].y == pytest.approx(
        [0.65, 0.918, 0.278, 0.444, 1 / 6, 1 / 3], abs=5e-4
    )
    table = candidate_table(
        candidates(tree, problem, rows, 0, Progress()), tree.schema, Criterion.GINI
    )
    assert values(table, "Split information") == [1]


@pytest.mark.parametrize(
    ("settings", "rule"),
    [
        ({"prune": Prune.COST_COMPLEXITY, "complexity": 0.5}, "the least price of 0.5"),
        ({"prune": Prune.COST_COMPLEXITY, "one_standard_error": False}, "cross-validation"),
        ({"prune": Prune.PESSIMISTIC, "confidence": 0.01}, "pessimistic"),
    ],
)
def test_a_tree_pruned_to_one_leaf_says_by_which_rule_and_keeps_that(settings, rule):
    problem = problem_of({"x": np.arange(200.0), "y": list("aaab") * 50}, "y")
    rows = all_rows(problem)
    tree = TreeSettings(min_leaf=1, max_depth=6, **settings).fit(problem, rows, Progress())
    assert rule in tree.why_one_leaf and tree.why_one_leaf in tree.notes()
    assert type(tree).unpack(tree.pack(), problem, rows, Progress()).notes() == tree.notes()
