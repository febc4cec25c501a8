"""Tests of an effect as a whole, and the figures that compare one fit with another."""

from typing import NamedTuple

import numpy as np
from scipy import special

from engine.arrays import Mask
from engine.models.regressions.estimates import fits_exactly, results_of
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
    # The denominator's degrees of freedom, for an F test.
    residual_freedom: int | None = None

    def __str__(self) -> str:
        second = "" if self.residual_freedom is None else f" and {self.residual_freedom:,}"
        return f"{self.symbol} = {self.statistic:,.2f} on {self.freedom}{second} df"


def chi_square_test(statistic: float, freedom: int) -> JointTest:
    statistic = max(float(statistic), 0.0)
    return JointTest("χ²", statistic, freedom, float(special.chdtrc(freedom, statistic)))


def f_test(statistic: float, freedom: int, residual_freedom: int) -> JointTest:
    statistic = max(float(statistic), 0.0)
    p_value = float(special.fdtrc(freedom, residual_freedom, statistic))
    return JointTest("F", statistic, freedom, p_value, residual_freedom)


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
        return _wald_test(sample, larger, tested)
    if sample.settings.method is Method.LINEAR:
        return f_test(
            gain / freedom / larger.deviance * residual_freedom, freedom, residual_freedom
        )
    return chi_square_test(gain, freedom)


def _wald_test(sample: Sample, fit: Fit, tested: Mask) -> JointTest:
    results = results_of(sample, fit)
    # Given the inverse, statsmodels does not drop the directions that only one row informs.
    precision = inverse(results.cov_params(column=np.flatnonzero(tested)))
    found = results.wald_test(np.eye(len(tested))[tested], invcov=precision)
    figures = float(found.statistic), int(tested.sum()), float(found.pvalue)
    if results.use_t:
        return JointTest("F", *figures, int(results.df_resid))
    return JointTest("χ²", *figures)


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
        logs = sample.response.counts @ np.log(sample.response.case_weights)
        return float(logs - count * (spread + 1)) / 2
    return -fit.deviance / 2


def parameter_count(sample: Sample, fit: Fit) -> int:
    """The number of estimated parameters, which for a linear model includes its variance."""
    return len(fit.parameters) + (sample.settings.method is Method.LINEAR)


def aic(sample: Sample, fit: Fit) -> float:
    return 2 * (parameter_count(sample, fit) - log_likelihood(sample, fit))
