"""Figures of a fit, with Matplotlib. Each draws on `ax`, or on a new figure, and returns the axes.

>>> longaxis.plot.scores(model, table, group="species").figure.savefig("scores.pdf")

`model` is a `Model` or a fitted estimator, and `data` anything that `longaxis.fit` takes. Rows with
gaps that the model cannot score are left out. Components count from 1, as their names do. `group`
is the name of one of the table's other columns, or a value for each row: categories get colours and
markers, and a quantity a colour scale. `names` is the same, or True for the table's own.
`weights` are the rows' weights, if the fit had any.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from longaxis.analysis.outliers import outliers as find_outliers
from longaxis.analysis.quality import correlations
from longaxis.analysis.spectrum import with_more_components
from longaxis.fitting.assembly import auto_count
from longaxis.present.figures import columns as column_figures
from longaxis.present.figures import geometry, variance
from longaxis.present.figures import rows as row_figures
from longaxis.present.figures.request import Request, Where, checked_count
from longaxis.present.rows.cloud import FALSE_ALARM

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


def scree(
    model: Any, data: Any = None, *, weights: Any = None, ax: Where = None, lang: str = "en"
) -> Axes:
    """Each component's share of the variance, and the running total.

    Given the `data` that the model was fitted to, it also shows the components that were not kept.
    """
    asked = Request(model, data, ax, lang, weights)
    kept = asked.model.n_components if asked.model.noise_deviation else None
    shown = asked.model if data is None else with_more_components(asked.fitted)
    return asked.draw(variance.scree, shown, kept)


def scores(
    model: Any,
    data: Any,
    *,
    group: Any = None,
    components: tuple[int, int] = (1, 2),
    ellipses: bool = True,
    names: Any = None,
    ax: Where = None,
    lang: str = "en",
) -> Axes:
    """The rows on two components, with each group's 95% ellipse. A few rows get their `names`."""
    asked = Request(model, data, ax, lang)
    cloud = asked.cloud(asked.scores(pair := asked.pair(components)), group, names)
    return asked.draw(row_figures.scores, asked.model, cloud, pair, ellipses)


def biplot(
    model: Any,
    data: Any,
    *,
    group: Any = None,
    components: tuple[int, int] = (1, 2),
    arrows: int = 10,
    names: Any = None,
    ax: Where = None,
    lang: str = "en",
) -> Axes:
    """The scores, with the loadings of at most so many columns as `arrows`."""
    asked = Request(model, data, ax, lang)
    cloud = asked.cloud(asked.scores(pair := asked.pair(components)), group, names)
    return asked.draw(row_figures.biplot, asked.model, cloud, pair, checked_count(arrows, "arrows"))


def correlation_circle(
    model: Any,
    data: Any,
    *,
    components: tuple[int, int] = (1, 2),
    arrows: int = 12,
    weights: Any = None,
    ax: Where = None,
    lang: str = "en",
) -> Axes:
    """Each column's correlations with two components. `data` is what the model was fitted to."""
    asked = Request(model, data, ax, lang, weights)
    pair, arrows = asked.pair(components), checked_count(arrows, "arrows")
    found = correlations(asked.fitted)[:, pair]
    return asked.draw(column_figures.correlation_circle, asked.model, found, pair, arrows)


def loadings(
    model: Any,
    *,
    components: int | Sequence[int] | None = None,
    columns: int = 20,
    ax: Where = None,
    lang: str = "en",
) -> Axes:
    """The weights of the heaviest `columns`: bars for one component, a table for several."""
    asked = Request(model, None, ax, lang)
    first = range(min(asked.model.n_components, 5))
    chosen = first if components is None else asked.positions(components)
    return asked.draw(
        column_figures.loadings, asked.model, chosen, checked_count(columns, "columns")
    )


def outliers(
    model: Any,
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
    asked = Request(model, data, ax, lang, weights)
    study = asked.study
    study = study if study.model.noise_deviation else study.leading(auto_count(study.model))
    alpha = FALSE_ALARM / (2 * max(len(asked.samples), 1)) if alpha is None else alpha
    found = find_outliers(study, alpha)
    cloud = asked.cloud(np.column_stack([found.t2, found.spe]), group, False)
    cloud = replace(cloud, named=found.rows[:8], keep=found.rows)
    return asked.draw(row_figures.outlier_map, cloud, (found.t2_limit, found.spe_limit))


def images(
    model: Any,
    shape: Sequence[int] | None = None,
    *,
    count: int = 11,
    ax: Where = None,
    lang: str = "en",
) -> Axes:
    """The mean and `count` components as images: square, (height, width) or (height, width, 3)."""
    asked, count = Request(model, None, ax, lang), checked_count(count, "count", least=0)
    square = [math.isqrt(asked.model.n_features)] * 2
    shape = column_figures.checked_shape(square if shape is None else shape, asked.model)
    return asked.draw(column_figures.component_images, asked.model, shape, count)


def axes(
    model: Any,
    data: Any,
    *,
    columns: Sequence[Hashable] | None = None,
    group: Any = None,
    names: Any = None,
    ax: Where = None,
    lang: str = "en",
) -> Axes:
    """The data in two of its own `columns`, with the first axis in red and the second in green.

    By default they are the columns that weigh most in those axes.
    """
    asked = Request(model, data, ax, lang)
    points = geometry.as_analysed(asked.model, asked.samples, pair := asked.column_pair(columns))
    return asked.draw(geometry.axes, asked.model, asked.cloud(points, group, names), pair)


def projections(
    model: Any,
    data: Any,
    *,
    columns: Sequence[Hashable] | None = None,
    names: Any = None,
    ax: Where = None,
    lang: str = "en",
) -> Axes:
    """The data in two of its own `columns`, each row joined to its projection on the first axis."""
    asked = Request(model, data, ax, lang)
    points = geometry.as_analysed(asked.model, asked.samples, pair := asked.column_pair(columns))
    cloud, along = asked.cloud(points, None, names), asked.scores([0])[:, 0]
    return asked.draw(geometry.projections, asked.model, cloud, along, pair)
