"""The direct route: form the smaller square matrix in one pass, and take its top eigenpairs."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext, suppress

import numpy as np

from longaxis import threads
from longaxis.blocks.block import DOUBLE, Array
from longaxis.blocks.device import HOST, Device
from longaxis.solvers import costs
from longaxis.solvers.basis import Operator, multiply
from longaxis.solvers.goal import UNKNOWN, Accuracy, Eigenpairs, Goal
from longaxis.solvers.lanczos import Ritz, has_room, lanczos
from longaxis.solvers.rest import rest_squares_of
from longaxis.solvers.sides import Gram, Side

LAPACK_ROUNDING = 4 * float(np.finfo(DOUBLE).eps)
FULL_EIGH_SIZE = 320  # Up to here, SciPy's partial decomposition would not repay its import.
_WIDTH = 8
_PROBES = 8


def direct(side: Side, goal: Goal, compiled: bool) -> Eigenpairs:
    gram = side.gram
    if goal.share is None and goal.most > np.count_nonzero(gram.sizes):  # Some have no variance.
        return Eigenpairs(np.empty(0), np.empty((0, side.size)), gram.total, UNKNOWN)
    values, vectors, errors, residuals = _top_pairs(side, goal, compiled)
    if not values[-1] > 0:
        return Eigenpairs(values, vectors, gram.total, UNKNOWN)
    # For rounding errors E, an eigenvalue moves by vᵀEv and the residual is |Ev|.
    exposure = (vectors * vectors) @ gram.sizes + (vectors @ gram.lean) ** 2
    all_sizes = gram.sizes.sum()
    from_data = gram.rounding * all_sizes**0.5 * np.sqrt(exposure)
    residuals = residuals + from_data * side.magnification(values, all_sizes / side.size)
    residuals += LAPACK_ROUNDING * values[0] * (side.magnification(values, values[0]) - 1)
    errors = errors + gram.rounding * exposure
    accuracy = Accuracy(float((errors / values).max()), float((residuals / values).max()))
    squares = rest_squares_of(gram, vectors)
    return Eigenpairs(values, vectors, gram.total, accuracy, rest_squares=squares)


def measured(pairs: Eigenpairs, exact: Side) -> Accuracy:
    """The errors that a float64 pass finds in the last pairs."""
    values, vectors = pairs.values[-_PROBES:], pairs.vectors[-_PROBES:].astype(DOUBLE)
    misfits = exact.times(vectors) / values[:, None] - vectors
    residuals = np.linalg.norm(misfits, axis=1)
    residuals *= exact.magnification(values, exact.columns.total / exact.size)
    # Vectors held in float32 lean towards the larger ones, which the dual side magnifies most.
    leans = (misfits @ pairs.vectors.T) * (exact.magnification(values[:, None], pairs.values) - 1)
    residuals = np.hypot(residuals, np.linalg.norm(leans, axis=1))
    # Rounding errors scatter widely from one eigenvalue to the next, but a residual averages many.
    # So the worst of these few is taken six times for the one, and three times for the other.
    errors = 6 * np.abs(np.vecdot(misfits, vectors)).max() + residuals.max() / exact.size**0.5
    return Accuracy(float(errors), float(3 * residuals.max()))


def lapack_threads(size: int) -> AbstractContextManager[None]:
    """Let LAPACK have its threads only where they pay. Enter this after importing SciPy."""
    if size >= costs.THREADED_LAPACK_SIZE:
        return threads.parallel_blas()
    return threads.serial_blas() if size > 32 else nullcontext()


def decomposition_seconds(
    size: int, goal: Goal, compiled: bool, device: Device
) -> tuple[float, float]:
    """By a dense eigensolver, and by Lanczos on the matrix."""
    return _dense_seconds(size, goal, compiled, device), _lanczos_seconds(
        size, goal, compiled, device
    )


def _dense_seconds(size: int, goal: Goal, compiled: bool, device: Device) -> float:
    on_device = np.inf if device is HOST else costs.device_eigh_seconds(size)
    return min(on_device, _lapack_seconds(size, goal, compiled))


def _lapack_seconds(size: int, goal: Goal, compiled: bool) -> float:
    has_scipy = size > (100 if compiled else FULL_EIGH_SIZE)  # Numba imports it anyway.
    return costs.eigh_seconds(size, goal.most if goal.share is None and has_scipy else None)


def _product_seconds(size: int, compiled: bool, device: Device) -> float:
    on_host = costs.thin_product_seconds(size, size, _WIDTH, DOUBLE, compiled)
    return on_host if device is HOST else 1e-4 + 3e-12 * size**2


def _lanczos_seconds(size: int, goal: Goal, compiled: bool, device: Device) -> float:
    count = costs.likely_count(size, goal)
    if size <= FULL_EIGH_SIZE or not has_room(size, count, _WIDTH):
        return np.inf
    product = _product_seconds(size, compiled, device)
    return costs.lanczos_seconds(product, size, count, _WIDTH, DOUBLE, _sharper(goal), compiled)


def _sharper(goal: Goal) -> Goal:
    """Steps on a matrix in hand are cheap, so most of the allowance is left to its rounding."""
    return goal._replace(accuracy=goal.accuracy._replace(residual=goal.accuracy.residual / 20))


def _top_pairs(side: Side, goal: Goal, compiled: bool) -> tuple[Array, Array, Array, Array]:
    """Values, vectors, and the absolute errors and residuals that the eigensolver left."""
    gram = side.gram
    if side.size > FULL_EIGH_SIZE and (ritz := _by_lanczos(side, goal, compiled)) is not None:
        return ritz[:4]
    values, vectors = _decompose(gram, goal, compiled)
    count = goal.how_many(values, gram.total)
    bound = np.full(count, LAPACK_ROUNDING * values[0])
    if not 0 < goal.accuracy.eigenvalue * values[count - 1] < 4 * bound[0]:
        return values[:count], vectors[:count], bound, bound
    # That bound is far too cautious for columns in different units: look at the residuals.
    images = gram.times(vectors[:count]) / values[:count, None]
    stretch = np.vecdot(images, vectors[:count])
    residuals = np.linalg.norm(images - stretch[:, None] * vectors[:count], axis=1) * values[:count]
    steps = np.concatenate([[np.inf], -np.diff(values), [np.inf]])
    gaps = np.minimum(steps[:count], steps[1 : count + 1]) - 2 * bound
    errors = residuals * (residuals / np.maximum(gaps, residuals + np.finfo(DOUBLE).tiny))
    refined = np.minimum.accumulate(values[:count] * stretch)
    return refined, vectors[:count], errors + values[:count] * stretch - refined, residuals


def _by_lanczos(side: Side, goal: Goal, compiled: bool) -> Ritz | None:
    """None unless it is the quicker way, and reaches all the pairs wanted."""
    gram, size, device = side.gram, side.size, side.device
    patience = _dense_seconds(size, goal, compiled, device)
    if 1.3 * _lanczos_seconds(size, goal, compiled, device) >= patience:
        return None

    def times(thin: Array) -> Array:
        if device is not HOST:
            return gram.times(thin)
        # The matrix is symmetric, so each way of multiplying takes the layout that suits it.
        return multiply(thin, gram.resident.T if compiled else gram.resident, compiled)

    seconds = _product_seconds(size, compiled, device)
    operator = Operator(times, size, gram.total, DOUBLE, _WIDTH, seconds, compiled, side.aspect)
    ritz = lanczos(operator, _sharper(goal), costs.Alternative(patience))
    if ritz is None or len(ritz.values) < goal.how_many(ritz.values, gram.total):
        return None
    return ritz


def _decompose(gram: Gram, goal: Goal, compiled: bool) -> tuple[Array, Array]:
    """The pairs wanted and at least one more, if there is one."""
    size, device = len(gram.sizes), gram.device
    by_lapack = _lapack_seconds(size, goal, compiled)
    if device is not HOST and costs.device_eigh_seconds(size) < by_lapack:
        values, vectors = device.xp.linalg.eigh(gram.resident)
        first = max(0, size - goal.most - 1)
        return device.get(values[first:])[::-1], device.get(vectors[:, first:]).T[::-1]
    is_partial = by_lapack < costs.eigh_seconds(size)
    # With threads, SciPy's serves throughout: NumPy's would be left spinning during a QR.
    if is_partial or size >= costs.THREADED_LAPACK_SIZE:
        values, vectors = _by_scipy(gram.matrix, goal.most + 1 if is_partial else size)
    else:
        with lapack_threads(size):
            values, vectors = np.linalg.eigh(gram.matrix)
    return values[::-1], vectors.T[::-1]


def _by_scipy(matrix: Array, count: int) -> tuple[Array, Array]:
    from scipy.linalg import LinAlgError, eigh

    size = len(matrix)
    with lapack_threads(size):
        if count < size:
            with suppress(LinAlgError):
                values, vectors = eigh(
                    matrix.T, subset_by_index=(size - count, size - 1), check_finite=False
                )
                if len(values) == count:  # Bisection loses some when it cuts through a cluster.
                    return values, vectors
        values, vectors = eigh(matrix.T, driver="evd", check_finite=False)
        return values, vectors
