"""Which row is the header, which columns are features, and which rows are samples."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal


def with_first_column(name, cells):
    return f"{name},a,b\n" + "".join(f"{c},{i % 3}.5,{i * i}\n" for i, c in enumerate(cells))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *(
            (name, [17, 4, 9])
            for name in ["id", "ID", "user_id", "PassengerId", "学号", "样品编号"]
        ),
        *((name, [17, 4, 9]) for name in ["No.", "Sample", "index", "Unnamed: 0", "zip", ""]),
        ("id", [1.1, 1.2, 2.1]),
        ("plot", ["01", "02", "10"]),
        ("X", range(1, 13)),
        ("card", [110101199003077777, 110101199003078888, 110101199003079999]),
        ("day", ["2024-03-01", "2024-03-02", "2024-03-03"]),
        ("day", ["01.03.2024", "02.03.2024", "03.03.2024"]),
        ("date", [20240301, 20240302, 20240302]),
        ("plot", ["# 1", "# 2", "# 3"]),
        ("colour", ["#ff0000", "#00ff00", "none"]),
        ("at", ["12:30", "12:45", "13:00"]),
        ("alive", ["TRUE", "FALSE", "TRUE"]),
        ("country", ["NA", "FR", "DE"]),
    ],
)
def test_labels_are_kept_as_written(read, name, cells):
    table = read(with_first_column(name, cells))
    assert table.features == ["a", "b"]
    assert list(table.labels.values()) == [[str(cell) for cell in cells]]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("acid", [17, 4, 9]),
        ("NO", [17, 4, 17]),
        ("index", [1.33, 1.52, 1.0]),
        ("x", [1, 2, 3, 4, 5]),
        ("year", [2007, 2008, 2009]),
        ("count", [0, 10, 200]),
    ],
)
def test_measurements_are_not_taken_for_identifiers(read, name, cells):
    assert read(with_first_column(name, cells)).features == [name, "a", "b"]


TABLE = "id,batch,a,b,c,note\n1,1,2,3,4,x\n2,1,5,7,6,y\n3,2,9,8,1,z\n"


@pytest.mark.parametrize(
    ("options", "features", "labels"),
    [
        ({}, ["batch", "a", "b", "c"], ["id", "note"]),
        ({"group": "batch"}, ["a", "b", "c"], ["id", "batch", "note"]),
        ({"id": "a"}, ["batch", "b", "c"], ["id", "a", "note"]),
        ({"exclude": ("batch,note",)}, ["a", "b", "c"], ["id"]),
        ({"exclude": ("2",)}, ["a", "b", "c"], ["id", "note"]),
        ({"columns": ("c", "id")}, ["c", "id"], ["note"]),
        ({"columns": ("a:c",), "exclude": ("b",)}, ["a", "c"], ["id", "note"]),
        ({"expected": ("c", "a")}, ["c", "a"], ["id", "note"]),
    ],
)
def test_options_override_the_guess(read, options, features, labels):
    table = read(TABLE, **options)
    assert (table.features, list(table.labels)) == (features, labels)
    assert {*features, *labels, *table.left_out} == {"id", "batch", "a", "b", "c", "note"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"exclude": ("bach",)},
            "'bach' for longaxis.read(path, exclude=...). Did you mean 'batch'?",
        ),
        ({"columns": ("note",)}, "line 2, column 'note': 'x' is not a number"),
        ({"exclude": ("batch:c",)}, "no column is left to analyse"),
        ({"expected": ("a", "z")}, "lacks 1 column that the model needs: 'z'"),
    ],
)
def test_options_that_cannot_be_met(refusal, options, message):
    assert message in refusal(TABLE, **options)


def test_excluding_a_column_excuses_its_typos(read):
    assert read(TABLE.replace(",7,", ",7x,"), exclude=("b",)).features == ["batch", "a", "c"]


def test_repeated_names_are_told_apart(read):
    table = read("a,a,a_2\n1,2,3\n4,6,5\n")
    assert table.features == ["a", "a_3", "a_2"]
    assert "'a_3'" in table.notes


@pytest.mark.parametrize(
    ("text", "features"),
    [
        ("country,2019,2020\nA,3.5,4.1\nB,2.5,1.1\n", ["2019", "2020"]),
        (",GDP,\ncountry,2019,2020\nA,3.5,4.1\nB,2.5,1.1\n", ["2019", "2020"]),
        ("id,400,410\n1,0.5,0.1\n2,0.7,0.2\n", ["400", "410"]),
        (",0,1\n0,5,7\n1,3,2\n", ["0", "1"]),
        ("0,1,2\n0.5,0.2,0.1\n0.3,0.9,0.4\n", ["0", "1", "2"]),
        ("name,age,7,9\nA,3,4,1\nB,2,1,5\n", ["age", "7", "9"]),
        (
            "400,450,500,600\n" + "0.1,0.4,0.2,0.3\n0.2,0.1,0.5,0.3\n" * 3,
            ["400", "450", "500", "600"],
        ),
        ("ID_1,2.5,3\nID_2,1.5,7\n", ["column_2", "column_3"]),
        ("# u v\n1 2\n4 3\n", ["u", "v"]),
        ("1,2,3\n4,5,6\n7,8,10\n", ["column_1", "column_2", "column_3"]),
        ("5.1,3.5,1.4,a\n4.9,3,1.4,a\n7,3.2,4.7,b\n", ["column_1", "column_2", "column_3"]),
    ],
)
def test_headers_of_numbers(read, text, features):
    assert read(text).features == features


def test_the_header_can_be_declared(read):
    assert read("1,2\n4,5\n7,9\n", header=True).features == ["1", "2"]
    assert len(read("0,1,2\n0.5,0.2,0.1\n0.3,0.9,0.4\n", header=False).values) == 3


@pytest.mark.parametrize("header", ["a,b,c,d\n", ""])
def test_a_first_row_that_is_mostly_gaps_is_a_sample(read, header):
    assert len(read(header + "1,,,\n4,5,6,2\n7,9,8,1\n").values) == 3


SAMPLES = "name,kind,a,b\nAda,u,1,20\nBo,u,3,10\nCy,v,8,60\nDi,v,4,30\n"


@pytest.mark.parametrize(
    "text",
    [
        SAMPLES + "Total,,16,120\n",
        SAMPLES + "TOTAL:,,16,\n",
        SAMPLES + ",,16,120\n",
        SAMPLES + "World,all,16,120\n",
        SAMPLES + "合计,,16,120\n平均,,4,30\n",
        SAMPLES + "Average,,4,30\n",
        SAMPLES + ",,4,30\n",
        SAMPLES + "Min,,1,10\nMax,,8,60\nMedian,,3.5,25\nSD,,2.9,21.6\n",
        SAMPLES + "Total,,16,120\nSource: own data\n",
        SAMPLES.replace("Ada", "Total,,16,120\nAda"),
        SAMPLES.replace("Cy", "u total,,4,30\nCy") + "v total,,12,90\nGrand Total,,16,120\n",
        "a,b\n1,20\n3,10\n8,60\n4,30\n16,120\n",
        "a,b\n1,20\n3,10\n8,60\n4,30\nTotal,120\n",
    ],
)
def test_summaries_are_not_samples(read, text):
    table = read(text)
    assert_array_equal(table.values, [[1, 20], [3, 10], [8, 60], [4, 30]])
    assert "totals" in table.notes


@pytest.mark.parametrize(
    "text",
    [
        SAMPLES.replace("Cy", "Total"),
        SAMPLES.replace("Di,v,4,30", "Max,v,5,35"),
        SAMPLES.replace("Di,v,4,30", "Average,v,5,35"),
        SAMPLES.replace("Di,v,4,30", "Max,v,5,35") + "Total,,17,125\n",
        SAMPLES.replace("Bo", "Average")
        .replace("Cy", "Average")
        .replace("Di,v,4,30", "Average,v,5,35"),
    ],
)
def test_samples_named_like_summaries_stay(read, text):
    assert len(read(text).values) == 4


@pytest.mark.parametrize("category", ["Average", "Total"])
def test_a_category_does_not_add_up_by_chance(read, category):
    values = np.random.default_rng(0).integers(1, 5, (600, 3))
    rows = (
        f"{['Low', 'High', category][i % 3]},{a},{b},{c}\n" for i, (a, b, c) in enumerate(values)
    )
    assert_array_equal(read("kind,a,b,c\n" + "".join(rows)).values, values)


def test_totals_can_be_kept(read):
    assert len(read(SAMPLES + "Total,,16,120\n", keep_totals=True).values) == 5


MARKS = np.random.default_rng(0).integers(40, 100, (12, 3))


def with_marks(header, *others):
    rows = np.column_stack([np.arange(12) % 3 + 17, MARKS, *others])
    return f"age,a,b,c,{header}\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("header", ["Total,Average", "总分,平均分", "total_score,row mean"])
def test_columns_of_totals_are_left_out(read, header):
    text = with_marks(header, MARKS.sum(axis=1), MARKS.mean(axis=1).round(1))
    table = read(text)
    assert_array_equal(table.values[:, 1:], MARKS)
    assert "each row's sum of 'a' to 'c'" in table.notes
    assert "each row's mean of 'a' to 'c'" in table.notes
    assert len(read(text, keep_totals=True).features) == 6
    assert len(read(text, exclude=("a:c",)).features) == 3


def test_a_total_needs_both_its_name_and_its_sum(read):
    unnamed = read(with_marks("d", MARKS.sum(axis=1)))
    assert (unnamed.features[-1], "count twice" in unnamed.notes) == ("d", True)
    unrelated = read(with_marks("total", MARKS.sum(axis=1)[::-1]))
    assert (unrelated.features[-1], unrelated.notes) == ("total", "")


GENES = "gene,about,s1,s2,s3\nTP53,tumour,1.5,2,3\nMYC,growth,4,6,5\nMAX,partner,9,7,8.5\n"
TURNED = np.array([[1.5, 2, 3], [4, 6, 5], [9, 7, 8.5]]).T


class TestTransposed:
    def test_rows_become_features(self, read):
        table = read(GENES, transpose=True)
        assert_array_equal(table.values, TURNED)
        assert table.features == ["TP53", "MYC", "MAX"]
        assert table.labels == {"sample": ["s1", "s2", "s3"]}
        assert "not samples: 'about'" in table.notes

    def test_rows_of_text_become_labels(self, read):
        text = "id,001,002,003\nkind,u,u,v\na,1.5,2,3\nb,4,6,5\nc,9,7,8.5\nsite,p,q,q\n"
        table = read(text, transpose=True)
        assert_array_equal(table.values, TURNED)
        assert table.labels == {"id": ["001", "002", "003"], "kind": [*"uuv"], "site": [*"pqq"]}

    def test_exclude_takes_samples_and_features(self, read):
        table = read(GENES, transpose=True, exclude=("s2,MYC",))
        assert_array_equal(table.values, TURNED[::2, ::2])

    def test_a_numeric_row_can_be_a_group(self, read):
        assert read(GENES, transpose=True, group="MYC").labels["MYC"] == ["4", "6", "5"]

    def test_wavelengths_name_the_features(self, read):
        text = "nm,s1,s2\n" + "".join(f"{400 + i}.5,{i % 2},{i % 3}\n" for i in range(6))
        assert read(text, transpose=True).features[:2] == ["400.5", "401.5"]

    def test_a_column_of_totals_is_not_a_sample(self, read):
        text = "gene,s1,s2,s3,Total\na,1.5,2,3,6.5\nb,4,6,5,15\nc,9,7,8.5,24.5\n"
        assert_array_equal(read(text, transpose=True).values, TURNED)

    def test_a_typo_is_placed_as_in_the_file(self, refusal):
        assert "line 3, column 's2'" in refusal(GENES.replace(",6,", ",b,"), transpose=True)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("day", [20240131, 20240229, 20231201]),
        ("SUBJID", [1007, 1001, 1030]),
        ("member", range(1001, 1013)),
    ],
)
def test_serial_numbers_and_dates_in_digits_are_labels(read, name, cells):
    assert read(with_first_column(name, cells)).features == ["a", "b"]


def test_a_measurement_that_is_mostly_text_says_so(refusal):
    text = with_first_column("lead", [0.5, "n.d.", "n.d.", 1, "n.d."])
    assert "numbers mixed with text" in refusal(text, exclude=("a", "b"))


def test_the_numbers_that_pandas_gives_to_columns_are_a_header(read):
    values = np.random.default_rng(0).integers(50, 70, (20, 3))
    text = "0,1,2\n" + "".join(f"{a},{b},{c}\n" for a, b, c in values)
    assert_array_equal(read(text).values, values)


def test_a_feature_with_no_value_is_left_out_of_any_format(read, tmp_path):
    np.save(tmp_path / "t.npy", np.column_stack([TURNED, [np.nan] * 3]))
    for table in (read(GENES + "RB1,x,NA,NA,NA\n", transpose=True), read(tmp_path / "t.npy")):
        assert_array_equal(table.values, TURNED)
        assert [*table.left_out.values()] == ["empty"]


@pytest.mark.parametrize("kind", ["one giant", "mostly zero"])
def test_a_lopsided_column_is_not_taken_for_a_total(read, kind):
    rng = np.random.default_rng(0)
    small, large = rng.uniform(0, 5, (200, 3)), rng.uniform(200, 400, 200)
    claims = rng.uniform(1, 50, 200) if kind == "one giant" else np.zeros(200)
    claims[:3] = 5000, 9000, 30_000
    rows = np.column_stack([small, large, claims])
    table = read("a,b,c,fee,total\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    assert_array_equal(table.values, rows)


@pytest.mark.parametrize("name", ["#7", "#ff0000", "#metoo", "# of staff", "#N/A"])
def test_a_name_may_start_with_a_hash(read, name):
    table = read(f"name,a,b\nred,1.5,2\n{name},3,1\nblue,4,7\n")
    assert table.labels["name"] == ["red", name, "blue"]
    assert "Kept the rows whose names start with #" in table.notes


def test_every_line_may_start_with_a_hash(read):
    assert read("#\ta\tb\n#1\t1.5\t2\n#2\t3\t1\n").values.tolist() == [[1.5, 2], [3, 1]]


@pytest.mark.parametrize(
    ("row", "is_a_sample"), [("-,-,-", 0), (",-,–", 0), ("unit,-,-", 0), ("w,-,-", 1)]
)
def test_dashes_under_the_header(read, row, is_a_sample):
    table = read(f"name,a,b\n{row}\nx,1.5,2\ny,3,1\nz,4,7\n")
    assert table.labels["name"] == [*"w" * is_a_sample, *"xyz"]
