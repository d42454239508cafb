"""What the planner assumes about the machine. Nothing is timed, so that plans are repeatable."""

from functools import cache
from pathlib import Path

# With less work than this for one core, a job does not import Numba. The choice never depends on
# what is loaded already, so that the same call always gives the same bits.
_compiling_seconds = 0.01

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@cache
def working_bytes() -> int:
    """The memory that a fit may take beside its input: half of what the process can have."""
    import psutil

    limits = [psutil.virtual_memory().total]
    for path in map(Path, _CONTAINER_LIMITS):
        if path.exists() and (limit := path.read_text().strip()).isdigit():
            limits.append(int(limit))
    if hasattr(psutil, "RLIMIT_AS"):  # What `ulimit` sets, as on many shared machines.
        caps = (psutil.Process().rlimit(kind)[0] for kind in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA))
        limits += [cap for cap in caps if cap > 0]
    return int(min(limits)) // 2


def repays_compiling(seconds: float) -> bool:
    return seconds >= _compiling_seconds


def expect_one_job() -> None:
    """For a command, where a single fit has to repay the import by itself."""
    global _compiling_seconds
    _compiling_seconds = 1.0


def bytes_a_second(workers: int) -> float:
    """Memory is shared, so its speed grows more slowly than the number of cores."""
    return float(30e9 * workers**0.6)
