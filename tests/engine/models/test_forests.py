import numpy as np
import pandas as pd
import pytest

from engine.errors import Cancelled, UserError
from engine.models.forests.fitting import bootstrap
from engine.models.forests.settings import ForestSettings
from engine.progress import Progress
from engine.project import models
from engine.project.file import load_project, save_project
from tests.tables import all_rows, problem_of, project_of, real_frame


def mixed(count=400, seed=0):
    """Every kind of column, with gaps, and a target of each kind."""
    random = np.random.default_rng(seed)
    x, colour = random.normal(size=count), random.choice(list("abcdef"), count)
    grade = random.integers(3, size=count)
    amount = 2 * x + 3 * np.isin(colour, list("ace")) + grade + random.normal(0, 0.3, count)
    return pd.DataFrame(
        {
            "x": np.where(random.random(count) < 0.05, np.nan, x),
            "colour": pd.Series(colour).mask(random.random(count) < 0.05),
            "grade": pd.Categorical.from_codes(grade, ["low", "mid", "high"], ordered=True),
            "day": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(99, size=count), "D"),
            "amount": amount,
            "two": np.where(amount > 2.5, "yes", "no"),
            "three": np.array(["p", "q", "r"])[np.digitize(amount, [1.5, 3.5])],
        }
    )


def task(target, **settings):
    return mixed(**settings)[["x", "colour", "grade", "day", target]]


def planted(problem, rows=None, **settings):
    rows = all_rows(problem) if rows is None else rows
    return ForestSettings(**{"trees": 12, **settings}).fit(problem, rows, Progress())


every_target = pytest.mark.parametrize("target", ["two", "three", "amount"])
both_kinds = pytest.mark.parametrize("extra", [False, True])


@every_target
@both_kinds
def test_the_seed_alone_decides_the_forest(monkeypatch, target, extra):
    problem, forests = problem_of(task(target), target), []
    for threads in ("1", "5"):
        monkeypatch.setenv("TREEWRIGHT_THREADS", threads)
        forests.append(planted(problem, extra=extra))
    one, many = (forest.pack().arrays for forest in forests)
    for name in one:
        np.testing.assert_array_equal(one[name], many[name], err_msg=name)
    other = planted(problem, extra=extra, seed=2)
    assert not np.array_equal(other.scores(problem.table), forests[0].scores(problem.table))


@every_target
@both_kinds
def test_a_reopened_forest_predicts_identically(tmp_path, target, extra):
    project = project_of(task(target), target, max_depth=1)
    project = models.with_fitted(project, ForestSettings(trees=8, extra=extra), "F", Progress())
    save_project(tmp_path / "f.treewright", project, {}, Progress())
    reopened = load_project(tmp_path / "f.treewright", Progress())[0]
    before, after = project.model, reopened.model
    assert after.recipe == before.recipe
    assert after.importance() == before.importance()
    np.testing.assert_array_equal(after.scores(reopened.table), before.scores(project.table))
    np.testing.assert_array_equal(after.out_of_bag, before.out_of_bag)


@every_target
@both_kinds
def test_it_learns_from_numbers_levels_and_gaps(target, extra):
    problem = problem_of(task(target, count=900), target)
    forest = planted(problem, np.arange(600, dtype=np.int32), trees=25, extra=extra)
    fresh = np.arange(600, 900, dtype=np.int32)
    made, actual = forest.predict(problem.table, fresh), problem.target.values[fresh]
    if problem.classes:
        np.testing.assert_allclose(made.scores.sum(axis=1), 1)
        assert np.mean(made.predicted == actual) > 0.78
    else:
        assert np.mean((made.predicted - actual) ** 2) < 0.2 * actual.var()
    shares = forest.importance()
    assert sum(shares.values()) == pytest.approx(1)
    assert list(shares)[:2] == [0, 1]


def test_being_missing_can_be_the_signal():
    x = np.random.default_rng(0).normal(size=200)
    gone = np.arange(200) % 3 == 0
    problem = problem_of({"x": np.where(gone, np.nan, x), "y": np.where(gone, "b", "a")}, "y")
    np.testing.assert_array_equal(planted(problem).predict(problem.table).predicted, gone)


@pytest.mark.parametrize("target", [["a", "b"], [0.0, 1.0]])
def test_weights_tip_the_vote(target):
    frame = {"x": np.zeros(400), "w": np.tile([1.0, 9.0], 200), "y": target * 200}
    problem = problem_of(frame, "y", weight="w")
    assert planted(problem).scores(problem.table)[0, -1] == pytest.approx(0.9, abs=0.02)


@every_target
@both_kinds
def test_test_rows_change_nothing(target, extra):
    frame, training = task(target), np.arange(300, dtype=np.int32)
    changed = pd.concat([frame[:300], task(target, seed=9)[300:]])
    changed.loc[300:, "x"] *= 1000
    problem = problem_of(frame, target)
    first, second = (
        planted(at, training, extra=extra) for at in (problem, problem_of(changed, target))
    )
    np.testing.assert_array_equal(first.scores(problem.table), second.scores(problem.table))
    np.testing.assert_array_equal(first.out_of_bag, second.out_of_bag)


