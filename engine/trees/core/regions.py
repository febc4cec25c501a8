"""The part of the input space that each node covers, and which nodes a monotone column orders."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from engine.data.core.problem import Schema
from engine.trees.core.conditions import Condition, Interval, Linear, OneOf, both, branch_condition
from engine.trees.core.splits import Cuts, Oblique, Split
from engine.trees.core.structure import Structure


class Neighbour(NamedTuple):
    """A node that some row would reach instead if only its value in `column` were changed."""

    node: int
    column: int
    # 1 if its rate must be at least that of the node asked about, and -1 if at most.
    side: int


def _has_values(condition: Condition) -> bool:
    return (
        bool(condition.levels) if isinstance(condition, OneOf) else condition.low < condition.high
    )


def _meet(first: Interval | OneOf, second: Interval | OneOf) -> bool:
    if first.missing and second.missing:
        return True
    if isinstance(first, OneOf):
        return isinstance(second, OneOf) and not first.levels.isdisjoint(second.levels)
    return isinstance(second, Interval) and max(first.low, second.low) < min(
        first.high, second.high
    )


class Regions:
    """Lists by node, which grow with the tree. A weighted sum is taken to narrow no region."""

    def __init__(self, structure: Structure, schema: Schema, directions: Mapping[int, int]) -> None:
        """`directions` has 1 or -1 for each monotone column."""
        self._schema, self._directions = schema, directions
        self.parent: list[int] = structure.parent.tolist()
        self.splits = [structure.split(node) for node in range(len(structure))]
        self.children = [structure.children(node).tolist() for node in range(len(structure))]
        self.conditions: list[dict[int, Interval | OneOf]] = [{}]
        for parent, branch in zip(self.parent[1:], structure.nodes["branch"][1:], strict=True):
            self.conditions.append(self._narrowed(parent, int(branch)))

    def divide(self, node: int, split: Split) -> list[int]:
        """Split a leaf. Its children are numbered after all other nodes."""
        self.splits[node] = split
        self.children[node] = [len(self.parent) + at for at in range(split.branches)]
        for branch in range(split.branches):
            self.parent.append(node)
            self.splits.append(None)
            self.children.append([])
            self.conditions.append(self._narrowed(node, branch))
        return list(self.children[node])

    def neighbours(
        self, node: int, matters: Callable[[int, int], bool] = lambda *_: True
    ) -> Iterator[Neighbour]:
        """Inner nodes too. `matters(other, side)` is False to skip a node and all below it."""
        own, child = self.conditions[node], node
        while (fork := self.parent[child]) >= 0:
            siblings = self.children[fork]
            for column, direction in self._orders_at(fork):
                if column in own and not _has_values(own[column]):
                    continue
                place = siblings.index(child)
                for side, others in ((-1, siblings[:place]), (1, siblings[place + 1 :])):
                    yield from self._meeting(own, others, column, side * direction, matters)
            child = fork

    def _orders_at(self, node: int) -> list[tuple[int, int]]:
        """Each monotone column that its split uses, and which way the branches' rates must go."""
        split, directions = self.splits[node], self._directions
        if isinstance(split, Oblique):
            terms = zip(split.columns, split.weights, strict=True)
            return [
                (at, directions[at] * (1 if weight > 0 else -1))
                for at, weight in terms
                if weight and at in directions
            ]
        ordered = isinstance(split, Cuts) and split.column in directions
        return [(split.column, directions[split.column])] if split and ordered else []

    def _meeting(
        self,
        own: Mapping[int, Interval | OneOf],
        waiting: list[int],
        column: int,
        side: int,
        matters: Callable[[int, int], bool],
    ) -> Iterator[Neighbour]:
        while waiting:
            other = waiting.pop()
            if not matters(other, side):
                continue
            # Its parent met the region, so only the column of the parent's split can part them.
            split = self.splits[self.parent[other]]
            if split is not None and not isinstance(split, Oblique):
                theirs = self.conditions[other][split.column]
                if split.column == column:
                    if not _has_values(theirs):
                        continue
                elif not _meet(theirs, own.get(split.column, theirs)):
                    continue
            yield Neighbour(other, column, side)
            waiting += self.children[other]

    def _narrowed(self, parent: int, branch: int) -> dict[int, Interval | OneOf]:
        split, known = self.splits[parent], self.conditions[parent]
        assert split is not None
        added: Condition | None = branch_condition(split, branch, self._schema)
        if isinstance(added, Interval | OneOf) and added.column in known:
            added = both(known[added.column], added)
        if added is None or isinstance(added, Linear):
            return known
        return {**known, added.column: added}
