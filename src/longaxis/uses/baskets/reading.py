"""The columns of a purchase log, from a file or a data frame.

The table reader finds a header by the numbers under it, and a log may have none. Here the header
is the row that has the names asked for, and cells stay text, so that the ids 007 and 7 differ.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from longaxis.errors import InputError
from longaxis.files.containers import damage_reported, locate
from longaxis.files.formats.delimited import DelimitedText
from longaxis.files.formats.parquet import Parquet
from longaxis.files.grid.block import Block, Tally
from longaxis.files.grid.cells import Cells, Floats, Indices, matching
from longaxis.files.grid.layout import Layout, Sample
from longaxis.files.grid.numbers import NumberStyle, read_with_either_mark
from longaxis.files.grid.roles import Roles
from longaxis.files.grid.rows import Grid, RowReader
from longaxis.files.names import ColumnFinder, tidy_name, unique_names
from longaxis.files.options import TableOptions
from longaxis.files.wording import Origin, quoted
from longaxis.sources.frames import is_instance

Progress = Callable[[float], None]
Wanted = Mapping[str, str]
"""A column's name or number, for each role: customer, item and perhaps value."""

_MOST_TITLE_ROWS = 50
_MAY_SHOW_REFUNDS = re.compile(
    r"(?i)quantity|qty|units|amount|^sales|value|total|price|paid|spen[dt]|revenue|数量|金额"
).search


@dataclass(frozen=True)
class Log:
    columns: Mapping[str, pl.Series]
    """By role. If no value was asked for, the columns named like one follow."""
    lines: Indices
    style: NumberStyle
    skipped: Iterable[str] = ()

    @property
    def origin(self) -> Origin:
        return self.style.origin

    @property
    def notes(self) -> list[str]:
        return [*self.skipped, *self.style.notes]

    def values(self) -> Floats:
        """Each line's value, with NaN where it is blank; or 1, if lines are to be counted."""
        if (column := self.columns.get("value")) is None:
            return np.ones(len(self.lines))
        if column.dtype.is_numeric() or column.dtype == pl.Boolean:
            values = column.cast(pl.Float64).to_numpy()
            is_wrong = np.isinf(values)
        else:
            values, is_text = self.style.read(column.cast(pl.String).fill_null(""))
            is_wrong = is_text | np.isinf(values)
        for row in np.flatnonzero(is_wrong)[:1].tolist():
            raise self.origin.error(
                f"{quoted(str(column[row]))} is not an amount. Correct it, declare it missing with"
                " --na, or name the decimal mark with --decimal.",
                int(self.lines[row]),
                column.name,
            )
        codes = pl.Series(self.style.na, dtype=pl.String).cast(pl.Float64, strict=False)
        return np.where(np.isin(values, codes.to_numpy()), np.nan, values)

    def unseen_refunds(self) -> str | None:
        """A column with negative amounts, if none was asked for."""
        for role, column in self.columns.items():
            if role.isdecimal():
                if column.dtype == pl.String:
                    signed = column.filter(column.str.contains("[-−－(]")).unique()
                    column = pl.Series(column.name, read_with_either_mark(signed)[0])
                if column.dtype.is_numeric() and (column < 0).any():
                    return column.name
        return None


def read_log(log: Any, wanted: Wanted, options: TableOptions, progress: Progress | None) -> Log:
    if not isinstance(log, str | PathLike):
        return _from_frame(log, wanted, options)
    with ExitStack() as cleanup:
        container = locate(Path(log), cleanup)
        kind, origin = container.format(), container.origin
        if kind == "text":
            text = DelimitedText(container, options)
            head = text.dialect.split(text.start, options.skip + 1, origin)[0]
            return _from_grid(text, head, wanted, progress)
        if kind == "workbook":
            return _from_workbook(container.unpacked(cleanup), origin, wanted, options)
        if kind != "parquet":
            raise origin.error("this is a matrix. Give a table with a line for each purchase.")
        file = Parquet(container.unpacked(cleanup), origin, options)
        names = file.schema.names()
        found = _positions(names, wanted, file.origin)
        with damage_reported(origin, "Parquet"):
            frame = file.frame.select(pl.nth(list(found.values()))).collect()
        return Log(dict(zip(found, frame, strict=True)), 1 + np.arange(len(frame)), file.style)


def _positions(names: list[str], wanted: Wanted, origin: Origin) -> dict[str, int]:
    finder = ColumnFinder(list(map(tidy_name, names)), origin)
    found = {role: finder.one(name, f"--{role}") for role, name in wanted.items()}
    if len(set(found.values())) < len(found):
        raise origin.error(f"name a different column for each of --{', --'.join(wanted)}.")
    if "value" in found:
        return found
    others = (at for at, name in enumerate(names) if _MAY_SHOW_REFUNDS(name))
    return found | {str(at): at for at in others if at not in found.values()}


