import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.core.table import ColumnSpec, Kind, TextFormat
from engine.errors import UserError
from engine.progress import Progress
from engine.trees.core.checking import check_split
from engine.trees.core.criteria import split_figures
from engine.trees.core.routing import branches_taken
from engine.trees.core.settings import Prune, TreeSettings
from engine.trees.core.splits import Cuts, Levels, Oblique
from engine.trees.editing import drafts
from engine.trees.editing.edits import lone_root, set_split
from engine.trees.editing.profiles import cuts_of, profile_of
from engine.trees.editing.split_session import SplitEditSession
from tests.editing_tables import (
    AGE,
    DAY,
    JOINED,
    REGION,
    SIZE,
    SPEND,
    any_test,
    assert_tally_of,
    mixed_frame,
    plain_branch,
)
from tests.tables import all_rows, problem_of


def workshop_of(problem, above=None):
    """At the root, or at the first child of the test `above`."""
    rows = all_rows(problem)
    tree = lone_root(TreeSettings(prune=Prune.NONE, min_leaf=1), problem, rows)
    tree = set_split(tree, problem, rows, 0, above) if above else tree
    return tree, SplitEditSession.at(tree, problem, rows, int(bool(above)), Progress())


@pytest.fixture(scope="module", params=["classes", "weighted numbers"])
def mixed(request):
    numeric = request.param != "classes"
    problem = problem_of(mixed_frame(500, numeric), "y", weight="w" if numeric else None)
    return problem, *workshop_of(problem, Cuts(SPEND, (60.0,), 0))


@pytest.fixture
def borrowers(data):
    return workshop_of(problem_of(pd.read_csv(data / "examples/borrowers.csv"), "Defaulted"))[1]


@settings(max_examples=60)
@given(split=any_test())
def test_live_counts_are_those_of_the_rows(mixed, split):
    problem, _, session = mixed
    children = profile_of(session.node, split).children(split)
    rows = session.node.rows
    taken = np.array([plain_branch(split, problem.table, row) for row in rows])
    assert branches_taken(split, problem.table, rows).tolist() == taken.tolist()
    for branch in range(split.branches):
        assert_tally_of(children, branch, problem, rows[taken == branch])


@settings(max_examples=25)
@given(
    split=any_test().filter(lambda split: not isinstance(split, Levels)), pick=st.integers(0, 999)
)
def test_the_curve_gives_the_impurity_with_the_cut_moved_there(mixed, split, pick):
    problem, tree, session = mixed
    profile = profile_of(session.node, split)
    moving = pick % len(drafts.movable_cuts(split))
    places, impurities = profile.curve(split, moving, *profile.span(()))
    at = pick % len(places)
    if places[at] not in cuts_of(split):
        moved = drafts.with_cut_moved(split, moving, float(places[at]))
        rows = session.node.rows
        children = session.node.tally(
            branches_taken(moved, problem.table, rows), moved.branches, rows
        )
        expected = split_figures(children.totals, tree.criterion)[0]
        assert impurities[at] == pytest.approx(expected, rel=1e-9)


def test_the_curve_of_income_has_the_nine_worked_figures(borrowers):
    split = Cuts(2, (80.0,), 0)
    profile = profile_of(borrowers.node, split)
    _, impurities = profile.curve(split, 0, *profile.span(()))
    worked = [0.42, 0.4, 0.375, 0.343, 0.417, 0.4, 0.3, 0.343, 0.375, 0.4, 0.42]
    assert impurities == pytest.approx(worked, abs=5e-4)
    assert 95 <= profile.best_cut(split, 0) < 100
    assert 75 <= profile.tidy_cut(83.21, 0.1) < 85
    assert 85 <= profile.next_cut(80, 1) < 90


def test_the_loss_is_measured_against_the_best_candidate(borrowers):
    def judged(split):
        return borrowers.judge(profile_of(borrowers.node, split).children(split))

    by_owner = judged(Levels(0, ((0,), (1,)), 0))
    assert by_owner.loss == pytest.approx(0.343 - 0.3, abs=5e-4)
    assert by_owner.loss_share == pytest.approx(0.0429 / 0.12, abs=1e-3)
    assert judged(Cuts(2, (97.0,), 0)).loss == 0
    assert judged(Cuts(2, (80.0, 97.0), 0)).loss == pytest.approx(-0.3)


