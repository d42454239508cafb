"""fit, transform and reconstruct, checked against pandas and NumPy's SVD."""

import csv
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"
SMALL = "id,batch,a,b,c\n007,1,1.5,2,9\n008,1,4,6.5,3\n009,2,,1,1\n010,2,7,3,4\n011,2,2,8,8\n"
READERS = {
    "csv": lambda path: pd.read_csv(path, dtype={"id": str}),
    "csv.gz": lambda path: pd.read_csv(path, dtype={"id": str}),
    "tsv": lambda path: pd.read_csv(path, sep="\t", dtype={"id": str}),
    "parquet": pd.read_parquet,
    "xlsx": lambda path: pd.read_excel(path, engine="openpyxl", dtype={"id": str}),
}


@pytest.fixture
def small(tmp_path):
    (tmp_path / "small.csv").write_text(SMALL)
    return "small.csv"


def test_penguins_agree_with_an_independent_svd(longaxis):
    output = longaxis("fit", PENGUINS, "--scale", "--missing=drop", "--json", "--scores=scores.csv")
    result = json.loads(output.stdout)
    numbers = pd.read_csv(PENGUINS).select_dtypes("number")
    complete = numbers.dropna()
    standard = (complete - complete.mean()) / complete.std()
    _, singular, axes = np.linalg.svd(standard, full_matrices=False)
    axes *= np.sign(axes[np.arange(5), np.abs(axes).argmax(axis=1)])[:, None]

    assert (result["n_samples"], result["features"]) == (342, list(numbers))
    assert_allclose(result["mean"], complete.mean(), rtol=1e-12)
    assert_allclose(result["explained_variance"], singular**2 / 341, rtol=1e-10)
    assert_allclose(result["explained_variance_ratio"], singular**2 / 341 / 5, rtol=1e-10)
    assert_allclose(result["components"], axes, atol=1e-9)
    assert "Dropped 2 rows with missing values: line 5, 273." in output.stderr
    scores = pd.read_csv("scores.csv")
    assert list(scores) == ["species", "island", "sex", "PC1", "PC2", "PC3", "PC4", "PC5"]
    assert_allclose(scores.iloc[:, 3:], (standard @ axes.T).reindex(numbers.index), atol=1e-9)


def test_the_summary_accounts_for_every_column(longaxis, small):
    summary = longaxis("fit", small, "--exclude", "batch").stdout
    assert "Analysed: a, b, c\nLabels: id (named as an id)\nLeft out: batch (--exclude)" in summary
    assert "Variance" in summary
    assert "Loadings" in summary


@pytest.mark.parametrize(
    "arguments",
    [
        "small.csv --columns a c",
        "small.csv --columns a,c -k 1",
        "--columns a c small.csv",
        "--exclude batch small.csv --exclude b",
    ],
)
def test_ways_to_list_columns(longaxis, small, arguments):
    assert json.loads(longaxis("fit", *arguments.split(), "--json").stdout)["features"] == [
        "a",
        "c",
    ]


@pytest.mark.parametrize(("k", "kept"), [("1", 1), ("0.8", 3), ("70%", 2), ("all", 5)])
def test_ways_to_choose_k(longaxis, k, kept):
    result = json.loads(longaxis("fit", PENGUINS, "--scale", "-k", k, "--json").stdout)
    # The cumulative shares are 55.4%, 75.3% and 90.7%.
    assert len(result["components"]) == kept


@pytest.mark.parametrize("ending", READERS)
def test_scores_lead_back_to_the_table(longaxis, small, ending):
    scores, loadings, back = (f"{name}.{ending}" for name in ("scores", "loadings", "back"))
    outputs = ["--scores", scores, "--loadings", loadings, "--model", "m.npz", "--missing", "drop"]
    longaxis("fit", small, "--group", "batch", "--scale", "--whiten", *outputs)
    longaxis("reconstruct", "m.npz", scores, "-o", back)
    original, table = READERS["csv"](small), READERS[ending](back)
    assert list(table) == list(original)
    assert list(table["id"]) == ["007", "008", "009", "010", "011"]
    original.loc[2, ["b", "c"]] = np.nan
    assert_allclose(table.iloc[:, 1:].astype(float), original.iloc[:, 1:], atol=1e-12)
    axes = READERS[ending](loadings).set_index("feature")
    assert list(axes.index) == ["a", "b", "c"]
    assert_allclose(axes.T @ axes, np.eye(3), atol=1e-12)


def test_transform_matches_columns_by_name(longaxis, small):
    longaxis("fit", small, "--exclude", "batch", "-k", 2, "--model", "m.npz", "--scores", "s.csv")
    one_row = "c;extra;b;id;a\n3;5;6,5;008;4\n"
    header, row = longaxis("transform", "m.npz", "-", "-o", "-", stdin=one_row).stdout.splitlines()
    assert (header, row[:4]) == ("id,PC1,PC2", "008,")
    assert_allclose(np.array(row.split(",")[1:], float), pd.read_csv("s.csv").iloc[1, 1:])
    refused = longaxis("transform", "m.npz", "-", "-o", "t.csv", stdin="a,b\n1,2\n", status=2)
    assert "lacks 1 column that the model needs: 'c'" in refused.stderr


