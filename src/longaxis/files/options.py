"""What a caller can say about a table, and the limits on what is read."""

from dataclasses import dataclass

from longaxis.errors import InputError

MAX_COLUMNS = 2_000_000
MAX_LINE_BYTES = 64 << 20
MAX_WORKBOOK_BYTES = 2 << 30
MAX_SHEET_CELLS = 50_000_000
MAX_EMPTY_LINES = 10_000_000


@dataclass(frozen=True)
class TableOptions:
    """Overrides for the reader's guesses. Whatever is left at its default is guessed."""

    transpose: bool = False
    sheet: str | None = None
    """A worksheet, or a variable of a MATLAB or NPZ file."""
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip: int = 0
    na: tuple[str, ...] = ()
    keep_totals: bool = False
    id: str | None = None
    group: str | None = None
    weights: str | None = None
    columns: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    expected: tuple[str, ...] = ()
    """The features of a fitted model, which the table must supply, in the model's order."""
    keep_others: bool = False
    """Whether numeric columns that are not analysed become labels, rather than being left out."""

    def __post_init__(self) -> None:
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n^\\[]'):
            raise InputError(f"{mark!r} cannot be a separator. Give one character, such as ';'.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"{self.decimal!r} cannot be a decimal mark. Give '.' or ','.")
        if not isinstance(self.skip, int) or not 0 <= self.skip < 1 << 62:
            raise InputError(f"{self.skip!r} lines cannot be skipped. Give a count from 0.")
