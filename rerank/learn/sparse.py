"""A checked CSR matrix that needs no SciPy."""

from collections.abc import Sequence
from typing import Any

import numpy as np


class Sparse:
    """Row r has data[k] in column indices[k], for indptr[r] <= k < indptr[r + 1]. Repeated columns add up."""

    def __init__(self, indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, columns: int) -> None:
        self.indptr = np.ascontiguousarray(indptr, dtype=np.int64)
        self.indices = np.ascontiguousarray(indices, dtype=np.int32)
        self.data = np.ascontiguousarray(data, dtype=np.float32)
        self.columns = int(columns)
        # Kernels check no bounds.
        if len(self.indices) != len(self.data) or not divides(self.indptr, len(self.data)):
            raise ValueError("indptr must rise from 0 to the number of indices and of values")
        if len(self.indices) and not 0 <= self.indices.min() <= self.indices.max() < self.columns:
            raise ValueError(f"a column index is outside the matrix's {self.columns} columns")

    def __len__(self) -> int:
        return len(self.indptr) - 1

    @classmethod
    def of(cls, matrix: Any) -> "Sparse":
        """From any SciPy sparse matrix."""
        csr = matrix.tocsr()
        return cls(csr.indptr, csr.indices, csr.data, csr.shape[1])

    @classmethod
    def empty(cls, rows: int) -> "Sparse":
        return cls(np.zeros(rows + 1), np.zeros(0), np.zeros(0), 0)

    @classmethod
    def identity(cls, rows: int) -> "Sparse":
        return cls(np.arange(rows + 1), np.arange(rows), np.ones(rows), rows)

    @classmethod
    def stack(cls, blocks: Sequence["Sparse"], diagonal: bool = False) -> "Sparse":
        """One block under another. With `diagonal`, each block also gets columns of its own."""
        indptr = np.cumsum(np.concatenate([[0], *(np.diff(block.indptr) for block in blocks)]))
        indices = np.empty(indptr[-1], dtype=np.int32)
        filled = columns = 0
        for block in blocks:
            shift = columns if diagonal else 0
            indices[filled : filled + len(block.indices)] = block.indices + shift
            filled += len(block.indices)
            columns = max(columns, shift + block.columns)
        return cls(indptr, indices, np.concatenate([block.data for block in blocks]), columns)


def divides(bounds: np.ndarray, total: int) -> bool:
    """Whether `bounds` cuts range(total) into consecutive, possibly empty, pieces."""
    if bounds.ndim != 1 or len(bounds) == 0:
        return False
    return bool(bounds[0] == 0 and bounds[-1] == total and (bounds[1:] >= bounds[:-1]).all())
