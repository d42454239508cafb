"""Tables with a column a sample, as gene and spectrum tables have."""

from dataclasses import replace

import numpy as np
import polars as pl

from longaxis.files.grid.block import Block, Tally
from longaxis.files.grid.roles import Roles
from longaxis.files.grid.rows import Grid
from longaxis.files.grid.totals import without_totals
from longaxis.files.names import ColumnFinder, without_repeats
from longaxis.files.options import TableOptions
from longaxis.files.tables.grid_table import GridTable
from longaxis.files.tables.matrix_table import MatrixTable
from longaxis.files.wording import Origin, some_names


class _AsWritten(GridTable):
    """The table before it is turned: its "features" are the samples."""

    def _choose_roles(self, guess: Roles) -> Roles:
        first = self.layout.body.values[:, 0]
        steps = np.diff(first)
        is_an_axis = len(first) > 4 and ((steps > 0).all() or (steps < 0).all())
        if self.layout.header and is_an_axis and not guess.labels:
            guess = replace(guess, features=guess.features[1:], labels={0: "an axis"})
        # Here --exclude names the file's columns. What it does not find are features, for later.
        finder = ColumnFinder(self.layout.names, self.grid.origin)
        items = [item for entry in self.options.exclude for item in finder.items_in(entry)]
        ours = [item for item in items if finder.has_all(item.split(":"))]
        self.other_exclusions = tuple(item for item in items if item not in ours)
        self.options = replace(
            self.options,
            id=None,
            group=None,
            weights=None,
            columns=(),
            expected=(),
            exclude=tuple(ours),
        )
        return super()._choose_roles(guess)


def turned(grid: Grid, options: TableOptions) -> MatrixTable:
    written = _AsWritten(grid, options)
    written.text_rows = []
    rows = Block.joined(list(written.blocks()))
    layout, samples = written.layout, written.roles.features
    name_column = next(iter(written.roles.labels), None)

    labels = [("sample", list(written.features))] if layout.header else []
    for row in written.text_rows:
        name = "" if name_column is None else row[name_column]
        labels.append((name or "label", [row[at] for at in samples]))
    if layout.header and name_column is not None and layout.names[name_column].lower() == "id":
        labels[0] = (layout.names[name_column], labels[0][1])
    names = without_repeats([name for name, _ in labels])
    frame = pl.DataFrame({name: cells for name, (_, cells) in zip(names, labels, strict=True)})
    whole = Block(rows.values.T, frame, 1 + np.array(samples))

    origin = Origin(grid.origin.name, row="column", column="row")
    skipped = Tally()
    if not options.keep_totals:
        (whole,) = without_totals([whole], skipped)
    notes = written.notes() + skipped.notes("Skipped", origin)
    if unused := [*list(written.labels)[1:], *written.left_out]:
        notes.append(f"These columns of the file are not samples: {some_names(unused)}.")
    header = rows.labels[:, 0].cast(pl.String).fill_null("").to_list() if written.labels else []
    options = replace(options, exclude=written.other_exclusions)
    return MatrixTable(whole, header, origin, options, f"{grid.describe()}, transposed", notes)
