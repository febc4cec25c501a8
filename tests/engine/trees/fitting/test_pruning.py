import itertools
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from engine.data.core.table import Column, Table
from engine.errors import Cancelled
from engine.progress import Progress
from engine.trees.core.losses import Loss, node_losses
from engine.trees.core.settings import Prune, TreeSettings
from engine.trees.core.splits import Cuts, Oblique
from engine.trees.core.wording import describe_split
from engine.trees.editing.edits import set_split
from engine.trees.fitting.fit import regrow_tree
from engine.trees.fitting.pruning import PruningPath
from engine.trees.fitting.size_curve import size_curve
from engine.trees.fitting.sizing import validate
from engine.trees.growing.builder import FixedSubtree, grow_on
from resources import FOLDER
from tests.engine.trees.growing.brute_force import random_frame
from tests.tables import all_rows, grown, problem_of, project_of, real_frame

FULL = {"prune": "none", "min_leaf": 1}
EVERY_WAY = [
    *({"prune": each.value} for each in Prune),
    *({"intervals": each} for each in ("equal-width", "equal-frequency", "supervised", "dynamic")),
    {"oblique": True, "max_depth": 2},
    {"lookahead": True, "max_depth": 2},
    {"balance": "bootstrap"},
    {"balance": "weights", "splits": "multiway"},
]


def credit():
    return real_frame("modeldata", "credit_data").head(900)


def same_tree(first, second):
    parts = ("nodes", "keys", "numbers")
    same = (
        np.array_equal(getattr(first.structure, at), getattr(second.structure, at)) for at in parts
    )
    return all(same) and np.array_equal(first.node_scores, second.node_scores)


@pytest.mark.parametrize("seed", range(5))
def test_the_sequence_holds_the_best_subtree_at_every_price(seed):
    problem = problem_of(random_frame(seed, 80, 3), "y")
    tree = grown(problem, prune="none", splits="multiway", max_depth=3, min_leaf=3)
    structure = tree.structure
    losses = node_losses(tree.node_scores, tree.tally, Loss.ERROR)
    path = PruningPath.by_training(tree, np.zeros(len(structure), bool), Loss.ERROR)
    for ccp_alpha in np.linspace(0, 0.2, 40):
        best = losses / losses[0] + ccp_alpha
        for node in np.flatnonzero(~structure.is_leaf)[::-1]:
            best[node] = min(best[node], best[structure.children(node)].sum())
        pruned = path.at(ccp_alpha)
        left = node_losses(pruned.node_scores, pruned.tally, Loss.ERROR)[pruned.structure.is_leaf]
        assert left.sum() / losses[0] + ccp_alpha * len(left) == pytest.approx(best[0])


@pytest.mark.parametrize("classes", [0, 2])
def test_validated_error_is_that_of_the_pruned_fold_trees(classes):
    from engine.data.core.folding import deal

    problem = problem_of(random_frame(0, 150, classes), "y")
    rows = all_rows(problem)
    settings = TreeSettings(prune=Prune.COST_COMPLEXITY, min_leaf=5).suited_to(problem)
    validation = validate(FixedSubtree.bare(), settings, problem, rows, Progress())
    place, numbers = len(validation.ccp_alphas) // 2, deal(problem, rows, 10, settings.seed).numbers
    ccp_alpha, losses = np.sqrt(validation.ccp_alphas[place] * validation.ccp_alphas[place - 1]), []
    for fold in range(10):
        tree = grow_on(FixedSubtree.bare(), settings, problem, rows[numbers != fold], Progress())
        tree = PruningPath.by_training(tree, np.zeros(len(tree.structure), bool), Loss.ERROR).at(
            ccp_alpha
        )
        held = rows[numbers == fold]
        misses = tree.predict(problem.table, held).predicted - problem.target.values[held]
        losses.extend(misses**2)
    assert validation.validated_loss(Loss.ERROR, 0)[place] == pytest.approx(np.mean(losses))
    expected = np.std(losses) / np.sqrt(len(losses))
    assert validation.standard_error(Loss.ERROR, 0)[place] == pytest.approx(expected)


