"""`longaxis.read`: a file as a data frame, for when the reader's guesses need correcting."""

import warnings
from collections.abc import Iterable
from os import PathLike
from typing import Literal

import polars as pl

from longaxis.errors import InputError
from longaxis.files.grid.block import Block
from longaxis.files.options import TableOptions
from longaxis.files.output.writers import labelled
from longaxis.files.tables.reading import open_table


def read(
    path: str | PathLike[str],
    *,
    features: Iterable[str] = (),
    exclude: Iterable[str] = (),
    transpose: bool = False,
    sheet: str | None = None,
    skip: int = 0,
    header: bool | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    na: Iterable[str | float] = (),
    keep_totals: bool = False,
) -> pl.DataFrame:
    """Read a table as `fit` does, into a Polars frame of labels, as text, and then numbers.

    Each keyword is the command line's option of that name; `features` is `--columns`. What the
    command line would note, such as a row that was skipped, is a `UserWarning`.
    """
    if not isinstance(path, str | PathLike):
        raise InputError(f"Give the path of a file to read, not a {type(path).__name__}.")
    options = TableOptions(
        columns=_texts(features),
        exclude=_texts(exclude),
        transpose=transpose,
        sheet=None if sheet is None else str(sheet),
        skip=skip,
        header=header,
        separator=None if separator is None else str(separator),
        decimal=decimal,
        encoding=None if encoding is None else str(encoding),
        na=_texts(na),
        keep_totals=keep_totals,
    )
    with open_table(path, options) as table:
        whole = Block.joined(list(table.blocks()))
    if not whole.is_dense:
        raise InputError(f"{path}: this is a sparse matrix. Fit its path, or load it with SciPy.")
    for note in table.notes():
        warnings.warn(f"{path}: {note}", stacklevel=2)
    return labelled(whole.labels.cast(pl.String), whole.values, table.features)


def _texts(items: object) -> tuple[str, ...]:
    if isinstance(items, Iterable) and not isinstance(items, str):
        return tuple(map(str, items))
    return () if items is None else (str(items),)
