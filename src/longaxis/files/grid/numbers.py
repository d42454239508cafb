"""Numbers as people and spreadsheets write them."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from longaxis.files.grid.cells import Floats, Mask, matching
from longaxis.files.wording import Origin, quoted

MISSING = (
    *("", "na", "n/a", "n.a.", "<na>", "null", "none", "nil", "missing", "\\n", "缺失", "无"),
    *("-", "--", "---", "—", "–", "/", ".", "..", "?", "nan"),
    *("#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"),
    *("#nv", "#wert!", "#zahl!", "#valeur!", "#n/d", "#¡valor!", "#¡div/0!", "#n/b"),
)
MARK_NAMES = {".": "point", ",": "comma"}

_PLAIN_CHARACTERS = dict(
    zip("０１２３４５６７８９．，＋－−％’\u00a0\u202f\u2009", "0123456789.,+--%'   ", strict=True)
)
_CURRENCY = "[$€£¥￥₹]"


def _read_plain(cells: pl.Series, mark: str) -> pl.Series:
    if mark == ",":
        cells = cells.str.replace_many({",": ".", ".": ","})
    return cells.cast(pl.Float64, strict=False)


def _read_formatted(cells: pl.Series, mark: str) -> Floats:
    """Read what a number format adds: grouping, currency, percent, an accountant's minus."""
    group = "[, ']" if mark == "." else "[. ']"
    whole = f"[1-9][0-9]{{0,2}}({group}[0-9]{{2,3}})*{group}[0-9]{{3}}|[0-9]*"
    bare = (
        cells.str.replace_many(_PLAIN_CHARACTERS)
        .str.strip_chars()
        .str.replace(f"^([-+(]?){_CURRENCY} *| *{_CURRENCY}$", "$1")
        .str.replace(r"^\((.+)\)$|^(.+)-$", "-$1$2")
    )
    valid = matching(bare, f"^[-+]?({whole})([{mark}][0-9]*)?([eE][-+]?[0-9]+|D[-+][0-9]+)? *%?$")
    digits = bare.str.replace_all(f"{group}|%", "").str.replace("D", "e", literal=True)
    values = np.where(valid, _read_plain(digits, mark).to_numpy(), np.nan)
    return np.where(bare.str.ends_with("%").to_numpy(), values / 100, values)


def read_numbers(cells: pl.Series, mark: str, na: tuple[str, ...] = ()) -> tuple[Floats, Mask]:
    """Each cell's value, or NaN; and which cells are text: neither a number nor missing."""
    plain = _read_plain(cells, mark)
    values = plain.to_numpy(writable=True)
    is_text = np.zeros(len(cells), bool)
    if plain.null_count():
        rest = plain.is_null().arg_true().to_numpy()
        words = cells.gather(rest).str.strip_chars()
        spellings = [*MISSING, *(spelling.lower() for spelling in na)]
        filled = ~words.str.to_lowercase().is_in(spellings).to_numpy()
        rest = rest[filled]
        if len(rest):
            values[rest] = _read_formatted(words.filter(filled), mark)
            is_text[rest] = np.isnan(values[rest])
    return values, is_text


def read_with_either_mark(cells: pl.Series, na: tuple[str, ...] = ()) -> tuple[Floats, Mask]:
    """As `read_numbers`, for telling numbers from text before the decimal mark is known."""
    values, is_text = read_numbers(cells, ".", na)
    if is_text.any():
        rest = np.flatnonzero(is_text)
        values[rest], is_text[rest] = read_numbers(cells.gather(rest), ",")
    return values, is_text


@dataclass
class NumberStyle:
    """How one file writes numbers. The decimal mark stays open until a cell shows it."""

    origin: Origin
    mark: str | None
    na: tuple[str, ...] = ()
    separator: str | None = None
    notes: list[str] = field(default_factory=list)

    def read(self, cells: pl.Series) -> tuple[Floats, Mask]:
        self.settle(cells)
        return read_numbers(cells, self.mark or ".", self.na)

    def settle(self, cells: pl.Series, insist: bool = True) -> None:
        """Take the decimal mark from the cells that are numbers with one mark only.

        If they could be read with either, `insist` decides now rather than on later cells.
        """
        if self.mark is not None:
            return
        marked = cells.filter(matching(cells, "[0-9][.,]|[.,][0-9]"))
        # A few cells nearly always decide. The rest are read only when they do not.
        for evidence in (marked.head(200), marked):
            by_point, by_comma = (~np.isnan(read_numbers(evidence, mark)[0]) for mark in ".,")
            points, commas = (by_point & ~by_comma).sum(), (by_comma & ~by_point).sum()
            if points or commas:
                self.mark = "." if points >= commas else ","
                return
        if insist and by_point.any():
            self._settle_ambiguous(marked.filter(by_point))

    def _settle_ambiguous(self, cells: pl.Series) -> None:
        """Every number so far is like 1,234 or 1.234, so only the separator can tell."""
        with_comma = cells.filter(matching(cells, ","))
        example = quoted((with_comma if len(with_comma) else cells)[0])
        if self.separator == ";" or (len(with_comma) and self.separator != ","):
            raise self.origin.error(
                f"the mark in numbers such as {example} may be a decimal mark or a thousands "
                "separator. Name the decimal mark: --decimal , or --decimal ."
            )
        if len(with_comma):
            self.notes.append(
                f"Read the comma in {example} as a thousands separator (else use --decimal ,)."
            )
        self.mark = "."

    def complaint(self, cell: str) -> str:
        """Why a cell of a numeric column could not be read, and what to do about it."""
        if self.mark and not read_with_either_mark(pl.Series([cell]))[1][0]:
            return (
                f"{quoted(cell)} does not fit the decimal {MARK_NAMES[self.mark]} that this file "
                "is read with. Write every number with the same decimal mark, or set --decimal."
            )
        return (
            f"{quoted(cell)} is not a number. Correct it, declare it missing with --na, or leave "
            "the column out with --exclude."
        )
