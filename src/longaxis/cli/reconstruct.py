"""`longaxis reconstruct`: from scores back to the original columns."""

from dataclasses import replace
from pathlib import Path

import click

from longaxis.cli.parameters import PATH, TableCommand, missing_option, output_option, table_options
from longaxis.files.options import TableOptions


@click.command(cls=TableCommand)
@click.argument("model", type=PATH)
@click.argument("scores", type=PATH)
@output_option
@missing_option("drop", "error")
@table_options
def reconstruct(
    model: Path, scores: Path, output: Path, missing: str, options: TableOptions
) -> None:
    """Turn scores back into the original columns and units.

    SCORES has the columns PC1, PC2 and so on, as fit and transform write them.
    """
    from longaxis.cli.conversion import convert
    from longaxis.files.output.results import points_of

    options = replace(options, keep_others=True)
    convert(
        model,
        scores,
        output,
        missing,
        options,
        points_of,
        lambda m: (m.component_names, m.n_components),
    )
