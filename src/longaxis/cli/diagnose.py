"""`longaxis diagnose`: how many components, what they follow, and which rows are unusual."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from longaxis.cli import presenting
from longaxis.cli.parameters import PATH, TableCommand, fit_options, is_given
from longaxis.cli.terminal import progress, tell_notes
from longaxis.errors import InputError
from longaxis.files.atomic import (
    STANDARD_OUTPUT,
    check_destinations,
    check_standard_output,
    write_together,
)
from longaxis.files.options import TableOptions

_HELD_CELLS = 1 << 25  # A larger table is read again for each statistic.
_SET_BY_A_MODEL = ("scale", "center", "whiten", "column_weights", "columns")


@click.command(cls=TableCommand)
@click.argument("file", type=PATH)
@click.option("--against", type=PATH, metavar="MODEL", help="Judge the rows by this saved model.")
@click.option(
    "--alpha",
    type=click.FloatRange(0, 0.5, min_open=True),
    default=0.01,
    show_default=True,
    help="The share of ordinary rows that pass each outlier limit.",
)
@click.option("--rotate", type=click.Choice(["varimax", "promax"]), help="Rotate the loadings.")
@click.option(
    "--bootstrap",
    type=click.IntRange(20, 100_000),
    metavar="N",
    help="Give 95% intervals from N resamples, such as 200.",
)
@click.option("--rows", type=PATH, metavar="OUT", help="Write each row's statistics.")
@click.option("--features", type=PATH, metavar="OUT", help="Write each column's statistics.")
@presenting.samples_option
@click.option("--json", "wants_json", is_flag=True, help="Print the result as one JSON object.")
@fit_options
def diagnose(
    file: Path,
    against: Path | None,
    alpha: float,
    rotate: Any,
    bootstrap: int | None,
    rows: Path | None,
    features: Path | None,
    sample_sheet: Path | None,
    wants_json: bool,
    options: TableOptions,
    **settings: Any,
) -> None:
    """Check a PCA: the number of components, loadings, labels, unusual rows and advice.

    Without -k it keeps the components above the noise. With --against it fits nothing, and looks
    for unusual rows among new ones.
    """
    from longaxis.cli.analysis import analysed, compared
    from longaxis.cli.checkup import Checkup
    from longaxis.files.output.results import label_columns
    from longaxis.files.output.writers import writer_for
    from longaxis.fitted.describe import notes_beyond_gaps
    from longaxis.present.rows.samples import Samples
    from longaxis.present.rows.sheet import Sheet
    from longaxis.present.words.catalogue import Words

    outputs = [rows, features]
    check_destinations(outputs, filter(None, [file, against, sample_sheet]))
    check_standard_output(outputs, wants_json)
    writers = {path: writer_for(path) for path in outputs if path}
    if against:
        if any(map(is_given, _SET_BY_A_MODEL)):
            raise InputError("A saved model has its own columns, centring and scaling. Give none.")
        opened = compared(file, options, against, settings["n_components"], settings["missing"])
    else:
        count = settings["n_components"] if is_given("n_components") else "auto"
        opened = analysed(file, options, **settings | {"n_components": count})

    with opened as (table, model), progress("Checking", table):
        samples, unmatched = Samples.of_table(table, _HELD_CELLS), list[str]()
        if sample_sheet:
            samples, unmatched = Sheet.read(sample_sheet).joined(samples, Words())
        labels = label_columns(table, samples.labels)
        checkup = Checkup(samples, labels, model, alpha, rotate, bootstrap)
        if (features or bootstrap) and not checkup.study.is_fitted:
            raise InputError(
                "--features and --bootstrap need the rows that the model was fitted to."
            )
        summary = checkup.as_json() if wants_json else checkup.as_text()
        tables = (rows, checkup.of_rows), (features, checkup.of_features)
        write_together((path, partial(writers[path], [make()])) for path, make in tables if path)
    tell_notes([*table.notes(), *unmatched, *notes_beyond_gaps(model)])
    click.echo(summary, err=STANDARD_OUTPUT in outputs)
