"""A tree that the analyst has worked on changes only when they ask."""

import numpy as np
import pytest

from engine.data.core.roles import Role
from engine.data.core.table import Kind
from engine.evaluation.choice import Choice, On
from engine.evaluation.evaluation import evaluate
from engine.evaluation.folds import FoldPlan
from engine.progress import Progress
from engine.project.file import load_project, save_project
from engine.trees.core import marks
from engine.trees.core.routing import leaves_reached
from engine.trees.core.settings import Prune
from gui.data import steps
from tests.editing_tables import REGION, SIZE, mixed_frame
from tests.gui.driving import Key, pick, questions
from tests.gui.growing.test_growing import type_into


def shape(tree):
    structure = tree.structure
    return structure.ids.tolist(), [structure.split(at) for at in range(len(structure))]


def name_leaves(analyst):
    def change(project, _):
        tree = project.tree
        for leaf in tree.structure.ids[tree.structure.is_leaf].tolist():
            tree = marks.annotate(tree, leaf, f"Segment {leaf}", "")
        return project.with_model(tree)

    analyst.document.run("Name", change)
    analyst.settle()


def size_by_hand(analyst):
    plot = analyst.window.show_panel("pruning").plot
    analyst.settle()
    analyst.bot.keyClick(plot, Key.Key_Left)
    analyst.settle()


def prune_weakest(analyst):
    analyst.document.select_node(0)
    analyst.press(Key.Key_W)


@pytest.fixture
def grow(analyst):
    analyst.open(mixed_frame(900), prune=Prune.NONE, max_depth=3, min_leaf=30)
    return analyst.window.show_panel("grow")


@pytest.mark.parametrize("touch", [name_leaves, size_by_hand, prune_weakest])
def test_every_change_only_recounts_until_regrow(analyst, grow, tmp_path, touch):
    touch(analyst)
    document, before = analyst.document, analyst.tree
    unused = [at for at in before.schema.inputs if at not in before.used_columns()]
    for change in (
        lambda: type_into(analyst.bot, grow.controls["min_leaf"], "31"),
        lambda: type_into(analyst.bot, grow.controls["max_depth"], "5"),
        lambda: pick(analyst.bot, grow.controls["criterion"], "Entropy"),
        lambda: type_into(analyst.bot, grow.controls["holdout"], "20"),
        lambda: type_into(analyst.bot, grow.controls["seed"], "7"),
        lambda: steps.set_role(document, [before.schema.specs[unused[0]].name], Role.IGNORED),
        lambda: steps.exclude(document, np.arange(100), True),
    ):
        earlier = document.project
        change()
        analyst.settle()
        project, tree = document.project, analyst.tree
        assert project is not earlier and not questions(analyst.window)
        assert (shape(tree), tree.annotations) == (shape(before), before.annotations)
        reached = leaves_reached(tree.structure, project.table, project.partition.training)
        counts = np.bincount(reached, minlength=len(tree.structure))
        assert (tree.tally.rows * tree.structure.is_leaf == counts).all()
        assert "Regrow" in grow.note.text() and grow.lift_limit.text() == "Regrow"
    assert "no fair test" in " ".join(evaluate(project, Choice(), Progress()).cautions)
    save_project(tmp_path / "p.treewright", project, {}, Progress())
    reopened = load_project(tmp_path / "p.treewright", Progress())[0].tree
    assert reopened.is_touched and reopened.notes() == tree.notes()
    analyst.click(grow.lift_limit)
    assert analyst.tree.structure.depth.max() == 5
    assert analyst.tree.annotations == before.annotations
    assert not grow.note.isVisible()


@pytest.mark.parametrize("touch", [name_leaves, prune_weakest])
def test_taking_away_a_tested_column_or_the_target_asks(analyst, grow, touch):
    touch(analyst)
    before = analyst.document.project
    name = before.table.specs[before.tree.structure.split(1).column].name
    steps.set_role(analyst.document, ["w"], Role.TARGET)
    analyst.settle()
    assert "another target" in questions(analyst.window)[0].text()
    analyst.answer("Cancel")
    for reply in ("Cancel", "Discard"):
        assert analyst.document.project is before
        steps.set_role(analyst.document, [name], Role.IGNORED)
        analyst.settle()
        assert f"splits on “{name}”" in questions(analyst.window)[0].text()
        analyst.answer(reply)
    assert set(analyst.tree.structure.ids) < set(before.tree.structure.ids)


def test_splits_follow_their_levels_into_another_kind_and_order(analyst):
    analyst.open(mixed_frame(600), prune=Prune.NONE, max_depth=3, only_columns=("region", "size"))
    name_leaves(analyst)
    before = analyst.tree.predict(analyst.document.project.table).leaves
    assert analyst.tree.used_columns() == (REGION, SIZE)
    steps.set_kind(analyst.document, "size", Kind.NOMINAL)
    steps.set_order(analyst.document, "y", ["yes", "no"])
    steps.set_kind(analyst.document, "size", Kind.ORDINAL)
    analyst.settle()
    assert analyst.tree.schema.classes == ("yes", "no") and not analyst.document.busy
    assert (analyst.tree.predict(analyst.document.project.table).leaves == before).all()


@pytest.mark.parametrize("touch", [name_leaves, prune_weakest])
def test_folds_keep_to_the_size_of_the_tree_on_screen(analyst, grow, touch):
    touch(analyst)
    type_into(analyst.bot, grow.controls["max_depth"], "8")
    analyst.settle()
    made = evaluate(analyst.document.project, Choice(On.FOLDS, FoldPlan(3)), Progress())
    assert max(fold.leaves for fold in made.validation.results) <= analyst.tree.structure.leaf_count
    assert "procedure" in " ".join(made.notes)


def test_leaf_size_takes_a_share_of_the_training_rows(analyst, grow):
    type_into(analyst.bot, grow.controls["max_depth"], "Any")
    type_into(analyst.bot, grow.controls["min_leaf"], "3%")
    analyst.settle()
    assert grow.controls["min_leaf"].text() == "3%"
    assert analyst.tree.tally.rows[0] == 600 and analyst.tree.tally.rows.min() == 18


@pytest.mark.parametrize("model", [("--prune", "none"), ("--model", "forest", "--trees", "2")])
def test_min_leaf_takes_a_share_too(cli, tmp_path, model):
    mixed_frame(900).to_csv(tmp_path / "t.csv", index=False)
    scores = []
    for size in ("2.9%", "18"):
        flags = ("--target", "y", "--min-leaf", size, *model, "-o", tmp_path / "p.treewright")
        assert not cli("fit", tmp_path / "t.csv", *flags).status
        project = load_project(tmp_path / "p.treewright", Progress())[0]
        scores.append(project.model.scores(project.table))
    np.testing.assert_array_equal(*scores)
