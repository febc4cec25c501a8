"""The kinds of figures that a card can hold: classes, one class's rate, a mean, or survival.

A kind says what heads a card, which lines follow, and what colours it. `Cards` adds what all have.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.formatting import counted, percent
from engine.trees.analysis.observed import Observed
from engine.trees.core.actions import NONE
from engine.trees.core.tree import Tree


class Line(NamedTuple):
    left: str
    right: str = ""
    # The class whose colour stands before it.
    swatch: int | None = None
    # Set apart from the lines above it.
    apart: bool = False


class Face(NamedTuple):
    """The top of a card."""

    heading: str
    # The small text to its right.
    beside: str
    # (shade, share of the bar's length)
    bar: tuple[tuple[int, float], ...]
    # What the model answers, if the rows' own figures do not say it.
    prediction: str = ""
    # A leaf's action, which stands above the heading in the colour of this shade.
    tag: str = ""
    tag_shade: int = NONE
    # In place of the bar, and in its shade: survival at even steps of time, NaN where unknown,
    # for the node and for all rows. `mark` is the share of the way to the heading's time.
    curves: tuple[tuple[float, ...], ...] = ()
    mark: float = 0.0


class Scale(NamedTuple):
    """What the shades stand for: a name for each, or texts at even steps along the colour ramp."""

    title: str
    names: tuple[str, ...] = ()
    ramp: tuple[str, ...] = ()
    # The shade of each name, where that is not its position.
    shades: tuple[int, ...] = ()

    @property
    def named(self) -> dict[int, str]:
        return dict(zip(self.shades or range(len(self.names)), self.names, strict=True))


class Estimates(NamedTuple):
    """At each node: the figure that its card gives, with a 95% interval."""

    rows: Ints
    value: Floats
    low: Floats
    high: Floats


def share_text(part: float, whole: float) -> str:
    return percent(part / whole if whole else np.nan, 0)


@dataclass(frozen=True, eq=False)
class Content(ABC):
    tree: Tree

    @property
    @abstractmethod
    def scale(self) -> Scale: ...

    @cached_property
    @abstractmethod
    def shades(self) -> Ints:
        """For each node, the shade of one of the scale's names, or its step on the ramp."""

    @abstractmethod
    def key(self, full: bool) -> tuple[str, str]:
        """What the first line and the sizes are."""

    @abstractmethod
    def face(self, node: int) -> Face: ...

    def size_text(self, node: int) -> str:
        return counted(int(self.tree.shown_tally.rows[node]), self.tree.noun)

    @abstractmethod
    def details(self, node: int) -> list[Line]:
        """For a full card and for the tooltip."""

    @abstractmethod
    def answer(self, node: int) -> str:
        """What the model predicts at a node."""

    def remarks(self, node: int) -> list[str]:
        """Sentences on why the answer is not what the rows suggest."""
        return []

    @abstractmethod
    def estimates(self, seen: Observed) -> Estimates: ...

    @abstractmethod
    def estimate_text(self, value: float, low: float, high: float) -> str: ...

    @property
    def _target(self) -> str:
        return self.tree.schema.specs[self.tree.schema.target].name