def _from_frame(frame: Any, wanted: Wanted, options: TableOptions) -> Log:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    elif is_instance(frame, "pyarrow", "Table", "RecordBatch") or isinstance(frame, dict):
        frame = pl.DataFrame(frame, strict=False)
    is_polars = isinstance(frame, pl.DataFrame)
    if not is_polars and not is_instance(frame, "pandas", "DataFrame"):
        raise InputError(
            f"A log is a path, or a pandas, Polars or Arrow table, not {type(frame).__name__}."
        )
    origin = Origin("The log", "row (counting from 0)")
    found = _positions(list(map(str, frame.columns)), wanted, origin)
    columns = {
        role: frame[:, at] if is_polars else _from_pandas(frame.iloc[:, at])
        for role, at in found.items()
    }
    return Log(columns, np.arange(len(frame)), NumberStyle(origin, options.decimal, options.na))


def _from_pandas(column: Any) -> pl.Series:
    """By way of its distinct values, which needs no PyArrow and takes columns of mixed types."""
    codes, distinct = column.factorize()
    values = pl.Series(str(column.name), [*distinct.tolist(), None], strict=False)
    return values.gather(codes)  # A gap's code is -1.


def _from_workbook(path: Path, origin: Origin, wanted: Wanted, options: TableOptions) -> Log:
    """The first sheet that has the columns."""
    from longaxis.files.formats.workbook import worksheets

    failures: list[tuple[int, InputError]] = []
    for sheet, others in worksheets(path, origin, options):
        head = sheet.cells[options.skip :].head()
        try:
            _positions(_layout(head, wanted, sheet.origin).names, wanted, sheet.origin)
        except InputError as error:
            failures.append((len(sheet.cells), error))
            continue
        sheet.note_chosen_over(others)
        return _from_grid(sheet, head, wanted, None)
    raise max(failures, key=lambda failure: failure[0])[1]


def _from_grid(grid: Grid, head: Cells, wanted: Wanted, progress: Progress | None) -> Log:
    layout, skipped = _layout(head, wanted, grid.origin), Tally()
    found = _positions(layout.names, wanted, grid.origin)
    margins = range(int(np.flatnonzero(~layout.unnamed)[-1]) + 1, len(layout.names))
    roles = Roles([], dict.fromkeys(found.values(), ""), {}, list(margins))
    blocks = []
    for block in grid.blocks(_TextReader(layout, roles, grid, skipped)):
        customers, items = block.labels[:, 0], block.labels[:, 1]
        is_header = ((customers == customers.name) & (items == items.name)).to_numpy()
        skipped.add("repeating the header", block.lines[is_header])
        blocks.append(block.where(~is_header))
        if progress:
            progress(block.progress)
    whole = Block.joined(blocks)
    columns = dict(zip(found, whole.labels, strict=True))
    return Log(columns, whole.lines, grid.style, skipped.notes("Skipped", grid.origin))


def _layout(head: Cells, wanted: Wanted, origin: Origin) -> Layout:
    """The header has the most of the wanted names; failing that, it is the first full row."""
    names = {tidy_name(name) for name in wanted.values() if not name.isdecimal()}
    rows = [head.row(at).to_list() for at in range(min(len(head), _MOST_TITLE_ROWS))]
    merits = [(len(names & {*map(tidy_name, row)}), sum(map(bool, row))) for row in rows]
    if not merits or not max(merits)[1]:
        raise origin.error("it is empty. Export the log again.")
    at = merits.index(max(merits))
    header, body = rows[at], head[at + 1 :]
    if not names and _is_a_purchase(header, body, wanted):
        header, body = [f"column_{j}" for j in range(1, len(header) + 1)], head[at:]
    if not len(body):
        raise origin.error("there is a header but no purchases. Export the log again.")
    width = max(len(header), int(np.median(body.counts)))
    if width == len(header) + 1 and _has_row_names(body, width):
        header = ["", *header]
    unique, unnamed, _ = unique_names(header, width)
    return Layout(unique, unnamed, Sample.of(body, width, ()), int(body.lines[0]), header)


def _is_a_purchase(first: list[str], body: Cells, wanted: Wanted) -> bool:
    """Whether its customer or its item turns up again without the other, as a header's do not."""
    places = [int(wanted[role]) - 1 for role in ("customer", "item")]
    if not all(0 <= at < len(first) for at in places):
        return False
    customers, items = (body.take([at]) == first[at] for at in places)
    return bool((customers != items).any())


def _has_row_names(body: Cells, width: int) -> bool:
    """R numbers the rows, and writes no name above the numbers."""
    first = body.take([0]).cast(pl.Int64, strict=False)
    is_filled = matching(body.take([width - 1]), r"\S").any()
    return bool(is_filled and not first.has_nulls() and first.is_unique().all())


class _TextReader(RowReader):
    """Rows of labels alone. Only those of the wrong length need a closer look."""

    def read(self, cells: Cells, progress: float) -> Block:
        cells = cells[cells.lines >= self.layout.first_line]
        in_step = self._in_step(cells)
        super().read(cells[~in_step], progress)  # Each is a caption to skip, or an error.
        cells = cells[in_step]
        labels = {self.layout.names[at]: cells.take([at]) for at in self.roles.labels}
        return Block(np.empty((len(cells), 0)), pl.DataFrame(labels), cells.lines, progress)
