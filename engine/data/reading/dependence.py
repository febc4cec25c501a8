"""Choosing how rows are dealt, from the ways in which a table's rows depend on each other."""

import numpy as np

from engine.arrays import Array, Ints, sample_of
from engine.data.core.dealing import Dealing, groups_of, renumbered, value_hashes
from engine.data.core.naming import words_of
from engine.data.core.problem import Problem
from engine.data.core.roles import Role
from engine.data.core.table import Column, Kind
from engine.data.reading.likeness import between_neighbours, target_scores, within_groups
from engine.data.reading.repeating_ids import is_repeating_id
from engine.data.reading.shared_values import telling_pair

_SAMPLE_ROWS = 50_000
_FEWEST_GROUPS, _FEWEST_COPIED = 5, 8
# Fewer repeats than this share of the rows, or of a class's rows, hardly move a figure.
_LEAST_REPEATED = 0.05
# How clearly the target must follow its neighbours in time: a correlation, and its z score.
_LEAST_CORRELATION, _LEAST_Z, _FEWEST_DATES = 0.3, 3.0, 12
_MOST_TRIED = 4
_TIME_NAMES = frozenset(["date", "year", "yr", "quarter", "month", "week", "day", "period"])
# With more rows than a year has months, a year is more likely a property, such as a car's.
_MOST_IN_A_STEP = 12
_BIRTH_WORDS = frozenset(["birth", "birthdate", "birthday", "born", "dob", "nascimento", "nascita"])


def propose_dealing(problem: Problem, share: float = 1.0) -> Dealing:
    """By a repeating id or by time, whichever ties rows closer; else by copies; else at random.

    In a sample that is this `share` of its source, a row keeps its twin only so often.
    """
    rows = np.flatnonzero(problem.usable).astype(np.int32)
    if len(rows) < 2 * _FEWEST_GROUPS:
        return Dealing(automatic=True)
    in_group, group = _closest_group(problem, rows, share)
    in_time, dates = _closest_dates(problem, sample_of(rows, _SAMPLE_ROWS), group is None)
    if dates is not None and in_time > in_group:
        return Dealing(by=dates, automatic=True)
    if group is not None:
        return Dealing(group=group, automatic=True)
    copies = _copy_columns(problem, rows) if has_copies(problem, rows, share) else ()
    if not copies and problem.roles.count is None and (pair := telling_pair(problem, rows)):
        # By making an id an input, the analyst says that new rows come from the same individuals.
        inputs = (problem.table.columns[at] for at in problem.inputs)
        if not any(is_repeating_id(x, problem.target, problem.table, share) for x in inputs):
            copies = pair
    return Dealing(copies=copies, automatic=True)


def input_names(problem: Problem) -> tuple[str, ...]:
    return tuple(problem.table.columns[at].name for at in problem.inputs)


def _copy_columns(problem: Problem, rows: Ints) -> tuple[str, ...]:
    """The inputs and, only if they are too coarse to tell rows apart, the target.

    Parting equal inputs by their target would train on just the rows that contradict a test row.
    """
    table, names, target = problem.table, input_names(problem), problem.roles.target
    sample = sample_of(rows, _SAMPLE_ROWS)
    keys = np.zeros(len(sample), np.uint64)
    for name in names:
        keys += value_hashes(table, name, sample)
    with_target = keys + value_hashes(table, target, sample)
    coarse = 2 * (len(sample) - _repeats(keys)) < len(sample) - _repeats(with_target)
    return (*names, target) if coarse else names


