"""The options of `longaxis report` for expression data, and the report that they lead to."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from longaxis.cli.parameters import Command
from longaxis.cli.terminal import tell_notes
from longaxis.errors import ConvergenceWarning
from longaxis.files.options import TableOptions

if TYPE_CHECKING:
    from longaxis.present.pages.document import Document
    from longaxis.present.words.catalogue import Words


def gene_options(command: Command) -> Command:
    """Add `normalize`, `log` and `top`."""
    top = click.option(
        "--top", metavar="N", type=click.IntRange(2), help="Keep the N most variable genes."
    )
    log = click.option("--log", is_flag=True, help="Take log2(value + 1), as counts need.")
    normalize = click.option(
        "--normalize", is_flag=True, help="First give each sample the same total count."
    )
    return normalize(log(top(command)))


def prepared_report(
    file: Path,
    sample_sheet: Path | None,
    options: TableOptions,
    steps: dict[str, Any],
    words: Words,
    **settings: Any,
) -> Document:
    from longaxis.present.pages.advice import worded
    from longaxis.present.rows.sheet import Sheet
    from longaxis.uses.genes.expression import analysed
    from longaxis.uses.genes.preparation import Preparation
    from longaxis.uses.genes.reading import read

    if settings.pop("column_weights") or click.get_current_context().params["image_shape"]:
        raise click.UsageError(
            "--column-weight and --image-shape do not go with --normalize, --log or --top."
        )
    sheet = Sheet.read(sample_sheet) if sample_sheet else None
    measured = read(file, options, sheet, allows_gaps=settings["missing"] != "error")
    preparation = Preparation(**steps)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # It is among the notes.
        found = analysed(measured, sheet, preparation, words, options.transpose, **settings)
    subject = found.subject
    advice = (worded(one, words).text for one in subject.advice)
    tell_notes([*subject.notes, *subject.preparation, *found.cautions, *advice])
    return found.report(words)
