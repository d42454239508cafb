"""Figures of a fit, with Matplotlib. Each draws on `ax`, or on a new figure, and returns the axes.

>>> longaxis.plot.scores(model, table, group="species").figure.savefig("scores.pdf")

`data` is anything that `longaxis.fit` takes. Rows with gaps that the model cannot score are left
out. Components count from 1, as their names do. `group` is the name of one of the table's other
columns, or a value for each row: categories get colours and markers, and a quantity a colour scale.
`weights` are the rows' weights, if the fit had any.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from longaxis.analysis.outliers import outliers as find_outliers
from longaxis.analysis.quality import correlations
from longaxis.analysis.spectrum import with_more_components
from longaxis.analysis.study import Study
from longaxis.assembly import auto_count
from longaxis.blocks.block import Array
from longaxis.errors import InputError
from longaxis.model import Model
from longaxis.present.figures import columns as column_figures
from longaxis.present.figures import geometry, variance
from longaxis.present.figures import rows as row_figures
from longaxis.present.figures.canvas import SIZE, Canvas
from longaxis.present.figures.fonts import NO_CHINESE_FONT
from longaxis.present.rows.cloud import FALSE_ALARM, Cloud
from longaxis.present.rows.groups import Groups
from longaxis.present.rows.samples import Samples, as_labels
from longaxis.present.words.catalogue import Words
from longaxis.present.words.naming import leading_columns
from longaxis.text import abridged, counted

__all__ = [
    "axes",
    "biplot",
    "correlation_circle",
    "images",
    "loadings",
    "outliers",
    "projections",
    "scores",
    "scree",
]

Where = Axes | Canvas | None
_NAMED_UNASKED, _MOST_NAMED = 12, 200


def scree(
    model: Model, data: Any = None, *, weights: Any = None, ax: Where = None, lang: str = "en"
) -> Axes:
    """Each component's share of the variance, and the running total.

    Given the `data` that the model was fitted to, it also shows the components that were not kept.
    """
    _positions(model, [1])
    kept = model.n_components if model.noise_deviation else None
    if data is not None:
        model = with_more_components(_fitted(model, data, weights))
    with _canvas(ax, lang) as canvas:
        variance.scree(canvas, model, kept)
    return canvas.ax


def scores(
    model: Model,
    data: Any,
    *,
    group: Any = None,
    components: tuple[int, int] = (1, 2),
    ellipses: bool = True,
    names: bool | None = None,
    ax: Where = None,
    lang: str = "en",
) -> Axes:
    """The rows on two components, with each group's 95% ellipse. A few rows get their `names`."""
    pair = _pair(model, components)
    cloud = _score_cloud(model, data, pair, group, names, lang)
    with _canvas(ax, lang) as canvas:
        row_figures.scores(canvas, model, cloud, pair, ellipses)
    return canvas.ax


def biplot(
    model: Model,
    data: Any,
    *,
    group: Any = None,
    components: tuple[int, int] = (1, 2),
    arrows: int = 10,
    names: bool | None = None,
    ax: Where = None,
    lang: str = "en",
) -> Axes:
    """The scores, with the loadings of at most so many columns as `arrows`."""
    pair = _pair(model, components)
    cloud = _score_cloud(model, data, pair, group, names, lang)
    with _canvas(ax, lang) as canvas:
        row_figures.biplot(canvas, model, cloud, pair, arrows)
    return canvas.ax


def correlation_circle(
    model: Model,
    data: Any,
    *,
    components: tuple[int, int] = (1, 2),
    arrows: int = 12,
    weights: Any = None,
    ax: Where = None,
    lang: str = "en",
) -> Axes:
    """Each column's correlations with two components. `data` is what the model was fitted to."""
    pair = _pair(model, components)
    found = correlations(_fitted(model, data, weights))[:, pair]
    with _canvas(ax, lang) as canvas:
        column_figures.correlation_circle(canvas, model, found, pair, arrows)
    return canvas.ax


def loadings(
    model: Model,
    *,
    components: int | Sequence[int] | None = None,
    columns: int = 20,
    ax: Where = None,
    lang: str = "en",
) -> Axes:
    """The weights of the heaviest `columns`: bars for one component, a table for several."""
    if components is None:
        components = range(1, min(max(model.n_components, 1), 5) + 1)
    chosen = _positions(model, np.atleast_1d(components).tolist())
    with _canvas(ax, lang) as canvas:
        column_figures.loadings(canvas, model, chosen, columns)
    return canvas.ax


def outliers(
    model: Model,
    data: Any,
    *,
    group: Any = None,
    alpha: float | None = None,
    weights: Any = None,
    ax: Where = None,
    lang: str = "en",
) -> Axes:
    """Hotelling's T² against squared prediction error, for fitted rows or new ones.

    An ordinary row passes each limit with probability `alpha`; by default, so rarely that a table
    without outliers has a 5% chance of any. Of a model that kept every component, those above the
    noise are used.
    """
    _positions(model, [1])
    samples = _samples(model, data)
    study = _study(model, samples, weights)
    study = study if model.noise_deviation else study.leading(auto_count(model))
    found = find_outliers(study, FALSE_ALARM / (2 * len(samples)) if alpha is None else alpha)
    cloud = _cloud(np.column_stack([found.t2, found.spe]), samples, group, False, lang)
    with _canvas(ax, lang) as canvas:
        limits = found.t2_limit, found.spe_limit
        row_figures.outlier_map(
            canvas, replace(cloud, named=found.rows[:8], keep=found.rows), limits
        )
    return canvas.ax


