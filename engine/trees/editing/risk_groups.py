"""Joining a survival tree's leaves into a few risk groups, which are kept as their actions."""

from dataclasses import replace

import numpy as np

from engine.data.core.formatting import counted
from engine.errors import UserError
from engine.trees.core.actions import Actions
from engine.trees.core.tree import Tree
from engine.trees.editing.assigning import with_actions

RISK_GROUPS = {
    2: ("Low risk", "High risk"),
    3: ("Low risk", "Medium risk", "High risk"),
    4: ("Low risk", "Medium risk", "High risk", "Very high risk"),
    5: ("Very low risk", "Low risk", "Medium risk", "High risk", "Very high risk"),
}


def in_risk_groups(tree: Tree, count: int) -> Tree:
    """The leaves in order of their hazards, cut where that leaves the least training deviance."""
    leaves = np.flatnonzero(tree.structure.is_leaf)
    if len(leaves) < count:
        raise UserError(f"{counted(len(leaves), 'leaf', 'leaves')} cannot make {count} groups.")
    leaves = leaves[np.argsort(tree.node_hazards[leaves], kind="stable")]
    events, expected = np.vstack([[0, 0], tree.tally.totals[leaves, 1:3].cumsum(axis=0)]).T
    # By the number of groups and of leaves in them: the best log likelihood, and the last start.
    best = np.full((count + 1, len(leaves) + 1), -np.inf)
    best[0, 0], starts = 0.0, np.zeros(best.shape, np.int64)
    for end in range(1, len(leaves) + 1):
        seen, due = events[end] - events[:end], expected[end] - expected[:end]
        tried = best[:-1, :end] + seen * np.log(np.maximum(seen, 1e-100) / np.maximum(due, 1e-100))
        best[1:, end], starts[1:, end] = tried.max(axis=1), tried.argmax(axis=1)
    groups, end = np.full(len(tree.structure), -1), len(leaves)
    for group in reversed(range(count)):
        groups[leaves[starts[group + 1, end] : end]], end = group, starts[group + 1, end]
    chosen = {name: groups == at for at, name in enumerate(RISK_GROUPS[count])}
    return with_actions(replace(tree, actions=Actions()), chosen)
