import numpy as np
import pytest

from engine.data.core.problem import Problem
from engine.data.core.roles import Roles
from engine.progress import Progress
from engine.trees.core.settings import Intervals, Prune
from engine.trees.core.splits import Cuts
from engine.trees.core.wording import branch_text
from engine.trees.editing.edits import set_split
from engine.trees.editing.growth_edits import grow_level
from engine.trees.editing.split_session import SplitEditSession
from tests.tables import grown, project_of, table_of

COLUMNS = {"x": [1.0, 2, 3, 4] * 3, "y": list("aabb") * 3}


@pytest.mark.parametrize("intervals", Intervals)
def test_a_cut_is_whole_and_decides_as_it_reads(intervals):
    tree = project_of(COLUMNS, "y", prune=Prune.NONE, intervals=intervals, bins=2).tree
    assert branch_text(tree.structure, 1, tree.schema) == "x ≤ 2"
    later = table_of({"x": [2.0, 2.3], "y": ["a", "b"]})
    assert tree.predict(later).predicted.tolist() == [0, 1]


def test_only_training_rows_decide_whether_a_column_is_whole():
    problem = Problem(table_of({"x": [1.0, 2, 3, 4, 4.5], "y": list("aabbb")}), Roles("y"))
    trees = (grown(problem, np.arange(rows, dtype=np.int32), prune=Prune.NONE) for rows in (4, 5))
    assert [tree.structure.split(0).cuts for tree in trees] == [(2.0,), (2.5,)]


def test_the_editor_offers_whole_cuts_and_keeps_a_typed_one():
    project = project_of(COLUMNS, "y", prune=Prune.NONE)
    tree, problem, rows = project.tree, project.problem, project.partition.training
    session = SplitEditSession.at(tree, problem, rows, 0, Progress())
    split, profile = session.prepared(session.best_on(0), fresh=False)
    assert split.cuts == (2.0,)
    assert [profile.next_cut(2.0, step) for step in (-1, 1)] == [1.0, 3.0]
    typed = set_split(tree, problem, rows, 0, Cuts(0, (1.5,), 0))
    below = grow_level(typed, problem, rows, 0, Progress())
    assert below.structure.numbers.tolist() == [1.5, 2.0]
