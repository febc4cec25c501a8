"""The shape of a tree and its tests, without any counts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntFlag
from functools import cached_property
from itertools import pairwise

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.data.core.table import ColumnSpec, Kind
from engine.trees.core.splits import Cuts, Levels, Oblique, Split
from engine.trees.kernels import nodes as kernels
from engine.trees.kernels.nodes import CUTS, LEAF, LEVELS, NODE, OBLIQUE, ORDER


class Mark(IntFlag):
    # Its test, or its being a leaf, was the analyst's choice.
    HAND = 1
    LOCKED = 2
    # It has a name or a note, so it must go on existing.
    NOTED = 4
    # A leaf that a hand step made and nothing has tried to grow. A refit leaves it a leaf.
    UNGROWN = 8


_NEW_LEAF = np.zeros(1, NODE)
_NEW_LEAF[["column", "parent", "id", "fixed_class"]] = -1


def new_leaves(count: int) -> Array:
    """Nodes without a parent or an id."""
    return np.frombuffer(bytearray(_NEW_LEAF.tobytes()) * count, NODE)


def copied(nodes: Array) -> Array:
    """As raw bytes, because numpy would copy records a field at a time."""
    return nodes.view(np.uint8).copy().view(NODE)


def _link(nodes: Array) -> tuple[Ints, Ints]:
    first_child = np.zeros(len(nodes) + 1, np.int32)
    np.cumsum(nodes["branches"], out=first_child[1:])
    children = np.zeros(first_child[-1], np.int32)
    kernels.list_children(nodes, first_child, children)
    return first_child, children


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges start..start + length, end to end."""
    offsets = np.cumsum(lengths) - lengths
    joined: Ints = np.repeat(starts - offsets, lengths) + np.arange(lengths.sum())
    return joined


@dataclass(frozen=True, eq=False)
class Structure:
    """Nodes in preorder: node 0 is the root, and a subtree is the range node..end[node].

    A node's index changes with edits. Its id does not, and is the number that users see.
    """

    nodes: Array
    keys: Ints
    numbers: Floats
    depth: Ints
    next_id: int

    @staticmethod
    def assemble(
        nodes: Array, keys: Ints, numbers: Floats, next_id: int = 0
    ) -> tuple[Structure, Ints]:
        """A structure from nodes in any order. Drops the unreachable and gives ids to the new.

        Also returns, for each node of the result, its index in `nodes`.
        """
        stack, order, depth = np.empty((3, len(nodes)), np.int32)
        order = order[: kernels.walk_preorder(nodes, *_link(nodes), stack, order, depth)]
        kept, stored = np.empty(len(order), NODE), min(len(keys), len(numbers))
        next_id, owned = kernels.copy_nodes(nodes, order, stack, int(next_id), stored, kept)
        if owned < 0:
            raise IndexError("a split lies outside the keys and numbers")
        splits = np.empty(owned, np.int32), np.empty(owned)
        keys, numbers = (
            np.require(keys, np.int32, ["C", "W"]),
            np.require(numbers, np.float64, ["C", "W"]),
        )
        kernels.copy_splits(kept, keys, numbers, *splits)
        return Structure(kept, *splits, depth.take(order), next_id), order

    @staticmethod
    def lone_root() -> Structure:
        return Structure.assemble(new_leaves(1), np.empty(0, np.int32), np.empty(0))[0]

    @staticmethod
    def stump(split: Split, specs: Sequence[ColumnSpec]) -> Structure:
        """One test, whose branch b leads to node b + 1."""
        nodes = new_leaves(split.branches + 1)
        keys, numbers = store_split(nodes[0], split, specs, 0)
        nodes["id"] = np.arange(len(nodes))
        nodes["parent"][1:], nodes["branch"][1:] = 0, np.arange(split.branches)
        return Structure(nodes, keys, numbers, np.minimum(nodes["id"], 1), len(nodes))

    def __len__(self) -> int:
        return len(self.nodes)

    @cached_property
    def parent(self) -> Ints:
        return self.nodes["parent"].copy()

    @property
    def ids(self) -> Ints:
        return self.nodes["id"]

    @cached_property
    def is_leaf(self) -> Mask:
        leaves: Mask = self.nodes["kind"] == LEAF
        return leaves

    @cached_property
    def leaf_count(self) -> int:
        return int(self.is_leaf.sum())

    @cached_property
    def links(self) -> tuple[Ints, Ints]:
        """(first_child, children): branch b of node n leads to children[first_child[n] + b]."""
        return _link(self.nodes)

    @cached_property
    def end(self) -> Ints:
        return np.arange(len(self)) + self.subtree_sums(np.ones(len(self))).astype(np.int64)

    def children(self, node: int) -> Ints:
        first_child, children = self.links
        return children[first_child[node] : first_child[node + 1]]

    def path(self, node: int) -> list[int]:
        """The nodes from the root down to `node`."""
        path = [int(node)]
        while path[-1]:
            path.append(int(self.parent[path[-1]]))
        return path[::-1]

    def find(self, node_id: int) -> int | None:
        found = np.flatnonzero(self.ids == node_id)
        return int(found[0]) if len(found) else None

    def subtree_sums(self, values: Array) -> Floats:
        """For each node, the sum of `values` (a number or a row per node) over its subtree."""
        sums = np.array(values, np.float64, order="C")
        kernels.add_up(self.parent, sums.reshape(len(self), -1))
        return sums

    def path_sums(self, values: Array) -> Floats:
        """For each node, the sum of `values` from the root down to it."""
        sums = np.array(values, np.float64, order="C")
        kernels.add_down(self.parent, sums.reshape(len(self), -1))
        return sums

    def savings(self, losses: Floats) -> Floats:
        """The loss at each node less that of its children; 0 at leaves."""
        below = np.bincount(self.parent[1:], losses[1:], len(self))
        return np.where(self.is_leaf, 0.0, losses - below)

    def marked(self, marks: Mark) -> Mask:
        found: Mask = self.nodes["marks"] & int(marks) != 0
        return found

    @cached_property
    def hand_work(self) -> Mask:
        """The nodes that no automatic step may remove."""
        chosen: Mask = self.nodes["fixed_class"] >= 0
        return chosen | self.marked(Mark.HAND | Mark.LOCKED | Mark.NOTED)

    @cached_property
    def pinned(self) -> Mask:
        """The inner nodes whose tests no automatic step may change."""
        above_hand_work = self.subtree_sums(self.hand_work) > self.hand_work
        pinned: Mask = ~self.is_leaf & (above_hand_work | self.marked(Mark.HAND | Mark.LOCKED))
        return pinned

    def split(self, node: int) -> Split | None:
        return read_split(self.nodes[node], self.keys, self.numbers)

    def used_columns(self) -> tuple[int, ...]:
        oblique = self.nodes[self.nodes["kind"] == OBLIQUE]
        terms = self.keys[spans(oblique["start"], oblique["stop"] - oblique["start"] - 1)]
        single = self.nodes["column"][~self.is_leaf]
        return tuple(np.union1d(single, terms).tolist())

    def with_field(self, name: str, nodes: int | Ints | Mask, value: int | Ints) -> Structure:
        """Set "marks", "fixed_class" or "id"."""
        changed = copied(self.nodes)
        changed[name][nodes] = value
        return replace(self, nodes=changed)

    def snipped(self, nodes: Sequence[int] | Ints | Mask) -> Structure:
        """With these nodes turned into leaves."""
        return self.snipped_with_origins(nodes)[0]

    def snipped_with_origins(self, nodes: Sequence[int] | Ints | Mask) -> tuple[Structure, Ints]:
        changed = copied(self.nodes)
        for name, value in (("kind", LEAF), ("branches", 0), ("missing", 0), ("column", -1)):
            changed[name][nodes] = value
        return Structure.assemble(changed, self.keys, self.numbers, self.next_id)

    def with_split(
        self, node: int, split: Split, specs: Sequence[ColumnSpec], keep: Sequence[int | None] = ()
    ) -> Structure:
        """With a new test at `node`.

        `keep` names, branch by branch, the present child whose subtree stays there. Any other
        branch gets a new leaf, marked UNGROWN.
        """
        kept = [*keep, *[None] * (split.branches - len(keep))]
        nodes = np.concatenate([self.nodes, new_leaves(split.branches)])
        nodes["parent"][self.children(node)] = -1
        nodes["marks"][len(self) :] = Mark.UNGROWN
        for branch, child in enumerate(kept):
            placed = nodes[len(self) + branch if child is None else child]
            placed["parent"], placed["branch"] = node, branch
        keys, numbers = store_split(nodes[node], split, specs, len(self.keys))
        nodes["fixed_class"][node] = -1
        nodes["marks"][node] &= ~np.uint8(Mark.UNGROWN)
        return Structure.assemble(
            nodes,
            np.concatenate([self.keys, keys]),
            np.concatenate([self.numbers, numbers]),
            self.next_id,
        )[0]


