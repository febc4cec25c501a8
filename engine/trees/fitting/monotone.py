"""Keeping a grown tree monotone through the steps that can undo it."""

import numpy as np

from engine.arrays import Mask
from engine.trees.core.constraints import reversals
from engine.trees.core.tree import Tree
from engine.trees.growing.builder import FixedSubtree


def _reversed_below(tree: Tree, fixed: Mask, shrinkage: float) -> list[int]:
    """For each pair of leaves in the wrong order, the smaller of the grown splits above them."""
    parent, rows, found = tree.structure.parent, tree.tally.rows, set()
    for leaf, other in reversals(tree, shrinkage):
        if free := [at for at in parent[[leaf, other.node]].tolist() if not fixed[at]]:
            found.add(min(free, key=lambda at: (rows[at], at)))
    return sorted(found)


def keeps_order(tree: Tree, shrinkage: float) -> bool:
    """Whether this smoothing reverses no pair of leaves that was in order."""
    reversed_pairs = set(reversals(tree, shrinkage))
    return not reversed_pairs or reversed_pairs <= set(reversals(tree, 0.0))


def without_reversals(tree: Tree, fixed_subtree: FixedSubtree) -> Tree:
    """Snipping keeps a grown tree monotone, but recounting it or raising a subtree may not."""
    if not tree.recipe.monotone:
        return tree
    while nodes := _reversed_below(tree, fixed_subtree.fixed_in(tree.structure), 0.0):
        tree = tree.snipped(np.array(nodes))
    return tree
