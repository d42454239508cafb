"""Fitting Dask collections: partial fits on the workers, merged as a tree."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from dask.delayed import delayed

from longaxis.errors import InputError
from longaxis.fitted.model import Model
from longaxis.fitting.partial import PartialFit
from longaxis.fitting.settings import Settings, checked_weights
from longaxis.solvers.running import Running
from longaxis.sources.chunked import (
    as_task,
    in_whole_rows,
    reduce_as_tree,
    row_ranges,
    with_known_sizes,
)

# Beyond this a summary is too large to send about, and several passes of thin products are better.
MOST_SUMMARISED_COLUMNS = 2048


def fit_in_one_pass(
    data: Any, weights: Any, features: Sequence[Hashable] | None, settings: Settings
) -> Model:
    """Each chunk is read once, so row counts need not be known."""
    if not hasattr(data, "map_partitions"):
        data = in_whole_rows(data)
    blocks = list(np.ravel(data.to_delayed()) if hasattr(data, "chunks") else data.to_delayed())
    shares = _aligned(weights, data)
    start = delayed(PartialFit(features=features, **settings._asdict()), traverse=False)
    parts = [
        delayed(as_task)(_fit_block, start, block, share, number)
        for number, (block, share) in enumerate(zip(blocks, shares, strict=True))
    ]
    whole: PartialFit = delayed(as_task)(_settled, reduce_as_tree(parts, _merged)).compute()
    return whole.model()


def _aligned(weights: Any, data: Any) -> Sequence[Any]:
    """A share of the weights for each block of rows."""
    if weights is None:
        return [None] * data.npartitions
    rows = data if hasattr(data, "chunks") else data.map_partitions(_row_marks)
    if hasattr(weights, "to_delayed"):
        weights = weights if hasattr(weights, "chunks") else weights.to_dask_array()
        if np.isnan(weights.size) and weights.npartitions == data.npartitions:
            return list(weights.to_delayed())
        weights, rows = with_known_sizes(weights), with_known_sizes(rows)
        if weights.shape == rows.shape[:1]:
            return list(weights.rechunk(rows.chunks[:1]).to_delayed())
    rows = with_known_sizes(rows)
    values = checked_weights(weights, rows.shape[0])
    assert values is not None
    return [values[share] for share in row_ranges(rows)]


def _row_marks(partition: Any) -> Any:
    return np.empty(len(partition), bool)


def _like(fit: PartialFit) -> PartialFit:
    """A new, empty fit: Dask may run a task again, so its inputs must not change."""
    return PartialFit(features=fit.origin.features, **fit.settings._asdict())


def _fit_block(start: PartialFit, block: Any, weights: Any, number: int) -> PartialFit:
    try:
        return _like(start).add(block, weights)
    except InputError as error:
        raise InputError(f"In block {number} of the rows: {error}") from None


def _merged(*fits: PartialFit) -> PartialFit:
    return _like(fits[0]).merge(*fits)


def _settled(fit: PartialFit) -> PartialFit:
    """The same fit without any rows held as they came, which are not for the client to see."""
    settled = _like(fit)
    vars(settled).update(
        vars(fit), running=Running(fit.running.priorities, fit.running.summarised())
    )
    return settled
