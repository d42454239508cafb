"""A model beside the rows that it was fitted to, and the passes that diagnostics share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from longaxis.blocks.block import DOUBLE, Adjustment, Array
from longaxis.blocks.dense import DenseBlock
from longaxis.blocks.device import Device
from longaxis.errors import InputError
from longaxis.filler import count_gaps, filled_slabs
from longaxis.fitting import fit
from longaxis.model import Model
from longaxis.settings import checked_weights
from longaxis.solvers.problem import measure
from longaxis.sources.gaps import incomplete_rows
from longaxis.sources.inputs import is_device_array, read_input
from longaxis.sources.memory import InMemory
from longaxis.sources.source import Source, project, spread_rows


class Study:
    """`data` is one matrix or table, or a function that yields its blocks of rows afresh.

    Results for rows have one for each row of the data, with NaN where the fit left it out. All
    are in the space that was analysed: centred and scaled as the model says, but never whitened.
    """

    def __init__(self, model: Model, data: Any, weights: Any = None) -> None:
        self.model = replace(model, whiten=False) if model.whiten else model
        self.data = data
        self.given_weights = checked_weights(weights, None)

    def leading(self, count: int) -> Study:
        return Study(self.model.leading(count), self.data, self.given_weights)

    def blocks(self) -> Iterable[Any]:
        return self.data() if callable(self.data) else [self.data]

    def each_row(self, compute: Callable[[Any], Array]) -> Array:
        results = [_on_host(compute(block)) for block in self.blocks()]
        return results[0] if len(results) == 1 else np.concatenate(results)

    def refit(
        self, n_components: int | None, weights: Array | None = None, scale: bool = False
    ) -> Model:
        """The same analysis, for another number of components or with other weights."""
        model = self.model
        return fit(
            self.data() if callable(self.data) else self.data,
            n_components,
            center=model.center,
            scale=scale or model.scaled,
            column_weights=model.column_weights,
            missing=model.missing,
            weights=self.given_weights if weights is None else weights,
            features=model.features,
        )

    @property
    def features(self) -> Sequence[Hashable]:
        return self.model.features or range(self.model.n_features)

    @property
    def units(self) -> Array:
        """What each column was divided by."""
        return np.ones(self.model.n_features) if self.model.scale is None else self.model.scale

    @cached_property
    def scores(self) -> Array:
        return self.each_row(self.model.scores)

    @cached_property
    def squared_errors(self) -> Array:
        """Each row's squared distance from the components' span."""
        if not 1e-150 < self.model.total_deviation < 1e150:
            raise InputError(
                "Squared distances in these units are out of range. Scale the columns."
            )
        if not self.model.noise_deviation:
            return np.where(np.isnan(self.scores[:, 0]), np.nan, 0.0)
        return self.each_row(self.model.reconstruction_error)

    @cached_property
    def weights(self) -> Array:
        """What each row counted for: 0 if it was left out."""
        given = checked_weights(self.given_weights, len(self.scores))
        return np.where(np.isnan(self.scores[:, 0]), 0.0, 1.0 if given is None else given)

    @property
    def sample_size(self) -> float:
        return self.model.sample_size

    @cached_property
    def is_fitted(self) -> bool:
        """Whether these rows, so weighted, are those of the fit, whose scores have known sums."""
        model, used = self.model, ~np.isnan(self.scores[:, 0])
        if np.count_nonzero(used) != model.n_samples or not self.weights.any():
            return False
        first, weights = self.scores[used, 0] / model.deviations[0], self.weights[used]
        if model.imputation is not None:  # Filled rows lack the variance of their gaps.
            return not model.center or bool(abs(weights @ first) < 1e-3 * weights.sum())
        return bool(abs(weights @ first**2 / model.divisor - 1) < 1e-6 + 2e3 * model.resolution)

    @cached_property
    def column_shares(self) -> Array:
        """Each column's share of the total variance."""
        model = self.model
        if not model.noise_deviation:
            return np.asarray(model.explained_variance_ratio @ model.components.astype(DOUBLE) ** 2)
        if model.imputation is not None:
            return np.asarray(
                (model.imputation.deviations / self.units / model.total_deviation) ** 2
            )
        gain, squares = 1 / self.units / model.total_deviation, np.zeros(model.n_features)
        for source, weights in self.sources():
            worthwhile = source.worth_anchoring(spread_rows(source.shape[0], 27))
            anchor = model.mean if worthwhile is None else model.mean * worthwhile
            rest = ((model.mean - anchor) + model.mean_remainder) * gain
            roots = None if weights is None else np.sqrt(weights)
            sums, raw = measure(source.adjusted(Adjustment(None, roots, anchor, gain)), DOUBLE)
            weight = source.shape[0] if weights is None else weights.sum()
            squares += raw - rest * (2 * sums - weight * rest)
        return np.asarray(np.maximum(squares, 0) / squares.sum())

    @cached_property
    def spectrum(self) -> Model:
        """The model with every component."""
        return self.refit(None) if self.model.noise_deviation else self.model

    def sources(self) -> Iterator[tuple[Source, Array | None]]:
        """The rows that the fit used, without gaps, and their weights."""
        start = 0
        for block in self.blocks():
            source = read_input(block, self.model.features).source
            stop = start + source.shape[0]
            weights = None if self.given_weights is None else self.given_weights[start:stop]
            start = stop
            rows, gaps = np.arange(source.shape[0]), incomplete_rows(source)
            parts: Iterable[tuple[Array, Source]] = [(rows, source)]
            if len(gaps) and self.model.missing == "impute":
                rows = np.delete(rows, gaps[count_gaps(source, gaps) == source.shape[1]])
                slabs = filled_slabs(source, rows, self.model._filler)
                parts = ((some, InMemory(DenseBlock(values))) for some, values in slabs)
            elif len(gaps):
                parts = [(rows := np.delete(rows, gaps), source.subset(rows))]
            for some, part in parts:
                if len(some):
                    yield part, None if weights is None else weights[some]

    def row_totals(self) -> Array:
        """The sum of each row's values, after any scaling."""
        thin, totals = 1 / self.units[None], np.full(len(self.scores), np.nan)
        parts = [project(rows, thin, np.empty((1, rows.shape[0])))[0] for rows, _ in self.sources()]
        totals[~np.isnan(self.scores[:, 0])] = np.concatenate(parts)
        return totals

    def take(self, rows: Array) -> Array:
        """Some rows, in the order asked for, with any gaps filled if the fit filled them."""
        taken, start = np.empty((len(rows), self.model.n_features)), 0
        for block in self.blocks():
            source = read_input(block, self.model.features).source
            if (inside := (start <= rows) & (rows < start + source.shape[0])).any():
                taken[inside] = source.take(rows[inside] - start)
            start += source.shape[0]
        for row in rows[(rows < 0) | (rows >= start)][:1]:
            raise InputError(f"There is no row {row}: they are numbered from 0 to {start - 1:,}.")
        return self.model.impute(taken) if self.model.missing == "impute" else taken


def _on_host(values: Any) -> Array:
    return Device.of(values).get(values) if is_device_array(values) else np.asarray(values)


def share(part: Array, whole: Array | float) -> Array:
    """`part / whole`, and 0 where there is nothing to share."""
    zeros = np.zeros(np.broadcast_shapes(np.shape(part), np.shape(whole)))
    return np.asarray(np.divide(part, whole, out=zeros, where=np.not_equal(whole, 0)))
