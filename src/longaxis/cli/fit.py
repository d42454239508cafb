"""`longaxis fit`: from a table to a summary, scores, loadings and a model file."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from longaxis.cli.parameters import PATH, TableCommand, fit_options
from longaxis.cli.terminal import progress, tell, tell_notes
from longaxis.errors import InputError
from longaxis.files.atomic import (
    STANDARD_OUTPUT,
    check_destinations,
    check_standard_output,
    write_together,
)
from longaxis.files.options import TableOptions


@click.command(cls=TableCommand)
@click.argument("file", type=PATH)
@click.option("--scores", type=PATH, metavar="OUT", help="Write each row's labels and scores.")
@click.option("--loadings", type=PATH, metavar="OUT", help="Write each column's loadings.")
@click.option("--completed", type=PATH, metavar="OUT", help="Write the table with its gaps filled.")
@click.option("--model", "model_path", type=PATH, metavar="OUT", help="Save the model (.npz).")
@click.option("--json", "wants_json", is_flag=True, help="Print the result as one JSON object.")
@click.option("--scheduler", metavar="ADDRESS", help="Fit on the Dask cluster at this address.")
@fit_options
def fit(
    file: Path,
    scores: Path | None,
    loadings: Path | None,
    completed: Path | None,
    model_path: Path | None,
    wants_json: bool,
    options: TableOptions,
    **settings: Any,
) -> None:
    """Find the principal components of a table.

    FILE is CSV, TSV or aligned text, a workbook, Parquet, NPY, NPZ, MATLAB or Matrix Market. It
    may be compressed, a folder of Parquet files, or - for standard input. Columns of numbers are
    analysed; text, dates and ids label the rows.

    Tables are written as .csv, .tsv, .parquet or .xlsx.
    """
    from longaxis.cli.analysis import advice_on, analysed, as_json, as_text
    from longaxis.files.output.results import completed_rows, loadings_of, scores_of
    from longaxis.files.output.writers import writer_for
    from longaxis.files.stored.model_file import write_model

    outputs = [scores, loadings, completed, model_path]
    check_destinations(outputs, [file])
    check_standard_output(outputs, wants_json)
    if completed and settings["missing"] != "impute":
        raise InputError(
            "--completed writes the estimates of --missing impute. Leave --missing out."
        )
    writers = {path: writer_for(path) for path in (scores, loadings, completed) if path}

    with analysed(file, options, **settings) as (table, model), progress("Writing", table):
        advice = advice_on(table, model)
        tables = [
            (completed, completed_rows(table, model)),
            (scores, scores_of(table, model, settings["missing"])),
            (loadings, map(loadings_of, [model])),
        ]
        jobs = [(path, partial(writers[path], frames)) for path, frames in tables if path]
        write_together([*jobs, (model_path, partial(write_model, model))])

    tell_notes(table.notes())
    summary = as_json(table, model, advice) if wants_json else as_text(table, model)
    click.echo(summary, err=STANDARD_OUTPUT in outputs)
    for one in advice:
        tell(f"Advice: {one}")
