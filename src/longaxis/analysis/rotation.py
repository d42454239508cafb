"""Turning the kept components, within their span, until each column leans on few of them."""

from __future__ import annotations

from itertools import combinations
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from longaxis import threads
from longaxis.analysis.quality import standard_scores
from longaxis.analysis.study import Study, share
from longaxis.blocks.block import DOUBLE, Array
from longaxis.errors import InputError

Criterion = Literal["varimax", "promax"]

_FEW_COMPONENTS, _MOST_COMPONENTS, _MOST_SWEEPS, _SETTLED = 6, 100, 2000, 1e-12


class Rotation(NamedTuple):
    """Factors come in order of falling variance, each with its largest loading positive."""

    loadings: Any
    """The axes times their standard deviations, times `matrix`. For promax, the pattern."""
    matrix: Array
    correlations: Any
    """Between the factors: the identity for varimax."""
    shares: Any
    """Each factor's share of the total variance. They add up to the components'."""
    scores: Any
    """With unit variance."""


def rotate(
    study: Study, criterion: Criterion = "varimax", normalize: bool = True, power: float = 4
) -> Rotation:
    """`normalize` is Kaiser's: each column counts alike, however much of it the components keep."""
    if criterion not in ("varimax", "promax") or not (
        isinstance(power, Real) and 1 < power < np.inf
    ):
        raise InputError('The rotation must be "varimax", or "promax" with a power above 1.')
    if (count := np.count_nonzero(study.model.whitening)) > _MOST_COMPONENTS:
        raise InputError(f"At most {_MOST_COMPONENTS} components can be rotated. Keep fewer.")
    study = study.leading(int(count))
    model = study.model
    loadings = model.components.T.astype(DOUBLE) * np.sqrt(model.explained_variance_ratio)
    matrix = varimax(loadings, normalize)
    if criterion == "promax":
        matrix = matrix @ promax(loadings @ matrix, power)
    turned, inverse = loadings @ matrix, np.linalg.inv(matrix)
    shares = np.diag(inverse @ inverse.T @ turned.T @ turned)
    order = np.argsort(-shares, kind="stable")
    signs = np.sign(turned[np.abs(turned).argmax(axis=0), np.arange(count)])
    matrix, inverse = (matrix * signs)[:, order], (inverse * signs[:, None])[order]
    return Rotation(
        loadings @ matrix * model.total_deviation,
        matrix,
        inverse @ inverse.T,
        shares[order],
        standard_scores(study) @ inverse.T,
    )


def varimax(loadings: Array, normalize: bool = True) -> Array:
    """The orthogonal matrix that most spreads the squared loadings, by Kaiser's (1958) sweeps.

    Each plane's best angle is exact, so a symmetric start, where the gradient is zero, is no trap.
    """
    columns, count = loadings.shape
    lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
    if normalize:
        loadings = share(loadings, np.where(lengths > 1e-12 * lengths.max(), lengths, 0))
    start = _climbed(loadings)
    axes = np.vstack([loadings @ start, start]).T.copy()  # The matrix is turned along with them.
    flat = 1e-13 * float(np.sum(loadings**4))
    for _ in range(_MOST_SWEEPS):
        largest = 0.0
        for first, second in combinations(range(count), 2):
            plane = axes[first] + 1j * axes[second]
            squares = plane[:columns] ** 2
            pull = squares @ squares - squares.sum() ** 2 / columns
            if abs(pull.imag) > flat or pull.real < -flat:
                angle = float(np.angle(pull)) / 4
                plane *= np.exp(-1j * angle)
                axes[first], axes[second] = plane.real, plane.imag
                largest = max(largest, abs(angle))
        if largest < _SETTLED:
            return axes[:, columns:].T
    raise InputError("The rotation did not settle: these axes have no simple form. Keep fewer.")


@threads.serial_blas()
def _climbed(loadings: Array) -> Array:
    """A start near the top, by steps to the orthogonal matrix nearest the gradient.

    These turn all planes at once, and so cost far less than a sweep where there are many.
    """
    matrix = np.eye(count := loadings.shape[1])
    for _ in range(count * count if count > _FEW_COMPONENTS else 0):
        squares = (turned := loadings @ matrix) ** 2
        left, _, right = np.linalg.svd(loadings.T @ (turned * (squares - squares.mean(axis=0))))
        before, matrix = matrix, left @ right
        if np.abs(matrix - before).max() < _SETTLED / 10:
            break
    return matrix


def promax(loadings: Array, power: float = 4) -> Array:
    """From varimax loadings towards their powers, at any angles (Hendrickson and White, 1964)."""
    matrix = np.linalg.lstsq(loadings, loadings * np.abs(loadings) ** (power - 1))[0]
    return np.asarray(matrix * np.linalg.norm(np.linalg.inv(matrix), axis=1))
