"""Reading a table's columns by address, so that kernels need no copy of the table."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic


def _reader(element: Any) -> Callable[[Any, Any], Any]:
    def read(_context: Any, address: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            start = builder.inttoptr(arguments[0], context.get_data_type(element).as_pointer())
            return builder.load(builder.gep(start, [arguments[1]]))

        return element(types.int64, types.int64), generate

    compiled: Callable[[Any, Any], Any] = intrinsic(read)
    return compiled


number_at = _reader(types.float64)
code_at = _reader(types.int32)
