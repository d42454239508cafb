import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import scipy.stats
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits, load_iris, load_wine

import longaxis
from longaxis.analysis.associations import associations
from longaxis.analysis.study import Study

SIZES = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
TABLES = ["loadings", "column_cos2", "communalities", "row_contributions", "row_cos2"]


def advice(data, count=None, labels=None, **options):
    found = longaxis.diagnose(longaxis.fit(data, count, **options), data, labels=labels).advice
    return {one.kind: one for one in found}


@pytest.mark.parametrize("shape", [(60, 7), (12, 50)])
@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array, lambda x: np.array_split(x, 3)])
@pytest.mark.parametrize("offset", [0, 1e8])
def test_loadings_are_correlations_on_any_input(shape, form, offset, planted):
    data = (planted(*shape, [9, 4]) * np.arange(1, shape[1] + 1) + offset) - offset
    given = form(data + offset)
    found = longaxis.diagnose(longaxis.fit(given, 3, whiten=True), given)
    assert_allclose(found.loadings, np.corrcoef(data.T, found.scores.T)[:-3, -3:], atol=1e-9)
    assert_allclose(found.row_distances, np.linalg.norm(data - data.mean(axis=0), axis=1))
    assert_allclose(found.row_contributions.sum(axis=0), 1)


@pytest.mark.parametrize(("count", "scale"), [(3, False), (3, True), (79, False)])
def test_distances_of_very_sparse_rows(count, scale):
    data = scipy.sparse.random_array((80, 300), density=0.02, rng=0)
    model, dense = longaxis.fit(data, count, scale=scale), data.toarray()
    errors = (dense - model.inverse_transform(model.transform(dense))) / (
        model.scale if scale else 1
    )
    assert_allclose(model.reconstruction_error(data), (errors**2).sum(axis=1), 1e-9, 1e-20)


def test_dropped_rows_and_constant_columns_leave_the_rest_alone(planted):
    data = np.column_stack([planted(50, 5, [9]), np.full(50, 0.1)])
    gappy = np.insert(data, 10, [1, np.nan, 1, 1, 1, 0.1], axis=0)
    found = longaxis.diagnose(longaxis.fit(gappy, 2, missing="drop"), gappy)
    clean = longaxis.diagnose(longaxis.fit(data, 2), data)
    assert_allclose(found.loadings, clean.loadings)
    assert not found.loadings[5].any()
    assert_allclose(found.outliers().excess, np.insert(clean.outliers().excess, 10, np.nan))


def test_results_carry_the_labels_of_the_input(penguins):
    penguins.index = [f"bird {row}" for row in penguins.index]
    model = longaxis.fit(penguins, 2, scale=True, features=SIZES, missing="drop")
    found, other = (
        longaxis.diagnose(model, penguins),
        longaxis.diagnose(model, pl.from_pandas(penguins)),
    )
    assert found.loadings.loc["flipper_length_mm", "PC1"] == pytest.approx(0.9561, abs=1e-3)
    assert found.row_cos2.index.equals(penguins.index)
    assert found.outliers().t2.index.equals(penguins.index)
    assert found.causes([0]).index.tolist() == ["bird 0"]
    assert found.categories("species").centres["PC1"].idxmax() == "Gentoo"
    assert found.intervals(resamples=20).loadings.low.index.tolist() == SIZES
    assert other.loadings["feature"].to_list() == SIZES
    for name in (*TABLES, "associations"):
        numbers = getattr(other, name).select(pl.selectors.float()).to_numpy()
        assert_allclose(numbers.squeeze(), getattr(found, name))


def test_associations_are_those_of_anova_and_regression(planted):
    rng, data = np.random.default_rng(0), planted(90, 5, [9])
    batch, age = rng.integers(1, 5, 90), data[:, 0] + rng.normal(size=90)
    text = np.where(np.arange(90) < 10, None, np.char.mod("b%d", batch).astype(object))
    labels = {
        "batch": batch,
        "age": age,
        "text": text,
        "id": [*map(str, range(90))],
        "one": [1] * 90,
    }
    study = Study(longaxis.fit(data, 2), data)
    by_batch, by_age, by_text = associations(study, labels)
    for found, first in [(by_batch, 0), (by_text, 10)]:
        groups = [study.scores[first:][batch[first:] == level] for level in range(1, 5)]
        assert_allclose(found.p_values, scipy.stats.f_oneway(*groups).pvalue)
    assert_allclose(by_age.p_values, scipy.stats.pearsonr(age[:, None], study.scores).pvalue)


def test_what_needs_the_fitted_rows_refuses_others(planted):
    data, weights = planted(60, 5, [9]), np.arange(60) % 3 + 1
    model = longaxis.fit(data, 2, weights=weights)
    for wrong in (longaxis.diagnose(model, data), longaxis.diagnose(model, data[:9])):
        with pytest.raises(longaxis.InputError, match="same weights"):
            _ = wrong.loadings
    with pytest.raises(longaxis.InputError, match="list of blocks"):
        longaxis.diagnose(model, iter([data]))
    with pytest.raises(longaxis.InputError, match="one for each row"):
        _ = longaxis.diagnose(model, data, labels={"short": [1, 2]}).associations