def _closest_group(problem: Problem, rows: Ints, share: float) -> tuple[float, str | None]:
    """Of the ids that repeat, the one whose rows are most alike in the target."""
    found = {}
    for column in problem.table.columns:
        role = problem.roles.of(column.name)
        if role is Role.IDENTIFIER or (
            role is Role.IGNORED and is_repeating_id(column, problem.target, problem.table, share)
        ):
            if (np.diff(column.values) > 0).all():
                continue
            groups = renumbered(groups_of(column)[rows])
            sizes = np.bincount(groups)
            repeats = len(sizes) <= (1 - _LEAST_REPEATED) * len(rows)
            repeats |= int(np.count_nonzero(sizes > 1)) >= _LEAST_REPEATED * share * len(rows)
            if repeats and len(sizes) >= _FEWEST_GROUPS and 2 * sizes.max() <= len(rows):
                found[column.name] = groups
    if not found:
        return 0.0, None
    # Whole groups, up to about the sample's size.
    likeness = {}
    for name, groups in found.items():
        members = rows
        if share < 1 and np.count_nonzero(np.bincount(groups) > 1) >= _FEWEST_GROUPS:
            # Most of a sample's rows may stand alone, and would crowd out those that tell.
            shared = np.bincount(groups)[groups] > 1
            members, groups = rows[shared], renumbered(groups[shared])
        step = min(-(-len(members) // _SAMPLE_ROWS), groups.max() // _FEWEST_GROUPS + 1)
        kept = groups % step == 0
        scores = target_scores(problem.target, members[kept])
        likeness[name] = within_groups(scores, groups[kept] // step)
    closest = max(likeness, key=likeness.__getitem__)
    return likeness[closest], closest


def _closest_dates(problem: Problem, rows: Ints, in_series: bool) -> tuple[float, str | None]:
    """The date column along which the target follows its neighbours, if any.

    With `in_series`, it may also do so within the levels of an input, such as a shop's sales,
    and a plain number may stand for the date.
    """
    table = problem.table
    # Times of follow-up shorten toward the end of any study.
    if problem.roles.event is not None:
        return 0.0, None
    dated = [
        column
        for column in table.columns
        if (column.kind is Kind.DATE or (in_series and _numbers_a_series(column)))
        and column is not problem.target
        and not _BIRTH_WORDS.intersection(words_of(column.name))
    ]
    nominal = [table.columns[at] for at in problem.inputs if table.columns[at].kind is Kind.NOMINAL]
    nominal = [each for each in nominal if len(each.levels) * _FEWEST_DATES <= len(rows)]
    nominal.sort(key=lambda each: -len(each.levels))
    best: tuple[float, str | None] = (0.0, None)
    for column in dated[:_MOST_TRIED]:
        known = rows[~np.isnan(column.values[rows])]
        if len(known) < 0.9 * len(rows) or len(np.unique(column.values[known])) < _FEWEST_DATES:
            continue
        correlation = _in_time(problem.target, column, known, nominal[: _MOST_TRIED * in_series])
        if correlation >= _LEAST_CORRELATION and correlation > best[0]:
            best = correlation, column.name
    return best


def _numbers_a_series(column: Column) -> bool:
    """Whether it is a plain number for the time, such as a year, that runs down the table."""
    if column.kind is not Kind.CONTINUOUS or column.name.strip().lower() not in _TIME_NAMES:
        return False
    steps = np.diff(column.values)
    in_order = (steps >= 0).all() or (steps <= 0).all()
    return bool(in_order and len(column.values) <= _MOST_IN_A_STEP * (np.count_nonzero(steps) + 1))


def _in_time(target: Column, dates: Column, rows: Ints, nominal: list[Column]) -> float:
    scores, times = target_scores(target, rows), dates.values[rows]
    for series in (np.zeros(len(rows), np.int32), *(each.values[rows] + 1 for each in nominal)):
        correlation, z = between_neighbours(scores, times, series)
        if correlation >= _LEAST_CORRELATION and z >= _LEAST_Z:
            return correlation
    return 0.0


def has_copies(problem: Problem, rows: Ints, share: float = 1.0) -> bool:
    """Whether far more rows are equal, in the inputs and the target, than chance gives.

    Neither test assumes that the columns are independent, which real ones never are.
    """
    table, names = problem.table, input_names(problem)
    if not names or problem.roles.count is not None:
        return False
    taken = slice(None) if len(rows) == table.row_count else rows
    keys = value_hashes(table, problem.roles.target, taken)
    for done, name in enumerate(names, 1):
        keys += value_hashes(table, name, taken)
        # Most tables' rows differ within their first few columns.
        if done.bit_count() == 1 and _repeats(keys) < _FEWEST_COPIED:
            return False
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    labels = problem.target.values[rows[first]] if problem.has_classes else np.zeros_like(first)
    extra, whole = np.bincount(labels, counts - 1), np.bincount(labels, counts)
    if not ((extra >= _FEWEST_COPIED) & (extra >= _LEAST_REPEATED * share * whole)).any():
        return False
    if _copied_equally_often(counts):
        return True
    # By chance, rows that differ in just one column outnumber those that differ in none.
    copied, distinct, examples = np.count_nonzero(counts > 1), keys[first], rows[first]
    compared = (*names, problem.roles.target)
    near = (_repeats(distinct - value_hashes(table, name, examples)) for name in compared)
    return bool(copied >= _FEWEST_COPIED) and all(2 * each < copied for each in near)


def _repeats(keys: Array) -> int:
    ordered = np.sort(keys)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def _copied_equally_often(counts: Ints) -> bool:
    """Whether rows that stand k times far outnumber those that stand k - 1 and k + 1 times.

    For independent rows from any distribution, f(k)² ≤ f(k - 1) f(k + 1) (k + 1) / k on average.
    """
    often = np.r_[np.bincount(counts), 0]
    beside = np.sqrt((often[1:-2] + 1.0) * (often[3:] + 1.0))
    return bool(((often[2:-1] >= 20) & (often[2:-1] > 8 * beside)).any())
