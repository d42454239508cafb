"""Naming columns, and finding them by name."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from longaxis.files.wording import Origin, quoted, some_names
from longaxis.text import counted


def tidy_name(name: str) -> str:
    """One spelling for names that look the same, so that a model finds its columns again."""
    return unicodedata.normalize("NFC", name.strip())


def unique_names(
    header: Sequence[str], width: int
) -> tuple[list[str], NDArray[np.bool_], list[str]]:
    """A different name for each column, which columns had none, and a note of any changes."""
    written = [tidy_name(name) for name in header[:width]]
    written += [""] * (width - len(written))
    names = [name or f"column_{at}" for at, name in enumerate(written, 1)]
    unique = without_repeats(names)
    renamed = [new for old, new in zip(names, unique, strict=True) if new != old]
    note = f"Numbered the names that occur more than once: {some_names(renamed)}."
    return unique, np.array([not name for name in written]), [note] if renamed else []


def without_repeats(names: list[str]) -> list[str]:
    """The names, with the second `mass` changed to `mass_2`, and so on."""
    taken = set(names)
    if len(taken) == len(names):
        return names
    seen: dict[str, int] = {}
    unique = []
    for name in names:
        new = name
        if name in seen:
            while new in taken:
                seen[name] += 1
                new = f"{name}_{seen[name]}"
            taken.add(new)
        seen.setdefault(name, 1)
        unique.append(new)
    return unique


class ColumnFinder:
    """Finds columns as a user names them: by name, by number from 1, or as `first:last`."""

    def __init__(self, names: Sequence[str], origin: Origin) -> None:
        self.names = names
        self.origin = origin
        self.positions = {name: at for at, name in enumerate(names)}

    def has_all(self, names: Iterable[str]) -> bool:
        return all(tidy_name(name) in self.positions for name in names)

    def one(self, name: str, option: str) -> int:
        name = tidy_name(name)
        if name in self.positions:
            return self.positions[name]
        if name.isdecimal() and 1 <= int(name) <= len(self.names):
            return int(name) - 1
        close = difflib.get_close_matches(name, self.names[:5000], n=1)
        hint = f"Did you mean {quoted(close[0])}?" if close else self._listing()
        raise self.origin.error(f"there is no column {quoted(name)} for {option}. {hint}")

    def many(self, entries: Iterable[str], option: str) -> list[int]:
        found: list[int] = []
        for entry in entries:
            for item in self.items_in(entry):
                if ":" in item and not self.has_all([item]):
                    ends = sorted(self.one(end, option) for end in item.split(":", 1))
                    found += range(ends[0], ends[1] + 1)
                else:
                    found.append(self.one(item, option))
        return found

    def items_in(self, entry: str) -> list[str]:
        """A list separated by commas, unless the commas are part of a name."""
        return [entry] if self.has_all([entry]) else entry.split(",")

    def features_of_a_model(self, expected: Sequence[str]) -> list[int]:
        if absent := [name for name in expected if not self.has_all([name])]:
            raise self.origin.error(
                f"it lacks {counted(len(absent), 'column')} that the model needs: "
                f"{some_names(absent)}. {self._listing()} Rename or add columns to match."
            )
        return [self.positions[tidy_name(name)] for name in expected]

    def _listing(self) -> str:
        return f"Its columns are {some_names(self.names, 12)}."
