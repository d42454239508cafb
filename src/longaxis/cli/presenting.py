"""What `explain`, `report` and `plot` share: their options, and writing a page."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from longaxis.cli.parameters import PATH
from longaxis.cli.terminal import tell
from longaxis.errors import InputError
from longaxis.files.atomic import STANDARD_OUTPUT, replacing

if TYPE_CHECKING:
    from longaxis.present.pages.document import Document


def _shape(ctx: click.Context, param: click.Parameter, value: str | None) -> tuple[int, ...] | None:
    if value is not None and not re.fullmatch(r"\d{1,9}([x×,]\d{1,9}){1,2}", value):
        raise click.BadParameter("give the height and width, such as 28x28, or 32x32x3 for colour.")
    return None if value is None else tuple(map(int, re.findall(r"\d+", value)))


def _language(ctx: click.Context, param: click.Parameter, lang: str) -> str:
    """Notes and errors follow the language too."""
    from longaxis.present.words.translation import translated

    ctx.meta["translated"] = partial(translated, lang=lang)
    return lang


lang_option = click.option(
    "--lang",
    type=click.Choice(["en", "zh"]),
    default="en",
    show_default=True,
    callback=_language,
    help="English, or Chinese (中文).",
)
samples_option = click.option(
    "--samples",
    "sample_sheet",
    type=PATH,
    metavar="FILE",
    help="A table of more labels for the rows, matched to them by id.",
)
image_shape_option = click.option(
    "--image-shape",
    metavar="HxW",
    callback=_shape,
    help="Each row is an image of this height and width, such as 28x28.",
)


def check_is_a_page(output: Path | None) -> None:
    if output and output.suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(
            f"{output}: this command writes a web page. End the name with .html; a browser can"
            " then print it as PDF."
        )


def write_page(document: Document, output: Path) -> None:
    from longaxis.present.pages.page import as_page

    write(as_page(document).encode(), output)


def write(content: bytes, output: Path) -> None:
    with replacing(output) as file:
        file.write(content)
    if output != STANDARD_OUTPUT:
        tell(f"Wrote {output}")
