"""A table of labels alone. It may have no numbers, by which other tables' headers are found."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl

from longaxis.files.containers import damage_reported, locate
from longaxis.files.formats.delimited import DelimitedText
from longaxis.files.formats.matrices import FORMAT_NAMES
from longaxis.files.formats.parquet import Parquet
from longaxis.files.grid.cells import Cells, Mask, matching
from longaxis.files.names import unique_names
from longaxis.files.options import TableOptions
from longaxis.files.wording import Origin

_WANTED = "it should have a header, then a row for each sample: its id and labels."


def read_labels(path: Path) -> tuple[pl.DataFrame, Origin]:
    """Every column as it is written, from any file of rows and columns."""
    with ExitStack() as cleanup:
        container, options = locate(path, cleanup), TableOptions()
        kind, origin = container.format(), container.origin
        if kind in FORMAT_NAMES:
            raise origin.error(_WANTED)
        if kind == "parquet":
            with damage_reported(origin, "Parquet"):
                return Parquet(container.unpacked(cleanup), origin, options).frame.collect(), origin
        if kind == "workbook":
            from longaxis.files.formats.workbook import worksheets

            options = TableOptions(decimal=".")  # No other column's text has a say in a number.
            for sheet, _ in worksheets(container.unpacked(cleanup), origin, options):
                if (_filled(sheet.cells).sum(axis=1) > 1).sum() > 2:
                    return _under_header(sheet.cells, sheet.origin), sheet.origin
            raise origin.error("no sheet has a header and rows under it. Export the table again.")
        return _under_header(DelimitedText(container, options).cells(), origin), origin


def _under_header(cells: Cells, origin: Origin) -> pl.DataFrame:
    filled = _filled(cells)
    is_used = filled.any(axis=1) & ~matching(cells.take([0]), "^# ")
    # A title above the header fills only the first of the table's columns.
    margin = int(filled.any(axis=0).argmax())
    is_used &= np.logical_or.accumulate(is_used & filled[:, margin + 1 :].any(axis=1))
    if np.count_nonzero(is_used) < 2:
        raise origin.error(_WANTED)
    rows, filled = cells[is_used].shifted(margin), filled[is_used, margin:]
    header, body = rows.row(0).to_list(), rows[1:]
    if (body.counts == len(header) + 1).all():  # R writes no name above its row names.
        header = ["", *header]
    width = len(header)
    for row in np.flatnonzero((body.counts < width) | filled[1:, width:].any(axis=1))[:1]:
        fields = f"it has {body.counts[row]:,} fields, and the header {width:,}."
        problem = f"{fields} Put quotes around text that has a separator."
        raise origin.error(problem, body.lines[row])
    names = unique_names(header, width)[0]
    return pl.DataFrame({name: body.take([j]).str.strip_chars() for j, name in enumerate(names)})


def _filled(cells: Cells) -> Mask:
    width = int(cells.counts.max(initial=1))
    return matching(cells.take(np.arange(width)), r"\S").reshape(-1, width)