def images(
    model: Model,
    shape: Sequence[int] | None = None,
    *,
    count: int = 11,
    ax: Where = None,
    lang: str = "en",
) -> Axes:
    """The mean and `count` components as images: square, (height, width) or (height, width, 3)."""
    shape = column_figures.checked_shape(shape or [math.isqrt(model.n_features)] * 2, model)
    with _canvas(ax, lang) as canvas:
        column_figures.component_images(canvas, model, shape, count)
    return canvas.ax


def axes(
    model: Model,
    data: Any,
    *,
    columns: Sequence[Hashable] | None = None,
    group: Any = None,
    names: bool | None = None,
    ax: Where = None,
    lang: str = "en",
) -> Axes:
    """The data in two of its own `columns`, with the first axis in red and the second in green.

    By default they are the columns that weigh most in those axes.
    """
    samples, pair = _samples(model, data), _column_pair(model, columns)
    cloud = _cloud(geometry.as_analysed(model, samples, pair), samples, group, names, lang)
    with _canvas(ax, lang) as canvas:
        geometry.axes(canvas, model, cloud, pair)
    return canvas.ax


def projections(
    model: Model,
    data: Any,
    *,
    columns: Sequence[Hashable] | None = None,
    names: bool | None = None,
    ax: Where = None,
    lang: str = "en",
) -> Axes:
    """The data in two of its own `columns`, each row joined to its projection on the first axis."""
    _positions(model, [1])
    samples, pair = _samples(model, data), _column_pair(model, columns)
    cloud = _cloud(geometry.as_analysed(model, samples, pair), samples, None, names, lang)
    along = _study(model, samples).leading(1).scores[:, 0]
    with _canvas(ax, lang) as canvas:
        geometry.projections(canvas, model, cloud, along, pair)
    return canvas.ax


@contextmanager
def _canvas(ax: Where, lang: str) -> Iterator[Canvas]:
    if isinstance(ax, Canvas):
        yield ax
        return
    words, is_own_figure = Words(lang), ax is None
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=SIZE, layout="constrained").add_subplot()
    yield (canvas := Canvas(ax, words, is_own_figure))
    if canvas.lacks_font:
        warnings.warn(NO_CHINESE_FONT, stacklevel=4)


def _samples(model: Model, data: Any) -> Samples:
    return Samples.of(data, model.features)


def _study(model: Model, samples: Samples, weights: Any = None) -> Study:
    model = replace(model, missing="drop") if model.missing == "error" else model
    return Study(model, samples.data, samples.weights if weights is None else weights)


def _fitted(model: Model, data: Any, weights: Any) -> Study:
    study = _study(model, _samples(model, data), weights)
    if not study.is_fitted:
        raise InputError(
            "This figure needs the data that the model was fitted to, and these rows are not it."
            " Pass the same rows, with the same weights= if the fit had any."
        )
    return study


def _score_cloud(
    model: Model, data: Any, pair: list[int], group: Any, names: bool | None, lang: str
) -> Cloud:
    samples = _samples(model, data)
    points = _study(model, samples).leading(max(pair) + 1).scores[:, pair]
    return _cloud(points, samples, group, names, lang)


def _cloud(points: Array, samples: Samples, group: Any, names: bool | None, lang: str) -> Cloud:
    if isinstance(group, str):
        if group not in samples.labels.columns:
            raise InputError(
                f"The data has no label column {group!r}. Pass a value for each row, or one of its"
                f" labels: {abridged(map(repr, samples.labels.columns)) or 'it has none'}."
            )
        group = samples.labels[group]
    if group is not None and len(group) != len(points):
        raise InputError(
            f"group has {counted(len(group), 'value')} and the data {counted(len(points), 'row')}."
            " Give one for each row."
        )
    groups = None if group is None else Groups.of(as_labels(group), Words(lang))
    named = np.flatnonzero(~np.isnan(points).any(axis=1))
    if not len(named):
        raise InputError("Every row has a gap, so there is nothing to draw.")
    if not (names or (names is None and samples.id and len(named) <= _NAMED_UNASKED)):
        return Cloud(points, groups, samples.names)
    remoteness = np.hypot(*(points[named] - points[named].mean(axis=0)).T)
    return Cloud(points, groups, samples.names, named[np.argsort(-remoteness)[:_MOST_NAMED]])


def _positions(model: Model, components: Sequence[int]) -> list[int]:
    for number in components:
        if not isinstance(number, Integral) or not 1 <= number <= model.n_components:
            raise InputError(
                f"There is no PC{number}: components count from 1, and the model has"
                f" {model.n_components:,}. Choose another, or keep more in the fit."
            )
    return [number - 1 for number in components]


def _pair(model: Model, components: Sequence[int]) -> list[int]:
    if np.shape(components) != (2,) or components[0] == components[1]:
        raise InputError(f"Choose two different components, such as (1, 2), not {components!r}.")
    return _positions(model, components)


def _column_pair(model: Model, columns: Sequence[Hashable] | None) -> list[int]:
    known = list(model.features or range(model.n_features))
    if columns is None:  # The first two may well be an image's margin.
        _positions(model, [1])
        columns = [known[j] for j in sorted(leading_columns(model.components[:2], 2))]
    if len(set(columns)) != 2 or any(column not in known for column in columns):
        raise InputError(
            f"Choose two of the model's columns, not {abridged(map(repr, columns))}."
            f" It has {abridged(map(repr, known))}."
        )
    return [known.index(column) for column in columns]
