"""Splitting leaves once, as automatic growth would split them, for the analyst who asks."""

from dataclasses import replace

import msgspec
import numpy as np

from engine.arrays import Ints
from engine.data.core.problem import Problem
from engine.progress import Progress
from engine.trees.core.criteria import impurity
from engine.trees.core.settings import TreeSettings
from engine.trees.core.tree import Tree
from engine.trees.growing.builder import FixedSubtree, grow_by, growth_inputs
from engine.trees.kernels.nodes import LEVELS

_MANY_LEVELS = 12
# What the best grouping of useless levels removes of the impurity, per level and row.
_CHANCE_PER_LEVEL = 0.6


def grow_one_level(
    fixed: FixedSubtree, settings: TreeSettings, problem: Problem, rows: Ints, progress: Progress
) -> Tree:
    """Leaf size holds, but not the other rules for stopping.

    Where no split beats chance, the search takes the column that offers most of them. Pruning
    would remove that split. Nothing prunes here, so such a column is passed over.
    """
    growth = replace(growth_inputs(settings, problem, rows, progress, by_hand=True), log_alpha=0.0)
    relaxed = msgspec.structs.replace(growth.settings, min_split=2, min_gain=0.0)
    names = {problem.table.specs[at].name for at in growth.inputs}
    while True:
        depths = np.ones(len(fixed.structure), np.int32)
        tree = grow_by(fixed, replace(growth, settings=relaxed), settings, rows, depths, progress)
        lucky = _split_by_chance(tree, fixed.structure.ids[fixed.open], growth.chance_charge)
        if not len(lucky):
            return tree
        names -= {problem.table.specs[at].name for at in tree.structure.nodes["column"][lucky]}
        ids, tree = tree.structure.ids[lucky], tree.snipped(lucky)
        if not names:
            return tree
        fixed = FixedSubtree(tree.structure, np.isin(tree.structure.ids, ids))
        relaxed = msgspec.structs.replace(relaxed, only_columns=tuple(names))


def _split_by_chance(tree: Tree, ids: Ints, charge: float) -> Ints:
    """Those of these nodes whose split groups many levels, and gains no more than is charged."""
    nodes, tally = tree.structure.nodes, tree.tally
    levels = nodes["stop"] - nodes["start"]
    many = np.isin(nodes["id"], ids) & (nodes["kind"] == LEVELS) & (levels > _MANY_LEVELS)
    if not charge or not many.any():
        return np.empty(0, np.int32)
    loss = impurity(tally.totals, tree.criterion) * tally.weight
    by_chance = charge * _CHANCE_PER_LEVEL * (levels - 2) * loss / np.maximum(tally.rows, 1)
    return np.flatnonzero(many & (tree.structure.savings(loss) <= by_chance))
