import math
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.core.events import plain_event_value
from engine.data.core.partition import PartitionSettings
from engine.data.core.problem import Problem
from engine.data.core.roles import Roles
from engine.data.core.table import Column, Table
from engine.errors import Cancelled, UserError
from engine.models.regressions.recipes import plain_recipe, proposed_method
from engine.models.regressions.regression import Regression
from engine.models.regressions.settings import Elimination, Method, RegressionSettings
from engine.progress import Progress
from engine.project.file import load_project, save_project
from engine.regression_analysis import tables
from engine.regression_analysis.analysis import analyse
from engine.regression_analysis.choices import choices_for, with_regression
from engine.regression_analysis.curves import fitted_lines, survival_curves
from engine.regression_analysis.forest_plot import forest_plot_of
from engine.report.blocks import Report
from engine.report.regression_section import regression_section, write_analysis
from engine.report.web_page import report_html
from gui.rendering.report_figures import inline_svg
from tests.regression_cases import (
    analysed,
    estimates,
    fitted,
    roles_for,
    simulated,
    titles,
)
from tests.tables import all_rows, problem_of, project_of, table_of


def test_the_worked_example_weighs_79_3_kg():
    random = np.random.default_rng(0)
    fruit = random.choice(["never", "sometimes", "always"], 60)
    frame = pd.DataFrame(
        {"height_cm": random.uniform(150, 195, 60), "sweets": random.integers(0, 2, 60)}
    ).assign(fruit=fruit)
    frame["weight_kg"] = (
        5 + 0.45 * frame["height_cm"] - 2.3 * frame["sweets"]
        - 0.3 * (fruit == "sometimes") - 1.0 * (fruit == "always")
    )  # fmt: skip
    analysis = analysed(frame, "weight_kg", "linear", references=(("fruit", "never"),))
    assert estimates(analysis) == pytest.approx(
        {"Intercept": 5, "height_cm": 0.45, "sweets": -2.3}
        | {"fruit[always]": -1, "fruit[sometimes]": -0.3}
    )
    frame.loc[0, ["height_cm", "sweets", "fruit"]] = [167.3, 0, "always"]
    assert round(analysis.trained.scores(table_of(frame))[0, 0], 1) == 79.3
    assert analysis.coefficients[1].sentence == (
        "Each extra cm of height goes with 0.450 kg more weight, other things equal."
    )
    assert tables.equations(analysis) == {
        "Fitted equation": [
            "weight_kg = 5 + 0.45 × height_cm − 2.3 × sweets − 1 × fruit[always]"
            " − 0.3 × fruit[sometimes]"
        ]
    }
    assert titles(analysis) == ["An exact fit"]


def test_a_two_by_two_table_gives_the_cross_product_ratio():
    cells = {"drug": ["new", "new", "old", "old"], "y": ["ill", "well"] * 2, "n": [10, 40, 25, 25]}
    references = (("y", "well"), ("drug", "old"))
    analysis = analysed(cells, "y", "logistic", weight="n", references=references)
    assert "weighted by “n” as 100 cases" in analysis.rows_text
    drug = analysis.coefficients[1]
    assert math.exp(drug.adjusted.value) == pytest.approx(10 * 25 / (40 * 25))
    assert drug.adjusted.error == pytest.approx(math.sqrt(1 / 10 + 1 / 40 + 2 / 25), rel=1e-5)
    assert drug.sentence.startswith(
        "Compared with “old”, drug “new” goes with 75% lower odds of y “ill”"
    )


@pytest.mark.parametrize("method", Method)
def test_the_model_learns_from_training_rows_and_the_table_from_all_unsealed(method):
    frame = simulated(method)
    frame.loc[::10, "x"] = np.nan
    choosing = {"screen": 0.3, "elimination": Elimination.AIC, **roles_for(method)}
    project = fitted(frame, "y", method, **choosing)
    excluded = np.arange(300) < 7
    split = PartitionSettings(0.3, sealed=0.1)
    project = project.with_data(Progress(), partition=split, excluded=excluded)
    training, unsealed = project.partition.training, project.partition.unsealed
    alone = fitted(frame.iloc[training], "y", method, **choosing).model
    assert project.model.scores(project.table) == pytest.approx(alone.scores(project.table))
    analysis = analyse(project, project.model, Progress())
    assert estimates(analysis) == pytest.approx(
        estimates(analysed(frame.iloc[unsealed], "y", method, **choosing))
    )
    assert analysis.left_out == frame["x"].iloc[unsealed].isna().sum()
    assert f"{analysis.left_out} left out for lack of “x”" in analysis.rows_text
    assert "7 excluded rows" in analysis.rows_text


