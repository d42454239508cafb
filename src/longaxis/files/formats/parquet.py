"""Parquet files, and folders of them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from longaxis.files.containers import damage_reported
from longaxis.files.grid.block import Block
from longaxis.files.grid.cells import Cells, sample_size
from longaxis.files.grid.layout import Layout, Sample
from longaxis.files.grid.numbers import NumberStyle
from longaxis.files.grid.rows import RowReader
from longaxis.files.names import unique_names
from longaxis.files.options import TableOptions
from longaxis.files.wording import Origin, some_names

_CELLS_IN_A_BLOCK = 1 << 20
_FEWEST_ROWS_IN_A_BLOCK = 2048


class Parquet:
    def __init__(self, path: Path, file: Origin, options: TableOptions) -> None:
        self.origin = replace(file, row="row")
        self.style = NumberStyle(self.origin, options.decimal, options.na)
        self.is_folder = path.is_dir()
        if self.is_folder and next(path.rglob("*.parquet"), None) is None:
            raise self.origin.error("this folder holds no .parquet files. Give a file instead.")
        with damage_reported(self.origin, "Parquet"):
            # An absolute path cannot be taken for a URL.
            frame = pl.scan_parquet(
                path.resolve(),
                glob=False,
                hidden_file_prefix=(".", "_") if self.is_folder else None,
            )
            self.frame = self._flattened(frame)
            self.schema = self.frame.collect_schema()
            self.height: int = frame.select(pl.len()).collect().item()
        if not self.height or not self.schema:
            raise self.origin.error("it has no rows of data. Export the table again.")

    def _flattened(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        """Give each entry of a fixed-length array, such as an embedding, a column of its own."""
        schema = frame.collect_schema()
        odd = {name: kind for name, kind in schema.items() if kind.is_nested() or kind == pl.Binary}
        for name, kind in list(odd.items()):
            if isinstance(kind, pl.Array | pl.List) and kind.inner.is_numeric():
                lengths = frame.select(pl.col(name).cast(pl.List(kind.inner)).list.len().unique())
                if len(sizes := lengths.collect().drop_nulls()) == 1 and (size := sizes.item()):
                    fields = [f"{name}_{at}" for at in range(1, size + 1)]
                    array = pl.col(name).cast(pl.Array(kind.inner, size))
                    frame = frame.with_columns(array.arr.to_struct(fields)).unnest(name)
                    del odd[name]
        if odd:
            self.style.notes.append(f"Left out nested or binary columns: {some_names([*odd])}.")
        return frame.drop(pl.selectors.by_name(odd)) if odd else frame

    def describe(self) -> str:
        return "folder of Parquet files" if self.is_folder else "Parquet"

    @property
    def layout(self) -> Layout:
        width = len(self.schema)
        with damage_reported(self.origin, "Parquet"):
            head = self.frame.head(sample_size(width)).collect()
        by_column = pl.concat(map(_as_strings, head), rechunk=True).fill_null("")
        text = by_column.gather(np.arange(len(by_column)).reshape(width, -1).T.ravel())
        cells = Cells.of(text, np.full(head.height, width), 1 + np.arange(head.height))
        sample = Sample.of(cells, width, self.style.na)
        # A category is a label even when it is written in digits.
        is_label = [not (kind.is_numeric() or kind in (pl.String, pl.Null)) for kind in head.dtypes]
        sample.values[:, is_label], sample.is_text[:, is_label] = np.nan, True
        names, unnamed, notes = unique_names(head.columns, width)
        return Layout(names, unnamed, sample, 1, head.columns, notes)

    def blocks(self, reader: RowReader) -> Iterator[Block]:
        names, roles = reader.layout.names, reader.roles
        step = max(_CELLS_IN_A_BLOCK // reader.width, _FEWEST_ROWS_IN_A_BLOCK)
        done = 0
        with damage_reported(self.origin, "Parquet"):
            for batch in self.frame.collect_batches(chunk_size=step):
                columns = batch.get_columns()
                lines = done + 1 + np.arange(batch.height)
                done += batch.height
                values = np.empty((batch.height, len(roles.features)), order="F")
                for out, at in zip(values.T, roles.features, strict=True):
                    out[:] = self._numbers(columns[at], names[at], int(lines[0]))
                labels = pl.DataFrame({names[at]: _as_label(columns[at]) for at in roles.labels})
                yield Block(values, labels, lines, done / self.height)

    def _numbers(self, column: pl.Series, name: str, first_row: int) -> np.ndarray:
        if column.dtype.is_integer() or column.dtype.is_float():
            return column.to_numpy()
        if column.dtype in (pl.Boolean, pl.Decimal):
            return column.cast(pl.Float64).to_numpy()
        text = _as_strings(column).fill_null("")
        values, is_text = self.style.read(text)
        if is_text.any():
            row = int(is_text.argmax())
            raise self.origin.error(self.style.complaint(text[row]), first_row + row, name)
        return values


def _as_label(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column


def _as_strings(column: pl.Series) -> pl.Series:
    return _as_label(column).cast(pl.String)
