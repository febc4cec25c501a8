"""What of a tree survives regrowing: its hand work, and the tests that lead to it."""

from dataclasses import replace

import numpy as np

from engine.arrays import Mask
from engine.data.core.problem import Problem
from engine.trees.core.carrying import carried_over
from engine.trees.core.structure import Mark, Structure
from engine.trees.core.tree import Tree
from engine.trees.growing.builder import FixedSubtree


def may_grow(structure: Structure) -> Mask:
    """The leaves that the analyst did not choose to be leaves."""
    chosen = structure.marked(Mark.HAND | Mark.LOCKED) | (structure.nodes["fixed_class"] >= 0)
    found: Mask = structure.is_leaf & ~chosen
    return found


def fixed_subtree_of(tree: Tree, problem: Problem, keep_ungrown: bool) -> FixedSubtree:
    """The hand work that still applies to `problem`. With `keep_ungrown`, such leaves stay."""
    old = tree.structure
    # Ids are used again, except those of hand work, whose loss must show.
    reserved = int(old.ids[old.hand_work].max(initial=-1)) + 1
    before, after = tree.schema.specs[tree.schema.target], problem.target.spec
    if (before.name, before.levels) != (after.name, after.levels):
        root = Structure.lone_root().with_field("id", 0, reserved)
        return FixedSubtree(replace(root, next_id=reserved + 1), np.ones(1, np.bool_))
    structure = old.snipped(~old.pinned)
    if tree.schema != problem.schema:
        structure = carried_over(structure, tree.schema, problem.schema)
    structure = replace(structure, next_id=max(reserved, int(structure.ids.max()) + 1))
    ungrown = structure.marked(Mark.UNGROWN) & keep_ungrown
    return FixedSubtree(structure, may_grow(structure) & ~ungrown)
