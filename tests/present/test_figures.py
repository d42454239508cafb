from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.path import Path

import longaxis
from longaxis import plot
from longaxis.present.figures import canvas, fonts
from longaxis.present.figures.labels import Labels, arrange
from longaxis.present.rows.cloud import thinned
from longaxis.present.rows.groups import Groups
from longaxis.present.words.catalogue import Words
from longaxis.present.words.naming import told_apart

MEASURES = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]


@pytest.fixture(scope="module")
def table(penguins):
    return pd.read_csv(penguins)


@pytest.fixture(scope="module")
def model(table):
    return longaxis.fit(table, scale=True, features=MEASURES, missing="drop")


@pytest.fixture(scope="module")
def truth(table):
    """Standardised rows, and NumPy's eigenvalues and eigenvectors with our signs."""
    rows = table[MEASURES].dropna()
    rows = ((rows - rows.mean()) / rows.std()).to_numpy()
    values, vectors = (part[..., ::-1] for part in np.linalg.eigh(np.cov(rows.T)))
    return rows, values, vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), range(4)])


@pytest.fixture
def ax():
    return Figure((5, 4)).add_subplot()


def dots(ax):
    lines = [line for line in ax.lines if line.get_linestyle() == "None"]
    return np.vstack([line.get_xydata() for line in lines])


def labels(ax):
    (artist,) = ax.findobj(Labels)
    return artist


def tips(ax):
    return dict(zip((t.get_text() for t in labels(ax).texts), labels(ax)._anchors, strict=True))


def test_scree_shows_shares_and_their_running_total(table, truth, ax):
    model = longaxis.fit(table, 2, scale=True, features=MEASURES, missing="drop")
    assert plot.scree(model, table, ax=ax) is ax
    assert [bar.get_height() for bar in ax.patches] == pytest.approx(truth[1] / 4)
    assert ax.lines[0].get_ydata() == pytest.approx(truth[1].cumsum() / 4)
    assert len({bar.get_facecolor() for bar in ax.patches}) == 2


def test_scores_have_equal_scales_and_shares_in_their_titles(model, table, truth, ax):
    plot.scores(model, table, group="species", components=(1, 3), ax=ax)
    rows, _, vectors = truth
    assert np.sort(dots(ax), axis=0) == pytest.approx(np.sort(rows @ vectors[:, [0, 2]], axis=0))
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("PC1 (68.8%)", "PC3 (9.1%)")
    assert [text.get_text() for text in ax.get_legend().texts] == ["Adelie", "Chinstrap", "Gentoo"]
    ax.figure.draw_without_rendering()
    across, up = np.diff(ax.transData.transform([(0, 0), (1, 1)]), axis=0)[0]
    assert across == pytest.approx(up, rel=0.01)
    assert ax.figure.get_size_inches().tolist() == [5, 4]


def test_an_ellipse_holds_95_percent_of_a_normal_group(ax):
    random = np.random.default_rng(0)
    data = np.vstack([random.normal(size=(9000, 2)) @ m for m in ([[3, 2], [0, 1]], np.eye(2))])
    model = longaxis.fit(data)
    plot.scores(model, data, group=np.repeat([0, 1], 9000), ax=ax)
    for patch, scores in zip(ax.patches, np.split(model.scores(data), 2), strict=True):
        assert Path(patch.get_xy()).contains_points(scores).mean() == pytest.approx(0.95, abs=0.01)


def test_the_circle_shows_correlations_even_without_scaling(table, ax):
    rows = table[MEASURES].dropna()
    model = longaxis.fit(rows, 2, whiten=True)
    plot.correlation_circle(model, rows, ax=ax)
    expected = np.corrcoef(rows.T, model.scores(rows).T)[:4, 4:]
    assert np.array([tips(ax)[name] for name in MEASURES]) == pytest.approx(expected)


def test_figures_of_the_fit_refuse_other_rows_or_weights(table, ax):
    rows = table[MEASURES].dropna()
    weights = np.arange(len(rows)) % 4 + 1
    model = longaxis.fit(rows, 2, scale=True, weights=weights)
    for draw in (plot.scree, plot.correlation_circle):
        with pytest.raises(longaxis.InputError, match="same weights"):
            draw(model, rows, ax=ax)
    plot.scree(model, rows, weights=weights, ax=ax)
    values = np.linalg.eigvalsh(np.corrcoef(rows.to_numpy().repeat(weights, axis=0).T))[::-1]
    assert [bar.get_height() for bar in ax.patches] == pytest.approx(values / 4)


