"""pandas, Polars and Arrow tables: their numbers in, and results out under the same labels."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import cache, cached_property
from typing import Any, Self

import numpy as np

from longaxis.blocks.block import DOUBLE, SINGLE, Array
from longaxis.blocks.gathered import Gathered
from longaxis.errors import InputError

_TEXT_TYPES = ("object", "str", "string")
_NUMBER_OBJECTS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")
_LONG = np.dtype(np.int64)
_ALL = slice(None)
_COPIED_CELLS = 2**19  # Up to here one conversion is quicker than one for each slab.


def is_instance(value: object, module: str, *names: str) -> bool:
    """`isinstance` without the import: no value has a type from a module that is not loaded."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, n) for n in names))


def as_frame(data: Any) -> Frame | None:
    if not hasattr(data, "columns"):
        return None
    if is_instance(data, "pandas", "DataFrame"):
        return _Pandas(data)
    if is_instance(data, "polars", "DataFrame"):
        return _Polars(data)
    if is_instance(data, "pyarrow", "Table", "RecordBatch"):
        import polars

        if len(set(data.column_names)) < data.num_columns:
            raise InputError("Some of the table's columns share a name. Rename them.")
        frame = _Arrow(polars.from_arrow(data, rechunk=False))
        index = (data.schema.pandas_metadata or {}).get("index_columns", ())
        frame.index = tuple(name for name in frame.names if name in index)
        return frame
    return None


