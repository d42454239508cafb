"""Rows that are needed again, and would be slow or impossible to get again from where they came."""

from __future__ import annotations

import tempfile
import weakref
from collections.abc import Callable
from functools import partial

import numpy as np

from longaxis.blocks.block import Array

_HELD_BYTES = 2**25


class Spool:
    """Copies of arrays. Past a few megabytes they go to a temporary file, which ends with them."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_HELD_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def keep(self, values: Array) -> Callable[[], Array]:
        """A function that reads these values back."""
        start = self._file.seek(0, 2)
        np.save(self._file, values, allow_pickle=False)
        return partial(self._read, start)

    def _read(self, start: int) -> Array:
        self._file.seek(start)
        return np.asarray(np.load(self._file))
