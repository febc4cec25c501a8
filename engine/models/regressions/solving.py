"""Maximising a likelihood and telling how that ended, and finding redundant terms."""

from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from scipy import linalg
from statsmodels.base.model import LikelihoodModel

from engine.arrays import Floats, Mask
from engine.models.regressions.likelihoods import Likelihood

MOST_ITERATIONS = 100
# The share of a term's variance that the terms before it must leave unexplained.
_REDUNDANT_BELOW = 1e-11
# Newton steps, shortened where they overshoot; statsmodels' "newton" takes them whole and can
# diverge. `_Search.judge` decides when to stop, since a small score does not rule out separation.
_OPTIMISER = {
    "method": "minimize",
    "min_method": "trust-exact",
    "gtol": 0.0,
    "initial_trust_radius": 64.0,
    "max_trust_radius": np.inf,
}


class Ending(Enum):
    CONVERGED = auto()
    # The likelihood has levelled off while some parameters run on toward infinity.
    SEPARATED = auto()
    NOT_CONVERGED = auto()
    TOO_FEW_ROWS = auto()


class Solution(NamedTuple):
    parameters: Floats
    value: float
    information: Floats
    ending: Ending


def independent_terms(gram: Floats) -> Mask:
    """False for each term that is a combination of those before it, given their cross-products."""
    kept = np.zeros(len(gram), bool)
    factor = np.zeros_like(gram)
    for at in range(len(gram)):
        left = gram[at, at:] - factor[:at, at] @ factor[:at, at:]
        if left[0] > _REDUNDANT_BELOW * gram[at, at]:
            kept[at] = True
            factor[at, at:] = left / np.sqrt(left[0])
    return kept


def inverse(information: Floats) -> Floats:
    """The inverse of an information matrix. A singular direction gets a huge variance."""
    if not len(information):
        return information
    scale = np.sqrt(np.maximum(np.abs(information.diagonal()), 1e-100))
    sizes, directions = np.linalg.eigh(information / scale / scale[:, None])
    directions = directions / scale[:, None]
    return np.asarray((directions / np.maximum(sizes, 1e-15)) @ directions.T)


class _Point(NamedTuple):
    value: float
    score: Floats
    information: Floats


class _Search(LikelihoodModel):  # type: ignore[misc]
    """A model less a ridge penalty, as the optimiser sees it: cancellable, and never NaN."""

    def __init__(self, model: Likelihood, ridge: Floats, tolerance: float) -> None:
        super().__init__(model.endog)
        self._model, self._ridge, self._tolerance = model, ridge, tolerance
        self._latest: dict[bytes, _Point] = {}
        self.found: Solution | None = None

    def _at(self, params: Floats) -> _Point:
        if (key := params.tobytes()) not in self._latest:
            self._model.progress.check()
            point = _Point(
                self._model.loglike(params) - self._ridge @ params**2 / 2,
                self._model.score(params) - self._ridge * params,
                np.diag(self._ridge) - self._model.hessian(params),
            )
            if not all((np.abs(each) < 1e100).all() for each in point):
                point = _Point(-np.inf, np.zeros(len(params)), np.eye(len(params)))
            self._latest = {key: point}
        return self._latest[key]

    def loglike(self, params: Floats) -> float:
        return self._at(params).value

    def score(self, params: Floats) -> Floats:
        return self._at(params).score

    def hessian(self, params: Floats) -> Floats:
        return -self._at(params).information

    def judge(self, params: Floats) -> None:
        """Stop once a further Newton step would gain less than the tolerance.

        Near a true maximum steps shrink to nothing; under separation they keep moving some row's
        linear predictor however little they gain.
        """
        if self.found is not None and np.array_equal(params, self.found.parameters):
            return
        value, score, information = self._at(params)
        try:
            step = linalg.cho_solve(linalg.cho_factor(information), score)
        except linalg.LinAlgError:
            step = inverse(information) @ score
        before, gain = self.found, step @ score
        self.found = Solution(params, value, information, Ending.NOT_CONVERGED)
        if value == -np.inf:
            raise StopIteration
        if gain >= self._tolerance:
            return
        moves, sizes = (np.abs(self._model.linear_predictor(each)) for each in (step, params))
        if (moves <= 0.1 + 1e-6 * sizes).all():
            self.found = Solution(params + step, value + gain / 2, information, Ending.CONVERGED)
            raise StopIteration
        # One more step settles it: a far outlier also magnifies a last small step.
        self.found = self.found._replace(ending=Ending.SEPARATED)
        if before is not None and before.ending is Ending.SEPARATED:
            raise StopIteration


def maximise(model: Likelihood, start: Floats, ridge: Floats, tolerance: float) -> Solution:
    search = _Search(model, ridge, tolerance)
    with np.errstate(all="ignore"), suppress(StopIteration):
        search.judge(start)
        search.fit(
            start,
            maxiter=MOST_ITERATIONS,
            callback=search.judge,
            disp=False,
            skip_hessian=True,
            warn_convergence=False,
            **_OPTIMISER,
        )
    assert search.found is not None
    return search.found
