"""FactoMineR, psych, stats::varimax and Octave, with their divisors and signs converted."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

import longaxis
from longaxis.analysis.rotation import promax, varimax

close = partial(assert_allclose, rtol=0, atol=1e-8)


@pytest.mark.parametrize("case", ["", "_weighted", "_indsup"])
def test_factominer(case, table, reference):
    known, whole = reference(f"factominer_decathlon{case}"), table("decathlon")
    data = whole[:36] if case == "_indsup" else whole
    weights = data["row_w"] if case == "_weighted" else None
    model = longaxis.fit(data, 5, scale=True, weights=weights, features=data.columns[:10])
    found = longaxis.diagnose(model, data, weights=weights)

    # FactoMineR divides by n, which leaves correlations alone and stretches scaled rows.
    stretch = np.sqrt((model.divisor + 1) / model.divisor)
    signs = np.sign(model.components.sum(axis=1))
    close(model.explained_variance, known["eig"][:5, 0])
    close(100 * model.explained_variance_ratio, known["eig"][:5, 1])
    close(model.mean, known["centre"])
    close(model.scale / stretch, known["ecart_type"])
    close(found.loadings * signs, known["var"]["cor"])
    close(found.column_cos2, known["var"]["cos2"])
    close(found.communalities, known["var"]["cos2"].sum(axis=1))
    close(100 * found.column_contributions, known["var"]["contrib"])
    close(100 * found.row_contributions, known["ind"]["contrib"])
    for part, rows in [("ind", found), ("ind_sup", longaxis.diagnose(model, whole[36:]))]:
        if known[part]:
            close(rows.scores * signs * stretch, known[part]["coord"])
            close(rows.row_cos2, known[part]["cos2"])
            close(rows.row_distances * stretch, known[part]["dist"])

    close(found.label_correlations.loc[["Rank", "Points"]] * signs, known["quanti_sup"]["cor"])
    close(found.associations.loc[["Rank", "Points"]], known["quanti_sup"]["cos2"])
    close(found.associations.loc[["Competition"]], known["quali_sup"]["eta2"])
    groups = found.categories("Competition")
    assert groups.levels == ("Decastar", "OlympicG")
    close(groups.centres * signs * stretch, known["quali_sup"]["coord"])
    close(groups.v_tests * signs, known["quali_sup"]["v.test"])
    close(groups.cos2, known["quali_sup"]["cos2"])
    close(groups.distances * stretch, known["quali_sup"]["dist"])


@pytest.mark.parametrize("name", ["decathlon", "mtcars", "usarrests"])
@pytest.mark.parametrize("options", [{"scale": True}, {"n_components": 2}, {"center": False}])
def test_psych(name, options, table, reference):
    known = reference(f"psych_kmo_bartlett_{name}")
    data = table(name)[known["variables"]]
    found = longaxis.diagnose(longaxis.fit(data, **options), data).adequacy
    close(found.kmo, known["MSA"])
    close(found.column_kmo[known["variables"]], known["MSAi"])
    close(found.chi_squared, known["chisq"])
    assert found.degrees_of_freedom == known["df"]
    assert_allclose(found.p_value, known["p_value"], rtol=1e-8)


def in_order(loadings):
    """R leaves the factors' order and signs as they fall."""
    loadings = np.asarray(loadings)
    loadings = loadings[:, np.argsort(-np.abs(loadings[0]))]
    return loadings * np.sign(loadings[0])


@pytest.mark.parametrize(("normalize", "key"), [(True, "converged"), (False, "no_kaiser")])
def test_varimax(normalize, key, table, reference):
    data, known = table("mtcars"), reference("varimax_mtcars")
    found = longaxis.diagnose(longaxis.fit(data, 3, scale=True), data).rotation(normalize=normalize)
    close(in_order(found.loadings), in_order(known[key]["loadings"]))
    close(np.cov(found.scores.T), np.eye(3))
    close(found.shares, (found.loadings**2).sum() / 11)


def test_promax(table, reference):
    known, data = reference("varimax_mtcars"), table("mtcars")
    # R's promax starts from a varimax that it stops early, so give ours the same start.
    start = known["default"]["loadings"]
    close(start @ promax(start), known["promax"]["loadings"])

    model = longaxis.fit(data, 3, scale=True)
    found = longaxis.diagnose(model, data).rotation("promax")
    close(in_order(found.loadings), in_order(known["promax"]["loadings"]), atol=2e-3)
    close(np.cov(found.scores.T), found.correlations)
    close(found.scores.values @ found.loadings.values.T, model.scores(data) @ model.components)
    close(found.shares.sum(), model.explained_variance_ratio.sum())


def test_varimax_escapes_a_symmetric_start():
    loadings = np.array([[1, 1], [1, 1], [1, -1], [1, -1]]) / 2**0.5
    close(np.sort(np.abs(loadings @ varimax(loadings))), [[0, 1]] * 4)


def test_hotelling_as_octave_gives_it(table, reference):
    data = table("hald")
    found = longaxis.diagnose(longaxis.fit(data), data).outliers()
    close(found.t2, reference("octave_hald")["pca"]["tsquared"])


def test_inverse_variance_weights_as_matlab_documents_them(table, reference):
    data = table("hald")
    model = longaxis.fit(data, column_weights=1 / data.var())
    known = np.array(reference("matlab_hald_documented")["coefforth"])
    close(np.abs(model.components.T), np.abs(known), atol=6e-5)


def test_varimax_recovers_a_simple_structure_of_many_factors():
    rng = np.random.default_rng(0)
    simple = np.repeat(np.eye(12), 4, axis=0) * rng.uniform(0.5, 0.9, (48, 1))
    mixed = simple @ np.linalg.qr(rng.normal(size=(12, 12))).Q
    found = np.abs(mixed @ varimax(mixed))
    assert_allclose(found[:, found[::4].argmax(axis=1)], simple, atol=1e-9)
