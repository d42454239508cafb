"""Notes and progress, on standard error."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from longaxis.text import visible

if TYPE_CHECKING:
    from longaxis.files.tables.table import Table

_QUIET_SECONDS = 0.3
_BAR_WIDTH = 30


def tell(message: str) -> None:
    """In the language of any --lang option."""
    translated = click.get_current_context().meta.get("translated", str)
    click.echo(visible(translated(message)), err=True)


def tell_notes(notes: Iterable[str]) -> None:
    for note in notes:
        tell(f"Note: {note}")


@contextmanager
def progress(label: str, table: Table | None = None) -> Iterator[Callable[[float], None]]:
    """A bar for slow work, if someone is watching. Call it with the share done; a table will."""
    start, drawn, is_watched = time.monotonic(), "", sys.stderr.isatty()

    def draw(share: float) -> None:
        nonlocal drawn
        if is_watched and time.monotonic() - start > _QUIET_SECONDS:
            drawn = f"{label} [{'#' * int(share * _BAR_WIDTH):-<{_BAR_WIDTH}}] {share:4.0%}"
            click.echo(f"\r{drawn}", err=True, nl=False)

    if table is not None:
        table.on_progress = draw
    try:
        yield draw
    finally:
        if drawn:
            click.echo(f"\r{' ' * len(drawn)}\r", err=True, nl=False)
