"""`longaxis explain`: PCA worked step by step, in the terminal or as a page."""

import shutil
from pathlib import Path
from typing import Any

import click

from longaxis.cli import presenting
from longaxis.cli.parameters import PATH, TableCommand, fit_options, is_given
from longaxis.cli.terminal import tell, tell_notes
from longaxis.files.atomic import check_destinations
from longaxis.files.options import TableOptions

_WIDEST = 100


@click.command(cls=TableCommand)
@click.argument("file", type=PATH)
@click.option("-o", "--output", type=PATH, metavar="OUT.html", help="Write a page with pictures.")
@presenting.lang_option
@fit_options
def explain(
    file: Path, output: Path | None, lang: str, options: TableOptions, **settings: Any
) -> None:
    """Work through PCA step by step, with a table's own numbers.

    FILE is a table, or one of the worked examples: students, twenty-points or noisy-line. Without
    -k it keeps two components, or one of two columns.
    """
    from longaxis.files.tables.reading import open_table
    from longaxis.fitted.describe import notes_beyond_gaps
    from longaxis.present import lesson
    from longaxis.present.pages.terminal import as_text
    from longaxis.present.rows.samples import Samples

    presenting.check_is_a_page(output)
    example = lesson.example_named(file)
    check_destinations([output], [example or file])
    with open_table(example or file, options) as table:
        table.samples("drop")  # Refuses what cannot be fitted, naming the line.
        samples = Samples.of_table(table)
    if not example:
        for line in table.columns():
            tell(line)
        tell_notes(table.notes())
    if settings["n_components"] is None and is_given("n_components"):
        settings["n_components"] = min(len(samples), len(table.features))
    taught = lesson.taught(samples, example, lang=lang, **settings)
    tell_notes(notes_beyond_gaps(taught.model))
    document = taught.document
    if output:
        presenting.write_page(document, output)
    else:
        click.echo(as_text(document, min(shutil.get_terminal_size().columns - 1, _WIDEST)))


# The lesson is about the plain method, on rows without gaps.
_NOT_TAUGHT = ("center", "whiten", "missing", "weights", "column_weights")
explain.params = [option for option in explain.params if option.name not in _NOT_TAUGHT]
