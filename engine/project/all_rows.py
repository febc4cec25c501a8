"""Whether a tree's counts of all rows still hold after the data has changed."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from engine.data.core.partition import Partition
from engine.data.core.problem import Problem

if TYPE_CHECKING:
    from engine.trees.core.tree import Tree


def dealt_columns(problem: Problem) -> list[int]:
    """The positions of the columns that give a row its target, its weight and its part."""
    table, roles, dealing = problem.table, problem.roles, problem.dealing
    scope = table.scope.name if table.scope else None
    names = roles.target, roles.weight, roles.count, scope, dealing.group, dealing.by
    return [table.position(name) for name in (*names, *dealing.copies) if name is not None]


def counted_columns(tree: Tree, problem: Problem) -> list[int]:
    """Those on which the tree's counts of all rows depend, also through a formula."""
    if (counts := tree.all_rows) is None:
        return []
    table = problem.table
    read = [*counts.structure.used_columns(), *dealt_columns(problem)]
    read += [table.position(name) for name in counts.money_columns if name in table]
    for at in read:
        if formula := table.specs[at].formula:
            read += [each for each in map(table.position, formula.columns()) if each not in read]
    return read


def counts_hold(tree: Tree, old: Problem, was: Partition, new: Problem, now: Partition) -> bool:
    """Whether the tree has counts of all rows, and a new pass would give the same."""
    if tree.all_rows is None or _rule(old, was) != _rule(new, now):
        return False
    if not np.array_equal(was.own.parts, now.own.parts):
        return False
    olds, news = old.table.specs, new.table.specs
    read = counted_columns(tree, old)
    return all(at < len(news) and olds[at].as_read == news[at].as_read for at in read)


def _rule(problem: Problem, partition: Partition) -> object:
    roles, dealing, settings = problem.roles, problem.dealing, partition.settings
    unset = [name is None for name in (roles.weight, roles.count, dealing.group, dealing.by)]
    shares = settings.holdout, settings.sealed, settings.seed
    return dealt_columns(problem), unset, dealing.start, shares
