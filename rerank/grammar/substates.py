"""A PCFG whose symbols are the backbone's, each divided into substates."""

from typing import Any, NamedTuple

import numpy as np

from rerank.base.lanes import LANES, aligned
from rerank.grammar.backbone import Backbone
from rerank.grammar.lexicon import Lexicon

MAX_SUBSTATES = 64
_STORED_POWER = 4  # float16 holds the fourth root, which keeps probabilities down to 1e-17


class Grammar(NamedTuple):
    """Rule A -> B C has a row for each pair (y, z) of child substates that it can produce.

    The row holds P(A_x -> B_y C_z) for every x. A unary chain has z = 0. Rows are padded to whole lanes.
    """

    sizes: np.ndarray  # int32 (symbols,): how many substates
    first_row: np.ndarray  # int32 (rules + 1,)
    children: np.ndarray  # uint8 (rows, 2): y, z
    weights: np.ndarray  # float32 (rows, width)
    affinity: np.ndarray  # float32 (lexicon entries, width): P(word | T_x) / P(word | T)

    @property
    def row_rules(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.first_row) - 1), np.diff(self.first_row))

    def coarsened(self, weight_bits: int, affinity_bits: int) -> "Grammar":
        """With so many of the ten bits of precision that a file has, so that it deflates further."""
        saved = self.state()
        weights, affinity = (
            _rounded(saved["weights"], weight_bits),
            _rounded(saved["affinity"], affinity_bits),
        )
        return self._replace(weights=_unpacked(weights), affinity=_unpacked(affinity))

    def state(self) -> dict[str, Any]:
        used = self.sizes.max()
        tables = {"weights": self.weights, "affinity": self.affinity}
        roots = {
            name: (table[:, :used] ** (1 / _STORED_POWER)).astype(np.float16)
            for name, table in tables.items()
        }
        return {"sizes": self.sizes, "first_row": self.first_row, "children": self.children, **roots}

    @classmethod
    def from_state(cls, state: dict[str, Any], backbone: Backbone, lexicon: Lexicon) -> "Grammar":
        sizes, first_row, children, weights, affinity = (state[key] for key in cls._fields)
        sound = (
            (sizes.dtype, first_row.dtype, children.dtype) == (np.int32, np.int32, np.uint8)
            and (sizes.shape, first_row.shape) == ((len(backbone.names),), (len(backbone.rules) + 1,))
            and 0 < sizes.min() <= sizes.max() <= MAX_SUBSTATES
            and first_row[0] == 0
            and (np.diff(first_row) >= 0).all()
            and children.shape == (first_row[-1], 2)
            and (children < sizes.max()).all()
            and not children[first_row[len(backbone.binary)] :, 1].any()
            and weights.dtype == affinity.dtype == np.float16
            and (weights.shape, affinity.shape)
            == ((len(children), sizes.max()), (len(lexicon.tags), sizes.max()))
        )
        if not sound:
            raise ValueError("a grammar's tables do not fit its rules")
        tables = _unpacked(weights), _unpacked(affinity)
        if not all(np.isfinite(table).all() for table in tables):
            raise ValueError("a grammar has a weight that is not a number")
        return cls(sizes, first_row, np.ascontiguousarray(children), *tables)


def _rounded(stored: np.ndarray, bits: int) -> np.ndarray:
    step = 1 << np.finfo(np.float16).nmant - bits
    return ((stored.view(np.uint16) + step // 2) // step * step).view(np.float16)


def _unpacked(stored: np.ndarray) -> np.ndarray:
    table = padded(stored)
    return np.square(np.square(table, out=table), out=table)  # to _STORED_POWER, in place


def padded(table: np.ndarray) -> np.ndarray:
    """An aligned float32 copy with rows of whole lanes."""
    rows, columns = table.shape
    width = -(-columns // LANES) * LANES
    copy = aligned(np.zeros, (rows, width))
    copy[:, :columns] = table
    return copy
