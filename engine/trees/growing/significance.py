"""CHAID's test of a split, in figures and in words."""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.trees.core.tally import Tally
from engine.trees.kernels.merging import merge_groups
from engine.trees.kernels.records import AMOUNT, COUNT, WEIGHT
from engine.trees.kernels.significance import SQUARES, compare_groups


class Significance(NamedTuple):
    # Chi-square, or F for a numeric target, and its (first) degrees of freedom.
    statistic: float
    freedom: int
    # The natural logarithm, since the p-value itself may be too small for a float.
    log_p: float

    @property
    def log10_p(self) -> float:
        return self.log_p / math.log(10)

    @property
    def p_text(self) -> str:
        """Such as 0.032, 4.1e-7 or, where the digits no longer matter, 1e-5302."""
        power = self.log10_p
        if power >= -3:
            return f"{10**power:.3f}"
        if power < -99:
            return f"1e{round(power)}"
        digits, carry = f"{10 ** (power % 1):.1e}".split("e")
        return f"{digits}e{math.floor(power) + int(carry)}"


def _table_of(branches: Tally) -> tuple[Floats, int]:
    """A count table, and the number of classes."""
    totals, classes = branches.totals, branches.totals.shape[1] if branches.centre is None else 0
    amounts = totals if classes > 2 else totals[:, 1:2]
    table = np.zeros((len(totals), AMOUNT + amounts.shape[1] - SQUARES))
    table[:, COUNT], table[:, WEIGHT] = branches.rows, branches.weight
    table[:, AMOUNT:SQUARES], table[:, SQUARES] = amounts, 0 if classes else totals[:, 2]
    table[:, SQUARES + 1 :] = 1
    return table, classes


def significance(branches: Tally) -> Significance:
    """Of these very branches, with no adjustment for how they were found."""
    table, classes = _table_of(branches)
    return Significance(*compare_groups(table, np.arange(len(table)), classes))


def alike_branches(branches: Tally, in_order: int, alpha: float) -> Ints:
    """For each branch, the first of those that CHAID merges it with. At least two groups stay.

    The first `in_order` branches merge only with their neighbours.
    """
    table, classes = _table_of(branches)
    size = len(table)
    limits, owner = np.tile([-np.inf, np.inf], (size, 1)), np.empty(size + 2, np.int64)
    pairs = np.empty((size, size))
    merge_groups(table, limits, classes, in_order, float(alpha), 0.0, 0, owner, pairs)
    return owner[:size]
