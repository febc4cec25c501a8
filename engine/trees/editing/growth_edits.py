"""Edits in which the analyst says where and the split search says how."""

import numpy as np

from engine.arrays import Ints
from engine.data.core.problem import Problem
from engine.errors import UserError
from engine.progress import Progress
from engine.trees.core.marks import unlocked_node
from engine.trees.core.splits import Split
from engine.trees.core.tree import Tree
from engine.trees.editing.edits import set_split, tidied
from engine.trees.fitting.fit import grow_below
from engine.trees.growing.builder import settled


def split_best(tree: Tree, problem: Problem, rows: Ints, node_id: int, progress: Progress) -> Tree:
    """Apply the split that automatic growth would choose at the node, as a hand-made test."""
    node = unlocked_node(tree, node_id)
    grown = grow_below(tree.snipped(np.array([node])), problem, rows, node, progress, True)
    if (split := grown.structure.split(node)) is None:
        why = _too_small(tree, problem, rows, node)
        raise UserError(f"No column can split the rows at node {node_id}.{why}")
    return set_split(tree, problem, rows, node_id, split)


def _too_small(tree: Tree, problem: Problem, rows: Ints, node: int) -> str:
    """A sentence to append if Leaf size may be why a node was not split."""
    least = settled(tree.recipe, problem, rows).min_leaf or 1
    if least == 1 or np.count_nonzero(tree.tally.counts[node]) == 1 < len(tree.schema.classes):
        return ""
    return f" Leaf size is {least:,}: lower it, or choose a split yourself."


def set_split_and_regrow(
    tree: Tree, problem: Problem, rows: Ints, node_id: int, split: Split, progress: Progress
) -> Tree:
    """As `set_split`, then the automatic parts below are grown anew. Hand work there stays."""
    changed = set_split(tree, problem, rows, node_id, split)
    return tidied(
        tree, grow_below(changed, problem, rows, unlocked_node(changed, node_id), progress)
    )


def grow_level(tree: Tree, problem: Problem, rows: Ints, node_id: int, progress: Progress) -> Tree:
    """Split every leaf at or below the node once, leaving hand-made leaves below it alone."""
    node = unlocked_node(tree, node_id)
    grown = grow_below(tree, problem, rows, node, progress, one_level=True)
    if len(grown.structure) == len(tree.structure):
        raise UserError(
            f"No leaf at or below node {node_id} can be split under the Grow settings."
            + _too_small(tree, problem, rows, node)
        )
    return tidied(tree, grown)


def grow_subtree(
    tree: Tree, problem: Problem, rows: Ints, node_id: int, progress: Progress
) -> Tree:
    """Grow and prune the automatic parts at and below the node, by the tree's settings."""
    node = unlocked_node(tree, node_id)
    grown = grow_below(tree, problem, rows, node, progress)
    if tree.structure.is_leaf[node] and np.array_equal(grown.structure.ids, tree.structure.ids):
        raise UserError(
            f"No split at node {node_id} survives the Grow settings and pruning."
            " Split best makes one regardless."
        )
    return tidied(tree, grown)
