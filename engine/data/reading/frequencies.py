"""Recognising a frequency table: a row for each combination of categories, with its count."""

import re
from collections.abc import Sequence

import numpy as np

from engine.data.core.table import Column, Kind

_FREQUENCY = re.compile(
    r"freq|frequency|frequenza|fre[cq]u[eê]ncia|häufigkeit|fréquence|effectifs?"
)
# These also name a measurement, such as insects on a plant or the trials of an experiment.
_COUNT = re.compile(
    r"n|counts?|cases|anzahl|conteggio|contagem|recuento|count of .+|(n|num|row|record|case) ?count"
    r"|(n|num|number)( of)? ?(cases|rows|records|people|persons|respondents|patients|customers)"
)
_TIME = re.compile(r"year|yr|quarter|month|week|day|date|time")
_MOST_CODES = 12
# The pairs of equal rows that a table of single cases would be expected to have. A two-by-two
# table has 1.5.
_FEWEST_PAIRS_EXPECTED = 1.49


def holds_counts(column: Column) -> bool:
    """Whether it has whole numbers from 0 upward, and nothing else but blanks."""
    if column.kind is not Kind.CONTINUOUS:
        return False
    values = column.present()
    return bool(len(values)) and not ((values < 0) | (values % 1 != 0)).any()


def is_frequency(column: Column, columns: Sequence[Column]) -> bool:
    """Whether it counts the cases of each combination of the other `columns`."""
    name = " ".join(re.findall(r"[^\W_]+", column.name.lower()))
    plainly = bool(_FREQUENCY.fullmatch(name))
    if not (plainly or _COUNT.fullmatch(name)) or column.has_missing or not holds_counts(column):
        return False
    others = [each for each in columns if each is not column]
    if len(others) < 2 or column.values.max() < 2 or not np.ptp(column.values):
        return False
    if not plainly and not any(each.kind.has_levels for each in others) and len(others) < 3:
        return False
    size = len(column.values)
    cells, pairs = np.zeros(size, np.int64), size * (size - 1) / 2
    for other in others:
        _, codes, sizes = np.unique(other.values, return_inverse=True, return_counts=True)
        is_series = other.kind is Kind.DATE or _TIME.search(other.name.lower())
        if len(sizes) > _MOST_CODES and (is_series or not (plainly or other.kind.has_levels)):
            return False
        more = np.unique(cells * len(sizes) + codes, return_inverse=True)[1]
        # A column that follows from the earlier ones, such as an age group, parts no more rows.
        if more.max() > cells.max():
            cells, pairs = more, pairs * ((sizes / size) ** 2).sum()
        elif not plainly and len(sizes) > 1:
            return False
    return bool(cells.max() + 1 == size and pairs >= _FEWEST_PAIRS_EXPECTED)
