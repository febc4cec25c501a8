"""Cox's partial likelihood with Efron's handling of ties. Rows are in `risk_order`."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.models.regressions.algebra import cross_products
from engine.models.regressions.likelihoods import Derivatives, Likelihood
from engine.models.regressions.outcomes import Response
from engine.progress import Progress


class RiskSets(NamedTuple):
    # For each row: its log hazard less `shift`, and its weight times that hazard.
    linear: Floats
    risks: Floats
    shift: float
    # For each event: the total risk that it competes with, and each term's mean over that.
    totals: Floats
    means: Floats


class PartialLikelihood(Likelihood):
    def __init__(self, response: Response) -> None:
        super().__init__(response)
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

    def risk_sets(self, design: Floats, slopes: Floats, progress: Progress) -> RiskSets:
        linear = slopes @ design
        shift = float(linear.max() + linear.min()) / 2
        linear -= shift
        risks = self.response.weights * np.exp(linear)
        totals = self._over_risk_sets(risks)
        means = np.empty((len(design), len(self.events)))
        for line, mean in zip(design, means, strict=True):
            progress.check()
            np.divide(self._over_risk_sets(line * risks), totals, out=mean)
        return RiskSets(linear, risks, shift, totals, means)

    def expected(self, sets: RiskSets, scale: Floats | float = 1.0) -> Floats:
        """The events that each row is expected to have had, with each event counted `scale`."""
        steps = scale * self._weights / sets.totals
        hazard = np.bincount(self._ends - 1, steps, len(sets.risks))[::-1].cumsum()[::-1]
        hazard[self.events] -= np.bincount(self._tie, steps * self._gone)[self._tie]
        return np.asarray(sets.risks * hazard)

    def information(
        self, design: Floats, sets: RiskSets, progress: Progress, scale: Floats | float = 1.0
    ) -> Floats:
        squares = cross_products(design, self.expected(sets, scale), progress)
        return squares - cross_products(sets.means, scale * self._weights, progress)

    def score(self, design: Floats, sets: RiskSets, scale: Floats | float = 1.0) -> Floats:
        observed = np.zeros(design.shape[1])
        observed[self.events] = scale * self._own_weights
        return np.asarray(design @ observed - sets.means @ (scale * self._weights))

    def at(self, design: Floats, parameters: Floats, progress: Progress) -> Derivatives:
        sets = self.risk_sets(design, parameters, progress)
        value = self._own_weights @ sets.linear[self.events] - self._weights @ np.log(sets.totals)
        return Derivatives(
            float(value), self.score(design, sets), self.information(design, sets, progress)
        )

    def baseline(self, linear: Floats) -> Floats:
        """Two lines: the event times, ascending, and the cumulative hazard at a log hazard of 0."""
        totals = self._over_risk_sets(self.response.weights * np.exp(linear.clip(-300, 300)))
        steps = np.bincount(self._tie, self._weights / totals)
        return np.array([self.times[self._rank == 0][::-1], steps[::-1].cumsum()])

    def failed_before(self) -> Floats:
        """For each event, the Kaplan–Meier share of rows that had failed before its time."""
        first = self._rank == 0
        surviving = (self.starts[first] / self._ends[first])[::-1].cumprod()[::-1]
        failed: Floats = 1 - np.append(surviving[1:], 1.0)[self._tie]
        return failed
