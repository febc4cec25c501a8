"""Maximising a likelihood and telling how that ended, and finding redundant terms."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from scipy import linalg

from engine.arrays import Floats, Mask
from engine.models.regressions.likelihoods import Likelihood

MOST_ITERATIONS = 100
# The share of a term's variance that the terms before it must leave unexplained.
_REDUNDANT_BELOW = 1e-11
# In standardised parameters. Longer steps are allowed once the parameters are that large.
_LONGEST_STEP = 64.0
_MOST_HALVINGS = 40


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


def _newton_step(information: Floats, score: Floats) -> Floats:
    """Separation leaves directions without information. The diagonal is then raised a little."""
    diagonal, lift = information.diagonal(), 0.0
    while True:
        # In LAPACK's order, so that it is copied only once. The matrix is symmetric.
        raised = information.T.copy("F")
        np.fill_diagonal(raised, diagonal + lift)
        try:
            factor = linalg.cho_factor(raised, lower=True, overwrite_a=True, check_finite=False)
            return np.asarray(linalg.cho_solve(factor, score, check_finite=False))
        except linalg.LinAlgError:
            lift = 100 * lift or 1e-14 * max(np.abs(diagonal).max(initial=0), 1e-100)


def maximise(model: Likelihood, start: Floats, ridge: Floats, tolerance: float) -> Solution:
    """Newton's method with step halving, on the log-likelihood less a ridge penalty.

    It stops once a further step would gain less than the tolerance. Near a true maximum steps
    shrink to nothing; under separation they keep moving some row's linear predictor however little
    they gain. statsmodels' "newton" takes whole steps and can diverge, and SciPy's trust region
    takes seconds on a singular matrix.
    """

    def value_at(params: Floats) -> float:
        model.progress.check()
        return float(model.loglike(params) - ridge @ params**2 / 2)

    with np.errstate(all="ignore"):
        params, value = start, value_at(start)
        found = Solution(start, -np.inf, np.eye(len(start)), Ending.NOT_CONVERGED)
        for _ in range(MOST_ITERATIONS):
            score = model.score(params) - ridge * params
            information = model.hessian(params)
            information *= -1
            np.fill_diagonal(information, information.diagonal() + ridge)
            # No entry of an information matrix exceeds the largest on its diagonal.
            if not all((np.abs(x) < 1e100).all() for x in (value, score, information.diagonal())):
                break
            step = _newton_step(information, score)
            gain, ending = float(step @ score), Ending.NOT_CONVERGED
            if gain < tolerance:
                moves, sizes = (np.abs(model.linear_predictor(each)) for each in (step, params))
                if (moves <= 0.1 + 1e-6 * sizes).all():
                    return Solution(params + step, value + gain / 2, information, Ending.CONVERGED)
                ending = Ending.SEPARATED
            # One more step settles it: a far outlier also magnifies a last small step.
            settled = ending is found.ending is Ending.SEPARATED
            found = Solution(params, value, information, ending)
            if settled:
                break
            longest = max(_LONGEST_STEP, float(np.linalg.norm(params)))
            step /= max(1.0, float(np.linalg.norm(step)) / longest)
            for _ in range(_MOST_HALVINGS):
                if value < (tried := value_at(params + step)) < np.inf:
                    params, value = params + step, tried
                    break
                step /= 2
            else:
                break
    return found
