import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits

import longaxis
from longaxis.errors import ConvergenceWarning
from longaxis.fitted.filler import Filler


def blanked(data, share=0.15, seed=1):
    return np.where(np.random.default_rng(seed).random(data.shape) < share, np.nan, data)


def impute(data, *arguments, **options):
    return longaxis.fit(data, *arguments, missing="impute", **options)


def conditional(row, mean, covariance):
    """The textbook's formulas, for the row and its covariance."""
    gaps, seen = np.isnan(row), ~np.isnan(row)
    slopes = np.linalg.solve(covariance[np.ix_(seen, seen)], covariance[np.ix_(seen, gaps)]).T
    filled, doubt = row.copy(), np.zeros_like(covariance)
    filled[gaps] = mean[gaps] + slopes @ (row - mean)[seen]
    doubt[np.ix_(gaps, gaps)] = (covariance[gaps] - slopes @ covariance[seen])[:, gaps]
    return filled, doubt


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(2, 40), st.integers(1, 60), st.floats(0.02, 0.8))
def test_a_filler_gives_the_conditional_gaussian(columns, rank, share):
    rng = np.random.default_rng([columns, rank])
    factor, noise = rng.normal(size=(min(rank, columns), columns)), rng.uniform(0.2, 2, columns)
    mean, rows = rng.normal(size=columns), blanked(rng.normal(size=(150, columns)), share)
    rows[np.isnan(rows).all(axis=1), 0] = 1
    weights, filler = rng.random(150), Filler.of(mean, np.ones(columns), factor, noise)

    covariance = factor.T @ factor + np.diag(noise**2)
    filled, doubts = zip(*(conditional(row, mean, covariance) for row in rows), strict=True)
    doubt = np.tensordot(weights, doubts, 1) / np.outer(noise, noise)
    assert_allclose(filler.completed(rows), filled, atol=1e-8)
    found = filler.expect(rows, weights).doubt
    assert_allclose(found, doubt if rank >= columns else np.diag(doubt), atol=1e-7)


def test_em_agrees_with_the_closed_form_for_gaps_that_depend_on_another_column():
    """Anderson (1957). Dropping these rows, or filling in means, would be far off."""
    x, y = np.random.default_rng(0).multivariate_normal([1, 2], [[4, 3], [3, 5]], 30000).T
    seen = x < 1.5
    slope, intercept = np.polyfit(x[seen], y[seen], 1)
    noise = np.var(y[seen] - slope * x[seen])
    truth = x.var() * np.outer([1, slope], [1, slope]) + np.diag([0, noise])
    model = impute(np.column_stack([x, np.where(seen, y, np.nan)]))
    assert_allclose(model.mean, [x.mean(), intercept + slope * x.mean()], rtol=3e-4)
    assert_allclose(model.covariance(), truth, rtol=5e-4)


@pytest.mark.parametrize("scale", [False, True])
def test_real_digits_keep_their_variances(scale):
    data = load_digits().data
    data = data[:, data.std(axis=0) > 1]
    gappy = blanked(data)
    model, truth = impute(gappy, 5, scale=scale), longaxis.fit(data, 5, scale=scale)
    assert_allclose(model.explained_variance, truth.explained_variance, rtol=0.02)
    assert_allclose(model.total_variance, truth.total_variance, rtol=0.01)
    gaps = np.isnan(gappy)
    assert model.imputation.cells == gaps.sum()
    assert np.std((model.impute(gappy) - data)[gaps]) < 0.6 * np.std((data - truth.mean)[gaps])


