"""Cox's partial likelihood with Efron's ties, in place of PHReg, which is slow and unweighted."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, Mask
from engine.models.regressions.algebra import cross_products
from engine.models.regressions.likelihoods import Likelihood
from engine.models.regressions.outcomes import Response
from engine.progress import Progress

# Among a row's tied cases, Efron's steps that differ by less than this share are taken together.
_ALIKE = 0.02


class RiskSets(NamedTuple):
    # For each row: its log hazard less `shift`, and its weight times that hazard.
    linear: Floats
    risks: Floats
    shift: float
    # For each of Efron's steps: the total risk that it competes with.
    totals: Floats


def _efron_steps(cases: Ints, counted: Mask) -> tuple[Ints, Floats, Floats]:
    """For each step: its tie, the share of the tied risk that is gone, and its share of the tie.

    Efron takes a step for each tied case. Ties that are `counted` may have millions, so there a
    run of steps that are alike becomes two with the same mean and variance. That is Gaussian
    quadrature, and is right to about nine digits.
    """
    # Runs are counted from the last step, near which the remaining risk changes fastest.
    edges = [0]
    while edges[-1] < cases[counted].max(initial=0):
        edges.append(edges[-1] + max(int(edges[-1] * _ALIKE), 2))
    sizes = np.where(counted, 2 * np.searchsorted(edges, cases), cases)
    tie = np.repeat(np.arange(len(cases)), sizes)
    place = np.arange(len(tie)) - (sizes.cumsum() - sizes)[tie]
    steps, lengths, in_runs = place.astype(float), np.ones(len(tie)), counted[tie]
    run, side = np.divmod(place[in_runs], 2)
    whole, low = cases[tie[in_runs]], np.take(edges, run)
    length = np.minimum(np.take(edges, run + 1), whole) - low
    spread = (2 * side - 1) * np.sqrt((length**2.0 - 1) / 12)
    steps[in_runs], lengths[in_runs] = whole - 1 - low - (length - 1) / 2 + spread, length / 2
    return tie, steps / cases[tie], lengths / cases[tie]


class PartialLikelihood(Likelihood):
    """Cox's partial likelihood of rows in `risk_order`. `scale` weighs each event."""

    def __init__(self, response: Response, design: Floats, progress: Progress) -> None:
        super().__init__(response, design, progress)
        assert response.events is not None
        self.events = np.flatnonzero(response.events)
        self.times = response.values[self.events]
        first = np.diff(self.times, prepend=np.inf) != 0
        self._tie = first.cumsum() - 1
        self._firsts, sizes = np.flatnonzero(first), np.bincount(self._tie)
        cases = np.bincount(self._tie, response.counts[self.events]).astype(np.int64)
        self._step_tie, self._gone, shares = _efron_steps(cases, cases > sizes)
        # The rows from `_starts` to `_ends` are the tied events of each step.
        self._starts = self.events[first][self._step_tie]
        self._ends = self._starts + sizes[self._step_tie]
        self._own_weights = response.weights[self.events]
        self._weights = np.bincount(self._tie, self._own_weights)[self._step_tie] * shares

    def _by_step(self, scale: Floats | float) -> Floats:
        """Each step's weight, times a `scale` that is the same for tied events."""
        by_tie = np.broadcast_to(scale, len(self.events))[self._firsts]
        return np.asarray(by_tie[self._step_tie] * self._weights)

    def _over_risk_sets(self, values: Floats) -> Floats:
        running = np.zeros(len(values) + 1)
        np.cumsum(values, out=running[1:])
        at_risk = running[self._ends]
        return np.asarray(at_risk - self._gone * (at_risk - running[self._starts]))

    def risk_sets(self, params: Floats) -> RiskSets:
        linear = params @ self.design
        shift = float(linear.max() + linear.min()) / 2
        linear -= shift
        risks = self.freq_weights * np.exp(linear)
        return RiskSets(linear, risks, shift, self._over_risk_sets(risks))

    def means(self, sets: RiskSets) -> Floats:
        """Each term's mean over the risk that each event competes with. Ties share theirs."""
        firsts = np.flatnonzero(np.diff(self._step_tie, prepend=-1))
        sums = np.add.reduceat(self._step_means(sets) * self._weights, firsts, axis=1)
        return np.asarray((sums / np.add.reduceat(self._weights, firsts))[:, self._tie])

    def _step_means(self, sets: RiskSets) -> Floats:
        means = np.empty((len(self.design), len(self._weights)))
        for line, mean in zip(self.design, means, strict=True):
            self.progress.check()
            np.divide(self._over_risk_sets(line * sets.risks), sets.totals, out=mean)
        return means

    def expected(self, sets: RiskSets, scale: Floats | float = 1.0) -> Floats:
        """The events that each row is expected to have had."""
        steps = self._by_step(scale) / sets.totals
        hazard = np.bincount(self._ends - 1, steps, len(sets.risks))[::-1].cumsum()[::-1]
        hazard[self.events] -= np.bincount(self._step_tie, steps * self._gone)[self._tie]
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
        return cross_products(self._step_means(sets), self._by_step(scale), self.progress) - squares

    def baseline(self, params: Floats) -> Floats:
        """Two lines: the event times, ascending, and the cumulative hazard at a log hazard of 0."""
        hazards = np.exp((params @ self.design).clip(-300, 300))
        totals = self._over_risk_sets(self.freq_weights * hazards)
        steps = np.bincount(self._step_tie, self._weights / totals)
        return np.array([self.times[self._firsts][::-1], steps[::-1].cumsum()])

    def failed_before(self) -> Floats:
        """For each event, the Kaplan–Meier share of rows that had failed before its time."""
        cases = np.append(0, self.response.counts.cumsum())
        starts = self.events[self._firsts]
        surviving = (cases[starts] / cases[starts + np.bincount(self._tie)])[::-1].cumprod()[::-1]
        failed: Floats = 1 - np.append(surviving[1:], 1.0)[self._tie]
        return failed
