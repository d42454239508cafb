"""A table that is one matrix, in memory or mapped from disk."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from longaxis.files.grid.block import Block, Tally
from longaxis.files.grid.cells import Indices, as_text
from longaxis.files.grid.roles import Roles, choose_roles
from longaxis.files.names import unique_names
from longaxis.files.options import TableOptions
from longaxis.files.tables.table import Table
from longaxis.files.wording import Origin

_CELLS_IN_A_BLOCK = 1 << 22


class MatrixTable(Table):
    """Its columns are those of `labels`, if any, and then those of the matrix."""

    def __init__(
        self,
        whole: Block,
        header: Sequence[str],
        origin: Origin,
        options: TableOptions,
        description: str,
        remarks: list[str],
    ) -> None:
        offset, width = whole.labels.width, whole.labels.width + whole.values.shape[1]
        names, _, renamed = unique_names([*whole.labels.columns, *header], width)
        every = list(range(offset, width))
        empty = dict.fromkeys((offset + _empty_columns(whole)).tolist(), "empty")
        filled = [at for at in every if at not in empty] if empty else every
        guess = Roles(filled, dict.fromkeys(range(offset), "text"), empty)
        roles = choose_roles(guess, names, bool(header), options, origin)
        super().__init__(origin, names, roles)
        if min(roles.features) < offset:
            name = names[min(roles.features)]
            raise origin.error("it holds labels, not numbers. Leave it out.", column=name)

        matrix = whole.values if whole.is_dense else whole.values.tocsr()
        labels = {
            names[at]: whole.labels[:, at] if at < offset else _column(matrix, at - offset)
            for at in roles.labels
        }
        if roles.features != every:
            matrix = matrix[:, np.array(roles.features) - offset]
        self.whole = Block(matrix, pl.DataFrame(labels), whole.lines)
        self.description = description
        self.remarks = remarks + renamed

    def describe(self) -> str:
        return self.description

    def _remarks(self) -> list[str]:
        return self.remarks

    def _read(self, skipped: Tally) -> Iterator[Block]:
        whole, rows = self.whole, len(self.whole)
        step = max(_CELLS_IN_A_BLOCK // len(self.features), 1) if whole.is_dense else rows
        for start in range(0, rows, step):
            yield replace(whole[start : start + step], progress=min((start + step) / rows, 1))

    def samples(self, missing: str) -> Any:
        """The matrix itself, with no copy."""
        if self.weights_name is not None:
            return super().samples(missing)
        if self.whole.values.dtype.kind == "f":
            deque(self._checked(self.blocks(), missing), maxlen=0)
        return self.whole.values

    def glimpse(self) -> Block:
        return self.whole if self.weights_name is None else super().glimpse()


def _empty_columns(whole: Block) -> Indices:
    """Only the columns that are empty so far are followed, so a mapped file is seldom read."""
    if not whole.is_dense or whole.values.dtype.kind != "f" or not len(whole):
        return np.empty(0, np.intp)
    columns, start = np.flatnonzero(np.isnan(whole.values[0])), 0
    while len(columns) and start < len(whole):
        stop = start + min(2 * start + 16, max(_CELLS_IN_A_BLOCK // len(columns), 1))
        columns, start = columns[np.isnan(whole.values[start:stop, columns]).all(axis=0)], stop
    return columns


def _column(matrix: Any, at: int) -> pl.Series:
    column = matrix[:, [at]]
    dense = column if isinstance(column, np.ndarray) else column.toarray()
    return as_text(np.asarray(dense, np.float64).ravel())
