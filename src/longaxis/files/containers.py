"""Getting at a file's bytes, through pipes and compression, and telling its format from them."""

import bz2
import io
import lzma
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from zlib_ng import gzip_ng, zlib_ng

from longaxis.errors import InputError
from longaxis.files.wording import Origin

STANDARD_STREAM = "-"

_DECOMPRESSORS: dict[bytes, Callable[[BinaryIO], Any]] = {
    # More than twice as quick as the standard library's.
    b"\x1f\x8b": gzip_ng.open,
    b"\xfd7zXZ\x00": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_DAMAGE: Any = (EOFError, zlib_ng.error, gzip_ng.BadGzipFile, lzma.LZMAError)
# Names lie (a workbook saved as .csv), so the first bytes decide.
_FORMATS = {
    "npz": rb"(?s)PK\x03\x04.{26}[^\x00-\x1f]+\.npy",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1\x15",
    "npy": rb"\x93NUMPY",
    "mat": rb"MATLAB [57]\.[03]",
    "mtx": rb"%%MatrixMarket",
}
_FOREIGN = {
    "JSON": rb'(\[\s*)?\{\s*"[^"]*"\s*:|\[\s*\[\s*-?\d',
    "Arrow (Feather)": rb"ARROW1\0",
    "HDF5": rb"\x89HDF",
    "a pickle": rb"\x80[\x02-\x05]",
}


@dataclass(frozen=True)
class Container:
    """A file that can be read any number of times."""

    path: Path
    origin: Origin

    @contextmanager
    def open(self) -> Iterator[tuple[BinaryIO, Callable[[], float]]]:
        """The decompressed bytes, and a function that tells what share of them has been read."""
        try:
            with self.path.open("rb") as raw, ExitStack() as stack:
                size, start = max(self.path.stat().st_size, 1), raw.peek(16)
                stream: BinaryIO = raw
                for magic, decompress in _DECOMPRESSORS.items():
                    if start.startswith(magic):
                        stream = stack.enter_context(decompress(raw))
                yield stream, lambda: raw.tell() / size
        except _DAMAGE as error:
            problem = f"the compressed data is damaged or cut short ({error}). Get a new copy."
            raise self.origin.error(problem) from None
        except OSError as error:
            problem = f"cannot be read ({error.strerror or error}). Check the path and the file."
            raise self.origin.error(problem) from None

    def format(self) -> str:
        if self.path.is_dir():
            return "parquet"
        with self.open() as (stream, _):
            start = stream.read(256)
        for name, magic in _FOREIGN.items():
            if re.match(magic, start):
                raise self.origin.error(f"{name} is not read. Save the table as CSV or Parquet.")
        return next((name for name, magic in _FORMATS.items() if re.match(magic, start)), "text")

    def unpacked(self, cleanup: ExitStack) -> Path:
        """A path to the decompressed bytes, for the readers that jump about in a file."""
        if self.path.is_dir():
            return self.path
        with self.open() as (stream, _):
            is_plain = isinstance(stream, io.BufferedReader)
            return self.path if is_plain else _spool(stream, cleanup)


def _spool(stream: BinaryIO, cleanup: ExitStack) -> Path:
    # Windows cannot delete a file that is still mapped.
    folder = tempfile.TemporaryDirectory(prefix="longaxis-", ignore_cleanup_errors=True)
    path = Path(cleanup.enter_context(folder)) / "input"
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy, 1 << 20)
    return path


def locate(path: Path, cleanup: ExitStack) -> Container:
    """The file at a path. A pipe goes to a temporary file, since scores need a second pass."""
    if str(path) == STANDARD_STREAM:
        return Container(_spool(sys.stdin.buffer, cleanup), Origin("standard input"))
    origin = Origin(str(path))
    if path.is_fifo():
        with path.open("rb") as pipe:
            path = _spool(pipe, cleanup)
    return Container(path, origin)


@contextmanager
def damage_reported(origin: Origin, kind: str) -> Iterator[None]:
    """Report a library's failure to parse a file. They raise all manner of types for one."""
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # A panic in Rust is not an Exception.
        reason = getattr(error, "strerror", None) or str(error)  # Without an error's number.
        cause = reason.partition("\n")[0][:200] or type(error).__name__
        problem = f"cannot be read as {kind} ({cause}). Save or export it again."
        raise origin.error(problem) from None
