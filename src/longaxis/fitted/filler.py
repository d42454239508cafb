"""What a Gaussian says about a row's missing cells, given its other cells.

With the precision matrix P, the missing cells m of a centred row x have the covariance P[m, m]⁻¹
and the mean -P[m, m]⁻¹ (P x₀)[m], where x₀ has zeros in the gaps. So a row costs one small inverse,
and rows with equally many gaps are done together.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from longaxis import threads
from longaxis.blocks.block import DOUBLE, Array
from longaxis.sources.source import Source

LEAST_NOISE = 1e-9  # As a share of a column's variance. It keeps every inverse finite.

SLAB_CELLS = 2**19
_BATCH_CELLS = 2**18
_MOST_BORDERED, _FEWEST_BORDERED = 40, 32


class Expectation(NamedTuple):
    """Some rows, less the mean and in units of the noise."""

    rows: Array
    """With the gaps' means filled in."""
    doubt: Array
    """The weighted sum of the gaps' covariances; only its diagonal, for a filler of low rank."""
    shared_doubt: Array
    """For a filler of low rank, how much of that lies along each of its `axes`."""


@dataclass(frozen=True, eq=False)
class Filler:
    """Rows are `mean + (z @ factor + e) * noise`, where z and e are standard normal."""

    mean: Array
    noise: Array
    """0 for a constant column."""
    factor: Array

    @classmethod
    def of(cls, mean: Array, units: Array, factor: Array, noise: Array | float) -> Filler:
        """For the covariance `factor.T @ factor + diag(noise²)`, measured in `units`."""
        noise = np.maximum(noise, LEAST_NOISE**0.5 * np.linalg.norm(factor, axis=0))
        return cls(mean, noise * units, factor * _reciprocal(noise * (units > 0)))

    @property
    def is_full_rank(self) -> bool:
        return len(self.factor) == len(self.mean)

    def completed(self, values: Array) -> Array:
        """A float64 copy with the gaps filled. A row with no value at all stays empty."""
        gaps = np.isnan(values)
        gaps[gaps.all(axis=1)] = False
        rows = self.expect(np.where(np.isnan(values) & ~gaps, self.mean, values)).rows
        return np.where(gaps, self.mean + rows * self.noise, values.astype(DOUBLE, copy=False))

    def expect(self, values: Array, weights: Array | None = None) -> Expectation:
        """Without `weights`, the doubt is not added up."""
        size, gaps = len(self.mean), np.isnan(values)
        rows = np.subtract(values, self.mean, dtype=DOUBLE, order="C")
        rows *= _reciprocal(self.noise)
        np.putmask(rows, gaps, 0)
        pulls = self._times_precision(rows).ravel()
        doubt = np.zeros(size * size if self.is_full_rank and weights is not None else size)
        counts = np.count_nonzero(gaps, axis=1)
        for some, columns in self._batches(gaps, counts):
            cells = columns + some * size
            solve = self._among_gaps if len(columns) <= len(self.factor) else self._among_axes
            means, places, variances = solve(columns, pulls[cells])
            rows.ravel()[cells] = -means
            if weights is not None:
                variances *= weights[some]
                doubt += np.bincount(places.ravel(), variances.ravel(), len(doubt))
        if weights is None or self.is_full_rank:
            return Expectation(rows, doubt.reshape(-1, size), np.zeros(0))
        # Averaged over where a row's gaps might be, as they are too many to take pair by pair.
        missing, strengths = counts[:, None] / size, np.vecdot(self.axes, self.axes)
        return Expectation(rows, doubt, weights @ (missing**2 / (1 - missing * strengths + 1e-12)))

    @cached_property
    def axes(self) -> Array:
        """Orthogonal rows H for which P = I - HᵀH."""
        _, singular, directions = np.linalg.svd(self.factor, full_matrices=False)
        return np.asarray(directions * (singular / np.hypot(singular, 1))[:, None])

    @cached_property
    def _axes_by_column(self) -> Array:
        return np.ascontiguousarray(self.axes.T)

    @cached_property
    def _precision(self) -> Array:
        return np.asarray(np.linalg.inv(self.factor.T @ self.factor + np.eye(len(self.mean))))

    def _times_precision(self, rows: Array) -> Array:
        if self.is_full_rank:
            return np.asarray(rows @ self._precision)
        return np.asarray(rows - (rows @ self.axes.T) @ self.axes)

    def _batches(self, gaps: Array, counts: Array) -> Iterator[tuple[Array, Array]]:
        """Rows with equally many gaps, and where those are: an array with a column for each row."""
        places, starts = np.flatnonzero(gaps), np.cumsum(counts) - counts
        for count in (np.flatnonzero(np.bincount(counts)[1:]) + 1).tolist():
            alike = np.flatnonzero(counts == count)
            cells = count * (count if self.is_full_rank else len(self.factor))
            for some in np.array_split(
                alike, min(len(alike), 1 + len(alike) * cells // _BATCH_CELLS)
            ):
                yield some, places[starts[some] + np.arange(count)[:, None]] - some * gaps.shape[1]

    def _among_gaps(self, columns: Array, pulls: Array) -> tuple[Array, Array, Array]:
        """P[m, m]⁻¹ times the pulls; and the places and values of that inverse's entries."""
        if self.is_full_rank:
            places = columns[:, None] * len(self.mean) + columns
            inverses = _inverted(self._precision.take(places))
            return np.einsum("ijr,jr->ir", inverses, pulls), places, inverses
        lacking = self._axes_by_column[columns.T]
        inverses = _inverted((np.eye(len(columns)) - lacking @ lacking.mT).T)
        return np.einsum("ijr,jr->ir", inverses, pulls), columns, np.diagonal(inverses).T.copy()

    def _among_axes(self, columns: Array, pulls: Array) -> tuple[Array, Array, Array]:
        """The same, with more gaps than axes: (I - H Hᵀ)⁻¹ = I + H (I - HᵀH)⁻¹ Hᵀ."""
        lacking = self._axes_by_column[columns.T]
        spread = lacking @ np.linalg.inv(np.eye(len(self.factor)) - lacking.mT @ lacking)
        means = pulls + (spread @ (pulls.T[:, None] @ lacking).mT)[..., 0].T
        return means, columns, 1 + np.vecdot(spread, lacking).T


class Imputation(NamedTuple):
    """What a model keeps from estimating its data's gaps."""

    filler: Filler
    cells: int
    deviations: Array
    """The columns' standard deviations, which the filled table alone would understate."""


def count_gaps(source: Source, rows: Array) -> Array:
    counts = (
        np.isnan(source.take(some)).sum(axis=1, dtype=np.int32) for some in slabs(source, rows)
    )
    return np.concatenate([np.empty(0, np.int32), *counts])


def filled_slabs(source: Source, rows: Array, filler: Filler) -> Iterator[tuple[Array, Array]]:
    """Some of these rows' numbers at a time, and their values with the gaps filled."""
    parts = slabs(source, rows)
    workers = threads.available() if len(parts) > 1 else 1
    return threads.run(lambda some: (some, filler.completed(source.take(some))), parts, workers)


def filled_copy(source: Source, rows: Array, filler: Filler) -> Any:
    """All the source's values, with the gaps in these rows filled. Sparse data stays sparse."""
    copy = source.copy()
    if source.is_sparse:
        copy = copy.tocsr()
        estimates = [
            values[np.isnan(source.take(some))]
            for some, values in filled_slabs(source, rows, filler)
        ]
        copy.data[np.isnan(copy.data)] = np.concatenate([[], *estimates])
        return copy
    copy = copy if isinstance(copy, np.ndarray) else np.array(source.device.get(copy))
    copy = copy if copy.itemsize <= 8 else copy.astype(DOUBLE)  # No table holds longer floats.
    for some, values in filled_slabs(source, rows, filler):
        copy[some] = np.where(np.isnan(copy[some]), values, copy[some])
    return copy


def slabs(source: Source, rows: Array) -> list[Array]:
    """These rows' numbers, in parts whose values take a few megabytes."""
    count = min(len(rows), 1 + len(rows) * source.shape[1] // SLAB_CELLS)
    return np.array_split(rows, count) if count else []


def _inverted(matrices: Array) -> Array:
    """The inverses of positive definite matrices stacked along the last axis, which may be spoilt.

    LAPACK's fixed costs outweigh a small inverse, so those are all grown together, a row and a
    column at a time, by the formula for a bordered matrix.
    """
    if len(matrices) > _MOST_BORDERED or matrices.shape[-1] < _FEWEST_BORDERED:
        return np.asarray(np.linalg.inv(matrices.T).T)
    matrices = np.ascontiguousarray(matrices)
    for size in range(len(matrices)):
        inverse, border = matrices[:size, :size], matrices[size, :size]
        slopes = np.einsum("ijr,jr->ir", inverse, border)
        corner = 1 / (matrices[size, size] - np.einsum("ir,ir->r", slopes, border))
        edge = slopes * -corner
        inverse -= slopes[:, None] * edge
        matrices[size, :size], matrices[:size, size], matrices[size, size] = edge, edge, corner
    return matrices


def _reciprocal(values: Array) -> Array:
    return np.asarray(np.divide(1, values, out=np.zeros(len(values)), where=values > 0))