def test_biplot_arrows_are_loadings_times_the_stated_factor(model, table, truth, ax):
    plot.biplot(model, table, ax=ax)
    assert ax.texts[0].get_text() == "The arrows are loadings × 3."
    assert np.array([tips(ax)[name] for name in MEASURES]) == pytest.approx(3 * truth[2][:, :2])


def test_loadings_stand_beside_their_names(model, truth, ax):
    plot.loadings(model, components=2, ax=ax)
    names = [label.get_text() for label in ax.get_yticklabels()]
    expected = [truth[2][MEASURES.index(name), 1] for name in names]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(expected)
    cells = plot.loadings(model, ax=Figure().add_subplot()).collections[0].get_array()
    assert np.asarray(cells) == pytest.approx(truth[2])


def test_the_outlier_map_names_a_planted_row(ax):
    random = np.random.default_rng(1)
    data = random.normal(size=(300, 1)) * [3, 3, 3, 3] + random.normal(size=(300, 4))
    data[41] = [9, -9, 9, -9]
    plot.outliers(longaxis.fit(data, 1), data, ax=ax)
    assert list(tips(ax)) == ["#42"]


def test_images_fold_the_components(ax):
    model = longaxis.fit(np.random.default_rng(0).normal(size=(20, 12)), 2)
    plot.images(model, (3, 4), ax=ax)
    assert [image.get_array().shape[:2] for image in ax.images] == [(3, 4)] * 3
    redness = np.subtract(*ax.images[1].get_array()[..., [0, 2]].transpose(2, 0, 1))
    strong = np.abs(model.components[0]) > 0.05
    assert ((redness.ravel() > 0) == (model.components[0] > 0))[strong].all()


def test_axes_and_projections_are_in_the_data_s_own_coordinates(ax):
    marks = np.array([[80, 85], [90, 80], [70, 75], [60, 70], [85, 90]])
    model = longaxis.fit(marks)
    first, second = np.array(list(tips(plot.axes(model, marks, ax=ax)).values())) - [77, 80]
    assert first == pytest.approx(2 * 189.34534**0.5 * np.array([0.86079, 0.50896]), rel=1e-4)
    assert second == pytest.approx(2 * 18.15466**0.5 * np.array([-0.50896, 0.86079]), rel=1e-4)
    other = plot.projections(model, marks, ax=Figure().add_subplot())
    points, feet = np.array(other.collections[0].get_segments()).transpose(1, 0, 2)
    assert points == pytest.approx(marks)
    assert (points - feet) @ first == pytest.approx(np.zeros(5), abs=1e-9)
    assert (feet - [77, 80]) @ second == pytest.approx(np.zeros(5), abs=1e-9)


def test_names_do_not_pile_up(ax):
    data = np.random.default_rng(0).normal(size=(60, 30)) + np.arange(60)[:, None] / 10
    plot.biplot(longaxis.fit(data), data, names=True, ax=ax).figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in labels(ax).texts if text.get_visible()]
    assert len(boxes) > 60
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(1, 40), st.floats(0, 1), st.integers(0, 99))
def test_arranged_boxes_are_apart_and_inside_the_frame(count, spread, seed):
    random = np.random.default_rng(seed)
    anchors = 100 + random.uniform(-100, 100, (count, 2)) * spread
    sizes, frame = random.uniform([10, 8], [70, 12], (count, 2)), np.array([[0, 0], [200, 200]])
    centres = arrange(anchors, random.normal(size=count), sizes, frame, anchors, np.ones(count))
    placed = np.flatnonzero(~np.isnan(centres[:, 0]))
    assert placed[0] == 0
    assert (np.abs(centres - 100) + sizes / 2)[placed].max() <= 100 + 1e-9
    for a, b in combinations(placed, 2):
        assert (np.abs(centres[a] - centres[b]) >= (sizes[a] + sizes[b]) / 2 - 1e-9).any()


def test_thinning_spares_extremes_rare_groups_and_chosen_rows():
    points = np.random.default_rng(0).normal(size=(50_000, 2))
    points[::9] = np.nan
    kinds = pl.Series(["rare" if row in (5, 6) else "usual" for row in range(50_000)])
    rows = thinned(points, Groups.of(kinds, Words()), np.array([77, 40_000]), most=1000)
    assert len(rows) == 1000
    assert {5, 6, 77, 40_000, *np.nanargmax(points, 0), *np.nanargmin(points, 0)} <= set(rows)
    assert not np.isnan(points[rows]).any()


