from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score
from sklearn.svm import SVC, SVR

from engine.data.core.roles import Roles
from engine.errors import Cancelled
from engine.model.protocol import Packed
from engine.models.baselines import boosting
from engine.models.baselines.baseline import Baseline
from engine.models.baselines.settings import BaselineSettings
from engine.models.baselines.training_data import TrainingData
from engine.progress import Progress
from engine.project.file import load_project, save_project
from engine.project.project import Project
from tests.tables import all_rows, problem_of, table_of

LEARNERS = ("boosting", "svm", "perceptron", "neural-net")
METHODS = (*LEARNERS, "majority")


def mixed_frame(classes, rows=500, seed=0):
    """The target follows a number on a large scale and a nominal column."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "pay": random.normal(50_000, 9000, rows),
            "colour": random.choice(list("pqrs"), rows),
            "grade": pd.Categorical(random.choice(list("123"), rows), ordered=True),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
            "same": 1.0,
            "blank": np.nan,
        }
    )
    signal = (frame.pay - 50_000) / 9000 + 1.5 * frame.colour.isin(["p", "s"])
    frame["y"] = pd.qcut(signal, classes, list("abc"[:classes])) if classes else 100 + 7 * signal
    for name in ("pay", "colour", "grade"):
        frame.loc[random.random(rows) < 0.03, name] = np.nan
    return frame


def fitted(method, problem, rows=None, **settings):
    recipe = BaselineSettings(method=method, **{"rounds": 25, "leaves": 8, **settings})
    return recipe.fit(problem, all_rows(problem) if rows is None else rows, Progress())


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("method", LEARNERS)
def test_it_learns_and_predicts_identically_after_saving(method, classes, tmp_path):
    project = Project.start(table_of(mixed_frame(classes)), Roles("y"))
    problem, test = project.problem, project.partition.test
    model = fitted(method, problem, project.partition.training)
    answer, actual = model.predict(problem.table, test), problem.target.values[test]
    if classes:
        assert (answer.predicted == actual).mean() > 0.78
        np.testing.assert_allclose(answer.scores.sum(axis=1), 1)
    else:
        assert r2_score(actual, answer.predicted) > 0.8
    path = tmp_path / "a.treewright"
    save_project(path, project.with_model(model, "M"), {}, Progress())
    again = load_project(path, Progress())[0].model
    np.testing.assert_array_equal(again.scores(problem.table), model.scores(problem.table))
    assert (again.summary(), again.recipe) == (model.summary(), model.recipe)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_copied_trees_predict_as_scikit_learns_boosting(classes):
    frame = mixed_frame(classes, rows=1500)
    frame["town"] = [f"t{each}" for each in np.random.default_rng(0).integers(0, 300, 1500)]
    frame.loc[frame.index < 300, "town"] = "big"
    frame.loc[frame.index < 60, ["y", "pay"]] = frame.y[0], np.nan
    problem = problem_of(frame, "y")
    rows, settings = all_rows(problem), BaselineSettings(method="boosting", rounds=15)
    training = TrainingData.of(settings, problem, rows[:1100], Progress())
    features = boosting.Features(training)
    theirs, matrix = boosting.fit_estimator(training, features), features.matrix(rows)
    expected = (
        theirs.predict_proba(matrix)
        if classes
        else theirs.predict(matrix)[:, None] * training.std + training.centre
    )
    model = settings.fit(problem, rows[:1100], Progress())
    np.testing.assert_allclose(model.scores(problem.table), expected, rtol=1e-9)
    assert list(model.importance())[:2] in ([0, 1], [1, 0])


@pytest.mark.parametrize("classes", [0, 2])
def test_the_exact_svm_is_scikit_learns(classes):
    inputs = np.random.default_rng(1).normal(size=(200, 2))
    radius = (inputs**2).sum(axis=1)
    target = np.where(radius > 1.3, "out", "in") if classes else radius
    problem = problem_of({"a": inputs[:, 0] * 1000, "b": inputs[:, 1], "y": target}, "y")
    scores = fitted("svm", problem).scores(problem.table)
    scaled = (inputs - inputs.mean(axis=0)) / inputs.std(axis=0)
    if classes:
        margins = SVC().fit(scaled, target).decision_function(scaled)
        assert np.corrcoef(margins, np.log(scores[:, 1] / scores[:, 0]))[0, 1] > 0.99999
    else:
        theirs = SVR().fit(scaled, (radius - radius.mean()) / radius.std()).predict(scaled)
        np.testing.assert_allclose(scores[:, 0], theirs * radius.std() + radius.mean(), atol=0.02)


def test_the_svm_scales_by_approximation_and_says_so():
    inputs = np.random.default_rng(1).normal(size=(5000, 3))
    target = np.where((inputs**2).sum(axis=1) > 2.4, "out", "in")
    problem = problem_of({**dict(zip("abc", inputs.T, strict=True)), "y": target}, "y")
    rows = all_rows(problem)
    model = fitted("svm", problem, rows[:4000])
    right = model.predict(problem.table, rows[4000:]).predicted == problem.target.values[4000:]
    assert right.mean() > 0.96
    assert "approximates" in model.notes()[0]


@pytest.mark.parametrize("method", METHODS)
def test_nothing_is_learned_from_other_rows(method):
    frame = mixed_frame(2, rows=300)
    changed = frame.copy()
    changed.loc[200:, ["pay", "colour", "y"]] = 1e9, "p", "a"
    rows = np.arange(200, dtype=np.int32)
    first, second = (fitted(method, problem_of(each, "y"), rows) for each in (frame, changed))
    table = table_of(frame)
    np.testing.assert_array_equal(first.scores(table), second.scores(table))


@pytest.mark.parametrize("kept", ["ac", "b"])
@pytest.mark.parametrize("method", METHODS)
def test_a_class_absent_from_the_rows_keeps_its_column(method, kept):
    frame = mixed_frame(3, rows=90)
    problem = problem_of(frame, "y")
    rows = np.flatnonzero(frame.y.isin(list(kept))).astype(np.int32)
    scores = fitted(method, problem, rows).scores(problem.table)
    assert [bool(each) for each in scores.any(axis=0)] == [name in kept for name in "abc"]
    np.testing.assert_allclose(scores.sum(axis=1), 1)


@pytest.mark.parametrize("target", [list("aab"), list("abc"), [1.0, 2.0, 4.0]])
@pytest.mark.parametrize("method", METHODS)
def test_three_rows_are_enough(method, target):
    problem = problem_of({"x": [1e200, 2, None], "c": ["u", "v", None], "y": target}, "y")
    assert np.isfinite(fitted(method, problem).scores(problem.table)).all()


@pytest.mark.parametrize("method", METHODS)
def test_weights_count(method):
    columns = {"x": [0.0, 1.0] * 60, "y": list("aabb") * 30, "w": [1, 1, 9, 9] * 30}
    problem = problem_of(columns, "y", weight="w")
    assert fitted(method, problem).scores(problem.table)[:, 1] == pytest.approx(0.9, abs=0.06)


@pytest.mark.parametrize("method", LEARNERS)
def test_cancelling_stops_the_fit_midway(method):
    class Impatient(Progress):
        def report(self, fraction, text=""):
            if fraction:
                self.cancel()
            super().report(fraction, text)

    problem, progress = problem_of(mixed_frame(2), "y"), Impatient()
    with pytest.raises(Cancelled):
        BaselineSettings(method=method).fit(problem, all_rows(problem), progress)
    assert progress.fraction < 0.3


@pytest.mark.parametrize("method", METHODS)
def test_damaged_parameters_are_refused(method):
    problem = problem_of(mixed_frame(3, rows=90), "y")
    packed = fitted(method, problem, rounds=2).pack()
    damaged = [replace(packed, fields={**packed.fields, "present": [0, 1, 7]})]
    for name, values in packed.arrays.items():
        others = {key: each for key, each in packed.arrays.items() if key != name}
        damaged.append(Packed(packed.fields, others))
        if len(values) > 1:
            damaged.append(Packed(packed.fields, {**others, name: values[:-1]}))
    for each in damaged:
        with pytest.raises(ValueError):
            Baseline.unpack(each, problem, all_rows(problem), Progress())
