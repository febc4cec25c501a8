"""Values to be scored that lie far outside the range that training had."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from engine.arrays import Floats
from engine.data.core.formatting import counted, rounded_number, value_text
from engine.data.core.naming import quoted
from engine.data.core.table import Column, Kind
from engine.data.reading.findings import Finding
from engine.data.reading.number_columns import look_like_fractions
from engine.data.reading.number_text import has_share


def _ends(values: Floats) -> tuple[float, float]:
    return float(np.fmin.reduce(values)), float(np.fmax.reduce(values))


class RangeCheck:
    """Far is more than the range's own width beyond either end, or all on a far smaller scale."""

    def __init__(self, trained: Column) -> None:
        self._trained = trained
        self._low, self._high = _ends(np.append(_ends(trained.values), trained.spec.unsampled))
        self._far, self._nonzero = Finding(), Finding()
        self._known, self._step, self._spread = 0, 1, np.empty(0)

    def add(self, values: Floats, first_row: int) -> None:
        def cell(row: int) -> str:
            return self._shown(values[row])

        width = (self._high - self._low) or abs(self._high)
        far = (values < self._low - width) | (values > self._high + width)
        self._far.add_rows(far, first_row, cell)
        self._nonzero.add_rows(np.abs(values) > 0, first_row, cell)
        self._known += int(np.count_nonzero(values == values))
        self._spread = np.append(self._spread, values[-first_row % self._step :: self._step])
        while len(self._spread) > 20_000:
            self._step, self._spread = 2 * self._step, self._spread[::2]

    def _shown(self, value: float) -> str:
        spec = self._trained.spec
        if spec.kind is Kind.DATE or spec.has_time:
            return value_text(spec, value)
        return rounded_number(value, 4, (self._low, self._high))

    def notes(self, place: Callable[[int], str]) -> list[str]:
        trained = self._trained
        shrunk = trained.kind is Kind.CONTINUOUS and _are_shrunk(self._spread, trained.values)
        if not (far := self._nonzero if shrunk else self._far).count:
            return []
        (row, cell), most = far.examples[0], 2 * far.count > self._known
        return [
            f"{quoted(trained.name)}: {counted(far.count, 'row')} far outside the training file's "
            f"range of {self._shown(self._low)} to {self._shown(self._high)}, such as {cell} in "
            f"{place(row)}."
            + " Check that both files use the same unit."
            * (most and trained.kind is not Kind.DATE)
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
