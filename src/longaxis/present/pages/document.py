"""A document as plain data, which `page` renders as HTML and `terminal` as text.

Every string in it is text. Only the renderers make markup, so nothing a user wrote can become any.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from longaxis.present.words.catalogue import Words

if TYPE_CHECKING:
    from longaxis.present.figures.canvas import Canvas


class Text(NamedTuple):
    """A paragraph, which may open with a few words in bold."""

    text: str
    lead: str = ""
    style: Literal["plain", "finding", "aside", "warning", "quote", "small"] = "plain"


class Grid(NamedTuple):
    """A table. The first `names` columns hold text, and the others numbers."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 1


class Formula(NamedTuple):
    """A line of mathematics in LaTeX, in parts between which it may break. Never user text."""

    parts: Sequence[str]


class Picture(NamedTuple):
    """A figure, which is drawn only if the document is rendered as a page."""

    name: str
    caption: str
    draw: Callable[[Canvas], object]


class Widget(NamedTuple):
    """An interactive figure: `templates/NAME.html` and `NAME.js`, and the data that they read."""

    name: str
    caption: str
    data: dict[str, Any]


class Download(NamedTuple):
    file_name: str
    description: str
    content: bytes


Block = Text | Grid | Formula | Picture | Widget | Download


class Section(NamedTuple):
    name: str
    title: str
    blocks: Sequence[Block]


class Document(NamedTuple):
    title: str
    subtitle: str
    sections: Sequence[Section]
    words: Words
