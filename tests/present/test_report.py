"""What the report says. Most tests stop at the document, since drawing it is the slow part."""

import io
import re

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from longaxis.cli import labelled, presenting
from longaxis.files.output.writers import writer_for
from longaxis.present.pages.document import Download, Text, Widget
from longaxis.present.pages.page import as_page
from longaxis.present.pages.terminal import as_text


@pytest.fixture
def report(run, tmp_path, monkeypatch):
    """The document that the command would write, for a path or a table."""
    documents = []
    monkeypatch.setattr(presenting, "write_page", lambda document, _: documents.append(document))

    def make(data, *options):
        if isinstance(data, pl.DataFrame):
            data.write_csv(tmp_path / "data.csv")
            data = tmp_path / "data.csv"
        run("report", data, "-o", tmp_path / "report.html", *options)
        return documents.pop()

    return make


def blocks(document, kind):
    return [b for section in document.sections for b in section.blocks if isinstance(b, kind)]


def said(document):
    return " ".join(as_text(document, 10_000).split())


def download(document, name):
    (found,) = (file for file in blocks(document, Download) if file.file_name == f"{name}.csv")
    return pl.read_csv(io.BytesIO(found.content), schema_overrides={"id": pl.String})


def planted(rows=200):
    """Two factors: one is the kind, and shows in a to d; the other is the batch, in e to h."""
    random = np.random.default_rng(0)
    kind, batch = np.arange(rows) % 2, np.arange(rows) // 2 % 3
    factors = np.column_stack([8 * kind, 2 * batch]) + random.normal(size=(rows, 2))
    pattern = np.array([[1, 1, -1, -1, 0, 0, 0, 0], [0, 0, 0, 0, 1, 1, 1, 1]])
    values = factors @ pattern + random.normal(size=(rows, 8)) / 2
    values[17, :2] += [9, -3]
    labels = {
        "id": [f"{row:05}" for row in range(rows)],
        "kind": np.array(["cat", "dog"])[kind],
        "batch": np.array(["x", "y", "z"])[batch],
        "coin": random.choice(["heads", "tails"], rows),
    }
    return pl.DataFrame(labels | dict(zip("abcdefgh", values.T, strict=True)))


def test_the_findings_are_what_was_planted(report):
    document = report(planted())
    assert document.sections[0].name == "findings"
    findings = {text.lead: text.text for text in document.sections[0].blocks}
    count, first, second, *_ = findings
    assert count.startswith("2 components hold")
    high, low = (set(re.findall(r"(\w) \(", part)) for part in findings[first].split("low in"))
    assert sorted([high, low], key=min) == [{"a", "b"}, {"c", "d"}]
    assert set(re.findall(r"(\w) \(", findings[second])) == set("efgh")
    assert "PC1 largely separates the rows by kind" in findings
    assert "x, y, z" in findings["PC2 largely separates the rows by batch"]
    assert "coin" in findings["Labels that show little"]
    assert "00017" in findings["One row is unusual"]
    assert "PC2 follows batch" in findings["A possible batch effect"]
    assert re.search(r"00017 a \(", said(document))


def test_the_chinese_report_has_no_english_outside_the_reader_s_log(report):
    document = report(planted().with_columns(pl.col("a") * 1000), "--lang", "zh", "-k", 2)
    text = said(document).split("文件读取记录")[0]
    assert "量纲" in text
    names = "data csv kind batch coin cat dog heads tails longaxis Python scale True"
    people = "Kaiser Gavish Donoho Minka Hotelling Bonferroni Johnstone"
    assert set(re.findall("[A-Za-z][a-z]{2,}", text)) <= {*names.split(), *people.split()}


def test_unscaled_penguins_hear_about_units_first(report, penguins):
    first = blocks(report(penguins), Text)[0]
    assert first.style == "warning"
    assert "body_mass_g" in first.text
    assert "--scale" in first.text


