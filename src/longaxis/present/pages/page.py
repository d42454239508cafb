"""A document as one HTML file that needs nothing else, or as a piece of a notebook."""

import re
from base64 import b64encode
from functools import cache
from importlib.util import find_spec
from itertools import count, groupby
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from longaxis import __version__
from longaxis.errors import InputError
from longaxis.files.atomic import check_destinations, replacing
from longaxis.present.pages.document import Document, Picture, Widget

_TEMPLATES = Path(__file__).with_name("templates")


def as_page(document: Document) -> str:
    return _render("page.html", document)


def save_page(document: Document, path: Path) -> None:
    """Only under a page's name, so that it cannot replace the table that it is about."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: this is a web page. End the name with .html.")
    check_destinations([path], [])
    page = as_page(document).encode()
    with replacing(path) as file:
        file.write(page)


def as_fragment(document: Document) -> str:
    """The same content for a page that someone else owns. Its style reaches nothing outside."""
    return _render("content.html", document)


def _render(template: str, document: Document) -> str:
    def svg(picture: Picture) -> bytes:
        from longaxis.present.figures.saving import rendered

        return rendered(picture.draw, document.words, "svg", dpi=170)

    blocks = [block for section in document.sections for block in section.blocks]
    return (
        _environment()
        .get_template(template)
        .render(
            document=document,
            t=document.words,
            version=__version__,
            widgets=dict.fromkeys(block.name for block in blocks if isinstance(block, Widget)),
            figure_numbers=count(1),
            svg=svg,
        )
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {
        "separators": (",", ":"),
        "allow_nan": False,
        "ensure_ascii": False,
    }
    environment.globals |= {"asset": _asset, "plotly": _plotly, "next": next}
    environment.filters |= {
        "base64": lambda content: Markup(b64encode(content).decode()),
        "mathml": _mathml,
        "unbroken": _unbroken,
        "runs": lambda blocks: groupby(blocks, lambda block: type(block).__name__),
    }
    return environment


def _asset(name: str) -> Markup:
    return Markup((_TEMPLATES / name).read_text(encoding="utf-8"))


def _plotly() -> Markup:
    """Plotly's browser library, as its Python package ships it. That package is never imported."""
    package = find_spec("plotly")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("longaxis needs Plotly for this page: pip install plotly")
    script = Path(package.origin).with_name("package_data") / "plotly.min.js"
    return Markup(script.read_text(encoding="utf-8"))


def _unbroken(text: str) -> Markup:
    """Escaped text, in which an option or a short sum stays on one line."""
    escaped = str(escape(text))  # Left as `Markup`, it would escape the new tags too.
    return Markup(
        re.sub(r"(?<!\S)--[a-z-]+|\b\w − 1\b", r'<span class="whole">\g<0></span>', escaped)
    )


def _mathml(latex: str) -> Markup:
    from latex2mathml.converter import convert

    latex = latex.replace("×", r"\times ").replace("·", r"\cdot ")
    latex = re.sub(r"(?<=\d)e\+?(-?)0*(\d+)", r"\\times 10^{\1\2}", latex)
    latex = re.sub(r"-[\d.]+", r"{\g<0>}", latex)  # A sign, unlike a subtraction, takes no space.
    return Markup(convert(latex, display="block"))