@pytest.mark.parametrize("prune", ["auto", "cost-complexity", "reduced-error", "pessimistic"])
def test_pruning_removes_the_noise_and_keeps_the_signal(prune):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((2000, 4)), columns=list("abcd"))
    truth = frame["a"] > 0.5
    problem = problem_of(frame.assign(y=truth ^ (random.random(2000) < 0.08)), "y")
    tree = grown(problem, prune=prune)
    assert tree.structure.leaf_count < grown(problem, **FULL).structure.leaf_count / 3
    assert (tree.predict(problem.table).predicted == truth).mean() > 0.96


@pytest.mark.parametrize("settings", EVERY_WAY, ids=str)
def test_held_out_rows_change_nothing(settings):
    project = project_of(credit(), "Status", **settings)
    split, random, columns = project.partition.test, np.random.default_rng(0), []
    for column in project.table.columns:
        values = column.values.copy()
        values[split] = random.permutation(values[split])
        if not column.kind.has_levels:
            values[split] = values[split] * 3 + random.random(len(split))
        columns.append(Column(column.spec, values))
    problem = replace(project.problem, table=Table(tuple(columns)))
    assert same_tree(project.tree, grown(problem, project.partition.training, **settings))


@pytest.mark.parametrize("prune", list(Prune))
def test_hand_work_survives_every_pruning(prune):
    problem = problem_of(credit(), "Status")
    rows, tree = all_rows(problem), grown(problem, **FULL, max_depth=3)
    deep = int(tree.structure.ids[np.flatnonzero(tree.structure.depth == 2)[0]])
    useless = Cuts(problem.table.position("Age"), (19.0,), 1)
    tree = set_split(tree, problem, rows, deep, useless)
    regrown = regrow_tree(tree, TreeSettings(prune=prune, max_leaves=2), problem, rows, Progress())
    assert regrown.structure.split(regrown.structure.find(deep)) == useless


@pytest.mark.parametrize("prune", ["auto", "cost-complexity", "none"])
def test_a_size_picked_on_the_curve_is_what_regrowing_gives(prune):
    problem = problem_of(credit(), "Status")
    rows, tree = all_rows(problem), grown(problem, prune=prune)
    curve = size_curve(tree, problem, rows, Progress())
    picked = curve.subtree(4, tree)
    assert picked.structure.leaf_count == curve.leaves[4]
    assert same_tree(picked, picked.refit(problem, rows, Progress()))
    assert size_curve(picked, problem, rows, Progress(), curve) is curve


def test_stopping_rules_hold():
    problem = problem_of(credit(), "Status")
    tree = grown(problem, prune="none", max_depth=5, min_split=60, min_gain=0.01, max_leaves=9)
    structure, tally = tree.structure, tree.tally
    gini = 1 - (tally.means**2).sum(axis=1)
    gains = structure.savings(gini * tally.rows) / tally.rows
    assert structure.leaf_count == 9
    assert structure.depth.max() <= 5
    assert tally.rows[~structure.is_leaf].min() >= 60
    assert gains[~structure.is_leaf].min() >= 0.01


def rare_project(**settings):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.normal(size=(12_000, 6)), columns=list("abcdef"))
    risk = 1 / (1 + np.exp(5.6 - 1.2 * frame["a"] - 0.8 * frame["b"]))
    return project_of(frame.assign(y=random.random(len(frame)) < risk), "y", **settings)


def test_the_default_tree_ranks_a_rare_class():
    project = rare_project()
    split = project.partition.test
    actual = project.problem.target.values[split]
    assert actual.mean() < 0.015
    assert roc_auc_score(actual, project.tree.scores(project.table, split)[:, 1]) > 0.72
    assert (project.tree.node_predictions == project.tree.node_scores.argmax(axis=1)).all()


