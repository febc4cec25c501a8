"""Wider intervals for rows that depend on each other: those of one group or stretch of time.

A figure's design effect is its cluster-robust variance over its variance for independent rows.
"""

from dataclasses import replace

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.core.folding import blocks_among
from engine.data.core.problem import Problem
from engine.evaluation.metrics import Summary
from engine.evaluation.outcomes import Outcomes
from engine.intervals import Interval, design_effect, wilson_interval

STRETCHES = 10
# With more classes, each class's figures take the accuracy's design effect.
_MOST_CLASSES = 20


def allowing_for_dependence(summary: Summary, outcomes: Outcomes, problem: Problem) -> Summary:
    """The same figures, with intervals that allow for how the problem's rows are dealt."""
    blocks = blocks_among(problem, outcomes.rows, STRETCHES)
    if blocks is None:
        return summary
    if outcomes.events is not None:
        found, copies = outcomes.concordance, outcomes.copies
        span = found.interval(copies * design_effect(found.influence, blocks, copies))
        return replace(summary, spans={"concordance": span})
    effects = _Effects(outcomes, blocks)
    if not outcomes.classes:
        errors = np.abs(outcomes.actual - outcomes.predicted)
        spans = {
            key: _stretched(summary.spans[key], effects.of_mean(values), summary.overall[key])
            for key, values in (("rmse", errors**2), ("mae", errors))
        }
        return replace(summary, spans=summary.spans | spans)
    right = outcomes.actual == outcomes.predicted
    overall = effects.of_mean(right)
    size = summary.effective_rows / overall
    spans = {
        key: wilson_interval(summary.overall[key] * size, size)
        for key in ("accuracy", "error_rate")
    }
    keys, count = ("precision", "recall", "specificity", "auc"), len(outcomes.classes)
    by_class = np.full((count, len(keys)), overall)
    for position in range(count if count <= _MOST_CLASSES else 0):
        actual, called = outcomes.actual == position, outcomes.predicted == position
        by_class[position] = (
            effects.of_mean(right, called),
            effects.of_mean(right, actual),
            effects.of_mean(called, ~actual),
            effects.of_auc(outcomes.scores[:, position], actual),
        )
    areas = zip(summary.auc_spans, summary.by_class["auc"], by_class[:, -1], strict=True)
    return replace(
        summary,
        spans=summary.spans | spans,
        auc_spans=tuple(_auc_span(*each) for each in areas),
        design_effects=dict(zip(keys, by_class.T, strict=True)),
    )


class _Effects:
    def __init__(self, outcomes: Outcomes, blocks: Ints) -> None:
        self._blocks = blocks
        self._weights = np.ones(len(blocks)) if outcomes.weights is None else outcomes.weights
        # Repeats of a row are counted once already, and a row's cases one by one.
        self._copies = outcomes.copies

    def of_mean(self, values: Array, among: Array | bool = True) -> float:
        weights = self._weights * among
        if not weights.any():
            return 1.0
        offsets = values - np.average(values, weights=weights)
        # Where all agree there is no spread to go by, so a group counts as one row.
        spread = offsets if (offsets * weights).any() else 1.0
        return design_effect(spread * weights, self._blocks, self._copies)

    def of_auc(self, scores: Floats, wanted: Array) -> float:
        """From DeLong's placement values, as in Obuchowski's variance for clustered data."""
        sides = [self._weights * side for side in (wanted, ~wanted)]
        if not (sides[0].any() and sides[1].any()):
            return 1.0
        steps = np.unique(scores, return_inverse=True)[1]
        hits, others = (np.bincount(steps, side) / side.sum() for side in sides)
        beaten, beating = np.cumsum(others) - others / 2, 1 - np.cumsum(hits) + hits / 2
        area = hits @ beaten
        terms = (beaten[steps] - area) * sides[0] / sides[0].sum()
        terms += (beating[steps] - area) * sides[1] / sides[1].sum()
        return design_effect(terms, self._blocks, self._copies)


def _stretched(span: Interval | None, effect: float, centre: float) -> Interval | None:
    """On the log scale, where it was made."""
    return span and Interval(*(centre * (end / centre) ** effect**0.5 for end in span))


def _auc_span(span: Interval | None, area: float, effect: float) -> Interval | None:
    if span is None:
        return None
    half = float(max(area - span.low, span.high - area) * effect**0.5)
    return Interval(max(float(area) - half, 0.0), min(float(area) + half, 1.0))
