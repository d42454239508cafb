"""How a text file separates its fields, and splitting its lines accordingly."""

import csv
import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from longaxis.files.grid.cells import Cells
from longaxis.files.wording import Origin

SEPARATORS = {
    ",": "commas",
    ";": "semicolons",
    "\t": "tabs",
    "|": "bars",
    "，": "full-width commas",
    " ": "spaces",
}
_WIDE_GAP = re.compile(r"\s{2,}|\t")


@dataclass(frozen=True)
class Dialect:
    separator: str
    padded: bool
    """Whether spaces after a separator are layout rather than part of the next field."""
    wide_gaps: bool = False
    """Whether it takes two spaces to separate fields, as in aligned text with names in it."""

    def split(self, chunk: bytes, first_line: int, origin: Origin) -> tuple[Cells, bytes, int]:
        """The rows in some lines, any last row whose quote is still open, and the next line."""
        text = chunk.decode()
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        lines = pl.Series([text]).str.split("\n").explode()[:-1]
        if self.wide_gaps:
            lines = lines.str.strip_chars().str.replace_all(_WIDE_GAP.pattern, self.separator)
        elif self.separator == " ":
            lines = lines.str.replace_all("\t", " ", literal=True).str.strip_chars(" ")
        if '"' in text:
            return self._split_quoted(lines.to_list(), first_line, origin)
        if self.padded:
            lines = lines.str.replace_all(f"[{self.separator}] +", self.separator)
        fields = lines.str.split(self.separator)
        numbers = first_line + np.arange(len(lines))
        cells = Cells.of(fields.explode(), fields.list.len().to_numpy(), numbers)
        return cells, b"", first_line + len(lines)

    def _split_quoted(
        self, lines: list[str], first_line: int, origin: Origin
    ) -> tuple[Cells, bytes, int]:
        reader = csv.reader(
            (line + "\n" for line in lines),
            delimiter=self.separator,
            skipinitialspace=self.padded,
            strict=True,
        )
        rows, numbers, done = [], [], 0
        try:
            for row in reader:
                rows.append(row or [""])
                numbers.append(first_line + done)
                done = reader.line_num
        except csv.Error as error:
            if "end of data" not in str(error):
                raise unclosed_quote(origin, first_line + done) from None
        unfinished = "".join(line + "\n" for line in lines[done:]).encode()
        return Cells.from_rows(rows, numbers), unfinished, first_line + done


def unclosed_quote(origin: Origin, line: int) -> Exception:
    return origin.error(
        'a quote (") opens a field and does not close at its end. Close or remove the quote.', line
    )


def find_dialect(head: bytes, separator: str | None) -> Dialect:
    """The dialect of a file that starts with `head`."""
    lines = [line for line in head.splitlines() if line.strip()]
    lines = ([line for line in lines if not line.startswith(b"#")] or lines)[:200]
    with_digits = [line for line in lines if re.search(rb"\d", line)] or lines
    # The last lines are the likeliest to be data. The detector is slow on long ones.
    sample = [line[:400].decode(errors="ignore") for line in with_digits[-40:]]
    if hint := re.match(rb'"?sep=([,;\t|])', head):
        separator = separator or hint[1].decode()
    separator = separator or _detect_separator(sample)
    if separator == " " and _has_wide_gaps([line.decode().strip() for line in lines]):
        return Dialect("\t", padded=False, wide_gaps=True)
    text = "\n".join(sample)
    padded = separator == " " or 2 * text.count(separator + " ") > text.count(separator)
    return Dialect(separator, padded)


def _has_wide_gaps(lines: list[str]) -> bool:
    """Whether the lines have equally many fields only if a single space does not separate."""
    table = [line for line in lines if _WIDE_GAP.search(line)]
    by_gaps = {len(_WIDE_GAP.split(line)) for line in table}
    by_spaces = {len(line.split()) for line in table}
    return 2 * len(table) > len(lines) and len(by_gaps) == 1 and by_spaces != by_gaps


def _detect_separator(lines: list[str]) -> str:
    candidates = [mark for mark in SEPARATORS if 2 * sum(mark in s for s in lines) > len(lines)]
    if len(candidates) < 2:
        # Nothing to choose between, and importing the detector is a quarter of a small fit.
        return candidates[0] if candidates else ","
    from clevercsv import Detector

    found = Detector().detect("\n".join(lines).replace("\0", ""), delimiters=candidates)
    return (found and found.delimiter) or candidates[0]
