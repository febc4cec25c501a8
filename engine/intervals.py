"""95% confidence intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats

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