def test_scores_on_standard_output_stand_alone(longaxis):
    result = longaxis("fit", "-", "-k", 1, "--scores", "-", stdin=SMALL)
    assert [line.split(",")[0] for line in result.stdout.splitlines()][:3] == ["id", "007", "008"]
    assert "Variance" in result.stderr


HOSTILE = ["=1+1", "+cmd", "@SUM(A1)", "-2+3", " =x", "\x1b[31mred", "-5", "PC1"]


@pytest.fixture
def hostile(tmp_path):
    with (tmp_path / "hostile.csv").open("w", newline="") as file:
        rows = [[name, i, i * i % 5, i % 3] for i, name in enumerate(HOSTILE)]
        csv.writer(file).writerows([["PC1", "=a", "\x1b]0;b\x07", "c"], *rows])
    return "hostile.csv"


def test_text_stays_text_in_csv_and_on_the_terminal(longaxis, hostile):
    result = longaxis("fit", hostile, "--scores", "s.csv", "--loadings", "l.csv")
    assert not {"\x1b", "\x07"} & set(result.output)
    expected = ["'=1+1", "'+cmd", "'@SUM(A1)", "'-2+3", "' =x", "\\x1b[31mred", "-5", "PC1"]
    assert list(pd.read_csv("s.csv")["PC1_2"]) == expected
    assert list(pd.read_csv("l.csv")["feature"]) == ["'=a", "\\x1b]0;b\\x07", "c"]


def test_text_stays_exact_in_typed_formats(longaxis, hostile):
    longaxis("fit", hostile, "--scores", "s.parquet")
    assert list(pd.read_parquet("s.parquet")["PC1_2"]) == HOSTILE
    longaxis("fit", hostile, "--scores", "s.xlsx")
    cells = openpyxl.load_workbook("s.xlsx").active["A"][1:6]
    assert [(cell.value, cell.data_type) for cell in cells] == [(t, "s") for t in HOSTILE[:5]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv", "absent.csv: cannot be read"),
        ("small.csv --missing error", "line 4, column 'a': a value is missing"),
        ("small.csv -k 9", "9 components were asked for"),
        ("small.csv -k many", "'many'"),
        ("small.csv -k 0", "-k"),
        ("small.csv --encoding klingon", "no encoding called 'klingon'"),
        ("small.csv --scores small.csv", "would overwrite the input"),
        ("small.csv --model link.csv", "would overwrite the input"),
        ("small.csv --scores out.csv --loadings ./out.csv", "would overwrite another output"),
        ("small.csv --scores nowhere/out.csv", "the folder nowhere does not exist"),
        ("small.csv --scores out.pdf", "cannot write this format"),
        ("small.csv --scores - --json", "Only one result can go to standard output"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(longaxis, small, arguments, message):
    Path("link.csv").hardlink_to(small)
    result = longaxis("fit", *arguments.split(), status=2)
    assert message in result.stderr
    assert (result.stdout, result.stderr.count("Error")) == ("", 1)
    assert sorted(path.name for path in Path().iterdir()) == ["link.csv", small]
    assert Path(small).read_text() == SMALL


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n3,inf\n5,6\n", "line 3, column 'b': the value is infinite"),
        ("a,b\n1,2\n", "has 1 sample"),
        ("a,b\n1,2\n1,2\n", "variance"),
        ("a,b\n1,\n2,\n3,4\n", "only 1 of its 3 rows have no missing value. The gaps are in 'b'"),
    ],
)
def test_data_that_cannot_be_analysed(longaxis, text, message):
    assert message in longaxis("fit", "-", "--missing=drop", stdin=text, status=2).stderr


def test_one_failed_output_keeps_all_the_old_ones(longaxis, small, monkeypatch):
    monkeypatch.setattr("longaxis.files.output.writers._SHEET_ROWS", 2)
    Path("s.csv").write_text("old")
    result = longaxis("fit", small, "--scores", "s.csv", "--loadings", "l.xlsx", status=2)
    assert "A worksheet holds at most" in result.stderr
    assert {path.name: path.read_text() for path in Path().iterdir()} == {
        "s.csv": "old",
        small: SMALL,
    }


@pytest.mark.parametrize(
    "command", [["report", "-o", "r.html"], ["plot", "scree", "-o", "p.svg"], ["diagnose"]]
)
def test_each_note_is_given_once(longaxis, command):
    Path("t.csv").write_text("a,b,same\n1.5,2,1\n3,,1\n4,7,1\n2,3,1\n6,8,1\n5,4,1\n")
    told = [longaxis(*command, "t.csv", "--scale").stderr]
    told += [page.read_text(encoding="utf-8") for page in Path().glob("*.html")]
    for text in told:
        assert text.count("Constant columns cannot") == text.count("1 missing value in") == 1


def test_a_lesson_gives_a_constant_column_no_deviation(longaxis):
    Path("t.csv").write_text("a,b,same\n1.5,2,7\n3.5,4,7\n5.5,0,7\n")
    result = longaxis("explain", "t.csv", "--scale")
    assert "deviation 2 2 0 " in " ".join(result.stdout.split()).lower()
    assert "Constant columns cannot be scaled" in result.stderr
