"""Figures from R 4.2.2, by tests/data/regression/reference.R."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from engine.models.regressions.settings import Elimination
from engine.regression_analysis.curves import survival_curves
from tests.regression_cases import FOLDER, analysed, fitted, real_tables

REFERENCE = pd.read_csv(FOLDER / "reference.csv").groupby(["case", "figure"])["value"]
CROSSED = {
    "references": (("species", "Gentoo"),),
    "interactions": (("species", "flipper_length_mm"),),
}
# case: (table, method, settings)
CASES = {
    "penguins": ("penguins", "linear", {}),
    "slid": ("slid", "linear", {}),
    "origin": ("penguins", "linear", {"intercept": False}),
    "interaction": ("penguins", "linear", CROSSED),
    "weighted": ("slid", "linear", {"weight": "age"}),
    "titanic": ("titanic", "logistic", {}),
    "hands": ("hands", "logistic", {}),
    "chile": ("chile", "multinomial", {}),
    "smoking": ("smoking", "multinomial", {}),
    "education": ("education", "ordinal", {}),
    "stages": ("stages", "ordinal", {}),
    "housing": ("housing", "ordinal", {"weight": "Freq"}),
    "ships": ("ships", "poisson", {"exposure": "service"}),
    "ozone": ("ozone", "poisson", {}),
    "lung": ("lung", "cox", {"event": "status"}),
    "pbc": ("pbc", "cox", {"event": "status", "event_value": "2"}),
    "veteran": ("veteran", "cox", {"event": "status", "weight": "weight"}),
}
# R's polr got these columns divided by so much.
DIVISORS = {"age": 100, "income": 1e5, "chol": 1e3}


def from_r(case, figure):
    return REFERENCE.get_group((case, figure)).to_numpy()


@cache
def ours(case, **more):
    table, method, settings = CASES[case]
    frame = real_tables()[table]
    return analysed(frame, frame.columns[0], method, **settings, **more)


def measures(analysis):
    return {each.title: each.value for each in analysis.measures}


@pytest.mark.parametrize("case", CASES)
def test_a_saved_model_has_the_errors_of_the_analysis(case):
    table, method, settings = CASES[case]
    frame = real_tables()[table]
    errors = fitted(frame, frame.columns[0], method, **settings).model.errors
    shown = [each.adjusted.error for each in ours(case).coefficients]
    assert sorted(errors[errors > 0]) == pytest.approx(sorted(shown), rel=1e-7)


@pytest.mark.parametrize("case", CASES)
def test_estimates_errors_and_p_values(case):
    analysis, method = ours(case), CASES[case][1]
    found = np.array([each.adjusted[:4] for each in analysis.coefficients])
    if method == "ordinal":
        found[:, :2] *= np.array([[DIVISORS.get(one.name, 1)] for one in analysis.coefficients])
    # multinom and polr stop short of the optimum, where lm, glm and coxph reach it.
    close = 1e-4 if method in ("multinomial", "ordinal") else 1e-5
    errors = from_r(case, "error")
    assert np.abs((found[:, 0] - from_r(case, "estimate")) / errors).max() < close
    assert found[:, 1] == pytest.approx(errors, rel=close)
    assert found[:, 3] == pytest.approx(from_r(case, "p"), rel=100 * close, abs=1e-100)
    assert measures(analysis)["AIC"] == pytest.approx(from_r(case, "aic")[0], rel=1e-8)


@pytest.mark.parametrize("case", [case for case, figure in REFERENCE.groups if figure == "joint"])
def test_joint_tests(case):
    p_values = [test.p_value for test in ours(case).joint_tests.values()]
    assert p_values == pytest.approx(from_r(case, "joint"), rel=1e-5, abs=0)


def test_fit_measures_intervals_and_crude_effects():
    linear, counts = measures(ours("penguins")), measures(ours("ozone"))
    named = [linear[name] for name in ("R²", "Adjusted R²", "Residual SD", "BIC")]
    assert named == pytest.approx(from_r("penguins", "fit"))
    assert measures(ours("origin"))["R²"] == pytest.approx(from_r("origin", "fit")[0])
    assert [counts["Deviance"], counts["Dispersion"]] == pytest.approx(from_r("ozone", "fit"))
    table = ours("penguins").coefficients
    ends = [end for each in table for end in (each.adjusted.low, each.adjusted.high)]
    assert ends == pytest.approx(from_r("penguins", "interval"))
    assert [each.crude.value for each in table[1:3]] == pytest.approx(from_r("penguins", "crude"))


@pytest.mark.parametrize("case", ["penguins", "ozone"])
def test_robust_errors(case):
    errors = [each.adjusted.error for each in ours(case, robust=True).coefficients]
    assert errors == pytest.approx(from_r(case, "robust"), rel=1e-5)


def test_elimination_by_aic_takes_the_steps_of_step():
    steps = ours("hands", elimination=Elimination.AIC).steps
    assert [step.aic for step in steps[:-1]] == pytest.approx(from_r("hands", "steps"))


@pytest.mark.parametrize("case", ["lung", "pbc", "veteran"])
def test_proportional_hazards_and_concordance(case):
    analysis = ours(case)
    statistics = [test.statistic for test in analysis.drift.values()]
    assert statistics == pytest.approx(from_r(case, "drift"), rel=1e-4)
    assert measures(analysis)["Concordance"] == pytest.approx(from_r(case, "concordance")[0])


def test_predicted_survival_and_kaplan_meier():
    analysis = ours("lung")
    table, rows = analysis.problem.table, analysis.rows[:5]
    means = analysis.trained.scores(table, rows)[:, 0]
    assert means == pytest.approx(from_r("lung", "mean"), rel=1e-4)
    medians = analysis.trained.further_scores(table, rows)["median survival"]
    assert medians == pytest.approx(from_r("lung", "median"))
    chart = survival_curves(analysis, table.position("sex"))
    female, male = from_r("lung", "kaplan-meier")
    assert f"{female:g} (female), {male:g} (male)" in chart.caption
    assert f"χ² = {from_r('lung', 'log-rank')[0]:.2f} on 1 df" in chart.note
