"""The Kaplan–Meier figure. Figures are from R's survfit and survdiff on gbsg."""

import numpy as np
import pytest

from engine.data.core.partition import PartitionSettings
from engine.data.core.roles import Roles
from engine.evaluation.choice import Choice, On
from engine.evaluation.evaluation import evaluate
from engine.evaluation.survival_curves import LEAF, measured_curves
from engine.progress import Progress
from engine.project.growing import with_tree_settings
from engine.project.project import Project
from engine.trees.core.settings import TreeSettings
from tests.tables import real_frame, table_of


@pytest.fixture(scope="module")
def frame():
    frame = real_frame("survival", "gbsg")[["rfstime", "status", "hormon", "nodes", "pgr"]]
    return frame.assign(pgr=frame["pgr"].where(frame.index % 7 > 0))


def curves(frame, by, on=On.TRAINING, holdout=0.0):
    roles = Roles("rfstime", event="status")
    project = Project.start(table_of(frame), roles, partition=PartitionSettings(holdout))
    project = with_tree_settings(TreeSettings(), project, Progress())
    by = project.table.position(by) if by in frame else by
    return measured_curves(evaluate(project, Choice(on=on), Progress()), project.problem, by)


def test_curves_bands_numbers_at_risk_and_the_test_agree_with_r(frame):
    chart, table = curves(frame, "hormon")
    at_risk = [row.counts(np.array([0, 500, 1000, 2000])).tolist() for row in chart.table.rows]
    assert at_risk == [[440, 345, 210, 38], [246, 208, 142, 37]]
    assert chart.note == "Log-rank χ² = 8.56 on 1 df, p = 0.003."
    band, _, line, marks, *_ = chart.series
    at = np.searchsorted(line.x, 1000, "right") - 1
    found = line.y[at], band.y[at], band.y[-1 - at]
    assert found == pytest.approx((0.62088, 0.57480, 0.67065), abs=1e-5)
    assert set(marks.x) == set(frame.query("hormon == 0 and status == 0")["rfstime"])
    assert list(table.columns[2].values) == [1528, 2018]


def test_rows_with_a_blank_are_a_group(frame):
    rows = curves(frame, "pgr")[0].table.rows
    assert rows[-1].name == "missing" and sum(row.counts(np.zeros(1))[0] for row in rows) == 686


@pytest.mark.parametrize(
    ("on", "warned"), [(On.TRAINING, True), (On.FOLDS, True), (On.TEST, False)]
)
def test_a_test_of_leaves_on_the_rows_that_chose_them_says_so(frame, on, warned):
    chart, _ = curves(frame, LEAF, on, 0.3)
    assert "Log-rank" in chart.note and ("optimistic" in chart.note) == warned
