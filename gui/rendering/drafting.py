"""Cards and labels of one tree, measured."""

from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints
from engine.trees.core.wording import branch_text
from engine.trees.diagram.cards import Cards
from gui.rendering.card_layout import CardLayout, card_layout_of
from gui.rendering.fonts import Block, Fonts, Style
from gui.rendering.palette import shades_of

LABEL_WIDTH = 108
_MOST_SAMPLES = 80


class Drafts:
    """Each node's card layout and label, made on first use. Use it from one thread."""

    def __init__(self, cards: Cards, fonts: Fonts, most_levels: int) -> None:
        self.cards, self.tree, self.fonts = cards, cards.tree, fonts
        self._most_levels = most_levels
        self._card_layouts: dict[int, CardLayout] = {}
        self._labels: dict[int, Block] = {0: Block((), Style.LABEL, 0)}

    @cached_property
    def shades(self) -> Ints:
        return shades_of(self.cards)

    @cached_property
    def most_measured(self) -> int:
        """How many nodes can be measured without a pause. Tests on many levels are slow to word."""
        specs, used = self.tree.schema.specs, self.tree.used_columns()
        return 60 if any(len(specs[column].levels) > 500 for column in used) else 300

    def card_layout(self, node: int) -> CardLayout:
        if node not in self._card_layouts:
            self._card_layouts[node] = card_layout_of(self.cards.card(node), self.fonts)
        return self._card_layouts[node]

    def label(self, node: int) -> Block:
        if node not in self._labels:
            text = branch_text(self.tree.structure, node, self.tree.schema, self._most_levels)
            self._labels[node] = self.fonts.balanced(text, Style.LABEL, LABEL_WIDTH)
        return self._labels[node]

    def label_within(self, node: int, width: float, height: float) -> Block:
        """The label, rewrapped or cut short if it exceeds an estimated size."""
        label = self.label(node)
        if label.width <= width and label.height <= height:
            return label
        lines = self.fonts.wrapped("".join(label.lines), label.style, width).lines
        last = int(height // label.style.height) - 1
        ending = self.fonts.elided("".join(lines[last:]), label.style, width)
        return Block((*lines[:last], ending) if ending else lines, label.style, width)

    def measured(self, nodes: Ints) -> Floats:
        """A row per node: the card's width and height, and the label's."""
        pairs = ((self.card_layout(node), self.label(node)) for node in nodes.tolist())
        return np.array([(a.width, a.height, b.width, b.height) for a, b in pairs], float)

    def estimated(self, nodes: Ints) -> Floats:
        """As `measured`, with room to spare, from one node per class and one per tested column."""
        structure, schema = self.tree.structure, self.tree.schema
        sizes = np.empty((len(nodes), 4))
        shades = self.shades[nodes]
        firsts = nodes[np.unique(shades, return_index=True)[1]]
        if schema.has_classes:
            firsts = np.array(sorted(firsts, key=lambda at: -len(schema.classes[self.shades[at]])))
        sampled = self.measured(np.append(firsts[:_MOST_SAMPLES], nodes[0]))
        sizes[:, :2] = sampled[:, :2].max(axis=0) + np.array([10, 0])
        columns = structure.nodes["column"][structure.parent[nodes]]
        tested, first, kind = np.unique(columns[1:], return_index=True, return_inverse=True)
        labels = np.full((len(tested), 2), (1.5 * LABEL_WIDTH, 4.0 * Style.LABEL.height))
        for at, column in enumerate(tested[:_MOST_SAMPLES].tolist()):
            label = self.label(int(nodes[1 + first[at]]))
            lines = max(len(label.lines) + 1, 4 if schema.specs[column].kind.has_levels else 2)
            labels[at] = max(label.width + 10, LABEL_WIDTH), lines * Style.LABEL.height
        sizes[0, 2:], sizes[1:, 2:] = 0, labels[kind]
        if len(marked := np.flatnonzero(structure.hand_work[nodes])):
            sizes[marked] = self.measured(nodes[marked])
        return sizes
