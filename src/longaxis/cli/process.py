"""How the program ends: one message and an exit status, never a traceback."""

import gc
import io
import os
import signal
import sys
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any

import click

from longaxis import machine
from longaxis.cli.terminal import tell
from longaxis.errors import InputError
from longaxis.files.wording import on_command_line

BAD_INPUT = 2
# What a shell reports for a process ended by SIGINT and by SIGPIPE.
INTERRUPTED, PIPE_CLOSED = 130, 141


class Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        ctx.call_on_close(partial(on_command_line.reset, on_command_line.set(True)))
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            tell("Interrupted.")
            raise click.exceptions.Exit(INTERRUPTED) from None
        except BrokenPipeError:
            _discard_output()
            raise click.exceptions.Exit(PIPE_CLOSED) from None
        except InputError as error:
            problem = str(error)
        except MemoryError:
            problem = "out of memory. Analyse fewer columns, or keep fewer components with -k."
        except OSError as error:
            _discard_output()
            place = f"{error.filename}: " if error.filename else ""
            problem = f"{place}{error.strerror or error}. Check the disk, then run this again."
        tell(f"Error: {problem}")
        raise click.exceptions.Exit(BAD_INPUT)


def _discard_output() -> None:
    """Python flushes standard output as it exits, which would fail a second time."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _unwind(number: int, frame: FrameType | None) -> None:
    sys.exit(128 + number)


def run(program: click.Group) -> None:
    """Run a command as the whole of this process."""
    for name, mode in (("stdin", "r"), ("stdout", "w")):
        if getattr(sys, name) is None:  # The caller closed it.
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    if isinstance(getattr(sys.stdout, "buffer", None), io.FileIO):
        # Under PYTHONUNBUFFERED, a write that a full disk cuts short would go unnoticed.
        sys.stdout = os.fdopen(
            sys.stdout.fileno(), "w", encoding=sys.stdout.encoding, closefd=False
        )
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write a file in its local code page, which may have no Chinese.
            is_settled = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if is_settled else "utf-8", errors="backslashreplace")
    # An exception, unlike the default, removes unfinished output on its way out.
    signal.signal(signal.SIGTERM, _unwind)
    # Idle BLAS threads would otherwise spin for 2^28 cycles, on the cores that parse the file.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    # Polars would otherwise hold several decoded row groups of a Parquet file at once.
    os.environ.setdefault("POLARS_ROW_GROUP_PREFETCH_SIZE", "1")
    # Imports make few cycles and many objects; searching them for garbage only costs time.
    gc.set_threshold(100_000)
    machine.expect_one_job()
    try:
        program(prog_name="longaxis")
    finally:
        gc.freeze()
