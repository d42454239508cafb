import io
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, silhouette_score

from longaxis import InputError, baskets
from longaxis.files.options import TableOptions
from longaxis.uses.baskets.purchases import Purchases
from longaxis.uses.baskets.reading import read_log
from longaxis.uses.baskets.segments import shuffled, silhouette

COLUMNS = ("--customer", "who", "--item", "what")


def shoppers(kinds, customers=150, items=30, sizes=(30, 300), liking=8):
    """Customer i is of kind i % kinds, and kind k likes the items from 3k to 3k + 2."""
    random, who, what = np.random.default_rng(0), [], []
    for customer in range(customers):
        odds, kind = 1 / np.sqrt(1 + np.arange(items)), customer % kinds
        odds[3 * kind : 3 * kind + 3] *= liking
        size = sizes(customer) if callable(sizes) else int(np.exp(random.uniform(*np.log(sizes))))
        who += [f"{customer:03}"] * size
        what += [f"item {j}" for j in random.choice(items, size, p=odds / odds.sum())]
    paid = random.integers(50, 900, len(who)) / 100
    return pl.DataFrame({"who": who, "what": what, "paid": paid})


@pytest.fixture(scope="module")
def small():
    return shoppers(2, customers=12, items=8, sizes=(10, 20))


def test_planted_kinds_are_found_and_described():
    found = baskets(shoppers(3), "who", "what")
    assert adjusted_rand_score(np.arange(150) % 3, found.scores["segment"]) == 1
    assert not found.is_weak
    liked = {frozenset(f.item for f in segment.favourites[:3]) for segment in found.segments}
    assert liked == {frozenset(f"item {3 * k + j}" for j in range(3)) for k in range(3)}
    assert "3 distinct segments" in str(found)


@pytest.mark.parametrize("n_components", [1, 2, 10])
def test_one_crowd_has_weak_segments_and_no_component_of_volume(n_components):
    log = shoppers(1, customers=400, items=200, sizes=(10, 1000), liking=1)
    found = baskets(log, "who", "what", n_components=n_components)
    assert found.is_weak
    assert "segments are weak" in str(found)
    volumes = log.group_by("who", maintain_order=True).len()["len"]
    correlations = np.corrcoef(volumes, found.points.T)[0, 1:]
    np.testing.assert_allclose(found.volume_correlations, correlations, atol=1e-12)
    assert np.abs(correlations).max() < 0.2


def test_a_taste_that_really_goes_with_volume_is_kept_and_reported():
    found = baskets(shoppers(2, sizes=lambda customer: 400 if customer % 2 else 40), "who", "what")
    assert adjusted_rand_score(np.arange(150) % 2, found.scores["segment"]) == 1
    assert "PC1 goes with volume" in str(found)


def test_the_components_are_those_of_the_stated_method():
    log = shoppers(3, customers=40)
    frame = log.to_pandas()
    amounts = frame.pivot_table("paid", "who", "what", "sum", fill_value=0)
    counts = frame.groupby("who").size().to_numpy()
    offset, weights = 4 / np.quantile(counts, 0.25), counts / (counts + np.median(counts))
    roots = np.sqrt(amounts.div(amounts.sum(axis=1), axis=0) + offset).to_numpy()
    values, vectors = np.linalg.eigh(np.cov(roots.T, aweights=weights))
    expected = (roots - np.average(roots, 0, weights)) @ vectors[:, -1]
    found = baskets(log, "who", "what", "paid")
    np.testing.assert_allclose(found.model.explained_variance, values[::-1][:10], rtol=1e-9)
    np.testing.assert_allclose(abs(found.scores["PC1"]), abs(expected), atol=1e-8)


def test_the_order_of_lines_changes_nothing():
    log = shoppers(1, customers=80)
    one, other = (
        baskets(lines, "who", "what").scores.sort("who")
        for lines in (log, log.sample(fraction=1, shuffle=True, seed=1))
    )
    assert adjusted_rand_score(one["segment"], other["segment"]) == 1
    np.testing.assert_allclose(one["PC1"], other["PC1"], atol=1e-9)


