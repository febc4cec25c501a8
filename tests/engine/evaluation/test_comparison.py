import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import mean_absolute_error

from engine.data.core.partition import Part, PartitionSettings
from engine.evaluation.comparison import Comparison, line_up
from engine.evaluation.comparison_figures import Standings, gap_text, paired_difference
from engine.evaluation.folds import FoldPlan
from engine.evaluation.survival import concordance
from engine.models.regressions.settings import Method, RegressionSettings
from engine.progress import Progress
from engine.trees.core.splits import Cuts
from engine.trees.editing.edits import set_split
from tests.regression_cases import fitted, simulated
from tests.tables import project_of


def sloped_project():
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, 200))
    project = project_of({"a": a, "b": b, "y": 3 * a - b + random.normal(0, 0.1, 200)}, "y")
    return project.with_data(Progress(), partition=PartitionSettings(sealed=0.1))


def test_the_difference_is_the_paired_t_with_nadeau_and_bengios_variance():
    own, other = np.random.default_rng(0).normal((0.8, 0.78), 0.02, (10, 2)).T
    plain = stats.ttest_rel(own, other).confidence_interval()
    found = paired_difference(own, other, 10, higher_wins=True)
    assert found.mean == pytest.approx((plain.low + plain.high) / 2)
    widening = ((1 / 10 + 1 / 9) / (1 / 10)) ** 0.5
    assert found.high - found.low == pytest.approx((plain.high - plain.low) * widening)
    assert found.wins == (own > other).sum() == 10 - paired_difference(own, other, 10, False).wins
    assert not paired_difference(own, own, 10, True).clear
    assert not paired_difference(own * np.nan, own, 10, True).clear
    assert [gap_text("accuracy", -0.0123), gap_text("auc", 0.5)] == ["−1.2", "+0.500"]


def test_all_models_get_the_same_folds_and_no_sealed_row():
    project = sloped_project()
    tree = set_split(
        project.tree, project.problem, project.partition.training, 0, Cuts(0, (0.3,), 0)
    )
    project = project.with_model(tree)
    comparison = Comparison.deal(project, FoldPlan(folds=3))
    results = {each.name: comparison.run(each, Progress()) for each in line_up(project)[0]}
    assert list(results) == ["Tree", "Random forest", "Boosting", "Linear regression", "Mean"]
    first, *others = (each.validation.outcomes for each in results.values())
    for outcomes in others:
        np.testing.assert_array_equal([outcomes.rows, outcomes.folds], [first.rows, first.folds])
    assert set(first.rows).isdisjoint(project.partition.rows(Part.SEALED))
    standings = Standings.of(results, project, "mae", "Tree")
    assert standings.verdict.startswith("Linear regression beats Tree on MAE")
    assert standings.cautions[0].startswith("The folds flatter Tree, whose hand edits")
    target = project.problem.target.values
    errors = [
        mean_absolute_error(target[tested], np.full(len(tested), target[learned].mean()))
        for (_, learned), (_, tested) in map(comparison.folds.subsets, range(3))
    ]
    assert standings.rows[-1].figures["mae"] == pytest.approx(
        (np.mean(errors), np.std(errors, ddof=1))
    )


def test_a_model_compared_on_a_sample_is_kept_fitted_on_all_training_rows(monkeypatch):
    monkeypatch.setattr("engine.evaluation.comparison.SAMPLE_ROWS", 50)
    project = sloped_project()
    comparison = Comparison.deal(project, FoldPlan(folds=2), sample=True)
    assert comparison.description == "2-fold cross-validation of a sample of 50 rows"
    kept = comparison.keeping(
        project, "Mean", comparison.run(line_up(project)[0][-1], Progress()), Progress()
    )
    mean = project.problem.target.values[project.partition.training].mean()
    assert kept.model.scores(project.table)[0, 0] == pytest.approx(mean)


def test_a_sample_takes_training_and_test_rows_alike(monkeypatch):
    monkeypatch.setattr("engine.evaluation.comparison.SAMPLE_ROWS", 300)
    project = project_of({"x": np.arange(3000.0), "y": list("ab") * 1500}, "y", max_depth=0)
    comparison = Comparison.deal(project, FoldPlan(), sample=True)
    assert len(comparison.training) == pytest.approx(200, abs=30)


def test_beside_a_cox_model_all_are_judged_by_concordance_on_its_events():
    frame = simulated("cox")
    frame.loc[::9, "event"] = np.nan
    project = fitted(frame, "y", "cox", event="event")
    for name, more in (("Other", {"event_value": "0"}), ("Noise", {"predictors": ("noise",)})):
        recipe = RegressionSettings(method=Method.COX, **more)
        model = recipe.fit(project.problem, project.partition.training, Progress())
        project = project.with_model(model, name)
    plan, (compared_models, notes) = FoldPlan(folds=3), line_up(project)
    comparison = Comparison.deal(project, plan)
    results = {each.name: comparison.run(each, Progress()) for each in compared_models}
    assert list(results) == ["Regression", "Noise", "Tree"]
    assert notes[0].startswith("“Other” is left out")
    standings = Standings.of(results, project, "concordance", "Noise")
    assert standings.rows[0].difference.wins == 3
    (_, learned), (_, tested) = comparison.folds.subsets(1)
    known = frame.iloc[tested].dropna()
    tree = results["Tree"].model.refit(project.problem, learned, Progress())
    risks = -tree.predict(project.table, known.index.to_numpy(np.int32)).predicted
    expected = concordance(known["y"].to_numpy(), known["event"].to_numpy() == 1, risks)
    assert standings.rows[2].by_fold["concordance"][1] == pytest.approx(expected)
    assert not comparison.suits(project.with_model(project.models["Other"], "Other"), plan)
