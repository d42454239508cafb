import base64
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array
from sklearn.decomposition import PCA

from longaxis import InputError, genes
from longaxis.files.wording import Origin
from longaxis.present.rows.samples import Samples
from longaxis.present.words.catalogue import Words
from longaxis.uses.genes.preparation import Preparation

NAMES = [f"s{number}" for number in range(16)]
SHEET = pd.DataFrame({"id": NAMES, "status": ["normal", "cancer"] * 8})[::-1]
REPORT = ("report", "genes.csv", "--transpose", "--samples", "samples.csv", "-o", "r.html")


@pytest.fixture
def counts():
    """Cancers have six times as much of the first 20 genes, and depths differ tenfold."""
    random = np.random.default_rng(0)
    means = np.outer(random.lognormal(5, 1, 300), random.permutation(np.geomspace(1, 10, 16)))
    means[:20, 1::2] *= 6
    return pd.DataFrame(random.poisson(means), [f"g{number}" for number in range(300)], NAMES)


def by_pandas(counts, top):
    logs = np.log2(counts / counts.sum() * counts.sum().median() + 1)
    return abs(
        PCA(2, svd_solver="full").fit_transform(logs.loc[logs.var(axis=1).nlargest(top).index].T)
    )


@pytest.mark.parametrize("form", ["pandas", "polars", "numbered", "files"])
def test_the_scores_are_those_of_the_stated_steps(counts, form, tmp_path):
    table, sheet = counts, SHEET.set_index("id")
    if form == "polars":
        table, sheet = pl.from_pandas(counts.reset_index()), pl.from_pandas(SHEET)
    elif form == "numbered":
        table = pl.from_pandas(counts).with_row_index("entrez")
    elif form == "files":
        counts.to_csv(table := tmp_path / "genes.tsv", sep="\t")
        SHEET.to_excel(sheet := tmp_path / "samples.xlsx", index=False)
    found = genes(table, sheet, normalize=True, log=True, top=50)
    scores = found.scores[["PC1", "PC2"]].to_numpy()
    np.testing.assert_allclose(abs(scores), by_pandas(counts, 50), atol=1e-8)
    assert list(found.scores["status"]) == ["normal", "cancer"] * 8
    assert re.search("PC1 .*separates .* status", str(found))
    assert not found.cautions


def test_one_command_makes_the_report(longaxis, counts):
    counts.to_csv("genes.csv")
    SHEET.to_csv("samples.csv", index=False)
    longaxis(*REPORT, "--normalize", "--log", "--top", 50, "--group", "status")
    page = Path("r.html").read_text(encoding="utf-8")
    assert "log2(x + 1). The 50 most variable of 300 genes" in page
    download = re.search(r'download="scores.csv" href="[^,]*,([^"]*)', page)[1]
    scores = pd.read_csv(io.BytesIO(base64.b64decode(download)))
    np.testing.assert_allclose(abs(scores[["PC1", "PC2"]]), by_pandas(counts, 50), atol=1e-5)
    assert (
        "Did you mean 'status'" in longaxis(*REPORT, "--log", "--group", "stats", status=2).stderr
    )


def test_a_saved_report_is_in_the_language_asked_for(counts, tmp_path):
    genes(counts, SHEET, log=True).save_report(tmp_path / "r.html", lang="zh")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "数值已变换为" in page
    assert "测序深度" in page
    assert "sequencing depth" not in page


def test_doubtful_steps_are_pointed_out(counts):
    assert "need --log" in genes(counts, normalize=True).cautions[0]
    assert "Add --normalize" in genes(counts, log=True).cautions[0]
    assert "logarithms already" in genes(np.log2(counts + 1), log=True).cautions[0]
    assert "s15" in genes(np.log2(counts + 1), SHEET[1:]).cautions[0]


def test_gaps_are_estimated_and_empty_genes_left_out(longaxis, counts):
    table = counts.astype(float)
    table.iloc[3, 2] = table.iloc[299] = np.nan
    found = genes(table, normalize=True, log=True, top=20)
    assert found.model.features == tuple(counts.index[:20])
    assert found.model.imputation.cells == 1
    assert "1 gene with no values" in found.subject.preparation[0]
    table[:299].to_csv("genes.csv")
    SHEET.to_csv("samples.csv", index=False)
    assert (
        "'g3': a value is missing"
        in longaxis(*REPORT, "--log", "--missing", "error", status=2).stderr
    )