def test_shuffling_keeps_each_items_values_and_breaks_what_goes_together():
    found = baskets(shoppers(2), "who", "what")
    before = found.tastes.toarray()
    after = shuffled(
        found.tastes, found.purchases.counts, found.points, np.random.default_rng(0)
    ).toarray()
    np.testing.assert_array_equal(np.sort(after, axis=0), np.sort(before, axis=0))
    pairs = np.triu_indices(30, 1)
    assert abs(np.corrcoef(before.T)[pairs]).max() > 0.8
    assert abs(np.corrcoef(after.T)[pairs]).max() < 0.4


def test_the_silhouette_is_scikit_learns():
    random = np.random.default_rng(0)
    points, labels = random.normal(size=(50, 3)), np.r_[random.integers(0, 3, 49), 7]
    expected = silhouette_score(points, labels)
    assert silhouette(cdist(points, points), labels) == pytest.approx(expected)


LINES = st.tuples(
    st.sampled_from(["a", " a", "b", "007", "7", "", None]),
    st.sampled_from(["milk", "milk ", "tea", "NA", None]),
    st.one_of(st.none(), st.integers(-5, 5)),
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(LINES, max_size=40))
def test_amounts_are_net_of_refunds_and_never_negative(lines):
    lines, expected = [("first", "bread", 1)] * 40 + lines, Counter()
    for who, what, tenths in lines:
        if who and what not in ("NA", None) and tenths:
            expected[who.strip(), what.strip()] += tenths
    frame = pl.DataFrame(lines, ["customer", "item", "value"], orient="row")
    log = frame.with_columns(pl.col("value") * 0.1)
    found = Purchases.of(read_log(log, {name: name for name in log.columns}, TableOptions(), None))
    cells = found.amounts.todok().items()
    amounts = {
        (found.customers[int(i)].strip(), found.items[int(j)].strip()): x for (i, j), x in cells
    }
    assert amounts == pytest.approx({key: tenths / 10 for key, tenths in (+expected).items()})


def test_lines_in_another_unit_do_not_take_over():
    log = shoppers(3).with_columns(paid=1.0)
    fuel = log.gather_every(97).with_columns(what=pl.lit("fuel"), paid=12_000.0)
    found = baskets(pl.concat([log, fuel]), "who", "what", "paid")
    assert adjusted_rand_score(np.arange(150) % 3, found.scores["segment"]) == 1
    assert f"{len(fuel)} lines are over 1,000 times" in str(found)


def test_the_command_accounts_for_every_line_and_customer(longaxis, small):
    odd = "new,item 1,2\n000,,3\n,item 1,3\n000,item 1,\n000,item 1,0\n000,tv,99\n000,tv,-99\n"
    Path("log.csv").write_text(small.write_csv() + odd)
    result = longaxis("baskets", "log.csv", *COLUMNS, "--value", "paid", "--scores", "-")
    for told in ("no item", "no customer", "no value", "of zero", "1 refund", "1 customer has"):
        assert told in result.stderr
    scores = pl.read_csv(io.StringIO(result.stdout), schema_overrides={"who": pl.String})
    clean = baskets(small, "who", "what", "paid").scores
    assert scores.row(-1)[:5] == ("new", None, 1, 2.0, None)
    assert scores[:-1, :4].rows() == clean[:, :4].rows()
    np.testing.assert_allclose(scores[:-1, 4:], clean[:, 4:], atol=1e-9)


def test_refunds_that_were_not_asked_for_are_pointed_out(small):
    log = small.with_columns(Quantity=pl.int_range(pl.len()) - 1)
    assert "Quantity has negative values" in str(baskets(log, "who", "what"))


SAVED = {
    "plain": lambda log: log.write_csv().encode(),
    "european": lambda log: log.write_csv(separator=";", decimal_comma=True).encode("utf-8-sig"),
    "unicode": lambda log: log.write_csv(separator="\t", line_terminator="\r\n").encode("utf-16"),
    "titled": lambda log: b"Sales, 2024\n\n" + log.write_csv().encode() + b"\nTotal,,999\n",
    "joined": lambda log: (log[:50].write_csv() + log[50:].write_csv()).encode(),
    "money": lambda log: log.with_columns("$" + pl.col("paid").cast(str)).write_csv().encode(),
    "from_r": lambda log: log.with_row_index("n").write_csv(quote_style="always")[4:].encode(),
    "spaced": lambda log: log.write_csv().replace("item ", " item\xa0", 9).encode(),
    "trailing": lambda log: log.write_csv(line_terminator=",\n").replace(",\n", "\n", 1).encode(),
}


