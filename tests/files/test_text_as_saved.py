"""One table, saved as people and programs save it, gives the same numbers and labels."""

import bz2
import csv
import gzip
import io
import lzma
import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

CLEAN = """\
id,site,depth,flow,fish
007,Évry,2.5,1520.25,4
008,Évry,3.25,870.5,11
019,Orléans,1.75,23040.5,
020,Orléans,4.5,990.75,6
031,Sète,0.5,1204.5,9
"""
VALUES = [
    [2.5, 1520.25, 4],
    [3.25, 870.5, 11],
    [1.75, 23040.5, np.nan],
    [4.5, 990.75, 6],
    [0.5, 1204.5, 9],
]
IDS = ["007", "008", "019", "020", "031"]
SITES = ["Évry", "Évry", "Orléans", "Orléans", "Sète"]
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)
WITH_NA = CLEAN.replace(",\n", ",NA\n")
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def grouped(text, separator, quote=""):
    return re.sub(r"(\d+)(\d{3}[.,]\d+)", rf"{quote}\1{separator}\2{quote}", text)


def inserted(line, at=2):
    return HEADER + "".join([*ROWS[:at], line, *ROWS[at:]])


SAME = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "no final newline": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without a bom": CLEAN.encode("utf-16-be"),
    "cp1252": CLEAN.encode("cp1252"),
    "gb18030": ("河流调查结果,,,,\n" + CLEAN).encode("gb18030"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "single spaces": WITH_NA.replace(",", " "),
    "aligned": re.sub(r"([^,\n]+),?", lambda cell: f"{cell[1]:>10}", WITH_NA),
    "full-width commas": CLEAN.replace(",", "，"),
    "commented-out row": inserted("# 009,Lyon,1,2,3\n"),
    "commented-out row without a space": inserted("#009,Lyon,1,2,3\n"),
    "space after comma": CLEAN.replace(",", ", "),
    "all quoted": re.sub(r"([^,\n]+)", r'"\1"', CLEAN),
    "decimal comma": EUROPEAN,
    "decimal comma and tabs": EUROPEAN.replace(";", "\t"),
    "decimal comma and spaces": EUROPEAN.replace(";\n", ";NA\n").replace(";", " "),
    "quoted decimal comma": re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "thousands comma": grouped(CLEAN, ",", '"'),
    "thousands point": grouped(EUROPEAN, "."),
    "thousands space": grouped(EUROPEAN, "\u202f"),
    "thousands apostrophe": grouped(CLEAN, "'"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "River survey, spring 2024\n\n" + CLEAN,
    "metadata": "Operator,Unit 4,,,\nRuns,12,,,\n,,,,\n" + CLEAN,
    "comments": "# gauge 2, 3, 4\n# a,b,c,d,e\n" + inserted("# recalibrated\n"),
    "commented header": "# " + CLEAN,
    "group titles": ",,water,water,life\n" + CLEAN,
    "units": HEADER + ",,m,l/s,n\n" + BODY,
    "full row of units": HEADER + "code,name,m,l/s,(count)\n" + BODY,
    "some units": HEADER + ",,m,,\n" + BODY,
    "blank lines": "\n" + inserted("\n  \n") + "\n",
    "empty rows": inserted(",,,,\n") + ",,,,\n",
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "trailing separator in the rows only": HEADER + BODY.replace("\n", ",\n"),
    "trailing separator in the header only": HEADER.replace("\n", ",\n") + BODY,
    "leading column": "".join("," + line for line in [HEADER, *ROWS]),
    "repeated header": inserted(HEADER),
    "footnote": CLEAN + "\nSource: river agency\n",
    "total": CLEAN + "Total,,12.5,27625.5,30\n",
    "no header": BODY,
    "r row names": WITH_NA.removeprefix("id,").replace(",", " "),
    "r empty corner": '""' + WITH_NA.removeprefix("id"),
    **{
        f"missing as {spelling}": CLEAN.replace(",\n", f",{spelling}\n")
        for spelling in ["NA", "NaN", "n/a", "#N/A", "#DIV/0!", "NULL", "None", "-", "?", "."]
    },
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_clean_table(read, form):
    table = read(SAME[form])
    assert_array_equal(table.values, VALUES)
    assert list(table.labels.values()) == [IDS, SITES]
    if form != "no header":
        assert table.features == ["depth", "flow", "fish"]


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("title", "above the table: line 1."),
        ("units", "below the header (units or more headings): line 2."),
        ("repeated header", "repeating the header: line 4."),
        ("footnote", "of comment: line 8."),
        ("total", "keep_totals=True)): line 7."),
        ("no header", "Found no header"),
        ("cp1252", "Read the text as cp1252"),
        ("commented-out row without a space", "1 row commented out with #"),
    ],
)
def test_what_is_skipped_is_noted(read, form, note):
    assert note in read(SAME[form]).notes


