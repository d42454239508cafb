"""Reading and writing each format, and saving models, beside pandas, scikit-learn and joblib.

    python benchmarks/files.py [--folder DIR] [NAME ...]

Tables are timed as whole processes of `longaxis fit -k 2`. `huge` (2.4 GB) runs only if named.
"""

import timeit
from functools import partial

from processes import arguments, compare

SCRIPT = """
import sys
from sklearn.decomposition import PCA

_, path, *flags = sys.argv[1:]
kind = path.split(".")[-1]
if kind in ("npy", "npz", "mat", "mtx"):
    import numpy, scipy.io, scipy.sparse
    read = {"npy": numpy.load, "npz": scipy.sparse.load_npz, "mtx": scipy.io.mmread}
    numbers = read[kind](path) if kind in read else scipy.io.loadmat(path)["X"]
else:
    import pandas as pd
    read = {"parquet": pd.read_parquet, "xlsx": pd.read_excel}.get(kind, pd.read_csv)
    table = read(path, index_col=0).T if "--transpose" in flags else read(path)
    numbers = table.select_dtypes("number")
model = PCA(2).fit(numbers)
print(model.explained_variance_ratio_)
if "--scores" in flags:
    out = flags[flags.index("--scores") + 1]
    scores = table[["id"]].join(pd.DataFrame(model.transform(numbers)).rename(columns=str))
    write = {"parquet": scores.to_parquet, "xlsx": scores.to_excel}
    write.get(out.split(".")[-1], scores.to_csv)(out, index=False)
"""

TABLES = {
    **{shape: f"{shape}.csv" for shape in ("small", "large", "tall", "broad", "wide")},
    "transposed": "medium.csv --transpose",
    "gzip": "large.csv.gz",
    "parquet": "large.parquet",
    "parquet-broad": "broad.parquet",
    "parquet-wide": "wide.parquet",
    "xlsx-small": "small.xlsx",
    "xlsx": "medium.xlsx",
    **{kind: f"large.{kind}" for kind in ("npy", "mat", "npz", "mtx")},
    **{f"to-{kind}": f"tall.parquet --scores out.{kind}" for kind in ("csv", "csv.gz", "parquet")},
    "to-xlsx": "medium.csv --scores out.xlsx",
}
MODELS = {"model-small": (150, 4, 2), "model-large": (300, 100_000, 100)}


def compare_models(name, rows, columns, count):
    import joblib
    import numpy as np
    from sklearn.decomposition import PCA

    import longaxis

    data = np.random.default_rng(0).normal(size=(rows, columns))
    model, peer = longaxis.fit(data, count), PCA(count, iterated_power=0).fit(data)
    calls = {
        "save": (partial(model.save, "saved.npz"), partial(joblib.dump, peer, "saved.joblib")),
        "load": (partial(longaxis.load, "saved.npz"), partial(joblib.load, "saved.joblib")),
    }
    for verb, pair in calls.items():
        ours, theirs = (1e3 * min(timeit.repeat(call, number=1, repeat=7)) for call in pair)
        print(f"{name + ' ' + verb:20} {ours:14.2f} ms {theirs:14.2f} ms {theirs / ours:5.1f}x")


def main():
    settings = arguments(__doc__.splitlines()[0], [*TABLES, *MODELS, "huge"])
    print(f"{'':20} {'longaxis':>17} {'peer':>17}")
    for name in settings.names or [*TABLES, *MODELS]:
        if name in MODELS:
            compare_models(name, *MODELS[name])
        else:
            words = TABLES.get(name, f"{name}.csv").split()
            compare(name, ["fit", *words, "-k", "2"], SCRIPT, settings)


if __name__ == "__main__":
    main()
