"""What the solvers may ask of the data, wherever it lives."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

import numpy as np

from longaxis import machine
from longaxis.blocks.block import Array, Block, Matrix, Precision

Cost = Callable[[Block], float]
Task = Callable[[Block], tuple[Array, ...]]
Writer = Callable[[Block, Array], None]


class Source(Matrix, Protocol):
    """A matrix that can be read again and again, as blocks of rows."""

    @property
    def precision(self) -> Precision:
        """The lowest precision that is worth trying."""

    def add_up(self, task: Task, cost: Cost, size: int) -> tuple[Array, ...]:
        """The sum of `task` over the blocks. Its results have about `size` elements."""

    def fill(self, task: Writer, cost: Cost, out: Array) -> Array:
        """Let `task` write each block's share of `out`, which has a column for each row."""

    def work(self, cost: Cost) -> float:
        """The cost summed over the blocks."""

    def seconds(self, cost: Cost) -> float:
        """How long a pass would take that costs so much in each block."""


def project(source: Source, thin: Array, out: Array) -> Array:
    """Fill and return `out` with `thin @ A.T`."""
    return source.fill(
        lambda block, share: block.project(thin, share),
        lambda block: block.product_cost(len(thin), thin.dtype),
        out,
    )


def compiled_if_large(source: Source, cost: Cost) -> Source:
    return source.compiled() if machine.repays_compiling(source.work(cost)) else source


def spread_rows(rows: int, count: int) -> Array:
    """The numbers of `count` evenly spaced rows."""
    return np.arange(rows // 2, rows * count, rows) // count
