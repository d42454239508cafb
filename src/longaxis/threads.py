"""Worker threads, and the limit that keeps BLAS from competing with them for the cores."""

from __future__ import annotations

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache, partial
from queue import SimpleQueue
from typing import Any, TypeVar

import numpy as np

PARTS_A_WORKER = 4
_NO_THREADS = ("disabled", "sequential")

Part = TypeVar("Part")
Result = TypeVar("Result")


class _BlasLimit:
    """BLAS usually has one thread count for the process, so overlapping fits share one limit."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders: set[int] = set()
        self.users_counts: dict[str, int] = {}


class _Helpers:
    """Threads that wait for jobs. Ctrl-C can leave a `ThreadPoolExecutor` locked for good."""

    def __init__(self) -> None:
        self.jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self.count = 0

    def start(self, jobs: Sequence[Callable[[], None]]) -> None:
        while self.count < len(jobs):
            threading.Thread(target=self._serve, name="longaxis", daemon=True).start()
            self.count += 1
        for job in jobs:
            self.jobs.put(job)

    def _serve(self) -> None:
        while True:
            self.jobs.get()()


_limit, _helpers = _BlasLimit(), _Helpers()
_in_worker = ContextVar("in_worker", default=False)


def available() -> int:
    """As many threads as the user allows BLAS, by `OMP_NUM_THREADS`, threadpoolctl or joblib."""
    if _in_worker.get():
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with _limit.lock:
        counts = _limit.users_counts if _limit.holders else _blas_counts()
        return min([cores or 1, *counts.values()])


def run(task: Callable[[Part], Result], parts: Sequence[Part], workers: int) -> Iterator[Result]:
    """Yield each part's result in order. Workers take parts as they come free."""
    if workers == 1:
        for part in parts:
            with np.errstate(all="ignore"):  # Callers look for NaN and overflow in the results.
                result = task(part)
            yield result
        return
    at_once = workers * PARTS_A_WORKER  # Bounds the results that wait to be added up.
    for start in range(0, len(parts), at_once):
        with serial_blas():
            results = _run_together(task, parts[start : start + at_once], workers)
        yield from results


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to the calling thread. Its idle threads would otherwise spin beside ours."""
    is_nested = threading.get_ident() in _limit.holders
    try:
        if not is_nested or len(_limit.users_counts) < len(_blas_libraries()):
            _hold()
        yield
    finally:
        if not is_nested:
            try:
                _let_go()
            finally:
                _let_go()  # In case Ctrl-C cut the first short.


@contextmanager
def parallel_blas() -> Iterator[None]:
    """Lift this thread's limit for a while, unless it is a scheduler's worker."""
    is_limited = threading.get_ident() in _limit.holders and not _in_worker.get()
    try:
        if is_limited:
            _let_go()
        yield
    finally:
        if is_limited:
            _hold()


@contextmanager
def as_worker() -> Iterator[None]:
    """Start no threads from this one, which is one of many that some scheduler runs."""
    token = _in_worker.set(True)
    try:
        with serial_blas():
            yield
    finally:
        _in_worker.reset(token)


def _run_together(
    task: Callable[[Part], Result], parts: Sequence[Part], workers: int
) -> list[Result]:
    waiting, results, failures = deque(enumerate(parts)), {}, []
    limited = serial_blas if any(map(_counts_by_thread, _limit.users_counts)) else nullcontext

    def work() -> None:
        with limited(), np.errstate(all="ignore"):
            while True:
                try:
                    number, part = waiting.popleft()
                except IndexError:
                    return
                results[number] = task(part)

    def help_out(busy: threading.Lock) -> None:
        with busy:
            try:
                if waiting:
                    work()
            except BaseException as error:
                failures.append(error)

    locks = [threading.Lock() for _ in range(workers - 1)]
    try:
        _helpers.start([partial(help_out, lock) for lock in locks])
        work()
    finally:
        waiting.clear()
        for lock in locks:
            with lock:  # Waits for a helper at work. One that comes later finds nothing to do.
                pass
    if failures:
        raise failures[0]
    return [results[number] for number in range(len(parts))]


def _hold() -> None:
    with _limit.lock:
        counts = _blas_counts()
        _limit.users_counts = counts | _limit.users_counts if _limit.holders else counts
        _limit.holders.add(threading.get_ident())
        _set_blas_counts({path: 1 for path, count in counts.items() if count != 1})


def _let_go() -> None:
    with _limit.lock:
        if threading.get_ident() in _limit.holders:
            counts, is_last = _limit.users_counts.items(), len(_limit.holders) == 1
            _set_blas_counts({path: n for path, n in counts if is_last or _counts_by_thread(path)})
            _limit.holders.remove(threading.get_ident())


def _blas_libraries() -> dict[str, Any]:
    """Finding them is slow. SciPy brings its own, so they are found again once it is imported."""
    return _find_blas_libraries("scipy.linalg" in sys.modules)


@cache
def _find_blas_libraries(with_scipy: bool) -> dict[str, Any]:
    from threadpoolctl import ThreadpoolController

    found = ThreadpoolController().select(user_api="blas").lib_controllers
    # One that was built without threads says nothing of how many the user allows.
    return {b.filepath: b for b in found if getattr(b, "threading_layer", "") not in _NO_THREADS}


def _counts_by_thread(path: str) -> bool:
    """With OpenMP, each thread has a count of its own."""
    return getattr(_blas_libraries()[path], "threading_layer", None) != "pthreads"


def _blas_counts() -> dict[str, int]:
    return {path: blas.get_num_threads() for path, blas in _blas_libraries().items()}


def _set_blas_counts(counts: dict[str, int]) -> None:
    for path, count in counts.items():
        blas = _blas_libraries()[path]
        blas.set_num_threads(count)
        # Since 3.8, threadpoolctl ignores all other threads until the one that set this lets go.
        if hasattr(blas, "clear_controlling_thread"):
            blas.clear_controlling_thread()


def _start_afresh() -> None:
    """A forked child inherits the queue and the limit, but none of the threads that use them."""
    global _limit, _helpers
    if _limit.holders:
        _set_blas_counts(_limit.users_counts)
    _limit, _helpers = _BlasLimit(), _Helpers()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)
