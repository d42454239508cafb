"""The arguments of a call in `longaxis.plot`, checked and turned into what a figure draws."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes

from longaxis.analysis.study import Study, model_of
from longaxis.blocks.block import Array
from longaxis.errors import InputError
from longaxis.present.figures.canvas import SIZE, Canvas
from longaxis.present.figures.fonts import NO_CHINESE_FONT
from longaxis.present.rows.cloud import NAMED_UNASKED, Cloud
from longaxis.present.rows.groups import Groups
from longaxis.present.rows.samples import Samples, as_labels
from longaxis.present.words.catalogue import Words
from longaxis.present.words.naming import leading_columns
from longaxis.text import abridged, counted

Where = Axes | Canvas | None
_MOST_NAMED = 200


class Request:
    def __init__(self, model: Any, data: Any, ax: Where, lang: str, weights: Any = None) -> None:
        if not isinstance(ax, Where):
            raise InputError(f"ax must be one Matplotlib Axes, not {type(ax).__name__}.")
        self.model, self._words = model_of(model), Words(lang)
        self._data, self._ax, self._weights = data, ax, weights

    def draw(self, figure: Callable[..., object], *arguments: Any) -> Axes:
        if isinstance(ax := self._ax, Canvas):
            figure(ax, *arguments)
            return ax.ax
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.figure(figsize=SIZE, layout="constrained").add_subplot()
        figure(canvas := Canvas(ax, self._words, is_own_figure=self._ax is None), *arguments)
        if canvas.lacks_font:
            warnings.warn(NO_CHINESE_FONT, stacklevel=3)
        return ax

    @cached_property
    def samples(self) -> Samples:
        return Samples.of(self._data, self.model.features)

    @cached_property
    def study(self) -> Study:
        model, weights = self.model, self._weights
        model = replace(model, missing="drop") if model.missing == "error" else model
        return Study(model, self.samples.data, self.samples.weights if weights is None else weights)

    @property
    def fitted(self) -> Study:
        if not self.study.is_fitted:
            raise InputError(
                "This figure needs the data that the model was fitted to, and these rows are not"
                " it. Pass the same rows, with the same weights= if the fit had any."
            )
        return self.study

    def scores(self, pair: list[int]) -> Array:
        return self.study.leading(max(pair) + 1).scores[:, pair]

    def cloud(self, points: Array, group: Any, names: Any) -> Cloud:
        samples = self.samples
        groups = None if group is None else Groups.of(self._label(group, "group"), self._words)
        if not isinstance(names, bool | np.bool_ | None):
            ids = self._label(names, "names").alias("id").to_frame()
            samples, names = replace(samples, labels=ids, chosen_id="id"), True
        named = np.flatnonzero(~np.isnan(points[:, 0]))
        if not len(named):
            raise InputError("There is no row without a gap, so there is nothing to draw.")
        if not (names or (names is None and len(named) <= NAMED_UNASKED and samples.id)):
            return Cloud(points, groups, samples.names)
        remoteness = np.hypot(*(points[named] - points[named].mean(axis=0)).T)
        return Cloud(points, groups, samples.names, named[np.argsort(-remoteness)[:_MOST_NAMED]])

    def positions(self, components: Any) -> list[int]:
        """Components' numbers, which count from 1, as positions."""
        numbers = np.asarray(components, object).ravel().tolist()
        if not numbers or not all(isinstance(number, Integral) for number in numbers):
            raise InputError(f"Give the components' numbers, such as (1, 2), not {components!r}.")
        for number in numbers:
            if not 1 <= number <= self.model.n_components:
                raise InputError(
                    f"There is no PC{number}: components count from 1, and the model has"
                    f" {self.model.n_components:,}. Choose another, or keep more in the fit."
                )
        return [number - 1 for number in numbers]

    def pair(self, components: Any) -> list[int]:
        if len(set(pair := self.positions(components))) != 2 or len(pair) != 2:
            raise InputError(
                f"Choose two different components, such as (1, 2), not {components!r}."
            )
        return pair

    def column_pair(self, columns: Any) -> list[int]:
        known = list(self.model.features or range(self.model.n_features))
        if columns is None and len(known) > 1:  # The first two may well be an image's margin.
            return sorted(leading_columns(self.model.components[:2], 2).tolist())
        is_list = np.iterable(columns) and not isinstance(columns, str)
        columns = list(columns) if is_list else known if columns is None else [columns]
        pair = [known.index(column) for column in columns if column in known]
        if not len(columns) == len(set(pair)) == 2:
            raise InputError(
                f"Choose two of the model's columns, not {abridged(map(repr, columns)) or 'none'}."
                f" It has {abridged(map(repr, known))}."
            )
        return pair

    def _label(self, given: Any, argument: str) -> pl.Series:
        labels, rows = self.samples.labels, len(self.samples)
        if np.isscalar(given):
            if str(given) not in labels.columns:
                raise InputError(
                    f"The data has no label column {given!r}. Pass a value for each row, or one of"
                    f" its labels: {abridged(map(repr, labels.columns)) or 'it has none'}."
                )
            return labels[str(given)]
        if len(label := as_labels(given)) != rows:
            raise InputError(
                f"{argument} has {counted(len(label), 'value')} and the data"
                f" {counted(rows, 'row')}. Give one for each row."
            )
        return label


def checked_count(value: Any, name: str, least: int = 1) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} is how many to draw, {least} or more, and cannot be {value!r}.")
    return int(value)