def test_the_tables_and_the_methods_are_right(report, penguins):
    document = report(penguins, "--scale", "--exclude", "year", "--missing", "drop", "-k", 2)
    values = pl.read_csv(penguins, null_values="NA")[:, 2:6].drop_nulls().to_numpy()
    left, singular, right = np.linalg.svd((values - values.mean(0)) / values.std(0, ddof=1), False)
    scores = download(document, "scores")
    assert scores.columns[:4] == ["row", "species", "island", "sex"]
    assert scores.filter(pl.col("PC1").is_null())["row"].to_list() == [4, 272]
    assert np.abs(scores[:, 4:].drop_nulls().to_numpy()) == pytest.approx(
        np.abs(left * singular), rel=1e-6
    )
    assert np.abs(download(document, "loadings")[:, 1:].to_numpy()) == pytest.approx(
        np.abs(right.T), rel=1e-6
    )
    assert download(document, "variance")["variance"].to_numpy() == pytest.approx(
        singular**2 / 341, rel=1e-6
    )
    (methods,) = (text.text for text in blocks(document, Text) if text.style == "quote")
    for fact in ("342 observations of 4 variables", "further 2", "correlation matrix", "88.2%"):
        assert fact in methods


def test_gaps_are_filled_and_counted(report):
    table = planted().with_columns(b=pl.when(pl.int_range(200) % 20 > 0).then("b"))
    document = report(table)
    assert "10 missing values were estimated" in document.subtitle
    assert "Missing values (n = 10)" in said(document)
    assert not download(document, "scores")["PC1"].has_nulls()


def test_weights_count_as_repeated_rows(report):
    table = planted().with_columns(times=pl.int_range(200) % 3 + 1)
    weighted = report(table, "--weights", "times", "-k", 2)
    repeated = report(table[np.repeat(np.arange(200), table["times"])].drop("times"), "-k", 2)
    assert "Observations were weighted" in said(weighted)
    for name in ("variance", "correlations"):
        ours, theirs = (download(one, name)[:, 1:].to_numpy() for one in (weighted, repeated))
        assert ours == pytest.approx(theirs, rel=1e-5)


def test_downloads_hold_no_formulas_and_open_in_excel(report):
    table = planted().with_columns(kind=pl.col("kind").replace({"cat": "=1+1", "dog": "狗"}))
    content = blocks(report(table), Download)[0].content
    assert content.startswith(b"\xef\xbb\xbf")
    assert b",'=1+1," in content


def test_a_large_table_is_thinned_aloud_and_keeps_its_outliers(report):
    table = planted(60_000)
    document = report(table)
    (explorer,) = blocks(document, Widget)
    assert "20,000 of the 60,000 rows are drawn" in explorer.caption
    assert "Every unusual row" in explorer.caption
    assert len(explorer.data["names"]) == 20_000
    ringed = {explorer.data["names"][at] for at in explorer.data["unusual"]}
    assert ringed == set(download(document, "unusual")["id"]) >= {"00017"}
    assert len(as_page(document).encode()) < 15e6


def test_a_table_too_large_to_hold_gives_the_same_report(report, tmp_path, monkeypatch):
    (folder := tmp_path / "parts").mkdir()
    for at, part in enumerate(planted().iter_slices(70)):
        part.write_parquet(folder / f"{at}.parquet")
    held = said(report(folder))
    monkeypatch.setattr(labelled, "working_bytes", lambda: 10)
    monkeypatch.setattr("longaxis.files.tables.table.HELD_BYTES", 10)
    assert said(report(folder)).split("The estimated")[0] == held.split("The estimated")[0]


@pytest.fixture
def genes(tmp_path):
    table = planted(30).drop("kind", "batch", "coin").with_columns(id="s" + pl.col("id"))
    table.transpose(include_header=True, header_name="gene", column_names="id").write_csv(
        tmp_path / "genes.csv"
    )
    return tmp_path / "genes.csv"


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.tsv", "sheet.xlsx", "sheet.parquet"])
def test_a_sheet_is_joined_by_id_whatever_its_order(report, genes, tmp_path, name):
    sheet = planted(30).select("kind", name=" s" + pl.col("id")).reverse()[1:]
    with (tmp_path / name).open("wb") as file:
        writer_for(tmp_path / name)([sheet], file)
    document = report(genes, "--transpose", "--samples", tmp_path / name, "--group", "kind")
    assert download(document, "scores")["kind"].to_list() == [*["cat", "dog"] * 14, "cat", None]
    assert "PC1 largely separates the rows by kind" in said(document)
    assert "has blank labels: s00029" in said(document)


