"""Worksheets of XLSX, XLS and OpenDocument workbooks."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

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
            raise self.origin.error(
                f"it spans {height:,} rows by {width:,} columns, and the limit is "
                f"{MAX_SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV."
            )
        flat = [cell for row in sheet.to_python(skip_empty_area=False) for cell in row]
        numbers = np.array([cell if type(cell) in (float, int) else np.nan for cell in flat], float)
        others = np.flatnonzero(np.isnan(numbers))
        words = pl.Series([str(flat[at]) for at in others.tolist()], dtype=pl.String)
        # Numbers stored as text decide the decimal mark, and the true numbers follow suit.
        self.style.settle(words)
        self.style.mark = self.style.mark or "."
        text = as_text(numbers)
        if self.style.mark == ",":
            text = text.str.replace(".", ",", literal=True)
        return Cells.of(text.scatter(others, words), np.full(height, width), 1 + np.arange(height))

    def note_chosen_over(self, others: list[str]) -> None:
        if others:
            self.style.notes.append(
                f"Read sheet {quoted(self.name)}, not {some_names(others)} (else use --sheet)."
            )

    def describe(self) -> str:
        return "workbook"

    def layout(self) -> Layout:
        return self._layout

    @cached_property
    def _layout(self) -> Layout:
        return find_layout(self.cells[self.options.skip :].head(), self.options, self.origin)

    def blocks(self, reader: RowReader) -> Iterator[Block]:
        rows, step = len(self.cells), max(_CELLS_IN_A_BLOCK // reader.width, 1)
        for start in range(0, rows, step):
            yield reader.read(self.cells[start : start + step], min((start + step) / rows, 1))


def open_worksheet(path: Path, origin: Origin, options: TableOptions) -> Worksheet:
    """The sheet that the options name, or else the first that holds a table of numbers."""
    with _workbook(path, origin) as book:
        names = _candidates(book, origin, options.sheet)
        found: list[Worksheet] = []
        failures: list[tuple[int, InputError]] = []
        for name in names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            try:
                worksheet = Worksheet(sheet, origin, options)
                worksheet.layout()
                found.append(worksheet)
            except InputError as error:
                if _holds_a_table(sheet):
                    raise
                failures.append((sheet.height * sheet.width, error))
            if found and _holds_a_table(sheet):
                break
    if not found:
        raise max(failures, key=lambda failure: failure[0])[1]
    chosen = max(found, key=lambda worksheet: worksheet.layout().body.is_number.sum())
    chosen.note_chosen_over([name for name in names if name != chosen.name])
    return chosen


def worksheets(
    path: Path, origin: Origin, options: TableOptions
) -> Iterator[tuple[Worksheet, list[str]]]:
    """Each sheet that the options allow, of numbers or not, and the names of the others."""
    with _workbook(path, origin) as book:
        names = _candidates(book, origin, options.sheet)
        for name in names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            yield Worksheet(sheet, origin, options), [other for other in names if other != name]


def first_filled_worksheet(path: Path, origin: Origin, options: TableOptions) -> Worksheet:
    """The first sheet with several rows and columns, of numbers or not."""
    with _workbook(path, origin) as book:
        for name in _candidates(book, origin, options.sheet):
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.height > 2 and sheet.width > 1:
                return Worksheet(sheet, origin, options)
    raise origin.error("no sheet has a header and rows under it. Export the table again.")


@contextmanager
def _workbook(path: Path, origin: Origin) -> Iterator[CalamineWorkbook]:
    with damage_reported(origin, "a workbook"), path.open("rb") as file:
        _check_unpacked_size(path, origin)
        yield CalamineWorkbook.from_filelike(file)


def _holds_a_table(sheet: CalamineSheet) -> bool:
    """Whether several rows have several numbers. A cover sheet has a date or a version at most."""
    rows = sheet.to_python(nrows=200)
    return sum(sum(type(cell) in (float, int) for cell in row) > 1 for row in rows) > 1


def _candidates(book: CalamineWorkbook, origin: Origin, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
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
