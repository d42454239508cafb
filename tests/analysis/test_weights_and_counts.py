import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

import longaxis

FORMS = {
    "array": lambda data: data,
    "sparse": scipy.sparse.csr_array,
    "blocks": lambda data: iter(np.array_split(data, 3)),
}


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.integers(6, 40), st.integers(3, 40), st.booleans(), st.booleans(), st.sampled_from([*FORMS])
)
def test_weights_repeat_rows_and_stretch_columns(rows, columns, scale, center, form):
    rng = np.random.default_rng([rows, columns])
    data = rng.normal(size=(rows, columns)) * rng.uniform(0.1, 9, columns) + 3
    repeats, weights = rng.integers(1, 4, rows), rng.uniform(0.01, 50, columns)
    options = {"scale": scale, "center": center, "weights": repeats, "column_weights": weights}
    model = longaxis.fit(FORMS[form](data), 2, **options)

    plain = np.repeat(data, repeats, axis=0)
    plain -= center * plain.mean(axis=0)
    plain /= np.sqrt((plain**2).sum(axis=0) / (len(plain) - 1)) if scale else 1
    left, singular, _ = np.linalg.svd(plain * np.sqrt(weights), full_matrices=False)
    assert model.scaled == scale
    assert_allclose(model.singular_values, singular[:2], rtol=1e-9)
    assert_allclose(model.explained_variance_ratio, singular[:2] ** 2 / (singular @ singular))
    scores = np.repeat(model.transform(data), repeats, axis=0)
    assert_allclose(np.abs(scores), np.abs(left[:, :2] * singular[:2]), atol=1e-7)


@pytest.mark.parametrize("solver", ["covariance", "dual", "krylov", "qr"])
def test_column_weights_by_every_route(solver, planted):
    data, weights = planted(150, 120, [90, 40]) + 1e6, np.linspace(1, 4, 120)
    data[:, 5] = 7
    model = longaxis.fit(data, 2, column_weights=weights, solver=solver)
    truth = np.linalg.eigvalsh(np.cov((data - data[0]).T) * np.sqrt(np.outer(weights, weights)))
    assert_allclose(model.explained_variance, truth[:-3:-1], rtol=1e-9)
    assert model.notes == ()


@pytest.mark.parametrize("weights", [[1, 2], [1, 0, 1], [1, np.nan, 1], "abc", {"a": 1}, 2])
def test_bad_column_weights_are_refused(weights):
    with pytest.raises(longaxis.InputError, match=r"column.weights"):
        longaxis.fit(np.eye(3), column_weights=weights)


@pytest.mark.parametrize(
    ("rows", "columns", "variances"),
    [
        (2000, 30, [9, 5, 3, 2]),
        (20000, 40, [4, 0.6, 0.5]),  # Too weak for Gavish and Donoho, but plain in so many rows.
        (500, 9, [90, 70, 50, 40, 30, 20]),  # The median variance is not noise.
        (200, 200, [40, 20, 10]),
        (50, 3000, [900, 500, 300, 200, 150]),
        (300, 8, [1e8, 30]),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_auto_finds_the_planted_rank(rows, columns, variances, seed, planted):
    data = planted(rows, columns, variances, seed)
    model, exact = longaxis.fit(data, "auto"), longaxis.fit(data, len(variances))
    assert model.n_components == len(variances)
    assert_allclose(model.noise_variance, exact.noise_variance, rtol=1e-6)
    assert longaxis.fit(iter(np.array_split(data, 4)), "auto").n_components == len(variances)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize(("count", "columns"), [(2, 3), (2, 4), (3, 4), (3, 5), (4, 6), (8, 10)])
def test_auto_when_the_signal_fills_most_columns(count, columns, scale, planted):
    for seed in range(3):
        data = planted(400, columns, np.linspace(300, 150, count), seed)
        assert longaxis.fit(data, "auto", scale=scale).n_components == count


def test_auto_takes_a_column_of_totals_for_no_cliff(planted):
    """The total of the columns' noise is a third strong direction."""
    data = planted(400, 14, [60, 40]) * np.linspace(1, 1.5, 14)
    assert longaxis.fit(np.c_[data, data.sum(axis=1).round(2)], "auto").n_components == 3


def test_auto_without_noise_or_without_signal(planted):
    rng = np.random.default_rng(0)
    exact = rng.normal(size=(100, 3)) @ rng.normal(size=(3, 20))
    assert longaxis.fit(exact, "auto").n_components == 3
    assert longaxis.fit((exact + 5).astype(np.float32), "auto").n_components == 3
    assert longaxis.fit(rng.normal(size=(300, 20)), "auto").n_components == 1
    padded = np.hstack([planted(500, 12, [30, 20]), np.ones((500, 30))])
    assert longaxis.fit(padded, "auto").n_components == 2


def test_auto_from_the_first_components_alone(planted, monkeypatch):
    monkeypatch.setattr("longaxis.fitting.settings._LARGEST_SPECTRUM", 150)
    assert longaxis.PCA("auto").fit(planted(300, 250, [50, 30, 20])).n_components_ == 3


@pytest.mark.parametrize("scale", [False, True])
def test_the_table_of_rules(scale, planted):
    data = planted(400, 25, [12, 9, 7])
    found = longaxis.diagnose(longaxis.fit(data, 2, scale=scale), data).ranks(0.8)
    standard = data / data.std(axis=0) if scale else data
    values = PCA().fit(standard).explained_variance_
    assert found.auto == found.parallel == found.gavish_donoho == 3
    assert found.kaiser == np.count_nonzero(values > values.mean())
    assert found.share == PCA(0.8).fit(standard).n_components_
    assert found.minka == PCA("mle").fit(standard).n_components_
    assert "Parallel analysis" in repr(found)


@pytest.mark.parametrize("shape", [(60, 8), (15, 200)])
def test_parallel_analysis_draws_the_line_that_shuffling_does(shape):
    rng = np.random.default_rng(0)
    data = rng.normal(size=shape) * rng.uniform(1, 2, shape[1])
    found = longaxis.diagnose(longaxis.fit(data), data).ranks()
    shuffled = [longaxis.fit(rng.permuted(data, axis=0), 5) for _ in range(200)]
    line = np.quantile([model.explained_variance_ratio for model in shuffled], 0.95, axis=0)
    assert_allclose(found.chance_shares[:5], line, rtol=0.05)
    assert (found.minka is None) == (shape[0] < shape[1])


@pytest.mark.parametrize("shape", [(1000, 20), (200, 200), (50, 500), (3000, 100)])
def test_auto_is_not_misled_by_the_uneven_noise_that_scaling_leaves(shape):
    rng, (rows, columns) = np.random.default_rng(1), shape
    data = 3 * rng.normal(size=(rows, 2)) @ rng.normal(size=(2, columns)) + rng.normal(size=shape)
    data = np.column_stack([data * rng.uniform(1, 100, columns), np.ones(rows)])
    assert longaxis.fit(data, "auto", scale=True).n_components == 2


@pytest.mark.parametrize("scale", [False, True])
def test_auto_says_when_there_is_only_noise(scale, planted):
    noise = np.random.default_rng(0).normal(size=(300, 20))
    assert "No component stands" in longaxis.fit(noise, "auto", scale=scale).notes[0]
    assert not longaxis.fit(planted(300, 20, [30]), "auto", scale=scale).notes
