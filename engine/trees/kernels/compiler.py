"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from engine.trees.kernels.cache import cache_folder, cache_is_writable

Kernel = Callable[..., Any]
Inner = TypeVar("Inner", bound=Kernel)


vars(numba.config)["CACHE_DIR"] = str(cache_folder())

# Without the runtime there is no reference counting of arrays, which is slow to compile and run.
_INNER_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
OPTIONS = {**_INNER_OPTIONS, "cache": cache_is_writable()}


def kernel(function: Kernel) -> Kernel:
    """A function that Python calls."""
    return cast(Kernel, numba.njit(nogil=True, no_cfunc_wrapper=True, **OPTIONS)(function))


def inner(function: Inner) -> Inner:
    """A function that only kernels call. Unlike njit, it is not compiled anew for constants."""
    return cast(Inner, register_jitable(no_cfunc_wrapper=True, **_INNER_OPTIONS)(function))


def inline(function: Inner) -> Inner:
    """A small inner function in a hot loop."""
    return cast(
        Inner, register_jitable(forceinline=True, no_cfunc_wrapper=True, **_INNER_OPTIONS)(function)
    )
