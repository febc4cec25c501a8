"""Concordance, the measure for a model that ranks rows by risk."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, Mask
from engine.intervals import Z_95, Interval


def concordance(times: Floats, events: Mask, risks: Floats, weights: Floats | None = None) -> float:
    """Harrell's C: of the pairs whose order is known, the share in which higher risk came first.

    Tied risks count half. A row censored at the time of an event outlived it. NaN without pairs.
    """
    weights = np.ones(len(times)) if weights is None else weights
    right, pairs = weights[events] @ _as_the_earlier(times, events, risks, weights)
    return float(right / pairs) if pairs else np.nan


class Concordance(NamedTuple):
    value: float
    # What each row adds to it, to first order: the infinitesimal jackknife, as in R's survival.
    influence: Floats

    @staticmethod
    def of(times: Floats, events: Mask, risks: Floats, weights: Floats | None) -> "Concordance":
        weights = np.ones(len(times)) if weights is None else weights
        as_earlier = _as_the_earlier(times, events, risks, weights)
        right, pairs = weights[events] @ as_earlier
        if not pairs:
            return Concordance(np.nan, np.zeros(len(times)))
        # As the later of a pair, a row follows the events before it, and if censored those at it.
        first = np.flatnonzero(events)[np.argsort(times[events])]
        before, up_to = (np.searchsorted(times[first], times, side) for side in ("left", "right"))
        ranks = np.unique(-risks, return_inverse=True)[1]
        own = _lower_among(ranks[first], weights[first], ranks, np.where(events, before, up_to))
        own[events] += as_earlier
        return Concordance(float(right / pairs), weights * (own @ [1, -right / pairs]) / pairs)

    def interval(self, copies: Floats | float = 1.0) -> Interval | None:
        """`copies` are as for `design_effect`. It is normal on the logit scale."""
        error = float(np.sqrt((self.influence**2 * copies).sum()))
        if not 0 < self.value < 1 or error < 1e-12:
            return None
        odds = self.value / (1 - self.value)
        factor = float(np.exp(min(Z_95 * error / (self.value * (1 - self.value)), 100)))
        return Interval(odds / (odds + factor), odds / (odds + 1 / factor))


def _as_the_earlier(times: Floats, events: Mask, risks: Floats, weights: Floats) -> Floats:
    """By event: of the rows that outlived it, the weight of those of lower risk, and of all."""
    if not events.any():
        return np.zeros((0, 2))
    order = np.lexsort((events, -times))
    ranks = np.unique(risks, return_inverse=True)[1]
    # Latest first, so the rows that outlived an event are all those before its run of ties.
    changes = np.r_[True, (np.diff(times[order]) != 0) | np.diff(events[order])]
    ends = np.empty(len(order), np.int64)
    ends[order] = np.maximum.accumulate(np.where(changes, np.arange(len(order)), 0))
    return _lower_among(ranks[order], weights[order], ranks[events], ends[events])


def _lower_among(ranks: Ints, weights: Floats, asked: Ints, ends: Ints) -> Floats:
    """Of the entries before each end: the weight of those below the rank asked, and of all.

    Ties count half. As in a wavelet matrix, each bit narrows a range to the ranks that agree.
    """
    low, high, lower, whole = (
        np.zeros_like(ends),
        ends,
        np.zeros(len(ends)),
        _running(weights)[ends],
    )
    for bit in reversed(range(int(max(ranks.max(), asked.max())).bit_length())):
        clear, is_set = (ranks >> bit) & 1 == 0, (asked >> bit) & 1 == 1
        count, weight = np.r_[0, np.cumsum(clear)], _running(weights * clear)
        lower += is_set * (weight[high] - weight[low])
        low, high = (np.where(is_set, count[-1] + at - count[at], count[at]) for at in (low, high))
        moved = np.argsort(~clear, kind="stable")
        ranks, weights = ranks[moved], weights[moved]
    weight = _running(weights)
    return np.column_stack([lower + (weight[high] - weight[low]) / 2, whole])


def _running(values: Floats) -> Floats:
    return np.concatenate(([0.0], np.cumsum(values)))
