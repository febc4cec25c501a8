"""Finding the rows of one individual where no column is known to be an id."""

from itertools import combinations

import numpy as np

from engine.arrays import Array, Ints
from engine.data.core.problem import Problem
from engine.data.core.table import Column, Kind
from engine.data.reading.likeness import between_neighbours, target_scores, within_groups

_SAMPLE_ROWS = 20_000
_FEWEST_VALUES, _MOST_ROWS_EACH, _MOST_TRIED = 30, 20, 6
# How many times more pairs of rows must agree in both columns than chance would make agree.
_LEAST_EXCESS = 10
_LEAST_ALIKE = 0.6


def telling_pair(problem: Problem, rows: Ints) -> tuple[str, ...]:
    """Two unrelated inputs, such as height and income, whose values recur together in a few rows.

    Those rows are alike in the target, so a model could recognise them. Empty if there are none.
    """
    rows, found = rows[:_SAMPLE_ROWS], []
    for column in (problem.table.columns[at] for at in problem.inputs):
        values = np.sort(column.present(rows))
        if column.kind is Kind.DATE or len(values) < 0.95 * len(rows):
            continue
        distinct = np.count_nonzero(values[1:] != values[:-1]) + 1
        if _FEWEST_VALUES <= distinct <= len(rows) / 2:
            found.append((distinct, column))
    finest = [column for _, column in sorted(found, key=lambda each: -each[0])[:_MOST_TRIED]]
    codes = [np.unique(column.values[rows], return_inverse=True)[1] for column in finest]
    for (first, firsts), (second, seconds) in combinations(zip(finest, codes, strict=True), 2):
        groups = np.unique(firsts * (seconds.max() + 1) + seconds, return_inverse=True)[1]
        sizes = np.bincount(groups)
        if (
            2 <= np.median(sizes) <= _MOST_ROWS_EACH
            and sizes.max() <= 4 * np.median(sizes)
            and _agreeing(groups) >= _LEAST_EXCESS * _agreeing(firsts) * _agreeing(seconds)
            and within_groups(target_scores(problem.target, rows), groups) >= _LEAST_ALIKE
            and _are_unrelated(first, second, rows, groups)
        ):
            return first.name, second.name
    return ()


def _agreeing(codes: Array) -> float:
    """The share of all pairs of rows that have the same code."""
    sizes = np.bincount(codes)
    return float(sizes @ (sizes - 1) / len(codes) ** 2)


def _are_unrelated(first: Column, second: Column, rows: Ints, groups: Array) -> bool:
    """Not an amount and its square, or a code and its name."""
    number, other = (second, first) if first.kind.has_levels else (first, second)
    if number.kind.has_levels:
        return False
    one_each = rows[np.unique(groups, return_index=True)[1]]
    scores, series = target_scores(number, one_each), np.zeros(len(one_each), np.int32)
    return between_neighbours(scores, other.values[one_each], series)[0] < 0.5
