"""Gaps, weights and diagnostics from the command line, checked against the library and R."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from longaxis import diagnose, fit

ROOT = Path(__file__).parents[2]
PENGUINS, REFERENCE = ROOT / "examples" / "penguins.csv", ROOT / "tests" / "reference"
AIR, DECATHLON = REFERENCE / "airquality.csv", REFERENCE / "decathlon.csv"
EVENTS = ["--columns", "100m:1500m", "--scale"]


def test_gaps_are_imputed_by_default_and_counted(longaxis):
    outputs = ["--completed", "full.csv", "--scores", "scores.csv", "--model", "model.npz"]
    result = longaxis("fit", AIR, "--scale", "-k", 2, "--json", *outputs)
    assert "Imputed 44 missing values in 42 rows" in result.stderr
    assert "'Ozone' (37), 'Solar.R' (7)" in result.stderr
    data, printed = pd.read_csv(AIR, index_col="id"), json.loads(result.stdout)
    model = fit(data, 2, scale=True, missing="impute")
    assert (printed["n_samples"], printed["n_imputed"]) == (153, 44)
    assert_allclose(printed["explained_variance"], model.explained_variance)

    full = pd.read_csv("full.csv", index_col="id")
    assert list(full) == list(data)
    assert_allclose(full.where(data.notna()), data, rtol=0)
    assert_allclose(full, model.impute(data))
    assert_allclose(model.impute(AIR)[:, 1:], full)
    longaxis("transform", "model.npz", AIR, "-o", "again.csv")
    assert Path("again.csv").read_text() == Path("scores.csv").read_text()
    assert_allclose(pd.read_csv("scores.csv", index_col="id"), model.transform(full))


def test_an_empty_row_is_named_and_keeps_its_place(longaxis):
    result = longaxis("fit", PENGUINS, "--exclude", "year", "--scale", "--scores", "scores.csv")
    assert "Dropped 2 rows with no values: line 5, 273." in result.stderr
    assert np.flatnonzero(pd.read_csv("scores.csv")["PC1"].isna()).tolist() == [3, 271]


def test_weights_agree_with_factominer(longaxis):
    known = json.loads((REFERENCE / "factominer_decathlon_weighted.json").read_text())
    result = json.loads(longaxis("fit", DECATHLON, *EVENTS, "--weights", "row_w", "--json").stdout)
    assert_allclose(result["explained_variance"], np.array(known["eig"]["data"])[:, 0], atol=1e-8)

    arguments = [*EVENTS, "--weights", "row_w", "-k", 5, "--rows", "r.csv", "--features", "f.csv"]
    found = json.loads(longaxis("diagnose", DECATHLON, *arguments, "--json").stdout)
    at = found["associations"]["names"].index("Competition")
    assert_allclose(found["associations"]["PC1"][at], known["quali_sup"]["eta2"]["data"][0][0])
    for path, part in [("r.csv", "ind"), ("f.csv", "var")]:
        written = pd.read_csv(path)
        assert_allclose(written.filter(like="cos2"), known[part]["cos2"]["data"])
        assert_allclose(100 * written.filter(like="contrib"), known[part]["contrib"]["data"])

    model = fit(DECATHLON, 5, scale=True, weights="row_w", features=result["features"])
    loadings = diagnose(model, DECATHLON, weights="row_w").loadings
    assert_allclose(loadings[:, 1:].to_numpy() ** 2, known["var"]["cos2"]["data"])


def test_a_streamed_table_gets_the_result_of_a_held_one(longaxis, monkeypatch):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(3000, 4)) @ rng.normal(size=(4, 4)) * [1, 1, 99, 1]
    values[rng.random(values.shape) < 0.05] = np.nan
    pd.DataFrame(values, columns=[*"abcd"]).assign(w=rng.random(3000)).to_csv("t.csv", index=False)
    arguments = ["fit", "t.csv", "--weights", "w", "-k", 2, "--json"]
    held = json.loads(longaxis(*arguments).stdout)
    monkeypatch.setattr("longaxis.files.tables.table.HELD_BYTES", 1000)
    streamed = json.loads(longaxis(*arguments).stdout)
    assert_allclose(streamed["explained_variance"], held["explained_variance"], rtol=1e-6)
    assert streamed["advice"][0]["column"] == held["advice"][0]["column"] == "c"


def test_column_weights_and_auto(longaxis):
    result = longaxis("fit", DECATHLON, *EVENTS, "--column-weight", "100m,400m=4", "--json")
    assert_allclose(sum(json.loads(result.stdout)["explained_variance"]), 16)
    result = longaxis("fit", REFERENCE / "mtcars.csv", "--scale", "-k", "auto", "--json")
    assert len(json.loads(result.stdout)["components"]) == 2


def test_advice_comes_only_when_it_applies(longaxis):
    assert "Advice: body_mass_g has 100.0% of all the variance" in longaxis("fit", PENGUINS).stderr
    assert "Advice" not in longaxis("fit", PENGUINS, "--scale", "--exclude", "year").stderr


def test_new_rows_are_judged_against_a_saved_model(longaxis):
    longaxis("fit", PENGUINS, "--scale", "--exclude", "year", "--model", "model.npz")
    new = "name,body_mass_g,bill_length_mm,bill_depth_mm,flipper_length_mm\n"
    new += "usual,3700,39,18.4,190\ngappy,,47,15,217\ntypo,3700,39,18.4,290\n"
    result = longaxis("diagnose", "-", "--against", "model.npz", "-k", 2, "--json", stdin=new)
    found = json.loads(result.stdout)["unusual"]
    assert (found["names"], found["mostly_from"]) == (["typo"], ["flipper_length_mm"])


def test_the_printed_checkup(longaxis):
    options = ["--scale", "-k", 2, "--rotate", "varimax", "--bootstrap", 20, "--exclude", "year"]
    printed = longaxis("diagnose", PENGUINS, *options).stdout
    for line in ("Parallel analysis", "KMO", "after varimax", "variance_low", "species  0.879"):
        assert line in printed


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        ("--weights w", "a,b,w\n1,2,1\n3,1,-2\n4,4,1\n", "line 3, column 'w': a weight must"),
        ("--weights w", "a,b,w\n1,2,1\n3,1,\n4,4,1\n", "line 3, column 'w': a weight must"),
        ("--weights v", "a,b,w\n1,2,1\n3,1,2\n4,4,1\n", "'v'"),
        ("--column-weight a=0", "a,b\n1,2\n3,1\n", "positive weight"),
        ("--column-weight b=2 --exclude b", "a,b\n1,2\n3,1\n", "not analysed"),
        ("--columns a,b,c", "a,b,c\n1,2,\n3,1,\n4,4,\n", "column 'c': it has no value in any row"),
        ("--completed f.csv --missing drop", "a,b\n1,2\n3,1\n", "--missing impute"),
    ],
)
def test_bad_input_is_explained(longaxis, arguments, text, message):
    assert message in longaxis("fit", "-", *arguments.split(), stdin=text, status=2).stderr


def test_a_small_table_with_gaps_waits_for_neither_scipy_nor_numba():
    script = (
        "import sys; from longaxis.cli import program;"
        "program(['fit', sys.argv[1]], standalone_mode=False);"
        "assert not {'scipy', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, AIR], check=True, capture_output=True)
