"""Block Lanczos with full reorthogonalisation and thick restarts, stopped by its residuals."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from longaxis.blocks.block import DOUBLE, Array
from longaxis.solvers import costs
from longaxis.solvers.basis import Basis, Operator
from longaxis.solvers.goal import Goal

_MOST_STEPS = 5000
ITERATIONS_SHARE = 0.25  # Of the errors allowed, the part that stopping early may use.


class Ritz(NamedTuple):
    """Converged pairs, with absolute errors. `floor` is the level of rounding in the products."""

    values: Array
    vectors: Array
    errors: Array
    residuals: Array
    floor: float


def has_room(size: int, count: int, width: int) -> bool:
    """Whether a basis for `count` pairs is comfortably smaller than the whole space."""
    return 2 * count + 5 * width <= size


def lanczos(
    operator: Operator, goal: Goal, other: costs.Alternative, known: Ritz | None = None
) -> Ritz | None:
    """The largest pairs after those `known`, as far down as rounding allows or the goal asks.

    Gives up, returning None, once finishing seems to take longer than the `other` route.
    """
    while (ritz := _iterate(operator, goal, other, known)) is not None:
        # A block of b vectors finds at most b copies of an eigenvalue, so b copies may hide more.
        values, width = ritz.values, operator.width
        if len(values) < width:
            return ritz
        spans = values[: len(values) - width + 1] - values[width - 1 :]
        blur = np.lib.stride_tricks.sliding_window_view(ritz.residuals, width).max(axis=1)
        if (spans > 4 * blur).all():
            return ritz
        operator = operator._replace(width=2 * width, seconds=2 * operator.seconds)
    return None


def _iterate(
    operator: Operator, goal: Goal, other: costs.Alternative, known: Ritz | None
) -> Ritz | None:
    width, total = operator.width, operator.total
    found = np.empty(0) if known is None else known.values
    room = operator.size - len(found)
    count = 1 if goal.share is not None else goal.most - len(found)
    if not has_room(room, count, width):
        return None
    basis = Basis(operator, None if known is None else known.vectors)
    taken, steps = 0, 1
    usual_steps = costs.lanczos_steps(costs.likely_count(operator.size, goal), width, goal)
    while True:
        basis.reserve(count)
        for _ in range(max(1, min(steps, basis.steps_left))):
            basis.extend()
            taken += 1
        values, rotation, residuals = basis.rayleigh_ritz()
        count = goal.how_many(np.append(found, values * total), total) - len(found)

        if count + 2 * width <= len(values):
            floor = 2 * np.finfo(operator.precision).eps * (values[0] + operator.cancelled / total)
            allowed, gaps = _allowed_residuals(values, residuals, count, floor, operator, goal)
            # Scores are rounded at the level of the whole data, however little is left of it.
            blur = 8 * np.finfo(DOUBLE).eps * (abs(values[0]) * operator.beneath / total) ** 0.5
            allowed, kept = np.maximum(allowed, blur), len(allowed)
            excess = (residuals[:kept] / allowed).max()
            if excess <= 1 or values[0] <= 0:
                values, residuals = values[:kept] * total, residuals[:kept] * total
                errors = residuals * np.minimum(1, residuals / total / gaps) + floor * total
                vectors = basis.combine(rotation[:kept])
                return Ritz(
                    values, vectors, errors, residuals + (floor + blur) * total, floor * total
                )
            remaining = _steps_to_go(values, kept, width, excess)
            # Look again sooner if a look costs little beside a step.
            look = (costs.eigh_seconds(len(values)) + costs.LOOKING_SECONDS) / basis.step_seconds()
            steps = int(min(0.8 * remaining + look, 1 + 6 * look))
        else:
            if goal.share is not None:
                count = (
                    1
                    if taken == 1
                    else max(count, _fewest(values, goal.share - found.sum() / total))
                )
            remaining = costs.lanczos_steps(count, width, goal) - taken
            steps = 2 if taken == 1 else int(max(1, min(2 * taken, 0.75 * remaining)))

        if known is None and _reaches_into_noise(values, residuals, count, operator):
            slowly = costs.lanczos_steps_in_noise(count, width, goal, operator.size) - taken
            remaining = max(remaining, slowly)
        # Later forecasts are the gloomier, and by then much of the work is done.
        patience = other.seconds(max(1, (taken + remaining) / usual_steps))
        too_slow = basis.seconds(max(remaining, taken / 2)) > patience * (1 + (taken > 3) / 2)
        if too_slow or taken > _MOST_STEPS or not has_room(room, count, width):
            return None
        basis.reserve(count)
        if basis.steps_left < 1:
            keep = min(count + (len(values) - count) // 3, len(values) - width)
            basis.restart(values[:keep], rotation[:keep])


def _allowed_residuals(
    values: Array, residuals: Array, count: int, floor: float, operator: Operator, goal: Goal
) -> tuple[Array, Array]:
    """The residual that each pair must reach, and its distance from the unwanted eigenvalues."""
    eigenvalue, residual = (ITERATIONS_SHARE * error for error in goal.accuracy)
    # The share of a value that rounding may be. What it does in float32 is measured afterwards.
    reach = eigenvalue if operator.precision == DOUBLE else residual
    resolved = max(1, int(np.count_nonzero(values[:count] * reach >= floor)))
    wanted, tiny = values[:resolved], np.finfo(DOUBLE).tiny
    gaps = np.maximum(wanted - values[resolved] - residuals[resolved], tiny)
    # If some are lost in rounding, the others must be exact to reveal them.
    if not values[count - 1] * reach >= max(floor, tiny):
        return np.full(resolved, max(floor, tiny)), gaps
    # Above a gap, a Ritz value with residual r is off by r² / gap. On a plateau it may be hiding
    # a larger eigenvalue, whose lead shows in r only as much as the start held of it.
    error, glimpse = eigenvalue * np.abs(wanted), (operator.width / operator.size) ** 0.5
    allowed = np.minimum(
        residual * wanted, np.where(gaps > error, np.sqrt(error * gaps), glimpse * error)
    )
    return np.maximum(allowed, tiny), gaps


def _fewest(values: Array, share: float) -> int:
    """About the fewest components that can hold `share`, trusting only the leading values."""
    trusted = len(values) // 4
    lacking = share - values[:trusted].sum()
    return trusted + int(lacking / max(values[trusted], 1e-12 * values[0]))


def _reaches_into_noise(values: Array, residuals: Array, count: int, operator: Operator) -> bool:
    """Whether a wanted value is under the Marchenko-Pastur edge, where eigenvalues crowd together.

    That shows within a few steps, long before the Ritz values reveal how narrow the gaps are.
    """
    if len(values) == operator.width:  # Random vectors' images give the mean squared eigenvalue.
        unevenness = operator.size**2 * np.mean(values**2 + residuals**2)
        return bool(unevenness < 1.1 * (1 + operator.aspect))
    trusted = min(count, len(values) // 3)
    level = (1 - values[: trusted - 1].sum()) / operator.size
    return bool(values[trusted - 1] < 1.1 * level * (1 + operator.aspect**0.5) ** 2)


def _steps_to_go(values: Array, count: int, width: int, excess: float) -> float:
    """Residuals shrink like a Chebyshev polynomial, at a rate set by the gap below the block."""
    below = values[count + width - 1]
    gap = (values[count - 1] - below) / max(below - values[-1], 1e-3 * abs(below), 1e-300)
    return math.log(excess) / math.acosh(1 + 2 * min(max(gap, 1e-6), 1e6))
