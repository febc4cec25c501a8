"""The limits on a tree's size that hold wherever its rows are."""

import heapq
from collections.abc import Callable

import numpy as np

from engine.arrays import Ints, Mask
from engine.trees.core.settings import Prune, TreeSettings
from engine.trees.core.structure import Structure
from engine.trees.core.tree import Tree

NO_LIMIT = 1 << 30
DEEPEST_DEFAULT_TREE = 12
# Times the gain expected of a useless split; see search_column.
_CHANCE_CHARGE = 3.5


def chance_charge(settings: TreeSettings, cases: int) -> float:
    return _CHANCE_CHARGE if settings.is_smoothed(cases) else 0.0


def depth_limits(structure: Structure, settings: TreeSettings) -> Ints:
    """By node, the most levels that may grow below it."""
    deepest = DEEPEST_DEFAULT_TREE if settings.prune is Prune.AUTO else NO_LIMIT
    deepest = deepest if settings.max_depth is None else settings.max_depth
    return np.minimum(deepest - structure.depth, (settings.max_leaves or NO_LIMIT) - 1)


def within_most_leaves(tree: Tree, fixed_in: Callable[[Structure], Mask]) -> Tree:
    """`fixed_in` gives the nodes that keep their tests."""
    most = tree.recipe.max_leaves
    if most is None or tree.structure.leaf_count <= most:
        return tree
    return tree.snipped(~best_first(tree, fixed_in(tree.structure), most))


def best_first(tree: Tree, fixed: Mask, most_leaves: int) -> Mask:
    """The splits that growing would make if it always took the largest gain next."""
    structure = tree.structure
    gains = np.where(fixed, np.inf, tree.gains())
    taken, leaves, waiting = np.zeros(len(structure), np.bool_), 1, [(0.0, 0)]
    while waiting:
        _, node = heapq.heappop(waiting)
        children = structure.children(node)
        if len(children) and (fixed[node] or leaves + len(children) - 1 <= most_leaves):
            taken[node], leaves = True, leaves + len(children) - 1
            for child in children.tolist():
                heapq.heappush(waiting, (-gains[child], child))
    return taken
