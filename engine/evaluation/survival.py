"""Concordance, the measure for a model that ranks rows by risk."""

import numpy as np

from engine.arrays import Floats, Mask


def concordance(times: Floats, events: Mask, risks: Floats, weights: Floats | None = None) -> float:
    """Harrell's C: of the pairs whose order is known, the share in which higher risk came first.

    Tied risks count half. A row censored at the time of an event outlived it. NaN without pairs.
    """
    if not events.any():
        return np.nan
    order = np.lexsort((events, -times))
    times, events = times[order], events[order]
    weights = np.ones(len(order)) if weights is None else weights[order]
    ranks = np.unique(risks[order], return_inverse=True)[1]
    # Latest first, so the rows that outlived an event are all those before its run of ties.
    starts = np.flatnonzero(np.r_[True, (times[1:] != times[:-1]) | (events[1:] != events[:-1])])
    high = starts[np.searchsorted(starts, np.flatnonzero(events), "right") - 1]
    low, own_rank, own_weight = np.zeros_like(high), ranks[events], weights[events]
    pairs = own_weight @ _running(weights)[high]
    if not pairs:
        return np.nan
    # A wavelet matrix: each bit narrows every event's range to the ranks that agree so far.
    lower = np.zeros(len(high))
    for bit in reversed(range(int(ranks.max()).bit_length())):
        clear, is_set = (ranks >> bit) & 1 == 0, (own_rank >> bit) & 1 == 1
        count, weight = np.r_[0, np.cumsum(clear)], _running(weights * clear)
        lower += is_set * (weight[high] - weight[low])
        low, high = (np.where(is_set, count[-1] + at - count[at], count[at]) for at in (low, high))
        moved = np.argsort(~clear, kind="stable")
        ranks, weights = ranks[moved], weights[moved]
    weight = _running(weights)
    return float(own_weight @ (lower + (weight[high] - weight[low]) / 2) / pairs)


def _running(values: Floats) -> Floats:
    return np.concatenate(([0.0], np.cumsum(values)))