def test_kmo_names_the_columns_that_follow_from_others(table):
    data = table("usarrests").eval("Crime = Murder + Rape")
    with pytest.raises(longaxis.InputError, match="one of: 'Murder', 'Rape', 'Crime'"):
        _ = longaxis.diagnose(longaxis.fit(data), data).adequacy


def test_unscaled_penguins_are_told_about_units(penguins):
    found = advice(penguins, features=SIZES, missing="impute")
    assert [*found] == ["units"]
    assert str(found["units"]).startswith("body_mass_g has 100.0% of all the variance")
    assert str(found["units"]).endswith("--scale, or scale=True.")
    assert not advice(penguins, features=SIZES, missing="impute", scale=True)


def test_sound_fits_get_no_advice(planted, table):
    assert not advice(load_iris().data)
    assert not advice(load_wine().data, scale=True)
    assert not advice(table("students"))
    for seed in range(20):
        assert not advice(planted(300, 10, [20, 8], seed))


def test_size(planted):
    rng = np.random.default_rng(0)
    baskets = rng.poisson(rng.lognormal(2, 1, (400, 1)) * rng.dirichlet(np.full(30, 9), 400))
    assert advice(scipy.sparse.csr_array(baskets), 3)["size"].facts["correlation"] > 0.95


def test_one_row(planted):
    data = pd.DataFrame(planted(80, 8, [9, 4]), index=[f"s{row}" for row in range(80)])
    data.loc["s33"] *= 25
    assert str(advice(data)["one_row"]).startswith("One row, s33, makes")


def test_close_components(planted):
    assert advice(planted(200, 10, [60, 10, 10], 1), 3)["close"].facts["first"] == "PC2"


def test_class_codes():
    for bunch in (load_iris(), load_wine(), load_digits()):
        found = advice(np.column_stack([bunch.data, bunch.target]), scale=True)["class_code"]
        assert found.facts["levels"] == len(bunch.target_names)
    rng = np.random.default_rng(0)
    survey = pd.DataFrame(rng.integers(1, 6, (300, 8)), columns=[*"abcdefgh"])
    assert "class_code" not in advice(survey)
    assert advice(survey.rename(columns={"c": "类别"}))["class_code"].facts["column"] == "类别"


def test_a_batch_effect_shows(planted):
    data, batch = planted(90, 30, [90]), np.arange(90) % 3
    data[:, :10] += 2 * batch[:, None]
    facts = advice(data, labels={"Batch": batch, "plate": np.arange(90) // 30})["batch"].facts
    assert (facts["component"], facts["label"]) == ("PC2", "Batch")


def test_a_column_of_lists_is_no_label(planted):
    table = pd.DataFrame(planted(30, 3, [9])).assign(tags=[[1, 2]] * 30, kind=list("ab") * 15)
    found = longaxis.diagnose(longaxis.fit(table, 1, features=[0, 1, 2]), table)
    assert found.associations.index.tolist() == ["kind"]


def test_intervals_are_the_same_for_every_form_of_the_data(planted, tmp_path):
    data = planted(60, 4, [30, 9])
    table = pl.DataFrame(data)
    table.write_parquet(path := tmp_path / "rows.parquet")
    model = longaxis.fit(table, 2)
    first, *others = (
        longaxis.diagnose(model, form).intervals(resamples=20).explained_variance
        for form in (data, table, path, np.split(data, 3), scipy.sparse.csr_array(data))
    )
    for other in others:
        assert_allclose(other, first, rtol=1e-8)


@pytest.mark.parametrize("form", [list, pd.Series, pl.Series])
def test_a_label_of_too_many_levels_explains_nothing(form, planted, monkeypatch):
    monkeypatch.setattr("longaxis.analysis.associations._MOST_LEVELS", 4)
    data = planted(30, 3, [9])
    labels = {"few": form([*"abc"] * 10), "many": form([*"abcde"] * 6)}
    found = longaxis.diagnose(longaxis.fit(data, 1), data, labels=labels)
    assert [*found.associations] == ["few"]
    assert found.categories("many").levels == (*"abcde",)


@pytest.mark.parametrize(
    ("method", "argument"),
    [
        *(("intervals", name) for name in ("level", "resamples", "seed")),
        *(("rotation", name) for name in ("criterion", "power")),
        ("outliers", "alpha"),
        ("ranks", "share"),
        ("causes", "rows"),
        ("categories", "label"),
    ],
)
@pytest.mark.parametrize("value", ["a", None, ["a"]])
def test_arguments_of_the_wrong_type(method, argument, value, planted):
    data = planted(30, 3, [9])
    with pytest.raises(longaxis.InputError):
        getattr(longaxis.diagnose(longaxis.fit(data, 2), data), method)(**{argument: value})