@pytest.mark.parametrize(
    "text",
    [
        "My samples\n\nname;类别\r\ns00000;甲 \r\n;\r\ns00001;乙\r\n",
        '"类别"\t"note"\n"s00000"\t"甲"\t"x"\n"s00001"\t"乙"\t"x"\n',
        ",类别\ns00001,乙\ns00000,甲\ns00001,乙\n",
    ],
)
def test_a_sheet_as_people_save_it(report, genes, tmp_path, text):
    (tmp_path / "sheet.txt").write_bytes(text.encode("utf-8-sig"))
    document = report(genes, "--transpose", "--samples", tmp_path / "sheet.txt")
    assert download(document, "scores")["类别"].to_list()[:3] == ["甲", "乙", None]


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("name,kind\ns00001,cat\ns00002,a,b\ns00003,cat\n", "line 3: it has 3 fields"),
        ("s00001,cat\ns00002,dog\n", "Add a first line"),
        ("", "a row for each sample"),
        ("name,kind\n", "a row for each sample"),
        ("name,kind\nfoo,cat\nbar,dog\n", "none of its columns holds the data's ids"),
        ("name,kind\ns00001,cat\ns00001,dog\ns00002,cat\n", "'s00001' has more than one row"),
    ],
)
def test_a_sheet_that_does_not_match_is_refused(run, genes, tmp_path, sheet, message):
    (path := tmp_path / "sheet.csv").write_text(sheet)
    output = tmp_path / "report.html"
    result = run("report", genes, "--transpose", "--samples", path, "-o", output, status=2)
    assert message in result.stderr
    assert not output.exists()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a\n1\n2\n5\n", []),
        ("a,b\n1,2\n3,7\n", []),
        ("a,b,c\n1,5,2\n2,5,4\n4,5,8\n7,5,14\n", ["--scale"]),
        ("g,a,b,c\nx,1,2,3\nx,2,1,9\ny,4,4,1\n,7,3,3\ny,0,8,2\n", ["-k", "all", "--group", "g"]),
        ("a,b,c\n1e-90,2e-90,3e-90\n2e-90,1e-90,9e-90\n4e-90,4e-90,1e-90\n", ["--no-center"]),
    ],
)
def test_degenerate_tables_still_make_a_page(report, tmp_path, text, options):
    (tmp_path / "small.csv").write_text(text)
    document = report(tmp_path / "small.csv", *options)
    assert not re.search(r"\b(nan|inf)\b", said(document))
    assert as_page(document).count("<img") >= 2


def test_nothing_is_overwritten(run, tmp_path):
    (path := tmp_path / "table.html").write_text("a,b\n1,2\n3,7\n")
    assert "overwrite" in run("report", path, "-o", path, status=2).stderr
    assert "overwrite" in run("explain", path, "-o", path, status=2).stderr
    assert "web page" in run("report", path, "-o", tmp_path / "other.csv", status=2).stderr
    assert path.read_text() == "a,b\n1,2\n3,7\n"


def test_pure_noise_is_called_so(report):
    tables = list(map(pl.DataFrame, np.random.default_rng(0).normal(size=(10, 200, 10))))
    # One table of noise in twenty passes for more.
    assert sum("No component stands out" in said(report(noise)) for noise in tables) >= 8
    assert "stands out" not in said(report(tables[1], "-k", 1))
    assert "stands out" not in said(report(planted().select("a", "b")))


