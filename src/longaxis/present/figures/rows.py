"""Figures with a point for each row: scores, the biplot and the outlier map."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from longaxis.fitted.model import Model
from longaxis.present.figures.canvas import Canvas
from longaxis.present.figures.columns import column_arrows
from longaxis.present.figures.points import ellipses, scatter
from longaxis.present.rows.cloud import Cloud
from longaxis.present.rows.groups import RED
from longaxis.present.words.naming import axis_title
from longaxis.present.words.numerals import number


def scores(
    canvas: Canvas, model: Model, cloud: Cloud, pair: Sequence[int] = (0, 1), outlines: bool = True
) -> None:
    """The rows in the plane of two components. `cloud` has their scores on those two."""
    _plane(canvas, model, pair)
    if outlines and cloud.groups:
        ellipses(canvas, cloud.points, cloud.groups)
    scatter(canvas, cloud)


def biplot(
    canvas: Canvas, model: Model, cloud: Cloud, pair: Sequence[int] = (0, 1), most: int = 10
) -> None:
    """Scores, and an arrow of loadings for each column: a row's value is its shadow on that."""
    _plane(canvas, model, pair)
    loadings = model.components[list(pair)].T
    reach = np.nanquantile(np.hypot(*cloud.points.T), 0.98) or 1.0
    stretch = float(f"{0.9 * reach / np.hypot(*loadings.T).max():.2g}")
    canvas.remark(canvas.words("figures.arrow_scale", stretch=number(stretch)))
    column_arrows(canvas, model, loadings * stretch, most)
    scatter(canvas, cloud, faint=True)
    canvas.ax.margins(0.1)


def outlier_map(canvas: Canvas, cloud: Cloud, limits: Sequence[float]) -> None:
    """Distance within the components against distance from them. `cloud` has T² and the error."""
    ax = canvas.ax
    canvas.titles(canvas.words("figures.t2"), canvas.words("figures.spe"))
    shown = cloud.points[scatter(canvas, cloud)]
    style: dict[str, Any] = {"color": RED, "linewidth": 0.9, "linestyle": (0, (4, 3))}
    for name, values, limit in zip("xy", shown.T, limits, strict=True):
        if not np.isfinite(limit):
            continue
        (ax.axvline if name == "x" else ax.axhline)(limit, **style)
        top = max(values.max(), limit)
        if top > 10 * limit:  # One wild row would press all the others into a corner.
            scale = ax.set_xscale if name == "x" else ax.set_yscale
            scale("symlog", linthresh=10 ** np.floor(np.log10(limit)), linscale=0.7)
            ax.set(**{f"{name}lim": (-0.01 * limit, 2 * top)})
        else:
            ax.set(**{f"{name}lim": (-0.03 * top, 1.12 * top)})


def _plane(canvas: Canvas, model: Model, pair: Sequence[int]) -> None:
    canvas.titles(*(axis_title(model, component, canvas.words) for component in pair))
    canvas.cross()
    canvas.equal_scales()
