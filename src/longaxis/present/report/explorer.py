"""The interactive score plot: the data that `templates/explorer.js` draws."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from longaxis.blocks.block import Array
from longaxis.present.pages.document import Block, Widget
from longaxis.present.report.subject import Subject
from longaxis.present.rows.groups import BLUE, ELLIPSE_RADIUS, GREY, Groups
from longaxis.present.words.naming import axis_title, shortened, told_apart

_MOST_COLOURINGS = 8
_TOOLS = {  # Plotly's own titles for its buttons.
    "zoom": "Zoom",
    "pan": "Pan",
    "fit": "Autoscale",
    "reset": "Reset camera to default",
    "save": "Download plot as a PNG",
}


def explorer(s: Subject) -> Iterator[Block]:
    t, scores, shown = s.words, s.study.scores, s.shown
    if scores.shape[1] < 2:
        return
    is_unusual = np.isin(shown, s.unusual)
    colourings = sorted(s.colourings, key=lambda groups: groups is not s.groups)
    data = {
        "axes": [axis_title(s.model, component, t) for component in range(scores.shape[1])],
        "scores": [_compact(column) for column in scores[shown].T],
        "names": [shortened(name, 40) for name in s.samples.names(shown)],
        "unusual": np.flatnonzero(is_unusual).tolist(),
        "colourings": [_colouring(g, scores, shown) for g in colourings[:_MOST_COLOURINGS]],
        "is_coloured": s.groups is not None,
        "style": {"plain": BLUE, "blank": GREY, "radius": ELLIPSE_RADIUS},
        "words": {
            "unusual": t("report.ringed"),
            "tools": {title: t(f"report.tool_{key}") for key, title in _TOOLS.items()},
        },
    }
    caption = t("report.caption_explorer")
    if len(shown) < s.scored:
        caption = t.joined(caption, t("report.thinned", shown=len(shown), rows=s.scored))
        if len(s.unusual):
            kept = "report.all_outliers" if is_unusual.sum() == len(s.unusual) else "report.worst"
            caption = t.joined(caption, t(kept, count=int(is_unusual.sum())))
    yield Widget("explorer", caption, data)


def _colouring(groups: Groups, scores: Array, shown: Array) -> dict[str, Any]:
    return {
        "title": shortened(groups.title),
        "names": told_apart(groups.names),
        "colours": groups.colours,
        "codes": groups.codes[shown].tolist() if groups.names else _compact(groups.codes[shown]),
        "outlines": [
            outline and [part.tolist() for part in outline] for outline in groups.outlines(scores)
        ],
    }


def _compact(values: Array) -> list[float | None]:
    """To a ten-thousandth of a typical deviation, which is finer than a screen can show."""
    is_known = np.isfinite(values)
    known = values[is_known]
    spread = np.median(np.abs(known - np.median(known))) if len(known) else 0
    decimals = int(np.clip(4 - np.floor(np.log10(spread or 1e-6)), -300, 300))
    return [
        v if ok else None for v, ok in zip(values.round(decimals).tolist(), is_known, strict=True)
    ]
