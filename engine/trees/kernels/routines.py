"""Large inner functions that are compiled on their own and called by address.

numba would otherwise copy each one into all of its callers and optimise it again there, which
made the first start several times slower.
"""

import threading
from typing import Any, cast, get_args

import llvmlite.binding
import numba
from numba.core.ccallback import CFunc

from engine.trees.kernels.compiler import OPTIONS, Inner, cached

_PLAIN = {int: numba.int64, float: numba.float64, Any: numba.types.CPointer(numba.int64)}
_declared: dict[str, tuple[Any, Any]] = {}
_compiled: dict[str, Any] = {}
_lock = threading.Lock()


def routine(function: Inner) -> Inner:
    """Its arguments are records, numbers or a Pointer to entries, and it returns a number."""
    *arguments, result = (
        _PLAIN[hint] if hint in _PLAIN else numba.from_dtype(get_args(hint)[1])
        for hint in function.__annotations__.values()
    )
    name = function.__name__
    _declared[name] = (function, result(*arguments))
    # Callers can be compiled, though not run, against any address.
    llvmlite.binding.add_symbol(f"treewright_{name}", 1)
    return cast(Inner, numba.types.ExternalFunction(f"treewright_{name}", result(*arguments)))


def compile_routine(name: str) -> None:
    with _lock:
        if name not in _compiled:
            function, signature = _declared[name]
            compiled = CFunc(function, (signature.args, signature.return_type), {}, OPTIONS)
            cached(compiled, function).compile()
            _compiled[name] = compiled
            llvmlite.binding.add_symbol(f"treewright_{name}", _compiled[name].address)


def link_routines() -> None:
    """Must come before any kernel that calls a routine is loaded in order to be run."""
    # A routine is declared before its callers are.
    for name in _declared:
        compile_routine(name)
