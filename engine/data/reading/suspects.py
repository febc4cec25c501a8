"""Columns that deserve a second look: likely leaks of the target, and undeclared missing codes."""

import re

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.data.core.cases import sampled_rows
from engine.data.core.events import event_choices
from engine.data.core.formatting import exact_number
from engine.data.core.problem import Problem
from engine.data.core.roles import Role, Roles
from engine.data.core.table import Column, Kind, Table
from engine.data.reading.conversion import converted

FAR_OFF = "Far from the other values, and perhaps a code for no value"
# The share of the errors of guessing that an almost perfect column leaves.
_MOST_CLASS_ERRORS, _MOST_SQUARED_ERROR = 0.04, 0.01
_SCREENED_ROWS, _SAMPLE_ROWS = 2_000, 50_000
_MOST_CODES, _FEWEST_CODED = 3, 3
_CODE = re.compile(r"-?(9+[6-9]|8{3,}|7{3,}|9+\.9+)|-[7-9]")


def perfect_predictors(table: Table, roles: Roles) -> list[str]:
    """Inputs that alone give the target or the event of nearly all rows, as a leak does."""
    found = _predictors_of(table[roles.target], table, roles)
    if roles.event is not None and event_choices(event := table[roles.event]):
        classes = event if event.kind.has_levels else converted(event, Kind.NOMINAL)[0]
        found += _predictors_of(classes, table, roles)
    return list(dict.fromkeys(found))


def _predictors_of(target: Column, table: Table, roles: Roles) -> list[str]:
    rows = np.flatnonzero(~target.missing())
    if roles.count is not None:
        rows = sampled_rows(rows, Problem(table, roles).counts, _SAMPLE_ROWS)
    if len(rows) < 6 or np.ptp(target.values[rows]) == 0:
        return []
    # Nearly every column fails on a small sample.
    few, many = (_spread_over(target, rows, most) for most in (_SCREENED_ROWS, _SAMPLE_ROWS))
    return [
        column.name
        for column in table.columns
        if roles.of(column.name) is Role.INPUT
        and (len(few) == len(many) or _predicts(column, target, few, screening=True))
        and _predicts(column, target, many, screening=False)
    ]


