"""The colours of rows and regions, as rows of red, green and blue bytes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Array, Floats, Ints, sample_of
from engine.charts import ColourScale
from engine.data.core.formatting import percent, rounded_number
from engine.data.core.problem import Problem
from engine.frontier.axes import Span
from engine.palette import channels, class_colour, ramp

# From blue through green to orange: ordered in lightness, and safe for colour-blind readers.
_RAMP = ("#5a4fc0", "#1f82c0", "#1fa089", "#9dbb3a", "#f2b01e")
_CENSORED = class_colour(-1)
# The strength of a region's colour, where its class is no likelier than chance and where certain.
_PALEST, _STRONGEST = 0.09, 0.44
_MOST_IN_SCALE = 4


def on_paper(paper: str) -> float:
    """A factor for a share of ink, which on dark paper looks much stronger."""
    return 0.75 if channels(paper).mean() < 128 else 1.0


@dataclass(frozen=True)
class Colouring:
    """A colour for each class, or without classes a ramp over `span`."""

    classes: tuple[str, ...]
    span: Span
    # Whether the numbers are survival times. A censored one is given as NaN.
    censors: bool = False

    @staticmethod
    def of(problem: Problem, rows: Ints) -> Colouring:
        values = problem.target.values[sample_of(rows, 50_000)]
        low, high = np.quantile(values, (0.02, 0.98))
        span = (low, high) if low < high else (values.min(), values.max())
        return Colouring(problem.classes, Span(*map(float, span)), problem.has_known_events)

    @cached_property
    def _class_inks(self) -> Array:
        return np.array([channels(class_colour(at)) for at in range(len(self.classes))], np.uint8)

    def inks(self, values: Array) -> Array:
        """The full colour of each class position or number."""
        if self.classes:
            return self._class_inks[values]
        shares = np.nan_to_num((values - self.span.low) / (self.span.length or 1.0))
        inks = ramp(_RAMP, shares).astype(np.uint8)
        if self.censors:
            inks[np.isnan(values)] = channels(_CENSORED)
        return inks

    def washes(self, values: Array, certainty: Floats, paper: str) -> Array:
        """The pale colour of a region: stronger where the model is surer."""
        chance = 1 / max(len(self.classes), 2)
        surety = np.clip((certainty - chance) / (1 - chance), 0, 1)[..., None]
        strength = (_PALEST + (_STRONGEST - _PALEST) * surety) * on_paper(paper)
        mixed: Array = self.inks(values) * strength + channels(paper) * (1 - strength)
        return mixed.astype(np.uint8)

    def scale(self) -> ColourScale | None:
        """What the strength of `washes` means."""
        if len(self.classes) < 2:
            return None
        colours = [class_colour(at) for at in range(min(len(self.classes), _MOST_IN_SCALE))]
        ends = f"≤ {percent(1 / len(self.classes), 0)}", "100%"
        return ColourScale("Probability of the class:", colours, (_PALEST, _STRONGEST), ends)

    def legend(self) -> list[tuple[str, str]]:
        """Pairs of a text and "#rrggbb"."""
        if self.classes:
            return [(name, class_colour(at)) for at, name in enumerate(self.classes)]
        values = np.linspace(*self.span, len(_RAMP))
        texts = [rounded_number(value, 3, among=self.span) for value in values]
        return [*[("censored", _CENSORED)] * self.censors, *zip(texts, _RAMP, strict=True)]
