"""One test for each way in which PCA code is known to go wrong."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from truth import (
    assert_promise,
    decaying,
    exact_variances,
    standardised,
    with_spectrum,
)

import longaxis
from longaxis import machine
from longaxis.solvers import lanczos

PLAIN = with_spectrum(600, 6, np.linspace(3, 1, 6))


def sparse(rows=300, columns=30, density=0.1):
    return scipy.sparse.random_array((rows, columns), density=density, format="csr", rng=1)


def beside_a_full_column(mean, dtype):
    full = scipy.sparse.csr_array((3 * PLAIN[:300, :1]).astype(dtype) + dtype(mean))
    return scipy.sparse.hstack([full, (10 * sparse()).astype(dtype)], format="csr")


FAR_FROM_ZERO = {
    "float64": PLAIN + 1e12,
    "float32": (PLAIN + 1e4).astype(np.float32),
    "float16": (PLAIN + 100).astype(np.float16),
    "wide": (decaying(2000, 30).T + 500).astype(np.float32),
    "timestamps": (PLAIN * 20).astype(np.int64) + 1_800_000_000_000_000_123,
    "top of uint64": (PLAIN * 20 + 500).astype(np.uint64) + np.uint64(2**64 - 1001),
    "all of int64": (PLAIN / np.abs(PLAIN).max() * 9e18).astype(np.int64),
    "extended precision": PLAIN.astype(np.longdouble) + 1e15,
    "big-endian": (PLAIN + 1e9).astype(">f8"),
    "sparse float32": beside_a_full_column(1e6, np.float32),
    "sparse float64": beside_a_full_column(1e12, np.float64),
    "sparse int64": beside_a_full_column(2**61 + 1, np.int64),
}


@pytest.mark.parametrize("name", FAR_FROM_ZERO)
def test_data_far_from_zero_is_fitted_and_scored_exactly(name):
    data = FAR_FROM_ZERO[name]
    model = longaxis.fit(data, 4)
    assert_promise(model, data)
    expected = standardised(data).matrix @ model.components.T * (data.shape[0] - 1) ** 0.5
    tolerance = 1e-5 if data.dtype.itemsize < 8 else 1e-12
    assert_allclose(model.transform(data), expected, atol=tolerance * np.abs(expected).max())


def test_millions_of_float32_rows_do_not_drift():
    data = np.tile((PLAIN[:, :2] + 100).astype(np.float32), (5000, 1))
    expected = np.linalg.eigvalsh(np.cov(data[:600].T.astype(float), ddof=0))[::-1]
    assert_allclose(longaxis.fit(data).explained_variance, expected, rtol=1e-5)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(6000, 120), (200_000, 3)])
@pytest.mark.parametrize("wanted", [1, None])
def test_float32_with_few_distinct_values(wanted, shape, order):
    """Their rounding errors all lean one way, and so do not average out."""
    data = np.float32(0.1) * (np.random.default_rng(0).random(shape) < 0.5)
    model = longaxis.fit(np.asarray(data, order=order), wanted)
    assert_promise(model, data)
    exact = longaxis.fit(data.astype(float), wanted).explained_variance
    assert_allclose(model.explained_variance, exact, rtol=model.method.eigenvalue_error)


@pytest.mark.parametrize("seed", range(4))
def test_columns_in_very_different_units_keep_every_digit(seed):
    units = np.random.default_rng(seed).permutation(np.logspace(8, -8, 6))
    data = PLAIN[:80] * units
    assert_allclose(longaxis.fit(data).explained_variance, exact_variances(data), rtol=1e-9)


@pytest.mark.parametrize("decades", [4, 8, 13])
def test_ill_conditioning_costs_no_more_than_it_does_an_svd(decades):
    data = with_spectrum(80, 8, np.logspace(0, -decades, 8))
    model, exact = longaxis.fit(data), exact_variances(data)
    errors = np.abs(model.explained_variance / exact - 1)
    assert model.method.name == "qr"
    assert (errors <= 1e-9 + 1e-15 * np.sqrt(exact[0] / exact)).all()
    assert errors.max() <= model.method.eigenvalue_error


def test_float32_is_redone_in_float64_when_it_falls_short():
    data = with_spectrum(3000, 40, np.logspace(0, -4, 40)).astype(np.float32)
    model = longaxis.fit(data, 0.9999999)
    assert "float32" in model.method.reason
    assert_promise(model, data)


@pytest.mark.parametrize("shape", [(600, 300), (300, 600)])
@pytest.mark.parametrize(("first", "is_redone"), [(5, False), (100, True)])
def test_krylov_in_float32_is_measured_before_it_is_redone(shape, first, is_redone):
    data = with_spectrum(*shape, np.append(first, np.arange(1, 200) ** -0.5)).astype(np.float32)
    model = longaxis.fit(data, 8, solver="krylov")
    assert ("float32" in model.method.reason) == is_redone
    assert_promise(model, data)


def test_krylov_sees_past_a_column_that_dwarfs_the_rest():
    data = decaying(400, 200)
    data[:, 7] *= 1e9
    model = longaxis.fit(data, 6, solver="krylov")
    assert model.method.name == "krylov"
    expected = scipy.linalg.svdvals(scipy.linalg.qr(standardised(data).matrix, pivoting=True)[1])
    assert_allclose(model.deviations, expected[:6], rtol=1e-9)


@pytest.mark.parametrize("solver", ["auto", "covariance", "dual", "krylov"])
@pytest.mark.parametrize(
    ("dtype", "power"), [(np.float32, 70), (np.float32, -90), (float, 700), (float, -700)]
)
def test_huge_and_tiny_values(dtype, power, solver):
    data = decaying(120, 100).astype(dtype)
    usual, extreme = (
        longaxis.fit(d, 3, solver=solver, whiten=True) for d in (data, np.ldexp(data, power))
    )
    assert_allclose(extreme.components, usual.components, atol=1e-3)
    assert_allclose(np.ldexp(extreme.deviations, -power), usual.deviations, rtol=1e-5)
    assert_allclose(extreme.transform(np.ldexp(data, power)), usual.transform(data), atol=1e-2)


@pytest.mark.parametrize("shape", [(20, 4), (4, 20)])
def test_subnormal_columns_add_nothing_and_cannot_be_scaled(shape):
    data = decaying(*shape)
    data[:, 0] *= 1e-320
    model = longaxis.fit(data, whiten=True)
    assert_promise(model, data)
    assert np.isfinite(model.transform(data)).all()
    with pytest.raises(longaxis.InputError, match="too little to divide by"):
        longaxis.fit(data, scale=True)


def test_scaling_treats_each_columns_range_by_itself():
    extreme = np.ldexp(PLAIN, [700, -700, 0, 1, -900, 900])
    expected = np.linalg.eigvalsh(np.corrcoef(PLAIN.T))[::-1]
    assert_allclose(longaxis.fit(extreme, scale=True).explained_variance, expected, rtol=1e-12)


@pytest.mark.parametrize("solver", ["auto", "krylov"])
def test_a_flat_spectrum_is_exact_and_repeatable(solver):
    data = np.random.default_rng(0).standard_normal((700, 400))
    model = longaxis.fit(data, 10, solver=solver)
    assert_promise(model, data)
    assert_array_equal(longaxis.fit(data, 10, solver=solver).components, model.components)


@pytest.mark.parametrize(("dtype", "lead"), [(np.float32, 3e-4), (np.float64, 2e-8)])
@pytest.mark.parametrize("giant", [[], [300.0]])
def test_krylov_finds_a_value_just_above_a_plateau(dtype, lead, giant):
    variances = np.r_[giant, 1 + lead, np.ones(20_000), np.linspace(0.3, 0.01, 999)]
    axes = scipy.sparse.diags_array(np.sqrt(variances).astype(dtype))
    model = longaxis.fit(scipy.sparse.vstack([axes, -axes]).tocsr(), len(giant) + 1)
    assert_allclose(model.singular_values**2 / 2, variances[: len(giant) + 1], rtol=lead / 20)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("rows", [1000, 65_000, 400_000])
def test_rounding_that_leans_one_way_is_allowed_for(form, rows):
    for seed in range(6):
        random = np.random.default_rng(seed)
        first = (random.random(rows) < random.choice([0.02, 0.5])) * random.uniform(0.1, 1)
        step = first.std() * 10 ** random.uniform(-2.3, -1.5)
        data = np.c_[first, first + step * (random.random(rows) < 0.5)]
        model = longaxis.fit(form(data))
        true = np.linalg.svd(standardised(data).matrix, compute_uv=False) ** 2
        error = np.abs(model.explained_variance / true - 1).max()
        assert error <= min(1e-9, model.method.eigenvalue_error + 1e-12)


def test_one_sparse_row_does_not_change_the_scores_of_others():
    random = np.random.default_rng(0)
    data = (random.random((2000, 50)) < 0.05).astype(np.float32)
    data[:, 0] = random.integers(20240101, 20240131, 2000)
    model, batch = longaxis.fit(scipy.sparse.csr_array(data), 3), data[:20].copy()
    batch[0, 0] = 0
    true = (batch[1:] - model.mean) @ model.components.T
    assert_allclose(model.transform(scipy.sparse.csr_array(batch))[1:], true, atol=1e-4)


def test_a_weight_that_dwarfs_the_other_leaves_the_variance_exact():
    data, weights = np.array([[0.0], [1.0]]), [0.7, 1e-10]
    assert_allclose(longaxis.fit(data, weights=weights).explained_variance, 0.5, rtol=1e-12)
    parts = [longaxis.PartialFit().add([row], [w]) for row, w in zip(data, weights, strict=True)]
    for part in parts:
        part.running.summary, part.running.held = part.running.summarised(), []
    assert_allclose(parts[0].merge(parts[1]).model().explained_variance, 0.5, rtol=1e-12)


def test_krylov_finds_every_copy_of_a_repeated_eigenvalue():
    data = with_spectrum(500, 400, np.r_[np.full(20, 5.0), np.linspace(4.9, 1, 100)])
    model = longaxis.fit(data, 22, solver="krylov")
    assert model.method.name == "krylov"
    assert_promise(model, data)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_components_without_variance_are_whitened_to_zero(dtype):
    parts = PLAIN[:, :3] + 1000
    data = np.column_stack([parts, parts[:, 0], parts.sum(axis=1)]).astype(dtype)
    model = longaxis.fit(data, whiten=True)
    assert model.explained_variance[-1] == 0
    if dtype == np.float64:
        assert_array_equal(model.transform(data + 0.1 * PLAIN[:, :5])[:, 3:], 0)
    assert_allclose(model.transform(data)[:, :3].std(axis=0, ddof=1), 1, rtol=1e-4)
    assert np.abs(model.transform(data)).max() < 10


def test_small_units_are_not_mistaken_for_no_variance():
    data = PLAIN * np.logspace(0, -12, 6)
    scores = longaxis.fit(data, whiten=True).transform(data)
    assert_allclose(np.cov(scores.T), np.eye(6), atol=1e-3)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_a_constant_column_adds_nothing_and_is_named(form):
    data = form(np.column_stack([PLAIN[:, :2], np.full(600, 0.1)]))
    model = longaxis.fit(data, scale=True, features=["a", "b", "fixed"])
    assert model.total_variance == pytest.approx(2, rel=1e-12)
    assert "'fixed'" in model.notes[0]


@pytest.mark.parametrize("seed", range(20))
def test_tied_loadings_give_the_first_the_plus_sign(seed):
    data = np.random.default_rng(seed).standard_normal((50, 2))
    assert (longaxis.fit(data, scale=True).components[:, 0] > 0).all()


def test_whitening_changes_neither_covariance_nor_likelihood():
    plain, whitened = longaxis.fit(PLAIN, 2), longaxis.fit(PLAIN, 2, whiten=True)
    assert_array_equal(whitened.covariance(), plain.covariance())
    assert_array_equal(whitened.log_likelihood(PLAIN), plain.log_likelihood(PLAIN))


def test_noise_variance_of_wide_data_spreads_over_all_columns():
    model = longaxis.fit(with_spectrum(10, 50, [3, 2, 1]), 1)
    assert model.noise_variance == pytest.approx(5 / 49)


def test_a_share_takes_the_first_count_that_is_strictly_greater():
    shares = np.cumsum(longaxis.fit(PLAIN).explained_variance_ratio)
    assert longaxis.fit(PLAIN, shares[1]).n_components == 3
    assert longaxis.fit(PLAIN.astype(np.float32), 1 - 1e-15).n_components == 6


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_minkas_choice_ignores_units(unit):
    noise = 0.3 * np.random.default_rng(0).standard_normal((400, 12))
    assert longaxis.fit(unit * (with_spectrum(400, 12, [4, 3, 2]) + noise), "mle").n_components == 3


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
def test_every_sparse_format(layout):
    data = sparse(40, 12, 0.3)
    assert_promise(longaxis.fit(data.asformat(layout), 3), data)


def test_duplicate_sparse_entries_add_up_and_stay_as_they_were():
    data = sparse()
    halves = (data.data.repeat(2) / 2, data.indices.repeat(2), data.indptr * 2)
    doubled = scipy.sparse.csr_array(halves, data.shape)
    assert_promise(longaxis.fit(doubled, 5), data)
    assert doubled.nnz == 2 * data.nnz


def test_a_failed_svd_is_retried_by_the_slower_driver(monkeypatch):
    real = scipy.linalg.svd

    def fragile(*arguments, lapack_driver="gesdd", **options):
        if lapack_driver == "gesdd":
            raise scipy.linalg.LinAlgError
        return real(*arguments, lapack_driver=lapack_driver, **options)

    monkeypatch.setattr(scipy.linalg, "svd", fragile)
    assert_promise(longaxis.fit(PLAIN, solver="qr"), PLAIN)


@pytest.mark.parametrize("wanted", [1, 2, 9])
def test_balanced_one_hot_columns_whose_eigenvalues_all_tie(wanted):
    data = np.tile(np.eye(400), (3, 1))
    assert_promise(longaxis.fit(data, wanted), data)


@pytest.mark.parametrize("seed", range(4))
def test_wide_data_of_rank_one_keeps_its_components_orthonormal(seed):
    random = np.random.default_rng(seed)
    data = 1.0 * random.integers(-3, 4, (50, 1)) * random.integers(-3, 4, 3000)
    assert_promise(longaxis.fit(data, 8), data)


@pytest.mark.parametrize("form", [np.asarray, np.float32, scipy.sparse.csr_array])
def test_krylov_stops_at_the_rank(monkeypatch, form):
    random = np.random.default_rng(0)
    data = form((random.random((6, 300)) < 0.1)[random.integers(6, size=400)] * 1.0)
    monkeypatch.setattr(lanczos, "_MOST_STEPS", 8)
    model = longaxis.fit(data, 10, solver="krylov")
    assert (model.method.name, np.count_nonzero(model.deviations)) == ("krylov", 5)
    assert_promise(model, data)


@pytest.mark.parametrize("with_kernels", [False, True])
def test_sparse_float32_counts_do_not_drift(monkeypatch, with_kernels):
    monkeypatch.setattr(machine, "_compiling_seconds", 0 if with_kernels else np.inf)
    picks = (np.random.default_rng(0).zipf(2, 300_000) - 1) % 500
    data = scipy.sparse.csr_array((np.ones(300_000, "f4"), picks, np.arange(300_001)))
    shares = np.bincount(picks) / 300_000
    exact = np.linalg.eigvalsh(np.diag(shares) - np.outer(shares, shares))[:-6:-1]
    model = longaxis.fit(data, 5, solver="krylov")
    assert_allclose(
        model.explained_variance * (1 - 1 / 300_000), exact, model.method.eigenvalue_error
    )
    assert model.method.eigenvalue_error < 1e-4


@pytest.mark.parametrize("solver", ["covariance", "dual", "krylov"])
def test_noise_variance_survives_a_dominant_column(solver):
    data = np.random.default_rng(0).standard_normal((150, 60)) * np.r_[1e9, np.ones(59)]
    weights = np.arange(150) % 3
    singular = scipy.linalg.svdvals(standardised(data, weights=weights).matrix)
    model = longaxis.fit(data, 1, solver=solver, weights=weights)
    assert model.noise_variance == pytest.approx((singular[1:] ** 2).mean(), rel=1e-6)
