"""Hand edits to the shape of a tree. Each returns a new tree and names nodes by id.

`rows` are always the training rows. An edit that cannot be made raises UserError.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Ints
from engine.data.core.problem import Problem
from engine.errors import UserError
from engine.trees.core.checking import check_split
from engine.trees.core.criteria import impurity
from engine.trees.core.marks import find_node, has_mark, unlocked_node, with_marks
from engine.trees.core.reached import note_edit, remember
from engine.trees.core.routing import branches_taken, leaves_reached, rows_at
from engine.trees.core.settings import TreeSettings
from engine.trees.core.splits import Cuts, Levels, Split, columns_of
from engine.trees.core.structure import Mark, Structure
from engine.trees.core.tally import tally_groups
from engine.trees.core.tree import Tree


def lone_root(settings: TreeSettings, problem: Problem, rows: Ints) -> Tree:
    """A tree of one node, which stays so until it is split or regrown."""
    structure = Structure.lone_root().with_field("marks", 0, Mark.UNGROWN)
    return Tree.counted(structure, settings.suited_to(problem), problem, rows)


def set_split(tree: Tree, problem: Problem, rows: Ints, node_id: int, split: Split) -> Tree:
    """Split a leaf, or change an inner node's test and keep the tests below it, recounted."""
    node = unlocked_node(tree, node_id)
    check_split(split, tree.schema)
    if split == tree.structure.split(node):
        return tree if has_mark(tree, node, Mark.HAND) else with_marks(tree, node, add=Mark.HAND)
    node_rows = rows_at(tree.structure, node, problem.table, rows)
    keep = _kept_children(tree, problem, node, node_rows, split)
    return _with_split(tree, problem, rows, node, node_rows, split, keep)


def prune_below(tree: Tree, node_id: int) -> Tree:
    """Make the node a leaf, and one that no automatic step splits again."""
    node = unlocked_node(tree, node_id)
    if tree.structure.is_leaf[node]:
        raise UserError(f"Node {node_id} is a leaf already.")
    pruned = tree.snipped(np.array([node]))
    pruned = with_marks(pruned, node, add=Mark.HAND)
    note_edit(tree.structure, pruned.structure, node)
    return tidied(tree, pruned)


def prune_weakest(tree: Tree, node_id: int) -> Tree:
    """Remove the automatic split at or below the node that does least on the training rows.

    Only splits into leaves are considered. The one that saves the fewest errors (or the least
    cost) for each leaf that it adds goes, and of those the one that removes least impurity.
    """
    structure, top = tree.structure, find_node(tree, node_id)
    nodes, branches = np.arange(len(structure)), structure.nodes["branches"]
    last = ~structure.is_leaf & (structure.end - nodes == branches + 1)
    last &= (nodes >= top) & (nodes < structure.end[top])
    if not last.any():
        raise UserError(f"Node {node_id} is a leaf: it has no split to prune.")
    free = np.flatnonzero(last & ~structure.pinned)
    if not len(free):
        raise UserError("Only hand-made or locked splits are left. Use Prune below to remove one.")
    tally = tree.shown_tally
    totals = tree.decision.weighted(tally.totals)
    weight = totals.sum(axis=1) if tree.schema.has_classes else tally.weight
    losses = [impurity(totals, tree.criterion) * weight]
    if count := len(tree.schema.classes):
        losses.append((tally.totals @ tree.decision.mistakes(count).T).min(axis=1))
    savings = [
        (loss - structure.subtree_sums(loss * structure.is_leaf))[free] / (branches[free] - 1)
        for loss in losses
    ]
    # Rounding keeps sums of weights that are equal in truth from deciding a tie.
    scale = max(float(losses[-1][0]), np.finfo(float).tiny)
    weakest = free[np.lexsort([np.round(saving / scale, 12) for saving in savings])[0]]
    return tidied(tree, tree.snipped(np.array([weakest])))


def merge_partners(structure: Structure, node: int) -> list[int]:
    """The siblings that `node` can be merged with: any for groups, neighbours for cuts."""
    if node == 0:
        return []
    parent, branch = int(structure.parent[node]), int(structure.nodes["branch"][node])
    split, siblings = structure.split(parent), structure.children(parent).tolist()
    ordered = isinstance(split, Cuts)
    apart = len(siblings) - 1 if isinstance(split, Cuts) and split.cuts[-1] == math.inf else None
    return [
        sibling
        for other, sibling in enumerate(siblings)
        if other != branch and (not ordered or abs(other - branch) == 1 or apart in (branch, other))
    ]


