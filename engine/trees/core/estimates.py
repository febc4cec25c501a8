"""The probabilities or the mean that a node gives."""

import numpy as np

from engine.arrays import Floats
from engine.trees.core.structure import Structure
from engine.trees.core.tally import Tally


def node_estimates(structure: Structure, tally: Tally, shrinkage: float) -> Floats:
    """Each node's own means, or with `shrinkage` hierarchically shrunk ones.

    Each step from a parent to a child is then divided by 1 + shrinkage / evidence, where the
    evidence is the parent's rows for an even split, and less for an uneven one.
    A node without rows gives its parent's estimate.
    """
    means, parent = tally.means.copy(), structure.parent
    for node in np.flatnonzero(tally.weight <= 0):
        means[node] = means[parent[node]] if node else 1 / means.shape[1]
    if not shrinkage:
        return means
    steps = means.copy()
    rows = tally.rows.astype(np.float64)
    evidence = 2 * np.sqrt(rows[1:] * (rows[parent[1:]] - rows[1:]))
    steps[1:] = (means[1:] - means[parent[1:]]) * (evidence / (evidence + shrinkage))[:, None]
    estimates = structure.path_sums(steps)
    if tally.centre is None:
        # A step may overshoot, and no class that was seen should become impossible.
        estimates = np.maximum(estimates, means[0] / max(rows[0], 1))
        estimates /= estimates.sum(axis=1, keepdims=True)
    return estimates
