"""The sparse block of large jobs: the same products, from the compiled kernels."""

from __future__ import annotations

from collections.abc import Iterator
from types import ModuleType

import numpy as np

from longaxis.blocks.block import DOUBLE, Array, Precision, aligned_zeros
from longaxis.blocks.dense import DenseBlock
from longaxis.blocks.sparse import SparseBlock

_STRIP = 64  # Rows that are mirrored at once, and so stay in the cache.


def _kernels() -> ModuleType:
    """Import Numba only now, so that the planner can ask this block's costs for nothing."""
    from longaxis.blocks.kernels import sparse

    return sparse


class CompiledSparseBlock(SparseBlock):
    ENTRY_COST, PAIR_COST = 0.1, 0.9
    best_width = 8  # So many float64 sums fill a cache line, the least that can be fetched.

    def moments(self, precision: Precision) -> tuple[Array, Array]:
        sums, squares = np.zeros((2, self.shape[1]))
        _kernels().moments(sums, squares, self._arrays(), self._weights())
        return sums, squares

    def _sparse_gram(self) -> tuple[Array, Array]:
        sums, squares = self.moments(DOUBLE)
        gram = np.zeros((self.shape[1], self.shape[1]))
        _kernels().upper_gram(gram, self._arrays())
        for top in range(0, len(gram), _STRIP):
            gram[top:, top : top + _STRIP] += gram[top : top + _STRIP, top:].T
        np.fill_diagonal(gram, squares)
        return sums, gram

    def project(self, thin: Array, out: Array) -> None:
        if self.matrix.format == "csc":  # One product does not repay a conversion.
            return super().project(thin, out)
        width = 64 // thin.itemsize  # With no sums to keep, a line holds twice as many float32.
        scores = aligned_zeros((self.shape[0], width), thin.dtype)
        for some, lines in self._lines(thin, width):
            _kernels().times(scores, self._arrays(), lines, (True,) * width)
            out[some] = scores.T[: some.stop - some.start]
        return None

    def gram_times(self, thin: Array) -> Array:
        products = [
            self._gram_times(lines)[:, : some.stop - some.start]
            for some, lines in self._lines(thin, self.best_width)
        ]
        return (products[0] if len(products) == 1 else np.hstack(products)).T

    def _gram_times(self, lines: Array) -> Array:
        sums = aligned_zeros(lines.shape, DOUBLE)  # Long float32 sums of equal counts drift.
        _kernels().gram_times(sums, self._arrays(), lines, (True,) * self.best_width)
        return sums

    def _lines(self, thin: Array, width: int) -> Iterator[tuple[slice, Array]]:
        """A few vectors at a time, laid out so that a column's entries share one cache line."""
        lines = aligned_zeros((self.shape[1], width), thin.dtype)
        for start in range(0, len(thin), width):
            some = slice(start, min(start + width, len(thin)))
            lines[:, : some.stop - start] = thin[some].T
            yield some, lines

    def _arrays(self) -> tuple[Array, Array, Array]:
        rows = self.rows
        return self._csr.data, self._csr.indices, self._csr.indptr[rows.start : rows.stop + 1]

    def _densified(self) -> DenseBlock:
        return super()._densified().compiled()