@pytest.mark.parametrize(
    ("cells", "value", "message"),
    [
        ((4, 2), -1, "'g4' is -1 in the sample 's2'"),
        ((4, 2), np.inf, "'g4' is inf in the sample 's2'"),
        ((slice(None), 5), 0, "'s5' has no counts"),
    ],
)
def test_impossible_counts_are_refused(counts, cells, value, message):
    table = counts.astype(float)
    table.iloc[cells] = value
    with pytest.raises(InputError, match=message):
        genes(table, normalize=True, log=True)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(arrays(int, (5, 7), elements=st.integers(0, 50)), st.booleans(), st.booleans())
def test_sparse_counts_are_prepared_like_dense_ones_and_not_changed(matrix, normalize, log):
    matrix[:, 0] += 1
    dense, sparse = matrix.astype(float), csr_array(matrix.astype(float))
    one, other = (
        Preparation(normalize, log, 4)(Samples.of(data), Origin(""), Words()).samples.data
        for data in (dense, sparse)
    )
    variances = np.sort([one.var(axis=0), other.toarray().var(axis=0)])
    np.testing.assert_allclose(*variances, atol=1e-9)
    np.testing.assert_array_equal([dense, sparse.toarray()], [matrix, matrix])


def test_gaps_do_not_make_a_sample_look_shallow():
    table = pd.DataFrame(np.outer(np.arange(1.0, 41), np.arange(1, 17)), columns=NAMES)
    table.iloc[20:, 2] = table.iloc[:30, 15] = np.nan
    data = Preparation(normalize=True)(Samples.of(table.to_numpy().T), Origin(""), Words())[0].data
    expected = np.where(np.isnan(data), np.nan, 8.5 * np.arange(1, 41))
    np.testing.assert_allclose(data, expected, rtol=1e-9)


EXTRAS = {
    "htseq": lambda t: pd.concat([t, (t[:1] ** 2).set_axis(["__no_feature"])]),
    "total": lambda t: pd.concat([t, t.sum().to_frame("Total").T]),
    "feature_counts": lambda t: t.assign(Start=t.s0 * 9, End=t.s0 * 11, Length=t.s0 * 2),
    "empty_sample": lambda t: t.assign(failed=np.nan),
    "numbers_as_text": lambda t: t.astype({"s3": str}),
    "sorted": lambda t: t.reset_index().sort_values("s1"),
}


@pytest.mark.parametrize("is_file", [False, True])
@pytest.mark.parametrize("extra", EXTRAS)
def test_tables_as_programs_leave_them_give_the_clean_result(counts, extra, is_file, tmp_path):
    table = EXTRAS[extra](counts)
    if is_file:
        table.to_csv(table := tmp_path / "genes.csv", index=extra != "sorted")
    found = genes(table, SHEET, normalize=True, log=True, top=50)
    scores = found.scores[["PC1", "PC2"]].to_numpy()
    np.testing.assert_allclose(abs(scores), by_pandas(counts, 50), atol=1e-8)
    assert set(found.model.features) <= set(counts.index)
    assert not found.cautions


def test_frames_that_cannot_be_used_are_refused(counts):
    typo = counts.astype(object)
    typo.iloc[3, 1] = "12o"
    for table, message in [
        (typo, "'g3' is '12o'"),
        (pl.DataFrame(), "empty"),
        (counts * np.nan, "no values"),
    ]:
        with pytest.raises(InputError, match=message):
            genes(table, log=True)


def test_genes_taken_for_samples_are_pointed_out(longaxis, counts):
    counts.to_csv("genes.csv")
    assert "add --transpose" in longaxis("report", "genes.csv", "--log", "-o", "r.html").stderr


def test_cut_tables_do_not_point_to_a_command_that_skips_the_steps(counts, tmp_path):
    genes(counts, n_components=12, log=True).save_report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "longaxis.genes(...)" in page
    assert "longaxis fit FILE" not in page


def test_advice_on_the_terminal_is_in_the_language_asked_for(longaxis, counts):
    counts.to_csv("genes.csv")
    SHEET.rename(columns={"status": "batch"}).to_csv("samples.csv", index=False)
    assert "批次效应" in longaxis(*REPORT, "--normalize", "--log", "--lang", "zh").stderr
