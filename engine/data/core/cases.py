"""The cases of a table of counts, drawn and ranked without expanding the table."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from engine.arrays import Array, Floats, Ints, sample_of

_MOST_PICKED_SINGLY = 1000
# Up to this many cases are dealt one by one, and so exactly as the expanded table's rows would be.
MOST_DEALT_SINGLY = 200_000


def drawn_cases(counts: Ints, size: int, random: np.random.Generator) -> Ints:
    """How many cases of each row are among `size` that are drawn without replacement.

    numpy's multivariate hypergeometric stops at a billion cases. Tossing a coin for each case and
    then making up the difference treats all cases alike, and so has the same distribution.
    """
    taken = np.zeros(len(counts), np.int64)
    while short := size - int(taken.sum()):
        pool = counts - taken if short > 0 else taken
        total = int(pool.sum())
        if abs(short) > _MOST_PICKED_SINGLY:
            moved = random.binomial(pool, abs(short) / total)
        else:
            picked = random.choice(total, abs(short), replace=False)
            moved = np.bincount(np.searchsorted(pool.cumsum(), picked, "right"), None, len(pool))
        taken += moved if short > 0 else -moved
    return taken


def dealt_cases(counts: Ints, sizes: Iterable[int], random: np.random.Generator) -> Iterator[Ints]:
    """One draw after another, each from the cases that are left."""
    for size in sizes:
        taken = drawn_cases(counts, size, random)
        counts = counts - taken
        yield taken


def resampled_cases(counts: Ints, random: np.random.Generator) -> Ints:
    """The counts of a bootstrap sample of the cases."""
    total = int(counts.sum())
    return random.multinomial(total, counts / total)


def ranked_values(values: Array, counts: Ints, ranks: Ints) -> Array:
    """The values that the cases at these places have, once they are sorted."""
    order = np.argsort(values)
    return values[order[np.searchsorted(counts[order].cumsum(), ranks, "right")]]


def case_quantiles(values: Array, counts: Ints, shares: Sequence[float]) -> Floats:
    """What np.quantile gives for a value per case."""
    places = np.multiply(shares, counts.sum() - 1)
    ranks = np.array([np.floor(places), np.ceil(places)], np.int64)
    low, high = ranked_values(values, counts, ranks)
    return np.asarray(low + (high - low) * (places % 1))


def sampled_rows(rows: Ints, counts: Ints | None, most: int) -> Ints:
    """The row of each of at most `most` cases, always the same ones. `counts` is by table row."""
    if counts is None:
        return sample_of(rows, most)
    size = min(int(counts[rows].sum()), most)
    return np.repeat(rows, drawn_cases(counts[rows], size, np.random.default_rng(len(rows))))
