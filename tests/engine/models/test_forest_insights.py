"""A forest's members, permutation importance and graph of columns."""

from dataclasses import replace

import networkx
import numpy as np
import pandas as pd
import pytest

from engine.data.core.partition import Part, PartitionSettings
from engine.data.core.problem import Problem
from engine.data.core.roles import Roles
from engine.data.core.table import Column, Table
from engine.errors import Cancelled, UserError
from engine.models.forests.fitting import bootstrap
from engine.models.forests.interactions import column_graph, used_beneath, write_graphml
from engine.models.forests.permutation import Loss, permutation_importance
from engine.models.forests.permutation_scorer import PermutationScorer
from engine.models.forests.settings import ForestSettings
from engine.progress import Progress
from engine.project import models
from engine.project.file import load_project, save_project
from engine.project.forest_members import member_tree, with_member_copy
from engine.project.project import Project
from engine.trees.core.routing import leaves_reached
from resources import FOLDER
from tests.tables import table_of


def forested(frame, target="y", partition=None, weight=None, **settings):
    project = Project.start(table_of(frame), Roles(target, weight=weight), partition=partition)
    return models.with_fitted(project, ForestSettings(**{"trees": 25, **settings}), "F", Progress())


def uniform(count=600, columns="abcd"):
    values = np.random.default_rng(0).random((count, len(columns)))
    return pd.DataFrame(values, columns=list(columns))


def signal(classes=True, count=600):
    frame = uniform(count)
    y = 3 * frame.a + frame.b
    frame["kind"] = pd.Series(np.resize(list("uvw"), count)).mask(frame.c < 0.1)
    return frame.assign(
        y=pd.cut(y, classes + 1, labels=list("pqr")[: classes + 1]) if classes else y
    )


def shuffled(project):
    return permutation_importance(project.model, project.problem, project.partition, Progress())


def graph_of(project):
    ranked = shuffled(project).ranked()
    return column_graph(project.model, project.problem, project.partition, ranked, Progress())


def clear_pairs(graph):
    return [{graph.names[at] for at in link[:2]} for link in graph.links if link.clear]


@pytest.mark.parametrize("classes", [0, 1, 2])
@pytest.mark.parametrize("weight", [None, "d"])
def test_members_shown_as_trees_vote_as_in_the_forest(classes, weight):
    project = forested(signal(classes), weight=weight, trees=4, min_leaf=4)
    forest, table, rows = project.model, project.table, project.partition.training
    trees = [member_tree(forest, at, project.problem, rows) for at in range(4)]
    votes = np.mean([tree.scores(table) for tree in trees], axis=0)
    np.testing.assert_allclose(votes, forest.scores(table), atol=1e-6)
    for at, tree in enumerate(trees):
        draws = bootstrap(forest.recipe.seed, at, rows, project.problem)
        drawn = np.bincount(leaves_reached(tree.structure, table), draws, len(tree.structure))
        leaves = tree.structure.is_leaf
        np.testing.assert_array_equal(tree.tally.rows[leaves], drawn[leaves])


def test_a_copy_is_recounted_and_survives_saving(tmp_path):
    project = forested(signal(), trees=3)
    copied = with_member_copy(with_member_copy(project, "F", 2), "F", 2)
    assert list(copied.models) == ["F", "Tree 3 of F", "Tree 3 of F 2"]
    assert copied.tree.structure is project.model.members[2].structure
    labels = project.problem.target.values[project.partition.training]
    assert copied.tree.tally.counts[0].tolist() == np.bincount(labels).tolist()
    save_project(tmp_path / "c.treewright", copied, {}, Progress())
    reopened = load_project(tmp_path / "c.treewright", Progress())[0]
    np.testing.assert_array_equal(
        reopened.tree.scores(project.table), copied.tree.scores(project.table)
    )
    with pytest.raises(UserError, match="tree 4"):
        with_member_copy(project, "F", 3)


@pytest.mark.parametrize("holdout", [0.0, 0.4])
@pytest.mark.parametrize(("classes", "loss"), [(0, Loss.RMSE), (1, Loss.ERROR), (2, Loss.BRIER)])
def test_shuffling_tells_signal_from_noise(monkeypatch, holdout, classes, loss):
    project = forested(signal(classes), partition=PartitionSettings(holdout))
    found = shuffled(project)
    a, b, *noise = (found.rises[loss][at] for at in range(5))
    assert found.out_of_bag == (holdout == 0)
    assert a.value > 2 * b.value > 6 * b.standard_error > 0
    assert all(abs(each.value) < b.value / 4 for each in noise)
    assert found.ranked()[:2] == [0, 1]
    monkeypatch.setenv("TREEWRIGHT_THREADS", "1")
    assert shuffled(project) == found


