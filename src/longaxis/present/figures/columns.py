"""Figures of how the columns make up the components."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.patches import Circle

from longaxis.blocks.block import Array
from longaxis.errors import InputError
from longaxis.fitted.model import Model
from longaxis.present.figures.canvas import SIZE, Canvas
from longaxis.present.rows.groups import BLUE, GREY, INK
from longaxis.present.words.naming import axis_title, feature_names, leading_columns, told_apart
from longaxis.present.words.numerals import percent

_DIVERGING = "RdBu_r"
_ORIGIN = np.zeros(2)


def column_arrows(canvas: Canvas, model: Model, tips: Array, most: int, colour: str = INK) -> None:
    """A named arrow for each column or, of many, for the longest in each direction."""
    lengths, names = np.hypot(*tips.T), feature_names(model)
    chosen = np.argsort(-lengths, kind="stable")
    if len(chosen) > most:
        sectors = (np.arctan2(*tips[chosen].T) % (2 * np.pi) * most / (2 * np.pi)).astype(int)
        leads = np.isin(np.arange(len(chosen)), np.unique(sectors, return_index=True)[1])
        leads &= lengths[chosen] > lengths.max() / 2
        chosen = chosen[np.argsort(~leads, kind="stable")[:most]]
        canvas.remark(canvas.words("figures.some_arrows", shown=most, columns=len(names)))
    for column, name in zip(chosen, told_apart([names[j] for j in chosen]), strict=True):
        canvas.arrow(_ORIGIN, tips[column], colour)
        canvas.label(tips[column], name, _ORIGIN)


def correlation_circle(
    canvas: Canvas, model: Model, correlations: Array, pair: Sequence[int] = (0, 1), most: int = 12
) -> None:
    """Each column's correlations with two components, which `correlations` has in its rows."""
    ax, tips = canvas.ax, np.nan_to_num(correlations)
    canvas.titles(*(axis_title(model, component, canvas.words) for component in pair))
    canvas.cross()
    ax.add_patch(Circle((0, 0), 1, fill=False, color="#777c83", linewidth=0.8))
    if len(tips) > most:
        is_dense = len(tips) > 2000
        size, alpha = (1.5, 0.35) if is_dense else (3, 0.8)
        ax.plot(*tips.T, "o", color=GREY, ms=size, mew=0, alpha=alpha, rasterized=is_dense)
    column_arrows(canvas, model, tips, most, BLUE)
    ticks = [-1, -0.5, 0, 0.5, 1]
    ax.set(xlim=(-1.45, 1.45), ylim=(-1.15, 1.15), xticks=ticks, yticks=ticks, aspect="equal")


def loadings(canvas: Canvas, model: Model, components: Sequence[int], most: int = 20) -> None:
    """The columns' weights: as bars for one component, and as a coloured table for several."""
    ax, weights = canvas.ax, model.components[list(components)]
    columns, all_names = leading_columns(weights, most), feature_names(model)
    if len(weights) == 1:
        columns = columns[np.argsort(-weights[0, columns], kind="stable")]
    names = told_apart([all_names[column] for column in columns])
    ax.set_yticks(range(len(names)), names, **canvas.font(*names))
    canvas.resize(SIZE[0], 1.1 + max(min(0.5 * len(names), 2.9), 0.2 * len(names)))
    if len(weights) == 1:
        bars = weights[0, columns]
        ax.barh(
            range(len(names)), bars, 0.7, color=colormaps[_DIVERGING](np.where(bars > 0, 0.8, 0.2))
        )
        ax.axvline(0, color=INK, linewidth=0.8)
        axis = axis_title(model, components[0], canvas.words)
        canvas.titles(canvas.words("figures.loading_on", axis=axis), "")
    else:
        _coloured_table(canvas, weights[:, columns].T)
        shares = (percent(model.explained_variance_ratio[j]) for j in components)
        titles = [f"PC{j + 1}\n{share}" for j, share in zip(components, shares, strict=True)]
        ax.set_xticks(range(len(titles)), titles)
        ax.tick_params(axis="x", length=0)
        ax.spines["bottom"].set_visible(False)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    if len(names) < len(all_names):
        canvas.remark(canvas.words("figures.heaviest", shown=len(names), columns=len(all_names)))


def _coloured_table(canvas: Canvas, table: Array) -> None:
    largest = float(np.abs(table).max())
    style: dict[str, Any] = {"cmap": _DIVERGING, "vmin": -largest, "vmax": largest}
    edges = (np.arange(count + 1) - 0.5 for count in table.shape[::-1])
    cells = canvas.ax.pcolormesh(*edges, table, edgecolors="white", linewidth=1, **style)
    canvas.colour_bar(cells, canvas.words("figures.loading"))
    decimals = 2 if largest > 0.2 else 3
    for (row, column), weight in np.ndenumerate(table) if table.shape[1] <= 8 else ():
        colour = "white" if abs(weight) > 0.6 * largest else INK
        text = f"{weight:z.{decimals}f}".replace("-", "−")
        canvas.text(column, row, text, ha="center", va="center", color=colour, in_layout=False)


def checked_shape(shape: Sequence[int], model: Model) -> tuple[int, ...]:
    shape = np.ravel(shape).tolist()
    are_lengths = len(shape) > 1 and all(isinstance(side, int) and side > 0 for side in shape)
    if not are_lengths or math.prod(shape) != model.n_features or shape[2:] not in ([], [3]):
        raise InputError(
            f"Rows of {model.n_features:,} values are not images of {' by '.join(map(str, shape))}."
            " Give the height and width (and 3, for colour), and leave out any column of labels."
        )
    return tuple(shape)


def component_images(canvas: Canvas, model: Model, shape: Sequence[int], most: int = 11) -> None:
    """The mean and the first components, each folded back into a picture of this shape."""
    ax, (height, width) = canvas.ax, shape[:2]
    tiles = [(canvas.words("figures.mean"), _as_grey(model.mean.reshape(shape)))]
    for j, component in enumerate(model.components[:most]):
        signed = component.reshape(shape) / np.abs(component).max()
        picture = colormaps[_DIVERGING]((1 + signed) / 2) if len(shape) == 2 else (1 + signed) / 2
        tiles.append((axis_title(model, j, canvas.words), picture))
    across = min(len(tiles), 4)
    down, step = -(-len(tiles) // across), np.array([1.08 * width, height + 0.24 * width])
    for at, (title, picture) in enumerate(tiles):
        left, top = step * (at % across, at // across)
        ax.imshow(picture, extent=(left, left + width, top + height, top), interpolation="none")
        canvas.text(left + width / 2, top - 0.04 * width, title, ha="center", va="bottom")
    right, bottom = step * (across - 1, down - 1) + (width, height)
    ax.set(xlim=(0, right), ylim=(bottom, -0.2 * width))
    ax.set_axis_off()
    ax.set_anchor("W")
    canvas.resize(
        1.1 * across + 1.1, float(np.clip(1.1 * across * (bottom + 0.2 * width) / right, 1.8, 9))
    )
    if len(shape) == 2:
        scale = ScalarMappable(Normalize(-1, 1), _DIVERGING)
        canvas.colour_bar(scale, canvas.words("figures.relative_loading"))


def _as_grey(picture: Array) -> Array:
    picture = (picture - picture.min()) / (np.ptp(picture) or 1)
    return picture if picture.ndim == 3 else np.dstack([picture] * 3)
