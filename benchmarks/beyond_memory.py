"""Batches beside IncrementalPCA, Dask beside dask-ml, and a file larger than the memory allowed.

python benchmarks/beyond_memory.py [batches] [dask] [capped] [blocks]
"""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from data import dense, true_variances
from timing import best_seconds

import longaxis

COUNT = 20

CAPPED = """
import resource, sys, time
import numpy as np, longaxis
resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[2]),) * 2)
start = time.perf_counter()
model = longaxis.fit(np.load(sys.argv[1], mmap_mode="r"), 20)
print(time.perf_counter() - start, *model.explained_variance)
"""


def compare(calls, truth):
    errors = {name: np.abs(call() / truth - 1).max() for name, call in calls.items()}
    seconds = best_seconds(calls, enough=1)
    for name, took in seconds.items():
        ratio = took / seconds["longaxis"]
        print(f"  {name:26} {took:6.2f} s  error {errors[name]:.0e}  {ratio:5.1f}x")


def batches():
    from sklearn.decomposition import IncrementalPCA

    def in_batches(kind, size):
        pca = kind(COUNT)
        for start in range(0, len(data), size):
            pca.partial_fit(data[start : start + size])
        return pca.explained_variance_

    data = dense(200_000, 256)
    for size in (10_000, 500):
        print(f"200,000 x 256 in batches of {size:,}")
        kinds = {"longaxis": longaxis.IncrementalPCA, "IncrementalPCA": IncrementalPCA}
        calls = {name: partial(in_batches, kind, size) for name, kind in kinds.items()}
        compare(calls, true_variances(data, COUNT))


def dask():
    import dask.array
    from dask_ml.decomposition import PCA
    from distributed import Client, wait

    data = dense(200_000, 256)
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        chunked = dask.array.from_array(data, chunks=(10_000, 256)).persist()
        wait(chunked)
        print("200,000 x 256 in 20 chunks, on two worker processes")
        calls = {
            "longaxis": lambda: longaxis.fit(chunked, COUNT).explained_variance,
            "dask-ml, default": lambda: PCA(COUNT).fit(chunked).explained_variance_,
            "dask-ml, exact": lambda: (
                PCA(COUNT, svd_solver="full").fit(chunked).explained_variance_
            ),
        }
        compare(calls, true_variances(data, COUNT))


def capped(cap=600 * 2**20):
    block = dense(100_000, 256)
    copies = 4 * cap // block.nbytes + 1
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "large.npy"
        shape = (copies, *block.shape)
        np.lib.format.open_memmap(path, "w+", float, (copies * len(block), 256)).reshape(shape)[
            :
        ] = block
        output = subprocess.check_output([sys.executable, "-c", CAPPED, path, str(cap)], text=True)
        seconds, *variances = map(float, output.split())
        rows = copies * len(block)
        truth = true_variances(block, COUNT) * (len(block) - 1) * copies / (rows - 1)
        print(
            f"a {path.stat().st_size >> 20:,} MB file with {cap >> 20} MB of memory allowed:"
            f" {seconds:.1f} s, error {np.abs(variances / truth - 1).max():.0e}"
        )


def blocks():
    """The costs that `docs/speed.md` builds its estimate from, each on one core."""
    from threadpoolctl import threadpool_limits

    block = dense(16_000, 1000)
    with threadpool_limits(1):
        parts = [longaxis.PartialFit(COUNT).add(block) for _ in range(8)]
        calls = {
            "summarise 16,000 x 1,000": lambda: longaxis.PartialFit(COUNT).add(block),
            "merge eight summaries": lambda: longaxis.PartialFit(COUNT).merge(*parts),
            "decompose a summary": lambda: longaxis.PartialFit(COUNT).merge(parts[0]).model(),
        }
        for name, took in best_seconds(calls).items():
            print(f"  {name:26} {took:6.2f} s")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (batches, dask, capped, blocks)}
    for name in sys.argv[1:] or parts:
        parts[name]()
