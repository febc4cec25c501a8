"""Sums over rows, taken in blocks that fit the processor's cache and keep cancelling prompt."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from engine.arrays import Floats
from engine.progress import Progress
from engine.threads import parallel_map

_CELLS_A_BLOCK = 200_000
# Fixed, so that the order of addition, and so the last digit, is the same on every machine.
_SHARES = 8

# Blocks are shared among our own threads. BLAS's threads spin while they wait for each other,
# which makes small products many times slower whenever the cores have other work, as in folds.
threadpool_limits(1, "blas")


def blocks(row_count: int, width: int) -> list[slice]:
    step = min(max(_CELLS_A_BLOCK // max(width, 1), 512), 32_768)
    return [slice(start, start + step) for start in range(0, max(row_count, 1), step)]


def _total(parts: Iterable[Sequence[Any]]) -> Sequence[Any]:
    return reduce(lambda one, other: [a + b for a, b in zip(one, other, strict=True)], parts)


def summed(
    part: Callable[[slice], Sequence[Any]], row_count: int, width: int, progress: Progress
) -> Sequence[Any]:
    """The totals of what `part` gives for each block. Overflow is left for the caller to find."""

    def checked(rows: slice) -> Sequence[Any]:
        progress.check()
        return part(rows)

    def share(own: list[slice]) -> Sequence[Any]:
        with np.errstate(all="ignore"):
            return _total(map(checked, own))

    every = blocks(row_count, width)
    count = min(_SHARES, len(every) // 4 + 1)
    return _total(parallel_map(share, [every[at::count] for at in range(count)]))


def cross_products(design: Floats, weights: Floats, progress: Progress) -> Floats:
    """X W X'."""
    roots = np.sqrt(weights) if (weights >= 0).all() else None

    def part(rows: slice) -> tuple[Floats]:
        if roots is None:
            return ((design[:, rows] * weights[rows]) @ design[:, rows].T,)
        # A product with its own transpose takes half the work.
        scaled = design[:, rows] * roots[rows]
        return (scaled @ scaled.T,)

    total: Floats = summed(part, design.shape[1], len(design), progress)[0]
    return total
