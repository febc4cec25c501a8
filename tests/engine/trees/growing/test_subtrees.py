"""Growing depth first gives the tree that growing a level at a time does."""

import numpy as np
import pytest

from engine.errors import Cancelled
from engine.models.forests.settings import ForestSettings
from engine.progress import Progress
from engine.trees.core.routing import leaves_reached
from engine.trees.core.settings import Prune, TreeSettings
from engine.trees.core.structure import Structure
from engine.trees.core.tree import Tree
from engine.trees.growing.encoding import binned
from engine.trees.growing.members import MemberGrower
from engine.trees.growing.workspace import GrowthInputs, Randomness
from tests.engine.trees.growing.brute_force import random_frame
from tests.tables import all_rows, grown, problem_of

LARGEST = "engine.trees.growing.grower._MOST_SUBTREE_ENTRIES"


def assert_same(first, second):
    for name in ("nodes", "keys", "numbers", "depth", "next_id"):
        assert np.array_equal(getattr(first, name), getattr(second, name)), name


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("classes", "settings"),
    [
        (0, {}),
        (0, {"min_leaf": 3, "max_depth": 9}),
        (0, {"splits": "multiway", "intervals": "dynamic"}),
        (2, {}),
        (2, {"criterion": "gain-ratio", "guards": True}),
        (2, {"criterion": "entropy", "min_leaf": 2}),
        (5, {}),
        (5, {"criterion": "gain-ratio", "splits": "multiway"}),
    ],
)
def test_the_tree_is_the_same_wherever_subtrees_start(monkeypatch, classes, settings, weighted):
    frame = random_frame(classes, 7000, classes, weighted)
    problem = problem_of(frame, "y", weight="w") if weighted else problem_of(frame, "y")
    trees = []
    for threads, entries in (("1", 0), ("1", 10**9), ("3", 10**9), ("2", 200)):
        monkeypatch.setenv("TREEWRIGHT_THREADS", threads)
        monkeypatch.setattr(LARGEST, entries)
        trees.append(grown(problem, **{"prune": "none", "min_leaf": 1, **settings}))
    first = trees[0].structure
    assert_same(first, Structure.assemble(first.nodes, first.keys, first.numbers, len(first))[0])
    counted = Tree.counted(first, trees[0].recipe, problem, all_rows(problem)).tally
    for tree in trees:
        assert_same(tree.structure, first)
        assert np.array_equal(tree.tally.counts, counted.counts)
        assert np.allclose(tree.tally.totals, counted.totals, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("classes", [0, 5])
def test_a_forest_is_the_same_however_often_its_room_runs_out(monkeypatch, classes):
    problem = problem_of(random_frame(1, 3000, classes), "y")
    roomy = ForestSettings(trees=2).fit(problem, all_rows(problem), Progress())
    monkeypatch.setattr("engine.trees.growing.subtrees._FIRST_ROOM", 0)
    monkeypatch.setattr("engine.trees.growing.subtrees._FIRST_SLOTS", 0)
    tight = ForestSettings(trees=2).fit(problem, all_rows(problem), Progress())
    for first, second in zip(roomy.members, tight.members, strict=True):
        assert_same(first.structure, second.structure)
        assert np.array_equal(first.votes, second.votes)


@pytest.mark.parametrize("random_cuts", [False, True])
@pytest.mark.parametrize("classes", [0, 2, 5])
def test_out_of_bag_rows_reach_the_leaves_that_routing_gives(classes, random_cuts):
    random = np.random.default_rng(classes)
    frame = random_frame(classes, 2000, classes).assign(
        wide=random.integers(300, size=2000).astype(str)
    )
    problem = problem_of(frame, "y")
    rows, columns = all_rows(problem), problem.table.columns
    numeric = [at for at in problem.inputs if not columns[at].kind.has_levels]
    bins = {at: binned(columns[at], np.unique(columns[at].present())[::8]) for at in numeric}
    growth = GrowthInputs(problem, TreeSettings(prune=Prune.NONE).suited_to(problem), bins=bins)
    grower = MemberGrower(growth, rows, Randomness(2, random_cuts, len(rows)), Progress())
    for seed in (10, 20):
        structure, _, reached = grower.grow(seed, random.poisson(0.5, len(rows)), 99, rows)
        assert len(structure) > 300
        assert np.array_equal(reached, leaves_reached(structure, problem.table))


def test_a_subtree_can_be_cancelled_midway(monkeypatch):
    class Impatient(Progress):
        def report(self, fraction, text=""):
            if fraction and 0.2 < fraction < 1:
                self.cancel()
            super().report(fraction, text)

    monkeypatch.setenv("TREEWRIGHT_THREADS", "1")
    problem = problem_of(random_frame(0, 60_000, 0), "y")
    with pytest.raises(Cancelled):
        TreeSettings(prune=Prune.NONE, min_leaf=1).fit(problem, all_rows(problem), Impatient())
