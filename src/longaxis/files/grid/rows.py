"""Turning rows of cells into blocks of numbers and labels."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Protocol

import numpy as np
import polars as pl

from longaxis.files.grid.block import Block, Tally
from longaxis.files.grid.cells import Cells, Floats, Mask, matching
from longaxis.files.grid.footer import NOTE, names_a_statistic
from longaxis.files.grid.layout import Layout
from longaxis.files.grid.numbers import NumberStyle
from longaxis.files.grid.roles import Roles
from longaxis.files.grid.totals import TOTALS
from longaxis.files.wording import Origin, quoted
from longaxis.text import counted

_COMMENT, _EMPTY = "of comment", "of empty cells"
_COMMENTED_OUT = "commented out with # (else use --keep-totals)"
_HASH_KEPT = "Kept the rows whose names start with #. To skip a row, put a space after its #."
# Names such as #7, #ff0000, #N/A and "# of staff" are data. Among plain numerals, #7 is not.
_SPACED_HASH, _HASHED_NUMERAL = r"^# +([^o ]|o[^f]|of\S)", r"^#[0-9]+$"
_LIKE_DATA = r"^(?!\d+\.? +[^\W\d]{2})[-+.\d]|[;\t|].*\d"
_RULE = r"[-=_+|:─ ]{3,}"


class Grid(Protocol):
    """A file format with rows and columns."""

    origin: Origin
    style: NumberStyle

    @property
    def layout(self) -> Layout:
        """Where the data starts, what the columns are called, and the first rows."""

    def blocks(self, reader: "RowReader") -> Iterator[Block]:
        """The samples: by `reader.read`, or by a quicker way that gives the same."""

    def describe(self) -> str:
        """The format, as far as it is known by now."""


class RowReader:
    """The one definition of what a row of cells means. It makes one pass over a table."""

    def __init__(self, layout: Layout, roles: Roles, grid: Grid, skipped: Tally) -> None:
        self.layout = layout
        self.roles = roles
        self.style = grid.style
        self.origin = grid.origin
        self.width = len(layout.names)
        self.skipped = skipped
        self.gap_spelling = _first_spelling(
            layout.body.cells.take(roles.features),
            ~(layout.body.is_number | layout.body.is_text)[:, roles.features],
        )
        """How the file last wrote a missing value, if not as nothing."""
        names = layout.body.cells.take([0])
        self.hash_is_a_comment = not _mostly(names, "^#")
        """False where the samples' own names are like `# 12`."""
        self._comment = _SPACED_HASH + f"|{_HASHED_NUMERAL}" * _mostly(names, "^[0-9]+$")
        self.text_rows: list[list[str]] | None = None
        """Collects the rows of text, if set. They are the labels of a transposed table."""

    def read(self, cells: Cells, progress: float) -> Block:
        is_blank = (cells.counts == 1) & ~matching(cells.take([0]), r"\S")
        cells = cells[(cells.lines >= self.layout.first_line) & ~is_blank]
        features = self.roles.features
        text = cells.take(features)
        values, is_text = self.style.read(text)
        values = values.reshape(len(cells), len(features))
        is_text = is_text.reshape(values.shape)
        is_gap = np.isnan(values)
        self.gap_spelling = _first_spelling(text, is_gap & ~is_text) or self.gap_spelling

        in_step = self._in_step(cells)
        doubtful = ~in_step | is_text.any(axis=1) | is_gap.all(axis=1) | self.like_header(values)
        hashed = in_step & self.may_be_comments(names := cells.take([0]))
        keep = ~(hashed & matching(names, self._comment))
        self.skipped.add(_COMMENTED_OUT, cells.lines[~keep])
        # A spreadsheet can save a million of these, which is too many to look at one by one.
        hollow = np.flatnonzero(is_gap.all(axis=1) & (cells.counts <= self.width))
        is_filled = matching(cells[hollow].take(np.arange(self.width)), r"\S")
        empty = hollow[~is_filled.reshape(-1, self.width).any(axis=1)]
        keep[empty] = False
        self.skipped.add(_EMPTY, cells.lines[empty])
        for row in np.flatnonzero(doubtful & keep).tolist():
            fields = [cell.strip() for cell in cells.row(row)]
            typos = [features[at] for at in np.flatnonzero(is_text[row])]
            kind = self._other_kind(fields, typos, bool(in_step[row]))
            if kind is not None:
                keep[row] = False
                self.skipped.add(kind, cells.lines[row : row + 1])
            elif not in_step[row]:
                raise self._out_of_step(fields, cells.lines[row])
            elif self.text_rows is not None and len(typos) > (~is_gap[row]).sum():
                keep[row] = False
                self.text_rows.append(fields)
            elif typos:
                problem = self.style.complaint(fields[typos[0]])
                raise self.origin.error(problem, cells.lines[row], self.layout.names[typos[0]])
        if (hashed & keep).any() and _HASH_KEPT not in self.style.notes:
            self.style.notes.append(_HASH_KEPT)
        labels = {self.layout.names[at]: cells.take([at]) for at in self.roles.labels}
        return Block(values, pl.DataFrame(labels), cells.lines, progress).where(keep)

    def _in_step(self, cells: Cells) -> Mask:
        """Which rows have a field for each column, and nothing in the margins."""
        margins = self.roles.margins
        fewest = np.delete(np.arange(self.width), margins).max() + 1
        stray = matching(cells.take(margins), r"\S").reshape(len(cells), len(margins))
        is_right_length = (fewest <= cells.counts) & (cells.counts <= self.width)
        return np.asarray(is_right_length & ~stray.any(axis=1))

    def may_be_comments(self, first_cells: pl.Series) -> Mask:
        return matching(first_cells, "^#") & self.hash_is_a_comment

    def like_header(self, values: Floats) -> Mask:
        """The rows that may repeat a header of numbers. Any other header shows up as text."""
        if not values.size or np.isnan(self._header_values).any():
            return np.zeros(len(values), bool)
        return np.asarray((values == self._header_values).all(axis=1))

    @cached_property
    def _header_values(self) -> Floats:
        names = pl.Series([self.layout.names[at] for at in self.roles.features])
        return names.cast(pl.Float64, strict=False).to_numpy()

    def _other_kind(self, fields: list[str], typos: list[int], in_step: bool) -> str | None:
        """What a row is, if it is not a sample."""
        filled = [cell for cell in fields if cell]
        if not filled:
            return _EMPTY
        if filled == [name.strip() for name in self.layout.header if name.strip()]:
            return "repeating the header"
        if in_step and not typos:
            return None
        if names_a_statistic(filled[0]) and (not in_step or fields[typos[0]] == filled[0]):
            return TOTALS
        # A lone word with a digit in it, away from the left edge, is a mistyped number.
        is_data = re.search(_LIKE_DATA if fields[0] else rf"{_LIKE_DATA}|^\S*\d\S*$", filled[0])
        is_caption = len(filled) == 1 < self.width and not is_data
        if is_caption or re.search(NOTE, filled[0]) or re.fullmatch(_RULE, "".join(filled)):
            return _COMMENT
        if fields[0].startswith("#") and (not in_step or typos[0] == 0):
            return _COMMENT
        return None

    def _out_of_step(self, fields: list[str], line: int) -> Exception:
        for at in self.roles.margins:
            if len(fields) <= self.width and at < len(fields) and fields[at]:
                name = self.layout.names[at]
                return self.origin.error(
                    f"{quoted(fields[at])} stands in a column that has no name and is otherwise "
                    f"blank. Check that the row lines up, or use --exclude {name}.",
                    line,
                )
        remedy = (
            "Remove the extra separator, or put quotes around text that contains one."
            if len(fields) > self.width
            else "Write NA where a value is missing, and check that the file is not cut short."
        )
        found = f"it has {counted(len(fields), 'field')}, but the table has {self.width:,}."
        return self.origin.error(f"{found} {remedy}", line)


def _mostly(cells: pl.Series, pattern: str) -> bool:
    return bool(2 * matching(cells, pattern).sum() > len(cells))


def _first_spelling(cells: pl.Series, is_gap: Mask) -> str:
    return next(filter(None, cells.gather(np.flatnonzero(is_gap)[:1000])), "")
