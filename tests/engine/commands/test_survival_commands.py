"""`fit --event` with a tree, and what the other commands make of it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from engine.data.core.roles import Role
from engine.errors import UserError
from engine.evaluation.comparison import line_up
from engine.evaluation.row_groups import by_leaf
from engine.models.forests.settings import ForestSettings
from engine.progress import Progress
from engine.project import columns
from engine.project.file import load_project, save_project
from engine.project.growing import regrown
from engine.project.losses import losses
from engine.project.models import with_fitted, with_survival_time
from engine.trees.editing.risk_groups import in_risk_groups
from tests.exported import ENGINES, typed_cells
from tests.survival_tables import followed
from tests.tables import project_of


@pytest.fixture
def fit(cli, tmp_path):
    def run(frame, *flags):
        frame.to_csv(tmp_path / "data.csv", index=False)
        target = [] if "--target" in flags else ["--target", "y"]
        done = cli("fit", tmp_path / "data.csv", *target, *flags, "-o", tmp_path / "s.treewright")
        done.path = tmp_path / "s.treewright"
        return done

    return run


def opened(path):
    return load_project(path, Progress())[0]


def test_a_survival_tree_is_measured_listed_and_scored(fit, cli, tmp_path):
    frame = followed(900)
    path = fit(frame, "--event", "event").path
    for flags in ([], ["--folds", 3], ["--data", tmp_path / "data.csv"]):
        measured = cli("evaluate", path, *flags, "--json").json
        low, high = measured["intervals"]["concordance"]
        assert 0.6 < low < measured["concordance"] < high < 0.8
    listed = cli("leaves", path, "--data", tmp_path / "data.csv", "--json").json["leaves"]
    cli("predict", path, tmp_path / "data.csv", "-o", tmp_path / "scored.csv")
    scored = pd.read_csv(tmp_path / "scored.csv").groupby("leaf")
    assert {x["leaf"]: x["events"] for x in listed} == scored["event"].sum().to_dict()
    hazards = scored["relative hazard"].first()[[x["leaf"] for x in listed]]
    assert hazards.is_monotonic_decreasing


def test_the_event_value_is_asked_for_kept_and_used_on_later_files(fit, cli, tmp_path):
    frame = followed(500)
    expected = opened(fit(frame, "--event", "event").path).tree.node_scores
    frame["event"] = frame["event"].map({0: "B", 1: "A"})
    assert "--event-value" in fit(frame, "--event", "event").err
    path = fit(frame, "--event", "event", "--event-value", "A").path
    np.testing.assert_equal(opened(path).tree.node_scores, expected)
    # Alone, a 1 would plainly mark an event; beside a 2 it marked censoring.
    frame["event"] = frame["event"].map({"B": 1, "A": 2})
    path = fit(frame, "--event", "event").path
    frame[frame["event"] == 1].to_csv(tmp_path / "later.csv", index=False)
    listed = cli("leaves", path, "--data", tmp_path / "later.csv", "--json").json["leaves"]
    assert sum(leaf["events"] for leaf in listed) == 0


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--event event --model forest", "censored"),
        ("--event event --model linear", "censored"),
        ("--event event --criterion variance", "without an event column"),
        ("--criterion deviance", "needs --event"),
        ("--event-value 1", "needs --event"),
        ("--event event --target site", "has classes"),
    ],
)
def test_what_cannot_allow_for_censoring_is_refused(fit, flags, words):
    done = fit(followed(100), *flags.split())
    assert (done.status, words in done.err) == (2, True), done.err


def test_a_likely_event_column_is_pointed_out(fit):
    frame = followed(100).rename(columns={"y": "futime", "event": "status"})
    assert any(
        "--event status" in x for x in fit(frame, "--target", "futime", "--json").json["notes"]
    )
    done = fit(frame, "--target", "futime", "--event", "status", "--json")
    assert not any("--event" in note for note in done.json["notes"])
    notes = fit(frame, "--target", "status", "--json").json["notes"]
    assert any("--target futime --event status" in note for note in notes)
    aged = fit(frame.rename(columns={"futime": "age_years"}), "--target", "status", "--json")
    assert not any("--event" in note for note in aged.json["notes"])


def test_an_input_that_gives_away_the_event_is_pointed_out(fit):
    frame = followed(300)
    frame["cause"] = frame["site"].where(frame["event"] == 1)
    notes = fit(frame, "--event", "event", "--json").json["notes"]
    assert any(note.startswith("“cause” alone predicts “y” or “event”") for note in notes)


def test_giving_the_event_role_regrows_the_tree_and_removes_other_models():
    plain = project_of(followed(400), "y")
    plain = with_fitted(plain, ForestSettings(trees=5), "Forest", Progress())
    project = columns.with_role(plain, ["event"], Role.EVENT, Progress())
    assert [(name, bool(x.event)) for name, x in project.models.items()] == [("Tree", True)]
    assert "“Forest”" in losses(plain, project)
    assert [each.name for each in line_up(project)[0]] == ["Tree", "Cox regression"]
    with pytest.raises(UserError, match="censored"):
        with_fitted(project, ForestSettings(), "Forest", Progress())


def test_an_event_column_does_not_make_another_target_a_survival_time():
    plain = project_of(followed(300), "y")
    project = columns.with_role(plain, ["event"], Role.EVENT, Progress())
    moved = columns.with_target(project, "marker", Progress())
    assert (moved.problem.roles.event, moved.tree.scale) == (None, None)
    assert "Event role of “event”, which belongs to “y”" in losses(project, moved)


def test_an_event_column_may_be_given_before_its_time_is_the_target():
    plain = project_of(followed(300).rename(columns={"y": "futime"}), "marker")
    project = columns.with_role(plain, ["event"], Role.EVENT, Progress())
    moved = columns.with_target(project, "futime", Progress())
    assert (moved.problem.roles.event, losses(project, moved)) == ("event", "")


def test_a_patient_number_is_no_input(fit):
    numbers = np.random.default_rng(0).permutation(2000)[:200]
    path = fit(followed(200).assign(pid=numbers), "--event", "event").path
    assert opened(path).problem.roles.identifiers == {"pid"}


def test_a_few_whole_years_are_times_once_there_is_an_event(fit):
    frame = followed(400)
    project = opened(fit(frame.assign(y=(frame["y"] // 12 + 1).astype(int))).path)
    assert project.problem.has_classes
    assert columns.with_role(project, ["event"], Role.EVENT, Progress()).tree.scale is not None


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "python", "pmml", "sas"])
def test_exports_give_what_the_saved_tree_gives(fit, engine):
    path = fit(followed(900), "--event", "event").path
    project = with_survival_time(opened(path), 24)
    save_project(path, project.with_model(in_risk_groups(project.tree, 2)), {}, Progress())
    tree, table = opened(path).tree, project.table
    expected = {"predicted": tree.predict(table).predicted, **tree.further_scores(table)}
    assert list(expected)[1:] == ["relative hazard", "median survival", "survival at 24"]
    found = pd.DataFrame(ENGINES[engine](tree, typed_cells(table)))
    for name, values in expected.items():
        np.testing.assert_allclose(found[name].astype(float), values, 1e-12, err_msg=name)
    assert set(found["action"]) == {"Low risk", "High risk"}


@pytest.mark.parametrize("suffix", ["txt", "csv", "dot", "graphml", "svg", "html"])
def test_no_description_of_the_tree_gives_a_mean_of_censored_times(fit, cli, qapp, suffix):
    path = fit(followed(600), "--event", "event").path
    output = path.with_suffix(f".{suffix}")
    assert cli("export", path, "-o", output).status == 0
    text = output.read_text(encoding="utf-8").lower()
    assert "median" in text
    assert not any(words in text for words in (">mean<", ", mean,", '"mean"', "held-out mean"))


def test_the_report_counts_events_and_brackets_the_rules_of_its_curves(fit, cli, qapp):
    frame = followed(900)
    path = fit(
        frame.assign(marker=frame["marker"].mask(frame.index % 9 == 0)), "--event", "event"
    ).path
    project, output = opened(path), path.with_suffix(".html")
    assert cli("export", path, "-o", output).status == 0
    text = output.read_text(encoding="utf-8")
    assert f"with {frame['event'][project.partition.training].sum()} events" in text
    assert f"by {project.tree.shrinkage / 2:.4g} events" in text
    groups = by_leaf(project.tree, project.table, project.partition.training, 99).shown.values()
    mixed = [each.about for each in groups if " and " in each.about and " or " in each.about]
    assert mixed
    assert all("or missing)" in rule for rule in mixed)


def test_a_version_1_tree_keeps_its_predictions_and_says_what_it_is(cli):
    folder = Path(__file__).parents[2] / "data"
    path = folder / "plain-times-saved-by-0.1.0.treewright"
    project = opened(path)
    tree, rows = project.tree, project.partition.training
    assert tree.scale is None
    # As 0.1.0 gave them, for the first rows of the Survival sample.
    assert tree.predict(project.table).predicted[:4] == pytest.approx(
        [34.6019279771014, 34.6019279771014, 16.377713471363464, 25.353546388770532]
    )
    assert tree.tally.means[0, 0] == pytest.approx(project.problem.target.values[rows].mean())
    for notes in (project.notes(), cli("evaluate", path, "--folds", 3, "--json").json["notes"]):
        assert any("takes censored times as if" in note for note in notes)
    again = regrown(project, Progress())
    assert again.tree.scale is not None
    assert not again.censoring_cautions()