@pytest.mark.parametrize(
    ("values", "names"),
    [
        (["10", "9", "9"], ["9", "10"]),
        (["male", "NA", "", "female"], ["female", "male", "(blank)"]),
        (["EU", "NA", "APAC"], ["APAC", "EU", "NA"]),
        ([f"{n}.5" for n in range(30)] + ["NA"], []),
        ([f"k{n:02}" for n in range(30)], [*(f"k{n:02}" for n in range(10)), "(others)"]),
    ],
)
def test_labels_become_groups_or_a_quantity(values, names):
    assert Groups.of(pl.Series(values), Words()).names == names


def test_without_axes_a_figure_is_made(model, table):
    ax = plot.scores(model, table, group=table["body_mass_g"])
    assert ax.figure is pyplot.gcf()
    assert ax.child_axes[0].get_ylabel() == "body_mass_g"
    pyplot.close(ax.figure)


@pytest.mark.parametrize(
    ("draw", "arguments", "message"),
    [
        (plot.scores, {"components": (0, 1)}, "no PC0: components count from 1"),
        (plot.scores, {"components": (2, 2)}, "two different"),
        (plot.scores, {"group": "kind"}, "'species', 'island'"),
        (plot.biplot, {"group": [1, 2]}, "2 values and the data 344 rows"),
        (plot.axes, {"columns": ["year", "sex"]}, "two of the model's columns"),
    ],
)
def test_mistakes_are_named(model, table, ax, draw, arguments, message):
    with pytest.raises(longaxis.InputError, match=message):
        draw(model, table, ax=ax, **arguments)


@pytest.mark.parametrize(
    ("figure", "kind", "start"),
    [
        ("scree", "pdf", b"%PDF"),
        ("scores", "png", b"\x89PNG"),
        *((name, "svg", b"<?xml") for name in ("biplot", "correlation-circle", "loadings")),
        *((name, "svg", b"<?xml") for name in ("outliers", "images", "axes", "projections")),
    ],
)
def test_the_command_writes_each_figure(run, penguins, tmp_path, figure, kind, start):
    output = tmp_path / f"figure.{kind}"
    run("plot", figure, penguins, "-o", output, "--group", "year", "--scale", "--dpi", 40)
    assert output.read_bytes().startswith(start)


def test_the_command_refuses_before_it_writes(run, penguins, tmp_path):
    def refusal(figure, name, *options):
        return run("plot", figure, penguins, "-o", tmp_path / name, *options, status=2).stderr

    assert ".png, .svg or .pdf" in refusal("scree", "a.jpg")
    assert "--pcs does not apply" in refusal("scree", "a.png", "--pcs", "1,2")
    assert "not images of 3 by 3" in refusal("images", "a.png", "--image-shape", "3x3")
    assert not list(tmp_path.iterdir())


def test_markup_and_dollars_stay_text(run, hostile, tmp_path):
    run("plot", "biplot", hostile, "--group", "<i>kind</i>", "-o", tmp_path / "a.svg")
    texts = {text.text for text in ElementTree.parse(tmp_path / "a.svg").findall(".//{*}text")}
    assert {"$\\frac$ {0} <!--", "<img src=x onerror=hit()>", "_b%{x}", "<i>kind</i>"} <= texts


@pytest.fixture
def chinese(tmp_path):
    (tmp_path / "成绩.csv").write_text("数学,物理\n80,85\n90,80\n70,75\n60,70\n", encoding="utf-8")
    return tmp_path / "成绩.csv"


@pytest.mark.parametrize("kind", ["png", "pdf"])
def test_chinese_text_has_its_glyphs(run, chinese, kind):
    if fonts.chinese_family() is None:
        pytest.skip("No Chinese font is installed, such as Debian's fonts-noto-cjk.")
    # Matplotlib warns of any glyph that it lacks, and a warning fails the test.
    run("plot", "biplot", chinese, "--lang", "zh", "--dpi", 40, "-o", f"{chinese}.{kind}")
    assert chinese.with_suffix(f".csv.{kind}").stat().st_size > 2000


def test_without_a_chinese_font_only_svg_is_written(run, chinese, monkeypatch):
    monkeypatch.setattr(canvas, "chinese_family", lambda: None)
    assert "fonts-noto-cjk" in run("plot", "axes", chinese, "-o", f"{chinese}.png", status=2).stderr
    run("plot", "axes", chinese, "-o", f"{chinese}.svg")
    assert ">数学<" in chinese.with_suffix(".csv.svg").read_text(encoding="utf-8")


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.text("ab 问", min_size=1, max_size=4), min_size=2, max_size=6, unique=True))
def test_names_that_differ_only_in_the_middle_stay_different(topics):
    names = [f"How much did you like [{topic}] on your last visit to us?" for topic in topics]
    short = told_apart(names)
    assert len(set(short)) == len(names)
    assert max(map(len, short)) <= 29


