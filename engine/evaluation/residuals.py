"""What the plots of a numeric target draw."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, sample_of
from engine.evaluation.outcomes import Outcomes

MOST_POINTS = 2500


class ResidualHistogram(NamedTuple):
    """A histogram. Its outer bars also hold the few residuals beyond them."""

    edges: Floats
    shares: Floats


def plotted(outcomes: Outcomes) -> Outcomes:
    """Every row, or a seeded sample that keeps the largest errors of both signs."""
    if len(outcomes.rows) <= MOST_POINTS:
        return outcomes
    sample = sample_of(np.arange(len(outcomes.rows)), MOST_POINTS)
    residuals = outcomes.actual - outcomes.predicted
    return outcomes.take(np.union1d(sample, [residuals.argmin(), residuals.argmax()]))


def residual_histogram(outcomes: Outcomes) -> ResidualHistogram:
    residuals = outcomes.actual - outcomes.predicted
    residuals = np.clip(residuals, *np.quantile(residuals, [0.001, 0.999], method="nearest"))
    # In units of the largest, since bins cannot divide a range that is tiny beside its values.
    unit = float(np.abs(residuals).max()) or 1.0
    bins = int(np.clip(np.sqrt(len(residuals)), 5, 40))
    totals, edges = np.histogram((residuals / unit).round(9), bins, weights=outcomes.weights)
    return ResidualHistogram(edges * unit, totals / totals.sum())