def read_split(node: Array, keys: Ints, numbers: Floats) -> Split | None:
    column, start, stop, missing, branches, *_, kind, _ = node.item()
    keys, numbers = keys[start:stop], numbers[start:stop]
    if kind == LEAF:
        return None
    if kind == OBLIQUE:
        *weights, cut = numbers.tolist()
        return Oblique(tuple(keys[:-1].tolist()), tuple(weights), cut, missing)
    if kind == LEVELS:
        order = np.argsort(numbers.astype(np.min_scalar_type(branches)), kind="stable")
        levels = keys[order].tolist()
        bounds = np.searchsorted(numbers[order], np.arange(branches + 1)).tolist()
        return Levels(column, tuple(tuple(levels[a:b]) for a, b in pairwise(bounds)), missing)
    return Cuts(column, tuple(numbers.tolist()), missing)


def store_split(
    node: Array, split: Split, specs: Sequence[ColumnSpec], start: int
) -> tuple[Ints, Floats]:
    """Write a test into a node record. Returns the keys and numbers that belong at `start`."""
    numbers: Sequence[float]
    if isinstance(split, Oblique):
        kind, column = OBLIQUE, split.columns[0]
        keys, numbers = [*split.columns, -1], [*split.weights, split.cut]
    elif isinstance(split, Levels):
        kind, column = LEVELS, split.column
        pairs = sorted((level, at) for at, group in enumerate(split.groups) for level in group)
        keys, numbers = [level for level, _ in pairs], [branch for _, branch in pairs]
    else:
        kind, column = ORDER if specs[split.column].kind is Kind.ORDINAL else CUTS, split.column
        keys, numbers = [0] * len(split.cuts), split.cuts
    node["kind"], node["column"] = kind, column
    node["branches"], node["missing"] = split.branches, split.missing
    node["start"], node["stop"] = start, start + len(keys)
    return np.array(keys, np.int32), np.array(numbers, np.float64)
