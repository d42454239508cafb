"""Rows with gaps, kept where EM can read them again and again."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np

from longaxis import threads
from longaxis.blocks.block import DOUBLE, Array
from longaxis.fitted.filler import SLAB_CELLS, slabs
from longaxis.solvers.summary import Summary
from longaxis.sources.source import Source
from longaxis.sources.spool import Spool

Result = TypeVar("Result")


class Slab(NamedTuple):
    read: Callable[[], Array]
    weights: Array


class Rows:
    """Weighted rows, in slabs of a few megabytes."""

    def __init__(self, columns: int, slabs: list[Slab] | None = None) -> None:
        self.columns, self.slabs = columns, slabs or []

    def __len__(self) -> int:
        return sum(len(slab.weights) for slab in self.slabs)

    @property
    def height(self) -> int:
        return max(SLAB_CELLS // self.columns, 1)

    def refer_to(self, source: Source, rows: Array, weights: Array | None) -> None:
        """Take in some rows of data that stays where it is."""
        for some in slabs(source, rows):
            own = np.ones(len(some)) if weights is None else weights[some]
            self.slabs.append(Slab(partial(source.take, some), own))

    def hold(self, values: Array, weights: Array) -> None:
        for start in range(0, len(values), self.height):
            some = slice(start, start + self.height)
            self.slabs.append(Slab(values[some].view, weights[some]))

    def stand_in_for(self, summary: Summary) -> None:
        """Take in a few rows with the weight, mean and scatter of those summarised."""
        factor = np.linalg.qr(np.vstack([summary.factor, np.zeros(self.columns)]), mode="r")
        steps = factor * (len(factor) / summary.tally.weight) ** 0.5
        weights = np.full(2 * len(factor), summary.tally.weight / 2 / len(factor))
        self.hold(summary.centre.mean + np.vstack([steps, -steps]), weights)

    def sample(self, count: int) -> Rows:
        """About so many rows, or a few hundred, held in memory. They weigh as much as all."""
        step = max(1, len(self) // max(count, 200))
        sample, seen = Rows(self.columns), 0
        parts = []
        for read, weights in self.slabs:
            # Steps of the golden ratio never fall in with a period in the rows' order.
            chosen = (np.arange(seen, seen + len(weights)) * 0.6180339887498949) % 1 < 1 / step
            parts.append((read()[chosen].astype(DOUBLE, copy=False), weights[chosen] * step))
            seen += len(weights)
        sample.hold(*map(np.concatenate, zip(*parts, strict=True)))
        return sample

    def __add__(self, other: Rows) -> Rows:
        return Rows(self.columns, self.slabs + other.slabs)

    def each(self, task: Callable[[Array, Array], Result]) -> Iterator[Result]:
        """The task's result for each slab's values and weights, in order."""
        workers = threads.available() if len(self) * self.columns > SLAB_CELLS else 1
        waiting = iter(self.slabs)
        while batch := [(read(), weights) for read, weights in islice(waiting, workers)]:
            yield from threads.run(lambda slab: task(*slab), batch, len(batch))

    def add_up(self, task: Callable[[Array, Array], tuple[Array, ...]]) -> tuple[Array, ...]:
        results = self.each(task)
        totals = next(results)
        for result in results:
            totals = tuple(total + term for total, term in zip(totals, result, strict=True))
        return totals


class SpooledRows:
    """Copies of rows that will not come again, gathered into slabs."""

    def __init__(self, columns: int) -> None:
        self._rows, self._waiting, self._spool = Rows(columns), Rows(columns), Spool()

    def add(self, source: Source, rows: Array, weights: Array | None) -> None:
        for some in slabs(source, rows):
            own = np.ones(len(some)) if weights is None else weights[some]
            self._waiting.hold(source.take(some), own)
            if 2 * len(self._waiting) >= self._waiting.height or len(self._waiting.slabs) > 100:
                self._write()

    def rows(self) -> Rows:
        self._write()
        return self._rows

    def _write(self) -> None:
        if waiting := self._waiting.slabs:
            values = np.concatenate([slab.read() for slab in waiting], dtype=DOUBLE)
            weights = np.concatenate([slab.weights for slab in waiting])
            self._rows.slabs.append(Slab(self._spool.keep(values), weights))
            waiting.clear()
