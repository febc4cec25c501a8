import numpy as np
import pytest

from engine.data.core.options import GUESS_ALL
from engine.data.core.partition import PartitionSettings
from engine.data.core.roles import Roles
from engine.errors import UserError
from engine.progress import Progress
from engine.project import labelling
from engine.project.file import load_project, save_project
from engine.project.growing import regrown, with_tree_settings
from engine.project.losses import losses
from engine.project.project import Project
from engine.project.refreshing import read_for_refresh, refreshed
from engine.trees.core.settings import Prune, TreeSettings
from engine.trees.core.splits import Cuts
from engine.trees.editing import edits
from engine.trees.editing.assigning import set_action, with_actions
from tests.policies import book, leaf_actions, policy
from tests.tables import table_of

GIVEN = {3: "Decline", 4: "Refer", 5: "Approve", 6: "Approve"}


def test_an_action_goes_to_every_leaf_below_a_node_and_can_be_taken_away():
    tree = policy().tree
    assert leaf_actions(tree) == GIVEN
    assert leaf_actions(set_action(tree, [5, 1], " approve ")) == dict.fromkeys(GIVEN, "Approve")
    assert leaf_actions(set_action(tree, [5], "")) == {**GIVEN, 5: ""}
    assert set_action(tree, [6], "Approve") is tree
    assert not set_action(tree, [0], "").actions
    with pytest.raises(UserError, match="at most 60"):
        set_action(tree, [5], "x" * 61)


def test_splitting_keeps_the_action_and_pruning_keeps_one_that_the_leaves_share():
    project = policy()
    tree, task = project.tree, (project.problem, project.partition.training)
    split = edits.set_split(tree, *task, 4, Cuts(1, (1500.0,), 0))
    assert leaf_actions(split) == {3: "Decline", 7: "Refer", 8: "Refer", 5: "Approve", 6: "Approve"}
    assert "action" not in losses(project, project.with_model(split))
    shared = edits.prune_below(tree, 2)
    assert leaf_actions(shared)[2] == "Approve"
    assert "action" not in losses(project, project.with_model(shared))
    mixed = edits.prune_below(tree, 1)
    assert leaf_actions(mixed)[1] == ""
    assert "1 leaf without an action" in losses(project, project.with_model(mixed))
    assert not losses(project, project.with_model(set_action(tree, [0], "")))


def grown():
    project = Project.start(table_of(book()), Roles("status"), partition=PartitionSettings(0))
    project = with_tree_settings(TreeSettings(prune=Prune.NONE), project, Progress())
    tree = project.tree
    high = tree.node_scores[:, project.positive] > 0.1
    return project.with_model(with_actions(tree, {"Decline": high, "Approve": ~high}))


def row_actions(project):
    return [leaf_actions(project.tree)[at] for at in project.tree.predict(project.table).leaves]


def test_a_tree_with_actions_is_only_recounted_and_regrowing_keeps_those_that_still_apply():
    project = grown()
    assert project.tree.is_touched
    held = project.with_data(Progress(), partition=PartitionSettings(0.5))
    assert held.tree.only_recounted and row_actions(held) == row_actions(project)
    assert row_actions(regrown(project, Progress())) == row_actions(project)
    stump = with_tree_settings(TreeSettings(prune=Prune.NONE, max_depth=1), project, Progress())
    assert all(
        now in (was, "") for was, now in zip(*map(row_actions, (project, stump)), strict=True)
    )
    assert "" in row_actions(stump) and "without an action" in losses(project, stump)


def test_actions_and_money_are_saved_and_follow_renaming(tmp_path):
    project = policy()
    save_project(tmp_path / "p.treewright", project, {}, Progress())
    opened, _ = load_project(tmp_path / "p.treewright", Progress())
    assert (leaf_actions(opened.tree), opened.payoffs) == (GIVEN, project.payoffs)
    renamed = labelling.renamed(project, "balance", "owed", Progress())
    renamed = labelling.labelled(renamed, "status", {"bad": "default"}, Progress())
    assert (renamed.payoffs[1].outcome, renamed.payoffs[1].column) == ("default", "owed")
    assert leaf_actions(renamed.tree) == GIVEN


def test_another_target_clears_them_after_asking():
    project = policy()
    other = project.with_data(Progress(), roles=Roles("balance"))
    assert not other.tree.actions and not other.payoffs
    assert "money" in losses(project, other)


def test_any_assignment_to_leaves_reads_back():
    tree, random = grown().tree, np.random.default_rng(0)
    leaves = tree.structure.is_leaf
    for _ in range(50):
        drawn = random.choice(["", "a", "b"], len(leaves))
        tree = with_actions(tree, {name: drawn == name for name in ("", "a", "b")})
        assert list(leaf_actions(tree).values()) == drawn[leaves].tolist()


def test_refresh_keeps_the_actions_and_the_money(tmp_path):
    project, later = (
        policy(holdout=0.3),
        book().iloc[::-1, ::-1].assign(status=book().status.values),
    )
    later.to_csv(tmp_path / "later.csv", index=False)
    read = read_for_refresh(project, tmp_path / "later.csv", GUESS_ALL, Progress())
    after = refreshed(project, read, Progress()).after
    assert (leaf_actions(after.tree), after.payoffs) == (GIVEN, project.payoffs)
    assert "action" not in losses(project, after)
