"""95% confidence intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats, Ints

Z_95 = 1.959963984540054


class Interval(NamedTuple):
    low: float
    high: float


def wilson_bounds(successes: ArrayLike, trials: ArrayLike) -> tuple[Floats, Floats]:
    """The ends of Wilson's score interval for each share; NaN where there are no trials."""
    hits, count = np.asarray(successes, float), np.asarray(trials, float)
    count = np.where(count > 0, count, np.nan)
    centre = (hits + Z_95**2 / 2) / (count + Z_95**2)
    spread = np.maximum(hits * (count - hits) / count, 0) + Z_95**2 / 4
    half = Z_95 * np.sqrt(spread) / (count + Z_95**2)
    return np.clip(centre - half, 0, 1), np.clip(centre + half, 0, 1)


def wilson_interval(successes: float, trials: float) -> Interval:
    return Interval(*map(float, wilson_bounds(successes, trials)))


def design_effect(terms: Floats, blocks: Ints, copies: ArrayLike = 1) -> float:
    """How many times greater the variance of a sum is when the terms of a block move together.

    It is at least 1, and includes Student's allowance for few blocks. A term that is one of k
    like ones has k `copies`; one that sums k cases has 1/k.
    """
    independent = float((np.square(terms) * copies).sum())
    count = np.count_nonzero(np.bincount(blocks, terms != 0))
    if not independent or count < 2:
        return 1.0
    clustered = float(np.square(np.bincount(blocks, terms)).sum()) * count / (count - 1)
    # The Cornish-Fisher series for Student's quantile spares importing SciPy.
    z, freedom = Z_95**2, count - 1
    student = 1 + (z + 1) / (4 * freedom) + (5 * z**2 + 16 * z + 3) / (96 * freedom**2)
    return max(float(clustered / independent * student**2), 1.0)
