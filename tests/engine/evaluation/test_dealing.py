"""Every split of the rows follows the one dealing, and the figures come out true."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from msgspec import structs

from engine.data.core.dealing import Dealing
from engine.data.core.folding import deal
from engine.data.core.partition import Part, PartitionSettings, draw_partition
from engine.data.core.roles import Role
from engine.data.core.table import Kind
from engine.evaluation.choice import Choice, On
from engine.evaluation.evaluation import evaluate
from engine.evaluation.policy.gains import gains_of
from engine.evaluation.policy.tables import policy_notes
from engine.progress import Progress
from engine.project.columns import with_kind, with_role
from engine.project.file import load_project
from engine.trees.core.marks import annotate
from engine.trees.editing.edits import prune_below
from tests.dependent_tables import visits, walk
from tests.tables import all_rows, problem_of, project_of


@pytest.fixture
def fitted(cli, tmp_path):
    def fit(frame, target, *flags):
        data, path = tmp_path / "t.csv", tmp_path / "p.treewright"
        frame.to_csv(data, index=False)
        made = cli("fit", data, "--target", target, "-o", path, "--json", *flags)
        made.path = path
        made.project = None if made.status else load_project(path, Progress())[0]
        return made

    return fit


@pytest.mark.parametrize("seed", range(8))
def test_no_group_is_ever_parted(seed):
    random = np.random.default_rng(seed)
    ids = random.zipf(1.4, 400) % random.integers(6, 200)
    frame = {"g": ids, "x": random.random(400), "y": random.choice([*"aaabc"], 400)}
    problem = replace(problem_of(frame, "y"), dealing=Dealing("g"))
    partition = draw_partition(problem, PartitionSettings(0.3, 0.15, seed=seed))
    folds = deal(problem, all_rows(problem), 5, seed)
    for sides in (partition.parts, folds.numbers):
        assert pd.Series(sides).groupby(ids).nunique().max() == 1
    assert min(partition.sizes[part] for part in (Part.TRAINING, Part.TEST, Part.SEALED)) > 0
    assert len(set(folds.numbers)) == folds.count == 5


@pytest.mark.parametrize("seed", range(5))
def test_nothing_learns_from_later_rows(seed):
    random = np.random.default_rng(seed)
    days = random.integers(0, random.integers(6, 300), 400)
    problem = replace(
        problem_of({"t": days, "y": random.random(400)}, "y"), dealing=Dealing(by="t")
    )
    parts = draw_partition(problem, PartitionSettings(0.3, 0.15)).parts
    assert days[parts == Part.TRAINING].max() < days[parts == Part.TEST].min()
    assert days[parts == Part.TEST].max() < days[parts == Part.SEALED].min()
    folds = deal(problem, all_rows(problem), 10, seed)
    for fold in range(folds.count):
        assert days[folds.learned_from(fold)].max() < days[folds.tested(fold)].min()


def test_visits_of_patients_with_a_random_outcome(fitted, cli):
    made = fitted(visits(), "outcome", "--model", "forest")
    assert made.json["dealing"]["group"] == "patient_id"
    assert made.json["out_of_bag_error"] > 0.38
    for flags in ((), ("--folds", "3")):
        low, high = cli("evaluate", made.path, "--json", *flags).json["intervals"]["accuracy"]
        assert low < 0.5 < high
    made = fitted(visits(), "outcome", "--model", "forest", "--random-rows")
    assert cli("evaluate", made.path, "--json").json["accuracy"] > 0.8


def test_the_tree_is_sized_by_groups(fitted):
    assert fitted(visits(each=8), "outcome").json["leaves"] == 1


def test_intervals_count_groups_and_not_rows(fitted, cli):
    """Ten copies of each row tell no more than one."""
    frame = visits(400, 1).drop(columns="patient_id")
    frame["outcome"] = np.where(frame.a + frame.b > 0, "better", "worse")
    widths = []
    for copies in (1, 10):
        made = fitted(frame.loc[frame.index.repeat(copies)], "outcome", "--max-depth", "1")
        spans = cli("evaluate", made.path, "--json", "--folds", "5").json["intervals"]
        widths.append([np.ptp(spans[key]) for key in ("accuracy", "auc", "recall", "precision")])
    assert widths[1] == pytest.approx(widths[0], rel=0.2)


def test_a_random_walk_is_judged_on_later_days(fitted, cli):
    made = fitted(walk(), "price")
    assert made.project.partition.test.tolist() == list(range(600, 900))
    judged = cli("evaluate", made.path, "--json")
    assert judged.json["r2"] < 0.1
    folds = cli("evaluate", made.path, "--folds", "5")
    assert "in order of day" in folds.out
    assert "first 300 rows are never tested" in folds.err


def test_holding_out_from_a_date_a_number_or_a_level(fitted):
    frame = walk(200).assign(part=["train", "Test"] * 100, year=np.arange(200) // 50 + 2020)
    for rule, rows in (
        ("day=2021-07", range(181, 200)),
        ("year=2022", range(100, 200)),
        ("part=test", range(1, 200, 2)),
    ):
        project = fitted(frame, "price", "--hold-out-from", rule).project
        assert project.partition.test.tolist() == list(rows)
    assert project.problem.roles.of("part") is Role.IGNORED


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--hold-out-from", "day=soon"), "not a date"),
        (("--hold-out-from", "day=2030-01-01"), "no row"),
        (("--hold-out-from", "day=2000-01-01"), "every row"),
        (("--hold-out-from", "day=2021-03-01", "--holdout", "0.2"), "--holdout"),
        (("--group", "price"), "the target"),
        (("--group", "nobody"), "no column"),
        (("--group", "day", "--random-rows"), "--random-rows"),
    ],
)
def test_a_dealing_that_cannot_be_is_refused(fitted, flags, said):
    made = fitted(walk(200), "price", *flags)
    assert made.status == 2
    assert said in made.err + made.out


def test_a_column_that_parts_groups_is_obeyed_and_said(fitted, cli):
    frame = visits().assign(visit=[1, 2, 3, 4] * 300)
    made = fitted(frame, "outcome", "--group", "patient_id", "--hold-out-from", "visit=4")
    assert "hold 300 rows of these" in cli("evaluate", made.path).err


def test_dates_that_become_levels_give_no_order():
    project = with_kind(project_of(walk(200), "price"), "day", Kind.NOMINAL, Progress())
    assert project.problem.dealing.is_random


def test_an_id_that_is_made_an_input_groups_no_rows(fitted):
    project = fitted(visits(), "outcome").project
    ignoring = with_role(project, ["pulse"], Role.IGNORED, Progress())
    assert (ignoring.partition.parts == project.partition.parts).all()
    assert with_role(project, ["patient_id"], Role.INPUT, Progress()).problem.groups is None


def test_a_test_file_with_training_rows_says_how_many(fitted, cli, tmp_path):
    frame, other = visits(200, 1).drop(columns="patient_id"), tmp_path / "test.csv"
    made = fitted(frame[:120], "outcome", "--holdout", "0")
    frame[90:].to_csv(other, index=False)
    notes = cli("evaluate", made.path, "--data", other, "--json").json["notes"]
    assert "30 of the file's 110 rows were trained on" in " ".join(notes)


def test_the_held_out_figure_of_an_edited_tree_is_not_untouched():
    project = project_of(visits(200, 1), "outcome", prune="none", max_depth=3)
    named = project.with_model(annotate(project.tree, 0, "All", ""))
    assert not evaluate(named, Choice(), Progress()).cautions
    node = int(project.tree.structure.ids[0])
    pruned = project.with_model(prune_below(project.tree, node))
    made = evaluate(pruned, Choice(), Progress())
    assert made.tuned
    assert "may flatter it" in made.cautions[0]


@pytest.mark.parametrize("change", [{"seed": 2}, {"holdout": 0.5}, {"sealed": 0.15}])
def test_a_figure_on_rows_that_the_tree_learned_from_is_labelled(change):
    project = project_of(visits(200, 1), "outcome", prune="none", max_depth=3)
    node = int(project.tree.structure.children(0)[0])
    edited = project.with_model(prune_below(project.tree, int(project.tree.structure.ids[node])))
    settings = structs.replace(project.partition.settings, **change)
    for on in (On.TEST, On.FOLDS):
        made = evaluate(edited.with_data(Progress(), partition=settings), Choice(on), Progress())
        assert made.flattered
        assert "no fair test" in " ".join(made.cautions)
    moved = edited.with_data(Progress(), partition=settings)
    assert "flatter" in policy_notes(*gains_of(moved, moved.tree))[0]
    regrown = project.with_data(Progress(), partition=settings)
    assert not evaluate(regrown, Choice(), Progress()).flattered


@pytest.mark.parametrize(
    ("start", "said"),
    [(650, "Only held-out rows have “fail”"), (560, "first occurs at 2022-07-15"), (200, None)],
)
def test_a_class_that_begins_late_is_explained(fitted, start, said):
    frame = walk().drop(columns="price")
    frame["state"] = np.where((frame.index > start) & (frame.noise > -0.5), "fail", "ok")
    frame.loc[start, "state"] = "fail"
    made = fitted(frame, "state", "--hold-out-from", "day=2022-08-24")
    note = made.project.late_class_note
    assert (said in note and note in made.json["notes"]) if said else not note


def test_an_id_that_was_the_target_becomes_a_group():
    project = project_of(visits(60, 5, name="Subject"), "Subject")
    changed = with_role(project, ["outcome"], Role.TARGET, Progress())
    assert changed.problem.dealing.group == "Subject"