@pytest.mark.parametrize("column", [AGE, SPEND, SIZE, JOINED])
def test_the_histogram_holds_every_row_that_has_a_value(mixed, column):
    problem, _, session = mixed
    profile = profile_of(session.node, Cuts(column, (0.5,), 0))
    _, tally = profile.histogram(*profile.span((), outliers=True), 40)
    missing = problem.table.columns[column].missing()[session.node.rows].sum()
    assert (tally.counts.sum(), profile.missing_rows) == (
        len(session.node.rows) - missing,
        missing,
    )


def test_a_far_outlier_does_not_squash_the_chart():
    values = np.r_[np.arange(999.0), 1e12]
    _, session = workshop_of(problem_of({"x": values, "y": np.where(values > 500, "a", "b")}, "y"))
    assert profile_of(session.node, Cuts(0, (500.0,), 0)).span((500.0,))[1] < 1100


@pytest.mark.parametrize("subject", [AGE, REGION, SIZE, JOINED, None])
def test_a_fresh_draft_is_a_test_that_parts_the_rows(mixed, subject):
    problem, _, session = mixed
    split, profile = session.prepared(session.blank(subject), fresh=True)
    check_split(split, problem.schema)
    assert profile.children(split).rows.all()


def test_the_diagonal_needs_only_its_weights():
    x, y = np.random.default_rng(0).uniform(0, 20, (2, 600)).round(2)
    _, session = workshop_of(problem_of({"x": x, "y": y, "c": np.where(x + y < 20, "a", "b")}, "c"))
    split, profile = session.prepared(Oblique((0, 1), (1.0, 1.0), 0.0, 0), fresh=True)
    assert session.judge(profile.children(split)).impurity == 0


def test_missing_values_stay_with_their_branch_as_cuts_come_and_go():
    split = Cuts(0, (5.0,), 1)
    assert drafts.with_cut_added(split, 2.0) == Cuts(0, (2.0, 5.0), 2)
    assert drafts.without_cut(Cuts(0, (2.0, 5.0), 2), 0) == split
    apart = drafts.with_missing(split, 2)
    assert apart == Cuts(0, (5.0, math.inf), 2)
    assert drafts.with_cut_added(apart, 9.0) == Cuts(0, (5.0, 9.0, math.inf), 3)
    assert drafts.with_missing(apart, 1) == split
    assert drafts.with_cut_moved(Cuts(0, (2.0, 5.0), 0), 0, 7.0).cuts == (5.0, 7.0)


def test_an_emptied_group_goes_unless_it_is_one_of_two():
    split = Levels(0, ((0,), (1,), (2,)), 0)
    assert drafts.with_levels_moved(split, [0], 2) == Levels(0, ((1,), (0, 2)), 1)
    two = Levels(0, ((0,), (1, 2)), 1)
    assert drafts.with_levels_moved(two, [0], 1) == Levels(0, ((), (0, 1, 2)), 1)
    assert drafts.with_levels_moved(two, [2], 2) == Levels(0, ((0,), (1,), (2,)), 1)
    apart = drafts.with_missing(two, 2)
    assert drafts.with_levels_moved(apart, [1], 0) == Levels(0, ((0, 1), (2,), ()), 2)
    assert drafts.with_missing(apart, 1) == two


def test_typed_values():
    with pytest.raises(UserError, match="not percentages"):
        drafts.typed_value("3%", ColumnSpec("rate", Kind.CONTINUOUS))
    assert [drafts.typed_value(text) for text in (" 80 ", "-1.5e3", "2,5")] == [80, -1500, 2.5]
    american = ColumnSpec("d", Kind.DATE, text=TextFormat(date_format="%m/%d/%Y"))
    assert drafts.typed_value("1970-02-01", american) == 31 * DAY
    assert drafts.typed_value("02/01/1970", american) == 31 * DAY
    for text, spec in (("", None), ("eighty", None), ("inf", None), ("2025-02-30", american)):
        with pytest.raises(UserError, match="is not a"):
            drafts.typed_value(text, spec)
