"""What a step would take from the analyst's trees, so that they can be asked first."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Mask
from engine.data.core.formatting import counted
from engine.data.core.naming import listed, quoted
from engine.project.project import Project, as_tree

if TYPE_CHECKING:
    from engine.trees.core.tree import Tree


def losses(before: Project, after: Project) -> str:
    """In sentences. Empty if nothing is lost."""
    lost = splits_lost(before, after) + actions_lost(before, after) + counts_lost(before, after)
    if before.problem.roles.event is None and after.problem.roles.event is not None:
        gone = [quoted(name) for name in before.models if name not in after.models]
        lost += [f"This removes {listed(gone)}, which cannot allow for censoring."] * bool(gone)
    old, new = before.problem.roles, after.problem.roles
    if old.event not in (None, new.target) and new.event is None and old.target != new.target:
        lost.append(
            f"This discards the Event role of {quoted(str(old.event))}, which belongs to"
            f" {quoted(old.target)}. If {quoted(new.target)} is a censored time too, give that role"
            " to its own event column."
        )
    if nodes := hand_work_lost(before, after):
        lost.append(f"This discards {counted(nodes, 'node')} that you edited.")
    return " ".join(lost)


def hand_work_lost(before: Project, after: Project) -> int:
    """How many hand-made, locked or annotated nodes a step would remove from its trees."""
    lost = 0
    kept = {id(model) for model in after.models.values()}
    for name, model in before.models.items():
        old, new = as_tree(model), as_tree(after.models.get(name))
        if old is None or id(old) in kept:
            continue
        ids = old.structure.ids[old.structure.hand_work]
        remaining = new.structure.ids if new is not None and _same_target(before, after) else ()
        lost += int(np.isin(ids, remaining, invert=True).sum())
    return lost


def actions_lost(before: Project, after: Project) -> list[str]:
    """A sentence for each tree in which a change of shape leaves more rows without an action."""
    lost = []
    for name, model in before.models.items():
        old, new = as_tree(model), as_tree(after.models.get(name))
        if old is None or new is None or not old.actions or new.structure is old.structure:
            continue
        had, has = (each.structure.is_leaf & (each.node_actions < 0) for each in (old, new))
        fresh = has & np.isin(new.structure.ids, old.structure.ids[had], invert=True)
        if before.problem is after.problem and before.partition is after.partition:
            gone = new.tally.rows[has].sum() > old.tally.rows[had].sum()
        else:
            gone = fresh.any()
        # Moving a cut may send more rows to a leaf that never had one.
        if gone and (count := int(fresh.sum()) or int(has.sum()) * (not new.actions)):
            lost.append(
                f"{quoted(name)} would have {counted(count, 'leaf', 'leaves')} without an action,"
                " in place of leaves that had one."
            )
    if before.payoffs and before.problem is not after.problem and not after.payoffs:
        lost.append("The values of money would be cleared.")
    return lost


def counts_lost(before: Project, after: Project) -> list[str]:
    """A sentence for each tree in which estimates from all rows give way to the sample's."""
    lost = []
    for name, model in before.models.items():
        old, new = as_tree(model), as_tree(after.models.get(name))
        if old is None or new is None or old is new or old.all_rows is None:
            continue
        if new.all_rows is None:
            how = "take its estimates from" if new.only_recounted else "be grown on"
            lost.append(f"{quoted(name)} would lose its counts of all rows, and {how} the sample.")
            continue
        # Splitting a leaf replaces no estimate of a node that stays.
        counted_below = old.structure.parent[1:][old.counted_places[1:] >= 0]
        changed = np.isin(new.structure.ids, old.structure.ids[counted_below])
        below = (
            new.structure.path_sums(changed & _above_uncounted(new)) > 0
        ) & new.structure.is_leaf
        if below.any():
            leaves = counted(int(below.sum()), "leaf", "leaves")
            lost.append(
                f"{leaves} would take estimates from the sample, until you count on all rows again."
            )
    return lost


def _above_uncounted(tree: Tree) -> Mask:
    parents = tree.structure.parent[tree.counted_places < 0]
    return np.isin(np.arange(len(tree.structure)), parents)


def splits_lost(before: Project, after: Project) -> list[str]:
    """A sentence for each tree that was to keep its shape, and cannot on the changed data."""
    if before.problem is after.problem:
        return []
    lost = []
    for name, model in before.models.items():
        old, new = as_tree(model), as_tree(after.models.get(name))
        if old is None or new is None:
            continue
        if old.is_touched and not new.is_touched:
            lost.append(f"{quoted(name)} would be grown afresh, for another target.")
        elif new.is_touched and len(new.structure) < len(old.structure):
            leaves = new.structure.ids[new.structure.is_leaf]
            cut = np.isin(old.structure.ids, leaves) & ~old.structure.is_leaf
            columns = np.unique(old.structure.nodes["column"][cut]).tolist()
            names = listed([quoted(old.schema.specs[at].name) for at in columns])
            lost.append(
                f"{quoted(name)} would lose its splits on {names}, and go from"
                f" {old.structure.leaf_count:,} to {counted(len(leaves), 'leaf', 'leaves')}."
            )
    return lost


def _same_target(before: Project, after: Project) -> bool:
    """Also if it was renamed."""
    old, new = before.problem.target, after.problem.target
    return old.name == new.name or old.values is new.values
