"""Tables at the edges of what can be modelled."""

import runpy
from datetime import date

import numpy as np
import pytest

from engine.errors import UserError
from engine.progress import Progress
from engine.project.project import Project
from tests.exported import write_csv
from tests.tables import problem_of

STEPS = [at + 0.5 for at in range(40)]
CLASSES = ["a"] * 20 + ["b"] * 20


@pytest.fixture
def fit(cli, tmp_path):
    def run(cells, *flags):
        path = write_csv(tmp_path / "t.csv", cells)
        return cli("fit", path, "--target", "y", "-o", tmp_path / "t.treewright", *flags)

    return run


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_targets_and_weights_whose_squares_do_not_fit_are_refused(fit, scale):
    scaled = [each * scale for each in STEPS]
    for result in (
        fit({"x": STEPS, "y": scaled}),
        fit({"x": STEPS, "w": scaled, "y": CLASSES}, "--weight", "w"),
    ):
        assert result.status == 2 and "from 1e-50 to 1e+50" in result.err


def test_a_date_is_no_target_however_it_is_chosen(fit):
    days = [date(2024, 1, 1 + at % 28) for at in range(40)]
    assert "holds dates" in fit({"x": STEPS, "y": days}).err
    problem = problem_of({"x": STEPS, "y": np.array(days, "M8[s]")}, "y")
    with pytest.raises(UserError, match="holds dates"):
        Project.start(problem.table, problem.roles).with_default_tree(Progress())


def test_a_report_leaves_out_a_frontier_that_is_too_large_to_draw(cli, fit, tmp_path):
    fit({"x": [(each - 20) * 8e200 for each in STEPS], "z": STEPS[::-1], "y": CLASSES})
    assert cli("export", tmp_path / "t.treewright", "-o", tmp_path / "t.html").status == 0
    assert "Frontier" not in (tmp_path / "t.html").read_text(encoding="utf-8")


def test_python_takes_a_name_as_the_file_wrote_it(cli, fit, tmp_path):
    fit({" net\nweight ": STEPS, "y": CLASSES})
    cli("export", tmp_path / "t.treewright", "-o", tmp_path / "t.py")
    predict = runpy.run_path(str(tmp_path / "t.py"))["predict"]
    assert predict({" net\nweight ": 39})["predicted"] == "b"
    assert predict({"net weight": 1})["predicted"] == "a"
