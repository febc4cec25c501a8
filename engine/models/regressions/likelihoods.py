"""The likelihoods of classes and counts, with the row weights that statsmodels' models lack.

Parameters are the slopes, equation after equation, and then an ordinal model's cut-points.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import gammaln

from engine.arrays import Floats
from engine.models.regressions.algebra import cross_products, logistic, softmax, summed
from engine.models.regressions.outcomes import Response
from engine.progress import Progress


class Likelihood(ABC):
    """A weighted likelihood. `design` has a row for each term, and `endog` the outcomes."""

    # The slopes without predictors, given centred terms after any constant, and the cut-points.
    start_params: Floats

    def __init__(self, response: Response, design: Floats, progress: Progress) -> None:
        self.response, self.design, self.progress = response, design, progress
        self.endog, self.freq_weights = response.values, response.weights
        self.start_params = np.zeros(len(design))

    @abstractmethod
    def loglike(self, params: Floats) -> float: ...

    @abstractmethod
    def score(self, params: Floats) -> Floats: ...

    @abstractmethod
    def hessian(self, params: Floats) -> Floats: ...

    def linear_predictor(self, params: Floats) -> Floats:
        return params[: len(self.design)] @ self.design


class Canonical(Likelihood):
    """With the canonical link, the derivatives need only each row's mean and its variance."""

    @abstractmethod
    def predict(self, params: Floats) -> Floats: ...

    @abstractmethod
    def _variances(self, means: Floats) -> Floats: ...

    def residuals(self, params: Floats) -> Floats:
        return np.asarray(self.endog - self.predict(params))

    def score(self, params: Floats) -> Floats:
        return self.design @ (self.freq_weights * self.residuals(params))

    def hessian(self, params: Floats) -> Floats:
        curvature = self.freq_weights * self._variances(self.predict(params))
        return -cross_products(self.design, curvature, self.progress)


class Logit(Canonical):
    def __init__(self, response: Response, design: Floats, progress: Progress) -> None:
        super().__init__(response, design, progress)
        self.start_params[:1] = _log_odds(response)

    def predict(self, params: Floats) -> Floats:
        return logistic(params @ self.design)

    def _variances(self, means: Floats) -> Floats:
        return means * (1 - means)

    def loglike(self, params: Floats) -> float:
        own = logistic((2 * self.endog - 1) * (params @ self.design))
        return float(self.freq_weights @ np.log(own))


class Poisson(Canonical):
    def __init__(self, response: Response, design: Floats, progress: Progress) -> None:
        super().__init__(response, design, progress)
        self._offset = 0.0 if response.offset is None else response.offset
        self._log_factorials = gammaln(self.endog + 1)
        weights = response.weights
        exposure = weights.sum() if response.offset is None else weights @ np.exp(response.offset)
        self.start_params[0] = np.log(max(weights @ response.values, weights.min() / 2) / exposure)

    def predict(self, params: Floats) -> Floats:
        return np.exp(params @ self.design + self._offset)

    def _variances(self, means: Floats) -> Floats:
        return means

    def loglike(self, params: Floats) -> float:
        logs = params @ self.design + self._offset
        return float(self.freq_weights @ (self.endog * logs - np.exp(logs) - self._log_factorials))


def _log_odds(response: Response) -> Floats:
    """Of each class against the first; 0 if there is no other."""
    totals = np.bincount(response.values, response.weights)
    return np.log(totals[1:] / totals[0]) if len(totals) > 1 else np.zeros(1)


