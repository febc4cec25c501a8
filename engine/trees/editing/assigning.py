"""Giving actions to leaves. A locked leaf takes one too, since its rows stay as they are."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from engine.arrays import Mask
from engine.data.core.naming import quoted
from engine.errors import UserError
from engine.trees.core.actions import NO_ACTION, NONE, Actions
from engine.trees.core.tree import Tree

LONGEST_ACTION, MOST_ACTIONS = 60, 50


def action_name(text: str, known: Iterable[str] = ()) -> str:
    """Tidied, and spelt as a known action that differs only in case. Empty for no action."""
    name = " ".join(text.split())
    if len(name) > LONGEST_ACTION:
        raise UserError(f"An action's name may have at most {LONGEST_ACTION} characters.")
    if name == NO_ACTION:
        return ""
    return next((each for each in known if each.casefold() == name.casefold()), name)


def with_actions(tree: Tree, leaves: Mapping[str, Mask]) -> Tree:
    """Give each action to the leaves in its mask of nodes. The empty name takes theirs away."""
    names, positions = list(tree.actions.names), tree.node_actions.copy()
    for text, chosen in leaves.items():
        name = action_name(text, names)
        if name and name not in names and chosen.any():
            if len(names) == MOST_ACTIONS:
                raise UserError(
                    f"A tree may have {MOST_ACTIONS} actions; {quoted(name)} would be one more."
                )
            names.append(name)
        positions[chosen] = names.index(name) if name in names else NONE
    actions = Actions.of(tree.structure, tuple(names), positions)
    if actions.by_node == tree.actions.by_node:
        return tree
    return replace(tree, actions=actions or Actions())


def set_action(tree: Tree, node_ids: Iterable[int], action: str) -> Tree:
    """For every leaf at or below these nodes."""
    return with_actions(tree, {action: tree.leaves_under(node_ids)})
