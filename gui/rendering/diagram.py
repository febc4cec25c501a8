"""Where everything in a picture of a tree is."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints, Mask
from engine.trees.diagram.card_folds import nodes_that_fit
from engine.trees.diagram.layout import place
from gui.rendering.drafting import Drafts
from gui.rendering.surfaces import Box, Point

# A tree opens whole if it fits at READABLE, and otherwise folded to fit at COMFORTABLE.
READABLE = 0.65
COMFORTABLE = 0.77

# The width of a branch that all the rows take.
TRUNK_WIDTH = 9
# The piece of branch between a label and its card, with the air around the label.
STUB = 5
_LEAST_NODE_AREA = 3000
# Keeps neighbouring labels from reading as one.
_LABEL_AIR = 6
# How much longer branches are where there is room.
AIR = 16


class Diagram:
    """A laid-out tree. Arrays are indexed by place in `nodes`, the shown nodes in preorder.

    `sizes` is from `Drafts.measured` or `Drafts.estimated`. Making one calls nothing of Qt's.
    """

    def __init__(
        self, drafts: Drafts, nodes: Ints, sizes: Floats, downward: bool, air: float = 0
    ) -> None:
        structure = drafts.tree.structure
        self.drafts, self.tree = drafts, drafts.tree
        self.nodes, self.sizes, self.downward = nodes, sizes, downward
        self.parent = np.searchsorted(nodes, structure.parent[nodes])
        self.level = structure.depth[nodes] - structure.depth[nodes[0]]
        self.is_open: Mask = np.append(self.level[1:] > self.level[:-1], False)
        self.is_folded: Mask = ~self.is_open & ~structure.is_leaf[nodes]
        across, along = (0, 1) if downward else (1, 0)
        self.breadth = np.maximum(sizes[:, across], sizes[:, 2 + across] + _LABEL_AIR * downward)
        self.card_length = sizes[:, along]
        self.stub = 2 if drafts.tight else STUB if downward else 2 * STUB
        labels = sizes[:, 2 + along] + self.stub * (sizes[:, 3] > 0)
        self.placement = placed = place(
            self.parent,
            self.level,
            self.breadth,
            labels,
            self.card_length,
            air,
            drafts.tight,
            drafts.most_breadth,
        )
        self.across, self.along = placed.across, placed.card_start[self.level]
        # What the tag of a folded node takes after its card.
        self.tag_room = 11 if downward else 36
        tag = self.tag_room * bool(self.is_folded.any())
        self.bounds = self.box(0, 0, placed.breadth, placed.length + tag)

    @staticmethod
    def fitting(drafts: Drafts, room: Point, downward: bool) -> Ints:
        """The nodes that can be read in so many screen pixels."""

        def fits(nodes: Ints, zoom: float = COMFORTABLE) -> bool:
            width, height = room[0] / zoom, room[1] / zoom
            if len(nodes) * _LEAST_NODE_AREA > width * height:
                return False
            box = Diagram(drafts, nodes, drafts.measured(nodes), downward).bounds
            return box.width <= width and box.height <= height

        everything = np.arange(len(drafts.tree.structure))
        return everything if fits(everything, READABLE) else nodes_that_fit(drafts.tree, fits)

    def aired(self, width: float, height: float) -> Diagram:
        """The diagram with longer branches, if that costs no zoom when fitted to this size."""
        breadth, length = self.point(width, height)
        spare = length * max(self.placement.breadth / breadth, 0.8) - self.box(*self.bounds).height
        air = min(spare / max(int(self.level.max()), 1), AIR)
        return Diagram(self.drafts, self.nodes, self.sizes, self.downward, air) if air > 0 else self

    def __len__(self) -> int:
        return len(self.nodes)

    def point(self, across: float, along: float) -> Point:
        """From (across, along) to (x, y), or back: the swap is its own inverse."""
        return (across, along) if self.downward else (along, across)

    def box(self, across: float, along: float, breadth: float, length: float) -> Box:
        """From extents across and along the levels to a box in x and y, or back."""
        return Box(*self.point(across, along), *self.point(breadth, length))

    def place_of(self, node: int | None) -> int | None:
        if node is None:
            return None
        at = int(np.searchsorted(self.nodes, node))
        return at if at < len(self) and self.nodes[at] == node else None

    def standing_for(self, node: int) -> int:
        """The place of a node, or of the folded node that hides it."""
        return max(int(np.searchsorted(self.nodes, node, "right")) - 1, 0)

    def lineage(self, at: int) -> list[int]:
        """The places from the top down to `at`."""
        places = [at]
        while places[-1]:
            places.append(int(self.parent[places[-1]]))
        return places[::-1]

    def card_box(self, at: int) -> Box:
        card_layout = self.drafts.card_layout(int(self.nodes[at]))
        breadth, length = self.point(card_layout.width, card_layout.height)
        return self.box(self.across.item(at) - breadth / 2, self.along.item(at), breadth, length)

    def node_box(self, at: int) -> Box:
        """The card with its label."""
        length = self.point(*self.sizes[at, 2:].tolist())[1]
        length += self.stub if length else 0
        breadth = self.breadth.item(at)
        start = self.across.item(at) - breadth / 2
        return self.box(
            start, self.along.item(at) - length, breadth, length + self.card_length.item(at)
        )

    @cached_property
    def thickness(self) -> Floats:
        """Of the branch into each node, in proportion to its rows."""
        rows = self.drafts.cards.rows[self.nodes]
        widths: Floats = TRUNK_WIDTH * rows / max(rows[0], 1)
        return widths

    @cached_property
    def exits(self) -> Floats:
        """Where each branch leaves its parent. Siblings share the width of the branch in."""
        ending = np.where(self.is_open, 0, self.thickness)
        middle = np.cumsum(ending) - ending + self.thickness / 2
        exits: Floats = self.across[self.parent] + middle - middle[self.parent]
        return exits

    @cached_property
    def ranking(self) -> tuple[Ints, Ints]:
        """Each node's rank by its rows, fewest first, and the node at each rank."""
        by_rank = np.argsort(self.thickness)
        rank = np.empty_like(by_rank)
        rank[by_rank] = np.arange(len(self))
        return rank, by_rank

    @cached_property
    def _reach(self) -> Floats:
        """What each node covers with its label, tag and branch: across from, to; along from, to."""
        half = self.breadth / 2
        return np.array(
            [
                np.minimum(self.across - half, self.across[self.parent]) - TRUNK_WIDTH,
                np.maximum(self.across + half, self.across[self.parent]) + TRUNK_WIDTH,
                np.where(self.level > 0, (self.along + self.card_length)[self.parent], 0) - STUB,
                self.along + self.card_length + self.tag_room + 1,
            ]
        )

    def touching(self, area: Box) -> Ints:
        """The places of the nodes that may put ink in an area."""
        across, along, breadth, length = self.box(*area)
        low, high, first, last = self._reach
        return np.flatnonzero(
            (high >= across)
            & (low <= across + breadth)
            & (last >= along)
            & (first <= along + length)
        )

    def level_with(self, places: Ints, area: Box) -> Mask:
        """Which of these nodes overlap an area in the direction across the levels."""
        across, _, breadth, _ = self.box(*area)
        apart = np.abs(self.across[places] - across - breadth / 2)
        near: Mask = apart <= (breadth + self.breadth[places]) / 2
        return near

    def nearest(self, x: float, y: float, slack: tuple[float, float]) -> int | None:
        """The node whose card or label is at a point, give or take `slack` in x and in y."""
        across, along = self.point(x, y)
        across_slack, along_slack = self.point(*slack)
        label = self.sizes[:, 3 if self.downward else 2] + self.stub
        aside = np.abs(self.across - across) - self.breadth / 2
        found = np.flatnonzero(
            (aside <= across_slack)
            & (along >= self.along - label - along_slack)
            & (along <= self.along + self.card_length + along_slack)
        )
        if not len(found):
            return None
        away = np.abs(self.along[found] + self.card_length[found] / 2 - along) / along_slack
        return int(found[np.argmin(np.maximum(aside[found], 0) / across_slack + away)])

    def neighbour(self, at: int, step: int) -> int:
        """The next node along the same level, or `at` at its end."""
        row = np.flatnonzero(self.level == self.level[at])
        return int(row[np.clip(np.searchsorted(row, at) + step, 0, len(row) - 1)])
