"""How much noise a picture has, from the PCA of its patches.

Detail lies along the first components and white noise along all alike, so the last components of
the plainest patches hold noise alone. Patches are judged plain by their first components only,
which tells nothing about the noise in their last.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from longaxis.blocks.block import Array
from longaxis.errors import InputError, NoVarianceError
from longaxis.fitting.entry import fit
from longaxis.uses.denoising.clipping import Clipping

_SIDE = 6
# A basis for patches less their mean, and its 35 components in three sets: detail, late and last.
_CONTRASTS = np.linalg.qr(np.ones((_SIDE * _SIDE, 1)), mode="complete")[0][:, 1:]
_SETS = slice(0, 19), slice(19, 27), slice(27, 35)
_MOST_PATCHES = 16_000
_PLAIN_SHARE = 0.25
_SMALLEST = 16

# Brightness and two differences of colour. Being orthonormal, they leave white noise white.
_OPPONENTS = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])


def colour_axes(channels: int) -> Array:
    return _OPPONENTS if channels == 3 else np.ones((1, 1))


class Noise(NamedTuple):
    deviations: Array
    """Along each of `colour_axes`."""
    clipped: float
    """From 0 to 1: how far the darkest and brightest values behave as if they cut the noise off."""

    @property
    def sigma(self) -> float:
        return math.hypot(*self.deviations) / math.sqrt(len(self.deviations))


def noise_of(pixels: Array, low: float, high: float, sigma: float | None) -> Noise:
    """For pixels of (height, width, channels), in units of their range from `low` to `high`."""
    channels = pixels.shape[2]
    if min(pixels.shape[:2]) < _SMALLEST:
        if sigma is None:
            raise InputError(
                f"A picture under {_SMALLEST} pixels high or wide is too small for its noise to be"
                " measured. Give the noise level, sigma."
            )
        return Noise(np.full(channels, sigma), 0.0)

    def patches_at(scale: int) -> Array:
        return (_patches(pixels, scale) - low) / (high - low)

    def reduced(scale: int) -> Array:
        """The variance of white noise that would look the same in a picture this much smaller."""
        scale = min(scale, min(pixels.shape[:2]) // _SMALLEST)
        return np.asarray(scale**2 * _last_variances(patches_at(scale)).mean(axis=0))

    patches = patches_at(1)
    deviations = _deviations(patches, reduced) if sigma is None else np.full(channels, sigma)
    noise = Noise(deviations, 0.0)
    return noise._replace(clipped=_clipped(patches, noise.sigma)) if noise.sigma else noise


def _patches(pixels: Array, scale: int) -> Array:
    """(channels, patches, values), from top to bottom. A value is the mean of scale² pixels."""
    windows = sliding_window_view(pixels, (scale * _SIDE,) * 2, axis=(0, 1))
    stride = math.ceil(math.sqrt(windows.shape[0] * windows.shape[1] / _MOST_PATCHES))
    stride = max(stride, scale)
    stride += stride % 4 == 0  # Do not keep step with the blocks of a JPEG.
    chosen = np.moveaxis(windows[::stride, ::stride], 2, 0)
    total = np.zeros((*chosen.shape[:3], _SIDE, _SIDE))
    for y, x in np.ndindex(scale, scale):
        total += chosen[..., y::scale, x::scale]
    return total.reshape(len(total), -1, _SIDE * _SIDE) / scale**2


def _deviations(patches: Array, reduced: Callable[[int], Array]) -> Array:
    earlier, last = _last_variances(patches)
    variances = (earlier + last) / 2
    # Grass and gravel reach the last components too. But unlike noise, they fade from each
    # component to the next, and they grow when the picture is reduced.
    fading = 4 * (earlier[0] - 1.1 * last[0])
    if fading > 0:
        growth = max(reduced(2)[0] - variances[0], 0) / 4
        # Colour has little detail, and brightness has no less noise than colour.
        floor = variances.min() if len(variances) > 1 else 0
        variances[0] = max(variances[0] - min(fading, growth), floor)
    # JPEG and cameras smooth the colour, and leave its noise in blotches.
    if (variances[1:] < variances[0] / 4).any():
        variances = np.maximum(variances, np.minimum(2 * reduced(4), variances[0]))
    return np.sqrt(np.where(variances > 1e-24, variances, 0))


def _last_variances(patches: Array) -> Array:
    """For each colour axis, the variance of plain patches along two sets of late components."""
    axes = colour_axes(len(patches))
    # Borders, text and burnt-out skies have runs of equal pixels, which noise would not leave.
    repeats = (patches[..., 1:] == patches[..., :-1]).all(axis=0).mean(axis=1)
    patches = patches[:, repeats < 0.5]
    if patches.shape[1] < max(len(repeats) / 10, 2 * _SIDE * _SIDE):
        return np.zeros((2, len(axes)))
    energies = [_energies(plane) for plane in np.tensordot(axes, patches, 1)]
    means = patches.mean(axis=2)
    visible = np.ones_like(means)
    for _ in range(4):
        variances = np.array([*map(_in_plain_patches, energies, visible)]).T
        if not variances.any():
            break
        clipping = Clipping.of(0, 1, min(math.sqrt(variances.mean()), 1))
        visible = axes**2 @ clipping.at(means, clipping.variance)
    return variances


def _energies(patches: Array) -> Array:
    """Each patch's mean squared score on each of the `_SETS` of components.

    Each half of the picture is scored on the other's components. On its own, the last would be
    those where its noise happens to be weakest.
    """
    halves = np.array_split(patches @ _CONTRASTS, 2)
    try:
        models = [fit(half, center=False) for half in reversed(halves)]
    except NoVarianceError:
        return np.zeros((len(_SETS), len(patches)))
    scores = np.vstack([model.scores(half) for model, half in zip(models, halves, strict=True)])
    return np.array([np.square(scores[:, chosen]).mean(axis=1) for chosen in _SETS])


def _in_plain_patches(energies: Array, visible: Array) -> Array:
    """`visible` is the share of the noise's variance that clipping leaves in each patch."""
    candidates = np.flatnonzero(visible >= 0.9 * np.median(visible))
    detail = energies[0, candidates] / visible[candidates]
    plain = candidates[detail <= np.quantile(detail, _PLAIN_SHARE)]
    return np.asarray(energies[1:, plain].sum(axis=1) / visible[plain].sum())


def _clipped(patches: Array, sigma: float) -> float:
    means, clipping = patches.mean(axis=2), Clipping.of(0, 1, sigma)
    # Patches that are all black or all white are borders or highlights, and have no noise to cut.
    noisy = (means > 0) & (means < 1)
    seen = ((patches == 0) | (patches == 1)).mean(axis=2)[noisy].sum()
    expected = clipping.at(means[noisy], clipping.chance).sum()
    return min(1.0, float(1.2 * seen / expected)) if expected else 0.0
