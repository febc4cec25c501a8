"""How kernels are compiled."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding
import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.extending import register_jitable

from engine.errors import UserError
from engine.trees.kernels import cache

Kernel = Callable[..., Any]
Inner = TypeVar("Inner", bound=Kernel)

# Without the runtime there is no reference counting of arrays, which is slow to compile and run.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
# Most loops run over a few rows. Unrolled, each has several exits for the processor to mispredict,
# and a choice of two values costs less than a jump that depends on the data.
for _option in (
    "-unroll-runtime=false",
    "-enable-epilogue-vectorization=false",
    "-force-vector-interleave=1",
    "-x86-cmov-converter=false",
):
    llvmlite.binding.set_option("", _option)


class KernelCache(NullCache):  # type: ignore[misc]
    """A function's machine code: that compiled on this computer, or else that shipped.

    numba's own cache is tied to one path and one processor, and misses a change to a callee in
    another file. It also imports the whole compiler, and scipy.linalg, before it loads anything.
    """

    uses_shipped = True
    # The names of the files in the cache folder that this process has asked for.
    files: list[str] = []  # noqa: RUF012

    def __init__(self, function: Kernel) -> None:
        self._name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"

    def _path(self, folder: Path, signature: Any, processor: str, features: str) -> Path:
        return folder / f"{self._name}-{zlib.crc32(f'{signature}{processor}{features}'.encode()):x}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        _, processor, features = context.codegen().magic_tuple()
        paths = [self._path(cache.cache_folder(), signature, processor, features)]
        self.files.append(paths[0].name)
        for kind in cache.processors_for(features) if self.uses_shipped else ():
            paths.append(self._path(cache.shipped_folder(kind), signature, kind, ""))
        for path in paths:
            if stored := cache.read_checked(path):
                return _loaded(context, *pickle.loads(stored))
        context.refresh()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Such code holds addresses that are only right in this process.
        if compiled.library.has_dynamic_globals:
            return
        path = self._path(cache.cache_folder(), signature, *compiled.codegen.magic_tuple()[1:])
        # The annotation is a listing of the source, with its path.
        parts = compiled._replace(type_annotation="")._reduce()
        module = compiled.library._get_module_for_linking()
        values = (*module.functions, *module.global_variables)
        stored = dumps(({each.name for each in values if not each.is_declaration}, *parts))
        with suppress(OSError, UserError):
            cache.write_checked(path, stored)


def _loaded(context: Any, symbols: set[str], library: Any, *rest: Any) -> Any:
    """Without parsing its bitcode, which takes half the time and only serves to compile callers."""
    name, kind, (machine_code, bitcode) = library
    context.codegen()._engine._defined_symbols |= symbols
    empty = llvmlite.binding.parse_assembly("").as_bitcode()
    result = CompileResult._rebuild(context, (name, kind, (machine_code, empty)), *rest)
    result.library._get_module_for_linking = lambda: llvmlite.binding.parse_bitcode(bitcode)
    return result


def cached(compiled: Any, function: Kernel) -> Any:
    compiled._cache = KernelCache(function)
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
