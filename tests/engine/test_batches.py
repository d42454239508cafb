"""Partial fits: exact whatever the batches, and safe to merge, save and resume."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from truth import assert_promise, decaying, exact_variances

import longaxis
from longaxis import IncrementalPCA, InputError, PartialFit, machine
from longaxis.fitting import partial
from longaxis.solvers import running

DATA = decaying(400, 12) + 1e6


@pytest.fixture(autouse=True, params=["held", "summarised"])
def small_batches_are(request, monkeypatch):
    if request.param == "summarised":
        monkeypatch.setattr(running, "_FEWEST_BYTES", 0)


@pytest.mark.parametrize("size", [1, 7, 150, 400])
def test_size_and_order_of_batches_do_not_matter(size):
    shuffled = np.random.default_rng(size).permutation(DATA)
    pca = IncrementalPCA(5)
    for start in range(0, 400, size):
        pca.partial_fit(shuffled[start : start + size])
    assert_promise(pca.model_, DATA)
    assert_allclose(pca.components_, longaxis.fit(DATA, 5).components, atol=1e-9)
    assert_allclose(pca.var_, (DATA - 1e6).var(axis=0), rtol=1e-12)
    assert pca.n_samples_seen_ == 400


def test_nothing_is_decomposed_until_a_result_is_read(monkeypatch):
    for name in ("fit_rows", "fit_summary"):
        monkeypatch.setattr(partial, name, lambda *_: pytest.fail("decomposed"))
    pca = IncrementalPCA(2).partial_fit(DATA[:1]).partial_fit(DATA[1:])
    assert_allclose(pca.mean_, DATA.mean(axis=0))


def test_results_follow_later_batches():
    pca = IncrementalPCA(2).fit(DATA[:100])
    assert_promise(pca.model_, DATA[:100])
    assert_promise(pca.partial_fit(DATA[100:]).model_, DATA)


def test_a_reused_buffer_does_no_harm():
    buffer, fit = np.empty((10, 12)), PartialFit()
    for batch in np.split(DATA, 40):
        buffer[:] = batch
        fit.add(buffer)
    assert_promise(fit.model(), DATA)


def test_batches_may_differ_in_kind():
    whole = (decaying(90, 4) * 50).astype(np.int64)
    kinds = [whole[:30], scipy.sparse.coo_array(whole[30:60]), whole[60:].astype(np.float32)]
    assert_promise(longaxis.fit(kinds), whole)


def test_clusters_far_apart_keep_their_small_variances():
    data = decaying(200, 3) + 1e6 * (np.arange(200) >= 100)[:, None] * [1, 2, 3]
    model = longaxis.fit(np.split(data, 2))
    assert_allclose(model.explained_variance, exact_variances(data), rtol=1e-8)


def test_a_refused_batch_changes_nothing():
    fit, bad = PartialFit(3).add(DATA[:200]), DATA[200:].copy()
    bad[150, 2] = np.nan
    before = pickle.dumps(fit)
    with pytest.raises(InputError, match="Row 350"):
        fit.add(bad)
    with pytest.raises(InputError, match="11 columns"):
        fit.add(DATA[:, 1:])
    assert pickle.dumps(fit) == before


def test_merging_leaves_the_others_as_they_were():
    first, second, third = (IncrementalPCA(4).partial_fit(b) for b in np.split(DATA, [1, 300]))
    assert_promise(IncrementalPCA(4).merge(first, second, third.partial_).model_, DATA)
    assert_promise(second.model_, DATA[1:300])
    with pytest.raises(InputError, match="different columns"):
        first.merge(PartialFit().add(DATA[:, :3]))


def test_a_saved_fit_resumes(tmp_path):
    frame, weights = pd.DataFrame(DATA).add_prefix("x"), np.linspace(0.1, 1, 400)
    PartialFit(0.9, scale=True).add(frame[:250], weights[:250]).save(tmp_path / "half.npz")
    resumed = PartialFit.load(tmp_path / "half.npz").add(frame.iloc[250:, ::-1], weights[250:])
    assert_promise(resumed.model(), DATA, scale=True, weights=weights)
    assert resumed.model().features == tuple(frame.columns)


def test_a_file_of_format_1_opens(request):
    model = (
        PartialFit.load(request.path.with_name("partial_format_1.npz"))
        .add([[60, 70], [85, 90]])
        .model()
    )
    assert_array_equal(model.mean, [77, 80])
    assert_allclose(model.covariance(), [[145, 75], [75, 62.5]])


def test_other_files_are_refused(tmp_path):
    longaxis.fit(DATA).save(tmp_path / "model.npz")
    with pytest.raises(InputError, match="not a partial fit"):
        PartialFit.load(tmp_path / "model.npz")


@pytest.mark.parametrize("scale", [False, True])
def test_a_truncated_factor_states_a_true_bound(monkeypatch, scale):
    data = decaying(900, 300) * np.linspace(1, 3, 300)
    exact = longaxis.fit(data, 3, scale=scale)
    monkeypatch.setattr(machine, "working_bytes", lambda: 10 * 8 * 300 * 80)
    monkeypatch.setattr(running, "_FEWEST_BYTES", 0)
    model = longaxis.fit(np.split(data, 9), 3, scale=scale)
    errors = 1 - model.explained_variance / exact.explained_variance
    assert 0 < errors.min() <= errors.max() <= model.method.eigenvalue_error < 0.1
    assert model.total_variance == pytest.approx(exact.total_variance, rel=1e-9)
    assert "did not fit in memory" in model.notes[0]
