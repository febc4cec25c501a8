"""statsmodels' results for a fit, and its coefficients in the columns' own units."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Floats, Mask
from engine.models.regressions.sample import Fit, Sample
from engine.models.regressions.settings import Method
from engine.models.regressions.solving import Ending, inverse

if TYPE_CHECKING:
    from statsmodels.base.model import LikelihoodModelResults

# A standard error of the linear predictor, across a term's range, that only separation explains.
_BOUNDLESS = 200.0


@dataclass(frozen=True)
class Estimates:
    """An entry for every term of every equation, and then for each cut-point."""

    # 0 for a term that was not fitted.
    values: Floats
    # A column for each entry: standard error, statistic, p-value and the interval's ends.
    # NaN where there is no ordinary standard error.
    tests: Floats
    fitted: Mask
    # The entries whose estimate is infinite.
    boundless: Mask

    @property
    def errors(self) -> Floats:
        return np.asarray(self.tests[0])


def fitted_means(sample: Sample, fit: Fit) -> Floats:
    """The fitted values of a linear or Poisson model."""
    if sample.settings.method is Method.LINEAR:
        return np.asarray(fit.parameters @ sample.lines(fit.terms))
    means = sample.likelihood(sample.lines(fit.terms)).predict(fit.parameters)
    return np.asarray(np.maximum(means, 1e-300))


def fits_exactly(sample: Sample, fit: Fit) -> bool:
    values = sample.response.values
    linear = sample.settings.method is Method.LINEAR
    return linear and bool(fit.deviance <= 1e-28 * (sample.response.weights @ values**2))


def results_of(sample: Sample, fit: Fit) -> LikelihoodModelResults:
    """statsmodels' results for the standardised parameters. Not kept: they hold the rows."""
    # It takes over a second to import, and a fit that only predicts can do without.
    from statsmodels.base.model import LikelihoodModel, LikelihoodModelResults
    from statsmodels.regression.linear_model import WLS, RegressionResults
    from statsmodels.stats.sandwich_covariance import cov_white_simple

    design, response, bread = sample.lines(fit.terms), sample.response, inverse(fit.information)
    if sample.settings.method is Method.LINEAR:
        model = WLS(response.values, design.T, response.weights, hasconst=sample.settings.intercept)
        model.rank, model.df_resid = len(design), sample.row_count - len(design)
        results = RegressionResults(model, fit.parameters, bread)
    else:
        model = LikelihoodModel(response.values, design.T, hasconst=False)
        results = LikelihoodModelResults(model, fit.parameters, bread)
        results.df_resid = sample.case_count - len(fit.parameters)
    results.model.data.xnames = [f"b{at}" for at in range(len(fit.parameters))]
    if sample.settings.uses_robust_errors:
        sample.progress.check()
        results.cov_params_default = cov_white_simple((_scores(sample, results), bread), False)
    return results


def _scores(sample: Sample, results: LikelihoodModelResults) -> Floats:
    """Each row's part in robust errors: HC3 for a linear model, or else HC0."""
    model, counts = results.model, sample.response.counts
    if sample.settings.method is not Method.LINEAR:
        residuals = sample.likelihood(model.exog.T).residuals(results.params)
        # A row of weight w is w cases, each with its own score.
        return np.asarray(model.exog * (residuals * np.sqrt(sample.response.weights))[:, None])
    leverages = np.einsum("ij,ij->i", model.wexog @ results.normalized_cov_params, model.wexog)
    leverages /= counts
    # A row alone in its level is fitted exactly, so statsmodels' own HC3 divides 0 by 0.
    # Its error is taken to be of the usual size.
    alone = leverages > 1 - 1e-8
    residuals = results.wresid / np.where(alone, 1, 1 - leverages)
    residuals[alone] = np.sqrt(results.scale)
    return np.asarray(model.wexog * (residuals / np.sqrt(counts))[:, None])


def _fitted_entries(sample: Sample, fit: Fit) -> Mask:
    in_fit = np.isin(np.arange(len(sample.design)), fit.terms)
    return np.concatenate([np.tile(in_fit, fit.equations), np.ones(len(fit.cuts), bool)])


def own_units(sample: Sample, fit: Fit) -> Floats:
    """The matrix that undoes the centring and scaling, with zeros for a term not fitted."""
    scales = sample.scales[fit.terms]
    shifts = sample.centres[fit.terms] / scales
    one = np.diag(1 / scales)
    if sample.settings.has_constant:
        one[0] -= shifts
    size = fit.slopes.size
    whole = np.eye(len(fit.parameters))
    whole[:size, :size] = np.kron(np.eye(fit.equations), one)
    if len(fit.cuts):
        whole[size:, :size] = shifts
    fitted = _fitted_entries(sample, fit)
    change = np.zeros((len(fitted), len(whole)))
    change[fitted] = whole
    return change


def estimates_of(sample: Sample, fit: Fit) -> Estimates:
    return _estimates(sample, fit, own_units(sample, fit), _ranges(sample, fit))


def errors_of(sample: Sample, fit: Fit) -> Floats:
    """The errors of `estimates_of`, which for an ordinary fit need no statsmodels."""
    plain = fit.ending is Ending.CONVERGED and not sample.settings.uses_robust_errors
    if not plain or fits_exactly(sample, fit):
        return estimates_of(sample, fit).errors
    change = own_units(sample, fit)
    with np.errstate(all="ignore"):
        variances = ((change @ inverse(fit.information)) * change).sum(axis=1)
        if sample.settings.method is Method.LINEAR:
            variances *= fit.deviance / (sample.row_count - len(fit.terms))
        return np.where(change.any(axis=1), np.sqrt(variances), np.nan)


def combined(sample: Sample, fit: Fit, weights: Floats) -> Estimates:
    """An entry for each row of `weights`: that sum of the entries of `estimates_of`."""
    # The range of the first term in each, whose effect it is.
    ranges = _ranges(sample, fit)[(weights != 0).argmax(axis=1)]
    return _estimates(sample, fit, weights @ own_units(sample, fit), ranges)


def _ranges(sample: Sample, fit: Fit) -> Floats:
    ranges = np.tile(sample.spans * sample.scales, fit.equations)
    return np.concatenate([np.where(ranges > 0, ranges, 1), np.ones(len(fit.cuts))])


def _estimates(sample: Sample, fit: Fit, change: Floats, ranges: Floats) -> Estimates:
    fitted = np.asarray(change.any(axis=1))
    tests, boundless = np.full((5, len(fitted)), np.nan), np.zeros(len(fitted), bool)
    if fitted.any() and fit.is_usable and not fits_exactly(sample, fit):
        with np.errstate(all="ignore"):
            found = results_of(sample, fit).t_test(change[fitted])
            ends = found.conf_int(sample.settings.alpha).T
        tests[:, fitted] = [
            np.ravel(each) for each in (found.sd, found.tvalue, found.pvalue, *ends)
        ]
    if fit.ending is Ending.SEPARATED:
        spread = inverse(fit.information / sample.response.mean_weight)
        deviations = np.sqrt(np.abs(((change @ spread) * change).sum(axis=1)))
        boundless = deviations * ranges > _BOUNDLESS
        tests[:, boundless] = np.nan
    return Estimates(change @ fit.parameters, tests, fitted, boundless)
