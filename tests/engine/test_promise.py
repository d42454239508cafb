"""The accuracy promise, as a property of every solver and every kind of input."""

from typing import NamedTuple

import array_api_strict
import dask.array
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from truth import assert_promise, standardised, with_spectrum

import longaxis
from longaxis.fitting import cluster
from longaxis.solvers import running
from longaxis.sources import frames

SPECTRA = {
    "power law": lambda rank: np.arange(1.0, rank + 1) ** -1.0,
    "flat": lambda rank: np.linspace(1.1, 1, rank),
    "steep": lambda rank: 10.0 ** -np.minimum(np.arange(rank), 13),
    "repeated": lambda rank: np.where(np.arange(rank) < 11, 1, np.linspace(0.5, 0.1, rank)),
    "nearly repeated": lambda rank: np.where(np.arange(rank) < 11, 1, 0.3) - 1e-8 * np.arange(rank),
    "low rank": lambda rank: np.array([3.0, 2.0, 1.0])[:rank],
}
TYPES = [np.float64, np.float64, np.float32, np.float32, np.uint8, np.int64]


class Case(NamedTuple):
    data: np.ndarray
    wanted: object
    options: dict


@st.composite
def cases(draw, fewest=2):
    rows, columns = draw(st.integers(fewest, 260)), draw(st.integers(fewest - 1, 170))
    random = np.random.default_rng(seed := draw(st.integers(0, 999)))
    spectrum = SPECTRA[draw(st.sampled_from(list(SPECTRA)))](min(rows - 1, columns))
    data, dtype = with_spectrum(rows, columns, spectrum, seed), draw(st.sampled_from(TYPES))
    if draw(st.integers(0, 3)) == 3:
        data *= random.random(data.shape) < 0.2
    if draw(st.integers(0, 3)) == 3:
        data *= 10.0 ** random.integers(-4, 5, columns)
    if draw(st.integers(0, 3)) == 3:
        data[:, 0], data[:, -1] = data[:, columns // 2], 0.7
    far = draw(st.booleans())
    if dtype == np.uint8:
        data = data / (np.abs(data).max() or 1) * 127 + 128
    elif dtype == np.int64:
        data = (data * 1e4).astype(dtype) + far * (2**60 + 12345)
    else:
        data = data + far * random.standard_normal(columns) * (1e7 if dtype == np.float64 else 300)
    data = np.asarray(data, dtype, order=draw(st.sampled_from("CF")))

    weights = draw(st.sampled_from([None, None, random.integers(0, 4, rows), random.random(rows)]))
    assume(weights is None or np.count_nonzero(weights) > 1)
    options = {"center": draw(st.integers(0, 4)) < 4, "scale": draw(st.booleans())}
    assume(standardised(data, weights=weights).matrix.any())
    counts = st.integers(1, min(rows, columns, 14))
    wanted = draw(st.one_of(counts, counts, st.sampled_from([None, 0.5, 0.9])))
    return Case(data, wanted, {**options, "weights": weights})


def check(case, given_as=None, **more):
    data, wanted, options = case
    before = data.copy()
    model = longaxis.fit(data if given_as is None else given_as, wanted, **options, **more)
    assert_promise(model, data, **options)
    np.testing.assert_array_equal(data, before)
    if isinstance(wanted, float):
        held = np.cumsum(model.explained_variance_ratio)
        assert held[-1] > wanted >= np.append(0, held)[-2]
    else:
        assert model.n_components == (wanted or min(data.shape))
    return model


def examples(count):
    return settings(
        max_examples=count,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


def batches(data, cuts):
    return np.split(data, sorted(cut % len(data) for cut in cuts))


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array, scipy.sparse.csc_array])
@pytest.mark.parametrize("solver", ["auto", "covariance", "dual", "krylov", "qr"])
@examples(30)
@given(data=st.data())
def test_each_solver(solver, form, data):
    case = data.draw(cases(fewest=110 if solver == "krylov" else 2))
    check(case, form(case.data), solver=solver)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("solver", ["covariance", "dual", "krylov"])
@examples(25)
@given(data=st.data())
def test_each_solver_compiled(compiled, solver, form, data):
    case = data.draw(cases(fewest=110 if solver == "krylov" else 2))
    assume(case.data.dtype.kind == "f")  # Each type is compiled anew; test_blocks has the others.
    check(case, form(case.data), solver=solver)


@pytest.mark.parametrize("form", [pd.DataFrame, lambda data: pl.from_numpy(data, orient="row")])
@examples(15)
@given(case=cases())
def test_tables_read_a_slab_at_a_time(monkeypatch, form, case):
    monkeypatch.setattr(frames, "_COPIED_CELLS", 0)
    monkeypatch.setattr(frames.Frame, "_is_one_array", lambda *_: False)
    check(case, form(case.data))


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@examples(40)
@given(case=cases(), cuts=st.lists(st.integers(0, 999), max_size=12), eager=st.booleans())
def test_streams_read_once(monkeypatch, form, case, cuts, eager):
    monkeypatch.setattr(running, "_FEWEST_BYTES", 0)
    monkeypatch.setattr(running, "_SQUARES_AWAITED", 0 if eager else 1)
    check(case, map(form, batches(case.data, cuts)))


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_matrix])
@pytest.mark.parametrize("solver", ["one pass", "auto", "krylov"])
@examples(8)
@given(case=cases(fewest=70), height=st.integers(40, 150), width=st.integers(60, 200))
def test_dask_arrays(monkeypatch, form, solver, case, height, width):
    monkeypatch.setattr(cluster, "MOST_SUMMARISED_COLUMNS", 999 if solver == "one pass" else 0)
    chunked = dask.array.from_array(case.data, chunks=(height, width)).map_blocks(form)
    with dask.config.set(scheduler="synchronous"):
        check(case, chunked, solver=solver.replace("one pass", "auto"))


@pytest.mark.parametrize("solver", ["auto", "dual", "krylov", "qr"])
@examples(12)
@given(case=cases(fewest=100))
def test_array_api_devices(solver, case):
    device = array_api_strict.Device("device1")
    check(case, array_api_strict.asarray(case.data, device=device), solver=solver)


@pytest.mark.parametrize("solver", ["auto", "dual", "krylov"])
@examples(10)
@given(case=cases(fewest=100))
def test_blocks_sent_through_pytorch(solver, case):
    pytest.importorskip("torch")
    check(case, device="cpu", solver=solver)
