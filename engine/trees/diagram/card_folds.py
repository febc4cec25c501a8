"""Which nodes a diagram shows. Folds are masks by node index: a folded node hides its subtree."""

import heapq
from collections.abc import Callable

import numpy as np

from engine.arrays import Ints, Mask
from engine.trees.core.structure import Structure
from engine.trees.core.tree import Tree

_MOST_TRIALS = 64
_MOST_REFUSALS = 10


def hidden_by(structure: Structure, folded: Mask) -> Mask:
    hidden: Mask = structure.path_sums(folded) > folded
    return hidden


def shown_nodes(
    structure: Structure, folded: Mask | None = None, root: int = 0, depth: int | None = None
) -> Ints:
    """In preorder. `depth` counts levels below `root`."""
    nodes = np.arange(root, structure.end[root])
    if folded is not None:
        folds_above = structure.path_sums(folded) - folded
        nodes = nodes[folds_above[nodes] == folds_above[root]]
    if depth is not None:
        nodes = nodes[structure.depth[nodes] - structure.depth[root] <= depth]
    return nodes


def folds_showing(structure: Structure, nodes: Ints) -> Mask:
    """The fewest folds that show just these nodes."""
    folded = np.zeros(len(structure), bool)
    folded[nodes] = True
    folded[structure.parent[nodes[1:]]] = False
    return folded & ~structure.is_leaf


def folds_within(tree: Tree, nodes: Ints, most: int) -> Mask:
    """Folds among `nodes` that leave the fullest open, with about `most` branches between them."""
    structure = tree.structure
    inner = nodes[~structure.is_leaf[nodes]]
    # No child has more rows than its parent, and the sort is stable, so parents come first.
    inner = inner[np.argsort(-tree.shown_tally.rows[inner], kind="stable")]
    opened = np.searchsorted(np.cumsum(structure.nodes["branches"][inner]), most, "right")
    folded = np.zeros(len(structure), bool)
    folded[inner[max(opened, 1) :]] = True
    return folded & ~hidden_by(structure, folded)


def revealing(structure: Structure, folded: Mask, node: int) -> Mask:
    """Folds that show `node`, and as little else as they can."""
    above = structure.path(node)[:-1]
    if not folded[above].any():
        return folded
    was_hidden = hidden_by(structure, folded)
    beside = np.isin(structure.parent, above) & was_hidden & ~structure.is_leaf
    changed: Mask = folded | beside
    changed[above] = False
    return changed


def nodes_that_fit(tree: Tree, fits: Callable[[Ints], bool], root: int = 0) -> Ints:
    """Open the root, then the nodes with the most rows for as long as the diagram fits."""
    structure, rows = tree.structure, tree.shown_tally.rows
    shown, waiting, refusals = np.full(1, root, np.int64), [(0, root)], 0
    for _ in range(_MOST_TRIALS):
        if not waiting or refusals == _MOST_REFUSALS:
            break
        _, node = heapq.heappop(waiting)
        children = structure.children(node)
        wider = np.union1d(shown, children)
        if node != root and not fits(wider):
            refusals += 1
            continue
        shown = wider
        for child in children[~structure.is_leaf[children]].tolist():
            heapq.heappush(waiting, (-int(rows[child]), child))
    return shown
