"""Arithmetic that fitting and scoring share. Scoring needs neither SciPy nor statsmodels."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from engine.arrays import Floats
from engine.progress import Progress
from engine.threads import parallel_map

_CELLS_A_BLOCK = 200_000
# Fixed, so that the order of addition, and so the last digit, is the same on every machine.
_SHARES = 8


def logistic(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-values)))


def softmax(logits: Floats) -> Floats:
    """Probabilities with a line for each class, from the logits of all but the first."""
    full = np.vstack([np.zeros(logits.shape[1]), logits])
    odds: Floats = np.exp(full - full.max(axis=0))
    odds /= odds.sum(axis=0)
    return odds


def blocks(row_count: int, width: int) -> list[slice]:
    """Runs of rows that fit the processor's cache and keep cancelling prompt."""
    step = min(max(_CELLS_A_BLOCK // max(width, 1), 512), 32_768)
    return [slice(start, start + step) for start in range(0, max(row_count, 1), step)]


def summed(
    part: Callable[[slice], Floats], row_count: int, width: int, progress: Progress
) -> Floats:
    """The total of what `part` gives for each block. Overflow is left for the caller to find."""

    def checked(rows: slice) -> Floats:
        progress.check()
        return part(rows)

    def share(own: list[slice]) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(reduce(np.add, map(checked, own)))

    every = blocks(row_count, width)
    count = min(_SHARES, len(every) // 4 + 1)
    return reduce(np.add, parallel_map(share, [every[at::count] for at in range(count)]))


def cross_products(design: Floats, weights: Floats, progress: Progress) -> Floats:
    """X W X'."""
    roots = np.sqrt(weights) if (weights >= 0).all() else None

    def part(rows: slice) -> Floats:
        if roots is None:
            return (design[:, rows] * weights[rows]) @ design[:, rows].T
        # A product with its own transpose takes half the work.
        scaled = design[:, rows] * roots[rows]
        return scaled @ scaled.T

    return summed(part, design.shape[1], len(design), progress)
