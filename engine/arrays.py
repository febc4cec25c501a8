"""Names for the array types in use, and sampling."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]


def sample_of(rows: Array, most: int) -> Array:
    """At most `most` of the rows, in their order, and the same ones every time."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(len(rows)).choice(len(rows), most, replace=False))]
