"""Cards of any kind, with the leaves' actions added."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Ints
from engine.palette import action_shades
from engine.trees.analysis.observed import Observed
from engine.trees.core.actions import NO_ACTION, NONE
from engine.trees.diagram.contents.content import Content, Estimates, Face, Line, Scale


@dataclass(frozen=True, eq=False)
class WithActions(Content):
    """The figures of another kind, coloured by action. A node whose leaves disagree is grey."""

    figures: Content

    @cached_property
    def scale(self) -> Scale:
        used = self.tree.used_actions.tolist()
        names = [*self.tree.actions.names, NO_ACTION]
        shades = self._palette[used].tolist()
        return Scale("Action", tuple(names[at] for at in used), shades=tuple(shades))

    @cached_property
    def shades(self) -> Ints:
        return self._palette[self.tree.node_actions]

    def key(self, full: bool) -> tuple[str, str]:
        return self.figures.key(full)

    def face(self, node: int) -> Face:
        face, shade = self.figures.face(node), int(self.shades[node])
        bar = face.bar
        if self.figures.scale.names:
            # The colours are no longer those of classes.
            bar = tuple(each for each in bar if each[0] == self.tree.node_predictions[node])
        tag = (self.tree.action_at(node) or NO_ACTION) if self.tree.structure.is_leaf[node] else ""
        return face._replace(
            bar=tuple((shade, share) for _, share in bar), tag=tag, tag_shade=shade
        )

    def size_text(self, node: int) -> str:
        return self.figures.size_text(node)

    def details(self, node: int) -> list[Line]:
        return [line._replace(swatch=None) for line in self.figures.details(node)]

    def answer(self, node: int) -> str:
        return self.figures.answer(node)

    def remarks(self, node: int) -> list[str]:
        return self.figures.remarks(node)

    def estimates(self, seen: Observed) -> Estimates:
        return self.figures.estimates(seen)

    def estimate_text(self, value: float, low: float, high: float) -> str:
        return self.figures.estimate_text(value, low, high)

    @cached_property
    def _palette(self) -> Ints:
        return np.array([*action_shades(self.tree.actions.names), NONE], np.int32)
