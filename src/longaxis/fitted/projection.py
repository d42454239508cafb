"""Passes over new rows with a model's arrays: to scores, to distances, and back to points."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from longaxis.blocks.block import DOUBLE, SINGLE, Adjustment, Array, Block, Precision, precision_of
from longaxis.blocks.dense import subtract_row
from longaxis.blocks.device import HOST
from longaxis.solvers.moments import Centre
from longaxis.sources.source import Source, compiled_if_large

# A product's error is relative to its largest term. These are the ratios of that to the finest
# component's deviation at which a score still has about 13 and 5 digits.
_TOLERABLE_RATIO = {DOUBLE: 1e3, SINGLE: 1e2}
_SLAB_CELLS = 2**17


class Projection:
    """`finest` and `total` are the smallest component's standard deviation and the data's."""

    def __init__(
        self,
        components: Array,
        centre: Centre,
        scale: Array | None,
        whitening: Array | None,
        finest: float,
        total: float,
    ) -> None:
        self.components, self.centre, self.scale = components, centre, scale
        self.whitening, self.finest, self.total = whitening, finest, total
        self._weights: dict[Precision, Array] = {}
        with np.errstate(over="ignore"):
            mean = centre.mean / finest if scale is None else centre.mean / scale / finest
            self._distance_from_zero = float(np.square(mean).sum()) ** 0.5

    def scores(self, source: Source) -> Any:
        device = source.device
        precision = source.precision if self._single_will_do else DOUBLE
        weights = self._weights_in(precision)
        scores = device.empty((source.shape[0], len(weights)), precision)
        anchor = self._anchor(source, precision)
        shift = device.put(self._shift(anchor).astype(precision))

        def score(block: Block, share: Any) -> None:
            block.project(weights, share)
            if device is HOST:
                subtract_row(share.T, shift, share.T)
            else:
                share -= shift[:, None]

        def cost(block: Block) -> float:
            return block.product_cost(len(weights), precision)

        if min(scores.shape):
            source = compiled_if_large(source, cost)
            if anchor is not None:
                source = source.adjusted(Adjustment(column_anchor=anchor))
            source.fill(score, cost, scores.T)
        return device.cast(scores, precision_of(source.dtype))

    def distances(self, source: Source, whitening: Array, unit: float) -> Array:
        """Each row's squared whitened length within the span, and squared distance from it.

        The distance, in `unit`s, is of the difference itself: subtracting squared lengths would
        lose a good fit in rounding. Sparse rows, which seldom fit so well, try that first.
        """
        device, (rows, columns) = source.device, source.shape
        gain = np.full(columns, 1 / unit) if self.scale is None else 1 / self.scale / unit
        anchor = self._anchor(source, DOUBLE)
        rest = device.put(self._less_anchor(anchor) * gain)
        stretch = device.put(whitening[whitening > 0] * unit)
        axes = device.put(self.components[whitening > 0].astype(DOUBLE, copy=False))
        height = max(_SLAB_CELLS // columns, min(2 * axes.shape[0], 256, 2**22 // columns), 1)

        def measure(block: Block, share: Array) -> None:
            for some, slab in block.slabs(DOUBLE, height):
                slab -= rest
                scores = slab @ axes.T
                whitened = scores * stretch
                share[0, some] = device.get(device.xp.vecdot(whitened, whitened))
                if axes.shape[0] == columns:
                    share[1, some] = 0 * share[0, some]  # NaN for a row with a gap.
                else:
                    slab -= scores @ axes
                    share[1, some] = device.get(device.xp.vecdot(slab, slab))

        def expand(block: Block, share: Array) -> None:
            """By |a - m|² = |a|² - 2 a·m + |m|², which leaves a sparse block sparse."""
            products = np.empty((len(axes) + 1, block.shape[0]))
            block.project(np.vstack([axes, rest]), products)
            scores = products[:-1] - (axes @ rest)[:, None]
            # Axes in float32 are not quite orthonormal, and this difference would show it.
            within = np.einsum("ij,ij->j", scores, 2 * scores - (axes @ axes.T) @ scores)
            lengths = block.T.moments(DOUBLE)[1] + rest @ rest
            share[:] = stretch**2 @ scores**2, lengths - 2 * products[-1] - within
            if (share[1] < 1e-5 * lengths).any():
                measure(block, share)

        def cost(block: Block) -> float:
            return 2 * block.product_cost(len(whitening), DOUBLE)

        standardised = source.adjusted(Adjustment(column_anchor=anchor, column_scale=gain))
        distances = np.empty((2, rows))
        is_sparse = source.is_sparse and 8 * source.nbytes < rows * columns * source.dtype.itemsize
        return (
            standardised.fill(expand if is_sparse else measure, cost, distances)
            if rows
            else distances
        )

    def points(self, scores: Source, stretch: Array | None) -> Any:
        device, precision, columns = scores.device, scores.precision, len(self.centre.mean)
        axes = self.components if stretch is None else self.components * stretch[:, None]
        axes = axes if self.scale is None else axes * self.scale
        # With a score of 1 for the mean, the product writes each point once.
        axes = device.put(np.concatenate([axes, self.centre.mean[None]], dtype=precision))
        points = device.empty((scores.shape[0], columns), precision)

        def place(block: Block, share: Any) -> None:
            for some, slab in block.slabs(precision, max(_SLAB_CELLS // columns, 256)):
                extended = device.empty((slab.shape[0], axes.shape[0]), precision)
                extended[:, :-1], extended[:, -1] = slab, 1
                device.multiply(extended, axes, share.T[some, :])

        def cost(block: Block) -> float:
            return block.product_cost(columns, precision) + 1e-9 * block.shape[0] * columns

        if scores.shape[0]:
            scores.fill(place, cost, points.T)
        return device.cast(points, precision_of(scores.dtype))

    @cached_property
    def _single_will_do(self) -> bool:
        units = np.array([self.finest, self.total] if self.scale is None else self.scale)
        in_range = bool(units.min() > 1e-15 and units.max() < 1e15)
        return in_range and self.total < 10 * _TOLERABLE_RATIO[SINGLE] * self.finest

    def _weights_in(self, precision: Precision) -> Array:
        """What multiplies a centred row to give its scores."""
        if precision not in self._weights:
            weights = self.components if self.scale is None else self.components / self.scale
            weights = weights if self.whitening is None else weights * self.whitening[:, None]
            self._weights[precision] = weights.astype(precision, copy=False)
        return self._weights[precision]

    def _anchor(self, source: Source, precision: Precision) -> Array | None:
        """What to subtract before multiplying; nothing if the data is near enough to zero."""
        if self._distance_from_zero < _TOLERABLE_RATIO[precision] or not source.shape[0]:
            return None
        anchor = self.centre.mean.astype(precision)
        if source.is_sparse:  # An anchor fills in zeros, and columns so far out have few.
            anchor[np.abs(anchor / (1 if self.scale is None else self.scale)) < self.total / 4] = 0
        return anchor

    def _less_anchor(self, anchor: Array | None) -> Array:
        mean, remainder = self.centre
        return mean if anchor is None else np.asarray((mean - anchor) + remainder)

    def _shift(self, anchor: Array | None) -> Array:
        """The scores of the part of the mean that the anchor leaves."""
        if anchor is None:
            return self._mean_scores
        return self._scores_of(self._less_anchor(anchor))

    @cached_property
    def _mean_scores(self) -> Array:
        return self._scores_of(self.centre.mean)

    def _scores_of(self, row: Array) -> Array:
        # einsum converts as it goes, where a product would copy float32 components.
        scores = np.einsum("ij,j", self.components, row if self.scale is None else row / self.scale)
        return np.asarray(scores if self.whitening is None else scores * self.whitening)
