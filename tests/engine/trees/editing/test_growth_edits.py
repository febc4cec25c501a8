import numpy as np
import pandas as pd
import pytest

from engine.errors import UserError
from engine.progress import Progress
from engine.trees.core.settings import Prune, TreeSettings
from engine.trees.editing.edits import lone_root
from engine.trees.editing.growth_edits import grow_level, split_best
from tests.tables import all_rows, problem_of


@pytest.mark.parametrize("edit", [split_best, grow_level])
def test_a_node_too_small_for_two_leaves_is_not_split(edit):
    problem = problem_of({"x": np.arange(30.0), "y": ["a"] + ["b"] * 29}, "y")
    rows = all_rows(problem)
    small, large = (
        lone_root(TreeSettings(prune=Prune.NONE, min_leaf=size), problem, rows) for size in (15, 16)
    )
    assert edit(small, problem, rows, 0, Progress()).tally.rows.tolist() == [30, 15, 15]
    with pytest.raises(UserError, match="Leaf size is 16"):
        edit(large, problem, rows, 0, Progress())


@pytest.mark.parametrize("edit", [split_best, grow_level])
@pytest.mark.parametrize(("by_age", "by_title", "column"), [(1, 0, 1), (0, 0, 1), (0, 9, 0)])
def test_many_levels_are_split_on_only_where_they_beat_chance(edit, by_age, by_title, column):
    random = np.random.default_rng(0)
    titles, age = random.integers(0, 100 if by_title else 3000, 8000), random.normal(size=8000)
    signal = by_age * age / 3 + by_title * (titles % 2 - 0.5) + random.normal(size=8000)
    frame = pd.DataFrame({"title": [f"t{each}" for each in titles], "age": age, "y": signal > 0})
    problem = problem_of(frame, "y")
    rows = all_rows(problem)
    grown = edit(lone_root(TreeSettings(), problem, rows), problem, rows, 0, Progress())
    assert grown.structure.split(0).column == column
