"""Sparse blocks, multiplied by SciPy. The mean is never subtracted, so they stay sparse."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse

from longaxis.blocks.block import (
    DOUBLE,
    NO_ADJUSTMENT,
    ROUNDING,
    Adjustment,
    Array,
    Precision,
    split_digits,
)
from longaxis.blocks.dense import DenseBlock
from longaxis.blocks.device import HOST
from longaxis.blocks.gathered import Gathered

_MOST_IN_SINGLE = 512  # So few products add up in float32 without drifting.


class _Outline(NamedTuple):
    shape: tuple[int, int]
    dtype: np.dtype[Any]
    nnz: int

    @property
    def T(self) -> _Outline:
        return self._replace(shape=self.shape[::-1])


class SparseBlock:
    """A `Block` over some rows of a CSR or CSC array whose entries are sorted and distinct.

    `matrix` already has the adjustment applied: that touches only the stored entries, apart from
    the anchored columns, which are nearly full anyway.
    """

    device, is_sparse = HOST, True
    best_width = 4  # SciPy takes nearly as long over two.
    # Nanoseconds for an entry times a vector, and for a pair of entries in a row.
    ENTRY_COST, PAIR_COST = 0.45, 8.0

    def __init__(
        self,
        stored: Any,
        matrix: Any = None,
        adjustment: Adjustment = NO_ADJUSTMENT,
        rows: range | None = None,
    ) -> None:
        self.stored, self.adjustment = stored, adjustment
        self.matrix = stored if matrix is None else matrix
        self.rows = range(stored.shape[0]) if rows is None else rows
        self.shape: tuple[int, int] = (len(self.rows), stored.shape[1])
        self.dtype: np.dtype[Any] = stored.dtype
        self.entries = self.matrix.nnz * len(self.rows) / max(1, stored.shape[0])
        self.nbytes = int(self.entries * (self.dtype.itemsize + 4))

    @classmethod
    def of(cls, matrix: Any) -> Self:
        """Wrap any SciPy sparse matrix, sharing its memory where that is possible."""
        compressed = scipy.sparse.csc_array if matrix.format == "csc" else scipy.sparse.csr_array
        wrapped = compressed(matrix)
        if not wrapped.has_canonical_format:
            wrapped = wrapped.copy()
            wrapped.sum_duplicates()
        return cls(wrapped)

    @classmethod
    def imagined(cls, shape: tuple[int, int], dtype: np.dtype[Any], density: float) -> Self:
        """A block to estimate costs with, for rows that are elsewhere."""
        return cls(_Outline(shape, dtype, int(density * shape[0] * shape[1])))

    @cached_property
    def T(self) -> Self:
        return type(self)(self._own_rows(self.stored).T, self._part.T, self.adjustment.T)

    def rounding(self, precision: Precision) -> float:
        """It is always made in float64, but a column's products are added one after another."""
        matrix = self.matrix
        if isinstance(matrix, _Outline):
            longest = self.shape[0]
        elif matrix.format == "csc":
            longest = _longest_line(matrix)
        else:
            longest = int(np.bincount(matrix.indices).max(initial=0))
        return ROUNDING[DOUBLE] + 2e-17 * longest

    def adjusted(self, adjustment: Adjustment) -> Self:
        stored = self._own_rows(self.stored)
        return type(self)(stored, _adjust(stored, adjustment), adjustment)

    def compiled(self) -> SparseBlock:
        from longaxis.blocks.compiled_sparse import CompiledSparseBlock

        return CompiledSparseBlock(self.stored, self.matrix, self.adjustment, self.rows)

    def split(self, count: int) -> list[Self]:
        first, last = self.rows.start, self.rows.stop
        starts = self._csr.indptr[first : last + 1]
        shares = np.linspace(starts[0], starts[-1], count + 1)[1:-1].astype(starts.dtype)
        edges = sorted({0, len(self.rows), *np.searchsorted(starts, shares).tolist()})
        parts = [slice(start, stop) for start, stop in pairwise(edges)]
        return [
            type(self)(self.stored, self._csr, self.adjustment.of_rows(part), self.rows[part])
            for part in parts
        ]

    def subset(self, rows: Array) -> Self:
        return type(self)(self.stored[rows + self.rows.start])

    def copy(self) -> Any:
        return self._own_rows(self.stored).copy()

    def take(self, rows: Array) -> Array:
        return np.asarray(self.stored[rows + self.rows.start].toarray())

    def worth_anchoring(self, rows: Array) -> Array | None:
        """Only columns that are full and far from zero: an anchor fills in the zeros."""
        sample = self.take(rows)
        worthwhile: Array = sample[0] != 0
        full = sample[:, worthwhile].astype(DOUBLE)
        worthwhile[worthwhile] = 8 * np.ptp(full, axis=0) < np.abs(full.min(axis=0))
        return worthwhile

    def slabs(self, precision: Precision, height: int) -> Iterator[tuple[slice, Array]]:
        return self._densified().slabs(precision, height)

    def moments(self, precision: Precision) -> tuple[Array, Array]:
        columns = self._columns
        squares = _with_values(columns, columns.data**2)
        return columns @ self._weights(), squares @ np.ones(self.shape[0])

    def gram(self, precision: Precision, with_sums: bool = True) -> tuple[Array, Array]:
        dense = self._densified()
        if dense.gram_cost(DOUBLE) < self._pairs_cost():
            return self._weights() @ self._part, dense.gram(DOUBLE, False)[1]
        return self._sparse_gram()

    def _sparse_gram(self) -> tuple[Array, Array]:
        gram = (self._columns @ self._in_double).toarray()
        # It is symmetric, so either layout can be read as rows.
        return self._columns @ self._weights(), gram if gram.flags.c_contiguous else gram.T

    def project(self, thin: Array, out: Array) -> None:
        matrix = self._part
        if (
            thin.dtype == DOUBLE
            or matrix.format == "csc"
            or _longest_line(matrix) > _MOST_IN_SINGLE
        ):
            matrix = self._in_double
        out[...] = (matrix @ thin.T).T

    def gram_times(self, thin: Array) -> Array:
        return np.asarray((self._columns @ (self._in_double @ thin.T)).T)

    def gram_cost(self, precision: Precision, axis: int = 1) -> float:
        return min(self._densified().gram_cost(DOUBLE, axis), self._pairs_cost(axis))

    def _pairs_cost(self, axis: int = 1) -> float:
        pairs = self.entries * (self.entries / self.shape[1 - axis] + 4) / 2
        return float(1e-9 * (self.PAIR_COST * pairs + 4 * self.shape[axis] ** 2))

    def product_cost(self, vectors: int, precision: Precision) -> float:
        vectors = max(vectors, self.best_width)
        work = self.ENTRY_COST * self.entries + 0.5 * sum(self.shape)
        return float(1e-9 * work * vectors)

    @cached_property
    def _in_double(self) -> Any:
        """SciPy adds in the matrix's own type, and long float32 sums of equal counts drift."""
        part = self._part
        return part if part.dtype == DOUBLE else _with_values(part, part.data.astype(DOUBLE))

    @cached_property
    def _columns(self) -> Any:
        return self._in_double.T

    def _densified(self) -> DenseBlock:
        def read(rows: Array | slice) -> Array:
            return np.asarray(self._csr[rows].toarray())

        return DenseBlock(Gathered(read, self.rows, self.shape[1], self.matrix.dtype))

    def _weights(self) -> Array:
        scale = self.adjustment.row_scale
        return np.ones(self.shape[0]) if scale is None else scale

    def _own_rows(self, matrix: Any) -> Any:
        if len(self.rows) == matrix.shape[0]:
            return matrix
        if matrix.format == "csr":
            return _view_of_rows(matrix, self.rows)
        return matrix[self.rows.start : self.rows.stop]

    @cached_property
    def _csr(self) -> Any:
        return self.matrix.tocsr()

    @cached_property
    def _part(self) -> Any:
        return self._own_rows(self.matrix)