@every_target
def test_out_of_bag_error_is_that_of_the_trees_that_did_not_draw_each_row(target):
    problem = problem_of(task(target), target)
    forest, rows, actual = planted(problem), all_rows(problem), problem.target.values
    sums, voters = 0, 0
    for index, member in enumerate(forest.members):
        unseen = bootstrap(forest.recipe.seed, index, rows, problem) == 0
        sums = sums + member.vote(problem.table, rows).astype(float) * unseen[:, None]
        voters = voters + unseen
        known = voters > 0
        if problem.classes:
            error = np.mean(sums[known].argmax(axis=1) != actual[known])
        else:
            error = np.sqrt(np.mean((sums[known, 0] / voters[known] - actual[known]) ** 2))
        assert forest.out_of_bag[index] == pytest.approx(error)


def test_a_stable_forest_stops_at_the_same_tree_on_any_threads(monkeypatch):
    x = np.arange(200.0)
    problem, sizes = problem_of({"x": x, "y": np.where(x < 80, "a", "b")}, "y"), set()
    for threads in ("1", "4"):
        monkeypatch.setenv("TREEWRIGHT_THREADS", threads)
        forest = planted(problem, trees=400, stop_when_stable=True)
        sizes.add((len(forest.members), len(forest.out_of_bag)))
    ((trees, errors),) = sizes
    assert trees == errors < 100


def test_limits_on_depth_and_leaf_size_hold():
    forest = planted(problem_of(task("two"), "two"), max_depth=3, min_leaf=15)
    assert max(member.structure.depth.max() for member in forest.members) == 3
    assert min(member.weights.min() for member in forest.members) >= 15


def test_it_reports_errors_while_growing_and_can_be_cancelled():
    class Impatient(Progress):
        def report(self, fraction, text=""):
            if len(self.partial or ()) >= 3:
                self.cancel()
            super().report(fraction, text)

    problem, progress = problem_of(task("two"), "two"), Impatient()
    with pytest.raises(Cancelled):
        ForestSettings(trees=2000).fit(problem, all_rows(problem), progress)
    assert progress.partial[:3] == tuple(planted(problem).out_of_bag[:3])


def test_too_many_trees_are_refused():
    with pytest.raises(UserError, match=r"Trees must be .* at most 5,000"):
        planted(problem_of(task("two"), "two"), trees=5001)


@both_kinds
def test_it_ranks_about_as_well_as_scikit_learn(extra):
    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
    from sklearn.metrics import roc_auc_score

    frame = pd.concat([real_frame("MASS", "Pima.te"), real_frame("MASS", "Pima.tr")])
    problem, inputs = problem_of(frame, "type"), frame.drop(columns="type").to_numpy()
    actual, training, test = problem.target.values, *np.split(all_rows(problem), [332])
    peer = (ExtraTreesClassifier if extra else RandomForestClassifier)(random_state=0)
    theirs = peer.fit(inputs[training], actual[training]).predict_proba(inputs[test])
    ours = planted(problem, training, trees=100, extra=extra).scores(problem.table, test)
    assert (
        roc_auc_score(actual[test], ours[:, 1]) > roc_auc_score(actual[test], theirs[:, 1]) - 0.02
    )


@pytest.mark.parametrize(("model", "target"), [("forest", "two"), ("extra-trees", "amount")])
def test_fit_evaluate_and_predict(cli, tmp_path, model, target):
    data, saved, scored = (tmp_path / name for name in ("d.csv", "f.treewright", "s.csv"))
    task(target).to_csv(data, index=False)
    flags = ("--target", target, "--model", model, "--trees", 15, "--seed", 3)
    fitted = cli("fit", data, *flags, "-o", saved, "--json").json
    assert (fitted["model"], fitted["trees"]) == (model, 15)
    project = load_project(saved, Progress())[0]
    assert project.model.recipe == ForestSettings(trees=15, seed=3, extra=model == "extra-trees")
    assert cli("predict", saved, data, "-o", scored).status == 0
    held_out = pd.read_csv(scored).iloc[project.partition.test]
    measured = cli("evaluate", saved, "--json").json
    if target == "two":
        assert measured["accuracy"] == pytest.approx(np.mean(held_out.predicted == held_out.two))
        assert measured["accuracy"] > 0.8
    else:
        errors = held_out.predicted - held_out.amount
        assert measured["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))


def test_each_tree_of_a_large_forest_can_cut_at_every_edge():
    x = np.random.default_rng(0).integers(200, size=30_000)
    problem = problem_of({"x": x + 0.5, "y": np.where(x % 2, "odd", "even")}, "y")
    predicted = planted(problem, trees=1).predict(problem.table).predicted
    assert np.array_equal(predicted, problem.target.values)


def test_a_column_of_many_levels_seldom_wins_by_chance():
    random, size = np.random.default_rng(0), 1000
    columns = {f"id{at}": random.integers(60, size=size).astype(str) for at in range(2)}
    x = random.normal(size=(2, size))
    y = 0.15 * x.sum(axis=0) + random.normal(size=size)
    problem = problem_of({**columns, "a": x[0], "b": x[1], "y": y}, "y")
    forest = planted(problem, trees=60, max_depth=1)
    roots = np.array([member.structure.nodes["column"][0] for member in forest.members])
    # Five pairs of columns in six hold one of the useless ones.
    assert np.mean(roots < 2) < 0.6
