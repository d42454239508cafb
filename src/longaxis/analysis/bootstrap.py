"""How far variances and axes would move with another sample, judged by resampling the rows."""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Integral, Real
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from longaxis import machine
from longaxis.analysis.study import Study
from longaxis.blocks.block import Array
from longaxis.errors import InputError
from longaxis.fitted.model import Model
from longaxis.solvers.moments import Tally

_SPARE = 2  # Components beyond the last, with which a resample may have swapped it.


class Interval(NamedTuple):
    estimate: Any
    low: Any
    high: Any


class Intervals(NamedTuple):
    """Those of `components` have a row for each column of the data, like all loadings."""

    explained_variance: Interval
    explained_variance_ratio: Interval
    components: Interval
    loadings: Interval
    """The axes times their standard deviations: correlations, if the columns were scaled."""
    level: float


def intervals(study: Study, level: float = 0.95, resamples: int = 200, seed: int = 0) -> Intervals:
    """A resample is a set of weights for the same rows."""
    is_a_level = isinstance(level, Real) and 0 < level < 1
    if not (is_a_level and isinstance(resamples, Integral) and resamples >= 20):
        raise InputError("Give a level between 0 and 1, such as 0.95, and 20 resamples or more.")
    if not (isinstance(seed, Integral) and seed >= 0):
        raise InputError(f"The seed must be a whole number, 0 or more, not {seed!r}.")
    model = study.leading(int(np.count_nonzero(study.model.whitening))).model
    if 32 * resamples * model.components.size > machine.working_bytes():
        raise InputError("So many resamples of so many axes do not fit in memory. Keep fewer.")
    count = min(model.n_components + _SPARE, model.n_samples, model.n_features)
    fits = [_aligned(model, other) for other in _refits(study, count, resamples, seed)]
    deviations, ratios, axes, loadings = (np.array(part) for part in zip(*fits, strict=True))
    own = _aligned(model, model)
    width = NormalDist().inv_cdf((1 + level) / 2) * (1 + 3 / study.sample_size)
    return Intervals(
        Interval(*(bound**2 for bound in _positive(own[0], deviations, width))),
        Interval(*np.minimum(_positive(own[1], ratios, width), 1)),
        _percentiles(own[2], axes, level),
        _percentiles(own[3], loadings, level),
        level,
    )


def _refits(study: Study, count: int, resamples: int, seed: int) -> Iterator[Model]:
    rng, weights = np.random.default_rng(seed), study.weights
    are_repeats = Tally.of(len(weights), weights).whole
    rows, held, failures = np.flatnonzero(weights), study.held(), 0
    while resamples:
        if are_repeats and weights.max() > 1:
            drawn = rng.multinomial(int(weights.sum()), weights / weights.sum())
        else:  # The same, and several times as quick.
            drawn = weights * np.bincount(rng.choice(rows, len(rows)), minlength=len(weights))
        try:
            yield held.refit(count, drawn)
            resamples -= 1
        except InputError as error:  # One row alone was drawn, or none with some column.
            if (failures := failures + 1) > 20 + resamples:
                raise InputError("There are too few rows to resample. Add more.") from error


def _aligned(model: Model, other: Model) -> tuple[Array, Array, Array, Array]:
    """Variances are paired by rank; axes by likeness, and then given the same sign."""
    from scipy.optimize import linear_sum_assignment

    likeness = model.components @ other.components.T
    own, partners = linear_sum_assignment(likeness**2, maximize=True)
    axes = other.components[partners].T * np.where(likeness[own, partners] < 0, -1, 1)
    ratios = other.explained_variance_ratio[own]
    return other.deviations[own], ratios, axes, axes * other.deviations[partners]


def _positive(estimate: Array, resampled: Array, width: float) -> Interval:
    """Normal on a log scale, less the bias: resampling pushes variances apart as sampling did."""
    logs = np.log(np.maximum(resampled / estimate, 1e-3))
    bias, spread = logs.mean(axis=0), width * logs.std(axis=0, ddof=1)
    low, high = np.minimum(-bias - spread, 0), np.maximum(-bias + spread, 0)
    return Interval(estimate, estimate * np.exp(low), estimate * np.exp(high))


def _percentiles(estimate: Array, resampled: Array, level: float) -> Interval:
    tails = (1 - level) / 2, (1 + level) / 2
    return Interval(estimate, *np.quantile(resampled, tails, axis=0, method="weibull"))
