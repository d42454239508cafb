"""Each column's mean and spread over the cells that have a value."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from longaxis.blocks.block import DOUBLE, Array
from longaxis.fitted.filler import Filler
from longaxis.fitting.imputation.rows import Rows


class Observed(NamedTuple):
    mean: Array
    """NaN for a column with no value, and exact for a constant one."""
    deviation: Array
    weight: float
    reach: Array
    """How many deviations the furthest value is from the mean."""

    @classmethod
    def of(cls, rows: Rows) -> Observed:
        def extremes(values: Array, weights: Array) -> Array:
            values = values if weights.all() else values[weights > 0]
            ends = [f.reduce(values, initial=np.nan, dtype=DOUBLE) for f in (np.fmin, np.fmax)]
            return np.array(ends)

        # Measured against the range, squares neither overflow nor cancel.
        low = high = np.full(rows.columns, np.nan)
        for lows, highs in rows.each(extremes):
            low, high = np.fmin(low, lows), np.fmax(high, highs)
        radius = high / 2 - low / 2
        middle, unit = low + radius, np.where(radius > 0, radius, 1)

        def moments(values: Array, weights: Array) -> tuple[Array, ...]:
            values = np.subtract(values, middle, dtype=DOUBLE) / unit
            gaps = np.isnan(values)
            np.putmask(values, gaps, 0)
            return weights @ ~gaps, weights @ values, weights @ values**2, np.sum(weights)

        counts, sums, squares, weight = rows.add_up(moments)
        with np.errstate(invalid="ignore"):
            means = sums / counts
            deviations = np.sqrt(np.maximum(squares / counts - means**2, 0))
        reach = (1 + np.abs(means)) / np.where(deviations > 0, deviations, np.inf)
        return cls(middle + means * radius, deviations * radius, float(weight), reach)

    @property
    def gain(self) -> Array:
        """What standardises a column, or silences a constant one."""
        return np.asarray(
            np.divide(1, self.deviation, 0 * self.deviation, where=self.deviation > 0)
        )

    def filler(self, offset: Array, factor: Array, noise: Array | float) -> Filler:
        """From a Gaussian of the standardised columns."""
        return Filler.of(self.mean + offset * self.deviation, self.deviation, factor, noise)
