"""The lesson's sections, in order."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from longaxis.analysis.advice import advise
from longaxis.analysis.study import Study
from longaxis.present.lesson import pictures
from longaxis.present.lesson.notation import coordinates, factor, matrix, products, summed
from longaxis.present.lesson.pitfalls import pitfalls
from longaxis.present.lesson.worked import Worked
from longaxis.present.pages.advice import PRESSING, worded
from longaxis.present.pages.document import Block, Formula, Grid, Section, Text
from longaxis.present.pages.tables import variance_table
from longaxis.present.pages.terminal import plain
from longaxis.present.words.naming import feature_names
from longaxis.present.words.numerals import aligned, number, percent, without_noise

_MOST_AXES, _MOST_WRITTEN_OUT = 6, 2


def sections(worked: Worked, example: str) -> list[Section]:
    """`example` is the name of the worked example that the data is, if any."""
    introduction = worked.words(f"lesson.about_{example}") if example else ""
    parts = {
        "data": _data(worked, introduction),
        "centre": _centre(worked),
        "covariance": _covariance(worked),
        "decompose": _decompose(worked),
        "sort": _sort(worked),
        "project": _project(worked),
        "check": _check(worked),
        "pitfalls": pitfalls(worked, example),
    }
    return [
        Section(name, worked.words(f"lesson.title_{name}"), list(blocks))
        for name, blocks in parts.items()
    ]


def _why(worked: Worked, step: str) -> Text:
    return Text(worked.words(f"lesson.why_{step}"), worked.words(f"lesson.ask_{step}"), "aside")


def _data(w: Worked, introduction: str) -> Iterator[Block]:
    t = w.words
    yield Text(t.joined(introduction, t("lesson.aim", rows=w.rows, columns=w.columns)))
    remarks = t.joined(
        t("common.dropped", count=w.dropped) if w.dropped else "",
        t("lesson.some_rows", count=len(w.shown_rows)) if w.hides_rows else "",
        t("lesson.some_columns", count=len(w.shown_columns)) if w.hides_columns else "",
        t("lesson.all_are_used") if w.hides_rows or w.hides_columns else "",
    )
    if remarks:
        yield Text(remarks)
    yield w.like_data(t("lesson.the_data"), w.values)
    named = replace(w.full, features=w.full.features or tuple(feature_names(w.full)))
    advice = advise(Study(named, w.samples.data), row_name=lambda row: w.samples.names([row])[0])
    yield from (worded(one, t) for one in advice if one.kind in PRESSING)


def _centre(w: Worked) -> Iterator[Block]:
    t, model, columns = w.words, w.full, w.shown_columns
    yield Text(t("lesson.centre", name=w.column_names[0]))
    terms = summed([factor(value) for value in w.values[:, 0]], w.hides_rows)
    yield Formula(
        [r"\bar{x}", rf"= \frac{{{terms}}}{{{w.rows}}}", f"= {number(model.mean[columns[0]])}"]
    )
    lines = {t("lesson.mean"): model.mean[columns]}
    if model.scale is not None:
        yield Text(t("lesson.scale"))
        varies = np.diag(w.covariance) > 0.5  # The model divides a constant column by 1.
        lines[t("lesson.deviation")] = model.scale[columns] * varies
    yield w.by_column(t("lesson.of_each_column"), list(lines), np.array(list(lines.values())))
    caption = t("lesson.centred" if model.scale is None else "lesson.standardised")
    yield w.like_data(caption, w.centred(w.shown_rows))
    yield _why(w, "centre")


def _covariance(w: Worked) -> Iterator[Block]:
    t, names, covariance = w.words, w.column_names, w.covariance
    centred = w.centred(w.shown_rows).T

    def entry(symbol: str, terms: list[str], value: float) -> Formula:
        fraction = rf"\frac{{{summed(terms, w.hides_rows, 5)}}}{{{w.rows} - 1}}"
        return Formula([symbol, f"= {fraction}", f"= {number(value)}"])

    yield Text(t("lesson.variance", name=names[0]))
    yield entry("c_{11}", [f"{factor(value)}^2" for value in centred[0]], covariance[0, 0])
    if w.columns > 1:
        yield Text(t("lesson.covariance", first=names[0], second=names[1]))
        yield entry("c_{12}", products(centred[0], centred[1]), covariance[0, 1])
    yield Text(t("lesson.covariance_matrix", columns=w.columns))
    value = [f"= {matrix(covariance)}"] * (w.columns <= 3)
    yield Formula([r"C = \frac{1}{n - 1} X^{\top} X", *value])
    yield w.by_column(t("lesson.the_covariance"), names, covariance)
    reading = t("lesson.diagonal", total=number(w.full.total_variance))
    if w.columns > 1:
        moves = ("lesson.unrelated", "lesson.together", "lesson.opposite")
        move = t(moves[int(np.sign(covariance[0, 1]))], first=names[0], second=names[1])
        reading = t.joined(reading, move, t("lesson.correlation") * (w.full.scale is not None))
    yield Text(reading)
    yield _why(w, "covariance")


def _decompose(w: Worked) -> Iterator[Block]:
    t, values = w.words, w.eigenvalues
    vectors = w.weights[:_MOST_AXES]
    yield Text(t("lesson.decompose"))
    yield Formula(["C v = λ v"])
    if w.columns == 2:
        (a, b), (_, d) = w.covariance
        yield Text(t("lesson.quadratic"))
        determinant = f"= ({number(a)} - λ)({number(d)} - λ) - {factor(b)}^2"
        polynomial = f"= λ^2 - {number(a + d)} λ + {number(values.prod())}"
        yield Formula([r"\det(C - λ I)", determinant, polynomial, "= 0"])
        yield Text(t("lesson.roots"))
    else:
        yield Text(t("lesson.solved", count=len(values)))
    if w.columns <= 3:
        for j, (value, vector) in enumerate(zip(values, vectors, strict=True), 1):
            yield Formula([rf"λ_{j} = {number(value)}, \quad", f"v_{j} = {coordinates(vector)}"])
        yield Text(t("lesson.verify"))
        product = matrix(w.covariance @ w.full.components[0])
        both = f"= {matrix(w.covariance)} {matrix(vectors[0])}"
        multiple = f"= {number(values[0])} × {matrix(vectors[0])}"
        yield Formula(["C v_1", both, f"= {product}", multiple])
    else:
        names = [
            f"{plain(f'v_{j}')} (λ = {number(v)})" for j, v in enumerate(values[: len(vectors)], 1)
        ]
        yield w.by_column(t("lesson.the_eigenvectors"), names, vectors, "{:z.5f}".format)
    if len(vectors) > 1:
        yield Text(t("lesson.orthogonal"))
        dot = number(without_noise(w.full.components[0] @ w.full.components[1], 1e4))
        terms = summed(products(vectors[0], vectors[1]), w.hides_columns, 4)
        yield Formula(["v_1 · v_2", f"= {terms}", f"= {dot}"])
    yield _why(w, "decompose")
    yield from pictures.turner(w)
    yield from pictures.axes(w)


def _sort(w: Worked) -> Iterator[Block]:
    t, share = w.words, w.reduced.explained_variance_ratio.sum()
    yield Text(t("lesson.sort", total=number(w.full.total_variance)))
    yield variance_table(w.full, t, w.kept)
    yield Text(t("lesson.keep", count=w.kept, share=percent(share), columns=w.columns))
    if w.columns <= 6 and w.kept <= 4:
        yield Formula([f"P = {matrix(w.weights[: w.kept])}"])
    yield _why(w, "sort")
    yield from pictures.scree(w)


def _project(w: Worked) -> Iterator[Block]:
    t, centred = w.words, w.centred(w.shown_rows)
    yield Text(t("lesson.project"))
    yield Formula([r"y_{ij} = x_i · v_j, \quad", r"Y = X P^{\top}"])
    for j, name in enumerate(w.reduced.component_names[:_MOST_WRITTEN_OUT]):
        most = 5 if w.hides_columns else w.columns
        sums = [summed(products(row, w.weights[j]), w.hides_columns, most) for row in centred]
        scores = aligned(without_noise(w.scores[w.shown_rows, j], w.full.total_deviation), 3)
        header = [t("lesson.calculation"), name]
        yield w.by_row(t("lesson.scores_on", name=name), header, [sums, scores])._replace(names=2)
    yield Text(t("lesson.samples_in_columns", kept=w.kept, columns=w.columns))
    yield Text(t.joined(t("lesson.new_basis"), t("lesson.score_variance")))
    first = w.scores[:, :_MOST_AXES]
    covariance = without_noise(first.T @ first / w.full.divisor, 1e3 * w.eigenvalues[0])
    if w.kept == 1:
        yield Formula([r"\mathrm{var}(y_1)", f"= {number(covariance[0, 0])}", "= λ_1"])
    else:
        names = w.reduced.component_names[:_MOST_AXES]
        rows = [[name, *map(number, row)] for name, row in zip(names, covariance, strict=True)]
        yield Grid(t("lesson.score_covariance"), ["", *names], rows)
    yield from pictures.projected(w)


def _check(w: Worked) -> Iterator[Block]:
    t, model, errors = w.words, w.reduced, w.squared_errors
    kept, lost = model.explained_variance.sum(), errors.sum() / model.divisor
    rebuilt = np.asarray(model.inverse_transform(w.scores[w.shown_rows]))[:, w.shown_columns]
    yield Text(t.joined(t("lesson.rebuild"), t("lesson.in_deviations") * (model.scale is not None)))
    table = w.like_data(t("lesson.rebuilt"), rebuilt, 3)
    distances = aligned(errors[w.shown_rows], 3) + ["⋮"] * w.hides_rows
    rows = [[*row, distance] for row, distance in zip(table.rows, distances, strict=True)]
    yield Grid(table.caption, [*table.header, t("lesson.squared_distance")], rows)
    yield Text(t("lesson.error"))
    terms = summed(distances[: len(w.shown_rows)], w.hides_rows)
    yield Formula([rf"\frac{{{terms}}}{{{w.rows} - 1}}", f"= {number(lost)}"])
    yield Text(t("lesson.balance", total=number(model.total_variance)))
    yield Formula([f"{number(kept)} + {number(lost)}", f"= {number(kept + lost)}"])
    yield _why(w, "check")
