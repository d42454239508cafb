"""What the first rows of a table hold, and where its data starts."""

from dataclasses import dataclass, field

import numpy as np

from longaxis.files.grid.cells import Cells, Floats, Mask
from longaxis.files.grid.numbers import read_with_either_mark


@dataclass(frozen=True)
class Sample:
    """The first rows as a rectangle, with what kind of thing each cell holds."""

    cells: Cells
    values: Floats
    is_text: Mask

    @classmethod
    def of(cls, cells: Cells, width: int, na: tuple[str, ...]) -> "Sample":
        values, is_text = read_with_either_mark(cells.take(np.arange(width)), na)
        return cls(cells, values.reshape(-1, width), is_text.reshape(-1, width))

    def __getitem__(self, rows: slice | Mask) -> "Sample":
        return Sample(self.cells[rows], self.values[rows], self.is_text[rows])

    @property
    def is_number(self) -> Mask:
        return ~np.isnan(self.values)

    @property
    def numeric_columns(self) -> Mask:
        """Numbers need only tie with text, so that a typo cannot demote a column."""
        numbers = self.is_number.sum(axis=0)
        return np.asarray((numbers > 0) & (numbers >= self.is_text.sum(axis=0)))


@dataclass(frozen=True)
class Layout:
    """Where a table's data is, and what its columns are called."""

    names: list[str]
    unnamed: Mask
    body: Sample
    """The first rows of data."""
    first_line: int
    header: list[str] = field(default_factory=list)
    """The header's cells as written, if there is one."""
    notes: list[str] = field(default_factory=list)
