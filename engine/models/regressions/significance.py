"""Tests of one coefficient, and of an effect as a whole."""

from typing import NamedTuple

import numpy as np
from scipy import special

from engine.models.regressions.estimates import covariance, fits_exactly
from engine.models.regressions.sample import Fit, Sample
from engine.models.regressions.settings import Method
from engine.models.regressions.solving import Ending, inverse
from engine.models.regressions.terms import Effect


class JointTest(NamedTuple):
    # "F" or "χ²".
    symbol: str
    statistic: float
    freedom: int
    p_value: float

    def __str__(self) -> str:
        return f"{self.symbol} = {self.statistic:,.2f} on {self.freedom} df"


def chi_square_test(statistic: float, freedom: int) -> JointTest:
    statistic = max(float(statistic), 0.0)
    return JointTest("χ²", statistic, freedom, float(special.chdtrc(freedom, statistic)))


def f_test(statistic: float, freedom: int, residual_freedom: float) -> JointTest:
    statistic = max(float(statistic), 0.0)
    p_value = float(special.fdtrc(freedom, residual_freedom, statistic))
    return JointTest("F", statistic, freedom, p_value)


def two_sided(statistic: float, freedom: int | None) -> float:
    """The p-value of a t statistic or, without degrees of freedom, of a z statistic."""
    size = -abs(statistic)
    return 2 * float(special.ndtr(size) if freedom is None else special.stdtr(freedom, size))


def critical_value(alpha: float, freedom: int | None) -> float:
    tail = alpha / 2
    return -float(special.ndtri(tail) if freedom is None else special.stdtrit(freedom, tail))


def compare(sample: Sample, larger: Fit, smaller: Fit) -> JointTest | None:
    """An F or likelihood-ratio test; with robust errors, a Wald test. None if there is none."""
    freedom = len(larger.parameters) - len(smaller.parameters)
    if freedom <= 0 or not (larger.is_usable and smaller.is_usable):
        return None
    residual_freedom = sample.row_count - len(larger.terms)
    gain = smaller.deviance - larger.deviance
    if fits_exactly(sample, larger):
        return f_test(0 if fits_exactly(sample, smaller) else np.inf, freedom, residual_freedom)
    if sample.settings.uses_robust_errors and larger.ending is Ending.CONVERGED:
        tested = ~np.isin(larger.terms, sample.positions(smaller.effects))
        slopes = larger.parameters[tested]
        gain = float(slopes @ inverse(covariance(sample, larger)[np.ix_(tested, tested)]) @ slopes)
        freedom = len(slopes)
    elif sample.settings.method is Method.LINEAR:
        gain /= larger.deviance / residual_freedom
    if sample.settings.method is Method.LINEAR:
        return f_test(gain / freedom, freedom, residual_freedom)
    return chi_square_test(gain, freedom)


def is_part_of(effect: Effect, other: Effect) -> bool:
    return len(effect) < len(other) and effect[0] in other


def effect_test(sample: Sample, fit: Fit, effect: Effect) -> JointTest | None:
    """What the effect adds to the others, leaving aside the interactions that it is part of."""
    others = [each for each in fit.effects if not is_part_of(effect, each)]
    larger = sample.fit(others, near=fit)
    return compare(sample, larger, sample.fit(set(others) - {effect}, near=larger))


def log_likelihood(sample: Sample, fit: Fit) -> float:
    values, weights = sample.response.values, sample.response.weights
    if sample.settings.method is Method.LINEAR:
        count = sample.row_count
        floor = 1e-28 * (weights @ values**2) + 1e-300
        spread = np.log(2 * np.pi * max(fit.deviance, floor) / count)
        return float(np.log(weights).sum() - count * (spread + 1)) / 2
    if sample.settings.method is Method.POISSON:
        saturated = special.xlogy(values, values) - values - special.gammaln(values + 1)
        return float(weights @ saturated) - fit.deviance / 2
    return -fit.deviance / 2


def parameter_count(sample: Sample, fit: Fit) -> int:
    """A linear model also estimates its variance."""
    return len(fit.parameters) + (sample.settings.method is Method.LINEAR)


def aic(sample: Sample, fit: Fit) -> float:
    return 2 * (parameter_count(sample, fit) - log_likelihood(sample, fit))
