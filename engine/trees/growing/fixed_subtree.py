"""What of a tree survives regrowing: its hand work, and the tests that lead to it."""

from dataclasses import replace

import numpy as np

from engine.arrays import Mask
from engine.data.core.problem import Problem, Schema
from engine.trees.core.splits import Levels, Split, columns_of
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
        structure = _carried_over(structure, tree.schema, problem.schema)
    structure = replace(structure, next_id=max(reserved, int(structure.ids.max()) + 1))
    ungrown = structure.marked(Mark.UNGROWN) & keep_ungrown
    return FixedSubtree(structure, may_grow(structure) & ~ungrown)


def _carried_over(structure: Structure, before: Schema, after: Schema) -> Structure:
    """Without the tests whose columns are no longer inputs of the same kind."""
    for node_id in structure.ids[~structure.is_leaf][::-1].tolist():
        node = structure.find(node_id)
        assert node is not None
        old = structure.split(node)
        assert old is not None
        new = _translated(old, before, after)
        if new is None:
            structure = structure.with_field("id", node, -1).with_field("marks", node, 0)
            structure = structure.snipped([node])
        elif new != old:
            structure = structure.with_split(
                node, new, after.specs, structure.children(node).tolist()
            )
    return structure


def _translated(split: Split, before: Schema, after: Schema) -> Split | None:
    for column in columns_of(split):
        if column not in after.inputs or before.specs[column].kind is not after.specs[column].kind:
            return None
    old, new = before.specs[column].levels, after.specs[column].levels
    if old == new:
        return split
    if not isinstance(split, Levels):
        return None
    position = {level: at for at, level in enumerate(new)}
    groups = tuple(
        tuple(sorted(position[old[at]] for at in group if old[at] in position))
        for group in split.groups
    )
    return Levels(split.column, groups, split.missing) if any(groups) else None