class Multinomial(Likelihood):
    """The multinomial logit. statsmodels' MNLogit has no weights and can overflow."""

    def __init__(self, response: Response, design: Floats, progress: Progress) -> None:
        super().__init__(response, design, progress)
        slopes = np.zeros((len(response.classes) - 1, len(design)))
        slopes[:, 0] = _log_odds(response)
        self.start_params, self._shape = slopes.ravel(), slopes.shape

    def linear_predictor(self, params: Floats) -> Floats:
        return params.reshape(self._shape) @ self.design

    def _probabilities(self, params: Floats, rows: slice = slice(None)) -> Floats:
        return softmax(params.reshape(self._shape) @ self.design[:, rows])

    def loglike(self, params: Floats) -> float:
        own = self._probabilities(params)[self.endog, np.arange(len(self.endog))]
        return float(self.freq_weights @ np.log(own))

    def score(self, params: Floats) -> Floats:
        residuals = -self._probabilities(params)
        residuals[self.endog, np.arange(len(self.endog))] += 1
        return np.asarray((residuals[1:] * self.freq_weights) @ self.design.T).ravel()

    def hessian(self, params: Floats) -> Floats:
        def part(rows: slice) -> Floats:
            design, weights = self.design[:, rows], self.freq_weights[rows]
            probabilities = self._probabilities(params, rows)[1:]
            stacked = ((probabilities * np.sqrt(weights))[:, None] * design).reshape(
                len(params), -1
            )
            hessian: Floats = stacked @ stacked.T
            for at, chance in enumerate(probabilities):
                scaled = design * np.sqrt(weights * chance * (1 - chance))
                own = slice(at * len(design), (at + 1) * len(design))
                hessian[own, own] = -(scaled @ scaled.T)
            return hessian

        return summed(part, len(self.endog), len(params), self.progress)


class ProportionalOdds(Likelihood):
    """The ordinal logit, with exact derivatives; OrderedModel's are numerical and slow.

    P(class ≤ j) = logistic(cut j − x·slopes). A class's probability factors into
    logistic(upper) · logistic(−lower) · (1 − exp(−gap)), which loses no digits in the tails and
    leaves the gap between cut-points on its own.
    """

    def __init__(self, response: Response, design: Floats, progress: Progress) -> None:
        super().__init__(response, design, progress)
        self._totals = np.bincount(response.values, response.weights)
        below, above = self._totals.cumsum()[:-1], self._totals[::-1].cumsum()[::-1][1:]
        self.start_params = np.append(self.start_params, np.log(below / above))

    def _factors(self, params: Floats) -> tuple[Floats, Floats, Floats]:
        """For each row, the two logistic factors; for each class, the gap."""
        slopes, inner = np.split(params, [len(self.design)])
        cuts, linear = np.concatenate([[-np.inf], inner, [np.inf]]), slopes @ self.design
        upper, lower = logistic(cuts[self.endog + 1] - linear), logistic(linear - cuts[self.endog])
        return upper, lower, np.diff(cuts)

    def _by_cut(self, as_upper: Floats, as_lower: Floats) -> Floats:
        return np.asarray(
            np.bincount(self.endog, as_upper)[:-1] + np.bincount(self.endog, as_lower)[1:]
        )

    def loglike(self, params: Floats) -> float:
        upper, lower, gaps = self._factors(params)
        apart = self._totals @ np.log(-np.expm1(-gaps))
        return float(self.freq_weights @ np.log(upper * lower) + apart)

    def score(self, params: Floats) -> Floats:
        upper, lower, gaps = self._factors(params)
        up, down = self.freq_weights * (1 - upper), self.freq_weights * (1 - lower)
        of_cuts = self._by_cut(up, -down) - np.diff(self._totals / np.expm1(gaps))
        return np.concatenate([self.design @ (down - up), of_cuts])

    def hessian(self, params: Floats) -> Floats:
        upper, lower, gaps = self._factors(params)
        up, down = (self.freq_weights * each * (1 - each) for each in (upper, lower))
        curvature = self._totals / np.expm1(gaps) * (1 + 1 / np.expm1(gaps))
        cuts = np.diag(-self._by_cut(up, down) - curvature[:-1] - curvature[1:])
        cuts += np.diag(curvature[1:-1], 1) + np.diag(curvature[1:-1], -1)
        across = np.array([self._by_cut(line * up, line * down) for line in self.design])
        across = across.reshape(len(self.design), len(cuts))
        slopes = -cross_products(self.design, up + down, self.progress)
        return np.block([[slopes, across], [across.T, cuts]])
