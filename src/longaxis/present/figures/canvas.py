"""The house style: one Matplotlib axes, with text that is always literal and always has a font."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.patches import FancyArrowPatch
from matplotlib.text import Text

from longaxis.blocks.block import Array
from longaxis.present.figures.fonts import chinese_family
from longaxis.present.figures.labels import Labels
from longaxis.present.rows.groups import GREY, INK
from longaxis.present.words.catalogue import Words
from longaxis.present.words.naming import is_chinese, shortened
from longaxis.text import terminal_width

SIZE = (5.2, 4.0)
SMALL, SOFT = "small", "#555a61"


@dataclass
class Canvas:
    ax: Axes
    words: Words
    is_own_figure: bool = True
    """Whether the figure may be resized, which a user's own may not."""
    has_chinese: bool = field(default=False, init=False)
    _last_remark: Text | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self.ax.spines[["top", "right"]].set_visible(False)
        self.ax.tick_params(labelsize=SMALL, length=3)
        # A factor such as 1e6 stands over the ticks, clear of a legend.
        self.ax.yaxis.get_offset_text().set(ha="right", fontsize=SMALL)
        self.ax.xaxis.get_offset_text().set(fontsize=SMALL)

    @property
    def lacks_font(self) -> bool:
        return self.has_chinese and chinese_family() is None

    def resize(self, across: float, up: float) -> None:
        if self.is_own_figure and (figure := self.ax.get_figure(root=True)):
            figure.set_size_inches(across, up)

    def font(self, *texts: str) -> dict[str, Any]:
        """What draws these texts as they are, dollar signs and Chinese included."""
        families = list(rcParams["font.family"])
        if any(map(is_chinese, texts)):
            families += filter(None, [chinese_family()])
            self.has_chinese = True
        return {"fontfamily": families, "parse_math": False, "usetex": False}

    def titles(self, x: str, y: str) -> None:
        self.ax.set_xlabel(x, **self.font(x))
        self.ax.set_ylabel(y, **self.font(y))

    def text(self, x: float, y: float, text: str, **style: Any) -> Text:
        return self.ax.text(x, y, text, **{"fontsize": SMALL, **self.font(text), **style})

    def remark(self, text: str) -> None:
        """A line under the axes, on how the figure was drawn."""
        above = self._last_remark or self.ax.xaxis.label
        style = {"ha": "center", "va": "top", "fontsize": 7.5, "color": SOFT, **self.font(text)}
        style |= {"xycoords": above, "textcoords": "offset points"}
        self._last_remark = self.ax.annotate(text, (0.5, 0), (0, -3), **style)

    def legend(self, handles: Sequence[Artist], names: Sequence[str], title: str = "") -> None:
        """A legend that covers no data: above the axes if it is short, or else beside them."""
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}
        if sum(terminal_width(name) + 5 for name in names) < 60:
            place = {"loc": "lower left", "bbox_to_anchor": (0, 1.01), "ncols": len(names)}
        else:
            self.resize(SIZE[0] + 0.1 * min(max(map(terminal_width, [title, *names])), 12), SIZE[1])
        legend = self.ax.legend(
            handles,
            names,
            title=title,
            fontsize=SMALL,
            title_fontsize=SMALL,
            alignment="left",
            frameon=False,
            borderaxespad=0,
            handlelength=1.4,
            handletextpad=0.4,
            columnspacing=1.2,
            **place,
        )
        for text in (*legend.get_texts(), legend.get_title()):
            text.set(**self.font(text.get_text()))

    def colour_bar(self, colours: ScalarMappable, title: str) -> None:
        place = self.ax.inset_axes((1.03, 0, 0.035, 1))
        bar = Colorbar(place, colours)
        bar.set_label(title, fontsize=SMALL, **self.font(title))
        place.tick_params(labelsize=SMALL, length=2)
        place.spines["outline"].set_visible(False)

    def equal_scales(self) -> None:
        # Axes that share both scales with others cannot change their limits to suit.
        is_tied = len(self.ax.get_shared_x_axes().get_siblings(self.ax)) > 1
        is_tied |= len(self.ax.get_shared_y_axes().get_siblings(self.ax)) > 1
        self.ax.set_aspect("equal", adjustable="box" if is_tied else "datalim")

    def cross(self) -> None:
        for line in (self.ax.axhline, self.ax.axvline):
            line(0, color=GREY, linewidth=0.6, zorder=0)

    def arrow(self, start: Array, end: Array, colour: str = INK, width: float = 1.1) -> None:
        style: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 7 + 3 * width}
        style |= {"shrinkA": 0, "shrinkB": 0, "color": colour, "linewidth": width, "zorder": 4}
        self.ax.add_artist(FancyArrowPatch(tuple(start), tuple(end), **style))
        self.ax.update_datalim([start, end])
        self.labels.avoid(np.linspace(start, end, 40), weight=4)

    def label(self, point: Array, name: str, away_from: Array | None = None, **style: Any) -> None:
        """Name a point: beside it, facing `away_from`, or else on it. Earlier names come first."""
        name = shortened(name)
        text = Text(text=name, **{"fontsize": SMALL, "color": INK, **self.font(name), **style})
        self.labels.add(text, point, away_from)

    @cached_property
    def labels(self) -> Labels:
        labels = Labels()
        self.ax.add_artist(labels)
        return labels
