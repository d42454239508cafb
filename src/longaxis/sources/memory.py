"""Rows in memory or in a memory map, shared out among threads."""

from __future__ import annotations

import math
from functools import cached_property
from itertools import accumulate
from typing import Any

from longaxis import machine, threads
from longaxis.blocks.block import DOUBLE, Adjustment, Array, Block, Precision, precision_of
from longaxis.blocks.device import HOST
from longaxis.sources.source import Cost, Task, Writer

_WAKING_SECONDS = 2e-4
_LONGEST_PART_SECONDS = 0.5  # Python notices Ctrl-C only between parts.


class InMemory:
    """A `Source` over one block."""

    def __init__(self, block: Block) -> None:
        self.block, self.device = block, block.device
        self.shape, self.dtype, self.nbytes = block.shape, block.dtype, block.nbytes
        self.is_sparse, self.best_width = block.is_sparse, block.best_width
        self._splits: dict[int, list[Block]] = {1: [block]}

    @cached_property
    def precision(self) -> Precision:
        precision = precision_of(self.dtype)
        return precision if precision == DOUBLE or self.device.has_true_single() else DOUBLE

    @property
    def T(self) -> InMemory:
        return InMemory(self.block.T)

    def rounding(self, precision: Precision) -> float:
        return self.block.rounding(precision)

    def adjusted(self, adjustment: Adjustment) -> InMemory:
        return InMemory(self.block.adjusted(adjustment))

    def compiled(self) -> InMemory:
        return InMemory(self.block.compiled())

    def subset(self, rows: Array) -> InMemory:
        return InMemory(self.block.subset(rows))

    def copy(self) -> Any:
        return self.block.copy()

    def take(self, rows: Array) -> Array:
        return self.block.take(rows)

    def worth_anchoring(self, rows: Array) -> Array | None:
        return self.block.worth_anchoring(rows)

    def add_up(self, task: Task, cost: Cost, size: int) -> tuple[Array, ...]:
        results = threads.run(task, *self._share_out(cost(self.block), size))
        totals = next(results)
        for result in results:  # Always in the same order, which makes the bits repeatable.
            for total, term in zip(totals, result, strict=True):
                total += term
        return totals

    def fill(self, task: Writer, cost: Cost, out: Array) -> Array:
        parts, workers = self._share_out(cost(self.block), 0)
        stops = accumulate(part.shape[0] for part in parts)
        jobs = [(b, out[:, stop - b.shape[0] : stop]) for b, stop in zip(parts, stops, strict=True)]
        for _ in threads.run(lambda job: task(*job), jobs, workers):
            pass
        return out

    def work(self, cost: Cost) -> float:
        return cost(self.block)

    def seconds(self, cost: Cost) -> float:
        work = cost(self.block)
        if self.device is not HOST:
            return work
        workers = self._workers(work, 0)
        return max(work / workers, self.block.nbytes / machine.bytes_a_second(workers))

    def _workers(self, work: float, size: int) -> int:
        # Each worker adds a fixed cost, and work / w + w · fixed is least at w = √(work / fixed).
        best = int(math.sqrt(work / (_WAKING_SECONDS + 1e-9 * size)))
        if best < 2 or self.device is not HOST:
            return 1
        room = machine.working_bytes() // (8 * (threads.PARTS_A_WORKER + 1) * size + 1)
        return max(1, min(best, room, threads.available()))

    def _share_out(self, work: float, size: int) -> tuple[list[Block], int]:
        workers = self._workers(work, size)
        each, fixed = work / workers, _WAKING_SECONDS + 1e-9 * size
        # Where they cost next to nothing, more parts even out cores that are slow or busy.
        parts = min(int(each / (30 * fixed)), threads.PARTS_A_WORKER) if workers > 1 else 1
        count = workers * max(1, parts, math.ceil(each / max(_LONGEST_PART_SECONDS, 100 * fixed)))
        if count not in self._splits:
            self._splits[count] = self.block.split(count)
        return self._splits[count], workers
