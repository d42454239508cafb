"""Dense blocks multiplied on a GPU, or wherever an array-API library keeps them.

Only reduced results reach the host, and the Gram matrix stays where it was made.
"""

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
from longaxis.blocks.dense import needs_split_digits
from longaxis.blocks.device import Device
from longaxis.blocks.gathered import Gathered
from longaxis.errors import InputError

_SLAB_BYTES = 2**30  # Enough to hide the cost of launching its kernels.
_SINGLE_DEPTH = 512  # The most float32 products that are added one after another.


class DeviceBlock:
    """A `Block` whose values are on `device`, or are sent there from the host in slabs."""

    is_sparse, best_width = False, 16

    def __init__(self, values: Any, device: Device, adjustment: Adjustment = NO_ADJUSTMENT) -> None:
        self.values, self.device, self.adjustment = values, device, adjustment
        self.shape: tuple[int, int] = (values.shape[0], values.shape[1])
        self.dtype = dtype_of(values)
        self.nbytes = self.shape[0] * self.shape[1] * self.dtype.itemsize
        self._on_host = isinstance(values, np.ndarray | Gathered)

    @classmethod
    def of(cls, values: Any, device: Device) -> Self:
        try:
            device.empty((1,), DOUBLE)
        except (TypeError, ValueError, RuntimeError):
            raise InputError(f"Device {device.where} has no float64. Use the CPU.") from None
        return cls(values, device)

    @property
    def T(self) -> Self:
        return type(self)(self.values.T, self.device, self.adjustment.T)

    def rounding(self, precision: Precision) -> float:
        return 2 * ROUNDING[precision]  # Its sums are longer than the host's.

    def adjusted(self, adjustment: Adjustment) -> Self:
        return type(self)(self.values, self.device, adjustment)

    def compiled(self) -> Self:
        return self

    def split(self, count: int) -> list[Self]:
        parts = even_slices(self.shape[0], count)
        return [type(self)(self._rows(p), self.device, self.adjustment.of_rows(p)) for p in parts]

    def subset(self, rows: Array) -> Self:
        if self._on_host:
            return type(self)(Gathered.from_rows(self.values, rows), self.device)
        chosen = self.device.xp.take(self.values, self.device.put(rows), axis=0)
        return type(self)(chosen, self.device)

    def copy(self) -> Array:
        values = self.values if self._on_host else self.device.cast(self.values, self.dtype)
        return np.array(values if self._on_host else self.device.get(values))

    def take(self, rows: Array) -> Array:
        return self.subset(rows).copy()

    def worth_anchoring(self, rows: Array) -> Array | None:
        return None

    def slabs(self, precision: Precision, height: int = 0) -> Iterator[tuple[slice, Any]]:
        """As tall as suits the device, whatever `height` is."""
        row_anchor, row_scale, column_anchor, column_scale = self.adjustment
        anchor = column_anchor if row_anchor is None else row_anchor[:, None]
        in_parts = needs_split_digits(self.dtype, anchor)
        terms = () if anchor is None else split_digits(anchor) if in_parts else (anchor,)
        factors = (column_scale, None if row_scale is None else row_scale[:, None])
        # Each upload waits for the work before it, so all are made at the start.
        terms, factors = (
            tuple(self.device.put(a.astype(precision)) for a in arrays if a is not None)
            for arrays in (terms, factors)
        )
        height = max(1, _SLAB_BYTES // (precision.itemsize * max(1, self.shape[1])))
        height -= height % _SINGLE_DEPTH if height > _SINGLE_DEPTH else 0
        for start in range(0, self.shape[0], height):
            rows = slice(start, min(start + height, self.shape[0]))
            slab = self._rows(rows)
            slab = self.device.put(np.asarray(slab)) if self._on_host else slab
            slab = self._less(slab, [_of_rows(term, rows) for term in terms], precision)
            for factor in factors:
                slab = slab * _of_rows(factor, rows)
            yield rows, slab

    def moments(self, precision: Precision) -> tuple[Array, Array]:
        xp, totals = self.device.xp, self._zeros(2, self.shape[1])
        for rows, slab in self.slabs(precision):
            lengths = self.device.cast(xp.linalg.vector_norm(slab, axis=0), DOUBLE)
            totals += xp.stack([self._sums(rows, slab), lengths**2])
        sums, squares = self.device.get(totals)
        return sums, squares

    def gram(self, precision: Precision, with_sums: bool = True) -> tuple[Array, Any]:
        xp, columns = self.device.xp, self.shape[1]
        sums, upper = self._zeros(columns), self._zeros(columns, columns)
        # No library offers a symmetric product, so take strips of the upper triangle.
        width = 128 * -(-columns // 1024)
        for rows, slab in self.slabs(precision):
            if with_sums:
                sums += self._sums(rows, slab)
            for left in range(0, columns, width):
                strip = slice(left, min(left + width, columns))
                upper[strip, left:] += self._inner_products(slab[:, strip], slab[:, left:])
        return self.device.get(sums), xp.triu(upper) + xp.triu(upper, k=1).T

    def _inner_products(self, left: Any, right: Any) -> Any:
        """`left.T @ right`, in batches: they keep a GPU busy, and float32's sums short."""
        xp, (rows, width) = self.device.xp, left.shape
        depth = _SINGLE_DEPTH if left.dtype == xp.float32 else 4 * _SINGLE_DEPTH
        whole = rows - rows % depth
        if not whole:
            return self.device.cast(left.T @ right, DOUBLE)
        first = xp.reshape(left[:whole, :], (-1, depth, width))
        second = xp.reshape(right[:whole, :], (-1, depth, right.shape[1]))
        product = self.device.cast(xp.sum(first.mT @ second, axis=0), DOUBLE)
        return product if whole == rows else product + left[whole:, :].T @ right[whole:, :]

    def project(self, thin: Array, out: Any) -> None:
        vectors = self.device.put(thin)
        for rows, slab in self.slabs(thin.dtype):
            self.device.multiply(vectors, slab.T, out[:, rows])

    def gram_times(self, thin: Array) -> Array:
        vectors = self.device.put(thin).T
        terms = (self._inner_products(slab @ vectors, slab) for _, slab in self.slabs(thin.dtype))
        return self.device.get(self.device.cast(sum(terms, next(terms)), thin.dtype))

    def gram_cost(self, precision: Precision, axis: int = 1) -> float:
        return self._cost(0.6 * self.shape[axis] + 32, precision)

    def product_cost(self, vectors: int, precision: Precision) -> float:
        return self._cost(vectors, precision) + 5e-10 * vectors * self.shape[1]

    def _cost(self, products: float, precision: Precision) -> float:
        """A launch, then each value's transfer, its trips to memory, and its products."""
        transfer = 1e-10 * self.dtype.itemsize * self._on_host
        value = transfer + 4e-13 * precision.itemsize + 4e-14 * products
        return 2e-4 + self.shape[0] * self.shape[1] * value

    def _rows(self, rows: slice) -> Any:
        return self.values[rows] if self._on_host else self.values[rows, :]

    def _zeros(self, *shape: int) -> Any:
        return self.device.xp.zeros(shape, dtype=self.device.xp.float64, device=self.device.where)

    def _less(self, slab: Any, anchor: list[Any], precision: Precision) -> Any:
        """Subtract an anchor that is absent, whole, or split into high and low digits."""
        cast = self.device.cast
        if len(anchor) == 2:
            low = slab & 2047
            return (cast(slab - low, DOUBLE) - anchor[0]) + (cast(low, DOUBLE) - anchor[1])
        if anchor and self.dtype.kind == "f":  # Floats are converted in the same pass.
            return slab - anchor[0]
        return cast(slab, precision) - anchor[0] if anchor else cast(slab, precision)

    def _sums(self, rows: slice, slab: Any) -> Any:
        scale = self.adjustment.row_scale
        if scale is None:
            return self.device.cast(self.device.xp.sum(slab, axis=0), DOUBLE)
        weights = self.device.xp.astype(self.device.put(scale[rows, None]), slab.dtype)
        return self._inner_products(weights, slab)[0, :]


def _of_rows(operand: Any, rows: slice) -> Any:
    return operand if operand.ndim == 1 else operand[rows, :]


def dtype_of(values: Any) -> np.dtype[Any]:
    """NumPy's name for an array's type; float32 for the short floats that NumPy lacks."""
    if isinstance(values.dtype, np.dtype):
        return values.dtype
    name = str(values.dtype).rpartition(".")[2]
    return np.dtype("uint8" if name == "bool" else name) if hasattr(np, name) else SINGLE
