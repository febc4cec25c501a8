"""Values to be scored that lie far outside the range that training had."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from engine.arrays import Floats
from engine.data.core.formatting import counted, rounded_number, value_text
from engine.data.core.naming import quoted
from engine.data.core.table import Column, Kind
from engine.data.reading.number_columns import look_like_fractions
from engine.data.reading.number_text import has_share


def _ends(values: Floats) -> tuple[float, float]:
    return float(np.fmin.reduce(values)), float(np.fmax.reduce(values))


def range_note(trained: Column, values: Floats, place: Callable[[int], str]) -> list[str]:
    """Far is more than the range's own width beyond either end, or all on a far smaller scale."""
    low, high = _ends(trained.values)
    width = (high - low) or abs(high)
    far = (values < low - width) | (values > high + width)
    if trained.kind is Kind.CONTINUOUS and _are_shrunk(values, trained.values):
        far = np.abs(values) > 0
    if not far.any():
        return []

    def shown(value: float) -> str:
        timed = trained.kind is Kind.DATE or trained.spec.has_time
        return value_text(trained.spec, value) if timed else rounded_number(value, 4, (low, high))

    row, most = int(far.argmax()), 2 * far.sum() > (~np.isnan(values)).sum()
    return [
        f"{quoted(trained.name)}: {counted(int(far.sum()), 'row')} far outside the training file's "
        f"range of {shown(low)} to {shown(high)}, such as {shown(values[row])} in {place(row)}."
        + " Check that both files use the same unit."
        * bool(most and trained.kind is not Kind.DATE)
    ]


def _sizes(values: Floats) -> Floats:
    sizes = np.abs(values[:: len(values) // 100_000 + 1])
    return sizes[sizes > 0]


def _are_shrunk(values: Floats, trained: Floats) -> bool:
    """Amounts in euros where training had cents may stay within the range, at its very bottom."""
    sizes, usual = _sizes(values), _sizes(trained)
    if not len(sizes) or not len(usual):
        return False
    if sizes.max() < usual.min() / 2:
        return bool(len(sizes) > 2 or sizes.max() < usual.min() / 10)
    return bool(len(sizes) >= 10 and 20 * np.median(sizes) < np.median(usual) > 4 * sizes.max())


def percent_shift(trained: Column, values: Floats, signed: bool, formatted: bool) -> int:
    """The places by which the point must move to bring percentages to training's scale.

    They were `signed` text, or a workbook's cells `formatted` as percent, or else bare numbers.
    """
    text, known = trained.spec.text, trained.values
    had_signs = any(map(has_share, text.forms))
    if signed:
        places = 2 if text.fractions else -2
        # If training had bare numbers, the scale at which the signs were read is only a guess.
        misfit = text.unrecorded and _fit_when_moved(values, known, places)
        return places * (not had_signs and (misfit or _alike_when_moved(values, known, places)))
    if formatted and had_signs:
        return 0 if text.fractions else 2
    if formatted:
        as_points = not (text.fractions or look_like_fractions(known)) and _gap(values, known) < -1
        return 2 * (as_points or _alike_when_moved(values, known, 2))
    places = -2 if text.fractions else 2
    fits = _fit_when_moved, _alike_when_moved
    return places * (had_signs and any(fit(values, known, places) for fit in fits))


def _gap(values: Floats, trained: Floats) -> float:
    """The powers of ten by which the usual size of the values is above training's."""
    sizes, usual = _sizes(values), _sizes(trained)
    return float(np.log10(np.median(sizes) / np.median(usual))) if len(sizes) * len(usual) else 0


def _alike_when_moved(values: Floats, trained: Floats, places: int) -> bool:
    return len(_sizes(values)) >= 5 and abs(_gap(values, trained) + places) < 0.5


def _fit_when_moved(values: Floats, trained: Floats, places: int) -> bool:
    """Whether the values are outside training's sizes, and among them with their point moved."""
    sizes, usual = _sizes(values), _sizes(trained)
    if not len(sizes) or not len(usual):
        return False
    size, low, high = float(np.median(sizes)), usual.min() / 2, usual.max() * 2
    return bool(not low <= size <= high and low <= size * 10.0**places <= high)


def moved(values: Floats, places: int) -> Floats:
    """Times a power of ten, as if the decimal point were moved in writing."""
    distinct, positions = np.unique(values, return_inverse=True)
    shifted = [float(f"{value * 10.0**places:.15g}") for value in distinct.tolist()]
    return np.array(shifted)[positions]
