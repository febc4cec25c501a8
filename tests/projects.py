"""A small project that uses every part of the file, and a way to compare projects."""

from dataclasses import replace

import numpy as np
import pandas as pd

from engine.data.core.options import ReadOptions
from engine.data.core.partition import PartitionSettings
from engine.data.core.roles import Roles
from engine.data.core.table import Table
from engine.model.decision import Decision
from engine.progress import Progress
from engine.project.project import Project
from engine.trees.core import marks
from engine.trees.core.settings import TreeSettings
from engine.trees.core.splits import Cuts, Levels
from engine.trees.editing import edits
from tests.tables import table_of

VIEW = {"data": {"sort": "income"}, "anything": [1, "two", None]}


def loans(count=60):
    at = np.arange(count)
    return pd.DataFrame(
        {
            "id": [f"L{each:03}" for each in at],
            "income": np.where(at % 11 == 0, np.nan, at * 37 % 100 + 0.1),
            "region": [["north", "São Paulo", "=SUM(A1)", None][each % 4] for each in at],
            "size": pd.Categorical.from_codes(at % 3, ["small", "medium", "large"], ordered=True),
            "since": pd.Timestamp("2024-01-15") + pd.to_timedelta(at * 9, "D"),
            "paid": np.where((at * 37 % 100 > 50) ^ (at % 7 == 0), "yes", "no"),
        }
    )


def full_project(sealed=0.2):
    table = Table(table_of(loans()).columns, ("Two title rows were skipped.",))
    project = Project.start(
        table,
        Roles("paid", identifiers=frozenset({"id"})),
        "loans.csv",
        ReadOptions(delimiter=";"),
        PartitionSettings(0.25, sealed),
    )
    problem, rows = project.problem, project.partition.training
    root = edits.lone_root(TreeSettings(), problem, rows)
    tree = edits.set_split(root, problem, rows, 0, Cuts(1, (50.0,), 1))
    tree = edits.set_split(tree, problem, rows, 1, Levels(2, ((0,), (1, 2)), 1))
    tree = marks.annotate(marks.set_class(tree, 3, 1), 2, "Well off", "Checked with <finance>")
    tree = marks.set_locked(tree, 1, True).deciding(Decision(positive=1, cutoff=0.4))
    project = project.with_model(tree, "By hand").with_model(root, "Root")
    return replace(project, active="By hand", positive_class="no")


def assert_same_project(found, expected):
    for name in ("source", "read_options", "active", "positive_class"):
        assert getattr(found, name) == getattr(expected, name)
    assert found.problem.roles == expected.problem.roles
    assert (found.table.specs, found.table.notes) == (expected.table.specs, expected.table.notes)
    for one, other in zip(found.table.columns, expected.table.columns, strict=True):
        np.testing.assert_array_equal(one.values, other.values, strict=True)
    assert found.partition.settings == expected.partition.settings
    np.testing.assert_array_equal(found.partition.parts, expected.partition.parts)
    assert list(found.models) == list(expected.models)
    for one, other in zip(found.models.values(), expected.models.values(), strict=True):
        assert (one.decision, one.pack().fields) == (other.decision, other.pack().fields)
        np.testing.assert_equal(one.pack().arrays, other.pack().arrays)
        np.testing.assert_equal(vars(one.predict(found.table)), vars(other.predict(expected.table)))


class StopsAfter(Progress):
    """Calls `stop` once that share of the work is done."""

    def __init__(self, share, stop):
        super().__init__()
        self.share, self.stop = share, stop

    def report(self, fraction, text=""):
        if fraction is not None and fraction >= self.share:
            self.stop(self)
        super().report(fraction, text)
