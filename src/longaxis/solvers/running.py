"""Rows that arrive in batches, reduced as they come to what an exact fit needs."""

from __future__ import annotations

from typing import Any

import numpy as np

from longaxis import machine
from longaxis.blocks.block import Array
from longaxis.solvers.summary import Priorities, Summary, merge, summarise
from longaxis.sources.gaps import require_finite
from longaxis.sources.inputs import stacked
from longaxis.sources.source import Source

_FEWEST_BYTES = 2**22
_SQUARES_AWAITED = 4
_BYTES_A_BATCH = 200  # What Python takes to hold one.


class Running:
    """A summary, and the latest batches. Nothing changes until a batch has been accepted.

    Batches are held as they came until they outweigh a summary, so that small ones do not cost a
    decomposition each, and data with few rows is never turned into a large square.
    """

    def __init__(self, priorities: Priorities, summary: Summary | None = None) -> None:
        self.priorities, self.summary = priorities, summary
        self.held: list[tuple[Any, Array | None]] = []
        self.held_bytes = 0

    def add(self, source: Source, weights: Array | None) -> None:
        enough = _SQUARES_AWAITED * 8 * source.shape[1] ** 2
        if enough > _FEWEST_BYTES:
            enough = min(enough, machine.working_bytes() // 6)
        # A summary costs p³, so with hundreds of columns it pays to wait a little longer.
        enough = max(enough, _FEWEST_BYTES, min(8 * enough, 4 * _FEWEST_BYTES))
        if source.nbytes >= enough:
            self.summary = self._joined_by(source, weights)
            return
        require_finite(source)
        values = source.copy()
        # Stacking 64-bit integers with floats would round them.
        if self.held_bytes >= enough or (self.held and self.held[0][0].dtype != values.dtype):
            self.summary, self.held, self.held_bytes = self.summarised(), [], 0
        self.held.append((values, weights))
        self.held_bytes += source.nbytes + _BYTES_A_BATCH

    def absorb(self, other: Running) -> None:
        summary, held = other.summary, other.held_rows() if other.held else None
        if held is not None:
            self.add(*held)
        if summary is not None:
            self.summary = self._merged_with(summary)

    def summarised(self) -> Summary | None:
        """All the rows so far, the held ones too."""
        if not self.held:
            return self.summary
        return self._joined_by(*self.held_rows())

    def held_rows(self) -> tuple[Source, Array | None]:
        source = stacked([values for values, _ in self.held])
        if all(weights is None for _, weights in self.held):
            return source, None
        parts = [np.ones(values.shape[0]) if w is None else w for values, w in self.held]
        return source, np.concatenate(parts)

    def _joined_by(self, source: Source, weights: Array | None) -> Summary:
        earlier = 0 if self.summary is None else self.summary.tally.rows
        return self._merged_with(summarise(source, weights, self.priorities, earlier))

    def _merged_with(self, summary: Summary) -> Summary:
        return summary if self.summary is None else merge([self.summary, summary], self.priorities)
