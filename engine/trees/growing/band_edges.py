"""Where a number may be cut, when that is settled before the tree is grown."""

import math

import numpy as np

from engine.arrays import Array, Floats, Ints, sample_of
from engine.data.core.problem import Problem
from engine.data.core.table import Column, Kind
from engine.trees.core.constraints import multiples
from engine.trees.kernels.thresholds import cut_between

# Quantiles from this many rows are within half a percentile.
_ROWS_FOR_QUANTILES = 100_000
_STEPS_IN_RANGE = 15


def equal_count_edges(values: Array, cases: Array, bands: int, is_date: bool) -> Floats:
    """Between ascending `values`, which are not all the same, each standing for so many cases."""
    running = cases.cumsum()
    ends = np.searchsorted(running, (running[-1] * np.arange(1, bands) - 1) // bands, "right")
    above = np.searchsorted(values, values[ends], "right")
    return _below(
        values, np.unique(np.minimum(above, np.searchsorted(values, values[-1]))), is_date
    )


def _below(values: Array, places: Ints, is_date: bool) -> Floats:
    pairs = zip(values[places - 1].tolist(), values[places].tolist(), strict=True)
    return np.array([cut_between(low, high, is_date) for low, high in pairs], np.float64)


def quantile_sample(rows: Ints) -> Ints:
    return sample_of(rows, _ROWS_FOR_QUANTILES)


def band_edges(problem: Problem, column: Column, rows: Ints, some: Ints, bands: int) -> Floats:
    """A band for each value if there are no more than `bands`, or else bands of equal counts.

    `some` is the `quantile_sample` of the rows.
    """
    is_date = column.kind is Kind.DATE
    for sample in (some, rows):
        values = column.values[sample]
        ordered = np.sort(values)[: np.count_nonzero(~np.isnan(values))]
        starts = np.flatnonzero(ordered[1:] > ordered[:-1]) + 1
        if len(starts) >= bands:
            cases = problem.counts_of(sample)
            if problem.counts is not None:
                cases = cases[np.argsort(values)]
            return equal_count_edges(ordered, cases[: len(ordered)], bands, is_date)
        # A sample can miss a rare value.
        if len(sample) == len(rows):
            break
    return _below(ordered, starts, is_date)


def round_edges(values: Array, step: float) -> Floats:
    """The multiples of `step` that part these values, one for each way of parting them."""
    values = values[np.abs(values) < 1e298]
    nearest = np.round(values / step)
    edges = multiples(np.unique(nearest + (multiples(nearest, step) < values)), step)
    return np.unique(edges)[:-1]


def suggested_step(column: Column, rows: Ints) -> float:
    """1 or 5 times a power of ten, which leaves at least 15 cuts among most of the values."""
    values = column.present(rows)
    if not len(values) or not (
        reach := np.ptp(np.quantile(values, [0.05, 0.95])) or np.ptp(values)
    ):
        return 1.0
    reach = min(max(reach / _STEPS_IN_RANGE, 1e-12), 1e12)
    power = math.floor(math.log10(reach))
    step = float(f"{5 if reach >= 5 * 10.0**power else 1}e{power}")
    return step if (np.floor(values) < values).any() else max(step, 1.0)
