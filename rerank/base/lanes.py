"""Sixteen float32 lanes as one value inside kernels.

The grammar's loops are too short for the automatic vectoriser, whose set-up would cost more than they do.
LLVM lowers these operations to whatever vector width the processor has. Offsets count floats from the start
of a contiguous array of any shape, and are not checked.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from rerank.base.kernels import kernel

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = LanesType()


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: LanesType) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.bitcast(builder.gep(array.data, [args[1]]), _VECTOR.as_pointer())


def _holds_floats(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


@intrinsic
def _load(typing: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return (_lanes(array, types.int64), generate) if _holds_floats(array) else None


@intrinsic
def _store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return (types.void(array, types.int64, _lanes), generate) if _holds_floats(array) else None


@intrinsic
def _add_to(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args)
        builder.store(builder.fadd(builder.load(address, align=4), args[2]), address, align=4)

    return (types.void(array, types.int64, _lanes), generate) if _holds_floats(array) else None


@intrinsic
def _spread(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), args[0], cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(cgutils.int32_t, LANES), None))

    return _lanes(types.float32), generate


@intrinsic
def _total(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, half = args[0], LANES // 2
        while half:
            picks = ir.VectorType(cgutils.int32_t, half)
            low = builder.shuffle_vector(vector, vector, ir.Constant(picks, list(range(half))))
            high = builder.shuffle_vector(vector, vector, ir.Constant(picks, list(range(half, 2 * half))))
            vector, half = builder.fadd(low, high), half // 2
        return builder.extract_element(vector, cgutils.int32_t(0))

    return types.float32(_lanes), generate


def _define(operation: Any, instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda context, builder, _, args: getattr(builder, instruction)(*args)

    @overload(operation)
    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba wants the two signatures equal
        return (lambda left, right: apply(left, right)) if left == right == _lanes else None


_define(operator.add, "fadd")
_define(operator.mul, "fmul")

load: Any = _load  # (array, offset) -> lanes
store: Any = _store  # (array, offset, lanes)
add_to: Any = _add_to  # (array, offset, lanes)
spread: Any = _spread  # (number) -> lanes, all equal
total: Any = _total  # (lanes) -> their sum


@kernel
def aligned_zeros(size: int) -> np.ndarray:
    """float32 zeros that start on a cache line, so that no load of whole lanes straddles two."""
    room = np.zeros(size + LANES, np.float32)
    skip = -(np.int64(room.ctypes.data) // 4) % LANES
    return room[skip : skip + size]
