"""What a Cox model's baseline hazard implies for survival times."""

import numpy as np

from engine.arrays import Floats

_MOST_STEPS = 1_000


def mean_survival_grid(baseline: Floats) -> tuple[Floats, Floats]:
    """Log hazards, and the area under the survival curve at each, to interpolate between."""
    edges, hazards = np.append(0.0, baseline[0]), np.append(0.0, baseline[1, :-1])
    widths = np.diff(edges)
    if len(widths) > _MOST_STEPS:
        # Steps are pooled most finely at the start, where high risks spend their time.
        firsts = np.unique(np.geomspace(1, len(widths), _MOST_STEPS).astype(int) - 1)
        pooled = np.add.reduceat(widths, firsts)
        hazards = np.add.reduceat(hazards * widths, firsts) / np.maximum(pooled, 1e-300)
        widths = pooled
    grid = np.linspace(-20, 20, 4001)
    return grid, np.exp(-np.exp(grid)[:, None] * hazards) @ widths


def median_survival(baseline: Floats, hazards: Floats) -> Floats:
    reached = np.searchsorted(baseline[1], np.log(2) / hazards)
    medians: Floats = np.append(baseline[0], np.nan)[reached]
    return medians