@pytest.mark.parametrize(
    ("shape", "share"), [((900, 220), 0.15), ((900, 220), 0.6), ((60, 900), 0.15)]
)
@pytest.mark.parametrize("scale", [False, True])
def test_many_columns_use_a_low_rank(shape, share, scale, planted):
    data = planted(*shape, [1500, 700, 300])
    gappy = blanked(data, share)
    model, truth = impute(gappy, 3, scale=scale), longaxis.fit(data, 3, scale=scale)
    assert "of rank" in model.method.reason
    assert_allclose(model.explained_variance, truth.explained_variance, rtol=0.02)
    assert_allclose(model.noise_variance, truth.noise_variance, rtol=0.05)
    assert np.std((model.impute(gappy) - data)[np.isnan(gappy)]) < 1.1
    assert impute(gappy, "auto").n_components == 3
    assert impute(gappy, 0.6).n_components == longaxis.fit(data, 0.6).n_components
    assert longaxis.diagnose(model, gappy).communalities.max() < 1


@pytest.mark.parametrize("seed", range(4))
def test_a_table_that_is_mostly_gaps_settles(seed, planted):
    data = planted(1500, 14, [90, 40], seed)
    model, truth = impute(blanked(data, 0.75, seed + 9), 2), longaxis.fit(data, 2)
    assert_allclose(model.explained_variance, truth.explained_variance, rtol=0.1)


def test_weights_order_offset_and_units_change_nothing_else(planted):
    data, repeats = blanked(planted(200, 6, [9, 4])), np.arange(200) % 3
    truth = impute(np.repeat(data, repeats, axis=0), scale=True)
    for same in (data, data + 1e6, data * 1e200, data * [1e-200, 1, 1, 1, 1, 1e100]):
        model = impute(same[::-1], scale=True, weights=repeats[::-1])
        assert_allclose(model.explained_variance, truth.explained_variance, rtol=1e-6)
        assert_allclose(model.transform(same), truth.transform(data), atol=1e-5)


@pytest.mark.parametrize("form", ["blocks", "sparse", "masked", "pandas", "single", "dask"])
def test_every_kind_of_input(form, planted):
    data = blanked(planted(300, 7, [9, 4]))
    forms = {
        "blocks": lambda: np.array_split(data, 40),
        "sparse": lambda: scipy.sparse.csc_array(data),
        "masked": lambda: np.ma.masked_invalid(data),
        "pandas": lambda: pd.DataFrame(data).astype("Float64"),
        "single": lambda: data.astype(np.float32),
        "dask": lambda: pytest.importorskip("dask.array").from_array(data, (100, 4)),
    }
    given, truth = forms[form](), impute(data, 3)
    model = impute(given, 3)
    assert_allclose(model.components, truth.components, atol=1e-5)
    for method in ("impute", "transform"):
        result = getattr(model, method)(given)
        result = np.concatenate(list(result)) if form == "blocks" else result
        result = result.toarray() if scipy.sparse.issparse(result) else result
        assert_allclose(result, getattr(truth, method)(data), atol=1e-4)


