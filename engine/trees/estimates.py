"""The probabilities or the mean that a node gives."""

import numpy as np

from engine.arrays import Floats
from engine.trees.structure import Structure
from engine.trees.tally import Tally


def node_estimates(structure: Structure, tally: Tally, shrinkage: float) -> Floats:
    """Each node's own means, or with `shrinkage` hierarchically shrunk ones.

    Each step from a parent to a child is then divided by 1 + shrinkage / the parent's rows.
    A node without rows gives its parent's estimate.
    """
    means, parent = tally.means, structure.parent
    for node in np.flatnonzero(tally.weight <= 0):
        means[node] = means[parent[node]] if node else 1 / means.shape[1]
    if not shrinkage:
        return means
    steps = means.copy()
    damping = 1 + shrinkage / np.maximum(tally.rows[parent[1:]], 1)
    steps[1:] = (means[1:] - means[parent[1:]]) / damping[:, None]
    estimates = structure.path_sums(steps)
    return np.clip(estimates, 0, 1) if tally.centre is None else estimates
