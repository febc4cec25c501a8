"""Rows and terms made ready once, so that any subset of the effects can be fitted on them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import xlogy

from engine.arrays import Floats, Ints, Mask
from engine.data.core.problem import Problem
from engine.models.regressions.algebra import cross_products
from engine.models.regressions.hazards import PartialLikelihood
from engine.models.regressions.likelihoods import (
    Likelihood,
    Logit,
    Multinomial,
    Poisson,
    ProportionalOdds,
)
from engine.models.regressions.outcomes import response_of
from engine.models.regressions.settings import Method, RegressionSettings
from engine.models.regressions.solving import Ending, Solution, independent_terms, maximise
from engine.models.regressions.terms import Effect, coding_of, effect_of
from engine.progress import Progress

# The weight of a penalised fit's pull toward 0: that of a normal prior with a deviation of 2,
# for a standard deviation of a number or for a level against its reference.
RIDGE = 0.25

_LIKELIHOODS: dict[Method, type[Likelihood]] = {
    Method.LOGISTIC: Logit,
    Method.MULTINOMIAL: Multinomial,
    Method.ORDINAL: ProportionalOdds,
    Method.POISSON: Poisson,
    Method.COX: PartialLikelihood,
}


@dataclass(frozen=True)
class Fit:
    """One fitted model, with parameters for the sample's standardised terms."""

    effects: tuple[Effect, ...]
    # Positions in the sample's terms, without the redundant ones.
    terms: Ints
    equations: int
    parameters: Floats
    information: Floats
    # The residual sum of squares, or minus twice the log-likelihood.
    deviance: float
    ending: Ending

    @property
    def slopes(self) -> Floats:
        size = self.equations * len(self.terms)
        return self.parameters[:size].reshape(self.equations, len(self.terms))

    @property
    def cuts(self) -> Floats:
        return self.parameters[self.slopes.size :]

    @property
    def is_usable(self) -> bool:
        """Whether its deviance is the least possible, as it is under separation too."""
        return self.ending in (Ending.CONVERGED, Ending.SEPARATED)


