"""The estimators in scikit-learn's own company."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn.decomposition
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from truth import decaying

from longaxis import PCA, IncrementalPCA, InputError


def unequal_widths(estimator):
    reason = "with all components of wide data, repeated rows give more columns than weights do"
    kinds = ("dense", "sparse") if estimator.n_components is None else ()
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in kinds}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [PCA(), PCA(1, whiten=True, scale=True, missing="drop"), IncrementalPCA(), IncrementalPCA(1)],
    expected_failed_checks=unequal_widths,
)
def test_scikit_learn_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Otherwise the array-API checks are skipped.
    check(estimator)


@pytest.mark.parametrize("ours", [PCA, IncrementalPCA])
def test_has_every_parameter_attribute_and_method(ours):
    data = load_iris(as_frame=True).data
    theirs = getattr(sklearn.decomposition, ours.__name__)().fit(data)
    fitted = ours(**theirs.get_params()).fit(data)
    public = [name for name in dir(theirs) if not name.startswith("_")]
    assert [name for name in public if not hasattr(fitted, name)] == []


@pytest.mark.parametrize("wanted", [None, 0, 10, 0.9, "mle"])
def test_agrees_with_scikit_learn(wanted):
    data = decaying(300, 20) + 0.02 * np.random.default_rng(0).standard_normal((300, 20)) + 3
    ours, theirs = (
        PCA(wanted).fit(data),
        sklearn.decomposition.PCA(wanted, svd_solver="full").fit(data),
    )
    for name in vars(theirs):
        if name.endswith("_") and not name.startswith("_"):
            assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-10, err_msg=name)
    assert_allclose(ours.transform(data), theirs.transform(data), atol=1e-10)
    assert_allclose(ours.score_samples(data), theirs.score_samples(data), rtol=1e-9)
    assert_allclose(ours.get_precision(), theirs.get_precision(), atol=1e-7)


def test_grid_search_over_a_pipeline():
    pixels, digits = load_digits(n_class=4, return_X_y=True)
    pipeline = make_pipeline(PCA(whiten=True), LogisticRegression())
    search = GridSearchCV(pipeline, {"pca__n_components": [1, 12]}, cv=2).fit(pixels, digits)
    assert search.best_params_ == {"pca__n_components": 12}
    assert search.best_score_ > 0.9


@pytest.mark.parametrize("container", ["pandas", "polars"])
def test_set_output_and_feature_names(container):
    frame = load_iris(as_frame=True).data.iloc[::-1]
    pca = PCA(2).set_output(transform=container)
    scores = pca.fit_transform(frame)
    assert list(scores.columns) == ["pca0", "pca1"]
    assert_array_equal(pca.feature_names_in_, frame.columns)
    assert_allclose(scores.to_numpy(), PCA(2).fit_transform(frame.to_numpy()), atol=1e-12)
    assert pca.inverse_transform(scores).shape == frame.shape
    with pytest.raises(ValueError, match="same order"):
        pca.transform(frame.iloc[:, ::-1])


def test_a_refit_forgets_the_old_names():
    frame = pd.DataFrame(decaying(20, 3), columns=list("abc"))
    assert not hasattr(PCA().fit(frame).fit(frame.to_numpy()), "feature_names_in_")


def test_a_pickle_keeps_the_fit_and_a_clone_does_not():
    data = decaying(50, 4)
    pca = PCA(2, scale=True).fit(data)
    assert_array_equal(pickle.loads(pickle.dumps(pca)).transform(data), pca.transform(data))
    with pytest.raises(NotFittedError):
        clone(pca).transform(data)


@pytest.mark.parametrize("ours", [PCA, IncrementalPCA])
def test_edited_attributes_act_as_in_scikit_learn(ours):
    data = decaying(50, 4) + 3
    ours, theirs = (
        ours(4, whiten=True),
        getattr(sklearn.decomposition, ours.__name__)(4, whiten=True),
    )
    before = ours.fit(data).transform(data)
    for pca in (ours, theirs.fit(data)):
        pca.components_[0] *= -1
        pca.components_ = pca.components_[:2]
        pca.explained_variance_ = 4 * pca.explained_variance_[:2]
        pca.mean_, pca.n_components_ = np.zeros(4), 2
    assert_allclose(pickle.loads(pickle.dumps(ours)).transform(data), theirs.transform(data))
    assert_allclose(ours.inverse_transform(data[:, :2]), theirs.inverse_transform(data[:, :2]))
    ours.mean_ = None
    with pytest.raises(ValueError, match="mean_ was given the shape"):
        ours.transform(data)
    assert_array_equal(ours.fit(data).transform(data), before)


def test_a_subclass_that_flips_signs_is_consistent_and_whitening_can_change_later():
    class Flipped(PCA):
        def fit(self, X, y=None):
            super().fit(X).components_ *= -1
            return self

    data, pca = decaying(50, 4), Flipped(2)
    plain = PCA(2).fit_transform(data)
    assert_allclose(pca.fit_transform(data), -plain)
    pca.components_[0] *= -1
    assert_allclose(pca.transform(data), plain * [1, -1])
    assert_allclose(pca.set_params(whiten=True).transform(data).std(axis=0, ddof=1), 1)


def test_reading_attributes_changes_no_result_and_a_batch_renews_them():
    data = (decaying(50, 4) + 1e4).astype(np.float32)
    pca = IncrementalPCA(2).partial_fit(data[:20])
    before, mean = pca.transform(data), pca.mean_
    assert pca.components_.dtype == pca.explained_variance_.dtype == np.float32
    assert_array_equal(pca.transform(data), before)
    assert (pca.partial_fit(data[20:]).mean_ != mean).any()


def test_float32_attributes_widen_rather_than_overflow():
    data = decaying(50, 4).astype(np.float32)
    assert PCA().fit(data).explained_variance_.dtype == np.float32
    assert_allclose(PCA(1).fit(data * 2.0**100).explained_variance_, 2.0**200, rtol=1e-6)


def test_a_misspelt_solver_is_refused():
    with pytest.raises(InputError, match="svd_solver must be one of"):
        PCA(svd_solver="randomised").fit(decaying(5, 2))


def test_a_small_fit_imports_nothing_heavy():
    script = (
        "import sys, numpy, longaxis;"
        "data = numpy.random.default_rng(0).random((2000, 60));"
        "print(longaxis.fit(data, 5, scale=True).transform(data).shape);"
        "print(sorted({'numba', 'sklearn', 'scipy', 'polars', 'pandas'} & set(sys.modules)))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout.splitlines() == ["(2000, 5)", "[]"]


def test_what_would_be_silently_misread_is_refused():
    blocks = np.split(decaying(40, 4), 4)
    with pytest.raises(InputError, match="only once"):
        PCA().fit_transform(iter(blocks))
    with pytest.raises(InputError, match="list of 2D arrays"):
        PCA().fit(blocks)
    assert PCA(2).fit(iter(blocks)).score(iter(blocks)) == pytest.approx(
        PCA(2).fit(whole := np.vstack(blocks)).score(whole)
    )


def test_position_decides_when_only_one_side_has_names():
    data = decaying(20, 3)
    pca = PCA().fit(pd.DataFrame(data, columns=list("abc")))
    with pytest.warns(UserWarning, match="feature names"):
        assert_allclose(pca.transform(pd.DataFrame(data)), PCA().fit_transform(data), atol=1e-12)


def test_one_row_is_not_yet_a_fit():
    assert not hasattr(IncrementalPCA().partial_fit([[1.0, 2.0]]), "components_")
