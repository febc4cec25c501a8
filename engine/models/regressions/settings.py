"""Which regression is fitted, on which terms, and how its variables are chosen."""

from __future__ import annotations

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import msgspec

from engine.arrays import Ints
from engine.data.core.problem import Problem
from engine.model.protocol import Recipe
from engine.progress import Progress

if TYPE_CHECKING:
    from engine.models.regressions.regression import Regression

Level = Annotated[float, msgspec.Meta(gt=0, lt=1)]


class Method(StrEnum):
    LINEAR = "linear"
    LOGISTIC = "logistic"
    MULTINOMIAL = "multinomial"
    ORDINAL = "ordinal"
    POISSON = "poisson"
    COX = "cox"

    @property
    def caption(self) -> str:
        return _WORDS[self][0]

    @property
    def effect(self) -> str:
        return _WORDS[self][1]

    @property
    def for_classes(self) -> bool:
        return self in (Method.LOGISTIC, Method.MULTINOMIAL, Method.ORDINAL)

    @property
    def gives_ratios(self) -> bool:
        return self is not Method.LINEAR

    @property
    def has_robust_errors(self) -> bool:
        return self in (Method.LINEAR, Method.LOGISTIC, Method.POISSON)


_WORDS = {
    Method.LINEAR: ("Linear regression", "mean change"),
    Method.LOGISTIC: ("Logistic regression", "odds ratio"),
    Method.MULTINOMIAL: ("Multinomial logistic regression", "odds ratio"),
    Method.ORDINAL: ("Ordinal logistic regression", "cumulative odds ratio"),
    Method.POISSON: ("Poisson regression", "rate ratio"),
    Method.COX: ("Cox regression", "hazard ratio"),
}


class Elimination(StrEnum):
    NONE = "none"
    P_VALUE = "p-value"
    AIC = "aic"


class RegressionSettings(Recipe, frozen=True, kw_only=True, omit_defaults=True):
    """Columns and levels go by name. Those that the table no longer has are passed over."""

    method: Method
    # None is every input that can be estimated.
    predictors: tuple[str, ...] | None = None
    # (column, level). For the target it is the class that the others are compared with.
    references: tuple[tuple[str, str], ...] = ()
    interactions: tuple[tuple[str, str], ...] = ()
    # Only a linear model can do without.
    intercept: bool = True
    exposure: str | None = None
    # The value of the event column that marks an event; None where its coding is plain.
    event_value: str | None = None
    robust: bool = False
    alpha: Level = 0.05
    # The univariate screen lets a predictor through if its p-value is below this.
    screen: Level | None = None
    elimination: Elimination = Elimination.NONE
    always_kept: tuple[str, ...] = ()

    @property
    def uses_robust_errors(self) -> bool:
        return self.robust and self.method.has_robust_errors

    @property
    def selects(self) -> bool:
        return self.screen is not None or self.elimination is not Elimination.NONE

    @property
    def has_constant(self) -> bool:
        """Whether the terms include a constant. Cut-points or a baseline hazard can replace it."""
        if self.method is Method.LINEAR:
            return self.intercept
        return self.method not in (Method.ORDINAL, Method.COX)

    @property
    def through_origin(self) -> bool:
        return self.method is Method.LINEAR and not self.intercept

    def fit(self, problem: Problem, rows: Ints, progress: Progress) -> Regression:
        from engine.models.regressions.fitting import fit_regression

        return fit_regression(self, problem, rows, progress)
