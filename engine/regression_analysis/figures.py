"""Estimates, intervals and p-values as text."""

import math

from engine.data.core.formatting import rounded_number
from engine.regression_analysis.results import Estimate


def number_text(value: float, digits: int = 3) -> str:
    """A number to so many significant digits, keeping trailing zeros."""
    if value != value:
        return ""
    size = abs(value)
    if 1e-5 <= size < 10 ** (digits - 1):
        text = f"{value:.{digits - 1 - math.floor(math.log10(size))}f}"
    else:
        text = f"{value:.{digits}g}" if size >= 1e9 else rounded_number(value + 0.0, digits)
    return text.replace("-", "−")


def ratio(logarithm: float) -> float:
    return math.inf if logarithm > 700 else math.exp(logarithm)


def ratio_text(value: float) -> str:
    """A ratio as text, with enough digits to show on which side of 1 it lies."""
    gap = abs(value - 1)
    return (
        f"{value:.{1 - math.floor(math.log10(gap))}f}"
        if 1e-9 < gap < 0.01
        else number_text(value, 4)
    )


def effect_parts(estimate: Estimate, as_ratio: bool) -> tuple[str, str]:
    """The effect and its interval, such as "1.85" and "1.20 to 2.86"."""
    values = (estimate.value, estimate.low, estimate.high)
    width = estimate.high - estimate.low
    # Enough decimals to tell the ends of the interval apart.
    needed = 1 - math.floor(math.log10(width)) if 0 < width < math.inf else 2
    if as_ratio:
        sizes = [ratio(value) for value in values]
        places = min(needed, 8) if width < 0.03 else 3 if min(sizes) < 0.1 else 2
        texts = [
            f"{size:.{places}f}" if 0.002 <= size < 10 else number_text(size, 3 if size > 1 else 2)
            for size in sizes
        ]
    elif needed <= 6 and width == width and abs(estimate.value) < 1e9:
        places = max(needed, 2 if abs(estimate.value) < 10 and width < 10 else 0)
        texts = [f"{value:z,.{places}f}".replace("-", "−") for value in values]
    else:
        texts = [number_text(value) for value in values]
    return texts[0], f"{texts[1]} to {texts[2]}" if texts[1] else ""


def effect_text(estimate: Estimate, as_ratio: bool) -> str:
    effect, interval = effect_parts(estimate, as_ratio)
    return f"{effect} ({interval})" if interval else effect
