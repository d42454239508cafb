"""pandas, Polars and Arrow tables keep their labels."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from truth import assert_promise, decaying

import longaxis
from longaxis import InputError

VALUES = decaying(30, 3) + 2
COLUMNS = dict(zip(["a", "b", "身高"], VALUES.T, strict=True))
each_library = pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])


def as_dict(table):
    names = table.column_names if isinstance(table, pa.Table) else table.columns
    return {name: np.asarray(table[name]).tolist() for name in names}


@each_library
def test_a_table_gives_a_table_with_its_text_columns(make):
    table = make({"kind": ["x", "y"] * 15, **COLUMNS})
    model = longaxis.fit(table, features=list(COLUMNS))
    scores = model.transform(table)
    assert type(scores) is type(table)
    assert list(as_dict(scores)) == ["kind", "PC1", "PC2", "PC3"]
    restored = as_dict(model.inverse_transform(scores))
    assert restored.pop("kind") == ["x", "y"] * 15
    assert list(restored) == list(COLUMNS)
    assert_allclose(list(restored.values()), VALUES.T)


@each_library
def test_columns_are_matched_by_name(make):
    model = longaxis.fit(make(COLUMNS), 2)
    assert_allclose(model.scores(make(dict(reversed(COLUMNS.items())))), model.scores(VALUES))
    with pytest.raises(InputError, match="no column 'b', '身高'"):
        model.transform(make({"a": [1.0], "B": [2.0], "c": [3.0]}))


@each_library
def test_text_and_gaps_are_named(make):
    with pytest.raises(InputError, match="Column 'kind' holds text"):
        longaxis.fit(make({**COLUMNS, "kind": ["1", "2"] * 15}))
    with pytest.raises(InputError, match=r"Row 2 .* column 'n', is missing"):
        longaxis.fit(make({**COLUMNS, "n": [1, 2, None] * 10}))


@each_library
def test_mixed_types_lose_nothing(make):
    ticks = np.arange(30) ** 2
    columns = {
        "time": ticks + 1_800_000_000_000_000_001,
        "flag": ticks % 3 == 0,
        "price": [Decimal(int(tick) % 7) / 4 for tick in ticks],
        "small": VALUES[:, 0].astype(np.float32),
    }
    same = np.column_stack([ticks, columns["flag"], ticks % 7 / 4, columns["small"]])
    expected = np.linalg.eigvalsh(np.cov(same.T))[::-1]
    assert_allclose(longaxis.fit(make(columns)).explained_variance, expected, rtol=1e-8)


def test_the_pandas_index_and_labels_that_are_not_text_are_kept():
    frame = pd.DataFrame(VALUES, index=pd.date_range("2024-01-01", periods=30), columns=[7, 8, 9])
    model = longaxis.fit(frame)
    pd.testing.assert_frame_equal(
        model.inverse_transform(model.transform(frame.iloc[:, ::-1])), frame
    )


@pytest.mark.parametrize("dtype", ["Int32", "Float64", "int64[pyarrow]", object])
def test_pandas_na_is_a_gap(dtype):
    whole = (VALUES * 100).astype(int)
    frame = pd.DataFrame(whole).astype(dtype)
    frame.iloc[0, 1] = pd.NA
    assert_promise(longaxis.fit(frame, missing="drop"), whole[1:])


def test_categories_are_not_numbers():
    with pytest.raises(InputError, match="Column 'grade' holds category"):
        longaxis.fit(pd.DataFrame({**COLUMNS, "grade": pd.Categorical([1, 2] * 15)}))


def test_a_pandas_index_within_an_arrow_table_stays_a_label():
    table = pa.Table.from_pandas(pd.DataFrame(COLUMNS, index=np.arange(30) ** 2))
    model = longaxis.fit(table, 1)
    assert_promise(model, VALUES)
    assert model.transform(table).column_names == ["__index_level_0__", "PC1"]


@pytest.mark.parametrize("make", [lambda c: pd.DataFrame(c, dtype="Int64"), pl.DataFrame])
def test_timestamps_with_gaps_keep_their_digits(make):
    times = [None] + [1_800_000_000_000_000_001 + tick for tick in range(1, 30)]
    model = longaxis.fit(make({"time": times}), missing="drop")
    assert model.explained_variance[0] == pytest.approx(np.var(np.arange(29), ddof=1), rel=1e-12)


LARGE_INTEGERS = {
    "masked": lambda whole: np.ma.masked_equal(np.append(whole, 0), 0)[:, None],
    "objects": lambda whole: whole.astype(object)[:, None],
    "pandas objects": lambda whole: pd.DataFrame({"t": whole.astype(object)}),
    "pandas sparse": lambda whole: pd.DataFrame({"t": pd.arrays.SparseArray(whole)}),
    "Int128": lambda whole: pl.DataFrame({"t": whole}).cast(pl.Int128),
    "UInt128": lambda whole: pl.DataFrame({"t": whole}).cast(pl.UInt128),
}


@pytest.mark.skipif(np.finfo(np.longdouble).nmant < 63, reason="needs extended precision")
@pytest.mark.parametrize("form", LARGE_INTEGERS)
def test_large_integers_keep_their_digits(form):
    small = np.random.default_rng(0).integers(0, 1000, 50)
    model = longaxis.fit(LARGE_INTEGERS[form](small + 1_700_000_000_000_000_000), missing="drop")
    assert model.total_variance == pytest.approx(small.var(ddof=1), rel=1e-12)


@pytest.mark.parametrize("library", [pd, pl])
def test_gaps_beside_timestamps_are_filled(library):
    steps = np.arange(50)
    values = np.where(steps == 3, np.nan, steps)
    table = library.DataFrame({"t": 1_700_000_000_000_000_000 + steps * 10**9, "y": values})
    filled = longaxis.fit(table, 1, scale=True, missing="impute").impute(table).to_numpy()
    assert filled.dtype == np.float64
    plain = np.c_[steps, values]  # The origin and unit of time make no difference.
    expected = longaxis.fit(plain, 1, scale=True, missing="impute").impute(plain)
    assert filled[:, 1] == pytest.approx(expected[:, 1])
