"""From rows, or from a summary of them, to a model. Every kind of input ends here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from longaxis.blocks.block import DOUBLE, Array, precision_of
from longaxis.blocks.dense import DenseBlock
from longaxis.errors import InputError
from longaxis.fitted.model import Model
from longaxis.fitting.settings import MOST_AUTO, Settings
from longaxis.solvers.goal import Goal, count_for_share
from longaxis.solvers.minka import most_likely_count
from longaxis.solvers.moments import Centre, Tally, column_lengths
from longaxis.solvers.noise import count_above_uneven_noise, is_white_noise, signal_count
from longaxis.solvers.problem import Problem, require_spread
from longaxis.solvers.small import solve_small
from longaxis.solvers.solve import Solution, solve
from longaxis.solvers.summary import Loss, Summary
from longaxis.sources.inputs import Features
from longaxis.sources.memory import InMemory
from longaxis.sources.source import Source
from longaxis.text import abridged, counted


class Origin(NamedTuple):
    """What a model records about the data, beside its numbers."""

    features: Features | None
    dtype: np.dtype[Any]
    dropped: int


def fit_rows(source: Source, weights: Array | None, settings: Settings, origin: Origin) -> Model:
    tally = Tally.of(source.shape[0], weights)
    require_enough(tally, source.shape[1], origin.dropped)
    goal = settings.goal(*source.shape, precision_of(source.dtype))
    is_usual = settings.center and settings.solver == "auto" and settings.column_weights is None
    solution = solve_small(source, weights, settings.scale, goal) if is_usual else None
    if solution is None:
        problem = Problem.of(source, settings.center, settings.scale, weights)
        solution = _solve(problem, goal, settings, tally)
    return _model(solution, tally, settings, origin)


def fit_summary(summary: Summary, settings: Settings, origin: Origin) -> Model:
    """The factor has the same components as the centred rows that it stands for."""
    tally, centre, factor, error, loss = summary
    columns = factor.shape[1]
    require_enough(tally, columns, origin.dropped)
    goal = settings.goal(tally.rows, columns, DOUBLE)
    if not settings.center:
        factor = np.vstack([factor, centre.mean * tally.weight**0.5])
        centre = Centre(*np.zeros((2, columns)))
    if loss is None:
        # Rows of zeros keep tall data on the covariance's side, where columns' units do no harm.
        factor = np.pad(factor, ((0, max(0, min(tally.rows, columns) - len(factor))), (0, 0)))
        solution = _solve(_uncentred(factor, settings.scale), goal, settings, tally)
    else:
        solution = _solve_truncated(factor, loss, goal, settings)
    method = solution.method._replace(
        reason=f"the rows were merged into a factor as they came; then {solution.method.reason}",
        eigenvalue_error=solution.method.eigenvalue_error + error,
        residual=solution.method.residual + error,
    )
    notes = []
    if loss is not None:
        notes.append(
            "An exact summary of so many columns did not fit in memory, so its weakest directions"
            f" were cut. Each variance may be too low by up to {method.eigenvalue_error:.2g} of"
            " itself. Data that can be read again, such as a memory map, is fitted exactly."
        )
    return _model(solution._replace(centre=centre, method=method), tally, settings, origin, notes)


def auto_count(model: Model) -> int:
    """How many of this model's components stand above the noise; at least one."""
    shares, (long, short) = model.explained_variance_ratio, _degrees_of_freedom(model)
    count = signal_count(shares, long, short)
    if not model.scaled or model.column_weights is not None:
        return count
    varies = shares @ model.components**2 > 1e-24
    rows = long if model.sample_size > model.n_features else short
    return count_above_uneven_noise(shares, model.components, varies / varies.sum(), rows, count)


def _degrees_of_freedom(model: Model) -> tuple[float, int]:
    short, long = sorted([model.sample_size - model.center, model.n_features])
    if model.imputation is not None:  # A covariance rests on the rows that have both its cells.
        seen = 1 - model.imputation.cells / (model.n_samples * model.n_features)
        long = max(short, long * seen**2)
    return long, max(1, int(short))


def with_chosen_count(model: Model, settings: Settings) -> Model:
    """Apply any rule for the number of components to a model that has enough of them."""
    wanted, ratios = settings.n_components, model.explained_variance_ratio
    if wanted == "mle":
        return model.leading(most_likely_count(ratios, model.sample_size))
    if wanted == "auto":
        count = auto_count(model)
        if count == MOST_AUTO == len(ratios) and model.noise_deviation:
            note = f"All of the first {count} components stand above the noise, and more may."
            return replace(model, notes=(*model.notes, note))
        if count == 1 and is_white_noise(ratios, *_degrees_of_freedom(model)):
            note = "No component stands above the noise. The first is kept, but may be chance."
            model = replace(model, notes=(*model.notes, note))
        return model.leading(count)
    if wanted is not None and 0 < wanted < 1:
        return model.leading(count_for_share(ratios, wanted))
    return model


