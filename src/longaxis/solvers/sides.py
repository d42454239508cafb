"""ZᵀZ and ZZᵀ have the same eigenvalues. A solver works on either, and never asks which."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from longaxis.blocks.block import DOUBLE, Array, Block, Precision
from longaxis.blocks.device import HOST, Device
from longaxis.solvers.goal import Eigenpairs
from longaxis.solvers.problem import Columns, Problem, measure
from longaxis.sources.source import Source, project

_SCORED_BYTES = 2**24
# Over this ratio of variances, components from the dual side are made orthogonal again.
STEEP = 1e5


class Gram(NamedTuple):
    """A side as a matrix. Entry i, j is uncertain by `rounding * sqrt(sizes[i] * sizes[j])`."""

    resident: Any  # On the device that made it.
    device: Device
    sizes: Array
    lean: Array  # The direction that was subtracted, and so shares one error across all entries.
    total: float
    rounding: float

    @property
    def matrix(self) -> Array:
        return self.device.get(self.resident)

    def times(self, thin: Array) -> Array:
        return self.device.get(self.device.put(thin) @ self.resident.T)


class Side(ABC):
    name: ClassVar[str]
    axis: ClassVar[int]

    def __init__(self, problem: Problem, precision: Precision) -> None:
        self.problem, self.precision = problem, precision
        self.size = problem.source.shape[self.axis]
        self.device = problem.source.device
        self.aspect = self.size / problem.source.shape[1 - self.axis]

    @cached_property
    def columns(self) -> Columns:
        sums, squares = measure(self._data, self.precision)
        return self.problem.describe(sums, squares, self.precision)

    @property
    @abstractmethod
    def rows(self) -> Source:
        """The matrix B for which this side is BᵀB, before the corrections made here."""

    @property
    @abstractmethod
    def gram(self) -> Gram:
        """The whole side, from one pass."""

    @abstractmethod
    def times(self, thin: Array) -> Array:
        """`thin` times the side, from one pass."""

    @abstractmethod
    def remeasure(self, thin: Array) -> tuple[Array, Array]:
        """`thin @ side` and `thin @ side @ thin.T`, for directions of very little variance.

        Both come from the rows' scores, so their errors shrink as the scores do.
        """

    @abstractmethod
    def axes(self, pairs: Eigenpairs) -> tuple[Array, Array, Array | None]:
        """The components for these eigenpairs, and the offset and gain of `Columns`."""

    def magnification(self, values: Array, source_of_error: Array | float) -> Array | float:
        """How a residual along a direction of this variance grows on the way to a component."""
        return 1.0

    @cached_property
    def _data(self) -> Source:
        return self.problem.rows()

    def _add_up_gram(self, with_sums: bool) -> tuple[Array, ...]:
        precision = self.precision
        return self.rows.add_up(
            lambda block: block.gram(precision, with_sums),
            lambda block: block.gram_cost(precision),
            self.size**2,
        )

    def _diagonal(self, matrix: Any) -> Array:
        is_here = self.device is HOST
        return np.array(
            matrix.diagonal()
            if is_here
            else self.device.get(self.device.xp.linalg.diagonal(matrix))
        )

    def _add_up_product(self, thin: Array) -> Array:
        thin = thin.astype(self.precision, copy=False)
        (product,) = self.rows.add_up(
            lambda block: (block.gram_times(thin),),
            lambda block: 2 * block.product_cost(len(thin), thin.dtype),
            thin.size,
        )
        return np.ascontiguousarray(product, self.precision)

    def _add_up_scores(self, thin: Array, shift: Array) -> tuple[Array, ...]:
        thin = thin.astype(DOUBLE, copy=False)
        return self.rows.add_up(
            lambda block: _score_products(block, thin, shift),
            lambda block: 3 * block.product_cost(len(thin), DOUBLE),
            thin.size,
        )


def _score_products(block: Block, thin: Array, shift: Array) -> tuple[Array, Array, Array]:
    """With scores `S = thin @ Bᵀ` less their rough mean: their sums, `S @ B`, and `S @ Sᵀ`."""
    count = len(thin)
    sums, squares = np.zeros(count), np.zeros((count, count))
    product, term = np.zeros((2, *thin.shape))
    for slab in block.split(1 + (block.nbytes + 8 * count * block.shape[0]) // _SCORED_BYTES):
        weights = slab.adjustment.row_scale
        weights = np.ones(slab.shape[0]) if weights is None else weights
        scores = np.empty((count, slab.shape[0]))
        slab.project(thin, scores)
        scores -= shift[:, None] * weights
        slab.T.project(scores, term)
        product += term
        sums += scores @ weights
        squares += scores @ scores.T
    return sums, product, squares


class Covariance(Side):
    """ZᵀZ, with a row for each feature. Its eigenvectors are the components."""

    name, axis = "covariance", 1

    @property
    def rows(self) -> Source:
        return self._data

    @cached_property
    def gram(self) -> Gram:
        sums, matrix = self._add_up_gram(self.problem.center)
        self.columns = self.problem.describe(sums, self._diagonal(matrix), self.precision)
        _, gain, lean, sizes, total = self.columns
        if gain is not None:
            matrix *= self.device.put(gain)
            matrix *= self.device.put(gain[:, None])
        _subtract_outer(matrix, lean, lean, self.device)
        return Gram(matrix, self.device, sizes, lean, total, self.rows.rounding(self.precision))

    def times(self, thin: Array) -> Array:
        lean = self.columns.lean
        product = self._gained(self._add_up_product(self._gained(thin)))
        _subtract_outer(product, thin @ lean.astype(thin.dtype), lean.astype(product.dtype))
        return product

    def remeasure(self, thin: Array) -> tuple[Array, Array]:
        offset, thin = self.columns.offset, self._gained(thin)
        sums, product, squares = self._add_up_scores(thin, thin @ offset)
        if self.problem.center:
            product -= np.outer(sums, offset)
            squares -= np.outer(sums, sums) / self.problem.weight
        return self._gained(product), squares

    def axes(self, pairs: Eigenpairs) -> tuple[Array, Array, Array | None]:
        components = np.array(pairs.vectors, DOUBLE, order="C")
        return components, self.columns.offset, self.columns.gain

    def _gained(self, thin: Array) -> Array:
        return thin if self.columns.gain is None else thin * self.columns.gain


class Dual(Side):
    """ZZᵀ, with a row for each sample. An eigenvector u gives the component uᵀZ / √λ."""

    name, axis = "dual", 0

    @cached_property
    def rows(self) -> Source:
        return self.problem.rows(self.columns.gain).T if self.problem.scale else self._data.T

    @cached_property
    def _q(self) -> Array:
        problem = self.problem
        roots = np.ones(self.size) if problem.root_weights is None else problem.root_weights
        return np.asarray(roots * (problem.center / problem.weight**0.5))

    @cached_property
    def gram(self) -> Gram:
        matrix = self._add_up_gram(with_sums=False)[1]
        sizes, q = self._diagonal(matrix), self._q
        if not self.problem.scale:
            self.problem.check_range(sizes, self.precision)
        # (I - qqᵀ) G (I - qqᵀ) = G - qhᵀ - hqᵀ, with h = Gq - q (qᵀGq) / 2
        h = self.device.get(matrix @ self.device.put(q))
        h -= q * (q @ h / 2)
        _subtract_outer(matrix, q, h, self.device)
        _subtract_outer(matrix, h, q, self.device)
        sizes += q * q * (sizes @ (q * q))  # Centring spreads each row's error over all rows.
        total = float(self._diagonal(matrix).sum())
        return Gram(
            matrix, self.device, sizes, np.zeros_like(q), total, self.rows.rounding(self.precision)
        )

    def times(self, thin: Array) -> Array:
        return self._centred(self._add_up_product(self._centred(thin)))

    def remeasure(self, thin: Array) -> tuple[Array, Array]:
        _, product, squares = self._add_up_scores(self._centred(thin), np.zeros(len(thin)))
        return self._centred(product), squares

    def axes(self, pairs: Eigenpairs) -> tuple[Array, Array, Array | None]:
        count, features = len(pairs.values), self.problem.source.shape[1]
        # A product in float32 leaves about this residual in the last component.
        residual = 2e-7 * (pairs.values[0] / pairs.values[-1]) ** 1.5 / features**0.5
        precision = self.precision if residual < 1e-4 else DOUBLE
        # One more vector makes the same pass give the offset.
        thin = np.empty((count + 1, self.size), precision)
        thin[:count] = self._centred(pairs.vectors) / np.sqrt(pairs.values)[:, None]
        thin[count] = self._q / self.problem.weight**0.5
        products = project(self.rows, thin, np.empty((count + 1, features), precision))
        if self.problem.scale:
            return products[:count], self.columns.offset, self.columns.gain
        return products[:count], products[count], None

    def magnification(self, values: Array, source_of_error: Array | float) -> Array | float:
        return np.sqrt(np.clip(source_of_error / values, 1, STEEP))

    def _centred(self, thin: Array) -> Array:
        q = self._q.astype(thin.dtype, copy=False)
        return np.asarray(thin - (thin @ q)[:, None] * q)


def _subtract_outer(matrix: Any, left: Array, right: Array, device: Device = HOST) -> None:
    """In place, and on the host in strips that stay in the cache."""
    if device is not HOST:
        matrix -= device.put(left[:, None]) * device.put(right)
        return
    height = 1 + 2**15 // len(right)
    for top in range(0, len(left), height):
        matrix[top : top + height] -= left[top : top + height, None] * right


def magnifications(inverse: Array) -> Array:
    """From a Cholesky factor's inverse, how much each leading block magnifies errors in a Gram.

    A column's squared length is about 1 / λ for one of the block's eigenvalues λ, and the errors
    that those magnify are independent.
    """
    return np.asarray(np.sqrt(np.cumsum(np.einsum("ij,ij->j", inverse, inverse) ** 2)))