@pytest.mark.parametrize("value", ["paid", None])
@pytest.mark.parametrize("form", [*SAVED, "parquet", "xlsx", "pandas", "arrow", "categories"])
def test_every_form_of_a_log_gives_the_same(form, value, small, tmp_path):
    log, path = small if value else small.drop("paid"), tmp_path / "log"
    if form in SAVED:
        path.write_bytes(SAVED[form](small if form in ("money", "titled") else log))
    elif form == "parquet":
        log.write_parquet(path)
    elif form == "xlsx":
        with pd.ExcelWriter(path := path.with_suffix(".xlsx")) as book:
            pd.DataFrame({"about": ["A shop"]}).to_excel(book, sheet_name="Cover")
            log.to_pandas().to_excel(book, sheet_name="Log", startrow=2, index=False)
    frames = {"pandas": log.to_pandas(), "arrow": log.to_arrow()}
    frames["categories"] = log.cast({"who": pl.Categorical, "what": pl.Categorical})
    scores = baskets(frames.get(form, path), "who", "what", value).scores
    clean = baskets(small, "who", "what", value).scores
    assert isinstance(scores, pd.DataFrame if form == "pandas" else pl.DataFrame)
    assert list(scores["who"]) == [f"{number:03}" for number in range(12)]
    np.testing.assert_allclose(scores["PC1"], clean["PC1"], atol=1e-12)


def test_long_ids_keep_every_digit(small):
    log = small.with_columns(pl.col("who").cast(pl.Int64) + 2**62).to_pandas()
    assert list(baskets(log, "who", "what").scores["who"]) == [2**62 + n for n in range(12)]


@pytest.mark.parametrize(("lang", "title"), [("en", "Findings"), ("zh", "主要发现")])
def test_the_report_keeps_the_users_text_as_text(longaxis, small, lang, title):
    log = small.with_columns(what="</script><b>$x$" + pl.col("what"), who="=" + pl.col("who"))
    log.write_csv("log.csv")
    longaxis("baskets", "log.csv", *COLUMNS, "-o", "r.html", "--scores", "s.csv", "--lang", lang)
    page = Path("r.html").read_text(encoding="utf-8")
    assert title in page
    assert "&lt;/script&gt;&lt;b&gt;$x$item" in page
    assert "</script><b>" not in page
    assert Path("s.csv").read_text().splitlines()[1].startswith("'=000,")


def test_the_smallest_log_has_a_report(tmp_path):
    found = baskets({"who": [1, 2, 3, 4], "what": ["a", "a", "b", "b"]}, "who", "what")
    found.save_report(tmp_path / "r.html")
    assert adjusted_rand_score([0, 0, 1, 1], found.scores["segment"]) == 1
    assert "Segment 2: 2 customers" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "more", "message"),
    [
        ("", (), "empty"),
        ("who,what\n", (), "no purchases"),
        ("Who,what\na,b\n", (), "Did you mean 'Who'?"),
        ("who,what\na,b\nc,d,e\nf,g\n", (), "line 3: it has 3 fields"),
        ("who,what\na,\nb,\n", (), "column 'what': it is blank"),
        ("who,what,n\na,b,1\nc,d,two\n", ("--value", "n"), "line 3, column 'n': 'two'"),
        ("who,what,n\na,b,inf\n", ("--value", "n"), "'inf' is not an amount"),
        ("who,what,n\na,b,-1\n", ("--value", "n"), "above zero"),
        ("who,what,n\na,b,1\na,b,-1\n", ("--value", "n"), "0 customers"),
        ("who,what\na,b\n", ("--value", "who"), "a different column"),
        ("who,what\na,x\nb,y\n", (), "2 customers"),
        ("who,what\n" + "".join(f"{c},x\n{c},y\n" for c in "abcd"), (), "the same mix"),
        ("who,what\na,x\nb,x\nc,y\nd,y\n", ("--segments", 3), "at most 2 segments"),
        ("who,what\na,b\n", ("--scores", "log.csv"), "overwrite the input"),
    ],
)
def test_bad_input_is_refused_with_its_cause(longaxis, text, more, message):
    Path("log.csv").write_text(text)
    assert message in longaxis("baskets", "log.csv", *COLUMNS, *more, status=2).stderr
    assert Path("log.csv").read_text() == text


