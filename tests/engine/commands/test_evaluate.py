"""The evaluate command."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

from tests import ROOT
from tests.tables import FULL_FLAGS, real_frame


@pytest.fixture
def fit(cli, tmp_path):
    def fitted(source, target, *flags):
        if isinstance(source, pd.DataFrame):
            source.to_csv(tmp_path / "train.csv", index=False)
            source = tmp_path / "train.csv"
        path = tmp_path / "model.treewright"
        done = cli("fit", source, "--target", target, "-o", path, *flags)
        assert done.status == 0, done.err
        return path

    return fitted


@pytest.fixture
def belts(fit, data):
    return fit(data / "cases/positive-class-first/train.csv", "outcome", *FULL_FLAGS)


def test_each_measure_names_its_positive_class(cli, belts, data):
    case = json.loads((data / "cases/positive-class-first/case.json").read_text())
    broken = cli("evaluate", belts, "--training", "--json").json
    ok = cli("evaluate", belts, "--training", "--positive", "ok", "--json").json
    assert (broken["on"], broken["rows"], broken["folds"]) == ("training", 30, [])
    assert broken["confusion"] == ok["confusion"] == case["expect_confusion"]
    assert (broken["positive"], broken["recall"], broken["specificity"]) == ("broken", 0.6, 0.85)
    assert (ok["positive"], ok["recall"], ok["specificity"]) == ("ok", 0.85, 0.6)
    text = cli("evaluate", belts, "--training")
    assert "the positive class is broken" in text.out
    assert "Majority baseline" in text.out
    assert "flatter" in text.err


def test_tied_scores(cli, fit, data):
    project = fit(data / "cases/tied-scores/train.csv", "faulty", *FULL_FLAGS)
    assert cli("evaluate", project, "--training", "--json").json["auc"] == pytest.approx(
        180.5 / 221
    )


def test_a_class_with_one_row(cli, fit, data):
    project = fit(data / "cases/one-row-class/train.csv", "grade", *FULL_FLAGS)
    found = cli("evaluate", project, "--folds", "5", "--json").json
    matrix = pd.DataFrame(found["confusion"])
    assert (matrix.shape, matrix.sum().sum(), len(found["folds"])) == ((3, 3), 25, 5)
    assert None in [fold["recall"] for fold in found["folds"]]


def test_without_held_out_rows_it_cross_validates(cli, belts):
    done = cli("evaluate", belts, "--json")
    assert (done.json["on"], len(done.json["folds"])) == ("folds", 10)
    assert "cross-validated" in done.err
    assert cli("evaluate", belts, "--json").out == done.out


def test_held_out_rows_are_the_default_and_a_file_agrees_with_predict(cli, fit, tmp_path):
    frame = real_frame("modeldata", "credit_data")
    project = fit(frame[:900], "Status")
    found = cli("evaluate", project, "--json").json
    assert (found["on"], found["rows"]) == ("test", 300)
    frame[900:1500].iloc[:, ::-1].to_csv(tmp_path / "test.csv", index=False)
    found = cli("evaluate", project, "--data", tmp_path / "test.csv", "--json").json
    cli("predict", project, tmp_path / "test.csv", "-o", tmp_path / "scored.csv")
    scored = pd.read_csv(tmp_path / "scored.csv")
    matrix = [list(row.values()) for row in found["confusion"].values()]
    assert (found["on"], found["rows"]) == ("file", 600)
    assert matrix == confusion_matrix(scored.Status, scored.predicted).tolist()


def test_a_files_new_classes_are_errors_and_blank_targets_are_counted(cli, belts, data, tmp_path):
    frame = pd.read_csv(data / "cases/positive-class-first/train.csv")
    frame.loc[:2, "outcome"] = ["melted", "melted", None]
    frame.to_csv(tmp_path / "test.csv", index=False)
    done = cli("evaluate", belts, "--data", tmp_path / "test.csv", "--json")
    assert done.json["rows"] == 29
    assert sum(done.json["confusion"]["(new class)"].values()) == 2
    assert "2 rows of a class unseen in training, counted as errors" in done.err
    assert "1 row left out for lack of a target" in done.err
    frame[["belt"]].to_csv(tmp_path / "test.csv", index=False)
    done = cli("evaluate", belts, "--data", tmp_path / "test.csv")
    assert done.status == 2
    assert "outcome" in done.err


def test_weights_count_as_repeated_rows(cli, fit, data):
    frame = pd.read_csv(data / "cases/positive-class-first/train.csv")
    project = fit(frame.value_counts().reset_index(), "outcome", "--weight", "count", *FULL_FLAGS)
    found = cli("evaluate", project, "--training", "--positive", "broken", "--json").json
    assert found["confusion"] == {"broken": {"broken": 6, "ok": 4}, "ok": {"broken": 3, "ok": 17}}


def test_a_numeric_target(cli, fit):
    frame = real_frame("datasets", "cars")
    project = fit(frame, "dist", "--model", "linear")
    found = cli("evaluate", project, "--training", "--json").json
    assert found["r2"] == pytest.approx(np.corrcoef(frame.speed, frame.dist)[0, 1] ** 2)
    assert found["accuracy"] is found["confusion"] is None
    assert "RMSE" in cli("evaluate", project, "--leave-one-out").out


def test_a_cox_model_is_measured_by_concordance(cli, fit):
    # concordance(coxph(Surv(time, status) ~ age + sex, lung))
    frame = real_frame("survival", "cancer")[["time", "status", "age", "sex"]]
    project = fit(frame, "time", "--model", "cox", "--event", "status", "--holdout", "0")
    found = cli("evaluate", project, "--training", "--json").json
    assert found["concordance"] == pytest.approx(0.602853, abs=1e-6)
    assert 0.52 < cli("evaluate", project, "--json").json["concordance"] < 0.62


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--folds", "1"], "at least 2"),
        (["--folds", "0"], "at least 2"),
        (["--folds", "31"], "30 rows"),
        (["--positive", "melted"], "“melted”"),
        (["--model", "Forest"], "“Forest”"),
        (["--sealed"], "No rows are sealed"),
        (["--seed", "-1"], "seed"),
        (["--training", "--repeats", "2"], "does not apply"),
        (["--training", "--folds", "3"], "does not apply"),
        (["--data", "absent.csv"], "absent.csv"),
    ],
)
def test_bad_input_gets_one_line(cli, belts, flags, cause):
    done = cli("evaluate", belts, *flags)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert cause in done.err


def test_measuring_imports_no_heavy_library():
    code = (
        "import sys, engine.commands.evaluate, gui.evaluation.matrix_panel;"
        "print([name for name in ('sklearn', 'scipy', 'pyqtgraph') if name in sys.modules])"
    )
    root = ROOT
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root).strip() == b"[]"
