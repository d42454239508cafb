"""The dense block of large jobs: the same products, from the compiled kernels."""

from __future__ import annotations

from collections.abc import Iterator
from types import ModuleType
from typing import Any

import numpy as np

from longaxis.blocks.block import DOUBLE, SINGLE, Adjustment, Array, Precision, aligned_zeros
from longaxis.blocks.dense import DenseBlock, needs_split_digits

_DEPTH = 128  # Rows in a panel: it fits the first-level cache, and float32 sums stay short.
_LONGEST_CHAIN = 384  # Of partial sums added one after another, within `ROUNDING`.
_NARROW = 8  # Up to so many columns, the lanes of a vector run down them rather than across.


def _kernels() -> tuple[ModuleType, int, int]:
    """Import Numba only now, so that the planner can ask these blocks' costs for nothing."""
    from longaxis.blocks.kernels import dense, simd

    return dense, simd.PANEL_BYTES, simd.TILE_ROWS


def _round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


class CompiledDenseBlock(DenseBlock):
    ROW_COST, READ_COST, MULTIPLY_COST = 0.0, 0.2, 0.016

    def moments(self, precision: Precision) -> tuple[Array, Array]:
        kernels, panel_bytes, _ = _kernels()
        lanes, columns = panel_bytes // precision.itemsize, self.shape[1]
        sums, squares = np.zeros((2, _round_up(columns, lanes)))
        for _, matrix in self._matrices(precision):
            # With few rows at a time, the processor's own prefetching can follow them all.
            row_major = matrix[0].strides[1] == matrix[0].itemsize and columns > 4 * lanes
            panel = aligned_zeros((_DEPTH // 8 if row_major else _DEPTH, lanes), precision)
            kernels.moments(sums, squares, matrix, panel)
        return sums[:columns], squares[:columns]

    def gram(self, precision: Precision, with_sums: bool = True) -> tuple[Array, Array]:
        kernels, panel_bytes, _ = _kernels()
        if panel_bytes < 64 and self.shape[1] > 64:  # With narrow registers, as on Arm, trust BLAS.
            return super().gram(precision, with_sums)
        precision = SINGLE if self._is_exact_in_single() else precision
        lanes, columns = panel_bytes // precision.itemsize, self.shape[1]
        if columns <= _NARROW:
            return self._narrow_gram(precision, lanes)
        count = -(-columns // lanes)
        sums, squares = np.zeros((2, count * lanes))
        panels = aligned_zeros((count, _DEPTH, lanes), precision)
        tiles = aligned_zeros((count * (count + 1) // 2, lanes, lanes), DOUBLE)
        for matrix in self._in_stretches(precision, _DEPTH, sums, tiles):
            kernels.gram(tiles, sums, squares, matrix, panels)
        gram = np.empty((columns, columns))
        kernels.unfold(gram, tiles)
        return sums[:columns], gram

    def _narrow_gram(self, precision: Precision, lanes: int) -> tuple[Array, Array]:
        columns = self.shape[1]
        products = aligned_zeros((columns + 1, columns, lanes), DOUBLE)
        panels = aligned_zeros((16, _round_up(columns, lanes // 2) + 1, lanes), precision)
        for matrix in self._in_stretches(precision, len(panels) * lanes, products):
            _kernels()[0].narrow_gram(products[1:], products[0], matrix, panels)
        totals = products.sum(axis=2)
        return totals[0], totals[1:] + np.triu(totals[1:], 1).T

    def project(self, thin: Array, out: Array) -> None:
        kernels, panel_bytes, tile_rows = _kernels()
        thin = np.array(thin, order="C")
        panel = aligned_zeros((_DEPTH, panel_bytes // thin.itemsize), thin.dtype)
        height = _round_up(min(2**17 // len(thin), self.shape[0]), 32)
        scores = aligned_zeros((_round_up(len(thin), tile_rows), height), thin.dtype)
        for rows, matrix in self._matrices(thin.dtype, height):
            kernels.project(scores, thin, matrix, panel)
            out[:, rows] = scores[: len(thin), : len(matrix[0])]

    def gram_times(self, thin: Array) -> Array:
        kernels, panel_bytes, tile_rows = _kernels()
        thin = np.array(thin, order="C")
        lanes, vectors = panel_bytes // thin.itemsize, _round_up(len(thin), tile_rows)
        panel = aligned_zeros((_DEPTH, lanes), thin.dtype)
        height = _DEPTH if self.shape[1] > 512 else 4 * _DEPTH
        scores = aligned_zeros((vectors, height), thin.dtype)
        product = aligned_zeros((vectors, _round_up(self.shape[1], lanes)), DOUBLE)
        for _, matrix in self._matrices(thin.dtype):
            kernels.gram_times(product, thin, matrix, panel, scores)
        return product[: len(thin), : self.shape[1]]

    def _in_stretches(
        self, precision: Precision, depth: int, *sums: Array
    ) -> Iterator[tuple[Any, ...]]:
        """Rows for a kernel that adds to `sums` every `depth` rows, with each chain kept short.

        After a stretch of rows the sums are set aside, and at the end they are all put back.
        """
        stretch, since, aside = _LONGEST_CHAIN * depth, 0, [np.zeros(())] * len(sums)
        for _, matrix in self._matrices(precision, stretch):
            if since >= stretch:
                since, aside = 0, [total + held for total, held in zip(sums, aside, strict=True)]
                for total in sums:
                    total[...] = 0
            since += len(matrix[0])
            yield matrix
        for total, held in zip(sums, aside, strict=True):
            total += held

    def _matrices(
        self, precision: Precision, height: int = 2**62
    ) -> Iterator[tuple[slice, tuple[Any, ...]]]:
        """Rows as the kernels take them: in place if possible, else anchored in a buffer first."""
        values, adjustment = self.values, self.adjustment
        pieces: Iterator[tuple[slice, Any]]
        if self._is_readable_in_place():
            starts = range(0, self.shape[0], height)
            pieces = ((slice(at, at + height), values[at : at + height]) for at in starts)
        else:
            anchored = self.adjusted(adjustment._replace(row_scale=None, column_scale=None))
            slabs = anchored.slabs(precision, min(height, self._slab_rows(precision, _DEPTH)))
            pieces = (
                (rows, slab if slab.flags.forc and slab.flags.aligned else slab.copy())
                for rows, slab in slabs
            )
            adjustment = adjustment._replace(row_anchor=None, column_anchor=None)
        vectors = Adjustment(*(np.array(() if v is None else v, precision) for v in adjustment))
        for rows, piece in pieces:
            yield rows, (piece, *vectors.of_rows(rows))

    def _is_readable_in_place(self) -> bool:
        values, dtype, adjustment = self.values, self.dtype, self.adjustment
        return (
            isinstance(values, np.ndarray)
            and values.flags.aligned
            and dtype.itemsize in values.strides
            and dtype.isnative
            and (dtype.kind in "iu" or dtype in (SINGLE, DOUBLE))
            and not needs_split_digits(dtype, adjustment.row_anchor)
            and not needs_split_digits(dtype, adjustment.column_anchor)
        )
