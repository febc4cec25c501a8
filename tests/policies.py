"""A credit policy small enough to work by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd

from engine.data.core.partition import PartitionSettings
from engine.data.core.roles import Roles
from engine.model.payoffs import Payoff
from engine.project.project import Project
from engine.trees.core.settings import TreeSettings
from engine.trees.core.splits import Cuts
from engine.trees.editing import edits
from engine.trees.editing.assigning import set_action
from tests.tables import table_of

# Loans and bad ones at scores 1, 2, 3 and 4, which end in leaves 3, 4, 5 and 6.
BANDS = ((100, 40), (200, 30), (300, 24), (400, 6))
PAYOFFS = (
    Payoff("Approve", "good", column="balance", factor=0.1),
    Payoff("Approve", "bad", -50, "balance", -0.5),
    Payoff("Decline", "good"),
    Payoff("Decline", "bad"),
)


def book():
    """Every loan has a balance of 1,000 times its score."""
    score = np.repeat([1.0, 2, 3, 4], [loans for loans, _ in BANDS])
    bad = np.concatenate([np.arange(loans) < bads for loans, bads in BANDS])
    status = np.where(bad, "bad", "good")
    return pd.DataFrame({"score": score, "balance": score * 1000, "status": status})


def banded(frame=None, holdout=0.0, **roles):
    """A project whose tree cuts the first column at 2.5, and then at 1.5 and 3.5."""
    table = table_of(book() if frame is None else frame)
    roles = Roles(**{"target": "status", **roles})
    project = Project.start(table, roles, partition=PartitionSettings(holdout))
    task = project.problem, project.partition.training
    tree = edits.lone_root(TreeSettings(), *task)
    for node, cut in ((0, 2.5), (1, 1.5), (2, 3.5)):
        tree = edits.set_split(tree, *task, node, Cuts(0, (cut,), 0))
    return replace(project.with_model(tree), positive_class="bad")


def policy(frame=None, holdout=0.0, **roles):
    """Declines leaf 3, refers leaf 4 and approves the rest."""
    project = banded(frame, holdout, **roles)
    tree = project.tree
    for node, action in ((2, "Approve"), (4, "Refer"), (3, "Decline")):
        tree = set_action(tree, [node], action)
    return replace(project.with_model(tree), payoffs=PAYOFFS)


def leaf_actions(tree):
    leaves = np.flatnonzero(tree.structure.is_leaf)
    return {int(tree.structure.ids[at]): tree.action_at(at) for at in leaves}
