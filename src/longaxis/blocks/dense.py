"""Dense blocks of any real type and layout, multiplied by BLAS a slab at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from longaxis.blocks.block import (
    DOUBLE,
    NO_ADJUSTMENT,
    ROUNDING,
    SINGLE,
    Adjustment,
    Array,
    Precision,
    even_slices,
    split_digits,
)
from longaxis.blocks.device import HOST
from longaxis.blocks.gathered import Gathered

_SLAB_BYTES = 2**19  # A slab this small is still in the cache when BLAS comes to read it.
_LARGEST_SLAB_BYTES = 2**25
_EXACT_BYTE_ROWS = 256  # 256 · 255² < 2²⁴, so float32 adds this many products of bytes exactly.
_SHORT_SUM = 64


class DenseBlock:
    """A `Block` over an array that is never copied whole."""

    device, is_sparse, best_width = HOST, False, 8
    # Nanoseconds for float64: to start on a row, to read a value, and to add a product to a sum.
    ROW_COST, READ_COST, MULTIPLY_COST = 6.0, 0.4, 0.04

    def __init__(self, values: Array | Gathered, adjustment: Adjustment = NO_ADJUSTMENT) -> None:
        self.values, self.adjustment = values, adjustment
        self.shape: tuple[int, int] = (values.shape[0], values.shape[1])
        self.dtype: np.dtype[Any] = values.dtype
        self.nbytes = self.shape[0] * self.shape[1] * self.dtype.itemsize

    @property
    def T(self) -> Self:
        return type(self)(self.values.T, self.adjustment.T)

    def rounding(self, precision: Precision) -> float:
        return ROUNDING[precision]

    def adjusted(self, adjustment: Adjustment) -> Self:
        return type(self)(self.values, adjustment)

    def compiled(self) -> DenseBlock:
        from longaxis.blocks.compiled_dense import CompiledDenseBlock

        return CompiledDenseBlock(self.values, self.adjustment)

    def split(self, count: int) -> list[Self]:
        return [self._rows(rows) for rows in even_slices(self.shape[0], count)]

    def _rows(self, rows: slice) -> Self:
        return type(self)(self.values[rows], self.adjustment.of_rows(rows))

    def subset(self, rows: Array) -> Self:
        return type(self)(Gathered.from_rows(self.values, rows))

    def copy(self) -> Array:
        return np.asarray(self.values).copy(order="K")

    def take(self, rows: Array) -> Array:
        return np.asarray(self.values[rows])

    def worth_anchoring(self, rows: Array) -> Array | None:
        return None

    def moments(self, precision: Precision) -> tuple[Array, Array]:
        sums, squares = np.zeros((2, self.shape[1]))
        for rows, slab in self.slabs(precision, self._slab_rows(precision, 1, 1024)):
            sums += self._sums(rows, slab)
            squares += np.einsum("ij,ij->j", slab, slab)
        return sums, squares

    def gram(self, precision: Precision, with_sums: bool = True) -> tuple[Array, Array]:
        # Adding up the slabs' products is slow work beside BLAS's, so wide slabs are deep too.
        height = self._slab_rows(precision, min(8 * self.shape[1], 4096), 2**14)
        multiply = _square
        if self._is_exact_in_single():
            precision, multiply = SINGLE, _square_of_bytes
            height = _EXACT_BYTE_ROWS * max(1, min(64, 512 // self.shape[1]))
        elif precision == DOUBLE and self._is_ready(precision):
            height = 2**16
        sums, gram = np.zeros(self.shape[1]), None
        for rows, slab in self.slabs(precision, height):
            if gram is None:
                gram = multiply(slab).astype(DOUBLE, copy=False)
            else:
                gram += multiply(slab)
            if with_sums:
                sums += self._sums(rows, slab)
        assert gram is not None
        return sums, gram

    def project(self, thin: Array, out: Array) -> None:
        height = 2**16 if self._is_ready(thin.dtype) else self._slab_rows(thin.dtype, 4 * len(thin))
        for rows, slab in self.slabs(thin.dtype, height):
            np.matmul(thin, slab.T, out=out[:, rows])

    def gram_times(self, thin: Array) -> Array:
        product = np.zeros(thin.shape)
        for _, slab in self.slabs(thin.dtype, self._slab_rows(thin.dtype, 8 * len(thin), 4096)):
            product += _dot(_dot(thin, slab.T), slab)
        return product

    def gram_cost(self, precision: Precision, axis: int = 1) -> float:
        precision = SINGLE if self._is_exact_in_single() else precision
        size = self.shape[axis]
        return self._cost(max(size / 2, 12) + 20, precision) + 2e-9 * size**2

    def product_cost(self, vectors: int, precision: Precision) -> float:
        return self._cost(max(vectors, 8), precision)

    def _cost(self, products: float, precision: Precision) -> float:
        reading = self.READ_COST * (self.dtype.itemsize + precision.itemsize) / 16
        value = reading + self.MULTIPLY_COST * products * precision.itemsize / 8
        gathering = 0.4 if isinstance(self.values, Gathered) else 0.0
        return 1e-9 * max(self.shape) * (self.ROW_COST + min(self.shape) * (value + gathering))

    def slabs(self, precision: Precision, height: int) -> Iterator[tuple[slice, Array]]:
        buffer = None
        for start in range(0, self.shape[0], height):
            rows = slice(start, start + height)
            slab = np.asarray(self.values[rows])
            adjustment = self.adjustment.of_rows(rows)
            if slab.dtype != precision or any(vector is not None for vector in adjustment):
                if buffer is None:
                    buffer = np.empty_like(slab, precision)
                slab = _adjust(slab, adjustment, buffer[: len(slab)])
            yield rows, slab

    def _is_ready(self, precision: Precision) -> bool:
        """Whether BLAS can read the values where they are."""
        values = self.values
        plain = self.dtype == precision and all(vector is None for vector in self.adjustment)
        return plain and isinstance(values, np.ndarray) and values.itemsize in values.strides

    def _slab_rows(self, precision: Precision, fewest: int, most: int = 2**16) -> int:
        row_bytes = self.shape[1] * precision.itemsize
        values = self.values
        if isinstance(values, Gathered):  # Each column of each slab costs a call.
            fewest = max(fewest, 4096)
        elif abs(values.strides[0]) < abs(values.strides[1]):  # Read each column in long runs.
            fewest = max(fewest, 512)
        fewest = min(fewest, max(1, _LARGEST_SLAB_BYTES // row_bytes))
        return max(fewest, min(_SLAB_BYTES // row_bytes, most))

    def _sums(self, rows: slice, slab: Array) -> Array:
        scale = self.adjustment.row_scale
        if slab.dtype == DOUBLE:
            return _dot(np.ones(len(slab)) if scale is None else scale[rows], slab)
        if scale is not None:
            slab = slab * scale[rows, None].astype(slab.dtype)
        # A long float32 sum drifts. NumPy adds pairwise only along the contiguous axis.
        if slab.strides[0] == slab.itemsize:
            return np.asarray(slab.sum(axis=0))
        whole = len(slab) - len(slab) % _SHORT_SUM
        partial = np.dot(np.ones(_SHORT_SUM, slab.dtype), slab[:whole].reshape(_SHORT_SUM, -1))
        terms = np.concatenate([partial.reshape(-1, slab.shape[1]), slab[whole:]])
        return np.asarray(terms.sum(axis=0, dtype=DOUBLE))

    def _is_exact_in_single(self) -> bool:
        scaled = self.adjustment.row_scale is not None or self.adjustment.column_scale is not None
        return self.dtype.itemsize == 1 and not scaled


def _dot(left: Array, right: Array) -> Array:
    """`@` keeps the GIL when its result is small, and `dot` copies what is not contiguous."""
    return np.asarray(np.dot(left, right) if right.flags.forc else left @ right)


def _square(slab: Array) -> Array:
    return _dot(slab.T, slab)


def _square_of_bytes(slab: Array) -> Array:
    """Exactly, from float32 products of a few rows each."""
    count, odd = divmod(len(slab), _EXACT_BYTE_ROWS)
    if len(slab) <= _EXACT_BYTE_ROWS:
        return _square(slab)
    stack = slab[odd:].reshape(count, _EXACT_BYTE_ROWS, -1)
    return np.asarray((stack.mT @ stack).sum(axis=0, dtype=DOUBLE) + _square(slab[:odd]))


def needs_split_digits(dtype: np.dtype[Any], anchor: Array | None) -> bool:
    """Whether converting to float64 before subtracting the anchor would lose digits."""
    if anchor is None or dtype.itemsize < 8 or dtype == DOUBLE:
        return False
    return dtype.itemsize > 8 or bool(np.abs(anchor.astype(DOUBLE)).max() >= 2**52)


def _adjust(values: Array, adjustment: Adjustment, out: Array) -> Array:
    row_anchor, row_scale, column_anchor, column_scale = adjustment
    anchor = column_anchor if row_anchor is None else row_anchor[:, None]
    if anchor is None:
        out[...] = values
    elif needs_split_digits(values.dtype, anchor):
        (high, low), (anchor_high, anchor_low) = split_digits(values), split_digits(anchor)
        np.add(high - anchor_high, low - anchor_low, out=out)
    else:
        if values.dtype != out.dtype:  # Quicker than converting within the subtraction.
            out[...], values = values, out
        subtract_row(values, anchor.astype(out.dtype, copy=False), out)
    if column_scale is not None:
        out *= column_scale.astype(out.dtype, copy=False)
    if row_scale is not None:
        out *= row_scale.astype(out.dtype, copy=False)[:, None]
    return out


def subtract_row(values: Array, anchor: Array, out: Array) -> None:
    """NumPy starts a loop for each row, so short rows are treated as one long one."""
    rows, columns = values.shape
    together = 512 // columns
    is_plain = anchor.ndim == 1 and values.flags.c_contiguous and out.flags.c_contiguous
    if is_plain and together >= 4 and rows >= 8 * together:
        whole, shape = rows - rows % together, (-1, together * columns)
        subtract_row(
            values[:whole].reshape(shape), np.tile(anchor, together), out[:whole].reshape(shape)
        )
        values, out = values[whole:], out[whole:]
    np.subtract(values, anchor, out=out)
