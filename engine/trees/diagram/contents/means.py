"""Cards for a numeric target."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.formatting import rounded_number
from engine.palette import RAMP_STEPS
from engine.trees.analysis.observed import Observed
from engine.trees.core.criteria import Criterion, impurity
from engine.trees.diagram.contents.content import Content, Estimates, Face, Line, Scale


@dataclass(frozen=True, eq=False)
class Means(Content):
    """Headed by the mean of the node's rows, by any weight column."""

    @cached_property
    def scale(self) -> Scale:
        low, high = map(self.number, self._range)
        return Scale(f"{self._mean} {self._target}", ramp=(low, high))

    @cached_property
    def shades(self) -> Ints:
        return np.rint(self._places * RAMP_STEPS).astype(np.int32)

    def key(self, full: bool) -> tuple[str, str]:
        return f"{self._mean} of its rows", "rows"

    def face(self, node: int) -> Face:
        mean, answer = self.number(self.tree.shown_tally.means[node, 0]), self.answer(node)
        # An inner node gives no answer.
        differs = answer != mean and self.tree.structure.is_leaf[node]
        bar = ((int(self.shades[node]), float(self._places[node])),)
        return Face(mean, "mean", bar, f"predicts {answer}" if differs else "")

    def details(self, node: int) -> list[Line]:
        if (rows := self.tree.shown_tally.rows[node]) < 2:
            return []
        variance = (
            impurity(self.tree.shown_tally.totals[node], Criterion.VARIANCE) * rows / (rows - 1)
        )
        return [Line("std. dev.", rounded_number(float(np.sqrt(variance))))]

    def answer(self, node: int) -> str:
        return self.number(self.tree.node_predictions[node])

    def remarks(self, node: int) -> list[str]:
        mean = self.number(self.tree.shown_tally.means[node, 0])
        if mean == self.answer(node) or not self.tree.shown_tally.rows[node]:
            return []
        if self.tree.has_hidden_counts:
            return [f"The sample's {self._mean} here is {mean}. The prediction draws on all rows."]
        return [f"The {self._mean} here is {mean}. The prediction is smoothed toward those above."]

    def estimates(self, seen: Observed) -> Estimates:
        return Estimates(seen.tally.rows, seen.rate(), *seen.bounds())

    def estimate_text(self, value: float, low: float, high: float) -> str:
        spread = "" if np.isnan(high) else f" (±{rounded_number(high - value, 2)})"
        return self.number(value) + spread

    def number(self, value: float) -> str:
        return "–" if np.isnan(value) else rounded_number(value, self._digits, self._range)

    @cached_property
    def _mean(self) -> str:
        tally = self.tree.shown_tally
        return "mean" if np.array_equal(tally.weight, tally.rows) else "weighted mean"

    @cached_property
    def _range(self) -> tuple[float, float]:
        means = self.tree.shown_tally.means
        return float(np.nanmin(means)), float(np.nanmax(means))

    @cached_property
    def _places(self) -> Floats:
        """Each mean from 0, the tree's lowest, to 1, its highest."""
        (low, high), means = self._range, self.tree.shown_tally.means[:, 0]
        if high <= low:
            return np.full(len(means), 0.5)
        places: Floats = np.nan_to_num((means - low) / (high - low), nan=0.5)
        return places

    @cached_property
    def _digits(self) -> int:
        """Enough to tell means apart when they are large and close together."""
        low, high = self._range
        if high <= low:
            return 4
        return int(np.clip(3 + np.log10(max(-low, high) / (high - low)), 4, 12))
