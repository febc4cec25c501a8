import numpy as np
import pandas as pd
import pytest

from engine.errors import UserError
from engine.models.regressions import solving
from engine.models.regressions.settings import Method
from engine.progress import Progress
from engine.regression_analysis.analysis import analyse
from engine.regression_analysis.choices import with_regression
from engine.regression_analysis.forest_plot import forest_plot_of
from tests.regression_cases import (
    analysed,
    estimates,
    finding,
    fitted,
    roles_for,
    simulated,
    titles,
)


def test_perfect_separation_is_named_and_still_predicts(data):
    frame = pd.read_csv(data / "cases" / "perfect-separation" / "train.csv")
    analysis = analysed(frame, "result", "logistic")
    assert "perfectly separated by “load_kn”" in finding(analysis, "Perfect separation").text
    assert not any(each.adjusted.exists for each in analysis.coefficients)
    model, target = analysis.trained, analysis.problem.target
    assert (model.predict(analysis.problem.table).predicted == target.values).all()
    assert {each["estimate"] for each in model.facts()["coefficients"]} == {None}


@pytest.mark.parametrize("method", ["logistic", "multinomial", "ordinal", "poisson", "cox"])
def test_a_level_without_events_loses_only_its_own_estimate(method):
    frame = simulated(method)
    column, value = ("event", 0) if method == "cox" else ("y", frame["y"].min())
    frame.loc[frame["group"] == "b", column] = value
    analysis = analysed(frame, "y", method, **roles_for(method))
    assert "group[b]" in finding(analysis, "Perfect separation").text
    rest = estimates(analysed(frame[frame["group"] != "b"], "y", method, **roles_for(method)))
    for each in analysis.coefficients:
        assert each.adjusted.exists == ("group[b]" not in each.name)
        if each.adjusted.exists and method != "cox":
            assert each.adjusted.value == pytest.approx(rest[each.name], abs=1e-4)


def test_an_outlier_is_not_mistaken_for_separation():
    frame = simulated("logistic")
    frame.loc[0, ["x", "y"]] = [99_999_999, "yes"]
    analysis = analysed(frame, "y", "logistic")
    assert estimates(analysis) == pytest.approx(
        estimates(analysed(frame[1:], "y", "logistic")), rel=1e-4
    )


@pytest.mark.parametrize("rows", [12, 400])
def test_times_in_the_order_of_a_predictor_give_no_hazard_ratio(rows):
    frame = {"x": np.arange(rows), "event": np.ones(rows), "y": np.arange(rows) + 1}
    analysis = analysed(frame, "y", "cox", event="event")
    assert not analysis.coefficients[0].adjusted.exists
    assert titles(analysis)[0] in ("Perfect separation", "The fit did not converge")
    assert (np.diff(analysis.trained.scores(analysis.problem.table)[:, 0]) >= 0).all()


def test_a_redundant_column_is_named_and_changes_no_fitted_value(data):
    frame = pd.read_csv(data / "cases" / "collinear-columns" / "train.csv")
    analysis = analysed(frame, "cost", "linear")
    text = finding(analysis, "A redundant column").text
    assert "“total_kwh” follows exactly from “day_kwh” and “night_kwh”" in text
    assert analysis.coefficients[3].remark == "redundant"
    design = np.column_stack([np.ones(20), frame["day_kwh"], frame["night_kwh"]])
    expected = design @ np.linalg.lstsq(design, frame["cost"])[0]
    assert analysis.trained.scores(analysis.problem.table)[:, 0] == pytest.approx(expected)


def test_non_convergence_and_too_few_rows_are_named(monkeypatch):
    few = analysed(simulated("linear", 4), "y", "linear")
    apart = simulated("linear", 10)
    apart.loc[:4, "x"], apart.loc[5:, "noise"] = np.nan, np.nan
    none = analysed(apart, "y", "linear")
    assert titles(few) == titles(none) == ["Too few rows"]
    monkeypatch.setattr(solving, "MOST_ITERATIONS", 2)
    stuck = analysed(simulated("logistic"), "y", "logistic")
    assert titles(stuck) == ["The fit did not converge"]
    for analysis in (few, none, stuck):
        assert not any(each.adjusted.exists for each in analysis.coefficients)
        assert np.isfinite(analysis.trained.scores(analysis.problem.table)).all()


