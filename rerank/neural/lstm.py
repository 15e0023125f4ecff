"""A BiLSTM layer over a batch of sentences, which take each step together."""

from typing import NamedTuple

import numpy as np

from rerank.base.kernels import in_place
from rerank.base.lanes import LANES, aligned, load, store
from rerank.neural.byte_products import PANEL, TILE
from rerank.neural.curves import sigmoid, tanh
from rerank.neural.linear import Arrays, Matrix, Rows, checked, multiply, round_block, whole_panels, widened

GATES = 4  # input, output, forget, cell


class _Memory(NamedTuple):
    """Of each sentence, from one step to the next."""

    hidden: np.ndarray  # float32 (sentences, padded size)
    cells: np.ndarray
    rounded: Rows  # `hidden`
    gates: np.ndarray  # float32 (sentences, GATES * padded size), from `hidden`
    sums: np.ndarray  # scratch for `multiply`


class BiLstm:
    def __init__(self, state: Arrays, inputs: int) -> None:
        """Each array has the forward direction and then the backward one."""
        self._size = size = checked(state["recurrent"], np.int8, 2, None, None).shape[1]
        self.outputs = 2 * size

        def gates(name: str, dtype: type, *depth: int) -> np.ndarray:
            table = checked(state[name], dtype, 2, *depth, GATES * size)
            return widened(table.reshape(2, *depth, GATES, size)).reshape(2, *depth, -1)

        def matrices(name: str, depth: int) -> list[Matrix]:
            both = zip(gates(name, np.int8, depth), gates(f"{name}_scales", np.float32), strict=True)
            return [Matrix.of(weights, scales, np.zeros_like(scales)) for weights, scales in both]

        self._inward, self._recurrent = matrices("inward", inputs), matrices("recurrent", size)
        self._bias = gates("bias", np.float32)

    def __call__(self, vectors: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """float32 (vectors, outputs). `bounds` are those of the sentences, none of them empty."""
        rows, lengths = Rows.of(vectors, bounds), bounds[1:] - bounds[:-1]
        longest_first, count, width = np.argsort(-lengths), len(lengths), whole_panels(self._size)
        starts, lengths = bounds[longest_first], lengths[longest_first]
        outputs = np.empty((len(vectors), 2, width), np.float32)
        scratch = aligned(np.empty, (count, GATES * width)), np.empty((TILE, PANEL), np.float32)
        for direction, (inward, recurrent) in enumerate(zip(self._inward, self._recurrent, strict=True)):
            hidden, cells = aligned(np.zeros, (2, count, width))
            memory = _Memory(hidden, cells, Rows.empty(count, width), *scratch)
            _recur(inward(rows), recurrent, self._bias, starts, lengths, direction, memory, outputs)
        return outputs[:, :, : self._size].reshape(len(vectors), -1)


@in_place
def _recur(
    inward: np.ndarray,
    recurrent: Matrix,
    bias: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    direction: int,
    memory: _Memory,
    outputs: np.ndarray,
) -> None:
    """Fill outputs[:, direction]. inward: float32 (vectors, gates). `lengths` must not rise."""
    hidden, cells, rounded, gates, sums = memory
    unfinished, width = len(lengths), hidden.shape[1]
    for step in range(lengths[0]):
        while lengths[unfinished - 1] <= step:
            unfinished -= 1
        for sentence in range(unfinished):
            round_block(hidden, sentence, sentence + 1, rounded)
        multiply(rounded, unfinished, recurrent, sums, gates)
        for sentence in range(unfinished):
            word = starts[sentence] + (lengths[sentence] - 1 - step if direction else step)
            first = sentence * GATES * width
            for unit in range(0, GATES * width, LANES):
                gate = load(inward, word * GATES * width + unit) + load(gates, first + unit)
                gate = gate + load(bias, direction * GATES * width + unit)
                store(gates, first + unit, sigmoid(gate) if unit < 3 * width else tanh(gate))
            for unit in range(0, width, LANES):
                own, at = sentence * width + unit, first + unit
                kept, new = load(cells, own) * load(gates, at + 2 * width), load(gates, at + 3 * width)
                cell = kept + load(gates, at) * new
                output = tanh(cell) * load(gates, at + width)
                store(cells, own, cell)
                store(hidden, own, output)
                store(outputs, (2 * word + direction) * width + unit, output)
