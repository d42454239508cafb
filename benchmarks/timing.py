"""Measuring fairly on a busy machine: contenders take turns, and each keeps its best time."""

import ctypes
import gc
import re
import time
from pathlib import Path


def best_seconds(calls, rounds=3, enough=2.0):
    """Each named call's best time. One that takes over `enough` seconds is timed only once."""
    best = {}
    for _ in range(rounds):
        for name, call in calls.items():
            if best.get(name, 0) < enough:
                time.sleep(0.1)  # Lets the previous contender's threads stop spinning.
                start = time.perf_counter()
                call()
                best[name] = min(best.get(name, float("inf")), time.perf_counter() - start)
    return best


def peak_megabytes(call):
    """How far a call raises the process's resident memory. NaN without Linux's counters."""
    status = Path("/proc/self/status")
    if not status.exists():
        return float("nan")

    def highest():
        return int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) / 1024

    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # Memory that the allocator kept would hide new demand.
    Path("/proc/self/clear_refs").write_text("5")
    before = highest()
    call()
    return highest() - before


def steady_seconds(calls, span=0.03, rounds=3):
    """Each named call's best time when it is repeated for `span` seconds, as in a user's loop."""
    best = dict.fromkeys(calls, float("inf"))
    for _ in range(rounds):
        for name, call in calls.items():
            time.sleep(0.1 if best[name] > 2e-4 else 0)
            stop = time.perf_counter() + span
            while (start := time.perf_counter()) < stop:
                call()
                best[name] = min(best[name], time.perf_counter() - start)
    return best
