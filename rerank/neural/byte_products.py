"""The innermost loop of a matrix product in bytes, in the instructions that each processor has for it.

A *panel* is int8 (depth / 4, PANEL, 4): four neighbouring weights of each of 64 columns, then the next four.
The sums are exact, so every processor gives the same ones.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from rerank.base.lanes import call, repeated

PANEL = 64
TILE = 4  # rows that share each load of the weights
WEIGHT_LIMIT = 63  # 7 bits: with 8, the sum of two products would not fit in 16

_BYTE, _SHORT, _INTEGER = ir.IntType(8), ir.IntType(16), ir.IntType(32)


def _as(builder: Any, element: Any, vector: Any) -> Any:
    return builder.bitcast(vector, ir.VectorType(element, 32 * vector.type.count // element.width))


def _vnni(builder: Any, sums: Any, values: Any, weights: Any) -> Any:
    return call(builder, f"x86.avx512.vpdpbusd.{32 * sums.type.count}", sums.type, sums, values, weights)


def _avx2(builder: Any, sums: Any, values: Any, weights: Any) -> Any:
    shorts = ir.VectorType(_SHORT, 16)
    factors = (_as(builder, _BYTE, each) for each in (values, weights))
    pairs = call(builder, "x86.avx2.pmadd.ub.sw", shorts, *factors)
    return builder.add(sums, call(builder, "x86.avx2.pmadd.wd", sums.type, pairs, shorts([1] * 16)))


def _arm(builder: Any, sums: Any, values: Any, weights: Any) -> Any:
    signed = builder.xor(values, values.type([0x80808080] * 4))
    factors = (_as(builder, _BYTE, each) for each in (signed, weights))
    return call(builder, "aarch64.neon.sdot.v4i32.v16i8", sums.type, sums, *factors)


def _any_processor(builder: Any, sums: Any, values: Any, weights: Any) -> Any:
    values, weights = _as(builder, _SHORT, values), _as(builder, _SHORT, weights)
    eight, sixteen = values.type([8] * values.type.count), sums.type([16] * sums.type.count)
    high = builder.mul(builder.lshr(values, eight), builder.ashr(weights, eight))
    values, weights = builder.shl(values, eight), builder.shl(weights, eight)
    low = builder.mul(builder.lshr(values, eight), builder.ashr(weights, eight))
    pairs = builder.bitcast(builder.add(high, low), sums.type)
    halves = (builder.ashr(each, sixteen) for each in (pairs, builder.shl(pairs, sixteen)))
    return builder.add(sums, builder.add(*halves))


class Instructions(NamedTuple):
    add_products: Callable[..., Any]  # to each 32-bit sum, the products of four values and four weights
    lanes: int  # sums in a register
    registers: int  # for sums
    shift: int = 0  # it sees each value as so much less


def instructions_for(features: str) -> Instructions:
    """features: LLVM's, such as "+avx2,-avx512f"."""
    has = {feature[1:] for feature in features.split(",") if feature.startswith("+")}
    if "avx512vnni" in has:
        return Instructions(_vnni, 16, 16)
    if "avx2" in has:
        return Instructions(_vnni if "avxvnni" in has else _avx2, 8, 8)
    return Instructions(_arm, 4, 16, 128) if "dotprod" in has else Instructions(_any_processor, 4, 8)


def _generator(height: int) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        add_products, lanes, registers, shift = instructions_for(context.codegen().magic_tuple()[2])
        integers, floats = ir.VectorType(_INTEGER, lanes), ir.VectorType(ir.FloatType(), lanes)
        rows, panels, sums = (
            context.make_array(signature.args[k])(context, builder, args[k]) for k in (0, 2, 4)
        )
        number, depth = cgutils.intp_t, builder.extract_value(panels.shape, 1)

        def at(array: Any, kind: Any, major: Any, size: Any, minor: Any) -> Any:
            index = builder.add(builder.mul(major, size), minor)
            return builder.gep(builder.bitcast(array.data, kind.as_pointer()), [index])

        vectors = PANEL // lanes
        together = min(registers // height, vectors)
        for first in range(0, vectors, together):
            cells = [(row, vector) for row in range(height) for vector in range(first, first + together)]
            totals = {cell: cgutils.alloca_once_value(builder, integers(None)) for cell in cells}
            with cgutils.for_range(builder, depth) as loop:
                line = builder.add(builder.mul(args[3], depth), loop.index)
                for (row, vector), total in totals.items():  # LLVM merges the loads that repeat
                    four = at(rows, _INTEGER, builder.add(args[1], number(row)), depth, loop.index)
                    values = repeated(builder, builder.load(four, align=1), lanes)
                    weights = builder.load(
                        at(panels, integers, line, number(vectors), number(vector)), align=1
                    )
                    builder.store(add_products(builder, builder.load(total), values, weights), total)
            for (row, vector), total in totals.items():
                target = at(sums, floats, number(row), number(vectors), number(vector))
                builder.store(builder.sitofp(builder.load(total), floats), target, align=4)
        return ir.FloatType()(shift)

    return generate


def _products(height: int) -> Any:
    """(rows, first row, panels, panel, sums) -> the shift. Fills sums, float32 (height, PANEL)."""

    def typed(typing: Any, rows: Any, first: Any, panels: Any, panel: Any, sums: Any) -> Any:
        return types.float32(rows, types.int64, panels, types.int64, sums), _generator(height)

    return intrinsic(typed)


tile_products, row_products = _products(TILE), _products(1)
