"""Rows as points, and the choice of which to draw when there are too many."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from longaxis.blocks.block import Array
from longaxis.present.rows.groups import Groups

MOST_POINTS, NAMED_UNASKED = 20_000, 12
FALSE_ALARM = 0.05  # The chance that a table with no outlier has any row shown as one.
_EXTREMES, _FROM_EACH_GROUP = 10, 50


@dataclass(frozen=True, eq=False)
class Cloud:
    points: Array
    """Two coordinates for each row, or NaN for one that is left out."""
    groups: Groups | None = None
    names: Callable[[Iterable[int]], list[str]] | None = None
    named: Iterable[int] = ()
    """The rows whose names are written, most important first."""
    keep: Array | None = None
    """The rows that thinning must spare, most important first. By default, those named."""
    shown: Array | None = None
    """The rows to draw, if the caller has thinned them."""


def thinned(
    points: Array, groups: Groups | None = None, keep: Array | None = None, most: int = MOST_POINTS
) -> Array:
    """The numbers of at most `most` rows, in order: a seeded sample that loses nothing striking.

    It has the rows in `keep` (most important first), the extremes of every axis, and some of
    every group however rare.
    """
    rows = np.flatnonzero(~np.isnan(points[:, :1]).any(axis=1))
    if len(rows) <= most:
        return rows
    wanted = [np.empty(0, int) if keep is None else keep[: most // 2]]
    ends = [_EXTREMES, -_EXTREMES - 1]
    for axis in points.T:
        low, high = np.partition(axis[rows], ends)[ends]
        wanted += [np.flatnonzero(axis < low), np.flatnonzero(axis > high)]
    random = np.random.default_rng(0)
    if groups:
        codes = groups.codes[rows]
        members = (rows[codes == code] for code in range(len(groups.names)))
        wanted += [random.choice(m, min(len(m), _FROM_EACH_GROUP), replace=False) for m in members]
    chosen = np.unique(np.concatenate(wanted))
    sample = random.choice(rows, most, replace=False)
    return np.union1d(chosen, sample[~np.isin(sample, chosen)][: max(most - len(chosen), 0)])
