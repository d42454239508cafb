"""What `transform` and `reconstruct` share: a model turns one table into another."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import Path

import polars as pl

from longaxis.cli.terminal import progress, tell, tell_notes
from longaxis.files.atomic import check_destinations, replacing
from longaxis.files.options import TableOptions
from longaxis.files.output.writers import writer_for
from longaxis.files.stored.model_file import load
from longaxis.files.tables.reading import open_with_columns
from longaxis.files.tables.table import Table
from longaxis.fitted.model import Model


def convert(
    model_path: Path,
    source: Path,
    output: Path,
    missing: str,
    options: TableOptions,
    results: Callable[[Table, Model, str], Iterator[pl.DataFrame]],
    columns_needed: Callable[[Model], tuple[Sequence[Hashable] | None, int]],
) -> None:
    check_destinations([output], [model_path, source])
    write, model = writer_for(output), load(model_path)
    with (
        open_with_columns(source, *columns_needed(model), options) as table,
        progress("Writing", table),
        replacing(output) as file,
    ):
        write(results(table, model, missing), file)
    for line in table.columns():
        tell(line)
    tell_notes(table.notes())
