"""Survival trees against R's survival package, brute force and their own invariants."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.errors import UserError
from engine.evaluation.outcomes import outcomes_of
from engine.evaluation.survival import Concordance
from engine.evaluation.survival_charts import calibration
from engine.progress import Progress
from engine.trees.analysis.drift import find_drift
from engine.trees.core.criteria import impurity
from engine.trees.core.losses import Loss
from engine.trees.core.splits import Cuts
from engine.trees.editing import edits
from engine.trees.editing.risk_groups import in_risk_groups
from engine.trees.fitting.size_curve import size_curve
from engine.trees.growing.candidates import candidates
from tests.counted_tables import expanded, with_counts
from tests.exported import by_hand
from tests.survival_tables import followed, veteran
from tests.tables import all_rows, grown, problem_of, table_of


def survival(frame, **roles):
    return problem_of(frame, "y", event="event", **roles)


def test_a_split_has_the_figures_of_r():
    # With v = veteran and g = v$karno > 45.
    problem = survival(veteran())
    tree = by_hand(problem, Cuts(problem.table.position("karno"), (45.0,), 0))
    # survfit(Surv(time, status) ~ g, v)
    assert tree.tally.counts[1:].tolist() == [[1, 37], [8, 91]]
    medians = [(tree.curves[at].median, *tree.curves[at].median_interval) for at in (1, 2)]
    assert medians == [(20, 16, 33), (111, 95, 140)]
    assert [tree.node_survival(at, 100) for at in (1, 2)] == pytest.approx([0.07894737, 0.54849517])
    # survdiff(Surv(time, status) ~ g, v)$exp
    assert tree.tally.totals[1:, 2] == pytest.approx([14.14297151, 113.85702849])
    # H <- predict(coxph(Surv(time, status) ~ 1, v, ties = "breslow"), type = "expected")
    # glm(status ~ g + offset(log(H)), poisson, v)
    deviances = impurity(tree.tally.totals, tree.criterion) * tree.tally.weight
    assert (deviances[0], deviances[1:].sum()) == pytest.approx((157.5077204, 127.1252025))
    # concordance(Surv(time, status) ~ g, v)
    found = outcomes_of(tree, problem, all_rows(problem)).concordance
    assert found.value == pytest.approx(0.64379827351)
    assert np.linalg.norm(found.influence) == pytest.approx(0.02050381337)
    assert found.interval() == pytest.approx((0.603, 0.683), abs=5e-4)


def test_weighted_concordance_agrees_with_r():
    # concordance(Surv(time, status) ~ karno, veteran, weights = age / 50)
    times, events, scores, ages = veteran()[["y", "event", "karno", "age"]].to_numpy(float).T
    found = Concordance.of(times, events == 1, -scores, ages / 50)
    assert found.value == pytest.approx(0.70770945975)
    assert np.linalg.norm(found.influence) == pytest.approx(0.02331606538)


@pytest.mark.parametrize("seed", range(6))
def test_the_search_finds_the_cut_of_least_deviance(seed):
    frame = followed(70, seed).drop(columns="site")
    frame["w"] = np.random.default_rng(seed).uniform(0.2, 3, 70) if seed % 2 else 1.0
    times, events, weights = frame[["y", "event", "w"]].to_numpy(float).T
    steps = events * weights / [weights[times >= time].sum() for time in times]
    expected = weights * [steps[times <= time].sum() for time in times]

    def fit(among):
        seen = (weights * events)[among].sum()
        return 2 * seen * np.log(seen / expected[among].sum()) if seen else 0.0

    problem = survival(frame, weight="w")
    tree = grown(problem, prune="none", max_depth=1)
    found = candidates(tree, problem, all_rows(problem), 0, Progress())
    assert len(found) == 3
    for each in found:
        values = problem.table.columns[each.column].values
        best = max(fit(values <= cut) + fit(values > cut) for cut in np.unique(values)[:-1])
        assert each.gain * weights.sum() == pytest.approx(best - fit(times >= 0))
    assert tree.structure.split(0) == found[0].split


def test_censoring_is_not_mistaken_for_risk():
    frame = followed(1500)
    tree = grown(survival(frame))
    used = {tree.schema.specs[at].name for at in tree.used_columns()}
    assert "stage" in used
    assert "entry" not in used
    plain = grown(problem_of(frame.drop(columns="event"), "y"))
    assert "entry" in {plain.schema.specs[at].name for at in plain.used_columns()}


def test_noise_seldom_gives_a_split():
    frames = (followed(300, seed).drop(columns=["stage", "marker"]) for seed in range(30))
    assert sum(len(grown(survival(frame)).structure) > 1 for frame in frames) <= 3


def test_nothing_is_learned_from_other_rows():
    frame, rows = followed(400), np.arange(250, dtype=np.int32)
    changed = frame.copy()
    changed.loc[250:, ["y", "event"]] = followed(400, 1).loc[250:, ["y", "event"]] * [3, 1]
    first, second = (grown(survival(each), rows) for each in (frame, changed))
    table = first.scale.problem.table
    np.testing.assert_equal(first.scores(table), second.scores(table))
    np.testing.assert_equal(first.further_scores(table), second.further_scores(table))


def test_counts_are_repeated_rows_and_the_scale_of_weights_changes_nothing():
    frame = with_counts(followed(120))
    counted = grown(survival(frame, count="n"), prune="none", min_leaf=30)
    repeated = grown(survival(expanded(frame)), prune="none", min_leaf=30)
    np.testing.assert_equal(counted.tally.counts, repeated.tally.counts)
    np.testing.assert_allclose(counted.node_scores, repeated.node_scores)
    np.testing.assert_allclose(counted.curves[1].band, repeated.curves[1].band)
    frame = followed(600)
    plain, heavy = grown(survival(frame)), grown(survival(frame.assign(w=64.0), weight="w"))
    assert len(plain.structure) > 1
    np.testing.assert_allclose(heavy.node_scores, plain.node_scores)


def test_rows_without_an_event_are_left_out_with_a_note():
    frame = followed(300).astype({"event": float})
    frame.loc[::10, "event"] = np.nan
    tree, clean = (
        grown(survival(each), prune="none", min_leaf=25) for each in (frame, frame.dropna())
    )
    np.testing.assert_allclose(tree.node_scores, clean.node_scores)
    assert tree.notes() == ["30 training rows left out for lack of a known event."]


@pytest.mark.parametrize(
    "settings",
    [
        {"prune": "cost-complexity"},
        {"prune": "reduced-error"},
        {"max_leaves": 4, "prune": "none"},
        {"oblique": True},
        {"round_cuts": [["marker", 0.1]]},
        {"lookahead": True},
        {"intervals": "supervised"},
        {"intervals": "dynamic", "splits": "multiway"},
    ],
    ids=str,
)
def test_every_way_of_growing_finds_the_risk(settings):
    problem, rows = survival(followed(1200)), np.arange(1200, dtype=np.int32)
    tree = grown(problem, rows[:800], **settings)
    assert outcomes_of(tree, problem, rows[800:]).concordance.value > 0.6


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"y": lambda x: x["y"] - 5}, "negative"),
        ({"event": lambda x: x["event"].map({0: "A", 1: "B"})}, "which value"),
        ({"event": lambda x: x["marker"]}, "cannot be the event column"),
    ],
)
def test_unusable_outcomes_are_refused(change, words):
    with pytest.raises(UserError, match=words):
        grown(survival(followed(100).assign(**change)))


def test_a_lone_event_or_times_of_zero_give_a_tree():
    frame = followed(60).assign(event=np.arange(60) == 7)
    assert len(grown(survival(frame)).structure) == 1
    frame = followed(200)
    frame.loc[:30, "y"] = 0
    assert np.isfinite(grown(survival(frame), prune="none").node_scores).all()


def test_edits_and_the_pruning_curve_agree_with_recounting():
    problem = survival(followed(500))
    tree, rows = grown(problem), all_rows(problem)
    leaf = int(tree.structure.ids[-1])
    edited = edits.set_split(tree, problem, rows, leaf, Cuts(1, (0.5,), 0))
    for each in (edited, edits.prune_weakest(edited, 0)):
        again = each.recounted(each.structure, problem, rows)
        np.testing.assert_allclose(each.tally.totals, again.tally.totals)
        assert each.curves[len(each.structure) - 1].at_risk[0] == each.tally.rows[-1]
    errors = size_curve(tree, problem, rows, Progress()).errors[Loss.FIT]
    assert errors.training[0] == pytest.approx(impurity(tree.tally.totals[0], tree.criterion))
    expected, events = tree.target_in(problem).values, problem.events
    by_row = 2 * (expected - events - events * np.log(expected))
    assert errors.standard_error[0] == pytest.approx(by_row.std() / 500**0.5, rel=0.05)


def test_risk_groups_follow_the_hazards_and_lose_the_least():
    tree = grown(survival(followed(900)), prune="none", max_leaves=7, min_leaf=30)
    grouped, leaves = in_risk_groups(tree, 3), np.flatnonzero(tree.structure.is_leaf)
    leaves = leaves[np.argsort(tree.node_hazards[leaves])]

    def deviance(groups):
        totals = pd.DataFrame(tree.tally.totals[leaves]).groupby(groups).sum().to_numpy()
        return impurity(totals, tree.criterion) @ totals[:, 0]

    cuts = ((first, second) for second in range(7) for first in range(1, second))
    best = min((np.searchsorted(each, np.arange(7), "right") for each in cuts), key=deviance)
    assert grouped.node_actions[leaves].tolist() == best.tolist()
    assert grouped.actions.names == ("Low risk", "Medium risk", "High risk")


def test_calibration_shows_a_true_and_a_hopeful_model():
    problem, rows = survival(followed(6000)), np.arange(6000, dtype=np.int32)
    outcomes = outcomes_of(grown(problem, rows[:3000], max_depth=2), problem, rows[3000:])
    predicted, observed, sizes = (each.values for each in calibration(outcomes)[1].columns)
    assert sizes.sum() == 3000
    assert np.nanmax(np.abs(predicted - observed)) < 0.08
    hopeful = calibration(replace(outcomes, survival=outcomes.survival**0.3))[1].columns
    np.testing.assert_equal(hopeful[1].values, observed)
    assert np.nanmin(hopeful[0].values - observed) > 0.08


def test_shorter_follow_up_is_no_drift_but_a_higher_hazard_is():
    problem, later = survival(followed(1500)), followed(1500, 1)
    tree, rows = grown(problem), all_rows(problem)
    shorter = later.assign(y=later["y"].clip(upper=12), event=later["event"] * (later["y"] <= 12))
    assert not find_drift(tree, problem, rows, table_of(shorter)).rate.moved.any()
    assert find_drift(tree, problem, rows, table_of(later.assign(y=later["y"] / 2))).rate.moved[0]
