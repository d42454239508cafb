"""The decomposition from start to finish: plan it, carry it out, and tidy what comes back."""

from __future__ import annotations

from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from longaxis import machine, threads
from longaxis.blocks.block import Array
from longaxis.errors import InputError
from longaxis.solvers.components import complete, fix_signs, orthonormalise
from longaxis.solvers.goal import Goal
from longaxis.solvers.ladder import Outcome, climb
from longaxis.solvers.moments import Centre
from longaxis.solvers.plan import Solver, plan
from longaxis.solvers.problem import Problem
from longaxis.solvers.rest import measured_rest
from longaxis.solvers.sides import STEEP, Dual

LEAST_REST = 1e-7  # Of a smaller share of the variance, subtraction leaves too few digits.


class Method(NamedTuple):
    """What ran, why, and its own estimates of the worst errors among the kept components."""

    name: str
    reason: str
    eigenvalue_error: float
    residual: float


class Solution(NamedTuple):
    """The SVD of Z, in the data's own units."""

    singular_values: Array
    ratios: Array
    components: Array
    norm: float  # The root of the sum of all squared singular values,
    rest_norm: float  # and of those not kept.
    centre: Centre
    lengths: Array | None  # What the columns were divided by.
    method: Method
    rest_squares: float = 0.0  # As in `Eigenpairs`.


@np.errstate(over="ignore", invalid="ignore")  # An estimate that overflows counts as too large.
def solve(problem: Problem, goal: Goal, solver: Solver = "auto") -> Solution:
    reachable = goal._replace(most=max(1, min(goal.most, problem.greatest_rank)))
    if goal.share is None:
        _require_room(goal.most, problem)
    chosen = plan(problem.source, reachable, solver)
    # One small threaded product would leave BLAS's threads spinning through the next pass.
    with threads.serial_blas() if chosen.large else nullcontext():
        outcome = problem._replace(source=chosen.source).in_range(
            lambda attempt: climb(attempt, reachable, chosen)
        )
        return _finish(outcome, problem, goal)


def _finish(outcome: Outcome, problem: Problem, goal: Goal) -> Solution:
    side, pairs = outcome.side, outcome.pairs
    _require_room(len(pairs.values), problem)
    components, offset, gain = side.axes(pairs)
    values, total = pairs.values, pairs.total
    if isinstance(side, Dual) and values[0] > STEEP * values[-1]:
        components = orthonormalise(components)
    count = min(goal.most, len(values)) if goal.share is not None else goal.most
    if count != len(values):
        components = complete(components[:count], count)
        values = np.append(values, np.zeros(count))[:count]
    fix_signs(components, values, pairs.accuracy)

    rest = total - float(values.sum())
    if pairs.rest is not None and count:
        rest = pairs.rest
    elif np.count_nonzero(values) >= problem.greatest_rank or not values.all():
        rest = 0.0
    elif rest < LEAST_REST * total:
        rest = measured_rest(side.problem, components, offset, gain, total, rest)
    problem = side.problem
    offset, lengths = problem.in_own_units(offset, gain)
    common = 1.0 if problem.unit is None or problem.scale else float(problem.unit[0])
    return Solution(
        np.sqrt(values) / common,
        values / total,
        components,
        total**0.5 / common,
        rest**0.5 / common,
        Centre.of(problem.anchor, offset),
        lengths,
        Method(outcome.name, outcome.reason, *map(float, pairs.accuracy)),
        pairs.rest_squares,
    )


def _require_room(count: int, problem: Problem) -> None:
    columns = problem.source.shape[1]
    needed = count * columns * problem.source.precision.itemsize
    if needed > 2**26 and needed > machine.working_bytes():
        raise InputError(
            f"{count:,} components of {columns:,} columns take {needed / 1e9:,.1f} GB, which is"
            " over half the memory. Ask for fewer components."
        )
