"""EM for a Gaussian with any covariance (Dempster, Laird and Rubin, 1977).

Filling gaps with means shrinks variances, and refilling them from the fit inflates the first ones.
The expected scatter does neither: it is that of the filled rows, plus the gaps' own covariance.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from longaxis import threads
from longaxis.blocks.block import Array
from longaxis.fitted.filler import LEAST_NOISE, Filler
from longaxis.fitting.imputation.observed import Observed
from longaxis.fitting.imputation.rows import Rows
from longaxis.solvers.moments import Tally

_MOST_STEPS = 500
_REMEMBERED_STEPS = 8
_SMALL_CELLS, _FINE_TOLERANCE = 2**14, 1e-8
_SAMPLED_CELLS = 2**21


class Moments(NamedTuple):
    """The expected mean and covariance of the standardised columns, dividing by the weight."""

    offset: Array
    covariance: Array

    def root(self) -> tuple[Array, Array]:
        """The variances along the covariance's axes, and a matrix F for which FᵀF is it."""
        values, vectors = np.linalg.eigh(self.covariance)
        values = np.maximum(values, 0)
        return values, (vectors * np.sqrt(values)).T


class Learnt(NamedTuple):
    filler: Filler
    steps: int
    change: float
    """In the last step, in standard deviations or their squares."""
    is_settled: bool


def expected_moments(filler: Filler, rows: Rows, observed: Observed) -> Moments:
    def sums(values: Array, weights: Array) -> tuple[Array, ...]:
        filled, doubt, shared = filler.expect(values, weights)
        total = weights @ filled
        if (weights != 1).any():
            filled *= np.sqrt(weights)[:, None]
        return total, filled.T @ filled, doubt, shared

    total, scatter, doubt, shared = rows.add_up(sums)
    if not filler.is_full_rank:
        between = (filler.axes.T * shared) @ filler.axes
        np.fill_diagonal(between, np.maximum(doubt, np.diag(between)))
        doubt = between
    gain = filler.noise * observed.gain
    shift = total * gain / observed.weight
    covariance = (scatter + doubt) * np.outer(gain, gain / observed.weight) - np.outer(shift, shift)
    return Moments((filler.mean - observed.mean) * observed.gain + shift, covariance)


@threads.serial_blas()  # The matrices are small, and slabs of rows share out the cores.
def learn(rows: Rows, complete: Rows, observed: Observed, tally: Tally) -> tuple[Learnt, Moments]:
    """Until a step is a twentieth of the sampling error. Small tables can afford to go on."""
    size, start = tally.sample_size, None
    enough = 0.05 / max(min(size, tally.rows), 2500) ** 0.5
    if len(rows) * rows.columns <= _SMALL_CELLS:
        learnt, moments = _iterate(rows + complete, observed, size, _FINE_TOLERANCE)
        return learnt._replace(is_settled=learnt.change < enough), moments
    count = min(max(len(rows) // 16, 16 * rows.columns, 1000), _SAMPLED_CELLS // rows.columns)
    if 4 * count < len(rows):  # The first steps are the roughest, and a sample will do for them.
        start = _iterate(rows.sample(count) + complete, observed, size, 0.2 / count**0.5)[1]
    return _iterate(rows + complete, observed, size, enough, start)


def _iterate(
    rows: Rows, observed: Observed, size: float, tolerance: float, start: Moments | None = None
) -> tuple[Learnt, Moments]:
    """Iterate to the fixed point, extrapolating from the last few steps (Anderson, 1965)."""
    columns = rows.columns
    state = np.vstack(start or (np.zeros(columns), np.diag(observed.deviation > 0)))
    # A covariance is in doubt by at least what one row can add to it. For columns that are nearly
    # always zero, that is far more than the usual 1 / √n, and EM would chase single rows.
    leeway = np.outer([0, *observed.reach], observed.reach / size**0.5).clip(min=1)
    results: list[Array] = []
    moves: list[Array] = []
    for step in range(1, _MOST_STEPS + 1):
        filler = _filler(Moments(state[0], state[1:]), observed, size)
        result = np.vstack(expected_moments(filler, rows, observed))
        move = (result - state).ravel()
        if moves and move @ move > 2 * (moves[-1] @ moves[-1]):  # That overshot: go back.
            state, results, moves = results[-1], [], []
            continue
        results, moves = (
            [*results[-_REMEMBERED_STEPS:], result],
            [*moves[-_REMEMBERED_STEPS:], move],
        )
        ahead = _extrapolated(results, moves)
        steps = np.array([ahead - state, result - state]) / leeway
        change = float(np.mean(steps**2, axis=1).max()) ** 0.5  # Of the least settled column.
        learnt = Learnt(filler, step, change, change < tolerance)
        moments, state = Moments(result[0], result[1:]), ahead
        if learnt.is_settled:
            break
    return learnt._replace(steps=step), moments


def _extrapolated(results: list[Array], moves: list[Array]) -> Array:
    """Where the steps seem to be heading. Those that mislead are forgotten."""
    if len(moves) == 1:
        return results[0]
    turns = np.diff(moves, axis=0)
    mix = np.linalg.lstsq(turns @ turns.T, turns @ moves[-1], 1e-12)[0]
    leap = -np.tensordot(mix, np.diff(results, axis=0), 1)
    if (moves[-1] + leap.ravel()) @ moves[-1] < 0:  # It aims at a fixed point that EM is leaving.
        del results[:-1], moves[:-1]
        return results[-1]
    # EM is slow to revive a variance near zero, so no leap may take more than most of one.
    covariance = results[-1][1:] + LEAST_NOISE * np.eye(leap.shape[1])
    for _ in range(6):
        try:
            np.linalg.cholesky(0.8 * covariance + leap[1:])
            return np.asarray(results[-1] + leap)
        except np.linalg.LinAlgError:
            leap /= 2
    return results[-1]


def _filler(moments: Moments, observed: Observed, size: float) -> Filler:
    """Correlations are shrunk a little, so that regressions on few rows do not overfit.

    That fades as rows outnumber columns, and is nothing where most directions have no variance.
    """
    values, factor = moments.root()
    values = values[np.count_nonzero(observed.deviation == 0) :]
    ridge = float(np.median(values)) * len(values) / size / 2
    noise = np.sqrt(np.maximum(ridge * np.diag(moments.covariance) / (1 + ridge), LEAST_NOISE))
    return observed.filler(moments.offset, factor / (1 + ridge) ** 0.5, noise)
