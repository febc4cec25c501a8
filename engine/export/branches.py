"""A tree as steps of code that nest only a little, however deep the tree is.

The branch with the most nesting below it goes last and needs no block of its own. A chain of
300 tests thus becomes one flat list, and n leaves never nest deeper than log2(n).
"""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from engine.progress import Progress
from engine.trees.core.conditions import Condition, branch_condition
from engine.trees.core.tree import Tree


class StepKind(Enum):
    # If the conditions all hold, as they do when there are none, the row ends at the leaf.
    GIVE = auto()
    # If the conditions all hold, go on inside a block, which always ends at some leaf.
    OPEN = auto()
    CLOSE = auto()


class Step(NamedTuple):
    kind: StepKind
    nesting: int
    conditions: tuple[Condition, ...]
    node: int


def _blocks_needed(tree: Tree) -> list[int]:
    """The Strahler number of each node."""
    parent = tree.structure.parent.tolist()
    runner_up = [-1] * len(parent)
    most = [0 if leaf else -1 for leaf in tree.structure.is_leaf.tolist()]
    for node in range(len(parent) - 1, -1, -1):
        most[node] = max(most[node], runner_up[node] + 1)
        if node:
            above = parent[node]
            runner_up[above], most[above] = sorted((runner_up[above], most[above], most[node]))[1:]
    return most


def steps(tree: Tree, progress: Progress, deepest: int = 64) -> Iterator[Step]:
    """Past `deepest` open blocks, conditions are repeated on each step in place of nesting."""
    structure, needed = tree.structure, _blocks_needed(tree)
    # An item of no kind is a node whose steps are yet to be made.
    pending: list[tuple[StepKind | None, int, tuple[Condition, ...], int]] = [(None, 0, (), 0)]
    seen = 0
    while pending:
        kind, nesting, conditions, node = pending.pop()
        if kind is not None:
            yield Step(kind, nesting, conditions, node)
            continue
        seen += 1
        progress.report(seen / len(structure))
        split = structure.split(node)
        if split is None:
            yield Step(StepKind.GIVE, nesting, conditions, node)
            continue
        children = structure.children(node).tolist()
        # Among equals the branch for missing values goes last, as its condition is the longest.
        last = max(range(len(children)), key=lambda at: (needed[children[at]], at == split.missing))
        pending.append((None, nesting, conditions, children[last]))
        for branch, child in reversed(list(enumerate(children))):
            if branch == last:
                continue
            both = (*conditions, branch_condition(split, branch, tree.schema))
            if structure.is_leaf[child] or nesting >= deepest:
                pending.append((None, nesting, both, child))
            else:
                pending.append((StepKind.CLOSE, nesting, (), child))
                pending.append((None, nesting + 1, (), child))
                pending.append((StepKind.OPEN, nesting, both, child))
