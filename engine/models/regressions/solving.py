"""Newton's method, and finding the terms that others make redundant."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Mask
from engine.models.regressions.likelihoods import Derivatives

MOST_ITERATIONS = 100
_MOST_HALVINGS = 30
# The share of a term's variance that the terms before it must leave unexplained.
_REDUNDANT_BELOW = 1e-11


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
    """Directions that hold no information get a huge variance rather than an error."""
    if not len(information):
        return information
    scale = np.sqrt(np.maximum(np.abs(information.diagonal()), 1e-100))
    sizes, directions = np.linalg.eigh(information / scale / scale[:, None])
    directions = directions / scale[:, None]
    return np.asarray((directions / np.maximum(sizes, 1e-15)) @ directions.T)


def _newton_step(here: Derivatives) -> Floats:
    try:
        np.linalg.cholesky(here.information)
        return np.asarray(np.linalg.solve(here.information, here.score), np.float64)
    except np.linalg.LinAlgError:
        return inverse(here.information) @ here.score


def maximise(
    objective: Callable[[Floats], Derivatives],
    start: Floats,
    reach: Callable[[Floats], float],
    tolerance: float,
) -> Solution:
    """Climb a concave function until the gain in sight is below `tolerance`.

    `reach` is how far a step moves any row's linear predictor. Near a true maximum steps shrink
    to nothing; under separation they keep their size however little they gain.
    """
    with np.errstate(all="ignore"):
        parameters, here, ending = start, objective(start), Ending.NOT_CONVERGED
        for _ in range(MOST_ITERATIONS if _finite(here) else 0):
            step = _newton_step(here)
            if step @ here.score < tolerance:
                if reach(step) <= 0.1:
                    parameters, ending = parameters + step, Ending.CONVERGED
                    break
                if ending is Ending.SEPARATED:
                    break
                # One more step settles it: a far outlier also magnifies a last small step.
                ending = Ending.SEPARATED
            for _ in range(_MOST_HALVINGS):
                there = objective(parameters + step)
                if _finite(there) and there.value >= here.value - 1e-10 * abs(here.value):
                    break
                step = step / 2
            else:
                break
            parameters, here = parameters + step, there
    return Solution(parameters, here.value, here.information, ending)


def _finite(found: Derivatives) -> bool:
    return bool(np.isfinite(found.value) and np.isfinite(found.information).all())
