"""A table with every kind of column, tests on it, and routing written the slow and plain way."""

import math

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from engine.trees.core.splits import Cuts, Levels, Oblique

AGE, SPEND, REGION, SIZE, JOINED = range(5)
SIZES = ["S", "M", "L", "XL"]
DAY = 86_400.0


def mixed_frame(rows=300, numeric=False, seed=0, shift=0.0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 70, rows).astype(float),
            "spend": random.normal(50 + shift, 15, rows).round(2),
            "region": random.choice(["east", "middle", "north", "south", "west"], rows),
            "size": pd.Categorical(random.choice(SIZES, rows), SIZES, ordered=True),
            "joined": pd.to_datetime(random.integers(18_000, 18_400, rows), unit="D"),
            "w": random.uniform(0.2, 3, rows).round(1),
        }
    )
    signal = (frame.age - 44) / 10 + (frame.spend - 50) / 12 + 2 * (frame.region < "n") - 1
    signal += random.normal(size=rows)
    for name in ("age", "region", "size", "joined"):
        frame.loc[random.random(rows) < 0.08, name] = None
    return frame.assign(y=1e6 + signal if numeric else np.where(signal > 0.5, "yes", "no"))


@st.composite
def any_test(draw):
    column = draw(st.sampled_from([AGE, SPEND, REGION, SIZE, JOINED, None]))
    if column is None:
        weights = draw(st.sampled_from([(1.0, 1.0), (0.3, -0.1), (-1.0, 0.7)]))
        cut = weights[0] * 44 + weights[1] * draw(st.integers(30, 70))
        return Oblique((AGE, SPEND), weights, cut, draw(st.integers(0, 1)))
    if column == REGION:
        places = draw(st.lists(st.integers(-1, 3), min_size=3, max_size=3))
        places = draw(st.permutations([0, 1, *places]))
        groups = [tuple(at for at in range(5) if places[at] == group) for group in range(4)]
        groups = [group for group in groups if group]
        missing = draw(st.integers(0, len(groups)))
        return Levels(column, (*groups, *[()] * (missing == len(groups))), missing)
    values = {
        SIZE: st.sampled_from([0.5, 1.5, 2.5]),
        JOINED: st.integers(17_990, 18_410).map(lambda day: day * DAY),
    }.get(column, st.integers(15, 75).map(float))
    cuts = sorted(draw(st.sets(values, min_size=1, max_size=3)))
    missing = draw(st.integers(0, len(cuts) + 1))
    return Cuts(column, (*cuts, *[math.inf] * (missing > len(cuts))), missing)


def plain_branch(split, table, row):
    if isinstance(split, Oblique):
        value = 0.0
        for column, weight in zip(split.columns, split.weights, strict=True):
            value += weight * table.columns[column].values[row]
        return split.missing if math.isnan(value) else int(value > split.cut)
    column = table.columns[split.column]
    value = column.values[row]
    if isinstance(split, Levels):
        return next((at for at, group in enumerate(split.groups) if value in group), split.missing)
    if value < 0 if column.kind.has_levels else math.isnan(value):
        return split.missing
    return sum(value > cut for cut in split.cuts)


def plain_totals(problem, rows):
    """(counts, weighted totals or the weighted sum) of some rows."""
    values = problem.target.values[rows]
    weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
    if not problem.classes:
        return [len(rows)], [weights.sum(), (weights * values).sum()]
    classes = range(len(problem.classes))
    return [(values == at).sum() for at in classes], [weights[values == at].sum() for at in classes]


def assert_tally_of(tally, at, problem, rows):
    counts, totals = plain_totals(problem, np.array(rows, int))
    found = tally.totals[at]
    if tally.centre is not None:
        found = [found[0], found[1] + tally.centre * found[0]]
    assert tally.counts[at].tolist() == counts
    np.testing.assert_allclose(found, totals, rtol=1e-10, atol=1e-6)