@pytest.mark.parametrize(
    "settings",
    [
        {"balance": "weights"},
        {"balance": "bootstrap"},
        {"class_weights": [1, 100]},
        {"costs": [[0, 1], [100, 0]]},
    ],
    ids=str,
)
def test_weights_and_costs_find_the_rare_class_and_keep_true_counts(settings):
    project = rare_project(**settings)
    training, split = project.partition.training, project.partition.test
    labels = project.problem.target.values
    predicted = project.tree.predict(project.table, split).predicted
    assert predicted[labels[split] == 1].mean() > 0.45
    assert project.tree.tally.counts[0].tolist() == np.bincount(labels[training]).tolist()


def sample(name):
    frame = pd.read_csv(FOLDER / "samples" / f"{name}.csv")
    return frame, frame.columns[-1]


@pytest.mark.parametrize(("prune", "holdout"), list(itertools.product(["auto", "none"], [None, 0])))
def test_looking_ahead_solves_the_interacting_columns(prune, holdout):
    tree = project_of(*sample("interacting"), holdout, lookahead=True, prune=prune).tree
    assert tree.structure.leaf_count <= 5
    assert [tree.schema.specs[at].name for at in tree.used_columns()] == ["x1", "x2"]


def test_one_oblique_test_solves_the_diagonal():
    tree = project_of(*sample("diagonal"), oblique=True).tree
    assert tree.structure.leaf_count == 2
    assert describe_split(tree.structure.split(0), tree.schema) == "x + y ≤ 20"


def test_oblique_tests_are_in_the_columns_own_units_and_only_where_they_help():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"debt": random.random(1500) * 900, "pay": random.random(1500) * 30})
    slanted = grown(
        problem_of(frame.assign(y=frame["debt"] > 30 * frame["pay"]), "y"), oblique=True
    )
    assert slanted.structure.split(0).weights == (1, -30)
    upright = grown(problem_of(frame.assign(y=frame["pay"] > 12), "y"), oblique=True)
    assert not isinstance(upright.structure.split(0), Oblique)


@pytest.mark.parametrize(
    ("intervals", "cuts"),
    [
        ("equal-width", (100, 200, 300)),
        ("equal-frequency", (25, 50, 75)),
        ("dynamic", (25, 50, 75)),
        ("supervised", (10, 40, 90)),
    ],
)
def test_intervals(intervals, cuts):
    values = np.array([0, *range(2, 100), 400.0])
    labels = np.digitize(values, [10.5, 40.5, 90.5]).astype(str)
    if intervals == "equal-width":
        values[-3:-1] = 150, 250
    tree = grown(problem_of({"x": values, "y": labels}, "y"), **FULL, intervals=intervals)
    assert tree.structure.split(0).cuts == cuts


def test_a_date_threshold_is_a_date():
    days = pd.to_datetime(["2024-03-01", "2024-03-04", "2024-03-09", "2024-04-01"])
    tree = grown(problem_of({"day": days, "y": list("aabb")}, "y"), **FULL)
    assert describe_split(tree.structure.split(0), tree.schema) == "day ≤ 2024-03-06"


def test_growing_stops_when_cancelled():
    problem, progress = problem_of(random_frame(0, 200_000, 3), "y"), Progress()
    threading.Timer(0.02, progress.cancel).start()
    with pytest.raises(Cancelled):
        TreeSettings(prune=Prune.COST_COMPLEXITY).fit(problem, all_rows(problem), progress)


def test_the_default_tree_is_the_same_when_it_grows_beside_its_folds(monkeypatch):
    random = np.random.default_rng(0)
    x, z = random.normal(size=(2, 90_000))
    problem, trees = problem_of({"x": x, "z": z, "y": x * z > random.normal(size=len(x))}, "y"), []
    # So many rows get three folds.
    for threads in ("1", "2"):
        monkeypatch.setenv("TREEWRIGHT_THREADS", threads)
        trees.append(grown(problem, max_depth=5))
    alone, beside = trees
    assert alone.structure.leaf_count > 4
    assert np.array_equal(alone.structure.numbers, beside.structure.numbers)
    assert np.array_equal(alone.node_scores, beside.node_scores)