def test_groups_are_in_counting_order():
    names = ["site 10", "site 2", "site 1"]
    assert Groups.of(pl.Series(names), Words()).names == names[::-1]
    assert Groups.of(pl.Series(["0.5", "-1", "0.25"]), Words()).names == ["-1", "0.25", "0.5"]


def test_axes_are_drawn_in_the_columns_that_matter(ax):
    data = np.random.default_rng(0).normal(size=(50, 5)) * [0, 0.1, 9, 0.1, 4]
    plot.axes(longaxis.fit(data), data, ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("x3", "x5")
    assert any("2 of 5 columns" in text.get_text() for text in ax.texts)


def test_a_figure_comes_with_pressing_advice_in_its_language(run, penguins, tmp_path):
    result = run("plot", "scores", penguins, "-o", tmp_path / "a.svg", "--lang", "zh")
    assert "请先做标准化" in result.stderr


def test_a_figure_of_a_large_table_finds_only_a_few_components(run, tmp_path, monkeypatch):
    monkeypatch.setattr("longaxis.analysis.spectrum._QUICK", 30)
    np.save(tmp_path / "a.npy", np.random.default_rng(0).normal(size=(80, 60)))
    command = "plot", "scores", tmp_path / "a.npy", "-o", tmp_path / "a.svg", "--pcs", "1,40"
    assert "the model has 20" in run(*command, status=2).stderr
    run(*command, "-k", "all")


def test_flat_images_are_drawn_and_one_component_is_no_plane(model, table):
    figure = plot.images(model, (1, 4)).figure
    figure.canvas.draw()
    assert len(figure.axes[0].images) == 5
    pyplot.close(figure)
    with pytest.raises(longaxis.InputError, match="two different components"):
        plot.scores(model, table, components=1)


NEEDS_DATA = ["scree", "scores", "biplot", "correlation_circle", "outliers", "axes", "projections"]


@pytest.mark.parametrize("kind", ["PCA", "IncrementalPCA"])
def test_a_fitted_estimator_stands_for_its_model(kind):
    data = np.random.default_rng(0).normal(size=(30, 4)) * [4, 3, 2, 1]
    estimator = getattr(longaxis, kind)(2).fit(data)
    for name in [*NEEDS_DATA, "loadings", "images"]:
        drawn = []
        for model in (estimator, estimator.model_):
            ax = getattr(plot, name)(model, *[data] * (name in NEEDS_DATA), ax=Figure().subplots())
            drawn.append((ax.get_xlabel(), ax.dataLim.bounds, len(ax.get_children())))
        assert drawn[0] == drawn[1], name
    with pytest.raises(longaxis.InputError, match="that has been fitted"):
        plot.scree(getattr(longaxis, kind)())


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("loadings", {"columns": 0}, "columns is how many to draw"),
        ("loadings", {"components": []}, "Give the components' numbers"),
        ("images", {"shape": (-2, -2)}, "not images of -2 by -2"),
        ("images", {"shape": 4}, "not images of 4"),
        ("scores", {"components": 2}, "two different components"),
        ("scores", {"group": np.ones((30, 2))}, r"the shape \(30, 2\)"),
        ("scores", {"names": ["a"]}, "names has 1 value"),
        ("scores", {"ax": Figure()}, "one Matplotlib Axes"),
        ("biplot", {"arrows": 0}, "arrows is how many to draw"),
        ("axes", {"columns": 0}, "Choose two of the model's columns"),
        ("outliers", {"alpha": "5%"}, "such as 0.01"),
    ],
)
def test_odd_arguments_are_named(name, options, message):
    data = np.random.default_rng(0).normal(size=(30, 4))
    with pytest.raises(longaxis.InputError, match=message):
        getattr(plot, name)(longaxis.fit(data, 2), *[data] * (name in NEEDS_DATA), **options)


def test_the_rows_of_an_array_can_be_named():
    data, names = np.random.default_rng(0).normal(size=(5, 3)), list("abcde")
    ax = plot.scores(longaxis.fit(data), data, names=names, ax=Figure().subplots())
    (labels,) = (artist for artist in ax.artists if isinstance(artist, Labels))
    assert sorted(text.get_text() for text in labels.texts) == names
