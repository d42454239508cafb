"""Following a plan: take the quickest way, check it, and take more care while it falls short."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from longaxis.blocks.block import DOUBLE, SINGLE, Adjustment, Array, Block
from longaxis.errors import InputError
from longaxis.solvers import costs
from longaxis.solvers.direct import direct, lapack_threads, measured
from longaxis.solvers.goal import Accuracy, Eigenpairs, Goal
from longaxis.solvers.krylov import krylov
from longaxis.solvers.lanczos import ITERATIONS_SHARE
from longaxis.solvers.plan import Plan, Route
from longaxis.solvers.problem import OutOfRangeError, Problem
from longaxis.solvers.sides import Side
from longaxis.sources.source import spread_rows

_WEAKEST_CORRELATION = 2e-3  # The least eigenvalue of a sample's correlations that bodes well.


class Outcome(NamedTuple):
    side: Side
    pairs: Eigenpairs
    route: Route
    reason: str

    @property
    def iterated(self) -> bool:
        return self.route == "krylov"

    @property
    def name(self) -> str:
        return self.side.name if self.route == "direct" else self.route


def climb(problem: Problem, goal: Goal, plan: Plan) -> Outcome:
    exact = plan.side(problem, DOUBLE)
    iterate, reason = plan.route == "krylov", plan.reason
    if plan.route == "qr":
        return _by_qr(exact, goal, reason)

    hopeless = False
    if (quick := _shortcut(problem, goal, plan)) is not None:
        try:
            outcome = _second_look(_attempt(quick, goal, plan, iterate, reason), exact, goal)
            iterate, reason = outcome.iterated, outcome.reason
            trouble = _trouble(outcome, goal)
            if trouble is None:
                return outcome
            hopeless = not iterate and outcome.pairs.accuracy.eigenvalue == np.inf
        except OutOfRangeError:
            trouble = "the squares were out of range"
        reason += f"; {'in float32' if quick.precision == SINGLE else 'at first'} {trouble}"

    if not hopeless:
        outcome = _attempt(exact, goal, plan, iterate, reason)
        # In float64 the iteration takes all the care that there is to take.
        if outcome.iterated or (trouble := _trouble(outcome, goal)) is None:
            return outcome
        reason = f"{outcome.reason}; squared, {trouble}"

    # QR decomposes the whole matrix, so for a few components iterating may now be the quicker.
    if exact.size >= 500:
        by_qr = costs.Alternative(costs.qr_seconds(exact.size))
        pairs_found = krylov(exact, goal, by_qr, plan.compiled)
        if pairs_found is not None:
            return Outcome(exact, pairs_found, "krylov", reason)
    return _by_qr(exact, goal, reason)


def _shortcut(problem: Problem, goal: Goal, plan: Plan) -> Side | None:
    """A side that is cheaper than the exact one, and usually accurate enough."""
    if problem.unit is not None or not plan.large:
        return None
    # The kernels subtract the anchor for nothing, but BLAS needs a copy made first.
    few = goal.is_few_of(problem.greatest_rank)
    if not plan.compiled and few and problem.is_near_zero(plan.precision):
        return plan.side(problem._replace(anchor=None), plan.precision)
    if plan.precision == DOUBLE or not (few or _is_well_conditioned(problem)):
        return None
    return plan.side(problem, plan.precision)


def _is_well_conditioned(problem: Problem) -> bool:
    """Whether float32 is likely to do for the weakest components too, judging by some rows."""
    rows, columns = problem.source.shape
    if rows < 40 * columns:  # Then the decomposition takes most of the time anyway.
        return False
    height = 3 * columns
    sample = problem.source.subset(spread_rows(rows, height))

    def square(block: Block) -> tuple[Array, Array]:
        sums, gram = block.gram(SINGLE)
        return sums, block.device.get(gram)

    sums, gram = sample.adjusted(Adjustment(column_anchor=problem.anchor)).add_up(
        square, lambda block: block.gram_cost(SINGLE), columns**2
    )
    gram -= np.outer(sums, sums / height)
    # Cholesky now succeeds just if no eigenvalue of the correlations is below that.
    gram[np.diag_indices(columns)] *= 1 - _WEAKEST_CORRELATION
    try:
        return bool(np.isfinite(np.linalg.cholesky(gram)[-1, -1]))
    except np.linalg.LinAlgError:
        return False


def _attempt(side: Side, goal: Goal, plan: Plan, iterate: bool, reason: str) -> Outcome:
    if iterate:
        pairs = krylov(side, goal, plan.direct, plan.compiled)
        if pairs is not None:
            return Outcome(side, pairs, "krylov", reason)
        if plan.direct.fixed == np.inf:
            raise InputError(
                "The components asked for do not separate from the next ones within the memory"
                " and steps allowed. Ask for fewer."
            )
        reason += ", but the iteration proved slower"
    return Outcome(side, direct(side, goal, plan.compiled), "direct", reason)


def _second_look(outcome: Outcome, exact: Side, goal: Goal) -> Outcome:
    """Rounding in float32 is usually far below its estimate, and quicker measured than redone."""
    doubtful = 1 < outcome.pairs.accuracy.shortfall(goal.accuracy) < 100
    if not doubtful or outcome.side.precision == DOUBLE or exact.size <= 100:
        return outcome
    found = measured(outcome.pairs, exact)
    if outcome.iterated:  # Its stopping rule leaves errors that a pass does not show.
        eigenvalue, residual = (ITERATIONS_SHARE * allowed for allowed in goal.accuracy)
        found = Accuracy(found.eigenvalue + eigenvalue, max(found.residual, residual))
    return outcome._replace(pairs=outcome.pairs._replace(accuracy=found))


def _trouble(outcome: Outcome, goal: Goal) -> str | None:
    """What is wrong with a result, if anything."""
    side, values, accuracy = outcome.side, outcome.pairs.values, outcome.pairs.accuracy
    if not accuracy.eigenvalue < 0.1:
        return "the smallest variance was lost in rounding"
    if not accuracy.shortfall(goal.accuracy) <= 1:
        return f"errors of up to {accuracy.eigenvalue:.0e} were too large"
    has_rest = len(values) < side.problem.greatest_rank
    if side.precision == SINGLE and has_rest and values.sum() > (1 - 1e-4) * outcome.pairs.total:
        return "the variance left over was lost in rounding"
    return None


def _by_qr(side: Side, goal: Goal, reason: str) -> Outcome:
    from longaxis.solvers.qr import qr  # SciPy takes longer to import than a small fit to run.

    with lapack_threads(side.size):
        return Outcome(side, qr(side, goal), "qr", reason)
