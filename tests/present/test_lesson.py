import re
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

import longaxis
from longaxis.present.lesson.pitfalls import least_distance_angle
from longaxis.present.words.numerals import aligned, number, percent
from longaxis.text import terminal_width

STUDENTS = [
    *("= 77", "[[145, 75], [75, 62.5]]", "189.34534", "18.15466"),
    *("(0.86079, 0.50896)", "(-0.50896, 0.86079)", "3 × 0.86079 + 5 × 0.50896"),
    *("5.127", "11.190", "-8.570", "-19.723", "11.976", "189.34534 + 18.15466 = 207.5"),
]
TWENTY_POINTS = ["14.18113", "0.50135", "(0.96913, 0.24656)", "14.27°", "15.45°", "13.76°"]


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize(
    ("example", "values"), [("students", STUDENTS), ("twenty-points", TWENTY_POINTS)]
)
def test_the_worked_examples_show_their_true_values(run, example, values, lang):
    text = run("explain", example, "--lang", lang).stdout
    assert [value for value in values if value not in text] == []
    assert example != "students" or re.search(r"(Mean|均值) +77 +80\n", text)
    assert ("特征向量" in text) == (lang == "zh")
    assert max(map(terminal_width, text.splitlines())) <= 80
    assert not re.search(r"[\\{}]", text)


def test_the_noisy_line_is_what_it_says():
    model = longaxis.explain("noisy_line").model
    assert model.n_samples == 100
    assert model.components[0] == pytest.approx(np.array([1, 2]) / 5**0.5, abs=0.01)


def test_a_file_of_the_same_name_comes_before_an_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "students").write_text("a,b\n1,5\n2,9\n6,1\n")
    assert longaxis.explain("students").model.features == ("a", "b")


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(3, 30), st.integers(1, 9), st.booleans(), st.integers(-6, 9), st.integers(0, 99))
def test_kept_and_lost_are_those_of_numpy(rows, columns, scale, power, seed):
    data = np.random.default_rng(seed).normal(size=(rows, columns)) * 10.0**power
    lesson = longaxis.explain(data, 1, scale=scale)
    matrix = np.atleast_2d((np.corrcoef if scale else np.cov)(data.T))
    values = np.linalg.eigvalsh(matrix)
    shown = re.search(r"which\s+was[^:]*:\s+(\S+) \+ (\S+)\s+= (\S+)", str(lesson)).groups()
    truth = values[-1], values[:-1].sum(), values.sum()
    assert list(map(float, shown)) == pytest.approx(truth, abs=1e-3 * values.sum())
    assert not re.search(r"\b(nan|inf)\b", str(lesson))


def test_every_kind_of_input_gives_the_same_lesson():
    values = np.random.default_rng(0).poisson(2, (12, 3)).astype(float)
    names = ["x1", "x2", "x3"]
    kinds = [
        values.tolist(),
        scipy.sparse.csr_array(values),
        iter([values[:5], values[5:]]),
        pd.DataFrame(values, columns=names),
        pl.DataFrame(values, names),
        pl.DataFrame(values, names).to_arrow(),
    ]
    assert {str(longaxis.explain(data)) for data in kinds} == {str(longaxis.explain(values))}


def test_text_names_the_rows_and_gaps_are_left_out_aloud():
    table = pd.DataFrame({"who": list("PQRS"), "a": [1, 2, None, 9], "b": [4, 1, 2, 7]})
    for data in (table, table.set_index("who")):
        text = str(longaxis.explain(data))
        assert "1 row with missing values was left out" in text
        assert re.search(r"Q +-2 +-3\n +S +5 +3\n", text)


def test_a_large_table_is_abridged():
    data = np.random.default_rng(0).normal(size=(300, 3000))
    text = str(longaxis.explain(data, 40))
    assert len(text) < 16_000
    assert "The tables show the first 8 rows" in " ".join(text.split())
    assert number(np.linalg.svd(data - data.mean(axis=0))[1][39] ** 2 / 299) in text


