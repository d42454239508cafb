"""Counts, means and spreads: the simple statistics that merge between sets of rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from longaxis.blocks.block import DOUBLE, Array, split_digits
from longaxis.errors import NoVarianceError
from longaxis.solvers.problem import Problem
from longaxis.solvers.sides import Covariance


class Tally(NamedTuple):
    """How many rows there are, and what they weigh."""

    rows: int
    weight: float
    norm: float  # The root of the sum of the squared weights.
    whole: bool  # Whether all weights are whole numbers, and so count as repeats.
    pairs: float | None = None  # Σw - Σw²/Σw, found without the cancellation.

    @classmethod
    def of(cls, rows: int, weights: Array | None) -> Tally:
        if weights is None:
            return cls(rows, rows, math.sqrt(rows), True)
        largest = float(weights.max(initial=0)) or 1.0
        norm = largest * math.sqrt(np.square(weights / largest).sum())  # BLAS would wake threads.
        whole = bool((weights == np.rint(weights)).all())
        return cls(rows, float(weights.sum()), norm, whole, None if whole else _pairs(weights))

    @classmethod
    def merged(cls, tallies: Sequence[Tally]) -> Tally:
        rows, weights, norms, whole, _ = zip(*tallies, strict=True)
        total, pairs = math.fsum(weights), None
        if not all(whole):
            within = sum(t._relative_divisor * (t.weight / total) for t in tallies if t.weight)
            pairs = within + _pairs(np.array(weights, DOUBLE))
        return cls(sum(rows), total, math.hypot(*norms), all(whole), pairs)

    @property
    def divisor(self) -> float:
        """What turns a sum of squares into a variance: n - 1, or its like for weights."""
        return self.weight - 1 if self.whole else self._relative_divisor

    @property
    def _relative_divisor(self) -> float:
        return self.pairs or self.weight - self.norm * (self.norm / self.weight)

    @property
    def sample_size(self) -> float:
        """The number of equal rows that would say as much."""
        return self.weight if self.whole else (self.weight / self.norm) ** 2


def _pairs(weights: Array) -> float:
    """Each weight times the share that the others have. Only the largest can dwarf those."""
    total, top = weights.sum(), weights.argmax()
    others = total - weights
    others[top] = weights[:top].sum() + weights[top + 1 :].sum()
    return float((weights * (others / total)).sum())


class Centre(NamedTuple):
    """A mean as the nearest float64 and what that misses, which matters far from zero."""

    mean: Array
    remainder: Array

    @classmethod
    def of(cls, anchor: Array | None, offset: Array) -> Centre:
        if anchor is None:
            return cls(offset.astype(DOUBLE), np.zeros(len(offset)))
        if anchor.itemsize >= 8 and anchor.dtype != DOUBLE:
            anchor, low = split_digits(anchor)
            offset = offset + low
        mean = np.add(anchor, offset, dtype=DOUBLE)
        remainder = anchor - mean
        remainder += offset
        return cls(mean, remainder)

    def less(self, other: Centre) -> Array:
        return np.asarray((self.mean - other.mean) + (self.remainder - other.remainder))


def column_lengths(problem: Problem) -> tuple[Array, Array]:
    """Each column's mean less its anchor, and its length once centred and weighted."""

    def measure(problem: Problem) -> tuple[Array, Array]:
        columns = Covariance(problem, DOUBLE).columns
        offset, lengths = problem.in_own_units(columns.offset, columns.gain)
        assert lengths is not None
        return offset, lengths

    try:
        return problem._replace(scale=True).in_range(measure)
    except NoVarianceError:
        return np.zeros(problem.source.shape[1]), np.zeros(problem.source.shape[1])