def merge_branches(tree: Tree, problem: Problem, rows: Ints, node_id: int, other_id: int) -> Tree:
    """Send the rows of sibling `other_id` to `node_id` too, whose tests below are recounted."""
    structure = tree.structure
    node, other = unlocked_node(tree, node_id), unlocked_node(tree, other_id)
    if other not in merge_partners(structure, node):
        raise UserError("Only branches of one test can be merged and, if it cuts, only neighbours.")
    parent = unlocked_node(tree, int(structure.ids[structure.parent[node]]))
    split, children = structure.split(parent), structure.children(parent).tolist()
    if len(children) == 2:
        return prune_below(tree, int(structure.ids[parent]))
    assert isinstance(split, Cuts | Levels)
    staying, going = children.index(node), children.index(other)
    if isinstance(split, Cuts) and split.cuts[-1] == math.inf and staying == len(split.cuts):
        # The branch of the missing values has no place in the order, so it takes the other's.
        children[going] = node
        staying, going = going, staying
    del children[going]
    node_rows = rows_at(structure, parent, problem.table, rows)
    merged = with_branches_merged(split, staying, going)
    return _with_split(tree, problem, rows, parent, node_rows, merged, children)


def tidied(before: Tree, after: Tree) -> Tree:
    """Refuse an edit that removed a locked node, and drop the notes of those that it removed."""
    remaining = after.structure.ids
    locked = before.structure.ids[before.structure.marked(Mark.LOCKED)]
    if len(lost := np.setdiff1d(locked, remaining)):
        raise UserError(f"That would remove node {lost[0]}, which is locked. Unlock it first.")
    kept = np.intersect1d(list(after.annotations), remaining).astype(int).tolist()
    annotations = {each: after.annotations[each] for each in kept}
    actions = after.actions.settled(after.structure)
    return replace(after, annotations=annotations, actions=actions, edited=True)


def with_branches_merged(split: Cuts | Levels, staying: int, going: int) -> Cuts | Levels:
    missing = staying if split.missing == going else split.missing
    missing -= missing > going
    if isinstance(split, Levels):
        groups = list(split.groups)
        groups[staying] = tuple(sorted(groups[staying] + groups[going]))
        del groups[going]
        return Levels(split.column, tuple(groups), missing)
    cuts = list(split.cuts)
    del cuts[going if going < staying else going - 1]
    return Cuts(split.column, tuple(cuts), missing)


def _same_layout(old: Split, new: Split) -> bool:
    """Whether the new split's branches match the old one's, one for one."""
    if (type(old), columns_of(old), old.branches) != (type(new), columns_of(new), new.branches):
        return False
    if isinstance(old, Levels) and isinstance(new, Levels):
        pairs = zip(old.groups, new.groups, strict=True)
        return all(was == now or set(was) & set(now) for was, now in pairs)
    return True


def _kept_children(
    tree: Tree, problem: Problem, node: int, node_rows: Ints, split: Split
) -> Sequence[int | None]:
    """For each new branch, the old child that stays there: the one with the most rows in common.

    Where there are too few branches for all, children that hold hand work come first.
    """
    structure, old = tree.structure, tree.structure.split(node)
    children: list[int] = structure.children(node).tolist()
    if old is None or _same_layout(old, split):
        return children
    was, now = (branches_taken(each, problem.table, node_rows) for each in (old, split))
    pairs, shared = np.unique(was.astype(np.int64) * split.branches + now, return_counts=True)
    has_hand_work = structure.subtree_sums(structure.hand_work)[children] > 0
    if split.branches >= old.branches:
        has_hand_work[:] = False
    kept: list[int | None] = [None] * split.branches
    waiting = dict(enumerate(children))
    for pair in pairs[np.lexsort((-shared, ~has_hand_work[pairs // split.branches]))].tolist():
        source, branch = divmod(pair, split.branches)
        if source in waiting and kept[branch] is None:
            kept[branch] = waiting.pop(source)
    spare = iter(
        waiting[source] for source in sorted(waiting, key=lambda at: not has_hand_work[at])
    )
    return [next(spare, None) if child is None else child for child in kept]


def _with_split(
    tree: Tree,
    problem: Problem,
    rows: Ints,
    node: int,
    node_rows: Ints,
    split: Split,
    keep: Sequence[int | None],
) -> Tree:
    """The tree with a new split at a node. Only that node's rows are routed again."""
    old = tree.structure
    new = old.with_split(node, split, tree.schema.specs, keep)
    weights = tree.row_weights(problem, rows)
    reached = leaves_reached(new, problem.table, node_rows)
    leaves = tally_groups(
        reached,
        len(new),
        tree.target_in(problem),
        node_rows,
        weights,
        tree.tally.centre,
        problem.counts,
    )
    outside = np.r_[:node, old.end[node] : len(old)]
    outside = outside[old.is_leaf[outside]]
    moved = np.where(outside < node, outside, outside + len(new) - len(old))
    leaves.counts[moved] = tree.tally.counts[outside]
    leaves.totals[moved] = tree.tally.totals[outside]
    tally = leaves.summed_up(new)
    edited = with_marks(replace(tree, structure=new, tally=tally), node, add=Mark.HAND)
    note_edit(old, edited.structure, node)
    if node_rows is rows:
        remember(edited.structure, problem.table, rows, reached)
    return tidied(tree, edited)
