"""Cards and labels of one tree, measured."""

from copy import copy
from dataclasses import replace
from enum import IntEnum
from functools import cache, cached_property

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.formatting import counted
from engine.trees.core.wording import branch_text, tested_text, without_subject
from engine.trees.diagram.cards import Cards
from engine.trees.diagram.contents.content import Line
from gui.rendering.card_layout import CardLayout, card_layout_of
from gui.rendering.fonts import Block, Fonts, Style

LABEL_WIDTH = 108
_MOST_SAMPLES = 80


class Density(IntEnum):
    """How much is left out to save room. Each step adds to the one before."""

    USUAL = 0
    # A node names the column that it splits on, and its branches give only their values.
    TIGHT = 1
    # Such a node has only its number of rows, beside that name.
    INNER_ROWS = 2
    # A leaf has only its number of rows too.
    ROWS = 3
    # Only leaves have one.
    LEAF_ROWS = 4


class Drafts:
    """Each node's card layout and label, made on first use. Use it from one thread."""

    def __init__(
        self,
        cards: Cards,
        fonts: Fonts,
        most_levels: int,
        density: Density = Density.USUAL,
    ) -> None:
        self.cards, self.tree, self.fonts, self.density = cards, cards.tree, fonts, density
        self.tight = density is not Density.USUAL
        self._most_levels, self._label_width = most_levels, float(LABEL_WIDTH)
        # A wider tree is squeezed, at the price of symmetry.
        self.most_breadth = np.inf
        # Each with the name of the column in it.
        self._label_texts: dict[int, tuple[str, str]] = {}
        self._card = cache(cards.card)
        self._card_layouts: dict[tuple[Density, int], CardLayout] = {}
        self._labels: dict[int, Block] = {0: Block((), Style.LABEL, 0)}

    def relabelled(self, label_width: float) -> "Drafts":
        """The same cards, with labels wrapped to another width."""
        other = Drafts(self.cards, self.fonts, self._most_levels, self.density)
        other._label_width, other._card_layouts = label_width, self._card_layouts
        other._label_texts, other._card = self._label_texts, self._card
        return other

    def denser(self, density: Density) -> "Drafts":
        """Tight drafts with the same labels and other cards."""
        other = copy(self)
        other.density = density
        return other

    def draws_like(self, other: "Drafts") -> bool:
        """Of the same cards."""
        ways = [(each.density, each._label_width, each.most_breadth) for each in (self, other)]
        return ways[0] == ways[1]

    def within(self, most_breadth: float) -> "Drafts":
        other = copy(self)
        other.most_breadth = most_breadth
        return other

    @property
    def shades(self) -> Ints:
        return self.cards.content.shades

    @cached_property
    def most_measured(self) -> int:
        """How many nodes can be measured without a pause. Tests on many levels are slow to word."""
        specs, used = self.tree.schema.specs, self.tree.used_columns()
        return 60 if any(len(specs[column].levels) > 500 for column in used) else 300

    def card_layout(self, node: int) -> CardLayout:
        if (key := (self.density, node)) not in self._card_layouts:
            tested = tested_text(self.tree.structure, node, self.tree.schema) if self.tight else ""
            card, rows, beside = self._card(node), int(self.cards.rows[node]), ""
            if tested and self.density >= Density.INNER_ROWS:
                card = replace(card, lines=())
                beside = "" if self.density is Density.LEAF_ROWS else f"n={rows:,}"
            elif self.density >= Density.ROWS:
                card = replace(card, lines=(Line(counted(rows, self.tree.schema.noun)),))
            last = Line(tested, beside) if tested else None
            self._card_layouts[key] = card_layout_of(card, self.fonts, self.tight, last)
        return self._card_layouts[key]

    def label(self, node: int) -> Block:
        if node not in self._label_texts and node:
            structure, schema = self.tree.structure, self.tree.schema
            text = branch_text(structure, node, schema, self._most_levels)
            tested = tested_text(structure, int(structure.parent[node]), schema)
            self._label_texts[node] = without_subject(text, tested) if self.tight else text, tested
        if node not in self._labels:
            text, tested = self._label_texts[node]
            self._labels[node] = self.fonts.balanced(text, Style.LABEL, self._label_width, tested)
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
        # Only a leaf names its action.
        ranked = nodes[np.argsort(~structure.is_leaf[nodes], kind="stable")]
        firsts = ranked[np.unique(self.shades[ranked], return_index=True)[1]]
        if names := self.cards.content.scale.named:
            lengths = [len(names.get(shade, "")) for shade in self.shades[firsts].tolist()]
            firsts = firsts[np.argsort(lengths)[::-1]]
        sampled = self.measured(np.append(firsts[:_MOST_SAMPLES], nodes[0]))
        # Any card may have a line for its prediction.
        smoothed = self.tree.shrinkage and not schema.has_classes
        predicts = bool(smoothed or self.tree.decision.basis)
        sizes[:, :2] = sampled[:, :2].max(axis=0) + np.array([10, Style.SMALL.height * predicts])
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
