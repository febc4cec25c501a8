import numpy as np
import pandas as pd
import pytest

from engine.errors import Cancelled
from engine.progress import Progress
from engine.trees.analysis import stability
from engine.trees.analysis.stability import Stability, measure_stability, resampled
from engine.trees.analysis.stability_figures import NO_SPLIT, node_figures, same_grouping
from engine.trees.core.routing import rows_at
from engine.trees.core.splits import Cuts, Levels
from engine.trees.editing.edits import set_split
from resources import FOLDER
from tests.tables import all_rows, grown, problem_of


def noisy(count=300, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.random((count, 2)), columns=["a", "b"])
    frame["kind"] = random.choice(list("uvwx"), count)
    score = 2 * (frame.a > 0.5) + frame.kind.isin(["u", "w"]) + random.normal(0, 0.6, count)
    return frame.assign(b=frame.b.mask(frame.b < 0.1), y=np.where(score > 1.5, "yes", "no"))


def measured(tree, problem, samples=12, rows=None):
    rows = all_rows(problem) if rows is None else rows
    return measure_stability(tree, problem, rows, samples, Progress())


def figures(tree, problem, samples=12):
    return node_figures(measured(tree, problem, samples), Progress())


@pytest.mark.parametrize("settings", [{}, {"splits": "multiway"}, {"min_leaf": 25}])
def test_each_test_is_the_one_grown_on_the_drawn_rows_that_reach_its_node(settings):
    settings = {"prune": "none", "min_leaf": 3, **settings}
    problem = problem_of(noisy(), "y")
    tree = grown(problem, max_depth=3, **settings)
    found = measured(tree, problem, 4)
    assert len(found.nodes) > 3
    for sample, splits in enumerate(found.samples):
        drawn = resampled(problem, all_rows(problem), tree.recipe.seed, sample)
        for node, split in zip(found.nodes, splits, strict=True):
            here = rows_at(tree.structure, node, drawn.table, all_rows(drawn))
            assert split == grown(drawn, here, max_depth=1, **settings).structure.split(0)


def test_samples_are_drawn_with_replacement_from_the_training_rows_alone():
    problem = problem_of({"x": np.arange(2000.0), "y": np.arange(2000.0)}, "y")
    first, second = (
        resampled(problem, np.arange(0, 2000, 2), 1, at).table["x"].values for at in (0, 1)
    )
    assert len(first) == 1000
    assert not (first % 2).any()
    assert len(set(first)) == pytest.approx(632, abs=35)
    assert set(first) != set(second)


def test_a_clear_cut_is_steady_and_a_chance_one_is_not():
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.random((400, 5)), columns=list("abcde"))
    problem = problem_of(frame.assign(y=5 * (frame.a > 0.3) + random.normal(size=400)), "y")
    root, *below = figures(grown(problem, prune="none", max_depth=2, min_leaf=10), problem, 30)
    assert (root.column, root.chosen, root.choices) == ("a", 1, [("a", 1)])
    assert all(0.28 < float(end) < 0.32 for end in root.cut_ranges[0])
    assert root.rows_moved < 0.01
    assert np.mean([node.chosen for node in below]) < 0.7
    assert all(sum(share for _, share in node.choices) == pytest.approx(1) for node in below)


def test_worked_figures():
    problem = problem_of({"x": np.arange(10.0), "z": np.zeros(10), "y": list("aaaaabbbbb")}, "y")
    tree = grown(problem, prune="none")
    assert tree.structure.split(0).cuts == (4,)
    splits = [Cuts(0, (4.5,), 0), Cuts(0, (6.5,), 0), Cuts(0, (3.5,), 0), Cuts(1, (0.5,), 0), None]
    made = Stability(tree, np.array([0]), [np.arange(10.0)], tuple([split] for split in splits))
    (root,) = node_figures(made, Progress())
    assert root.choices == [("x", 0.6), ("z", 0.2), (NO_SPLIT, 0.2)]
    assert (root.cut_ranges, root.brief) == ([("3.5", "6.5")], "moves 10%")
    assert root.rows_moved == pytest.approx((0 + 2 + 1) / 3 / 10)