@pytest.mark.parametrize("method", Method)
def test_a_correct_model_seldom_raises_a_concern(method):
    frames = [simulated(method, 500, seed) for seed in range(20)]
    alarms = [bool(titles(analysed(each, "y", method, **roles_for(method)))) for each in frames]
    # At most two checks have a 5% chance each.
    assert sum(alarms) <= 5


def test_each_check_finds_its_fault_and_its_remedy_cures_it():
    random = np.random.default_rng(0)
    x, noise = random.uniform(1, 10, 400), random.normal(size=400)
    spread = random.poisson(np.exp(0.2 * x + 0.7 * noise))
    bent = np.where((x - 5) ** 2 / 4 - 2 + random.logistic(size=400) > 0, "yes", "no")
    for title, method, y in (
        ("A funnel shape", "linear", x + x * noise / 2),
        ("Curvature", "linear", x**2 / 5 + noise),
        ("Curvature", "logistic", bent),
        ("Overdispersion", "poisson", spread),
    ):
        project = fitted({"x": x, "y": y}, "y", method)
        remedy = finding(analyse(project, project.model, Progress()), title).remedy
        project = with_regression(project, remedy.settings, "Regression", Progress())
        assert title not in titles(analyse(project, project.model, Progress()))
    twin = x + random.normal(0, 0.3, 400)
    analysis = analysed({"x": x, "twin": twin, "y": x + np.exp(noise)}, "y", "linear")
    assert {"Collinearity", "Residuals far from normal"} <= set(titles(analysis))
    assert analysis.inflation[(0,)] == pytest.approx(1 / (1 - np.corrcoef(x, twin)[0, 1] ** 2))


def test_a_mostly_missing_column_is_left_out_unless_asked_for_or_alone():
    frame = simulated("logistic")
    frame.loc[100:, "noise"] = np.nan
    analysis = analysed(frame, "y", "logistic")
    assert len(analysis.rows) == 300
    assert "half of the rows: “noise”" in finding(analysis, "Not every input is used").text
    assert "noise" in estimates(analysed(frame, "y", "logistic", always_kept=("noise",)))
    assert "noise" in estimates(analysed(frame[["noise", "y"]], "y", "logistic"))


def test_numbers_that_would_overflow_are_refused_by_name():
    frame = simulated("logistic")
    frame.loc[:5, "x"] = 1e308
    with pytest.raises(UserError, match="“x” has numbers beyond"):
        fitted(frame, "y", "logistic")


def test_robust_errors_claim_no_certainty_for_a_level_of_one_row():
    frame = simulated("linear")
    frame.loc[0, "group"] = "lone"
    plain, robust = (analysed(frame, "y", "linear", robust=each) for each in (False, True))
    errors = [[each.adjusted.error for each in one.coefficients] for one in (plain, robust)]
    assert errors[1] == pytest.approx(errors[0], rel=0.2)
    assert str(robust.joint_tests[(1,)]).endswith("on 3 and 294 df")


@pytest.mark.parametrize("method", ["linear", "logistic", "poisson"])
def test_a_robust_joint_test_of_one_term_is_that_terms_own(method):
    frame = simulated(method).replace({"group": {"c": "a"}})
    analysis = analysed(frame, "y", method, robust=True)
    own = analysis.coefficients[2].adjusted.p_value
    assert analysis.joint_tests[(1,)].p_value == pytest.approx(own)


def test_a_forest_plot_of_modest_ratios_has_a_scale():
    cells = {"drug": ["a", "a", "b", "b"], "y": ["ill", "well"] * 2, "n": [45, 45, 45, 45]}
    ticks = forest_plot_of(analysed(cells, "y", "logistic", weight="n")).ticks
    assert {text for _, text in ticks} == {"0.7", "1", "1.5"}


def test_the_charts_of_a_rare_outcome_span_only_its_fitted_shares():
    frame = simulated("logistic", 1000).assign(y=np.where(np.arange(1000) % 25, "no", "yes"))
    charts = analysed(frame, "y", "logistic").charts
    assert 0.04 < max(series.x.max() for chart in charts for series in chart.series) < 0.15
