"""Regressions, forests and baselines on a table of counts, against its expanded form and R."""

import numpy as np
import pytest

from engine.data.core.partition import PartitionSettings
from engine.data.core.roles import Roles
from engine.models.baselines.settings import BaselineSettings
from engine.models.forests.permutation import Loss, permutation_importance
from engine.models.forests.settings import ForestSettings
from engine.progress import Progress
from engine.project.forest_members import member_tree
from engine.project.project import Project
from engine.regression_analysis.curves import survival_curves
from tests.counted_tables import admissions, expanded, with_counts
from tests.regression_cases import analysed, roles_for, simulated
from tests.tables import all_rows, problem_of, real_frame, table_of

METHODS = ("linear", "logistic", "multinomial", "ordinal", "poisson", "cox")


def estimates(analysis):
    return np.array([each.adjusted for each in analysis.coefficients], float)


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        *((method, more) for method in METHODS for more in ({}, {"weight": "w"})),
        *((method, {"robust": True}) for method in ("linear", "logistic", "poisson")),
        ("linear", {"robust": True, "weight": "w"}),
        ("linear", {"intercept": False}),
    ],
    ids=str,
)
def test_a_regression_reports_what_it_does_for_the_expanded_table(method, settings):
    frame = with_counts(simulated(method, 120))
    frame.loc[::17, "noise"] = np.nan
    if "weight" in settings:
        frame["w"] = np.random.default_rng(1).uniform(0.5, 2, len(frame))
    settings = settings | roles_for(method)
    ours = analysed(frame, "y", method, count="n", **settings)
    theirs = analysed(expanded(frame), "y", method, **settings)
    np.testing.assert_allclose(estimates(ours), estimates(theirs), rtol=1e-6)
    measures = [{each.title: each.value for each in one.measures} for one in (ours, theirs)]
    assert measures[0] == pytest.approx(measures[1], rel=1e-6)
    for tests in ("joint_tests", "drift"):
        assert [str(each) for each in getattr(ours, tests).values()] == [
            str(each) for each in getattr(theirs, tests).values()
        ]
    assert [each.text for each in ours.findings] == [each.text for each in theirs.findings]
    assert ours.rows_text == theirs.rows_text.replace("complete row", "complete case")
    if method == "cox":
        one, other = survival_curves(ours, 1), survival_curves(theirs, 1)
        assert (one.caption, one.note) == (other.caption, other.note)


def test_thousands_of_tied_events_are_efrons():
    frame = with_counts(simulated("cox", 40), most=1500).assign(y=lambda each: each["y"] // 15)
    frame.loc[frame["y"] == frame["y"].max(), "event"] = 1
    ours = analysed(frame, "y", "cox", count="n", event="event")
    theirs = analysed(expanded(frame), "y", "cox", event="event")
    np.testing.assert_allclose(estimates(ours)[:, :3], estimates(theirs)[:, :3], rtol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_billions_of_cases_shrink_the_errors_by_the_root(method):
    frame = with_counts(simulated(method, 120))
    few, many = (
        estimates(
            analysed(
                frame.assign(n=frame["n"] * times), "y", method, count="n", **roles_for(method)
            )
        )
        for times in (10**5, 10**7)
    )
    np.testing.assert_allclose(many[:, :2], few[:, :2] * [1, 0.1], rtol=1e-4)


def test_a_linear_model_is_rs_on_the_expanded_table():
    # R 4.2.2: summary(lm(I(Admit == "Rejected") ~ Gender + Dept, d[rep(1:24, d$Freq), ]))
    frame = admissions().assign(Admit=lambda each: 1.0 * (each["Admit"] == "Rejected"))
    analysis = analysed(frame, "Admit", "linear", count="n")
    assert estimates(analysis)[1, :4] == pytest.approx(
        [0.0184251962, 0.0153656097, 1.19911911, 0.230544506], rel=1e-6
    )
    assert {each.title: each.value for each in analysis.measures}["AIC"] == pytest.approx(
        5495.63216
    )


def test_a_logistic_model_is_rs():
    # R 4.2.2: summary(glm(Survived ~ Class + Sex + Age, binomial, d, weights = Freq))
    analysis = analysed(real_frame("datasets", "Titanic"), "Survived", "logistic", count="Freq")
    male = next(each for each in analysis.coefficients if each.name == "Sex[Male]")
    assert male.adjusted[:2] == pytest.approx([-2.42006035, 0.140410122], rel=1e-5)


@pytest.mark.parametrize("times", [1, 10**7])
def test_a_forest_draws_cases(times):
    roles, whole = Roles("Admit", count="n"), PartitionSettings(0.0)
    project = Project.start(table_of(admissions(times)), roles, partition=whole)
    problem, rows = project.problem, project.partition.training
    forest = ForestSettings(trees=20).fit(problem, rows, Progress())
    assert forest.out_of_bag[-1] == pytest.approx(1 - 0.7059, abs=0.01)
    member = member_tree(forest, 3, problem, rows)
    assert member.tally.rows[0] == 4526 * times
    np.testing.assert_allclose(member.tally.means, forest.members[3].votes, atol=1e-6)
    rises = permutation_importance(forest, problem, project.partition, Progress()).rises[Loss.ERROR]
    assert rises[2].value > 0.1 > rises[1].value


@pytest.mark.parametrize("method", ["boosting", "majority", "perceptron"])
def test_a_baseline_scores_as_on_the_expanded_table(method):
    counted = problem_of(admissions(), "Admit", count="n")
    whole = problem_of(expanded(admissions()), "Admit")
    ours, theirs = (
        BaselineSettings(method=method).fit(each, all_rows(each), Progress()).scores(counted.table)
        for each in (counted, whole)
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-6)


@pytest.mark.parametrize("method", ["svm", "neural-net"])
def test_a_baseline_learns_the_commoner_class_of_each_cell(method):
    problem = problem_of(admissions(1000), "Admit", count="n")
    model = BaselineSettings(method=method).fit(problem, all_rows(problem), Progress())
    right = model.predict(problem.table).predicted == problem.target.values
    assert np.average(right, weights=problem.counts) == pytest.approx(0.7059, abs=0.01)


def test_boosting_finds_the_rates_of_billions_of_cases():
    problem = problem_of(admissions(10**6), "Admit", count="n")
    model = BaselineSettings(method="boosting").fit(problem, all_rows(problem), Progress())
    assert model.scores(problem.table)[0, 0] == pytest.approx(512 / 825, abs=0.005)
