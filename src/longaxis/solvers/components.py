"""Finishing the components, the same way whichever route found them."""

from __future__ import annotations

import numpy as np

from longaxis.blocks.block import DOUBLE, Array
from longaxis.solvers.direct import lapack_threads
from longaxis.solvers.goal import Accuracy


def orthonormalise(rows: Array) -> Array:
    """Take out of each row what it shares with the rows above, which are the more accurate."""
    rows = rows.astype(DOUBLE, copy=False)
    with lapack_threads(len(rows)):
        lower = np.linalg.cholesky(rows @ rows.T)
        return np.asarray(np.linalg.inv(lower) @ rows)


def complete(components: Array, count: int) -> Array:
    """Add orthonormal rows, to stand for components without variance, until there are `count`."""
    missing, columns = count - len(components), components.shape[1]
    if not missing:
        return components
    # A column that no component uses, such as a constant one, is a component by itself.
    unused = np.flatnonzero(~components.any(axis=0))[:missing]
    alone = np.zeros((len(unused), columns), components.dtype)
    alone[np.arange(len(unused)), unused] = 1
    extra = (
        np.random.default_rng(0).random((missing - len(unused), columns), components.dtype) - 0.5
    )
    extra[:, unused] = 0
    for _ in range(2 if len(extra) else 0):
        extra -= (extra @ components.T) @ components
        extra = np.linalg.qr(extra.T).Q.T
    return np.ascontiguousarray(np.concatenate([components, extra, alone]))


def fix_signs(components: Array, values: Array, accuracy: Accuracy) -> None:
    """Make each row's largest entry positive, in place. Among tied entries the first decides."""
    peaks = zip(components.max(axis=1).tolist(), components.min(axis=1).tolist(), strict=True)
    for i, (highest, lowest) in enumerate(peaks):
        lead = highest + lowest
        if abs(lead) < 1e-3 * highest:
            # A vector is off by about its residual over the gap to the nearest other eigenvalue.
            gap = np.abs(np.delete(values, i) - values[i]).min(initial=values[i])
            error = accuracy.residual * values[i] / gap if gap > 0 else np.inf
            tie = np.clip(error / components.shape[1] ** 0.5, 1e-10, 1e-3 * highest)
            sizes = np.abs(components[i])
            lead = components[i, np.argmax(sizes >= sizes.max() - tie)]
        if lead < 0:
            components[i] *= -1  # np.negative in place corrupts some strided arrays in NumPy 2.4.
