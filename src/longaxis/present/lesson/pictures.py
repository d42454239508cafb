"""The lesson's pictures. Nothing is drawn, and Matplotlib is not imported, for the terminal."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from longaxis.blocks.block import Array
from longaxis.present.lesson.worked import Worked
from longaxis.present.pages.document import Block, Picture, Widget
from longaxis.present.rows.cloud import NAMED_UNASKED, Cloud, thinned

if TYPE_CHECKING:
    from longaxis.present.figures.canvas import Canvas

_MOST_JOINED_POINTS = 150


def turner(w: Worked) -> Iterator[Block]:
    """A line to turn through two columns: of more, the pair with the most slanted cloud."""
    variances = np.diag(w.covariance)
    if np.count_nonzero(variances) < 2:
        return
    slants = {
        (i, j): abs(w.covariance[i, j]) / (variances[i] + variances[j])
        for i, j in combinations(np.flatnonzero(variances), 2)
    }
    pair = list(max(slants, key=slants.__getitem__))
    covariance = w.covariance[np.ix_(pair, pair)]
    rows = thinned(w.scores[:, :0], most=_MOST_JOINED_POINTS)
    (xx, xy), (_, yy) = covariance
    data = {
        "names": [w.column_names[column] for column in pair],
        "points": w.centred(rows)[:, pair].tolist(),
        "covariance": covariance.tolist(),
        "best": np.degrees(np.arctan2(2 * xy, xx - yy) / 2),  # Where the variance's slope is zero.
    }
    caption = w.words.joined(
        w.words("lesson.turn"),
        w.words("lesson.turn_two_columns" if w.columns > 2 else "lesson.turn_to_first_axis"),
        w.words("lesson.turn_some_rows", count=len(rows)) if len(rows) < w.rows else "",
    )
    yield Widget("turner", caption, data)


def axes(w: Worked) -> Iterator[Block]:
    def draw(canvas: Canvas) -> None:
        from longaxis.present.figures import geometry

        geometry.axes(canvas, w.full, _in_own_columns(w))

    if w.columns == 2:
        yield Picture("axes", w.words("lesson.caption_axes"), draw)


def scree(w: Worked) -> Iterator[Block]:
    def draw(canvas: Canvas) -> None:
        from longaxis.present.figures import variance

        variance.scree(canvas, w.full, w.kept)

    if w.columns > 2:
        yield Picture("scree", w.words("lesson.caption_scree"), draw)


def projected(w: Worked) -> Iterator[Block]:
    def projections(canvas: Canvas) -> None:
        from longaxis.present.figures import geometry

        geometry.projections(canvas, w.full, _in_own_columns(w), w.scores[:, 0])

    def scores(canvas: Canvas) -> None:
        from longaxis.present.figures import rows

        both = w.scores if w.kept > 1 else w.full.leading(2).scores(w.samples.data)
        rows.scores(canvas, w.full, _cloud(w, np.asarray(both)[:, :2]))

    if w.columns == 2:
        yield Picture("projections", w.words("lesson.caption_projections"), projections)
    if w.full.n_components > 1:
        yield Picture("scores", w.words("lesson.caption_scores"), scores)


def _in_own_columns(w: Worked) -> Cloud:
    from longaxis.present.figures.geometry import as_analysed

    return _cloud(w, as_analysed(w.full, w.samples, (0, 1)))


def _cloud(w: Worked, points: Array) -> Cloud:
    named = range(w.rows if w.rows <= NAMED_UNASKED else 0)
    return Cloud(points, names=w.samples.names, named=named)
