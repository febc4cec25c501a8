import numpy as np
import pytest

from engine.trees.core.settings import TreeSettings
from engine.trees.core.splits import Cuts
from engine.trees.core.structure import Structure
from engine.trees.core.tree import Tree
from tests.tables import all_rows, problem_of


@pytest.mark.parametrize(
    ("target", "expected"), [(list("aaab"), [0.75, 0.25]), ([1, 2, 3, 6], [3])]
)
def test_an_empty_leaf_predicts_as_its_parent_but_shows_no_rate(target, expected):
    problem = problem_of({"x": [1, 2, 3, 4], "y": target}, "y")
    structure = Structure.stump(Cuts(0, (9.0,), 0), problem.table.specs)
    tree = Tree.counted(structure, TreeSettings().suited_to(problem), problem, all_rows(problem))
    assert tree.node_scores[2].tolist() == expected
    assert np.isnan(tree.tally.means[2]).all()
