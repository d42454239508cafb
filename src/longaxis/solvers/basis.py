"""The orthonormal basis of a Krylov space, grown a block at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from longaxis import machine
from longaxis.blocks.block import DOUBLE, Array, Precision
from longaxis.blocks.dense import DenseBlock
from longaxis.errors import InputError
from longaxis.solvers import costs
from longaxis.sources.memory import InMemory
from longaxis.sources.source import project


class Operator(NamedTuple):
    """A symmetric matrix, with no negative eigenvalue, known through its products."""

    times: Callable[[Array], Array]
    size: int
    total: float
    precision: Precision
    width: int
    seconds: float  # For one product with `width` vectors.
    compiled: bool
    aspect: float  # Its size over the number of terms that were summed to make it.
    cancelled: float = 0.0  # The norm of any term that cancels within a product.
    beneath: float = 0.0  # The variance of the data that a deflated product is computed from.


def multiply(thin: Array, matrix: Array, compiled: bool) -> Array:
    """`thin @ matrix.T`, by the means that serve the data: BLAS is slow with so few vectors."""
    thin = thin.astype(matrix.dtype, copy=False)
    if matrix.size <= (2**15 if compiled else 2**18):
        return np.asarray(thin @ matrix.T)
    block = DenseBlock(matrix)
    source = InMemory(block.compiled() if compiled else block)
    out = np.empty((len(thin), len(matrix)), matrix.dtype)
    return project(source, thin, out)


class Basis:
    """Orthonormal rows: those locked, then `used` of the Krylov space, then its next block.

    The operator is divided by its trace, which keeps every square in range.
    """

    def __init__(self, operator: Operator, locked: Array | None) -> None:
        self.operator, self.width = operator, operator.width
        self.random = np.random.default_rng(0)
        self.first = 0 if locked is None else len(locked)
        self.used = self.capacity = 0
        self.rows = np.empty((self.first + self.width, operator.size), operator.precision)
        self.projected, self.coupling = np.zeros((0, 0)), np.zeros((0, 0))
        if locked is not None:
            self.rows[: self.first] = locked
        self.rows[self.first :] = self._orthonormal(np.zeros_like(self.rows[self.first :]))

    @property
    def steps_left(self) -> int:
        return (self.capacity - self.used) // self.width

    def step_seconds(self, used: int | None = None) -> float:
        operator, rows = self.operator, self.first + (used or self.used)
        return operator.seconds + costs.orthogonalising_seconds(
            rows, operator.size, self.width, operator.precision, operator.compiled
        )

    def seconds(self, steps: float) -> float:
        """For so many more steps, and a look at the Ritz values after every few."""
        last = int(min(self.used + steps * self.width, max(self.capacity, self.used)))
        looks = 1 + 2 * steps * self.width / last
        return steps * self.step_seconds((self.used + last) // 2) + looks * costs.eigh_seconds(last)

    def reserve(self, count: int) -> None:
        """Make room to find `count` pairs, within the memory allowed."""
        size, precision = self.operator.size, self.operator.precision
        affordable = machine.working_bytes() // (3 * size * precision.itemsize) - self.first
        if affordable < count + 5 * self.width:
            raise InputError(f"{count:,} components do not fit in memory. Ask for fewer.")
        ample = costs.ample_basis(count, self.width)
        capacity = min(ample, affordable, size - self.first - self.width)
        if capacity > self.capacity:
            filled = self.rows[: self.first + self.used + self.width]
            self.rows = np.empty((self.first + capacity + self.width, size), precision)
            self.rows[: len(filled)] = filled
            known, self.projected = self.projected, np.zeros((capacity, capacity))
            self.projected[: self.capacity, : self.capacity] = known
            self.capacity = capacity

    def extend(self) -> None:
        start, stop = self.first + self.used, self.first + self.used + self.width
        image = self.operator.times(self.rows[start:stop]) / self.operator.total
        image = image.astype(self.rows.dtype, order="C", copy=False)
        # In exact arithmetic only the last two blocks would need removing.
        recent = self.rows[max(self.first, start - self.width) : stop]
        large = image @ recent.T
        image -= large @ recent
        self.used += self.width
        coefficients = self._remove_basis(image)
        coefficients[:, -len(recent) :] += large
        self.projected[self.used - self.width : self.used, : self.used] = coefficients[
            :, self.first :
        ]
        following = self._orthonormal(image.copy())
        self.rows[stop : stop + self.width] = following
        self.coupling = image @ following.T

    def rayleigh_ritz(self) -> tuple[Array, Array, Array]:
        """Falling Ritz values, their vectors' coordinates in the basis, and their residuals."""
        values, rotation = np.linalg.eigh(self.projected[: self.used, : self.used], UPLO="L")
        values, rotation = values[::-1], rotation.T[::-1]
        return values, rotation, np.linalg.norm(rotation[:, -self.width :] @ self.coupling, axis=1)

    def combine(self, coordinates: Array) -> Array:
        space = self.rows[self.first : self.first + self.used]
        return multiply(coordinates, space.T, self.operator.compiled)

    def restart(self, values: Array, coordinates: Array) -> None:
        """Shrink the space to these Ritz vectors. The next block holds all their residuals."""
        following = self.rows[self.first + self.used :][: self.width]
        kept = np.vstack([self.combine(coordinates), following])
        self.rows[self.first : self.first + len(kept)] = kept
        self.used = len(values)
        self.projected[: self.used, : self.used] = np.diag(values)

    def _remove_basis(self, block: Array) -> Array:
        """Make `block` orthogonal to the basis, in place, and return what was taken out."""
        basis, compiled = self.rows[: self.first + self.used], self.operator.compiled
        removed = np.zeros((len(block), len(basis)))
        for _ in range(3 if len(basis) else 0):
            coefficients = multiply(block, basis, compiled)
            block -= multiply(coefficients, basis.T, compiled)
            removed += coefficients
            cancelled = np.vecdot(coefficients, coefficients) > np.vecdot(block, block)
            if not cancelled.any():
                break
        else:
            if len(basis):
                block[cancelled] = 0  # Nothing but rounding was left of these.
        return removed

    def _orthonormal(self, block: Array) -> Array:
        """Orthonormal rows that span `block`, made up with random ones where it is too thin."""
        limits = np.finfo(block.dtype)
        while True:
            gram = (block @ block.T).astype(DOUBLE)
            lengths = np.sqrt(gram.diagonal())
            if (empty := lengths**2 < limits.tiny / limits.eps).any():
                block[empty] = self.random.random((empty.sum(), block.shape[1]), block.dtype) - 0.5
            else:
                spread, rotation = np.linalg.eigh(gram / lengths / lengths[:, None])
                whitening = rotation.T / lengths / np.sqrt(np.maximum(spread, limits.eps))[:, None]
                block[:] = whitening.astype(block.dtype) @ block
                if spread[0] > 0.05:  # Otherwise rounding errors were magnified: go round again.
                    return block
            self._remove_basis(block)
