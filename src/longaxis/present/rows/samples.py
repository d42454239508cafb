"""The user's rows as they are shown: their numbers, their names and their labels."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from longaxis.analysis.study import joined
from longaxis.blocks.block import Array
from longaxis.errors import InputError
from longaxis.fitted.filler import slabs
from longaxis.sources.frames import is_instance
from longaxis.sources.inputs import Features, is_stream, read_input, stacked, wrong_width
from longaxis.sources.spool import Spool

if TYPE_CHECKING:
    from longaxis.files.tables.table import Table

# A pass over so many rows is as quick from a temporary file, and a fit needs only one.
_HELD_TALL_CELLS, _TALL = 2**25, 64
# The reader's reasons for making a column a label that mean it only identifies rows.
_ONLY_IDENTIFY = ("--id", "row names", "named as an id", "counts the rows")


@dataclass(frozen=True, eq=False)
class Samples:
    data: Any
    """One matrix or numeric table; or, for a file too large to hold, a function giving blocks."""
    features: Features | None
    labels: pl.DataFrame
    numbers: Array
    """What each row is called if it has no id: its position, counting from 1."""
    chosen_id: str | None = None
    codes: tuple[str, ...] = ()
    """The labels that are serial numbers or the like, and say nothing about a row."""
    weights: Array | None = None

    @staticmethod
    def of(data: Any, features: Sequence[Hashable] | None = None) -> Samples:
        """From anything that `longaxis.fit` takes. A table's other columns become labels."""
        if isinstance(data, Samples):
            return data
        if isinstance(data, str | PathLike):
            from longaxis.files.options import TableOptions
            from longaxis.files.tables.reading import open_table

            options = TableOptions(columns=tuple(map(str, features or ())), keep_others=True)
            with open_table(data, options) as table:
                return Samples.of_table(table)
        if is_stream(data):
            data = stacked([read_input(block, features).source.copy() for block in data]).copy()
        data, labels = _split(data, features)
        rows = read_input(data, features)
        return Samples(data, rows.features, labels, np.arange(1, rows.source.shape[0] + 1))

    @staticmethod
    def of_table(table: Table, held_cells: float = np.inf) -> Samples:
        """From an open file. With a limit, the numbers of a large table go to a temporary file."""
        parts, spooled, spool, labels, weights, rows = deque[Any](), [], Spool(), [], [], 0
        if held_cells < np.inf:
            held_cells = min(held_cells, max(_HELD_TALL_CELLS, _TALL * len(table.features) ** 2))
        for block in table.blocks():
            rows += len(block)
            labels.append(block.labels)
            weights.append(block.weights)
            parts.append(block.values)
            if rows * len(table.features) > held_cells and len(labels) > 1:
                spooled += [spool.keep(parts.popleft()) for _ in range(len(parts))]

        def read_again() -> Iterator[Array]:
            return (read() for read in spooled)

        data = read_again if spooled else joined(parts.popleft() for _ in range(len(parts)))
        chosen = next((name for name, why in table.labels.items() if why == "--id"), None)
        codes = tuple(name for name, why in table.labels.items() if why in _ONLY_IDENTIFY)
        numbers = np.arange(1, rows + 1)
        given = None if table.weights_name is None else np.concatenate(weights)
        return Samples(data, table.features, pl.concat(labels), numbers, chosen, codes, given)

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def id(self) -> str | None:
        """The label that names the rows: the one chosen, or the first that never repeats."""
        unique = (c.name for c in self.labels if _never_repeats(c.head(1000)) and _never_repeats(c))
        return self.chosen_id or next(unique, None)

    def names(self, rows: Iterable[int]) -> list[str]:
        rows = np.fromiter(rows, int)
        numbers = [f"#{number}" for number in self.numbers[rows]]
        if self.id is None:
            return numbers
        ids = self.labels[self.id].gather(rows).cast(pl.String)
        return [name or number for name, number in zip(ids, numbers, strict=True)]

    def take(self, rows: Array) -> Array:
        """These rows' numbers, as a dense array."""
        return np.asarray(read_input(self.data, self.features).source.take(rows), float)

    def columns(self, chosen: list[int], of: int) -> Array:
        """Some `of` so many columns, as a new dense array."""
        parts = [np.empty((0, len(chosen)))]
        for block in self.data() if callable(self.data) else [self.data]:
            source = read_input(block, self.features).source
            rows, columns = source.shape
            if columns != of:
                raise wrong_width(columns, of)
            parts += [source.take(some)[:, chosen] for some in slabs(source, np.arange(rows))]
        return np.concatenate(parts, dtype=float)

    def subset(self, rows: Array) -> Samples:
        if len(rows) == len(self):
            return self
        data = read_input(self.data, self.features).source.subset(rows).copy()
        labels = self.labels[rows] if self.labels.width else self.labels
        return replace(self, data=data, labels=labels, numbers=self.numbers[rows])


def _never_repeats(column: pl.Series) -> bool:
    """Sorting 64-bit hashes takes a tenth of the time and memory of counting distinct texts."""
    hashes = np.sort(column.hash().to_numpy())
    return bool((hashes[1:] != hashes[:-1]).all())


def as_labels(values: Any, name: str = "") -> pl.Series:
    """Any sequence as a column, of numbers if it holds numbers and of text otherwise."""
    if isinstance(values, pl.Series):
        return values
    name = name or str(getattr(values, "name", None) or "")
    if is_instance(values, "pandas", "Series", "Index", "Categorical"):
        values = values.to_numpy(object, na_value=None).tolist()
        values = [cell if cell is None or np.isscalar(cell) else str(cell) for cell in values]
    array = np.asarray(values)
    if array.shape[1:] not in ((), (1,)) or not array.ndim:
        raise InputError(f"Labels have a value for each row, and these the shape {array.shape}.")
    array = array.ravel()
    if array.dtype.kind in "biufU":
        return pl.Series(name, array, nan_to_null=True)
    return pl.Series(name, [None if cell is None else str(cell) for cell in array], pl.String)


def _split(data: Any, features: Sequence[Hashable] | None) -> tuple[Any, pl.DataFrame]:
    """A table's columns to analyse, and its others."""
    if is_instance(data, "pyarrow", "Table", "RecordBatch"):
        data = pl.from_arrow(data)
    if isinstance(data, pl.DataFrame):
        numeric = data.select(pl.selectors.numeric() | pl.selectors.boolean())
        used = numeric.columns if features is None else list(map(str, features))
        others = data.drop(used, strict=False).select(~pl.selectors.nested())
        return numeric if features is None else data, others
    if not is_instance(data, "pandas", "DataFrame"):
        return data, pl.DataFrame()
    numeric = data.select_dtypes(["number", "bool"])
    others = data.drop(columns=list(features or numeric.columns), errors="ignore")
    labels = {str(name): as_labels(column) for name, column in others.items()}
    if not is_instance(data.index, "pandas", "RangeIndex"):
        labels = {str(data.index.name or "index"): as_labels(data.index.to_flat_index())} | labels
    return numeric if features is None else data, pl.DataFrame(labels)
