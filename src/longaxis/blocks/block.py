"""The interface of a block, and the adjustment that it applies as it is read."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from longaxis.blocks.device import Device

Array = NDArray[Any]
Precision = np.dtype[Any]

SINGLE: Precision = np.dtype(np.float32)
DOUBLE: Precision = np.dtype(np.float64)
# The relative error of a long sum of products that is added up a few hundred at a time. These are
# the worst seen, where few distinct values make the errors lean one way.
ROUNDING = {SINGLE: 2e-6, DOUBLE: 2e-14}


def precision_of(dtype: np.dtype[Any]) -> Precision:
    """The precision that results for this type of data are promised in."""
    return SINGLE if dtype.kind == "f" and dtype.itemsize <= 4 else DOUBLE


class Adjustment(NamedTuple):
    """Stands for `row_scale[i] * (x[i, j] - row_anchor[i] - column_anchor[j]) * column_scale[j]`.

    An anchor is a value close to the data. Subtracting it first keeps the digits that products
    of data far from zero would lose. The scales hold roots of weights, and changes of unit.
    """

    row_anchor: Array | None = None
    row_scale: Array | None = None
    column_anchor: Array | None = None
    column_scale: Array | None = None

    @property
    def T(self) -> Adjustment:
        return Adjustment(self.column_anchor, self.column_scale, self.row_anchor, self.row_scale)

    def of_rows(self, rows: slice) -> Adjustment:
        anchor, scale = (None if vector is None else vector[rows] for vector in self[:2])
        return Adjustment(anchor, scale, self.column_anchor, self.column_scale)


NO_ADJUSTMENT = Adjustment()


class Matrix(Protocol):
    """Stored values, and an adjustment that is applied whenever they are read."""

    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def nbytes(self) -> int: ...
    @property
    def device(self) -> Device: ...
    @property
    def is_sparse(self) -> bool: ...
    @property
    def T(self) -> Self: ...

    def rounding(self, precision: Precision) -> float:
        """The relative error of an entry of the Gram matrix."""

    def adjusted(self, adjustment: Adjustment) -> Self:
        """The stored values under another adjustment."""

    def compiled(self) -> Self:
        """The same matrix, working through compiled kernels."""

    def subset(self, rows: Array) -> Self:
        """A matrix of some of the stored rows."""

    def copy(self) -> Any:
        """The stored values, as an array or sparse matrix of their own."""

    def take(self, rows: Array) -> Array:
        """Some rows as they are stored."""

    def worth_anchoring(self, rows: Array) -> Array | None:
        """The columns in which an anchor repays its cost, judging by some rows. None for all."""

    @property
    def best_width(self) -> int:
        """How many vectors a product handles for about the cost of one."""


class Block(Matrix, Protocol):
    """Adjusted rows `A`, in memory. Each call uses one thread.

    Thin matrices hold a vector a row, and their dtype sets the precision of a product. "Sums" are
    `row_scale @ A`, which makes them weighted when `row_scale` is the root of the weights.
    Costs are estimates in seconds.
    """

    @property
    def adjustment(self) -> Adjustment: ...

    def split(self, count: int) -> list[Self]:
        """Consecutive blocks of about equal work."""

    def slabs(self, precision: Precision, height: int) -> Iterator[tuple[slice, Array]]:
        """Adjusted rows as dense arrays, `height` at a time. Each may overwrite the one before."""

    def moments(self, precision: Precision) -> tuple[Array, Array]:
        """The sums, and the diagonal of `A.T @ A`."""

    def gram(self, precision: Precision, with_sums: bool = True) -> tuple[Array, Any]:
        """The sums, which may be left as zeros unless asked for, and `A.T @ A` on the device."""

    def project(self, thin: Array, out: Array) -> None:
        """`out[:] = thin @ A.T`."""

    def gram_times(self, thin: Array) -> Array:
        """`thin @ A.T @ A`."""

    def gram_cost(self, precision: Precision, axis: int = 1) -> float:
        """Of `gram`, or with `axis=0` of `T.gram`."""

    def product_cost(self, vectors: int, precision: Precision) -> float: ...


def even_slices(rows: int, count: int) -> list[slice]:
    """At most `count` consecutive slices of about equal length, none of them empty."""
    edges = sorted({rows * part // count for part in range(count + 1)})
    return [slice(start, stop) for start, stop in pairwise(edges)]


def split_digits(values: Array) -> tuple[Array, Array]:
    """Two float64 arrays that add up exactly to 64-bit integers or extended floats."""
    if values.dtype.kind in "iu" and values.dtype.itemsize == 8:
        low = values & 2047
        return (values - low).astype(DOUBLE), low.astype(DOUBLE)
    high = values.astype(DOUBLE)
    return high, (values - high).astype(DOUBLE) if values.itemsize > 8 else np.zeros_like(high)


def aligned_zeros(shape: tuple[int, ...], precision: Precision) -> Array:
    """Zeros that start on a cache line, where vector loads and stores are up to twice as fast."""
    size = precision.itemsize
    for length in shape:
        size *= length
    raw = np.zeros(size + 64, np.uint8)
    return np.ndarray(shape, precision, raw, -raw.__array_interface__["data"][0] % 64)
