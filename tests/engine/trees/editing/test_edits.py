import math

import numpy as np
import pandas as pd
import pytest

from engine.errors import UserError
from engine.progress import Progress
from engine.trees.core import marks
from engine.trees.core.routing import leaves_reached
from engine.trees.core.settings import Prune, TreeSettings
from engine.trees.core.splits import Cuts, Levels, Oblique
from engine.trees.editing import edits, growth_edits
from engine.trees.fitting.fit import regrow_tree
from tests.tables import FULL, all_rows, grown, problem_of, real_frame

OWNER, STATUS, INCOME, TARGET = range(4)
DIVORCED, MARRIED, SINGLE = range(3)
BY_OWNER = Levels(OWNER, ((1,), (0,)), 1)
BY_MARRIAGE = Levels(STATUS, ((MARRIED,), (DIVORCED, SINGLE)), 1)
THREE_WAYS = Levels(STATUS, ((DIVORCED,), (MARRIED,), (SINGLE,)), 0)


class Bench:
    """A tree that is replaced by each edit."""

    def __init__(self, problem, **settings):
        self.problem, self.rows = problem, all_rows(problem)
        self.tree = edits.lone_root(TreeSettings(**settings), problem, self.rows)

    def do(self, edit, *arguments):
        self.tree = edit(self.tree, self.problem, self.rows, *arguments)

    def split(self, node_id, split):
        self.do(edits.set_split, node_id, split)
        return self.children(node_id)

    def children(self, node_id):
        structure = self.tree.structure
        return structure.ids[structure.children(structure.find(node_id))].tolist()

    def counts(self, node_id):
        return self.tree.tally.counts[self.tree.structure.find(node_id)].tolist()

    def rule(self, node_id):
        return self.tree.structure.split(self.tree.structure.find(node_id))


@pytest.fixture
def bench(data):
    return Bench(problem_of(pd.read_csv(data / "examples/borrowers.csv"), "Defaulted"), **FULL)


@pytest.fixture
def textbook(bench):
    bench.split(0, BY_OWNER)
    bench.split(2, BY_MARRIAGE)
    bench.split(4, Cuts(INCOME, (77.5,), 0))
    return bench


def test_the_textbook_tree_has_its_worked_counts(textbook):
    assert [textbook.counts(leaf) for leaf in (1, 3, 5, 6)] == [[3, 0], [3, 0], [1, 0], [0, 3]]
    assert textbook.tree.structure.ids[textbook.tree.structure.hand_work].tolist() == [0, 2, 4]


def test_a_changed_test_keeps_and_recounts_the_tests_below(textbook):
    # Owners are the high earners, so their leaf follows them to the second branch.
    assert textbook.split(0, Cuts(INCOME, (110.0,), 0)) == [2, 1]
    assert textbook.rule(2) == BY_MARRIAGE
    assert textbook.split(0, Cuts(INCOME, (65.0,), 0)) == [2, 1]
    assert [textbook.counts(node) for node in (2, 3, 4, 1)] == [[1, 0], [1, 0], [0, 0], [6, 3]]


def test_hand_work_stays_when_a_test_has_fewer_branches(bench):
    divorced, _, _ = bench.split(0, THREE_WAYS)
    bench.split(divorced, BY_OWNER)
    assert divorced in bench.split(0, BY_MARRIAGE)


def test_setting_the_same_test_again_changes_nothing(textbook):
    before = textbook.tree
    textbook.split(0, BY_OWNER)
    assert textbook.tree is before


def test_regrowing_below_a_new_test_gives_pure_leaves(bench):
    bench.do(growth_edits.set_split_and_regrow, 0, BY_OWNER, Progress())
    assert bench.rule(0) == BY_OWNER
    assert ((bench.tree.tally.counts[bench.tree.structure.is_leaf] > 0).sum(axis=1) == 1).all()


def test_split_best_then_grow_by_levels(bench):
    bench.do(growth_edits.split_best, 0, Progress())
    assert sorted(map(bench.counts, bench.children(0))) == [[3, 3], [4, 0]]
    bench.do(growth_edits.grow_level, 0, Progress())
    assert bench.tree.structure.depth.max() == 2
    bench.do(growth_edits.grow_subtree, 0, Progress())
    with pytest.raises(UserError, match="can be split"):
        bench.do(growth_edits.grow_level, 0, Progress())


@pytest.mark.parametrize("grow", [growth_edits.grow_level, growth_edits.grow_subtree])
def test_a_pruned_node_stays_a_leaf_until_it_is_grown_itself(textbook, grow):
    textbook.tree = marks.set_class(edits.prune_below(textbook.tree, 2), 2, 1)
    tree = textbook.tree
    assert (
        len(regrow_tree(tree, tree.recipe, textbook.problem, textbook.rows, Progress()).structure)
        == 3
    )
    textbook.do(grow, 2, Progress())
    assert textbook.children(2)
    assert not marks.is_hand_made(textbook.tree, textbook.tree.structure.find(2))


def test_the_weakest_split_is_the_one_that_costs_fewest_errors():
    problem = problem_of(real_frame("MASS", "Pima.tr"), "type")
    tree = grown(problem, prune=Prune.NONE, min_leaf=4)

    def errors(tree):
        return (tree.predict(problem.table).predicted != problem.target.values).sum()

    while len(tree.structure) > 1:
        snips = [tree.snipped(np.array([node])) for node in range(len(tree.structure))]
        least = min(
            errors(each) for each in snips if len(each.structure) == len(tree.structure) - 2
        )
        leaves, tree = tree.structure.leaf_count, edits.prune_weakest(tree, 0)
        assert (errors(tree), tree.structure.leaf_count) == (least, leaves - 1)


