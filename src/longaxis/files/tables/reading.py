"""Opening a table of any format."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from longaxis.files.containers import Container, locate
from longaxis.files.formats.delimited import DelimitedText
from longaxis.files.formats.matrices import FORMAT_NAMES, read_matrix
from longaxis.files.formats.parquet import Parquet
from longaxis.files.grid.block import Block
from longaxis.files.grid.rows import Grid
from longaxis.files.options import TableOptions
from longaxis.files.tables.grid_table import GridTable
from longaxis.files.tables.matrix_table import MatrixTable
from longaxis.files.tables.table import Table
from longaxis.files.tables.transposed import turned
from longaxis.text import counted


@contextmanager
def open_table(path: str | PathLike[str], options: TableOptions | None = None) -> Iterator[Table]:
    """Open a file, a folder of Parquet files, or standard input (`-`) as a table."""
    options = options or TableOptions()
    with ExitStack() as cleanup:
        container = locate(Path(path), cleanup)
        kind = container.format()
        if kind in FORMAT_NAMES:
            yield _open_matrix(container, kind, options, cleanup)
        else:
            grid = _open_grid(container, kind, options, cleanup)
            if kind != "text" and container.path.suffix.lower() in (".csv", ".tsv", ".txt"):
                grid.style.notes.append(f"Despite its name, this is a {kind} file.")
            yield turned(grid, options) if options.transpose else GridTable(grid, options)


@contextmanager
def open_with_columns(
    path: str | PathLike[str], names: Sequence[Hashable] | None, count: int, options: TableOptions
) -> Iterator[Table]:
    """Open a table that must supply a model's columns: by name, or by position if it has none."""
    with open_table(path, replace(options, expected=tuple(map(str, names or ())))) as table:
        if len(table.features) != count:
            raise table.origin.error(
                f"it supplies {counted(len(table.features), 'numeric column')}, but the model "
                f"needs {count:,}. Use the model's column names, or --exclude the other columns."
            )
        yield table


def _open_grid(container: Container, kind: str, options: TableOptions, cleanup: ExitStack) -> Grid:
    if kind == "workbook":
        from longaxis.files.formats.workbook import open_worksheet

        return open_worksheet(container.unpacked(cleanup), container.origin, options)
    if kind == "parquet":
        return Parquet(container.unpacked(cleanup), container.origin, options)
    return DelimitedText(container, options)


def _open_matrix(
    container: Container, kind: str, options: TableOptions, cleanup: ExitStack
) -> Table:
    origin = replace(container.origin, row="row")
    matrix, notes = read_matrix(container.unpacked(cleanup), kind, origin, options.sheet)
    description = FORMAT_NAMES[kind]
    if options.transpose:
        matrix, description = matrix.T, f"{description}, transposed"
        origin = replace(origin, row="column", column="row")
    whole = Block(matrix, pl.DataFrame(), 1 + np.arange(matrix.shape[0]))
    return MatrixTable(whole, (), origin, options, description, notes)
