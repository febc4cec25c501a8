from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from engine.errors import UserError
from engine.progress import Progress
from engine.project.file import load_project, save_project
from engine.project.growing import grown_anyway, regrown
from engine.trees.core.criteria import Criterion
from engine.trees.core.presets import PRESETS
from engine.trees.core.splits import Cuts
from engine.trees.core.wording import describe_split
from engine.trees.editing.edits import prune_below, set_split
from engine.trees.editing.growth_edits import grow_level
from resources import FOLDER
from tests.tables import all_rows, grown, problem_of, project_of


def inputs(seed, rows):
    random = np.random.default_rng([seed, rows])
    frame = pd.DataFrame(random.normal(size=(rows, 4)), columns=list("abcd"))
    return random, frame.assign(group=random.choice(list("uvwxyz"), rows))


def noise(seed, rows, share):
    random, frame = inputs(seed, rows)
    if share is None:
        return frame.assign(y=random.normal(size=rows))
    return frame.assign(y=random.permutation(rows) < share * rows)


def leaves(frame, **settings):
    return grown(problem_of(frame, "y"), **settings).structure.leaf_count


@pytest.mark.parametrize(
    ("rows", "share"), [(25, 0.5), (25, None), (300, 0.1), (300, None), (2000, 0.01), (4000, 0.002)]
)
def test_noise_gives_one_leaf(rows, share):
    assert sum(leaves(noise(seed, rows, share)) == 1 for seed in range(20)) >= 18


@pytest.mark.parametrize("rates", [(0.3, 0.6), (0.01, 0.08), None])
def test_a_true_two_leaf_tree_comes_out_with_about_two(rates):
    found = []
    for seed in range(8):
        random, frame = inputs(seed, 2000)
        high = frame["a"] > 0
        y = (
            random.random(2000) < np.where(high, *rates)
            if rates
            else high + random.normal(size=2000)
        )
        found.append(leaves(frame.assign(y=y)))
    assert min(found) == np.median(found) == 2
    assert np.mean(found) < 3


@pytest.mark.parametrize("shape", ["uniform", "normal", "exponential"])
@pytest.mark.parametrize("slope", [1, -0.73, 0.137])
def test_one_clean_diagonal_takes_one_oblique_split(shape, slope):
    a, b, c = getattr(np.random.default_rng(0), shape)(size=(3, 5000))
    total = a + slope * b
    assert leaves({"a": a, "b": b, "c": c, "y": total > np.median(total)}, oblique=True) in (2, 3)


def test_penguins_are_not_split_on_two_missing_values():
    tree = project_of(pd.read_csv(FOLDER / "samples" / "penguins.csv"), "Species").tree
    assert 3 <= tree.structure.leaf_count <= 8
    assert tree.tally.rows.min() >= 5


def test_borrowers_give_the_textbook_tree():
    frame = pd.read_csv(FOLDER / "samples" / "borrowers.csv")
    automatic = project_of(frame, "Defaulted").tree
    textbook = project_of(frame, "Defaulted", prune="none", criterion="gini").tree
    described = [
        [
            describe_split(split, tree.schema)
            for at in range(len(tree.structure))
            if (split := tree.structure.split(at))
        ]
        for tree in (automatic, textbook)
    ]
    assert described[0] == described[1]
    assert automatic.node_scores.tolist() == textbook.node_scores.tolist()


def test_only_the_automatic_tree_takes_entropy_and_only_if_none_is_chosen():
    problem = problem_of(noise(0, 40, 0.5), "y")
    assert grown(problem).criterion is Criterion.ENTROPY
    assert grown(problem, criterion="gini").criterion is Criterion.GINI
    assert grown(problem, prune="none").criterion is Criterion.GINI
    assert PRESETS["cart"].criterion is PRESETS["hunt"].criterion is Criterion.GINI


def test_one_leaf_says_that_no_pattern_was_found_until_it_is_grown_anyway(tmp_path):
    save_project(tmp_path / "p", project_of(noise(1, 600, 0.3), "y"), {}, Progress())
    project = load_project(tmp_path / "p", Progress())[0]
    assert project.notes()[-1].startswith("No pattern was found")
    anyway = grown_anyway(project, Progress())
    assert 2 <= anyway.tree.structure.leaf_count <= 8
    assert not anyway.tree.notes()
    assert regrown(anyway, Progress()).tree.found_no_pattern
    with pytest.raises(UserError, match="No input can split"):
        grown_anyway(project_of({"a": [1] * 40, "y": list("ab" * 20)}, "y"), Progress())


def test_one_leaf_that_the_analyst_asked_for_says_nothing():
    _, frame = inputs(0, 200)
    problem = problem_of(frame.assign(y=frame["a"] > 0), "y")
    tree = grown(problem)
    assert not prune_below(tree, int(tree.structure.ids[0])).notes()
    for limit in ({"max_depth": 0}, {"max_leaves": 1}, {"chosen_leaves": 1}):
        assert not grown(problem, **limit).notes()


def skewed_classes(seed, classes):
    random, frame = inputs(seed, 400)
    score = frame["a"] + frame["b"] ** 2 + random.normal(size=400)
    bounds = np.quantile(score, [0.8, 0.9, 0.96][: classes - 1])
    return random, frame.assign(
        y=np.digitize(score, bounds).astype(str), w=random.random(400) + 0.1
    )


@pytest.mark.parametrize("seed", range(12))
def test_no_node_predicts_against_its_own_rows_even_after_hand_edits(seed):
    random, frame = skewed_classes(seed, 2 + seed % 3)
    problem = problem_of(frame, "y", **({"weight": "w"} if seed % 2 else {}))
    rows, tree = all_rows(problem), grown(problem)
    assert tree.shrinkage > 0
    for _ in range(8):
        node = int(random.choice(np.flatnonzero(tree.structure.is_leaf)))
        if random.random() < 0.5:
            with suppress(UserError):  # the leaf is pure, or too small to split
                tree = grow_level(tree, problem, rows, int(tree.structure.ids[node]), Progress())
        else:
            cut = Cuts(int(random.integers(4)), (float(2 * random.normal()),), 0)
            tree = set_split(tree, problem, rows, int(tree.structure.ids[node]), cut)
        totals, chosen = tree.tally.totals, (np.arange(len(tree.structure)), tree.node_predictions)
        assert totals[chosen] == pytest.approx(totals.max(axis=1))
        assert np.array_equal(tree.node_predictions, tree.node_scores.argmax(axis=1))
        assert tree.node_scores.sum(axis=1) == pytest.approx(1)
        assert tree.node_scores.min() >= 0


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize(
    "settings",
    [{"balance": "weights"}, {"balance": "bootstrap"}, {"class_weights": [1, 9]}],
    ids=str,
)
def test_balancing_decides_classes_but_probabilities_are_on_the_true_scale(settings, weight):
    _, frame = skewed_classes(0, 2)
    problem = problem_of(frame, "y", weight=weight)
    tree = grown(problem, prune="none", max_depth=3, **settings)
    said = tree.predict(problem.table)
    rare, size = frame["y"] == "1", frame["w"] if weight else pd.Series(np.ones(400))
    rate = (size * rare).groupby(said.leaves).transform("sum") / size.groupby(
        said.leaves
    ).transform("sum")
    assert said.scores[:, 1] == pytest.approx(rate)
    threshold = 0.1 if "class_weights" in settings else np.average(rare, weights=size)
    assert np.array_equal(said.predicted, rate > threshold + 1e-12)
    assert np.array_equal(said.predicted, tree.decision.classes(said.scores))
