"""Rows of text cells, before anything is known about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

MOST_SAMPLE_ROWS = 1000


def matching(text: pl.Series, pattern: str) -> Mask:
    return text.str.contains(pattern).fill_null(False).to_numpy()


def as_text(numbers: Floats) -> pl.Series:
    """Numbers as a spreadsheet shows them, with every digit: 12 rather than 12.0."""
    return pl.Series(numbers, nan_to_null=True).cast(pl.String).str.strip_suffix(".0").fill_null("")


@dataclass(frozen=True)
class Cells:
    """Rows of any lengths, laid end to end in one series.

    One series, rather than one a column, makes the cost of every step depend on the number of
    cells alone: a million columns are as quick as a million rows.
    """

    text: pl.Series
    starts: Indices
    counts: Indices
    lines: Indices
    """Where each row stands in its file, counted from 1."""

    @classmethod
    def of(cls, text: pl.Series, counts: ArrayLike, lines: ArrayLike) -> Self:
        lengths = np.asarray(counts, np.intp)
        return cls(text, lengths.cumsum() - lengths, lengths, np.asarray(lines, np.intp))

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[str]], lines: ArrayLike) -> Self:
        text = pl.Series(list(chain.from_iterable(rows)), dtype=pl.String)
        return cls.of(text, [len(row) for row in rows], lines)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice | NDArray[Any]) -> "Cells":
        return Cells(self.text, self.starts[rows], self.counts[rows], self.lines[rows])

    def row(self, index: int) -> pl.Series:
        return self.text.slice(int(self.starts[index]), int(self.counts[index]))

    def shifted(self, columns: int) -> "Cells":
        """The same rows without their first columns."""
        return Cells(self.text, self.starts + columns, self.counts - columns, self.lines)

    def take(self, columns: ArrayLike) -> pl.Series:
        """The cells of some columns, row after row. A row that is too short gives blanks."""
        wanted = np.asarray(columns, np.intp)
        present = wanted < self.counts[:, None]
        index = self.starts[:, None] + wanted
        if present.all():
            return self.text.gather(index.ravel())
        padded = self.text.extend_constant("", 1)
        return padded.gather(np.where(present, index, len(self.text)).ravel())

    def head(self) -> "Cells":
        """Enough rows to guess from, and few enough that guessing takes no time."""
        return self[: sample_size(int(self.counts.max(initial=1)))]


def sample_size(width: int) -> int:
    return min(max(100_000 // width, 16), MOST_SAMPLE_ROWS)
