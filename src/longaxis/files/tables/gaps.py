"""A table's gaps, looked at where their lines and columns are known."""

from collections.abc import Sequence

import numpy as np

from longaxis.files.grid.block import Block, Tally
from longaxis.files.grid.cells import Mask
from longaxis.files.wording import Origin, quoted
from longaxis.text import abridged, counted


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
        if block.is_dense and not (is_finite := np.isfinite(block.values)).all():
            self._refuse(block, ~is_finite if self.missing == "error" else np.isinf(block.values))
            usable = is_complete = is_finite.all(axis=1)
            if self.missing == "impute":
                usable = is_finite.any(axis=1)
                self._dropped.add("with no values", block.lines[~usable])
                self._filled.add("", block.lines[usable & ~is_complete])
                is_finite[~usable] = True
            else:
                self._dropped.add("with missing values", block.lines[~usable])
            self._counts += len(block) - np.count_nonzero(is_finite, axis=0)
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

    def _refuse(self, block: Block, refused: Mask) -> None:
        if refused.any():
            row, column = np.unravel_index(refused.argmax(), refused.shape)
            problem = (
                "a value is missing. Fill it in, estimate it with --missing impute, or leave such "
                "rows out with --missing drop."
                if np.isnan(block.values[row, column])
                else "the value is infinite. Correct it, or make it NA."
            )
            raise self.origin.error(problem, int(block.lines[row]), self.features[int(column)])

    def _places(self) -> str:
        worst = np.argsort(-self._counts, kind="stable")[: np.count_nonzero(self._counts)]
        columns = (f"{quoted(self.features[at])} ({self._counts[at]:,})" for at in worst[:4])
        return f"The gaps are in {abridged(columns, len(worst))}."