def test_bad_arguments_are_refused(small):
    with pytest.raises(InputError, match="segments must be a whole number from 2"):
        baskets(small, "who", "what", segments=1)
    with pytest.raises(InputError, match="not ndarray"):
        baskets(np.eye(3), "who", "what")


@pytest.mark.parametrize(("size", "items"), [(1, 8), (2, 4), (3, 3), (5, 3), (5, 2), (10, 2)])
def test_the_few_ways_to_fill_a_small_basket_are_not_kinds_of_customer(size, items):
    assert baskets(shoppers(1, 200, items, lambda _: size, liking=1), "who", "what").is_weak


@pytest.mark.parametrize("size", [5, 10, 30, 150])
@pytest.mark.parametrize("customers", [20, 60])
def test_luck_among_few_customers_of_two_items_is_not_kinds(customers, size):
    for seed in range(3):
        what = np.random.default_rng(seed).choice(2, customers * size, p=[0.59, 0.41])
        log = {"who": np.repeat(np.arange(customers), size), "what": what}
        assert baskets(log, "who", "what").is_weak


def test_two_items_can_still_show_real_kinds():
    log = shoppers(1, 60, 2, lambda _: 30)
    other = log.with_columns(who="b" + pl.col("who"), what=pl.lit("item 1"))
    assert not baskets(pl.concat([log, other]), "who", "what").is_weak


def test_real_kinds_are_found_in_small_baskets_of_equal_size():
    found = baskets(shoppers(2, 200, 8, lambda _: 8, liking=20), "who", "what")
    assert (len(found.segments), found.is_weak) == (2, False)


def test_a_wrong_number_of_segments_does_not_deny_the_right_one():
    told = " ".join(str(baskets(shoppers(2), "who", "what", segments=9)).split())
    assert "Leave out --segments" in told
    assert "about as good" not in told


@pytest.mark.parametrize(
    ("who", "what"),
    [("{}", "Total"), ("{}", "小计"), ("{} Total", ""), ("Total", "Total"), ("", "Total:")],
)
def test_totals_are_not_purchases(small, who, what):
    sums = small.group_by("who").agg(pl.col("paid").sum()).rows()
    totals = pl.DataFrame([(who.format(id), what, x) for id, x in sums], small.schema, orient="row")
    found = baskets(pl.concat([small, totals]), "who", "what", "paid")
    assert found.scores.equals(baskets(small, "who", "what", "paid").scores)
    assert found.purchases.oddities == {"total": 12}


def test_a_brand_called_total_and_customers_called_suma_and_max_are_kept(small):
    lines = {"who": ["000", "Suma", "Max"], "what": ["Total", "item 1", ""], "paid": [1.0] * 3}
    bought = baskets(pl.concat([small, pl.DataFrame(lines)]), "who", "what").purchases
    assert "Total" in bought.items
    assert list(bought.customers[-2:]) == ["Suma", "Max"]


@pytest.mark.parametrize("has_header", [True, False])
def test_columns_by_number_lose_no_line(small, has_header, tmp_path):
    small.write_csv(tmp_path / "log.csv", include_header=has_header)
    found = baskets(tmp_path / "log.csv", 1, 2, 3).scores
    assert found.rows() == baskets(small, "who", "what", "paid").scores.rows()


@pytest.mark.parametrize(
    ("cell", "is_refund"), [("(3.00)", True), ("-$3", True), ("3,5-", True), ("-0.00", False)]
)
def test_refunds_are_noticed_however_they_are_written(small, cell, is_refund):
    log = small.with_columns(small["paid"].cast(str).scatter(0, cell))
    assert baskets(log, "who", "what").unseen_refunds == ("paid" if is_refund else None)


def test_logs_that_would_be_mostly_thrown_away_are_refused(small):
    merged = small.with_columns(pl.when(pl.col("who").is_first_distinct()).then("who"))
    with pytest.raises(InputError, match="Fill the column down"):
        baskets(merged, "who", "what")
    statement = small.with_columns((-small["paid"]).scatter(range(0, len(small), 10), 50))
    with pytest.raises(InputError, match="reverse the signs"):
        baskets(statement, "who", "what", "paid")
