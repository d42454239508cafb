"""The quick way through text: Polars parses a chunk straight to numbers.

It takes only chunks in which every line is a plain sample, and gives for them what `RowReader`
would. The rest it leaves to `RowReader`, which knows what to skip and what to complain of.
"""

import numpy as np
import polars as pl

from longaxis.files.formats.dialect import Dialect
from longaxis.files.grid.block import Block
from longaxis.files.grid.cells import matching
from longaxis.files.grid.rows import RowReader

# Polars pays a fixed price for each column of each chunk. Past this, splitting cells is quicker.
_WIDEST = 3000


def read_plain(chunk: bytes, dialect: Dialect, reader: RowReader) -> Block | None:
    """The chunk's samples, with its lines counted from 0, or None if there is any doubt."""
    roles, names, mark = reader.roles, reader.layout.names, reader.style.mark
    if len(names) > _WIDEST or dialect.wide_gaps or not dialect.separator.isascii():
        return None
    features = [names[at] for at in roles.features]
    # Until the decimal mark is known, only whole numbers are safe.
    number = pl.Float64 if mark else pl.Int64
    has_quotes = b'"' in chunk
    try:
        frame = pl.read_csv(
            chunk,
            has_header=False,
            separator=dialect.separator,
            quote_char='"' if has_quotes else None,
            schema=dict.fromkeys(names, pl.String) | dict.fromkeys(features, number),
            null_values=dict.fromkeys(features, reader.gap_spelling)
            if reader.gap_spelling
            else None,
            decimal_comma=mark == ",",
        )
    except (pl.exceptions.PolarsError, OSError):
        return None

    def count(character: str) -> int:
        return int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord(character)))

    def count_outside_text(character: str) -> int:
        texts = (column for column in frame if column.dtype == pl.String)
        within = (text.str.count_matches(character, literal=True).sum() for text in texts)
        return count(character) - int(sum(within))

    values = frame[features].to_numpy() if features else np.empty((frame.height, 0))
    has_gaps = any(column.has_nulls() for column in frame)
    is_doubtful = (
        (has_quotes and (dialect.padded or count('"') % 2 or count("\n") != frame.height))
        or (b"\r" in chunk and count("\r") != frame.height)
        # Polars pads a short row with gaps, and reads 1.234 the same under a decimal comma.
        or (has_gaps and count_outside_text(dialect.separator) != frame.height * (len(names) - 1))
        or (mark == "," and count_outside_text("."))
        or (has_gaps and features and np.isnan(values).all(axis=1).any())
        or (dialect.separator == " " and (b"\t" in chunk or (has_gaps and _has_empty_field(chunk))))
        or any(matching(frame[names[at]], r"\S").any() for at in roles.margins)
        or (b"#" in chunk and reader.may_be_comments(frame[:, 0].cast(pl.String)).any())
        or reader.like_header(values).any()
    )
    if is_doubtful:
        return None
    labels = pl.DataFrame([frame[names[at]].fill_null("") for at in roles.labels])
    if dialect.padded:
        labels = labels.select(pl.all().str.strip_chars_start(" "))
    return Block(values.astype(np.float64, copy=False), labels, np.arange(frame.height))


def _has_empty_field(chunk: bytes) -> bool:
    """Between spaces there are no empty fields: a run of them is one separator."""
    return chunk.startswith(b" ") or any(run in chunk for run in (b"  ", b"\n ", b" \n", b" \r"))
