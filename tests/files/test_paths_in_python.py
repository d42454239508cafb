"""`longaxis.fit` and `Model.transform` take the path of a file."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose

import longaxis

DATA = np.random.default_rng(1).normal(size=(400, 3)) * [3, 2, 1] + 50


def variances(data):
    return np.linalg.svd(data - data.mean(axis=0), compute_uv=False) ** 2 / (len(data) - 1)


@pytest.fixture
def path(tmp_path):
    rows = [f"{i:03},{a!r},{b!r},{c!r}" for i, (a, b, c) in enumerate(DATA.tolist())]
    rows[300] = "300,1,NA,2"
    (tmp_path / "t.csv").write_text("\n".join(["id,a,b,c", *rows]))
    return tmp_path / "t.csv"


@pytest.mark.parametrize("held_bytes", [1 << 20, 100], ids=["held", "streamed"])
def test_fit_and_transform(path, monkeypatch, small_chunks, held_bytes):
    monkeypatch.setattr("longaxis.files.tables.table.HELD_BYTES", held_bytes)
    model = longaxis.fit(str(path), missing="drop")
    complete = np.delete(DATA, 300, axis=0)
    assert_allclose(model.explained_variance, variances(complete), rtol=1e-10)
    assert "line 302" in str(model)
    scores = model.transform(path)
    assert scores["id"].to_list() == [f"{i:03}" for i in range(400)]
    assert scores.row(300) == ("300", None, None, None)
    expected = (complete - complete.mean(axis=0)) @ model.components.T
    assert_allclose(scores.drop_nulls().drop("id"), expected, atol=1e-10)


def test_a_gap_is_an_error_by_default(path):
    with pytest.raises(longaxis.InputError, match="line 302, column 'b': a value is missing"):
        longaxis.fit(path)
    assert longaxis.fit(path, features=["c", "a"]).features == ("c", "a")


def test_remedies_are_in_the_terms_of_python(tmp_path):
    path = tmp_path / "t.tsv"
    path.write_text("Title\nid\ta --skip\tb\n1\t1,250\t2,500\n2\t3,125\tND\n")
    with pytest.raises(longaxis.InputError, match=r'mark: longaxis.read\(path, decimal=","\)'):
        longaxis.fit(path)
    with pytest.warns(UserWarning, match="Skipped 1 line above"):
        frame = longaxis.read(path, decimal=",", na="ND")
    assert frame.columns == ["id", "a --skip", "b"]
    assert frame["id"].to_list() == ["1", "2"]
    assert_allclose(frame.drop("id"), [[1.25, 2.5], [3.125, np.nan]])
    with pytest.raises(longaxis.InputError, match=r"'a --skp' for features=.*'a --skip'"):
        longaxis.read(path, features="a --skp")
    with pytest.raises(longaxis.InputError, match="cannot be a separator"):
        longaxis.read(path, separator="; ")


def test_what_is_read_fits_as_its_file_does(path):
    numbers = longaxis.read(path).drop("id")
    ours, theirs = (longaxis.fit(data, missing="drop") for data in (numbers, path))
    assert ours.features == theirs.features
    assert_allclose(ours.components, theirs.components, atol=1e-12)


def test_weights_follow_the_rows_of_the_file(path):
    weights = np.arange(400) % 3
    repeated = np.repeat(DATA, np.where(np.arange(400) == 300, 0, weights), axis=0)
    model = longaxis.fit(path, weights=weights, missing="drop")
    assert_allclose(model.explained_variance, variances(repeated), rtol=1e-10)


def test_a_sparse_file(tmp_path):
    data = DATA * (DATA > 51)
    scipy.io.mmwrite(tmp_path / "m.mtx", scipy.sparse.coo_array(data))
    model = longaxis.fit(tmp_path / "m.mtx")
    assert_allclose(model.explained_variance, variances(data), rtol=1e-10)
    assert_allclose(model.transform(tmp_path / "m.mtx"), model.transform(data), atol=1e-10)


def test_a_gap_in_a_sparse_file_is_placed(tmp_path):
    data = DATA * (DATA > 51)
    data[7, 1] = np.nan
    scipy.sparse.save_npz(tmp_path / "m.npz", scipy.sparse.csc_array(data))
    with pytest.raises(longaxis.InputError, match="row 8, column 'column_2': a value is missing"):
        longaxis.fit(tmp_path / "m.npz")
    model = longaxis.fit(tmp_path / "m.npz", missing="drop")
    assert "Dropped 1 row with missing values: row 8." in str(model)
    assert_allclose(model.explained_variance, variances(np.delete(data, 7, axis=0)), rtol=1e-10)


@pytest.mark.parametrize("dtype", [np.longdouble, ">f4", np.float16, ">i2"])
def test_types_that_polars_lacks(tmp_path, dtype):
    np.save(tmp_path / "m.npy", DATA.round().astype(dtype))
    assert_allclose(longaxis.read(tmp_path / "m.npy"), DATA.round())


def test_a_model_without_names_goes_by_position(path):
    scores = longaxis.fit(DATA).transform(path, missing="drop")
    assert_allclose(scores.drop("id")[:300], longaxis.fit(DATA).transform(DATA[:300]), atol=1e-10)
    with pytest.raises(longaxis.InputError, match="3 numeric columns, but the model needs 2"):
        longaxis.fit(DATA[:, :2]).transform(path)
