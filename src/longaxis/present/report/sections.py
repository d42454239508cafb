"""The report's still figures, and the tables beside them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from longaxis.analysis.outliers import causes
from longaxis.present.figures import columns as column_figures
from longaxis.present.figures import rows as row_figures
from longaxis.present.figures.variance import scree
from longaxis.present.pages.document import Block, Grid, Picture, Text
from longaxis.present.pages.tables import variance_table
from longaxis.present.report.subject import Subject
from longaxis.present.rows.cloud import FALSE_ALARM, NAMED_UNASKED
from longaxis.present.words.numerals import percent, without_noise

_MOST_LISTED_ROWS, _LOADING_COMPONENTS, _LEAST_BLAME = 10, 5, 0.01


def rows(s: Subject) -> Iterator[Block]:
    t, model = s.words, s.model
    if model.n_components > 1:
        yield from _planes(s)
    if s.associations:
        lines = [[str(one.label), *map(percent, one.strength)] for one in s.associations]
        header = [t("report.label"), *model.component_names[: s.compared]]
        yield Grid(t("report.association_table"), header, lines)


def _planes(s: Subject) -> Iterator[Picture]:
    """The scores; and beside them the biplot or, with too many columns for one, another label."""
    t, cloud = s.words, s.cloud(s.study.scores[:, :2], most_named=3 if len(s.unusual) <= 3 else 0)
    if len(s.samples) <= NAMED_UNASKED and s.samples.id:
        cloud = replace(cloud, named=s.shown)
    outlined = t("report.caption_ellipses") if s.groups and s.groups.names else ""
    scores = partial(row_figures.scores, model=s.model, cloud=cloud)
    yield Picture("scores", t.joined(t("report.caption_scores"), outlined), scores)
    if not s.has_many_columns:
        biplot = partial(row_figures.biplot, model=s.model, cloud=replace(cloud, named=()))
        yield Picture("biplot", t("report.caption_biplot"), biplot)
    elif len(s.telling) > 1:
        batches = [advice.facts["label"] for advice in s.advice if advice.kind == "batch"]
        other = max(s.telling[1:], key=lambda groups: groups.title in batches)
        again = partial(scores, cloud=replace(cloud, groups=other), outlines=False)
        yield Picture("scores-again", t("report.caption_again", label=other.title), again)


def components(s: Subject) -> Iterator[Block]:
    t = s.words
    yield Picture("scree", t("report.caption_scree"), partial(scree, model=s.model, kept=s.kept))
    yield variance_table(s.model, t, s.kept, digits=5)
    if s.ranks:
        counts = s.ranks.counts.items()
        lines = [[t(f"report.rule_{rule}"), f"{n:,}"] for rule, n in counts if n is not None]
        yield Grid(t("report.rule_table"), [t("report.rule"), t("report.rule_count")], lines)


def columns(s: Subject) -> Iterator[Block]:
    t, model = s.words, s.model
    if s.picture_shape:
        draw = partial(column_figures.component_images, model=model, shape=s.picture_shape)
        yield Picture("components", t("report.caption_images"), draw)
    else:
        # A component without variance points anywhere.
        first = range(np.count_nonzero(without_noise(model.deviations[:_LOADING_COMPONENTS])))
        first = first if model.n_features <= 20 else first[: s.described]
        draw = partial(column_figures.loadings, model=model, components=first)
        yield Picture("loadings", t("report.caption_loadings"), draw)
    if model.n_components > 1:
        circle = column_figures.correlation_circle
        draw = partial(circle, model=model, correlations=s.correlations[:, :2])
        yield Picture("correlations", t("report.caption_circle"), draw)


def unusual_rows(s: Subject) -> Iterator[Block]:
    t, found = s.words, s.outliers
    cloud = s.cloud(np.column_stack([found.t2, found.spe]), most_named=8)
    draw = partial(row_figures.outlier_map, cloud=cloud, limits=(found.t2_limit, found.spe_limit))
    caption = t("report.caption_outliers", count=s.kept, chance=FALSE_ALARM)
    if len(s.unusual) and len(s.shown) < s.scored:
        caption = t.joined(caption, t("report.denser_past_limits"))
    if np.isfinite(found.spe_limit):
        yield Picture("outliers", caption, draw)
    else:
        yield Text(t("report.no_outlier_map"))
    if len(s.unusual):
        yield _unusual_table(s)
        if s.samples.id is None:
            yield Text(t("report.row_numbers"), style="small")


def _unusual_table(s: Subject) -> Grid:
    t, found = s.words, s.outliers
    worst = s.unusual[:_MOST_LISTED_ROWS]
    blames, lines = causes(s.kept_study, worst).blame(found), []
    for row, name, blame in zip(worst, s.samples.names(worst), blames, strict=True):
        culprits = np.argsort(-blame)[:3]
        culprits = culprits[blame[culprits] >= max(blame.max() / 4, _LEAST_BLAME)]
        shares = [
            t("report.with_value", name=column, value=f"{share:.0%}")
            for column, share in zip(s.short_names(culprits), blame[culprits], strict=True)
        ] or [t("report.no_culprit")]
        ratios = (found.t2[row] / found.t2_limit, found.spe[row] / found.spe_limit)
        lines.append([name, t("common.comma").join(shares), *(f"{r:,.2f}" for r in ratios)])
    header = [s.samples.id or t("common.row"), t("report.causes"), t("report.t2"), t("report.spe")]
    caption = t("report.unusual_table", count=len(worst), total=len(s.unusual))
    return Grid(caption, header, lines, names=2)
