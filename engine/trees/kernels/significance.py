"""CHAID's tests. Their p-values are natural logarithms, because large tables give 1e-5000."""

import math

from engine.arrays import Floats, Ints
from engine.trees.kernels.compiler import inner, kernel
from engine.trees.kernels.records import AMOUNT, COUNT, WEIGHT

# A row of a count table is a node's totals and then three more: the weighted squares of a numeric
# target, and the weight and amount whose ratio is the constrained rate. Class weights are in
# neither of the last two.
SQUARES, RATE_WEIGHT, RATE_AMOUNT = -3, -2, -1

_PRECISION, _TINY, _MOST_TERMS = 1e-15, 1e-300, 10_000


@inner
def _lentz(c: float, d: float, numerator: float, denominator: float) -> tuple[float, float]:
    """One term of a continued fraction, whose value is then multiplied by c * d."""
    c, d = denominator + numerator / c, denominator + numerator * d
    return c if abs(c) > _TINY else _TINY, 1 / (d if abs(d) > _TINY else _TINY)


@inner
def _log_upper_gamma(a: float, x: float) -> float:
    front = a * math.log(x) - x - math.lgamma(a)
    if x < a + 1:
        term = total = 1 / a
        for n in range(1, _MOST_TERMS):
            term *= x / (a + n)
            total += term
            if term < _PRECISION * total:
                break
        return math.log1p(-total * math.exp(front))
    c, d = 1 / _TINY, 1 / (x + 1 - a)
    value = d
    for n in range(1, _MOST_TERMS):
        c, d = _lentz(c, d, n * (a - n), x + 1 - a + 2 * n)
        value *= c * d
        if abs(c * d - 1) < _PRECISION:
            break
    return front + math.log(value)


@inner
def _log_beta(a: float, b: float, x: float, rest: float) -> float:
    """Of the regularised incomplete beta function. `rest` is 1 - x."""
    mirrored = x > (a + 1) / (a + b + 2)
    if mirrored:
        a, b, x, rest = b, a, rest, x
    c, d, value = 1 / _TINY, 1.0, 1.0
    for n in range(1, _MOST_TERMS):
        m = n // 2
        top = -(a + m) * (a + b + m) if n % 2 else m * (b - m)
        c, d = _lentz(c, d, top * x / ((a + n - 1) * (a + n)), 1.0)
        value *= c * d
        if abs(c * d - 1) < _PRECISION:
            break
    front = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    found = front + a * math.log(x) + b * math.log(rest) + math.log(value / a)
    return math.log1p(-math.exp(found)) if mirrored else found


@kernel
def compare_groups(table: Floats, groups: Ints, classes: int) -> tuple[float, int, float]:
    """Whether these rows of a table differ: (chi-square or F, degrees of freedom, log p).

    Weights are scaled to add up to the count. Empty groups and classes are left out.
    """
    count = weight = squares = 0.0
    freedom = -1
    for at in groups:
        count += table[at, COUNT]
        weight += table[at, WEIGHT]
        squares += table[at, SQUARES]
        freedom += int(table[at, WEIGHT] > 0)
    statistic, present = 0.0, 0
    for output in range(classes if classes > 2 else 1):
        total = between = 0.0
        for at in groups:
            total += table[at, AMOUNT + output]
        mean = total / weight
        for at in groups:
            if table[at, WEIGHT] > 0:
                between += (table[at, AMOUNT + output] - mean * table[at, WEIGHT]) ** 2 / table[
                    at, WEIGHT
                ]
        if classes == 0:
            spare = count - freedom - 1
            if freedom < 1 or spare < 1 or between <= 1e-14 * squares:
                return 0.0, freedom, 0.0
            within = max(squares - mean * total - between, 1e-14 * squares)
            whole = within + between
            log_p = _log_beta(spare / 2, freedom / 2, within / whole, between / whole)
            return between * spare / (within * freedom), freedom, log_p
        if mean > 0 and mean < 1:
            statistic += between / (mean if classes > 2 else mean * (1 - mean)) * count / weight
            present += 1 if classes > 2 else 2
    freedom *= max(present - 1, 0)
    if freedom < 1 or statistic < 1e-20:
        return 0.0, max(freedom, 0), 0.0
    return statistic, freedom, _log_upper_gamma(freedom / 2, statistic / 2)


@inner
def _log_add(first: float, second: float) -> float:
    high, low = max(first, second), min(first, second)
    return high + math.log1p(math.exp(low - high)) if low > -math.inf else high


@inner
def _log_choose(n: int, k: int) -> float:
    if k < 0 or k > n:
        return -math.inf
    return math.lgamma(n + 1.0) - math.lgamma(k + 1.0) - math.lgamma(n - k + 1.0)


@inner
def log_groupings(bands: int, groups: int, ordered: bool, floating: bool, work: Floats) -> float:
    """Bonferroni's multiplier: the ways to merge so many bands into so many groups (Kass, 1980).

    With `floating`, one of the ordered bands may join any group.
    """
    if ordered and floating:
        joined = math.log(groups) + _log_choose(bands - 2, groups - 1)
        return _log_add(_log_choose(bands - 2, groups - 2), joined)
    if ordered:
        return _log_choose(bands - 1, groups - 1)
    # Stirling numbers of the second kind, a row at a time.
    for size in range(groups + 1):
        work[size] = 0.0 if size == 1 else -math.inf
    for _ in range(bands - 1):
        for size in range(groups, 1, -1):
            work[size] = _log_add(math.log(size) + work[size], work[size - 1])
    return float(work[groups])
