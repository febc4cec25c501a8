"""Cards for a survival target."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.formatting import exact_number, percent, rounded_number
from engine.data.core.kaplan_meier import KaplanMeier
from engine.model.survival import median_text
from engine.palette import RAMP_STEPS
from engine.trees.analysis.observed import Observed
from engine.trees.diagram.contents.content import Content, Estimates, Face, Line, Scale

# The same for the relative hazard.
_HAZARD_AT_RAMP_END = 3
_CURVE_STEPS = 40


@dataclass(frozen=True, eq=False)
class Survival(Content):
    """Headed by the Kaplan–Meier survival at one time, and coloured by the relative hazard."""

    @property
    def scale(self) -> Scale:
        ends = f"≤ {1 / _HAZARD_AT_RAMP_END:.2f}", "1 overall", f"≥ {_HAZARD_AT_RAMP_END}"
        return Scale("Relative hazard", ramp=ends)

    @cached_property
    def shades(self) -> Ints:
        logs = np.log(np.maximum(self.tree.node_hazards, 1e-9))
        places = np.clip(logs / np.log(_HAZARD_AT_RAMP_END), -1, 1)
        steps: Ints = np.rint((places + 1) * RAMP_STEPS / 2).astype(np.int32)
        return steps

    def key(self, full: bool) -> tuple[str, str]:
        survival = f"survival at {self._target} {self._time}, its curve and median"
        return survival, "rows" if full else "events out of rows"

    def face(self, node: int) -> Face:
        curve, time = self.tree.curves[node], self.tree.survival_time
        return Face(
            percent(float(curve.at(time)), 0),
            f"at {self._time}",
            ((int(self.shades[node]), 1.0),),
            f"median {median_text(curve.median)}" if len(curve.times) else "",
            curves=(self._steps(curve), self._overall),
            mark=time / self._times[-1],
        )

    def size_text(self, node: int) -> str:
        censored, events = self.tree.tally.counts[node].tolist()
        return f"{events:,} of {censored + events:,}"

    def details(self, node: int) -> list[Line]:
        censored, events = self.tree.tally.counts[node].tolist()
        return [
            Line("events", f"{events:,}"),
            Line("censored", f"{censored:,}"),
            Line("predicted hazard", f"{self.tree.node_hazards[node]:.2f}"),
        ]

    def answer(self, node: int) -> str:
        return f"{rounded_number(self.tree.node_predictions[node])} on average, within follow-up"

    def remarks(self, node: int) -> list[str]:
        curve, time = self.tree.curves[node], self.tree.survival_time
        if not len(curve.times):
            return []
        survival = f"{percent(float(curve.at(time)))}"
        low, high = map(float, curve.band_at(time))
        if curve.last < time and survival == percent(np.nan):
            survival = f"unknown, as the follow-up here ends at {rounded_number(curve.last)}"
        elif low == low:
            survival += f" (95%: {percent(low)} to {percent(high)})"
        span = " to ".join(map(median_text, curve.median_interval))
        median = median_text(curve.median) + f" (95%: {span})" * (curve.median == curve.median)
        return [f"Survival at {self._time}: {survival}", f"Median survival: {median}"]

    def estimates(self, seen: Observed) -> Estimates:
        return Estimates(seen.tally.rows, seen.rate(), *seen.bounds())

    def estimate_text(self, value: float, low: float, high: float) -> str:
        return f"hazard {value:.2f} ({low:.2f}–{high:.2f})" if high < 1e3 else "too short"

    @property
    def _time(self) -> str:
        return exact_number(self.tree.survival_time)

    @cached_property
    def _times(self) -> Floats:
        """Up to the last event, after which every curve is flat."""
        assert self.tree.scale is not None
        last = max(float(self.tree.scale.baseline[0, -1]), self.tree.survival_time)
        return np.linspace(0, last, _CURVE_STEPS + 1)

    @cached_property
    def _overall(self) -> tuple[float, ...]:
        return self._steps(self.tree.curves[0])

    def _steps(self, curve: KaplanMeier) -> tuple[float, ...]:
        return tuple(curve.at(self._times).tolist())
