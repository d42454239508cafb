"""A model beside the rows that it was fitted to, and the passes that diagnostics share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from longaxis.blocks.block import DOUBLE, Adjustment, Array
from longaxis.blocks.dense import DenseBlock
from longaxis.errors import InputError
from longaxis.fitted.filler import count_gaps, filled_slabs
from longaxis.fitted.model import Model
from longaxis.fitting.entry import fit
from longaxis.fitting.settings import checked_weights
from longaxis.solvers.problem import measure
from longaxis.sources.frames import as_frame
from longaxis.sources.gaps import incomplete_rows
from longaxis.sources.inputs import on_host, read_input
from longaxis.sources.memory import InMemory
from longaxis.sources.source import Source, project, spread_rows

_HELD_CELLS = 2**24
_SAME_FOR_ANY_COUNT = ("used", "weights", "is_fitted", "column_shares", "spectrum", "gap_counts")


def model_of(given: Any) -> Model:
    """What a user passed as a model, which may be a fitted estimator."""
    model = getattr(given, "model_", given)
    if not isinstance(model, Model):
        raise InputError(
            "The first argument must be a model from longaxis.fit, or a longaxis.PCA that has been"
            f" fitted. This {type(given).__name__} is neither."
        )
    if not model.n_components:
        raise InputError("The model has no component to look at. Keep at least one.")
    return model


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
        """The study of the first components. It shares what this one has already worked out."""
        study, known = Study(self.model.leading(count), self.data, self.given_weights), vars(self)
        vars(study).update({name: known[name] for name in _SAME_FOR_ANY_COUNT if name in known})
        if "scores" in known:
            study.scores = self.scores[:, :count]
        if not self.model.noise_deviation:
            study.spectrum, study.column_shares = self.model, self.column_shares
        return study

    def held(self) -> Study:
        """With a table or a file as one bare matrix, if that is small. It is quicker to read."""
        is_bare = not callable(self.data) and as_frame(self.data) is None
        if is_bare or len(self.scores) * self.model.n_features > _HELD_CELLS:
            return self
        sources = (read_input(block, self.model.features).source for block in self.blocks())
        values = joined(source.take(np.arange(source.shape[0])) for source in sources)
        return Study(self.model, values, self.given_weights)

    def blocks(self) -> Iterable[Any]:
        return self.data() if callable(self.data) else [self.data]

    def each_row(self, compute: Callable[[Any], Array]) -> Array:
        return joined(on_host(compute(block)) for block in self.blocks())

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
            return np.where(self.used, 0.0, np.nan)
        return self.each_row(self.model.reconstruction_error)

    @cached_property
    def used(self) -> Array:
        """Which rows have scores. The others were left out for their gaps."""
        return ~np.isnan(self.scores[:, 0])

    @cached_property
    def gap_counts(self) -> Array:
        def count(block: Any) -> Array:
            source = read_input(block, self.model.features).source
            counts, rows = np.zeros(source.shape[0], np.int32), incomplete_rows(source)
            counts[rows] = count_gaps(source, rows)
            return counts

        return self.each_row(count)

    @cached_property
    def weights(self) -> Array:
        """What each row counted for: 0 if it was left out."""
        given = checked_weights(self.given_weights, len(self.scores))
        return self.used * (1.0 if given is None else given)

    @property
    def sample_size(self) -> float:
        return self.model.sample_size

    @cached_property
    def is_fitted(self) -> bool:
        """Whether these rows, so weighted, are those of the fit, whose scores have known sums."""
        model, weights = self.model, self.weights
        if np.count_nonzero(self.used) != model.n_samples or not weights.any():
            return False
        first = np.where(self.used, self.scores[:, 0], 0) / model.deviations[0]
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
        stop = 0
        for block in self.blocks():
            source = read_input(block, self.model.features).source
            start, stop = stop, stop + source.shape[0]
            rows = np.flatnonzero(self.used[start:stop])
            if self.model.missing == "impute" and self.gap_counts[start:stop].any():
                slabs = filled_slabs(source, rows, self.model.filler)
                parts: Iterable[tuple[Array, Source]] = (
                    (some, InMemory(DenseBlock(values))) for some, values in slabs
                )
            else:
                parts = [(rows, source if len(rows) == stop - start else source.subset(rows))]
            for some, part in parts:
                if len(some):
                    yield part, None if self.given_weights is None else self.weights[start + some]

    def row_totals(self) -> Array:
        """The sum of each row's values, after any scaling."""
        thin, totals = 1 / self.units[None], np.full(len(self.scores), np.nan)
        sums = (project(rows, thin, np.empty((1, rows.shape[0])))[0] for rows, _ in self.sources())
        totals[self.used] = joined(sums)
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


def joined(parts: Iterable[Array]) -> Array:
    """Rows stacked as they come, in an array that grows in place, so they are never held twice."""
    whole = next(parts := iter(parts))
    for number, part in enumerate(parts):
        whole = whole if number else whole.copy()  # The first part's memory is not ours to grow.
        whole.resize((len(whole) + len(part), *whole.shape[1:]), refcheck=False)
        whole[len(whole) - len(part) :] = part
    return whole


def share(part: Array, whole: Array | float) -> Array:
    """`part / whole`, and 0 where there is nothing to share."""
    zeros = np.zeros(np.broadcast_shapes(np.shape(part), np.shape(whole)))
    return np.asarray(np.divide(part, whole, out=zeros, where=np.not_equal(whole, 0)))
