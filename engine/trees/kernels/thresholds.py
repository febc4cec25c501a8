"""Where a cut goes between two values."""

import math

from engine.trees.kernels.compiler import kernel


@kernel
def cut_between(low: float, high: float, is_date: bool) -> float:
    """A value with low <= cut < high that is short to write.

    It is the shortest decimal within a tenth of the gap from the midpoint, or for dates the last
    whole day, hour, minute or second up to the midpoint.
    """
    middle, half_gap = low / 2 + high / 2, high / 2 - low / 2
    if is_date:
        for unit in (86400.0, 3600.0, 60.0, 1.0):
            cut = middle - middle % unit
            if low <= cut < high:
                return cut
    if 1e-20 < half_gap < 1e20:
        first = -math.floor(math.log10(half_gap)) - 1
        for places in range(first, first + 3):
            # Powers of ten up to 1e22 are exact, so the result is the decimal's nearest float.
            power = 1.0
            for _ in range(abs(places)):
                power *= 10.0
            scaled = middle * power if places >= 0 else middle / power
            if abs(scaled) < 1e15:
                whole = float(math.floor(scaled + 0.5))
                cut = whole / power if places >= 0 else whole * power
                if abs(cut - middle) < 0.1999 * half_gap and low <= cut < high:
                    return cut
    return middle if low <= middle < high else low
