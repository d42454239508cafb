"""`longaxis report`: from a table to one page of findings, figures and tables."""

from pathlib import Path
from typing import Any

import click

from longaxis.cli import presenting
from longaxis.cli.genes import gene_options, prepared_report
from longaxis.cli.parameters import PATH, TableCommand, fit_options, is_given
from longaxis.cli.terminal import tell_notes
from longaxis.files.atomic import check_destinations
from longaxis.files.options import TableOptions


@click.command(cls=TableCommand)
@click.argument("file", type=PATH)
@click.option("-o", "--output", type=PATH, metavar="OUT.html", required=True, help="The report.")
@presenting.samples_option
@presenting.lang_option
@presenting.image_shape_option
@gene_options
@fit_options
def report(
    file: Path,
    output: Path,
    sample_sheet: Path | None,
    lang: str,
    image_shape: tuple[int, ...] | None,
    options: TableOptions,
    **settings: Any,
) -> None:
    """Write a report on a table, as one web page that works offline.

    It opens with the findings in plain words, and goes on to an interactive plot, figures, tables
    to download and a methods paragraph. Without -k it keeps the components above the noise.
    """
    from longaxis.analysis.study import Study
    from longaxis.cli.labelled import labelled
    from longaxis.present import report as reports
    from longaxis.present.pages.advice import worded
    from longaxis.present.words.catalogue import Words

    presenting.check_is_a_page(output)
    check_destinations([output], filter(None, [file, sample_sheet]))
    words = Words(lang)
    if not is_given("n_components"):
        settings["n_components"] = "auto"
    steps = {name: settings.pop(name) for name in ("normalize", "log", "top")}
    if any(steps.values()):
        document = prepared_report(file, sample_sheet, options, steps, words, **settings)
        presenting.write_page(document, output)
        return
    with labelled(file, sample_sheet, options, words, **settings) as (model, samples, group, notes):
        subject = reports.Subject(
            "stdin" if str(file) == "-" else file.name,
            Study(model, samples.data, samples.weights),
            samples,
            words,
            is_count_chosen=settings["n_components"] != "auto",
            group=group,
            image_shape=image_shape,
            notes=notes,
            is_transposed=options.transpose,
        )
        document = reports.report(subject)
        tell_notes(worded(one, words).text for one in subject.advice)
    presenting.write_page(document, output)
