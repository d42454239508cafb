"""Unusual rows: far out along the components (Hotelling's T²), or far from them (SPE)."""

from __future__ import annotations

from dataclasses import replace
from numbers import Real
from typing import NamedTuple

import numpy as np
from scipy.special import betainccinv

from longaxis.analysis.study import Study, share
from longaxis.blocks.block import DOUBLE, Array
from longaxis.errors import InputError
from longaxis.fitted.model import Model
from longaxis.sources.source import spread_rows

_GROSS = 5.0  # Robust standard deviations, beyond which a row has no say in the limit.
_SAMPLED_ROWS = 20_000


class Outliers(NamedTuple):
    """An ordinary row passes each limit with probability `alpha`. Infinity means no test."""

    t2: Array
    spe: Array
    """The squared prediction error: the squared distance from the components' span."""
    t2_limit: float
    spe_limit: float
    alpha: float

    @property
    def excess(self) -> Array:
        """The larger of the two statistics, as a multiple of its limit."""
        return np.asarray(np.maximum(self.t2 / self.t2_limit, self.spe / self.spe_limit))

    @property
    def flagged(self) -> Array:
        return self.excess > 1

    @property
    def rows(self) -> Array:
        """The numbers of the flagged rows, the most unusual first."""
        excess = self.excess
        rows = np.flatnonzero(excess > 1)
        return rows[np.argsort(-excess[rows], kind="stable")]


class Causes(NamedTuple):
    """Some rows' statistics, as a term for each column. Those of T² may be negative."""

    rows: Array
    t2: Array
    spe: Array

    def blame(self, found: Outliers) -> Array:
        """Each column's part in whichever statistic is further past its limit, adding up to 1."""
        is_far_out = found.t2[self.rows] / found.t2_limit >= found.spe[self.rows] / found.spe_limit
        terms = np.where(is_far_out[:, None], self.t2, self.spe)
        return share(terms, terms.sum(axis=1, keepdims=True))


def outliers(study: Study, alpha: float = 0.01) -> Outliers:
    """Among the fitted rows, or new ones. For "any at all among n rows", divide `alpha` by n."""
    if not (isinstance(alpha, Real) and 0 < alpha <= 0.5):
        raise InputError(
            f"alpha is the share of ordinary rows to flag, such as 0.01, and cannot be {alpha!r}."
        )
    model, scores = study.model, study.scores
    t2 = np.einsum("ij,j,ij,j->i", scores, model.whitening, scores, model.whitening)
    has_gaps = model.missing == "impute" and study.gap_counts.any()
    t2, spe = _as_if_complete(study, t2) if has_gaps else (t2, study.squared_errors)
    limits = _fitted_limits(study, spe, alpha) if study.is_fitted else _new_limits(model, alpha)
    return Outliers(t2, spe, *limits, alpha)


def causes(study: Study, rows: Array) -> Causes:
    """Which columns make these rows unusual."""
    model = study.model
    centred = (study.take(rows) - model.mean - model.mean_remainder) / study.units
    scores = centred @ model.components.T
    pull = (scores * model.whitening * model.whitening) @ model.components
    return Causes(rows, centred * pull, (centred - scores @ model.components) ** 2)


def _as_if_complete(study: Study, t2: Array) -> tuple[Array, Array]:
    """Both statistics, with those of rows with gaps restated so that the same limits serve.

    Each gap costs a row one degree of freedom. The SPE loses them first, while it has any.
    """
    model, gaps = study.model, study.gap_counts
    count = int(np.count_nonzero(model.whitening))
    directions = model.n_features - count
    # Until then, gaps only shrink the scores, and most those that are little above the noise.
    missing = np.arange(min(directions, gaps.max()) + 1)[:, None] / model.n_features
    noise = (model.noise_deviation * model.whitening) ** 2
    kept = 1 - (missing * noise / (1 - missing * (1 - noise))).sum(axis=1) / count
    t2 = _restated(t2 / kept.take(gaps, mode="clip"), count, 1 / count, count, gaps - directions)
    if not model.has_noise:
        return t2, study.squared_errors
    # With hardly any noise, a filled row is the one nearest to the span among all that it could be.
    nearest = replace(model, imputation=None, noise_deviation=model.noise_deviation / 10)
    errors = Study(nearest, study.data).squared_errors
    mean = model.noise_variance * directions
    if not study.is_fitted:  # The axes' own errors add about this much.
        mean *= (model.sample_size / max(model.sample_size - 1 - count, 1)) ** 2
    return t2, _restated(errors, mean, _unevenness(model, directions), directions, gaps)


