"""The numbers of a lesson, all from the engine, and the part of them that there is room to show."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from longaxis.blocks.block import Array
from longaxis.errors import InputError
from longaxis.fitted.model import Model
from longaxis.fitting.entry import fit
from longaxis.fitting.settings import Components
from longaxis.present.pages.document import Grid
from longaxis.present.rows.samples import Samples
from longaxis.present.words.catalogue import Words
from longaxis.present.words.naming import feature_names, leading_columns, told_apart
from longaxis.present.words.numerals import aligned, number, without_noise
from longaxis.sources.gaps import incomplete_rows
from longaxis.sources.inputs import read_input

MOST_EIGENVALUES = 5000  # The lesson finds them all, which takes half a minute at this size.
_ALL_ROWS, _FIRST_ROWS = 20, 8
_ALL_COLUMNS, _SOME_COLUMNS = 6, 4
_LONGEST_NAME = 40


@dataclass(frozen=True, eq=False)
class Worked:
    samples: Samples
    dropped: int
    full: Model
    """Every component."""
    reduced: Model
    """The components that are kept."""
    words: Words

    @staticmethod
    def of(samples: Samples, wanted: Components, scale: bool, words: Words) -> Worked:
        source = read_input(samples.data, samples.features).source
        if min(source.shape) > MOST_EIGENVALUES:
            raise InputError(
                f"A lesson works out every eigenvalue, so it takes at most {MOST_EIGENVALUES:,}"
                f" rows or {MOST_EIGENVALUES:,} columns, and this table is {source.shape[0]:,} by"
                f" {source.shape[1]:,}. Explain some of its columns, or fit it without a lesson."
            )
        fitted = partial(fit, samples.data, scale=scale, features=samples.features, missing="drop")
        full = fitted()
        if wanted is None:
            wanted = 2 if min(full.n_features, full.n_samples) > 2 else 1
        reduced = full.leading(fitted(wanted).n_components)
        if not reduced.n_components:
            raise InputError("A lesson needs a component to project on. Keep at least one.")
        gaps = incomplete_rows(source)
        complete = samples.subset(np.delete(np.arange(len(samples)), gaps))
        return Worked(complete, len(gaps), full, reduced, words)

    @property
    def rows(self) -> int:
        return self.full.n_samples

    @property
    def columns(self) -> int:
        return self.full.n_features

    @property
    def kept(self) -> int:
        return self.reduced.n_components

    @cached_property
    def shown_rows(self) -> Array:
        return np.arange(self.rows if self.rows <= _ALL_ROWS else _FIRST_ROWS)

    @cached_property
    def shown_columns(self) -> Array:
        """All, or those that weigh most in PC1: the first few may well be an image's margin."""
        most = _ALL_COLUMNS if self.columns <= _ALL_COLUMNS else _SOME_COLUMNS
        return np.sort(leading_columns(self.full.components[:1], most))

    @property
    def hides_rows(self) -> bool:
        return len(self.shown_rows) < self.rows

    @property
    def hides_columns(self) -> bool:
        return len(self.shown_columns) < self.columns

    @cached_property
    def row_names(self) -> list[str]:
        return told_apart(self.samples.names(self.shown_rows), _LONGEST_NAME)

    @cached_property
    def column_names(self) -> list[str]:
        names = feature_names(self.full)
        return told_apart([names[column] for column in self.shown_columns], _LONGEST_NAME)

    @cached_property
    def values(self) -> Array:
        return self.samples.take(self.shown_rows)[:, self.shown_columns]

    def centred(self, rows: Array) -> Array:
        """The shown columns of these rows after step 1."""
        columns, model = self.shown_columns, self.full
        values = self.samples.take(rows)[:, columns]
        centred = values - model.mean[columns] - model.mean_remainder[columns]
        return np.asarray(centred if model.scale is None else centred / model.scale[columns])

    @cached_property
    def covariance(self) -> Array:
        """Among the shown columns. With every component, V Λ Vᵀ is the covariance matrix."""
        spread = self.full.components[:, self.shown_columns].T * self.full.deviations
        lengths = np.linalg.norm(spread, axis=1)
        return np.asarray(without_noise(spread @ spread.T, np.outer(lengths, lengths)))

    @cached_property
    def weights(self) -> Array:
        """The eigenvectors' entries for the shown columns, as they are written."""
        return np.asarray(self.full.components[:, self.shown_columns].astype(float).round(5))

    @cached_property
    def eigenvalues(self) -> Array:
        return np.asarray(without_noise(self.full.deviations) ** 2)

    @cached_property
    def scores(self) -> Array:
        return np.asarray(self.reduced.scores(self.samples.data), float)

    @cached_property
    def squared_errors(self) -> Array:
        errors = self.reduced.reconstruction_error(self.samples.data)
        return np.asarray(without_noise(errors, self.full.total_variance))

    def by_row(self, caption: str, header: Sequence[str], columns: Sequence[list[str]]) -> Grid:
        """A table with a line for each shown row, from its columns of text."""
        rows = [list(row) for row in zip(self.row_names, *columns, strict=True)]
        rows += [["⋮"] * len(rows[0])] * self.hides_rows
        return Grid(caption, [self.samples.id or self.words("common.row"), *header], rows)

    def by_column(
        self,
        caption: str,
        names: Sequence[str],
        values: Array,
        cell: Callable[[float], str] = number,
    ) -> Grid:
        """A table with these named lines, and a column for each shown column."""
        more = ["⋯"] * self.hides_columns
        cells = zip(names, *(map(cell, column) for column in values.T), strict=True)
        return Grid(caption, ["", *self.column_names, *more], [[*row, *more] for row in cells])

    def like_data(self, caption: str, values: Array, decimals: int = 5) -> Grid:
        """A table in the shape of the shown data."""
        more = ["⋯"] * self.hides_columns
        cells = [aligned(column, decimals) for column in values.T]
        cells += [more * len(values)] * self.hides_columns
        return self.by_row(caption, [*self.column_names, *more], cells)
