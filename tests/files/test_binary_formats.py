"""Workbooks, Parquet and matrix files, written by libraries other than the ones that read them."""

import datetime
import gzip
import io
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse
import xlsxwriter
from numpy.testing import assert_array_equal

MATRIX = np.array([[0.1 + 0.125, 2, 0], [4, 0, 1e-7], [7.5, 8, 3], [1, 0, 9]])
ROWS = [["id", "a", "b", "c"], *([i + 11, *row] for i, row in enumerate(MATRIX.tolist()))]


@pytest.fixture
def workbook(tmp_path):
    def workbook(corner=(0, 0), **sheets):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for at, row in enumerate(rows):
                    sheet.write_row(corner[0] + at, corner[1], row)
        return path

    return workbook


def test_a_worksheet_away_from_the_corner(read, workbook):
    table = read(workbook((2, 1), data=[["Survey"], [], *ROWS]))
    assert_array_equal(table.values, MATRIX)
    assert table.labels == {"id": ["11", "12", "13", "14"]}
    assert table.lines == [6, 7, 8, 9]


def test_the_first_sheet_with_a_table_is_read(read, refusal, workbook):
    other = [["x", "y"], [1, 2], [5, 3]]
    path = workbook(blank=[], cover=[["Version", 2]], data=ROWS, other=other)
    assert "Read sheet 'data'" in read(path).notes
    assert read(path, sheet="other").features == read(path, sheet="4").features == ["x", "y"]
    assert "no sheet 'dta'. Choose 'blank', 'cover'" in refusal(path, sheet="dta")


def test_numbers_as_text_do_not_change_true_numbers(read, workbook):
    table = read(workbook(data=[["a", "b"], [1.234, "2,5"], [5.678, "1.000,25"]]))
    assert table.values.tolist() == [[1.234, 2.5], [5.678, 1000.25]]


def test_dates_in_a_worksheet_are_labels(read, workbook):
    rows = [["day", "a", "b"], *([datetime.date(2024, 3, d), d, 7] for d in (1, 5))]
    assert read(workbook(data=rows)).labels == {"day": ["2024-03-01", "2024-03-05"]}


def test_a_workbook_named_csv(read, workbook):
    table = read(workbook(data=ROWS).read_bytes())
    assert_array_equal(table.values, MATRIX)
    assert "this is a workbook" in table.notes


def test_a_typo_in_a_worksheet(refusal, workbook):
    message = refusal(workbook(data=[*ROWS, [15, 1, "2..5", 3]]))
    assert "sheet 'data', row 6, column 'b': '2..5'" in message


def test_workbook_limits(refusal, workbook, monkeypatch):
    monkeypatch.setattr("longaxis.files.formats.workbook.MAX_SHEET_CELLS", 10)
    assert "5 rows by 4 columns are over the limit" in refusal(workbook(data=ROWS))
    monkeypatch.setattr("longaxis.files.formats.workbook.MAX_WORKBOOK_BYTES", 100)
    assert "it unpacks to" in refusal(workbook(data=ROWS))


def test_a_stray_cell_in_the_far_corner(refusal, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 2)
    assert "Delete stray cells" in refusal(tmp_path / "book.xlsx")


