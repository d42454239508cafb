"""`longaxis transform`: scores for new rows, from a saved model."""

from pathlib import Path

import click

from longaxis.cli.parameters import PATH, TableCommand, missing_option, output_option, table_options
from longaxis.files.options import TableOptions


@click.command(cls=TableCommand)
@click.argument("model", type=PATH)
@click.argument("file", type=PATH)
@output_option
@missing_option()
@table_options
def transform(model: Path, file: Path, output: Path, missing: str, options: TableOptions) -> None:
    """Score the rows of a table with a saved model.

    Columns are matched by name, in any order. The output has each row's labels and its scores.
    A row with gaps is scored from the values that it has.
    """
    from longaxis.cli.conversion import convert
    from longaxis.files.output.results import scores_of

    convert(model, file, output, missing, options, scores_of, lambda m: (m.features, m.n_features))
