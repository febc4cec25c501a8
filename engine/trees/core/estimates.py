"""The probabilities, the mean or the relative hazard that a node gives."""

import numpy as np

from engine.arrays import Floats, Mask
from engine.trees.core.structure import Structure
from engine.trees.core.tally import Tally

# Smoothing leaves a node's commonest class this share of its lead over each other class.
_LEAD_KEPT = 0.1
# For survival times, what a row of shrinkage is worth in events.
EVENTS_PER_ROW = 0.5


def node_estimates(
    structure: Structure, tally: Tally, shrinkage: float, keep_majority: bool = True
) -> Floats:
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
    if tally.is_survival:
        return _shrunk_hazards(structure, tally, means[:, 0], shrinkage * EVENTS_PER_ROW)
    steps = means.copy()
    rows = tally.rows.astype(np.float64)
    evidence = 2 * np.sqrt(rows[1:] * (rows[parent[1:]] - rows[1:]))
    steps[1:] = (means[1:] - means[parent[1:]]) * (evidence / (evidence + shrinkage))[:, None]
    estimates = structure.path_sums(steps)
    if tally.centre is None:
        # A step may overshoot, and no class that was seen should become impossible.
        estimates = np.maximum(estimates, means[0] / max(rows[0], 1))
        estimates /= estimates.sum(axis=1, keepdims=True)
        if keep_majority:
            return _keeping_majority(estimates, means)
    return estimates


def extended(
    structure: Structure, known: Floats, is_known: Mask, sample: Floats, are_shares: bool
) -> Floats:
    """Estimates for every node, from those of all rows that are `known` for the upper ones.

    Any other node differs from its nearest known ancestor as it does in the `sample`'s estimates:
    by the same ratio for each class, or by the same amount for a mean.
    """
    if is_known.all():
        return known
    first_unknown = ~is_known & is_known[structure.parent]
    above = structure.path_sums(first_unknown * structure.parent).astype(np.intp)
    if are_shares:
        ratios = np.divide(sample, sample[above], np.ones_like(sample), where=sample[above] > 0)
        moved = known[above] * ratios
        moved /= moved.sum(axis=1, keepdims=True)
    else:
        seen = np.append(known[is_known], sample)
        moved = (known[above] + (sample - sample[above])).clip(seen.min(), seen.max())
    return np.where(is_known[:, None], known, moved)


def _shrunk_hazards(structure: Structure, tally: Tally, own: Floats, prior: float) -> Floats:
    """A step is a child's events over those at its parent's hazard, each plus `prior` cases."""
    events, expected = tally.totals[:, 1], tally.totals[:, 2]
    prior *= tally.weight[0] / max(tally.rows[0], 1) or 1.0
    above = own[structure.parent]
    above[0] = 1.0
    steps = np.log((events + prior) / (expected * above + prior))
    return np.exp(structure.path_sums(steps[:, None]))


def _keeping_majority(smoothed: Floats, shares: Floats) -> Floats:
    """Moved back toward each node's own shares, as far as keeps its commonest class ahead."""
    commonest = np.arange(len(shares)), shares.argmax(axis=1)
    lead = shares[commonest][:, None] - shares
    lost = lead - (smoothed[commonest][:, None] - smoothed)
    allowed = (1 - _LEAD_KEPT) * lead
    too_far = (lead > 1e-9) & (lost > allowed)
    kept = np.divide(allowed, lost, np.ones_like(lead), where=too_far).min(axis=1, keepdims=True)
    moved: Floats = kept * smoothed + (1 - kept) * shares
    return moved