def test_a_blank_or_an_unseen_level_counts_as_the_training_mean():
    frame = simulated("linear")
    frame.loc[0, "group"], frame.loc[1, "group"], frame.loc[2, "x"] = "new", None, np.nan
    problem, rows = problem_of(frame, "y"), np.arange(3, 300)
    model = plain_recipe(problem).fit(problem, rows, Progress())
    slopes = dict(zip(model.coefficient_names(), model.values, strict=True))
    trained, scored = frame.iloc[rows], frame.iloc[:3]
    groups = {"a": 0, "b": slopes["group[b]"], "c": slopes["group[c]"]}
    expected = (
        slopes["Intercept"]
        + slopes["x"] * scored["x"].fillna(trained["x"].mean())
        + slopes["noise"] * scored["noise"]
        + scored["group"].map(groups).fillna(trained["group"].map(groups).mean())
    )
    assert model.scores(problem.table)[:3, 0] == pytest.approx(expected.to_numpy())


@pytest.mark.parametrize("method", ["logistic", "multinomial", "ordinal", "poisson"])
@pytest.mark.parametrize("robust", [False, True])
def test_whole_weights_equal_repeated_rows(method, robust):
    frame = simulated(method, 150).assign(n=np.arange(150) % 3 + 1)
    repeated = frame.loc[frame.index.repeat(frame["n"])].drop(columns="n")
    both = (
        analysed(frame, "y", method, weight="n", robust=robust),
        analysed(repeated, "y", method, robust=robust),
    )
    weighted, plain = (np.array([each.adjusted for each in one.coefficients]) for one in both)
    assert weighted == pytest.approx(plain, rel=1e-4)


@pytest.mark.parametrize("method", Method)
def test_units_and_origins_change_no_test_and_no_prediction(method):
    frame = simulated(method)
    moved = frame.assign(x=1.7e9 + 1e3 * frame["x"], noise=frame["noise"] * 1e-9)
    one, other = (analysed(each, "y", method, **roles_for(method)) for each in (frame, moved))
    tests = [[c.adjusted.statistic for c in each.coefficients if c.term] for each in (one, other)]
    assert tests[0] == pytest.approx(tests[1], rel=1e-5)
    scores = [each.trained.scores(each.problem.table) for each in (one, other)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-5)


def test_selection_keeps_near_misses_the_always_kept_and_an_interactions_predictors():
    frame = simulated("linear")
    p_value = analysed(frame[["noise", "y"]], "y", "linear").coefficients[1].adjusted.p_value

    def decisions(**choosing):
        analysis = analysed(frame, "y", "linear", **choosing)
        return [step.decision for step in analysis.steps], analysis.effects

    assert decisions(screen=p_value + 1e-6)[0] == ["passed", "passed", "passed as a near miss"]
    assert decisions(screen=p_value - 1e-6)[1] == [(0,), (1,)]
    backward = {"elimination": Elimination.P_VALUE}
    assert decisions(**backward)[1] == [(0,), (1,)]
    assert (2,) in decisions(**backward, screen=0.05, always_kept=("noise",))[1]
    frame["y"] += frame["x"] * frame["noise"]
    assert decisions(**backward, interactions=(("x", "noise"),))[1] == [(0,), (1,), (2,), (0, 2)]


def test_lines_per_level_are_parallel_until_an_interaction_is_added():
    def slopes(**more):
        chart = fitted_lines(analysed(simulated("linear"), "y", "linear", **more), 0, 1, 0)
        return [np.polyfit(one.x, one.y, 1)[0] for one in chart.series if one.mark == "line"]

    assert len(slopes()) == 3
    assert np.ptp(slopes()) < 1e-9 < np.ptp(slopes(interactions=(("x", "group"),)))


@pytest.mark.parametrize(
    ("name", "values", "event"),
    [
        ("status", "0 1", "1"),
        ("status", "1 2", "2"),
        ("status", "Dead Alive", "Dead"),
        ("status", "censored stroke", "stroke"),
        ("censored", "0 1", None),
        ("status", "0 1 2", None),
        ("status", "left stayed", None),
    ],
)
def test_an_event_is_recognised_only_where_its_coding_is_plain(name, values, event):
    assert plain_event_value(name, values.split()) == event


def test_the_outcome_proposes_the_model():
    for method in Method:
        assert proposed_method(problem_of(simulated(method), "y", **roles_for(method))) is method


def test_classes_that_are_counts_become_numbers_for_poisson_and_back():
    counts = simulated("poisson").assign(y=lambda frame: frame["y"].clip(upper=3))
    project = project_of(counts.astype({"y": str}), "y")
    assert not choices_for(project, Progress()).obstacles[Method.POISSON]
    project = with_regression(project, RegressionSettings(method=Method.POISSON), "R", Progress())
    assert estimates(analyse(project, project.model, Progress())) == pytest.approx(
        estimates(analysed(counts, "y", "poisson"))
    )
    project = with_regression(project, RegressionSettings(method=Method.ORDINAL), "R", Progress())
    assert project.problem.classes == ("0", "1", "2", "3")
    assert set(project.models) == {"Tree", "R"}


