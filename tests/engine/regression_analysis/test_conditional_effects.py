"""Terms in squares and interactions, and a record's intervals. Figures are from R 4."""

from dataclasses import replace

import numpy as np
import pytest

from engine.data.reading.matching import record_table
from engine.export.what_if import answer, uncertainty_of
from engine.progress import Progress
from engine.regression_analysis import tables
from engine.regression_analysis.forest_plot import forest_plot_of
from tests.regression_cases import analysed, fitted, roles_for, simulated
from tests.tables import real_frame

METHODS = ["linear", "logistic", "multinomial", "ordinal", "poisson", "cox"]


def gbsg(columns):
    return real_frame("survival", "gbsg")[columns.split()]


def reported(analysis):
    return {each.name: each for each in analysis.reported}


@pytest.fixture(scope="module")
def cox():
    frame = gbsg("rfstime status age nodes hormon").astype({"hormon": "category"})
    frame["hormon"] = frame["hormon"].cat.rename_categories(["no", "yes"])
    pairs = (("age", "age"), ("nodes", "hormon"))
    return analysed(frame, "rfstime", "cox", event="status", interactions=pairs)


def test_effects_at_the_median_and_in_subgroups_agree_with_coxph(cox):
    expected = {
        "age, at age = 53": (-0.00109148083, 0.00550268601),
        "nodes, at hormon = no": (0.04767991798, 0.00828208391),
        "nodes, at hormon = yes": (0.0869192798, 0.0125908952),
        "hormon[yes], at nodes = 3": (-0.497689676, 0.141520409),
    }
    for name, figures in expected.items():
        assert reported(cox)[name].adjusted[:2] == pytest.approx(figures, rel=1e-4)
    assert cox.coefficients[0].adjusted.value == pytest.approx(-0.129943887, rel=1e-5)


def test_table_sentences_and_forest_plot_agree_and_blame_no_confounder(cox):
    age = forest_plot_of(cox).lines[0]
    assert (age.full_label, age.significant, age.crude) == ("age, at 53", False, "")
    assert age.adjusted.startswith("0.999") and "where age is 53 (its median)" in age.sentence
    assert not any("confound" in line.sentence for line in forest_plot_of(cox).lines)
    assert tables.coefficient_table(cox).columns[0].values[0] == "age, at age = 53"
    assert tables.sentences(cox)[0] == age.sentence


def test_the_curve_and_its_band_agree_with_coxph(cox):
    (chart,) = cox.curves.values()
    _, band, line = chart.series
    assert (line.x[0], line.x[-1]) == (30, 75)
    assert line.y[0] == pytest.approx(0.6681505, rel=1e-4)
    assert band.y[0] == pytest.approx(0.6681505 - 1.959964 * 0.254017603, rel=1e-3)
    assert line.y[line.x == 53] == 0


@pytest.mark.parametrize("method", METHODS)
def test_reported_effects_do_not_depend_on_where_zero_is(method):
    frame, pairs = simulated(method), (("x", "x"), ("x", "group"), ("x", "noise"))
    found = [
        [
            each.adjusted[:2]
            for each in analysed(
                moved, "y", method, interactions=pairs, **roles_for(method)
            ).reported
            if each.term
        ]
        for moved in (frame, frame.assign(x=frame["x"] + 40, noise=frame["noise"] - 9))
    ]
    assert np.array(found[0]) == pytest.approx(np.array(found[1]), rel=1e-3, abs=1e-5)


def test_a_subgroup_without_rows_gets_no_effect():
    frame = simulated("linear").assign(side=lambda rows: np.where(rows["noise"] > 0, "u", "v"))
    frame = frame[(frame["group"] != "c") | (frame["side"] != "v")][["y", "group", "side"]]
    found = reported(analysed(frame, "y", "linear", interactions=(("group", "side"),)))
    means = frame.groupby(["group", "side"])["y"].mean()
    assert found["side[v], at group = c"].remark == "no such rows"
    gap = found["side[v], at group = b"].adjusted.value
    assert gap == pytest.approx(means["b", "v"] - means["b", "u"])


@pytest.mark.parametrize(
    ("target", "method", "expected"),
    [
        ("size", "linear", [8.07718436, 61.2393076, 32.7437791, 36.5727128]),
        ("size", "poisson", [33.1088164, 34.7424119]),
        ("status", "logistic", [0.499524856, 0.653512484]),
        ("rfstime", "cox", [1.20874328, 1.67864219]),
    ],
)
def test_intervals_of_a_record_agree_with_predict(target, method, expected):
    event = "status" if method == "cox" else None
    frame = gbsg(f"{target} age nodes {event or ''}")
    if method == "logistic":
        frame = frame.assign(status=frame["status"].map({0: "no", 1: "yes"}))
    project, record = fitted(frame, target, method, event=event), {"age": "40", "nodes": "10"}
    uncertainty = uncertainty_of(project, project.model, Progress())
    found = uncertainty.intervals(record_table(project.table.specs, record))
    assert [end for each in found for end in each[1:3]] == pytest.approx(expected, rel=1e-5)
    assert str(found[0]) in answer(project.model, record, uncertainty).details


@pytest.mark.parametrize("method", ["multinomial", "ordinal"])
@pytest.mark.parametrize("x", ["-2", "0.6", "3"])
def test_a_class_interval_follows_numerical_derivatives(method, x):
    project = fitted(simulated(method), "y", method, holdout=0.3)
    model, uncertainty = project.model, uncertainty_of(project, project.model, Progress())
    table = record_table(project.table.specs, {"x": x, "group": "b", "noise": "0"})

    def log_odds(values):
        share = replace(model, values=values).scores(table)[0, model.predict(table).predicted[0]]
        return np.log(share / (1 - share))

    steps = 1e-6 * np.eye(len(model.values))
    slopes = np.array([log_odds(model.values + step) - log_odds(model.values) for step in steps])
    slopes = slopes / 1e-6 @ uncertainty.change
    high = log_odds(model.values) + 1.959964 * np.sqrt(slopes @ uncertainty.covariance @ slopes)
    assert uncertainty.intervals(table)[0].high == pytest.approx(1 / (1 + np.exp(-high)), rel=1e-4)
