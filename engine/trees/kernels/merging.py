"""Merging a column's bands into branches: those that are alike, too small or out of bounds.

A band is a level, or an interval of a number. `limits` has a row for each: the lowest and the
highest rate that a branch which holds it may have.
"""

import math

from engine.arrays import Floats, Ints
from engine.trees.kernels.compiler import inner, kernel
from engine.trees.kernels.records import COUNT, WEIGHT
from engine.trees.kernels.significance import RATE_AMOUNT, RATE_WEIGHT, compare_groups

LOW, HIGH = range(2)


@inner
def rate_of(totals: Floats) -> float:
    return float(totals[RATE_AMOUNT] / totals[RATE_WEIGHT])


@inner
def is_allowed(totals: Floats, low: float, high: float, least: float) -> bool:
    return bool(totals[COUNT] >= least and totals[WEIGHT] > 0 and low <= rate_of(totals) <= high)


@inner
def add_totals(totals: Floats, added: Floats, sign: float) -> None:
    for at in range(len(totals)):
        totals[at] += sign * added[at]


@inner
def narrow(limits: Floats, other: Floats) -> None:
    limits[LOW], limits[HIGH] = max(limits[LOW], other[LOW]), min(limits[HIGH], other[HIGH])


@kernel
def merge_groups(
    table: Floats,
    limits: Floats,
    classes: int,
    in_order: int,
    alpha: float,
    least: float,
    direction: int,
    owner: Ints,
    log_p: Floats,
) -> int:
    """Merge rows of `table` into earlier ones, and return how many are left.

    The first `in_order` rows merge only with their neighbours, and their rates must go in
    `direction`. Likeness never merges the last two. `owner` gets the row that each has ended in,
    and has room for two more. `log_p` has room for every pair.
    """
    size = left = len(table)
    pair = owner[size : size + 2]
    for first in range(size):
        owner[first] = first
        for second in range(size):
            log_p[first, second] = math.nan
    while left > 1:
        faulty = -1
        for at in range(size):
            if owner[at] == at and (faulty < 0 or table[at, COUNT] < table[faulty, COUNT]):
                fine = is_allowed(table[at], limits[at, LOW], limits[at, HIGH], least)
                faulty = faulty if fine else at
        # The likest pair of all, and the likest that mends a fault.
        likest = mending = (-math.inf, -1, -1)
        for first in range(size):
            is_next = True
            for second in range(first + 1, size if owner[first] == first else 0):
                if owner[second] != second or (second < in_order and not is_next):
                    continue
                is_next = False
                if math.isnan(log_p[first, second]):
                    pair[0], pair[1] = first, second
                    log_p[first, second] = compare_groups(table, pair, classes)[2]
                # Rounding errors must not decide between equal pairs.
                found = log_p[first, second]
                if found > likest[0] + 1e-9:
                    likest = (found, first, second)
                step = direction * (rate_of(table[second]) - rate_of(table[first]))
                mends = first == faulty or second == faulty or (second < in_order and step < 0)
                if mends and found > mending[0] + 1e-9:
                    mending = (found, first, second)
        _, kept, gone = likest if left > 2 and likest[0] > math.log(alpha) else mending
        if kept < 0:
            break
        add_totals(table[kept], table[gone], 1.0)
        narrow(limits[kept], limits[gone])
        for at in range(size):
            owner[at] = kept if owner[at] == gone else owner[at]
            log_p[at, kept] = log_p[kept, at] = math.nan
        left -= 1
    return left
