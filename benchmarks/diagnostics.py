"""Every diagnostic, figure and lesson from Python, beside statsmodels or SciPy where they have it.

    python benchmarks/diagnostics.py [--calls WORD,...] [--memory] [TABLE ...]

Each call starts from a fitted model of five components and the data, with nothing cached. Times
are also given as multiples of that fit's, which shows any that grows faster than the job.
"""

import argparse
import io
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import scipy.sparse
import scipy.stats
from impute import planted
from sklearn.decomposition import PCA
from statsmodels.multivariate.factor_rotation import rotate_factors
from timing import peak_megabytes, steady_seconds

import longaxis

KEPT, RESAMPLES = 5, 50


def gappy(rows, columns):
    data = planted(rows, columns)
    return np.where(np.random.default_rng(1).random(data.shape) < 0.05, np.nan, data)


TABLES = {
    "small": lambda: planted(180, 7, 3),
    "frame": lambda: pd.DataFrame(planted(3_000, 24)).add_prefix("x"),
    "gaps": lambda: gappy(3_000, 24),
    "tall": lambda: planted(300_000, 24),
    "taller": lambda: planted(3_000_000, 24),
    "square": lambda: planted(1_500, 900),
    "wide": lambda: planted(90, 30_000),
    "sparse": lambda: scipy.sparse.random_array((20_000, 1_200), density=0.01, rng=0).tocsr(),
}


def ours(model, data, labels):
    def found():
        return longaxis.diagnose(model, data, labels={"kind": labels})

    def drawn(figure, *arguments, **options):
        ax = getattr(longaxis.plot, figure)(model, *arguments, **options)
        ax.figure.savefig(io.BytesIO(), format="png")
        plt.close(ax.figure)

    results = ("loadings", "row_cos2", "row_contributions", "associations", "adequacy", "advice")
    return {name: lambda name=name: getattr(found(), name) for name in results} | {
        "categories": lambda: found().categories("kind"),
        "outliers": lambda: found().outliers(),
        "causes": lambda: found().causes([0, 1]),
        "ranks": lambda: found().ranks(),
        "rotation": lambda: found().rotation(normalize=False),
        "intervals": lambda: found().intervals(resamples=RESAMPLES),
        "explain": lambda: str(longaxis.explain(data)),
        "plot.scree": partial(drawn, "scree", data),
        "plot.scores": partial(drawn, "scores", data, group=labels),
        "plot.biplot": partial(drawn, "biplot", data),
        "plot.correlation_circle": partial(drawn, "correlation_circle", data),
        "plot.loadings": partial(drawn, "loadings"),
        "plot.outliers": partial(drawn, "outliers", data),
        "plot.projections": partial(drawn, "projections", data),
    }


def theirs(data, labels):
    """The same results as one would get them from scikit-learn's fit."""
    data = np.asarray(data)
    pca = PCA(KEPT).fit(data)

    def loadings():
        scores, centred = pca.transform(data), data - pca.mean_
        lengths = np.outer(*(np.linalg.norm(part, axis=0) for part in (centred, scores)))
        return centred.T @ scores / lengths

    def associations():
        scores = pca.transform(data)
        return scipy.stats.f_oneway(*(scores[labels == level] for level in np.unique(labels)))

    def outliers():
        scores = pca.transform(data)
        errors = data - pca.inverse_transform(scores)
        return (scores**2 / pca.explained_variance_).sum(axis=1), (errors**2).sum(axis=1)

    def rotation():
        deviations = np.sqrt(pca.explained_variance_)
        _, matrix = rotate_factors(pca.components_.T * deviations, "varimax")
        return pca.transform(data) / deviations @ matrix

    def intervals():
        rng, rows = np.random.default_rng(0), len(data)
        return [PCA(KEPT).fit(data[rng.integers(rows, size=rows)]) for _ in range(RESAMPLES)]

    calls = [loadings, associations, outliers, intervals]
    calls += [rotation] * (data.shape[1] < 100)  # statsmodels forms a p by p matrix in each step.
    return {call.__name__: call for call in calls}


def compare(table, words, wants_memory):
    data = TABLES[table]()
    labels = np.random.default_rng(2).choice(["a", "b", "c"], data.shape[0])
    fit = partial(longaxis.fit, data, KEPT, missing="impute" if table == "gaps" else "error")
    model, fitting = fit(), steady_seconds({"fit": fit})["fit"]
    peers = {} if table in ("gaps", "sparse") else theirs(data, labels)
    print(f"{table}, {data.shape[0]:,} by {data.shape[1]:,}: the fit takes {1e3 * fitting:.1f} ms")
    for name, call in ours(model, data, labels).items():
        if not any(word in name for word in words):
            continue
        try:
            times = steady_seconds(
                {"ours": call} | ({"peer": peers[name]} if name in peers else {})
            )
        except longaxis.InputError:  # KMO of wide data.
            continue
        line = f"  {name:<24}{1e3 * times['ours']:9.2f} ms{times['ours'] / fitting:8.1f} fits"
        line += f"{peak_megabytes(call):7.0f} MB" if wants_memory else ""
        print(line + (f"{times['peer'] / times['ours']:7.1f}x the peer" if name in peers else ""))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", metavar="|".join(TABLES))
    parser.add_argument("--calls", default="", help="only those whose names have these words")
    parser.add_argument("--memory", action="store_true", help="also give each call's peak memory")
    arguments = parser.parse_args()
    plt.switch_backend("agg")
    for table in arguments.tables or TABLES:
        compare(table, arguments.calls.split(","), arguments.memory)
