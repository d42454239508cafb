"""A label column as colours: a colour and a marker for each group, or a scale for a quantity."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
import polars as pl

from longaxis.analysis.study import share
from longaxis.blocks.block import Array
from longaxis.files.grid.numbers import read_numbers
from longaxis.present.words.catalogue import Words

# Both are made for readers with colour blindness: Okabe and Ito (2008), and Petroff (2021).
_FEW = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
_MANY = (
    *("#3f90da", "#ffa90e", "#bd1f01", "#94a4a2", "#832db6"),
    *("#a96b59", "#e76300", "#b9ac70", "#717581", "#92dadd"),
)
BLUE, GREEN, RED, GREY, INK = _FEW[0], _FEW[2], "#cc3311", "#b8bcc2", "#22262b"
MOST_GROUPS = 20
# A normal distribution in two dimensions has 95% of its mass within this many deviations.
ELLIPSE_RADIUS = math.sqrt(-2 * math.log(0.05))


class Outline(NamedTuple):
    """A group's ellipse in every pair of axes. Two waves trace it, if one lags behind the other by
    the angle whose cosine is their correlation.
    """

    means: Array
    deviations: Array
    lags: Array

    @staticmethod
    def of(rows: Array) -> Outline:
        means, size = rows.mean(axis=0), np.abs(rows).max() or 1.0
        covariance = np.atleast_2d(np.cov(((rows - means) / size).T))
        deviations = np.sqrt(np.diag(covariance))
        correlations = share(covariance, np.outer(deviations, deviations))
        return Outline(means, size * deviations, np.arccos(np.clip(correlations, -1, 1)))

    def ellipse(self) -> Array:
        """In the first two axes."""
        angles = np.linspace(0, 2 * np.pi, 91)[:, None] + self.lags[0, :2]
        return np.asarray(self.means[:2] + ELLIPSE_RADIUS * self.deviations[:2] * np.cos(angles))


@dataclass(frozen=True, eq=False)
class Groups:
    title: str
    codes: Array
    """Each row's place in `names`; or its value, if the label is a quantity and has no names."""
    names: list[str]
    has_rest: bool = False
    """Whether the last name stands for rows with no label, or with a rare one."""

    @staticmethod
    def of(labels: pl.Series, words: Words) -> Groups:
        labels = interpreted(labels)
        if labels.dtype.is_numeric() and _is_a_quantity(labels):
            return Groups(labels.name, labels.cast(pl.Float64).to_numpy(), [])
        text = labels.cast(pl.String)
        counts = text.drop_nulls().alias("name").value_counts()
        counts = counts.sort("count", "name", descending=[True, False])
        counts = counts.with_columns(value=pl.col("name").cast(pl.Float64, strict=False))
        kept = counts.head(len(_MANY) if len(counts) > MOST_GROUPS else MOST_GROUPS)
        names = kept.sort("value")["name"].to_list()
        if kept["value"].has_nulls():
            names.sort(key=_in_counting_order)
        places = text.cast(pl.Enum(names), strict=False).to_physical()
        codes = places.fill_null(len(names)).to_numpy().astype(int)
        if not places.has_nulls():
            return Groups(labels.name, codes, names)
        rest = words("common.others") if len(kept) < len(counts) else words("common.blank")
        return Groups(labels.name, codes, [*names, rest], True)

    @property
    def count(self) -> int:
        """How many real groups there are."""
        return len(self.names) - self.has_rest

    @property
    def colours(self) -> list[str]:
        palette = _FEW if self.count <= len(_FEW) else _MANY
        return [*islice(cycle(palette), self.count), *[GREY] * self.has_rest]

    def outlines(self, points: Array) -> list[Outline | None]:
        """One for each real group, or None where it has too few rows."""
        known = ~np.isnan(points[:, 0])
        members = (points[known & (self.codes == code)] for code in range(self.count))
        return [Outline.of(rows) if len(rows) > 3 else None for rows in members]


def interpreted(label: pl.Series) -> pl.Series:
    """A file's labels are text as written. Blank their gaps, and read a quantity as numbers."""
    if label.dtype != pl.String:
        return label
    # Among codes such as EU and APAC, NA is one more.
    is_a_code = label.head(1000).str.contains("^([A-Z]{2,5})?$").all()
    label = label.set(label.is_in([""] if is_a_code else ["", "NA", "N/A", "#N/A", "NaN"]), None)
    cells = label.fill_null("")
    for mark in ".,":
        if not read_numbers(cells.head(100), mark)[1].any():  # Most text shows at once.
            values, is_text = read_numbers(cells, mark)
            numbers = pl.Series(label.name, values, nan_to_null=True)
            if not is_text.any() and _is_a_quantity(numbers):
                return numbers
    return label


def _is_a_quantity(numbers: pl.Series) -> bool:
    """Too many values for groups; or, as with the ages of a dozen patients, too few repeats."""
    return numbers.drop_nulls().n_unique() > min(MOST_GROUPS, max(numbers.count() / 2, len(_FEW)))


def _in_counting_order(name: str) -> list[str | int]:
    """Site 2 comes before site 10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d{1,18})", name))]