def test_a_column_of_names_is_left_out_unless_asked_for_and_size_has_a_limit():
    frame = simulated("logistic", 3000).assign(name=[f"n{at}" for at in range(3000)])
    assert "too many levels to estimate: “name”" in fitted(frame, "y", "logistic").model.notes()[0]
    with pytest.raises(UserError, match="the limit"):
        fitted(frame, "y", "logistic", predictors=("name",))


def test_a_cancelled_fit_stops():
    problem, progress = problem_of(simulated("logistic"), "y"), Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        plain_recipe(problem).fit(problem, all_rows(problem), progress)


@pytest.mark.parametrize("method", Method)
def test_a_saved_model_scores_the_same_and_damage_is_refused(method, tmp_path):
    crossed = {"interactions": (("x", "group"),), **roles_for(method)}
    project = fitted(simulated(method), "y", method, **crossed)
    save_project(tmp_path / "a.treewright", project, {}, Progress())
    model = load_project(tmp_path / "a.treewright", Progress())[0].model
    assert model.recipe == project.model.recipe
    assert (model.scores(project.table) == project.model.scores(project.table)).all()
    packed, problem = model.pack(), project.problem
    shifted = Table((Column(problem.table["x"].spec, np.zeros(300)), problem.target))
    for damaged, other in (
        (replace(packed, arrays={**packed.arrays, "values": model.values[1:]}), problem),
        (replace(packed, arrays={}), problem),
        (packed, Problem(shifted, Roles("y"))),
    ):
        with pytest.raises(ValueError, match="regression"):
            Regression.unpack(damaged, other, all_rows(problem), Progress())


@pytest.mark.usefixtures("qapp")
def test_names_stay_text_in_terms_and_exports(tmp_path):
    hostile = {"x": "=cmd|' /c calc'!A0", "group": "<script>a + b</script>", "noise": "I(x**2)"}
    analysis = analysed(simulated("logistic").rename(columns=hostile), "y", "logistic")
    plain = analysed(simulated("logistic"), "y", "logistic")
    assert list(estimates(analysis).values()) == list(estimates(plain).values())
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    write_analysis(tmp_path / "a.html", analysis, inline_svg)
    parser.feed((tmp_path / "a.html").read_text(encoding="utf-8"))
    assert "svg" in tags
    assert "script" not in tags
    write_analysis(tmp_path / "a.xlsx", analysis, inline_svg)
    name, estimate = openpyxl.load_workbook(tmp_path / "a.xlsx")["Coefficients"][3][:2]
    assert (name.value, name.data_type) == (hostile["x"], "s")
    assert estimate.value == pytest.approx(plain.coefficients[1].adjusted.value, rel=1e-14)


@settings(max_examples=150)
@given(st.sampled_from(Method), st.integers(2, 30), st.integers(0, 10**6))
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.usefixtures("qapp")
def test_any_small_messy_table_gives_predictions_and_a_report(method, rows, seed):
    random, frame = np.random.default_rng(seed), simulated(method, rows, seed)
    frame["same"], frame["twice"] = 0.1, 2 * frame["x"]
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 3, rows), "D")
    for name in ("x", "group", "noise"):
        frame.loc[random.random(rows) < random.choice([0, 0, 0.2, 0.7]), name] = None
    names = [name for name in frame if name not in ("y", "event") and random.random() < 0.6]
    options = {
        "predictors": tuple(names),
        "interactions": (("x", "group"), ("noise", "noise"))[: random.integers(3)],
        "intercept": random.random() < 0.7,
        "robust": random.random() < 0.3,
        "screen": 0.5 if random.random() < 0.2 else None,
        "elimination": list(Elimination)[random.choice([0, 0, 0, 1, 2])],
    }
    if random.random() < 0.3:
        frame["w"], options["weight"] = random.uniform(0.1, 3, rows), "w"
    if method is Method.COX:
        frame["event"] = np.append(1, frame["event"][1:])
    analysis = analysed(frame, "y", method, **options, **roles_for(method))
    scores = analysis.trained.scores(analysis.problem.table)
    assert np.isfinite(scores).all()
    assert not method.for_classes or (np.allclose(scores.sum(axis=1), 1) and scores.min() >= 0)
    page = report_html(Report("", "", [], [], [regression_section(analysis)]), inline_svg)
    assert "nan" not in page
    # A squared term adds its curve to the forest plot.
    assert page.count("<svg") >= bool(forest_plot_of(analysis).lines)
    for effect in analysis.effects[: 2 * bool(len(analysis.rows))]:
        if method is Method.COX:
            assert survival_curves(analysis, effect[0]).series
        else:
            assert fitted_lines(analysis, effect[0], None, 0).series


def test_a_ratio_close_to_one_keeps_its_digits():
    frame = simulated("logistic").assign(x=lambda frame: frame["x"] * 1e5)
    table = tables.coefficient_table(analysed(frame, "y", "logistic"))
    effect, low, high = map(float, table.shown()[1][-3:])
    assert 1 < low < effect < high < 1.0001
