"""How kernels are compiled and where their machine code is kept."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import platformdirs
from numba.extending import register_jitable

Kernel = Callable[..., Any]


def cache_folder() -> Path:
    """Named by the sources, because numba misses a change to a callee in another file."""
    digest = hashlib.sha256(numba.__version__.encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("treewright", False)
    return Path(root) / f"kernels-{digest.hexdigest()[:16]}"


vars(numba.config)["CACHE_DIR"] = str(cache_folder())

# Without the runtime there is no reference counting of arrays, which is slow to compile and run.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Kernel) -> Kernel:
    """A function that Python calls."""
    return cast(Kernel, numba.njit(nogil=True, cache=True, **_OPTIONS)(function))


def inner(function: Kernel) -> Kernel:
    """A function that only kernels call. Unlike njit, it is not compiled anew for constants."""
    return cast(Kernel, register_jitable(**_OPTIONS)(function))


def inline(function: Kernel) -> Kernel:
    """A small inner function in a hot loop."""
    return cast(Kernel, register_jitable(forceinline=True, **_OPTIONS)(function))
