"""Tables of results for tables of samples: the same rows, in the same order, with their labels."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from longaxis.files.grid.numbers import read_with_either_mark
from longaxis.files.options import TableOptions
from longaxis.files.output.writers import labelled
from longaxis.files.tables.reading import open_with_columns
from longaxis.files.tables.table import Table

if TYPE_CHECKING:
    from longaxis.fitted.model import Model

_CELLS_IN_A_FRAME = 1 << 22


def scores_of(table: Table, model: Model, missing: Any) -> Iterator[pl.DataFrame]:
    return _row_by_row(
        table, lambda rows: model.scores(rows, missing), model.component_names, missing
    )


def completed_rows(table: Table, model: Model) -> Iterator[pl.DataFrame]:
    """The labels and the analysed columns, in the file's order, with the gaps filled."""

    def filled(values: Any) -> Any:
        values = model.impute(values)
        return values if isinstance(values, np.ndarray) else values.toarray()

    for frame in _row_by_row(table, filled, table.features, "impute"):
        present = set(frame.columns)
        order = [name for name in table.names if name in present]
        yield frame[order] if len(order) == frame.width else frame


def scores_of_file(path: str | PathLike[str], model: Model, missing: str) -> pl.DataFrame:
    with open_with_columns(path, model.features, model.n_features, TableOptions()) as table:
        return pl.concat(scores_of(table, model, missing))


def completed_file(path: str | PathLike[str], model: Model) -> pl.DataFrame:
    with open_with_columns(path, model.features, model.n_features, TableOptions()) as table:
        return pl.concat(completed_rows(table, model))


def rereadable(
    path: str | PathLike[str], model: Model, weights: Any
) -> tuple[Callable[[], Iterator[Any]], pl.DataFrame, dict[str, pl.Series], Any]:
    """A function that yields a file's blocks; its labels, as text and as read; and its weights."""
    options = TableOptions(keep_others=True, weights=weights if isinstance(weights, str) else None)
    opened = partial(open_with_columns, path, model.features, model.n_features, options)

    def read_again() -> Iterator[Any]:
        with opened() as table:
            yield from (block.values for block in table.blocks())

    with opened() as table:
        labels, shares = zip(*((b.labels, b.weights) for b in table.blocks()), strict=True)
    frame = pl.concat(labels)
    weights = np.concatenate(shares) if options.weights else weights
    return read_again, frame, label_columns(table, frame), weights


def label_columns(table: Table, labels: pl.DataFrame) -> dict[str, pl.Series]:
    """Labels are read as text. Those that are all numbers become so, unless they are groups."""

    def typed(column: pl.Series) -> pl.Series:
        if column.dtype != pl.String or table.labels.get(column.name) in ("--group", "text"):
            return column
        numbers, is_text = read_with_either_mark(column.fill_null(""))
        return column if is_text.any() else pl.Series(column.name, numbers)

    return {
        column.name: typed(column) for column in labels if table.labels.get(column.name) != "--id"
    }


def points_of(scores: Table, model: Model, missing: str) -> Iterator[pl.DataFrame]:
    return _row_by_row(scores, model.inverse_transform, feature_names(model), missing)


def loadings_of(model: Model) -> pl.DataFrame:
    features = pl.DataFrame({"feature": feature_names(model)})
    return labelled(features, model.components.T, model.component_names)


def feature_names(model: Model) -> list[str]:
    if model.features is None:
        return [f"column_{at}" for at in range(1, model.n_features + 1)]
    return list(map(str, model.features))


def _row_by_row(
    table: Table, function: Callable[[Any], Any], names: Sequence[str], missing: str
) -> Iterator[pl.DataFrame]:
    """Each row's labels, and the function of its values. A dropped row gets no numbers."""
    step = max(_CELLS_IN_A_FRAME // max(len(names), 1), 1)
    for block, is_usable in table.screened(table.blocks(), missing):
        for start in range(0, len(block), step):
            part, keep = block[start : start + step], is_usable[start : start + step]
            if keep.all():
                results = function(part.values)
            else:
                results = np.full((len(part), len(names)), np.nan)
                results[keep] = function(part.values[keep])
            yield labelled(part.labels, results, names)
