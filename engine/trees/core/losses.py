"""What each node would lose on some rows if it were a leaf."""

from enum import StrEnum

import numpy as np

from engine.arrays import Floats
from engine.model.decision import Decision
from engine.trees.core.tally import Tally


class Loss(StrEnum):
    # Misclassification, weighted by any costs and class weights.
    ERROR = "error"
    # Log loss for classes, squared error for a number, and deviance for survival times.
    FIT = "fit"


# Keeps one surprising row from outweighing all the others.
_LEAST_PROBABILITY = 0.003
_LEAST_HAZARD = 0.01
_LIKELIEST = Decision()


def class_losses(estimates: Floats, loss: Loss, decision: Decision) -> Floats:
    """The loss of one row, by node and by the row's class."""
    if loss is Loss.FIT:
        return np.log((1 + _LEAST_PROBABILITY) / (estimates + _LEAST_PROBABILITY))
    return decision.mistakes(estimates.shape[1])[decision.classes(estimates)]


def deviance_terms(hazards: Floats) -> Floats:
    """By node: what multiplies each of a survival tally's last three totals in the deviance."""
    logs = np.log(np.maximum(hazards, _LEAST_HAZARD))
    return np.asarray(2 * np.concatenate([-1 - logs, hazards, np.ones(hazards.shape)], axis=1))


def node_losses(
    estimates: Floats, tally: Tally, loss: Loss, decision: Decision = _LIKELIEST
) -> Floats:
    """Summed over the rows in `tally`. Without classes, there is only one kind of loss."""
    if tally.is_survival:
        return np.asarray((deviance_terms(estimates) * tally.totals[:, 1:]).sum(axis=1))
    if tally.centre is None:
        summed: Floats = (class_losses(estimates, loss, decision) * tally.totals).sum(axis=1)
        return summed
    weight, total, squares = tally.totals.T
    offset = estimates[:, 0] - tally.centre
    return np.asarray(np.maximum(squares - 2 * offset * total + offset**2 * weight, 0))
