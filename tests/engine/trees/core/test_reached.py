import numpy as np
import pytest

from engine.trees.core import reached
from engine.trees.core.routing import leaves_reached
from engine.trees.core.settings import Prune
from engine.trees.core.splits import Cuts
from engine.trees.core.wording import describe_split
from engine.trees.editing import edits
from tests.policies import banded, book
from tests.tables import project_of


@pytest.mark.parametrize("seed", range(4))
def test_remembered_leaves_follow_any_edits(seed):
    random = np.random.default_rng(seed)
    frame = book().assign(score=random.random(1000), balance=random.random(1000))
    project = project_of(frame, "status", prune=Prune.NONE, max_depth=5)
    tree, problem, training = project.tree, project.problem, project.partition.training
    for _ in range(30):
        node = int(random.integers(len(tree.structure)))
        node_id = int(tree.structure.ids[node])
        if random.random() < 0.3 and not tree.structure.is_leaf[node]:
            tree = edits.prune_below(tree, node_id)
        else:
            cuts = tuple(np.sort(random.random(random.integers(1, 4))).tolist())
            split = Cuts(int(random.integers(2)), cuts, 0)
            tree = edits.set_split(tree, problem, training, node_id, split)
        for rows in (training, project.partition.test):
            task = tree.structure, project.table, rows
            assert np.array_equal(reached.remembered_leaves(*task), leaves_reached(*task))


def test_only_the_rows_at_the_edited_node_are_routed_again(monkeypatch):
    project, routed = banded(), []
    task = project.table, project.partition.training

    def counting(structure, table, rows):
        routed.append(len(rows))
        return leaves_reached(structure, table, rows)

    monkeypatch.setattr(reached, "leaves_reached", counting)
    trees = [project.tree]
    for node, cut in ((3, 0.5), (0, 2.2)):
        split = Cuts(0, (cut,), 0)
        trees.append(edits.set_split(trees[-1], project.problem, task[1], node, split))
    for tree in (*trees, *trees):
        reached.remembered_leaves(tree.structure, *task)
    assert routed == [1000, 100]


def test_several_cuts_are_named_briefly():
    schema, split = banded().tree.schema, Cuts(0, (1.5, 3.0, np.inf), 3)
    assert describe_split(split, schema, 3) == "score cut at 1.5 | 3, missing apart"
    assert describe_split(split, schema).startswith("score ≤ 1.5 | 1.5 < score ≤ 3")
