"""A table read from rows and columns of cells, a row a sample."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from longaxis.files.grid.block import Block, Tally
from longaxis.files.grid.layout import Layout
from longaxis.files.grid.numbers import read_with_either_mark
from longaxis.files.grid.roles import Roles, choose_roles, guess_roles
from longaxis.files.grid.row_totals import without_row_totals
from longaxis.files.grid.rows import Grid, RowReader
from longaxis.files.grid.totals import without_totals
from longaxis.files.options import TableOptions
from longaxis.files.tables.table import Table


class GridTable(Table):
    def __init__(self, grid: Grid, options: TableOptions) -> None:
        self.grid = grid
        self.options = options
        self.layout = grid.layout
        self.roles = self._choose_roles(_looked_ahead(guess_roles(self.layout), self.layout, grid))
        if not (options.keep_totals or options.columns or options.expected or options.transpose):
            self.roles, notes = without_row_totals(self.roles, self.layout)
            self.layout.notes.extend(notes)
        # With the decimal mark known, the first chunks can take the quick way too.
        grid.style.settle(self.layout.body.cells.take(self.roles.features), insist=False)
        self.text_rows: list[list[str]] | None = None
        super().__init__(grid.origin, self.layout.names, self.roles)

    def _choose_roles(self, guess: Roles) -> Roles:
        names, has_header = self.layout.names, bool(self.layout.header)
        return choose_roles(guess, names, has_header, self.options, self.grid.origin)

    def describe(self) -> str:
        return self.grid.describe()

    def _remarks(self) -> list[str]:
        return self.layout.notes + self.grid.style.notes

    def _read(self, skipped: Tally) -> Iterator[Block]:
        reader = RowReader(self.layout, self.roles, self.grid, skipped)
        reader.text_rows = self.text_rows
        reader.hash_is_a_comment &= not self.options.keep_totals
        blocks = map(self._with_codes_as_gaps, self.grid.blocks(reader))
        return blocks if self.options.keep_totals else without_totals(blocks, skipped)

    def _with_codes_as_gaps(self, block: Block) -> Block:
        """Apply the spellings of missing that are numbers, such as -999."""
        if not self.options.na:
            return block
        codes, _ = read_with_either_mark(pl.Series(self.options.na))
        return replace(block, values=np.where(np.isin(block.values, codes), np.nan, block.values))


def _looked_ahead(guess: Roles, layout: Layout, grid: Grid) -> Roles:
    """Give a role to the columns that are blank at the top and filled further down."""
    blank = dict(guess.left_out)
    if not blank:
        return guess
    features, labels = list(guess.features), dict(guess.labels)
    # Errors in the features are for the real pass to find, once the options have been applied.
    reader = RowReader(layout, Roles([], dict(blank), {}, []), grid, Tally())
    for block in grid.blocks(reader):
        for column in list(blank):
            cells = block.labels[layout.names[column]].cast(pl.String).drop_nulls()
            values, is_text = read_with_either_mark(cells.filter(cells != ""), grid.style.na)
            numbers = np.count_nonzero(~np.isnan(values))
            if is_text.sum() > numbers:
                labels[column] = "text"
            elif numbers:
                features.append(column)
            else:
                continue
            del blank[column]
        if not blank:
            break
    return Roles(sorted(features), dict(sorted(labels.items())), blank, guess.margins)