class Sample:
    """`design` holds the terms centred and scaled, which keeps the arithmetic well conditioned."""

    def __init__(
        self,
        settings: RegressionSettings,
        problem: Problem,
        effects: Sequence[Effect],
        rows: Ints,
        progress: Progress,
    ) -> None:
        self.settings, self.problem, self.progress = settings, problem, progress
        self.effects = tuple(effects)
        self.rows, self.response = response_of(settings, problem, rows)
        weights = self.response.weights
        self.coding = coding_of(settings, problem, effects, self.rows, weights)
        self.design = self.coding.design(problem.table, self.rows, progress)
        count = len(self.design)
        self.centres, self.scales, self.spans = np.zeros(count), np.ones(count), np.zeros(count)
        for at in range(int(settings.has_constant), count):
            progress.check()
            self._standardise(at, weights)
        self.gram = cross_products(self.design, weights, progress)
        paired = settings.method in (Method.LOGISTIC, Method.MULTINOMIAL)
        self.equations = len(self.response.classes) - 1 if paired else 1
        self._fits: dict[frozenset[Effect], Fit] = {}

    def _standardise(self, at: int, weights: Floats) -> None:
        line, total = self.design[at], weights.sum()
        low, high = line.min(), line.max()
        if not self.settings.through_origin:
            constant = high - low <= 1e-14 * abs(high)
            self.centres[at] = low if constant else _centre(line, weights)
            line -= line if constant else self.centres[at]
        # Squares of the values themselves could overflow.
        size = max(abs(high - self.centres[at]), abs(low - self.centres[at])) or 1.0
        line /= size
        std = np.sqrt(line * line @ weights / total) or 1.0
        line /= std
        self.scales[at] = size * std
        self.spans[at] = (high - low) / self.scales[at]

    @property
    def row_count(self) -> int:
        """As if a table of counts had a row for each case."""
        return self.problem.cases(self.rows)

    @property
    def case_count(self) -> float:
        """Weights count cases, except in a linear model, where they are precisions."""
        if self.settings.method is Method.LINEAR:
            return self.row_count
        return max(float(self.response.weights.sum()), self.row_count)

    @property
    def has_variation(self) -> bool:
        """Whether the outcome leaves anything to estimate."""
        values, events = self.response.values, self.response.events
        if self.settings.method is Method.POISSON:
            return bool(values.any())
        return bool(events.any() if events is not None else values.min() < values.max())

    def positions(self, effects: Collection[Effect]) -> Ints:
        wanted = {(), *effects}
        return np.flatnonzero([effect_of(term) in wanted for term in self.coding.terms])

    def lines(self, terms: Ints) -> Floats:
        return self.design if len(terms) == len(self.design) else self.design[terms]

    def likelihood(self, design: Floats) -> Any:
        """The `Likelihood` of these lines, for any method but linear regression."""
        return _LIKELIHOODS[self.settings.method](self.response, design, self.progress)

    def fit(self, effects: Collection[Effect] | None = None, near: Fit | None = None) -> Fit:
        """By maximum likelihood. `near` is a fit of more effects, to start from."""
        key = frozenset(self.effects if effects is None else effects)
        if key not in self._fits:
            terms = self.positions(key)
            terms = terms[independent_terms(self.gram[np.ix_(terms, terms)])]
            self._fits[key] = self._solve(key, terms, np.zeros(len(terms)), near)
        return self._fits[key]

    def forget_fits(self) -> None:
        self._fits.clear()

    def penalised_fit(self) -> Fit:
        """With a ridge penalty, which has a finite optimum whatever the rows are."""
        terms = np.flatnonzero(self.gram.diagonal() > 0)
        levels_only: Mask = np.array(
            [all(each.level >= 0 for each in term) for term in self.coding.terms], bool
        )
        penalty = np.where(levels_only, self.scales, 1.0) ** -2.0
        penalty[: int(self.settings.has_constant)] = 0
        penalty *= RIDGE * self.response.weights.sum() / self.case_count
        return self._solve(self.effects, terms, penalty[terms], None)

    def _solve(
        self, effects: Collection[Effect], terms: Ints, penalty: Floats, near: Fit | None
    ) -> Fit:
        self.progress.check()
        if self.settings.method is Method.LINEAR:
            found = self._least_squares(terms, penalty)
        else:
            found = self._climb(terms, penalty, near)
        enough = self.has_variation and self._has_rows_for(effects, terms)
        return Fit(
            tuple(effect for effect in self.effects if effect in effects),
            terms,
            self.equations,
            found.parameters,
            found.information,
            -2 * found.value,
            found.ending if enough else Ending.TOO_FEW_ROWS,
        )

    def _has_rows_for(self, effects: Collection[Effect], terms: Ints) -> bool:
        # Counts carry their own variance, so they can do with a row for each term.
        if self.settings.method is Method.POISSON and self.case_count >= len(
            self.positions(effects)
        ):
            return True
        return self.case_count > len(terms) + (self.settings.method in (Method.ORDINAL, Method.COX))

    def _least_squares(self, terms: Ints, penalty: Floats) -> Solution:
        """Least squares by the shared cross-products, which is faster than WLS.fit."""
        weights, residuals = self.response.weights, self.response.values
        information = self.gram[np.ix_(terms, terms)] + np.diag(penalty)
        # Copying the terms out pays only if they are few.
        few = 4 * len(terms) < len(self.design)
        design, places = (
            (self.design[terms], np.arange(len(terms))) if few else (self.design, terms)
        )
        slopes = np.zeros(len(design))
        # The second round wins back the digits that cross-products lose.
        for _ in range(2):
            score = (design @ (weights * residuals))[places] - penalty * slopes[places]
            slopes[places] += np.linalg.solve(information, score)
            residuals = self.response.values - slopes @ design
        value = -float(weights @ residuals**2) / 2
        return Solution(slopes[places], value, information, Ending.CONVERGED)

    def _climb(self, terms: Ints, penalty: Floats, near: Fit | None) -> Solution:
        model, weights = self.likelihood(self.lines(terms)), self.response.weights
        start = model.start_params[: None if self.equations else 0]
        if not self.has_variation:
            return Solution(start, 0.0, np.eye(len(start)), Ending.TOO_FEW_ROWS)
        ridge = np.zeros(len(start))
        ridge[: self.equations * len(terms)] = np.tile(penalty, self.equations)
        # No gain can be seen that is lost in rounding the log-likelihood's parts.
        counts = self.response.values if self.settings.method is Method.POISSON else 0
        tolerance = max(
            1e-9 * self.response.mean_weight, 1e-13 * (weights * (1 + xlogy(counts, counts))).sum()
        )
        if near and near.ending is Ending.CONVERGED and np.isin(terms, near.terms).all():
            found = maximise(model, _without_terms(near, terms), ridge, tolerance)
            if found.ending is Ending.CONVERGED:
                return found
        return maximise(model, start, ridge, tolerance)


def _centre(values: Floats, weights: Floats) -> float:
    """The mean, unless an outlier drags it so far off that the other values would lose digits."""
    mean = float(values @ weights / weights.sum())
    some = np.sort(values[:: len(values) // 500 + 1])
    low, middle, high = some[np.arange(1, 4) * len(some) // 4]
    return float(middle) if 0 < 1_000 * (high - low) < abs(mean - middle) else mean


def _without_terms(fit: Fit, terms: Ints) -> Floats:
    """The optimum on fewer terms, if the log-likelihood were quadratic."""
    slopes = np.tile(np.isin(fit.terms, terms), fit.equations)
    kept = np.concatenate([slopes, np.ones(len(fit.cuts), bool)])
    lost = fit.information[np.ix_(kept, ~kept)] @ fit.parameters[~kept]
    moved: Floats = np.linalg.lstsq(fit.information[np.ix_(kept, kept)], lost)[0]
    return np.asarray(fit.parameters[kept] + moved)
