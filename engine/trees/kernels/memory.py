"""Arrays by address.

Kernels reach a table's columns without a copy of the table, and pass one record between them in
place of dozens of arrays. `float64s(address)[i]` reads or writes without any check, so
the Python callers check what they pass: see core/routing.py.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import from_dtype, types
from numba.extending import intrinsic

Pointer: TypeAlias = Any
Record: TypeAlias = Any


def _operation(signature: Any, emit: Callable[..., Any]) -> Callable[[Any], Any]:
    def declare(_context: Any, operand: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            return emit(builder, arguments[0], context.get_value_type(signature.return_type))

        return signature, generate

    compiled: Callable[[Any], Any] = intrinsic(declare)
    return compiled


def _pointer_to(element: Any) -> Callable[[Any], Pointer]:
    signature = types.CPointer(element)(types.int64)
    return _operation(signature, lambda builder, address, kind: builder.inttoptr(address, kind))


float64s = _pointer_to(types.float64)
int64s = _pointer_to(types.int64)
int32s = _pointer_to(types.int32)
uint8s = _pointer_to(types.uint8)


def record_at(dtype: Any) -> Callable[[Any], Record]:
    signature = from_dtype(dtype)(types.int64)
    return _operation(signature, lambda builder, address, kind: builder.inttoptr(address, kind))


lowest_bit = _operation(
    types.int64(types.int64), lambda builder, word, _: builder.cttz(word, ir.IntType(1)(1))
)
bit_count = _operation(types.int64(types.int64), lambda builder, word, _: builder.ctpop(word))
bits_of = _operation(
    types.int64(types.float64), lambda builder, number, kind: builder.bitcast(number, kind)
)
# Returns the counter at an address and adds one to it, so that threads can share out work.
take_next = _operation(
    types.int64(types.int64),
    lambda builder, address, kind: builder.atomic_rmw(
        "add", builder.inttoptr(address, kind.as_pointer()), kind(1), "monotonic"
    ),
)
