"""After any sequence of edits the counts are true, undo is exact and saving loses nothing."""

import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from engine.data.core.partition import PartitionSettings
from engine.data.core.roles import Roles
from engine.errors import UserError
from engine.progress import Progress
from engine.project.file import load_project, save_project
from engine.project.history import History
from engine.project.project import Project
from engine.trees.core import marks
from engine.trees.core.settings import Balance, Prune, TreeSettings
from engine.trees.core.structure import Mark
from engine.trees.editing import edits, growth_edits
from engine.trees.fitting.fit import regrow_tree
from tests.editing_tables import any_test, assert_tally_of, mixed_frame, plain_branch
from tests.tables import table_of

PICK = st.integers(0, 10_000)
RECIPES = st.builds(
    TreeSettings,
    prune=st.sampled_from([Prune.NONE, Prune.AUTO, Prune.PESSIMISTIC]),
    max_depth=st.integers(1, 4),
    min_leaf=st.sampled_from([1, 8]),
    balance=st.just(Balance.NONE),
)


def fingerprint(project):
    tree, structure = project.tree, project.tree.structure
    prediction = tree.predict(project.table)
    return (
        [structure.split(node) for node in range(len(structure))],
        [structure.nodes[name].tolist() for name in ("id", "parent", "marks", "fixed_class")],
        dict(tree.annotations),
        tree.tally.counts.tolist(),
        prediction.leaves.tolist(),
        prediction.predicted.tolist() if tree.schema.classes else None,
    )


def chosen_tests(tree, marked):
    structure = tree.structure
    return {int(structure.ids[at]): structure.split(at) for at in np.flatnonzero(marked)}


class Editing(RuleBasedStateMachine):
    numeric = False

    @initialize(weighted=st.booleans(), recipe=RECIPES, from_root=st.booleans())
    def start(self, weighted, recipe, from_root):
        table = table_of(mixed_frame(120, self.numeric))
        roles = Roles("y", weight="w") if weighted else Roles("y")
        project = Project.start(table, roles, partition=PartitionSettings(0.25))
        self.problem, self.rows = project.problem, project.partition.training
        tree = edits.lone_root(recipe, self.problem, self.rows)
        if not from_root:
            tree = tree.recipe.fit(self.problem, self.rows, Progress())
        self.history = History("Open", project.with_model(tree))
        self.seen = [fingerprint(self.history.project)]

    @property
    def tree(self):
        return self.history.project.tree

    def node_id(self, pick):
        return int(self.tree.structure.ids[pick % len(self.tree.structure)])

    def step(self, edit, *arguments, rows=True, automatic=False):
        before = self.tree
        with suppress(UserError):
            after = edit(before, *([self.problem, self.rows] if rows else []), *arguments)
            kept = Mark.LOCKED | (Mark.HAND if automatic else Mark(0))
            now = chosen_tests(after, np.ones(len(after.structure)))
            for node_id, split in chosen_tests(before, before.structure.marked(kept)).items():
                assert now[node_id] == split
            self.history.push("Edit", self.history.project.with_model(after))
            self.seen[self.history.position :] = [fingerprint(self.history.project)]

    @rule(pick=PICK, split=any_test(), regrow=st.booleans())
    def set_a_test(self, pick, split, regrow):
        if regrow:
            self.step(growth_edits.set_split_and_regrow, self.node_id(pick), split, Progress())
        else:
            self.step(edits.set_split, self.node_id(pick), split)

    @rule(pick=PICK, name=st.sampled_from(["split_best", "grow_level", "grow_subtree"]))
    def grow(self, pick, name):
        self.step(getattr(growth_edits, name), self.node_id(pick), Progress())

    @rule(pick=PICK)
    def prune_below(self, pick):
        self.step(edits.prune_below, self.node_id(pick), rows=False)

    @rule(pick=PICK)
    def prune_weakest(self, pick):
        self.step(edits.prune_weakest, self.node_id(pick), rows=False, automatic=True)

    @rule(pick=PICK, other=PICK)
    def merge(self, pick, other):
        structure = self.tree.structure
        if partners := edits.merge_partners(structure, pick % len(structure)):
            other_id = int(structure.ids[partners[other % len(partners)]])
            self.step(edits.merge_branches, self.node_id(pick), other_id)

    @rule(pick=PICK, position=st.sampled_from([None, 0, 1]))
    def set_class(self, pick, position):
        self.step(marks.set_class, self.node_id(pick), position, rows=False)

    @rule(pick=PICK, name=st.sampled_from(["", "<b>Näme</b>"]))
    def annotate(self, pick, name):
        self.step(marks.annotate, self.node_id(pick), name, "", rows=False)

    @rule(pick=PICK)
    def toggle_lock(self, pick):
        node_id = self.node_id(pick)
        locked = marks.is_locked(self.tree, marks.find_node(self.tree, node_id))
        with suppress(UserError):
            tree = marks.set_locked(self.tree, node_id, not locked)
            self.history.push("Lock", self.history.project.with_model(tree))
            self.seen[self.history.position :] = [fingerprint(self.history.project)]

    @rule(recipe=RECIPES)
    def change_the_controls(self, recipe):
        def regrow(tree, problem, rows):
            return regrow_tree(tree, recipe.suited_to(problem), problem, rows, Progress())

        self.step(regrow, automatic=True)

    @rule(steps=st.integers(-3, 2))
    def undo_or_redo(self, steps):
        self.history.go_to(self.history.position + steps)
        assert fingerprint(self.history.project) == self.seen[self.history.position]

    @rule()
    def save_and_open(self):
        project = self.history.project
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "edited.treewright"
            save_project(path, project, {}, Progress())
            opened, _ = load_project(path, Progress())
        assert fingerprint(opened) == fingerprint(project)
        scores = (each.tree.scores(each.table) for each in (opened, project))
        np.testing.assert_allclose(*scores, rtol=1e-12, atol=1e-12)

    @invariant()
    def counts_are_those_of_the_rows(self):
        structure, tally = self.tree.structure, self.tree.tally
        rows_at = {0: self.rows.tolist()}
        for node in range(len(structure)):
            assert_tally_of(tally, node, self.problem, rows_at[node])
            if (split := structure.split(node)) is not None:
                children = structure.children(node)
                assert (tally.counts[children].sum(axis=0) == tally.counts[node]).all()
                rows_at |= {child: [] for child in children}
                for row in rows_at[node]:
                    rows_at[children[plain_branch(split, self.problem.table, row)]].append(row)
        assert len(set(structure.ids.tolist())) == len(structure)
        noted = structure.ids[structure.marked(Mark.NOTED)].tolist()
        assert sorted(self.tree.annotations) == sorted(noted)


@pytest.mark.parametrize("numeric", [False, True])
def test_any_sequence_of_edits(numeric):
    machine = type("Editing", (Editing,), {"numeric": numeric})
    run_state_machine_as_test(machine, settings=settings(max_examples=20, stateful_step_count=20))
