"""Class weights, balancing and costs: what they do to the split search and to a leaf's class.

They never change a tree's tally, so its probabilities are on the table's own scale.
"""

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.core.problem import Problem
from engine.model.decision import Decision
from engine.trees.core.settings import Balance, TreeSettings


def is_rebalanced(settings: TreeSettings) -> bool:
    return settings.balance is not Balance.NONE or bool(settings.class_weights)


def decision_for(settings: TreeSettings, class_totals: Floats) -> Decision:
    """Its class weights are scaled so that the training rows keep their total weight."""
    if settings.class_weights:
        weights = np.array(settings.class_weights)
    elif settings.balance is not Balance.NONE:
        weights = np.divide(1, class_totals, np.zeros(len(class_totals)), where=class_totals > 0)
    else:
        return Decision(costs=settings.costs)
    weights *= class_totals.sum() / (weights @ class_totals or 1.0)
    return Decision(costs=settings.costs, weights=tuple(weights.tolist()))


def rebalanced_weights(settings: TreeSettings, problem: Problem, rows: Ints) -> Floats | None:
    """Row weights times class weights or rebalancing, per table row. None if all are 1."""
    if not is_rebalanced(settings):
        return problem.weights
    labels = problem.target.values[rows]
    given = problem.weights_of(rows)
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
            draws = max(problem.cases(rows) // len(present), 1)
            weights[rows[members]] = random.multinomial(draws, given[members] / totals[label])
    return weights


def growing_weights(settings: TreeSettings, problem: Problem, rows: Ints) -> Floats | None:
    """For the split search: rebalanced, and a class also counts by what missing it costs."""
    if settings.is_chaid:
        # A test of significance is about the rows as they are.
        return problem.weights
    weights = rebalanced_weights(settings, problem, rows)
    stakes = np.sum(settings.costs, axis=-1)
    if not np.any(stakes):
        return weights
    by_row: Floats = np.maximum(stakes / np.max(stakes), 1e-6)[problem.target.values]
    return by_row if weights is None else by_row * weights
