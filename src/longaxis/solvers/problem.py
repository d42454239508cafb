"""The matrix to decompose: the data centred, scaled and weighted, without ever being formed.

With `A = √w ⊙ (X - anchor) ⊙ unit` as the blocks read it, and `q = √w / |√w|`, that matrix is

    Z = (I - q qᵀ) A diag(gain)

The anchor is close to the mean, so what is left of the centring is a small correction of rank one.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from longaxis.blocks.block import DOUBLE, SINGLE, Adjustment, Array, Precision
from longaxis.errors import InputError, NoVarianceError
from longaxis.sources.gaps import require_finite
from longaxis.sources.source import Source, spread_rows

Result = TypeVar("Result")

# Sums of squares between these have lost nothing to underflow, and leave room for more products.
SAFE_SQUARES = {DOUBLE: (1e-270, 1e290), SINGLE: (1e-18, 1e28)}
_TOLERABLE_OFFSET = {DOUBLE: 40, SINGLE: 3}
_RESCALING = 2.0**700  # Enough to bring the least subnormal number's square into range.
LEAST_SPREAD = 1e-305  # The reciprocal of much less would overflow.


class OutOfRangeError(ArithmeticError):
    """Squares of the values overflow or vanish, unless the columns are multiplied by `unit`."""

    def __init__(self, unit: Array) -> None:
        self.unit = unit


class Columns(NamedTuple):
    """What one pass tells about each column."""

    offset: Array  # The mean of A's rows, unweighted: how far the anchor is from the centre.
    gain: Array | None  # What gives Z's columns length 1 when scaling; 0 for constant ones.
    lean: Array  # qᵀ A diag(gain), the part that centring removes.
    sizes: Array  # The squared lengths of the columns before that.
    total: float  # The sum of all Z's eigenvalues.


class Problem(NamedTuple):
    source: Source
    center: bool
    scale: bool
    root_weights: Array | None
    weight: float
    anchor: Array | None
    unit: Array | None = None
    emphasis: Array | None = None  # When scaling, the columns' lengths in Z, if they are not 1.

    @classmethod
    def of(cls, source: Source, center: bool, scale: bool, weights: Array | None) -> Problem:
        anchor = _choose_anchor(source, weights) if center else None
        if weights is None:
            return cls(source, center, scale, None, source.shape[0], anchor)
        return cls(source, center, scale, np.sqrt(weights), float(weights.sum()), anchor)

    @property
    def greatest_rank(self) -> int:
        return min(self.source.shape[0] - self.center, self.source.shape[1])

    def is_near_zero(self, precision: Precision) -> bool:
        """Whether leaving out the anchor would cost only digits that the promise can spare."""
        if self.anchor is None or self.scale or self.source.dtype != precision:
            return False
        rows = spread_rows(self.source.shape[0], 3)
        if not self.anchor.any() or self.source.worth_anchoring(rows) is not None:
            return False
        sample = self.source.take(rows)
        sample = sample[:, :: 1 + sample.shape[1] // 1000].astype(DOUBLE)
        with np.errstate(all="ignore"):
            steps = sample[1:] - sample[:-1]
            size, spread = np.vdot(sample, sample), np.vdot(steps, steps) / 2
        return bool(size < _TOLERABLE_OFFSET[precision] ** 2 * spread)

    def adjustment(self, gain: Array | None = None) -> Adjustment:
        scale = self.unit if gain is None else gain if self.unit is None else gain * self.unit
        if scale is not None:
            require_spread(1 / scale.max())
        return Adjustment(None, self.root_weights, self.anchor, scale)

    def rows(self, gain: Array | None = None) -> Source:
        """`A`, or `A diag(gain)`."""
        return self.source.adjusted(self.adjustment(gain))

    def in_range(self, attempt: Callable[[Problem], Result]) -> Result:
        """Try `attempt`, and again with the columns rescaled if their squares were out of range."""
        try:
            return attempt(self)
        except OutOfRangeError as error:
            return attempt(self._replace(unit=error.unit))

    def describe(self, sums: Array, squares: Array, precision: Precision) -> Columns:
        self.check_range(squares, precision)
        offset = sums / self.weight if self.center else np.zeros_like(sums)
        lean, gain = offset * self.weight**0.5, None
        if self.scale:
            lengths = np.sqrt(np.maximum(squares - lean * lean, 0))
            gain = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
            gain *= 1 if self.emphasis is None else self.emphasis
            lean, squares = lean * gain, squares * gain * gain
        return Columns(offset, gain, lean, squares, float(squares.sum() - lean @ lean))

    def in_own_units(self, offset: Array, gain: Array | None) -> tuple[Array, Array | None]:
        """The offset and the columns' lengths, with any rescaling undone."""
        lengths = None if gain is None else np.divide(1, gain, np.zeros_like(gain), where=gain > 0)
        if self.unit is None:
            return offset, lengths
        return offset / self.unit, None if lengths is None else lengths / self.unit

    def check_range(self, squares: Array, precision: Precision) -> None:
        """Notice missing cells, overflow, underflow and constant data, from sums of squares."""
        low, high = SAFE_SQUARES[precision]
        sizes = squares if self.scale else squares.max(keepdims=True)
        if low <= sizes.min() and sizes.max() <= high:
            return
        small, large = sizes < low, ~(sizes <= high)
        unit = np.where(small, _RESCALING, np.where(large, 1 / _RESCALING, 1.0))
        unit = unit * np.ones(self.source.shape[1])
        if large.any():
            require_finite(self.source)
            if self.unit is not None:
                raise InputError("Differences between values overflow. Divide the data by 10.")
            raise OutOfRangeError(unit)
        magnified = measure(self._replace(unit=unit).rows(), DOUBLE)[1]
        if magnified[unit > 1].any():
            raise OutOfRangeError(unit)
        if small.all():
            raise NoVarianceError(
                "The data has no variance: every row is the same. Check that the right columns"
                " were chosen."
            )


def require_spread(spread: float) -> None:
    if spread < LEAST_SPREAD:
        raise InputError(
            f"Some values differ by less than {LEAST_SPREAD}, which is too little to divide by."
            " Use smaller units."
        )


def measure(rows: Source, precision: Precision) -> tuple[Array, ...]:
    """Each column's sum and sum of squares."""
    return rows.add_up(
        lambda block: block.moments(precision),
        lambda block: block.product_cost(1, precision),
        rows.shape[1],
    )


def _choose_anchor(source: Source, weights: Array | None) -> Array:
    """A rough median of each column.

    Being one of the column's own values, it is exact in any type, keeps whole numbers whole, and
    turns a constant column into exact zeros.
    """
    rows = source.shape[0]
    count = 27 if rows >= max(500, source.shape[1]) else 3
    if weights is None:
        picked = spread_rows(rows, count)
    else:
        reached = np.cumsum(weights)
        picked = np.searchsorted(reached, (np.arange(count) + 0.5) / count * reached[-1])
    worthwhile = source.worth_anchoring(picked)
    if worthwhile is not None and not worthwhile.any():
        return np.zeros(source.shape[1], source.dtype)
    medians = source.take(picked)
    while len(medians) > 1:
        a, b, c = medians[0::3], medians[1::3], medians[2::3]
        medians = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    anchor: Array = medians[0] if worthwhile is None else np.where(worthwhile, medians[0], 0)
    return anchor
