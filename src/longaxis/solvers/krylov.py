"""The Krylov route: Lanczos on the data itself, one pass a step, never forming a square matrix."""

from __future__ import annotations

import numpy as np

from longaxis.blocks.block import DOUBLE, ROUNDING, SINGLE, Array
from longaxis.solvers.basis import Operator
from longaxis.solvers.costs import Alternative
from longaxis.solvers.goal import UNKNOWN, Accuracy, Eigenpairs, Goal
from longaxis.solvers.lanczos import Ritz, lanczos
from longaxis.solvers.rest import rest_squares
from longaxis.solvers.sides import Side

# A score is a rounded sum, so variance below this share of the total cannot be told from none.
NEGLIGIBLE = (8 * float(np.finfo(DOUBLE).eps)) ** 2


def krylov(side: Side, goal: Goal, other: Alternative, compiled: bool) -> Eigenpairs | None:
    """None if the `other` route would be quicker.

    Products round at the level of the largest eigenvalue. Where wanted ones lie beneath that, the
    large ones are locked away and the iteration starts again on what is orthogonal to them.
    """
    columns, precision = side.columns, side.precision
    width = side.rows.best_width
    seconds = side.rows.seconds(lambda block: 2 * block.product_cost(width, precision))
    lean = float(columns.lean @ columns.lean)
    first: list[Array] = []  # The image of the random start, which probes the whole spectrum.

    def times(thin: Array) -> Array:
        image = side.times(thin)
        if not first:
            first.append(image * (side.size / len(thin)) ** 0.5)
        return image

    operator = Operator(
        times, side.size, columns.total, precision, width, seconds, compiled, side.aspect, lean
    )
    found = lanczos(operator, goal, other)
    whole = float(columns.sizes.sum())
    deflated = operator._replace(
        times=lambda thin: side.remeasure(thin)[0], cancelled=0.0, beneath=whole
    )
    leak = NEGLIGIBLE * whole
    while found is not None and len(found.values) < goal.how_many(found.values, columns.total):
        if precision != DOUBLE:
            return Eigenpairs(found.values, found.vectors, columns.total, UNKNOWN)
        # A locked vector is off by floor / λ, and leaves λ times that squared behind.
        leak += (4 * found.floor) ** 2 / found.values[-1]
        more = lanczos(deflated, goal, other, found)
        if more is not None and more.values[0] <= 100 * leak:
            break
        found = None if more is None else _joined(found, more, leak)
    if found is None:
        return None
    values = np.maximum(found.values, np.finfo(DOUBLE).tiny)
    with np.errstate(over="ignore"):
        residuals = found.residuals + found.floor * side.magnification(values, values[0])
        # In float32, the sums within a product drift as well.
        drift = ROUNDING[SINGLE] * (1 + lean / values[-1]) ** 0.5 * (precision != DOUBLE)
        accuracy = Accuracy(
            (found.errors / values).max() + drift, (residuals / values).max() + drift
        )
    squares = rest_squares(first[0], found.vectors, columns.total)
    return Eigenpairs(values, found.vectors, columns.total, accuracy, rest_squares=squares)


def _joined(found: Ritz, more: Ritz, leak: float) -> Ritz:
    more = more._replace(
        errors=more.errors + leak, residuals=more.residuals + found.residuals.max()
    )
    arrays: list[Array] = [np.concatenate(pair) for pair in zip(found[:4], more[:4], strict=True)]
    return Ritz(arrays[0], arrays[1], arrays[2], arrays[3], more.floor)
