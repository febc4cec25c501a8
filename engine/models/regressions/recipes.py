"""Regression settings proposed from the outcome."""

import numpy as np

from engine.data.core.problem import Problem, TargetKind
from engine.data.core.table import Kind
from engine.models.regressions.outcomes import holds_counts
from engine.models.regressions.settings import Method, RegressionSettings


def plain_recipe(problem: Problem) -> RegressionSettings:
    """Linear, logistic or multinomial regression on every input, to compare other models with."""
    if not problem.has_classes:
        return RegressionSettings(method=Method.LINEAR)
    two = len(problem.classes) <= 2
    return RegressionSettings(method=Method.LOGISTIC if two else Method.MULTINOMIAL)


def proposed_method(problem: Problem) -> Method:
    target = problem.target
    if problem.target_kind is TargetKind.SURVIVAL:
        return Method.COX
    if target.kind is Kind.ORDINAL and len(problem.classes) > 2:
        return Method.ORDINAL
    if not problem.has_classes and holds_counts(target):
        # Whole numbers far from 0, such as ages or pressures, are measurements.
        values = target.values[problem.usable]
        if len(values) and values.min() <= 1 and np.median(values) <= 20:
            return Method.POISSON
    return plain_recipe(problem).method
