"""ROC, precision-recall, gains, lift and calibration, for one class against the rest."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.evaluation.outcomes import Outcomes
from engine.intervals import Z_95, Interval, wilson_bounds

_STEPS_DRAWN = 300
_TOP_SHARE = 0.1


class Curve(NamedTuple):
    x: Floats
    y: Floats


class Calibration(NamedTuple):
    """One entry for each tenth of the probability scale that has rows."""

    predicted: Floats
    observed: Floats
    weight: Floats
    low: Floats
    high: Floats


def share(part: Array | float, whole: Array | float) -> Floats:
    """`part` over `whole`, or NaN where the whole is 0."""
    ratio: Floats = part / np.where(np.greater(whole, 0), whole, np.nan)
    return ratio


@dataclass(frozen=True, eq=False)
class Ranking:
    """One step for each distinct score, highest first, so that tied rows move together.

    Point 0 calls no row positive; point i calls those with at least `scores[i - 1]` positive.
    """

    scores: Floats
    # The weight of positive and of other rows that each point calls positive.
    hits: Floats
    false_alarms: Floats
    # Effective rows for each unit of weight.
    worth: float = 1.0
    noun: str = "row"

    @staticmethod
    def of(outcomes: Outcomes, positive: int) -> Ranking:
        compact = outcomes.condensed
        scores, wanted = -compact.scores[:, positive], compact.actual == positive
        if compact.weights is None:
            distinct, counts = np.unique(scores, return_counts=True)
            hits = np.searchsorted(np.sort(scores[wanted]), distinct, "right").astype(float)
            others = np.cumsum(counts) - hits
        else:
            distinct, steps = np.unique(scores, return_inverse=True)
            hits = np.cumsum(np.bincount(steps, compact.weights * wanted))
            others = np.cumsum(np.bincount(steps, compact.weights * ~wanted))
        hits, others = np.r_[0.0, hits], np.r_[0.0, others]
        worth = float(share(outcomes.effective_rows, hits[-1] + others[-1]))
        return Ranking(0.0 - distinct, hits, others, worth, outcomes.noun)

    @property
    def defined(self) -> bool:
        return bool(self.hits[-1] and self.false_alarms[-1])

    @property
    def base_rate(self) -> float:
        return float(share(self.hits[-1], self.hits[-1] + self.false_alarms[-1]))

    @cached_property
    def recall(self) -> Floats:
        return share(self.hits, self.hits[-1])

    @cached_property
    def false_positive_rate(self) -> Floats:
        return share(self.false_alarms, self.false_alarms[-1])

    @cached_property
    def precision(self) -> Floats:
        return share(self.hits, self.hits + self.false_alarms)

    @cached_property
    def reach(self) -> Floats:
        """The share of all rows that each point calls positive."""
        called = self.hits + self.false_alarms
        return share(called, called[-1])

    @cached_property
    def auc(self) -> float:
        return (
            float(np.trapezoid(self.recall, self.false_positive_rate)) if self.defined else np.nan
        )

    @cached_property
    def auc_interval(self) -> Interval | None:
        """DeLong's 95% interval for the AUC. None where it would have no width."""
        sizes = self.hits[-1] * self.worth, self.false_alarms[-1] * self.worth
        if not min(sizes) > 1:
            return None
        recall, alarms = self.recall, self.false_positive_rate
        beaten, beating = 1 - (alarms[1:] + alarms[:-1]) / 2, (recall[1:] + recall[:-1]) / 2
        variance = np.diff(recall) @ (beaten - self.auc) ** 2 / (sizes[0] - 1)
        variance += np.diff(alarms) @ (beating - self.auc) ** 2 / (sizes[1] - 1)
        half = Z_95 * float(np.sqrt(variance))
        return Interval(max(self.auc - half, 0), min(self.auc + half, 1)) if half > 1e-9 else None

    @property
    def top_lift(self) -> float:
        """The rate in the tenth of the rows that score highest, over the rate in all of them."""
        return float(self.captured(np.array(_TOP_SHARE))) / _TOP_SHARE if self.defined else np.nan

    @cached_property
    def average_precision(self) -> float:
        return float(np.diff(self.recall) @ self.precision[1:]) if self.hits[-1] else np.nan

    @cached_property
    def drawn(self) -> Ints:
        """Enough points to draw every curve to within a pixel, with both ends of each long step."""
        if len(self.hits) <= _STEPS_DRAWN:
            return np.arange(len(self.hits))
        along = np.nan_to_num(self.recall) + np.nan_to_num(self.false_positive_rate)
        after = np.searchsorted(along, np.linspace(0, along[-1], _STEPS_DRAWN))
        return np.unique(np.r_[after, np.maximum(after - 1, 0), len(along) - 1])

    def roc(self) -> Curve:
        return Curve(self.false_positive_rate[self.drawn], self.recall[self.drawn])

    def gains(self) -> Curve:
        return Curve(self.reach[self.drawn], self.recall[self.drawn])

    def lift(self) -> Curve:
        reach = np.union1d(self.reach[self.drawn[1:]], np.linspace(0.005, 1, 200))
        return Curve(reach, self.captured(reach) / reach)

    def precision_recall(self) -> Curve:
        """The curve as steps, whose area is the average precision; slopes would overstate it."""
        points = self.drawn
        return Curve(np.repeat(self.recall[points], 2)[1:-1], self.precision[points[1:]].repeat(2))

    def captured(self, reach: Floats) -> Floats:
        """The share of positives among these top shares of the rows, ties taken at random."""
        found: Floats = np.interp(reach, self.reach, self.recall)
        return found

    def calibration(self, bins: int = 10) -> Calibration:
        which = np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], self.scores)
        step = np.diff(self.hits + self.false_alarms)
        weight, hits, scored = (
            np.bincount(which, each) for each in (step, np.diff(self.hits), step * self.scores)
        )
        used = weight > 0
        weight, hits = weight[used], hits[used]
        low, high = wilson_bounds(hits * self.worth, weight * self.worth)
        return Calibration(scored[used] / weight, hits / weight, weight.astype(float), low, high)

    @cached_property
    def brier(self) -> float:
        squares = np.diff(self.hits) @ (1 - self.scores) ** 2
        squares += np.diff(self.false_alarms) @ self.scores**2
        return float(share(squares, self.hits[-1] + self.false_alarms[-1]))

    def nearest_point(self, x: float, y: float, aspect: float = 1.0) -> int:
        """The drawn point of the ROC curve nearest to here, in a plot of this width to height."""
        curve = self.roc()
        return int(self.drawn[np.argmin(((curve.x - x) * aspect) ** 2 + (curve.y - y) ** 2)])

    @cached_property
    def balanced_point(self) -> int:
        """Where recall and specificity add up to most (Youden)."""
        return int(np.argmax(np.nan_to_num(self.recall - self.false_positive_rate)))

    def cutoff_at(self, point: int) -> float:
        """A short decimal, midway between two scores, that gives this point."""
        # No probability can lie above 1, so no cut-off shuts out a score of 1.
        point = max(point, int(self.scores[0] >= 1))
        high = float(self.scores[point - 1]) if point else 1.0
        low = float(self.scores[point]) if point < len(self.scores) else 0.0
        rounded = (round((low + high) / 2, places) for places in range(1, 17))
        margin = (high - low) / 4
        return next((cut for cut in rounded if low + margin < cut <= high - margin), high)
