import subprocess
import sys

import pandas as pd
import pytest

from resources import FOLDER
from tests.regression_cases import FOLDER as REFERENCE
from tests.regression_cases import real_tables

SURVIVAL = (FOLDER / "samples" / "survival.csv", "--target", "Months")
FALLS = (FOLDER / "samples" / "falls.csv", "--target", "Falls")


@pytest.fixture
def fit(cli, tmp_path):
    return lambda *arguments: cli("fit", *arguments, "-o", tmp_path / "a.treewright", "--json")


@pytest.mark.parametrize(
    ("case", "flags"),
    [
        ("slid", "--model linear"),
        ("titanic", "--model logistic"),
        ("smoking", "--model multinomial"),
        ("housing", "--model ordinal --order Sat=Low,Medium,High --weight Freq"),
        ("ships", "--model poisson --exposure service --kind period=nominal"),
        ("lung", "--model cox --event status"),
    ],
)
def test_fit_gives_the_table_of_all_complete_rows(fit, tmp_path, case, flags):
    frame = real_tables()[case]
    frame.to_csv(tmp_path / "data.csv", index=False)
    levels = ["--reference", "Infl=High", "--reference", "Cont=High"] * (case == "housing")
    result = fit(tmp_path / "data.csv", "--target", frame.columns[0], *flags.split(), *levels)
    expected = pd.read_csv(REFERENCE / "reference.csv").query("case == @case")
    for key, figure in (("estimate", "estimate"), ("std_error", "error")):
        found = sorted(each[key] for each in result.json["coefficients"])
        from_r = sorted(expected["value"][expected["figure"] == figure])
        assert found == pytest.approx(from_r, rel=1e-3, abs=1e-5)
    assert result.json["rows_used"] + result.json["rows_left_out"] == len(frame)


def test_separation_and_a_redundant_column_are_named(fit, data):
    cases = data / "cases"
    result = fit(cases / "perfect-separation/train.csv", "--target=result", "--model=logistic")
    assert "perfectly separated" in result.err
    assert {each["p_value"] for each in result.json["coefficients"]} == {None}
    result = fit(cases / "collinear-columns/train.csv", "--target=cost", "--model=linear")
    assert "“total_kwh” follows exactly from" in result.err


def test_a_cox_project_is_validated_scored_and_reported(fit, cli, tmp_path):
    result = fit(*SURVIVAL, "--model=cox", "--event=Status", "--backward=aic", "--keep=BMI")
    assert "BMI" in [each["term"] for each in result.json["coefficients"]]
    project = tmp_path / "a.treewright"
    assert 0.6 < cli("evaluate", project, "--folds=5", "--json").json["concordance"] < 0.8
    assert cli("predict", project, SURVIVAL[0], "-o", tmp_path / "out.csv").status == 0
    scored = pd.read_csv(tmp_path / "out.csv")
    assert scored["predicted"].corr(scored["relative hazard"], method="spearman") < -0.9999
    assert cli("export", project, "-o", tmp_path / "report.html").status == 0
    assert "Hazard ratio" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_scoring_folds_and_the_tab_do_without_statsmodels(fit, tmp_path):
    fit(*SURVIVAL, "--model=cox", "--event=Status")
    script = """
import pathlib, sys
import gui.regression.panel
from engine.progress import Progress
from engine.project.file import load_project
project = load_project(pathlib.Path(sys.argv[1]), Progress())[0]
project.model.predict(project.table)
project.model.recipe.fit(project.problem, project.partition.training, Progress())
assert "statsmodels" not in sys.modules
"""
    command = [sys.executable, "-c", script, tmp_path / "a.treewright"]
    subprocess.run(command, cwd=FOLDER.parent, check=True)


def test_expected_counts_grow_with_the_exposure(fit, cli, tmp_path):
    fit(*FALLS, "--model=poisson", "--exposure=Years at risk")
    rows = pd.read_csv(FALLS[0]).iloc[[0, 0]].assign(**{"Years at risk": [1, 2.5]})
    rows.to_csv(tmp_path / "new.csv", index=False)
    cli("predict", tmp_path / "a.treewright", tmp_path / "new.csv", "-o", tmp_path / "out.csv")
    one, longer = pd.read_csv(tmp_path / "out.csv")["predicted"]
    assert longer == pytest.approx(2.5 * one)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--model poisson", "needs counts"),
        ("--model logistic", "needs classes"),
        ("--model cox --event Stage", "which value of “Stage” marks an event"),
        ("--model cox --event BMI", "cannot be the event column"),
        ("--model linear --reference Stage=IV", "has no level “IV”"),
        ("--model linear --reference BMI=20", "no reference level"),
        ("--model linear --exposure BMI", "does not apply"),
        ("--model linear --interaction Sex Months", "not a predictor"),
        ("--model linear --screen 2", "below 1"),
    ],
)
def test_impossible_requests_name_their_cause(fit, tmp_path, flags, cause):
    result = fit(*SURVIVAL, *flags.split())
    assert (result.status, len(result.err.splitlines())) == (2, 1)
    assert cause in result.err
    assert not (tmp_path / "a.treewright").exists()
