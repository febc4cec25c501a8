"""Four classes at a time, in the processor's vector registers.

numba vectorises long loops only, and a loop over a few classes is short.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 4
_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_COUNTS = ir.VectorType(ir.IntType(32), LANES)
_PAIR = ir.VectorType(ir.DoubleType(), 2)
_MARKS = ir.VectorType(ir.IntType(8), 64)


class _LanesType(types.Type):  # type: ignore[misc]
    """The numba type of LANES floats."""


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _operation(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function of one or two operands from what it emits, given a builder and them."""

    def declare(emit: Callable[..., Any]) -> Any:
        typed = signature, lambda _context, builder, _signature, operands: emit(builder, *operands)
        if len(signature.args) == 1:
            return intrinsic(lambda _context, operand: typed)
        return intrinsic(lambda _context, first, second: typed)

    return declare


def _load(builder: Any, address: Any, kind: Any) -> Any:
    return builder.load(builder.inttoptr(address, kind.as_pointer()), align=1)


def _store(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, builder.inttoptr(address, value.type.as_pointer()), align=1)


@_operation(_LANES(types.int64))
def load(builder: Any, address: Any) -> Any:
    return _load(builder, address, _FLOATS)


@_operation(_LANES(types.int64))
def load_counts(builder: Any, address: Any) -> Any:
    """From int32."""
    return builder.sitofp(_load(builder, address, _COUNTS), _FLOATS)


@_operation(_LANES(types.int64, _LANES))
def store(builder: Any, address: Any, lanes: Any) -> Any:
    _store(builder, address, lanes)
    return lanes


@_operation(types.int64(types.int64))
def clear_counts(builder: Any, address: Any) -> Any:
    _store(builder, address, _COUNTS(None))
    return address


@_operation(types.int64(types.int64, types.int64))
def add_pair(builder: Any, address: Any, added: Any) -> Any:
    """Add the two floats at the second address to those at the first."""
    pairs = (_load(builder, each, _PAIR) for each in (address, added))
    _store(builder, address, builder.fadd(*pairs))
    return address


@_operation(_LANES(types.float64))
def filled(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _COUNTS(None))


@_operation(types.float64(_LANES))
def total(builder: Any, lanes: Any) -> Any:
    halves = builder.fadd(lanes, builder.shuffle_vector(lanes, lanes, _COUNTS([2, 3, 0, 1])))
    return builder.fadd(*(builder.extract_element(halves, ir.IntType(32)(at)) for at in (0, 1)))


@_operation(types.int64(types.int64))
def take_marks(builder: Any, address: Any) -> Any:
    """A bit for each of 64 bytes that is not 0. Clears the bytes."""
    marked = builder.icmp_unsigned("!=", _load(builder, address, _MARKS), _MARKS(None))
    _store(builder, address, _MARKS(None))
    return builder.bitcast(marked, ir.IntType(64))


def _define(symbol: Any, instruction: str) -> None:
    type_callable(symbol)(lambda _: lambda first, second: _LANES if first == _LANES else None)
    lower_builtin(symbol, _LANES, _LANES)(
        lambda _context, builder, _signature, operands: getattr(builder, instruction)(*operands)
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