def _restated(values: Array, mean: float, theta2: float, directions: int, lost: Array) -> Array:
    """What a sum of squares over all the directions passes as seldom as one that `lost` some.

    Both have nearly normal cube roots, with mean 1 - v and variance v = 2 θ₂ / 9.
    """
    values, rows = values.astype(DOUBLE), np.flatnonzero((lost > 0) & (lost < directions))
    left = 1 - lost[rows] / directions
    whole, own = 2 * theta2 / 9, 2 * (theta2 + (1 / left - 1) / directions) / 9
    deviates = (np.cbrt(values[rows] / (left * mean)) - (1 - own)) / np.sqrt(own)
    values[rows] = mean * np.maximum(1 - whole + deviates * whole**0.5, 0) ** 3
    return values


def _unevenness(model: Model, directions: int) -> float:
    """θ₂, the sum of the squared shares that the directions not kept have in their variance."""
    freedom = max(model.sample_size - model.center - (model.n_features - directions), 2)
    rest = directions * (model.noise_deviation / model.total_deviation) ** 2
    seen = min(model.noise_squares / rest**2, 1)  # Sampling alone makes eigenvalues uneven.
    return max((freedom * seen - 1) / (freedom - seen), 1 / directions)


def _new_limits(model: Model, alpha: float) -> tuple[float, float]:
    """For rows that took no part in the fit, and so miss its axes by more than those that did."""
    size, count = model.sample_size, int(np.count_nonzero(model.whitening))
    freedom = size - model.center - count
    if freedom < 2:
        return np.inf, np.inf
    t2 = count * (size - 1) * (1 + 1 / size) / (freedom + 1) * _f_limit(count, freedom + 1, alpha)
    if not model.has_noise:
        return t2, np.inf
    # The SPE is Q (1 + r). Q is a sum of squared normals, whose variances have the power sums
    # 1, θ₂ and θ₃; and r = T² / n, a ratio of two χ², is what the axes' own errors add.
    directions = model.n_features - count
    mean = directions * model.noise_variance * (size - 1) / freedom * (1 + 1 / size)
    theta2 = _unevenness(model, directions)
    # θ₃ is not kept. It is θ₂² if the variances are equal, and more where they slope.
    theta3 = theta2**2 * (1 + (1 - 1 / (theta2 * directions)) * (1 - theta2) / 2)
    steps = np.arange(3)
    filled = model.imputation.cells / model.n_samples / model.n_features if model.imputation else 0
    moments = np.cumprod(1 + count / np.maximum(freedom - filled * size - 1 - 2 * steps, 1))
    first, second, third = moments * [1, 1 + 2 * theta2, 1 + 6 * theta2 + 8 * theta3]
    variance, skew = second - first**2, third - 3 * first * second + 2 * first**3
    # Pearson's approximation is a χ² with those moments; an F allows for the mean's own error.
    degrees, slope = 8 * variance**3 / skew**2, 2 * variance**2 / skew
    return t2, float(mean * (first + slope * (_f_limit(degrees, freedom / theta2, alpha) - 1)))


def _fitted_limits(study: Study, errors: Array, alpha: float) -> tuple[float, float]:
    size, count = study.sample_size, np.count_nonzero(study.model.whitening)
    t2 = spe = np.inf
    if size > count + 1:  # T² of a row that took part is a multiple of a beta variable.
        t2 = (size - 1) ** 2 / size * betainccinv(count / 2, (size - count - 1) / 2, alpha)
    if study.model.has_noise:
        spe = _limit_from_rows(errors[study.weights > 0], alpha)
    return float(t2), spe


def _f_limit(first: float, second: float, alpha: float) -> float:
    beta = float(betainccinv(first / 2, second / 2, alpha))
    return second / first * beta / (1 - beta) if beta < 1 else np.inf


def _limit_from_rows(errors: Array, alpha: float) -> float:
    """The cube root of a sum of squares is nearly normal (Wilson and Hilferty, 1931)."""
    roots = np.cbrt(errors)
    sample = roots[spread_rows(len(roots), min(len(roots), _SAMPLED_ROWS))]
    middle = np.median(sample)
    if spread := 1.4826 * np.median(np.abs(sample - middle)):
        roots = roots[np.abs(roots - middle) < _GROSS * spread]
    size, spread = len(roots), float(roots.std(ddof=1))
    if size < 3:
        return np.inf
    # Each row has a part in the mean and spread that it is judged by, as in Grubbs's test.
    reach = (size - 1) / size**0.5 * float(betainccinv(0.5, size / 2 - 1, 2 * alpha)) ** 0.5
    # Cornish and Fisher's term for what skew is left, held back for few rows and in the far tail.
    # In wide data it is negative: a row that pulls the axes its way is left with a small error.
    roots -= (mean := roots.mean())
    roots /= spread or 1
    skew = float(roots**2 @ roots) / size
    skew = min(skew * size / (size + 50), 0.3) if skew > 0 else max(skew * 0.8, -0.8)
    limit = float(mean + spread * (reach + skew * (min(reach, 3) ** 2 - 1) / 6)) ** 3
    return limit * (1 + 1e-9) or np.inf  # Rows with equal errors do not differ by their rounding.