class Frame(ABC):
    index: tuple[Hashable, ...] = ()  # Columns that are row labels, whatever they hold.

    def __init__(self, native: Any) -> None:
        self.native = native
        self.names: tuple[Hashable, ...] = tuple(self._names())

    def select(self, names: Sequence[Hashable] | None) -> Self:
        """The columns with these names, in this order; by default, all but the index."""
        if names is None:
            names = [name for name in self.names if name not in self.index]
        if tuple(names) == self.names:
            return self
        positions = {name: position for position, name in enumerate(self.names)}
        if absent := [name for name in names if name not in positions]:
            more = f" and {len(absent) - 5} more" if len(absent) > 5 else ""
            raise InputError(
                f"The table has no column {', '.join(map(repr, absent[:5]))}{more}. Columns are"
                " matched by name: rename them, or pass an array to match by position."
            )
        if len(positions) < len(self.names):
            raise InputError("Columns cannot be matched by name: some share one. Rename them.")
        return type(self)(self._columns([positions[name] for name in names]))

    def values(self) -> Array | Gathered:
        """The numbers, with NaN for gaps. A large table is converted a slab at a time."""
        rows, columns = self.native.shape
        types = self._number_types()
        dtype = np.result_type(np.uint8, *types) if types else DOUBLE
        if dtype == DOUBLE and rows and any(t.kind in "iu" and t.itemsize == 8 for t in types):
            sample = self._read(slice(0, rows, 1 + rows // 16), dtype)
            # Timestamps beside floats or gaps keep their digits.
            if (np.abs(sample) >= 2**53).any():
                return np.array([self._exact_column(j) for j in range(columns)]).T
        if rows * columns <= _COPIED_CELLS or columns > rows or self._is_one_array(dtype):
            return self._read(_ALL, dtype)
        return Gathered(self._slab_reader(dtype), range(rows), columns, dtype)

    def _not_numbers(self, position: int, kind: object) -> InputError:
        return InputError(
            f"Column {self.names[position]!r} holds {kind}, not numbers. Convert it, or leave it"
            " out: select the numeric columns, or name them with features=[...]."
        )

    def _exact_column(self, position: int) -> Array:
        column = type(self)(self._columns([position]))
        values = column._read(_ALL, DOUBLE)[:, 0].astype(np.longdouble)
        for dtype in column._number_types():
            if dtype.kind in "iu" and not (np.abs(values) >= np.iinfo(dtype).max).any():
                whole = type(self)(column._zero_filled())._read(_ALL, dtype)[:, 0]
                np.copyto(values, whole, where=~np.isnan(values))
        return values

    @abstractmethod
    def like(self, values: Array, names: Sequence[Hashable], used: Sequence[Hashable]) -> Any:
        """A table of results, after this one's row labels and the text columns not `used`."""

    @abstractmethod
    def _names(self) -> Sequence[Hashable]: ...
    @abstractmethod
    def _columns(self, positions: list[int]) -> Any: ...
    @abstractmethod
    def _number_types(self) -> set[np.dtype[Any]]: ...
    @abstractmethod
    def _read(self, rows: Array | slice, dtype: np.dtype[Any]) -> Array: ...

    @abstractmethod
    def _zero_filled(self) -> Any:
        """A table of one column, with 0 in its gaps."""

    def _slab_reader(self, dtype: np.dtype[Any]) -> Callable[[Array | slice], Array]:
        return lambda rows: self._read(rows, dtype)

    def _is_one_array(self, dtype: np.dtype[Any]) -> bool:
        """Whether `_read` gives views of the table's own memory."""
        return np.may_share_memory(self._read(slice(2), dtype), self._read(slice(2), dtype))


class _Pandas(Frame):
    def _names(self) -> Sequence[Hashable]:
        return list(self.native.columns.tolist())

    def _columns(self, positions: list[int]) -> Any:
        return self.native.iloc[:, positions]

    def _zero_filled(self) -> Any:
        column = self.native.iloc[:, 0]
        # pandas 2 warns if `fillna` is given a column of objects.
        filled = column.to_numpy(na_value=0) if column.dtype == object else column.fillna(0)
        return type(self.native)(filled)

    def _number_types(self) -> set[np.dtype[Any]]:
        kinds = self.native.dtypes.tolist()
        types = set()
        for kind in set(kinds):
            if kind.kind in "biuf" and isinstance(kind, np.dtype):
                types.add(kind)
                continue
            positions = [position for position, other in enumerate(kinds) if other == kind]
            columns = self._columns(positions)
            if kind.kind in "biuf":  # Nullable, Arrow-backed or sparse.
                plain = getattr(kind, "numpy_dtype", getattr(kind, "subtype", DOUBLE))
                has_gaps = plain.kind != "f" and columns.isna().any(axis=None)
                types |= {plain, DOUBLE} if has_gaps else {plain}
                continue
            for position, (_, column) in zip(positions, columns.items(), strict=True):
                held = sys.modules["pandas"].api.types.infer_dtype(column)
                if held not in _NUMBER_OBJECTS:
                    raise self._not_numbers(position, "text" if str(kind) in _TEXT_TYPES else kind)
                types |= {_LONG, DOUBLE} if held == "integer" else {DOUBLE}
        return types

    def _read(self, rows: Array | slice, dtype: np.dtype[Any]) -> Array:
        part = self.native if rows is _ALL else self.native.iloc[rows]
        try:
            return np.asarray(part.to_numpy(dtype))
        except (TypeError, ValueError):  # pd.NA is no float, and looking for it costs a pass.
            return np.asarray(part.to_numpy(object, na_value=np.nan), dtype)

    def _slab_reader(self, dtype: np.dtype[Any]) -> Callable[[Array | slice], Array]:
        """pandas is slow to slice a table, so take views of its columns once where it has them."""
        if not all(isinstance(kind, np.dtype) and kind.kind != "O" for kind in self.native.dtypes):
            return super()._slab_reader(dtype)
        columns = [column.to_numpy() for _, column in self.native.items()]

        def read(rows: Array | slice) -> Array:
            cells = np.concatenate([column[rows] for column in columns], dtype=dtype)
            return cells.reshape(len(columns), -1).T

        return read

    def like(self, values: Array, names: Sequence[Hashable], used: Sequence[Hashable]) -> Any:
        pandas = sys.modules["pandas"]
        result = pandas.DataFrame(values, index=self.native.index, columns=list(names), copy=False)
        if len(used) == len(self.names):
            return result
        others = self.native.drop(columns=[*used, *names], errors="ignore")
        return pandas.concat([others.select_dtypes(exclude="number"), result], axis=1)


class _Polars(Frame):
    def _names(self) -> Sequence[Hashable]:
        return list(self.native.columns)

    def _columns(self, positions: list[int]) -> Any:
        return self.native[:, positions]

    def _zero_filled(self) -> Any:
        return self.native.fill_null(0)

    def _number_types(self) -> set[np.dtype[Any]]:
        types: set[np.dtype[Any]] = set()
        for kind in self._kinds:
            plain = _numpy_types(kind)
            if plain is None:
                name = "text" if kind == sys.modules["polars"].String else kind
                raise self._not_numbers(self.native.dtypes.index(kind), name)
            types |= plain
        if not types <= {SINGLE, DOUBLE}:  # Only floats have a value for a gap.
            columns = zip(self.native.dtypes, self.native.null_count().row(0), strict=True)
            types |= {DOUBLE for kind, gaps in columns if gaps and not kind.is_float()}
        return types

    @cached_property
    def _kinds(self) -> list[Any]:
        return list(dict.fromkeys(self.native.dtypes))

    def _read(self, rows: Array | slice, dtype: np.dtype[Any]) -> Array:
        part = self.native if rows is _ALL else self.native[rows]
        if self._kinds != [common := _polars_type(dtype)]:
            part = part.cast(common)
        return np.asarray(part.to_numpy(), dtype)

    def like(self, values: Array, names: Sequence[Hashable], used: Sequence[Hashable]) -> Any:
        headers = [str(name) for name in names]
        result = sys.modules["polars"].from_numpy(values, headers, orient="row")
        taken = {*used, *headers}
        schema = self.native.schema.items()
        labels = [name for name, kind in schema if name in self.index or not kind.is_numeric()]
        labels = [name for name in labels if name not in taken]
        return self.native[labels].hstack(result) if labels else result


@cache
def _numpy_types(kind: Any) -> frozenset[np.dtype[Any]] | None:
    polars = sys.modules["polars"]
    if not (kind.is_numeric() or kind in (polars.Boolean, polars.Null)):
        return None
    if kind in (polars.Int128, polars.UInt128):  # NumPy has neither.
        return frozenset({_LONG, DOUBLE})
    plain = polars.Series(dtype=kind).to_numpy().dtype
    return frozenset({plain if plain.kind in "biuf" else DOUBLE})


@cache
def _polars_type(dtype: np.dtype[Any]) -> Any:
    return sys.modules["polars"].Series(np.empty(0, dtype)).dtype


class _Arrow(_Polars):
    def like(self, values: Array, names: Sequence[Hashable], used: Sequence[Hashable]) -> Any:
        return super().like(values, names, used).to_arrow()
