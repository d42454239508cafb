"""The normal distribution that a model implies: probabilistic PCA (Tipping and Bishop, 1999)."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from longaxis.blocks.block import DOUBLE, Array
from longaxis.fitted.filler import Filler

if TYPE_CHECKING:
    from longaxis.fitted.model import Model


def covariance(model: Model, dtype: DTypeLike) -> Array:
    return _spectral(model, model.explained_variance, model.noise_variance, 1, dtype)


def precision(model: Model) -> Array:
    noise = 1 / model.noise_variance if model.has_noise else 0.0
    return _spectral(model, model.whitening**2, noise, -1, DOUBLE)


def log_density(model: Model, within: Array, beyond: Array) -> Array:
    """From squared distances: whitened ones within the span, and relative ones from it."""
    deviations = model.deviations[model.whitening > 0]
    log_volume, dimensions = np.log(deviations).sum(), len(deviations)
    if model.has_noise:
        log_volume += (model.n_features - dimensions) * math.log(model.noise_deviation)
        dimensions = model.n_features
        within = within + beyond * (model.total_deviation / model.noise_deviation) ** 2
    else:
        within = np.where(beyond > max(1e-12, 100 * model.resolution**2), np.inf, within)
    if model.scale is not None:
        log_volume += np.log(model.scale).sum()
    return np.asarray(-(within + dimensions * math.log(2 * math.pi)) / 2 - log_volume)


def filler(model: Model) -> Filler:
    total, columns = model.total_deviation, model.n_features
    noise = model.noise_deviation / total
    signal = np.sqrt(np.maximum((model.deviations / total) ** 2 - noise**2, 0))
    factor = model.components * signal[:, None] if len(signal) else np.zeros((1, columns))
    units = np.full(columns, total) if model.scale is None else model.scale * total
    return Filler.of(model.mean, units, factor.astype(DOUBLE), noise)


def _spectral(model: Model, kept: Array, rest: float, unit_power: int, dtype: DTypeLike) -> Array:
    """The symmetric matrix with `kept` along the components and `rest` elsewhere."""
    units = 1.0 if model.scale is None else model.scale**unit_power
    axes = model.components if model.scale is None else model.components * units
    stretched = (axes.T * (kept - rest)).astype(dtype, copy=False)
    matrix: Array = stretched @ axes.astype(dtype, copy=False)
    matrix.ravel()[:: model.n_features + 1] += rest * units**2
    return matrix
