"""A table's gaps, looked at where their lines and columns are known."""

from collections.abc import Sequence

import numpy as np

from longaxis.files.grid.block import Block, Tally
from longaxis.files.grid.cells import Floats, Indices, Mask
from longaxis.files.wording import Origin, quoted
from longaxis.text import abridged, counted

_MISSING = (
    "a value is missing. Fill it in, estimate it with --missing impute, or leave such rows out "
    "with --missing drop."
)
_INFINITE = "the value is infinite. Correct it, or make it NA."


class Gaps:
    """What one pass found, and what `missing` made of it."""

    def __init__(self, origin: Origin, features: Sequence[str], missing: str) -> None:
        self.origin, self.features, self.missing = origin, features, missing
        self._dropped, self._filled = Tally(), Tally()
        self._kept = 0
        self._counts = np.zeros(len(features), np.int64)

    def usable_rows(self, block: Block) -> Mask:
        """Those that get results. Infinity is an error, and so is a gap if `missing` says so."""
        usable = np.ones(len(block), bool)
        rows, columns, values = _not_finite(block)
        if len(rows):
            for at in np.flatnonzero(np.isinf(values) | (self.missing == "error"))[:1]:
                problem = _MISSING if np.isnan(values[at]) else _INFINITE
                raise self.origin.error(problem, block.lines[rows[at]], self.features[columns[at]])
            gaps = np.bincount(rows, minlength=len(block))
            if self.missing == "impute":
                usable = gaps < len(self.features)
                self._dropped.add("with no values", block.lines[~usable])
                self._filled.add("", block.lines[usable & (gaps > 0)])
                columns = columns[usable[rows]]
            else:
                usable = gaps == 0
                self._dropped.add("with missing values", block.lines[~usable])
            self._counts += np.bincount(columns, minlength=len(self.features))
        self._kept += int(np.count_nonzero(usable))
        return usable

    def require_enough(self) -> None:
        """After a whole pass: a fit needs two rows, and a value in each column."""
        dropped = self._dropped.counts.total()
        if self.missing == "drop" and self._kept < 2 and dropped:
            raise self.origin.error(
                f"only {self._kept} of its {self._kept + dropped:,} rows have no missing value. "
                f"{self._places()} Leave the emptiest columns out with --exclude, or use "
                "--missing impute."
            )
        if self._kept < 2:
            raise self.origin.error(
                f"it has {counted(self._kept, 'sample')} with values, and PCA needs two or more. "
                "If the samples run the other way, add or remove --transpose."
            )
        if self.missing == "impute":
            for column in np.flatnonzero(self._counts == self._kept)[:1].tolist():
                problem = "it has no value in any row. Leave it out with --exclude."
                raise self.origin.error(problem, column=self.features[column])

    def notes(self) -> list[str]:
        notes = self._dropped.notes("Dropped", self.origin)
        cells = counted(int(self._counts.sum()), "missing value")
        notes += self._filled.notes(f"Imputed {cells} in", self.origin)
        return [*notes[:-1], f"{notes[-1]} {self._places()}"] if self._counts.any() else notes

    def _places(self) -> str:
        worst = np.argsort(-self._counts, kind="stable")[: np.count_nonzero(self._counts)]
        columns = (f"{quoted(self.features[at])} ({self._counts[at]:,})" for at in worst[:4])
        return f"The gaps are in {abridged(columns, len(worst))}."


def _not_finite(block: Block) -> tuple[Indices, Indices, Floats]:
    """The row, the column and the value of each such cell, row after row."""
    matrix = block.values
    if block.is_dense:
        is_finite = np.isfinite(matrix)
        cells = np.empty(0, np.intp) if is_finite.all() else np.flatnonzero(~is_finite)
        rows, columns = np.divmod(cells, matrix.shape[1])
        return rows, columns, matrix[rows, columns]
    cells = np.flatnonzero(~np.isfinite(matrix.data))
    rows = np.searchsorted(matrix.indptr, cells, "right") - 1
    return rows, matrix.indices[cells], matrix.data[cells]