def _adjust(matrix: Any, adjustment: Adjustment) -> Any:
    if matrix.format == "csc":
        return _adjust(matrix.T, adjustment.T).T
    row_anchor, row_scale, column_anchor, column_scale = adjustment
    if column_anchor is not None and column_anchor.any():
        matrix = _subtract(matrix, column_anchor)
    if row_anchor is not None and row_anchor.any():
        matrix = _subtract(matrix.T, row_anchor).T.tocsr()
    values = matrix.data
    if column_scale is not None:
        values = values * column_scale[matrix.indices]
    if row_scale is not None:
        values = values * np.repeat(row_scale, np.diff(matrix.indptr))
    return matrix if values is matrix.data else _with_values(matrix, values)


def _subtract(matrix: Any, anchor: Array) -> Any:
    """Subtract `anchor` from every row, keeping all the digits of 64-bit integers."""
    ones = scipy.sparse.csr_array(np.ones((matrix.shape[0], 1)))
    high, low = (
        _with_values(matrix, values) - (ones @ scipy.sparse.csr_array(row[None])).sorted_indices()
        for values, row in zip(split_digits(matrix.data), split_digits(anchor), strict=True)
    )
    return high + low if low.nnz else high


def _with_values(matrix: Any, values: Array) -> Any:
    changed = copy.copy(matrix)
    changed.data = values
    return changed


def _longest_line(matrix: Any) -> int:
    return int(np.diff(matrix.indptr).max(initial=0))


def _view_of_rows(matrix: Any, rows: range) -> Any:
    """Slicing copies the entries, and so does the constructor when it is given a small part."""
    starts = matrix.indptr[rows.start : rows.stop + 1]
    view, entries = type(matrix)((len(rows), matrix.shape[1])), slice(starts[0], starts[-1])
    view.data, view.indices = matrix.data[entries], matrix.indices[entries]
    view.indptr = starts - starts[0]
    return view