@pytest.mark.parametrize(
    ("groups", "same"),
    [
        (((2, 3), (0, 1)), True),
        (((0,), (2, 3)), True),
        (((0, 1, 4), (2, 3)), True),
        (((0,), (1, 2, 3)), False),
        (((0, 1), (2,), (3,)), False),
        (((0, 1), (4,)), False),
    ],
)
def test_groupings_are_compared_on_shared_levels_in_any_order(groups, same):
    assert same_grouping(Levels(0, ((0, 1), (2, 3)), 0), Levels(0, groups, 0)) is same


def test_a_level_that_could_go_either_way_is_named():
    kind = np.repeat(["good", "bad", "torn"], 60)
    y = np.concatenate([["p"] * 60, ["q"] * 60, ["p", "q"] * 30])
    problem = problem_of({"kind": kind, "y": y}, "y")
    (root,) = figures(grown(problem, prune="none", max_depth=1), problem, 40)
    assert [name for name, _ in root.groupings] == ["As in your tree", "Moves “torn”"]
    assert 0.2 < root.same_grouping < 0.8


def test_a_hand_made_test_is_measured_against_the_growers_choice():
    problem = problem_of(noisy(), "y")
    tree = grown(problem, prune="none", max_depth=2)
    tree = set_split(tree, problem, all_rows(problem), 0, Cuts(1, (0.5,), 0))
    root, *below = figures(tree, problem)
    assert (root.column, root.chosen, root.choices[0][0]) == ("b", 0, "a")
    assert root.sentence.startswith("No sample")
    assert below
    assert all(node.whole_path == 0 for node in below)


@pytest.mark.parametrize(
    ("sample", "settings", "column"),
    [
        ("diagonal", {"oblique": True}, "x + y"),
        ("diagonal", {"intervals": "equal-frequency"}, None),
        ("interacting", {"lookahead": True}, None),
    ],
)
def test_the_trees_own_kind_of_search_is_used(sample, settings, column):
    problem = problem_of(pd.read_csv(FOLDER / "samples" / f"{sample}.csv")[::2], "Class")
    tree = grown(problem, prune="none", max_depth=2 if sample == "interacting" else 1, **settings)
    root = figures(tree, problem, 4)[0]
    assert {name for name, _ in root.choices} <= ({column} if column else {"x", "y", "x1", "x2"})
    assert root.sentence


def test_cuts_on_dates_and_ordered_levels_are_worded_as_such():
    days = pd.date_range("2021-03-01", periods=4).repeat(30)
    sizes = pd.Categorical.from_codes(np.arange(120) // 30, list("smlx"), ordered=True)
    for values, start in ((days, "2021-03-02"), (sizes, "m")):
        problem = problem_of({"x": values, "y": np.repeat(["a", "b"], 60)}, "y")
        assert figures(grown(problem), problem)[0].cut_ranges[0][0].startswith(start)


def test_only_the_largest_nodes_of_a_huge_tree_are_regrown(monkeypatch):
    monkeypatch.setattr(stability, "MOST_NODES", 6)
    problem = problem_of(noisy(), "y")
    tree = grown(problem, prune="none", min_leaf=1)
    found = measured(tree, problem, 2)
    inner = np.sort(tree.tally.rows[~tree.structure.is_leaf])
    assert sorted(tree.tally.rows[found.nodes]) == inner[-6:].tolist()
    assert len(node_figures(found, Progress())) == 6


def test_cancelling_leaves_the_samples_done_so_far():
    class Impatient(Progress):
        def report(self, fraction, text=""):
            if fraction >= 0.03:
                raise Cancelled

    problem, progress = problem_of(noisy(), "y"), Impatient()
    tree = grown(problem, max_depth=2)
    with pytest.raises(Cancelled):
        measure_stability(tree, problem, all_rows(problem), 100, progress)
    assert progress.partial.samples == measured(tree, problem, 3).samples
