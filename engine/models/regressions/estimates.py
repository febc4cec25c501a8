"""A fit's coefficients in the columns' own units, with their covariance."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Mask
from engine.models.regressions.algebra import blocks, cross_products
from engine.models.regressions.likelihoods import logistic
from engine.models.regressions.sample import Fit, Sample
from engine.models.regressions.settings import Method
from engine.models.regressions.solving import Ending, inverse

# A standard error of the linear predictor, across a term's range, that only separation explains.
_BOUNDLESS = 200.0


@dataclass(frozen=True)
class Estimates:
    """An entry for every term of every equation, and then for each cut-point."""

    # 0 for a term that was not fitted.
    values: Floats
    # NaN where there is no ordinary standard error.
    errors: Floats
    fitted: Mask
    # The entries whose estimate is infinite.
    boundless: Mask


def fitted_means(sample: Sample, fit: Fit) -> Floats:
    """For a linear, logistic or Poisson model."""
    linear: Floats = fit.slopes[0] @ sample.lines(fit.terms)
    if sample.settings.method is Method.POISSON:
        offset = sample.response.offset
        return np.exp(linear if offset is None else linear + offset)
    return linear if sample.settings.method is Method.LINEAR else logistic(linear)


def fits_exactly(sample: Sample, fit: Fit) -> bool:
    values = sample.response.values
    linear = sample.settings.method is Method.LINEAR
    return linear and bool(fit.deviance <= 1e-28 * (sample.response.weights @ values**2))


def leverages(sample: Sample, fit: Fit) -> Floats:
    """For a linear model."""
    design, bread = sample.lines(fit.terms), inverse(fit.information)
    parts = []
    for rows in blocks(sample.row_count, len(design)):
        sample.progress.check()
        parts.append(np.einsum("ij,ij->j", design[:, rows], bread @ design[:, rows]))
    return np.asarray(np.concatenate(parts) * sample.response.weights)


def covariance(sample: Sample, fit: Fit) -> Floats:
    """Of the standardised parameters. Robust errors are HC3 if linear, or else HC0."""
    bread, linear = inverse(fit.information), sample.settings.method is Method.LINEAR
    if not sample.settings.uses_robust_errors:
        return bread * (fit.deviance / (sample.row_count - len(fit.terms)) if linear else 1.0)
    misses = sample.response.weights * (sample.response.values - fitted_means(sample, fit))
    if linear:
        misses /= np.maximum(1 - leverages(sample, fit), 1e-8)
    return bread @ cross_products(sample.lines(fit.terms), misses**2, sample.progress) @ bread


def _to_own_units(sample: Sample, fit: Fit) -> Floats:
    """The matrix that undoes the centring and scaling."""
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
    return whole


def estimates_of(sample: Sample, fit: Fit, with_errors: bool = True) -> Estimates:
    in_fit = np.isin(np.arange(len(sample.design)), fit.terms)
    fitted = np.concatenate([np.tile(in_fit, fit.equations), np.ones(len(fit.cuts), bool)])
    values, errors = np.zeros(len(fitted)), np.full(len(fitted), np.nan)
    boundless = np.zeros(len(fitted), bool)
    change = _to_own_units(sample, fit)
    values[fitted] = change @ fit.parameters

    def deviations(spread: Floats) -> Floats:
        return np.asarray(np.sqrt(np.abs(((change @ spread) * change).sum(axis=1))))

    if with_errors and fit.is_usable and not fits_exactly(sample, fit):
        errors[fitted] = deviations(covariance(sample, fit))
    if with_errors and fit.ending is Ending.SEPARATED:
        ranges = np.tile((sample.spans * sample.scales)[fit.terms], fit.equations)
        ranges = np.concatenate([np.where(ranges > 0, ranges, 1), np.ones(len(fit.cuts))])
        per_row = fit.information / sample.response.weights.mean()
        boundless[fitted] = deviations(inverse(per_row)) * ranges > _BOUNDLESS
        errors[boundless] = np.nan
    return Estimates(values, errors, fitted, boundless)
