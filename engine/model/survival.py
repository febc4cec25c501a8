"""What a baseline hazard implies for survival times, where hazards are proportional.

A baseline has two lines: the ascending times of events, and the cumulative hazard at each.
"""

import math

import numpy as np

from engine.arrays import Floats
from engine.data.core.formatting import exact_number, rounded_number


def cumulative_hazard(baseline: Floats, times: Floats | float) -> Floats:
    return np.asarray(np.append(0.0, baseline[1])[np.searchsorted(baseline[0], times, "right")])


def mean_survival(baseline: Floats, hazards: Floats, most_steps: int = 1_000) -> Floats:
    """For each relative hazard, the area under the survival curve up to the last event."""
    edges, cumulative = np.append(0.0, baseline[0]), np.append(0.0, baseline[1, :-1])
    widths = np.diff(edges)
    if len(widths) > most_steps:
        # Steps are pooled most finely at the start, where high risks spend their time.
        firsts = np.unique(np.geomspace(1, len(widths), most_steps).astype(int) - 1)
        pooled = np.add.reduceat(widths, firsts)
        cumulative = np.add.reduceat(cumulative * widths, firsts) / np.maximum(pooled, 1e-300)
        widths = pooled
    means: Floats = np.exp(-hazards[:, None] * cumulative) @ widths
    return means


def median_survival(baseline: Floats, hazards: Floats) -> Floats:
    reached = np.searchsorted(baseline[1], np.log(2) / hazards)
    medians: Floats = np.append(baseline[0], np.nan)[reached]
    return medians


def usual_time(baseline: Floats) -> float:
    """The upper quartile of the times of events, rounded down to one significant digit."""
    quartile = float(np.quantile(baseline[0], 0.75, method="higher")) or 1.0
    power = math.floor(math.log10(quartile))
    return float(f"{math.floor(quartile / 10.0**power + 1e-9)}e{power}")


def survival_name(time: float) -> str:
    return f"survival at {exact_number(time)}"


def median_text(median: float) -> str:
    return "not reached" if math.isnan(median) else rounded_number(median, 5)
