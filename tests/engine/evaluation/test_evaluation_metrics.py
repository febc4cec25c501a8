"""Figures and curves against scikit-learn, R and brute force."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as oracle
from sklearn.calibration import calibration_curve

from engine.evaluation.charts import CHARTS
from engine.evaluation.curves import Ranking
from engine.evaluation.leading import Lead
from engine.evaluation.measures import MEASURES
from engine.evaluation.metrics import Confusion, summarise
from engine.evaluation.outcomes import Outcomes, joined
from engine.evaluation.residuals import plotted, residual_histogram
from engine.evaluation.survival import concordance
from engine.intervals import Z_95, wilson_interval
from engine.model.decision import Decision

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

BY_COST = Lead(("cost",), 0)


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-12, nan_ok=True)


def classified(actual, scores, weights=None, leaves=None):
    scores = np.array(scores, float)
    classes = tuple(f"c{at}" for at in range(scores.shape[1]))
    rows = np.arange(len(scores))
    return Outcomes(
        classes, rows, np.array(actual), scores.argmax(1), scores, weights, None, leaves
    )


def test_the_cost_per_row_stands_beside_that_of_the_cheapest_single_answer():
    said = classified([0, 0, 0, 1, 1], [[1, 0], [1, 0], [0, 1], [1, 0], [0, 1]])
    assert "cost" not in summarise(said).overall
    priced = replace(said, costs=((0, 1), (5, 0)))
    for outcomes in (priced, joined([priced, priced], 1)):
        figures = summarise(outcomes).overall
        assert (figures["cost"], figures["baseline_cost"]) == close((6 / 5, 3 / 5))
    assert not BY_COST.headline(summarise(priced)).beats_baseline
    assert BY_COST.headline(summarise(replace(said, costs=((0, 1), (1.5, 0))))).beats_baseline


def numeric(actual, predicted, weights=None):
    predicted = np.array(predicted, float)
    rows = np.arange(len(predicted))
    return Outcomes((), rows, np.array(actual, float), predicted, predicted[:, None], weights)


def random_outcomes(seed):
    """Tied or not, weighted or not, from leaves or not, and often with an absent class."""
    random = np.random.default_rng(seed)
    count, classes = random.choice([1, 2, 7, 60, 400]), random.choice([2, 2, 3, 6])
    leaves = random.integers(0, random.choice([1, 5, 3000]), count)
    scores = random.dirichlet(np.full(classes, 0.6), leaves.max() + 1)[leaves]
    actual = random.choice(classes, count, p=random.dirichlet(np.ones(classes)))
    weights = random.uniform(0.1, 4, count) if seed % 2 else None
    return classified(actual, scores, weights, leaves if seed % 3 else None)


@pytest.mark.parametrize("seed", range(48))
def test_figures_equal_scikit_learns(seed):
    made = random_outcomes(seed)
    summary, labels = summarise(made), list(range(len(made.classes)))
    pair, weighted = (made.actual, made.predicted), {"sample_weight": made.weights}
    warnings.simplefilter("ignore")
    matrix = oracle.confusion_matrix(*pair, labels=labels, **weighted)
    assert summary.confusion.counts == close(matrix)
    assert summary.overall["accuracy"] == close(oracle.accuracy_score(*pair, **weighted))
    assert summary.overall["error_rate"] == close(oracle.zero_one_loss(*pair, **weighted))
    assert summary.overall["baseline"] == close(matrix.sum(1).max() / matrix.sum())
    balanced = oracle.balanced_accuracy_score(*pair, **weighted)
    assert summary.overall["balanced_accuracy"] == close(balanced)
    kappa = oracle.cohen_kappa_score(*pair, labels=labels, **weighted)
    assert summary.overall["kappa"] == close(kappa)
    loss = oracle.log_loss(made.actual, made.scores, labels=labels, **weighted)
    assert summary.overall["log_loss"] == close(loss)
    for average in (None, "macro", "weighted"):
        ours = summary.averages(average == "weighted") if average else summary.by_class
        theirs = oracle.precision_recall_fscore_support(
            *pair, labels=labels, average=average, zero_division=np.nan, **weighted
        )
        for key, expected in zip(("precision", "recall", "f1"), theirs, strict=False):
            # Where only classes without rows have a precision, a mean by rows has no value.
            if not (average == "weighted" and np.isnan(ours[key]) and expected == 0):
                assert ours[key] == close(expected)
    for label in labels:
        others = made.actual != label, made.predicted != label
        specificity = oracle.recall_score(*others, zero_division=np.nan, **weighted)
        assert summary.by_class["specificity"][label] == close(specificity)


@pytest.mark.parametrize("seed", range(48))
def test_curves_equal_scikit_learns(seed):
    made = random_outcomes(seed)
    ranking, weighted = Ranking.of(made, 1), {"sample_weight": made.weights}
    truth, scores = made.actual == 1, made.scores[:, 1]
    if truth.all() or not truth.any():
        assert np.isnan(summarise(made).by_class["auc"][1])
        return
    alarms, recall, _ = oracle.roc_curve(truth, scores, drop_intermediate=False, **weighted)
    assert ranking.false_positive_rate == close(alarms)
    assert ranking.recall == close(recall)
    assert ranking.auc == close(oracle.roc_auc_score(truth, scores, **weighted))
    assert ranking.brier == close(oracle.brier_score_loss(truth, scores, **weighted))
    precision = oracle.average_precision_score(truth, scores, **weighted)
    assert ranking.average_precision == close(precision)
    if made.weights is None:
        observed, predicted = calibration_curve(truth, scores, n_bins=10)
        assert ranking.calibration().observed == close(observed)
        assert ranking.calibration().predicted == close(predicted)
    for make in CHARTS.values():
        chart, table = make(ranking, "yes")
        assert all(np.isfinite([each.x, each.y]).all() for each in chart.series if each.name)
        assert len(table)


def test_undefined_figures_are_not_zero():
    summary = summarise(classified([0, 0, 1], [[0.9, 0.1, 0]] * 3))
    assert summary.by_class["precision"] == close([2 / 3, np.nan, np.nan])
    assert summary.by_class["recall"] == close([1, 0, np.nan])
    assert summary.interval("precision", 1) is None
    assert MEASURES["precision"].text(summary.figures(1)["precision"]) == "undefined"
    assert not Lead((), 0).headline(summary).beats_baseline


def test_rounding_hides_no_error():
    text = MEASURES["accuracy"].text
    assert [text(each) for each in (1, 0.99999, 0.00001, 0)] == [
        "100.0%",
        ">99.9%",
        "<0.1%",
        "0.0%",
    ]


def test_a_certain_error_has_a_finite_log_loss():
    scores = [[1.0, 0.0], [0.0, 1.0]]
    loss = summarise(classified([1, 1], scores)).overall["log_loss"]
    assert loss == close(oracle.log_loss([1, 1], scores, labels=[0, 1]))


def test_gains_split_a_tie_evenly():
    scores = np.array([0.8] * 4 + [0.2] * 6)
    made = classified([1, 1, 1, 0, 1, 0, 0, 0, 0, 0], np.c_[1 - scores, scores])
    ranking = Ranking.of(made, 1)
    assert ranking.captured(np.array([0.2, 0.4, 0.7])) == close([0.375, 0.75, 0.875])
    assert ranking.lift().y[[0, -1]] == close([1.875, 1])


def test_wilson_intervals_equal_rs():
    # prop.test(23, 30, correct = FALSE) and prop.test(0, 12, correct = FALSE)
    assert wilson_interval(23, 30) == pytest.approx((0.590716738419, 0.882076118555))
    assert wilson_interval(0, 12) == pytest.approx((0, 0.242494006655))
    assert np.isnan(wilson_interval(0, 0)).all()


def test_the_auc_interval_is_delongs():
    random = np.random.default_rng(0)
    truth = random.random(120) < 0.3
    scores = (0.2 * truth + 0.8 * random.random(120)).round(1)
    wins = np.sign(scores[truth][:, None] - scores[~truth]) / 2 + 0.5
    error = np.sqrt(sum(wins.mean(at).var(ddof=1) / wins.shape[1 - at] for at in (0, 1)))
    interval = Ranking.of(classified(truth * 1, np.c_[1 - scores, scores]), 1).auc_interval
    assert interval == close((wins.mean() - Z_95 * error, wins.mean() + Z_95 * error))


def test_repeats_and_scaled_weights_narrow_no_interval():
    once = random_outcomes(next(n for n in range(0, 99, 2) if len(random_outcomes(n).rows) > 99))
    tripled = replace(once, weights=np.full(len(once.rows), 3.0))
    for other in (joined([once] * 5, 5), tripled):
        for key in ("accuracy", "recall", "auc"):
            assert summarise(other).interval(key, 1) == close(summarise(once).interval(key, 1))


@pytest.mark.parametrize("seed", range(12))
def test_a_cutoff_gives_exactly_its_point_of_the_curve(seed):
    random = np.random.default_rng(seed)
    scores = random.choice([0, 1, 0.3, np.nextafter(0.3, 1), 1e-20, *random.random(5)], 80)
    made = classified(random.integers(0, 2, 80), np.c_[1 - scores, scores])
    ranking = Ranking.of(made, 1)
    for point in range(int(scores.max() == 1), len(ranking.hits)):
        cutoff = ranking.cutoff_at(point)
        counts = Confusion.of(made.decided(Decision(1, cutoff))).counts
        assert 0 <= cutoff <= 1
        assert tuple(counts[:, 1]) == (ranking.false_alarms[point], ranking.hits[point])


def test_a_thinned_curve_keeps_its_shape():
    random = np.random.default_rng(1)
    scores = random.random(50_000)
    scores[scores < 0.4] = 0.2
    ranking = Ranking.of(
        classified((random.random(50_000) < scores) * 1, np.c_[1 - scores, scores]), 1
    )
    x, y = ranking.roc()
    assert len(x) < 700
    assert np.trapezoid(y, x) == pytest.approx(ranking.auc, abs=1e-3)


@pytest.mark.parametrize("weighted", [False, True])
def test_numeric_figures_equal_scikit_learns(weighted):
    random = np.random.default_rng(2)
    actual = 1e6 + random.normal(size=200)
    pair = actual, actual + random.normal(size=200)
    weights = random.uniform(0.1, 3, 200) if weighted else None
    summary = summarise(numeric(*pair, weights))
    for key, measure in (
        ("rmse", oracle.root_mean_squared_error),
        ("mae", oracle.mean_absolute_error),
        ("r2", oracle.r2_score),
    ):
        assert summary.overall[key] == close(measure(*pair, sample_weight=weights))


def test_the_rmse_interval_covers_the_truth():
    random = np.random.default_rng(3)
    errors = (random.normal(0, 2, 150) for _ in range(400))
    spans = [summarise(numeric(each, np.zeros(150))).interval("rmse") for each in errors]
    assert 0.91 < np.mean([low < 2 < high for low, high in spans]) < 0.98


def test_r_squared_of_a_constant_is_undefined():
    made = numeric([0.1] * 3, [0.2] * 3)
    assert np.isnan(summarise(made).overall["r2"])
    assert residual_histogram(made).shares.sum() == 1


def test_a_plotted_sample_keeps_the_worst_errors():
    actual = np.random.default_rng(0).normal(size=100_000)
    sample = plotted(numeric(actual, np.zeros(100_000)))
    assert len(sample.rows) < 3000
    assert (sample.actual.min(), sample.actual.max()) == (actual.min(), actual.max())


def test_concordance_equals_rs():
    # survival::concordance(Surv(times, events) ~ risks, reverse = TRUE), then with weights
    times = np.array([5, 8, 8, 8, 12, 3, 20, 20, 7, 9.0])
    events = np.array([1, 1, 0, 1, 0, 1, 1, 0, 1, 1], bool)
    risks = np.array([3, 2, 2, 1, 1, 3, 0, 1, 2, 2.5])
    weights = np.array([1, 2, 1, 3, 1, 1, 2, 1, 1, 0.5])
    assert concordance(times, events, risks) == pytest.approx(0.789473684211)
    assert concordance(times, events, risks, weights) == pytest.approx(0.787878787879)
    assert np.isnan(concordance(times, np.zeros(10, bool), risks))


@pytest.mark.parametrize("seed", range(10))
def test_concordance_equals_a_count_of_all_pairs(seed):
    random = np.random.default_rng(seed)
    times, risks = random.integers(1, 15, 70) * 1.0, random.integers(0, 1 + seed**2, 70) * 1.0
    events = random.random(70) < 0.6
    later = (times > times[:, None]) | ((times == times[:, None]) & ~events)
    agreement = np.sign(risks[:, None] - risks) / 2 + 0.5
    assert concordance(times, events, risks) == close(agreement[later & events[:, None]].mean())
