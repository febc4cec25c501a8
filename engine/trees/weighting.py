"""The weight that each training row carries while a tree learns."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.problem import Problem
from engine.trees.settings import Balance, TreeSettings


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