@pytest.mark.parametrize("style", [{}, {"separator": ";", "decimal_comma": True}])
def test_ages_that_seldom_repeat_are_a_quantity(report, genes, tmp_path, style):
    table = planted(30)[:14]
    ages = table.select(name="s" + pl.col("id"), age=(40 + 3 * pl.col("a")).round(1))
    ages.write_csv(tmp_path / "ages.csv", **style)
    assert "PC1 follows age" in said(
        report(genes, "--transpose", "--samples", tmp_path / "ages.csv")
    )


def test_long_questions_are_quoted_where_they_differ(report):
    question = "How satisfied were you, all in all, with the {} on your most recent visit to us?"
    topics = ["food", "drinks", "staff", "prices", "music", "seats", "light", "wait"]
    names = {old: question.format(topic) for old, topic in zip("abcdefgh", topics, strict=True)}
    meaning = report(planted().rename(names)).sections[0].blocks[1].text
    assert all(re.search(f"“…[^”]*{topic}[^”]*” ", meaning) for topic in topics[:4])


def test_no_column_is_blamed_for_a_row_that_is_off_in_all(report):
    random = np.random.default_rng(0)
    values = random.normal(size=(40, 1)) * random.normal(size=2000) + random.normal(size=(40, 2000))
    values[3] += random.choice([-1, 1], 2000)
    assert "#4 None in particular" in said(report(pl.DataFrame(values), "-k", 1))


def test_one_column_leaves_no_empty_section(report):
    document = report(planted().select("a"))
    assert all(section.blocks for section in document.sections)
    assert not re.search("1 (columns|variables)", said(document))


def test_a_year_or_a_code_among_the_measurements_is_pointed_out_first(report, penguins):
    first = blocks(report(penguins, "--scale"), Text)[0]
    assert (first.style, first.text[:16]) == ("warning", "year holds years")
    assert "--exclude" in first.text
    table = planted().with_columns(年份=2001 + pl.int_range(200) % 3, Region=pl.int_range(200) % 4)
    text = said(report(table.select(pl.exclude("a"), "a"), "--scale", "--lang", "zh"))
    assert "“年份”的取值是年份" in text
    assert "“Region”看起来是 4 个类别的编码" in text
    sound = planted().with_columns(
        rain_per_year=(900 + 50 * pl.col("a")).round(), grams=2000 + pl.int_range(200) % 9
    )
    assert "as a measurement" not in said(report(sound, "--scale"))


def test_a_sheet_in_a_workbook_as_people_lay_it_out(report, genes, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "sheet.xlsx") as book:
        old, cover, sheet = (book.add_worksheet() for _ in range(3))
        cover.write_column("A1", ["Study", "by us", "in May"])
        cover.activate()
        old.hide()
        sheet.write("B2", "Samples")
        for row, cells in enumerate(
            [("name", "dose", "note"), ("s00000", 2, "1,234"), ("s00001", 0.5, "1,5")]
        ):
            sheet.write_row(row + 3, 1, cells)
            old.write_row(row, 0, [cells[0], "stale"])
    scores = download(report(genes, "--transpose", "--samples", tmp_path / "sheet.xlsx"), "scores")
    assert scores["dose"].to_list()[:3] == [2, 0.5, None]


def test_a_sheet_in_a_chinese_encoding(report, genes, tmp_path):
    rows = "".join(f"s{row:05},{'癌症患者' if row % 2 else '正常对照'}\r\n" for row in range(30))
    (tmp_path / "sheet.csv").write_bytes(f"样本,类别\r\n{rows}".encode("gbk"))
    document = report(genes, "--transpose", "--samples", tmp_path / "sheet.csv")
    assert download(document, "scores")["类别"].to_list()[:2] == ["正常对照", "癌症患者"]


def test_a_sheet_about_the_columns_suggests_transposing(run, genes, tmp_path):
    planted(30).select("kind", name="s" + pl.col("id")).write_csv(sheet := tmp_path / "sheet.csv")
    result = run("report", genes, "--samples", sheet, "-o", tmp_path / "a.html", status=2)
    assert "add --transpose" in result.stderr
