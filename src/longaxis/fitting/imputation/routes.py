"""`missing="impute"`: the components of the scatter that the complete table is expected to have."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from longaxis import machine
from longaxis.blocks.block import DOUBLE, Array
from longaxis.blocks.dense import DenseBlock
from longaxis.errors import ConvergenceWarning, InputError, NotFiniteError
from longaxis.fitted.filler import Filler, Imputation, count_gaps
from longaxis.fitted.model import Model
from longaxis.fitting.assembly import (
    Origin,
    fit_rows,
    fit_summary,
    require_enough,
    with_chosen_count,
)
from longaxis.fitting.imputation import em, low_rank
from longaxis.fitting.imputation.observed import Observed
from longaxis.fitting.imputation.rows import Rows, SpooledRows
from longaxis.fitting.partial import PartialFit, weighted_batches
from longaxis.fitting.settings import Settings
from longaxis.solvers.moments import Centre, Tally
from longaxis.solvers.summary import Priorities, Summary, summarise
from longaxis.sources.gaps import incomplete_rows
from longaxis.sources.inputs import Features, read_input
from longaxis.sources.memory import InMemory
from longaxis.sources.source import Source
from longaxis.text import abridged, counted

_MOST_FULL_RANK_COLUMNS, _MOST_SQUARED_COLUMNS = 200, 2048
_SAMPLED_CELLS = 2**22


class _Gaps(NamedTuple):
    """The rows that have gaps, and how many each has."""

    rows: Array
    counts: Array
    columns: int

    @classmethod
    def of(cls, source: Source, first_row: int = 0) -> _Gaps:
        rows = incomplete_rows(source)
        return cls(first_row + rows, count_gaps(source, rows), source.shape[1])

    @property
    def empty(self) -> Array:
        return np.asarray(self.rows[self.counts == self.columns])

    @property
    def fillable(self) -> Array:
        return self.rows[self.counts < self.columns]

    def notes(self) -> Iterator[str]:
        if len(empty := self.empty):
            rows = abridged(empty[:6], len(empty))
            yield f"Left out {counted(len(empty), 'row')} with no values (counting from 0: {rows})."
        if len(self.fillable):
            yield (
                f"Estimated {counted(self.cells, 'missing value')} in"
                f" {counted(len(self.fillable), 'row')} from the other columns."
            )

    @property
    def cells(self) -> int:
        return int(self.counts[self.counts < self.columns].sum())


def fit_with_gaps(
    source: Source, weights: Array | None, settings: Settings, features: Features | None
) -> Model:
    """Rows that stay where they are, and can be read again."""
    origin, (height, columns) = Origin(features, source.dtype, 0), source.shape
    if not columns or not len((gaps := _Gaps.of(source)).rows):
        return fit_rows(source, weights, settings, origin)
    whole = np.delete(np.arange(height), gaps.rows)
    own = None if weights is None else weights[whole]
    if not len(gaps.fillable):
        require_enough(Tally.of(len(whole), own), columns, len(gaps.rows))
        return _noted(fit_rows(source.subset(whole), own, settings, origin), gaps)
    rows, summary = Rows(columns), None
    if len(whole) > max(8 * columns, _SAMPLED_CELLS // 8 // columns):
        summary = summarise(source.subset(whole), own, Priorities(0, settings.scale))
        rows.refer_to(source, gaps.fillable, weights)
    else:
        rows.refer_to(source, np.delete(np.arange(height), gaps.empty), weights)
    return _fit(rows, summary, gaps, settings, origin)


def fit_stream_with_gaps(
    batches: Iterable[Any], weights: Any, settings: Settings, features: Sequence[Hashable] | None
) -> Model:
    """Complete rows are summarised as they come, and only the others are kept."""
    complete = PartialFit(features=features, **settings._replace(missing="error")._asdict())
    found, spool = [], None
    for batch, own in weighted_batches(batches, weights):
        first, dropped = complete.n_rows, complete.origin.dropped
        try:
            complete.add(batch, own)
        except NotFiniteError:  # Looking for gaps costs a pass, so it starts with the first.
            complete.settings = complete.settings._replace(missing="drop")
            complete.add(batch, own)
        if complete.origin.dropped > dropped:
            source = read_input(batch, complete.origin.features).source
            found.append(_Gaps.of(source, first))
            spool = spool or SpooledRows(source.shape[1])
            spool.add(source, found[-1].fillable - first, own)
    if spool is None:
        return replace(complete.model(), missing="impute")
    numbers, counts, (columns, *_) = zip(*found, strict=True)
    gaps = _Gaps(np.concatenate(numbers), np.concatenate(counts), columns)
    complete.origin, running = complete.origin._replace(dropped=0), complete.running
    if not len(gaps.fillable):
        return _noted(complete.model(), gaps)
    rows = spool.rows()
    if running.held:
        source, own = running.held_rows()
        rows.refer_to(source, np.arange(source.shape[0]), own)
    return _fit(rows, running.summary, gaps, settings, complete.origin)


def _noted(model: Model, gaps: _Gaps, *more: str) -> Model:
    return replace(model, missing="impute", notes=(*gaps.notes(), *more, *model.notes))


def _fit(
    rows: Rows, summary: Summary | None, gaps: _Gaps, settings: Settings, origin: Origin
) -> Model:
    columns, stand_ins = rows.columns, Rows(rows.columns)
    tallies = [Tally.of(len(slab.weights), slab.weights) for slab in rows.slabs]
    tally = Tally.merged(tallies + ([] if summary is None else [summary.tally]))
    require_enough(tally, columns, len(gaps.empty))
    settings.goal(tally.rows, columns, DOUBLE)  # Refuse a bad request before the work.
    is_square = summary is not None or columns <= min(tally.rows, _MOST_SQUARED_COLUMNS)
    if (needed := 48 * columns**2 if is_square else 16 * tally.rows * columns) > 2**28:
        _require_room(needed)
    if summary is not None and summary.tally.weight:
        stand_ins.stand_in_for(summary)
    observed = Observed.of(rows + stand_ins)
    _require_values(observed, origin.features)

    size, moments = tally.sample_size, None
    if is_square and columns <= _MOST_FULL_RANK_COLUMNS and size >= columns * min(columns / 20, 4):
        learnt, moments = em.learn(rows, stand_ins, observed, tally)
    else:
        learnt = low_rank.learn(rows.sample(_SAMPLED_CELLS // columns) + stand_ins, observed, size)
    rows += stand_ins

    is_count = isinstance(settings.n_components, int | np.integer)
    every = settings if is_count else settings._replace(n_components=None)
    if not is_square:
        model, variances = _from_filled_rows(learnt.filler, rows, observed, tally, every, origin)
    else:
        moments = moments or em.expected_moments(learnt.filler, rows, observed)
        centre = Centre.of(observed.mean, moments.offset * observed.deviation)
        factor = moments.root()[1] * (observed.deviation * tally.weight**0.5)
        model = fit_summary(Summary(tally, centre, factor), every, origin)
        variances = np.diag(moments.covariance)
    deviations = observed.deviation * np.sqrt(
        np.maximum(variances, 0) * tally.weight / tally.divisor
    )
    model = replace(model, imputation=Imputation(learnt.filler, gaps.cells, deviations))
    model = with_chosen_count(model, settings)
    return _noted(
        _described(model, learnt), gaps, *([] if learnt.is_settled else [_unsettled(learnt)])
    )


def _from_filled_rows(
    filler: Filler, rows: Rows, observed: Observed, tally: Tally, settings: Settings, origin: Origin
) -> tuple[Model, Array]:
    """For wide data, where the gaps' own variance falls about evenly on every component.

    With the model come the standardised columns' expected variances.
    """
    weights = np.concatenate([slab.weights for slab in rows.slabs])
    filled, doubt, shared = low_rank.expected(filler, rows, observed)
    doubt = (doubt + np.vecdot(shared.T, shared.T)) / tally.weight
    seen = np.einsum("i,ij,ij->j", weights, filled, filled) / tally.weight
    seen = np.maximum(seen - (weights @ filled / tally.weight) ** 2, 0)
    filled *= observed.deviation
    filled += observed.mean

    given = np.ones(rows.columns) if settings.column_weights is None else settings.column_weights
    kept = np.divide(seen, seen + doubt, out=np.ones_like(seen), where=seen > 0)
    column_weights = given * kept if settings.scale else settings.column_weights
    rough = settings._replace(column_weights=column_weights)
    model = fit_rows(InMemory(DenseBlock(filled)), weights, rough, origin)

    spreads = (
        observed.deviation / (1 if model.scale is None else model.scale) / model.total_deviation
    )
    extra = float(doubt @ spreads**2) * tally.weight / tally.divisor
    rank = min(int(np.count_nonzero(weights)) - settings.center, rows.columns)
    shares = np.where(np.arange(model.n_components) < rank, extra / rank, 0)
    shares = (model.explained_variance_ratio + shares) / (1 + extra)
    total, left_out = model.total_deviation * (1 + extra) ** 0.5, rows.columns - len(shares)
    rest = max(1 - float(shares.sum()), 0) * (len(shares) < rank)
    before = max(1 - float(model.explained_variance_ratio.sum()), 1e-100)
    model = replace(
        model,
        deviations=total * np.sqrt(shares),
        explained_variance_ratio=shares,
        total_deviation=total,
        noise_deviation=total * (rest / max(left_out, 1)) ** 0.5,
        noise_squares=model.noise_squares * (rest / before) ** 2,
        column_weights=settings.column_weights,
    )
    return model, seen + doubt


def _described(model: Model, learnt: em.Learnt) -> Model:
    filler = learnt.filler
    kind = "a Gaussian" if filler.is_full_rank else f"a Gaussian of rank {len(filler.factor)}"
    reason = model.method.reason.rpartition("; then ")[2]
    reason = f"EM fitted {kind} to the gaps in {counted(learnt.steps, 'step')}; then {reason}"
    return replace(model, method=model.method._replace(reason=reason))


def _unsettled(learnt: em.Learnt) -> str:
    message = (
        f"The estimates of the missing values had not settled after {learnt.steps:,} steps: they"
        f" still moved by {learnt.change:.1g} standard deviations. Leave out the rows or columns"
        " with the most gaps."
    )
    warnings.warn(message, ConvergenceWarning, stacklevel=5)
    return message


def _require_values(observed: Observed, features: Features | None) -> None:
    if len(empty := np.flatnonzero(np.isnan(observed.mean))):
        names = abridged(repr(int(j) if features is None else features[j]) for j in empty)
        raise InputError(
            f"{counted(len(empty), 'column')} with no value at all cannot be estimated: {names}."
            " Leave such columns out."
        )
    if not observed.deviation.any():
        raise InputError("The data has no variance: within each column, all values are the same.")


def _require_room(needed: int) -> None:
    if needed > machine.working_bytes():
        raise InputError(
            f"Estimating the gaps in so many columns needs {needed / 1e9:,.1f} GB, which is over"
            ' half the memory. Use fewer columns, or missing="drop".'
        )
