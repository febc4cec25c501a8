"""The tests' checked mode, which catches a kernel writing outside its buffer.

Every array that a caller of kernels makes with `np.empty` or `np.zeros` gets a band of known bytes
on either side, which is compared when the array is freed or the test ends. The kernels are the
ones that users run, so nothing is compiled twice.
"""

import math
import sys
import weakref
from contextlib import contextmanager
from importlib import import_module

import numpy as np
import pytest

_BAND = b"\xa5" * 8192
CALLERS = (
    "engine.models.forests.fitting",
    "engine.trees.core.routing",
    "engine.trees.core.structure",
    "engine.trees.core.tally",
    "engine.trees.fitting.pruning",
    "engine.trees.growing.encoding",
    "engine.trees.growing.grower",
    "engine.trees.growing.members",
    "engine.trees.growing.subtrees",
    "engine.trees.growing.workspace",
)


class _GuardedNumpy:
    def __init__(self):
        self.checks, self.overruns = [], []

    def __getattr__(self, name):
        return getattr(np, name)

    def empty(self, shape, dtype=float):
        """Filled with the bands' byte, so that relying on fresh memory being 0 shows too."""
        return self._guarded(shape, dtype, _BAND[:1])

    def zeros(self, shape, dtype=float):
        return self._guarded(shape, dtype, b"\0")

    def _guarded(self, shape, dtype, fill):
        size = int(math.prod(np.atleast_1d(shape).tolist())) * np.dtype(dtype).itemsize
        memory = bytearray().join((_BAND, fill * size, _BAND))
        array, maker = np.ndarray(shape, dtype, memory, len(_BAND)), sys._getframe(2)
        place = f"{maker.f_code.co_filename}:{maker.f_lineno}"
        self.checks.append(weakref.finalize(array, self._check, memory, place))
        return array

    def _check(self, memory, place):
        if not (memory.startswith(_BAND) and memory.endswith(_BAND)):
            self.overruns.append(place)


@contextmanager
def checked_kernels():
    guarded = _GuardedNumpy()
    with pytest.MonkeyPatch.context() as patch:
        for name in CALLERS:
            patch.setattr(import_module(name), "np", guarded)
        patch.setattr("engine.trees.growing.workspace._PADDING", 0)
        yield
    for check in guarded.checks:
        check()
    assert not guarded.overruns, f"written outside the buffers of {sorted(set(guarded.overruns))}"
