"""Worksheets of XLSX, XLS and OpenDocument workbooks."""

import zipfile
from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter
from pathlib import Path

import numpy as np
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from longaxis.errors import InputError
from longaxis.files.containers import damage_reported
from longaxis.files.grid.block import Block
from longaxis.files.grid.cells import Cells, as_text
from longaxis.files.grid.header import find_layout
from longaxis.files.grid.layout import Layout
from longaxis.files.grid.numbers import NumberStyle
from longaxis.files.grid.rows import RowReader
from longaxis.files.options import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES, TableOptions
from longaxis.files.wording import Origin, quoted, some_names

_CELLS_IN_A_BLOCK = 1 << 21
_TOO_LARGE = f"over the limit of {MAX_SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV."


class Worksheet:
    def __init__(self, sheet: CalamineSheet, file: Origin, options: TableOptions) -> None:
        self.name = sheet.name
        self.origin = Origin(f"{file.name}, sheet {quoted(sheet.name)}", "row")
        self.style = NumberStyle(self.origin, options.decimal, options.na)
        self.cells = self._cells_of(sheet)
        self.options = options

    def _cells_of(self, sheet: CalamineSheet) -> Cells:
        height, width = (end + 1 for end in sheet.end or (-1, -1))
        if height * width > MAX_SHEET_CELLS:
            raise self.origin.error(f"{height:,} rows by {width:,} columns are {_TOO_LARGE}")
        # A stray cell can stand a million rows down, so the empty rows all share the first cells.
        flat: list[object] = [""] * width
        starts, margin = np.zeros(height, np.intp), [""] * (width - sheet.width)
        for at, row in enumerate(sheet.iter_rows() if height else ()):
            if row.count("") < len(row):
                starts[at] = len(flat)
                flat += [*margin, *row]
        numbers = np.array([cell if type(cell) in (float, int) else np.nan for cell in flat], float)
        others = np.flatnonzero(np.isnan(numbers))
        words = pl.Series([str(flat[at]) for at in others.tolist()], dtype=pl.String)
        # Numbers stored as text decide the decimal mark, and the true numbers follow suit.
        self.style.settle(words)
        self.style.mark = self.style.mark or "."
        text = as_text(numbers)
        if self.style.mark == ",":
            text = text.str.replace(".", ",", literal=True)
        return Cells(
            text.scatter(others, words), starts, np.full(height, width), 1 + np.arange(height)
        )

    def note_chosen_over(self, others: list[str]) -> None:
        if others:
            self.style.notes.append(
                f"Read sheet {quoted(self.name)}, not {some_names(others)} (else use --sheet)."
            )

    def describe(self) -> str:
        return "workbook"

    @cached_property
    def layout(self) -> Layout:
        return find_layout(self.cells[self.options.skip :].head(), self.options, self.origin)

    def blocks(self, reader: RowReader) -> Iterator[Block]:
        rows, step = len(self.cells), max(_CELLS_IN_A_BLOCK // reader.width, 1)
        for start in range(0, rows, step):
            yield reader.read(self.cells[start : start + step], min((start + step) / rows, 1))


def open_worksheet(path: Path, origin: Origin, options: TableOptions) -> Worksheet:
    """The sheet that the options name, or else the first that holds a table of numbers."""
    found: list[tuple[int, Worksheet]] = []
    failures: list[tuple[int, InputError]] = []
    for sheet, others in _sheets(path, origin, options.sheet):
        is_a_table = _holds_a_table(sheet)
        try:
            worksheet = Worksheet(sheet, origin, options)
            worksheet.note_chosen_over(others)
            found.append((int(worksheet.layout.body.is_number.sum()), worksheet))
        except InputError as error:
            if is_a_table:
                raise
            failures.append((sheet.height * sheet.width, error))
        if is_a_table:
            break
    if not found:
        raise max(failures, key=itemgetter(0))[1]
    return max(found, key=itemgetter(0))[1]


def worksheets(
    path: Path, origin: Origin, options: TableOptions
) -> Iterator[tuple[Worksheet, list[str]]]:
    """Each sheet that the options allow, of numbers or not, and the names of the others."""
    for sheet, others in _sheets(path, origin, options.sheet):
        yield Worksheet(sheet, origin, options), others


def _sheets(
    path: Path, origin: Origin, wanted: str | None
) -> Iterator[tuple[CalamineSheet, list[str]]]:
    with damage_reported(origin, "a workbook"), path.open("rb") as file:
        _check_unpacked_size(path, origin)
        book = CalamineWorkbook.from_filelike(file)
        names = _candidates(book, origin, wanted)
        for name in names:
            try:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            except CalamineError as error:
                if "Cell limit" not in str(error):
                    raise
                raise origin.error(f"sheet {quoted(name)} is {_TOO_LARGE}") from None
            yield sheet, [other for other in names if other != name]


def _holds_a_table(sheet: CalamineSheet) -> bool:
    """Whether several rows have several numbers. A cover sheet has a date or a version at most."""
    rows = sheet.to_python(nrows=200)
    return sum(sum(type(cell) in (float, int) for cell in row) > 1 for row in rows) > 1


def _candidates(book: CalamineWorkbook, origin: Origin, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if not names:
        raise origin.error("it has no worksheet. Save the table in one.")
    if wanted is None:
        return [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible] or names
    if wanted in names:
        return [wanted]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return [names[int(wanted) - 1]]
    raise origin.error(f"there is no sheet {quoted(wanted)}. Choose {some_names(names, 12)}.")


def _check_unpacked_size(path: Path, origin: Origin) -> None:
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    names = [member.filename for member in members]
    if not any(name.startswith("xl/") or name == "content.xml" for name in names):
        raise origin.error(
            f"this is a ZIP archive of {some_names(names, 3) or 'nothing'}, not a table. "
            "Unpack it, and give one of its files."
        )
    if (size := sum(member.file_size for member in members)) > MAX_WORKBOOK_BYTES:
        raise origin.error(
            f"it unpacks to {size >> 20:,} MB, and the limit is {MAX_WORKBOOK_BYTES >> 20:,} MB. "
            "Save the sheet as CSV."
        )
