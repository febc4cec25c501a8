import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from engine.progress import Progress
from engine.trees.core.routing import leaves_reached, rows_at
from engine.trees.core.splits import Cuts, Levels
from engine.trees.growing.candidates import candidates
from engine.trees.kernels.thresholds import cut_between
from tests.engine.trees.growing.brute_force import least_impurity, random_frame
from tests.tables import FULL, all_rows, grown, problem_of


def same_partition(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("criterion", "classes"),
    [(name, count) for name in ("gini", "entropy", "error") for count in (2, 4)]
    + [("variance", 0)],
)
def test_every_node_has_the_split_that_brute_force_finds(criterion, classes, seed):
    weighted, min_leaf = seed % 2, (1, 1, 4)[seed % 3]
    frame = random_frame(seed, (40, 170)[seed // 3], classes, weighted)
    problem = problem_of(frame, "y", weight="w" if weighted else None)
    rows = all_rows(problem)
    tree = grown(problem, criterion=criterion, prune="none", min_leaf=min_leaf, max_depth=3)
    for node in np.flatnonzero(~tree.structure.is_leaf):
        here = rows_at(tree.structure, node, problem.table, rows)
        offered = candidates(tree, problem, rows, node, Progress())
        expected = {
            at: least_impurity(problem, problem.table.columns[at], here, criterion, min_leaf)
            for at in problem.inputs
        }
        expected = {at: value for at, value in expected.items() if value is not None}
        assert {each.column: each.impurity for each in offered} == pytest.approx(expected, abs=1e-7)
        assert offered[0].impurity == pytest.approx(min(expected.values()), abs=1e-7)
        assert tree.structure.split(node) == offered[0].split


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("classes", [2, 5])
def test_the_same_partition_as_scikit_learn(criterion, classes):
    random = np.random.default_rng(classes)
    inputs = random.normal(size=(20_000, 5)).astype(np.float32).astype(float)
    labels = np.digitize(inputs[:, :3].sum(axis=1) + random.normal(size=20_000), range(classes - 1))
    frame = pd.DataFrame(inputs, columns=list("abcde")).assign(y=labels.astype(str))
    problem = problem_of(frame, "y")
    tree = grown(problem, criterion=criterion, prune="none", min_leaf=40, max_depth=4)
    peer = DecisionTreeClassifier(criterion=criterion, min_samples_leaf=40, max_depth=4)
    ours = leaves_reached(tree.structure, problem.table)
    assert same_partition(ours, peer.fit(inputs, labels).apply(inputs))


@pytest.mark.parametrize("limits", [{}, {"max_leaves": 17}])
def test_regression_trees_match_scikit_learn(limits):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(2000, 4)).astype(np.float32).astype(float)
    target = 1e4 + inputs[:, 0] * inputs[:, 1] + random.normal(size=2000)
    problem = problem_of(pd.DataFrame(inputs, columns=list("abcd")).assign(y=target), "y")
    tree = grown(problem, prune="none", min_leaf=5, **limits)
    peer = DecisionTreeRegressor(min_samples_leaf=5, max_leaf_nodes=limits.get("max_leaves"))
    expected = peer.fit(inputs, target).predict(inputs)
    assert tree.predict(problem.table).predicted == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"criterion": "gain-ratio"},
        {"criterion": "error"},
        {"splits": "multiway"},
        {"intervals": "dynamic"},
    ],
)
@pytest.mark.parametrize("classes", [2, 3])
def test_a_full_tree_leaves_only_inseparable_rows_mixed(settings, classes):
    frame = random_frame(1, 600, classes).drop(columns="number")
    problem = problem_of(frame, "y")
    tree = grown(problem, **FULL, **settings)
    leaves = leaves_reached(tree.structure, problem.table)
    for _, members in frame.groupby(leaves):
        assert members["y"].nunique() == 1 or len(members.drop(columns="y").drop_duplicates()) == 1
    assert tree.tally.rows[tree.structure.is_leaf].sum() == len(frame)
    assert tree.tally.rows.min() > 0