@pytest.mark.parametrize("columns", [12, 210])
def test_summarised_and_spooled_rows_give_the_same_model(columns, planted, monkeypatch):
    monkeypatch.setattr("longaxis.sources.spool._HELD_BYTES", 1000)
    data = planted(1_200_000 // columns, columns, [40, 9]) + 100
    truth = longaxis.fit(data, 2)
    data[::4] = blanked(data[::4])
    for rows in (data, iter(np.array_split(data, 7))):
        model = impute(rows, 2)
        assert model.n_samples == len(data)
        assert_allclose(model.explained_variance, truth.explained_variance, rtol=3e-3)
        assert_allclose(model.noise_variance, truth.noise_variance, rtol=3e-3)


def test_without_gaps_it_is_the_plain_fit(planted):
    data = planted(50, 5, [4])
    for rows in (data, [data[:20], data[20:]]):
        assert_array_equal(impute(rows).components, longaxis.fit(rows).components)
        assert (impute(rows).missing, impute(rows).notes) == ("impute", ())


def test_exact_relations_are_restored_and_constants_stay(planted):
    data = np.random.default_rng(0).normal(size=(200, 2)) @ planted(2, 9, [1])
    data[:, 4] = 0.1
    gappy = blanked(data, 0.1)
    model = impute(gappy, scale=True)
    assert_allclose(model.impute(gappy), data, atol=1e-5)
    assert (model.impute(gappy)[:, 4] == 0.1).all()
    assert "Constant columns" in model.notes[-1]


@pytest.mark.parametrize("count", [2, None])
def test_a_complete_fit_scores_new_rows_with_gaps(count, planted):
    data = planted(300, 6, [9, 4]) * [1, 10, 100, 1, 1, 1]
    model, new = longaxis.fit(data, count, scale=True), blanked(data[:30], 0.3)
    filled = np.array([conditional(row, model.mean, model.covariance())[0] for row in new])
    assert_allclose(model.impute(new), filled, atol=1e-5)
    assert_allclose(model.transform(new, "impute"), model.transform(filled), atol=1e-6)
    with pytest.raises(longaxis.InputError, match="missing"):
        model.transform(new)


@pytest.mark.parametrize("shape", [(100, 5), (20, 300)])
def test_a_saved_model_fills_and_judges_as_before(shape, planted, tmp_path):
    data, weights = blanked(planted(*shape, [90, 40])), np.linspace(1, 2, shape[1])
    model = impute(data, 2, column_weights=weights)
    model.save(tmp_path / "model.npz")
    before = longaxis.diagnose(model, data[:9]).outliers()
    for copy in (longaxis.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.impute(data), model.impute(data))
        assert_array_equal(copy.column_weights, weights)
        assert_array_equal(longaxis.diagnose(copy, data[:9]).outliers().excess, before.excess)


@pytest.mark.parametrize("as_blocks", [False, True])
def test_empty_rows_and_columns_are_named(as_blocks, table):
    data = table("airquality").astype(float)
    data.iloc[[3, 90]] = np.nan
    given = (lambda frame: [frame[:50], frame[50:]]) if as_blocks else (lambda frame: frame)
    model = impute(given(data), 2)
    assert model.notes[0] == "Left out 2 rows with no values (counting from 0: 3, 90)."
    assert model.notes[1] == "Estimated 44 missing values in 42 rows from the other columns."
    assert np.flatnonzero(model.transform(data)["PC1"].isna()).tolist() == [3, 90]
    with pytest.raises(longaxis.InputError, match=r"no value at all.*'Rain'"):
        impute(given(data.assign(Rain=np.nan)))
    with pytest.raises(longaxis.InputError, match="infinite"):
        impute(given(data.assign(Rain=np.inf)))


@pytest.mark.parametrize(("module", "columns"), [("em", 6), ("low_rank", 250)])
def test_stopping_early_is_never_silent(module, columns, planted, monkeypatch):
    monkeypatch.setattr(f"longaxis.fitting.imputation.{module}._MOST_STEPS", 2)
    with pytest.warns(ConvergenceWarning, match="not settled after 2 steps"):
        model = impute(blanked(planted(100, columns, [90, 40]), 0.3))
    assert any("not settled" in note for note in model.notes)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.integers(2, 12), st.integers(1, 12), st.floats(0, 0.7), st.booleans(), st.booleans())
@pytest.mark.filterwarnings("ignore::longaxis.errors.ConvergenceWarning")
def test_tiny_tables_are_fitted_or_clearly_refused(rows, columns, share, scale, center):
    data = blanked(np.random.default_rng(rows).integers(0, 4, (rows, columns)), share, columns)
    try:
        model = impute(data, scale=scale, center=center)
    except longaxis.InputError:
        assert np.isnan(data).all(axis=0).any() or not np.nanstd(data, axis=0).any()
        return
    assert_allclose(model.explained_variance_ratio.sum(), 1, rtol=1e-5)
    filled = model.impute(data)[~np.isnan(data).all(axis=1)]
    assert np.abs(filled - 1.5).max() < 12


def test_the_estimator_imputes_and_a_partial_fit_says_why_not(planted):
    data = blanked(planted(80, 5, [9]))
    assert_allclose(
        longaxis.PCA(2, missing="impute").fit_transform(data), impute(data, 2).scores(data)
    )
    with pytest.raises(longaxis.InputError, match=r"longaxis\.fit"):
        longaxis.IncrementalPCA(2, missing="impute").partial_fit(data)
