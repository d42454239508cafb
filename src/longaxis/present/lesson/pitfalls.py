"""What introductions to PCA often get wrong, with this table's own numbers where they help."""

from collections.abc import Iterator

import numpy as np

from longaxis.blocks.block import Array
from longaxis.present.lesson.notation import coordinates
from longaxis.present.lesson.worked import Worked
from longaxis.present.pages.document import Block, Grid, Text


def pitfalls(w: Worked, example: str) -> Iterator[Block]:
    def point(name: str, **fields: str) -> Text:
        text = w.words(f"lesson.pitfall_{name}", **fields)
        return Text(text, w.words(f"lesson.lead_{name}"), "finding")

    yield point("signs", opposite=coordinates(-w.weights[0], w.hides_columns))
    if example == "students":
        yield point("misprints")
    yield point("units")
    yield point("regression")
    if w.columns == 2 and w.covariance[0, 0]:
        yield _three_lines(w, w.full.components[0])
    yield point("arrows")
    yield point("blur")


def _three_lines(w: Worked, axis: Array) -> Grid:
    angles = {
        "lesson.line_pca": np.arctan2(axis[1], axis[0]),
        "lesson.line_distances": least_distance_angle(w.centred(np.arange(w.rows))),
        "lesson.line_regression": np.arctan2(w.covariance[0, 1], w.covariance[0, 0]),
    }
    rows = [[w.words(key), f"{np.degrees(angle) % 180:.2f}°"] for key, angle in angles.items()]
    header = [w.words("lesson.minimises"), w.words("lesson.angle")]
    return Grid(w.words("lesson.three_lines"), header, rows)


def least_distance_angle(points: Array) -> float:
    """Of the lines through the origin, the one with the least sum of distances to the points.

    That sum is concave between the points' own angles, so the best line passes through a point.
    With all points turned into one half-plane and sorted, those before a line lie on one side.
    """
    angles = np.arctan2(points[:, 1], points[:, 0]) % np.pi
    order = np.argsort(angles)
    turned = (np.hypot(*points.T) * np.exp(1j * angles))[order]
    after_less_before = turned.sum() - 2 * turned.cumsum()
    distances = (after_less_before * np.exp(-1j * angles[order])).imag
    return float(angles[order][distances.argmin()])
