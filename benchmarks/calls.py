"""Every call of the estimators beside scikit-learn's, on each kind of input.

python benchmarks/calls.py [INPUT ...] [--only CALL ...]

scikit-learn scales with `StandardScaler` in a pipeline. It has no weights, so a weighted fit is set
beside its unweighted one. A call that would take it minutes is left out.
"""

import argparse
import pickle
import statistics
import warnings
from collections import defaultdict
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import scipy.sparse
from data import dense, sparse
from sklearn import decomposition
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import steady_seconds

import longaxis


def frame(library, *shape):
    """Each column in memory of its own, as when a table was read from a file."""
    columns = {f"x{j}": column.copy() for j, column in enumerate(dense(*shape).T)}
    return pd.DataFrame(columns, copy=False) if library is pd else pl.DataFrame(columns)


def dependent(rows, columns):
    """With constant columns, and dummy variables that add up to one."""
    data = dense(rows, columns)
    data[:, :5] = 0
    data[:, 5:15] = np.eye(10)[np.random.default_rng(0).integers(0, 10, rows)]
    return data


INPUTS = {
    "iris-sized": (partial(dense, 150, 4), 2),
    "small": (partial(dense, 1200, 35), 5),
    "medium": (partial(dense, 9000, 110, "float32"), 10),
    "tall": (partial(dense, 250_000, 70), 8),
    "embeddings": (partial(dense, 25_000, 512, "float32"), 48),
    "bytes": (partial(dense, 12_000, 400, "uint8"), 30),
    "dependent": (partial(dependent, 30_000, 200), 20),
    "small-wide": (partial(dense, 60, 2500), 4),
    "wide": (partial(dense, 180, 30_000), 12),
    "small-pandas": (partial(frame, pd, 400, 9), 3),
    "pandas": (partial(frame, pd, 180_000, 45), 6),
    "small-polars": (partial(frame, pl, 400, 9), 3),
    "polars": (partial(frame, pl, 180_000, 45), 6),
    "small-sparse": (partial(sparse, 2500, 700, 0.02, "float64"), 6),
    "sparse": (partial(sparse, 45_000, 4000, 0.012), 25),
}


def calls_of(library, data, count):
    (rows, columns), is_dense = data.shape, not scipy.sparse.issparse(data)
    is_ours, PCA = library is longaxis, library.PCA
    fitted, row = PCA(count).fit(data), data[:1]
    scores, stored = fitted.transform(data), pickle.dumps(fitted)
    scaling = make_pipeline(StandardScaler(with_mean=is_dense), PCA(count))
    weights = {"sample_weight": np.linspace(0.5, 2, rows)} if is_ours else {}
    height = max(rows // 8, 2 * count)
    batches = [data[start : start + height] for start in range(0, rows - height + 1, height)]

    def in_batches():
        incremental = library.IncrementalPCA(count)
        for batch in batches:
            incremental.partial_fit(batch)
        return incremental.components_

    calls = {
        "fit": lambda: PCA(count).fit(data),
        "fit, scaled": lambda: (PCA(count, scale=True) if is_ours else scaling).fit(data),
        "fit, weighted": lambda: PCA(count).fit(data, **weights),
        "fit_transform": lambda: PCA(count).fit_transform(data),
        "transform": lambda: fitted.transform(data),
        "transform, one row": lambda: fitted.transform(row),
        "inverse_transform": lambda: fitted.inverse_transform(scores[: 10**7 // columns]),
        "unpickle and use": lambda: pickle.loads(stored).transform(row),
    }
    if is_dense:
        calls["fit, all components"] = lambda: PCA().fit(data)
        calls["fit, 90%"] = lambda: PCA(0.9).fit(data)
        calls["partial_fit"] = in_batches
    if columns <= 2500:
        calls["get_covariance"] = fitted.get_covariance
        calls["get_precision"] = fitted.get_precision
    if is_dense and columns <= 2500:
        calls["score_samples"] = lambda: fitted.score_samples(data)
    return calls


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*")
    parser.add_argument("--only", nargs="*")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    ratios = defaultdict(dict)
    for name in options.inputs or INPUTS:
        make, count = INPUTS[name]
        data = make()
        ours, theirs = (calls_of(library, data, count) for library in (longaxis, decomposition))
        print(f"{name}: {data.shape[0]:,} × {data.shape[1]:,}, k = {count}")
        for call in (call for call in ours if call in (options.only or ours)):
            ours[call]()  # The first call may compile.
            seconds = steady_seconds({"ours": ours[call], "theirs": theirs[call]})
            ratios[call][name] = seconds["theirs"] / seconds["ours"]
            print(f"  {call:20} {1e3 * seconds['ours']:9.3f} ms {ratios[call][name]:7.2f}x")
    for call, each in ratios.items():
        worst, mean = min(each, key=each.get), statistics.geometric_mean(each.values())
        print(f"{call:20} geometric mean {mean:5.2f}x, least {each[worst]:.2f}x ({worst})")
    every = [ratio for each in ratios.values() for ratio in each.values()]
    print(
        f"All {len(every)}: geometric mean {statistics.geometric_mean(every):.2f}x, median"
        f" {statistics.median(every):.2f}x; {sum(ratio < 1 for ratio in every)} are slower"
    )


if __name__ == "__main__":
    main()
