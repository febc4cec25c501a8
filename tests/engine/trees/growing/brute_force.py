"""A slow splitter that tries everything, as the oracle for the real one."""

import itertools
import math

import numpy as np
import pandas as pd

from engine.data.core.table import Kind


def impurity(values, weights, criterion):
    if criterion == "variance":
        return np.average((values - np.average(values, weights=weights)) ** 2, weights=weights)
    shares = [weights[values == label].sum() / weights.sum() for label in set(values)]
    if criterion == "gini":
        return 1 - sum(share**2 for share in shares)
    if criterion == "error":
        return 1 - max(shares)
    return -sum(share * math.log2(share) for share in shares)


def two_way_sides(column, rows):
    values, missing = column.values[rows], column.missing()[rows]
    distinct = sorted(set(values[~missing]))
    if column.kind is Kind.NOMINAL:
        sizes = range(1, len(distinct) + 1)
        sides = [
            np.isin(values, some) for n in sizes for some in itertools.combinations(distinct, n)
        ]
    else:
        sides = [(values <= value) & ~missing for value in distinct]
    return [*sides, *(side | missing for side in sides)]


def least_impurity(problem, column, rows, criterion, min_leaf):
    """Of any two-way split on the column, or None if there is no split."""
    target = problem.target.values[rows]
    weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
    found = [
        sum(
            weights[part].sum() * impurity(target[part], weights[part], criterion)
            for part in (side, ~side)
        )
        / weights.sum()
        for side in two_way_sides(column, rows)
        if min(side.sum(), (~side).sum()) >= min_leaf
    ]
    return min(found, default=None)


def random_frame(seed, rows, classes, weighted=False):
    """Every kind of column, with ties and gaps. With 0 classes the target is a number."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "number": random.normal(size=rows),
            "tied": random.integers(0, 3, rows).astype(float),
            "halves": random.integers(0, 4, rows) / 2,
            "nominal": random.choice(list("abcde"), rows),
            "ordinal": pd.Categorical(
                random.choice(list("wxyz"), rows), list("wxyz"), ordered=True
            ),
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 9, rows), "D"),
        }
    )
    for name in frame:
        frame[name] = frame[name].mask(random.random(rows) < random.choice([0, 0.2]))
    if weighted:
        frame["w"] = random.uniform(0.2, 3, rows)
    labels = random.integers(0, classes, rows).astype(str) if classes else random.normal(size=rows)
    return frame.assign(y=labels)
