"""32-bit floats as the decimals that they stand for: 0.1, and not 0.10000000149."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Array, Floats
from engine.data.reading.texts import as_arrow, as_numpy

# Short enough for the temporary arrays to stay in the processor's cache.
_SLICE = 32_768
# By a float's exponent bits: the most decimal places whose step is wider than the floats' own.
_PLACES = -np.floor(np.log10(2.0 ** (np.arange(256) - 150))).astype(int) - 1
# Beyond 22 places a power of ten is not exact. Zero and whole numbers up to 2**24 need none.
_SCALES = np.array([float(10**x) if 0 <= x < 22 else np.nan for x in _PLACES.tolist()])
_SCALES[[0, 150]] = 1
_SCALES = np.tile(_SCALES, 2)  # for either sign


def shortest_decimals(singles: Array) -> Floats:
    """Each as the shortest decimal that rounds to it, as if it had been written and read."""
    values = np.empty(len(singles))
    with np.errstate(invalid="ignore"):
        for start in range(0, len(singles), _SLICE):
            _fill(values[start : start + _SLICE], singles[start : start + _SLICE])
    return values


def _fill(values: Floats, singles: Array) -> None:
    """At most one decimal of those places rounds to the float. If none does, one more will do."""
    scale = _SCALES.take((singles.view(np.uint32) >> 23).astype(np.intp), mode="wrap")
    exact = singles.astype(np.float64)
    np.divide(np.rint(np.multiply(exact, scale, out=values), out=values), scale, out=values)
    scale *= (values.astype(np.float32) != singles) * np.uint8(9) + np.uint8(1)
    np.divide(np.rint(np.multiply(exact, scale, out=values), out=values), scale, out=values)
    rest = values.astype(np.float32) != singles
    if rest.any() and (rest := rest & (singles == singles)).any():
        written = pc.cast(as_arrow(singles[rest]), pa.string())
        values[rest] = as_numpy(pc.cast(written, pa.float64()), np.float64)
