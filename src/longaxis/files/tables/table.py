"""An open table: its columns, its samples, and an account of how it was read."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, repeat
from typing import Any

import numpy as np

from longaxis.files.grid.block import Block, Tally
from longaxis.files.grid.cells import Mask
from longaxis.files.grid.roles import Roles
from longaxis.files.tables.gaps import Gaps
from longaxis.files.wording import Origin, for_the_caller
from longaxis.text import abridged

# Up to this size a table is fitted in memory, where the solvers may read it more than once.
HELD_BYTES = 48 << 20
_MOST_NAMES = 20
_FIRST_STEP, _FEWEST_GLIMPSED_ROWS, _GLIMPSED_CELLS = 31, 512, 1 << 18


class Table(ABC):
    """What every format has in common. Its samples can be read any number of times."""

    def __init__(self, origin: Origin, names: Sequence[str], roles: Roles) -> None:
        self.origin = origin
        self.names = names
        self.features = tuple(names[at] for at in roles.features[: -roles.has_weights or None])
        self.weights_name = names[roles.features[-1]] if roles.has_weights else None
        self.labels = {names[at]: reason for at, reason in roles.labels.items()}
        self.left_out = {names[at]: reason for at, reason in roles.left_out.items()}
        self.on_progress: Callable[[float], None] = lambda share: None
        self._skipped = Tally()
        self._gaps = Gaps(origin, self.features, "error")
        self._glimpsed: list[Block] = []
        self._latest_weights: Any = None
        self._held: Block | None = None

    @abstractmethod
    def describe(self) -> str:
        """The file's format, in a few words."""

    @abstractmethod
    def _read(self, skipped: Tally) -> Iterator[Block]:
        """One pass over the samples, counting the other rows in `skipped`."""

    @abstractmethod
    def _remarks(self) -> list[str]:
        """The guesses made about the file as a whole."""

    def notes(self) -> list[str]:
        """Every guess made and every row set aside, up to the latest pass."""
        notes = self._remarks() + self._skipped.notes("Skipped", self.origin) + self._gaps.notes()
        return list(map(for_the_caller, notes))

    def columns(self) -> list[str]:
        """Which columns are analysed, which are labels and which are left out, a line each."""
        groups = {
            "Analysed": dict.fromkeys(self.features[:_MOST_NAMES], ""),
            "Labels": self.labels,
            "Left out": self.left_out,
        }
        totals = len(self.features), len(self.labels), len(self.left_out)
        lines = []
        for (title, columns), total in zip(groups.items(), totals, strict=True):
            names = (f"{name} ({why})" if why else name for name, why in columns.items())
            lines += [f"{title}: {abridged(names, total, _MOST_NAMES)}"] if total else []
        return lines + [f"Weights: {self.weights_name}"] * (self.weights_name is not None)

    def blocks(self) -> Iterator[Block]:
        """The samples in the file's order, gaps included."""
        if self._held is not None:
            yield self._held
            return
        self._skipped = Tally()
        is_empty = True
        for block in self._read(self._skipped):
            self.on_progress(block.progress)
            if len(block):
                is_empty = False
                yield block if self.weights_name is None else self._weighted(block)
        if is_empty:
            raise self.origin.error("it has no rows of data. Export the table again.")

    def samples(self, missing: str) -> Any:
        """The data for `longaxis.fit`: one matrix, or a stream of blocks if that is large.

        Gaps stay in it, for the fit to deal with. They are looked at here too, where their lines
        and columns are known.
        """
        blocks = self.blocks()
        held: list[Block] = []
        rows = 0
        for block in blocks:
            held.append(block)
            rows += len(block)
            # Wide data is solved from its rows, so streaming would save nothing.
            if rows > len(self.features) and rows * len(self.features) * 8 > HELD_BYTES:
                return self._checked(chain(_drained(held), blocks), missing)
        self._held = Block.joined(held)
        (values,) = self._checked([self._held], missing)
        return values

    def weights(self) -> Any:
        """The weights for `longaxis.fit`, to go with what `samples` gave: an array, or a stream."""
        if self.weights_name is None:
            return None
        return (
            (self._latest_weights for _ in repeat(0)) if self._held is None else self._held.weights
        )

    def glimpse(self) -> Block:
        """What `samples` gave or, if that was a stream, evenly spaced rows from all of it."""
        return self._held or Block.joined(self._glimpsed)

    def screened(self, blocks: Iterable[Block], missing: str) -> Iterator[tuple[Block, Mask]]:
        """Each block, and which of its rows get results. Gaps are counted for the notes."""
        self._gaps = Gaps(self.origin, self.features, missing)
        return ((block, self._gaps.usable_rows(block)) for block in blocks)

    def _checked(self, blocks: Iterable[Block], missing: str) -> Iterator[Any]:
        self._glimpsed, step = [], _FIRST_STEP
        most = max(_FEWEST_GLIMPSED_ROWS, _GLIMPSED_CELLS // len(self.features))
        for block, _ in self.screened(blocks, missing):
            self._latest_weights = block.weights
            if self._held is None and block.is_dense:
                self._glimpsed.append(block.every(step))
                if sum(map(len, self._glimpsed)) > most:
                    self._glimpsed, step = [Block.joined(self._glimpsed).every(2)], 2 * step
            yield block.values
        self._gaps.require_enough()

    def _weighted(self, block: Block) -> Block:
        last = block.values[:, -1:]
        weights = np.array(last if block.is_dense else last.toarray(), np.float64).ravel()
        for row in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))[:1]:
            problem = "a weight must be a number, 0 or more. Correct it, or make it 0."
            raise self.origin.error(problem, int(block.lines[row]), self.weights_name)
        return replace(block, values=block.values[:, :-1], weights=weights)


def _drained(blocks: list[Block]) -> Iterator[Block]:
    """The list's blocks, each let go as it is passed on."""
    blocks.reverse()
    while blocks:
        yield blocks.pop()
