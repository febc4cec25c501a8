"""Intervals for what a regression predicts of one new record."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from engine.arrays import Floats, Ints
from engine.data.core.formatting import percent, rounded_number
from engine.data.core.problem import Problem
from engine.data.core.table import Table
from engine.models.regressions.estimates import own_units, results_of
from engine.models.regressions.outcomes import rows_with_outcome
from engine.models.regressions.regression import Regression
from engine.models.regressions.sample import Sample
from engine.models.regressions.settings import Method
from engine.models.regressions.terms import complete_rows, effect_of
from engine.progress import Progress


class NamedInterval(NamedTuple):
    # Such as "95% prediction interval".
    name: str
    low: float
    high: float
    is_probability: bool = False

    def __str__(self) -> str:
        form = percent if self.is_probability else rounded_number
        return f"{self.name}: {form(self.low)} to {form(self.high)}"


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """How well the training rows determine a model's coefficients."""

    model: Regression
    # From the standardised parameters to the model's values, and those parameters' covariance.
    change: Floats
    covariance: Floats
    # Each term's value in the average row, with which a Cox model compares a record.
    centres: Floats
    # A linear model's residual variance, for a case of average weight.
    variance: float

    @staticmethod
    def of(
        model: Regression, problem: Problem, training: Ints, progress: Progress
    ) -> Uncertainty | None:
        """By fitting the model's terms again. None unless that gives this model, with errors."""
        if model.layout.penalised or not (model.errors > 0).any():
            return None
        settings = model.recipe
        effects = list(dict.fromkeys(effect_of(term) for term in model.layout.coding.terms if term))
        rows = rows_with_outcome(settings, problem, training)
        if problem.cases(rows) != model.layout.rows:
            rows = complete_rows(problem.table, effects, rows)
        sample = Sample(settings, problem, effects, rows, progress)
        fit = sample.fit()
        values = own_units(sample, fit) @ fit.parameters
        slack = 1e-3 * np.nan_to_num(model.errors)
        if values.shape != model.values.shape or (np.abs(values - model.values) > slack).any():
            return None
        covariance = np.asarray(results_of(sample, fit).cov_params())
        variance = fit.deviance / (model.layout.freedom or 1) / sample.response.mean_weight
        return Uncertainty(model, own_units(sample, fit), covariance, sample.centres, variance)

    def intervals(self, record: Table) -> list[NamedInterval]:
        """For the first row. Blanks count as known averages, as they do in the prediction."""
        model, first = self.model, np.zeros(1, np.intp)
        method, level = model.recipe.method, f"{100 * (1 - model.recipe.alpha):g}%"
        terms = model.layout.coding.design(record, first)[:, 0]
        prediction, signs = model.predict(record, first), np.array([-1, 1])
        reach = signs * special.stdtrit(model.layout.freedom or np.inf, 1 - model.recipe.alpha / 2)
        if method.for_classes:
            predicted = int(prediction.predicted[0])
            if predicted not in model.layout.classes:
                return []
            own, shares = model.layout.classes.index(predicted), prediction.scores[0]
            shares = shares[list(model.layout.classes)]
            share = float(shares[own])
            if not 0 < share < 1:
                return []
            # The delta method on the log odds, which for two classes is the linear predictor.
            error = self._error(self._gradient(terms, shares, own) / (share * (1 - share)))
            low, high = special.expit(np.log(share / (1 - share)) + reach * error)
            return [NamedInterval(f"{level} CI of “{model.class_names[own]}”", low, high, True)]
        if method is Method.COX:
            linear = model.linear_predictor(record, first)[0, 0]
            low, high = _exp(linear + reach * self._error(terms - self.centres))
            return [NamedInterval(f"{level} CI of the relative hazard", low, high)]
        mean, error = prediction.scores[0, 0], self._error(terms)
        if method is Method.POISSON:
            low, high = mean * _exp(reach * error)
            return [NamedInterval(f"{level} CI of the expected count", low, high)]
        single = mean + reach * np.sqrt(error**2 + self.variance)
        low, high = mean + reach * error
        return [
            NamedInterval(f"{level} prediction interval", single[0], single[1]),
            NamedInterval(f"{level} CI of the mean", low, high),
        ]

    def _error(self, gradient: Floats) -> float:
        standardised = gradient @ self.change
        return float(np.sqrt(np.abs(standardised @ self.covariance @ standardised)))

    def _gradient(self, terms: Floats, shares: Floats, own: int) -> Floats:
        """Of one class's probability, by the model's values."""
        is_own = (np.arange(len(shares)) == own).astype(float)
        if self.model.recipe.method is not Method.ORDINAL:
            return np.outer((shares[own] * (is_own - shares))[1:], terms).ravel()
        below = shares.cumsum()[:-1]
        by_cut = -np.diff(is_own) * below * (1 - below)
        return np.concatenate([-by_cut.sum() * terms, by_cut])


def _exp(values: Floats) -> Floats:
    return np.asarray(np.exp(np.minimum(values, 300)))
