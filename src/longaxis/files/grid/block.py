"""What reading a table gives: blocks of samples, and a tally of the rows set aside."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from longaxis.files.grid.cells import Indices, Mask
from longaxis.files.wording import Origin
from longaxis.text import abridged, counted


@dataclass(frozen=True)
class Block:
    """Consecutive samples of a table."""

    values: Any
    """A row a sample and a column a feature, with NaN in the gaps. Sparse if the file is."""
    labels: pl.DataFrame
    lines: Indices
    progress: float = 1.0
    """The share of the file that has been read."""
    weights: Any = None

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: slice) -> "Block":
        labels = self.labels[rows] if self.labels.width else self.labels
        weights = None if self.weights is None else self.weights[rows]
        return Block(self.values[rows], labels, self.lines[rows], self.progress, weights)

    def every(self, step: int) -> "Block":
        """Evenly spaced rows, as copies that let the others go."""
        rows = np.arange(0, len(self), step)
        labels = self.labels[rows] if self.labels.width else self.labels
        labels = labels.with_columns(
            pl.col(pl.String) + ""
        )  # Text would share the block's buffers.
        weights = None if self.weights is None else self.weights[rows]
        return Block(self.values[rows], labels, self.lines[rows], self.progress, weights)

    @property
    def is_dense(self) -> bool:
        return isinstance(self.values, np.ndarray)

    def where(self, keep: Mask) -> "Block":
        if keep.all():
            return self
        labels = self.labels.filter(keep) if self.labels.width else self.labels
        return replace(self, values=self.values[keep], labels=labels, lines=self.lines[keep])

    @staticmethod
    def joined(blocks: Sequence["Block"]) -> "Block":
        if len(blocks) == 1:
            return blocks[0]
        return Block(
            np.concatenate([block.values for block in blocks]),
            pl.concat([block.labels for block in blocks]),
            np.concatenate([block.lines for block in blocks]),
            blocks[-1].progress,
            None if blocks[0].weights is None else np.concatenate([b.weights for b in blocks]),
        )


@dataclass
class Tally:
    """How many rows there are of each kind, and where the first few stand."""

    counts: Counter[str] = field(default_factory=Counter)
    lines: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))

    def add(self, kind: str, lines: Indices) -> None:
        if len(lines):
            self.counts[kind] += len(lines)
            self.lines[kind] = self.lines[kind][:6] + lines[:6].tolist()

    def notes(self, verb: str, origin: Origin) -> list[str]:
        noun = "sample" if origin.row == "column" else "row"
        return [
            f"{verb} {counted(count, noun)} {kind}".rstrip() + ": "
            f"{origin.row} {abridged(self.lines[kind], count)}."
            for kind, count in self.counts.items()
        ]