def _solve(problem: Problem, goal: Goal, settings: Settings, tally: Tally) -> Solution:
    """A column's weight multiplies its variance. That is scaling it to a length other than 1."""
    if settings.column_weights is None:
        return solve(problem, goal, settings.solver)
    roots, root = np.sqrt(settings.column_weights), tally.divisor**0.5
    spreads = roots if settings.scale else roots * column_lengths(problem)[1] / root
    largest = float(spreads.max()) or 1.0
    found = solve(problem._replace(scale=True, emphasis=spreads / largest), goal, settings.solver)
    assert found.lengths is not None
    return found._replace(
        singular_values=found.singular_values * largest,
        norm=found.norm * largest,
        rest_norm=found.rest_norm * largest,
        lengths=found.lengths / largest if settings.scale else root / roots,
    )


def _uncentred(factor: Array, scale: bool) -> Problem:
    return Problem.of(InMemory(DenseBlock(factor)), False, scale, None)


def _solve_truncated(factor: Array, loss: Loss, goal: Goal, settings: Settings) -> Solution:
    """Shares and scales still count what was cut. By Weyl's inequality its bound bounds errors."""
    if settings.column_weights is not None:
        raise InputError("Column weights need a summary of all the columns, and it does not fit.")
    kept = column_lengths(_uncentred(factor, False))[1]
    lengths = np.hypot(kept, loss.lengths)
    units = np.where(lengths > 0, lengths, 1) if settings.scale else np.ones_like(lengths)
    norm = float(np.hypot.reduce(lengths / units))
    held = (float(np.hypot.reduce(kept / units)) / norm) ** 2
    if goal.most > len(factor) if goal.share is None else goal.share >= held:
        raise InputError(
            f"Only {len(factor):,} components, with {held:.1%} of the variance, fit in memory for"
            " so many columns. Ask for fewer."
        )
    goal = goal._replace(share=goal.share and goal.share / held)
    solution = solve(_uncentred(factor / units, False), goal, settings.solver)
    ratios, method = solution.ratios * held, solution.method
    weakest = solution.singular_values.min(initial=norm)
    error = float((loss.bound / units).max() / weakest) ** 2 if weakest else np.inf
    return solution._replace(
        ratios=ratios,
        norm=norm,
        rest_norm=norm * max(0.0, 1 - float(ratios.sum())) ** 0.5,
        lengths=lengths if settings.scale else None,
        method=method._replace(
            eigenvalue_error=method.eigenvalue_error + error, residual=method.residual + error
        ),
    )


def require_enough(tally: Tally, columns: int, dropped: int) -> None:
    if not columns:
        raise InputError(
            f"The data has 0 feature(s) (shape=({tally.rows}, 0)) while a minimum of 1 is required."
        )
    if tally.rows < 2:
        remedy = "If these are the values of one feature, pass them as a column." * tally.rows
        if dropped:
            remedy = f"{counted(dropped, 'row')} had gaps: leave out the columns with the most."
        found = counted(tally.rows, "sample")
        raise InputError(
            f"Variance needs 2 rows or more, and the data has {found}. {remedy}".strip()
        )
    if not tally.weight or tally.divisor <= 1e-12 * tally.weight:
        raise InputError("The weights are zero for all rows, or all but one. Two rows are needed.")


def _model(
    solution: Solution,
    tally: Tally,
    settings: Settings,
    origin: Origin,
    notes: Sequence[str] = (),
) -> Model:
    singular, ratios, components, norm, rest, centre, lengths, method, squares = solution
    notes = list(notes)
    if origin.dropped:
        notes.append(f"Left out {counted(origin.dropped, 'row')} with gaps.")
    root, scale = tally.divisor**0.5, None
    if lengths is not None:
        scale, root = np.where(lengths > 0, lengths / root, 1.0), 1.0
        if not lengths.all():
            names = origin.features or range(len(lengths))
            constant = abridged(repr(names[j]) for j in np.flatnonzero(lengths == 0))
            notes.append(f"Constant columns cannot be scaled, and add nothing: {constant}.")
    require_spread(norm / root if scale is None else scale.min())
    left_out = components.shape[1] - len(components)
    model = Model(
        components=components,
        deviations=singular / root,
        explained_variance_ratio=ratios,
        total_deviation=norm / root,
        noise_deviation=rest / root / left_out**0.5 if left_out else 0.0,
        mean=centre.mean,
        mean_remainder=centre.remainder,
        scale=scale,
        n_samples=tally.rows,
        divisor=tally.divisor,
        resolution=float(np.finfo(origin.dtype).eps) if origin.dtype.kind == "f" else 0.0,
        method=method,
        center=bool(settings.center),
        whiten=bool(settings.whiten),
        missing=settings.missing,
        features=origin.features,
        notes=tuple(notes),
        sample_size=tally.sample_size,
        noise_squares=squares if rest else 0.0,
        column_weights=settings.column_weights,
    )
    return with_chosen_count(model, settings) if isinstance(settings.n_components, str) else model
