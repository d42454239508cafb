"""`longaxis baskets`: from a log of purchases to tastes and segments."""

from pathlib import Path

import click

from longaxis.cli import presenting
from longaxis.cli.parameters import PATH, table_options
from longaxis.cli.terminal import progress, tell, tell_notes
from longaxis.files.atomic import (
    STANDARD_OUTPUT,
    check_destinations,
    check_standard_output,
    replacing,
)
from longaxis.files.options import TableOptions


@click.command()
@click.argument("log", type=PATH)
@click.option("--customer", metavar="COL", required=True, help="This column says who bought.")
@click.option("--item", metavar="COL", required=True, help="This column says what was bought.")
@click.option(
    "--value",
    metavar="COL",
    help="Money or quantities, negative for refunds. Without it, lines are counted.",
)
@click.option("-o", "--output", type=PATH, metavar="OUT.html", help="Write a report.")
@click.option(
    "--scores",
    type=PATH,
    metavar="OUT",
    help="Write each customer's segment and scores: .csv, .tsv, .parquet, .xlsx or -.",
)
@click.option(
    "-k",
    "--components",
    "n_components",
    metavar="K",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    help="The most components to keep.",
)
@click.option(
    "--segments",
    metavar="N",
    type=click.IntRange(2, 20),
    help="How many to make. By default, the number up to 8 that stands out most.",
)
@click.option(
    "--min-purchases",
    metavar="N",
    type=click.IntRange(1),
    help="Customers with fewer get no scores. By default 5, or the median if that is less.",
)
@presenting.lang_option
@table_options
def baskets(
    log: Path,
    customer: str,
    item: str,
    value: str | None,
    output: Path | None,
    scores: Path | None,
    n_components: int,
    segments: int | None,
    min_purchases: int | None,
    lang: str,
    options: TableOptions,
) -> None:
    """Find kinds of customer in a log with a line for each purchase.

    It finds what tastes differ in, whatever the amount bought, groups the customers by that, and
    says whether the groups are distinct.
    """
    from longaxis.files.output.writers import writer_for
    from longaxis.present.pages.terminal import as_text
    from longaxis.present.words.catalogue import Words
    from longaxis.uses.baskets import report, tastes

    check_standard_output([output, scores], is_taken=False)
    presenting.check_is_a_page(output)
    check_destinations([output, scores], [log])
    write, words = scores and writer_for(scores), Words(lang)
    with progress("Reading") as on_progress:
        found = tastes.baskets(
            log,
            customer,
            item,
            value,
            n_components=n_components,
            segments=segments,
            min_purchases=min_purchases,
            options=options,
            progress=on_progress,
        )
    tell_notes(report.notes(found, words))
    if scores and write:
        with replacing(scores) as file:
            write([found.table], file)
        if scores != STANDARD_OUTPUT:
            tell(f"Wrote {scores}")
    if output:
        presenting.write_page(found.report(words), output)
    click.echo(as_text(found.summary(words)), err=STANDARD_OUTPUT in (output, scores))


# The rest of a table's options choose columns and rows, which a log has its own for.
_UNUSED = {"transpose", "id", "group", "exclude", "header", "keep_totals"}
baskets.params = [param for param in baskets.params if param.name not in _UNUSED]
