"""From a drawing to the bytes of a PNG, SVG or PDF file, without pyplot or a display."""

import io
import re
import warnings
from collections.abc import Callable
from typing import Any

from matplotlib import rc_context, rcdefaults, rcParams
from matplotlib.figure import Figure

from longaxis.errors import InputError
from longaxis.present.figures.canvas import SIZE, Canvas
from longaxis.present.figures.fonts import CHINESE_FAMILIES, NO_CHINESE_FONT
from longaxis.present.words.catalogue import Words

Drawing = Callable[[Canvas], object]

# Text stays text, which journals ask for; and nothing varies with the run or the user's style.
_SETTINGS: Any = {"svg.fonttype": "none", "svg.hashsalt": "longaxis"}
_METADATA: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
_VIEWER_FONTS = ("DejaVu Sans", "Helvetica Neue", "Arial", *CHINESE_FAMILIES[:6])


def rendered(drawing: Drawing, words: Words, kind: str = "svg", dpi: int = 200) -> bytes:
    """The file of one figure. In SVG and PDF, `dpi` is that of dense clouds of points."""
    file = io.BytesIO()
    with rc_context(), warnings.catch_warnings():
        rcdefaults()
        rcParams.update(_SETTINGS)
        figure = Figure(SIZE, layout="constrained", facecolor="white")
        canvas = Canvas(figure.add_subplot(), words)
        drawing(canvas)
        if kind == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing from")
        elif canvas.lacks_font:
            raise InputError(NO_CHINESE_FONT)
        # Most Chinese fonts are of a kind that cannot be embedded as TrueType.
        rcParams["pdf.fonttype"] = 3 if canvas.has_chinese else 42
        figure.savefig(file, format=kind, dpi=dpi, metadata=_METADATA[kind])
    return _with_viewer_fonts(file.getvalue()) if kind == "svg" else file.getvalue()


def _with_viewer_fonts(svg: bytes) -> bytes:
    """The machine that shows the file has its own fonts, so name those of every system, once."""
    families = ", ".join(f"'{family}'" for family in _VIEWER_FONTS)
    svg = re.sub(rb'(<text style="[^"]*?)font-family: [^;"]*;? ?', rb"\1", svg)
    return svg.replace(b"<svg ", f'<svg font-family="{families}, sans-serif" '.encode(), 1)
