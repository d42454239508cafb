"""Rows in a Dask array. Jobs go to the chunks, and only their reduced results come back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, ParamSpec, TypeVar

import dask
import numpy as np
from dask.delayed import Delayed, delayed
from dask.system import CPU_COUNT

from longaxis import threads
from longaxis.blocks.block import Adjustment, Array, Block, precision_of
from longaxis.blocks.dense import DenseBlock
from longaxis.blocks.device import HOST
from longaxis.errors import InputError
from longaxis.sources.inputs import read_block
from longaxis.sources.source import Cost, Task, Writer

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_BRANCHES = 8
_CHUNK_BYTES = 2**26
_TASK_SECONDS = 1e-3
_REREADING_SECONDS_A_BYTE = 1e-9  # A chunk is made or read afresh for each pass.


def as_task(
    function: Callable[Arguments, Result], *arguments: Arguments.args, **named: Arguments.kwargs
) -> Result:
    """Run on one thread: Dask already runs a task on each core."""
    with threads.as_worker():
        return function(*arguments, **named)


def reduce_as_tree(parts: Sequence[Delayed], combine: Callable[..., Any]) -> Delayed:
    """The tree's shape is fixed, so the bits do not depend on which worker finishes first."""
    while len(parts) > 1:
        groups = (parts[start : start + _BRANCHES] for start in range(0, len(parts), _BRANCHES))
        parts = [delayed(as_task)(combine, *group) for group in groups]
    return parts[0]


def in_whole_rows(array: Any) -> Any:
    """The same array, with each chunk holding all the columns."""
    if array.ndim != 2:
        raise InputError(f"Expected a 2D array with a sample in each row, not {array.shape}.")
    if np.isnan(array.shape[1]):
        array = with_known_sizes(array)
    if array.numblocks[1] == 1:
        return array
    joined = array.rechunk({1: -1})
    if np.isnan(array.shape[0]) or np.prod(joined.chunksize) * array.itemsize <= _CHUNK_BYTES:
        return joined
    return array.rechunk({0: "auto", 1: -1}, block_size_limit=_CHUNK_BYTES)


def with_known_sizes(array: Any) -> Any:
    return array.copy().compute_chunk_sizes() if np.isnan(array.size) else array


def row_ranges(array: Any) -> list[slice]:
    return [slice(*edges) for edges in pairwise(accumulate(array.chunks[0], initial=0))]


class _Reading(NamedTuple):
    """How a chunk becomes a block."""

    adjustment: Adjustment = Adjustment()
    compiled: bool = False

    def block(self, chunk: Any) -> Block:
        block = read_block(chunk)
        return (block.compiled() if self.compiled else block).adjusted(self.adjustment)


class Chunked:
    """A `Source` over a Dask array of known shape. `model` is a block that costs the same."""

    device = HOST
    best_width = 32  # A pass costs far more than its arithmetic, so make few.

    def __init__(self, array: Any, model: Block, reading: _Reading) -> None:
        self.array, self.model, self.reading = array, model, reading
        self.shape: tuple[int, int] = array.shape
        self.dtype, self.nbytes = model.dtype, model.nbytes
        self.precision, self.is_sparse = precision_of(self.dtype), model.is_sparse

    @classmethod
    def of(cls, array: Any) -> Chunked:
        array = with_known_sizes(array)
        if isinstance(array._meta, np.ma.MaskedArray) and array.dtype.kind != "f":
            array = array.astype(float)  # Its gaps will become NaN.
        density = delayed(_density)(array.to_delayed().flat[0]).compute()
        dtype = np.dtype(np.uint8) if array.dtype == bool else array.dtype
        model: Block = DenseBlock(np.broadcast_to(np.zeros((), dtype), array.shape))
        if density is not None:
            from longaxis.blocks.sparse import SparseBlock

            model = SparseBlock.imagined(array.shape, dtype, density)
        return cls(array, model, _Reading())

    @property
    def T(self) -> Chunked:
        reading = self.reading._replace(adjustment=self.reading.adjustment.T)
        return Chunked(self.array.T, self.model.T, reading)

    def rounding(self, precision: np.dtype[Any]) -> float:
        return self.model.rounding(precision)

    def adjusted(self, adjustment: Adjustment) -> Chunked:
        return Chunked(self.array, self.model, self.reading._replace(adjustment=adjustment))

    def compiled(self) -> Chunked:
        return Chunked(self.array, self.model.compiled(), self.reading._replace(compiled=True))

    def subset(self, rows: Array) -> Chunked:
        return Chunked(self.array[rows], self.model, self.reading)

    def copy(self) -> Any:
        return self.array.compute()

    def take(self, rows: Array) -> Array:
        return read_block(self.array[rows].compute()).take(np.arange(len(rows)))

    def worth_anchoring(self, rows: Array) -> Array | None:
        if not self.is_sparse:
            return None
        return read_block(self.array[rows].compute()).worth_anchoring(np.arange(len(rows)))

    def add_up(self, task: Task, cost: Cost, size: int) -> tuple[Array, ...]:
        parts = self._on_chunks(_run, task)
        totals = reduce_as_tree(list(parts.values()), _add).compute()
        return tuple(np.require(total, requirements="W") for total in totals)

    def fill(self, task: Writer, cost: Cost, out: Array) -> Array:
        parts = self._on_chunks(_fill, (task, len(out), out.dtype))
        for (start, stop), share in zip(parts, dask.compute(*parts.values()), strict=True):
            out[:, start:stop] = share
        return out

    def work(self, cost: Cost) -> float:
        return cost(self.model)

    def seconds(self, cost: Cost) -> float:
        work = cost(self.model) + _REREADING_SECONDS_A_BYTE * self.nbytes
        chunks = int(self.array.npartitions)
        return work / min(chunks, int(CPU_COUNT)) + _TASK_SECONDS * (10 + chunks)

    def _on_chunks(self, run: Callable[..., Any], job: Any) -> dict[tuple[int, int], Delayed]:
        array = in_whole_rows(self.array)
        # Each is put in the graph once, however many tasks use it.
        shared = delayed(_Shared(job, self.reading), traverse=False)
        chunks = zip(row_ranges(array), array.to_delayed().flat, strict=True)
        return {
            (rows.start, rows.stop): delayed(as_task)(run, shared, chunk, rows)
            for rows, chunk in chunks
            if rows.stop > rows.start
        }


class _Shared:
    def __init__(self, job: Any, reading: _Reading) -> None:
        self.job, self.reading = job, reading

    def block(self, chunk: Any, rows: slice) -> Block:
        return self.reading._replace(adjustment=self.reading.adjustment.of_rows(rows)).block(chunk)


def _density(chunk: Any) -> float | None:
    return chunk.nnz / max(1, chunk.shape[0] * chunk.shape[1]) if hasattr(chunk, "nnz") else None


def _run(shared: _Shared, chunk: Any, rows: slice) -> Any:
    with np.errstate(all="ignore"):
        return shared.job(shared.block(chunk, rows))


def _fill(shared: _Shared, chunk: Any, rows: slice) -> Array:
    task, height, dtype = shared.job
    share = np.empty((height, rows.stop - rows.start), dtype)
    with np.errstate(all="ignore"):
        task(shared.block(chunk, rows), share)
    return share


def _add(*results: tuple[Array, ...]) -> tuple[Array, ...]:
    with np.errstate(all="ignore"):
        return tuple(sum(terms[1:], terms[0]) for terms in zip(*results, strict=True))
