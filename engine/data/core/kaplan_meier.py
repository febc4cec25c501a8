"""The Kaplan–Meier estimate and the log-rank test, with the conventions of R's survival package.

`weights` are those of whole rows, and so include any `counts`, as a problem's do.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats, Ints, Mask
from engine.intervals import Z_95


@dataclass(frozen=True, eq=False)
class KaplanMeier:
    """One entry for each distinct time, ascending, whether of events or of censoring."""

    times: Floats
    # In cases, never weighted: those followed up to the time, and how they left at it.
    at_risk: Floats
    events: Floats
    censored: Floats
    # The weighted share of those at risk that had the event: a step of the Nelson–Aalen estimate.
    hazard: Floats
    # Those at risk or, with weights, Kish's effective number of them.
    effective: Floats

    @staticmethod
    def of(
        times: Floats, events: Mask, weights: Floats | None = None, counts: Ints | None = None
    ) -> KaplanMeier:
        distinct, places = np.unique(times, return_inverse=True)

        def summed(values: Floats) -> Floats:
            return np.bincount(places, values, len(distinct)).astype(np.float64)

        def remaining(values: Floats) -> Floats:
            return summed(values)[::-1].cumsum()[::-1]

        cases = np.ones(len(times)) if counts is None else counts.astype(np.float64)
        at_risk, failed = remaining(cases), summed(cases * events)
        censored = summed(cases) - failed
        if weights is None:
            return KaplanMeier(distinct, at_risk, failed, censored, failed / at_risk, at_risk)
        weight = remaining(weights)
        hazard = np.minimum(summed(weights * events) / weight, 1)
        effective = weight**2 / remaining(weights**2 / cases)
        return KaplanMeier(distinct, at_risk, failed, censored, hazard, effective)

    @property
    def last(self) -> float:
        """The end of the follow-up. NaN without rows."""
        return float(self.times[-1]) if len(self.times) else np.nan

    @cached_property
    def survival(self) -> Floats:
        """The share still without the event just after each time."""
        return np.asarray(np.cumprod(1 - self.hazard))

    @cached_property
    def band(self) -> tuple[Floats, Floats]:
        """Pointwise 95% limits, by Greenwood's variance of the logarithm. NaN once none is left."""
        with np.errstate(divide="ignore", invalid="ignore"):
            variance = np.cumsum(self.hazard / (self.effective * (1 - self.hazard)))
            factor = np.where(self.survival > 0, np.exp(Z_95 * np.sqrt(variance)), np.nan)
        return self.survival / factor, np.minimum(self.survival * factor, 1)

    def at(self, times: ArrayLike) -> Floats:
        """The survival at any times. NaN after the follow-up, unless it had fallen to 0."""
        return self._steps_at(self.survival, times)

    def band_at(self, times: ArrayLike) -> tuple[Floats, Floats]:
        return self._steps_at(self.band[0], times), self._steps_at(self.band[1], times)

    def at_risk_at(self, times: ArrayLike) -> Floats:
        """The cases that were followed for at least so long."""
        places = np.searchsorted(self.times, np.asarray(times))
        return np.asarray(np.append(self.at_risk, 0)[places])

    @property
    def median(self) -> float:
        """NaN if it is not reached."""
        return self._median_of(self.survival)

    @property
    def median_interval(self) -> tuple[float, float]:
        """Where the band's limits reach one half; NaN for one that does not."""
        return self._median_of(self.band[0]), self._median_of(self.band[1])

    def _steps_at(self, values: Floats, times: ArrayLike) -> Floats:
        asked = np.asarray(times, np.float64)
        known = (asked <= self.last) | (self.survival[-1:] == 0).any()
        found = np.append(1.0, values)[np.searchsorted(self.times, asked, "right")]
        return np.where(known, found, np.nan)

    def _median_of(self, values: Floats) -> float:
        """The middle of the stretch, if the curve rests at one half."""
        reached, passed = self.times[values <= 0.5 + 1e-9], self.times[values < 0.5 - 1e-9]
        if not len(reached):
            return np.nan
        return float(reached[0] + (passed[0] if len(passed) else self.last)) / 2


class LogRank(NamedTuple):
    statistic: float
    freedom: int
    # Events by group, in ascending order of the groups' codes.
    observed: Floats
    expected: Floats

    @property
    def p_value(self) -> float:
        from scipy.special import chdtrc

        return float(chdtrc(self.freedom, self.statistic))

    def __str__(self) -> str:
        return f"χ² = {self.statistic:,.2f} on {self.freedom} df"


def log_rank(
    times: Floats, events: Mask, groups: Ints, counts: Ints | None = None
) -> LogRank | None:
    """None unless two groups were at risk at some event. The test does not hold for weights."""
    moments = np.unique(times[events])
    groups = np.unique(groups, return_inverse=True)[1]
    shape = len(moments) + 1, int(groups.max(initial=0)) + 1
    cases = np.ones(len(times)) if counts is None else counts.astype(np.float64)
    # A row is at risk at the events up to its own time.
    cells = np.searchsorted(moments, times, "right") * shape[1] + groups
    leaving, failing = (
        np.bincount(cells, each, shape[0] * shape[1]).reshape(shape)[1:]
        for each in (cases, cases * events)
    )
    at_risk, failed = leaving[::-1].cumsum(axis=0)[::-1], failing.sum(axis=1)
    total = at_risk.sum(axis=1)
    shares = at_risk / total[:, None]
    observed, expected = failing.sum(axis=0), failed @ shares
    compared = np.flatnonzero(expected > 0)[1:]
    spread = failed * (total - failed) / np.maximum(total - 1, 1)
    shares, excess = shares[:, compared], (observed - expected)[compared]
    variance = np.diag(spread @ shares) - (shares.T * spread) @ shares
    if not len(compared) or np.linalg.matrix_rank(variance) < len(compared):
        return None
    statistic = max(float(excess @ np.linalg.solve(variance, excess)), 0.0)
    return LogRank(statistic, len(compared), observed, expected)
