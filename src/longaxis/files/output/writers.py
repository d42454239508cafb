"""Writing tables of results as CSV, TSV, Parquet or XLSX, a block at a time."""

import gzip
import io
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from longaxis.errors import InputError
from longaxis.files.names import without_repeats

Writer = Callable[[Iterable[pl.DataFrame], BinaryIO], None]

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_CONTROLS = {
    chr(code): f"\\x{code:02x}"
    for code in chain(range(9), (11, 12), range(14, 32), range(127, 160))
}
_RISKY = r"^\s*[=+\-@＝＋－＠]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"
_HARMLESS = r"^\s*[-+]([0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?)?$"


def labelled(labels: pl.DataFrame, values: NDArray[Any], names: Sequence[str]) -> pl.DataFrame:
    """Labels beside numbers. A label gives way if it has the name of a number's column."""
    if values.dtype not in (np.float32, np.int64):
        values = values.astype(np.float64, copy=False)
    # Slices of one series: a query over tens of thousands of columns would take seconds.
    height, cells = len(values), pl.Series(np.ravel(values, "F"), nan_to_null=True)
    numbers = (cells.slice(at * height, height).alias(name) for at, name in enumerate(names))
    renamed = without_repeats([*names, *labels.columns])[len(names) :]
    return pl.DataFrame([*map(pl.Series.alias, labels, renamed), *numbers])


def writer_for(path: Path) -> Writer:
    """The writer that a file's name asks for."""
    writers: dict[str, Writer] = {
        ".csv": _write_text,
        ".csv.gz": _write_gzipped,
        ".tsv": partial(_write_text, separator="\t"),
        ".txt": partial(_write_text, separator="\t"),
        ".parquet": _write_parquet,
        ".xlsx": _write_workbook,
    }
    for ending, writer in writers.items():
        if path.name.lower().endswith(ending):
            return writer
    if not path.suffix:
        return _write_text
    raise InputError(f"{path}: cannot write this format. End the name with {', '.join(writers)}.")


def _inert(text: pl.Series) -> pl.Series:
    """Text that a spreadsheet will not run as a formula, nor a terminal as an escape."""
    text = text.replace("", None)
    if not text.str.contains(_RISKY).any():
        return text
    visible = text.str.replace_many(_CONTROLS)
    quoted = visible.str.replace(r"^(\s*[=+\-@＝＋－＠])", "'$1")
    return visible.zip_with(visible.str.contains(_HARMLESS), quoted)


def _write_text(frames: Iterable[pl.DataFrame], file: BinaryIO, separator: str = ",") -> None:
    for index, frame in enumerate(frames):
        safe = frame.clone()
        for at, kind in enumerate(frame.dtypes):
            if kind == pl.String:
                safe.replace_column(at, _inert(frame.to_series(at)))
        if index == 0:
            safe.columns = without_repeats(_inert(pl.Series(frame.columns)).fill_null("").to_list())
        # Through a buffer, so that a full disk or a closed pipe raises Python's own error.
        buffer = io.BytesIO()
        safe.write_csv(buffer, separator=separator, include_header=index == 0)
        file.write(buffer.getbuffer())


def _write_gzipped(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as packed:
        _write_text(frames, packed)  # type: ignore[arg-type]


def _write_parquet(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    # Polars cannot append to a Parquet file, but it can stream many parts into one.
    with tempfile.TemporaryDirectory(prefix="longaxis-") as folder:
        parts = []
        try:
            for index, frame in enumerate(frames):
                parts.append(Path(folder, f"{index}.arrow"))
                frame.write_ipc(parts[-1])
            pl.scan_ipc(parts, glob=False).sink_parquet(file, compression="snappy")
        except pl.exceptions.ComputeError as error:
            raise OSError(str(error)) from None


def _write_workbook(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    from xlsxwriter import Workbook

    gathered, rows = [], 1
    for frame in frames:
        rows += frame.height
        gathered.append(frame.with_columns(pl.selectors.temporal().cast(pl.String)))
        lengths = frame.select(pl.col(pl.String).str.len_chars())
        is_too_long = any((column > _CELL_CHARACTERS).any() for column in lengths)
        if rows > _SHEET_ROWS or frame.width > _SHEET_COLUMNS or is_too_long:
            raise InputError(
                f"A worksheet holds at most {_SHEET_ROWS:,} rows, {_SHEET_COLUMNS:,} columns and "
                f"{_CELL_CHARACTERS:,} characters a cell. Write this table as CSV or Parquet."
            )
    # A worksheet's numbers have 15 digits, which is too few for a 64-bit id.
    table = pl.concat(gathered).with_columns(pl.selectors.integer().cast(pl.String))
    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for at, column in enumerate(table):
            sheet.write_string(0, at, column.name)
            write = sheet.write_string if column.dtype == pl.String else sheet.write
            for row, value in enumerate(column, 1):
                if value not in (None, ""):
                    write(row, at, value)
    file.write(buffer.getbuffer())