def test_the_weakest_split_is_never_hand_work(textbook):
    with pytest.raises(UserError, match="hand-made"):
        edits.prune_weakest(textbook.tree, 0)
    assert len(edits.prune_weakest(marks.release(textbook.tree, 4), 0).structure) == 5


def test_merging_groups(bench):
    divorced, married, single = bench.split(0, THREE_WAYS)
    bench.split(single, BY_OWNER)
    bench.do(edits.merge_branches, single, divorced)
    assert bench.rule(0) == BY_MARRIAGE
    assert (bench.children(0), bench.counts(single)) == ([married, single], [3, 3])
    assert bench.rule(single) == BY_OWNER
    bench.do(edits.merge_branches, married, single)
    assert len(bench.tree.structure) == 1


@pytest.mark.parametrize("staying", range(4))
@pytest.mark.parametrize("going", range(4))
def test_merging_cuts_moves_one_branchs_rows_and_no_others(staying, going):
    bench = Bench(problem_of({"x": [1, 2, 3, np.nan], "y": list("abab")}, "y"))
    children = bench.split(0, Cuts(0, (1.5, 2.5, math.inf), 3))
    if staying == going or {staying, going} == {0, 2}:
        with pytest.raises(UserError, match="neighbours"):
            bench.do(edits.merge_branches, children[staying], children[going])
        return
    bench.do(edits.merge_branches, children[staying], children[going])
    children[going] = children[staying]
    structure = bench.tree.structure
    assert structure.ids[leaves_reached(structure, bench.problem.table)].tolist() == children


def test_a_leafs_class_overrides_its_rows_until_cleared(textbook):
    table = textbook.problem.table
    tree = marks.set_class(textbook.tree, 1, 1)
    assert tree.predict(table).predicted[table.columns[OWNER].values == 1].tolist() == [1, 1, 1]
    assert marks.set_class(tree, 1, None).predict(table).predicted.sum() == 3
    for node_id, position in ((0, 1), (1, 2), (99, 0)):
        with pytest.raises(UserError):
            marks.set_class(tree, node_id, position)


def test_a_lock_refuses_every_edit_that_would_change_or_remove_the_node(textbook):
    textbook.tree = marks.set_locked(textbook.tree, 4, True)
    for attempt in (
        lambda: textbook.split(4, BY_OWNER),
        lambda: edits.prune_below(textbook.tree, 4),
        lambda: edits.prune_below(textbook.tree, 0),
        lambda: textbook.do(edits.merge_branches, 5, 6),
        lambda: textbook.do(edits.merge_branches, 3, 4),
        lambda: textbook.do(growth_edits.split_best, 4, Progress()),
        lambda: textbook.do(growth_edits.grow_subtree, 4, Progress()),
        lambda: marks.release(textbook.tree, 4),
    ):
        with pytest.raises(UserError, match="locked"):
            attempt()
    assert len(edits.prune_below(marks.set_locked(textbook.tree, 4, False), 0).structure) == 1


def test_notes_are_hand_work_and_go_with_their_node(textbook):
    tree = marks.annotate(textbook.tree, 6, " High\nrisk ", "Agreed in March.")
    assert tree.annotations[6].name == "High risk"
    assert tree.structure.hand_work[tree.structure.find(6)]
    assert not edits.prune_below(tree, 2).annotations
    cleared = marks.annotate(tree, 6, "", " ")
    assert not cleared.annotations and not cleared.structure.hand_work[tree.structure.find(6)]


def test_hand_work_survives_regrowing_with_the_harshest_settings(textbook):
    harsh = TreeSettings(prune=Prune.COST_COMPLEXITY, complexity=0.9, max_depth=1, min_leaf=5)
    textbook.tree = regrow_tree(textbook.tree, harsh, textbook.problem, textbook.rows, Progress())
    assert [textbook.rule(node) for node in (0, 2)] == [BY_OWNER, BY_MARRIAGE]
    assert textbook.counts(6) == [0, 3]


@pytest.mark.parametrize(
    ("split", "cause"),
    [
        (Cuts(INCOME, (), 0), "two branches"),
        (Cuts(INCOME, (math.nan,), 0), "number"),
        (Cuts(INCOME, (90.0, 80.0), 0), "ascending"),
        (Cuts(INCOME, (80.0,), 2), "Missing"),
        (Cuts(INCOME, (80.0, math.inf), 0), "missing ones"),
        (Cuts(STATUS, (0.5,), 0), "no order"),
        (Cuts(9, (0.5,), 0), "does not have"),
        (Levels(TARGET, ((0,), (1,)), 0), "not an input"),
        (Levels(INCOME, ((0,), (1,)), 0), "ordered"),
        (Levels(STATUS, ((0,), (0, 1)), 0), "only one group"),
        (Levels(STATUS, ((0,), (3,)), 0), "does not have"),
        (Levels(STATUS, ((0, 1), ()), 0), "needs a level"),
        (Oblique((INCOME, STATUS), (1.0, 1.0), 0.0, 0), "has levels"),
        (Oblique((INCOME,), (0.0,), 0.0, 0), "differ from 0"),
        (Oblique((INCOME,), (math.inf,), 0.0, 0), "numbers"),
        (Oblique((INCOME,), (1.0, 2.0), 0.0, 0), "one weight"),
    ],
)
def test_an_impossible_test_is_refused_with_its_cause(bench, split, cause):
    with pytest.raises(UserError, match=cause):
        bench.split(0, split)
