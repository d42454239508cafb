"""Telling components from noise, by what the variances of pure noise would be.

Throughout, `shares` are falling shares of the total variance, and the data's shape is given by its
degrees of freedom: rows less one if they were centred, and columns.
"""

from __future__ import annotations

import math

import numpy as np

from longaxis.blocks.block import Array

_TRACY_WIDOM = 3.3  # Passed by one noise matrix in a thousand.
_FEWEST_IN_FLOOR = 3
_CLEAR_STEP, _HIGH_STEP = 1.2, 2.5  # From the edge of the noise up to the last component.
_CLIFF, _LAST_CLIFF = 4, 10  # From one variance up to the one before it.


def signal_count(shares: Array, rows: float, columns: int) -> int:
    """What `n_components="auto"` keeps, which is at least one.

    Where the variances fall onto a flat floor, it is those above the floor, however many or weak.
    Real tables seldom have one, and get Gavish and Donoho's threshold. That takes the median for
    noise, which a cliff further on disproves.
    """
    rank, shape = _rank(shares), (rows, columns)
    if rank < min(len(shares), int(rows), columns):  # The others hold no noise.
        rows, columns = (rows, rank) if columns <= rows else (rank, columns)
    size = min(int(rows), columns)
    counts = np.arange(min(rank, size))
    rest = np.cumsum(shares[::-1])[::-1][counts] + max(1 - shares.sum(), 0)
    edges = _white_edges(rest, rows - counts, columns - counts)
    if count := _above_floor(shares, edges, size):
        return count
    doubt = 1 + 20 / ((rows - counts) * (columns - counts))  # Few cells may be small by chance.
    return _above_cliff(shares, edges * doubt, size, max(1, threshold_count(shares, *shape)))


def count_above_uneven_noise(
    shares: Array, axes: Array, variances: Array, rows: float, most: int
) -> int:
    """Fewer than `most`, if the variances step down to what uncorrelated columns would give.

    Scaling leaves more noise in some columns than in others, and the noisiest would pass for
    components. So each count is tried against the edge for the variances that it leaves (Dobriban
    and Owen, 2019). `variances` are the columns' shares.
    """
    if most < len(shares) and shares[most - 1] > _LAST_CLIFF * shares[most]:
        return most
    left, untouched = variances.astype(float), np.ones(len(variances))
    for count in range(1, min(most, len(shares))):
        squares = axes[count - 1].astype(float) ** 2
        left, untouched = left - shares[count - 1] * squares, untouched - squares
        noise = np.clip(left / np.maximum(untouched, 1e-9), 0, variances)
        if not noise.any() or rows <= count:
            break
        # Silverstein and Choi (1995): the edge is the least value of this, past the largest.
        z = noise.max() * (1 + np.geomspace(1e-3, 10, 24))
        edge = min(at * (1 + np.sum(noise / (at - noise)) / (rows - count)) for at in z)
        if shares[count] <= edge * (1 + rows**-0.5):
            return count if shares[count - 1] > _CLEAR_STEP * edge else most
    return most


def is_white_noise(shares: Array, rows: float, columns: int) -> bool:
    """Whether even the first variance is no more than chance would give."""
    return bool(min(rows, columns) > 1 and shares[0] <= _white_edges(1.0, rows, columns))


def threshold_count(shares: Array, rows: float, columns: int) -> int:
    """Gavish and Donoho (2014): keep what lowers the squared error of the reconstruction."""
    size, rank = min(int(rows), columns), _rank(shares)
    if len(shares) < size and rank == len(shares):  # Only the first are known: use the rest's mean.
        aspect = size / max(rows, columns)
        noise = max(1 - shares.sum(), 0) / (size - rank) / (1 - rank / max(rows, columns))
    elif rank <= size / 2:  # The median is zero.
        return rank
    else:  # Constant and redundant columns hold no noise, and would drag the median down.
        aspect = rank / max(rows, columns)
        noise = np.median(shares[:rank]) / _marchenko_pastur_median(aspect)
    root = math.sqrt(aspect**2 + 14 * aspect + 1)
    threshold = noise * (2 * (aspect + 1) + 8 * aspect / (aspect + 1 + root))
    return int(np.count_nonzero(shares[:rank] > threshold))


def _above_floor(shares: Array, edges: Array, size: int) -> int:
    """The fewest components that leave white noise, if they stand clear of it. Otherwise 0.

    `edges` are how high that noise could reach, for each count.
    """
    most = min(len(edges), max(size - _FEWEST_IN_FLOOR + 1, 0))
    for count in np.flatnonzero(shares[:most] <= edges[:most])[:1]:
        # The end of any slope looks flat, so a short floor needs a higher step down to it.
        step = _CLEAR_STEP if 4 * count <= size else _HIGH_STEP
        if count and shares[count - 1] > step * edges[count]:
            return int(count)
    return 0


def _above_cliff(shares: Array, edges: Array, size: int, least: int) -> int:
    """Those before the highest cliff (Ahn and Horenstein, 2013), if that is more than `least`.

    A drop in the last eighth shows only that a few columns follow from the others.
    """
    counts = np.arange(least, min(len(edges), 7 * size // 8 + 1))
    heights = shares[counts - 1] / shares[counts] / np.where(counts < size - 1, _CLIFF, _LAST_CLIFF)
    heights[shares[counts - 1] < _HIGH_STEP * edges[counts]] = 0
    return int(counts[heights.argmax()]) if heights.max(initial=0) > 1 else least


def _white_edges(total: Array | float, n: Array | float, p: Array | float) -> Array:
    """Johnstone (2001): where the largest eigenvalue of n by p noise lies, and how widely."""
    a, b = np.sqrt(n - 0.5), np.sqrt(p - 0.5)
    reach = (a + b) ** 2 + _TRACY_WIDOM * (a + b) * np.cbrt(1 / a + 1 / b)
    return np.asarray(total / (n * p) * reach)


def _rank(shares: Array) -> int:
    return int(np.count_nonzero(shares > 1e-24 * shares[0]))


def _marchenko_pastur_median(aspect: float) -> float:
    # With x = 1 + β - 2√β cos θ, the density over θ is proportional to sin²θ / x.
    angles = (np.arange(2000) + 0.5) * (np.pi / 2000)
    values = 1 + aspect - 2 * math.sqrt(aspect) * np.cos(angles)
    masses = np.sin(angles) ** 2 / values
    return float(np.interp(masses.sum() / 2, np.cumsum(masses) - masses / 2, values))
