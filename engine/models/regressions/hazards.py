"""Cox's partial likelihood with Efron's ties, in place of PHReg, which is slow and unweighted."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.models.regressions.algebra import cross_products
from engine.models.regressions.likelihoods import Likelihood
from engine.models.regressions.outcomes import Response
from engine.progress import Progress


class RiskSets(NamedTuple):
    # For each row: its log hazard less `shift`, and its weight times that hazard.
    linear: Floats
    risks: Floats
    shift: float
    # For each event: the total risk that it competes with.
    totals: Floats


class PartialLikelihood(Likelihood):
    """Cox's partial likelihood of rows in `risk_order`. `scale` weighs each event."""

    def __init__(self, response: Response, design: Floats, progress: Progress) -> None:
        super().__init__(response, design, progress)
        assert response.events is not None
        self.events = np.flatnonzero(response.events)
        self.times = response.values[self.events]
        first = np.diff(self.times, prepend=np.inf) != 0
        self._tie = first.cumsum() - 1
        sizes = np.bincount(self._tie)
        self._rank = np.arange(len(self.events)) - np.flatnonzero(first)[self._tie]
        # The rows from `starts` to `_ends` are the events tied with each one.
        self.starts = self.events - self._rank
        self._ends = self.starts + sizes[self._tie]
        self._gone = self._rank / sizes[self._tie]
        self._own_weights = response.weights[self.events]
        self._weights = (np.bincount(self._tie, self._own_weights) / sizes)[self._tie]

    def _over_risk_sets(self, values: Floats) -> Floats:
        running = np.zeros(len(values) + 1)
        np.cumsum(values, out=running[1:])
        at_risk = running[self._ends]
        return np.asarray(at_risk - self._gone * (at_risk - running[self.starts]))

    def risk_sets(self, params: Floats) -> RiskSets:
        linear = params @ self.design
        shift = float(linear.max() + linear.min()) / 2
        linear -= shift
        risks = self.freq_weights * np.exp(linear)
        return RiskSets(linear, risks, shift, self._over_risk_sets(risks))

    def means(self, sets: RiskSets) -> Floats:
        """Each term's mean over the risk that each event competes with."""
        means = np.empty((len(self.design), len(self.events)))
        for line, mean in zip(self.design, means, strict=True):
            self.progress.check()
            np.divide(self._over_risk_sets(line * sets.risks), sets.totals, out=mean)
        return means

    def expected(self, sets: RiskSets, scale: Floats | float = 1.0) -> Floats:
        """The events that each row is expected to have had."""
        steps = scale * self._weights / sets.totals
        hazard = np.bincount(self._ends - 1, steps, len(sets.risks))[::-1].cumsum()[::-1]
        hazard[self.events] -= np.bincount(self._tie, steps * self._gone)[self._tie]
        return np.asarray(sets.risks * hazard)

    def loglike(self, params: Floats) -> float:
        linear, _, _, totals = self.risk_sets(params)
        return float(self._own_weights @ linear[self.events] - self._weights @ np.log(totals))

    def score(self, params: Floats, scale: Floats | float = 1.0) -> Floats:
        residuals = -self.expected(self.risk_sets(params), scale)
        residuals[self.events] += scale * self._own_weights
        return self.design @ residuals

    def hessian(self, params: Floats, scale: Floats | float = 1.0) -> Floats:
        sets = self.risk_sets(params)
        squares = cross_products(self.design, self.expected(sets, scale), self.progress)
        return cross_products(self.means(sets), scale * self._weights, self.progress) - squares

    def baseline(self, params: Floats) -> Floats:
        """Two lines: the event times, ascending, and the cumulative hazard at a log hazard of 0."""
        hazards = np.exp((params @ self.design).clip(-300, 300))
        totals = self._over_risk_sets(self.freq_weights * hazards)
        steps = np.bincount(self._tie, self._weights / totals)
        return np.array([self.times[self._rank == 0][::-1], steps[::-1].cumsum()])

    def failed_before(self) -> Floats:
        """For each event, the Kaplan–Meier share of rows that had failed before its time."""
        first = self._rank == 0
        surviving = (self.starts[first] / self._ends[first])[::-1].cumprod()[::-1]
        failed: Floats = 1 - np.append(surviving[1:], 1.0)[self._tie]
        return failed
