"""Choosing a route from the shape of the job. The same job always gets the same plan."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

from longaxis import machine
from longaxis.blocks.block import DOUBLE, Block, Precision
from longaxis.errors import InputError
from longaxis.solvers import costs
from longaxis.solvers.costs import Alternative
from longaxis.solvers.direct import FULL_EIGH_SIZE, decomposition_seconds
from longaxis.solvers.goal import PROMISE, Goal
from longaxis.solvers.lanczos import has_room
from longaxis.solvers.sides import Covariance, Dual, Side
from longaxis.sources.source import Source

Route = Literal["direct", "krylov", "qr"]
Solver = Literal["auto", "covariance", "dual", "krylov", "qr"]

_BRIEF_SECONDS = 0.012  # A full decomposition gives every digit, which is worth this long.
_CAUTION = 1.1  # Only the direct route takes the same time whatever the spectrum.
_SQUARES_HELD = 5  # Copies of the square matrix that a direct route has alive at once.


class Plan(NamedTuple):
    source: Source
    side: type[Side]
    precision: Precision
    route: Route
    reason: str
    large: bool = False  # Whether a shortcut could save more time than looking for one takes.
    compiled: bool = False
    direct: Alternative = Alternative(0)  # Endless if the square matrix does not fit in memory.


def is_small(rows: int, columns: int) -> bool:
    """Whether weighing the routes would take longer than the choice could save."""
    return rows * columns * (min(rows, columns) + 30) <= 2**22


def plan(source: Source, goal: Goal, solver: Solver) -> Plan:
    rows, columns = source.shape
    side = Dual if solver == "dual" or (columns > rows and solver != "covariance") else Covariance
    size = source.shape[side.axis]
    square = f"the {size:,} by {size:,} matrix"
    if solver == "auto" and is_small(rows, columns):
        return Plan(source, side, DOUBLE, "direct", f"{square} is small")

    direct, krylov, work = _estimates(source, side, goal, compiled=False)
    compiled = machine.repays_compiling(work)
    if compiled:
        source = source.compiled()
        direct, krylov, _ = _estimates(source, side, goal, compiled=True)
    chosen = Plan(source, side, source.precision, "direct", "", True, compiled, direct)

    needed = _SQUARES_HELD * 8 * size**2
    if needed > 2**26 and needed > machine.working_bytes():
        if solver not in ("auto", "krylov") or krylov == np.inf:
            raise InputError(
                f"Decomposing {square} needs {needed / 1e9:,.1f} GB, and only"
                f" {machine.working_bytes() / 1e9:,.1f} GB can be spared. Ask for fewer components."
            )
        reason = f"{square} does not fit in memory"
        return chosen._replace(route="krylov", reason=reason, direct=Alternative(np.inf))
    if solver != "auto":
        chosen = chosen._replace(reason=f'solver="{solver}" was asked for')
        if solver == "krylov":
            return chosen._replace(route="krylov", direct=Alternative(1e3 * direct.seconds() + 1))
        return chosen._replace(route="qr") if solver == "qr" else chosen
    speedup, is_brief = direct.seconds() / krylov, direct.seconds() <= _BRIEF_SECONDS
    if speedup > 1 and is_brief and size <= FULL_EIGH_SIZE and goal.accuracy == PROMISE[DOUBLE]:
        return chosen._replace(reason=f"{square} is quick to form")
    if speedup > _CAUTION:
        reason = f"iterating should be {speedup:.1f} times as quick as forming {square}"
        return chosen._replace(route="krylov", reason=reason)
    return chosen._replace(reason=f"forming {square} should be at least as quick as iterating")


def _estimates(
    source: Source, side: type[Side], goal: Goal, compiled: bool
) -> tuple[Alternative, float, float]:
    """Seconds for the direct and Krylov routes, and one core's work in the quicker."""
    size = source.shape[side.axis]
    precision = source.precision if goal.is_few_of(size) else DOUBLE
    count, width = costs.likely_count(size, goal), source.best_width

    def forming(block: Block) -> float:
        return block.gram_cost(precision, side.axis)

    def multiplying(block: Block) -> float:
        return 2 * block.product_cost(width, precision)

    decomposing = decomposition_seconds(size, goal, compiled, source.device)
    direct = Alternative(
        source.seconds(forming) + costs.finishing_seconds(size, source.device), *decomposing
    )
    krylov = np.inf
    if has_room(size, count, width):
        product = source.seconds(multiplying)
        krylov = product + costs.lanczos_seconds(
            product, size, count, width, precision, goal, compiled
        )
    # The spectrum may well make the iteration take twice its usual steps.
    iterating = 2 * costs.lanczos_steps(count, width, goal) * source.work(multiplying)
    work = source.work(forming) + (min(decomposing) if 8 * count < size else 0)
    return direct, krylov, work if krylov == np.inf else min(work, iterating)
