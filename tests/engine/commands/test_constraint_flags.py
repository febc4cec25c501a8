"""The flags of CHAID and of constraints, and what a saved project keeps of them."""

import numpy as np
import pytest

from engine.progress import Progress
from engine.project.columns import with_target
from engine.project.file import load_project
from engine.project.labelling import labelled, renamed
from tests.counted_tables import mixed
from tests.tables import real_frame


@pytest.fixture
def fit(cli, tmp_path):
    def run(*flags, target="two", frame=None):
        data = tmp_path / "table.csv"
        (mixed(target, rows=400).drop(columns=["n", "w"]) if frame is None else frame).to_csv(
            data, index=False
        )
        return cli("fit", data, "--target", "y", "-o", run.path, "--holdout", 0, *flags)

    run.path = tmp_path / "saved.treewright"
    run.project = lambda: load_project(run.path, Progress())[0]
    return run


def test_chaid_on_a_table_of_counts(fit, cli):
    frame = real_frame("datasets", "Titanic").rename(columns={"Survived": "y"})
    assert fit("--preset", "chaid", "--count", "Freq", "--json", frame=frame).json["leaves"] == 9
    first = cli("candidates", fit.path, "--json").json["candidates"][0]
    # R: chisq.test(margin.table(Titanic, c(2, 4)), correct = FALSE)
    assert (first["column"], first["df"]) == ("Sex", 1)
    assert first["statistic"] == pytest.approx(456.874, abs=1e-3)
    assert first["log10_p_value"] == pytest.approx(np.log10(first["p_value"]))
    assert "Adjusted p" in cli("candidates", fit.path).out
    strict = fit("--preset", "chaid", "--count", "Freq", "--alpha", "1e-99", "--json", frame=frame)
    assert strict.json["leaves"] == 2


def test_chi_square_is_the_f_test_for_a_number(fit, cli):
    assert fit("--criterion", "chi-square", target="number").status == 0
    assert fit.project().tree.criterion == "f-test"
    assert cli("evaluate", fit.path, "--folds", 3).status == 0


def test_constraints_are_saved_and_follow_renames(fit):
    flags = "--monotone x=down --positive no --round-cuts x=0.5 --min-leaf 3% --prune none"
    assert fit(*flags.split()).status == 0
    project = fit.project()
    tree = project.tree
    assert (project.positive_class, tree.recipe.monotone_class) == ("no", "no")
    assert 0 in tree.used_columns() and tree.tally.rows.min() >= 12
    project = labelled(renamed(project, "x", "no", Progress()), "y", {"no": "nay"}, Progress())
    recipe = project.tree.recipe
    assert (recipe.monotone, recipe.monotone_class) == ((("no", "down"),), "nay")
    assert recipe.round_cuts == (("no", 0.5),)
    assert with_target(project, "z", Progress()).tree.recipe.monotone == ()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--monotone x", "COL=up"),
        ("--monotone x=rising", "up or down"),
        ("--monotone group=up", "no order"),
        ("--monotone y=up", "not an input"),
        ("--monotone x=up --monotone x=down", "two values"),
        ("--monotone x=up --oblique", "without CHAID or constraints"),
        ("--round-cuts x=0", "at least"),
        ("--round-cuts group=5", "not a number"),
        ("--alpha 0.1", "CHAID"),
        ("--preset chaid --alpha 1", "below 1"),
        ("--positive maybe", "no class"),
    ],
)
def test_bad_flags_are_refused(fit, flags, message):
    result = fit(*flags.split())
    assert result.status == 2 and message in result.err
