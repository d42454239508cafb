"""Clouds of rows: what is drawn of them, and how their groups are told apart."""

from __future__ import annotations

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from longaxis.blocks.block import Array
from longaxis.present.figures.canvas import SOFT, Canvas
from longaxis.present.rows.cloud import Cloud, thinned
from longaxis.present.rows.groups import BLUE, GREY, Groups
from longaxis.present.words.naming import shortened, told_apart

_MARKERS = {"o": 1, "^": 1.2, "s": 0.9, "D": 0.85, "v": 1.2, "P": 1.2, "X": 1.2}  # To look equal.
_MOST_VECTOR_POINTS = 2000


def scatter(canvas: Canvas, cloud: Cloud, faint: bool = False) -> Array:
    """Draw the points with their legend and names, and return the rows that were drawn."""
    named = np.fromiter(cloud.named, int)
    keep = named if cloud.keep is None else cloud.keep
    shown = thinned(cloud.points, cloud.groups, keep) if cloud.shown is None else cloud.shown
    points, groups = cloud.points[shown], cloud.groups
    size = float(np.clip(15 * len(shown) ** -0.22, 1.8, 6))
    style: dict[str, Any] = {
        "alpha": (0.9 if size > 5 else 0.75 if size > 2.5 else 0.6) * (0.65 if faint else 1),
        "rasterized": len(shown) > _MOST_VECTOR_POINTS,
    }
    if groups is None:
        canvas.ax.plot(*points.T, "o", color=BLUE, ms=size, mew=0, **style)
    elif groups.names:
        _by_group(canvas, points, groups.codes[shown], groups, size, style)
    else:
        _by_quantity(canvas, points, groups.codes[shown], groups.title, {"s": size**2, **style})
    canvas.labels.avoid(points)
    if cloud.names:
        middle = points.mean(axis=0)
        look = {"fontsize": 6.5, "color": SOFT} if len(named) > 15 else {}
        for row, name in zip(named, told_apart(cloud.names(named), 16), strict=True):
            canvas.label(cloud.points[row], name, middle, **look)
        if 0 < len(named) < len(shown):
            x, y = cloud.points[named].T
            canvas.ax.scatter(x, y, s=60, fc="none", ec=SOFT, lw=0.6, zorder=3)
    if len(shown) < (rows := np.count_nonzero(~np.isnan(cloud.points[:, 0]))):
        canvas.remark(canvas.words("figures.thinned", shown=len(shown), rows=rows))
    return shown


def ellipses(canvas: Canvas, points: Array, groups: Groups) -> None:
    """Outline each group, from all its rows."""
    is_crowded, names = groups.count > 6, told_apart(groups.names, 16)
    for code, outline in enumerate(groups.outlines(points)):
        if outline is None:
            continue
        colour = groups.colours[code]
        look = {"fc": (colour, 0), "zorder": 3} if is_crowded else {"fc": (colour, 0.07)}
        canvas.ax.fill(*outline.ellipse().T, ec=colour, lw=1, **look)
        if is_crowded:  # So many colours are hard to match with a legend.
            canvas.label(outline.means, names[code], fontweight="bold", fontsize="medium")


def _by_group(
    canvas: Canvas, points: Array, codes: Array, groups: Groups, size: float, style: dict[str, Any]
) -> None:
    looks: list[dict[str, Any]] = [
        {"color": colour, "marker": marker, "ms": size * _MARKERS[marker], "mew": 0, "ls": ""}
        for colour, marker in zip(groups.colours, cycle(_MARKERS))
    ]
    # In a dense cloud the groups take turns, or the last one would hide the others.
    layers = 6 if style["rasterized"] else 1
    for layer in range(layers):
        some, their_codes = points[layer::layers], codes[layer::layers]
        for code in np.argsort(-np.bincount(codes, minlength=len(looks)), kind="stable"):
            canvas.ax.plot(*some[their_codes == code].T, **looks[code], **style)
    handles = [Line2D([], [], **{**look, "ms": 6 * _MARKERS[look["marker"]]}) for look in looks]
    canvas.legend(handles, told_apart(groups.names), shortened(groups.title))


def _by_quantity(
    canvas: Canvas, points: Array, values: Array, title: str, style: dict[str, Any]
) -> None:
    is_known = np.isfinite(values)
    canvas.ax.scatter(*points[~is_known].T, color=GREY, lw=0, **style)
    x, y = points[is_known].T
    dots = canvas.ax.scatter(x, y, c=values[is_known], cmap="viridis", lw=0, **style)
    canvas.colour_bar(dots, shortened(title))
