"""Linear layers in small integers.

Vectors are rounded to bytes in blocks, each with a scale of its own. A block never holds two sentences, so a
sentence gets the same numbers in any batch. Every width is padded with zeros to whole panels.
"""

from typing import Any, NamedTuple

import numpy as np

from rerank.base.kernels import in_place, inlined
from rerank.base.lanes import LANES, aligned, greatest, least, load, maximum, minimum, rounded, spread, store
from rerank.neural.byte_products import PANEL, TILE, WEIGHT_LIMIT, row_products, tile_products

Arrays = dict[str, np.ndarray]


def quantise(weights: np.ndarray, axis: int, limit: int = WEIGHT_LIMIT) -> tuple[np.ndarray, np.ndarray]:
    """Return int8 weights and float32 scales, with one scale for each run of weights along `axis`."""
    largest = np.maximum(weights.max(axis=axis, keepdims=True), -weights.min(axis=axis, keepdims=True))
    scales = np.maximum(largest, 1e-8) / limit
    scaled = weights / scales
    return np.rint(scaled, out=scaled).astype(np.int8), scales.squeeze(axis).astype(np.float32)


def checked(array: Any, dtype: type, *shape: int | None) -> np.ndarray:
    """An array from a model file. A size of None may be any."""
    if not (
        isinstance(array, np.ndarray)
        and (array.dtype, array.ndim) == (dtype, len(shape))
        and all(found == (size or found) > 0 for found, size in zip(array.shape, shape, strict=True))
        and (dtype == np.int8 or np.isfinite(array).all())
    ):
        raise ValueError("its weights do not fit together")
    return array


def whole_panels(size: int) -> int:
    return -(-size // PANEL) * PANEL


def widened(table: np.ndarray) -> np.ndarray:
    """Contiguous, with its last axis padded."""
    missing = -table.shape[-1] % PANEL
    return np.ascontiguousarray(
        np.pad(table, [(0, 0)] * (table.ndim - 1) + [(0, missing)]) if missing else table
    )


class Rows(NamedTuple):
    """Vectors as bytes: a vector is its scale * (its bytes - its zero)."""

    values: np.ndarray  # uint8 (vectors + TILE, width)
    scales: np.ndarray  # float32 (vectors,)
    zeros: np.ndarray  # float32 (vectors,)

    @classmethod
    def empty(cls, count: int, width: int) -> "Rows":
        return cls(np.empty((count + TILE, width), np.uint8), *np.empty((2, count), np.float32))

    @classmethod
    def of(cls, vectors: np.ndarray, blocks: np.ndarray) -> "Rows":
        """vectors: float32.  blocks: int32, their bounds."""
        vectors = widened(vectors)
        rows = cls.empty(*vectors.shape)
        _round_blocks(vectors, blocks, rows)
        return rows


class Matrix(NamedTuple):
    panels: np.ndarray  # int8 (columns / PANEL, depth / 4, PANEL, 4)
    columns: np.ndarray  # float32 (3, columns): each one's scale, sum of integers, and bias

    @classmethod
    def of(cls, weights: np.ndarray, scales: np.ndarray, bias: np.ndarray) -> "Matrix":
        """weights: int8 (depth, columns)."""
        if weights.max() > WEIGHT_LIMIT or weights.min() < -WEIGHT_LIMIT:
            raise ValueError("its weights are out of range")
        columns = widened(np.array([scales, weights.sum(axis=0, dtype=np.int32), bias], np.float32))
        by_column = widened(widened(weights).T)
        fours = by_column.view(np.int32).reshape(-1, PANEL, by_column.shape[1] // 4).transpose(0, 2, 1)
        panels = aligned(np.empty, (*fours.shape, 4), np.int8)
        panels.view(np.int32)[..., 0] = fours
        return cls(panels, columns)

    def __call__(self, rows: Rows) -> np.ndarray:
        """float32 (vectors, padded columns): rows @ weights + bias."""
        if rows.values.shape[1] != 4 * self.panels.shape[1]:
            raise ValueError("its weights do not fit together")
        products = aligned(np.empty, (len(rows.scales), self.columns.shape[1]))
        multiply(rows, len(products), self, np.empty((TILE, PANEL), np.float32), products)
        return products


def linear_state(weights: np.ndarray, bias: np.ndarray) -> Arrays:
    """weights: float32 (outputs, inputs), as torch has them."""
    integers, scales = quantise(weights.T, 0)
    return {"weights": integers, "scales": scales, "bias": bias}


def linear_layer(state: Arrays, inputs: int, outputs: int) -> Matrix:
    scales, bias = (checked(state[part], np.float32, outputs) for part in ("scales", "bias"))
    return Matrix.of(checked(state["weights"], np.int8, inputs, outputs), scales, bias)


@inlined
def round_block(vectors: np.ndarray, first: int, last: int, rows: Rows) -> None:
    """Spread the range of vectors[first:last] over 0 to 255, with a whole number for 0."""
    start, end = first * vectors.shape[1], last * vectors.shape[1]
    lows = highs = spread(0)
    for at in range(start, end, LANES):
        lows, highs = minimum(load(vectors, at), lows), maximum(load(vectors, at), highs)
    low, high = least(lows), greatest(highs)
    scale = (high - low) / np.float32(255) if high > low else np.float32(1)
    zero = rounded(spread(-low / scale))
    for at in range(start, end, LANES):
        value = rounded(load(vectors, at) / spread(scale)) + zero
        store(rows.values, at, minimum(maximum(value, spread(0)), spread(255)))
    for row in range(first, last):
        rows.scales[row], rows.zeros[row] = scale, least(zero)


@in_place
def _round_blocks(vectors: np.ndarray, blocks: np.ndarray, rows: Rows) -> None:
    for block in range(len(blocks) - 1):
        round_block(vectors, np.int64(blocks[block]), np.int64(blocks[block + 1]), rows)


@in_place
def multiply(rows: Rows, count: int, matrix: Matrix, sums: np.ndarray, products: np.ndarray) -> None:
    """Fill the first `count` rows of `products`. sums: float32 (TILE, PANEL), scratch."""
    panels, columns = matrix
    width = columns.shape[1]
    for panel in range(len(panels)):
        first = 0
        while first < count:
            if first + 1 < count:
                shift, height = tile_products(rows.values, first, panels, panel, sums), TILE
            else:
                shift, height = row_products(rows.values, first, panels, panel, sums), 1
            for row in range(first, first + height if first + height < count else count):
                zero, scale = spread(rows.zeros[row] - shift), spread(rows.scales[row])
                for lane in range(0, PANEL, LANES):
                    column = panel * PANEL + lane
                    exact = load(sums, (row - first) * PANEL + lane) - zero * load(columns, width + column)
                    product = exact * (scale * load(columns, column)) + load(columns, 2 * width + column)
                    store(products, row * width + column, product)
            first += height
