"""Fold plans, cross-validation, and the choice of rows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_predict
from sklearn.tree import DecisionTreeRegressor

from engine.data.core.partition import Part
from engine.data.core.roles import Roles
from engine.errors import Cancelled, UserError
from engine.evaluation.choice import Choice, On, saved_choice
from engine.evaluation.curves import Ranking
from engine.evaluation.evaluation import evaluate
from engine.evaluation.folds import FoldPlan, deal_folds
from engine.evaluation.metrics import Confusion, summarise
from engine.evaluation.outcomes import outcomes_of
from engine.evaluation.validation import cross_validate
from engine.model.protocol import Recipe
from engine.progress import Progress
from engine.project.columns import with_rows_excluded, with_target
from engine.project.file import load_project, save_project
from engine.project.growing import with_partition
from engine.project.project import Project
from engine.project.sealing import revealed, sealed
from engine.trees.core.criteria import Criterion
from engine.trees.core.marks import set_class
from engine.trees.core.settings import Balance, Intervals, Prune, Splits
from engine.trees.core.splits import Cuts
from engine.trees.editing.edits import set_split
from tests.tables import FULL, project_of, table_of


def noisy(count=300, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(count, 3)), columns=["a", "b", "c"])
    frame["site"] = [f"s{at}" for at in random.integers(0, 23, count)]
    return frame.assign(y=np.where(frame.a + random.normal(size=count) > 0.7, "yes", "no"))


def unfitted(frame):
    return Project.start(table_of(frame), Roles("y"))


def dealt(project, **plan):
    return deal_folds(project.problem, project.partition, FoldPlan(**plan))


def validated(project, **plan):
    return cross_validate(project.model, project.problem, dealt(project, **plan), Progress())


@pytest.mark.parametrize(
    "plan",
    [
        {},
        {"stratified": False},
        {"group": "site"},
        {"leave_one_out": True},
        {"folds": 7, "seed": 4},
    ],
)
def test_each_row_is_tested_once_and_never_by_a_fold_that_learned_from_it(plan):
    folds = dealt(unfitted(noisy()), **plan)
    splits = [[side.rows for side in folds.subsets(fold)] for fold in range(len(folds))]
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(300))
    for training, test in splits:
        assert len(test)
        assert sorted([*training, *test]) == list(range(300))


def test_folds_are_stratified_seeded_and_differ_between_repeats():
    project = unfitted(noisy())
    first, second = (each.numbers for each in dealt(project, repeats=2).deals)
    assert np.ptp(np.bincount(first, project.problem.target.values)) <= 1
    assert np.ptp(np.bincount(first)) <= 1
    assert (first != second).any()
    assert (first == dealt(project).deals[0].numbers).all()
    assert (first != dealt(project, seed=9).deals[0].numbers).any()


@pytest.mark.parametrize("groups", [10, 40, 6000])
def test_groups_stay_whole_in_folds_of_like_size(groups):
    frame = noisy(12_000)
    frame["site"] = np.random.default_rng(1).integers(0, groups, len(frame)).astype(float)
    frame.loc[:20, "site"] = np.nan
    numbers = dealt(unfitted(frame), group="site").deals[0].numbers
    assert pd.Series(numbers).groupby(frame.site, dropna=False).nunique().max() == 1
    assert np.bincount(numbers) == pytest.approx(np.full(10, 1200), rel=0.15)


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"folds": 1}, "Folds must be .* at least 2"),
        ({"folds": 24, "group": "site"}, "23 groups cannot be dealt into 24 folds"),
        ({"repeats": 0}, "Repeats must be"),
        ({"leave_one_out": True}, "limit is 5,000"),
        ({"group": "absent"}, "no column named 'absent'"),
    ],
)
def test_impossible_plans_are_refused(plan, message):
    with pytest.raises(UserError, match=message):
        dealt(unfitted(noisy(6000)), **plan)


def test_a_tiny_table_gets_as_many_folds_as_it_has_rows():
    assert len(dealt(unfitted({"a": range(6), "y": list("ababab")}))) == 6


def test_folds_predict_as_scikit_learn_does_on_the_same_splits():
    random = np.random.default_rng(5)
    inputs = random.integers(0, 6, (400, 2)) * 1.0
    target = inputs @ [1.0, 0.6] + random.normal(size=400)
    frame = {"a": inputs[:, 0], "b": inputs[:, 1], "y": target}
    made = validated(project_of(frame, "y", max_depth=2, **FULL))
    splits = [[side.rows for side in made.folds.subsets(fold)] for fold in range(10)]
    expected = cross_val_predict(DecisionTreeRegressor(max_depth=2), inputs, target, cv=splits)
    assert made.outcomes.predicted == pytest.approx(expected[made.outcomes.rows])


@pytest.mark.parametrize(
    "settings", [{}, {"balance": Balance.BOOTSTRAP}, {"prune": Prune.REDUCED_ERROR}]
)
def test_each_folds_figures_are_those_of_a_model_fitted_on_its_rows(settings):
    project = project_of(noisy(), "y", **settings)
    made = validated(project, folds=3)
    for fold, result in enumerate(made.results):
        (_, training), (_, test) = made.folds.subsets(fold)
        model = project.model.refit(project.problem, training, Progress())
        for ours, rows in ((result.training, training), (result.test, test)):
            expected = summarise(outcomes_of(model, project.problem, rows))
            assert ours.rows == len(rows)
            assert ours.figures(1) == pytest.approx(expected.figures(1), nan_ok=True)
        assert (made.fold_outcomes(fold).rows == test).all()
    row_by_row = summarise(replace(made.outcomes, leaves=None))
    assert made.summary.figures(1) == pytest.approx(row_by_row.figures(1), nan_ok=True)


AUTOMATIC = [
    *({"prune": each} for each in Prune),
    *({"intervals": each, **FULL} for each in Intervals if each is not Intervals.BINARY),
    *({"balance": each, **FULL} for each in (Balance.WEIGHTS, Balance.BOOTSTRAP)),
    *({"criterion": each, **FULL} for each in (Criterion.GAIN_RATIO, Criterion.ENTROPY)),
    {"balance": Balance.BOOTSTRAP},
    {"splits": Splits.MULTIWAY, **FULL},
    {"oblique": True, "max_depth": 4, **FULL},
    {"lookahead": True, "max_depth": 2, **FULL},
]


@pytest.mark.parametrize("settings", AUTOMATIC, ids=lambda each: "-".join(map(str, each.values())))
def test_shuffled_labels_give_an_auc_near_one_half(settings):
    frame = noisy(1500)
    frame["y"] = np.random.default_rng(7).permutation(frame.y)
    made = validated(project_of(frame, "y", holdout=0, **settings))
    assert made.summary.figures(1)["auc"] == pytest.approx(0.5, abs=0.05)
    assert made.per_fold("auc", 1).mean() == pytest.approx(0.5, abs=0.05)


def test_results_do_not_depend_on_the_number_of_threads(monkeypatch):
    project, scores = project_of(noisy(), "y"), []
    for threads in ("1", "4"):
        monkeypatch.setenv("TREEWRIGHT_THREADS", threads)
        scores.append(validated(project).outcomes.scores)
    assert (scores[0] == scores[1]).all()


def test_cancelling_stops_the_remaining_folds():
    project, progress, started = project_of(noisy(), "y"), Progress(), []

    @dataclass
    class Cancelling:
        recipe, event = Recipe(), None

        def refit(self, *_):
            started.append(progress.cancel())
            return project.model

    with pytest.raises(Cancelled):
        cross_validate(Cancelling(), project.problem, dealt(project, folds=200), progress)
    assert len(started) < 100


def test_a_class_with_one_row_shifts_no_column(data):
    frame = pd.read_csv(data / "cases/one-row-class/train.csv")
    outcomes = validated(project_of(frame, "grade", **FULL), folds=5).outcomes
    assert outcomes.classes == ("chipped", "medium", "select")
    (scores,) = outcomes.scores[outcomes.actual == 0]
    assert (scores[0], scores.sum()) == (0, 1)


def test_tied_scores_make_one_segment_each_in_any_row_order(data):
    frame = pd.read_csv(data / "cases/tied-scores/train.csv")
    for rows in (frame, frame[::-1], frame.sample(frac=1, random_state=0)):
        made = evaluate(project_of(rows, "faulty", **FULL), Choice(On.TRAINING), Progress())
        ranking = Ranking.of(made.outcomes, 1)
        assert len(ranking.roc().x) == 4
        assert ranking.auc == pytest.approx(180.5 / 221)


def hand_edited(project):
    rows, root = project.partition.training, int(project.tree.structure.ids[0])
    return project.with_model(
        set_split(project.tree, project.problem, rows, root, Cuts(2, (0.25,), 0))
    )


def test_folds_keep_hand_made_tests_and_the_headline_stays_held_out():
    project = hand_edited(project_of(noisy(), "y", max_depth=1, **FULL))
    made = evaluate(project, Choice(On.FOLDS), Progress())
    for fold in range(10):
        own = made.validation.fold_outcomes(fold)
        sides = project.table["c"].values[own.rows] > 0.25
        assert len(set(zip(sides, own.leaves, strict=True))) == len(set(own.leaves)) == 2
    held_out = evaluate(project, Choice(), Progress()).summary
    assert made.held_out.overall == pytest.approx(held_out.overall, nan_ok=True)
    assert "after seeing these rows" in made.cautions[0]


def test_a_trial_cutoff_gives_the_matrix_of_the_adopted_one_even_with_hand_set_classes():
    project = project_of(noisy(), "y", max_depth=3, **FULL)
    leaf = np.bincount(project.tree.predict(project.table).leaves).argmax()
    project = project.with_model(set_class(project.tree, int(leaf), 1))
    made = evaluate(project, Choice(), Progress())
    for cutoff in (0.05, 0.4, 0.95):
        decision = made.decision_with(1, cutoff)
        adopted = evaluate(
            project.with_model(project.model.deciding(decision)), Choice(), Progress()
        )
        tried = Confusion.of(made.outcomes.condensed.decided(decision))
        assert (tried.counts == adopted.summary.confusion.counts).all()
        assert "cut-off was picked on these rows" in adopted.cautions[-1]


def test_a_cutoff_picked_on_folds_of_the_training_rows_leaves_the_test_clean():
    project = project_of(noisy(), "y")
    for training_only, spoiled in ((True, False), (False, True)):
        made = evaluate(
            project, Choice(On.FOLDS, FoldPlan(training_only=training_only)), Progress()
        )
        assert np.isin(project.partition.test, made.outcomes.rows).any() == spoiled
        adopted = project.with_model(project.model.deciding(made.decision_with(1, 0.3)))
        assert bool(evaluate(adopted, Choice(), Progress()).cautions) == spoiled


def test_sealed_rows_are_in_no_figure_until_revealed():
    project = sealed(project_of(noisy(), "y"), 0.2, Progress())
    hidden = project.partition.rows(Part.SEALED)
    assert len(hidden) == 60
    for on in (On.TEST, On.FOLDS, On.TRAINING):
        assert not np.isin(hidden, evaluate(project, Choice(on), Progress()).outcomes.rows).any()
    with pytest.raises(UserError, match="not been revealed"):
        evaluate(project, Choice(On.SEALED), Progress())
    made = evaluate(revealed(project), Choice(On.SEALED), Progress())
    assert made.model is project.model
    assert (made.outcomes.rows == hidden).all()


def test_the_seal_stays_on_its_rows_whatever_else_changes(tmp_path):
    frame, progress = noisy(), Progress()
    frame.loc[::2, "b"] = np.nan
    project = sealed(project_of(frame, "y"), 0.2, progress)
    hidden = project.partition.rows(Part.SEALED)
    project = with_target(project, "b", progress)
    assert project.partition.rows(Part.SEALED).tolist() == hidden[hidden % 2 == 1].tolist()
    project = with_rows_excluded(project, hidden[:9], True, progress)
    save_project(tmp_path / "p.treewright", project, {}, progress)
    project, _ = load_project(tmp_path / "p.treewright", progress)
    project = with_partition({"seed": 7, "holdout": 0.1}, project, progress)
    project = with_rows_excluded(with_target(project, "y", progress), hidden, False, progress)
    assert project.partition.rows(Part.SEALED).tolist() == hidden.tolist()


@pytest.mark.parametrize(
    "stored",
    [5, {"on": "file"}, {"on": "sealed"}, {"plan": {"seed": -1}}, {"plan": {"group": "x"}}],
)
def test_an_unusable_saved_choice_becomes_the_default(stored):
    assert saved_choice(unfitted(noisy()), {"evaluation": stored}) == Choice()