UNCLEAR = {
    "empty": ("", "the file is empty"),
    "header only": (HEADER, "a header but no rows"),
    "json": ('[{"a": 1, "b": 2}, {"a": 3, "b": 5}]', "JSON is not read"),
    "prose": ("Dear all,\nthe data follows.\nRegards\n", "no column holds numbers"),
    "typo": (CLEAN.replace("3.25", "3.2S"), "line 3, column 'depth': '3.2S' is not a number"),
    "typo in the first row": (CLEAN.replace("2.5", "z.5"), "line 2, column 'depth'"),
    "typo in a narrow table": ("a,b\n1O,2\n4,5\n7,8\n", "line 2, column 'a'"),
    "one bare decimal comma": ("w,h\n71,5,180\n82,2,175\n65,5,168\n", "the header has 2 names"),
    "superscript": (CLEAN.replace("870.5", "10³"), "line 3, column 'flow'"),
    "extra field": (CLEAN.replace(",11", ",1,1"), "line 3: it has 6 fields, but the table has 5"),
    "cut short": (CLEAN[:-8], "line 6: it has 4 fields"),
    "out of step": (CLEAN.replace("\n", ",\n").replace(",11,", ",1,1"), "line 3: '1' stands in"),
    "gap in aligned text": (SAME["aligned"].replace("870.5", "     "), "line 3: it has 4 fields"),
    "open quote": (CLEAN.replace("020,", '020,"'), 'line 5: a quote (")'),
    "two open quotes": (CLEAN.replace(",Orl", ',"Orl'), 'line 4: a quote (")'),
    "mixed marks": (EUROPEAN.replace("4,5;", "4.5;", 1), "line 5, column 'depth': '4.5' does not"),
    "other separator": (CLEAN + "032;Sete;1.5;2.5;3\n", "line 7: it has 1 field"),
    "bare decimal comma": (CLEAN.replace(".", ","), "line 1: the header has 5 names"),
    "ambiguous comma": ("a\tb\n1,250\t2,500\n3,125\t7,750\n", "'1,250' may be a decimal mark"),
    "ambiguous point": ("a;b\n1.250;2\n3.125;7\n", "'1.250' may be a decimal mark"),
    "mixed encodings": (CLEAN.encode() + "9,长江,1,2,3\n".encode("gbk"), "line 7: the text is not"),
    "cut gzip": (SAME["gzip"][:-12], "damaged or cut short"),
}


@pytest.mark.parametrize("form", UNCLEAR)
def test_unclear_files_are_refused_with_cause_and_place(refusal, form):
    content, message = UNCLEAR[form]
    assert message in refusal(content)


def test_options_settle_what_the_file_leaves_open(read):
    ambiguous = UNCLEAR["ambiguous comma"][0]
    assert read(ambiguous, decimal=",").values[0].tolist() == [1.25, 2.5]
    assert read(ambiguous, decimal=".").values[0].tolist() == [1250, 2500]
    assert read("город,x\nОмск,1\n".encode("cp1251"), encoding="cp1251").labels == {
        "город": ["Омск"]
    }
    assert read("a:b\n1:2\n3:5\n", separator=":").values.tolist() == [[1, 2], [3, 5]]
    assert read("9,9\n8,8\na,b\n1,2\n3,5\n", skip=2).lines == [4, 5]
    gaps = read("a,b\n1,-999\nND,5\n2,7\n", na=("-999", "ND")).values
    assert_array_equal(gaps, [[1, np.nan], [np.nan, 5], [2, 7]])


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("−1.5", -1.5),
        ("(1.5)", -1.5),
        ("1.5-", -1.5),
        ("１．５", 1.5),
        (" 1.5 ", 1.5),
        ("12.5%", 0.125),
        ('"-$1,200.50"', -1200.5),
        ("3 €", 3),
        ('"12,34,567"', 1234567),
        ("1.5D+02", 150),
    ],
)
def test_formatted_numbers(read, written, value):
    assert read(f"a,b\n0.5,1\n{written},2\n").values[1, 0] == value


