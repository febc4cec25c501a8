"""A table of counts gives the trees of its expanded form."""

import numpy as np
import pytest

from engine.progress import Progress
from engine.trees.analysis.observed import observe_training
from engine.trees.analysis.stability import measure_stability
from engine.trees.editing.profiles import NodeRows, profile_of
from engine.trees.growing.candidates import candidates
from tests.counted_tables import admissions, expanded, mixed
from tests.tables import all_rows, grown, problem_of

TARGETS = ("two", "three", "number")


def both(frame, weight=None):
    roles = {"weight": weight, "ignored": frozenset({"w"})}
    return problem_of(frame, "y", count="n", **roles), problem_of(expanded(frame), "y", **roles)


def assert_same_trees(ours, theirs):
    nodes = range(len(theirs.structure))
    assert len(ours.structure) == len(nodes) > 1
    assert [ours.structure.split(at) for at in nodes] == [
        theirs.structure.split(at) for at in nodes
    ]
    np.testing.assert_array_equal(ours.tally.counts, theirs.tally.counts)
    np.testing.assert_allclose(ours.node_scores, theirs.node_scores, atol=1e-9)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize(
    "settings",
    [
        {"min_leaf": 12},
        {"min_leaf": 1, "min_split": 60},
        {"min_leaf": 15, "splits": "multiway", "intervals": "dynamic"},
        {"min_leaf": 15, "intervals": "equal-frequency"},
        {"min_leaf": 15, "intervals": "supervised"},
        {"max_leaves": 7},
        {"max_depth": 2, "oblique": True},
        {"max_depth": 2, "lookahead": True},
    ],
    ids=str,
)
def test_the_same_splits_sizes_and_estimates(target, weight, settings):
    problems = both(mixed(target), weight)
    assert_same_trees(*(grown(each, prune="none", **settings) for each in problems))


@pytest.mark.parametrize("target", TARGETS[:2])
@pytest.mark.parametrize(
    "settings",
    [
        {"prune": "pessimistic", "criterion": "gain-ratio", "guards": True, "min_leaf": 2},
        {"prune": "none", "criterion": "entropy", "min_leaf": 20},
        {"prune": "none", "balance": "weights", "min_leaf": 20},
    ],
    ids=str,
)
def test_the_same_with_settings_for_classes(target, settings):
    assert_same_trees(*(grown(each, **settings) for each in both(mixed(target, 1))))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("weight", [None, "w"])
def test_the_same_candidates_profiles_and_intervals(target, weight):
    def figures(problem):
        tree, rows = grown(problem, prune="none", max_depth=2), all_rows(problem)
        found = candidates(tree, problem, rows, 1, Progress())
        node = NodeRows.of(tree, problem, rows, 1)
        profiles = [profile_of(node, each.split) for each in found]
        return [each.split for each in found], [
            [each.gain for each in found],
            [each.children.rows for each in found],
            [
                profile.children(each.split).rows
                for profile, each in zip(profiles, found, strict=True)
            ],
            [profile.missing_rows for profile in profiles],
            observe_training(tree, problem, rows).bounds(),
        ]

    (our_splits, ours), (their_splits, theirs) = map(figures, both(mixed(target), weight))
    assert our_splits == their_splits
    for found, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("prune", ["auto", "cost-complexity", "reduced-error"])
@pytest.mark.parametrize("times", [1, 10**8])
def test_a_tree_is_sized_on_folds_of_cases(prune, times):
    problem = problem_of(admissions(times), "Admit", count="n")
    tree = grown(problem, prune=prune)
    assert tree.tally.rows[0] == 4526 * times
    assert problem.table.specs[tree.structure.split(0).column].name == "Dept"
    right = tree.tally.counts[tree.structure.is_leaf].max(axis=1).sum()
    assert right / (4526 * times) == pytest.approx(0.7059, abs=1e-4)


def test_counts_without_a_pattern_give_no_tree():
    frame = admissions()
    frame["n"] = np.random.default_rng(0).multinomial(5000, np.full(24, 1 / 24))
    assert len(grown(problem_of(frame, "Admit", count="n")).structure) == 1


def test_stability_resamples_cases():
    problem = problem_of(admissions(), "Admit", count="n")
    tree = grown(problem, prune="none", max_depth=1)
    found = measure_stability(tree, problem, all_rows(problem), 10, Progress())
    assert {sample[0] for sample in found.samples} == {tree.structure.split(0)}
