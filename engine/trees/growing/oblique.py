"""Sparse linear tests with round weights."""

import math
from collections.abc import Iterator

import numpy as np

from engine.arrays import Array, Floats, Ints, sample_of
from engine.data.core.table import Column, ColumnSpec, Kind
from engine.progress import Progress
from engine.trees.core.splits import Cuts, Oblique, Split, columns_of
from engine.trees.growing.best_splits import Candidate, assessed, column_tests
from engine.trees.growing.subsample import responses, subsample_inputs
from engine.trees.growing.workspace import GrowthInputs

_SAMPLE_ROWS, _MOST_COLUMNS, _CLASSES_TRIED = 10_000, 300, 3
# A test with more columns must gain this share more, or else halve the impurity that is left.
_CLEARLY = 0.15
# Each further column, and each further digit of the weights, must gain this many rows' impurity.
_CHANCE_ROWS = 4.0
_MOST_DIGITS, _NEWTON_STEPS = 3, 12

Terms = tuple[tuple[int, ...], tuple[float, ...]]


def oblique_split(
    growth: GrowthInputs, rows: Ints, greedy: Split, progress: Progress
) -> Oblique | None:
    """A test on two or three continuous columns, if one clearly beats the greedy test."""
    sample = sample_of(rows, _SAMPLE_ROWS)
    single = assessed(growth, sample, greedy)
    chance = _CHANCE_ROWS * (single.impurity + single.gain) / growth.problem.cases(sample)
    proposals = dict(reversed(list(_proposals(growth, sample))))
    cuts = _best_cuts(growth, sample, list(proposals), progress)
    rival = single
    for count in (2, 3):
        scored = [
            (found.gain - chance * (digits + count - len(columns_of(rival.split))), found)
            for ((columns, _), digits), found in zip(proposals.items(), cuts, strict=True)
            if found is not None and len(columns) == count
        ]
        score, found = max(scored, key=lambda pair: pair[0], default=(-math.inf, single))
        if score > rival.gain + min(_CLEARLY * rival.gain, rival.impurity / 2):
            rival = found
    if not isinstance(best := rival.split, Oblique):
        return None
    (exact,) = _best_cuts(growth, rows, [(best.columns, best.weights)], progress)
    return exact.split if exact is not None and isinstance(exact.split, Oblique) else None


def _proposals(growth: GrowthInputs, rows: Ints) -> Iterator[tuple[Terms, int]]:
    """Directions on the best pair of columns and on one more, each with its spare digits."""
    table = growth.problem.table
    usable = [at for at in growth.inputs if table.columns[at].kind is Kind.CONTINUOUS]
    if len(usable) < 2:
        return
    values = np.column_stack([table.columns[at].values[rows] for at in usable])
    known = np.maximum(np.count_nonzero(~np.isnan(values), axis=0), 1)
    weights = np.ones(len(rows)) if growth.weights is None else growth.weights[rows]
    root = np.sqrt(weights / weights.sum())[:, None]
    with np.errstate(all="ignore"):
        values = np.nan_to_num(values - np.nansum(values, axis=0) / known)
        values = (values - (root**2 * values).sum(axis=0)) * root
        std = np.sqrt((values**2).sum(axis=0))
        standard = np.nan_to_num(values / std, posinf=0, neginf=0)
    for response in responses(growth, rows, _CLASSES_TRIED).T:
        reach = standard.T @ (response * root[:, 0])
        kept = np.sort(np.argsort(-np.abs(reach), kind="stable")[:_MOST_COLUMNS])
        for chosen, slopes in _subsets(standard[:, kept].T @ standard[:, kept], reach[kept]):
            if growth.problem.has_classes:
                slopes = _logistic_slopes(standard[:, kept[chosen]] / root, response, root**2)
            if np.all(slopes != 0):
                columns = tuple(usable[at] for at in kept[chosen])
                for digits in range(_MOST_DIGITS):
                    yield (columns, _rounded(slopes / std[kept[chosen]], digits)), digits


def _subsets(correlation: Floats, reach: Floats) -> Iterator[tuple[list[int], Array]]:
    correlation = correlation * (1 - 1e-6)
    np.fill_diagonal(correlation, 1.0)
    explained = reach[:, None] ** 2 + reach**2 - 2 * correlation * np.outer(reach, reach)
    explained /= np.maximum(1 - correlation**2, 1e-12)
    np.fill_diagonal(explained, -1.0)
    pair = sorted(map(int, np.unravel_index(explained.argmax(), explained.shape)))
    inverse = np.linalg.inv(correlation[np.ix_(pair, pair)])
    yield pair, inverse @ reach[pair]
    if len(reach) > 2:
        through = correlation[:, pair] @ inverse
        unexplained = np.maximum(1 - (through * correlation[:, pair]).sum(axis=1), 1e-12)
        added = (reach - through @ reach[pair]) ** 2 / unexplained
        added[pair] = -1.0
        three = sorted([*pair, int(added.argmax())])
        yield three, np.linalg.solve(correlation[np.ix_(three, three)], reach[three])


def _logistic_slopes(values: Floats, in_class: Floats, weights: Floats) -> Floats:
    """A logistic fit follows the rows near the boundary, where far ones pull least squares."""
    design = np.hstack([np.ones_like(weights), values])
    weighted, fitted = (design * weights).T, np.zeros(design.shape[1])
    # A slight ridge keeps the steps finite where the classes part cleanly or columns are alike.
    ridge = 1e-9 * np.eye(len(fitted))
    for _ in range(_NEWTON_STEPS):
        rate = (1 + np.tanh(design @ fitted / 2)) / 2
        curvature = (weighted * (rate * (1 - rate))) @ design + ridge
        step = np.linalg.solve(curvature, weighted @ (in_class - rate) - ridge @ fitted)
        fitted += step
        if np.abs(step).max() < 1e-3:
            break
    return fitted[1:]


def _rounded(slopes: Floats, spare_digits: int) -> tuple[float, ...]:
    """Scaled so that the first weight is 1."""
    return tuple(float(f"{slope / slopes[0]:.{spare_digits}e}") for slope in slopes)


def _best_cuts(
    growth: GrowthInputs, rows: Ints, sums: list[Terms], progress: Progress
) -> list[Candidate | None]:
    table, inputs = growth.problem.table, []
    for at, (columns, weights) in enumerate(sums):
        total = np.zeros(len(rows))
        for column, weight in zip(columns, weights, strict=True):
            total += weight * table.columns[column].values[rows]
        inputs.append(
            Column(ColumnSpec(f"{growth.problem.target.name} {at}", Kind.CONTINUOUS), total)
        )
    found: list[Candidate | None] = [None] * len(sums)
    for split in column_tests(*subsample_inputs(growth, rows, inputs), progress):
        if isinstance(split, Cuts) and math.isfinite(split.cuts[0]):
            oblique = Oblique(*sums[split.column], split.cuts[0], split.missing)
            found[split.column] = assessed(growth, rows, oblique)
    return found
