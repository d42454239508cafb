"""The scree plot."""

from typing import Any

import numpy as np
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from longaxis.blocks.block import Array
from longaxis.fitted.model import Model
from longaxis.present.figures.canvas import SIZE, SMALL, SOFT, Canvas
from longaxis.present.rows.groups import BLUE, GREY, INK
from longaxis.present.words.numerals import percent

_MOST_NUMBERED, _MOST_BARS = 8, 60


def scree(canvas: Canvas, model: Model, kept: int | None = None, most: int = 30) -> None:
    """Each component's share of the variance, and the running total, on one scale."""
    ax, words = canvas.ax, canvas.words
    shares = model.explained_variance_ratio[: max(most, 5 * (kept or 0) // 4)]
    numbers, totals, kept = np.arange(1, len(shares) + 1), shares.cumsum(), kept or len(shares)
    canvas.resize(SIZE[0], SIZE[1] - 0.5)
    for part, colour in ((slice(kept), BLUE), (slice(kept, None), GREY)):
        if len(shares) <= _MOST_BARS:
            ax.bar(numbers[part], shares[part], 0.72, color=colour)
        else:
            ax.fill_between(numbers[part], shares[part], step="mid", color=colour, linewidth=1)
    size = 4 if len(shares) <= _MOST_NUMBERED else 2.5 if len(shares) <= most else 0
    (line,) = ax.plot(numbers, totals, "o-", color=INK, linewidth=1.1, markersize=size)
    _write_numbers(canvas, shares, kept)

    entries = {words("figures.share"): Patch(color=BLUE)}
    if kept < len(shares):
        entries = {
            words("figures.kept"): Patch(color=BLUE),
            words("figures.not_kept"): Patch(color=GREY),
        }
    canvas.legend([*entries.values(), line], [*entries, words("figures.total")])
    canvas.titles(words("figures.component"), words("figures.share_of_variance"))
    ax.set(xlim=(0.5 - len(shares) / 100, len(shares) + 0.6), ylim=(0, 1.1 * totals[-1]))
    ax.xaxis.set_major_locator(MaxNLocator(9, integer=True, steps=[1, 2, 5], min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1, None if totals[-1] < 0.1 else 0))
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5]))
    if len(shares) < model.n_components:
        canvas.remark(words("figures.first_components", count=len(shares)))


def _write_numbers(canvas: Canvas, shares: Array, kept: int) -> None:
    def write(at: int, value: float, offset: tuple[float, float], **style: Any) -> None:
        style |= {"textcoords": "offset points", "fontsize": SMALL, "in_layout": False}
        canvas.ax.annotate(percent(value), (at + 1, value), offset, **style)

    totals = shares.cumsum()
    if len(shares) > _MOST_NUMBERED:
        canvas.ax.plot(kept, totals[kept - 1], "o", color=INK, markersize=5)
        is_early = kept < len(shares) / 4  # Then there is no room on its left.
        offset, side = ((5, -12), "left") if is_early else ((2, 6), "right")
        if is_early and totals[kept - 1] < totals[-1] / 8:  # Nor is there any below it.
            offset = (-4, 20)
        write(kept - 1, totals[kept - 1], offset, ha=side)
        return
    for at, total in enumerate(totals):
        write(at, total, (7, 6), ha="right")  # To the left, where the line is lower.
        if total - shares[at] > 0.12:
            write(at, shares[at], (0, 3), ha="center", color=SOFT)
