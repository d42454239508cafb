"""A table of genes by samples, and its sample sheet, from files or data frames."""

import re
from collections import deque
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from longaxis.errors import InputError
from longaxis.files.grid.numbers import read_numbers
from longaxis.files.names import unique_names
from longaxis.files.options import TableOptions
from longaxis.files.tables.reading import open_table
from longaxis.files.wording import Origin, quoted, some_names
from longaxis.present.rows.samples import Samples, as_labels
from longaxis.present.rows.sheet import Sheet
from longaxis.sources.frames import is_instance
from longaxis.uses.labelling import Measured, beside

_NAMES_GENES = re.compile(r"(?i)gene|entrez|probe|^id$|基因").search


def read(
    path: Path, options: TableOptions, sheet: Sheet | None, allows_gaps: bool = True
) -> Measured:
    with open_table(path, beside(sheet, options)) as table:
        if not allows_gaps:
            deque(table.screened(table.blocks(), "error"), maxlen=0)
        return Measured.of(table, options.group)


def read_sheet(sheet: Any) -> Sheet | None:
    if sheet is None or isinstance(sheet, str | PathLike):
        return None if sheet is None else Sheet.read(Path(sheet))
    return Sheet(_as_polars(sheet, "sample"), Origin("the sample sheet"))


def from_frame(table: Any, group: str | None) -> Measured:
    frame, origin = _as_polars(_without_row_numbers(table), "gene"), Origin("the table")
    if frame.is_empty():
        raise origin.error(
            "it is empty. It needs a row for each gene and a column for each sample."
        )
    first = frame[:, 0]
    frame = frame.with_columns(_as_numbers(column, first, origin) for column in frame[:, 1:])
    is_named = not first.dtype.is_numeric() or (
        first.dtype.is_integer() and _NAMES_GENES(first.name)
    )
    values = frame[:, 1 if is_named else 0 :].select(pl.selectors.numeric())
    if not values.width:
        raise origin.error("no column holds numbers. It needs a column for each sample.")
    names = first.cast(pl.String).fill_null("").to_list() if is_named else []
    features, _, notes = unique_names(names, len(frame))
    if others := [name for name in frame.columns[1:] if name not in values.schema]:
        notes.append(f"These columns are not samples: {some_names(others)}.")
    labels, numbers = pl.DataFrame({"sample": values.columns}), 1 + np.arange(values.width)
    data = values.cast(pl.Float64).to_numpy().T
    return Measured(Samples(data, tuple(features), labels, numbers), origin, group, tuple(notes))


def _without_row_numbers(table: Any) -> Any:
    """Filtering or sorting leaves a pandas frame an index of numbers, which are not names."""
    if is_instance(table, "pandas", "DataFrame") and table.shape[1]:
        is_numbered = table.index.name is None and table.index.dtype.kind in "iu"
        if is_numbered and table.dtypes.iloc[0].kind == "O":
            return table.reset_index(drop=True)
    return table


def _as_numbers(column: pl.Series, genes: pl.Series, origin: Origin) -> pl.Series:
    """One odd cell makes a frame's column text, and its sample must not be lost for that."""
    if column.dtype != pl.String or re.fullmatch(r"(?i)chr(om(osome)?)?", column.name):
        return column
    values, is_text = read_numbers(column.fill_null(""), ".")
    if np.count_nonzero(~np.isnan(values)) <= np.count_nonzero(is_text):
        return column
    for row in np.flatnonzero(is_text)[:1].tolist():
        raise origin.error(
            f"{quoted(str(genes[row]))} is {quoted(column[row])}, which is not a number. Correct"
            " it, or drop the column if it is not a sample.",
            column=column.name,
        )
    return pl.Series(column.name, values)


def _as_polars(frame: Any, index_name: str) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame):
        return frame
    if not is_instance(frame, "pandas", "DataFrame"):
        raise InputError(f"Give a path, or a pandas or Polars frame, not {type(frame).__name__}.")
    columns = [
        column.to_numpy() if column.dtype.kind in "iuf" else column for _, column in frame.items()
    ]
    names = list(map(str, frame.columns))
    if not is_instance(frame.index, "pandas", "RangeIndex"):
        columns, names = [frame.index.map(str), *columns], [frame.index.name or index_name, *names]
    names = unique_names(list(map(str, names)), len(names))[0]
    return pl.DataFrame(list(map(as_labels, columns, names)))
