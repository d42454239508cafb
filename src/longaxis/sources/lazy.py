"""Recognising Dask collections, and applying a model to one without computing it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from longaxis import threads
from longaxis.sources.frames import is_instance


def is_lazy(data: Any) -> bool:
    return hasattr(type(data), "__dask_graph__") and (
        is_instance(data, "dask.array", "Array") or is_instance(data, "dask.dataframe", "DataFrame")
    )


def computed_blocks(data: Any) -> Iterator[Any]:
    """Each block of rows in turn, brought to this process."""
    from longaxis.sources.chunked import in_whole_rows

    blocks = (
        data.to_delayed() if hasattr(data, "columns") else in_whole_rows(data).to_delayed().flat
    )
    return (block.compute() for block in blocks)


def map_lazily(data: Any, function: Callable[[Any], Any]) -> Any:
    """A collection of `function`'s results for each block of rows."""
    from longaxis.sources.chunked import in_whole_rows

    task = _Task(function)
    if hasattr(data, "map_partitions"):
        return data.map_partitions(task, meta=function(data._meta))
    data = in_whole_rows(data)
    empty = function(np.empty((0, data.shape[1]), data.dtype))
    if empty.ndim == 1:
        return data.map_blocks(task, chunks=data.chunks[:1], drop_axis=1, meta=empty)
    return data.map_blocks(task, chunks=(data.chunks[0], empty.shape[1:]), meta=empty)


class _Task:
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def __call__(self, block: Any) -> Any:
        with threads.as_worker():
            return self.function(block)
