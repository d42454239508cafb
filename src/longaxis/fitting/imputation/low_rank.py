"""EM for probabilistic PCA with a noise level for each column, where columns are many."""

from __future__ import annotations

import numpy as np

from longaxis.blocks.block import Array
from longaxis.blocks.dense import DenseBlock
from longaxis.fitted.filler import Filler
from longaxis.fitting.imputation.em import Learnt
from longaxis.fitting.imputation.observed import Observed
from longaxis.fitting.imputation.rows import Rows
from longaxis.solvers.goal import Accuracy, Goal
from longaxis.solvers.problem import Problem
from longaxis.solvers.solve import solve
from longaxis.sources.memory import InMemory

_TOLERANCE = 5e-3
_MOST_STEPS, _MOST_AXES = 100, 64
_ROUGH = Accuracy(1e-4, 1e-3)


def learn(rows: Rows, observed: Observed, size: float) -> Learnt:
    """Iterate until the filled cells settle. The rows must fit in memory."""
    values = np.concatenate([slab.read() for slab in rows.slabs])
    weights = np.concatenate([slab.weights for slab in rows.slabs])
    gaps = np.isnan(values)
    # Zeros in the gaps would weaken every covariance, so the start makes up for them.
    filled = np.where(gaps, 0, (values - observed.mean) * (observed.gain / (1 - gaps.mean())))
    weight = float(weights.sum())
    doubt, extra = np.zeros(rows.columns), np.zeros((0, rows.columns))
    # No column may outweigh a typical one, and none with hardly any spread is magnified.
    typical = np.median(observed.deviation[observed.deviation > 0])
    emphasis = np.minimum(observed.deviation / typical, 1)
    size = min(size, int(np.count_nonzero(weights)))
    most = int(np.clip(min(size - 1, rows.columns) * (1 - gaps.mean()) / 2, 1, _MOST_AXES))
    seen, levels = np.maximum(weights @ ~gaps / weight, 0.05), np.ones(rows.columns)
    del values

    for step in range(1, _MOST_STEPS + 1):
        offset = weights @ filled / weight
        matrix = np.vstack([(filled - offset) * np.sqrt(weights)[:, None], extra]) / weight**0.5
        factor, noise = _factored(matrix, doubt / weight, emphasis, most, size)
        # EM moves a noise level only by the column's observed share, so take the whole step.
        whole = levels + (noise**2 - levels) / seen
        change = 0 if step == 1 else float(np.abs(whole - levels) @ emphasis / emphasis.sum())
        levels = levels if step == 1 else np.clip(whole, noise**2 / 2, 2 * noise**2)
        filler = observed.filler(offset, factor, np.sqrt(levels))
        before = filled[gaps]
        filled, doubt, extra = expected(filler, rows, observed)
        moves = (filled[gaps] - before) * np.broadcast_to(emphasis, gaps.shape)[gaps]
        # The more is missing, the more of the way a step of this size leaves to go.
        change = max(change, float(np.sqrt(moves @ moves / max(len(moves), 1))) / seen.mean())
        if change < _TOLERANCE:
            break
    return Learnt(filler, step, change, change < _TOLERANCE)


def expected(filler: Filler, rows: Rows, observed: Observed) -> tuple[Array, Array, Array]:
    """Standardised filled rows; and the gaps' covariance, as a diagonal and as more rows."""
    filled, doubts, shares = zip(*rows.each(filler.expect), strict=True)
    gain, offset = filler.noise * observed.gain, (filler.mean - observed.mean) * observed.gain
    extra = filler.axes * np.sqrt(sum(shares))[:, None]
    doubt = np.maximum(sum(doubts) - np.vecdot(extra.T, extra.T), 0)
    return np.concatenate(filled) * gain + offset, doubt * gain**2, extra * gain


def _factored(
    matrix: Array, doubt: Array, emphasis: Array, most: int, size: float
) -> tuple[Array, Array]:
    """A factor and noise levels for the covariance `matrix.T @ matrix + diag(doubt)`."""
    variances = np.vecdot(matrix.T, matrix.T) + doubt
    problem = Problem.of(InMemory(DenseBlock(matrix * emphasis)), False, False, None)
    solution = solve(problem, Goal(most, None, _ROUGH))
    values, axes = solution.singular_values**2, solution.components
    columns = int(np.count_nonzero(emphasis))
    signal, level = _less_noise(values, solution.norm**2, size, columns)
    kept = max(1, np.count_nonzero(signal > level))  # Weaker axes cost time and tell little.
    factor = axes[:kept] * np.sqrt(signal[:kept, None])
    factor = np.divide(factor, emphasis, out=np.zeros_like(factor), where=emphasis > 0)
    noise = np.sqrt(np.maximum(variances - np.vecdot(factor.T, factor.T), 0))
    # Axes from few rows are themselves noisy. This prior shrinks each score by signal / value,
    # which gives the least squared error (Gavish and Donoho, 2017).
    trust = np.divide(level, values - signal, np.ones(most), where=values - signal > level)
    return factor * np.sqrt(trust[:kept, None]), noise


def _less_noise(values: Array, total: float, rows: float, columns: int) -> tuple[Array, float]:
    """What is signal in each of `values` under the spiked model, and the noise's variance."""
    aspect, signal = columns / rows, np.zeros_like(values)
    for _ in values:  # Each component that is found lowers the estimate of the noise.
        kept = np.count_nonzero(signal)
        level = max(total - values[:kept].sum(), 0) / max((columns - kept) * (1 - kept / rows), 0.5)
        excess = np.maximum(values - level * (1 + aspect), 0)
        signal = np.sqrt(np.maximum(excess**2 - 4 * aspect * level**2, 0))
        if np.count_nonzero(signal) <= kept:
            break
    return signal, level
