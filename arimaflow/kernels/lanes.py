"""Eight float64 as one numba value, which LLVM lowers to AVX-512, AVX2 or NEON.

In a kernel, `rows[i]` of a `LaneArray` is such a value and `rows[i, j]` is one lane of it. Arithmetic is by lane.
"""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, intrinsic, lower_builtin, models, register_model, type_callable, unbox

from arimaflow.kernels.compiler import NUMBA_CONFIG

WIDTH = 8
Lanes = Any  # exists only in compiled code

_intrinsic: Callable[[Any], Callable[..., Any]] = intrinsic  # callers leave out the first argument
_INDEX = ir.IntType(64)
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_ROWS = ir.LiteralStructType([_VECTOR.as_pointer(), _INDEX])


class _LanesType(types.Type):
    pass


class _LaneArrayType(types.Type):
    pass


_lanes, _lane_array = _LanesType("Lanes"), _LaneArrayType("LaneArray")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
register_model(_LaneArrayType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _ROWS))


class LaneArray:
    """Rows of lanes, aligned to cache lines."""

    _numba_type_ = _lane_array

    def __init__(self, size: int) -> None:
        self._memory = np.zeros((size + 1) * WIDTH)
        self.address = -(-self._memory.ctypes.data // (8 * WIDTH)) * 8 * WIDTH
        self.size = int(size)

    if TYPE_CHECKING:

        def __getitem__(self, index: int | tuple[int, int]) -> Lanes: ...

        def __setitem__(self, index: int | tuple[int, int], value: Lanes) -> None: ...


@unbox(_LaneArrayType)
def _unbox(_: Any, instance: Any, c: Any) -> Any:
    def field(name: str) -> Any:
        number = c.pyapi.object_getattr_string(instance, name)
        value = c.pyapi.long_as_longlong(number)
        c.pyapi.decref(number)
        return value

    first_row = c.builder.inttoptr(field("address"), _VECTOR.as_pointer())
    return NativeValue(cgutils.make_anonymous_struct(c.builder, [first_row, field("size")]))


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """A number in every lane; lanes stay as they are."""
    if kind == _lanes:
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_VECTOR(None), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _pointer(context: Any, builder: Any, rows: Any, index: Any, kind: Any) -> Any:
    is_one_lane = isinstance(kind, types.BaseTuple)
    row = builder.extract_value(index, 0) if is_one_lane else index
    if NUMBA_CONFIG.BOUNDSCHECK:
        with builder.if_then(builder.icmp_unsigned(">=", row, builder.extract_value(rows, 1))):
            context.call_conv.return_user_exc(builder, IndexError, ("row of lanes is out of bounds",))
    pointer = builder.gep(builder.extract_value(rows, 0), [row], inbounds=True)
    if is_one_lane:
        return builder.gep(builder.bitcast(pointer, ir.DoubleType().as_pointer()), [builder.extract_value(index, 1)])
    return pointer


@type_callable(operator.getitem)
def _type_read(_: Any) -> Any:
    def typer(rows: Any, index: Any) -> Any:
        if rows != _lane_array:
            return None
        return types.float64 if isinstance(index, types.BaseTuple) else _lanes

    return typer


@type_callable(operator.setitem)
def _type_write(_: Any) -> Any:
    return lambda rows, index, value: types.none if rows == _lane_array else None


@lower_builtin(operator.getitem, _LaneArrayType, types.Any)
def _read(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_pointer(context, builder, arguments[0], arguments[1], signature.args[1]))


@lower_builtin(operator.setitem, _LaneArrayType, types.Any, types.Any)
def _write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (rows, index, value), (_, index_kind, value_kind) = arguments, signature.args
    if isinstance(index_kind, types.BaseTuple):
        value = context.cast(builder, value, value_kind, types.float64)
    else:
        value = _spread(context, builder, value, value_kind)
    builder.store(value, _pointer(context, builder, rows, index, index_kind))
    return context.get_dummy_value()


def _define_arithmetic(function: Any, instruction: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = (_spread(context, builder, *pair) for pair in zip(arguments, signature.args, strict=True))
        return getattr(builder, instruction)(left, right)

    type_callable(function)(lambda _: lambda left, right: _lanes if _lanes in (left, right) else None)
    for kinds in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
        lower_builtin(function, *kinds)(lower)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_arithmetic(getattr(operator, _name), _instruction)
    _define_arithmetic(getattr(operator, f"i{_name}"), _instruction)


@_intrinsic
def spread(_: Any, number: Any) -> Any:
    """A number in every lane."""
    return _lanes(types.float64), lambda context, builder, _, values: _spread(
        context, builder, values[0], types.float64
    )


@_intrinsic
def first_lane(_: Any, lanes: Any) -> Any:
    """Lane 0 as a number."""
    return types.float64(_lanes), lambda _, builder, __, values: builder.extract_element(values[0], _INDEX(0))


@_intrinsic
def root(_: Any, lanes: Any) -> Any:
    """The square root of each lane."""

    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{WIDTH}f64"), values)

    return _lanes(_lanes), lower


def _in_every_lane(builder: Any, comparison: str, left: Any, right: Any) -> Any:
    holds = builder.bitcast(builder.fcmp_ordered(comparison, left, right), ir.IntType(WIDTH))
    return builder.icmp_unsigned("==", holds, holds.type(-1))


@_intrinsic
def is_zero(_: Any, lanes: Any) -> Any:
    """Whether every lane is zero."""
    return types.boolean(_lanes), lambda _, builder, __, values: _in_every_lane(builder, "==", values[0], _VECTOR(None))


@_intrinsic
def all_below(_: Any, lanes: Any, limit: Any) -> Any:
    """Whether every lane is under the limit."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _in_every_lane(builder, "<", values[0], _spread(context, builder, values[1], types.float64))

    return types.boolean(_lanes, types.float64), lower