def test_empty_rows_and_margins_keep_their_places(refusal, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in {3: ["a", "b"], 4: [1.5, 2], 6: [3, 1], 7: [4, 7], 5000: [2, "7x"]}.items():
            sheet.write_row(at, 2, row)
    assert "row 5001, column 'b': '7x' is not a number" in refusal(tmp_path / "book.xlsx")


def test_a_zip_archive_is_not_a_workbook(refusal, tmp_path):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("inner.csv", "a,b\n1,2\n")
    assert "ZIP archive of 'inner.csv'" in refusal(tmp_path / "data.zip")


def test_parquet_types_decide_roles(read, tmp_path):
    columns = {
        "user_id": [7, 9],
        "grade": pa.array(["1", "2"]).dictionary_encode(),
        "day": [datetime.date(2024, 3, 1)] * 2,
        "price": [Decimal("1.25"), None],
        "as_text": ["3.5", "NA"],
        "vector": [[1.0, 2.0], [3.0, 5.0]],
        "extra": [{"k": 1}, {"k": 2}],
    }
    pq.write_table(pa.table(columns), tmp_path / "[a].parquet")
    table = read(tmp_path / "[a].parquet")
    assert table.features == ["price", "as_text", "vector_1", "vector_2"]
    assert_array_equal(table.values, [[1.25, 3.5, 1, 2], [np.nan, np.nan, 3, 5]])
    assert list(table.labels) == ["user_id", "grade", "day"]
    assert table.labels["user_id"] == [7, 9]
    assert "'extra'" in table.notes


def test_a_typo_in_parquet(refusal, tmp_path):
    pq.write_table(pa.table({"a": ["1", "2", "x"], "b": [1, 5, 3]}), tmp_path / "t.parquet")
    assert "row 3, column 'a': 'x'" in refusal(tmp_path / "t.parquet")


def test_a_folder_of_parquet_files(read, refusal, tmp_path):
    folder = tmp_path / "parts"
    folder.mkdir()
    assert "no .parquet files" in refusal(folder)
    frame = pd.DataFrame(MATRIX, columns=[*"abc"]).assign(site=[*"uuvv"])
    frame.to_parquet(folder, partition_cols=["site"])
    (folder / "_SUCCESS").write_text("done")
    table = read(folder)
    assert_array_equal(table.values, MATRIX)
    assert table.labels == {"site": [*"uuvv"]}
    pq.write_table(pa.table({"z": [1.0]}), folder / "site=v" / "z.parquet")
    assert "cannot be read as Parquet" in refusal(folder)


WRITERS = {
    "npy": np.save,
    "npz": lambda file, matrix: np.savez(file, X=matrix, y=np.array([{}] * 4)),
    "sparse npz": lambda file, m: scipy.sparse.save_npz(file, scipy.sparse.csr_matrix(m)),
    "mat": lambda file, matrix: scipy.io.savemat(file, {"X": matrix, "n": 4, "title": "text"}),
    "sparse mat": lambda file, m: scipy.io.savemat(file, {"X": scipy.sparse.csc_array(m)}),
    "mtx": scipy.io.mmwrite,
    "sparse mtx": lambda file, matrix: scipy.io.mmwrite(file, scipy.sparse.coo_array(matrix)),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_matrix_files(read, refusal, tmp_path, kind):
    path = tmp_path / "matrix"
    with path.open("wb") as file:
        WRITERS[kind](file, MATRIX)
    assert_array_equal(read(path).values, MATRIX)
    assert_array_equal(read(path, transpose=True).values, MATRIX.T)
    assert_array_equal(read(gzip.compress(path.read_bytes())).values, MATRIX)
    grouped = read(path, group="2", exclude=("3",))
    assert_array_equal(grouped.values, MATRIX[:, :1])
    assert grouped.labels == {"column_2": ["2", "0", "8", "0"]}
    assert "cannot be read as" in refusal(path.read_bytes()[:60])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("2 2 1\n1 1 1,5\n", "',' among its numbers"),
        ("2 2 1\n1 1 1.5\0\n", "among its numbers"),
        ("2 2 2\n1 1 1.5E", "cannot be read as Matrix Market"),
        ("99999999999 2 1\n1 1 1.5\n", "rows or columns are empty"),
    ],
)
def test_matrix_market_that_scipy_would_misread(refusal, body, message):
    assert message in refusal(f"%%MatrixMarket matrix coordinate real general\n% a, b\n{body}")


@pytest.mark.parametrize(("indices", "pointers"), [([0, 7], [0, 1, 2]), ([0, 1], [0, 9, 0])])
def test_sparse_indices_out_of_bounds(refusal, tmp_path, indices, pointers):
    path = tmp_path / "m.npz"
    np.savez(path, format="csr", shape=(2, 2), data=[1, 2], indices=indices, indptr=pointers)
    assert "cannot be read as NPZ" in refusal(path)


def test_a_matlab_file_that_crashes_scipy(refusal):
    content = io.BytesIO()
    scipy.io.savemat(content, {"X": MATRIX})
    type_and_size = np.array([9, MATRIX.nbytes], np.uint32).tobytes()
    damaged = content.getvalue().replace(type_and_size, b"\0" + type_and_size[1:])
    assert "cannot be read as MATLAB" in refusal(damaged)


def test_a_model_is_not_taken_for_a_table(refusal):
    assert "a saved fit" in refusal(Path(__file__).with_name("format_1.npz"))


def test_choosing_a_matlab_variable(read, refusal, tmp_path):
    path = tmp_path / "two.mat"
    scipy.io.savemat(path, {"small": np.eye(2), "large": MATRIX})
    assert "Read 'large'" in read(path).notes
    assert_array_equal(read(path, sheet="small").values, np.eye(2))
    assert "no matrix 'X'" in refusal(path, sheet="X")
    assert "-v7" in refusal(b"MATLAB 7.3 MAT-file" + bytes(200))


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((2, 2, 2)), "its shape is (2, 2, 2)"),
        (np.eye(2) * 1j, "complex128"),
        (np.array([[{}, {}]] * 2), "cannot be read as NPY"),
    ],
)
def test_arrays_that_are_not_real_matrices(refusal, tmp_path, array, message):
    np.save(tmp_path / "array.npy", array)
    assert message in refusal(tmp_path / "array.npy")


def test_damaged_and_absent_files(refusal, workbook, tmp_path):
    assert "cannot be read as a workbook" in refusal(workbook(data=ROWS).read_bytes()[:900])
    assert "cannot be read as Parquet" in refusal(b"PAR1\x15" + bytes(50))
    assert "No such file" in refusal(tmp_path / "absent.csv")
