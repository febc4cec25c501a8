"""Choosing the leaves' actions by a rule, or for the most profit. Only training rows are used."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Mask
from engine.errors import UserError
from engine.evaluation.policy.gains import Gains
from engine.evaluation.policy.samples import samples_of
from engine.project.project import Project
from engine.trees.core.tree import Tree
from engine.trees.editing.assigning import with_actions


class Band(NamedTuple):
    """An action for the leaves whose rate, or mean, is above a limit."""

    above: float
    action: str


def training_gains(project: Project, tree: Tree) -> Gains:
    training = samples_of(project, tree.all_counts)[0]
    return Gains.of(tree, training, project.positive, project.payoffs)


def by_rule(training: Gains, bands: list[Band], otherwise: str | None) -> Tree:
    """A leaf follows the highest limit that it exceeds. With None, the others stay as they are."""
    tree = training.tree
    rates = _filled(training, training.seen.rate(training.positive))
    left = tree.structure.is_leaf.copy()
    chosen: dict[str, Mask] = {}
    lowest = [] if otherwise is None else [Band(-np.inf, otherwise)]
    for limit, action in [*sorted(bands, reverse=True), *lowest]:
        # A rate of exactly 8% is not above 8%, however either was rounded.
        taken = left & (rates > limit) & ~np.isclose(rates, limit, rtol=1e-12, atol=0)
        chosen[action] = chosen.get(action, False) | taken
        left &= ~taken
    return with_actions(tree, chosen)


def most_profitable(training: Gains) -> Tree:
    """On a tie, a leaf keeps its action if that is among the best, or else takes the first."""
    tree, by_action = training.tree, training.profits.by_action
    if len(by_action) < 2:
        raise UserError("Give values to at least two actions first.")
    sums = tree.structure.subtree_sums(np.column_stack(list(by_action.values())))
    if np.isnan(sums).any():
        raise UserError(" ".join(training.profits.notes))
    profits = _filled(training, sums)
    best = np.isclose(profits, profits.max(axis=1, keepdims=True), rtol=1e-12, atol=0)
    present = np.array([*tree.actions.names, ""], object)[tree.node_actions]
    chosen = (best * (1 + (present[:, None] == np.array(list(by_action), object)))).argmax(axis=1)
    return with_actions(tree, {name: chosen == at for at, name in enumerate(by_action)})


def _filled(training: Gains, by_node: Floats) -> Floats:
    """A node without training rows goes by its parent, as its prediction does."""
    filled, parent = by_node.copy(), training.tree.structure.parent
    for node in np.flatnonzero(training.seen.tally.weight <= 0).tolist():
        filled[node] = filled[parent[node]]
    return filled
