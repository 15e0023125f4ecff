"""Sixteen float32 lanes as one value inside kernels.

Our loops are too short for the automatic vectoriser, whose set-up would cost more than they do. LLVM lowers
these operations to whatever vector width the processor has. Offsets count items from the start of a
contiguous array of any shape, and are not checked.
"""

import math
import operator
from collections.abc import Callable, Sequence
from ctypes import addressof, c_char
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
FLOATS, INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(cgutils.int32_t, LANES)
_CACHE_LINE = 64  # bytes


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = LanesType()


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: LanesType) -> None:
        super().__init__(manager, numba_type, FLOATS)


def aligned(make: Callable[..., np.ndarray], shape: Sequence[int], dtype: type = np.float32) -> np.ndarray:
    """From `np.zeros` or `np.empty`. It starts on a cache line, so that no load of lanes straddles two."""
    room = make(math.prod(shape) * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, room, -addressof(c_char.from_buffer(room.data)) % _CACHE_LINE)


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """One of LLVM's own functions."""
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}"), values)


def picked(builder: Any, vector: Any, lanes: Sequence[int], following: Any = None) -> Any:
    picks = ir.Constant(ir.VectorType(cgutils.int32_t, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, following or vector, picks)


def repeated(builder: Any, value: Any, count: int = LANES) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, count), None)
    return picked(builder, builder.insert_element(empty, value, cgutils.int32_t(0)), [0] * count)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    first = builder.gep(context.make_array(signature.args[0])(context, builder, args[0]).data, [args[1]])
    return builder.bitcast(
        first, ir.VectorType(context.get_data_type(signature.args[0].dtype), LANES).as_pointer()
    )


def _holds(array: Any, dtype: Any = types.float32) -> bool:
    return isinstance(array, types.Array) and array.dtype == dtype and array.layout == "C"


def _lesser(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", one, other), one, other)


def _greater(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", one, other), one, other)


@intrinsic
def _load(typing: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_address(context, builder, signature, args), align=1)
        return values if _holds(array) else builder.sitofp(values, FLOATS)

    return (_lanes(array, types.int64), generate) if _holds(array) or _holds(array, types.int8) else None


@intrinsic
def _store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        values = args[2]
        if not _holds(array):
            values = builder.trunc(builder.fptosi(values, INTEGERS), ir.VectorType(cgutils.int8_t, LANES))
        builder.store(values, _address(context, builder, signature, args), align=1)

    is_sound = _holds(array) or _holds(array, types.uint8)
    return (types.void(array, types.int64, _lanes), generate) if is_sound else None


@intrinsic
def _add_to(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args)
        builder.store(builder.fadd(builder.load(address, align=4), args[2]), address, align=4)

    return (types.void(array, types.int64, _lanes), generate) if _holds(array) else None


@intrinsic
def _least_xor(typing: Any, array: Any, offset: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_address(context, builder, signature, args), align=4)
        masked = builder.xor(values, repeated(builder, args[2]))
        return call(builder, "vector.reduce.umin.v16i32", cgutils.int32_t, masked)

    return (types.uint32(array, types.int64, types.uint32), generate) if _holds(array, types.uint32) else None


@intrinsic
def _prefetch(typing: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        call(
            builder, "prefetch.p0i8", ir.VoidType(), address, *map(cgutils.int32_t, (0, 3, 1))
        )  # data, to read

    return types.void(array, types.int64), generate


@intrinsic
def _spread(typing: Any, value: Any) -> Any:
    return _lanes(types.float32), lambda context, builder, _, args: repeated(builder, args[0])


@intrinsic
def _rounded(typing: Any, value: Any) -> Any:
    return _lanes(_lanes), lambda context, builder, _, args: call(builder, "rint.v16f32", FLOATS, *args)


@intrinsic
def _multiply_add(typing: Any, left: Any, right: Any, added: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return call(builder, "fmuladd.v16f32", FLOATS, *args)

    return _lanes(_lanes, _lanes, _lanes), generate


@intrinsic
def _polynomial(typing: Any, value: Any, coefficients: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        result, *lower = (repeated(builder, each) for each in cgutils.unpack_tuple(builder, args[1]))
        for coefficient in lower:
            result = call(builder, "fmuladd.v16f32", FLOATS, result, args[0], coefficient)
        return result

    return _lanes(_lanes, types.UniTuple(types.float32, len(coefficients))), generate


def _reduction(combine: Callable[..., Any]) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        vector, half = args[0], LANES // 2
        while half:
            halves = (picked(builder, vector, range(first, first + half)) for first in (0, half))
            vector, half = combine(builder, *halves), half // 2
        return builder.extract_element(vector, cgutils.int32_t(0))

    return intrinsic(lambda typing, value: (types.float32(_lanes), generate))


def _lane_by_lane(combine: Callable[..., Any]) -> Any:
    signature = _lanes(_lanes, _lanes)
    return intrinsic(
        lambda typing, one, other: (signature, lambda _, builder, __, args: combine(builder, *args))
    )


def _define(operation: Any, combine: Callable[..., Any]) -> None:
    type_callable(operation)(lambda context: lambda left, right: _lanes if left == right == _lanes else None)
    lower_builtin(operation, LanesType, LanesType)(lambda context, builder, _, args: combine(builder, *args))


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)

load: Any = _load  # (float32 or int8 array, offset) -> lanes
store: Any = _store  # (float32 or uint8 array, offset, lanes)
add_to: Any = _add_to  # (array, offset, lanes)
spread: Any = _spread  # (number) -> lanes, all equal
rounded: Any = _rounded  # (lanes) -> the nearest whole numbers
multiply_add: Any = _multiply_add  # (lanes, lanes, lanes)
polynomial: Any = _polynomial  # (lanes, coefficients from the highest power down)
minimum, maximum = (
    _lane_by_lane(_lesser),
    _lane_by_lane(_greater),
)  # (lanes, lanes); the second, if one is NaN
total, least, greatest = map(_reduction, (ir.IRBuilder.fadd, _lesser, _greater))  # (lanes) -> a number
least_xor: Any = _least_xor  # (uint32 array, offset, mask) -> the least of sixteen items, each xor the mask
prefetch: Any = _prefetch  # (array, offset): start to bring it into the cache
