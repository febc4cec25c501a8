"""The weight that each training row carries while a tree learns."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.problem import Problem
from engine.trees.core.settings import Balance, TreeSettings


def fitting_weights(settings: TreeSettings, problem: Problem, rows: Ints) -> Floats | None:
    """Row weights times class weights or rebalancing, per table row. None if all are 1."""
    if settings.balance is Balance.NONE and not settings.class_weights:
        return problem.weights
    labels = problem.target.values[rows]
    given = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
    totals = np.bincount(labels, given, len(problem.classes))
    present = np.flatnonzero(totals)
    weights = np.zeros(problem.table.row_count)
    if settings.class_weights:
        weights[rows] = given * np.array(settings.class_weights)[labels]
    elif settings.balance is Balance.WEIGHTS:
        weights[rows] = given * totals.sum() / len(present) / totals[labels]
    else:
        # Equally many draws from each class; a row's weight is how often it was drawn.
        random = np.random.default_rng(settings.seed)
        for label in present:
            members = labels == label
            draws = max(len(rows) // len(present), 1)
            weights[rows[members]] = random.multinomial(draws, given[members] / totals[label])
    return weights


def growing_weights(settings: TreeSettings, problem: Problem, rows: Ints) -> Floats | None:
    """As `fitting_weights`, and in choosing tests a class also counts by what missing it costs."""
    weights = fitting_weights(settings, problem, rows)
    stakes = np.sum(settings.costs, axis=-1)
    if not np.any(stakes):
        return weights
    by_row: Floats = np.maximum(stakes / np.max(stakes), 1e-6)[problem.target.values]
    return by_row if weights is None else by_row * weights
