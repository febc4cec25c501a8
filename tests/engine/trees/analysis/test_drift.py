import numpy as np
import pytest
from scipy import stats

from engine.trees.analysis.drift import _share_p_values, find_drift
from engine.trees.analysis.observed import observe, observe_training
from engine.trees.core.settings import Balance, Prune, TreeSettings
from engine.trees.core.splits import Cuts
from engine.trees.editing.edits import lone_root, set_split
from tests.editing_tables import SPEND, mixed_frame
from tests.tables import all_rows, grown, problem_of, project_of, table_of


def stump(problem, **settings):
    rows = all_rows(problem)
    root = lone_root(TreeSettings(**settings), problem, rows)
    return set_split(root, problem, rows, 0, Cuts(SPEND, (50.0,), 0))


def test_rates_are_of_true_rows_even_when_the_tree_is_rebalanced():
    frame = mixed_frame()
    problem = problem_of(frame, "y")
    seen = observe_training(stump(problem, balance=Balance.WEIGHTS), problem, all_rows(problem))
    low = frame.y[frame.spend <= 50] == "yes"
    expected = stats.binomtest(low.sum(), len(low)).proportion_ci(method="wilson")
    assert seen.rate(1)[1] == pytest.approx(low.mean())
    assert [end[1] for end in seen.bounds(1)] == pytest.approx(list(expected))


def test_the_mean_of_a_column_skips_its_missing_values_and_has_students_interval():
    frame = mixed_frame()
    problem = problem_of(frame, "y")
    table, ages = problem.table, frame.age[frame.spend > 50].dropna()
    seen = observe(stump(problem).structure, problem, table["age"], all_rows(problem))
    expected = stats.t.interval(0.95, len(ages) - 1, ages.mean(), ages.sem())
    assert [end[2] for end in seen.bounds()] == pytest.approx(list(expected))


def test_the_scale_of_the_weights_changes_no_interval():
    def bounds(scale):
        frame = mixed_frame()
        problem = problem_of(frame.assign(w=frame.w * scale), "y", weight="w")
        return np.array(observe_training(stump(problem), problem, all_rows(problem)).bounds(1))

    assert bounds(1000) == pytest.approx(bounds(1))


def test_a_shifted_column_moves_the_shares_by_the_worked_index():
    old, new = mixed_frame(2000), mixed_frame(1500, seed=1, shift=8)
    problem = problem_of(old, "y")
    drift = find_drift(stump(problem), problem, all_rows(problem), table_of(new), 1)
    was, now = (
        np.array([(each.spend <= 50).mean(), (each.spend > 50).mean()]) for each in (old, new)
    )
    assert drift.share.after[1:] == pytest.approx(now)
    assert drift.share.moved.tolist() == [False, True, True]
    assert drift.stability == pytest.approx(((now - was) * np.log(now / was)).sum())
    assert drift.rate.after[1] == pytest.approx((new.y[new.spend <= 50] == "yes").mean())


def test_a_changed_mean_is_found_at_its_own_leaf():
    old, new = mixed_frame(2000, numeric=True), mixed_frame(2000, numeric=True, seed=1)
    new.loc[new.spend > 50, "y"] += 1
    problem = problem_of(old, "y")
    drift = find_drift(stump(problem), problem, all_rows(problem), table_of(new))
    assert drift.rate.moved.tolist() == [True, False, True]
    assert not drift.share.moved.any()
    blank = table_of(new.assign(y=np.nan))
    assert find_drift(stump(problem), problem, all_rows(problem), blank).rate is None


@pytest.mark.parametrize("numeric", [False, True])
def test_more_rows_from_the_same_source_seldom_raise_an_alarm(numeric):
    project = project_of(mixed_frame(1500, numeric), "y", prune=Prune.NONE, min_leaf=3)
    alarms = 0
    for seed in range(1, 21):
        new = table_of(mixed_frame(600, numeric, seed))
        drift = find_drift(project.tree, project.problem, project.partition.test, new, 1)
        alarms += int(drift.share.moved.any()) + int(drift.rate.moved.any())
    assert project.tree.structure.leaf_count > 50 and alarms <= 4


def test_the_same_rows_have_not_moved():
    problem = problem_of(mixed_frame(numeric=True), "y", weight="w")
    tree = grown(problem, prune=Prune.NONE, min_leaf=1)
    drift = find_drift(tree, problem, all_rows(problem), problem.table)
    assert drift.weighted and drift.stability == 0
    assert not drift.share.moved.any() and not drift.rate.moved.any()


def test_chances_are_near_fishers_and_never_far_below():
    random = np.random.default_rng(0)
    for _ in range(150):
        sizes = random.choice([3, 20, 200, 5000], 2)
        hits = random.binomial(sizes, random.choice([0.01, 0.3, 0.9]) * random.uniform(0.7, 1.1, 2))
        table = np.c_[hits, sizes - hits]
        exact = min(1, *(2 * stats.fisher_exact(table, side)[1] for side in ("less", "greater")))
        ours = _share_p_values(*(hits / sizes)[:, None], *sizes[:, None].astype(float))[0]
        assert ours > exact / 3 or exact < 1e-5
        assert ours < 0.05 or exact > 1e-3
