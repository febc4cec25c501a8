"""A tree as steps of code that nest only a little, however deep the tree is.

The branch with the most nesting below it goes last and needs no block of its own. A chain of
300 tests thus becomes one flat list, and n leaves never nest deeper than log2(n).
"""

import re
import unicodedata
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from engine.data.core.formatting import rounded_number
from engine.data.formulas.columns import rule_for_new_rows
from engine.data.formulas.wording import definitions, formula_text
from engine.progress import Progress
from engine.trees.core.conditions import Condition, branch_condition
from engine.trees.core.tree import Tree
from engine.trees.editing.risk_groups import RISK_GROUPS


class Action(Enum):
    # If the conditions all hold, as they do when there are none, the row ends at the leaf.
    GIVE = auto()
    # If the conditions all hold, go on inside a block, which always ends at some leaf.
    OPEN = auto()
    CLOSE = auto()


class Step(NamedTuple):
    action: Action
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
    # An item with no action is a node whose steps are yet to be made.
    pending: list[tuple[Action | None, int, tuple[Condition, ...], int]] = [(None, 0, (), 0)]
    seen = 0
    while pending:
        action, nesting, conditions, node = pending.pop()
        if action is not None:
            yield Step(action, nesting, conditions, node)
            continue
        seen += 1
        progress.report(seen / len(structure))
        split = structure.split(node)
        if split is None:
            yield Step(Action.GIVE, nesting, conditions, node)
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
                pending.append((Action.CLOSE, nesting, (), child))
                pending.append((None, nesting + 1, (), child))
                pending.append((Action.OPEN, nesting, both, child))


def definitions_in(tree: Tree) -> list[str]:
    return definitions(tree.schema.specs, (tree.schema.target, *tree.used_columns()))


def tree_title(tree: Tree) -> str:
    """For a slide or a report, such as "Policy for status"."""
    target = tree.schema.specs[tree.schema.target].name
    kind = "Policy" if tree.actions else "Decision tree"
    if tree.scale is None:
        return f"{kind} for {target}"
    used = {tree.actions.names[at] for at in tree.used_actions.tolist() if at >= 0}
    if used and used <= set().union(*RISK_GROUPS.values()):
        kind = "Risk groups"
    return f"{kind} for survival ({target})"


def remarks_on(tree: Tree) -> list[str]:
    """For the head of exported code: what it leaves to the person who runs it."""
    specs = tree.schema.specs
    rule = next((spec.formula for spec in specs if spec.is_scope), None)
    if rule is None or rule_for_new_rows(specs, tree.schema.target) is not None:
        return []
    return [
        "The rule for the rows in scope is not applied here, since it needs the outcome: "
        + formula_text(rule, specs)
    ]


def leaves_of(tree: Tree) -> list[int]:
    leaves: list[int] = tree.structure.is_leaf.nonzero()[0].tolist()
    return leaves


def identifier(name: str) -> str:
    """Something like the name that any language accepts."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    word = re.sub("[^A-Za-z0-9]+", "_", plain).strip("_").lower()[:40]
    return word if word[:1].isalpha() else f"x_{word}".rstrip("_")


def one_line(text: str) -> str:
    """With line breaks and other unprintable characters spelled out."""
    return "".join(sign if sign.isprintable() else repr(sign)[1:-1] for sign in text)


def prediction_texts(tree: Tree) -> list[str]:
    """What each node predicts, for reading: a class or a rounded mean."""
    classes, predictions = tree.schema.classes, tree.node_predictions.tolist()
    return [classes[each] if classes else rounded_number(each, 6) for each in predictions]