def _spread_over(target: Column, rows: Ints, most: int) -> Ints:
    """About so many rows, with some from outside the commonest class, however rare they are."""
    sample = rows[:: max(len(rows) // most, 1)]
    if len(sample) < len(rows) and target.kind.has_levels:
        others = rows[target.values[rows] != np.bincount(target.values[sample]).argmax()]
        if len(others) < len(rows) / 20:
            return np.union1d(sample, others[:: max(20 * len(others) // most, 1)])
    return sample


def _predicts(column: Column, target: Column, rows: Ints, screening: bool) -> bool:
    """With blanks as a value of their own or, if most rows have a value, without them."""
    values, outcomes = column.values[rows], target.values[rows]
    blank = Column(column.spec, values).missing()
    trials = [(np.where(blank, np.inf, values), outcomes)]
    if 0 < 2 * blank.sum() <= len(rows):
        trials.append((values[~blank], outcomes[~blank]))
    limit = _MOST_CLASS_ERRORS if target.kind.has_levels else _MOST_SQUARED_ERROR
    for values, outcomes in trials:
        if len(values) < 6 or np.ptp(outcomes) == 0:
            continue
        distinct, cells = np.unique(values, return_inverse=True)
        ordered, left = not column.kind.has_levels, 1.0
        # Values that hardly repeat fit any target, unless they also put it in order.
        if 3 * len(distinct) <= len(values) or (screening and not ordered):
            left = _left_by_value(cells, outcomes, target.kind.has_levels)
        if ordered:
            by_order = _left_by_cuts if target.kind.has_levels else _left_by_rank
            left = min(left, by_order(cells, outcomes))
        if left <= limit * (3 if screening else 1):
            return True
    return False


def _left_by_value(cells: Ints, outcomes: Array, has_classes: bool) -> float:
    """The share of error left when each value has a prediction of its own."""
    sizes = np.bincount(cells)
    if not has_classes:
        errors = outcomes - (np.bincount(cells, outcomes) / sizes)[cells]
        return float(errors @ errors / max(len(cells) - len(sizes), 1) / outcomes.var())
    pairs, counts = np.unique(cells * (int(outcomes.max()) + 1) + outcomes, return_counts=True)
    right = np.zeros(len(sizes), np.int64)
    np.maximum.at(right, pairs // (int(outcomes.max()) + 1), counts)
    return float((len(cells) - right.sum()) / (len(cells) - np.bincount(outcomes).max()))


def _left_by_cuts(cells: Ints, outcomes: Ints) -> float:
    """The share of error left when each class has one range of the values."""
    sizes = np.bincount(outcomes)
    present = np.flatnonzero(sizes)
    # With a row or two in each class, any column puts the classes in order.
    if 3 * len(present) > len(cells):
        return 1.0
    most_right = np.zeros(cells.max() + 2)
    for label in present[np.argsort(np.bincount(outcomes, cells)[present] / sizes[present])]:
        below = np.r_[0, np.cumsum(np.bincount(cells[outcomes == label], None, cells.max() + 1))]
        most_right = below + np.maximum.accumulate(most_right - below)
    return float((len(cells) - most_right[-1]) / (len(cells) - sizes.max()))


def _left_by_rank(cells: Ints, outcomes: Floats) -> float:
    """One less the square of Spearman's correlation."""
    if not cells.any():
        return 1.0
    places = (cells, np.unique(outcomes, return_inverse=True)[1])
    ranks = [(np.cumsum(np.bincount(each)) - np.bincount(each) / 2)[each] for each in places]
    return float(1 - np.asarray(np.corrcoef(ranks))[0, 1] ** 2)


def suspected_codes(table: Table, roles: Roles) -> dict[str, list[str]]:
    """The far-off codes of each input that has any, and of the target."""
    used = (each for each in table.columns if roles.of(each.name) in (Role.INPUT, Role.TARGET))
    return {column.name: codes for column in used if (codes := far_off_codes(column))}


def far_off_codes(column: Column) -> list[str]:
    """Repeated values, such as -999, that lie so far from the others that they look like codes."""
    spec = column.spec
    if spec.kind is not Kind.CONTINUOUS or spec.has_time or spec.formula:
        return []
    sample = column.present(slice(None, None, max(len(column.values) // _SAMPLE_ROWS, 1)))
    values, counts = np.unique(sample, return_counts=True)
    low, high = _codes_at_start(values, counts), _codes_at_start(values[::-1], counts[::-1])
    # Codes at one end hide those at the other.
    if high and not low:
        low = _codes_at_start(values[: -len(high)], counts)
    elif low and not high:
        high = _codes_at_start(values[len(low) :][::-1], counts[::-1])
    named = {value for _, value in spec.text.named}
    return [exact_number(code) for code in sorted({*low, *high} - named)]


def _codes_at_start(values: Floats, counts: Ints) -> list[float]:
    """`values` are distinct, and sorted from the end to be looked at."""
    for count in range(min(_MOST_CODES, len(values) - 2), 0, -1):
        codes, others = values[:count], values[count:]
        if counts[:count].max() < _FEWEST_CODED or not codes.all():
            continue
        gap, span = abs(others[0] - codes[-1]), abs(others[-1] - others[0])
        varied = len(others) >= 10
        if all(_CODE.fullmatch(exact_number(code)) for code in codes):
            far = gap > span * (1 if varied else 3) or (codes.max() < 0 <= others.min())
        else:
            # The mean of the top incomes, in place of each, is no missing code.
            lone = count == 1 and varied and (codes[0] < 0 or codes[0] % 100 == 0)
            only_negative = codes[0] <= -1 and others.min() >= 0 and counts[0] > counts[1]
            far = lone and (gap > 3 * span or (only_negative and codes[0].is_integer()))
        if far:
            return list(codes.tolist())
    return []
