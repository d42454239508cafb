"""The careful route: Z = QR without Q, then the SVD of R. It is as accurate as an SVD of Z.

A Gram matrix squares the condition number, but only harms columns that nearly depend on others.
So pivoted Cholesky takes the columns that it can vouch for, and the rest are measured again from
the data with those regressed out. That is block Gram-Schmidt, at the cost of thin products where
Householder's method would cost several Gram matrices.
"""

from __future__ import annotations

import numpy as np
from scipy import linalg

from longaxis.blocks.block import DOUBLE, Array
from longaxis.solvers.goal import Accuracy, Eigenpairs, Goal
from longaxis.solvers.krylov import NEGLIGIBLE
from longaxis.solvers.sides import Side, magnifications

_EPSILON = float(np.finfo(DOUBLE).eps)


def qr(side: Side, goal: Goal) -> Eigenpairs:
    triangle, error = factor(side, 1e-10)
    singular, vectors = _graded_svd(triangle)
    values = singular**2
    count = min(goal.how_many(values, side.gram.total), int(np.count_nonzero(values)))
    # Each column is perturbed by its own rounding, which moves a singular value by this much.
    exposure = np.sqrt(vectors[:count] ** 2 @ side.gram.sizes)
    error += float((4 * _EPSILON * exposure / singular[:count]).max())
    residual = error + float(4 * _EPSILON * values[0] / values[count - 1])
    rest = float(values[count:].sum())
    squares = float(np.sum((values[count:] / values.sum()) ** 2))
    accuracy = Accuracy(error, residual)
    return Eigenpairs(values[:count], vectors[:count], side.gram.total, accuracy, rest, squares)


def factor(side: Side, tolerance: float) -> tuple[Array, float]:
    """R with a row for each independent column and RᵀR = side, and its relative error."""
    gram, size = side.gram, side.size
    lengths = np.sqrt(np.where(gram.sizes > 0, gram.sizes, 1))
    order = np.argsort(gram.sizes == 0, kind="stable")[: np.count_nonzero(gram.sizes)]
    remainder = gram.matrix[np.ix_(order, order)] / lengths[order] / lengths[order, None]
    triangle = np.zeros((len(order), len(order)))
    done, noise, floor, error = 0, gram.rounding, NEGLIGIBLE, 0.0
    while remainder.diagonal().max(initial=0) > floor:
        rows, pivots, level_error = _trusted_cholesky(remainder, noise, floor, tolerance)
        order[done:] = order[done:][pivots]
        triangle[:done, done:] = triangle[:done, done:][:, pivots]
        triangle[done : done + len(rows), done:] = rows
        done, error = done + len(rows), max(error, level_error)
        if done == len(order):
            break
        # Each remaining column less its regression on those done.
        head, weak = triangle[:done, :done], len(order) - done
        thin = np.zeros((weak, size))
        thin[:, order[:done]] = -_solve(head, triangle[:done, done:], "N").T
        thin[np.arange(weak), order[done:]] = 1
        product, remainder = side.remeasure(thin / lengths)
        noise = gram.rounding * remainder.diagonal().max()
        floor = max(floor, NEGLIGIBLE * np.vecdot(thin, thin).max())
        missed = _solve(head, (product / lengths)[:, order[:done]].T, "T")
        triangle[:done, done:] += missed
        remainder -= missed.T @ missed
    result = np.zeros((done, size))
    result[:, order] = triangle[:done] * lengths[order]
    return result, error


def _trusted_cholesky(
    matrix: Array, noise: float, floor: float, tolerance: float
) -> tuple[Array, Array, float]:
    """The leading rows of a pivoted Cholesky factor, as far as `noise` in `matrix` lets them go."""
    upper, pivots, rank, _ = linalg.lapack.dpstrf(matrix.T, tol=floor)
    upper = np.triu(upper[:rank])
    inverse, _ = linalg.lapack.dtrtri(upper[:, :rank])
    errors = noise * magnifications(inverse)
    trusted = max(1, int(np.count_nonzero(errors <= tolerance)))
    return upper[:trusted], pivots - 1, float(min(errors[trusted - 1], tolerance))


def _solve(upper: Array, right: Array, transpose: str) -> Array:
    return np.asarray(linalg.solve_triangular(upper, right, transpose, check_finite=False))


def _graded_svd(matrix: Array) -> tuple[Array, Array]:
    """Singular values and right vectors. Pivoting first keeps those of small columns accurate."""
    upper, pivots = linalg.qr(matrix, mode="r", pivoting=True, check_finite=False)
    try:
        left, singular, _ = linalg.svd(upper.T, full_matrices=False, check_finite=False)
    except linalg.LinAlgError:  # Divide and conquer sometimes fails where QR iteration does not.
        left, singular, _ = linalg.svd(upper.T, full_matrices=False, lapack_driver="gesvd")
    return singular, left.T[:, np.argsort(pivots)]
