"""What the analyst may choose from at a node. `rows` are the training rows."""

from dataclasses import replace

import msgspec

from engine.arrays import Ints
from engine.data.core.problem import Problem
from engine.progress import Progress
from engine.trees.core.routing import rows_at
from engine.trees.core.tree import Tree
from engine.trees.growing.band_grower import candidates_at
from engine.trees.growing.best_splits import Candidate, column_candidates
from engine.trees.growing.builder import growth_inputs
from engine.trees.growing.whole_numbers import whole_split
from engine.trees.growing.workspace import GrowthInputs


def hand_growth_inputs(
    tree: Tree, problem: Problem, rows: Ints, node: int, progress: Progress
) -> GrowthInputs:
    """The tree's settings, less the rules that would stop a split that the analyst asks for."""
    growth = growth_inputs(tree.recipe, problem, rows, progress, by_hand=True)
    least = growth.settings.min_leaf or 1
    if tree.tally.counts[node].sum() < 2 * least:
        least = 1
    settings = msgspec.structs.replace(growth.settings, min_leaf=least, min_split=2, min_gain=0.0)
    return replace(growth, settings=settings, chance_charge=0.0)


def candidates(
    tree: Tree, problem: Problem, rows: Ints, node: int, progress: Progress
) -> list[Candidate]:
    """Best first, one for each column that can split the node."""
    growth = hand_growth_inputs(tree, problem, rows, node, progress)
    table = problem.table
    here = rows_at(tree.structure, node, table, rows)
    if growth.is_banded:
        return candidates_at(growth, tree.structure, node, rows, here, progress)
    return [
        each
        if each.column in growth.bins
        else replace(each, split=whole_split(each.split, table, rows))
        for each in column_candidates(growth, here, progress)
    ]
