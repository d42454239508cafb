"""Versioned NPZ archives of arrays and one JSON object. NumPy alone reads them; nothing is run."""

import json
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np
from numpy.lib.npyio import NpzFile

from longaxis import __version__
from longaxis.errors import InputError
from longaxis.files.wording import Origin
from longaxis.machine import working_bytes

Content = TypeVar("Content")

_ALWAYS_SAFE_BYTES = 64 << 20
_MOST_EXPANSION = 100


@dataclass(frozen=True)
class Archive:
    """A kind of archive: the entry that holds its format number, and how messages name it."""

    format_entry: str
    format: int
    noun: str
    written_by: str

    def write(self, file: BinaryIO, info: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
        """Arrays that are None are left out."""
        text = json.dumps({**info, "written_by": f"longaxis {__version__}"}, default=_plain)
        entries = {self.format_entry: self.format, "info": text, **arrays}
        np.savez(file, allow_pickle=False, **{k: v for k, v in entries.items() if v is not None})

    def read(
        self, path: str | PathLike[str], build: Callable[[Mapping[str, Any]], Content]
    ) -> Content:
        """What `build` makes of the entries. Whatever goes wrong there means a damaged file."""
        origin = Origin(str(path))
        try:
            with Path(path).open("rb") as file, NpzFile(file, allow_pickle=False) as entries:
                _check_size(entries.zip, file.seek(0, 2), origin)
                self._check_format(entries, origin)
                return build(entries)
        except InputError:
            raise
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise origin.error(f"cannot be read ({error.strerror}). Check the path.") from None
        except Exception as error:  # ZIP, NPY and JSON readers raise a dozen types between them.
            raise origin.error(
                f"this is not a {self.noun} file, or it is damaged ({str(error)[:200]}). "
                f"Write one with {self.written_by}."
            ) from None

    def _check_format(self, entries: Mapping[str, Any], origin: Origin) -> None:
        require(self.format_entry in entries, "it has no format number")
        version = int(entries[self.format_entry])
        require(version >= 1, f"its format number is {version}")
        if version > self.format:
            raise origin.error(
                f"this {self.noun} has format {version}, and longaxis {__version__} reads format "
                f"{self.format}. Upgrade longaxis."
            )


def require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def features_in(info: Mapping[str, Any], count: int) -> tuple[Hashable, ...] | None:
    if info["features"] is None:
        return None
    features = tuple(map(_hashable, info["features"]))
    require(len(set(features)) == len(features) == count, "its column names do not fit")
    return features


def _hashable(name: Any) -> Hashable:
    """JSON turns the tuples of a pandas MultiIndex into lists."""
    return tuple(map(_hashable, name)) if isinstance(name, list) else name


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def _check_size(archive: Any, packed: int, origin: Origin) -> None:
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > _ALWAYS_SAFE_BYTES and unpacked > min(_MOST_EXPANSION * packed, working_bytes()):
        raise origin.error(
            f"it is too large: it unpacks to {unpacked >> 20:,} MB, which is over half the memory "
            f"or {_MOST_EXPANSION} times its size. Fit again, keeping fewer components."
        )