def test_mixed_units_get_the_advice(run, penguins):
    assert "units dominate" in run("explain", penguins).stdout
    scaled = run("explain", penguins, "--scale", "--exclude", "year").stdout
    assert "units dominate" not in scaled
    sums = scaled.split("score on PC1")[1].split("Many books")[0]
    assert max(map(len, sums.splitlines())) <= 80


@pytest.mark.parametrize(
    "data",
    [[[1, 5], [2, 5], [4, 5]], [[5, 1], [5, 2]], [[1, 1], [2, 2], [3, 3]], [[1], [4]], np.eye(4)],
)
def test_degenerate_tables_still_make_a_page(data):
    lesson = longaxis.explain(data, scale=True)
    assert not re.search(r"\b(nan|inf)\b", str(lesson))
    assert "<math" in lesson._repr_html_()


def test_what_cannot_be_taught_is_refused():
    with pytest.raises(longaxis.InputError, match="at most 5,000"):
        longaxis.explain(scipy.sparse.eye_array(6000))
    with pytest.raises(longaxis.InputError, match="at least one"):
        longaxis.explain("students", 0)


def test_names_cannot_steer_the_terminal():
    table = pl.DataFrame({"id": ["\x1b[2J", "b", "c"], "\x1b[31m": [1, 2, 4], "y\n": [2, 1, 7]})
    assert "\x1b" not in str(longaxis.explain(table))


def test_the_terminal_lesson_imports_nothing_heavy():
    script = (
        "import sys, longaxis; str(longaxis.explain('students'));"
        "print(*{'matplotlib', 'jinja2', 'numba', 'sklearn', 'plotly'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(2, 40), st.integers(0, 999))
def test_no_line_has_a_smaller_sum_of_distances(rows, seed):
    points = np.random.default_rng(seed).normal(size=(rows, 2)) @ [[2, 1], [0, 1]]

    def distances(angles):
        return np.abs(points @ [-np.sin(angles), np.cos(angles)]).sum(axis=0)

    assert distances(least_distance_angle(points)) <= distances(np.linspace(0, np.pi, 2000)).min()


def test_numbers_keep_their_meaning():
    assert aligned([11.19, 5.1272, -1e-17], 3) == ["11.190", "5.127", "0.000"]
    assert [number(x) for x in (77.0, 1.234567e-9, 1.7e9 + 1)] == [
        "77",
        "1.23457e-09",
        "1700000001",
    ]
    assert [percent(x) for x in (0, 1e-5, 0.9999, 1)] == ["0.0%", "<0.1%", ">99.9%", "100.0%"]


def test_huge_variances_keep_their_digits():
    data = np.random.default_rng(0).normal(size=(9, 3)) * 1e9
    shown = re.search(r"PC1 +(\S+) +\S+%", str(longaxis.explain(data)))[1]
    assert float(shown) == pytest.approx(np.linalg.eigvalsh(np.cov(data.T))[-1], rel=1e-5)


def test_tables_of_long_names_fit_the_terminal_and_lose_no_column():
    names = [f"How much did you like the {topic} that we served you?" for topic in "ABCDEF"]
    values = np.random.default_rng(0).integers(10, 99, (7, 6))
    text = str(longaxis.explain(pl.DataFrame(values, names)))
    table = text.split("The table as given")[1].split("1. Subtract")[0]
    assert max(map(terminal_width, table.splitlines())) <= 88
    assert re.findall(r"\b[A-F]\b", table) == list("ABCDEF")
    assert sorted(map(int, re.findall(r"\b\d\d\b", table))) == sorted(values.ravel())


def test_a_lesson_is_not_saved_over_its_table(tmp_path):
    (path := tmp_path / "marks.csv").write_text("a,b\n1,5\n2,9\n6,1\n")
    with pytest.raises(longaxis.InputError, match="End the name with"):
        longaxis.explain(path).save(path)
    assert path.read_text().startswith("a,b")


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_a_sum_kept_on_one_line_shows_no_tags(tmp_path, lang):
    longaxis.explain("students", lang=lang).save(tmp_path / "lesson.html")
    page = (tmp_path / "lesson.html").read_text(encoding="utf-8")
    assert '<span class="whole">n − 1</span>' in page
    assert "&lt;span" not in page
