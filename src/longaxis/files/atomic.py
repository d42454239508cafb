"""Writing files whole or not at all, and never over an input."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from longaxis.errors import InputError

STANDARD_OUTPUT = Path("-")


def check_destinations(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, outputs that would be lost or would destroy something."""
    taken = {_resolved(path): f"the input {path}" for path in inputs}
    for path in filter(None, outputs):
        if path == STANDARD_OUTPUT or _is_a_stream(path):
            continue
        target = _resolved(path)
        if target.is_dir():
            raise InputError(f"{path}: this is a folder. Give the name of a file.")
        if not target.parent.is_dir():
            raise InputError(f"{path}: the folder {path.parent} does not exist. Create it first.")
        if target.exists() and _is_standard_input(target):
            raise InputError(f"{path}: this would overwrite the input. Choose another name.")
        for other, role in taken.items():
            if target.is_relative_to(other) or _is_same_file(target, other):
                raise InputError(f"{path}: this would overwrite {role}. Choose another name.")
        taken[target] = "another output"


def check_standard_output(outputs: Iterable[Path | None], is_taken: bool) -> None:
    if [*outputs].count(STANDARD_OUTPUT) + is_taken > 1:
        raise InputError("Only one result can go to standard output. Name a file for the others.")


def write_together(jobs: Iterable[tuple[Path | None, Callable[[BinaryIO], None]]]) -> None:
    """Do the jobs that have a path. No file takes its place until all are complete."""
    with ExitStack() as drafts:
        for path, write in jobs:
            if path is not None:
                file = drafts.enter_context(replacing(path))
                write(file)
                file.flush()


def _resolved(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` raises RuntimeError on a loop of links.


def _is_a_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def _is_same_file(one: Path, other: Path) -> bool:
    return one.exists() and other.exists() and one.samefile(other)


def _is_standard_input(path: Path) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(0))
    except OSError:
        return False


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has run to its end."""
    if path == STANDARD_OUTPUT:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if _is_a_stream(path):
        with _failure_named(path), path.open("wb") as stream:
            yield stream
        return
    target = _resolved(path)
    draft = target.with_name(f".longaxis-{os.urandom(6).hex()}.part")
    try:
        with _failure_named(path):
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _failure_named(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror or error}). Nothing was saved. "
            "Free some space, close the file if it is open, or choose another place."
        ) from None