@pytest.mark.parametrize(
    ("encoding", "header"),
    [
        ("gbk", "学号,语文,数学"),
        ("cp1252", "id,año,temp °C"),
        ("cp1252", "id,m²,ÉÉ"),
        ("utf-8", "id,Nië Bölö,±"),
        ("utf-8", "id,\x1b[32mÉ\x1b[0m,b"),
    ],
)
def test_names_survive_their_encoding(read, encoding, header):
    table = read(f"{header}\n1,5,7\n2,3,9\n".encode(encoding))
    assert [*table.labels, *table.features] == header.split(",")


@pytest.mark.usefixtures("small_chunks")
class TestFarDownALargeFile:
    TOP = "name;a;b\n" + "".join(f"r{i};{i % 7};{i % 11}\n" for i in range(3000))

    @pytest.mark.parametrize("decimal", ["2.5", "2,5"])
    def test_the_first_decimal(self, read, decimal):
        assert read(f"{self.TOP}z;{decimal};1\n").values[-1].tolist() == [2.5, 1]

    def test_the_first_accent(self, read):
        assert read(f"{self.TOP}Sète;2;1\n".encode("cp1252")).labels["name"][-1] == "Sète"

    @pytest.mark.parametrize(
        ("line", "message"),
        [("z;1O;1", "line 3002, column 'a'"), ("z;1", "line 3002: it has 2 fields")],
    )
    def test_the_first_fault(self, refusal, line, message):
        assert message in refusal(f"{self.TOP}{line}\nlast;1;2\n")

    def test_a_change_of_encoding(self, refusal):
        content = f"é{self.TOP}".encode() + "长江;1;2\n".encode("gbk")
        assert "line 3002: the text is not in the encoding utf_8" in refusal(content)

    def test_a_commented_out_row(self, read):
        text = f"{self.TOP}# z;1;2\n#N/A;3;4\n{self.TOP[9:]}"
        assert read(text).labels["name"][2999:3002] == ["r2999", "#N/A", "r0"]
        assert read(text, keep_totals=True).labels["name"][3000] == "# z"

    def test_the_first_value_of_a_column(self, read):
        top = self.TOP.replace("\n", ";;;\n").replace("b;;;", "b;late;remark;never")
        table = read(top + "z;1;2;3;ok;\n")
        assert table.features == ["a", "b", "late"]
        assert table.labels["remark"][-1] == "ok"
        assert table.left_out == {"never": "empty"}

    def test_a_grouped_number_under_a_decimal_comma(self, read):
        table = read(self.TOP.replace("r1;1;", "r1;1,5;") + "z;1.250;1\n")
        assert table.values[-1, 0] == 1250

    def test_the_total(self, read):
        a, b = (sum(i % m for i in range(3000)) for m in (7, 11))
        assert len(read(f"{self.TOP};{a};{b}\n").values) == 3000


def test_aligned_text_with_spaces_in_its_names(read):
    table = read(
        "city        mean age   area\nNew York        36.9    783\nBoston          32.4    232\n"
    )
    assert table.features == ["mean age", "area"]
    assert table.labels == {"city": ["New York", "Boston"]}


def test_a_table_too_wide_for_typed_reading(read):
    values = np.random.default_rng(0).normal(size=(4, 4000))
    text = "".join(",".join(map(repr, row)) + "\n" for row in values.tolist())
    assert_array_equal(read("# a long preamble\n" * 50 + text).values, values)


def test_limits(refusal, monkeypatch):
    monkeypatch.setattr("longaxis.files.grid.header.MAX_COLUMNS", 4)
    assert "5 columns, and the limit is 4" in refusal(CLEAN)
    monkeypatch.setattr("longaxis.files.formats.decoding.MAX_LINE_BYTES", 1 << 20)
    assert "longer than the limit of 1 MB" in refusal("1," * (1 << 20))


@settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    rows=st.lists(
        st.tuples(
            st.text('ab ,;"\n\té长', max_size=8),
            st.floats(allow_nan=False, allow_infinity=False),
            st.none() | st.integers(-(10**6), 10**6),
        ),
        min_size=1,
        max_size=40,
    ),
    separator=st.sampled_from(",;\t"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_the_csv_module_writes_is_read_back(
    read, monkeypatch, rows, separator, line_end, encoding, quoting
):
    monkeypatch.setattr("longaxis.files.formats.decoding.FIRST_CHUNK_BYTES", 16)
    monkeypatch.setattr("longaxis.files.formats.decoding.CHUNK_BYTES", 101)
    rows = [("first", 0.5, 3), *((f"s{name}", x, y) for name, x, y in rows)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows([("name", "x", "y"), *rows])
    table = read(text.getvalue().encode(encoding), keep_totals=True)
    assert table.labels == {"name": [row[0] for row in rows]}
    assert_array_equal(table.values, np.array([row[1:] for row in rows], float))
