"""`longaxis.diagnose`: the analysis layer's results, on demand and under the data's own labels."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from typing import Any, get_args

import numpy as np

from longaxis.analysis import adequacy, associations, bootstrap, outliers, quality, ranks, rotation
from longaxis.analysis.advice import Advice, advise
from longaxis.analysis.associations import Categories
from longaxis.analysis.study import Study, model_of
from longaxis.blocks.block import Array
from longaxis.errors import InputError, require_choice
from longaxis.sources.frames import as_frame, is_instance
from longaxis.sources.gaps import Missing
from longaxis.sources.inputs import is_stream
from longaxis.sources.lazy import computed_blocks, is_lazy
from longaxis.text import abridged


def diagnose(
    model: Any,
    data: Any,
    *,
    weights: Any = None,
    labels: Any = None,
    missing: Missing | None = None,
) -> Diagnostics:
    """Look into a fit, or into new rows beside it. Nothing is computed until it is asked for.

    Parameters
    ----------
    model
        From `longaxis.fit` or `longaxis.load`, or a fitted estimator.
    data
        The rows that were fitted, or new ones, in any form that can be read more than once.
    weights
        Those of the fit, if it had any.
    labels
        A table or dictionary of more columns, with a value for each row. A table's own columns
        that the model does not use are labels too.
    missing
        What to do about rows with gaps, as in `Model.transform`. The default is the fit's.
    """
    model = model_of(model)
    if missing:
        model = replace(model, missing=require_choice("missing", missing, get_args(Missing)))
    frame, rows = as_frame(data), data
    own: dict[Any, Any] = {}
    if frame is not None and model.features is not None:
        used = set(model.features)
        own = {name: frame.native[name] for name in frame.names if name not in used}
    if isinstance(data, str | PathLike):
        from longaxis.files.output.results import rereadable

        rows, data, own, weights = rereadable(data, model, weights)
    elif is_lazy(data):
        weights = weights.compute() if hasattr(weights, "compute") else weights
        rows = lambda: computed_blocks(data)  # noqa: E731
    elif isinstance(data, Iterator):
        raise InputError("Diagnostics read the rows again: pass a list of blocks, not an iterator.")
    elif is_stream(data):
        rows = lambda: iter(data)  # noqa: E731
    return Diagnostics(Study(model, rows, weights), own | _columns(labels), data)


def _columns(table: Any) -> dict[Hashable, Any]:
    if table is None or isinstance(table, Mapping):
        return dict(table or {})
    if (frame := as_frame(table)) is not None:
        return {name: frame.native[name] for name in frame.names}
    return {getattr(table, "name", None) or "label": table}


class Diagnostics:
    """Results are pandas tables for pandas, Polars tables for other tables, and otherwise arrays.

    Tables have a column for each component. Shares, such as contributions, add up to 1.
    """

    def __init__(self, study: Study, labels: Mapping[Hashable, Any], template: Any) -> None:
        self._study, self._labels, self._frame = study, labels, as_frame(template)
        self._is_pandas = is_instance(template, "pandas", "DataFrame")

    @cached_property
    def loadings(self) -> Any:
        """Each column's correlation with each component's scores."""
        return self._by_column(quality.correlations(self._fitted))

    @cached_property
    def column_contributions(self) -> Any:
        """Each column's share in each component."""
        return self._by_column(quality.column_contributions(self._study.model))

    @cached_property
    def column_cos2(self) -> Any:
        """The share of each column's variance that each component holds."""
        return self._by_column(quality.column_cos2(self._fitted))

    @cached_property
    def communalities(self) -> Any:
        """The share of each column's variance that the components hold between them."""
        return self._by_column(quality.communalities(self._fitted), ["communality"])

    @cached_property
    def scores(self) -> Any:
        """Each row's coordinates, never whitened."""
        return self._by_row(self._study.scores)

    @cached_property
    def row_contributions(self) -> Any:
        """Each row's share in each component's variance."""
        return self._by_row(quality.row_contributions(self._fitted))

    @cached_property
    def row_cos2(self) -> Any:
        """The share of each row's squared distance from the centre that each component holds."""
        return self._by_row(quality.row_cos2(self._study))

    @cached_property
    def row_distances(self) -> Any:
        """Each row's distance from the centre."""
        return self._by_row(quality.row_distances(self._study), ["distance"])

    def outliers(self, alpha: float = 0.01) -> outliers.Outliers:
        """Hotelling's T² and the squared prediction error, with limits for fitted or new rows."""
        found = outliers.outliers(self._study, alpha)
        if not self._is_pandas:
            return found
        return found._replace(
            t2=self._by_row(found.t2, ["T2"]), spe=self._by_row(found.spe, ["SPE"])
        )

    def causes(self, rows: Any, alpha: float = 0.01) -> Any:
        """Each column's share in what makes these rows, given by position, unusual."""
        rows = np.atleast_1d(np.asarray(rows))
        if rows.size and rows.dtype.kind not in "iu":
            raise InputError("Give the rows' positions, counting from 0, such as outliers().rows.")
        found = outliers.outliers(self._study, alpha)
        blame = outliers.causes(self._study, rows := rows.astype(int).ravel()).blame(found)
        return self._table(
            blame, [*map(self._row_name, rows.tolist())], self._study.features, "row"
        )

    @cached_property
    def associations(self) -> Any:
        """The share of each component that each label explains: η², or r² for numbers."""
        return self._by_label({found.label: found.strength for found in self._associations})

    @cached_property
    def label_correlations(self) -> Any:
        """The loadings of the labels that are numbers, as supplementary columns."""
        found = associations.associations(self._study, self._labels, as_numbers=True)
        return self._by_label({one.label: one.correlation for one in found})

    def categories(self, label: Hashable) -> Categories:
        """Where each of a label's categories lies."""
        if not isinstance(label, Hashable) or label not in self._labels:
            known = abridged(map(repr, self._labels)) or "none: pass labels="
            raise InputError(f"There is no label {label!r}. The labels are {known}.")
        coded = associations.read_label(self._study, label, self._labels[label])
        found = associations.categories(self._study, coded, with_distances=True)
        tables: dict[str, Any] = {
            name: self._table(getattr(found, name), found.levels, None, str(label))
            for name in ("centres", "v_tests", "cos2")
        }
        return found._replace(**tables)

    def ranks(self, share: float = 0.9) -> ranks.Ranks:
        """How many components each of the usual rules would keep."""
        return ranks.ranks(self._fitted, share)

    def rotation(
        self, criterion: rotation.Criterion = "varimax", *, normalize: bool = True, power: float = 4
    ) -> rotation.Rotation:
        """The components turned by varimax or promax, so that each column leans on few."""
        found = rotation.rotate(self._study, criterion, normalize, power)
        names = [f"RC{number + 1}" for number in range(len(found.matrix))]
        return found._replace(
            loadings=self._by_column(found.loadings, names),
            correlations=self._table(found.correlations, names, names, "factor"),
            scores=self._by_row(found.scores, names),
        )

    @cached_property
    def adequacy(self) -> adequacy.Adequacy:
        """The Kaiser-Meyer-Olkin measure, and Bartlett's test of sphericity."""
        found = adequacy.adequacy(self._study)
        return found._replace(column_kmo=self._by_column(found.column_kmo, ["kmo"]))

    def intervals(
        self, level: float = 0.95, resamples: int = 200, seed: int = 0
    ) -> bootstrap.Intervals:
        """Bootstrap intervals for the variances and the axes. Each resample costs a fit."""
        found = bootstrap.intervals(self._fitted, level, resamples, seed)
        names = self._study.model.component_names[: len(found.explained_variance.low)]
        axes, loadings = (
            bootstrap.Interval(*(self._by_column(values, names) for values in interval))
            for interval in (found.components, found.loadings)
        )
        return found._replace(components=axes, loadings=loadings)

    @cached_property
    def advice(self) -> list[Advice]:
        """What is wrong with the fit or easy to misread, if anything. Print each to read it."""
        if self._is_pandas:
            return advise(self._fitted, self._labels, self._row_name)
        return advise(self._fitted, self._labels)

    def __repr__(self) -> str:
        offered = sorted(name for name in vars(Diagnostics) if not name.startswith("_"))
        return f"Diagnostics({', '.join(offered)})"

    @property
    def _fitted(self) -> Study:
        if not self._study.is_fitted:
            raise InputError(
                "This describes the rows of the fit, and these are others. Pass the data that was"
                " fitted, with the same weights=. New rows have scores, row_cos2 and outliers."
            )
        return self._study

    @cached_property
    def _associations(self) -> list[Any]:
        return associations.associations(self._study, self._labels)

    def _row_name(self, row: int) -> Hashable:
        return self._frame.native.index[row] if self._frame and self._is_pandas else row

    def _by_column(self, values: Array, names: Sequence[Hashable] | None = None) -> Any:
        return self._table(values, self._study.features, names, "feature")

    def _by_label(self, rows: Mapping[Hashable, Any]) -> Any:
        values = np.reshape([*rows.values()], (len(rows), self._study.model.n_components))
        return dict(rows) if self._frame is None else self._table(values, [*rows], None, "label")

    def _by_row(self, values: Array, names: Sequence[Hashable] | None = None) -> Any:
        if self._frame is None:
            return values
        if self._is_pandas:
            return self._table(values, self._frame.native.index, names, None)
        names = names or self._study.model.component_names
        used = self._study.model.features or self._frame.names
        return self._frame.like(values.reshape(len(values), -1), names, used)

    def _table(
        self, values: Array, rows: Any, names: Sequence[Hashable] | None, title: str | None
    ) -> Any:
        """`values` beside the names of its rows. One dimension gives pandas a series."""
        if self._frame is None:
            return values
        names = list(names or self._study.model.component_names)
        if self._is_pandas:
            pandas = sys.modules["pandas"]
            index = (
                rows if title is None else pandas.Index(list(rows), name=title, tupleize_cols=False)
            )
            if values.ndim == 1:
                return pandas.Series(values, index, name=names[0])
            return pandas.DataFrame(values, index, names)
        from longaxis.files.output.writers import labelled

        first = sys.modules["polars"].DataFrame({title: [str(row) for row in rows]})
        return labelled(first, values.reshape(len(values), len(names)), [*map(str, names)])
