"""The principal axes of space-time blocks, one small PCA for each of their four dimensions.

This is multilinear PCA. One PCA of all 6,144 values in a block would have 38 million loadings to
store and as many multiplications a block; these four have 585 loadings.
"""

import math

import numpy as np

from longaxis.blocks.block import Array
from longaxis.fitting.entry import fit
from longaxis.uses.codec.layout import SIDE, Axes
from longaxis.uses.products import UNIT_BITS

_LINES = 8192
_UNIT = 1 << UNIT_BITS


def principal_axes(strip: Array) -> Axes:
    """Axes, rounded for storage, for a strip of blocks laid side by side."""
    frames, _, _, colours = strip.shape
    blocks = strip.reshape(frames, SIDE, -1, SIDE, colours).transpose(2, 0, 4, 1, 3)
    blocks = blocks.astype(np.float32, order="C")
    blocks -= blocks.mean(axis=(3, 4), keepdims=True)
    return Axes(*(_axes_along(blocks, dimension) for dimension in range(1, 5)))


def _axes_along(blocks: Array, dimension: int) -> Array:
    """The first axis is the plain average, and the rest are fitted to what that leaves.

    A fitted first axis would be nearly flat but not quite, and would smear smooth areas over all
    the others.
    """
    length = blocks.shape[dimension]
    axes = _cosines(length)
    if length > 1:
        split = blocks.reshape(-1, length, math.prod(blocks.shape[dimension + 1 :]))
        random = np.random.default_rng(0)
        before, after = (random.integers(size, size=_LINES) for size in split.shape[::2])
        lines = split[before, :, after] @ axes[1:].T
        # Bits grow as the logarithm of a score, so a few strong edges must not decide the axes.
        lines /= (25 + (lines**2).sum(axis=1, keepdims=True)) ** 0.4
        # Where the picture does not vary, these faint rows leave the cosines, in order.
        faint = np.diag(0.1 / np.arange(1, length))
        axes[1:] = fit(np.vstack([lines, faint]), center=False).components @ axes[1:]
    return np.asarray(np.rint(axes * _UNIT).clip(1 - _UNIT, _UNIT - 1), np.int8)


def _cosines(length: int) -> Array:
    waves = np.cos(np.outer(np.arange(length), np.arange(0.5, length)) * np.pi / length)
    return np.asarray(waves / np.linalg.norm(waves, axis=1, keepdims=True))
