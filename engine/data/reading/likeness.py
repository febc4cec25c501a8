"""How much rows that belong together resemble each other in the target."""

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.core.dealing import renumbered
from engine.data.core.table import Column

_MOST_CLASSES = 8


def target_scores(target: Column, rows: Ints) -> Floats:
    """Centred, a line for each of: the commonest classes' indicators, or a number's ranks."""
    values = target.values[rows]
    if target.kind.has_levels:
        commonest = np.argsort(-np.bincount(values), kind="stable")[:_MOST_CLASSES]
        scores = (values == commonest[:, None]).astype(float)
    else:
        _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
        scores = (np.cumsum(counts) - counts / 2)[None, places]
    centred: Floats = scores - scores.mean(axis=1, keepdims=True)
    return centred


def group_means(scores: Floats, groups: Ints) -> Floats:
    means: Floats = np.array([np.bincount(groups, line) for line in scores]) / np.bincount(groups)
    return means


def within_groups(scores: Floats, groups: Ints) -> float:
    """The intraclass correlation, by one-way analysis of variance. Groups are numbered from 0."""
    sizes, rows = np.bincount(groups), len(groups)
    total = float(np.square(scores).sum())
    if not 1 < len(sizes) < rows or not total:
        return 0.0
    between = float((np.square(group_means(scores, groups)) @ sizes).sum())
    among, within = between / (len(sizes) - 1), (total - between) / (rows - len(sizes))
    typical = (rows - sizes @ sizes / rows) / (len(sizes) - 1)
    return float((among - within) / (among + (typical - 1) * within or np.inf))


def between_neighbours(scores: Floats, places: Array, series: Ints) -> tuple[float, float]:
    """How rows resemble those at the next place in their series: a correlation and its z score.

    The correlation is of single rows, after each series' own mean is taken off.
    """
    moments = np.unique(places, return_inverse=True)[1]
    series = renumbered(series)
    scores = scores - group_means(scores, series)[:, series]
    span = int(moments.max()) + 1
    keys, cells = np.unique(series.astype(np.int64) * span + moments, return_inverse=True)
    means, sizes = group_means(scores, cells), np.bincount(cells)
    later = np.flatnonzero(keys[1:] // span == keys[:-1] // span) + 1
    weights = np.sqrt(sizes[later] * sizes[later - 1])
    products = (means[:, later] * means[:, later - 1]).sum(axis=0) * weights
    variance = float(np.square(scores).sum()) / len(places)
    if variance < 1e-12 or not products.any():
        return 0.0, 0.0
    shared = products.sum()
    return float(shared / weights.sum() / variance), float(shared / np.linalg.norm(products))
