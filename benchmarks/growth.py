"""How time and memory grow at ten times the size, with little memory to spare. Linux only.

python benchmarks/growth.py

Each larger job runs in a process that may take only 1.5 GB beyond its input.
"""

import multiprocessing
import resource
from functools import partial

import numpy as np
import polars as pl
import psutil
from data import dense, sparse
from timing import best_seconds, peak_megabytes

import longaxis

SPARE_BYTES = 1_500_000_000


def table(rows):
    return pl.DataFrame({f"x{j}": column.copy() for j, column in enumerate(dense(rows, 40).T)})


def in_batches(data):
    return longaxis.fit(np.array_split(data, len(data) // 10_000), 10)


def weighted(data):
    return longaxis.fit(data, 10, scale=True, weights=np.linspace(1, 2, data.shape[0]))


def fit(data):
    return longaxis.fit(data, 10)


JOBS = {
    "tall, 300,000 × 100": (partial(dense, columns=100), 300_000, fit),
    "the same, scaled and weighted": (partial(dense, columns=100), 300_000, weighted),
    "the same, in batches": (partial(dense, columns=100), 300_000, in_batches),
    "wide, 200 × 100,000 float32": (partial(dense, 200, dtype="float32"), 100_000, fit),
    "square, 4,000 × 4,000": (lambda cells: dense(*[int(cells**0.5)] * 2), 4000**2, fit),
    "Polars, 500,000 × 40": (table, 500_000, fit),
    "sparse, 50,000 × 20,000": (partial(sparse, columns=20_000, density=0.004), 50_000, fit),
}


def measure(name, times):
    make, size, job = JOBS[name]
    call = partial(job, make(size * times))
    call()
    cap = psutil.Process().memory_info().data + SPARE_BYTES
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
    return best_seconds({name: call}, rounds=2)[name], peak_megabytes(call)


def main():
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name in JOBS:
            (quick, little), (slow, much) = (pool.apply(measure, (name, n)) for n in (1, 10))
            print(
                f"{name:32} {1e3 * quick:5.0f} ms, then {slow / quick:4.1f}x;"
                f" {little:4.0f} MB, then {much:4.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