@pytest.mark.parametrize(
    "intervals", ["binary", "equal-width", "equal-frequency", "supervised", "dynamic"]
)
def test_leaves_keep_their_least_size(intervals):
    problem = problem_of(random_frame(2, 500, 3), "y")
    tree = grown(problem, prune="none", min_leaf=9, splits="multiway", intervals=intervals)
    assert tree.structure.leaf_count > 10
    assert tree.tally.rows.min() >= 9


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_any_thread_count_gives_the_same_tree(monkeypatch, classes):
    problem = problem_of(random_frame(3, 30_000, classes), "y")
    trees = []
    for threads in ("1", "2", "5"):
        monkeypatch.setenv("TREEWRIGHT_THREADS", threads)
        trees.append(grown(problem, **FULL).structure)
    for other in trees[1:]:
        assert np.array_equal(other.nodes, trees[0].nodes)
        assert np.array_equal(other.numbers, trees[0].numbers)


def test_whole_weights_act_as_repeated_rows():
    frame = random_frame(4, 300, 3)
    frame["w"] = np.random.default_rng(0).integers(1, 4, len(frame))
    weighted = problem_of(frame, "y", weight="w")
    repeated = problem_of(frame.loc[frame.index.repeat(frame["w"])], "y", ignored=frozenset("w"))
    first, second = grown(weighted, **FULL), grown(repeated, **FULL)
    assert np.array_equal(first.structure.numbers, second.structure.numbers)
    assert first.node_scores == pytest.approx(second.node_scores)


def test_values_one_float_apart_are_told_apart():
    values = 1.7e9 + np.spacing(1.7e9) * np.random.default_rng(0).permutation(400)
    problem = problem_of({"x": values, "y": np.where(values > np.sort(values)[199], "b", "a")}, "y")
    tree = grown(problem, **FULL)
    assert tree.tally.counts.tolist() == [[200, 200], [200, 0], [0, 200]]


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [(95, 100, 97.5), (70, 90, 80), (3, 4, 3.5), (12.3422, 12.3424, 12.3423), (0.1, 0.73, 0.4)],
)
def test_thresholds_are_short(low, high, cut):
    assert cut_between(float(low), float(high), False) == cut


def test_thresholds_lie_between_any_two_numbers():
    random = np.random.default_rng(0)
    for low in random.normal(size=2000) * 10.0 ** random.integers(-300, 300, 2000):
        high = np.nextafter(low + abs(low) * 10.0 ** random.integers(-18, 3), np.inf)
        assert low <= cut_between(low, high, False) < high


def test_missing_values_are_learned_or_follow_the_largest_branch():
    gaps = problem_of({"x": [1, 2, 3, 4, 5, None], "y": list("aabbba")}, "y")
    assert grown(gaps, **FULL).structure.split(0) == Cuts(0, (2.0,), 0)
    complete = problem_of({"x": list("ppqqq"), "y": list("aabbb")}, "y")
    assert grown(complete, **FULL).structure.split(0) == Levels(0, ((0,), (1,)), 1)


def test_thousands_of_levels_with_many_classes_split_cleanly():
    levels = np.arange(9000) % 3000
    problem = problem_of({"x": levels.astype(str), "y": (levels % 7).astype(str)}, "y")
    assert grown(problem, **FULL).structure.leaf_count == 7


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("seed", range(4))
def test_passing_over_blocks_misses_no_cut(criterion, seed):
    """Equal weights change no split, but make the search try every cut."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(9000, 4)).round(seed + 2), columns=list("abcd"))
    frame["y"] = random.random(9000) < 1 / (1 + np.exp(seed - np.sin(3 * frame["a"]) - frame["b"]))
    frame["a"] = frame["a"].mask(random.random(9000) < 0.1 * seed)
    settings = {"criterion": criterion, "prune": "none", "min_leaf": 1 + 9 * seed, "max_depth": 7}
    plain = grown(problem_of(frame, "y"), **settings).structure
    weighted = grown(problem_of(frame.assign(w=2.0), "y", weight="w"), **settings).structure
    assert np.array_equal(plain.nodes, weighted.nodes)
    assert np.array_equal(plain.numbers, weighted.numbers)


@pytest.mark.parametrize("splits", ["binary", "multiway"])
def test_the_growers_counts_are_those_of_routing_the_rows(splits):
    frame = random_frame(5, 6000, 3).assign(many=(np.arange(6000) % 700).astype(str))
    problem = problem_of(frame, "y")
    tree = grown(problem, **FULL, splits=splits)
    recounted = tree.recounted(tree.structure, problem, all_rows(problem))
    assert np.array_equal(tree.tally.counts, recounted.tally.counts)
