"""Calling a parser in a process of its own, so that its crash does not end the user's notebook."""

import os
import pickle
import sys
from collections.abc import Callable
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, TypeVar

Result = TypeVar("Result")


def isolated(parse: Callable[..., Result], *arguments: Any) -> Result:
    """What `parse` returns or raises. The child imports its module anew, so keep that light."""
    # Not multiprocessing, which would run the user's script again.
    command = [sys.executable, "-P", "-c", f"import {__name__} as module; module._serve()"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    child: Any = Popen(
        command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment, pipesize=1 << 18
    )
    with child:
        try:
            with child.stdin:
                pickle.dump((parse, arguments), child.stdin)
            outcome: Result | Exception = pickle.load(child.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise ValueError("it is damaged, or too large for the memory") from None
        finally:
            child.kill()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _serve() -> None:
    parse, arguments = pickle.load(sys.stdin.buffer)
    try:
        outcome = parse(*arguments)
    except Exception as error:
        outcome = error
    with os.fdopen(sys.stdout.fileno(), "wb") as pipe:
        pickle.dump(outcome, pipe, pickle.HIGHEST_PROTOCOL)
