"""`longaxis.denoise_matrix`: optimal shrinkage of singular values (Gavish and Donoho, 2017)."""

import math
from typing import Any, NamedTuple

import numpy as np

from longaxis.blocks.block import Array
from longaxis.errors import InputError, NoVarianceError
from longaxis.fitting.entry import fit
from longaxis.sources.inputs import read_input
from longaxis.uses.denoising.checks import checked_sigma

_FEWEST_TO_ESTIMATE = 5


class Shrunk(NamedTuple):
    values: Any
    sigma: float
    rank: int


def denoise_matrix(data: Any, sigma: float | None = None) -> Any:
    """Remove noise from data whose rows are mixtures of a few patterns.

    Components that noise alone would explain are dropped, and the rest are shrunk by the amount
    that gives the least squared error. The noise must be independent from cell to cell, and of
    one size throughout.

    Parameters
    ----------
    data
        A matrix or table with a sample in each row, or a stack of images along the first axis. The
        result is of the same shape and kind, in floating point.
    sigma
        The noise's standard deviation. By default it is estimated.
    """
    return shrunk_matrix(data, sigma).values


def shrunk_matrix(data: Any, sigma: float | None) -> Shrunk:
    sigma = checked_sigma(sigma)
    if isinstance(data, list | tuple):
        if len(shapes := {np.shape(row) for row in data}) > 1:
            raise InputError(f"The rows or images have {len(shapes)} sizes. Make them the same.")
        data = np.asarray(data)
    if getattr(data, "ndim", 2) > 2:
        flat = shrunk_matrix(data.reshape(len(data), math.prod(data.shape[1:])), sigma)
        return flat._replace(values=flat.values.reshape(data.shape))
    rows = read_input(data)
    count, columns = rows.source.shape
    try:
        model = fit(data)
    except NoVarianceError:
        return Shrunk(data * 1.0, sigma or 0.0, 0)
    # Centring leaves the noise of one row fewer.
    short, long = sorted((count - 1, columns))
    singular = model.singular_values[:short].astype(float)
    sigma = _estimated_sigma(singular, long) if sigma is None else sigma
    gains = _gains(singular, sigma, long)
    rank = int(np.count_nonzero(gains))
    kept = max(rank, 1)
    model = model.leading(kept)
    scores = model.scores(data)
    scores *= gains[:kept]
    values = model.inverse_transform(scores)
    return Shrunk(rows.like(values, model.features or range(columns)), sigma, rank)


def _gains(singular: Array, sigma: float, long: int) -> Array:
    """What to multiply each singular value by. Noise alone reaches σ(√long + √short)."""
    aspect = len(singular) / long
    gains = np.zeros_like(singular)
    signal = singular > sigma * math.sqrt(long) * (1 + math.sqrt(aspect))
    noise_share = (sigma * math.sqrt(long) / singular[signal]) ** 2
    squares = (1 - (1 + aspect) * noise_share) ** 2 - 4 * aspect * noise_share**2
    gains[signal] = np.sqrt(squares.clip(0))
    return gains


def _estimated_sigma(singular: Array, long: int) -> float:
    """From the singular values that are left once the signal's are set aside."""
    if len(singular) < _FEWEST_TO_ESTIMATE:
        raise InputError(
            f"Noise cannot be told from signal with under {_FEWEST_TO_ESTIMATE} columns or"
            f" {_FEWEST_TO_ESTIMATE + 1} rows. Give the noise level, sigma."
        )
    rank = 0
    for _ in range(3):
        sigma = _sigma_of(singular[rank:], long - rank)
        rank = int(np.count_nonzero(_gains(singular, sigma, long)))
    return sigma


def _sigma_of(singular: Array, long: int) -> float:
    """The root mean square is the most precise estimate, but any signal left in inflates it.

    A low quantile, matched to that of pure noise, sets a limit three standard errors above itself.
    In a square matrix the smallest values are too erratic, and the quantile is the median.
    """
    aspect, root_cells = len(singular) / long, math.sqrt(len(singular) * long)
    share = 0.05 + 0.45 * aspect
    quantile = float(np.quantile(singular, share, method="hazen"))
    limit = quantile / math.sqrt(long * _noise_quantile(aspect, share)) * (1 + 5 / root_cells)
    return min(math.hypot(*singular) / root_cells, limit)


def _noise_quantile(aspect: float, share: float) -> float:
    """Of the Marchenko-Pastur law, whose density is smooth as a function of an angle."""
    edges = np.linspace(0, math.pi, 2001)
    angles = (edges[1:] + edges[:-1]) / 2
    root = math.sqrt(aspect)
    mass = np.cumsum(np.sin(angles) ** 2 / (1 + aspect - 2 * root * np.cos(angles)))
    return 1 + aspect - 2 * root * math.cos(np.interp(mass[-1] * share, mass, edges[1:]))
