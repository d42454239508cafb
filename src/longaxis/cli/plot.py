"""`longaxis plot`: one figure, as a PNG, SVG or PDF file."""

from pathlib import Path
from typing import Any

import click

from longaxis.cli import presenting
from longaxis.cli.parameters import PATH, TableCommand, fit_options, is_given
from longaxis.cli.terminal import tell_notes
from longaxis.errors import InputError
from longaxis.files.atomic import check_destinations
from longaxis.files.options import TableOptions

# Each figure, and which of the command's arguments its function in `longaxis.plot` takes.
_FIGURES = {
    "scree": ("data",),
    "scores": ("data", "group", "components", "names"),
    "biplot": ("data", "group", "components", "names"),
    "correlation-circle": ("data", "components"),
    "loadings": ("components",),
    "outliers": ("data", "group"),
    "images": ("shape",),
    "axes": ("data", "group", "names"),
    "projections": ("data", "names"),
}
_OPTIONS = {"components": "--pcs", "names": "--names", "shape": "--image-shape"}
_FORMATS = ("png", "svg", "pdf")


def _numbers(ctx: click.Context, param: click.Parameter, value: str | None) -> list[int] | None:
    numbers = [] if value is None else [n.strip().removeprefix("PC") for n in value.split(",")]
    if not all(number.isdecimal() for number in numbers):
        raise click.BadParameter("give the components' numbers with commas between, such as 1,3.")
    return [int(number) for number in numbers] or None


@click.command(cls=TableCommand)
@click.argument("figure", type=click.Choice(list(_FIGURES)), metavar="FIGURE")
@click.argument("file", type=PATH)
@click.option(
    "-o", "--output", type=PATH, metavar="OUT", required=True, help="A .png, .svg or .pdf file."
)
@click.option("--pcs", metavar="1,2", callback=_numbers, help="The components to show.")
@click.option("--names/--no-names", default=None, help="Write the rows' names beside them.")
@click.option("--dpi", type=click.IntRange(30, 1200), default=300, show_default=True)
@presenting.samples_option
@presenting.lang_option
@presenting.image_shape_option
@fit_options
def plot(
    figure: str,
    file: Path,
    output: Path,
    pcs: list[int] | None,
    names: bool | None,
    dpi: int,
    sample_sheet: Path | None,
    lang: str,
    image_shape: tuple[int, ...] | None,
    options: TableOptions,
    **settings: Any,
) -> None:
    """Draw one figure of a table's principal components.

    FIGURE is scree, scores, biplot, correlation-circle, loadings, outliers, images, axes or
    projections. --group colours the rows. FILE may be a worked example, such as students.
    """
    from longaxis import plot as figures
    from longaxis.analysis.advice import advise
    from longaxis.analysis.spectrum import with_more_components
    from longaxis.analysis.study import Study
    from longaxis.cli.labelled import labelled
    from longaxis.present.figures.saving import rendered
    from longaxis.present.lesson import example_named
    from longaxis.present.pages.advice import PRESSING, worded
    from longaxis.present.words.catalogue import Words

    if (kind := output.suffix.lower()[1:]) not in _FORMATS:
        raise InputError(
            f"{output}: cannot write this format. End the name with .png, .svg or .pdf."
        )
    given: dict[str, Any] = {"components": pcs, "names": names, "shape": image_shape}
    given = {name: value for name, value in given.items() if value is not None}
    for name in given.keys() - _FIGURES[figure]:
        raise InputError(f"{_OPTIONS[name]} does not apply to {figure}. Leave it out.")
    file, words = example_named(file) or file, Words(lang)
    check_destinations([output], filter(None, [file, sample_sheet]))

    # Finding every component of a large table would take far longer than the figure needs.
    is_count_open = not is_given("n_components")
    settings |= {"n_components": "auto"} if is_count_open else {}

    with labelled(file, sample_sheet, options, words, **settings) as (model, samples, group, _):
        study = Study(model, samples.data, samples.weights)
        advice = advise(study, row_name=lambda row: samples.names([row])[0])
        tell_notes(worded(one, words).text for one in advice if one.kind in PRESSING)
        if is_count_open and figure != "outliers":
            model = with_more_components(study)
        given |= {"data": samples, "group": group}
        arguments = {name: given[name] for name in _FIGURES[figure] if name in given}
        draw = getattr(figures, figure.replace("-", "_"))
        content = rendered(lambda ax: draw(model, **arguments, ax=ax, lang=lang), words, kind, dpi)
    presenting.write(content, output)