@pytest.mark.parametrize(("classes", "loss"), [(0, Loss.RMSE), (2, Loss.ERROR)])
def test_unshuffled_out_of_bag_rows_give_the_forests_own_error(classes, loss):
    project = forested(signal(classes), partition=PartitionSettings(0.0), weight="d", trees=6)
    assert shuffled(project).baseline[loss] == pytest.approx(project.model.out_of_bag[-1])


def test_the_rise_is_what_shuffling_by_hand_gives():
    project = forested(signal(0))
    rows, random, columns = project.partition.test, np.random.default_rng(5), project.table.columns

    def rmse(first):
        predicted = project.model.scores(
            Table((Column(columns[0].spec, first), *columns[1:])), rows
        )
        return np.sqrt(np.mean((predicted[:, 0] - columns[-1].values[rows]) ** 2))

    errors = []
    for _ in range(20):
        values = columns[0].values.copy()
        values[rows] = random.permutation(values[rows])
        errors.append(rmse(values))
    expected = np.mean(errors) - rmse(columns[0].values)
    assert shuffled(project).rises[Loss.RMSE][0].value == pytest.approx(expected, rel=0.06)


@pytest.mark.parametrize("holdout", [0.0, 0.3])
def test_sealed_rows_play_no_part(holdout):
    project = forested(signal(0), partition=PartitionSettings(holdout, sealed=0.2), trees=6)
    sealed = project.partition.parts == Part.SEALED
    spoiled = (Column(at.spec, np.where(sealed, 0, at.values)) for at in project.table.columns)
    other = replace(project, problem=Problem(Table(tuple(spoiled)), project.problem.roles))
    assert shuffled(other) == shuffled(project)
    np.testing.assert_array_equal(graph_of(other).strength, graph_of(project).strength)


def test_many_rows_are_sampled_and_the_work_can_be_cancelled():
    project, progress = forested(signal(), trees=2), Progress()
    scorer = PermutationScorer(project.model, project.problem, project.partition, 50, progress)
    assert (len(scorer.rows), scorer.repeats) == (50, 1)
    assert set(scorer.rows) <= set(project.partition.test)
    progress.cancel()
    with pytest.raises(Cancelled):
        permutation_importance(project.model, project.problem, project.partition, progress)


def test_use_beneath_is_what_walking_each_drawn_row_gives():
    project = forested(signal(), trees=1)
    member, rows = project.model.members[0], project.partition.training
    draws = bootstrap(project.model.recipe.seed, 0, rows, project.problem)
    expected = np.zeros((5, 5))
    for row, leaf in zip(rows, leaves_reached(member.structure, project.table, rows), strict=True):
        met = list(
            dict.fromkeys(member.structure.nodes["column"][member.structure.path(leaf)[:-1]])
        )
        for at, lower in enumerate(met):
            expected[met[:at], lower] += draws[row] / draws.sum()
    np.testing.assert_allclose(used_beneath(member, range(5)), expected, atol=1e-6)


@pytest.mark.parametrize("extra", [False, True])
def test_the_graph_finds_the_pair_in_the_interacting_sample(extra):
    frame = pd.read_csv(FOLDER / "samples" / "interacting.csv")
    graph = graph_of(forested(frame, "Class", extra=extra))
    assert clear_pairs(graph) == [{"x1", "x2"}]
    assert graph.links[0].strength > 0.6


def test_the_graph_tells_an_interaction_from_stronger_effects_that_add_up():
    frame = uniform(2000, "abcde")
    product = 3 * (frame.c - 0.5) * np.sign(frame.d - 0.5)
    graph = graph_of(forested(frame.assign(y=4 * frame.a + 4 * frame.b + product), trees=60))
    assert set(graph.names[:2]) == {"a", "b"}
    assert clear_pairs(graph)[0] == {"c", "d"}
    assert {"a", "b"} not in clear_pairs(graph)


@pytest.mark.parametrize("holdout", [0.0, 0.4])
def test_the_whims_of_a_few_trees_make_no_links(holdout):
    frame = uniform(3000, "abcdef")
    y = frame.a + np.random.default_rng(1).normal(0, 0.1, len(frame)) > 0.5
    project = forested(frame.assign(y=y), partition=PartitionSettings(holdout), trees=16)
    assert clear_pairs(graph_of(project)) == []


def test_forests_of_stumps_or_of_lone_roots_have_no_links():
    assert graph_of(forested(signal(), max_depth=1, trees=1)).links == []
    assert graph_of(forested(signal(), max_depth=0)).names == []


def test_graphml_reads_back(tmp_path):
    graph = graph_of(forested(signal().rename(columns={"a": "<a & \x01>"}), trees=5))
    write_graphml(graph, tmp_path / "g.graphml")
    read = networkx.read_graphml(tmp_path / "g.graphml", int)
    assert read.nodes[0]["label"] == "<a & \ufffd>"
    np.testing.assert_array_equal(networkx.to_numpy_array(read, weight="beneath"), graph.beneath)
    assert read.edges[0, 1]["weight"] == graph.strength[0, 1]
