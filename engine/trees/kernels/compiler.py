"""How kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

from engine.trees.kernels.cache import cache_folder

Kernel = Callable[..., Any]
Inner = TypeVar("Inner", bound=Kernel)

# Only this folder: a cache beside the sources would miss changes to a callee.
vars(numba.config).update(
    CACHE_DIR=str(cache_folder()), CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator"
)

# Without the runtime there is no reference counting of arrays, which is slow to compile and run.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}


class _Cache(FunctionCache):  # type: ignore[misc]
    """Compiles again where numba's own would raise: on a damaged file, or a full disk."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def cached(compiled: Any, function: Kernel) -> Any:
    # numba raises RuntimeError if the folder cannot be written to.
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return compiled


def kernel(function: Kernel) -> Kernel:
    """A function that Python calls."""
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, **OPTIONS)(function)
    return cast(Kernel, cached(compiled, function))


def inner(function: Inner) -> Inner:
    """A function that only kernels call. Unlike njit, it is not compiled anew for constants."""
    return cast(Inner, register_jitable(no_cfunc_wrapper=True, **OPTIONS)(function))


def inline(function: Inner) -> Inner:
    """A small inner function in a hot loop."""
    return cast(
        Inner, register_jitable(forceinline=True, no_cfunc_wrapper=True, **OPTIONS)(function)
    )
