"""Monotone rates and round cuts, judged by the predictions for every kind of row."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from msgspec import structs

from engine.progress import Progress
from engine.trees.core.constraints import breaches, is_round, reversals
from engine.trees.core.presets import PRESETS
from engine.trees.core.settings import Balance, Intervals, Prune, TreeSettings
from engine.trees.core.splits import Cuts
from engine.trees.editing.edits import lone_root, set_split
from engine.trees.editing.growth_edits import grow_level, grow_subtree
from engine.trees.growing.candidates import candidates
from tests.tables import all_rows, grown, problem_of, real_frame, table_of

GRADES = pd.CategoricalDtype(list("abcd"), ordered=True)
VALUES = {
    "x": [*range(8), np.nan],
    "z": [*range(6), np.nan],
    "grade": [*"abcd", None],
    "group": [*"pqrs", None],
}
MONOTONE = (("x", "up"), ("grade", "down"))
RECIPES = {
    "default": TreeSettings(),
    **PRESETS,
    "whole": TreeSettings(prune=Prune.NONE),
    "reduced error": TreeSettings(prune=Prune.REDUCED_ERROR),
    "bootstrap": TreeSettings(prune=Prune.NONE, balance=Balance.BOOTSTRAP),
    "most leaves": TreeSettings(prune=Prune.NONE, max_leaves=9),
    "intervals": TreeSettings(intervals=Intervals.EQUAL_FREQUENCY),
    "round": TreeSettings(round_cuts=(("x", 2.0),)),
}


def every_row():
    return pd.DataFrame(itertools.product(*VALUES.values()), columns=list(VALUES)).astype(
        {"grade": GRADES}
    )


def wavy(seed, classes):
    """The target goes with x and against grade only on the whole. Odd seeds have no blanks."""
    random = np.random.default_rng(seed)
    frame = (every_row().dropna() if seed % 2 else every_row()).sample(
        500, replace=True, random_state=seed
    )
    x, z, grade = frame["x"].fillna(3), frame["z"].fillna(1), frame["grade"].cat.codes
    score = 0.35 * x + np.sin(x * z) + 0.4 * z - 0.6 * grade + (frame["group"] == "q") * (3 - x) / 2
    score = score.to_numpy() + random.normal(size=len(frame))
    if classes:
        edges = np.quantile(score, [0.7, 0.3][classes - 2 :: -1])
        score = np.array(list("ABC"))[np.digitize(score, edges)]
    return problem_of(frame.assign(y=score, w=random.uniform(0.5, 2, len(frame))), "y", weight="w")


def reversed_pairs(tree, rates):
    """How often a step in one monotone column alone takes these rates by node the wrong way."""
    table = table_of(every_row().assign(y=0.0, w=1.0))
    ids = tree.predict(table).leaves
    by_id = dict(zip(tree.structure.ids.tolist(), rates, strict=True))
    grid = np.array([by_id[at] for at in ids]).reshape([len(each) for each in VALUES.values()])
    steps = np.diff(grid[:-1], axis=0), -np.diff(grid[:, :, :-1], axis=2)
    return sum(int((each < -1e-12).sum()) for each in steps)


def is_monotone(tree):
    return not any(reversed_pairs(tree, x[:, -1]) for x in (tree.node_scores, tree.tally.means))


@pytest.mark.parametrize("name", RECIPES)
def test_predictions_and_rates_are_monotone(name):
    for seed, classes in enumerate((2, 0, 3, 2)):
        problem = wavy(seed, classes)
        recipe = structs.replace(RECIPES[name], monotone=MONOTONE).suited_to(problem)
        tree = recipe.fit(problem, all_rows(problem), Progress())
        assert tree.structure.leaf_count > 1 and is_monotone(tree)
        assert not breaches(replace(tree, edited=True))


@pytest.mark.parametrize("seed", range(4))
def test_any_pruning_stays_monotone(seed):
    tree = grown(wavy(seed, (2, 0)[seed // 2]), prune="none", monotone=MONOTONE)
    random = np.random.default_rng(seed)
    assert tree.structure.leaf_count > 25
    for _ in range(10):
        assert is_monotone(tree.snipped(random.random(len(tree.structure)) < 0.15))


@pytest.mark.parametrize("seed", range(12))
def test_the_check_finds_just_the_trees_that_are_not_monotone(seed):
    problem = wavy(seed, 2)
    for leaves in (3, 6, 12, 25):
        tree = grown(problem, prune="none", max_leaves=leaves)
        tree = replace(tree, recipe=structs.replace(tree.recipe, monotone=MONOTONE))
        assert is_monotone(tree) == (not list(reversals(tree, 0.0)))


@pytest.mark.parametrize("criterion", ["gini", "entropy", "gain-ratio", "variance"])
def test_a_constraint_that_binds_nothing_leaves_the_exact_splits(criterion):
    problem = wavy(0, 0 if criterion == "variance" else 2)
    settings = {"prune": "none", "max_depth": 3, "criterion": criterion, "min_leaf": 25}
    settings["only_columns"] = ("z", "grade", "group")
    free, bound = grown(problem, **settings), grown(problem, monotone=[("x", "up")], **settings)
    assert bound.scores(problem.table) == pytest.approx(free.scores(problem.table))


def test_the_rate_is_that_of_the_chosen_class():
    problem = problem_of({"x": np.arange(40.0), "y": ["no"] * 20 + ["yes"] * 20}, "y")
    for name, way, leaves in (("yes", "up", 2), ("no", "up", 1), ("no", "down", 2)):
        tree = grown(problem, prune="none", monotone=[("x", way)], monotone_class=name)
        assert tree.structure.leaf_count == leaves


def test_growing_below_hand_work_stays_monotone():
    problem = wavy(0, 2)
    rows, tree = (
        all_rows(problem),
        lone_root(TreeSettings(monotone=MONOTONE), problem, all_rows(problem)),
    )
    tree = set_split(tree, problem, rows, 0, Cuts(0, (2.5,), 1))
    for step in (grow_level, grow_level, grow_subtree):
        tree = step(tree, problem, rows, 0, Progress())
        assert is_monotone(tree) and not breaches(tree)
    for node in np.flatnonzero(tree.structure.is_leaf)[:3].tolist():
        for each in candidates(tree, problem, rows, node, Progress()):
            node_id = int(tree.structure.ids[node])
            assert is_monotone(set_split(tree, problem, rows, node_id, each.split))


def test_hand_edits_that_break_a_constraint_are_named():
    frame = {"x": np.arange(100.0), "y": ["no"] * 50 + ["yes"] * 48 + ["no"] * 2}
    problem = problem_of(frame, "y")
    recipe = TreeSettings(min_leaf=0.03, monotone=(("x", "up"),), round_cuts=(("x", 5.0),))
    tree, rows = lone_root(recipe, problem, all_rows(problem)), all_rows(problem)
    assert not breaches(set_split(tree, problem, rows, 0, Cuts(0, (50.0,), 0)))
    must = "The rate of yes must not fall as x rises. It is"
    assert breaches(set_split(tree, problem, rows, 0, Cuts(0, (97.0,), 0))) == {
        0: ["The cut 97 is no multiple of 5."],
        1: [f"{must} 49.0% here and 0.0% in leaf 2, where x is higher."],
        2: [
            f"{must} 0.0% here and 49.0% in leaf 1, where x is lower.",
            "It has 2 training rows, and the leaf size is 3.",
        ],
    }


@pytest.mark.parametrize("step", [0.05, 2.5, 10.0])
@pytest.mark.parametrize("name", ["default", "whole", "chaid", "intervals"])
def test_cuts_are_multiples_of_the_step(name, step):
    random = np.random.default_rng(0)
    x = np.round(random.uniform(-20, 20, 600) * step) if step > 1 else random.uniform(-1, 1, 600)
    problem = problem_of({"x": x, "y": np.sin(x / step / 4) + random.normal(0, 0.2, 600)}, "y")
    recipe = structs.replace(RECIPES[name], round_cuts=(("x", step),)).suited_to(problem)
    tree = recipe.fit(problem, all_rows(problem), Progress())
    offered = candidates(tree, problem, all_rows(problem), 0, Progress())[0].split.cuts
    cuts = [*tree.structure.numbers.tolist(), *offered]
    assert len(cuts) > 3 and all(is_round(cut, step) and cut == round(cut, 2) for cut in cuts)


def test_the_round_cut_is_the_best_of_them():
    random = np.random.default_rng(3)
    x = random.uniform(0, 1000, 300)
    y = (x > 437) + random.normal(0, 0.3, 300)
    tree = grown(
        problem_of({"x": x, "y": y}, "y"), prune="none", max_depth=1, round_cuts=[("x", 50)]
    )
    errors = {
        cut: sum(y[side].var() * side.sum() for side in (x <= cut, x > cut))
        for cut in range(50, 1000, 50)
    }
    assert tree.structure.split(0).cuts == (min(errors, key=errors.get),)


def test_stopping_early_leaves_the_default_monotone_tree_as_it_is(monkeypatch):
    problem = problem_of(real_frame("ggplot2", "diamonds").sample(1_500, random_state=0), "price")
    recipe, rows = TreeSettings(monotone=(("carat", "up"),)), all_rows(problem)
    early = recipe.fit(problem, rows, Progress()).scores(problem.table)
    monkeypatch.setattr("engine.trees.growing.band_grower._LEAST_SHARE_LEFT", 0.0)
    assert early == pytest.approx(recipe.fit(problem, rows, Progress()).scores(problem.table))
