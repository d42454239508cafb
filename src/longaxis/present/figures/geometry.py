"""PCA seen in the data's own coordinates: the axes as arrows, and the rows' projections."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from longaxis.blocks.block import Array
from longaxis.fitted.model import Model
from longaxis.present.figures.canvas import SIZE, Canvas
from longaxis.present.figures.points import scatter
from longaxis.present.rows.cloud import Cloud, thinned
from longaxis.present.rows.groups import BLUE, GREEN, RED
from longaxis.present.rows.samples import Samples
from longaxis.present.words.naming import axis_title, feature_names, told_apart

_ARROW_DEVIATIONS, _MOST_JOINS = 2, 1000
_SHORTEST = 0.25  # Beside the first arrow. A shorter one would be lost among the points.


def as_analysed(model: Model, samples: Samples, columns: Sequence[int]) -> Array:
    """Two columns in the units where the axes are perpendicular: standardised, if they were."""
    pair = list(columns)
    values = samples.columns(pair, model.n_features)
    values[np.isnan(values).any(axis=1)] = np.nan
    return values if model.scale is None else (values - model.mean[pair]) / model.scale[pair]


def axes(canvas: Canvas, model: Model, cloud: Cloud, columns: Sequence[int] = (0, 1)) -> None:
    """The first axis in red and the second in green, each two standard deviations long."""
    centre = _frame(canvas, model, cloud, columns)
    for j, colour in zip(range(model.n_components), (RED, GREEN), strict=False):
        length = max(model.deviations[j], _SHORTEST * model.deviations[0]) * _ARROW_DEVIATIONS
        tip = centre + length * model.components[j, list(columns)]
        canvas.arrow(centre, tip, colour, width=2)
        title = axis_title(model, j, canvas.words)
        canvas.label(tip, title, centre, color=colour, fontweight="bold")
        if model.deviations[j] < _SHORTEST * model.deviations[0]:
            canvas.remark(canvas.words("figures.lengthened"))
    scatter(canvas, cloud, faint=len(cloud.points) > 50)


def projections(
    canvas: Canvas, model: Model, cloud: Cloud, scores: Array, columns: Sequence[int] = (0, 1)
) -> None:
    """Each row joined to its foot on the first axis. `scores` are the unwhitened ones on that."""
    ax, words = canvas.ax, canvas.words
    centre, direction = _frame(canvas, model, cloud, columns), model.components[0, list(columns)]
    points = np.where(np.isnan(scores)[:, None], np.nan, cloud.points)
    shown = scatter(canvas, replace(cloud, points=points, shown=thinned(points, most=_MOST_JOINS)))
    feet = centre + scores[shown, None] * direction
    joins = np.stack([cloud.points[shown], feet], axis=1)
    ax.add_collection(LineCollection(list(joins), color="#8b9097", lw=0.7, zorder=1))
    ends = centre + 1.15 * np.outer([np.nanmin(scores), np.nanmax(scores)], direction)
    (line,) = ax.plot(*ends.T, color=RED, lw=1.3, zorder=1.5)
    (dots,) = ax.plot(*feet.T, "o", color=RED, mfc="white", ms=4.5 if len(feet) < 50 else 2.5)
    canvas.labels.avoid(np.linspace(ends[0], ends[1], 80))
    handles = [Line2D([], [], color=BLUE, marker="o", ls="", ms=5), dots, line]
    names = [words("figures.row"), words("figures.projection"), axis_title(model, 0, words)]
    canvas.legend(handles, names)


def _frame(canvas: Canvas, model: Model, cloud: Cloud, columns: Sequence[int]) -> Array:
    """Title the axes, and return the mean."""
    names = told_apart([feature_names(model)[column] for column in columns])
    if model.scale is not None:
        key = "figures.standardised" if model.column_weights is None else "figures.weighted"
        names = [canvas.words(key, name=name) for name in names]
    canvas.titles(*names)
    if model.n_features > 2:
        canvas.remark(canvas.words("figures.two_columns", columns=model.n_features))
    canvas.equal_scales()
    across, up = np.nanmax(cloud.points, axis=0) - np.nanmin(cloud.points, axis=0)
    canvas.resize(SIZE[0], SIZE[1] - (up < across / 2))
    canvas.ax.margins(0.1)
    return model.mean[list(columns)] if model.scale is None else np.zeros(2)
