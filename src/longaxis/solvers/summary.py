"""Everything PCA needs from some rows, in a form that merges exactly with that of other rows.

The scatter is held as a factor F with FᵀF = Σ w (x - mean)(x - mean)ᵀ rather than as the square
itself, so that data which can be read only once is still decomposed as accurately as by an SVD.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from longaxis import machine
from longaxis.blocks.block import DOUBLE, Array
from longaxis.blocks.dense import DenseBlock
from longaxis.errors import NoVarianceError
from longaxis.solvers.direct import lapack_threads
from longaxis.solvers.goal import PROMISE, Goal
from longaxis.solvers.moments import Centre, Tally, column_lengths
from longaxis.solvers.problem import Problem
from longaxis.solvers.sides import Covariance, Gram, magnifications
from longaxis.solvers.solve import solve
from longaxis.sources.memory import InMemory
from longaxis.sources.source import Source, compiled_if_large

_COPIES_HELD = 10  # Of a factor, while two are merged.


class Loss(NamedTuple):
    """What was cut from a factor to keep it in memory: a scatter matrix E, known only in part."""

    lengths: Array  # The root of E's diagonal.
    bound: Array  # E is no greater than diag(bound²).


class Summary(NamedTuple):
    tally: Tally
    centre: Centre
    factor: Array
    error: float = 0.0  # From rounding, relative to the variance along any direction.
    loss: Loss | None = None


class Priorities(NamedTuple):
    """What to preserve if a factor must be cut: this many components, of scaled columns or not."""

    components: int
    scale: bool


def summarise(
    source: Source, weights: Array | None, priorities: Priorities, earlier: int = 0
) -> Summary:
    """The `earlier` rows of the same job count towards repaying the compiled kernels."""
    rows, columns = source.shape
    tally = Tally.of(rows, weights)
    if not tally.weight:
        return Summary(tally, Centre(*np.zeros((2, columns))), np.zeros((0, columns)))
    axis, share = int(rows > columns), rows / (rows + earlier)
    source = compiled_if_large(source, lambda block: block.gram_cost(DOUBLE, axis) / share)
    problem = Problem.of(source, True, False, weights)
    reduced = _reduce(problem, 1e-10, priorities)
    return Summary(tally, Centre.of(problem.anchor, reduced.offset), *reduced[1:])


def merge(summaries: Sequence[Summary], priorities: Priorities) -> Summary:
    """The scatter of a union is that of its parts, plus that of their means about the whole's."""
    tally = Tally.merged([summary.tally for summary in summaries])
    base = max(summaries, key=lambda summary: summary.tally.weight).centre
    weights = np.array([summary.tally.weight for summary in summaries], DOUBLE)
    shifts = np.array([summary.centre.less(base) for summary in summaries])
    shift = weights @ shifts / (tally.weight or 1)
    between = np.sqrt(weights)[:, None] * (shifts - shift)
    factor = np.concatenate([between, *(summary.factor for summary in summaries)])
    error = max(summary.error for summary in summaries)
    losses = [summary.loss for summary in summaries]
    if len(factor) > min(4 * len(shift), _most_rows(len(shift))):
        tolerance = 5e-11 if error < 2e-10 else 1e-12  # The errors of merges mount up.
        stack = Problem.of(InMemory(DenseBlock(factor)), False, False, None)
        _, factor, more_error, loss = _reduce(stack, tolerance, priorities)
        error, losses = math.hypot(error, more_error), [*losses, loss]
    known = [loss for loss in losses if loss is not None]
    loss = Loss(*np.hypot.reduce(np.array(known), axis=0)) if known else None
    return Summary(tally, Centre.of(base.mean, base.remainder + shift), factor, error, loss)


class _Reduced(NamedTuple):
    offset: Array
    factor: Array
    error: float = 0.0
    loss: Loss | None = None


def _most_rows(columns: int) -> int:
    return max(2, machine.working_bytes() // (_COPIES_HELD * 8 * columns))


def _reduce(problem: Problem, tolerance: float, priorities: Priorities) -> _Reduced:
    """A factor with no more rows than columns, and few enough to hold."""
    rows, columns = problem.source.shape
    try:
        if min(rows, columns) > _most_rows(columns):
            return _truncated(problem, priorities)
        return _as_it_is(problem) if rows <= columns else _triangular(problem, tolerance)
    except NoVarianceError:
        return _Reduced(np.zeros(columns), np.zeros((0, columns)))


def _as_it_is(problem: Problem) -> _Reduced:
    """So few rows, once centred, are their own factor."""
    offset, _ = column_lengths(problem)
    rows = DenseBlock(problem.source.take(np.arange(problem.source.shape[0])))
    _, factor = next(rows.adjusted(problem.adjustment()).slabs(DOUBLE, rows.shape[0]))
    roots = np.ones(len(factor)) if problem.root_weights is None else problem.root_weights
    return _Reduced(offset, factor - np.outer(roots, offset))


def _triangular(problem: Problem, tolerance: float) -> _Reduced:
    def factorise(problem: Problem) -> _Reduced:
        side = Covariance(problem, DOUBLE)
        found = _plain_cholesky(side.gram, tolerance)
        if found is None:
            from longaxis.solvers.qr import factor

            with lapack_threads(side.size):
                found = factor(side, tolerance)
        offset, lengths = problem.in_own_units(side.columns.offset, side.columns.gain)
        return _Reduced(offset, found[0] * lengths, found[1])

    # Scaling makes each column's range count by itself, as it must if the final fit scales.
    return problem._replace(scale=True).in_range(factorise)


def _plain_cholesky(gram: Gram, tolerance: float) -> tuple[Array, float] | None:
    """What `qr.factor` gives a small, well-conditioned matrix, without waiting for SciPy."""
    if len(gram.sizes) > 128:
        return None
    with lapack_threads(len(gram.sizes)), suppress(np.linalg.LinAlgError):
        lower = np.linalg.cholesky(gram.matrix)
        error = gram.rounding * magnifications((np.linalg.inv(lower) * gram.sizes**0.5).T)[-1]
        if error <= tolerance:
            return lower.T, float(error)
    return None


def _truncated(problem: Problem, priorities: Priorities) -> _Reduced:
    """The leading components, with the next one's size as the bound on all that is left out."""
    rows, columns = problem.source.shape
    count = min(_most_rows(columns) // 2, max(4 * priorities.components, 200), rows - 1)
    solution = solve(
        problem._replace(scale=priorities.scale), Goal(count + 1, None, PROMISE[DOUBLE])
    )
    offset, lengths = column_lengths(problem)
    units = lengths if priorities.scale else np.ones(columns)
    factor = solution.singular_values[:-1, None] * solution.components[:-1] * units
    kept = np.linalg.norm(factor / np.where(lengths > 0, lengths, 1), axis=0)
    lost = lengths * np.sqrt(np.maximum(1 - kept**2, 0))
    loss = Loss(lost, solution.singular_values[-1] * units)
    return _Reduced(offset, factor, solution.method.eigenvalue_error, loss)
