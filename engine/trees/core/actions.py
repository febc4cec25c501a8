"""What is done with the rows of each leaf, such as Approve, Refer or Decline."""

from __future__ import annotations

import msgspec
import numpy as np

from engine.arrays import Ints
from engine.trees.core.structure import Structure

NONE = -1
NO_ACTION = "(no action)"


class Actions(msgspec.Struct, frozen=True):
    """An action is kept on the highest node whose leaves all have it, and holds for all below.

    So splitting a leaf changes no row's action, and nor does pruning leaves that agree. Pruning
    leaves that disagree gives a leaf without an action. It is false if no node has one.
    """

    # In the order of first use. One that falls out of use stays, so that no colour changes.
    names: tuple[str, ...] = ()
    # Positions in `names`, by node id.
    by_node: dict[int, int] = {}

    def __post_init__(self) -> None:
        if not all(0 <= at < len(self.names) for at in self.by_node.values()):
            raise ValueError("a tree has invalid actions")

    def __bool__(self) -> bool:
        return bool(self.by_node)

    def at_nodes(self, structure: Structure) -> Ints:
        """Each node's position in `names`; NONE if it has no action or its leaves disagree."""
        found = np.full(len(structure), NONE, np.int32)
        if self.by_node:
            nodes = np.flatnonzero(np.isin(structure.ids, list(self.by_node)))
            spans = (each.tolist() for each in (nodes, structure.end[nodes], structure.ids[nodes]))
            for node, end, node_id in zip(*spans, strict=True):
                found[node:end] = self.by_node[node_id]
        return found

    @staticmethod
    def of(structure: Structure, names: tuple[str, ...], positions: Ints) -> Actions:
        """From a position for each node, of which only the leaves' count."""
        leaves = np.flatnonzero(structure.is_leaf)
        given = positions[leaves]
        # A subtree's leaves are a run, and agree if none differs from the one before it.
        changes = np.r_[0, np.cumsum(given[1:] != given[:-1])]
        first = np.searchsorted(leaves, np.arange(len(structure)))
        agree = changes[first] == changes[np.searchsorted(leaves, structure.end) - 1]
        highest = agree & np.r_[True, ~agree[structure.parent[1:]]] & (given[first] != NONE)
        ids, kept = structure.ids[highest].tolist(), given[first[highest]].tolist()
        return Actions(names, dict(zip(ids, kept, strict=True)))

    def settled(self, structure: Structure) -> Actions:
        """For an edited structure, in which nodes have kept their ids."""
        return Actions.of(structure, self.names, self.at_nodes(structure)) if self else self

    def carried(self, old: Structure, new: Structure) -> Actions:
        """For a regrown structure, as far down as the same splits lead to the same rows."""
        if not self:
            return self
        before, after = self.at_nodes(old), np.full(len(new), NONE, np.int32)
        waiting = [(0, 0)]
        while waiting:
            was, now = waiting.pop()
            if before[was] != NONE:
                after[now : new.end[now]] = before[was]
            elif not old.is_leaf[was] and old.split(was) == new.split(now):
                waiting += zip(old.children(was).tolist(), new.children(now).tolist(), strict=True)
        return Actions.of(new, self.names, after)
